#include "variance/jackknife.h"

#include "linalg/dense.h"
#include "variance/design_variance.h"

/* A step is at most twenty times the sandwich's, as a quadratic model holds no further. */
static const double least_curvature = 0.05;

/* Below this share of the information is left in a direction that one unit alone determines, such
 * as its own dummy. Differences of a mixed model's likelihood are no more exact than this. */
static const double undetermined = 1e-4;

typedef struct {
    int64_t k;
    double *vectors, *values, *deviation, *step, *variance;
} replicate;

/* With `vectors` the information that is left, and `deviation` the unit's centred score. */
static zic_status add_replicate(const replicate *self, double multiplier, zic_error **error)
{
    int64_t k = self->k;
    ZI_CHECK(zi_symmetric_eigen(k, self->vectors, self->values, error));
    zi_fill(self->step, 0, k);
    for (int64_t e = 0; e < k; e++) {
        const double *vector = self->vectors + e * k;
        double curvature = fabs(self->values[e]);
        zi_axpy(k, zi_dot(k, vector, self->deviation) / fmax(curvature, least_curvature), vector,
                self->step);
        /* No replicate shows that direction's variance, so it keeps the model's. */
        for (int64_t j = 0; curvature < undetermined && j < k; j++)
            zi_axpy(k, vector[j], vector, self->variance + j * k);
    }
    for (int64_t j = 0; j < k; j++) {
        zi_axpy(k, multiplier * self->step[j], self->step, self->variance + j * k);
        zi_axpy(k, -multiplier * self->deviation[j], self->deviation, self->variance + j * k);
    }
    return ZIC_OK;
}

zic_status zi_jackknife(const zi_stage *stage, int64_t k, const double *scores,
                        const double *information, double *variance, zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    replicate self = {k,
                      ZI_NEW(&pool, double, (k * k)),
                      ZI_NEW(&pool, double, k),
                      ZI_NEW(&pool, double, k),
                      ZI_NEW(&pool, double, k),
                      variance};
    const double *score_sums = zi_stage_sum_by_parent(stage, k, scores, &pool);
    const double *information_sums = zi_stage_sum_by_parent(stage, k * k, information, &pool);
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    for (int64_t unit = 0; unit < stage->count; unit++) {
        int32_t stratum = stage->parent[unit];
        double n = stage->drawn[stratum], multiplier = zi_stage_multiplier(stage, stratum);
        if (n < 2 || multiplier == 0)
            continue;
        zi_copy(self.deviation, scores + unit * k, k);
        zi_axpy(k, -1 / n, score_sums + stratum * k, self.deviation);
        for (int64_t e = 0; e < k * k; e++)
            self.vectors[e] = (e % (k + 1) == 0) + (information_sums[stratum * k * k + e] -
                                                    n * information[unit * k * k + e]) /
                                                       (n - 1);
        ZI_TRY(add_replicate(&self, multiplier, error));
    }
out:
    zi_pool_free(&pool);
    return status;
}
