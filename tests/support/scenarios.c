#include "scenarios.h"

#include "base/pool.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define USE(name)                                                                                  \
    static zic_status name(const scene *given, const zic_spec *spec, trial *run, zic_error **error)

static _Thread_local double numbers[2][MOST_SCENE_ROWS];
static _Thread_local char text[MOST_SCENE_TEXT];

/* Takes a call that writes text, given its leading arguments. */
#define DIGEST_TEXT(function, ...)                                                                 \
    do {                                                                                           \
        ZI_TRY(function(__VA_ARGS__, text, sizeof text, &needed, error));                          \
        digest_bytes(run, text, (size_t)needed);                                                   \
    } while (0)

/* Takes a call that fills `count` of numbers[0]. */
#define DIGEST_NUMBERS(count, call)                                                                \
    do {                                                                                           \
        ZI_TRY(call);                                                                              \
        digest_numbers(run, numbers[0], (count));                                                  \
    } while (0)

USE(build_tables)
{
    zic_status status;
    zic_table *table = NULL;
    zic_design *design = NULL;
    zic_formula *formula = NULL;
    int64_t needed = 0;
    ZI_TRY(zic_table_new(3, &table, error));
    ZI_TRY(zic_table_add_numeric(table, "x", (double[]){0.5, 1.25, 3}, 3, error));
    ZI_TRY(zic_table_add_text(table, "a", (const char *[]){"p", "q", "p"}, 3, error));
    ZI_TRY(zic_table_add_factor(table, "b", (int32_t[]){1, 0, 0}, 3, (const char *[]){"r", "s"}, 2,
                                error));
    DIGEST_TEXT(zic_table_cell, table, 0, 1);
    ZI_TRY(zic_formula_new("~ a * b + I(x^2 / 1.5) + scale(x) + factor(x) + offset(log(x))",
                           &formula, error));
    ZI_TRY(zic_formula_set_reference(formula, "a", "q", error));
    ZI_TRY(zic_formula_set_weights(formula, ZIC_WEIGHTS_FREQUENCY, "x", error));
    ZI_TRY(zic_design_from_table(table, formula, &design, error));
    for (int64_t j = 0; j < zic_design_column_count(design, ZIC_PART_COUNT); j++) {
        const char *name = zic_design_column_name(design, ZIC_PART_COUNT, j);
        digest_bytes(run, name, strlen(name));
        DIGEST_NUMBERS(3, zic_design_column(design, ZIC_PART_COUNT, j, numbers[0], 3, error));
    }
out:
    zic_formula_free(formula);
    zic_design_free(design);
    zic_table_free(table);
    return status;
}

USE(read_untidy_file)
{
    static const char file[] =
        "Title\n\ny;x;zip;ok;f;note\n0;1,5;01001;T;\"a \"\"b\"\"\";1\n2;NA;02002;F;c;n.d.\n"
        "1;1.234,5;01001;T;c;3\n4;-2;02002;F;d;4\n3;7;02002;T;d;5\n";
    zic_status status;
    zic_csv_options *options = NULL;
    zic_table *table = NULL;
    zic_design *design = NULL;
    ZI_TRY(zic_csv_options_new(&options, error));
    ZI_TRY(zic_csv_options_add_text_column(options, "f", error));
    ZI_TRY(zic_csv_options_add_missing(options, "-9", error));
    ZI_TRY(zic_table_parse_csv(file, sizeof file - 1, options, &table, error));
    ZI_TRY(zic_design_from_formula(
        table,
        "cbind(y, 9) ~ (. - note)^2 + poly(x, 2):f + (0 + f |p| zip/f) | ifelse(f %in% c('c'), "
        "x - mean(x), 1) + I(x > 0) + relevel(factor(zip), 2002) + (1 |p| zip/f) + offset(x) + "
        "offset(ok)",
        &design, error));
    for (int64_t j = 0; j < zic_design_column_count(design, ZIC_PART_COUNT); j++)
        DIGEST_NUMBERS(5, zic_design_column(design, ZIC_PART_COUNT, j, numbers[0], 5, error));
out:
    zic_csv_options_free(options);
    zic_design_free(design);
    zic_table_free(table);
    return status;
}

