#include "data/levels.h"

#include "data/date.h"
#include "data/number.h"
#include "data/table.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    double value;
    int32_t code;
} distinct_number;

static int by_value(const void *left, const void *right)
{
    const distinct_number *a = left, *b = right;
    return (a->value > b->value) - (a->value < b->value);
}

/* Codes whole numbers in a range not much longer than the column by their distance from the least.
 * Returns the length of that range, or -1 if the numbers are of another kind. */
static int64_t code_by_offset(const double *x, int64_t rows, int32_t *codes, double *least)
{
    double low = INFINITY, high = -INFINITY;
    for (int64_t i = 0; i < rows; i++) {
        low = x[i] < low ? x[i] : low;
        high = x[i] > high ? x[i] : high;
    }
    const double always_short = 256; /* a range whose table costs nothing, however few the rows */
    double longest = fmin(2 * (double)rows + always_short, INT32_MAX - 1);
    if (!(high >= low && high - low < longest && fabs(low) < 0x1p52 && low == rint(low)))
        return -1;
    for (int64_t i = 0; i < rows; i++) {
        codes[i] = isnan(x[i]) ? -1 : (int32_t)(x[i] - low);
        if (codes[i] >= 0 && codes[i] + low != x[i])
            return -1;
    }
    *least = low;
    return (int64_t)(high - low) + 1;
}

/* Gives each row a provisional code below `range`, and lists the codes in use by value. */
static distinct_number *find_distinct(zi_pool *scratch, const double *x, int64_t rows,
                                      int32_t *codes, int64_t *range, int64_t *count)
{
    double least = 0;
    *count = 0;
    *range = code_by_offset(x, rows, codes, &least);
    if (*range >= 0) {
        bool *seen = ZI_NEW(scratch, bool, *range + 1);
        distinct_number *distinct = ZI_NEW_RAW(scratch, distinct_number, zi_min(*range, rows));
        if (scratch->failed)
            return NULL;
        for (int64_t i = 0; i < rows; i++)
            seen[codes[i] + 1] = true;
        for (int32_t k = 0; k < *range; k++)
            if (seen[k + 1])
                distinct[(*count)++] = (distinct_number){least + k, k};
        return distinct;
    }
    zi_dictionary values = {scratch};
    for (int64_t i = 0; i < rows && !scratch->failed; i++) {
        double value = x[i] == 0 ? 0 : x[i];
        codes[i] = isnan(value) ? -1 : zi_dictionary_add(&values, &value, sizeof value);
    }
    distinct_number *distinct = ZI_NEW_RAW(scratch, distinct_number, values.count);
    if (scratch->failed)
        return NULL;
    for (int32_t k = 0; k < values.count; k++) {
        distinct[k].code = k;
        memcpy(&distinct[k].value, values.keys[k].bytes, sizeof(double));
    }
    qsort(distinct, (size_t)values.count, sizeof *distinct, by_value);
    *range = *count = values.count;
    return distinct;
}

zic_status zi_levels_of_column(zi_pool *pool, const zi_column *column, int64_t rows,
                               zi_levels *levels, zic_error **error)
{
    const char *fault = column->fault ? column->fault : column->levels_fault;
    if (fault)
        return ZI_FAIL(error, ZIC_ERROR_DATA, "%s", fault);
    *levels = column->levels;
    if (levels->codes)
        return ZIC_OK;
    zic_status status;
    zi_pool scratch = {0};
    int64_t range = 0, count = 0;
    int32_t *codes = ZI_NEW_RAW(pool, int32_t, rows);
    ZI_TRY(ZI_POOL_STATUS(pool, error));
    const distinct_number *distinct =
        find_distinct(&scratch, column->numbers, rows, codes, &range, &count);
    int32_t *level = ZI_NEW_RAW(&scratch, int32_t, range + 1);
    ZI_TRY(ZI_POOL_STATUS(&scratch, error));
    const char **labels = ZI_NEW_RAW(pool, const char *, count);
    double *numbers = ZI_NEW_RAW(pool, double, count);
    ZI_TRY(ZI_POOL_STATUS(pool, error));
    *level++ = -1;
    for (int32_t k = 0; k < count; k++) {
        level[distinct[k].code] = k;
        numbers[k] = distinct[k].value;
        labels[k] = zi_column_label(pool, column, numbers[k]);
    }
    for (int64_t i = 0; i < rows; i++)
        codes[i] = level[codes[i]];
    *levels = (zi_levels){column->name, count, labels, numbers, codes};
    status = ZI_POOL_STATUS(pool, error);
out:
    zi_pool_free(&scratch);
    return status;
}

/* A dictionary's key: a text, or else the bytes of a number after a NUL, which no text has. */
typedef struct {
    const char *text;
    int64_t length; /* 0 for no key */
    char number[1 + sizeof(double)];
} spelling;

static const char *bytes_of(const spelling *key)
{
    return key->text ? key->text : key->number;
}

static spelling spell_number(double value)
{
    spelling key = {.length = sizeof key.number};
    value = value == 0 ? 0 : value;
    memcpy(key.number + 1, &value, sizeof value);
    return key;
}

/* One spelling for all the labels of a number, and for text that a spreadsheet would run, which is
 * written after an apostrophe. Any other word has none. */
