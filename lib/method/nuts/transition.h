/* The transition of the No-U-Turn sampler (Hoffman and Gelman 2014), with multinomial sampling and
 * the criterion on summed momenta (Betancourt 2017), in the coordinates of a metric. */
#pragma once

#include "base/random.h"
#include "base/team.h"
#include "method/nuts/metric.h"

typedef struct {
    double *q, *p, *gradient;
    double log_density, energy;
} zi_phase_point;

/* What one transition did. */
typedef struct {
    double acceptance;
    int depth;
    int64_t steps;
    bool divergent;
} zi_transition;

typedef struct {
    zi_metric *metric;
    zi_team *team;
    zi_random random;
    double step_size;
    int max_depth;
    zi_phase_point current; /* its momentum is scratch */
    /* The rest is private. */
    zi_phase_point ends[2], candidate;
    struct zi_subtree *subtrees;
    zi_transition made;
    double start_energy, log_weight;
} zi_nuts;

/* The caller checks the pool, and then seeds `random` and sets the step size and current.q. */
void zi_nuts_init(zi_nuts *nuts, zi_pool *pool, zi_metric *metric, int max_depth, zi_team *team);

/* Evaluates the density at current.q. False if it, or its gradient, is not finite. */
bool zi_nuts_settle(zi_nuts *nuts);

/* Doubles or halves the step size until one step is accepted about as often as not. */
void zi_nuts_find_step_size(zi_nuts *nuts);

/* Moves `current`. A cancelled team cuts the trajectory short. */
zi_transition zi_nuts_transition(zi_nuts *nuts);
