#include "analysis/batch/count_matrix.h"

#include <stdlib.h>

enum {
    LEAST_CAPACITY = 4096
};

void zi_count_matrix_add(zi_count_matrix *matrix, int64_t sample, int64_t response, double value)
{
    if (value == 0 || matrix->pool.failed)
        return;
    /* A pool would keep every shorter copy of what may be gigabytes. */
    if (matrix->count == matrix->capacity) {
        int64_t capacity = zi_max(2 * matrix->capacity, LEAST_CAPACITY);
        zi_count_entry *grown = realloc(matrix->entries, (size_t)capacity * sizeof *grown);
        matrix->pool.failed = grown == NULL;
        if (grown == NULL)
            return;
        matrix->entries = grown;
        matrix->capacity = capacity;
    }
    matrix->entries[matrix->count++] = (zi_count_entry){(int32_t)sample, (int32_t)response, value};
}

static zic_status sort_by_response(const zi_count_matrix *matrix, zic_responses *sorted,
                                   zic_error **error)
{
    /* Shifted by one, the cursors end as the starts. */
    int64_t *starts = ZI_NEW(&sorted->pool, int64_t, matrix->responses + 2);
    int32_t *indices = ZI_NEW_RAW(&sorted->pool, int32_t, matrix->count);
    double *values = ZI_NEW_RAW(&sorted->pool, double, matrix->count);
    ZI_CHECK(ZI_POOL_STATUS(&sorted->pool, error));
    for (int64_t k = 0; k < matrix->count; k++)
        starts[matrix->entries[k].response + 2]++;
    for (int64_t j = 0; j < matrix->responses; j++)
        starts[j + 2] += starts[j + 1];
    for (int64_t k = 0; k < matrix->count; k++) {
        int64_t place = starts[matrix->entries[k].response + 1]++;
        indices[place] = matrix->entries[k].sample;
        values[place] = matrix->entries[k].value;
    }
    sorted->starts = starts;
    sorted->indices = indices;
    sorted->values = values;
    return matrix->names ? zic_responses_set_names(sorted, matrix->names, sorted->count, error)
                         : ZIC_OK;
}

static zic_status check_size(const zi_count_matrix *matrix, zic_error **error)
{
    if (matrix->samples->rows == 0)
        return ZI_FAIL(error, ZIC_ERROR_DATA, "the table of samples has no row");
    if (matrix->responses == 0)
        return ZI_FAIL(error, ZIC_ERROR_DATA, "%s has names, but no counts", matrix->source);
    return ZIC_OK;
}

zic_status zi_count_matrix_finish(zi_count_matrix *matrix, zic_status status,
                                  zic_responses **responses, zic_error **error)
{
    zic_responses *made = NULL;
    ZI_TRY(status);
    ZI_TRY(ZI_POOL_STATUS(&matrix->pool, error));
    ZI_TRY(check_size(matrix, error));
    ZI_TRY(zi_responses_new(matrix->samples->rows, matrix->responses, &made, error));
    ZI_TRY(sort_by_response(matrix, made, error));
    *responses = made;
    made = NULL;
out:
    zic_responses_free(made);
    free(matrix->entries);
    zi_pool_free(&matrix->pool);
    return status;
}

zic_status zi_count_matrix_orient(const zi_count_matrix *matrix, int64_t rows, int64_t columns,
                                  bool *in_rows, zic_error **error)
{
    int64_t n = matrix->samples->rows;
    bool stated = matrix->side != ZIC_SAMPLES_AUTO;
    if (!stated && rows == n && columns == n)
        return ZI_FAIL(error, ZIC_ERROR_DATA,
                       "the samples could be the rows or the columns of %s; say which with the "
                       "option `samples-in`",
                       matrix->source);
    *in_rows = stated ? matrix->side == ZIC_SAMPLES_ROWS : rows == n;
    if ((*in_rows ? rows : columns) != n)
        return ZI_FAIL(error, ZIC_ERROR_DATA,
                       "there are %lld samples, but %s does not have that many %s", (long long)n,
                       matrix->source,
                       stated ? zic_constant_name("samples", matrix->side) : "rows or columns");
    return ZIC_OK;
}

/* Each cell of a column as text, or NULL where it is missing. */
static zic_status list_cells(zi_pool *pool, const zic_table *table, int64_t column,
                             const char ***cells, int64_t *distinct, zic_error **error)
{
    zi_levels levels;
    ZI_CHECK(zi_levels_of_column(pool, &table->columns[column], table->rows, &levels, error));
    *cells = ZI_NEW(pool, const char *, table->rows);
    for (int64_t i = 0; *cells && i < table->rows; i++)
        (*cells)[i] = levels.codes[i] >= 0 ? levels.labels[levels.codes[i]] : NULL;
    *distinct = levels.count;
    return ZI_POOL_STATUS(pool, error);
}

zic_status zi_match_samples(zi_count_matrix *matrix, int64_t column, const char *const *labels,
                            int64_t count, int64_t *places, zi_sample_match *match,
                            zic_error **error)
{
    const zic_table *samples = matrix->samples;
    const char **names = NULL;
    int64_t distinct = 0;
    *match = (zi_sample_match){0};
    if (column == 0 || zic_table_column_kind(samples, column) == ZIC_COLUMN_TEXT)
        ZI_CHECK(list_cells(&matrix->pool, samples, column, &names, &distinct, error));
    if (names == NULL || distinct != samples->rows)
        return ZIC_OK;
    zi_dictionary known = {&matrix->pool};
    int64_t *place_of = ZI_NEW(&matrix->pool, int64_t, count);
    for (int64_t k = 0; k < count && !matrix->pool.failed; k++) {
        int32_t before = known.count,
                key = labels[k] ? zi_dictionary_add_string(&known, labels[k]) : -1;
        if (key >= 0)
            place_of[key] = key == before ? k : -1;
    }
    ZI_CHECK(ZI_POOL_STATUS(&matrix->pool, error));
    match->identifies = true;
    for (int64_t i = samples->rows - 1; i >= 0; i--) {
        const char *name = names[i] ? names[i] : "";
        int32_t key = zi_dictionary_find_string(&known, name);
        places[i] = key >= 0 ? place_of[key] : -1;
        match->found += key >= 0;
        match->missing = places[i] < 0 ? name : match->missing;
    }
    return ZIC_OK;
}

