/* The inside of a design. It holds no matrix, only a view of each term's values. */
#pragma once

#include "base/pool.h"

#include <stdatomic.h>
#include <zicount/design.h>
#include <zicount/table.h>

enum {
    ZI_DESIGN_PARTS = 3
};

/* Dense factorisations make more columns than this in one part a matter of hours. */
enum {
    ZI_MAX_COLUMNS = 20000
};

/* Element i is data[i * stride]. `data` is NULL where the vector is absent. */
typedef struct {
    const double *data;
    int64_t stride;
} zi_vector;

static inline double zi_vector_at(zi_vector vector, int64_t row, double absent)
{
    return vector.data ? vector.data[row * vector.stride] : absent;
}

/* Neighbouring columns with at most one non-zero in a row: the row's value (1 if there are no
 * values) in column codes[row], or in none if that is negative. Without codes the width is 1.
 * Equal pointers mean equal columns, which lets the parts of a model share storage. */
typedef struct {
    zi_vector values;
    const int32_t *codes;
    int64_t width;
} zi_column_group;

/* The levels of a grouping factor, an area or a time, and the level of each row. In a design for
 * new data the fitted levels keep their codes, and unseen ones follow them. */
typedef struct {
    const char *name;
    int64_t count;
    const char *const *labels;
    const double *numbers; /* ascending over the fitted levels; NULL if the levels are text */
    const int32_t *codes;  /* may be negative in incomplete rows, and only there */
} zi_levels;

typedef struct {
    bool stated; /* by the user, as opposed to taken by default */
    int64_t width, group_count;
    const zi_column_group *groups;
    const char *const *names;
    zi_vector offset;
    /* The factors of fe(). They have no columns, and stand in for the intercept. */
    int64_t absorbed_count;
    const zi_levels *absorbed;
} zi_design_part;

/* The kind of the terms that a formula writes as (effects | groups). */
#define ZI_GROUPED_KIND_NAME "grouped"

/* One factor of a latent term, such as `id` in (1 | id), or car(area) in car(area):ar1(t). */
typedef struct {
    const char *kind;    /* the name of a zi_term_kind */
    zi_levels levels;    /* of its one variable; for coordinates, only their names */
    zi_vector x, y;      /* for kinds that take coordinates */
    zi_levels groups;    /* g in ar1(t | g); without codes if there is no bar */
    const void *options; /* what else the kind has read from its arguments; may be NULL */
} zi_latent_factor;

/* A latent effect enters one part, multiplied by a covariate (1 if there are no values). */
typedef struct {
    int32_t part;
    const char *name;
    zi_vector values;
} zi_latent_effect;

/* A latent term as the user stated it. Its effects are correlated with each other, so (1 + t || id)
 * is two terms, (1 | a/b) is two, and (1 |p| id) in two parts is one. */
typedef struct {
    const char *label;
    int factor_count, effect_count;
    zi_latent_factor factors[2];
    const zi_latent_effect *effects;
    /* What the term leaves unpenalised, as single columns. Times the first effect's covariate, they
     * are among the last columns of its part. */
    zi_design_part null_space;
    /* The spacing of a term's knots or vertices that an earlier fit asked for; 0 at first. */
    double resolution;
    struct zi_team *team; /* polled while the term is created; may be NULL */
} zi_latent_statement;

/* What turns a table into a design: formula, levels and transformations. Fits share it. */
typedef struct zi_recipe zi_recipe;

