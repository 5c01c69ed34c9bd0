/* The names of enumerated values. */
#include "base/pool.h"
#include "base/text.h"
#include "density/family.h"

enum {
    MOST_VALUES = 32
};

static const struct {
    const char *what, *kind;
} choices[] = {
    [ZIC_CHOICE_FAMILY] = {"family"},          [ZIC_CHOICE_ZEROS] = {"zero mechanism", "zeros"},
    [ZIC_CHOICE_LINK] = {"link", "link"},      [ZIC_CHOICE_METHOD] = {"method", "method"},
    [ZIC_CHOICE_PART] = {"part", "part"},      [ZIC_CHOICE_OUTCOME] = {"outcome", "outcome"},
    [ZIC_CHOICE_FLAG] = {"flag", "flag"},      [ZIC_CHOICE_FIT_KIND] = {"kind of fit", "fit"},
    [ZIC_CHOICE_STOP] = {"stop code", "stop"}, [ZIC_CHOICE_NOTE] = {"note code", "note"},
};

const char *zic_choice_name(int32_t choice, int32_t value)
{
    if (choice == ZIC_CHOICE_FAMILY) {
        const zi_family *family = zi_family_find(value, ZI_ISA_BASELINE);
        return family ? family->name : NULL;
    }
    bool known = choice >= 0 && choice < ZI_LENGTH(choices) && value >= 0;
    return known ? zic_constant_name(choices[choice].kind, value) : NULL;
}

zic_status zic_choice_parse(int32_t choice, const char *name, int32_t *value, zic_error **error)
{
    ZI_REQUIRE_POINTER(name);
    ZI_REQUIRE_POINTER(value);
    ZI_REQUIRE(choice >= 0 && choice < ZI_LENGTH(choices), "`choice` %d is not a ZIC_CHOICE",
               choice);
    for (int32_t i = 0; i < MOST_VALUES; i++)
        if (zic_choice_name(choice, i) && strcmp(zic_choice_name(choice, i), name) == 0) {
            *value = i;
            return ZIC_OK;
        }
    zi_text known = {0};
    for (int32_t i = 0; i < MOST_VALUES; i++)
        if (zic_choice_name(choice, i))
            zi_text_add(&known, "%s%s", known.length ? ", " : "", zic_choice_name(choice, i));
    zic_status status =
        known.failed ? ZI_OUT_OF_MEMORY(error)
                     : ZI_FAIL(error, ZIC_ERROR_ARGUMENT, "unknown %s \"%s\"; choose from %s",
                               choices[choice].what, name, known.data);
    zi_text_free(&known);
    return status;
}
