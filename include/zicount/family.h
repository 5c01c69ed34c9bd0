/* The families of distributions for a response. */
#ifndef ZICOUNT_FAMILY_H
#define ZICOUNT_FAMILY_H

#include <zicount/core.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Families. The count predictor is the log of the mean mu or, with trials, the log odds of a
 * success. */
enum {
    ZIC_FAMILY_POISSON = 0,
    ZIC_FAMILY_NB = 1,  /* variance mu + mu^2 / theta */
    ZIC_FAMILY_NB1 = 2, /* variance mu + mu / theta */
    ZIC_FAMILY_GEOMETRIC = 3,
    ZIC_FAMILY_BINOMIAL = 4, /* one trial for each row, unless the design has trials */
    ZIC_FAMILY_NB_SHANKER = 5,
    ZIC_FAMILY_NB_LINDLEY = 6,
    ZIC_FAMILY_NB_SUSHILA = 7,
    ZIC_FAMILY_POISSON_SHANKER = 8,
    ZIC_FAMILY_GENPOIS = 9,  /* generalised Poisson, with variance phi mu */
    ZIC_FAMILY_COMPOIS = 10, /* Conway-Maxwell-Poisson, with variance near phi mu */
    ZIC_FAMILY_BETABINOMIAL = 11,
    ZIC_FAMILY_NB_GE = 12,
    ZIC_FAMILY_NB_CRACK = 13,
    ZIC_FAMILY_GAMMA = 14, /* this and the next two are positive: zeros need a hurdle */
    ZIC_FAMILY_LOGNORMAL = 15,
    ZIC_FAMILY_LOGLOGISTIC = 16,
    ZIC_FAMILY_TWEEDIE = 17,     /* variance phi mu^power, with zeros of its own */
    ZIC_FAMILY_QUASIPOISSON = 18 /* only a mean, with robust errors and no likelihood */
};

/* What a family's responses are. */
enum {
    ZIC_RESPONSE_COUNTS = 0,
    ZIC_RESPONSE_SUCCESSES = 1, /* counts out of a number of trials */
    ZIC_RESPONSE_AMOUNTS = 2    /* continuous above 0, where a density stands for a probability */
};

/* The ZIC_RESPONSE of a ZIC_FAMILY; -1 if there is no such family. */
int32_t zic_family_response(int32_t family);

/* 1 if a ZIC_FAMILY is a distribution, 0 if it states only a mean, and -1 if there is none. */
int32_t zic_family_has_likelihood(int32_t family);

#ifdef __cplusplus
}
#endif

#endif
