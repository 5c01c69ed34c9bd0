/* Decides what a column holds when its cells are not all plain numbers. */
#include "data/csv/csv.h"
#include "data/number.h"

#include <math.h>

typedef enum {
    PLAIN,
    TEXT,
    LOGICAL,
    NUMBERS
} column_kind;

typedef struct {
    column_kind kind;
    bool has_codes;
    int32_t example[ZI_MARK_SIGNS]; /* the first label with each sign, plus 1 */
} verdict;

static verdict judge(const zi_csv_column *column, const zic_csv_options *options)
{
    verdict found = {column->codes == NULL ? PLAIN : TEXT};
    bool logical = true, numbers = true, any = false;
    for (int32_t k = 0; !column->forced_text && k < column->labels.count; k++) {
        const zi_key *label = &column->labels.keys[k];
        if (zi_csv_is_missing(options, label->bytes, label->length, true))
            continue;
        double value;
        zi_mark_sign sign = zi_csv_mark_sign(label->bytes);
        if (options->decimal && !zi_number_parse(label->bytes, options->decimal, &value))
            found.example[ZI_NOT_A_NUMBER] += found.example[ZI_NOT_A_NUMBER] ? 0 : k + 1;
        numbers &= sign != ZI_NOT_A_NUMBER;
        logical = logical && zi_logical_parse(label->bytes, &value);
        if (!numbers && !logical)
            return found;
        any = true;
        found.has_codes |= zi_number_is_code(label->bytes);
        found.example[sign] += found.example[sign] ? 0 : k + 1;
    }
    if (any)
        found.kind = logical ? LOGICAL : NUMBERS;
    return found;
}

/* The column's decimal mark, or 0 with the label that leaves it open. `usual` is the mark that the
 * file's other numbers show, if any. */
static char choose_mark(const verdict *found, char usual, char delimiter, int32_t *doubtful)
{
    const int32_t *example = found->example;
    *doubtful = (int32_t)zi_max(example[ZI_POINT_MARK], example[ZI_COMMA_MARK]) - 1;
    if (example[ZI_POINT_MARK] && example[ZI_COMMA_MARK])
        return 0;
    if (*doubtful >= 0)
        return example[ZI_POINT_MARK] ? '.' : ',';
    if (usual)
        return usual;
    /* Semicolons go with decimal commas, and other delimiters with decimal points. */
    *doubtful = example[delimiter == ';' ? ZI_MAYBE_POINT : ZI_MAYBE_COMMA] - 1;
    return (char)(*doubtful >= 0 ? 0 : delimiter == ';' ? ',' : '.');
}

static const char *explain_mark(zi_pool *pool, const zi_csv_column *source, const char *name,
                                int32_t doubtful)
{
    int64_t row = 0;
    while (source->codes[row] != doubtful)
        row++;
    return zi_pool_format(pool,
                          "row %lld: `%s` is \"%s\", which leaves the decimal mark in doubt; use "
                          "one mark, and state it by the option `decimal`",
                          (long long)row + 1, name, source->labels.keys[doubtful].bytes);
}

/* Gives a column the value of each label, where `mark` is 0 for logical words. */
static void set_numbers(zic_table *table, zi_pool *scratch, zi_csv_column *source, char mark,
                        bool spelled, const zic_csv_options *options, zi_column *column)
{
    double *values = ZI_NEW_RAW(scratch, double, (int64_t)source->labels.count + 1);
    if (values == NULL)
        return;
    *values++ = NAN;
    for (int32_t k = 0; k < source->labels.count; k++) {
        const zi_key *label = &source->labels.keys[k];
        if (zi_csv_is_missing(options, label->bytes, label->length, true) ||
            !(mark ? zi_number_parse(label->bytes, mark, &values[k])
                   : zi_logical_parse(label->bytes, &values[k])))
            values[k] = NAN;
    }
    for (int64_t i = 0; i < table->rows; i++)
        source->numbers[i] = values[source->codes[i]];
    column->numbers = source->numbers;
    if (spelled)
        zi_column_set_labels(&table->pool, column, &source->labels, values, source->codes,
                             table->rows, ZI_VALUE_ORDER);
}

/* Drops the labels that mean a missing value. */
static void set_text(zic_table *table, zi_pool *scratch, zi_csv_column *source,
                     const zic_csv_options *options, zi_column *column)
{
    double *values = ZI_NEW(scratch, double, source->labels.count);
    if (values == NULL)
        return;
    for (int32_t k = 0; k < source->labels.count; k++) {
        const zi_key *label = &source->labels.keys[k];
        bool declared = zi_dictionary_find(&options->missing, label->bytes, label->length) >= 0;
        if (source->forced_text ? declared || label->length == 0
                                : zi_csv_is_missing(options, label->bytes, label->length, false))
            values[k] = NAN;
    }
    zi_column_set_labels(&table->pool, column, &source->labels, values, source->codes, table->rows,
                         ZI_BYTE_ORDER);
    if (!source->forced_text)
        zi_column_find_stray(&table->pool, column, table->rows);
}

zic_status zi_csv_add_columns(zic_table *table, zi_pool *scratch, zi_csv_column *columns,
                              const zi_csv_layout *layout, const zic_csv_options *options,
                              zic_error **error)
{
    verdict *verdicts = ZI_NEW_RAW(scratch, verdict, layout->columns);
    ZI_CHECK(ZI_POOL_STATUS(scratch, error));
    bool point = layout->shown && layout->decimal == '.';
    bool comma = layout->shown && layout->decimal == ',';
    for (int64_t j = 0; j < layout->columns; j++) {
        verdicts[j] = judge(&columns[j], options);
        point |= verdicts[j].kind == NUMBERS && verdicts[j].example[ZI_POINT_MARK];
        comma |= verdicts[j].kind == NUMBERS && verdicts[j].example[ZI_COMMA_MARK];
    }
    char usual = (char)(point == comma ? 0 : point ? '.' : ',');
    for (int64_t j = 0; j < layout->columns; j++) {
        const verdict *found = &verdicts[j];
        zi_column column = {layout->names[j], found->kind == PLAIN ? columns[j].numbers : NULL};
        column.stated_factor = columns[j].forced_text;
        char mark = 0;
        int32_t doubtful = found->example[ZI_NOT_A_NUMBER] - 1;
        if (found->kind == NUMBERS && doubtful < 0)
            mark =
                (char)(options->decimal ? options->decimal
                                        : choose_mark(found, usual, layout->delimiter, &doubtful));
        if (found->kind == NUMBERS && mark == 0)
            column.stray = explain_mark(&table->pool, &columns[j], column.name, doubtful);
        if (mark || found->kind == LOGICAL)
            set_numbers(table, scratch, &columns[j], mark, found->has_codes || !mark, options,
                        &column);
        else if (found->kind != PLAIN)
            set_text(table, scratch, &columns[j], options, &column);
        ZI_CHECK(ZI_POOL_STATUS(scratch, error));
        ZI_CHECK(zi_table_append(table, column, error));
    }
    return ZIC_OK;
}
