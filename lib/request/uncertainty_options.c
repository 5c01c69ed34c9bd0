/* The options for robust errors, and for profile and bootstrap intervals. */
#include "data/survey.h"
#include "request/operation.h"
#include "variance/sandwich.h"

#include <math.h>

/* Before the fit, which may be long. */
static zic_status check_options(zic_report *run, zic_spec *spec, zic_error **error)
{
    ZI_REQUIRE(!zi_has(run, "resample") || zi_has(run, "bootstrap"),
               "the option `resample` needs the option `bootstrap`");
    ZI_REQUIRE(!zi_has(run, "profile") || !(zi_has(run, "robust") || zi_has(run, "cluster")),
               "the option `profile` trusts the model's likelihood, which the option `robust` and "
               "the option `cluster` do not; for intervals that allow for both, use the option "
               "`bootstrap`");
    return ZIC_OK;
}

static zic_status replace_errors(zic_report *run, zi_model_pair model, zic_fit **revised,
                                 zic_error **error)
{
    if (model.fit->outcome == ZIC_OUTCOME_NOT_CONVERGED)
        return ZIC_OK;
    int32_t *clusters = NULL;
    int64_t rows = 0;
    ZI_CHECK(zi_given_codes(run, "cluster", &clusters, &rows, error));
    if (zi_has(run, "bootstrap")) {
        ZI_CHECK(zic_bootstrap_new(
            model.fit, model.design, run->spec, zi_given_word(run, "resample", ZIC_RESAMPLE_AUTO),
            clusters, rows, zi_given_whole(run, "bootstrap", 0), &run->bootstrap, error));
        return zic_bootstrap_fit(run->bootstrap, revised, error);
    }
    int32_t sandwich = zi_given_word(run, "sandwich", zi_design_survey(model.design)->sandwich);
    if (!zi_has(run, "sampling-weights") && (clusters || zi_has(run, "robust")))
        return zi_fit_with_sandwich(model.fit, model.design, run->spec, clusters, rows, sandwich,
                                    revised, error);
    return ZIC_OK;
}

/* JSON has no infinity, and null already means that there is no end. */
static json_t *end_json(double end)
{
    return isinf(end) ? json_string(end > 0 ? "Infinity" : "-Infinity") : zi_json_finite(end);
}

static void report_intervals(zic_report *run, const zic_fit *fit, const char *key, const char *what,
                             const double *lower, const double *upper)
{
    static const char *const names[][2] = {
        {"estimate", "ratio"}, {"lower", "ratio_lower"}, {"upper", "ratio_upper"}};
    static const char *const headings[] = {"exp(Est.)", "exp(Lower)", "exp(Upper)"};
    double level = zi_given_level(run);
    const char *title = zi_pool_format(&run->pool, "%g%% %s intervals", 100 * level, what);
    zic_result *table = title ? zi_fit_start_table(fit, title) : NULL;
    const double *sources[] = {fit->estimate, lower, upper};
    for (int as_ratio = 0; as_ratio < 2; as_ratio++)
        for (int k = 0; k < ZI_LENGTH(sources); k++) {
            double *values = zi_result_numbers(table, names[k][as_ratio]);
            for (int64_t j = 0; values && j < fit->size; j++) {
                bool latent = zic_fit_parameter_part(fit, j) == ZIC_PART_LATENT;
                bool diverged = k == 0 && !latent && fit->flags[j] != ZIC_FLAG_NONE;
                double x = diverged ? NAN : sources[k][j];
                values[j] = !as_ratio ? x : latent ? NAN : exp(x);
            }
            zi_result_present(table, names[k][1], headings[k], ZI_STYLE_USUAL);
        }
    zi_result_present_estimates(table, level);
    zi_report_print_table(run, table);
    zi_report_keep_table(run, key, table);
    json_t *parameters = json_object_get(run->json, "parameters");
    for (size_t j = 0; j < json_array_size(parameters); j++) {
        json_t *ends = json_array();
        zi_json_append(&ends, end_json(lower[j]));
        zi_json_append(&ends, end_json(upper[j]));
        run->pool.failed |= json_object_set_new(json_array_get(parameters, j), key, ends) != 0;
    }
}

static zic_status add_intervals(zic_report *run, zi_model_pair model, zic_error **error)
{
    int64_t count = model.fit->size;
    double level = zi_given_level(run);
    double *lower = ZI_NEW(&run->pool, double, count), *upper = ZI_NEW(&run->pool, double, count);
    ZI_CHECK(ZI_POOL_STATUS(&run->pool, error));
    if (zi_has(run, "profile") && model.fit->outcome != ZIC_OUTCOME_NOT_CONVERGED) {
        ZI_CHECK(zic_fit_profile_intervals(model.fit, model.design, run->spec, level, NULL, lower,
                                           upper, count, error));
        report_intervals(run, model.fit, "profile", "profile-likelihood", lower, upper);
    }
    if (run->bootstrap) {
        ZI_CHECK(zic_bootstrap_intervals(run->bootstrap, level, lower, upper, count, error));
        report_intervals(run, model.fit, "percentile", "bootstrap percentile", lower, upper);
    }
    return ZIC_OK;
}

const zi_option_group zi_uncertainty_options = {
    "Uncertainty",
    (const zi_option[]){
        {"robust", NULL, "sandwich standard errors"},
        {"bootstrap", "N", "errors and percentile intervals from N refits, such as 1999",
         ZI_OPTION_WHOLE, 2},
        {"resample", "NAME",
         "what the bootstrap draws: cases, or parametric (the default with latent terms)",
         ZI_OPTION_WORD, .kind = "resample"},
        {"profile", NULL, "profile-likelihood intervals"},
        ZI_LEVEL_OPTION,
        {NULL}},
    .on_spec = check_options, .revise = replace_errors, .on_fit = add_intervals};
