/* The criteria of a posterior, in a fit. */
#pragma once

#include "criteria/pointwise.h"
#include "result/fit.h"

/* Keeps `pointwise`, which comes from the fit's pool, and sets the deviance, DIC, WAIC and LOOIC
 * with their errors and effective parameters, their section of the summary, and a note on rows
 * whose Pareto k exceeds `threshold`. Call it once fit->latent is set. */
void zi_fit_set_criteria(zic_fit *fit, const zi_pointwise *pointwise, double threshold);
