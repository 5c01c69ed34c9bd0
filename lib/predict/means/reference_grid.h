/* A reference grid: rows that cross chosen values of a formula's columns. */
#pragma once

#include "data/derive.h"
#include "predict/average.h"
#include "predict/needs.h"
#include "predict/strata.h"

/* The values that a grid gives one column. */
typedef struct {
    const zi_column *column; /* the data's */
    int64_t count;
    const char *const *labels;
    const double *numbers; /* NULL if the values are levels, not amounts */
} zi_axis;

/* What the grids for one prediction share. */
typedef struct {
    zi_pool *pool;
    const zic_prediction *prediction;
    zi_needs needs;
    const zic_design *design; /* for those needs */
    zi_inputs inputs;
    const zi_covariate *covariates;
    int64_t covariate_count;
    double *weights; /* of the design's rows; 0 in those that are not complete */
} zi_grid_source;

zic_status zi_grid_source_init(zi_grid_source *source, const zic_prediction *prediction,
                               zi_pool *pool, zic_error **error);

/* Fails unless predictions depend on a column that a caller has named. */
zic_status zi_grid_check_column(const zi_grid_source *source, const zi_column *column,
                                zic_error **error);

/* A factor's fitted levels, or the distinct values of any other column in the complete rows. */
zic_status zi_axis_of_levels(const zi_grid_source *source, const zi_column *column, zi_axis *axis,
                             zic_error **error);

/* An axis of numbers, which are borrowed. The caller checks the pool. */
zi_axis zi_axis_of_numbers(const zi_column *column, const double *numbers, int64_t count,
                           zi_pool *pool);

/* An axis of values as a caller wrote them. */
zic_status zi_axis_of_texts(const zi_grid_source *source, const zi_column *column,
                            const char *const *texts, int64_t count, zi_axis *axis,
                            zic_error **error);

typedef struct {
    /* Stated axes. The first `by_count` make the cells, the last of them running fastest. */
    const zi_axis *axes;
    int64_t axis_count, by_count;
    /* If not 0, a cell with more points than this takes an even sample of so many, a prime. */
    int64_t most_points;
} zi_grid_request;

typedef struct {
    int64_t cell_count;
    zi_sums *sums;
    const char *averaged, *held; /* in words; NULL where there is no such column */
    bool sampled;
} zi_reference_grid;

/* Builds the grid in `pool`, and averages the quantity in each of its cells. */
zic_status zi_reference_grid_average(const zi_grid_source *source, zi_grid_request request,
                                     int32_t quantity, double at, zi_pool *pool,
                                     zi_reference_grid *grid, zic_error **error);

/* One cell's mean, with its arrays in `pool`. It is NaN unless all its points have a value. */
zic_status zi_reference_grid_mean(const zi_reference_grid *grid, int64_t cell, zi_pool *pool,
                                  zi_average *mean, zic_error **error);
