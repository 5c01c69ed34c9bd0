/* Fixed-effect fits to rows that are not all in one memory: chunks, shards, or both.
 *
 * The result is that of zic_fit_new on all the rows together, up to rounding. Every chunk and shard
 * must have the same columns and offsets, and may have no rows. With a formula, build them all from
 * one design by zic_design_like, so that factors and scale() are coded alike. */
#ifndef ZICOUNT_STREAM_H
#define ZICOUNT_STREAM_H

#include <zicount/fit.h>
#include <zicount/table.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Builds the design of a table's rows with the formula, levels and transformations of `pattern`.
 * A level of a factor that the pattern lacks is an error. */
zic_status zic_design_like(const zic_table *table, const zic_design *pattern, zic_design **design,
                           zic_error **error);

/* Sets `*chunk` to chunk number `index`, or to NULL after the last one. Each pass over the rows
 * counts `index` up from 0, and must get the same rows. The design stays the caller's, and is not
 * used once the callback is called again. Return non-zero to end the fit with an error. */
typedef int32_t (*zic_chunk_callback)(void *payload, int64_t index, const zic_design **chunk);

/* Replaces `values` by their sums over all processes, the same on each, as MPI_Allreduce does in
 * place. Return non-zero if that fails. */
typedef int32_t (*zic_allreduce_callback)(void *payload, double *values, int64_t length);

/* The processes that share a fit. All make the same call with the same spec, and each receives the
 * whole fit. If one fails or is cancelled, all return its status and message. */
typedef struct zic_peers zic_peers;

/* Describes process `rank`, counted from 0, of `count`. */
zic_status zic_peers_new(int32_t rank, int32_t count, zic_allreduce_callback allreduce,
                         void *payload, zic_peers **peers, zic_error **error);

/* Releases the description. */
void zic_peers_free(zic_peers *peers);

/* Fits the rows that a callback yields, in memory that does not grow with their number. There must
 * be at least one chunk. `peers` is NULL for a single process. */
zic_status zic_fit_from_chunks(const zic_spec *spec, zic_chunk_callback next, void *payload,
                               const zic_peers *peers, zic_fit **fit, zic_error **error);

/* Fits the rows of all the peers, of which this process holds `shard`. A process that could not
 * build its shard or spec still calls, without it, so that the others end too. */
zic_status zic_fit_from_shard(const zic_spec *spec, const zic_design *shard, const zic_peers *peers,
                              zic_fit **fit, zic_error **error);

#ifdef __cplusplus
}
#endif

#endif
