/* Cells of the CSV files that commands write. */
#pragma once

#include "cli.h"

/* Quotes text where needed, and puts ' before what a spreadsheet would run as a formula. */
void cli_write_text(FILE *file, const char *text);

/* Writes digits that read back as the same double, and NA for NaN. */
void cli_write_number(FILE *file, double x);

/* A cell of a table as text, for the caller to free. */
char *cli_cell(const zic_table *table, int64_t column, int64_t row);

/* Writes a cell of a table. */
void cli_write_cell(FILE *file, const zic_table *table, int64_t column, int64_t row);
