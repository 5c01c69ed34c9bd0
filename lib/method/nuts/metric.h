/* The sampler's metric, as the linear map x = centre + S q from coordinates q in which the density
 * is near the standard normal. S is full in its leading block and diagonal in the rest. */
#pragma once

#include "base/pool.h"
#include "simd/columns.h"

/* A density to sample, for one thread. */
typedef struct {
    int64_t size, dense; /* the first `dense` coordinates get the full block */
    void *context;
    /* The log density up to a constant, and its gradient. Any value that is not finite rejects. */
    double (*evaluate)(void *context, const double *x, double *gradient);
} zi_density;

/* Vectors of either kind of coordinate have `padded` elements, and 0 in the padding. */
typedef struct {
    zi_density density;
    const zi_column_ops *ops;
    int padded;
    int64_t evaluations;
    /* The rest is private. */
    double *centre, *root, *scale, *x, *gradient;
    int64_t observed, adapted; /* draws in this window, and the side of the block that adapts */
    struct {
        double *mean, *squares, *products;
    } moments[2];
    double *gap, *work;
} zi_metric;

/* The caller checks the pool. */
void zi_metric_init(zi_metric *metric, zi_pool *pool, const zi_density *density);

/* Starts from a normal approximation: the leading block has the mean `centre` and the covariance
 * root root', and the rest is standard. */
void zi_metric_reset(zi_metric *metric, const double *centre, const double *root);

/* The x of `q`, valid until the metric's next call. */
const double *zi_metric_map(zi_metric *metric, const double *q);

/* The log density at `q`, or minus infinity, and its gradient in q. */
double zi_metric_evaluate(zi_metric *metric, const double *q, double *gradient);

/* Adds a draw and its gradient to the window. */
void zi_metric_observe(zi_metric *metric, const double *q, const double *gradient);

/* Fits the map to the window and starts a new one. `q` becomes the same point's new coordinates. */
zic_status zi_metric_adapt(zi_metric *metric, double *q, zic_error **error);
