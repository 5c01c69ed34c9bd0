/* A sampler needs Q at every step, and over points that takes Bessel functions and an inverse. But
 * Q = R(log range) / sd^2, and R is analytic within pi / 2 of the real line. So it is interpolated
 * at Chebyshev points, in pieces that are made when a chain first reaches them. The relative error
 * of u' Q u and of log det Q is about 1e-9. */
#pragma once

#include "latent/latent.h"

/* One thread's. */
typedef struct zi_range_table zi_range_table;

/* A table for each term, which stays empty where it cannot serve. The caller checks the pool. */
zi_range_table *zi_range_tables_new(zi_pool *pool, const zi_terms *terms, const zi_column_ops *ops);

/* Does the work of zi_precisions_update, for the values, log det and their slopes alone. */
zic_status zi_range_tables_update(zi_range_table *tables, zi_precisions *precisions,
                                  const double *hyper, bool slopes, zic_error **error);
