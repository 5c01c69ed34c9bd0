/* A posterior's draws as tables, with the column names that R's posterior package and ArviZ know.
 */
#include "report/report.h"

#include <zicount/effects.h>
#include <zicount/posterior.h>

/* Stan's names, by ZIC_SAMPLER. */
static const char *const sampler_names[] = {"lp__",        "accept_stat__", "stepsize__",
                                            "treedepth__", "n_leapfrog__",  "divergent__",
                                            "energy__"};

static bool is_word_byte(char c)
{
    return (unsigned char)c >= 0x80 || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') ||
           (c >= 'A' && c <= 'Z');
}

/* Adds a column such as count_Intercept: a name that R, Python and Stan's readers all accept. */
static double *add_parameter_column(const zic_fit *fit, int64_t j, zic_result *table)
{
    zi_text name = {0};
    zi_text_add(&name, "%s", zic_choice_name(ZIC_CHOICE_PART, zic_fit_parameter_part(fit, j)));
    bool gap = true;
    for (const char *c = fit->names[j]; *c; c++) {
        if (is_word_byte(*c))
            zi_text_add(&name, gap ? "_%c" : "%c", *c);
        gap = !is_word_byte(*c);
    }
    while (!name.failed && zic_result_find(table, name.data) >= 0)
        zi_text_add(&name, "x");
    table->pool.failed |= name.failed;
    double *values = zi_result_numbers(table, name.data);
    zi_text_free(&name);
    return values;
}

static zic_status require_draws(const zic_fit *fit, zic_error **error)
{
    if (zic_fit_chain_count(fit) == 0)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "the fit has no draws, which need the option `method` set to nuts");
    return ZIC_OK;
}

zic_status zi_fit_draw_table(const zic_fit *fit, zic_result **table, zic_error **error)
{
    ZI_CHECK(require_draws(fit, error));
    int64_t draws = zic_fit_draw_count(fit), total = zic_fit_chain_count(fit) * draws;
    zic_result *made = *table = zi_result_new("Draws", 0);
    for (int64_t i = 0; i < total; i++) {
        zi_result_add_row(made);
        zi_result_set_integer(made, ".chain", i / draws + 1);
        zi_result_set_integer(made, ".iteration", i % draws + 1);
        zi_result_set_integer(made, ".draw", i + 1);
    }
    for (int32_t kind = 0; kind < ZI_LENGTH(sampler_names); kind++) {
        double *values = zi_result_numbers(made, sampler_names[kind]);
        ZI_CHECK(values ? zic_fit_sampler_values(fit, kind, values, total, error)
                        : ZI_OUT_OF_MEMORY(error));
    }
    for (int64_t j = 0; j < fit->size; j++) {
        if (fit->flags[j] == ZIC_FLAG_ALIASED)
            continue;
        double *values = add_parameter_column(fit, j, made);
        ZI_CHECK(values ? zic_fit_draws(fit, j, values, total, error) : ZI_OUT_OF_MEMORY(error));
    }
    return ZIC_OK;
}

/* Column effect.k is row k of the table of effects. */
zic_status zi_fit_effect_draw_table(const zic_fit *fit, zic_result **table, zic_error **error)
{
    ZI_CHECK(require_draws(fit, error));
    int64_t kept = zic_fit_kept_draw_count(fit), count = zic_fit_effect_count(fit);
    zic_result *made = *table = zi_result_new("Draws of the latent effects", kept);
    if (zi_result_add_column(made, ".draw", ZIC_CELL_INTEGER) == NULL)
        return ZI_OUT_OF_MEMORY(error);
    int64_t *places = ZI_NEW(&made->pool, int64_t, kept);
    double *effects = ZI_NEW(&made->pool, double, count);
    for (int64_t e = 0; e < count; e++)
        zi_result_add_column(made, zi_pool_format(&made->pool, "effect.%lld", (long long)e + 1),
                             ZIC_CELL_NUMBER);
    ZI_CHECK(ZI_POOL_STATUS(&made->pool, error));
    ZI_CHECK(zic_fit_kept_draws(fit, places, kept, error));
    for (int64_t k = 0; k < kept; k++) {
        ZI_CHECK(zic_fit_kept_effects(fit, k, effects, count, error));
        made->columns[0].numbers[k] = (double)places[k] + 1;
        for (int64_t e = 0; e < count; e++)
            made->columns[e + 1].numbers[k] = effects[e];
    }
    return ZIC_OK;
}
