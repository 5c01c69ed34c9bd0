/* Grouped effects: each level of a factor has `width` effects with covariance L L', and the index
 * of its k-th is level * width + k.
 *
 * For a posterior the hyperparameters are the log standard deviations, then the atanh of canonical
 * partial correlations, column by column. For a maximum they are the entries of L in that order,
 * each row over its covariate's size and of either sign. A variance of 0 or a correlation of 1 is
 * then an ordinary stationary point, which Newton's method reaches at its usual rate.
 *
 * For a maximum, the covariates of one part are also made orthogonal, so that nothing depends on
 * the origin of a slope. For a posterior they are only centred, so that the slopes, and their
 * priors, stay the user's. The term's effects and L belong to the changed covariates; the user's
 * effects are M times them. */
#pragma once

#include "terms/terms.h"

enum {
    ZI_MOST_GROUP_EFFECTS = 32
};

/* A grouped term's `data`. */
typedef struct {
    int32_t width, levels;
    const char *factor, **labels;
    /* By effect. `scale` is 1 over the covariate's root mean square. */
    const char **names;
    int64_t *parts;
    double *scale;
    double *mix; /* M, unit upper triangular and column-major; NULL for the identity */
} zi_grouped;

extern const zi_term_kind zi_grouped_kind;

/* Whether a term is grouped, with the entries of L as its hyperparameters. */
static inline bool zi_term_is_root(const zi_term *term)
{
    return term->kind == &zi_grouped_kind && term->coordinates == ZI_FOR_MAXIMUM;
}

/* The place in L of a hyperparameter. */
void zi_grouped_place(int width, int64_t hyper, int *row, int *column);

/* L, width by width and column-major. `slopes`, if not NULL, gets its derivative in each
 * hyperparameter in turn. */
void zi_grouped_root(const zi_term *term, const double *hyper, double *root, double *slopes);

/* Turns one level's effects into the user's. */
void zi_grouped_to_user(const zi_grouped *self, double *effects);

/* The same for all the effects of all the terms. */
void zi_terms_to_user(const zi_terms *terms, double *effects);

/* sums += weight times the squares of the user's effects. */
void zi_terms_add_squares(const zi_terms *terms, double weight, const double *effects,
                          double *sums);

/* sums += weight times the variances of the user's effects, from the covariance of the terms'. */
void zi_terms_add_variances(const zi_terms *terms, double weight, const zi_pattern *pattern,
                            const double *covariance, double *sums);

/* Effect k's covariate in a row, after mixing. */
double zi_grouped_covariate(const zi_grouped *self, const zi_latent_effect *effects, int k,
                            int64_t row);

/* Sets `scale` and `mix`. */
zic_status zi_grouped_standardise(zi_grouped *self, int coordinates, zi_pool *pool,
                                  const zi_latent_statement *statement, const zic_design *design,
                                  zic_error **error);
