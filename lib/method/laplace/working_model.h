/* The normal model that agrees with the likelihood at the effects' mode, with the rows' weights W
 * held fixed: the working model of iteratively reweighted least squares. Corrections that need the
 * information at other variances take it from here. */
#pragma once

#include "method/laplace/laplace.h"

typedef struct {
    int64_t coefficients, effects;
    double *fixed;  /* X' W X, dense */
    double *cross;  /* Z' W X, effects by coefficients */
    double *latent; /* Z' W Z, on the pattern of H */
    double *score;  /* Z' times the rows' scores */
} zi_working_model;

/* The caller checks the pool. */
void zi_working_model_init(zi_working_model *working, zi_pool *pool, const zi_laplace *laplace);

/* Takes the model at the engine's last evaluation, which had a finite value. */
zic_status zi_working_model_update(zi_working_model *working, zi_laplace *laplace,
                                   zic_error **error);

/* With H the factorised Z' W Z + Q, fills `solved` with H^-1 Z' W X and `factor` with the Cholesky
 * factor of the coefficients' information, X' W X - X' W Z H^-1 Z' W X. Aliased coefficients are
 * held, and those at a limit get a trace of information. False unless that is positive. */
bool zi_working_model_absorb(const zi_working_model *working, zi_factor *h, const bool *aliased,
                             double *solved, double *factor);
