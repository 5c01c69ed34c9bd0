/* Steps a whole block's probabilities through the counts, where P(y + 1) / P(y) is
 * (alpha + beta y) / (y + 1) from y = 1 on: Panjer's class, with any change to the zeros. */
#pragma once

#include "density/kernel.h"

/* No walk goes further, and none is worth starting for a family whose mean is larger. */
enum {
    ZI_RECURRENCE_FARTHEST = 256,
    ZI_RECURRENCE_LARGEST_MEAN = 64
};

typedef struct {
    int count;
    /* 1 or 0. The others' results are NaN, or 0 in sums: ask zi_distribution for them. */
    double usable[ZI_STRIDE];
    double zero[ZI_STRIDE], one[ZI_STRIDE], alpha[ZI_STRIDE], beta[ZI_STRIDE];
    /* For zi_recurrence_ops.sum_until: the next count, and its probability if it is not 0. */
    int next;
    double current[ZI_STRIDE];
    /* If they were asked for: by predictor, the slopes of log P(0) to log P(3). */
    double log_slopes[ZI_DISPERSION + 1][4][ZI_STRIDE];
} zi_recurrence;

/* Arrays are read and written as far as the padding. */
typedef struct {
    /* False for a law outside the class. */
    bool (*start)(zi_recurrence *walk, const zi_kernel *kernel, const zi_rows *rows, bool slopes,
                  zi_kernel_work *work);
    /* P(Y <= at). */
    void (*cumulate)(const zi_recurrence *walk, const double *at, double *cumulative);
    /* The same with its slopes in the predictors; NaN too where it is so near 1 that they cancel.
     */
    void (*cumulate_with_slopes)(const zi_recurrence *walk, const double *at, double *cumulative,
                                 double (*slope)[ZI_STRIDE]);
    /* The least y with P(Y <= y) >= p; NaN if rounding could change it. */
    void (*invert)(const zi_recurrence *walk, const double *p, double *y);
    /* The probability of the counts from walk->next to below `end`, where the walk then stands. */
    void (*sum_until)(zi_recurrence *walk, int end, double *sum);
} zi_recurrence_ops;

ZI_ISA_DECLARE(zi_recurrence_ops, zi_recurrence_ops);
