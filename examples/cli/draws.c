/* Writes a posterior's draws, its pointwise criteria and its trace plot. */
#include "../plot/plot.h"
#include "csv.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <string.h>

/* Stan's names, by ZIC_SAMPLER. */
static const char *const sampler_names[] = {"lp__",        "accept_stat__", "stepsize__",
                                            "treedepth__", "n_leapfrog__",  "divergent__",
                                            "energy__"};

enum {
    SAMPLER_COLUMNS = sizeof sampler_names / sizeof *sampler_names,
    MOST_TRACES = 24,
    MOST_TRACE_POINTS = 1000
};

/* The sampler's columns, then those of the parameters that are not aliased. */
typedef struct {
    int64_t chains, draws, columns;
    char **names;
    double *values;
} draw_table;

/* Such as count_Intercept: a name that R, Python and Stan's readers all take as it is. */
static char *plain_name(const zic_fit *fit, int64_t j, const draw_table *earlier)
{
    const char *part = zic_choice_name(ZIC_CHOICE_PART, zic_fit_parameter_part(fit, j));
    const char *name = zic_fit_parameter_name(fit, j);
    size_t capacity = strlen(part) + strlen(name) + (size_t)earlier->columns + 2;
    char *plain = cli_allocate((int64_t)capacity, 1);
    char *end = plain + snprintf(plain, capacity, "%s_", part);
    for (const unsigned char *c = (const unsigned char *)name; *c; c++)
        if (*c >= 0x80 || isalnum(*c))
            *end++ = (char)*c;
        else if (end[-1] != '_')
            *end++ = '_';
    end -= end[-1] == '_';
    *end = '\0';
    for (int64_t k = 0; k < earlier->columns; k++)
        if (strcmp(plain, earlier->names[k]) == 0) {
            *end++ = 'x';
            k = -1;
        }
    return plain;
}

static draw_table read_draws(const zic_fit *fit)
{
    draw_table table = {zic_fit_chain_count(fit), zic_fit_draw_count(fit)};
    int64_t total = table.chains * table.draws, count = zic_fit_parameter_count(fit);
    table.names = cli_allocate(SAMPLER_COLUMNS + count, sizeof *table.names);
    table.values = cli_allocate((SAMPLER_COLUMNS + count) * total, sizeof *table.values);
    for (int32_t kind = 0; kind < SAMPLER_COLUMNS; kind++) {
        CHECK(zic_fit_sampler_values(fit, kind, table.values + kind * total, total, &error));
        table.names[table.columns++] = (char *)sampler_names[kind];
    }
    for (int64_t j = 0; j < count; j++) {
        if (zic_fit_parameter_flag(fit, j) == ZIC_FLAG_ALIASED)
            continue;
        CHECK(zic_fit_draws(fit, j, table.values + table.columns * total, total, &error));
        table.names[table.columns] = plain_name(fit, j, &table);
        table.columns++;
    }
    return table;
}

static void free_draws(draw_table *table)
{
    for (int64_t k = SAMPLER_COLUMNS; k < table->columns; k++)
        free(table->names[k]);
    free(table->names);
    free(table->values);
}

static FILE *create(const char *path)
{
    FILE *file = fopen(path, "w");
    if (file == NULL)
        cli_fail("cannot write `%s`: %s", path, strerror(errno));
    return file;
}

static void finish(FILE *file, const char *path)
{
    if (ferror(file) | fclose(file))
        cli_fail("cannot write `%s`: %s", path, strerror(errno));
}

/* One chain as CmdStan writes it or, if `chain` is negative, all of them with their numbers. */
static void write_draws(const draw_table *table, int64_t chain, const char *path)
{
    FILE *file = create(path);
    int64_t total = table->chains * table->draws;
    if (chain < 0)
        fputs(".chain,.iteration,.draw,", file);
    for (int64_t k = 0; k < table->columns; k++)
        fprintf(file, "%s%c", table->names[k], k + 1 < table->columns ? ',' : '\n');
    for (int64_t i = 0; i < total; i++) {
        if (chain < 0)
            fprintf(file, "%lld,%lld,%lld,", (long long)(i / table->draws) + 1,
                    (long long)(i % table->draws) + 1, (long long)i + 1);
        else if (i / table->draws != chain)
            continue;
        for (int64_t k = 0; k < table->columns; k++) {
            cli_write_number(file, table->values[k * total + i]);
            fputc(k + 1 < table->columns ? ',' : '\n', file);
        }
    }
    finish(file, path);
}

static void write_chains(const draw_table *table, const char *prefix)
{
    size_t capacity = strlen(prefix) + 32;
    char *path = cli_allocate((int64_t)capacity, 1);
    for (int64_t chain = 0; chain < table->chains; chain++) {
        snprintf(path, capacity, "%s-%lld.csv", prefix, (long long)chain + 1);
        write_draws(table, chain, path);
    }
    free(path);
}

/* Column effect.k is row k of the file that --effects writes. */
static void write_effect_draws(const zic_fit *fit, const char *path)
{
    int64_t kept = zic_fit_kept_draw_count(fit), count = zic_fit_effect_count(fit);
    int64_t *places = cli_allocate(kept, sizeof *places);
    double *effects = cli_allocate(count, sizeof *effects);
    CHECK(zic_fit_kept_draws(fit, places, kept, &error));
    FILE *file = create(path);
    fputs(".draw", file);
    for (int64_t i = 0; i < count; i++)
        fprintf(file, ",effect.%lld", (long long)i + 1);
    for (int64_t k = 0; k < kept; k++) {
        CHECK(zic_fit_kept_effects(fit, k, effects, count, &error));
        fprintf(file, "\n%lld", (long long)places[k] + 1);
        for (int64_t i = 0; i < count; i++)
            fprintf(file, ",%.9g", effects[i]);
    }
    fputc('\n', file);
    finish(file, path);
    free(places);
    free(effects);
}

