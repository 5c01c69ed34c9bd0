/* Means of a block of rows, on the vectorised kernel. */
#pragma once

#include "density/kernel.h"

/* What zi_kernel_log_mean takes the logarithm of. */
enum {
    ZI_MEAN_RESPONSE, /* E[Y], under the zero mechanism */
    ZI_MEAN_FAMILY,   /* the family's own mean: exp(count predictor), or trials times a logistic */
    ZI_MEAN_PI        /* the zero part's probability; only where the law has a zero part */
};

/* The logarithm of a ZI_MEAN with, if `order` is 1, its derivatives in the predictors: read slots
 * ZI_D0 and ZI_D1(a) with zi_jet_get. Of `rows` it reads `count`, `predictor`, `trials` and the
 * optional `table`, whose size may be 0. The result lies in `work`.
 *
 * log P(Y = 0) needs nothing new: it is zi_kernel_evaluate on rows of zeros, not `above`. */
const zi_jet *zi_kernel_log_mean(const zi_kernel *kernel, const zi_rows *rows, int kind, int order,
                                 zi_kernel_work *work);

/* The part that is compiled for each instruction set. */
typedef struct {
    void (*evaluate)(const zi_kernel *kernel, const zi_rows *rows, int kind, int order,
                     zi_kernel_work *work);
} zi_means;

ZI_ISA_DECLARE(zi_means, zi_means);
