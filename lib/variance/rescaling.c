#include "variance/rescaling.h"

#include "linalg/product.h"
#include "method/ml/rebuilt.h"
#include "result/posterior.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>

/* A working variance below this is that of an aliased coefficient, but for rounding. */
static const double least_variance = 1e-14;

static double to_line(int32_t range, double x)
{
    return range == ZI_RANGE_POSITIVE      ? log(x)
           : range == ZI_RANGE_UNIT        ? log(x / (1 - x))
           : range == ZI_RANGE_CORRELATION ? atanh(x)
                                           : x;
}

static double from_line(int32_t range, double t)
{
    return range == ZI_RANGE_POSITIVE      ? exp(t)
           : range == ZI_RANGE_UNIT        ? 1 / (1 + exp(-t))
           : range == ZI_RANGE_CORRELATION ? tanh(t)
                                           : t;
}

/* On the line, t becomes centre + shift + ratio (t - centre). */
typedef struct {
    int32_t range;
    double centre, shift, ratio;
} stretch;

static void apply(stretch by, int64_t count, double *x)
{
    for (int64_t i = 0; i < count; i++)
        x[i] = from_line(by.range,
                         by.centre + by.shift + by.ratio * (to_line(by.range, x[i]) - by.centre));
}

/* The moments of a hyperparameter change as those of its quantiles do, but for the two ends. */
static void stretch_marginal(zic_fit *fit, int64_t j, double shift, double ratio)
{
    if (fit->flags[j] != ZIC_FLAG_NONE)
        return;
    double *quantiles = fit->quantiles + j * fit->quantile_count;
    double *median = &fit->values[ZIC_VALUES_MEDIAN][j];
    size_t inner = (size_t)fit->quantile_count - 2;
    int32_t range = fit->ranges[j];
    stretch by = {range, to_line(range, range == ZI_RANGE_REAL ? fit->estimate[j] : *median), shift,
                  ratio};
    double mean = gsl_stats_mean(quantiles + 1, 1, inner),
           sd = gsl_stats_sd(quantiles + 1, 1, inner);
    apply(by, fit->quantile_count, quantiles);
    apply(by, 1, median);
    double growth = sd > 0 ? gsl_stats_sd(quantiles + 1, 1, inner) / sd : ratio;
    fit->estimate[j] = range == ZI_RANGE_REAL ? fit->estimate[j] + shift
                                              : gsl_stats_mean(quantiles + 1, 1, inner) +
                                                    growth * (fit->estimate[j] - mean);
    for (int64_t r = 0; r < fit->covariance.rank; r++)
        fit->covariance.dense[r * fit->size + j] *= growth / ratio;
    if (fit->posterior)
        fit->values[ZIC_VALUES_MCSE][j] *= growth;
    /* Drawn coefficients are widened jointly. */
    if (fit->posterior && (ratio == 1 || j >= fit->first[ZI_PREDICTORS]))
        apply(by, fit->posterior->total, fit->posterior->parameters + j * fit->posterior->total);
}

/* The same for a working hyperparameter, as predictions use it. */
static void stretch_working(zic_fit *fit, int64_t h, double shift, double ratio)
{
    zi_posterior *draws = fit->posterior;
    stretch by = {ZI_RANGE_REAL, fit->latent->hyper[h], shift, ratio};
    for (int64_t d = 0; draws && d < draws->joint_count; d++)
        apply(by, 1, &draws->hypers[d * draws->hyper_count + h]);
    fit->latent->hyper[h] += shift;
}

zic_status zi_posterior_shift(zic_fit *fit, const zi_standardisation *basis, const double *shift,
                              const double *effect_shift, zi_pool *pool, zic_error **error)
{
    zi_fitted_latent *latent = fit->latent;
    int64_t p = basis->size, effects = latent->terms.size;
    double *before = ZI_NEW(pool, double, fit->size), *after = ZI_NEW(pool, double, fit->size);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_standardisation_to_user(basis, shift, after);
    zi_terms_natural(&latent->terms, latent->hyper, before + p);
    for (int64_t h = 0; h < latent->terms.hyper_count; h++)
        stretch_working(fit, h, shift[p + h], 1);
    zi_terms_natural(&latent->terms, latent->hyper, after + p);
    for (int64_t j = 0; j < fit->size; j++)
        stretch_marginal(fit, j,
                         to_line(fit->ranges[j], after[j]) - to_line(fit->ranges[j], before[j]), 1);
    zi_axpy(effects, 1, effect_shift, latent->mean);
    for (int64_t i = 0; fit->posterior && i < fit->posterior->joint_count * effects; i++)
        fit->posterior->effects[i] += (float)effect_shift[i % effects];
    return ZIC_OK;
}

static double root_of(double value)
{
    return sqrt(fmax(value, 0));
}

static double inverse_root_of(double value)
{
    return value > least_variance ? 1 / sqrt(value) : 0;
}

/* T - I, for the T that takes the coefficients' covariance S = R R' to V = W W' and turns them
 * least: T = S^1/2 (S^-1/2 V S^-1/2)^1/2 S^-1/2. R and W have n rows, of which p count. */
