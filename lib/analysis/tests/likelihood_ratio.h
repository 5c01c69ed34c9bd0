/* The likelihood-ratio test of a nested pair, against a reference that is valid for it. */
#pragma once

#include "analysis/tests/nesting.h"
#include "analysis/tests/tests.h"

typedef struct {
    double statistic, df, p, replicates;
    int32_t reference;
    const char *obstacle; /* why there is no p-value, to follow "as"; NULL if there is one */
} zi_ratio_test;

/* What the larger of two nested models adds: at least its further coefficients, as a smooth may
 * take up some of their degrees of freedom in the smaller. */
double zi_added_df(const zic_fit *small, const zic_fit *large);

/* A ratio needs two maxima, and with groups or fields the likelihood at REML's variances is too far
 * from one. */
bool zi_fit_is_restricted(const zic_fit *fit);

/* Puts the fit by maximum likelihood in place of one by REML. The caller frees `*refit`. */
zic_status zi_unrestrict(zi_fitted *model, zi_team *team, zic_fit **refit, zic_error **error);

/* `replicates` limits the bootstrap, where one is needed. */
zic_status zi_test_ratio(zi_fitted small, zi_fitted large, zi_nesting nesting, uint64_t seed,
                         int64_t replicates, zi_team *team, zi_ratio_test *test, zic_error **error);

/* The same into a row of a table, with the usual number of replicates. */
zic_status zi_test_set_ratio(zi_test *test, zi_fitted small, zi_fitted large, zi_nesting nesting,
                             uint64_t seed, zi_team *team, zic_error **error);
