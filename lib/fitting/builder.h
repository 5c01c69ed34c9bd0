/* Makes a fit: chooses a method, prepares its rows, runs it, and gives the default errors. */
#pragma once

#include "result/fit.h"

/* zic_fit_new on a team of the caller's. */
zic_status zi_fit_on_team(const zic_spec *spec, const zic_design *design, zi_team *team,
                          zic_fit **fit, zic_error **error);

/* The same from the estimates of `guide`, a maximum-likelihood fit of the same distribution with
 * other terms or counts, where they help. */
zic_status zi_fit_near(const zic_fit *guide, const zic_spec *spec, const zic_design *design,
                       zi_team *team, zic_fit **fit, zic_error **error);

/* The same from a guide at a limit too. A search does not find its way back from there, so this
 * gives the maximum at that limit, which need not be the highest. */
zic_status zi_fit_near_limit(const zic_fit *guide, const zic_spec *spec, const zic_design *design,
                             zi_team *team, zic_fit **fit, zic_error **error);

/* The log-likelihood less the default estimator's penalty, or minus infinity if the fit did not
 * converge. */
double zi_fit_height(const zic_fit *fit);

/* Frees the lower of two fits, and says whether the rival has replaced the other. */
bool zi_fit_keep_higher(zic_fit **fit, zic_fit *rival);
