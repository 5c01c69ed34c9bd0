/* Builds a request, and checks each option as it is set. */
#include "request/request.h"

#include "data/table.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

zic_status zic_request_new(const char *operation, zic_request **request, zic_error **error)
{
    ZI_REQUIRE_POINTER(request);
    *request = NULL;
    ZI_REQUIRE_POINTER(operation);
    const zi_operation *found = NULL;
    ZI_CHECK(zi_operation_find(operation, &found, error));
    *request = zi_pool_new_handle(sizeof **request);
    if (*request == NULL)
        return ZI_OUT_OF_MEMORY(error);
    (*request)->operation = found;
    return ZIC_OK;
}

void zic_request_free(zic_request *request)
{
    if (request)
        zi_pool_free(&request->pool);
}

static const zi_option *find_among(const zi_option *options, const char *name)
{
    for (; options && options->name; options++) {
        size_t k = 0;
        while (name[k] && options->name[k] == (name[k] == '_' ? '-' : name[k]))
            k++;
        if (name[k] == 0 && options->name[k] == 0)
            return options;
    }
    return NULL;
}

static zic_status find_option(const zi_operation *operation, const char *name,
                              const zi_option **option, zic_error **error)
{
    *option = find_among(operation->options, name);
    for (int g = 0; *option == NULL && zi_operation_group(operation, g); g++)
        *option = find_among(zi_operation_group(operation, g)->options, name);
    ZI_REQUIRE(*option, "%s has no option `%s`", operation->name, name);
    return ZIC_OK;
}

static zic_status parse_whole(zi_given *given, zic_error **error)
{
    const zi_option *option = given->option;
    int64_t most = option->most ? option->most : INT32_MAX;
    char *end = NULL;
    errno = 0;
    given->whole = strtoll(given->text, &end, 10);
    ZI_REQUIRE(end > given->text && *end == 0 && errno == 0 && given->whole >= option->least &&
                   given->whole <= most,
               "the option `%s` takes a whole number from %lld to %lld, not \"%s\"", option->name,
               (long long)option->least, (long long)most, given->text);
    return ZIC_OK;
}

static zic_status parse_number(zi_given *given, zic_error **error)
{
    const char *name = given->option->name;
    char *end = NULL;
    given->number = zi_string_to_double(given->text, &end);
    ZI_REQUIRE(end > given->text && *end == 0 && !isnan(given->number),
               "the option `%s` takes a number, not \"%s\"", name, given->text);
    ZI_REQUIRE(given->option->type == ZI_OPTION_NUMBER || (given->number > 0 && given->number < 1),
               "the option `%s` takes a number between 0 and 1, such as 0.95", name);
    return ZIC_OK;
}

static zic_status parse_word(zi_given *given, zic_error **error)
{
    int32_t value = 0;
    zic_error *cause = NULL;
    zic_status status = zic_constant_parse(given->option->kind, given->text, &value, &cause);
    if (status != ZIC_OK)
        zi_error_set(error, status, "the option `%s`: %s", given->option->name,
                     zic_error_message(cause));
    zic_error_free(cause);
    given->whole = value;
    return status;
}

static zic_status parse(zi_given *given, zic_error **error)
{
    switch (given->option->type) {
    case ZI_OPTION_WHOLE:
        return parse_whole(given, error);
    case ZI_OPTION_NUMBER:
    case ZI_OPTION_PROBABILITY:
        return parse_number(given, error);
    case ZI_OPTION_WORD:
        return parse_word(given, error);
    default:
        ZI_REQUIRE(given->option->placeholder || *given->text == 0,
                   "the option `%s` is a switch, and takes no value", given->option->name);
        given->whole = 1;
        return ZIC_OK;
    }
}

static zic_status append(zic_request *request, zi_given given, zic_error **error)
{
    given.text = zi_pool_string(&request->pool, given.text);
    zi_given *kept = zi_pool_copy(&request->pool, &given, 1, sizeof given);
    ZI_CHECK(ZI_POOL_STATUS(&request->pool, error));
    *(request->last ? &request->last->next : &request->first) = kept;
    request->last = kept;
    return ZIC_OK;
}

zic_status zic_request_set(zic_request *request, const char *name, const char *value,
                           zic_error **error)
{
    ZI_REQUIRE_POINTER(request);
    ZI_REQUIRE_POINTER(name);
    ZI_REQUIRE_POINTER(value);
    zi_given given = {.text = value};
    ZI_CHECK(find_option(request->operation, name, &given.option, error));
    ZI_CHECK(parse(&given, error));
    return append(request, given, error);
}

zic_status zic_request_set_table(zic_request *request, const char *name, const zic_table *table,
                                 zic_error **error)
{
    ZI_REQUIRE_POINTER(request);
    ZI_REQUIRE_POINTER(name);
    ZI_REQUIRE_POINTER(table);
    zi_given given = {.table = table};
    ZI_CHECK(find_option(request->operation, name, &given.option, error));
    ZI_REQUIRE(given.option->type == ZI_OPTION_TABLE, "the option `%s` takes no table",
               given.option->name);
    given.text = given.option->name;
    zi_table_share(table, &request->pool);
    return append(request, given, error);
}

void zi_append_model(zi_pool *pool, zi_model_pair **models, int64_t *count, zi_model_pair model)
{
    if (model.fit) {
        ((zic_fit *)model.fit)->shares++;
        zi_pool_defer(pool, zi_release_fit, (void *)model.fit);
    }
    if (model.design)
        zi_design_share(model.design, pool);
    zi_model_pair *longer = ZI_NEW(pool, zi_model_pair, *count + 1);
    if (pool->failed)
        return;
    for (int64_t m = 0; m < *count; m++)
        longer[m] = (*models)[m];
    longer[(*count)++] = model;
    *models = longer;
}

zic_status zic_request_add_model(zic_request *request, const zic_fit *fit, const zic_design *design,
                                 zic_error **error)
{
    ZI_REQUIRE_POINTER(request);
    ZI_REQUIRE(fit || design, "%s: both `fit` and `design` are NULL", __func__);
    zi_append_model(&request->pool, &request->models, &request->model_count,
                    (zi_model_pair){fit, design});
    return ZI_POOL_STATUS(&request->pool, error);
}

zic_status zic_request_set_responses(zic_request *request, const zic_responses *responses,
                                     zic_error **error)
{
    ZI_REQUIRE_POINTER(request);
    ZI_REQUIRE_POINTER(responses);
    request->responses = responses;
    return ZIC_OK;
}

zic_status zic_request_set_progress(zic_request *request, zic_progress_callback callback,
                                    void *payload, zic_error **error)
{
    ZI_REQUIRE_POINTER(request);
    request->progress = callback;
    request->payload = payload;
    return ZIC_OK;
}
