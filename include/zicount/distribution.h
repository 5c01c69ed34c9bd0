/* The distributions as array functions: log-pmf, CDF, quantile, moments and random draws. */
#ifndef ZICOUNT_DISTRIBUTION_H
#define ZICOUNT_DISTRIBUTION_H

#include <zicount/spec.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Parameters on their natural scale. Every family takes its mean, or one parameter in its place. */
enum {
    ZIC_PARAMETER_MEAN = 0,  /* of the family, before any zero mechanism */
    ZIC_PARAMETER_THETA = 1, /* may be infinite; for Poisson-Shanker, in place of the mean */
    ZIC_PARAMETER_SHAPE = 2, /* of the gamma, the log-logistic, or a mixing density */
    ZIC_PARAMETER_TRIALS = 3,
    ZIC_PARAMETER_PI = 4,          /* the zero part's probability */
    ZIC_PARAMETER_R = 5,           /* the mixed negative binomials' size, in place of the mean */
    ZIC_PARAMETER_PROBABILITY = 6, /* the chance of a success, in place of the mean */
    ZIC_PARAMETER_PHI = 7,         /* of the Tweedie, generalised Poisson and COM-Poisson */
    ZIC_PARAMETER_POWER = 8,       /* the Tweedie's, between 1 and 2 */
    ZIC_PARAMETER_SIGMA = 9,       /* the SD of a log-normal's logarithm */
    ZIC_PARAMETER_WEIGHT = 10      /* of the inverse Gaussian in NB-Crack's mixing density */
};

/* The name of a ZIC_PARAMETER, such as "theta"; NULL if there is none. */
const char *zic_distribution_parameter_name(int32_t parameter);

/* Words for what the dispersion part of a ZIC_FAMILY models; NULL if it has no such part. */
const char *zic_family_dispersion(int32_t family);

/* The two tails of a distribution at a count y. */
enum {
    ZIC_TAIL_LOWER = 0, /* P(Y <= y) */
    ZIC_TAIL_UPPER = 1  /* P(Y > y) */
};

/* A family under a zero mechanism, with one value of each parameter or an array of values.
 *
 * Element i of a result uses element i of each array, so an array's length must be that of the
 * call. A NaN input gives a NaN result. Results may overwrite the input. Threads may share a
 * distribution while none of them calls a setter. */
typedef struct zic_distribution zic_distribution;

/* Creates a distribution of a ZIC_FAMILY and a ZIC_ZEROS value, with no parameter set. */
zic_status zic_distribution_new(int32_t family, int32_t zeros, zic_distribution **distribution,
                                zic_error **error);

/* Releases a distribution. */
void zic_distribution_free(zic_distribution *distribution);

/* Copies the values of a ZIC_PARAMETER; a `length` of 1 serves every element. Of the mean and the
 * parameter that stands in its place, the one set last counts. */
zic_status zic_distribution_set(zic_distribution *distribution, int32_t parameter,
                                const double *values, int64_t length, zic_error **error);

/* Moves a hurdle from 0 to `threshold`, so that pi is P(Y <= threshold). */
zic_status zic_distribution_set_threshold(zic_distribution *distribution, int64_t threshold,
                                          zic_error **error);

/* log P(Y = y), which is minus infinity unless y can occur. For a positive amount it is the log of
 * the density. */
zic_status zic_distribution_log_pmf(const zic_distribution *distribution, const double *y,
                                    double *log_pmf, int64_t length, zic_error **error);

/* The probability of a ZIC_TAIL at y. Each tail keeps its relative accuracy however small it is. */
zic_status zic_distribution_cdf(const zic_distribution *distribution, int32_t tail, const double *y,
                                double *probability, int64_t length, zic_error **error);

/* The least y whose lower tail is at least `probability`, or whose upper tail is at most
 * `probability`. */
zic_status zic_distribution_quantile(const zic_distribution *distribution, int32_t tail,
                                     const double *probability, double *y, int64_t length,
                                     zic_error **error);

/* The mean and variance under the zero mechanism, infinite where they do not exist. Either array
 * may be NULL. */
zic_status zic_distribution_moments(const zic_distribution *distribution, double *mean,
                                    double *variance, int64_t length, zic_error **error);

/* Independent random responses. The same seed gives the same ones. */
zic_status zic_distribution_draw(const zic_distribution *distribution, uint64_t seed, double *y,
                                 int64_t length, zic_error **error);

#ifdef __cplusplus
}
#endif

#endif
