#include "uses.h"

#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

USE(use_likelihood)
{
    zic_status status;
    zic_likelihood *likelihood = NULL;
    int64_t n = zic_fit_parameter_count(given->fit);
    double *x = scene_numbers[1], *value = scene_numbers[0];
    ZI_TRY(zic_fit_values(given->fit, ZIC_VALUES_ESTIMATE, x, n, error));
    ZI_TRY(zic_likelihood_new(spec, given->design, &likelihood, error));
    DIGEST_NUMBERS(1 + n + n * n, zic_likelihood_evaluate(likelihood, x, n, value, value + 1,
                                                          value + 1 + n, error));
out:
    zic_likelihood_free(likelihood);
    return status;
}

USE(use_prediction)
{
    zic_status status;
    zic_design *design = NULL;
    zic_prediction *prediction = NULL;
    zic_margins *margins = NULL;
    int64_t n = given->rows, effects = zic_fit_effect_count(given->fit);
    ZI_TRY(zic_design_from_fit(given->table, given->fit, &design, error));
    ZI_TRY(zic_prediction_new(given->fit, design, spec, &prediction, error));
    DIGEST_NUMBERS(n, zic_prediction_values(prediction, ZIC_QUANTITY_MEAN, 0, scene_numbers[1],
                                            scene_numbers[0], NULL, NULL, n, error));
    ZI_TRY(zic_margins_new(prediction, NULL, ZIC_QUANTITY_MEAN, 0, &margins, error));
    digest_numbers(run, (double[]){zic_margins_value(margins, 0, ZIC_ESTIMATE_SE)}, 1);
    DIGEST_NUMBERS(effects,
                   zic_fit_effects(given->fit, scene_numbers[1], scene_numbers[0], effects, error));
out:
    zic_margins_free(margins);
    zic_prediction_free(prediction);
    zic_design_free(design);
    return status;
}

