/* The options that make a spec, and the names of models. */
#include "request/request.h"

#include <strings.h>

static const struct {
    const char *name;
    int32_t family, zeros;
} shorthands[] = {
    {"zip", ZIC_FAMILY_POISSON, ZIC_ZEROS_INFLATED},
    {"zinb", ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED},
    {"zap", ZIC_FAMILY_POISSON, ZIC_ZEROS_HURDLE},
    {"zanb", ZIC_FAMILY_NB, ZIC_ZEROS_HURDLE},
};

static const char *const prefixes[] = {
    [ZIC_ZEROS_INFLATED] = "zi-", [ZIC_ZEROS_HURDLE] = "za-", [ZIC_ZEROS_TRUNCATED] = "zt-"};

zic_status zic_model_parse(const char *name, int32_t *family, int32_t *zeros, zic_error **error)
{
    ZI_REQUIRE_POINTER(name);
    ZI_REQUIRE_POINTER(family);
    ZI_REQUIRE_POINTER(zeros);
    for (int64_t k = 0; k < ZI_LENGTH(shorthands); k++)
        if (strcasecmp(name, shorthands[k].name) == 0) {
            *family = shorthands[k].family;
            *zeros = shorthands[k].zeros;
            return ZIC_OK;
        }
    for (int32_t k = ZIC_ZEROS_INFLATED; k < ZI_LENGTH(prefixes); k++)
        if (strncasecmp(name, prefixes[k], strlen(prefixes[k])) == 0) {
            *zeros = k;
            return zic_choice_parse(ZIC_CHOICE_FAMILY, name + strlen(prefixes[k]), family, error);
        }
    zic_error *cause = NULL;
    zic_status status = zic_choice_parse(ZIC_CHOICE_FAMILY, name, family, &cause);
    if (status != ZIC_OK)
        zi_error_set(error, status, "%s, or the shorthands zip, zinb, zap, zanb",
                     zic_error_message(cause));
    zic_error_free(cause);
    return status;
}

void zi_add_family_help(zi_text *help)
{
    for (int32_t family = 0; zic_choice_name(ZIC_CHOICE_FAMILY, family); family++)
        zi_text_add(help, "%s, ", zic_choice_name(ZIC_CHOICE_FAMILY, family));
}

static zic_status check_method(const zic_report *run, const zi_option *option, zic_error **error)
{
    unsigned chosen = 1U << zi_given_word(run, "method", ZIC_METHOD_AUTO);
    if (option->methods == 0 || (option->methods & chosen))
        return ZIC_OK;
    zi_text suited = {0};
    for (int32_t method = 31; method >= 0; method--)
        if (option->methods & 1U << method)
            zi_text_add(&suited, "%s%s", suited.length ? " or " : "",
                        zic_choice_name(ZIC_CHOICE_METHOD, method));
    zic_status status = suited.failed
                            ? ZI_OUT_OF_MEMORY(error)
                            : ZI_FAIL(error, ZIC_ERROR_ARGUMENT,
                                      "the option `%s` needs the option `method` set to %s",
                                      option->name, suited.data);
    zi_text_free(&suited);
    return status;
}

zic_status zi_new_spec(zic_report *run, int32_t family, int32_t zeros, zic_spec **spec,
                       zic_error **error)
{
    ZI_CHECK(zic_spec_new(family, zeros, spec, error));
    ZI_KEEP(run, spec, *spec);
    ZI_CHECK(zic_spec_set_progress(*spec, run->request->progress, run->request->payload, error));
    for (const zi_given *given = run->request->first; given; given = given->next) {
        const zi_option *option = given->option;
        ZI_CHECK(check_method(run, option, error));
        if (option->set_whole)
            ZI_CHECK(option->set_whole(*spec, (int32_t)given->whole, error));
        if (option->set_number)
            ZI_CHECK(option->set_number(*spec, given->number, error));
        if (option->set_text)
            ZI_CHECK(option->set_text(*spec, given->text, error));
    }
    for (int g = 0; zi_active_group(run, g); g++)
        if (zi_active_group(run, g)->on_spec)
            ZI_CHECK(zi_active_group(run, g)->on_spec(run, *spec, error));
    return ZIC_OK;
}

bool zi_has_trials(const zic_report *run)
{
    const zic_design *design = zi_given_model(run, 0).design;
    const char *formula = zi_has(run, "formula") ? zi_given_text(run, "formula") : "";
    formula += strspn(formula, " \t\n");
    return (design && design->trials.data) || zi_has(run, "trials") ||
           (strncmp(formula, "cbind", 5) == 0 && formula[5 + strspn(formula + 5, " ")] == '(');
}

