/* What the errors of hyperparameters add to the unseen variance of a sum over rows. */
#pragma once

#include "predict/average.h"
#include "predict/predictors.h"

typedef struct zi_sum_allowance zi_sum_allowance;

/* `map` is that of the sums' unseen effects. The result lives in the pass's pool. */
zic_status zi_sum_allowance_new(zi_prediction_pass *pass, const zi_map *map,
                                zi_sum_allowance **allowance, zic_error **error);

/* For each unit of the variance of a sum over `count` listed rows, whose gradient in the unseen
 * normals is `unseen` plus `drift`. `drift` may be NULL. */
zi_allowance zi_sum_allowance_find(const zi_sum_allowance *self, const int64_t *rows, int64_t count,
                                   double *const slopes[ZI_DESIGN_PARTS], const double *unseen,
                                   const double *drift);
