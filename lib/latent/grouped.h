/* Grouped effects: each level of a factor has `width` effects with covariance L L', and the index
 * of its k-th is level * width + k.
 *
 * For a posterior the hyperparameters are the log standard deviations, then the atanh of canonical
 * partial correlations, column by column. For a maximum they are the entries of L in that order,
 * each row over its covariate's size and of either sign. A variance of 0 or a correlation of 1 is
 * then an ordinary stationary point, which Newton's method reaches at its usual rate. */
#pragma once

#include "latent/term.h"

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
