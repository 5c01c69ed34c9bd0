/* What the time terms share. Their effects are the values at the distinct fitted times. */
#pragma once

#include "data/formula/term_syntax.h"
#include "terms/field.h"

/* f(time). */
extern const zi_term_syntax zi_time_syntax;

/* The members of zi_term_kind that every time term has. */
#define ZI_TIME_KIND(word, field_code)                                                             \
    .name = (word), .field = &(const zi_field_kind){(field_code), .over_time = true},              \
    .find_limits = zi_field_find_limits, .describe = zi_times_describe, .save = zi_times_save

/* The first member of a time term's data. */
typedef struct {
    int32_t count;
    const double *at; /* ascending */
} zi_times;

/* Completes a term from its times. */
typedef zic_status (*zi_time_builder)(zi_term *term, zi_pool *pool, int32_t part, zi_times times,
                                      zic_error **error);

zic_status zi_times_create(zi_term *term, zi_pool *pool, const zi_latent_statement *statement,
                           int32_t least, zi_time_builder build, zic_error **error);
zic_status zi_times_load(zi_term *term, zi_pool *pool, const json_t *saved, int32_t least,
                         zi_time_builder build, zic_error **error);
json_t *zi_times_save(const zi_term *term);
void zi_times_describe(const zi_term *term, int32_t effect, zi_pool *pool, const char **level,
                       const char **name, int32_t *part);

/* The pattern in which each time is joined to the next `reach`. The caller checks the pool. */
zi_pattern zi_times_band(zi_pool *pool, int32_t count, int32_t reach);

/* The neighbouring pair of fitted times that holds `t`, or is nearest to it: the earlier's index.
 */
int32_t zi_times_interval(const zi_times *times, double t);

/* Fills the weights of a site at time `t`, whose first two indices are set to its interval's ends,
 * and returns its variance given them, at a standard deviation of 1. `hyper` is NULL only at a
 * fitted time. */
typedef double (*zi_time_bridge)(const zi_term *term, const double *hyper, double t, int32_t *index,
                                 double *weight);

/* zi_term_kind's `map`, for sites of `width` effects. */
zic_status zi_times_map(const zi_term *term, const zi_latent_statement *statement,
                        const zic_design *design, const double *hyper, bool all_new, int64_t width,
                        zi_time_bridge bridge, zi_pool *pool, zi_map *map, zic_error **error);
