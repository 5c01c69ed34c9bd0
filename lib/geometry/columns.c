#include "geometry/columns.h"

#include "data/number.h"

bool zi_column_is_named(const zi_column *column, const char *words)
{
    for (size_t length; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (strlen(column->name) == length && zi_equal_but_for_case(column->name, words, length))
            return true;
    }
    return false;
}

const zi_column *zi_table_find_named(const zic_table *table, const char *words)
{
    const zi_column *found = NULL;
    int64_t count = 0;
    for (int64_t j = 0; j < table->column_count; j++)
        if (zi_column_is_named(&table->columns[j], words)) {
            found = &table->columns[j];
            count++;
        }
    return count == 1 ? found : NULL;
}

bool zi_column_counts_rows(const zi_column *column, int64_t rows)
{
    const double *x = column->numbers;
    bool counts = x && rows > 0 && (x[0] == 0 || x[0] == 1);
    for (int64_t i = 1; counts && i < rows; i++)
        counts = x[i] == x[i - 1] + 1;
    return counts;
}

const zi_column *zi_table_skip_row_names(const zic_table *table, int64_t needed)
{
    const zi_column *first = table->columns;
    if (table->column_count <= needed)
        return first;
    /* The last two are what R and pandas call a column without a name when they read it again. */
    bool numbering = zi_column_is_named(first, "id no n row index fid objectid edge knot vertex "
                                               "triangle X ...1") ||
                     strcmp(first->name, "Unnamed: 0") == 0;
    return first + (*first->name == 0 || (numbering && zi_column_counts_rows(first, table->rows)));
}

bool zi_names_are_numbers(const zi_column *columns, int64_t count)
{
    bool of_pandas = true;
    for (int64_t j = 0; j < count; j++) {
        double value;
        if (!zi_number_parse(columns[j].name, '.', &value) &&
            !zi_number_parse(columns[j].name, ',', &value))
            return false;
        of_pandas &= value == (double)j && strlen(columns[j].name) == 1;
    }
    return !of_pandas;
}
