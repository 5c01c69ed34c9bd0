/* What a method finds, in the same form whatever the method. */
#pragma once

#include "result/fit.h"

/* In the user's coordinates. The arrays of a posterior come from `pool`, and the fit keeps them. */
typedef struct {
    zi_pool *pool;
    int64_t size;
    int32_t stop;    /* ZIC_STOP */
    unsigned limits; /* ZI_LIMIT bits */
    int64_t iterations, evaluations;
    double *point;  /* `size` values, for the method to fill */
    int32_t *flags; /* `size` ZIC_FLAG values, of which the aliased ones are set beforehand */
    zi_covariance covariance;

    /* For a maximum. */
    double loglik;          /* without any penalty */
    double *flat_direction; /* as in zic_fit */
    double inflation_bound; /* as in zi_boundary_analysis; 0 or NaN for none */
    double shrinkage;       /* the degrees of freedom that a penalty takes away */
    double penalty;         /* the log-likelihood less the penalised maximum */
    bool stabilised;        /* as in zic_fit */

    /* For a posterior, as in zic_fit. */
    int64_t quantile_count;
    double *quantiles, *values[ZI_VALUE_KINDS];
    struct zi_posterior *draws;
} zi_estimate;

/* For a fit that is laid out. */
zi_estimate zi_estimate_start(zic_fit *fit, const zi_standardisation *basis);

/* Fills the estimate from the end of a search. A failure stays in its pool. */
void zi_estimate_from_search(zi_estimate *estimate, const zi_standardisation *basis,
                             const zi_search *search, const zi_boundary_analysis *analysis,
                             double loglik);

/* Sets the fit's outcome, parameters, covariance and criteria, with the notes that explain them. */
zic_status zi_fit_take_estimate(zic_fit *fit, const zi_estimate *estimate, const zi_totals *totals,
                                zic_error **error);
