/* Sums across processes, such that a failure on one ends the call on all.
 *
 * Every exchange opens with a roll call of fixed size. A process that fails answers the next one
 * from zi_exchange_close, so none is left waiting. */
#pragma once

#include "base/pool.h"

#include <zicount/stream.h>

struct zic_peers {
    int32_t rank, count;
    zic_allreduce_callback allreduce;
    void *payload;
};

/* One call's conversation with its peers. */
typedef struct {
    zic_peers peers;
    bool ended; /* by a failure that all know of */
} zi_exchange;

/* `peers` may be NULL, for a process alone. */
zi_exchange zi_exchange_open(const zic_peers *peers);

/* Sums `values` in place. Processes that differ in `topic` or `length` all fail. */
zic_status zi_exchange_sum(zi_exchange *exchange, uint64_t topic, double *values, int64_t length,
                           zic_error **error);

/* The status of the whole call. `own` is this process's, and `*error`, which is required, its
 * error; that of the first process to have failed replaces it. */
zic_status zi_exchange_close(zi_exchange *exchange, zic_status own, zic_error **error);