USE(use_checks)
{
    zic_status status;
    zic_prediction *prediction = NULL;
    zic_goodness *goodness = NULL;
    int64_t n = given->rows, features = ZIC_FEATURE_LENGTH;
    double *x = scene_numbers[0];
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

static void digest_results(trial *run, zic_result **results, int count, zic_status status)
{
    for (int k = 0; k < count; k++) {
        for (int64_t c = 0; status == ZIC_OK && c < zic_result_column_count(results[k]); c++)
            if (zic_result_numbers(results[k], c))
                digest_numbers(run, zic_result_numbers(results[k], c),
                               zic_result_row_count(results[k]));
        zic_result_free(results[k]);
    }
}

USE(use_summaries)
{
    zic_status status;
    zic_prediction *prediction = NULL;
    zic_means *means = NULL;
    zic_result *results[6] = {NULL};
    ZI_TRY(zic_prediction_new(given->fit, given->design, spec, &prediction, error));
    ZI_TRY(zic_prediction_total(prediction, ZIC_QUANTITY_MEAN, 0, "arm", NULL, &results[0], error));
    ZI_TRY(
        zic_prediction_margins(prediction, "x", ZIC_QUANTITY_MEAN, 0, "arm", &results[1], error));
    ZI_TRY(zic_prediction_curves(prediction, "arm", &results[2], error));
    ZI_TRY(zic_prediction_terms(prediction, ZIC_USE_ROWS, &results[3], error));
    ZI_TRY(zic_means_new(prediction, ZIC_QUANTITY_MEAN, 0, &means, error));
    ZI_TRY(zic_means_set_by(means, "arm,x", error));
    ZI_TRY(zic_means_add_value(means, "x", "0", error));
    ZI_TRY(zic_means_add_value(means, "x", "1", error));
    ZI_TRY(zic_means_estimates(means, &results[4], error));
    ZI_TRY(zic_means_contrasts(means, ZIC_CONTRAST_RATIO, &results[5], error));
    DIGEST_NUMBERS(given->rows, zic_prediction_draws(prediction, ZIC_QUANTITY_MEAN, 0, 0, 1,
                                                     scene_numbers[0], given->rows, error));
out:
    digest_results(run, results, ZI_LENGTH(results), status);
    zic_means_free(means);
    zic_prediction_free(prediction);
    return status;
}

USE(use_diagnostics)
{
    zic_status status;
    zic_prediction *prediction = NULL;
    zic_result *results[5] = {NULL};
    ZI_TRY(zic_prediction_new(given->fit, given->design, spec, &prediction, error));
    ZI_TRY(zic_prediction_diagnostics(prediction, "x,arm", "t", "u,v", &results[0], error));
    ZI_TRY(zic_prediction_rootogram(prediction, &results[1], error));
    ZI_TRY(zic_prediction_quantile_plot(prediction, &results[2], error));
    ZI_TRY(zic_prediction_residual_plot(prediction, NULL, &results[3], &results[4], error));
out:
    digest_results(run, results, ZI_LENGTH(results), status);
    zic_prediction_free(prediction);
    return status;
}

USE(use_saving)
{
    zic_status status;
    zic_fit *loaded = NULL;
    char path[64];
    snprintf(path, sizeof path, "%s/zicount-%d.json", P_tmpdir, (int)syscall(SYS_gettid));
    ZI_TRY(zic_fit_save(given->fit, path, error));
    ZI_TRY(zic_fit_load(path, &loaded, error));
    ZI_TRY(digest_fit(run, loaded, error));
out:
    unlink(path);
    zic_fit_free(loaded);
    return status;
}

USE(use_tests)
{
    zic_status status;
    zic_tests *tests[3] = {NULL};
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

USE(use_comparison)
{
    zic_status status;
    zic_design *design = NULL;
    zic_fit *fit = NULL;
    zic_comparison *comparison = NULL;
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

USE(use_validation)
{
    zic_status status;
    zic_result *summary = NULL, *pointwise = NULL;
    ZI_TRY(zic_cross_validate((const zic_fit *[]){given->fit},
                              (const zic_design *[]){given->design}, 1, spec, 2, NULL, 0, &summary,
                              &pointwise, error));
    DIGEST_TEXT(zic_result_format, summary, ZIC_FORMAT_CSV);
out:
    zic_result_free(summary);
    zic_result_free(pointwise);
    return status;
}

USE(use_stepwise)
{
    zic_status status;
    zic_stepwise *stepwise = NULL;
    zic_fit *fit = NULL;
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

USE(use_uncertainty)
{
    zic_status status;
    zic_fit *robust = NULL, *resampled = NULL;
    zic_bootstrap *bootstrap = NULL;
    ZI_TRY(zic_fit_with_sandwich(given->fit, given->design, spec, NULL, 0, &robust, error));
    ZI_TRY(digest_fit(run, robust, error));
    DIGEST_NUMBERS(2,
                   zic_fit_profile_intervals(given->fit, given->design, spec, 0.9, (int64_t[]){1},
                                             scene_numbers[0], scene_numbers[0] + 1, 1, error));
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
static zic_status test_responses(const zic_spec *spec, const scene *given, const char *term,
                                 int32_t part, trial *run, zic_error **error)
{
    zic_status status;
    zic_responses *responses = NULL;
    zic_batch *batch = NULL;
    int64_t n = given->rows, count = 4;
    double *y = scene_numbers[1];
    ZI_TRY(zic_design_response(given->design, y, n, error));
    zi_copy(y + n, (double[]){1, 0, -1}, count - 1);
    ZI_TRY(zic_responses_from_dense(n, count, y, 1, 1, &responses, error));
    DIGEST_NUMBERS(
        n, zic_responses_library_sizes(responses, ZIC_LIBRARY_TMM, scene_numbers[0], n, error));
    ZI_TRY(
        zic_batch_new(spec, given->design, responses, term, part, ZIC_TERMS_AUTO, &batch, error));
    DIGEST_NUMBERS(count, zic_batch_tests(batch, NULL, NULL, NULL, scene_numbers[0], count, error));
out:
    zic_batch_free(batch);
    zic_responses_free(responses);
    return status;
}

USE(use_batch)
{
    return test_responses(spec, given, "x", ZIC_PART_ANY, run, error);
}

USE(use_moderated_batch)
{
    return test_responses(spec, given, "u", ZIC_PART_COUNT, run, error);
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

USE(use_chunks)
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

USE(use_field)
{
    zic_status status;
    zic_mesh *mesh = NULL;
    int64_t n = given->rows;
    double *x = scene_numbers[0];
    DIGEST_NUMBERS(
        n, zic_fit_field_values(given->fit, 0, given->design, scene_numbers[1], x, n, error));
    DIGEST_NUMBERS(2, zic_fit_field_at(given->fit, 0, (double[]){0.5}, (double[]){1.5}, NAN, x,
                                       x + 1, 1, error));
    ZI_TRY(zic_fit_field_mesh(given->fit, 0, &mesh, error));
out:
    zic_mesh_free(mesh);
    return status;
}

/* Two strata of clusters, which are drawn from 500 each. */
static zic_status set_survey(zic_design *design, int64_t rows, zic_error **error)
{
    static _Thread_local int32_t codes[MOST_SCENE_ROWS / 2];
    for (int64_t i = 0; i < rows; i++)
        codes[i] = (int32_t)(i % 2);
    ZI_CHECK(zic_design_set_strata(design, codes, rows, error));
    for (int64_t i = 0; i < rows; i++) {
        codes[i] = (int32_t)(i % 7);
        scene_numbers[0][i] = 500;
    }
    return zic_design_add_stage(design, codes, scene_numbers[0], rows, error);
}

static zic_status fit_sample(const scene *given, const zic_spec *spec, bool is_survey, trial *run,
                             zic_error **error)
{
    zic_status status;
    zic_formula *formula = NULL;
    zic_design *design = NULL;
    zic_fit *fit = NULL;
    ZI_TRY(zic_formula_new(zic_design_formula(given->design), &formula, error));
    ZI_TRY(zic_formula_set_weights(formula, ZIC_WEIGHTS_SAMPLING, "w", error));
    ZI_TRY(zic_formula_set_domain(formula, is_survey ? "x > 0.1" : NULL, error));
    ZI_TRY(zic_design_from_table(given->table, formula, &design, error));
    if (is_survey)
        ZI_TRY(set_survey(design, given->rows, error));
    ZI_TRY(zic_fit_new(spec, design, &fit, error));
    ZI_TRY(digest_fit(run, fit, error));
out:
    zic_fit_free(fit);
    zic_design_free(design);
    zic_formula_free(formula);
    return status;
}

USE(use_sampling_weights)
{
    return fit_sample(given, spec, false, run, error);
}

USE(use_survey)
{
    return fit_sample(given, spec, true, run, error);
}
