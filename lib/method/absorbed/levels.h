/* The levels of a model's absorbed factors, joined to its blocked rows.
 *
 * Within each class the rows are in order of the widest factor, so that its levels are read in
 * turn. The columns of a part with absorbed factors hold their residuals on those. */
#pragma once

#include "likelihood/block.h"
#include "result/absorbed.h"

/* Codes past the levels: for a row that says nothing of a part, then for each part's two limits. */
enum {
    ZI_NO_LEVEL,
    ZI_SPARE_LEVELS = 1 + 2 * ZI_DESIGN_PARTS
};

typedef struct {
    zi_absorbed_factor stated;
    int32_t *codes; /* by slot */
} zi_coded_factor;

/* Two factors whose levels meet in the information, and each slot's entry there. */
typedef struct {
    const zi_coded_factor *first, *second;
    int32_t *entries;
} zi_factor_pair;

typedef struct {
    zi_pool pool;
    zi_blocked_rows *model;
    int64_t factor_count, pair_count;
    zi_coded_factor *factors; /* in the order of their levels */
    zi_factor_pair *pairs;
    int32_t size;
    bool absorbs[ZI_PREDICTORS];
    int32_t *states, *keys; /* as in zi_absorbed */
    /* The levels that have rows in each part, and the rank of their indicators. */
    int64_t levels[ZI_DESIGN_PARTS], rank[ZI_DESIGN_PARTS];
    bool exact_rank;
    double rows_at_limit[ZI_DESIGN_PARTS];
    /* Its arrays have room for the spare levels, and for one spare entry. */
    zi_schur_matrix information;
    /* For each level, what was taken from each of the user's columns. */
    double *projections;
} zi_absorbed_rows;

/* Takes the place of zi_blocked_rows_init. Free the pool and the model even after a failure. */
zic_status zi_absorbed_rows_init(zi_absorbed_rows *self, zi_blocked_rows *model,
                                 const zi_response_distribution *law, const zic_design *design,
                                 zi_team *team, zic_error **error);

static inline int32_t zi_limit_code(const zi_absorbed_rows *self, int part, int32_t state)
{
    return self->size + 1 + 2 * part + (state > 0);
}

/* The first factor of a part, whose codes say which rows are at a limit. */
const zi_coded_factor *zi_leading_factor(const zi_absorbed_rows *self, int part);

/* zi_block_rows, with the effects of the levels and of the spare codes added. */
zi_rows zi_absorbed_block(const zi_absorbed_rows *self, int64_t block, const double *x,
                          const double *effects, const zi_count_table *table, zi_block_work *work);

/* Steps of zi_absorbed_rows_init. The first sets the states, and gives the rows of levels at a
 * limit the spare codes. The second replaces the columns by their residuals. */
zic_status zi_find_level_limits(zi_absorbed_rows *self, zic_error **error);
zic_status zi_take_within_levels(zi_absorbed_rows *self, zi_team *team, zic_error **error);
