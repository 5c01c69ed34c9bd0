#include "analysis/tests/rao_scott.h"

#include "density/test_tails.h"
#include "linalg/dense.h"
#include "linalg/product.h"
#include "linalg/qr.h"
#include "result/small_sample.h"

#include <zicount/survey.h>

/* A parameter is redundant if less than this share of it lies outside the others. */
static const double redundant_share = 1e-10;

/* Of the eigenvalues of V0^-1 V, where V0 is the model's covariance and V the design's. */
typedef struct {
    double mean;
    double evenness; /* the squared mean over the mean square */
} design_effects;

static bool is_added(const zic_fit *small, const zic_fit *large, int64_t j)
{
    for (int64_t k = 0; k < small->size; k++)
        if (zic_fit_parameter_part(small, k) == zic_fit_parameter_part(large, j) &&
            strcmp(small->names[k], large->names[j]) == 0)
            return false;
    return large->flags[j] == ZIC_FLAG_NONE;
}

/* With V0 = L L' and V = B C B', the eigenvalues are those of (L^-1 B) C (L^-1 B)'. Where the added
 * parameters have no errors, the mean effect of the others stands in. */
static design_effects find_effects(const zic_fit *small, const zic_fit *large, zi_pool *pool)
{
    design_effects found = {large->statistics[ZIC_STATISTIC_DESIGN_EFFECT], 1};
    int64_t rank = large->covariance.rank, count = 0;
    double *own = ZI_NEW(pool, double, (large->size * rank));
    double *robust = ZI_NEW(pool, double, (large->size * rank));
    for (int64_t j = 0; j < large->size && !pool->failed; j++)
        if (is_added(small, large, j)) {
            zi_covariance_add_row(&large->model_based->covariance, j, 1, own + count * rank);
            zi_covariance_add_row(&large->covariance, j, 1, robust + count++ * rank);
        }
    zi_qr qr = zi_qr_new(pool, rank, count, own, redundant_share);
    int64_t q = qr.rank;
    double *whitened = ZI_NEW(pool, double, (q * rank));
    if (pool->failed || q == 0)
        return found;
    for (int64_t i = 0; i < q; i++) {
        double *row = whitened + i * rank;
        zi_axpy(rank, 1 / qr.l[i * q + i], robust + qr.order[i] * rank, row);
        for (int64_t j = 0; j < i; j++)
            zi_axpy(rank, -qr.l[j * q + i] / qr.l[i * q + i], whitened + j * rank, row);
    }
    const double *c = large->small_sample ? large->small_sample->covariance : NULL;
    const double *half = c ? zi_product(pool, 'N', rank, q, rank, c, whitened) : whitened;
    const double *effects = half ? zi_product(pool, 'T', q, q, rank, whitened, half) : NULL;
    double sum = 0;
    for (int64_t i = 0; effects && i < q; i++)
        sum += effects[i * q + i];
    return sum > 0 ? (design_effects){sum / (double)q,
                                      sum * sum / ((double)q * zi_dot(q * q, effects, effects))}
                   : found;
}

static double tail(double ratio, double df, design_effects effects, double denominator_df)
{
    if (df == 0 || ratio == 0)
        return ratio == 0;
    return zi_f_tail(ratio / (effects.mean * df), fmax(effects.evenness * df, 1), denominator_df);
}

zic_status zi_test_rao_scott(const zic_fit *small, const zic_fit *large, bool at_boundary,
                             zi_ratio_test *test, zic_error **error)
{
    zi_pool pool = {0};
    design_effects effects = find_effects(small, large, &pool);
    zic_status status = ZI_POOL_STATUS(&pool, error);
    zi_pool_free(&pool);
    double denominator_df = large->small_sample ? large->small_sample->df : INFINITY;
    test->reference = ZIC_REFERENCE_F;
    test->p = tail(test->statistic, test->df, effects, denominator_df);
    if (at_boundary)
        test->p = (test->p + tail(test->statistic, test->df - 1, effects, denominator_df)) / 2;
    return status;
}
