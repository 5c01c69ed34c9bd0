/* Simulated repeated measures, as a table. */
#pragma once

#include "support.h"

#include <stdbool.h>

/* NB counts with log mean 1 + 0.4 x + u, and structural zeros with log odds -0.8 + 0.6 x + v, where
 * (u, v) belongs to the group. With `hurdle` the counts are truncated instead. */
typedef struct {
    int groups, visits;
    double count_sd, zero_sd, correlation, theta;
    uint64_t seed;
    bool hurdle;
} panel_law;

/* The table's columns. `side` is crossed with `id`, and `region` holds five ids. `trials` is at
 * least y, and `weight` is 1, 2 or 3. */
enum {
    PANEL_Y,
    PANEL_X,
    PANEL_ID,
    PANEL_SIDE,
    PANEL_REGION,
    PANEL_TRIALS,
    PANEL_WEIGHT,
    PANEL_COLUMNS
};

zic_table *panel_new(panel_law law);

const double *panel_column(const zic_table *table, int column);

zic_design *panel_design(const zic_table *table, const char *formula);
