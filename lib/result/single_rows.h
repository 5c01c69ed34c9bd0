/* What lets a fit's effects serve rows that come one at a time: the work that does not depend on
 * the row is done once. One thread's. */
#pragma once

#include "result/fitted_latent.h"

typedef struct zi_single_rows zi_single_rows;

/* A view of a fit, in `pool`, whose latent part has `single_rows` for the design of a tape. */
zic_status zi_fit_for_single_rows(zi_pool *pool, const zic_fit *fit, const zic_design *design,
                                  const zic_fit **view, zic_error **error);

/* As zi_terms_map. */
zic_status zi_single_rows_map(const zi_single_rows *self, const zic_design *design,
                              const double *hyper, const zi_mapping *mappings, zi_pool *pool,
                              zi_map *map, zic_error **error);

/* Sets `target`, which starts as zeros, to the row's Z H^-1 Z'. The first call factorises H. */
zic_status zi_single_rows_error(zi_single_rows *self, const zi_map *map,
                                double target[ZI_DESIGN_PARTS][ZI_DESIGN_PARTS], zic_error **error);
