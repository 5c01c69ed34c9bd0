/* Tables and designs from text, for tests of the data layer. */
#pragma once

#include "support.h"

zic_table *table_from_text(const char *csv);

/* The design keeps its table alive. */
zic_design *design_from_text(const char *csv, const char *formula);

/* A part's column names, joined by blanks, are `expected`. */
void assert_column_names(const zic_design *design, int32_t part, const char *expected);

/* A part's column, printed by %g and joined by blanks, is `expected`. */
void assert_column(const zic_design *design, int32_t part, int64_t column, const char *expected);

/* A table's names and then its rows are `expected`, with | between cells and ; after each row. Text
 * is in single quotes. */
void assert_table(const zic_table *table, const char *expected);
