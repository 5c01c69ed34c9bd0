/* Fits whose effects are integrated out: what Laplace and quadrature have in common. */
#pragma once

#include "estimate/marginal.h"
#include "fit/fitted_latent.h"

/* A model with its terms, and the engine that finds their mode. It must not be moved. */
typedef struct {
    zi_pool pool;
    zi_model model;
    zi_latent latent;
    zi_laplace laplace;
    zi_search search, rival;
} zi_integrated;

/* Free it even after a failure. */
zic_status zi_integrated_init(zi_integrated *self, const zi_law *law, const zi_terms *terms,
                              const zic_design *design, zi_team *team, zic_error **error);
void zi_integrated_free(zi_integrated *self);

/* Fills the fit from the end of self->search on `objective`, whose penalty is `penalty`. */
zic_status zi_integrated_report(zi_integrated *self, const zi_objective *objective, double penalty,
                                zic_fit *fit, const zic_design *design, zic_error **error);