/* Sets each sample's row or column by its name, and `matched` unless the samples have no names to
 * go by. `labels` are those of the columns and of the rows, which may have none. */
static zic_status match_by_name(zi_count_matrix *matrix, const zic_table *table,
                                const char **const labels[2], int64_t *places, bool *in_rows,
                                bool *matched, zic_error **error)
{
    const char *culprit = NULL, *culprit_column = NULL;
    for (int64_t column = 0; column < matrix->samples->column_count; column++)
        for (int side = 0; side < 2 && labels[side]; side++) {
            zi_sample_match match;
            ZI_CHECK(zi_match_samples(matrix, column, labels[side],
                                      side ? table->rows : table->column_count, places, &match,
                                      error));
            *in_rows = side;
            *matched = match.identifies && match.missing == NULL;
            if (*matched)
                return ZIC_OK;
            bool is_text = zic_table_column_kind(matrix->samples, column) == ZIC_COLUMN_TEXT;
            if (match.found > 0 || (match.identifies && is_text && culprit == NULL)) {
                culprit = match.missing;
                culprit_column = matrix->samples->columns[column].name;
            }
        }
    if (culprit)
        return ZI_FAIL(
            error, ZIC_ERROR_DATA,
            "the sample \"%s\" of `%s` does not name exactly one row or column of %s; to "
            "take the samples in order, give the option `samples-in`",
            culprit, culprit_column, matrix->source);
    return ZIC_OK;
}

static bool has_row_labels(const zic_table *table, const zic_table *samples)
{
    const char *name = table->columns[0].name;
    return zic_table_column_kind(table, 0) == ZIC_COLUMN_TEXT || *name == 0 ||
           (samples->column_count > 0 && strcmp(name, samples->columns[0].name) == 0);
}

static zic_status take_values(zi_count_matrix *matrix, const zic_table *table,
                              const int64_t *places, bool in_rows, bool labelled, zic_error **error)
{
    int64_t n = matrix->samples->rows;
    matrix->responses = in_rows ? table->column_count - labelled : table->rows;
    for (int64_t k = 0; k < (in_rows ? matrix->responses : n); k++) {
        const double *values = NULL;
        ZI_CHECK(zic_table_numbers(table, in_rows ? k + labelled : places[k], &values, error));
        for (int64_t i = 0; in_rows && i < n; i++)
            zi_count_matrix_add(matrix, i, k, values[places[i]]);
        for (int64_t j = 0; !in_rows && j < table->rows; j++)
            zi_count_matrix_add(matrix, k, j, values[j]);
    }
    return ZIC_OK;
}

zic_status zi_count_matrix_take_table(zi_count_matrix *matrix, const zic_table *table,
                                      zic_error **error)
{
    if (table->column_count == 0)
        return ZI_FAIL(error, ZIC_ERROR_DATA, "%s has no column", matrix->source);
    int64_t n = matrix->samples->rows, *places = ZI_NEW(&matrix->pool, int64_t, n), distinct = 0;
    const char **labels[2] = {ZI_NEW(&matrix->pool, const char *, table->column_count)};
    zi_table_share(table, &matrix->pool);
    ZI_CHECK(ZI_POOL_STATUS(&matrix->pool, error));
    for (int64_t k = 0; k < table->column_count; k++)
        labels[0][k] = table->columns[k].name;
    bool labelled = has_row_labels(table, matrix->samples), in_rows = false, matched = false;
    if (labelled)
        ZI_CHECK(list_cells(&matrix->pool, table, 0, &labels[1], &distinct, error));
    if (matrix->side == ZIC_SAMPLES_AUTO)
        ZI_CHECK(match_by_name(matrix, table, labels, places, &in_rows, &matched, error));
    if (!matched)
        ZI_CHECK(zi_count_matrix_orient(matrix, table->rows, table->column_count - labelled,
                                        &in_rows, error));
    /* Responses down the rows may have numbers for names, in a first column that is no sample. */
    bool named_down = !in_rows;
    for (int64_t i = 0; i < n; i++) {
        places[i] = matched ? places[i] : i + (labelled && !in_rows);
        named_down &= places[i] != 0;
    }
    if (named_down && !labelled)
        ZI_CHECK(list_cells(&matrix->pool, table, 0, &labels[1], &distinct, error));
    matrix->names = in_rows ? labels[0] + labelled : named_down ? labels[1] : NULL;
    return take_values(matrix, table, places, in_rows, labelled, error);
}

zic_status zic_responses_from_table(const zic_table *counts, const zic_table *samples, int32_t side,
                                    zic_responses **responses, zic_error **error)
{
    ZI_REQUIRE_POINTER(responses);
    *responses = NULL;
    ZI_REQUIRE_POINTER(counts);
    ZI_REQUIRE_POINTER(samples);
    ZI_REQUIRE(zic_constant_name("samples", side), "`side` %d is not a ZIC_SAMPLES value", side);
    zi_count_matrix matrix = {"the table of counts", samples, side};
    return zi_count_matrix_finish(&matrix, zi_count_matrix_take_table(&matrix, counts, error),
                                  responses, error);
}
