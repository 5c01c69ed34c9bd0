/* Maximum likelihood understates the spread of a few counts about many coefficients, and so
 * predicts new counts too sharply. As in Cox and Reid (1987), each coefficient of the count part
 * gives back half the log of its information, which is inversely proportional to the counts'
 * variance:
 *
 *     log-likelihood + (coefficients / 2) log V(dispersion),
 *
 * where V is the family's variance at the mean positive count. For normal errors that is REML. */
#pragma once

#include "likelihood/problem.h"
#include "optimise/penalised.h"

typedef struct {
    zi_penalised adjusted;
    const zi_family *family;
    double predictor[ZI_PREDICTORS], trials; /* of the typical row */
    int64_t coordinate;                      /* of the dispersion's intercept */
    double coefficients, offset;
} zi_dispersion_adjustment;

/* Positive counts for each parameter; infinite if the model has no dispersion to adjust. */
double zi_counts_per_parameter(const zi_problem *problem);

/* Whether the counts are few enough for the adjustment to matter. */
bool zi_dispersion_needs_adjustment(const zi_problem *problem);

/* The problem's objective with the adjustment. It borrows `adjustment`. */
zi_objective zi_adjust_dispersion(zi_dispersion_adjustment *adjustment, const zi_problem *problem);

/* What is added to the objective at `x`. */
double zi_dispersion_adjustment_value(const zi_dispersion_adjustment *adjustment, const double *x);
