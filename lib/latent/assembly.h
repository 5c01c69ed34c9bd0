/* Where the terms' precisions and the rows' curvatures fall in H = Q + Z' W Z. */
#pragma once

#include "latent/latent.h"

/* Two columns, and their entry of H by slot; or one entry, where neither index varies. */
typedef struct {
    const zi_z_column *first, *second;
    const int32_t *places;
    bool constant;
} zi_z_column_pair;

/* Immutable. Arrays over its pattern have one more entry, which rows without a pair add to. */
typedef struct {
    const zi_latent *latent;
    zi_pattern pattern;
    const int32_t *order;        /* from the terms' own; may be NULL */
    const int32_t **term_places; /* by term, then by the entries of its pattern */
    int64_t pair_count;
    zi_z_column_pair *pairs;
    /* By block: where each run of rows with the same effects ends, if the runs are long; or NULL.
     */
    const int16_t **run_ends;
} zi_assembly;

zic_status zi_assembly_init(zi_assembly *assembly, zi_pool *pool, const zi_latent *latent,
                            zic_error **error);

/* target += v, each of a block's rows at its effect in `column`, whose values are ignored. */
void zi_assembly_scatter(const zi_assembly *assembly, int64_t block, const zi_z_column *column,
                         const double *v, double *target);

/* As zi_latent_add_gradient, and faster where rows come in runs. */
void zi_assembly_add_gradient(const zi_assembly *assembly, int64_t block, int predictor,
                              const double *v, double *gradient);

/* H = Q. */
void zi_assembly_set_prior(const zi_assembly *assembly, const zi_precisions *precisions, double *h);

/* H += Z_a' diag(w) Z_b over a block, and its transpose if the predictors differ. */
void zi_assembly_add_rows(const zi_assembly *assembly, int64_t block, int a, int b, const double *w,
                          double *h);

/* The diagonal of Z_a S Z_b' over a block, padded with zeros. S's extra entry must be 0. */
void zi_assembly_row_covariance(const zi_assembly *assembly, int64_t block, int a, int b,
                                const double *s, double *covariance);
