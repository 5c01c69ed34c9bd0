/* The option that writes a fit's latent effects. */
#include "csv.h"

#include <errno.h>
#include <string.h>

static void write_effects(const cli_result *result)
{
    const char *path = cli_text("effects");
    if (path == NULL)
        return;
    const zic_fit *fit = result->fit;
    int64_t count = zic_fit_effect_count(fit);
    if (count == 0)
        cli_fail("--effects needs a latent term in the formula, such as (1 | id)");
    double *values = cli_allocate(2 * count, sizeof *values);
    CHECK(zic_fit_effects(fit, values, values + count, count, &error));
    FILE *file = fopen(path, "w");
    if (file == NULL)
        cli_fail("cannot write %s: %s", path, strerror(errno));
    fputs("term,level,name,part,estimate,se\n", file);
    for (int64_t e = 0; e < count; e++) {
        for (int32_t label = ZIC_EFFECT_TERM; label <= ZIC_EFFECT_NAME; label++) {
            cli_write_text(file, zic_fit_effect_label(fit, e, label));
            fputc(',', file);
        }
        fprintf(file, "%s,", zic_choice_name(ZIC_CHOICE_PART, zic_fit_effect_part(fit, e)));
        cli_write_number(file, values[e]);
        fputc(',', file);
        cli_write_number(file, values[count + e]);
        fputc('\n', file);
    }
    free(values);
    if (ferror(file) || fclose(file) != 0)
        cli_fail("cannot write %s: %s", path, strerror(errno));
}

static void report(const cli_result *result)
{
    int32_t nodes = zic_fit_quadrature_nodes(result->fit);
    if (result->json && nodes > 0)
        json_object_set_new(result->json, "nodes", json_integer(nodes));
    write_effects(result);
}

const cli_group effects_group = {
    "Latent effects",
    (const cli_option[]){
        {"effects", "FILE.csv",
         "write each latent effect, such as a group's conditional mode, with its error", CLI_FILE},
        {NULL}},
    .on_result = report};
