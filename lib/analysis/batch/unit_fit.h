/* The negative binomial regression of units' totals, at a given dispersion phi = 1 / theta.
 *
 * A moderated test fits each response a dozen times to a handful of units, and needs only the
 * deviance, the rank and a determinant, so this skips the laying out of rows that a fit begins
 * with. */
#pragma once

#include "analysis/batch/units.h"
#include "linalg/bordered.h"

/* One serves any number of responses, on one thread. It must not be moved. */
typedef struct {
    /* By unit, for the caller to fill. A weight of 0 leaves a unit out. */
    double *y, *offset, *weight;

    /* After a fit. */
    double deviance, log_determinant; /* the second of the information */
    int64_t rank;

    /* The rest is private. */
    const zi_units *units;
    int64_t size, free;
    zi_block_pattern pattern;
    zi_information information;
    zi_bordered factor;
    double *mu, *predictor, *change, *step, *scale;
} zi_unit_fit;

/* The caller checks the pool. */
void zi_unit_fit_init(zi_unit_fit *fit, const zi_units *units, zi_pool *pool);

/* Starts from the counts themselves, with or without the tested columns, and finds the rank. */
void zi_unit_fit_start(zi_unit_fit *fit, bool with_tested, double phi);

/* Climbs from the present means. False if that fails. */
bool zi_unit_fit_climb(zi_unit_fit *fit, double phi);

/* After a climb: the deviance, but for a constant, where each unit is a structural zero with the
 * chance `pi`. The second first lowers it by EM, which changes the zeros' weights. */
double zi_unit_fit_inflated_deviance(zi_unit_fit *fit, const float *pi, double phi);
double zi_unit_fit_climb_inflated(zi_unit_fit *fit, const float *pi, double phi);

/* Leaves out the zeros that were fitted exactly, which say nothing of the dispersion (Lun and Smyth
 * 2017), and returns the residual degrees of freedom of the rest. */
double zi_unit_fit_drop_exact_zeros(zi_unit_fit *fit, double phi);

/* The log-likelihood less half the log determinant, which is Cox and Reid's (1987) adjustment for
 * the coefficients that were estimated. */
double zi_unit_fit_adjusted_loglik(const zi_unit_fit *fit, double phi);

double zi_unit_fit_pearson(const zi_unit_fit *fit, double phi);

/* Where weights are the chances that zeros are not structural, they treat those chances as known.
 * This is the share of the weighted information that remains when they are not (Louis 1982). */
double zi_unit_fit_observed_share(const zi_unit_fit *fit, double phi);
