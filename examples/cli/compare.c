/* zicount compare */
#include "../plot/plot.h"
#include "cli.h"

#include <math.h>
#include <string.h>

enum {
    MOST_MODELS = 64,
    MOST_PLOTTED_COUNTS = 60
};

typedef struct {
    int count;
    const zic_fit *fits[MOST_MODELS];
    const zic_design *designs[MOST_MODELS];
    const char *names[MOST_MODELS];
    zic_comparison *comparison;
} contest;

static zic_spec *named_spec(const char *name)
{
    static const char *const prefixes[] = {
        [ZIC_ZEROS_INFLATED] = "zi-", [ZIC_ZEROS_HURDLE] = "za-", [ZIC_ZEROS_TRUNCATED] = "zt-"};
    int32_t family, zeros = ZIC_ZEROS_NONE;
    for (int32_t k = ZIC_ZEROS_INFLATED; k <= ZIC_ZEROS_TRUNCATED; k++)
        if (strncasecmp(name, prefixes[k], 3) == 0) {
            CHECK(zic_choice_parse(ZIC_CHOICE_FAMILY, name + 3, &family, &error));
            return cli_new_spec(family, k);
        }
    cli_parse_family(name, &family, &zeros);
    return cli_new_spec(family, zeros);
}

static const char *listed_models(const char *formula)
{
    if (cli_has("models"))
        return cli_text("models");
    return cli_has_trials(formula) ? "binomial,zi-binomial,za-binomial"
                                   : "poisson,nb,zip,zinb,zap,zanb";
}

static void fit_models(contest *self, const zic_design *design)
{
    const char *list = listed_models(zic_design_formula(design));
    size_t length = strlen(list);
    char *names = memcpy(cli_allocate((int64_t)length + 1, 1), list, length), *rest = NULL;
    int before = self->count;
    for (char *name = strtok_r(names, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest)) {
        if (self->count == MOST_MODELS)
            cli_fail("compare takes at most %d models", MOST_MODELS);
        zic_spec *spec = named_spec(name);
        zic_fit *fit = NULL;
        zic_error *error = NULL;
        if (zic_fit_new(spec, design, &fit, &error) != ZIC_OK)
            cli_fail("%s (fitting %s)", zic_error_message(error), name);
        self->designs[self->count] = design;
        self->fits[self->count++] = fit;
        zic_spec_free(spec);
    }
    if (self->count == before)
        cli_fail("--models names no model");
    free(names);
}

/* Quadrature and Laplace differ by more than many pairs of models do. */
static void use_one_approximation(contest *self)
{
    bool laplace = false;
    for (int m = 0; m < self->count; m++)
        laplace |= zic_fit_choice(self->fits[m], ZIC_CHOICE_METHOD) == ZIC_METHOD_LAPLACE;
    for (int m = 0; laplace && m < self->count; m++) {
        zic_fit *fit = (zic_fit *)self->fits[m];
        if (zic_fit_choice(fit, ZIC_CHOICE_METHOD) != ZIC_METHOD_QUADRATURE)
            continue;
        zic_spec *spec = cli_new_spec(zic_fit_choice(fit, ZIC_CHOICE_FAMILY),
                                      zic_fit_choice(fit, ZIC_CHOICE_ZEROS));
        zic_fit_free(fit);
        CHECK(zic_spec_set_method(spec, ZIC_METHOD_LAPLACE, &error));
        CHECK(zic_fit_new(spec, self->designs[m], &fit, &error));
        self->fits[m] = fit;
        zic_spec_free(spec);
    }
}

static json_t *pair_json(const contest *self, int first, int second)
{
    static const char *const nestings[] = {[ZIC_NESTING_NONE] = "none",
                                           [ZIC_NESTING_FIRST_IN_SECOND] = "first_in_second",
                                           [ZIC_NESTING_SECOND_IN_FIRST] = "second_in_first",
                                           [ZIC_NESTING_EQUIVALENT] = "equivalent"};
    static const char *const keys[] = {[ZIC_PAIR_P] = "p",
                                       [ZIC_PAIR_LR] = "lr",
                                       [ZIC_PAIR_DF] = "df",
                                       [ZIC_PAIR_REPLICATES] = "replicates",
                                       [ZIC_PAIR_AIC] = "aic",
                                       [ZIC_PAIR_BIC] = "bic",
                                       [ZIC_PAIR_VUONG] = "vuong",
                                       [ZIC_PAIR_VUONG_AIC] = "vuong_aic",
                                       [ZIC_PAIR_VUONG_BIC] = "vuong_bic",
                                       [ZIC_PAIR_VUONG_P] = "vuong_p",
                                       [ZIC_PAIR_VUONG_AIC_P] = "vuong_aic_p",
                                       [ZIC_PAIR_VUONG_BIC_P] = "vuong_bic_p",
                                       [ZIC_PAIR_DIC] = "dic",
                                       [ZIC_PAIR_DIC_SE] = "dic_se",
                                       [ZIC_PAIR_WAIC] = "waic",
                                       [ZIC_PAIR_WAIC_SE] = "waic_se",
                                       [ZIC_PAIR_LOOIC] = "looic",
                                       [ZIC_PAIR_LOOIC_SE] = "looic_se"};
    const zic_comparison *comparison = self->comparison;
    json_t *pair = json_pack(
        "{s:s, s:s, s:s, s:s}", "first", self->names[first], "second", self->names[second],
        "nesting", nestings[zic_comparison_nesting(comparison, first, second)], "reference",
        zic_reference_name(zic_comparison_reference(comparison, first, second)));
    for (int32_t k = 0; k <= ZIC_PAIR_LOOIC_SE; k++)
        json_object_set_new(pair, keys[k],
                            cli_json_number(zic_comparison_value(comparison, first, second, k)));
    return pair;
}