static zic_status find_change(int64_t p, int64_t n, int64_t k, const double *r, const double *w,
                              zi_pool *pool, double **change, zic_error **error)
{
    double *root = ZI_NEW(pool, double, (p * p)), *middle = ZI_NEW(pool, double, (p * p));
    double *whitened = ZI_NEW(pool, double, (p * k));
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_syrk('N', p, k, 1, r, n, root, p);
    double *inverse = zi_pool_copy(pool, root, p * p, sizeof *root);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    ZI_CHECK(zi_symmetric_function(p, root_of, root, pool, error));
    ZI_CHECK(zi_symmetric_function(p, inverse_root_of, inverse, pool, error));
    zi_gemm('N', 'N', p, k, p, 1, inverse, p, w, n, 0, whitened, p);
    zi_syrk('N', p, k, 1, whitened, p, middle, p);
    ZI_CHECK(zi_symmetric_function(p, root_of, middle, pool, error));
    for (int64_t j = 0; j < p; j++)
        middle[j * p + j] -= 1;
    const double *half = zi_product(pool, 'N', p, p, p, middle, inverse);
    *change = half ? zi_product(pool, 'N', p, p, p, root, half) : NULL;
    return ZI_POOL_STATUS(pool, error);
}

static zic_status move_draws(zic_fit *fit, const zi_standardisation *basis, const double *change,
                             const double *sensitivity, zi_pool *pool, zic_error **error)
{
    zi_posterior *draws = fit->posterior;
    int64_t p = basis->size, total = draws->total, effects = draws->effect_count;
    double *user = ZI_NEW(pool, double, p), *gap = ZI_NEW(pool, double, p);
    double *move = ZI_NEW(pool, double, p), *effect_move = ZI_NEW(pool, double, effects);
    double *sorted = ZI_NEW(pool, double, total);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t d = 0, kept = 0; d < total; d++) {
        for (int64_t j = 0; j < p; j++)
            user[j] = draws->parameters[j * total + d] - fit->estimate[j];
        zi_standardisation_to_working(basis, user, gap);
        zi_gemm('N', 'N', p, 1, p, 1, change, p, gap, p, 0, move, p);
        zi_standardisation_to_user(basis, move, user);
        for (int64_t j = 0; j < p; j++)
            draws->parameters[j * total + d] += fit->flags[j] == ZIC_FLAG_NONE ? user[j] : 0;
        if (effects == 0 || kept == draws->joint_count || draws->joint[kept] != d)
            continue;
        zi_gemm('N', 'N', effects, 1, p, 1, sensitivity, effects, move, p, 0, effect_move, effects);
        for (int64_t i = 0; i < effects; i++)
            draws->effects[kept * effects + i] += (float)effect_move[i];
        kept++;
    }
    for (int64_t j = 0, count = fit->quantile_count; j < p; j++) {
        if (fit->flags[j] != ZIC_FLAG_NONE)
            continue;
        zi_copy(sorted, draws->parameters + j * total, total);
        gsl_sort(sorted, 1, (size_t)total);
        zi_sorted_quantiles(total, sorted, count, fit->quantiles + j * count);
        fit->values[ZIC_VALUES_MEDIAN][j] = fit->quantiles[j * count + count / 2];
    }
    return ZIC_OK;
}

zic_status zi_posterior_rescale(zic_fit *fit, const zi_standardisation *basis,
                                const double *middle_root, const double *sensitivity, zi_pool *pool,
                                zic_error **error)
{
    int64_t n = fit->size, k = fit->covariance.rank, p = basis->size;
    zi_fitted_latent *latent = fit->latent;
    zi_covariance before = fit->covariance;
    const double *working = zi_fit_working_covariance(fit, basis, pool).dense;
    double *after = zi_product(&fit->pool, 'N', n, k, k, before.dense, middle_root), *change = NULL;
    ZI_CHECK(ZI_POOL_STATUS(&fit->pool, error));
    fit->covariance.dense = after;
    if (latent) {
        latent->root =
            zi_product(&fit->pool, 'N', latent->terms.size, k, k, latent->root, middle_root);
        latent->hyper_root =
            zi_product(&fit->pool, 'N', n - p, k, k, latent->hyper_root, middle_root);
    }
    ZI_CHECK(ZI_POOL_STATUS(&fit->pool, error));
    const double *widened = zi_fit_working_covariance(fit, basis, pool).dense;
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t j = 0; j < n; j++) {
        double variance = zi_covariance_variance(&before, j);
        double ratio =
            variance > 0 ? sqrt(zi_covariance_variance(&fit->covariance, j) / variance) : 1;
        stretch_marginal(fit, j, 0, ratio);
        if (j >= p)
            stretch_working(fit, j - p, 0, ratio);
    }
    if (fit->posterior == NULL || p == 0)
        return ZIC_OK;
    ZI_CHECK(find_change(p, n, k, working, widened, pool, &change, error));
    return move_draws(fit, basis, change, sensitivity, pool, error);
}
