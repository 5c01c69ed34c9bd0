#include "terms/intrinsic.h"

#include "linalg/factor.h"

#include <math.h>

/* As large as it can be, to survive rounding, while far below R's other eigenvalues. Those are
 * least on a path, where differences of order k take them down to n^-2k. */
static double jitter_for(int32_t size, int order)
{
    return fmax(fmin(1e-2 * pow(size, -2 * order), 1e-8), 1e-12);
}

zic_status zi_intrinsic_init(zi_intrinsic *intrinsic, zi_pool *pool, const char *label,
                             const zi_pattern *pattern, double *structure,
                             const zi_constraints *constraints, const int32_t *group,
                             int32_t groups, zic_error **error)
{
    zic_status status;
    zi_pool scratch = {0};
    zi_factor *factor;
    bool definite;
    double total_variance = 0;
    double *covariance = ZI_NEW(&scratch, double, zi_pattern_entries(pattern));
    double *members = ZI_NEW(&scratch, double, groups), *scale = ZI_NEW(pool, double, groups);
    ZI_TRY(ZI_POOL_STATUS(&scratch, error));
    ZI_TRY(ZI_POOL_STATUS(pool, error));
    double jitter = jitter_for(pattern->size, group ? 1 : constraints->count);
    for (int32_t j = 0; j < pattern->size; j++)
        structure[pattern->start[j]] *= 1 + jitter;
    ZI_TRY(zi_factor_new(&scratch, pattern, constraints, NULL, &factor, error));
    ZI_TRY(zi_factor_update(factor, structure, &definite, error));
    if (definite) {
        ZI_TRY(zi_factor_select_inverse(factor, covariance, error));
        for (int32_t j = 0; j < pattern->size; j++) {
            scale[group ? group[j] : 0] += log(covariance[pattern->start[j]]);
            members[group ? group[j] : 0]++;
        }
        for (int32_t g = 0; g < groups; g++)
            scale[g] = exp(scale[g] / members[g]);
        for (int32_t j = 0; j < pattern->size; j++) {
            total_variance += covariance[pattern->start[j]] / scale[group ? group[j] : 0];
            for (int32_t k = pattern->start[j]; k < pattern->start[j + 1]; k++)
                structure[k] *= scale[group ? group[j] : 0];
        }
        ZI_TRY(zi_factor_update(factor, structure, &definite, error));
    }
    if (!definite)
        ZI_TRY(ZI_FAIL(error, ZIC_ERROR_NUMERIC,
                       "%s has too many levels, or too unevenly spaced ones; round them", label));
    *intrinsic = (zi_intrinsic){structure, zi_factor_log_det(factor), scale, total_variance};
out:
    zi_pool_free(&scratch);
    return status;
}

zi_pattern zi_pattern_extended(zi_pool *pool, const zi_pattern *pattern, int32_t extra)
{
    int32_t size = pattern->size, entries = zi_pattern_entries(pattern);
    int32_t *start = ZI_NEW(pool, int32_t, size + extra + 1);
    int32_t *row = ZI_NEW(pool, int32_t, entries + extra);
    if (pool->failed)
        return *pattern;
    memcpy(start, pattern->start, (size_t)(size + 1) * sizeof *start);
    memcpy(row, pattern->row, (size_t)entries * sizeof *row);
    for (int32_t k = 0; k < extra; k++) {
        row[entries + k] = size + k;
        start[size + k + 1] = entries + k + 1;
    }
    return (zi_pattern){size + extra, start, row};
}
