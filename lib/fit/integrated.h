/* Fits whose effects are integrated out: what Laplace and quadrature have in common. */
#pragma once

#include "estimate/marginal_maximum.h"
#include "fit/fitted_latent.h"

/* A model with its terms, and the engine that finds their mode. It must not be moved. */
typedef struct {
    zi_pool pool;
    zi_model model;
    zi_latent latent;
    zi_laplace laplace;

} zi_integrated;

/* Free it even after a failure. */
zic_status zi_integrated_init(zi_integrated *self, const zi_law *law, const zi_terms *terms,
                              const zic_design *design, zi_team *team, zic_error **error);
/* The same with a fit's terms, modes and approximation. `design` is the one that was fitted. */
zic_status zi_integrated_resume(zi_integrated *self, const zic_fit *fit, const zic_design *design,
                                zi_team *team, zic_error **error);
void zi_integrated_free(zi_integrated *self);

/* Fills a fit's parameters, likelihood and effects. */
zic_status zi_fit_set_marginal(zic_fit *fit, const zic_design *design, zi_marginal_maximum *maximum,
                               zic_error **error);

/* Fails unless quadrature with so many nodes can take the terms, which map the design's rows. */
zic_status zi_quadrature_check(const zi_terms *terms, const zic_design *design, int nodes,
                               zic_error **error);
