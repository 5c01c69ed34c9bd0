/* Further starting points, for inflated likelihoods, which can have several maxima. Every method
 * that searches for a maximum takes their number and their places from here. */
#pragma once

#include "base/random.h"
#include "method/ml/maximum.h"

/* Moves `search` to the end of `rival` if that is better, and says whether it was. */
bool zi_keep_better(zi_search *search, const zi_search *rival);

/* How many further starts a search deserves that ended with `analysis`. */
int64_t zi_restart_count(const zic_spec *spec, const zi_boundary_analysis *analysis,
                         const zi_problem *problem);

/* The first two starts, after which the rest are cliffs. */
enum {
    ZI_START_FEW_STRUCTURAL,  /* the zeros are the family's, through a small theta */
    ZI_START_MOST_STRUCTURAL, /* they are structural, and theta is large */
    ZI_EXTREME_STARTS
};

/* Fills the basis's coordinates with start k. Only a cliff uses `random`. */
void zi_restart_point(const zi_problem *problem, int64_t k, zi_random *random, double *x);

/* Climbs from the further starts that a fit without latent terms deserves, and keeps the best. */
zic_status zi_restart(zi_maximum *maximum, const zi_problem *problem, const zic_spec *spec,
                      zic_error **error);
