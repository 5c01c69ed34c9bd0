/* The names of enumerated values. */
#include "base/pool.h"
#include "base/text.h"
#include "density/family.h"

enum {
    MOST_VALUES = 32
};

static const struct {
    const char *what, *names[MOST_VALUES];
} choices[] = {
    [ZIC_CHOICE_FAMILY] = {"family", {NULL}},
    [ZIC_CHOICE_ZEROS] = {"zero mechanism", {"none", "inflated", "hurdle", "truncated"}},
    [ZIC_CHOICE_LINK] = {"link", {"logit", "probit", "cloglog", "loglog", "cauchit"}},
    [ZIC_CHOICE_METHOD] = {"method",
                           {"auto", "newton", "em", "quadrature", "laplace", "inla", "nuts"}},
    [ZIC_CHOICE_PART] = {"part", {"count", "zero", "dispersion", "latent"}},
    [ZIC_CHOICE_OUTCOME] = {"outcome", {"converged", "boundary", "not_converged"}},
    [ZIC_CHOICE_FLAG] = {"flag", {"none", "boundary", "separated", "aliased"}},
    [ZIC_CHOICE_FIT_KIND] = {"kind of fit",
                             {"maximum", "sampled_posterior", "approximate_posterior", "given"}},
    [ZIC_CHOICE_STOP] = {"stop code",
                         {"finished", "iteration_limit", "stalled", "saddle", "approximation",
                          "diagnostics", "unrecorded"}},
    [ZIC_CHOICE_NOTE] = {"note code",
                         {"other", "not_converged", "boundary", "separation", "aliased",
                          "not_identified", "unused_terms", "other_maximum", "approximation",
                          "sampler", "estimator", "errors", "weights", "criteria", "selection"}},
};

const char *zic_choice_name(int32_t choice, int32_t value)
{
    if (choice == ZIC_CHOICE_FAMILY) {
        const zi_family *family = zi_family_find(value, ZI_ISA_BASELINE);
        return family ? family->name : NULL;
    }
    bool known = choice >= 0 && choice < ZI_LENGTH(choices) && value >= 0 &&
                 value < ZI_LENGTH(choices[0].names);
    return known ? choices[choice].names[value] : NULL;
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
