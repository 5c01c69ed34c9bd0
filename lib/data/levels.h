/* The distinct values of a column, and how the values of two sources are matched. */
#pragma once

#include "data/design.h"
#include "data/dictionary.h"

/* The levels of any column over all its rows, with code -1 for a missing value. Numbers ascend and
 * keep a spelling such as 01001. The result points into `pool` and into the table. */
zic_status zi_levels_of_table(zi_pool *pool, const zic_table *table, int64_t column,
                              zi_levels *levels, zic_error **error);

/* Sets found[k] to the level of `known` that level k of `other` names, or to -1. Only `name`,
 * `count` and `labels` are read. Equal labels match. Failing that, so do spellings of one number,
 * such as 01001 and 1001, unless either side has two spellings of it and so tells them apart. */
zic_status zi_levels_match(const zi_levels *known, const zi_levels *other, int32_t *found,
                           zic_error **error);

/* The same matching for one label or number at a time. */
typedef struct {
    zi_dictionary labels, spellings;
    int32_t *by_label, *by_spelling, *by_number; /* the last two by the spellings' keys */
} zi_level_index;

/* Numbers are dates if `time_unit` is not 0, as in a zi_column. The caller checks the pool. */
zi_level_index zi_level_index_new(zi_pool *pool, const zi_levels *known, int32_t time_unit);

/* Both are negative where no level matches. */
int32_t zi_level_of_label(const zi_level_index *index, const char *label);
int32_t zi_level_of_number(const zi_level_index *index, double number);
