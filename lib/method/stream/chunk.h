/* One of several sets of rows, seen in the coordinates that they all share.
 *
 * A chunk is an ordinary model, standardised and conditioned on its own rows. With M the map from
 * the shared coordinates to its own, it adds M' g and M' H M to the derivatives. A column that is
 * aliased within a chunk need not be so overall, so none is left out. */
#pragma once

#include "likelihood/pass.h"

typedef struct {
    zi_blocked_rows model; /* without rows if the chunk has none to fit */
    /* Square maps to the chunk's coordinates, from the user's and from the shared ones. */
    double *from_user, *from_shared;
} zi_chunk;

/* Free the chunk even after a failure. */
zic_status zi_chunk_init(zi_chunk *chunk, const zi_response_distribution *law,
                         const zic_design *design, zi_team *team, zic_error **error);

void zi_chunk_free(zi_chunk *chunk);

/* About how much memory it holds. */
int64_t zi_chunk_bytes(const zi_chunk *chunk);

/* Adopts the shared coordinates, given the square map from them to the user's. */
void zi_chunk_share(zi_chunk *chunk, const double *to_user);

/* Adds the log-likelihood at the shared `x`, and the derivatives wanted, to `sums`. */
zic_status zi_chunk_add(const zi_chunk *chunk, const double *x, int want, zi_team *team,
                        zi_derivatives *sums, zic_error **error);
