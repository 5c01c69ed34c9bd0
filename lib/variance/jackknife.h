/* The jackknife over a survey's first stage, with one Newton step for each replicate.
 *
 * Scores and information are in the fit's loadings, where the whole information is the identity.
 * Leaving out a unit with score s and information W, and giving its weight to the n - 1 others of
 * its stratum, moves the estimate by
 *
 *     -c (I - c (W - mean W))^-1 (s - mean s),    c = n / (n - 1).
 *
 * The sandwich is the same with W taken as its mean, which is far off where a unit is large. */
#pragma once

#include "data/survey.h"

/* Turns the k by k linearised `variance` into the jackknife's, given each unit's k scores and k by
 * k information. */
zic_status zi_jackknife(const zi_stage *stage, int64_t k, const double *scores,
                        const double *information, double *variance, zic_error **error);