static json_t *contest_json(const contest *self)
{
    const zic_comparison *comparison = self->comparison;
    json_t *models = json_array(), *pairs = json_array(), *notes = json_array();
    for (int m = 0; m < self->count; m++) {
        json_t *model = json_pack("{s:s, s:s, s:I, s:o}", "name", self->names[m], "formula",
                                  zic_design_formula(self->designs[m]), "rank",
                                  (json_int_t)zic_comparison_rank(comparison, m), "weight",
                                  cli_json_number(zic_comparison_weight(comparison, m)));
        json_object_update_new(model, cli_fit_json(self->fits[m]));
        json_object_set_new(
            model, "deviance",
            cli_json_number(zic_fit_statistic(self->fits[m], ZIC_STATISTIC_DEVIANCE)));
        json_array_append_new(models, model);
        for (int second = m + 1; second < self->count; second++)
            json_array_append_new(pairs, pair_json(self, m, second));
    }
    for (int64_t k = 0; k < zic_comparison_note_count(comparison); k++)
        json_array_append_new(notes, json_string(zic_comparison_note(comparison, k)));
    return json_pack("{s:s, s:o, s:o, s:o}", "criterion",
                     cli_statistic_name(zic_comparison_criterion(comparison)), "models", models,
                     "pairs", pairs, "notes", notes);
}

static void find_frequencies(const contest *self, int m, const zic_spec *spec, int64_t cells,
                             double *observed, double *expected)
{
    zic_prediction *prediction = NULL;
    CHECK(zic_prediction_new(self->fits[m], self->designs[m], spec, &prediction, &error));
    CHECK(zic_prediction_frequencies(prediction, observed, expected, cells, &error));
    zic_prediction_free(prediction);
}

static void draw(const contest *self, const zic_spec *spec, const char *path)
{
    double observed[MOST_PLOTTED_COUNTS], expected[MOST_MODELS * MOST_PLOTTED_COUNTS];
    int64_t cells = MOST_PLOTTED_COUNTS;
    find_frequencies(self, 0, spec, cells, observed, expected);
    cells = plot_count_range(observed, cells);
    for (int m = 0; m < self->count; m++)
        find_frequencies(self, m, spec, cells, observed, expected + m * cells);
    plot *figure = plot_new(1, 1, 900, 560);
    plot_frequencies(figure, "Observed and expected frequencies", cells, observed, self->count,
                     self->names, expected);
    const char *failure = plot_finish(figure, path);
    if (failure)
        cli_fail("cannot draw %s: %s", path, failure);
}

static int run(const char *const *operands)
{
    int64_t replicates = cli_integer("replicates", ZIC_USUAL_REPLICATES, 0, INT32_MAX);
    zic_spec *spec = cli_new_spec(ZIC_FAMILY_POISSON, ZIC_ZEROS_NONE);
    zic_table *table = cli_read_table(operands[0]);
    contest self = {0};
    const char *formula = operands[1];
    for (int k = 0; formula; formula = cli_repeated("against", k++))
        fit_models(&self, cli_build_design(table, formula));
    use_one_approximation(&self);
    CHECK(zic_comparison_new(self.fits, self.designs, self.count, spec, replicates,
                             &self.comparison, &error));
    int status = EXIT_SUCCESS;
    for (int m = 0; m < self.count; m++) {
        self.names[m] = zic_comparison_name(self.comparison, m);
        status |= cli_exit_status(self.fits[m]);
    }
    if (cli_has("json"))
        cli_print_json(contest_json(&self));
    else
        PRINT_TEXT(zic_comparison_summary, self.comparison);
    if (cli_has("plot"))
        draw(&self, spec, cli_text("plot"));
    zic_comparison_free(self.comparison);
    for (int m = 0; m < self.count; m++) {
        zic_fit_free((zic_fit *)self.fits[m]);
        if (m == self.count - 1 || self.designs[m] != self.designs[m + 1])
            zic_design_free((zic_design *)self.designs[m]);
    }
    zic_table_free(table);
    zic_spec_free(spec);
    return status;
}

const cli_command compare_command = {
    "compare",
    "DATA.csv FORMULA",
    "Rank several models, and test each pair",
    CLI_INPUT | CLI_DESIGN | CLI_METHOD,
    (const cli_option[]){
        {"models", "A,B,...",
         "families, each alone or after zi- (inflated), za- (hurdle) or zt- (truncated) (default: "
         "poisson,nb,zip,zinb,zap,zanb)"},
        {"against", "FORMULA", "fit each model with this formula too; may be repeated"},
        {"replicates", "N", "the most samples behind a bootstrap p-value (default: 199)"},
        {"plot", "FILE.svg", "draw the observed frequencies, and those each model expects",
         CLI_FIGURE},
        {"json", NULL, "print the report as JSON"},
        {NULL}},
    run};
