/* The likelihood-ratio test of a nested pair, against a reference that is valid for it. */
#pragma once

#include "analysis/tests/nesting.h"
#include "analysis/tests/tests.h"

typedef struct {
    double statistic, df, p, replicates;
    int32_t reference;
    const char *obstacle; /* why there is no p-value, to follow "as"; NULL if there is one */
} zi_ratio_test;

/* `replicates` limits the bootstrap, where one is needed. */
zic_status zi_test_ratio(zi_fitted small, zi_fitted large, zi_nesting nesting, uint64_t seed,
                         int64_t replicates, zi_team *team, zi_ratio_test *test, zic_error **error);

/* The same into a row of a table, with the usual number of replicates. */
zic_status zi_test_set_ratio(zi_test *test, zi_fitted small, zi_fitted large, zi_nesting nesting,
                             uint64_t seed, zi_team *team, zic_error **error);

/* The rows or groups from which a test's variance is estimated, and how many of them the larger
 * model's coefficients leave. */
typedef struct {
    double units, residual_df;
} zi_replication;

#define ZI_AMPLE_REPLICATION ((zi_replication){INFINITY, INFINITY})

/* That of a term in one part of a fit without latent terms; otherwise ample. */
zi_replication zi_fit_replication(const zic_fit *fit, int32_t part);

/* df times the F statistic that has this likelihood ratio in a normal linear model, where
 * ratio = units log(1 + df F / residual_df). NaN without a residual degree of freedom. */
double zi_ratio_as_f(double ratio, zi_replication replication);
