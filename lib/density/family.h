/* What a count family supplies. Zero mechanisms, methods and diagnostics know nothing else of it.
 */
#pragma once

#include "density/jet.h"

#include <zicount/spec.h>

/* Beyond this the dispersion predictor is as good as infinite, and is held there. */
#define ZI_DISPERSION_LIMIT 100.0

/* What rows share when their dispersion is the same: theta, and the family's count terms for
 * y = 0, ..., size - 1. */
typedef struct {
    double log_theta, theta;
    int64_t size;
    double (*terms)[4];
} zi_count_table;

/* Up to ZI_BLOCK rows, all on one side of the hurdle. Every array holds valid values as far as
 * zi_padded(count): repeat the last row. */
typedef struct {
    int count;
    bool above;     /* every y exceeds the threshold, which is 0 unless a hurdle moves it */
    double largest; /* no y is larger */
    const double *y, *trials;
    const double *predictor[ZI_PREDICTORS];
    const zi_count_table *table; /* optional; only where the dispersion is constant */
} zi_rows;

/* One row's family on the natural scale. */
typedef struct {
    double mean, theta, shape, trials;
} zi_parameters;

/* A probability and its complement, each to its own relative accuracy. */
typedef struct {
    double lower, upper;
} zi_tails;

typedef struct {
    double mean, variance;
} zi_moments;

typedef struct {
    const char *name;     /* on the command line */
    const char *title;    /* in a summary */
    int extra_predictors; /* 0, 1 with a dispersion, 2 with a shape too */
    bool needs_trials;
    /* The simpler distributions as the dispersion predictor goes to plus and minus infinity. */
    const char *upper_limit, *lower_limit;

    /* The part of log f(y) that is free of the count predictor, with derivatives in the dispersion
     * predictor. The kernel tabulates it when the dispersion is constant. Optional. */
    void (*count_terms)(const zi_rows *rows, int order, zi_curve *terms);

    /* log f(y), less the count terms, and log f(0); either may be NULL. Fills every slot up to
     * `order` in the family's predictors. Absolute accuracy is what matters, except that log f(0)
     * and its derivatives keep their relative accuracy as f(0) approaches 1. */
    void (*evaluate)(const zi_rows *rows, int order, zi_jet *at_y, zi_jet *at_zero);

    /* log f(y) to full relative accuracy, for any count. */
    double (*log_pmf)(double y, const zi_parameters *parameters);

    /* Replaces the exponentials of the predictors by the parameters, where they differ. Optional.
     */
    void (*from_predictors)(zi_parameters *parameters);

    /* Predictors that roughly give this mean, and variance mean + mean^2 / theta. Optional: the
     * default is log mean, log theta and 0. */
    void (*start)(const zi_parameters *moments, double predictor[ZI_PREDICTORS]);
} zi_family;

/* The family with a ZIC_FAMILY value, compiled for an instruction set; NULL if there is none. */
const zi_family *zi_family_find(int32_t family, int isa);

zi_parameters zi_family_parameters(const zi_family *family, const double predictor[ZI_PREDICTORS],
                                   double trials);
