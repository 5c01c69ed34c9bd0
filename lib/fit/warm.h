/* Warm starts: a fit of the same distribution, with other terms or counts, guides a new one. */
#pragma once

#include "fit/fit.h"

/* zi_fit_on_team from the estimates of `guide`, a maximum-likelihood fit, where they help. */
zic_status zi_fit_near(const zic_fit *guide, const zic_spec *spec, const zic_design *design,
                       zi_team *team, zic_fit **fit, zic_error **error);

/* The same from a guide at a limit too. A search does not find its way back from there, so this
 * gives the maximum at that limit, which need not be the highest. */
zic_status zi_fit_near_limit(const zic_fit *guide, const zic_spec *spec, const zic_design *design,
                             zi_team *team, zic_fit **fit, zic_error **error);

/* The log-likelihood, or minus infinity if the fit did not converge. */
double zi_fit_height(const zic_fit *fit);

/* Frees the lower of two fits, and says whether the rival has replaced the other. */
bool zi_fit_keep_higher(zic_fit **fit, zic_fit *rival);

/* Fills the working coordinates `x` of a fit that is laid out. False if the guide is no help, or
 * if the pool fails. */
bool zi_warm_start(const zic_fit *guide, const zic_fit *fit, const zi_basis *basis, zi_pool *pool,
                   double *x);
