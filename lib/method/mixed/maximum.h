/* The maximum of the marginal likelihood: which approximation, how many nodes, and which start. */
#pragma once

#include "likelihood/boundary_analysis.h"
#include "likelihood/penalty.h"
#include "method/mixed/climb.h"
#include "method/mixed/restricted.h"

enum {
    ZI_PROPAGATE_NEVER,
    ZI_PROPAGATE_IF_BIASED, /* as zi_laplace_is_biased judges the Laplace maximum */
    ZI_PROPAGATE_ALWAYS
};

typedef struct {
    int nodes; /* 1 for the Laplace approximation; 0 adds nodes until the likelihood is stable */
    int propagation;
    bool reml;
    const double *start; /* the user's coefficients; may be NULL */
    const double *hyper; /* working hyperparameters to start from; may be NULL */
} zi_marginal_plan;

/* It must not be moved. */
typedef struct {
    zi_pool pool;
    zi_laplace *laplace;
    zi_marginal_plan plan;
    zi_search search; /* at the maximum */
    zi_boundary_analysis inference;
    double loglik;     /* without the penalty, or the adjustment of REML */
    double node_error; /* what more nodes would still change, where the most did not suffice */
    bool diverged;     /* a variance outgrew what any approximation can follow */
    bool unrefined;    /* the Laplace approximation is biased, and expectation propagation failed */
    bool *confounded;  /* by term, as in zi_find_confounded */

    /* The rest is private. */
    zi_restricted restricted;
    zi_search rival;
    zi_penalty penalty;
    zi_problem problem;
    double best, *kept, *limit, *chosen_at, *shares[2];
    bool unreliable, limited, halted, *held, *flat, *unbounded;
} zi_marginal_maximum;

/* Follows the spec's penalty and restarts. Free the maximum's pool even after a failure. */
zic_status zi_marginal_maximise(zi_marginal_maximum *maximum, zi_laplace *laplace,
                                const zic_spec *spec, zi_marginal_plan plan, zic_error **error);
