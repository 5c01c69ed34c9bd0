/* Expectation propagation (Minka 2001), a stage of the Laplace engine for effects that few rows
 * determine, whether nested or crossed.
 *
 * The Laplace approximation puts in the place of each cell of rows (see cells.h) the parabola that
 * touches its log-likelihood l at the mode. Here the parabola, the cell's site, is instead the one
 * that gives its predictors the same posterior mean and variance as l would, given all the other
 * sites. With q the normal posterior under the sites,
 *
 *     f(x) = log of the integral of prior times sites + sum over cells of log E_q exp(l - site).
 *
 * That is stationary in the sites, so its gradient is the Laplace engine's with expected scores in
 * place of the determinant's terms. Only the sites' expectations need quadrature, in one dimension
 * for each predictor that effects enter. With nested intercepts that is adaptive
 * quadrature over the innermost groups, within a normal approximation to the outer effects. */
#pragma once

#include "method/laplace/laplace.h"

enum {
    ZI_MOST_SITE_NODES = 61
};

/* Makes later evaluations use expectation propagation, or the Laplace approximation again. It does
 * not combine with quadrature or with clipped curvature. */
void zi_laplace_set_propagation(zi_laplace *laplace, bool propagate);

/* After an evaluation with a finite value: takes more nodes if the predictors' variances there need
 * them, and says whether it did. */
zic_status zi_propagation_refine(zi_laplace *laplace, bool *refined, zic_error **error);

/* How far the value may stray from the integral of the gradient, as quadrature is not exact. */
double zi_propagation_value_error(const zi_laplace *laplace);

/* After a Laplace evaluation with a finite value: whether that approximation's bias in the variance
 * of some groups may be a noticeable share of its standard error. */
bool zi_laplace_is_biased(const zi_laplace *laplace);
