/* Residuals and pointwise log-likelihoods, under each row's predictive distribution. */
#include "check/positions.h"
#include "predict/pointwise.h"

#include <float.h>
#include <gsl/gsl_cdf.h>
#include <math.h>
#include <stdlib.h>

/* Keeps these draws apart from those of simulations with the same seed. */
static const uint64_t residual_stream = 0x7265736964756100;

/* Frequency weights are expanded to at most about this many residuals. */
static const double most_expanded = 1e6;

static zi_random residual_random(const zic_prediction *prediction, int64_t first_row)
{
    zi_random random;
    zi_random_init(&random, zi_mix_bits(prediction->spec.seed ^ residual_stream),
                   (uint64_t)first_row);
    return random;
}

typedef struct {
    double *residuals, *means;
} quantile_job;

static void quantile_block(void *context, zi_predictors *block, int64_t task)
{
    zi_position positions[ZI_BLOCK];
    const quantile_job *job = context;
    double residuals[ZI_BLOCK], means[ZI_BLOCK];
    zi_random random = residual_random(block->pass->prediction, block->first);
    double y[ZI_STRIDE];
    zi_read_response(block, y);
    zi_find_positions(block, y, positions);
    for (int i = 0; i < block->count; i++)
        residuals[i] = zi_quantile_residual(positions[i], &random);
    zi_predictors_deliver(block, residuals, job->residuals);
    if (job->means)
        zi_predictive_values(block, ZIC_QUANTITY_MEAN, NULL, means);
    zi_predictors_deliver(block, means, job->means);
}

static void scaled_block(zi_predictors *block, bool pearson, double *target)
{
    double y[ZI_STRIDE], mean[ZI_STRIDE], variance[ZI_STRIDE];
    zi_read_response(block, y);
    zi_predictive_values(block, ZIC_QUANTITY_MEAN, NULL, mean);
    if (pearson)
        zi_predictive_values(block, ZI_QUANTITY_SQUARED_DISTANCE, mean, variance);
    for (int i = 0; i < block->count; i++) {
        y[i] -= mean[i];
        y[i] /= pearson && y[i] != 0 ? sqrt(variance[i]) : 1;
    }
    zi_predictors_deliver(block, y, target);
}

static void response_block(void *context, zi_predictors *block, int64_t task)
{
    scaled_block(block, false, context);
}

static void pearson_block(void *context, zi_predictors *block, int64_t task)
{
    scaled_block(block, true, context);
}

static void loglik_block(void *context, zi_predictors *block, int64_t task)
{
    double y[ZI_STRIDE], loglik[ZI_STRIDE];
    bool mixes = block->pass->mixes;
    zi_read_response(block, y);
    zi_predictive_values(block, mixes ? ZIC_QUANTITY_PROBABILITY : ZI_QUANTITY_LOG_PROBABILITY, y,
                         loglik);
    for (int i = 0; mixes && i < block->count; i++)
        loglik[i] = log(loglik[i]);
    zi_predictors_deliver(block, loglik, context);
}

static zic_status run_observed(const zic_prediction *prediction, int32_t use, unsigned options,
                               zi_visit visit, void *context, zic_error **error)
{
    zic_status status;
    zi_prediction_pass pass;
    options |= use == ZIC_USE_CHECKS ? ZI_PREDICT_CHECK | ZI_PREDICT_ONE_DRAW : ZI_PREDICT_OBSERVED;
    ZI_TRY(
        zi_prediction_pass_init(&pass, prediction, (zi_needs){use, ZI_EVERY_PART}, options, error));
    ZI_TRY(zi_prediction_pass_run(&pass, "Checking", visit, context, error));
out:
    zi_prediction_pass_free(&pass);
    return status;
}

zic_status zi_quantile_residuals(const zic_prediction *prediction, double *residuals, double *means,
                                 zic_error **error)
{
    return run_observed(prediction, ZIC_USE_CHECKS, 0, quantile_block,
                        &(quantile_job){residuals, means}, error);
}

zic_status zic_prediction_residuals(const zic_prediction *prediction, int32_t kind,
                                    double *residuals, int64_t length, zic_error **error)
{
    ZI_REQUIRE_POINTER(prediction);
    ZI_REQUIRE_POINTER(residuals);
    ZI_REQUIRE_LENGTH(length, prediction->design->rows);
    ZI_REQUIRE(kind >= 0 && kind <= ZIC_RESIDUAL_QUANTILE, "`kind` %d is not a ZIC_RESIDUAL", kind);
    if (kind != ZIC_RESIDUAL_RESPONSE)
        ZI_CHECK(zi_fit_require_likelihood(prediction->fit, "a scaled residual", error));
    if (kind == ZIC_RESIDUAL_QUANTILE)
        return zi_quantile_residuals(prediction, residuals, NULL, error);
    return run_observed(prediction, ZIC_USE_ROWS, 0,
                        kind == ZIC_RESIDUAL_PEARSON ? pearson_block : response_block, residuals,
                        error);
}

