/* The names of the public constants, from a list that the build takes from the headers. */
#include "base/pool.h"
#include "base/text.h"

#include <zicount/zicount.h>

static const struct {
    const char *kind, *name;
    int32_t value;
} constants[] = {
#include "model/constant_list.h"
};

const char *zic_constant_name(const char *kind, int32_t value)
{
    for (int64_t k = 0; kind && k < ZI_LENGTH(constants); k++)
        if (constants[k].value == value && strcmp(constants[k].kind, kind) == 0)
            return constants[k].name;
    return NULL;
}

static bool spells(const char *word, const char *name)
{
    for (; *word && *name; word++, name++)
        if (*name != (*word == '-'                   ? '_'
                      : *word >= 'A' && *word <= 'Z' ? *word - 'A' + 'a'
                                                     : *word))
            return false;
    return *word == *name;
}

zic_status zic_constant_parse(const char *kind, const char *name, int32_t *value, zic_error **error)
{
    ZI_REQUIRE_POINTER(kind);
    ZI_REQUIRE_POINTER(name);
    ZI_REQUIRE_POINTER(value);
    for (int64_t k = 0; k < ZI_LENGTH(constants); k++)
        if (strcmp(constants[k].kind, kind) == 0 && spells(name, constants[k].name)) {
            *value = constants[k].value;
            return ZIC_OK;
        }
    zi_text known = {0};
    for (int64_t k = 0; k < ZI_LENGTH(constants); k++)
        if (strcmp(constants[k].kind, kind) == 0)
            zi_text_add(&known, "%s%s", known.length ? ", " : "", constants[k].name);
    zic_status status =
        known.failed ? ZI_OUT_OF_MEMORY(error)
        : known.length == 0
            ? ZI_FAIL(error, ZIC_ERROR_ARGUMENT, "no constant is of the kind \"%s\"", kind)
            : ZI_FAIL(error, ZIC_ERROR_ARGUMENT, "unknown %s \"%s\"; choose from %s", kind, name,
                      known.data);
    zi_text_free(&known);
    return status;
}
