/* The steps of one distribution's CDF, for finding many quantiles. */
#pragma once

#include "density/distribution.h"

enum {
    ZI_MOST_STEPS = 2048
};

typedef struct {
    int count;
    double first;                  /* the count at which the table starts */
    double lower[ZI_MOST_STEPS];   /* P(Y <= first + k) */
    uint16_t guide[ZI_MOST_STEPS]; /* the first step to reach k / ZI_MOST_STEPS, or the last */
} zi_steps;

/* Tabulates as much of the middle of the distribution as `uses` quantiles repay. */
void zi_steps_init(zi_steps *steps, const zi_distribution *d, int64_t uses);

/* The results of `count` calls of zi_distribution_draw. */
void zi_draw_many(const zi_distribution *d, zi_random *random, int64_t count, double *y);

/* The result of zi_distribution_quantile. */
double zi_steps_quantile(const zi_steps *steps, const zi_distribution *d, double p, bool upper);
