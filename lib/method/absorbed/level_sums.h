/* What rows add to their levels: the score g, the information H of the levels, and their
 * information C with the coefficients; and the solution of H s = [g C]. */
#pragma once

#include "method/absorbed/levels.h"

/* Column 0 is the score's, and column 1 + j that of working coefficient j. */
typedef struct {
    const zi_absorbed_rows *rows;
    int64_t columns, panel_count, stride;
    zi_lanes *sums, *solution; /* panel after panel */
    zi_schur_solver solver;
    zi_lanes *block; /* scratch */
} zi_level_sums;

/* The solution starts at 0. The caller checks the pool. */
zi_level_sums zi_level_sums_new(zi_pool *pool, const zi_absorbed_rows *rows);

static inline double *zi_level_entry(const zi_level_sums *self, zi_lanes *panels, int64_t level,
                                     int64_t column)
{
    return &panels[column / ZI_PANEL * self->stride + level].lane[column % ZI_PANEL];
}

static inline void zi_add_by_code(int count, const int32_t *codes, const double *x, double *sums)
{
    for (int i = 0; i < count; i++)
        sums[codes[i]] += x[i];
}

/* A block's weighted derivatives in one absorbing predictor. NULL stands for zeros. */
typedef struct {
    const double *score;
    const double *information[ZI_PREDICTORS];
} zi_level_terms;

void zi_level_sums_clear(const zi_level_sums *self);
void zi_level_sums_add(const zi_level_sums *self, int64_t block, int part,
                       const zi_level_terms *terms);

/* Solves from the last solution. */
zic_status zi_level_sums_solve(const zi_level_sums *self, zi_schur_accuracy accuracy, zi_team *team,
                               zic_error **error);

/* After that, fills the square matrix [g C]' H^-1 [g C], of the order panel_count * ZI_PANEL. */
void zi_level_sums_reduce(const zi_level_sums *self, double *product);

/* target[level] += the solution's row times `weights`, which has panel_count records. */
void zi_level_sums_combine(const zi_level_sums *self, const zi_lanes *weights, double *target);
