#include "result/estimate.h"

#include "linalg/dense.h"

#include <math.h>

zi_estimate zi_estimate_start(zic_fit *fit, const zi_standardisation *basis)
{
    for (const zi_standardised_part *part = basis->parts; part < basis->parts + ZI_PREDICTORS;
         part++)
        for (int64_t j = 0; j < part->width; j++)
            if (basis->aliased[part->first + j])
                fit->flags[part->first + part->column[j]] = ZIC_FLAG_ALIASED;
    return (zi_estimate){.pool = &fit->pool,
                         .size = fit->size,
                         .point = fit->estimate,
                         .flags = fit->flags,
                         .covariance.size = fit->size,
                         .loglik = NAN};
}

void zi_estimate_from_search(zi_estimate *estimate, const zi_standardisation *basis,
                             const zi_search *search, const zi_boundary_analysis *analysis,
                             double loglik)
{
    int64_t n = estimate->size;
    estimate->stop = analysis->outcome != ZIC_OUTCOME_NOT_CONVERGED ? ZIC_STOP_FINISHED
                     : search->converged                            ? ZIC_STOP_SADDLE
                     : search->exhausted                            ? ZIC_STOP_ITERATION_LIMIT
                                                                    : ZIC_STOP_STALLED;
    estimate->limits = analysis->limits;
    estimate->inflation_bound = analysis->inflation_bound;
    estimate->iterations = search->iterations;
    estimate->evaluations = search->evaluations;
    estimate->loglik = loglik;
    estimate->penalty = loglik - search->at.value;
    estimate->covariance =
        zi_standardisation_map_covariance(basis, &analysis->covariance, estimate->pool);
    estimate->flat_direction = zi_next_entry(analysis->flat, 0, basis->size) < basis->size
                                   ? ZI_NEW(estimate->pool, double, n)
                                   : NULL;
    if (estimate->flat_direction)
        zi_standardisation_to_user(basis, analysis->flat, estimate->flat_direction);
    zi_copy(estimate->point, analysis->estimate, n);
    memcpy(estimate->flags, analysis->flags, (size_t)n * sizeof *estimate->flags);
}

zic_status zi_fit_take_estimate(zic_fit *fit, const zi_estimate *estimate, const zi_totals *totals,
                                zic_error **error)
{
    ZI_CHECK(ZI_POOL_STATUS(&fit->pool, error));
    zi_fit_set_stop(fit, estimate->stop);
    for (int64_t j = 0; j < fit->size; j++)
        if (fit->flags[j] == ZIC_FLAG_BOUNDARY || fit->flags[j] == ZIC_FLAG_SEPARATED)
            zi_fit_reach_boundary(fit);
    fit->covariance = estimate->covariance;
    fit->flat_direction = estimate->flat_direction;
    fit->quantile_count = estimate->quantile_count;
    fit->quantiles = estimate->quantiles;
    memcpy(fit->values, estimate->values, sizeof fit->values);
    fit->posterior = estimate->draws;
    fit->statistics[ZIC_STATISTIC_ITERATIONS] = (double)estimate->iterations;
    fit->stabilised = estimate->stabilised;
    fit->stabilising_penalty = estimate->stabilised ? estimate->penalty : 0;
    if (fit->kind == ZIC_FIT_MAXIMUM) {
        fit->statistics[ZIC_STATISTIC_EVALUATIONS] = (double)estimate->evaluations;
        zi_fit_set_loglik(fit, estimate->loglik, estimate->shrinkage);
    }
    zi_fit_explain(fit, estimate->limits, totals);
    return ZI_POOL_STATUS(&fit->pool, error);
}