USE(use_distribution)
{
    zic_status status;
    zic_distribution *law = NULL;
    double *y = numbers[0];
    ZI_TRY(zic_distribution_new(ZIC_FAMILY_NB_SHANKER, ZIC_ZEROS_HURDLE, &law, error));
    ZI_TRY(zic_distribution_set(law, ZIC_PARAMETER_MEAN, (double[]){2.5}, 1, error));
    ZI_TRY(zic_distribution_set(law, ZIC_PARAMETER_THETA, (double[]){3, 4, 5}, 3, error));
    ZI_TRY(zic_distribution_set(law, ZIC_PARAMETER_PI, (double[]){0.2}, 1, error));
    DIGEST_NUMBERS(3, zic_distribution_draw(law, 1, y, 3, error));
    DIGEST_NUMBERS(3, zic_distribution_cdf(law, ZIC_TAIL_UPPER, y, y, 3, error));
    DIGEST_NUMBERS(3, zic_distribution_quantile(law, ZIC_TAIL_UPPER, y, y, 3, error));
    DIGEST_NUMBERS(3, zic_distribution_log_pmf(law, y, y, 3, error));
    DIGEST_NUMBERS(6, zic_distribution_moments(law, y, y + 3, 3, error));
out:
    zic_distribution_free(law);
    return status;
}

USE(evaluate_likelihood)
{
    zic_status status;
    zic_likelihood *likelihood = NULL;
    int64_t n = zic_fit_parameter_count(given->fit);
    double *x = numbers[1], *value = numbers[0];
    ZI_TRY(zic_fit_values(given->fit, ZIC_VALUES_ESTIMATE, x, n, error));
    ZI_TRY(zic_likelihood_new(spec, given->design, &likelihood, error));
    DIGEST_NUMBERS(1 + n + n * n, zic_likelihood_evaluate(likelihood, x, n, value, value + 1,
                                                          value + 1 + n, error));
out:
    zic_likelihood_free(likelihood);
    return status;
}

USE(predict)
{
    zic_status status;
    zic_design *design = NULL;
    zic_prediction *prediction = NULL;
    zic_margins *margins = NULL;
    int64_t n = given->rows, effects = zic_fit_effect_count(given->fit);
    ZI_TRY(zic_design_from_fit(given->table, given->fit, &design, error));
    ZI_TRY(zic_prediction_new(given->fit, design, spec, &prediction, error));
    DIGEST_NUMBERS(n, zic_prediction_values(prediction, ZIC_QUANTITY_MEAN, 0, numbers[1],
                                            numbers[0], NULL, NULL, n, error));
    ZI_TRY(zic_margins_new(prediction, NULL, ZIC_QUANTITY_MEAN, 0, &margins, error));
    digest_numbers(run, (double[]){zic_margins_value(margins, 0, ZIC_ESTIMATE_SE)}, 1);
    DIGEST_NUMBERS(effects, zic_fit_effects(given->fit, numbers[1], numbers[0], effects, error));
out:
    zic_margins_free(margins);
    zic_prediction_free(prediction);
    zic_design_free(design);
    return status;
}

USE(check)
{
    zic_status status;
    zic_prediction *prediction = NULL;
    zic_goodness *goodness = NULL;
    int64_t n = given->rows, features = ZIC_FEATURE_LENGTH;
    double *x = numbers[0];
    ZI_TRY(zic_prediction_new(given->fit, given->design, spec, &prediction, error));
    DIGEST_NUMBERS(n, zic_prediction_residuals(prediction, ZIC_RESIDUAL_QUANTILE, x, n, error));
    DIGEST_NUMBERS(20, zic_prediction_residual_quantiles(prediction, x, x + 10, 10, error));
    DIGEST_NUMBERS(n, zic_prediction_simulate(prediction, 0, 1, x, n, error));
    DIGEST_NUMBERS(4 * features,
                   zic_prediction_check(prediction, 20, x, x + features, x + 2 * features,
                                        x + 3 * features, features, error));
    ZI_TRY(zic_goodness_new(prediction, 5, &goodness, error));
    digest_numbers(run, (double[]){zic_goodness_statistic(goodness, ZIC_GOODNESS_STATISTIC)}, 1);
out:
    zic_goodness_free(goodness);
    zic_prediction_free(prediction);
    return status;
}

USE(save_and_load)
{
    zic_status status;
    zic_fit *loaded = NULL;
    char path[64];
    snprintf(path, sizeof path, "%s/zicount-%d.json", P_tmpdir, (int)gettid());
    ZI_TRY(zic_fit_save(given->fit, path, error));
    ZI_TRY(zic_fit_load(path, &loaded, error));
    ZI_TRY(digest_fit(run, loaded, error));
out:
    unlink(path);
    zic_fit_free(loaded);
    return status;
}

