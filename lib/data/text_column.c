/* Columns made from a dictionary of labels. */
#include "data/number.h"
#include "data/table.h"

#include <math.h>
#include <stdlib.h>

/* This many distinct numbers in a text column are not the labels of a few classes. */
enum {
    MANY_NUMBERS = 20
};

typedef struct {
    const char *label;
    double value;
    int32_t code;
} entry;

static int by_value_then_bytes(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    return a->value != b->value ? (a->value > b->value) - (a->value < b->value)
                                : strcmp(a->label, b->label);
}

/* Whether two spellings with one value are one level: 3 and 3.0, but not two long identifiers. */
static bool is_same_level(zi_pool *pool, zi_column *column, const entry *a, const entry *b)
{
    if (a->value != b->value)
        return false;
    if (!zi_number_is_code(a->label) && !zi_number_is_code(b->label))
        return true;
    if (fabs(a->value) < 0x1p53 && column->levels_fault == NULL)
        column->levels_fault = zi_pool_format(
            pool,
            "`%s` has both %s and %s; spell them alike if they are one level, or else read the "
            "column as text (--text, or zic_csv_options_add_text_column)",
            column->name, a->label, b->label);
    return false;
}

void zi_column_set_labels(zi_pool *pool, zi_column *column, const zi_dictionary *distinct,
                          const double *values, int32_t *codes, int64_t rows, zi_level_order order)
{
    zi_pool scratch = {0};
    int64_t bytes = 0, present = 0, count = 0;
    for (int32_t k = 0; k < distinct->count; k++)
        bytes += distinct->keys[k].length + 1;
    entry *entries = ZI_NEW_RAW(&scratch, entry, distinct->count);
    int32_t *level = ZI_NEW_RAW(&scratch, int32_t, (int64_t)distinct->count + 1);
    const char **labels = ZI_NEW_RAW(pool, const char *, distinct->count);
    double *numbers = order == ZI_VALUE_ORDER ? ZI_NEW_RAW(pool, double, distinct->count) : NULL;
    char *text = ZI_NEW_RAW(pool, char, bytes);
    pool->failed |= scratch.failed;
    if (pool->failed)
        goto out;
    *level++ = -1;
    for (int32_t k = 0; k < distinct->count; k++) {
        level[k] = -1;
        if (values == NULL || !isnan(values[k]))
            entries[present++] =
                (entry){distinct->keys[k].bytes, numbers && values ? values[k] : 0, k};
    }
    if (order != ZI_GIVEN_ORDER)
        qsort(entries, (size_t)present, sizeof *entries, by_value_then_bytes);
    for (const entry *e = entries; e < entries + present; e++) {
        if (!numbers || e == entries || !is_same_level(pool, column, e - 1, e)) {
            if (numbers)
                numbers[count] = e->value;
            labels[count++] = text;
            text = stpcpy(text, e->label) + 1;
        }
        level[e->code] = (int32_t)count - 1;
    }
    for (int64_t i = 0; i < rows; i++)
        codes[i] = level[codes[i]];
    column->levels = (zi_levels){column->name, count, labels, numbers, codes};
out:
    zi_pool_free(&scratch);
}

typedef enum {
    WORD,
    AMOUNT, /* such as $12 or 5% */
    NUMBER,
    LABEL_KINDS
} label_kind;

static label_kind kind_of(const char *label)
{
    double value;
    if (zi_number_parse(label, '.', &value) || zi_number_parse(label, ',', &value))
        return NUMBER;
    static const char units[] = "$%\u20AC\u00A3\u00A5";
    size_t length = strspn(label, "0123456789.,+-() $%\u20AC\u00A3\u00A5\u00A0");
    return label[length] == 0 && strpbrk(label, units) && strpbrk(label, "0123456789") ? AMOUNT
                                                                                       : WORD;
}

void zi_column_find_stray(zi_pool *pool, zi_column *column, int64_t rows)
{
    const zi_levels *levels = &column->levels;
    uint8_t *kinds = ZI_NEW_RAW(pool, uint8_t, levels->count);
    if (pool->failed)
        return;
    int64_t distinct[LABEL_KINDS] = {0}, cells[LABEL_KINDS] = {0}, first = -1;
    for (int64_t k = 0; k < levels->count; k++)
        distinct[kinds[k] = (uint8_t)kind_of(levels->labels[k])]++;
    if (distinct[WORD] == levels->count || distinct[NUMBER] == levels->count)
        return;
    for (int64_t i = rows - 1; i >= 0; i--) {
        int32_t code = levels->codes[i];
        if (code >= 0 && (cells[kinds[code]]++, kinds[code] != NUMBER))
            first = i;
    }
    if (cells[NUMBER] + cells[AMOUNT] < cells[WORD] &&
        distinct[NUMBER] < zi_max(MANY_NUMBERS, distinct[WORD]))
        return;
    column->stray = zi_pool_format(
        pool,
        "row %lld: `%s` is \"%s\", which is not a number; correct it, declare it missing "
        "(--missing, or zic_csv_options_add_missing), or write factor(%s) for a factor",
        (long long)first + 1, column->name, levels->labels[levels->codes[first]], column->name);
}
