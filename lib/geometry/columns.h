/* Finds the columns of a table of edges, knots, vertices or triangles. */
#pragma once

#include "data/table.h"

/* Whether a column's name is one of some blank-separated words, in either case. */
bool zi_column_is_named(const zi_column *column, const char *words);

/* The only column whose name is one of the words, or NULL. */
const zi_column *zi_table_find_named(const zic_table *table, const char *words);

/* Whether a column's values rise by 1 from row to row, from 0 or 1. */
bool zi_column_counts_rows(const zi_column *column, int64_t rows);

/* The first column, or the second if the table has more than `needed` and its first holds row
 * names: it has no name, as from R and pandas, or one such as `id`. */
const zi_column *zi_table_skip_row_names(const zic_table *table, int64_t needed);

/* Whether a column's name is a number, which shows that its file has no header. The 0, 1 and so on
 * that pandas gives to an array's columns are no such sign. */
bool zi_names_are_numbers(const zi_column *columns, int64_t count);
