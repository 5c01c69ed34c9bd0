/* With g the gradient of an average in the effects, and the effects as in fitted_latent.h, its
 * variance is |R' gradient + root' g|^2 + |spread' g|^2 + g' H^-1 g, plus that of unseen effects.
 */
#include "predict/average.h"

#include "linalg/dense.h"
#include "predict/estimate_block.h"
#include "result/gaussian_draws.h"

/* Keeps these draws apart from those of simulations with the same seed. */
static const uint64_t unseen_stream = 0x756E7365656E0000;

static zic_status add_effect_variance(zi_reporter *self, const double *gradient, double *variance,
                                      zic_error **error)
{
    const zic_fit *fit = self->prediction->fit;
    const zi_fitted_latent *latent = fit->latent;
    int64_t n = latent->terms.size;
    for (int64_t r = 0; r < fit->covariance.rank; r++)
        self->loadings[r] += zi_dot(n, latent->root + r * n, gradient);
    for (int64_t r = 0; r < latent->spread_rank; r++)
        *variance += pow(zi_dot(n, latent->spread + r * n, gradient), 2);
    if (latent->hessian == NULL)
        return ZIC_OK;
    if (self->work == NULL) {
        self->work = ZI_NEW_RAW(&self->pool, double, n);
        ZI_CHECK(ZI_POOL_STATUS(&self->pool, error));
        ZI_CHECK(zi_fit_factorise_effects(fit, &self->pool, &self->effects, error));
    }
    zi_copy(self->work, gradient, n);
    if (self->effects)
        zi_factor_solve(self->effects, 1, self->work);
    *variance += self->effects ? fmax(zi_dot(n, self->work, gradient), 0) : NAN;
    return ZIC_OK;
}

static zic_status add_absorbed_variance(zi_reporter *self, const double *gradient, double *variance,
                                        zic_error **error)
{
    const zi_absorbed *absorbed = self->prediction->fit->absorbed;
    if (self->levels == NULL) {
        self->work = ZI_NEW_RAW(&self->pool, double, 2 * (int64_t)absorbed->size);
        self->levels = zi_schur_inverse_new(&self->pool, &absorbed->information);
    }
    ZI_CHECK(ZI_POOL_STATUS(&self->pool, error));
    for (int64_t f = 0; f < absorbed->factor_count; f++) {
        const zi_absorbed_factor *factor = &absorbed->factors[f];
        for (int32_t level = factor->first; level < factor->first + factor->count; level++)
            self->work[level] = absorbed->error_scale[factor->part] * gradient[level];
    }
    *variance += zi_schur_inverse_form(self->levels, self->work, self->work + absorbed->size);
    return ZIC_OK;
}

static zic_status find_uncertainty(zi_reporter *self, const zi_average *average, zic_error **error)
{
    const zic_fit *fit = self->prediction->fit;
    int64_t rank = fit->covariance.rank, length = zi_gradient_length(fit);
    if (self->loadings == NULL)
        self->loadings = ZI_NEW(&self->pool, double, rank);
    ZI_CHECK(ZI_POOL_STATUS(&self->pool, error));
    zi_gradient_loadings(fit, average->terms, self->loadings);
    double unseen = zi_dot(average->unseen_count, average->unseen, average->unseen) +
                    zi_dot(average->drift_count, average->drift, average->drift);
    double rest = unseen, extra = unseen * average->allowance.variance;
    const double *by_effect = average->terms + length;
    if (fit->absorbed)
        ZI_CHECK(add_absorbed_variance(self, average->terms + fit->size, &rest, error));
    if (average->count > length) {
        ZI_CHECK(add_effect_variance(self, by_effect, &rest, error));
        extra += zi_effect_allowance(fit, by_effect);
    }
    self->uncertainty = zi_fit_uncertainty(fit, self->loadings, rest, extra);
    zi_uncertainty_add_error(&self->uncertainty, pow(self->uncertainty.se, 2) + extra,
                             unseen * average->allowance.error);
    return ZIC_OK;
}

void zi_average_draws(const zic_prediction *prediction, const zi_average *average, int32_t range,
                      double *draws)
{
    double unseen_sd = zi_norm(average->unseen_count, average->unseen);
    double drift_sd = zi_norm(average->drift_count, average->drift);
    zi_random random;
    zi_random_init(&random, prediction->spec.seed, unseen_stream);
    for (int64_t d = 0; d < average->count; d++) {
        double draw = average->terms[d];
        double growth = range == ZI_RANGE_POSITIVE ? draw / average->value : 1;
        if (unseen_sd > 0)
            draw = zi_move_by_unseen(range, draw, unseen_sd * growth, zi_random_normal(&random));
        growth = range == ZI_RANGE_POSITIVE ? draw / average->value : 1;
        if (drift_sd > 0)
            draw = zi_range_move(range, draw, drift_sd * growth * zi_random_normal(&random));
        draws[d] = draw;
    }
}

