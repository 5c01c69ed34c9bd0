/* The operation compare: it fits the listed models, unless it is given fitted ones. */
#include "request/operation.h"

#include <math.h>

enum {
    MOST_MODELS = 64
};

typedef struct {
    int count;
    const zic_fit *fits[MOST_MODELS];
    const zic_design *designs[MOST_MODELS];
    zic_comparison *comparison;
} contest;

static zic_status enter(contest *self, const zic_fit *fit, const zic_design *design,
                        zic_error **error)
{
    ZI_REQUIRE(self->count < MOST_MODELS, "compare takes at most %d models", MOST_MODELS);
    self->designs[self->count] = design;
    self->fits[self->count++] = fit;
    return ZIC_OK;
}

static zic_status fit_named(zic_report *run, contest *self, const char *name,
                            const zic_design *design, zic_error **error)
{
    int32_t family = 0, zeros = ZIC_ZEROS_NONE;
    zic_spec *spec = NULL;
    zic_fit *fit = NULL;
    zic_error *cause = NULL;
    ZI_CHECK(zic_model_parse(name, &family, &zeros, error));
    ZI_CHECK(zi_new_spec(run, family, zeros, &spec, error));
    zic_status status = zic_fit_new(spec, design, &fit, &cause);
    if (status != ZIC_OK)
        zi_error_set(error, status, "%s (fitting %s)", zic_error_message(cause), name);
    zic_error_free(cause);
    ZI_CHECK(status);
    ZI_KEEP(run, fit, fit);
    return enter(self, fit, design, error);
}

/* The models that suit the kind of response. A zero part needs rows of several trials, and a hurdle
 * of amounts needs zeros. */
static const char *usual_models(const zic_report *run, const zic_design *design)
{
    bool fractions = false, zeros = false, several_trials = false;
    for (int64_t row = 0; row < design->rows; row++) {
        double y = zi_observed_weight(design, row) > 0 ? zi_vector_at(design->response, row, 0) : 1;
        fractions |= y > floor(y);
        zeros |= y == 0;
        several_trials |= zi_vector_at(design->trials, row, 1) > 1;
    }
    if (zi_has_trials(run))
        return several_trials
                   ? "binomial,zi-binomial,za-binomial,betabinomial,zi-betabinomial,za-betabinomial"
                   : "binomial";
    return !fractions ? "poisson,nb,zip,zinb,zap,zanb"
           : zeros    ? "tweedie,za-gamma,za-lognormal,za-loglogistic"
                      : "gamma,lognormal,loglogistic";
}

static zic_status fit_listed(zic_report *run, contest *self, const zic_design *design,
                             zic_error **error)
{
    const char *usual = usual_models(run, design);
    int before = self->count;
    for (int64_t k = 0; k == 0 || zi_repeated(run, "models", k); k++) {
        const char *list = zi_has(run, "models") ? zi_repeated(run, "models", k) : usual;
        char *names = zi_pool_string(&run->pool, list), *rest = NULL;
        ZI_CHECK(ZI_POOL_STATUS(&run->pool, error));
        for (char *name = strtok_r(names, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest))
            ZI_CHECK(fit_named(run, self, name, design, error));
    }
    ZI_REQUIRE(self->count > before, "the option `models` names no model");
    return ZIC_OK;
}

static zic_status gather_models(zic_report *run, contest *self, zic_error **error)
{
    for (int64_t m = 0; zi_given_model(run, m).fit; m++) {
        zi_model_pair model = zi_given_model(run, m);
        ZI_REQUIRE(model.design, "a comparison needs the rows of each model");
        ZI_CHECK(enter(self, model.fit, model.design, error));
    }
    if (self->count > 0)
        return ZIC_OK;
    const zic_design *design = NULL;
    ZI_CHECK(zi_chosen_design(run, &design, error));
    ZI_CHECK(fit_listed(run, self, design, error));
    for (int64_t k = 0; zi_repeated(run, "against", k); k++) {
        ZI_CHECK(zi_build_design(run, zi_repeated(run, "against", k), &design, error));
        ZI_CHECK(fit_listed(run, self, design, error));
    }
    return ZIC_OK;
}

