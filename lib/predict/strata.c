#include "predict/strata.h"

#include "data/formula/syntax.h"

#include <math.h>

zic_status zi_find_columns(const zic_design *design, const char *names, zi_pool *pool,
                           const zi_column ***columns, int64_t *count, zic_error **error)
{
    *count = 0;
    *columns = ZI_NEW(pool, const zi_column *, names ? (int64_t)strlen(names) + 1 : 0);
    char *rest = names ? zi_pool_string(pool, names) : NULL;
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    /* A column whose own name has a comma can be named alone. */
    const char *separators =
        rest && design->table && zi_table_match(design->table, rest) ? "" : ",";
    while (rest) {
        const char *name = strsep(&rest, separators);
        const zi_column **next = *columns + *count;
        ZI_CHECK(
            zi_design_find_column(design, name + (*count ? strspn(name, " ") : 0), next, error));
        for (int64_t k = 0; k < *count; k++)
            ZI_REQUIRE((*columns)[k] != *next, "the column `%s` is named twice", name);
        ++*count;
    }
    return ZIC_OK;
}

zic_status zi_strata_find(zi_strata *strata, int64_t rows, zi_pool *pool, zic_error **error)
{
    strata->count = 1;
    strata->levels = ZI_NEW(pool, zi_levels, strata->column_count);
    double *keys = ZI_NEW(pool, double, strata->column_count ? rows : 0);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_levels joint = {.count = 1};
    for (int64_t c = 0; c < strata->column_count; c++) {
        zi_levels *own = &strata->levels[c];
        ZI_CHECK(zi_levels_of_column(pool, strata->columns[c], rows, own, error));
        for (int64_t i = 0; i < rows; i++) {
            int64_t outer = joint.codes ? joint.codes[i] : 0;
            keys[i] =
                outer < 0 || own->codes[i] < 0 ? NAN : (double)(outer * own->count + own->codes[i]);
        }
        ZI_CHECK(zi_levels_of_column(pool, &(zi_column){.numbers = keys}, rows, &joint, error));
    }
    strata->count = joint.count;
    strata->of_row = joint.codes;
    strata->first_row = ZI_NEW(pool, int64_t, joint.count);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t i = rows - 1; joint.codes && i >= 0; i--)
        if (joint.codes[i] >= 0)
            strata->first_row[joint.codes[i]] = i;
    return ZIC_OK;
}

zic_status zi_design_strata(const zic_design *design, const char *names, zi_pool *pool,
                            zi_strata *strata, zic_error **error)
{
    *strata = (zi_strata){0};
    ZI_CHECK(zi_find_columns(design, names, pool, &strata->columns, &strata->column_count, error));
    ZI_CHECK(zi_strata_find(strata, design->rows, pool, error));
    if (strata->count == 0)
        return ZI_FAIL(error, ZIC_ERROR_DATA, "no row has a value of `%s`", names);
    return ZIC_OK;
}

void zi_result_set_key(zic_result *result, int64_t index, const char *name, const char *label)
{
    static const char *const taken[] = {
        "variable", "contrast", "estimate",    "se",          "lower",    "upper",    "p",
        "total",    "total_se", "total_lower", "total_upper", "observed", "expected", "exceedance"};
    if (result == NULL || result->pool.failed)
        return;
    for (int k = 0; result->rows == 1 && name && k < ZI_LENGTH(taken); k++)
        name = strcmp(taken[k], name) ? name : zi_pool_join(&result->pool, "by_", name, "");
    if (result->rows > 1 || (name && zi_result_add_column(result, name, ZIC_CELL_TEXT)))
        zi_result_set_text(result, result->columns[index].name, label);
}

void zi_strata_add_row(const zi_strata *strata, int64_t stratum, zic_result *result)
{
    zi_result_add_row(result);
    for (int64_t c = 0; c < strata->column_count; c++) {
        const zi_levels *levels = &strata->levels[c];
        zi_result_set_key(result, c, strata->columns[c]->name,
                          levels->labels[levels->codes[strata->first_row[stratum]]]);
    }
}
