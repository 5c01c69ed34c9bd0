/* The Matern correlation between two positions, with its derivatives. */
#pragma once

#include "geometry/nearest.h"

/* The hyperparameters after the standard deviation: the log range, and two stretches. */
enum {
    ZI_MOST_CORRELATION_SLOPES = 3
};

/* With the stretches a and b and A = (a, b; b, -a), the squared distance across d is d' exp(-A) d.
 * The ranges along the principal axes then have the ratio exp(sqrt(a^2 + b^2)). */
typedef struct {
    double smoothness, kappa;
    double radius; /* of the sphere along which distances run; 0 for straight ones */
    double nugget; /* what each place's own variance has beyond 1; the caller's to set */
    int slope_count;
    double metric[ZI_MOST_CORRELATION_SLOPES][3]; /* exp(-A) and its slopes: xx, xy and yy */
} zi_correlation;

/* `stretch` is NULL for an isotropic field. */
zi_correlation zi_correlation_new(double smoothness, double range, double radius,
                                  const double *stretch);

/* Writes the derivative in each hyperparameter to slopes[k * stride]. */
double zi_correlation_at(const zi_correlation *correlation, const zi_position *p,
                         const zi_position *q, double *slopes, int64_t stride);

static inline double zi_correlation_value(const zi_correlation *correlation, const zi_position *p,
                                          const zi_position *q)
{
    double slopes[ZI_MOST_CORRELATION_SLOPES];
    return zi_correlation_at(correlation, p, q, slopes, 1);
}
