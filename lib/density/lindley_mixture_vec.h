/* What NB-Shanker, NB-Lindley and NB-Sushila share, for *.isa.c files. They mix the negative
 * binomial over the density t^2 / (a t + 1) (a + x) exp(-t x), and differ only in a. */
#pragma once

#include "density/family_vec.h"

#define zi_lindley_evaluate_fixed ZI_ISA(zi_lindley_evaluate_fixed)
#define zi_lindley_evaluate_free ZI_ISA(zi_lindley_evaluate_free)
#define zi_lindley_scalar ZI_ISA(zi_lindley_scalar)
#define zi_lindley_derive ZI_ISA(zi_lindley_derive)
#define zi_lindley_complete ZI_ISA(zi_lindley_complete)
#define zi_lindley_start ZI_ISA(zi_lindley_start)

/* No double tells a larger t from the limit. */
#define ZI_LINDLEY_LARGEST_T 1e60

/* A family's `evaluate`, where a is t if `shanker` and otherwise 1. */
void zi_lindley_evaluate_fixed(bool shanker, const zi_rows *rows, int order, zi_jet *at_y,
                               zi_jet *at_zero);

/* The same where log(a t) is the shape predictor. */
void zi_lindley_evaluate_free(const zi_rows *rows, int order, zi_jet *at_y, zi_jet *at_zero);

extern const zi_scalar_family zi_lindley_scalar;

/* Relates the mean and r, given a and s = t - 1, which may be too small to show in t. */
void zi_lindley_derive(zi_parameters *p, double a, double s);

const char *zi_lindley_complete(zi_parameters *p, double a);
void zi_lindley_start(const zi_parameters *moments, double predictor[ZI_PREDICTORS]);

/* The dispersion, given the names of its limits. */
#define ZI_LINDLEY_DISPERSION(lower, upper)                                                        \
    {                                                                                              \
        ZIC_PARAMETER_THETA, "log(theta - 1) (larger means a lighter tail)", lower, upper,         \
            "The counts have so long a tail that theta is 1 or less and no mean exists. The "      \
            "count "                                                                               \
            "intercept is therefore infinite, and the rate ratios are ratios of r."                \
    }

/* The members of zi_family that are the same in all three. */
#define ZI_LINDLEY_MEMBERS                                                                         \
    .truncated_limit = "mixed log-series", .alternative = ZIC_PARAMETER_R,                         \
    .scalar = &zi_lindley_scalar, .start = zi_lindley_start
