#include "terms/areas/intrinsic.h"

#include "linalg/factor.h"

#include <math.h>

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
    ZI_TRY(zi_factor_new(&scratch, pattern, constraints, NULL, &factor, error));
    ZI_TRY(zi_factor_update(factor, structure, &definite, error));
    if (definite) {
        ZI_TRY(zi_factor_select_inverse(factor, covariance, error));
        for (int32_t j = 0; j < pattern->size; j++) {
            scale[group[j]] += log(covariance[pattern->start[j]]);
            members[group[j]]++;
        }
        for (int32_t g = 0; g < groups; g++)
            scale[g] = exp(scale[g] / members[g]);
        for (int32_t j = 0; j < pattern->size; j++) {
            total_variance += covariance[pattern->start[j]] / scale[group[j]];
            for (int32_t k = pattern->start[j]; k < pattern->start[j + 1]; k++)
                structure[k] *= scale[group[j]];
        }
        ZI_TRY(zi_factor_update(factor, structure, &definite, error));
    }
    if (!definite)
        ZI_TRY(ZI_FAIL(error, ZIC_ERROR_NUMERIC,
                       "%s has a graph whose variances cannot be computed", label));
    *intrinsic = (zi_intrinsic){structure, zi_factor_log_det(factor), scale, total_variance};
out:
    zi_pool_free(&scratch);
    return status;
}