static void draw_trace(plot *figure, const zic_fit *fit, int64_t j, double rhat)
{
    int64_t chains = zic_fit_chain_count(fit), draws = zic_fit_draw_count(fit);
    int64_t step = (draws + MOST_TRACE_POINTS - 1) / MOST_TRACE_POINTS, points = draws / step;
    double *values = cli_allocate(chains * draws, sizeof *values);
    double x[MOST_TRACE_POINTS], y[MOST_TRACE_POINTS];
    char label[64], style[32];
    CHECK(zic_fit_draws(fit, j, values, chains * draws, &error));
    snprintf(label, sizeof label, "Draw (R-hat %.3f)", rhat);
    plot_panel(figure, zic_fit_parameter_name(fit, j), label,
               zic_choice_name(ZIC_CHOICE_PART, zic_fit_parameter_part(fit, j)));
    for (int64_t chain = 0; chain < chains; chain++) {
        for (int64_t i = 0; i < points; i++) {
            x[i] = (double)(i * step + 1);
            y[i] = values[chain * draws + i * step];
        }
        snprintf(style, sizeof style, "lines lt %d lw 0.5", (int)(chain % 8) + 1);
        plot_series(figure, NULL, style, points, PLOT_COLUMNS(x, y));
    }
    free(values);
}

/* Of many parameters, those with the largest R-hat. */
static void draw_traces(const zic_fit *fit, const char *path)
{
    int64_t count = zic_fit_parameter_count(fit), shown[MOST_TRACES];
    double *rhat = cli_allocate(count, sizeof *rhat);
    CHECK(zic_fit_values(fit, ZIC_VALUES_RHAT, rhat, count, &error));
    int panels = 0;
    for (int64_t j = 0; j < count && panels < MOST_TRACES; j++) {
        int64_t worse = 0;
        for (int64_t k = 0; k < count; k++)
            worse += rhat[k] > rhat[j];
        if (worse < MOST_TRACES && zic_fit_parameter_flag(fit, j) != ZIC_FLAG_ALIASED)
            shown[panels++] = j;
    }
    int columns = panels > 8 ? 3 : panels > 1 ? 2 : 1;
    plot *figure = plot_new((panels + columns - 1) / columns, columns, 460, 230);
    for (int k = 0; k < panels; k++)
        draw_trace(figure, fit, shown[k], rhat[shown[k]]);
    free(rhat);
    const char *failure = plot_finish(figure, path);
    if (failure)
        cli_fail("%s", failure);
}

static void write_pointwise(const cli_result *result, const char *path)
{
    enum {
        KINDS = ZIC_POINTWISE_PARETO_K + 1
    };
    int64_t rows = zic_design_row_count(result->design);
    double *values = cli_allocate(KINDS * rows, sizeof *values);
    for (int32_t kind = 0; kind < KINDS; kind++)
        CHECK(zic_fit_pointwise_criterion(result->fit, kind, values + kind * rows, rows, &error));
    FILE *file = create(path);
    fputs("dic,waic,looic,pareto_k\n", file);
    for (int64_t i = 0; i < rows; i++)
        for (int32_t kind = 0; kind < KINDS; kind++) {
            cli_write_number(file, values[kind * rows + i]);
            fputc(kind + 1 < KINDS ? ',' : '\n', file);
        }
    finish(file, path);
    free(values);
}

/* Before the fit, so that a long run is not wasted. */
static void check_method(zic_spec *spec)
{
    static const char *const needing_draws[] = {"draws-csv", "chains-csv", "effect-draws", "trace"};
    int32_t method = cli_choice("method", ZIC_CHOICE_METHOD, ZIC_METHOD_AUTO);
    for (size_t k = 0; k < sizeof needing_draws / sizeof *needing_draws; k++)
        if (cli_has(needing_draws[k]) && method != ZIC_METHOD_NUTS)
            cli_fail("--%s needs --method nuts", needing_draws[k]);
    if (cli_has("pointwise") && method != ZIC_METHOD_NUTS && method != ZIC_METHOD_INLA)
        cli_fail("--pointwise needs --method nuts or inla");
}

static void write_files(const cli_result *result)
{
    if (cli_has("draws-csv") || cli_has("chains-csv")) {
        draw_table table = read_draws(result->fit);
        if (cli_has("draws-csv"))
            write_draws(&table, -1, cli_text("draws-csv"));
        if (cli_has("chains-csv"))
            write_chains(&table, cli_text("chains-csv"));
        free_draws(&table);
    }
    if (cli_has("effect-draws"))
        write_effect_draws(result->fit, cli_text("effect-draws"));
    if (cli_has("pointwise"))
        write_pointwise(result, cli_text("pointwise"));
    if (cli_has("trace"))
        draw_traces(result->fit, cli_text("trace"));
}

const cli_group draws_group = {
    "Draws",
    (const cli_option[]){
        {"draws-csv", "FILE.csv", "write all the draws, as R's posterior package reads them",
         CLI_FILE},
        {"chains-csv", "PREFIX", "write PREFIX-1.csv and so on, as ArviZ reads CmdStan's chains"},
        {"effect-draws", "FILE.csv", "write the latent effects of up to 1000 of the draws",
         CLI_FILE},
        {"pointwise", "FILE.csv", "write each row's DIC, WAIC and LOOIC terms and its Pareto k",
         CLI_FILE},
        {"trace", "FILE.svg", "plot the chains of up to 24 parameters", CLI_FIGURE},
        {NULL}},
    .on_spec = check_method, .on_result = write_files};
