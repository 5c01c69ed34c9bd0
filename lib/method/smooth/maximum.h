/* The penalised maximum of a model with smooths, at the smoothing parameters that REML chooses.
 *
 * Newton's method on the coefficients alternates with the maximum of the criterion in smoothing.h.
 * REML integrates over the coefficients of the count and zero parts, and of a dispersion part that
 * has a smooth. Any other dispersion and shape maximise the criterion too, which corrects them for
 * the degrees of freedom that were fitted (Cox and Reid 1987). */
#pragma once

#include "likelihood/penalty.h"
#include "method/smooth/pass.h"
#include "method/smooth/smoothing.h"
#include "model/spec.h"

typedef struct {
    zi_problem problem; /* the log-likelihood, less the ridge of `penalty` */
    zi_penalty penalty;
    zi_search search;               /* on that, less the smooths' penalty */
    zi_smoothing_problem smoothing; /* evaluated at the result */
    double *q;                      /* the diagonal of the smooths' penalty */
    zi_objective objective;         /* of `search` */
    zi_derivatives at;              /* of `problem`, at the result */
    double loglik;                  /* without any penalty */
    /* The rest is private. */
    zi_smooth_pass *pass;
    zi_penalised penalised;
    bool *held, adjusts, skewed[ZI_PREDICTORS];
    double *adjustment, *adjusted_at, *last_r, *last_move, *work;
} zi_smooth_maximum;

/* `start` has the user's fixed coefficients, or is NULL. A search that has not converged is no
 * error. */
zic_status zi_smooth_maximise(zi_smooth_maximum *maximum, zi_pool *pool, zi_smooth_pass *pass,
                              const zic_spec *spec, const double *start, zic_error **error);
