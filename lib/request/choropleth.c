#include "request/choropleth.h"

#include "data/levels.h"
#include "geometry/outlines.h"
#include "tabular/result.h"

/* Sets each row to its area's code among `names`, or -1, and marks the codes that have a row. */
static zic_status locate_rows(int64_t rows, const zi_levels *areas, const zi_levels *names,
                              zi_pool *pool, int32_t *code_of_row, bool *has_row, zic_error **error)
{
    int32_t *found = ZI_NEW(pool, int32_t, areas->count);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    ZI_CHECK(zi_levels_match(names, areas, found, error));
    for (int64_t i = 0; i < rows; i++) {
        code_of_row[i] = areas->codes[i] < 0 ? -1 : found[areas->codes[i]];
        if (code_of_row[i] >= 0)
            has_row[code_of_row[i]] = true;
        else if (areas->codes[i] >= 0)
            return ZI_FAIL(error, ZIC_ERROR_DATA,
                           "area \"%s\" of `%s` is not in `%s` of the outlines",
                           areas->labels[areas->codes[i]], areas->name, names->name);
    }
    return ZIC_OK;
}

/* Adds a column's mean over the rows of each outline's area that have a value. */
static void average_column(const zi_result_column *column, int64_t rows, const int32_t *code_of_row,
                           const zi_levels *names, zic_result *by_outline, zi_pool *pool)
{
    double *sum = ZI_NEW(pool, double, names->count), *count = ZI_NEW(pool, double, names->count);
    double *mean = zi_result_numbers(by_outline, column->name);
    if (pool->failed || mean == NULL)
        return;
    for (int64_t i = 0; i < rows; i++)
        if (code_of_row[i] >= 0 && !isnan(column->numbers[i])) {
            sum[code_of_row[i]] += column->numbers[i];
            count[code_of_row[i]]++;
        }
    for (int64_t k = 0; k < by_outline->rows; k++)
        mean[k] = names->codes[k] < 0 ? NAN : sum[names->codes[k]] / count[names->codes[k]];
}

static void note_empty_areas(const zi_levels *names, const bool *has_row, zic_result *values)
{
    int64_t empty = 0;
    const char *example = NULL;
    for (int64_t k = 0; k < names->count; k++)
        if (!has_row[k] && empty++ == 0)
            example = names->labels[k];
    if (empty > 0)
        zi_result_add_note(values, "There are no rows in %lld of the outlines, such as \"%s\".",
                           (long long)empty, example);
}

zic_status zi_report_choropleth(zic_report *run, const zi_levels *areas, zic_result *values,
                                int64_t first, zic_error **error)
{
    const zic_table *table = NULL;
    zic_result *vertices = NULL;
    zi_levels names;
    ZI_CHECK(zi_given_areas(run, "outlines", &table, error));
    ZI_CHECK(zic_table_outlines(table, &vertices, error));
    zi_report_keep_table(run, "outlines", vertices);
    ZI_CHECK(
        zi_outline_names(table, zi_given_text(run, "area-id"), areas, &run->pool, &names, error));
    int32_t *code_of_row = ZI_NEW(&run->pool, int32_t, values->rows);
    bool *has_row = ZI_NEW(&run->pool, bool, names.count);
    ZI_CHECK(locate_rows(values->rows, areas, &names, &run->pool, code_of_row, has_row, error));
    note_empty_areas(&names, has_row, values);
    zic_result *made = zi_result_new("", table->rows);
    const char **labels = zi_result_strings(made, "area");
    for (int64_t k = 0; labels && k < table->rows; k++)
        labels[k] =
            names.codes[k] < 0 ? NULL : zi_pool_string(&made->pool, names.labels[names.codes[k]]);
    for (int64_t j = first; j < values->column_count; j++)
        average_column(&values->columns[j], values->rows, code_of_row, &names, made, &run->pool);
    run->pool.failed |= values->pool.failed;
    ZI_CHECK(zi_result_deliver(made, ZI_POOL_STATUS(&run->pool, error), &made, error));
    zi_report_keep_table(run, "areas", made);
    return ZIC_OK;
}
