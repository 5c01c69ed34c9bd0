/* The maximum of the marginal likelihood: which approximation, how many nodes, and which start. */
#pragma once

#include "likelihood/boundary_analysis.h"
#include "likelihood/penalty.h"
#include "method/mixed/climb.h"

/* It must not be moved. */
typedef struct {
    zi_pool pool;
    zi_laplace *laplace;
    zi_search search; /* at the maximum */
    zi_boundary_analysis inference;
    double loglik;     /* without the penalty */
    double node_error; /* what more nodes would still change, where the most did not suffice */
    bool diverged;     /* a variance outgrew what quadrature can follow */
    bool *confounded;  /* by term, as in zi_find_confounded */
                       /* The rest is private. */
    zi_search rival;
    zi_penalty penalty;
    zi_problem problem;
    double best, *kept, *limit, *chosen_at, *shares[2];
    bool unreliable, limited, *held, *flat;
} zi_marginal_maximum;

/* `nodes` is 1 for the Laplace approximation, and 0 to add nodes until the likelihood is stable.
 * Follows the spec's penalty and restarts. Free the maximum's pool even after a failure. */
zic_status zi_marginal_maximise(zi_marginal_maximum *maximum, zi_laplace *laplace,
                                const zic_spec *spec, int nodes, zic_error **error);
