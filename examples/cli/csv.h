/* Cells of the CSV files that commands write. */
#pragma once

#include "cli.h"

/* Quotes text where needed, and puts ' before what a spreadsheet would run as a formula. */
void cli_write_text(FILE *file, const char *text);

/* Writes digits that read back as the same double, and NA for NaN. */
void cli_write_number(FILE *file, double x);

/* Writes a cell of a table. */
void cli_write_cell(FILE *file, const zic_table *table, int64_t column, int64_t row);
