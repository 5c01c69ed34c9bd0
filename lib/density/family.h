/* What a family supplies. Zero mechanisms, methods and diagnostics know nothing else of it. */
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

/* One row's family on the natural scale. What a family does not have is NaN. Theta and the shapes
 * hold the parameters of its extra predictors, whatever the family calls them. */
typedef struct {
    double mean, theta, shape, second_shape, trials;
    double size;       /* the r of a negative binomial, or of one that is mixed */
    zi_tails chance;   /* of a success, or of a mixing density's gamma component */
    double derived[3]; /* whatever else `complete` works out once for the scalar functions */
} zi_parameters;

/* A family one row at a time, to full relative accuracy. Here y >= 0, and is whole for counts. */
typedef struct {
    /* For a positive amount, the log of the density. */
    double (*log_pmf)(double y, const zi_parameters *parameters);
    /* log P(Y <= y) and log P(Y > y). */
    zi_tails (*log_tails)(double y, const zi_parameters *parameters);
    /* f(y + 1) / f(y) for `count` values of y from `first` on. Only for counts. */
    void (*ratios)(double first, int count, const zi_parameters *parameters, double *ratio);
    zi_moments (*moments)(const zi_parameters *parameters);
    /* Optional: the default is the quantile of a uniform. */
    double (*draw)(const zi_parameters *parameters, zi_random *random);
    /* Whether `draw` is the quantile of one uniform, so that a table can stand in. Optional. */
    bool (*inverts)(const zi_parameters *parameters);
    /* The log of the sum of f(y), for a formula that does not always sum to 1. Optional. */
    double (*log_total)(const zi_parameters *parameters);
    /* f(y + 1) / f(y) is (alpha + beta y) / (y + 1) for all y, so whole blocks can step through it.
     */
    bool panjer;
} zi_scalar_family;

/* The values that a family gives. They decide which zero mechanisms have a meaning for it. */
enum {
    ZI_SUPPORT_COUNTS,
    ZI_SUPPORT_POSITIVE,    /* amounts with a density, so that only a hurdle can add zeros */
    ZI_SUPPORT_NOT_NEGATIVE /* the same, with a mass at 0 of the family's own */
};

/* The dispersion or a shape. */
typedef struct {
    int32_t parameter;   /* the ZIC_PARAMETER that it sets */
    const char *meaning; /* what the predictor is, in a summary */
    /* The simpler distributions as it goes to minus and plus infinity; NULL for none. */
    const char *lower_limit, *upper_limit;
    const char *lower_limit_remark; /* sentences on what the lower limit means */
    /* The default prior is normal about the starting value, with this SD. A dispersion may leave it
     * 0 for a prior that shrinks towards the upper limit. */
    double prior_sd;
} zi_extra_predictor;

/* Where a family becomes another, which decides the reference of a likelihood-ratio test. */
typedef enum {
    ZI_NOT_CONTAINED,
    ZI_AT_DISPERSION_LIMIT,
    ZI_AT_ZERO_DISPERSION, /* a dispersion predictor of 0 */
    ZI_AT_SHAPE_LIMIT,
    ZI_AT_SOME_SHAPE /* one that depends on the dispersion, which must then be constant */
} zi_containment;

typedef struct {
    int32_t family;
    zi_containment where;
} zi_contained_family;

typedef struct {
    const char *name;         /* on the command line */
    const char *title;        /* in a summary */
    const char *abbreviation; /* the P of ZIP, where the literature has one */
    int support;
    bool needs_trials; /* the count predictor is then the log odds of a success */
    /* It states a mean and no distribution: there is no likelihood, and errors are robust. */
    bool quasi;
    int extra_predictors; /* the first is the dispersion, and the others are shapes */
    zi_extra_predictor extras[ZI_PREDICTORS - ZI_DISPERSION];
    /* What the truncated family becomes as its mean goes to 0, unless that is a point mass. */
    const char *truncated_limit;
    zi_contained_family contains[2];
    /* The ZIC_FAMILY against which it is tested for overdispersion, and the one that stands in for
     * it when responses are not whole. 0, the Poisson, means that there is none. */
    int32_t overdispersed, fractional;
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

    /* Replaces the exponentials of the predictors, in `mean`, `theta` and the shapes, by the
     * parameters, where they differ. Optional. */
    void (*from_predictors)(zi_parameters *parameters);

    /* Derives the parameters that are NaN from the others. Returns NULL, or words for why they
     * describe no distribution. */
    const char *(*complete)(zi_parameters *parameters);

    /* Predictors that roughly give this mean, and variance mean + mean^2 / theta for counts or
     * mean^2 / theta for amounts. Optional: the default is log mean, log theta and shapes of 0. */
    void (*start)(const zi_parameters *moments, double predictor[ZI_PREDICTORS]);
} zi_family;

/* The family with a ZIC_FAMILY value, compiled for an instruction set; NULL if there is none. */
const zi_family *zi_family_find(int32_t family, int isa);

static inline bool zi_family_is_continuous(const zi_family *family)
{
    return family->support != ZI_SUPPORT_COUNTS;
}

/* Where `outer` becomes the family with the ZIC_FAMILY value `inner`. */
zi_containment zi_family_contains(const zi_family *outer, int32_t inner);

/* The member of `parameters` behind the dispersion or a shape predictor. */
static inline double *zi_extra_parameter(zi_parameters *parameters, int predictor)
{
    return predictor == ZI_DISPERSION ? &parameters->theta
           : predictor == ZI_SHAPE    ? &parameters->shape
                                      : &parameters->second_shape;
}

/* Parameters that are all NaN. */
zi_parameters zi_no_parameters(void);

zi_parameters zi_family_parameters(const zi_family *family, const double predictor[ZI_PREDICTORS],
                                   double trials);
