/* The quantities that can be predicted, as functions of a block's predictors. */
#pragma once

#include "predict/nodes.h"

/* Quantities for the library's own use, after the ZIC_QUANTITY values. */
enum {
    ZI_QUANTITY_SURVIVAL = ZIC_QUANTITY_DISPERSION_PREDICTOR + 1, /* P(Y > at) */
    ZI_QUANTITY_LOG_PROBABILITY,                                  /* never averaged */
    ZI_QUANTITY_SQUARED_DISTANCE                                  /* E[(Y - at)^2] */
};

typedef struct {
    int32_t quantity;
    const double *at; /* by row, as far as the padding; NULL if the quantity takes no number */
} zi_quantity_request;

/* Checks a user's request. */
zic_status zi_quantity_check(const zi_kernel *kernel, int32_t quantity, double at,
                             zic_error **error);

/* The bits of the design's parts on which a ZIC_QUANTITY depends. */
unsigned zi_quantity_parts(const zi_kernel *kernel, int32_t quantity);

/* A quantity's ZI_RANGE. */
int32_t zi_quantity_range(int32_t quantity);

/* The ends of an interval that is symmetric on the scale of a ZI_RANGE. */
void zi_wald_bounds(int32_t range, double value, double se, double multiplier, double *lower,
                    double *upper);

/* Any quantity but a quantile, for the distribution that mixes over `factor`'s effects around
 * `rows`. With a factor, `rows` must be NULL, which stands for the block's own predictors. */
void zi_quantity_evaluate(zi_predictors *block, const zi_rows *rows, const zi_triangle *factor,
                          zi_quantity_request request, bool slopes, zi_value_and_gradient *result);

/* The largest count that a request concerns, for zi_nodes_start. */
double zi_quantity_request_largest(const zi_predictors *block, zi_quantity_request request);
