/* Restricted maximum likelihood, as Cox and Reid's (1987) adjustment of the marginal likelihood:
 *
 *     f(x) - log det I(hyperparameters) / 2,
 *
 * where I is the coefficients' information in the working model. With that model's weights held
 * fixed the adjustment is free of the coefficients, which therefore still maximise f. For normal
 * responses this is REML exactly. */
#pragma once

#include "method/laplace/working_model.h"

typedef struct {
    zi_laplace *laplace;
    zi_objective likelihood; /* an evaluation of it must evaluate `laplace` at the same point */
    double adjustment;       /* at the last evaluation */
    /* The rest is private. */
    zi_working_model working;
    zi_factor *factor;
    double *hessian, *solved, *information, *loadings, *product;
} zi_restricted;

zic_status zi_restricted_init(zi_restricted *restricted, zi_pool *pool, zi_laplace *laplace,
                              zi_objective likelihood, zic_error **error);

/* Takes the weights from the point x, unless the likelihood fails there. Call it before the first
 * evaluation. */
zic_status zi_restricted_reweigh(zi_restricted *restricted, const double *x, bool *found,
                                 zic_error **error);

/* It borrows `restricted`. */
zi_objective zi_restricted_objective(zi_restricted *restricted);
