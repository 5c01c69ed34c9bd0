/* The vectorised steps of prediction. `rows` is always a multiple of ZI_MAX_LANES. */
#pragma once

#include "density/jet.h"

/* The covariance root is taken this many columns at a time. */
enum {
    ZI_ROOT_GROUP = 8
};

/* A dense column of the design: the coefficient that multiplies it, and where the product goes. */
typedef struct {
    int64_t parameter;
    int predictor;
} zi_dense_term;

/* The dense columns and the covariance root R, laid out for `variance`. */
typedef struct {
    int64_t count, first[ZI_PREDICTORS + 1]; /* terms are in order of their predictors */
    zi_dense_term *terms;
    int64_t stride; /* R's rank, rounded up to whole groups */
    int64_t width;  /* the first columns, in whole groups, beyond which the terms have only zeros */
    double *root;   /* `stride` for each parameter */
    int64_t *first_used; /* by group: the terms before this one have only zeros in it */
} zi_dense_terms;

typedef struct {
    /* predictor += X coefficients, where term j has the column x[j]. */
    void (*combine)(int rows, const zi_dense_terms *dense, const double *const *x,
                    const double *coefficients, double (*predictor)[ZI_STRIDE]);
    /* |start + R' g|^2, for the gradient g_j = slope[j's predictor] x[j]. `start` holds a column
     * for each of R's, or is NULL. */
    void (*variance)(int rows, const zi_dense_terms *dense, const double *const *x,
                     const double (*slope)[ZI_STRIDE], const double *start, double *variance);
    /* gradient[j's parameter] += the sum over rows of weight slope[j's predictor] x[j].
     * It leaves out rows of weight 0, which may hold NaN. */
    void (*project)(int rows, const zi_dense_terms *dense, const double *const *x,
                    const double (*slope)[ZI_STRIDE], const double *weight, double *gradient);
    /* Replaces a logarithm and its `slopes` slopes by those of its exponential. */
    void (*exponentiate)(int rows, double *value, double (*slope)[ZI_STRIDE], int slopes);
    /* target += alpha x */
    void (*add_scaled)(int rows, double alpha, const double *x, double *target);
    void (*square_root)(int rows, double *x);
    /* Whether all the predictors are finite. */
    bool (*finite)(int rows, const double (*predictor)[ZI_STRIDE]);
} zi_predictor_ops;

ZI_ISA_DECLARE(zi_predictor_ops, zi_predictor_ops);
