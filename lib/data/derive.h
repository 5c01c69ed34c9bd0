/* Designs made from another on the same rows. Each keeps its parent alive, has the parent's
 * response, weights, trials, geometry and incomplete rows, and is freed by zic_design_free. */
#pragma once

#include "data/design.h"

/* A fixed term of one part. The intercept is not a term. In a design on arrays each column is a
 * term, except a first column of ones. */
typedef struct {
    const char *label;
    int64_t first, width; /* its columns in the part */
    int order;            /* the number of its variables; 0 in a design on arrays */
    const int32_t *variables;
    uint32_t full; /* bit k is set if variable k is a factor with a column for every level */
} zi_fixed_term;

/* Lists a part's terms in column order. The list lives in `pool` and points into the design. */
zic_status zi_design_terms(const zic_design *design, int32_t part, zi_pool *pool,
                           const zi_fixed_term **terms, int64_t *count, zic_error **error);

/* Whether `inner` is marginal to `outer`, as a is to a:b. No term is marginal to itself. */
bool zi_term_is_marginal(const zi_fixed_term *inner, const zi_fixed_term *outer);

/* The hypothesis of a Type III test of a term of a formula: one row for each of its columns,
 * `stride` apart, each with a weight for every column of the part. */
zic_status zi_design_main_effect(const zic_design *design, int32_t part, const zi_fixed_term *term,
                                 double *rows, int64_t stride, zic_error **error);

/* The design with the terms for which keep[part][term] is true, and with every intercept, offset
 * and latent term. It has its own recipe and formula. Give NULL for a part that the model does not
 * use: the formula then leaves it out. */
zic_status zi_design_subset(const zic_design *design, const bool *const keep[ZI_DESIGN_PARTS],
                            zic_design **subset, zic_error **error);

/* If a formula has offsets and no bar, replaces `*design` by one whose zero part has them as
 * covariates, for a hurdle. Longer exposure means fewer zeros, and only the zero part of a hurdle
 * can say so. The new design lives as long as `pool`. */
zic_status zi_design_add_exposure(const zic_design **design, zi_pool *pool, zic_error **error);

/* A column of the table that the fixed terms or trends use. It is categorical if it is text or
 * occurs in factor(column). */
typedef struct {
    const char *name;
    const double *values; /* of each row; NULL if categorical */
    int64_t level_count;
    const char *const *labels; /* the reference level first */
    bool in_part[ZI_DESIGN_PARTS];
    bool in_trend; /* a trend's time depends on it */
} zi_covariate;

/* Lists the covariates of a design from a formula, in order of appearance. */
zic_status zi_design_covariates(const zic_design *design, zi_pool *pool,
                                const zi_covariate **covariates, int64_t *count, zic_error **error);

/* The design with a covariate's values replaced, in offsets, trends and grouped slopes too. Groups,
 * other times and places stay as they were. `values` is borrowed. */
zic_status zi_design_with_values(const zic_design *design, const char *covariate,
                                 const double *values, zic_design **changed, zic_error **error);

/* The same with every row at one level of a categorical covariate. */
zic_status zi_design_with_level(const zic_design *design, const char *covariate, const char *label,
                                zic_design **changed, zic_error **error);