zic_status zi_chosen_spec(zic_report *run, zic_spec **spec, zic_error **error)
{
    const char *name = zi_given_text(run, "family");
    int32_t family = zi_has_trials(run) ? ZIC_FAMILY_BINOMIAL : ZIC_FAMILY_NB, implied = -1;
    if (name)
        ZI_CHECK(zic_model_parse(name, &family, &implied, error));
    ZI_REQUIRE(!zi_has_trials(run) || zi_family_find(family, ZI_ISA_BASELINE)->needs_trials,
               "the family %s takes no trials; choose binomial, or give an exposure n as "
               "offset(log(n))",
               name);
    int32_t usual = name ? ZIC_ZEROS_NONE : ZIC_ZEROS_INFLATED;
    int32_t zeros = zi_given_word(run, "zeros", implied >= 0 ? implied : usual);
    ZI_REQUIRE(implied < 0 || zeros == implied,
               "the option `family` set to %s contradicts the option `zeros` set to %s", name,
               zi_given_text(run, "zeros"));
    return zi_new_spec(run, family, zeros, spec, error);
}

static zic_status set_threshold(zic_spec *spec, int32_t threshold, zic_error **error)
{
    return zic_spec_set_threshold(spec, threshold, error);
}

const zi_option_group zi_family_options = {
    "Model",
    (const zi_option[]){
        {"family", "NAME",
         "or zip, zinb, zap or zanb, which set the option `zeros` too, as zi-, za- or zt- before a "
         "family does (default: zinb, or with trials the inflated binomial)"},
        {"zeros", "NAME", "none, inflated, hurdle or truncated (default with a family: none)",
         ZI_OPTION_WORD, .kind = "zeros"},
        {"threshold", "K", "move the hurdle, so that the zero part models P(y <= K)",
         ZI_OPTION_WHOLE, .set_whole = set_threshold},
        {NULL}}};

static zic_status set_no_reml(zic_spec *spec, int32_t given, zic_error **error)
{
    return zic_spec_set_reml(spec, !given, error);
}

const zi_option_group zi_method_options = {
    "Estimation",
    (const zi_option[]){
        {"link", "NAME",
         "link of the zero part: logit (default), probit, cloglog, loglog or cauchit",
         ZI_OPTION_WORD, .kind = "link", .set_whole = zic_spec_set_link},
        {"method", "NAME",
         "newton, em, quadrature, laplace, ep, inla or nuts (default: the first of newton, "
         "quadrature, "
         "laplace and ep that suits the model)",
         ZI_OPTION_WORD, .kind = "method", .set_whole = zic_spec_set_method},
        {"penalty", "STRENGTH",
         "0 for plain maximum likelihood, or a ridge on all coefficients, where 1 is weak "
         "(default: a penalty only on a zero part that the rows do not determine)",
         ZI_OPTION_NUMBER, .set_number = zic_spec_set_penalty},
        {"restarts", "N", "further starting points for an inflated fit that looks weak",
         ZI_OPTION_WHOLE, .set_whole = zic_spec_set_restarts},
        {"nodes", "N", "quadrature nodes for each effect (default: until the likelihood is stable)",
         ZI_OPTION_WHOLE, 1, .set_whole = zic_spec_set_nodes},
        {"reml", NULL,
         "estimate variances by restricted maximum likelihood (default with a smooth)",
         .set_whole = zic_spec_set_reml},
        {"no-reml", NULL, "estimate them by maximum likelihood", .set_whole = set_no_reml},
        {"tolerance", "STEP", "end a search once no standardised coefficient would move by more",
         ZI_OPTION_NUMBER, .set_number = zic_spec_set_tolerance},
        {"iteration-limit", "N", "stop a search for a maximum after so many iterations",
         ZI_OPTION_WHOLE, 1, .set_whole = zic_spec_set_iteration_limit},
        {NULL}}};

static zic_status set_seed(zic_report *run, zic_spec *spec, zic_error **error)
{
    return zic_spec_set_seed(spec, (uint64_t)zi_given_whole(run, "seed", 1), error);
}

const zi_option_group zi_running_options = {
    "Running",
    (const zi_option[]){
        {"threads", "N", "the most threads to use (default: one for each processor)",
         ZI_OPTION_WHOLE, .set_whole = zic_spec_set_threads},
        {"seed", "N", "seed of whatever is random (default: 1)", ZI_OPTION_WHOLE, 0, INT64_MAX},
        {NULL}},
    .on_spec = set_seed};
