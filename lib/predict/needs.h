/* What a request needs of each row. A design counts a row as incomplete if it lacks any column of
 * the formula, but a prediction for a typical group needs no group, and none needs a weight. */
#pragma once

#include "predict/inputs.h"
#include "predict/prediction.h"

/* `use` is a ZIC_USE value, and bit k of `parts` says that the request depends on part k. */
typedef struct {
    int32_t use;
    unsigned parts;
} zi_needs;

enum {
    ZI_EVERY_PART = (1 << ZI_DESIGN_PARTS) - 1
};

/* Whether the request reads the column at this mention. */
bool zi_input_is_needed(const zic_prediction *prediction, zi_needs needs, const zi_input *input);

/* The same for any mention of a column. */
bool zi_column_is_needed(const zic_prediction *prediction, zi_needs needs, zi_inputs inputs,
                         const char *name);

/* Gives the prediction's design, or one in `pool` whose rows are incomplete only for want of what
 * is needed. It fails if the table lacks a column of groups that is. */
zic_status zi_design_for_needs(const zic_prediction *prediction, zi_needs needs, zi_pool *pool,
                               const zic_design **design, zic_error **error);
