/* Fits whose effects are integrated out: what Laplace and quadrature have in common. */
#pragma once

#include "method/mixed/maximum.h"
#include "result/fitted_latent.h"

/* A model with its terms, and the engine that finds their mode. It must not be moved. */
typedef struct {
    zi_pool pool;
    zi_blocked_rows model;
    zi_latent latent;
    zi_laplace laplace;

} zi_mixed_engine;

/* Free it even after a failure. */
zic_status zi_mixed_engine_init(zi_mixed_engine *self, const zi_response_distribution *law,
                                const zi_terms *terms, const zic_design *design, zi_team *team,
                                zic_error **error);

/* The same with a fit's terms, modes and approximation. `design` is the one that was fitted. */
zic_status zi_mixed_engine_resume(zi_mixed_engine *self, const zic_fit *fit,
                                  const zic_design *design, zi_team *team, zic_error **error);
void zi_mixed_engine_free(zi_mixed_engine *self);

/* Turns the fit's hyperparameters, and their rows of its root, from working to natural values.
 * `confounded` is by term. */
zic_status zi_fit_report_hypers(zic_fit *fit, const bool *confounded, zi_pool *pool,
                                zic_error **error);

/* Adds the effects to a fit that has its estimates, and turns its hyperparameters to natural
 * values. */
zic_status zi_fit_set_marginal(zic_fit *fit, zi_marginal_maximum *maximum, zic_error **error);

/* Fails unless quadrature with so many nodes can take the terms, which map the design's rows. */
zic_status zi_quadrature_check(const zi_terms *terms, const zic_design *design, int nodes,
                               zic_error **error);

/* Whether the design's latent terms are few enough for quadrature to be the default. */
bool zi_quadrature_suits(const zic_design *design);
