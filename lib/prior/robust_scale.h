/* A location and a scale that a long tail does not inflate, for scaling default priors. */
#pragma once

#include <stdint.h>

typedef struct {
    double value, weight;
} zi_weighted_value;

typedef struct {
    double median;
    /* The median distance from the median, among the values that differ from it, scaled to equal a
     * normal's standard deviation. Leaving ties out keeps it positive where most values are 0. */
    double scale;
} zi_robust_scale;

/* Overwrites the values, which are not all equal and have positive weights. Takes linear time. */
zi_robust_scale zi_robust_scale_of(int64_t count, zi_weighted_value *values);
