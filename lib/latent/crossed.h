/* Which precisions of effects may go without a factorisation. Two crossed factors of n levels fill
 * theirs in to n^2 entries, while conjugate gradients on it take a few steps whatever n is. A field
 * is the other way round. */
#pragma once

#include "linalg/factor.h"
#include "terms/terms.h"

/* A factor for matrices on a pattern over all the terms' effects, with their constraints. It is
 * iterative where the terms are mostly groups, and would fill it in. */
zic_status zi_terms_new_factor(const zi_terms *terms, const zi_pattern *pattern, zi_pool *pool,
                               zi_factor **factor, zic_error **error);
