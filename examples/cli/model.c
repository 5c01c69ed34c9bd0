/* The options that make a spec. */
#include "cli.h"

#include <string.h>

static const struct {
    const char *name;
    int32_t family, zeros;
} shorthands[] = {
    {"zip", ZIC_FAMILY_POISSON, ZIC_ZEROS_INFLATED},
    {"zinb", ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED},
    {"zap", ZIC_FAMILY_POISSON, ZIC_ZEROS_HURDLE},
    {"zanb", ZIC_FAMILY_NB, ZIC_ZEROS_HURDLE},
};

void cli_parse_family(const char *name, int32_t *family, int32_t *zeros)
{
    for (size_t i = 0; i < sizeof shorthands / sizeof *shorthands; i++)
        if (strcasecmp(name, shorthands[i].name) == 0) {
            *family = shorthands[i].family;
            *zeros = shorthands[i].zeros;
            return;
        }
    zic_error *error = NULL;
    if (zic_choice_parse(ZIC_CHOICE_FAMILY, name, family, &error) != ZIC_OK)
        cli_fail("%s, or the shorthands zip, zinb, zap, zanb", zic_error_message(error));
}

zic_spec *cli_new_spec(int32_t family, int32_t zeros)
{
    zic_spec *spec = NULL;
    CHECK(zic_spec_new(family, zeros, &spec, &error));
    CHECK(zic_spec_set_progress(spec, cli_progress, NULL, &error));
    for (int g = 0; cli_active_group(g); g++)
        if (cli_active_group(g)->on_spec)
            cli_active_group(g)->on_spec(spec);
    return spec;
}

bool cli_has_trials(const char *formula)
{
    formula += strspn(formula, " \t\n");
    return cli_has("trials") ||
           (strncmp(formula, "cbind", 5) == 0 && formula[5 + strspn(formula + 5, " ")] == '(');
}

zic_spec *cli_chosen_spec(const char *formula)
{
    int32_t family = cli_has_trials(formula) ? ZIC_FAMILY_BINOMIAL : ZIC_FAMILY_NB, implied = -1;
    if (cli_has("family"))
        cli_parse_family(cli_text("family"), &family, &implied);
    if (cli_has_trials(formula) && family != ZIC_FAMILY_BINOMIAL)
        cli_fail("--family %s takes no trials; choose binomial, or give an exposure n as "
                 "offset(log(n))",
                 cli_text("family"));
    int32_t usual = cli_has("family") ? ZIC_ZEROS_NONE : ZIC_ZEROS_INFLATED;
    int32_t zeros = cli_choice("zeros", ZIC_CHOICE_ZEROS, implied >= 0 ? implied : usual);
    if (implied >= 0 && zeros != implied)
        cli_fail("--family %s contradicts --zeros %s", cli_text("family"), cli_text("zeros"));
    return cli_new_spec(family, zeros);
}

static void set_threshold(zic_spec *spec)
{
    CHECK(zic_spec_set_threshold(spec, cli_integer("threshold", 0, 0, INT32_MAX), &error));
}

static char family_help[512];

/* The library knows its families, so a new one needs no line here. */
void cli_write_family_help(void)
{
    const char *name = "";
    for (int32_t family = 0; name; family++) {
        size_t used = strlen(family_help);
        name = zic_choice_name(ZIC_CHOICE_FAMILY, family);
        snprintf(family_help + used, sizeof family_help - used, name ? "%s, " : "%s",
                 name ? name
                      : "or zip, zinb, zap or zanb, which set --zeros too (default: zinb, or with "
                        "trials the inflated binomial)");
    }
}

const cli_group model_group = {
    "Model",
    (const cli_option[]){
        {"family", "NAME", family_help},
        {"zeros", "NAME", "none, inflated, hurdle or truncated (default with a family: none)"},
        {"threshold", "K", "move the hurdle, so that the zero part models P(y <= K)"},
        {NULL}},
    .on_spec = set_threshold};

static void set_method(zic_spec *spec)
{
    CHECK(zic_spec_set_link(spec, cli_choice("link", ZIC_CHOICE_LINK, ZIC_LINK_LOGIT), &error));
    CHECK(zic_spec_set_method(spec, cli_choice("method", ZIC_CHOICE_METHOD, ZIC_METHOD_AUTO),
                              &error));
    if (cli_has("penalty"))
        CHECK(zic_spec_set_penalty(spec, cli_number("penalty", 0), &error));
    CHECK(zic_spec_set_nodes(spec, (int32_t)cli_integer("nodes", 0, 1, INT32_MAX), &error));
    if (cli_has("restarts"))
        CHECK(
            zic_spec_set_restarts(spec, (int32_t)cli_integer("restarts", 0, 0, INT32_MAX), &error));
}

const cli_group method_group = {
    "Estimation",
    (const cli_option[]){
        {"link", "NAME",
         "link of the zero part: logit (default), probit, cloglog, loglog or cauchit"},
        {"method", "NAME",
         "newton, em, quadrature, laplace, inla or nuts (default: the first of newton, quadrature "
         "and laplace that suits the formula)"},
        {"penalty", "STRENGTH",
         "0 for plain maximum likelihood, or a ridge on all coefficients, where 1 is weak "
         "(default: a penalty only on a zero part that the rows do not determine)"},
        {"restarts", "N", "further starting points for an inflated fit that looks weak"},
        {"nodes", "N",
         "quadrature nodes for each effect (default: until the likelihood is stable)"},
        {NULL}},
    .on_spec = set_method};

static void set_threads_and_seed(zic_spec *spec)
{
    CHECK(zic_spec_set_threads(spec, (int32_t)cli_integer("threads", 0, 0, INT32_MAX), &error));
    CHECK(zic_spec_set_seed(spec, (uint64_t)cli_integer("seed", 1, 0, INT64_MAX), &error));
}

const cli_group running_group = {
    "Running",
    (const cli_option[]){
        {"threads", "N", "the most threads to use (default: one for each processor)"},
        {"seed", "N", "seed of whatever is random (default: 1)"},
        {NULL}},
    .on_spec = set_threads_and_seed};
