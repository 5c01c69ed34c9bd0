/* Whether INLA's approximation can be trusted, judged by the size of its own corrections. */
#pragma once

#include "method/inla/integration.h"

/* Weighted sums over the integration's points, from 0. */
typedef struct {
    double stretch, skewness, interaction; /* the largest of any inner axis */
    double gain_origin, gain, gain_squares;
} zi_inla_self_check;

enum {
    ZI_DOUBT_NONE,
    ZI_DOUBT_MILD, /* most such posteriors are right, but sampling is needed to tell which */
    ZI_DOUBT_GRAVE
};

typedef struct {
    int doubt;
    const char *reason; /* a clause for a note; NULL without doubt */
} zi_inla_verdict;

/* Adds the present point. */
void zi_inla_self_check_add(zi_inla_self_check *check, const zi_inla *inla, double weight);

zi_inla_verdict zi_inla_self_check_verdict(const zi_inla_self_check *check, const zi_inla *inla);

/* Whether a composite design has found the posterior too far from the normal that it assumes. */
bool zi_inla_needs_grid(const zi_inla *inla);

/* Whether a run of NUTS costs no more than such a doubt is worth. */
bool zi_inla_affords_sampling(const zi_inla *inla, int doubt);
