/* Observed and expected numbers of rows in cells of counts. */
#pragma once

#include "check/given_data.h"
#include "predict/estimate_block.h"

/* Cells that start no higher than this, or hold one count each, are summed from the pmf. */
enum {
    ZI_SHORT_RUN = 256,
    ZI_MOST_CELLS = ZI_MOST_TESTED
};

/* Cell c holds the counts from least[c], which starts at 0, to below the next cell's least. */
typedef struct {
    int64_t count;
    double *least, *observed, *expected;
    double weight_scale; /* what gives sampling weights a mean of 1; 1 for frequencies */
} zi_cells;

/* Sets the frequencies and the scale, on a pass with ZI_PREDICT_OBSERVED. */
zic_status zi_cells_tally(zi_cells *cells, zi_prediction_pass *pass, zic_error **error);

/* Makes cells in `pool` that each expect at least so many rows, and tallies them. */
zic_status zi_cells_choose(zi_cells *cells, zi_prediction_pass *pass, double least_expected,
                           zi_pool *pool, zic_error **error);

void zi_cells_probabilities(const zi_cells *cells, const zi_distribution *distribution,
                            double *probabilities);

/* The same for one row, unless it has the distribution of the row `*held`, whose probabilities are
 * there already. `*held` starts at -1. */
void zi_cells_update(const zi_cells *cells, const zi_kernel *kernel, const zi_rows *rows, int row,
                     int *held, double *probabilities);

/* The cell that holds a count. */
int64_t zi_cells_find(const zi_cells *cells, double y);

/* Starts block->walk, unless the law or the cells are beyond it. */
bool zi_cells_start_walk(const zi_cells *cells, zi_predictors *block, const zi_rows *rows);
