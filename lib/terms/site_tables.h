/* Maps one row at a time in a time that does not grow with the levels, as a field's own map does.
 * Each field of areas or times is mapped once, at all of its fitted levels, and then looked up. */
#pragma once

#include "terms/terms.h"

typedef struct zi_site_tables zi_site_tables;

/* `design` is that of a tape (data/formula/tape.h), so the last of any levels is the unseen one. */
zic_status zi_site_tables_new(zi_pool *pool, const zi_terms *terms, const zic_design *design,
                              const double *hyper, const zi_site_tables **tables,
                              zic_error **error);

/* As zi_terms_map, for the row that the design now has. Where it is looked up, a term's columns are
 * those at the tables' own hyperparameters. */
zic_status zi_site_tables_map(const zi_site_tables *tables, const zic_design *design,
                              const double *hyper, const zi_mapping *mappings, zi_pool *pool,
                              zi_map *map, zic_error **error);