static spelling usual_spelling(const char *label, double *value)
{
    if (!zi_number_parse(label, '.', value) && !zi_logical_parse(label, value)) {
        label += *label == '\'';
        return (spelling){label, *label && strchr("=+-@", *label) ? (int64_t)strlen(label) : 0};
    }
    if (fabs(*value) < 0x1p53 || !zi_number_is_code(label))
        return spell_number(*value);
    label += strspn(label, "0");
    return (spelling){label, (int64_t)strlen(label)};
}

enum {
    NO_LEVEL = -1,
    SEVERAL_LEVELS = -2
};

/* Matches the levels that are still without a match by the number that they spell. */
static void match_numbers(zi_pool *pool, const zi_levels *known, const zi_levels *other,
                          int32_t *found)
{
    const zi_levels *sides[] = {known, other};
    zi_dictionary spellings = {pool};
    int32_t(*owners)[2] = zi_pool_alloc_raw(pool, known->count + other->count, sizeof *owners);
    for (int side = 0; side < 2; side++)
        for (int32_t k = 0; k < sides[side]->count && !pool->failed; k++) {
            double value;
            spelling key = usual_spelling(sides[side]->labels[k], &value);
            int32_t fresh = spellings.count;
            int32_t number =
                key.length ? zi_dictionary_add(&spellings, bytes_of(&key), key.length) : -1;
            if (number == fresh)
                owners[number][0] = owners[number][1] = NO_LEVEL;
            if (number >= 0)
                owners[number][side] = owners[number][side] == NO_LEVEL ? k : SEVERAL_LEVELS;
        }
    for (int32_t number = 0; number < spellings.count; number++)
        if (owners[number][0] >= 0 && owners[number][1] >= 0)
            found[owners[number][1]] = owners[number][0];
}

zic_status zi_levels_match(const zi_levels *known, const zi_levels *other, int32_t *found,
                           zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    zi_dictionary labels = {&pool};
    int32_t *level = ZI_NEW_RAW(&pool, int32_t, known->count);
    for (int32_t k = 0; k < known->count && !pool.failed; k++) {
        int32_t key = zi_dictionary_add_string(&labels, known->labels[k]);
        if (key >= 0)
            level[key] = k;
    }
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    int64_t matched = 0;
    for (int64_t k = 0; k < other->count; k++) {
        int32_t key = zi_dictionary_find_string(&labels, other->labels[k]);
        found[k] = key < 0 ? NO_LEVEL : level[key];
        matched += key >= 0;
    }
    if (matched < other->count)
        match_numbers(&pool, known, other, found);
    status = ZI_POOL_STATUS(&pool, error);
out:
    zi_pool_free(&pool);
    return status;
}

/* A number takes the level that is spelt as its own label, or else the only one that spells it. */
static void index_spelling(zi_level_index *index, const char *label, int32_t level,
                           int32_t time_unit)
{
    double value = NAN, seconds[ZI_DATE_ORDERS];
    spelling key = usual_spelling(label, &value);
    if (time_unit && zi_date_parse(label, seconds))
        key = spell_number(value = seconds[ZIC_DATES_DETECT] / time_unit);
    int32_t fresh = index->spellings.count;
    int32_t k = key.length ? zi_dictionary_add(&index->spellings, bytes_of(&key), key.length) : -1;
    if (k < 0)
        return;
    index->by_spelling[k] = index->by_number[k] = k == fresh ? level : SEVERAL_LEVELS;
    if (k == fresh || key.text)
        return;
    const char *own =
        zi_column_label(index->labels.pool, &(zi_column){.time_unit = time_unit}, value);
    int32_t exact = own ? zi_dictionary_find_string(&index->labels, own) : -1;
    index->by_number[k] = exact < 0 ? SEVERAL_LEVELS : index->by_label[exact];
}

zi_level_index zi_level_index_new(zi_pool *pool, const zi_levels *known, int32_t time_unit)
{
    zi_level_index index = {{pool},
                            {pool},
                            ZI_NEW_RAW(pool, int32_t, known->count),
                            ZI_NEW_RAW(pool, int32_t, known->count),
                            ZI_NEW_RAW(pool, int32_t, known->count)};
    for (int32_t k = 0; k < known->count && !pool->failed; k++) {
        int32_t key = zi_dictionary_add_string(&index.labels, known->labels[k]);
        if (key >= 0) {
            index.by_label[key] = k;
            index_spelling(&index, known->labels[k], k, time_unit);
        }
    }
    return index;
}

static int32_t find_spelling(const zi_level_index *index, const int32_t *levels, spelling key)
{
    int32_t k = key.length ? zi_dictionary_find(&index->spellings, bytes_of(&key), key.length) : -1;
    return k < 0 ? NO_LEVEL : levels[k];
}

int32_t zi_level_of_label(const zi_level_index *index, const char *label)
{
    double value;
    int32_t key = zi_dictionary_find_string(&index->labels, label);
    return key >= 0 ? index->by_label[key]
                    : find_spelling(index, index->by_spelling, usual_spelling(label, &value));
}

int32_t zi_level_of_number(const zi_level_index *index, double number)
{
    return find_spelling(index, index->by_number, spell_number(number));
}
