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
    ZIC_FAMILY_BINOMIAL = 4, /* needs trials */
    ZIC_FAMILY_NB_SHANKER = 5,
    ZIC_FAMILY_NB_LINDLEY = 6,
    ZIC_FAMILY_NB_SUSHILA = 7,
    ZIC_FAMILY_POISSON_SHANKER = 8
};

#ifdef __cplusplus
}
#endif

#endif