struct zic_design {
    zi_pool pool;
    int64_t rows;
    const char *response_name;
    zi_vector response, weights, trials;
    int32_t weight_kind;
    const double *whole_weights; /* the weights, if a caller gave them as ZIC_WEIGHTS_FREQUENCY */
    zi_design_part parts[ZI_DESIGN_PARTS];
    int64_t latent_count;
    const zi_latent_statement *latent;
    /* Says which column of groups new rows lack, whose codes are then arbitrary. May be NULL. */
    const char *without_groups;
    /* Non-zero for rows known to be incomplete, whose values are then arbitrary. May be NULL. */
    const uint8_t *incomplete;
    /* By row: why the model could not take it, or NULL. May itself be NULL. */
    const char *const *refusals;
    /* True once a caller's matrix is in use, whose NaNs `incomplete` does not cover. */
    bool unscanned;
    zi_recipe *recipe;              /* NULL for a design on arrays */
    struct zi_geometry *geometry;   /* graphs, meshes and their options; may be NULL */
    const struct zi_survey *survey; /* how the rows were sampled; may be NULL */
    const zic_table *table;         /* NULL for a design on arrays */
    const struct zi_frame *frame;   /* the formula's variables and terms; NULL without a table */
    /* Owners beyond the first; NULL in a design that no handle owns. The count lies outside, so
     * that one thread may copy the struct while another shares it. */
    atomic_int_fast64_t *sharers;
};

/* A part with an intercept alone. */
extern const zi_design_part zi_intercept_part;

static inline double zi_group_value(const zi_column_group *group, int64_t level, int64_t row)
{
    return group->codes && group->codes[row] != level ? 0 : zi_vector_at(group->values, row, 1);
}

/* The row's weight, or 0 if it has no response. */
static inline double zi_observed_weight(const zic_design *design, int64_t row)
{
    return __builtin_isnan(zi_vector_at(design->response, row, 0))
               ? 0
               : zi_vector_at(design->weights, row, 1);
}

/* Appends a column of one value for each row. The caller checks the pool. */
void zi_design_part_append(zi_design_part *part, zi_pool *pool, const char *name, zi_vector values);

/* The name of a column of a statement's null space in its part. NULL if the pool has failed. */
const char *zi_null_space_name(const zi_latent_statement *statement, int64_t column, zi_pool *pool);

/* Appends the columns of a statement's null space that its part lacks by name. The caller checks
 * the design's pool. */
void zi_design_add_null_space(zic_design *design, const zi_latent_statement *statement);

/* Sets incomplete[i] for row first + i if anything but its response is missing. */
void zi_design_find_incomplete(const zic_design *design, int64_t first, int64_t count,
                               uint8_t *incomplete);

/* Fails unless `kind` is a ZIC_WEIGHTS value. */
zic_status zi_require_weight_kind(int32_t kind, zic_error **error);

/* Fails if weights that were given as ZIC_WEIGHTS_FREQUENCY are not whole numbers. */
zic_status zi_require_whole_frequencies(const zic_design *design, zic_error **error);

/* Keeps a design for as long as `pool` lives. */
void zi_design_share(const zic_design *design, zi_pool *pool);

/* A design that borrows everything from `design` but its formula's terms, for the caller to change.
 * It lives in `pool`, is not to be freed, and must not outlast `design`. NULL if the pool fails. */
zic_design *zi_design_view(const zic_design *design, zi_pool *pool);

/* A view with other counts, one for each row. */
zic_design *zi_design_with_counts(const zic_design *design, const double *counts, zi_pool *pool);

/* Gives a design the response, weights, trials and geometry of a parent, which it keeps alive. */
void zi_design_inherit(zic_design *design, const zic_design *parent);

/* Appends a latent term. The statement is copied, but what it points to must live in the design's
 * pool or be the caller's. Rows with a negative code or a NaN in it become incomplete. */
zic_status zi_design_add_latent(zic_design *design, const zi_latent_statement *statement,
                                zic_error **error);

/* The same, in place of the design's latent term number `term`. */
zic_status zi_design_put_latent(zic_design *design, int64_t term,
                                const zi_latent_statement *statement, zic_error **error);

/* Copies a caller's indices, each negative or below `count`, as levels labelled 0, 1 and so on. */
zic_status zi_design_index_levels(zic_design *design, const char *name, const int32_t *indices,
                                  int64_t stride, int64_t count, zi_levels *levels,
                                  zic_error **error);
