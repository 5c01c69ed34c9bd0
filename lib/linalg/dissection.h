/* A fill-reducing order for a graph that is repeated over a chain of times. */
#pragma once

#include "linalg/sparse.h"

/* Nested dissection of the nodes s * times + t, where s is a node of `space`. The order is NULL if
 * `space` is too dense to have small separators. */
zic_status zi_dissect_product(zi_pool *pool, const zi_pattern *space, int32_t times,
                              const int32_t **order, zic_error **error);
