/* The incomplete beta function, behind the tails of the Poisson, NB, binomial and gamma. GSL's
 * aborts on some valid arguments and is wrong on others. */
#pragma once

#include "density/family.h"

/* A point x of Beta(a, b), with y = 1 - x. The caller forms each field without cancellation. */
typedef struct {
    double a, b, x, y;
    double lambda;      /* a y - b x, which is positive below the mean */
    double log_density; /* log(x^a y^b / B(a, b)), that of the logit */
} zi_beta_point;

/* log I_x(a, b) and log(1 - I_x(a, b)), for max(a, b) >= 1. */
zi_tails zi_beta_log_tails(const zi_beta_point *point);

/* log P(X <= x) and log P(X > x), where X is gamma with scale 1. */
zi_tails zi_gamma_log_tails(double x, double shape);
