/* The inside of a request for estimated marginal means. */
#pragma once

#include "predict/means/reference_grid.h"

#include <zicount/means.h>

typedef struct {
    const char *column, *value;
} zi_stated_value;

struct zic_means {
    zi_pool pool;
    const zic_prediction *prediction;
    int32_t quantity, adjustment;
    double at;
    const char *by, *within, *control;
    int64_t value_count;
    zi_stated_value *values;
};

/* The means of a request. Its axes are those of `within`, then of `by`, then the other stated ones.
 */
typedef struct {
    zi_reporter reporter; /* free its pool, even after a failure */
    zi_axis *axes;
    int64_t within_count, by_count, axis_count;
    zi_reference_grid grid;
} zi_mean_grid;

zic_status zi_mean_grid_init(zi_mean_grid *self, const zic_means *means, zic_error **error);

/* The label that an axis of `within` or `by` has in a cell. */
const char *zi_mean_grid_label(const zi_mean_grid *self, int64_t axis, int64_t cell);

/* Appends a row to a table, and fills a column for each of the first `count` axes. */
void zi_mean_grid_add_row(const zi_mean_grid *self, int64_t count, int64_t cell,
                          zic_result *result);

/* Says what the means average over and hold fixed. */
void zi_mean_grid_add_notes(const zi_mean_grid *self, zic_result *result);
