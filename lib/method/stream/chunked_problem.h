/* Rows scattered over chunks and processes, as one problem of maximum likelihood.
 *
 * A first pass surveys the rows, to agree on the coordinates. After it, each evaluation of the
 * objective is a pass over the chunks and a sum over the peers. */
#pragma once

#include "likelihood/problem.h"
#include "method/stream/reservoir.h"
#include "method/stream/sketch.h"
#include "result/fit.h"

typedef struct zi_kept_chunk {
    struct zi_kept_chunk *next;
    zi_chunk chunk;
} zi_kept_chunk;

typedef struct {
    /* The caller's to set, with the rest at 0. */
    const zic_spec *spec;
    zic_chunk_callback next;
    void *payload;
    int64_t budget; /* chunks are read only once if together they take no more bytes */
    zi_exchange *exchange;
    zi_team *team;

    /* After the survey. The model has no rows, but the basis, totals, counts and digest of all. */
    zi_blocked_rows model;
    zi_reservoir reservoir;
    zic_fit *fit; /* still without parameters */

    /* The rest is private. */
    zi_pool pool, kept_pool, design_pool;
    zi_kept_chunk *kept, **last_kept; /* `last_kept` is NULL once over the budget */
    zi_sketch sketch;
    zi_chunk sample;
    uint64_t layout, digest;
    int64_t chunks, passes;
    double *to_user, *message;
    char stage[32];
} zi_chunked_problem;

/* Free it even after a failure. */
zic_status zi_chunked_problem_survey(zi_chunked_problem *rows, zic_error **error);
void zi_chunked_problem_free(zi_chunked_problem *rows);

zi_problem zi_chunked_problem_pose(zi_chunked_problem *rows);

/* The same with the sums estimated from the reservoirs, which takes no pass. */
zic_status zi_chunked_problem_pose_sample(zi_chunked_problem *rows, zi_problem *problem,
                                          zic_error **error);