static zic_status summarise_draws(const zic_prediction *prediction, const zi_average *average,
                                  int32_t range, double level, double *result, zic_error **error)
{
    zi_pool pool = {0};
    double *draws = ZI_NEW_RAW(&pool, double, average->count), mean = 0;
    ZI_CHECK(ZI_POOL_STATUS(&pool, error));
    zi_average_draws(prediction, average, range, draws);
    for (int64_t d = 0; d < average->count; d++)
        mean += average->terms[d] / (double)average->count;
    zi_summarise_sample(draws, average->count, level, result);
    result[ZIC_ESTIMATE_VALUE] =
        average->unbounded
            ? zi_posterior_centre(average->terms, average->count, average->forecast, draws)
            : mean;
    zi_pool_free(&pool);
    return ZIC_OK;
}

/* A test is of 0 or, for a positive range, of 1. */
static zic_status report_at(zi_reporter *reporter, const zi_average *average, int32_t range,
                            bool test, double level, double *result, zic_error **error)
{
    const zic_prediction *prediction = reporter->prediction;
    double value = average->value;
    zi_fill(result, NAN, ZIC_ESTIMATE_LENGTH);
    if (isnan(value))
        return ZIC_OK;
    if (prediction->fit->posterior)
        return summarise_draws(prediction, average, range, level, result, error);
    result[ZIC_ESTIMATE_VALUE] = value;
    if (average->at_limit) {
        result[ZIC_ESTIMATE_LOWER] = average->lower;
        result[ZIC_ESTIMATE_UPPER] = average->upper;
        return ZIC_OK;
    }
    ZI_CHECK(find_uncertainty(reporter, average, error));
    double unseen_sd = zi_norm(average->unseen_count, average->unseen);
    double se = result[ZIC_ESTIMATE_SE] = reporter->uncertainty.se;
    /* An interval for what new effects will give lies around their median, not their average. */
    double centre =
        range == ZI_RANGE_POSITIVE && !test ? zi_move_by_unseen(range, value, unseen_sd, 0) : value;
    zi_wald_bounds(range, centre, centre == value ? se : se * centre / value,
                   zi_uncertainty_multiplier(reporter->uncertainty, level),
                   &result[ZIC_ESTIMATE_LOWER], &result[ZIC_ESTIMATE_UPPER]);
    double distance = range == ZI_RANGE_POSITIVE ? log(value) * value : value;
    if (test && se > 0 && !zi_fit_is_posterior(prediction->fit))
        result[ZIC_ESTIMATE_P] = zi_uncertainty_p(reporter->uncertainty, distance);
    return ZIC_OK;
}

zic_status zi_average_report(zi_reporter *reporter, const zi_average *average, int32_t range,
                             double *result, zic_error **error)
{
    return report_at(reporter, average, range, false, reporter->prediction->level, result, error);
}

zi_average zi_average_compare(const zic_fit *fit, const zi_average *first, const zi_average *second,
                              bool ratio, zi_pool *pool)
{
    zi_average made = {.value = ratio ? first->value / second->value : first->value - second->value,
                       .rows = first->rows,
                       .unbounded = first->unbounded,
                       .forecast = first->forecast || second->forecast,
                       .count = first->count,
                       .unseen_count = zi_max(first->unseen_count, second->unseen_count),
                       .drift_count = zi_max(first->drift_count, second->drift_count),
                       .allowance = {fmax(first->allowance.variance, second->allowance.variance),
                                     fmax(first->allowance.error, second->allowance.error)}};
    if (isnan(first->value + second->value))
        return (zi_average){.value = NAN};
    made.terms = ZI_NEW(pool, double, made.count);
    made.unseen = ZI_NEW(pool, double, made.unseen_count);
    made.drift = ZI_NEW(pool, double, made.drift_count);
    if (pool->failed)
        return (zi_average){.value = NAN};
    double first_slope = ratio ? 1 / second->value : 1;
    double second_slope = ratio ? -made.value / second->value : -1;
    for (int64_t j = 0; j < made.count; j++)
        made.terms[j] = ratio && fit->posterior
                            ? first->terms[j] / second->terms[j]
                            : first_slope * first->terms[j] + second_slope * second->terms[j];
    zi_axpy(first->unseen_count, first_slope, first->unseen, made.unseen);
    zi_axpy(second->unseen_count, second_slope, second->unseen, made.unseen);
    zi_axpy(first->drift_count, first_slope, first->drift, made.drift);
    zi_axpy(second->drift_count, second_slope, second->drift, made.drift);
    return made;
}

/* Where one side rests on a diverging coefficient, the interval is the widest that the two sides'
 * own intervals allow. */
