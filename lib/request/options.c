/* Reads the options and inputs of the request that is running. */
#include "request/request.h"

#include "data/table.h"

static const zi_given *last_given(const zic_report *run, const char *option)
{
    const zi_given *last = NULL;
    for (const zi_given *given = run->request->first; given; given = given->next)
        if (strcmp(given->option->name, option) == 0)
            last = given;
    return last;
}

bool zi_has(const zic_report *run, const char *option)
{
    return last_given(run, option) != NULL;
}

const char *zi_given_text(const zic_report *run, const char *option)
{
    const zi_given *given = last_given(run, option);
    return given ? given->text : NULL;
}

const char *zi_repeated(const zic_report *run, const char *option, int64_t index)
{
    for (const zi_given *given = run->request->first; given; given = given->next)
        if (strcmp(given->option->name, option) == 0 && index-- == 0)
            return given->text;
    return NULL;
}

int64_t zi_given_whole(const zic_report *run, const char *option, int64_t absent)
{
    const zi_given *given = last_given(run, option);
    return given ? given->whole : absent;
}

int32_t zi_given_word(const zic_report *run, const char *option, int32_t absent)
{
    return (int32_t)zi_given_whole(run, option, absent);
}

double zi_given_number(const zic_report *run, const char *option, double absent)
{
    const zi_given *given = last_given(run, option);
    return given ? given->number : absent;
}

double zi_given_level(const zic_report *run)
{
    return zi_given_number(run, "level", ZI_USUAL_LEVEL);
}

zic_status zi_given_areas(zic_report *run, const char *option, const zic_table **table,
                          zic_error **error)
{
    const zi_given *given = last_given(run, option);
    zic_table *read = NULL;
    if (given && given->table == NULL)
        ZI_CHECK(zic_table_read_areas(given->text, &read, error));
    if (read == NULL)
        return zi_given_table(run, option, table, error);
    ZI_KEEP(run, table, read);
    *table = read;
    return ZIC_OK;
}

zic_status zi_given_table(zic_report *run, const char *option, const zic_table **table,
                          zic_error **error)
{
    const zi_given *given = last_given(run, option);
    ZI_REQUIRE(given, "%s needs the option `%s`", run->request->operation->name, option);
    if (given->table) {
        *table = given->table;
        zi_table_share(given->table, &run->pool);
        return ZI_POOL_STATUS(&run->pool, error);
    }
    zic_table *read = NULL;
    ZI_CHECK(zic_table_read_csv(given->text, NULL, &read, error));
    ZI_KEEP(run, table, read);
    *table = read;
    return ZIC_OK;
}

zi_model_pair zi_given_model(const zic_report *run, int64_t index)
{
    return index < run->request->model_count ? run->request->models[index] : (zi_model_pair){0};
}

zic_status zi_given_fit(const zic_report *run, const zic_fit **fit, zic_error **error)
{
    *fit = zi_given_model(run, 0).fit;
    ZI_REQUIRE(*fit, "%s needs a fitted model", run->request->operation->name);
    return ZIC_OK;
}

const zic_responses *zi_given_responses(const zic_report *run)
{
    return run->request->responses;
}

const zi_option_group *zi_active_group(const zic_report *run, int index)
{
    return zi_operation_group(run->request->operation, index);
}

zic_status zi_given_codes(zic_report *run, const char *option, int32_t **codes, int64_t *rows,
                          zic_error **error)
{
    int64_t column = 0;
    if (!zi_has(run, option))
        return ZIC_OK;
    ZI_REQUIRE(run->data, "the option `%s` names a column, so it needs the option `data`", option);
    *rows = zic_table_row_count(run->data);
    *codes = ZI_NEW_RAW(&run->pool, int32_t, *rows);
    ZI_CHECK(ZI_POOL_STATUS(&run->pool, error));
    ZI_CHECK(zic_table_find_column(run->data, zi_given_text(run, option), &column, error));
    return zic_table_codes(run->data, column, *codes, *rows, NULL, error);
}
