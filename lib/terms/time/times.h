/* What the time terms share. Their effects are the values at distinct fitted times. */
#pragma once

#include "data/formula/term_syntax.h"
#include "terms/field.h"

/* f(time) and f(time | groups). */
#define ZI_TIME_SYNTAX {"time"}, 1, .takes_groups = true, .precedence = 1, .read = zi_times_read

/* The members of zi_term_kind that every time term has. */
#define ZI_TIME_METHODS .find_limits = zi_field_find_limits, .describe = zi_times_describe

/* The first member of a time term's data: one series, or one for each group. */
typedef struct {
    int32_t count;
    const double *at; /* ascending within each series */
    double tolerance; /* a time this near to a fitted one is that time */
    double date_unit; /* in seconds, if the times are dates; otherwise 0 */
    int32_t series_count;
    const int32_t *first;      /* the index of each series's first time, and then `count` */
    const char *const *groups; /* their labels; NULL for a single series */
} zi_times;

zic_status zi_times_read(zi_frame *frame, const zi_node *const *arguments,
                         zi_latent_factor *factor);

/* The times of a statement, of which there must be `least`. Those that nearly coincide become one.
 */
zic_status zi_times_create(zi_times *times, const zi_term *term, zi_pool *pool,
                           const zi_latent_statement *statement, const zic_design *design,
                           int32_t least, zic_error **error);

/* An object to which the kind adds its own members. */
json_t *zi_times_save(const zi_term *term);
zic_status zi_times_load(zi_times *times, int32_t *part, zi_pool *pool, const json_t *saved,
                         int32_t least, zic_error **error);

void zi_times_describe(const zi_term *term, int32_t effect, zi_pool *pool, const char **level,
                       const char **name, int32_t *part);
zi_levels zi_times_levels_at(const zi_term *term, double time, int64_t rows, zi_pool *pool);

/* The pattern in which each time is joined to the next `reach` of its series. The caller checks the
 * pool. */
zi_pattern zi_times_band(zi_pool *pool, const zi_times *times, int32_t reach);

/* The median of the gaps within series; 0 if there are none. The caller checks the pool. */
double zi_times_median_gap(const zi_times *times, zi_pool *pool);

/* The index of the earlier of the neighbouring times of a series that hold `t`, or are nearest. */
int32_t zi_times_interval(const zi_times *times, int32_t series, double t);

/* Fills the weights of a site at time `t`, whose first two indices are set to its interval's ends,
 * and returns its variance given them, at a standard deviation of 1. The ends are equal in a series
 * of one time. `hyper` is NULL only for the rows being fitted. */
typedef double (*zi_time_bridge)(const zi_term *term, const double *hyper, double t, int32_t *index,
                                 double *weight);

/* zi_term_kind's `map`, for sites of `width` effects. An unseen series has the variance sd^2. */
zic_status zi_times_map(const zi_term *term, const zi_latent_statement *statement,
                        const zic_design *design, const double *hyper, bool all_new, int64_t width,
                        zi_time_bridge bridge, zi_pool *pool, zi_map *map, zic_error **error);

/* random_walk.c: the null space of rw2, which is the one column t - centre. The caller checks the
 * pool. */
zi_design_part zi_walk_line(const zi_levels *times, double centre, int64_t rows, zi_pool *pool);
