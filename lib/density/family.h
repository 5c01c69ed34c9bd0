/* What a count family supplies. Zero mechanisms, methods and diagnostics know nothing else of it.
 */
#pragma once

#include "base/random.h"
#include "density/jet.h"

#include <zicount/distribution.h>

/* Beyond this the dispersion predictor is as good as infinite, and is held there. */
#define ZI_DISPERSION_LIMIT 100.0

static inline double zi_held_dispersion(double predictor)
{
    return predictor > ZI_DISPERSION_LIMIT    ? ZI_DISPERSION_LIMIT
           : predictor < -ZI_DISPERSION_LIMIT ? -ZI_DISPERSION_LIMIT
                                              : predictor;
}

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
    /* Only ratios of f(y) are wanted, so a family may leave out a large term that is free of y. */
    bool unnormalised;
} zi_rows;

/* A probability and its complement, each to its own relative accuracy, or their logarithms. */
typedef struct {
    double lower, upper;
} zi_tails;

typedef struct {
    double mean, variance;
} zi_moments;

/* One row's family on the natural scale. What a family does not have is NaN. */
typedef struct {
    double mean, theta, shape, trials;
    double size;     /* the r of a negative binomial, or of one that is mixed */
    zi_tails chance; /* of a success, or of a mixing density's gamma component */
} zi_parameters;

/* A family one row at a time, for whole counts y >= 0 and to full relative accuracy. */
typedef struct {
    double (*log_pmf)(double y, const zi_parameters *parameters);
    /* log P(Y <= y) and log P(Y > y). */
    zi_tails (*log_tails)(double y, const zi_parameters *parameters);
    /* f(y + 1) / f(y) for `count` values of y from `first` on. */
    void (*ratios)(double first, int count, const zi_parameters *parameters, double *ratio);
    zi_moments (*moments)(const zi_parameters *parameters);
    double (*draw)(const zi_parameters *parameters, zi_random *random);
    /* Whether `draw` is the quantile of one uniform, so that a table can stand in. Optional. */
    bool (*inverts)(const zi_parameters *parameters);
} zi_scalar_family;

/* The simpler distributions as a predictor goes to minus and plus infinity; NULL for none. */
typedef struct {
    const char *lower, *upper;
} zi_limit_names;

typedef struct {
    const char *name;     /* on the command line */
    const char *title;    /* in a summary */
    int extra_predictors; /* 0, 1 with a dispersion, 2 with a shape too */
    bool needs_trials;
    const char *dispersion, *shape; /* what those predictors are, in a summary */
    zi_limit_names dispersion_limits, shape_limits;
    const char *lower_limit_remark; /* sentences on what the dispersion's lower limit means */
    /* What the truncated family becomes as its mean goes to 0, unless that is a point mass. */
    const char *truncated_limit;
    /* Titles of the families that it contains, for likelihood-ratio tests: the one at a dispersion
     * predictor of 0, and those that a shape matches while the dispersion is constant. */
    const char *at_zero_dispersion, *at_some_shape[2];
    /* The ZIC_PARAMETER that may be given in place of the mean; 0, the mean, if there is none. */
    int32_t alternative;

    /* The part of log f(y) that is free of the count predictor, with derivatives in the dispersion
     * predictor. The kernel tabulates it when the dispersion is constant. Optional. */
    void (*count_terms)(const zi_rows *rows, int order, zi_curve *terms);

    /* log f(y), less the count terms, and log f(0); either may be NULL. Fills every slot up to
     * `order` in the family's predictors. Absolute accuracy is what matters, except that log f(0)
     * and its derivatives keep their relative accuracy as f(0) approaches 1. */
    void (*evaluate)(const zi_rows *rows, int order, zi_jet *at_y, zi_jet *at_zero);

    /* The log of the mean, and its slope in the count predictor. Optional: the default is that
     * predictor itself. */
    void (*log_mean)(const zi_rows *rows, double *value, double *slope);

    const zi_scalar_family *scalar;

    /* Replaces the exponentials of the predictors, in `mean`, `theta` and `shape`, by the
     * parameters, where they differ. Optional. */
    void (*from_predictors)(zi_parameters *parameters);

    /* Derives the parameters that are NaN from the others. Returns NULL, or words for why they
     * describe no distribution. */
    const char *(*complete)(zi_parameters *parameters);

    /* Predictors that roughly give this mean, and variance mean + mean^2 / theta. Optional: the
     * default is log mean, log theta and 0. */
    void (*start)(const zi_parameters *moments, double predictor[ZI_PREDICTORS]);
} zi_family;

/* The family with a ZIC_FAMILY value, compiled for an instruction set; NULL if there is none. */
const zi_family *zi_family_find(int32_t family, int isa);

/* Parameters that are all NaN. */
zi_parameters zi_no_parameters(void);

zi_parameters zi_family_parameters(const zi_family *family, const double predictor[ZI_PREDICTORS],
                                   double trials);
