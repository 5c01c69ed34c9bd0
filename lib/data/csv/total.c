/* A spreadsheet's row of totals, which would be fitted as one enormous observation. */
#include "data/csv/csv.h"

#include <math.h>

/* A label that other rows have too is a level, as in "Total hip". */
static bool says_total(const zi_column *column, int64_t row)
{
    static const char *const words[] = {"Total",       "total", "TOTAL", "Grand Total",
                                        "Grand total", "Sum",   "SUM"};
    if (column->numbers || column->levels.codes[row] < 0)
        return false;
    for (int64_t i = 0; i < row; i++)
        if (column->levels.codes[i] == column->levels.codes[row])
            return false;
    const char *label = column->levels.labels[column->levels.codes[row]];
    for (int k = 0; k < ZI_LENGTH(words); k++)
        if (strncmp(label, words[k], strlen(words[k])) == 0 &&
            strchr("s: ", label[strlen(words[k])]))
            return true;
    return false;
}

/* Whether a row is the sum of at least two positive numbers above it. */
static bool is_sum(const zi_column *column, int64_t row)
{
    double sum = 0;
    int64_t positive = 0;
    for (int64_t i = 0; column->numbers && i < row; i++) {
        sum += isnan(column->numbers[i]) ? 0 : column->numbers[i];
        positive += column->numbers[i] > 0;
    }
    return positive >= 2 && fabs(sum - column->numbers[row]) < 1e-9 * sum;
}

zic_status zi_csv_refuse_total(const zic_table *table, const zi_csv_column *sources,
                               zic_error **error)
{
    int64_t last = table->rows - 1;
    const char *labelled = NULL;
    for (int64_t j = 0; last > 0 && j < table->column_count; j++)
        if (!sources[j].forced_text && says_total(&table->columns[j], last))
            labelled = table->columns[j].name;
    for (int64_t j = 0; labelled && j < table->column_count; j++)
        if (is_sum(&table->columns[j], last))
            return ZI_FAIL(
                error, ZIC_ERROR_DATA,
                "row %lld is a total, whose `%s` is the sum of the rows above; remove it or, if it "
                "is an observation, read `%s` as text (--text, or zic_csv_options_add_text_column)",
                (long long)table->rows, table->columns[j].name, labelled);
    return ZIC_OK;
}