USE(test)
{
    zic_status status;
    zic_tests *tests[3] = {NULL};
    int64_t needed = 0;
    ZI_TRY(zic_fit_test_hypothesis(given->fit, "x = 0.5", &tests[0], error));
    ZI_TRY(zic_fit_test_distribution(given->fit, given->design, spec, 0, &tests[1], error));
    ZI_TRY(zic_fit_test_terms(given->fit, given->design, spec, ZIC_TERMS_AUTO, &tests[2], error));
    for (int k = 0; k < ZI_LENGTH(tests); k++)
        DIGEST_TEXT(zic_tests_summary, tests[k]);
out:
    for (int k = 0; k < ZI_LENGTH(tests); k++)
        zic_tests_free(tests[k]);
    return status;
}

USE(compare)
{
    zic_status status;
    zic_design *design = NULL;
    zic_fit *fit = NULL;
    zic_comparison *comparison = NULL;
    int64_t needed = 0;
    ZI_TRY(zic_design_from_formula(given->table, "y ~ t | 1", &design, error));
    ZI_TRY(zic_fit_new(spec, design, &fit, error));
    ZI_TRY(zic_comparison_new((const zic_fit *[]){fit, given->fit},
                              (const zic_design *[]){design, given->design}, 2, spec, 3,
                              &comparison, error));
    DIGEST_TEXT(zic_comparison_summary, comparison);
out:
    zic_comparison_free(comparison);
    zic_fit_free(fit);
    zic_design_free(design);
    return status;
}

USE(select_terms)
{
    zic_status status;
    zic_stepwise *stepwise = NULL;
    zic_fit *fit = NULL;
    int64_t needed = 0;
    ZI_TRY(zic_stepwise_new(spec, given->design, ZIC_STEP_BOTH, ZIC_STATISTIC_BIC,
                            (const char *[]){"x"}, 1, &stepwise, error));
    DIGEST_TEXT(zic_stepwise_summary, stepwise, 1);
    ZI_TRY(zic_stepwise_fit(stepwise, &fit, error));
    ZI_TRY(digest_fit(run, fit, error));
out:
    zic_fit_free(fit);
    zic_stepwise_free(stepwise);
    return status;
}

USE(find_uncertainty)
{
    zic_status status;
    zic_fit *robust = NULL, *resampled = NULL;
    zic_bootstrap *bootstrap = NULL;
    ZI_TRY(zic_fit_with_sandwich(given->fit, given->design, spec, NULL, 0, &robust, error));
    ZI_TRY(digest_fit(run, robust, error));
    DIGEST_NUMBERS(2,
                   zic_fit_profile_intervals(given->fit, given->design, spec, 0.9, (int64_t[]){1},
                                             numbers[0], numbers[0] + 1, 1, error));
    ZI_TRY(zic_bootstrap_new(given->fit, given->design, spec, ZIC_RESAMPLE_AUTO, NULL, 0, 3,
                             &bootstrap, error));
    ZI_TRY(zic_bootstrap_fit(bootstrap, &resampled, error));
    ZI_TRY(digest_fit(run, resampled, error));
out:
    zic_fit_free(resampled);
    zic_bootstrap_free(bootstrap);
    zic_fit_free(robust);
    return status;
}

/* The responses are overlapping windows on the counts, of which the last has a negative one. */
USE(fit_batch)
{
    zic_status status;
    zic_responses *responses = NULL;
    zic_batch *batch = NULL;
    int64_t n = given->rows, count = 4;
    double *y = numbers[1];
    ZI_TRY(zic_design_response(given->design, y, n, error));
    zi_copy(y + n, (double[]){1, 0, -1}, count - 1);
    ZI_TRY(zic_responses_from_dense(n, count, y, 1, 1, &responses, error));
    ZI_TRY(zic_batch_new(spec, given->design, responses, "x", ZIC_PART_ANY, ZIC_TERMS_AUTO, &batch,
                         error));
    DIGEST_NUMBERS(count, zic_batch_tests(batch, NULL, NULL, NULL, numbers[0], count, error));
out:
    zic_batch_free(batch);
    zic_responses_free(responses);
    return status;
}

