/* A method of estimation: a constant table of functions, which fitting/builder.c runs. */
#pragma once

#include "latent/joint_prior.h"
#include "result/estimate.h"

/* A model that is ready to estimate. The builder fills it, and frees its pool last. */
typedef struct {
    zi_pool pool;
    const zic_spec *spec; /* with the method resolved */
    bool automatic;       /* the user left that choice to the library */
    const zic_design *design;
    const zic_fit *layout; /* the fit so far: its parameters' names and places */
    const zic_fit *guide;  /* a similar fit to start from; may be NULL */
    const double *start;   /* the user's starting coefficients; may be NULL */
    int64_t start_length;
    zi_team *team;
    zi_blocked_rows model;
    zi_terms terms;    /* in the fit's pool; they may number 0 */
    zi_latent latent;  /* unset for a maximum without latent terms */
    bool only_smooths; /* method/smooth fits it, and `latent` is unset */
    zi_prior prior;    /* set for a posterior alone */
    void *state;       /* the method's own, between its two steps */
    /* Where an approximate posterior that wants checking by NUTS puts its reason, even if it fails.
     */
    const char **doubt;
} zi_fitting;

typedef struct {
    int32_t kind; /* ZIC_FIT */
    bool takes_latent_terms;

    /* Estimates the parameters. */
    zic_status (*estimate)(zi_fitting *fitting, zi_estimate *estimate, zic_error **error);

    /* Once the fit has those, adds what this method alone knows: latent effects, a posterior's
     * criteria, and its own notes and sections. Optional. */
    zic_status (*complete)(zi_fitting *fitting, zic_fit *fit, zic_error **error);
} zi_method;

/* Newton-Raphson and EM; the Laplace approximation and quadrature; INLA; NUTS. */
extern const zi_method zi_fixed_method, zi_mixed_method, zi_inla_method, zi_nuts_method;