zic_status zi_average_report_contrast(zi_reporter *reporter, const zi_average *first,
                                      const zi_average *second, zi_comparison comparison,
                                      double *result, zic_error **error)
{
    bool ratio = comparison.contrast == ZIC_CONTRAST_RATIO;
    zic_status status;
    zi_pool pool = {0};
    zi_average made = zi_average_compare(reporter->prediction->fit, first, second, ratio, &pool);
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    made.at_limit = first->at_limit || second->at_limit;
    if (made.at_limit) {
        double a[ZIC_ESTIMATE_LENGTH], b[ZIC_ESTIMATE_LENGTH];
        ZI_TRY(report_at(reporter, first, comparison.range, false, comparison.level, a, error));
        ZI_TRY(report_at(reporter, second, comparison.range, false, comparison.level, b, error));
        const int lower = ZIC_ESTIMATE_LOWER, upper = ZIC_ESTIMATE_UPPER;
        made.lower = ratio ? a[lower] / b[upper] : a[lower] - b[upper];
        made.upper = ratio ? a[upper] / b[lower] : a[upper] - b[lower];
        made.value = ratio && first->at_limit && second->at_limit ? NAN : made.value;
    }
    ZI_TRY(report_at(reporter, &made, ratio ? ZI_RANGE_POSITIVE : ZI_RANGE_REAL, true,
                     comparison.level, result, error));
out:
    zi_pool_free(&pool);
    return status;
}

zic_status zi_contrast_check(int32_t contrast, int32_t quantity, zic_error **error)
{
    bool ratio = contrast == ZIC_CONTRAST_RATIO;
    ZI_REQUIRE(ratio || contrast == ZIC_CONTRAST_DIFFERENCE, "`contrast` %d is not a ZIC_CONTRAST",
               contrast);
    ZI_REQUIRE(!ratio || zi_quantity_range(quantity) != ZI_RANGE_REAL,
               "a ratio needs a quantity that is never negative");
    return ZIC_OK;
}

void zi_result_set_estimate(zic_result *result, const double *numbers)
{
    static const char *const names[] = {"estimate", "se", "lower", "upper"};
    for (int k = 0; k < ZI_LENGTH(names); k++)
        zi_result_set_number(result, names[k], numbers[k]);
}

static zic_status average_over(const zic_prediction *prediction, const zic_design *design,
                               int32_t quantity, double at, zi_pool *pool, zi_average *average,
                               zic_error **error)
{
    zi_sums *sums;
    ZI_CHECK(zi_sums_new(prediction, design, (zi_sum_request){ZIC_USE_AVERAGES, quantity, at}, pool,
                         &sums, error));
    ZI_CHECK(zi_sums_get(sums, 0, pool, average, error));
    if (average->rows + average->inestimable == 0)
        return ZI_FAIL(error, ZIC_ERROR_DATA, "there is no complete row to average over");
    return ZIC_OK;
}

zic_status zic_prediction_average(const zic_prediction *prediction, int32_t quantity, double at,
                                  double *result, int64_t length, zic_error **error)
{
    ZI_REQUIRE_POINTER(prediction);
    ZI_REQUIRE_POINTER(result);
    ZI_REQUIRE_LENGTH(length, ZIC_ESTIMATE_LENGTH);
    zic_status status;
    zi_reporter reporter = {prediction};
    zi_average average;
    ZI_TRY(average_over(prediction, prediction->design, quantity, at, &reporter.pool, &average,
                        error));
    ZI_TRY(zi_average_report(&reporter, &average, zi_quantity_range(quantity), result, error));
out:
    zi_pool_free(&reporter.pool);
    return status;
}

zic_status zic_prediction_contrast(const zic_prediction *prediction, const zic_design *baseline,
                                   int32_t quantity, double at, int32_t contrast, double *result,
                                   int64_t length, zic_error **error)
{
    ZI_REQUIRE_POINTER(prediction);
    ZI_REQUIRE_POINTER(baseline);
    ZI_REQUIRE_POINTER(result);
    ZI_REQUIRE_LENGTH(length, ZIC_ESTIMATE_LENGTH);
    ZI_CHECK(zi_contrast_check(contrast, quantity, error));
    zic_status status;
    zi_reporter reporter = {prediction};
    zi_average own, other;
    zi_comparison comparison = {contrast, zi_quantity_range(quantity), prediction->level};
    ZI_TRY(average_over(prediction, prediction->design, quantity, at, &reporter.pool, &own, error));
    ZI_TRY(average_over(prediction, baseline, quantity, at, &reporter.pool, &other, error));
    ZI_TRY(zi_average_report_contrast(&reporter, &own, &other, comparison, result, error));
out:
    zi_pool_free(&reporter.pool);
    return status;
}
