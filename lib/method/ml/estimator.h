/* The default estimator, for fixed, mixed and streamed fits alike.
 *
 * It is plain maximum likelihood, unless an inflated model's zero part has covariates that the rows
 * do not determine. That likelihood rises towards cliffs, which call every zero beyond some
 * hyperplane structural and predict badly, so the fit is made again with zi_penalty_stabilise. */
#pragma once

#include "likelihood/boundary_analysis.h"
#include "likelihood/penalty.h"
#include "model/spec.h"

/* Whether the rows leave it open which zeros are structural: the model is inflated, and has both
 * zeros and positive counts. */
bool zi_has_ambiguous_zeros(const zi_problem *problem);

/* The columns of the zero part, other than an intercept. */
int64_t zi_zero_slopes(const zi_problem *problem);

/* The largest standard error of a standardised coefficient of the zero part; infinite if one is at
 * a limit, or if the search failed. */
double zi_zero_part_error(const zi_boundary_analysis *analysis, const zi_problem *problem);

/* Up to this error a zero part is well determined, in a sample of any size. */
#define ZI_WELL_DETERMINED_ERROR 0.5

/* Whether the spec leaves it to the rows whether this model is stabilised. */
bool zi_may_stabilise(const zic_spec *spec, const zi_problem *problem);

/* Whether a fit made by the spec, with this result, is to be made again as
 * ZI_ESTIMATOR_STABILISED. */
bool zi_must_stabilise(const zic_spec *spec, const zi_boundary_analysis *analysis,
                       const zi_problem *problem);

/* The penalty of the spec's estimator, which may be none. The caller checks the pool. */
void zi_estimator_penalty(zi_penalty *penalty, zi_pool *pool, const zi_problem *problem,
                          const zic_spec *spec);
