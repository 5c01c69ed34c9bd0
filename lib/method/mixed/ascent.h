/* One search of the marginal likelihood from one start, which watches for the regions where an
 * approximation fails. maximum.c chooses the starts and the approximations. */
#pragma once

#include "method/mixed/maximum.h"

/* A search whose nodes or weights are still to change stops at this gain. */
#define ZI_INTERIM_GAIN 1e-2

/* The engine's objective, which halts a search in those regions. */
zi_objective zi_ascent_objective(zi_marginal_maximum *self);

/* Climbs until a step promises less than `gain`, or with 0 to the top. */
zic_status zi_ascend(zi_marginal_maximum *self, zi_search *search, bool clipped, double gain,
                     zic_error **error);

/* Takes self->search to the top, with `nodes` as in zi_marginal_plan, and with clipped curvature
 * if the plain approximation has no sound maximum. */
zic_status zi_ascend_with_nodes(zi_marginal_maximum *self, int nodes, zic_error **error);

/* Whether the most nodes left an error that is small enough to report a maximum. */
bool zi_has_enough_nodes(const zi_marginal_maximum *self);