zic_status zic_prediction_pointwise_loglik(const zic_prediction *prediction, double *loglik,
                                           int64_t length, zic_error **error)
{
    ZI_REQUIRE_POINTER(prediction);
    ZI_REQUIRE_POINTER(loglik);
    ZI_REQUIRE_LENGTH(length, prediction->design->rows);
    ZI_CHECK(zi_fit_require_likelihood(prediction->fit, "a log-likelihood", error));
    return run_observed(prediction, ZIC_USE_ROWS, ZI_PREDICT_LIKELIHOOD, loglik_block, loglik,
                        error);
}

zic_status zi_fit_pointwise_loglik(const zic_fit *fit, const zic_design *design, zi_team *team,
                                   double *loglik, zic_error **error)
{
    zic_prediction prediction;
    ZI_CHECK(zi_prediction_init(&prediction, fit, design, NULL, error));
    prediction.team = team;
    return run_observed(&prediction, ZIC_USE_ROWS, ZI_PREDICT_LIKELIHOOD, loglik_block, loglik,
                        error);
}

static void position_block(void *context, zi_predictors *block, int64_t task)
{
    zi_position *positions = (zi_position *)context + block->first;
    double y[ZI_STRIDE];
    zi_read_response(block, y);
    zi_find_positions(block, y, positions);
    for (int i = 0; i < block->count; i++)
        positions[i].at = block->incomplete[i] ? NAN : positions[i].at;
}

typedef struct {
    double residual, weight;
} weighted_residual;

static int by_residual(const void *a, const void *b)
{
    double first = ((const weighted_residual *)a)->residual;
    double second = ((const weighted_residual *)b)->residual;
    return (first > second) - (first < second);
}

/* Draws residuals for each row, as many as its frequency. Returns their number, and only counts
 * them if `expanded` is NULL. */
static int64_t expand(const zic_prediction *prediction, const zi_position *positions,
                      weighted_residual *expanded)
{
    const zic_design *design = prediction->design;
    double total = 0;
    for (int64_t row = 0; row < design->rows; row++)
        total += isnan(positions[row].at) ? 0 : zi_observed_weight(design, row);
    double thinning = fmin(1, most_expanded / total);
    zi_random random = residual_random(prediction, 0);
    int64_t count = 0;
    for (int64_t row = 0; row < design->rows; row++) {
        double weight = isnan(positions[row].at) ? 0 : zi_observed_weight(design, row);
        int64_t copies = design->weight_kind == ZIC_WEIGHTS_FREQUENCY
                             ? (int64_t)ceil(weight * thinning)
                             : weight > 0;
        for (int64_t copy = 0; expanded && copy < copies; copy++)
            expanded[count + copy] = (weighted_residual){
                zi_quantile_residual(positions[row], &random), weight / total / (double)copies};
        count += copies;
    }
    return count;
}

/* Keeps the first and last of the sorted residuals, and others at even steps of normal quantile. */
static void thin(const weighted_residual *sorted, int64_t count, double *normal, double *residuals,
                 int64_t length)
{
    double span = gsl_cdf_ugaussian_Qinv(sorted[0].weight / 2) +
                  gsl_cdf_ugaussian_Qinv(sorted[count - 1].weight / 2);
    double step = count <= length ? 0 : span / (double)(length - 1), passed = 0;
    int64_t kept = 0;
    for (int64_t i = 0; i < count; passed += sorted[i++].weight) {
        bool last = i == count - 1;
        double z =
            last ? gsl_cdf_ugaussian_Qinv(sorted[i].weight / 2)
                 : gsl_cdf_ugaussian_Pinv(fmin(passed + sorted[i].weight / 2, 1 - DBL_EPSILON / 2));
        if (last || kept == 0 || (z >= normal[kept - 1] + step && kept < length - 1)) {
            normal[kept] = z;
            residuals[kept++] = sorted[i].residual;
        }
    }
}

zic_status zi_residual_quantiles(const zic_prediction *prediction, double *normal,
                                 double *residuals, int64_t length, double *effective_count,
                                 zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    zi_position *positions = ZI_NEW_RAW(&pool, zi_position, prediction->design->rows);
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    ZI_TRY(run_observed(prediction, ZIC_USE_CHECKS, 0, position_block, positions, error));
    int64_t count = expand(prediction, positions, NULL);
    weighted_residual *expanded = ZI_NEW_RAW(&pool, weighted_residual, count);
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    expand(prediction, positions, expanded);
    qsort(expanded, (size_t)count, sizeof *expanded, by_residual);
    double squares = 0;
    for (int64_t i = 0; i < count; i++)
        squares += expanded[i].weight * expanded[i].weight;
    *effective_count = 1 / squares;
    zi_fill(normal, NAN, length);
    zi_fill(residuals, NAN, length);
    if (count > 0)
        thin(expanded, count, normal, residuals, length);
out:
    zi_pool_free(&pool);
    return status;
}

zic_status zic_prediction_residual_quantiles(const zic_prediction *prediction, double *normal,
                                             double *residuals, int64_t length, zic_error **error)
{
    ZI_REQUIRE_POINTER(prediction);
    ZI_REQUIRE_POINTER(normal);
    ZI_REQUIRE_POINTER(residuals);
    ZI_REQUIRE(length >= 2 && zi_is_addressable(length, 1),
               "`length` (%lld) is below 2, or overflows", (long long)length);
    return zi_residual_quantiles(prediction, normal, residuals, length, &(double){0}, error);
}
