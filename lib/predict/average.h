/* Weighted sums and averages of a quantity over rows, and comparisons between them. */
#pragma once

#include "linalg/factor.h"
#include "predict/prediction.h"
#include "result/small_sample.h"
#include "tabular/result.h"

/* An estimate and what carries its uncertainty, both linear in the quantity. */
typedef struct {
    double value; /* NaN if the fit cannot estimate one of its rows */
    /* The numbers of rows that were summed, of those that were not, and of those among the latter
     * that the fit cannot estimate. */
    double rows, left_out, inestimable;
    /* Its value at each draw of a posterior. Otherwise its gradient in the parameters, the working
     * hyperparameters and, if any are kept, the latent effects. */
    int64_t count;
    double *terms;
    /* Its gradient in the standard normals behind effects that no data have seen. */
    int64_t unseen_count;
    double *unseen;
    /* The same in those of trends that are held at their forecasts, and so not averaged over. */
    int64_t drift_count;
    double *drift;
    zi_allowance allowance; /* for each unit of the variance that those two give */
    bool unbounded;         /* it is made of moments, whose draws may have no mean */
    bool forecast;          /* some row lies beyond a trend that is held */
    /* If it rests on a diverging coefficient, these replace the delta method's interval. */
    bool at_limit;
    double lower, upper;
} zi_average;

/* What is summed. */
typedef struct {
    int32_t use; /* ZIC_USE_AVERAGES, which divides by the weights' sum, or ZIC_USE_TOTALS */
    int32_t quantity;
    double at;
    const double *scale; /* multiplies each row's quantity; may be NULL */
    /* The sum that each row joins, or a negative number for none. NULL makes one sum of all. */
    const int32_t *cells;
    int64_t cell_count;
    bool
        along_trends; /* leaves out the error of their values between and beyond the fitted times */
} zi_sum_request;

typedef struct zi_sums zi_sums;

/* Sums over the rows of `design`, with their weights. The result lives in `pool`. */
zic_status zi_sums_new(const zic_prediction *prediction, const zic_design *design,
                       zi_sum_request request, zi_pool *pool, zi_sums **sums, zic_error **error);

/* One cell's sum, with its arrays in `pool`. That of a cell without rows is NaN. */
zic_status zi_sums_get(const zi_sums *sums, int64_t cell, zi_pool *pool, zi_average *average,
                       zic_error **error);

/* Turns averages into estimates with errors. It starts as {prediction}; free its pool. */
typedef struct {
    const zic_prediction *prediction;
    zi_pool pool;
    zi_factor *effects;                    /* of H, once an average has needed it */
    const struct zi_schur_inverse *levels; /* the same for absorbed effects */
    double *loadings, *work;
    zi_uncertainty uncertainty; /* of the last estimate that had an error by the delta method */
} zi_reporter;

/* Fills the ZIC_ESTIMATE numbers of an average whose quantity has a ZI_RANGE. */
zic_status zi_average_report(zi_reporter *reporter, const zi_average *average, int32_t range,
                             double *result, zic_error **error);

/* A posterior's `count` draws of an average, each moved by a draw of any unseen effects. */
void zi_average_draws(const zic_prediction *prediction, const zi_average *average, int32_t range,
                      double *draws);

/* The difference or ratio of two averages, with its arrays in `pool`, which the caller checks. */
zi_average zi_average_compare(const zic_fit *fit, const zi_average *first, const zi_average *second,
                              bool ratio, zi_pool *pool);

typedef struct {
    int32_t contrast, range; /* a ZIC_CONTRAST, and the ZI_RANGE of what it compares */
    double level;
} zi_comparison;

/* The same for the contrast of two averages, with a test of no difference. */
zic_status zi_average_report_contrast(zi_reporter *reporter, const zi_average *first,
                                      const zi_average *second, zi_comparison comparison,
                                      double *result, zic_error **error);

/* Checks that a caller's ZIC_CONTRAST suits the quantity. */
zic_status zi_contrast_check(int32_t contrast, int32_t quantity, zic_error **error);

/* Sets the columns estimate, se, lower and upper in the last row of a table. */
void zi_result_set_estimate(zic_result *result, const double *numbers);
