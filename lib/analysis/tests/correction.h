/* Tests of several coefficients where a fit's errors rest on few rows, groups or clusters.
 *
 * Each follows the normal linear model, in which n units leave df residual degrees of freedom, the
 * variance by maximum likelihood is too small by the factor n / df, and for q coefficients
 *
 *     Wald statistic = q F n / df,    likelihood ratio = n log(1 + q F / df). */
#pragma once

#include "analysis/tests/tests.h"
#include "result/small_sample.h"

#include <math.h>

typedef struct {
    double variance_ratio; /* n / df */
    double df;             /* infinite where chi-square holds */
} zi_correction;

#define ZI_NO_CORRECTION ((zi_correction){1, INFINITY})

/* Takes one more tested estimate into account: the joint test is as wary as the wariest. */
void zi_correction_include(zi_correction *correction, zi_uncertainty uncertainty);

/* That of the parameters from `first` on. */
zi_correction zi_fit_correction(const zic_fit *fit, int64_t first, int64_t count);

/* The same for likelihoods, which know nothing of robust errors. */
zi_correction zi_likelihood_correction(const zic_fit *fit, int64_t first, int64_t count);

/* q F for a likelihood ratio; NaN without a residual degree of freedom. */
double zi_ratio_as_f(double ratio, zi_correction correction);

/* The root of the likelihood ratio at the ends of an interval at `level`. */
double zi_ratio_root(double level, zi_correction correction);

/* Refers a chi-square test, whose statistic corresponds to `q_f` = q F, to F if that is warier. */
void zi_test_refer_to_f(zi_test *test, double q_f, zi_correction correction);
