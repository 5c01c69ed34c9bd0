/* The Laplace approximation to the log-likelihood, with the effects integrated out:
 *
 *     f(x) = log p(y | u, x) + (log det Q - u' Q u - log det H) / 2,    H = Q + Z' W Z,
 *
 * at the conditional mode u, where W is minus the rows' second derivatives. The coordinates x are
 * the basis's, then the hyperparameters.
 *
 * To integrate over coefficients too, add a term whose links are their columns and whose Q is their
 * prior precision (zi_terms_join). Their place in x is then the prior mean, and u the departure. */
#pragma once

#include "latent/latent.h"
#include "linalg/factor.h"
#include "optimise/objective.h"

/* An evaluation with the rough information, in evaluations of the gradient. */
#define ZI_LAPLACE_INFORMATION_COST 1.5

/* One thread's. Each evaluation starts from the mode of the one before. */
typedef struct {
    zi_pool pool;
    const zi_latent *latent;
    zi_team *team;
    int64_t size; /* of x */

    /* The caller's to set. An inflated zero is not log-concave, so H can come near to singular and
     * f grow without bound. With `clip_negative_curvature`, H takes only the positive part of each
     * row's W. */
    bool clip_negative_curvature;
    bool holds_hypers; /* the information among the hyperparameters is then of no use, and void */
    double tolerance;  /* of the mode, in conditional standard deviations; 1e-9 at first */

    int nodes;                       /* 1, unless zi_laplace_set_nodes asks for quadrature */
    bool propagates;                 /* set by zi_laplace_set_propagation */
    int site_nodes[ZI_DESIGN_PARTS]; /* its nodes for each predictor that effects enter; 0 to choose
                                      */

    /* After an evaluation with a finite value. */
    double *mode;
    double conditional; /* log p(y | u, x) */
    zi_precisions precisions;
    zi_pattern pattern; /* of H; it holds every pair of effects that share a row's likelihood */
    double *hessian;
    zi_factor *factor; /* of H, with the constraints */

    /* After zi_laplace_select, or an evaluation of the gradient. */
    double *covariance; /* H^-1 on the pattern */
    /* The largest factor by which one row's negative W multiplies a variance in H^-1, less 1. */
    double variance_inflation;
    /* After the gradient: the effects' conditional mean less their mode, to first order. */
    double *skew_shift;

    int64_t factorisations, selections, solves;
    struct zi_laplace_state *state;
} zi_laplace;

/* Free it even after a failure. */
zic_status zi_laplace_init(zi_laplace *laplace, const zi_latent *latent, zi_team *team,
                           zic_error **error);

/* The same for a maximum, where crossed groups may go without a factorisation (latent/crossed.h).
 * The value and the gradient are then estimates. */
zic_status zi_laplace_init_for_maximum(zi_laplace *laplace, const zi_latent *latent, zi_team *team,
                                       zic_error **error);
void zi_laplace_free(zi_laplace *laplace);

/* A value takes about one factorisation, and the exact gradient a selected inverse more. The
 * information is rough but cheap and positive: the coefficients' ignores log det H, and the
 * hyperparameters' is the average information. Asking for more at the same x repeats nothing. */
zic_status zi_laplace_evaluate(zi_laplace *laplace, const double *x, int want,
                               zi_derivatives *result, zic_error **error);

/* Another factor of the same kind as the engine's. */
zic_status zi_laplace_new_factor(const zi_laplace *laplace, zi_pool *pool, zi_factor **factor,
                                 zic_error **error);

/* How far the value may stray from the integral of the gradient, for want of a factorisation. */
double zi_laplace_value_error(const zi_laplace *laplace);

/* With aliased coordinates frozen. */
zi_objective zi_laplace_objective(zi_laplace *laplace);

/* The rest follow an evaluation with a finite value. */

zic_status zi_laplace_select(zi_laplace *laplace, zic_error **error);

/* Without a factorisation: takes more probes if their noise would show in the groups' variances,
 * and says whether it did. */
zic_status zi_laplace_refine_probes(zi_laplace *laplace, bool *refined, zic_error **error);

/* Fills the effects' conditional mean less their mode. It costs a gradient, unless one is known. */
zic_status zi_laplace_mean_shift(zi_laplace *laplace, double *shift, zic_error **error);

/* The covariance under H^-1 of predictors a and b in a block's rows, after zi_laplace_select. It
 * leaves out pairs of effects that the rows' likelihood does not join. */
void zi_laplace_row_covariance(const zi_laplace *laplace, int64_t block, int a, int b,
                               double *covariance);

/* Splits f among the effects, such that those of an independent group sum to its own f. That needs
 * terms in blocks. */
void zi_laplace_shares(zi_laplace *laplace, double *shares);

/* The factor of Q + Z' W Z without any clipping; NULL if that is not positive definite. */
zic_status zi_laplace_curvature_factor(zi_laplace *laplace, zi_factor **factor, zic_error **error);

/* Lends du/dx, one coordinate of x after another. Later evaluations use it to predict their mode.
 */
zic_status zi_laplace_sensitivity(zi_laplace *laplace, const double **sensitivity,
                                  zic_error **error);