static int32_t give_twice(void *payload, int64_t index, const zic_design **chunk)
{
    *chunk = index < 2 ? payload : NULL;
    return 0;
}

static int32_t sum_over_one(void *payload, double *values, int64_t length)
{
    return 0;
}

USE(fit_chunks)
{
    zic_status status;
    zic_design *chunk = NULL;
    zic_peers *peers = NULL;
    zic_fit *fit = NULL;
    ZI_TRY(zic_design_like(given->table, given->design, &chunk, error));
    ZI_TRY(zic_peers_new(0, 1, sum_over_one, NULL, &peers, error));
    ZI_TRY(zic_fit_from_chunks(spec, give_twice, chunk, peers, &fit, error));
    ZI_TRY(digest_fit(run, fit, error));
out:
    zic_fit_free(fit);
    zic_peers_free(peers);
    zic_design_free(chunk);
    return status;
}

#define ZINB ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED
#define ZAP ZIC_FAMILY_POISSON, ZIC_ZEROS_HURDLE
#define MODEL(...) (&(const scene_model){__VA_ARGS__})

static const scene_model fixed = {"y ~ x + arm | x", ZINB},
                         mixed = {"y ~ x + (1 | area) | 1", ZAP, ZIC_METHOD_QUADRATURE},
                         areal = {"y ~ x + car(area) | 1", ZAP},
                         field = {"y ~ x + matern(u, v) | 1", ZAP},
                         sampled = {"y ~ x | 1", ZINB, ZIC_METHOD_NUTS},
                         integrated = {"y ~ x + icar(area) | 1", ZAP, ZIC_METHOD_INLA};

static const scenario scenarios[] = {
    {"newton", &fixed},
    {"em", MODEL("y ~ x + I(2 * x) | 1", ZINB, ZIC_METHOD_EM)},
    {"mixture", MODEL("y ~ x | 1", ZIC_FAMILY_NB_SUSHILA, ZIC_ZEROS_HURDLE)},
    {"quadrature", &mixed},
    {"crossed", MODEL("y ~ x + (1 | area) + (1 | h) | 1", ZINB)},
    {"correlated", MODEL("y ~ x + (1 |p| area) | (1 |p| area)", ZAP, ZIC_METHOD_LAPLACE)},
    {"car", &areal},
    {"bym2", MODEL("y ~ x + bym2(area) | 1", ZAP)},
    {"walk", MODEL("y ~ x + rw2(t) | 1", ZAP)},
    {"space-time", MODEL("y ~ x + car(area):ar1(t) | 1", ZAP)},
    {"matern", &field},
    {"exponential", MODEL("y ~ x + exponential(t, w) | 1", ZAP)},
    {"inla", &integrated},
    {"nuts", &sampled},
    {"nuts-grouped", MODEL("y ~ x + (1 | area) | 1", ZAP, ZIC_METHOD_NUTS)},
    {"tables", &fixed, build_tables},
    {"untidy-file", &fixed, read_untidy_file},
    {"distribution", &fixed, use_distribution},
    {"likelihood", &fixed, evaluate_likelihood},
    {"predict", &fixed, predict},
    {"predict-mixed", &mixed, predict},
    {"predict-field", &field, predict},
    {"predict-nuts", &sampled, predict},
    {"predict-inla", &integrated, predict},
    {"check", &fixed, check},
    {"check-mixed", &mixed, check},
    {"save", &fixed, save_and_load},
    {"save-car", &areal, save_and_load},
    {"save-nuts", &sampled, save_and_load},
    {"tests", MODEL("y ~ x + arm", ZIC_FAMILY_POISSON), test},
    {"compare", &fixed, compare},
    {"compare-nested", MODEL("y ~ t | x", ZINB), compare},
    {"compare-nuts", &sampled, compare},
    {"step", &fixed, select_terms},
    {"uncertainty", &fixed, find_uncertainty},
    {"uncertainty-mixed", &mixed, find_uncertainty},
    {"batch", &fixed, fit_batch},
    {"batch-mixed", &mixed, fit_batch},
    {"chunks", &fixed, fit_chunks},
};

const scenario *next_scenario(const scenario *previous)
{
    const char *only = getenv("SCENARIO");
    for (const scenario *s = previous ? previous + 1 : scenarios;
         s < scenarios + ZI_LENGTH(scenarios); s++)
        if (only == NULL || strcmp(only, s->name) == 0)
            return s;
    return NULL;
}
