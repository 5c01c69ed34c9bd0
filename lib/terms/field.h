/* What the time, area and point terms share. Each is a field: one value at every site, which enters
 * one part, and whose first hyperparameter is a standard deviation. */
#pragma once

#include "terms/term.h"

#include <zicount/field.h>

/* zi_term_kind's `field`. */
typedef struct zi_field_kind {
    int32_t code; /* ZIC_FIELD; -1 for a product, which answers with that of its first factor */
    bool over_points;

    /* The kind that it is as the second factor of a product; NULL if it cannot be one. That has a
     * variance of 1 or, if it is a walk, steps of that variance. */
    const zi_term_kind *as_second_factor;

    /* May create the product with iid() as one term, and hand it over. Optional. */
    zic_status (*create_by_group)(zi_term *term, zi_pool *pool,
                                  const zi_latent_statement *statement, const zic_design *design,
                                  zic_error **error);

    /* For a second factor, or such a term: its levels when all the rows are at one time, which is
     * the last fitted one if it is NaN. The caller checks the pool. */
    zi_levels (*levels_at)(const zi_term *term, double time, int64_t rows, zi_pool *pool);
} zi_field_kind;

/* A hyperparameter to declare. It is named "word(label: part)". */
typedef struct {
    const char *word;
    int role; /* this and the rest are as in zi_hyper */
    bool has_distance;
    double start, scale;
    double limit, scan;
    const zi_prior_law *prior;
} zi_field_hyper;

/* A search starts from a standard deviation of 0.6, a typical one on the scale of a log mean. */
#define ZI_FIELD_SD ((zi_field_hyper){"sd", ZI_HYPER_SD, .start = -0.5, .scale = 1})

/* Sets the term's hyperparameters. The caller checks the pool. */
void zi_field_declare(zi_term *term, zi_pool *pool, int32_t part, int64_t count,
                      const zi_field_hyper *hypers);

static inline int32_t zi_field_part(const zi_term *term)
{
    return term->hypers[0].part;
}

/* Sets log_det to NaN and returns true if a hyperparameter is too far out for Q to be computed. */
bool zi_field_rejects(const zi_term *term, const double *hyper, zi_precision *q);

/* Turns Q and its slopes at a standard deviation of 1 into those at exp(hyper[0]). Q has `rank`
 * dimensions that scale, and so do its first `entries` values. */
void zi_field_scale(const zi_term *term, const double *hyper, bool slopes, int64_t entries,
                    int64_t rank, zi_precision *q);

/* Makes a field the slope of the effect's covariate, in whose units its deviation then is. */
zic_status zi_field_make_slope(zi_term *term, zi_pool *pool, const zi_latent_effect *effect,
                               const zic_design *design, zic_error **error);

/* The same, from the covariate's root mean square. The caller checks the pool. */
void zi_field_set_slope_size(zi_term *term, zi_pool *pool, double size);

/* Multiplies each row of a map by a covariate. The caller checks the pool. */
void zi_field_weigh_map(zi_map *map, zi_vector covariate, int64_t rows, zi_pool *pool);

/* The distinct sites of a design's rows. The field at site k is the sum over j of
 * weight[k * width + j] u[index[k * width + j]], plus an independent part of variance[k]. */
typedef struct {
    int64_t count, width;
    int32_t *of_row; /* -1 in incomplete rows */
    int32_t *index;
    double *weight, *variance;
    int32_t *shared; /* by site, a number below `count` for that part; NULL if each has its own */
    /* By site, or NULL: that part is `carry` times the part of the site `previous`, which is -1 for
     * none, plus an innovation. `origin` is the first site of that chain. */
    int32_t *previous, *origin;
    double *carry;
} zi_sites;

/* Allocates all but `of_row`, as zeros. */
zic_status zi_sites_allocate(zi_sites *sites, zi_pool *pool, int64_t count, int64_t width,
                             zic_error **error);

/* Sites that are a factor's levels. */
zic_status zi_sites_of_levels(zi_sites *sites, zi_pool *pool, const zic_design *design,
                              const zi_levels *levels, int64_t width, zic_error **error);

/* Numbers the distinct pairs of two codes by row in order, as `of_row` and `count` of the sites.
 * A row with a negative code gets -1. `example` is set to a row of each pair. */
zic_status zi_sites_of_pairs(zi_sites *sites, zi_pool *pool, int64_t rows, const int32_t *major,
                             const int32_t *minor, int64_t **example, zic_error **error);

/* Does the work of zi_term_kind's `map`. For `all_new` it adds the prior variance of each site's
 * effects, which must be neighbours in Q or independent. */
zic_status zi_sites_map(const zi_sites *sites, const zi_term *term, int64_t rows,
                        const double *hyper, bool all_new, zi_pool *pool, zi_map *map,
                        zic_error **error);

/* Adds the part to a kind's saved object, which may be NULL. */
json_t *zi_field_save(const zi_term *term, json_t *saved);
zic_status zi_field_load_part(const json_t *saved, int32_t *part, zic_error **error);

/* The first factor of a product; any other term itself. */
const zi_term *zi_product_space(const zi_term *term);

/* The second factor of a product; NULL for any other term. */
const zi_term *zi_product_time(const zi_term *term);

/* The kind with a ZIC_FIELD value; NULL if there is none. */
const zi_term_kind *zi_field_kind_find(int32_t code);

/* zi_term_kind's `find_limits`, for any field. */
void zi_field_find_limits(const zi_term *term, zi_limits *limits, zi_pool *pool);

/* The statement of a point field at given places and, for a product, at one time, which is the last
 * fitted one if it is NaN. The caller checks the pool. */
zi_latent_statement zi_field_statement_at(const zi_term *term, int64_t rows, const double *x,
                                          const double *y, double time, zi_pool *pool);

/* The pattern with `extra` more effects that have no neighbours. The caller checks the pool. */
zi_pattern zi_pattern_extended(zi_pool *pool, const zi_pattern *pattern, int32_t extra);

/* A copy of the count and labels of levels. The caller checks the pool. */
zi_levels zi_levels_labels(zi_pool *pool, const zi_levels *levels);

/* zi_field_kind's `levels_at`, for groups with the given labels. */
zi_levels zi_iid_levels_at(const zi_levels *fitted, double time, int64_t rows, zi_pool *pool);