/* The Laplace approximation's error is larger than the gap between many pairs of models, so it is
 * not mixed with the better ones. */
static zic_status use_one_approximation(zic_report *run, contest *self, zic_error **error)
{
    bool better = false;
    for (int m = 0; m < self->count; m++)
        better |= self->fits[m]->spec.method == ZIC_METHOD_QUADRATURE ||
                  self->fits[m]->spec.method == ZIC_METHOD_EP;
    for (int m = 0; better && m < self->count; m++) {
        if (self->fits[m]->spec.method != ZIC_METHOD_LAPLACE)
            continue;
        zic_spec spec = self->fits[m]->spec;
        zic_fit *fit = NULL;
        spec.method = ZIC_METHOD_EP;
        spec.progress = run->spec->progress;
        spec.payload = run->spec->payload;
        ZI_CHECK(zic_fit_new(&spec, self->designs[m], &fit, error));
        ZI_KEEP(run, fit, fit);
        self->fits[m] = fit;
    }
    return ZIC_OK;
}

/* A page has room for each pair's test, and for differences between posteriors. */
static void present_pairs(zic_result *table)
{
    zi_result_present(table, "nesting", NULL, ZI_STYLE_HIDDEN);
    for (int32_t k = ZIC_PAIR_REPLICATES; k <= ZIC_PAIR_WAIC_SE; k++)
        zi_result_present(table, zic_constant_name("pair", k), NULL, ZI_STYLE_HIDDEN);
    zi_result_present(table, "first", "First", ZI_STYLE_USUAL);
    zi_result_present(table, "second", "Second", ZI_STYLE_USUAL);
    zi_result_present(table, "reference", "Reference", ZI_STYLE_USUAL);
    zi_result_present(table, "lr", "LR", 2);
    zi_result_present(table, "df", NULL, 0);
    zi_result_present(table, "vuong", "Vuong", 2);
    zi_result_present(table, "looic", "LOOIC", 2);
    zi_result_present(table, "looic_se", "SE", 2);
}

static zic_result *pair_table(const contest *self)
{
    const zic_comparison *comparison = self->comparison;
    zic_result *table = zi_result_new("Pairs", 0);
    for (int first = 0; first < self->count; first++)
        for (int second = first + 1; second < self->count; second++) {
            int32_t nesting = zic_comparison_nesting(comparison, first, second);
            int32_t reference = zic_comparison_reference(comparison, first, second);
            zi_result_add_row(table);
            zi_result_set_text(table, "first", zic_comparison_name(comparison, first));
            zi_result_set_text(table, "second", zic_comparison_name(comparison, second));
            zi_result_set_text(table, "nesting", zic_constant_name("nesting", nesting));
            zi_result_set_text(table, "reference", zic_reference_name(reference));
            for (int32_t k = 0; zic_constant_name("pair", k); k++)
                zi_result_set_number(table, zic_constant_name("pair", k),
                                     zic_comparison_value(comparison, first, second, k));
        }
    present_pairs(table);
    return table;
}

static zic_result *model_table(const contest *self)
{
    static const int32_t shown[] = {ZIC_STATISTIC_DF,   ZIC_STATISTIC_LOGLIK,   ZIC_STATISTIC_AIC,
                                    ZIC_STATISTIC_BIC,  ZIC_STATISTIC_DEVIANCE, ZIC_STATISTIC_DIC,
                                    ZIC_STATISTIC_WAIC, ZIC_STATISTIC_LOOIC};
    zic_result *table = zi_result_new("Models", 0);
    for (int m = 0; m < self->count; m++) {
        zi_result_add_row(table);
        zi_result_set_text(table, "name", zic_comparison_name(self->comparison, m));
        zi_result_set_text(table, "formula", zic_design_formula(self->designs[m]));
        zi_result_set_integer(table, "rank", zic_comparison_rank(self->comparison, m));
        zi_result_set_number(table, "weight", zic_comparison_weight(self->comparison, m));
        for (int k = 0; k < ZI_LENGTH(shown); k++) {
            const char *name = zic_constant_name("statistic", shown[k]);
            zi_result_set_number(table, name, self->fits[m]->statistics[shown[k]]);
            zi_result_present(table, name, NULL, shown[k] == ZIC_STATISTIC_DF ? 0 : 2);
        }
        zi_result_set_text(table, "status",
                           zic_choice_name(ZIC_CHOICE_OUTCOME, self->fits[m]->outcome));
    }
    zi_result_present(table, "weight", NULL, 3);
    if (zic_comparison_reason(self->comparison))
        zi_result_add_note(table, "%s", zic_comparison_reason(self->comparison));
    for (int64_t k = 0; k < zic_comparison_note_count(self->comparison); k++)
        zi_result_add_note(table, "%s", zic_comparison_note(self->comparison, k));
    return table;
}

