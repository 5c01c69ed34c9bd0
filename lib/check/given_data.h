/* Tests of fit that are conditional on the latent effects.
 *
 * Let S(y, u) be a sum over rows that has the mean 0 and the variance V0 given the true effects u.
 * A draw of u given the data has the same joint distribution with y as the true u has. So T, the
 * mean of S over such draws, has the mean 0 and the variance
 *
 *     V = V0 - Var(S | y) - D C D',
 *
 * where the last term is what estimating the parameters takes away: D is the derivative of T, and C
 * their covariance. Both are measured draw by draw. NUTS draws the parameters too, so it needs no
 * last term. */
#pragma once

#include "latent/latent.h"
#include "predict/predictors.h"
#include "result/gaussian_draws.h"

/* A pass whose parameters and effects are those of one draw after another. */
typedef struct {
    zi_prediction_pass pass;
    /* Whether the theory holds: the rows are independent given a draw, and any effects were fitted
     * to them. Otherwise the rest is unset. */
    bool applies;
    int64_t count;
    bool vary, move; /* whether draws differ, and whether they take zi_given_data_move */
    /* The rest is private. */
    double *parameters, *effects, *z, *work;
    zi_gaussian_draws *gaussian;
    zi_precisions precisions;
} zi_given_data;

/* Free the pass even after a failure. */
zic_status zi_given_data_init(zi_given_data *self, const zic_prediction *prediction,
                              zic_error **error);

void zi_given_data_select(zi_given_data *self, int64_t draw);

/* Moves the selected draw by ZI_MOVE_STEP times a direction of the parameters. Over all the draws,
 * the directions have the parameters' covariance. */
void zi_given_data_move(zi_given_data *self, int64_t draw);
#define ZI_MOVE_STEP 1e-4

/* Runs the pass at the current draw. */
zic_status zi_given_data_run(zi_given_data *self, zi_visit visit, void *context, zic_error **error);

/* What is gathered of a vector S over the draws. Matrices are lower triangles. */
typedef struct {
    int64_t size, draws;
    double *mean, *scatter, *moves;
    double *null; /* V0, for the caller to fill */
} zi_check_moments;

/* The caller checks the pool. */
zi_check_moments zi_check_moments_new(zi_pool *pool, int64_t size);

/* Adds a draw's S, and its derivative along the draw's move. */
void zi_check_moments_add(zi_check_moments *moments, const double *value, const double *slope);

/* A sum of squares over its `scale` is about chi-square on `df`. */
typedef struct {
    double statistic, df, scale, p;
} zi_chi_square_test;

/* Tests the sum of mean[k]^2 / divisor[k]. It overwrites `null`. */
zic_status zi_check_moments_test(zi_check_moments *moments, const double *divisor, bool fitted_rows,
                                 zi_chi_square_test *test, zic_error **error);

/* Turns a covariance into the eigenvectors of its entries over sqrt(divisor[j] divisor[k]). The
 * eigenvalues are NaN unless it is finite. */
zic_status zi_scaled_eigen(int64_t size, double *covariance, const double *divisor,
                           double *eigenvalues, zic_error **error);

/* Satterthwaite's test of a sum of chi-squares with these weights, whose own sum is known to
 * `weight_df` degrees of freedom. */
zi_chi_square_test zi_weighted_chi_square(double statistic, int64_t size, const double *weights,
                                          double weight_df);

/* The most elements of a tested vector. */
enum {
    ZI_MOST_TESTED = 96
};
