/* The distance d = sqrt(2 KLD) of a model from its base, as a smooth increasing function of the
 * logit t of a proportion that is 0 at the base. */
#pragma once

#include "base/error.h"

enum {
    ZI_DISTANCE_KNOTS = 49
};

/* A cubic B-spline for log(d / (1 - d / greatest)), which is nearly straight in both tails. */
typedef struct {
    double greatest; /* d at a proportion of 1; it may be infinite */
    double first;    /* t at the first knot */
    int count;       /* 0 if the model is too close to its base to tell them apart */
    double coefficients[ZI_DISTANCE_KNOTS];
} zi_distance_table;

/* Gives d^2 at t, or NaN. */
typedef zic_status (*zi_squared_distance)(void *context, double t, double *square,
                                          zic_error **error);

/* `size` is the number of effects, with which the rounding error of a square grows. */
zic_status zi_distance_tabulate(zi_distance_table *distance, int64_t size, double greatest_square,
                                zi_squared_distance squared, void *context, zic_error **error);

/* d, the log of its derivative in t, and that log's derivative. */
typedef struct {
    double d, log_rise, log_rise_slope;
} zi_distance_point;

zi_distance_point zi_distance_at(const zi_distance_table *distance, double t);