static void report_contest(zic_report *run, const contest *self)
{
    zic_result *models = model_table(self), *pairs = pair_table(self);
    json_t *listed = zi_result_json(models), *notes = json_array();
    for (int m = 0; m < self->count; m++) {
        json_t *fit = zi_fit_report_json(self->fits[m], ZI_USUAL_LEVEL);
        run->pool.failed |= json_object_update(json_array_get(listed, (size_t)m), fit) != 0;
        json_decref(fit);
        zi_report_add_model(run, (zi_model_pair){self->fits[m], self->designs[m]});
    }
    for (int64_t k = 0; k < zic_comparison_note_count(self->comparison); k++)
        zi_json_append(&notes, json_string(zic_comparison_note(self->comparison, k)));
    int32_t criterion = zic_comparison_criterion(self->comparison);
    zi_json_set(&run->json, "criterion", json_string(zic_constant_name("statistic", criterion)));
    const char *chosen =
        zic_comparison_name(self->comparison, zic_comparison_chosen(self->comparison));
    zi_json_set(&run->json, "chosen", json_pack("s?", chosen));
    zi_json_set(&run->json, "reason", json_pack("s?", zic_comparison_reason(self->comparison)));
    zi_json_set(&run->json, "models", listed);
    zi_json_set(&run->json, "pairs", zi_result_json(pairs));
    zi_json_set(&run->json, "notes", notes);
    zi_report_keep_table(run, "models", models);
    zi_report_keep_table(run, "pairs", pairs);
}

static void release_comparison(void *comparison)
{
    zic_comparison_free(comparison);
}

static zic_status compare(zic_report *run, zic_error **error)
{
    contest self = {0};
    zic_spec *spec = NULL;
    ZI_CHECK(zi_new_spec(run, ZIC_FAMILY_POISSON, ZIC_ZEROS_NONE, &spec, error));
    run->spec = spec;
    ZI_CHECK(gather_models(run, &self, error));
    ZI_CHECK(use_one_approximation(run, &self, error));
    ZI_CHECK(zic_comparison_new(self.fits, self.designs, self.count, spec,
                                zi_given_whole(run, "replicates", ZIC_USUAL_REPLICATES),
                                &self.comparison, error));
    zi_pool_defer(&run->pool, release_comparison, self.comparison);
    ZI_CHECK(ZI_POOL_STATUS(&run->pool, error));
    ZI_REPORT_PRINT(run, zic_comparison_summary, self.comparison);
    report_contest(run, &self);
    return zi_report_validation(run, self.fits, self.designs, self.count, error);
}

const zi_operation zi_compare_operation = {
    "compare", "Rank several models, and test each pair",
    ZI_TAKES_DESIGN | ZI_TAKES_METHOD | ZI_TAKES_VALIDATION,
    (const zi_option[]){
        {"models", "A,B,...",
         "families, each alone or after zi- (inflated), za- (hurdle) or zt- (truncated) (default: "
         "poisson,nb,zip,zinb,zap,zanb, or their counterparts for trials or amounts)"},
        {"against", "FORMULA", "fit each model with this formula too; may be repeated"},
        {"replicates", "N", "the most samples behind a bootstrap p-value (default: 199)",
         ZI_OPTION_WHOLE},
        {NULL}},
    compare};
