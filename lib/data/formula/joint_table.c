#include "base/random.h"
#include "data/formula/joint.h"
#include "data/table.h"

#include <math.h>

/* Among the recipe's constants: the number of rows that were fitted, and their responses' digest.
 */
static const char fitted_key[] = "stacked rows";

/* `times` copies of an array, end to end; NULL for none. */
static void *repeat(zi_pool *pool, const void *source, int64_t rows, size_t size, int64_t times)
{
    char *copies = source ? zi_pool_alloc_raw(pool, rows * times, size) : NULL;
    for (int64_t k = 0; copies && k < times; k++)
        memcpy(copies + (size_t)(k * rows) * size, source, (size_t)rows * size);
    return copies;
}

static zic_status repeat_columns(const zic_table *table, int64_t times, zic_table *stacked,
                                 zic_error **error)
{
    for (int64_t j = 0; j < table->column_count; j++) {
        zi_column column = table->columns[j];
        column.numbers =
            repeat(&stacked->pool, column.numbers, table->rows, sizeof *column.numbers, times);
        column.levels.codes = repeat(&stacked->pool, column.levels.codes, table->rows,
                                     sizeof *column.levels.codes, times);
        ZI_CHECK(ZI_POOL_STATUS(&stacked->pool, error));
        ZI_CHECK(zi_table_append_scanned(stacked, column, error));
    }
    return ZIC_OK;
}

/* A whole number that a double holds; 0 where the responses are absent. */
static double digest_of(const zi_column *responses, int64_t rows)
{
    uint64_t digest = 0, bits;
    for (int64_t i = 0; responses && i < rows; i++) {
        memcpy(&bits, &responses->numbers[i], sizeof bits);
        digest = zi_mix_bits(digest + 1) ^ (isnan(responses->numbers[i]) ? 1 : bits);
    }
    return (double)(zi_mix_bits(digest) >> 12);
}

/* Other rows than the fitted ones are numbered after them, so that none takes a fitted row's
 * effect. */
static double first_row(const zi_recipe *recipe, double digest)
{
    const zi_levels *fitted = zi_registry_get(&recipe->memory[ZI_CONSTANTS], fitted_key);
    return fitted && fitted->numbers && fitted->count == 2 && fitted->numbers[1] != digest
               ? fitted->numbers[0] + 1
               : 1;
}

/* The columns that say which response and which original row each row is. */
static zic_status add_keys(const zi_node *call, double first, const zic_table *table,
                           zic_table *stacked, zic_error **error)
{
    zi_pool *pool = &stacked->pool;
    const char **labels = ZI_NEW(pool, const char *, call->count);
    int32_t *codes = ZI_NEW_RAW(pool, int32_t, stacked->rows);
    double *numbers = ZI_NEW_RAW(pool, double, stacked->rows);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    int32_t k = 0;
    for (const zi_node *node = call->first; node; node = node->next, k++) {
        labels[k] = zi_pool_string(pool, node->text);
        for (int64_t i = 0; i < table->rows; i++) {
            codes[k * table->rows + i] = k;
            numbers[k * table->rows + i] = first + (double)i;
        }
    }
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_levels levels = {ZI_RESPONSE_COLUMN, call->count, labels, .codes = codes};
    ZI_CHECK(zi_table_append(
        stacked, (zi_column){ZI_RESPONSE_COLUMN, .levels = levels, .stated_factor = true}, error));
    return zi_table_lookup(table, ZI_ROW_COLUMN)
               ? ZIC_OK
               : zi_table_append(stacked, (zi_column){ZI_ROW_COLUMN, numbers}, error);
}

/* New rows need not have the responses. */
static zic_status add_responses(const zi_node *call, const char *name, const zic_table *table,
                                bool learning, zic_table *stacked, zic_error **error)
{
    double *values = ZI_NEW_RAW(&stacked->pool, double, stacked->rows), *next = values;
    ZI_CHECK(ZI_POOL_STATUS(&stacked->pool, error));
    for (const zi_node *node = call->first; node; node = node->next, next += table->rows) {
        const zi_column *found = zi_table_match(table, node->text);
        if (!learning && (found == NULL || found->numbers == NULL))
            return ZIC_OK;
        int64_t column = 0;
        const double *numbers = NULL;
        ZI_CHECK(zic_table_find_column(table, node->text, &column, error));
        ZI_CHECK(zic_table_numbers(table, column, &numbers, error));
        zi_copy(next, numbers, table->rows);
    }
    return zi_table_append(stacked, (zi_column){name, values}, error);
}

static void release(void *table)
{
    zic_table_free(table);
}

zic_status zi_joint_stack(zi_recipe *recipe, const zic_table *table, bool learning, zi_pool *pool,
                          const zic_table **stacked, zic_error **error)
{
    const zi_node *call = recipe->syntax.response;
    const char *name = zi_node_label(pool, call);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    *stacked = table;
    if (zi_table_lookup(table, ZI_RESPONSE_COLUMN)) {
        if (learning && zi_table_lookup(table, name) == NULL)
            return ZI_FAIL(error, ZIC_ERROR_DATA,
                           "mvbind() adds a column `" ZI_RESPONSE_COLUMN
                           "`, and the data has one already; rename it");
        return ZIC_OK;
    }
    zic_table *made = NULL;
    ZI_CHECK(zic_table_new(table->rows * call->count, &made, error));
    zi_pool_defer(pool, release, made);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_table_share(table, &made->pool);
    made->date_order = table->date_order;
    ZI_CHECK(repeat_columns(table, call->count, made, error));
    ZI_CHECK(add_responses(call, name, table, learning, made, error));
    const double fitted[] = {(double)table->rows,
                             digest_of(zi_table_lookup(made, name), made->rows)};
    if (learning)
        ZI_CHECK(zi_recipe_remember(recipe, ZI_CONSTANTS,
                                    &(zi_levels){fitted_key, 2, .numbers = fitted}, error));
    *stacked = made;
    return add_keys(call, first_row(recipe, fitted[1]), table, made, error);
}
