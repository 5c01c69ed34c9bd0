/* A pool for work that is repeated, which stops calling malloc once it has seen the work's size. */
#pragma once

#include "base/pool.h"

/* Frees what the pool holds, but keeps room for as much again, which later allocations take first.
 * zi_pool_free gives the room back. */
void zi_pool_rewind(zi_pool *pool);
