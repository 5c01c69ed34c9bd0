/* The setters of a spec's sampler options and priors. */
#include "base/pool.h"
#include "model/spec.h"
#include "prior/distribution.h"

#include <zicount/inla.h>
#include <zicount/posterior.h>

enum {
    LEAST_WARMUP = 10,
    LEAST_DRAWS = 10,
    MOST_DEPTH = 20
};

#define REQUIRE_RANGE(argument, least, most)                                                       \
    ZI_REQUIRE((argument) >= (least) && (argument) <= (most),                                      \
               "%s: `%s` is %d, but must be from %d to %d", __func__, #argument, argument, least,  \
               most)

zic_status zic_spec_set_chains(zic_spec *spec, int32_t chains, zic_error **error)
{
    ZI_REQUIRE_POINTER(spec);
    REQUIRE_RANGE(chains, 1, ZI_MAX_CHAINS);
    spec->bayes.chains = chains;
    return ZIC_OK;
}

zic_status zic_spec_set_integration(zic_spec *spec, int32_t integration, zic_error **error)
{
    ZI_REQUIRE_POINTER(spec);
    REQUIRE_RANGE(integration, ZIC_INTEGRATION_AUTO, ZIC_INTEGRATION_CCD);
    spec->bayes.integration = integration;
    return ZIC_OK;
}

zic_status zic_spec_set_warmup(zic_spec *spec, int32_t iterations, zic_error **error)
{
    ZI_REQUIRE_POINTER(spec);
    REQUIRE_RANGE(iterations, LEAST_WARMUP, ZI_MAX_ITERATIONS);
    spec->bayes.warmup = iterations;
    return ZIC_OK;
}

zic_status zic_spec_set_draws(zic_spec *spec, int32_t draws, zic_error **error)
{
    ZI_REQUIRE_POINTER(spec);
    REQUIRE_RANGE(draws, LEAST_DRAWS, ZI_MAX_ITERATIONS);
    spec->bayes.draws = draws;
    return ZIC_OK;
}

zic_status zic_spec_set_thin(zic_spec *spec, int32_t thin, zic_error **error)
{
    ZI_REQUIRE_POINTER(spec);
    REQUIRE_RANGE(thin, 1, ZI_MAX_ITERATIONS);
    spec->bayes.thin = thin;
    return ZIC_OK;
}

zic_status zic_spec_set_acceptance(zic_spec *spec, double acceptance, zic_error **error)
{
    ZI_REQUIRE_POINTER(spec);
    ZI_REQUIRE(acceptance > 0 && acceptance < 1, "`acceptance` is %g, but must lie between 0 and 1",
               acceptance);
    spec->bayes.acceptance = acceptance;
    return ZIC_OK;
}

zic_status zic_spec_set_max_depth(zic_spec *spec, int32_t depth, zic_error **error)
{
    ZI_REQUIRE_POINTER(spec);
    REQUIRE_RANGE(depth, 1, MOST_DEPTH);
    spec->bayes.max_depth = depth;
    return ZIC_OK;
}

enum {
    ON_LINE = 1 << ZIC_PRIOR_NORMAL | 1 << ZIC_PRIOR_STUDENT_T,
    ON_POSITIVE = ON_LINE | 1 << ZIC_PRIOR_EXPONENTIAL | 1 << ZIC_PRIOR_GAMMA | 1 << ZIC_PRIOR_PC
};

static const char on_positive[] = "normal, student_t, their half forms, exponential, gamma or pc";

static const struct {
    const char *name;
    unsigned kinds;
    const char *listed;
} classes[] = {
    [ZIC_CLASS_INTERCEPT] = {"intercept", ON_LINE, "normal, student_t or cauchy"},
    [ZIC_CLASS_COEF] = {"coef", ON_LINE, "normal, student_t or cauchy"},
    [ZIC_CLASS_THETA] = {"theta", ON_POSITIVE, on_positive},
    [ZIC_CLASS_SD] = {"sd", ON_POSITIVE, on_positive},
    [ZIC_CLASS_COR] = {"cor", 1 << ZIC_PRIOR_LKJ, "lkj"},
    [ZIC_CLASS_RANGE] = {"range", ON_POSITIVE, on_positive},
    [ZIC_CLASS_RHO] = {"rho", ON_LINE | 1 << ZIC_PRIOR_BETA | 1 << ZIC_PRIOR_PC,
                       "normal, student_t, beta or pc"},
};

static zic_status refuse_kind(int32_t parameter_class, const char *kind, zic_error **error)
{
    return ZI_FAIL(error, ZIC_ERROR_ARGUMENT, "a prior on `%s` must be %s, not %s",
                   classes[parameter_class].name, classes[parameter_class].listed, kind);
}

static zic_status add_rule(zi_bayes_options *options, zi_prior_rule rule, const char *name,
                           size_t name_length, zic_error **error)
{
    const zi_prior_kind *kind = &zi_prior_kinds[rule.law.kind];
    if (!(classes[rule.parameter_class].kinds >> rule.law.kind & 1))
        return refuse_kind(rule.parameter_class, kind->name, error);
    ZI_REQUIRE(zi_prior_law_is_valid(&rule.law), "the prior %s needs %s", kind->name, kind->needs);
    ZI_REQUIRE(rule.parameter_class != ZIC_CLASS_THETA || rule.part == ZIC_PART_ANY ||
                   rule.part == ZIC_PART_DISPERSION,
               "`theta` belongs to the dispersion part");
    ZI_REQUIRE(options->rule_count < ZI_MAX_PRIORS &&
                   name_length < (size_t)(ZI_PRIOR_NAME_BYTES - options->name_bytes),
               "a spec holds up to %d priors, whose names take up to %d bytes; set one on a class",
               ZI_MAX_PRIORS, ZI_PRIOR_NAME_BYTES);
    rule.name = (int16_t)(name ? options->name_bytes : -1);
    if (name) {
        memcpy(options->names + options->name_bytes, name, name_length);
        options->name_bytes += (int32_t)name_length + 1;
    }
    options->rules[options->rule_count++] = rule;
    return ZIC_OK;
}

zic_status zic_spec_set_prior(zic_spec *spec, int32_t parameter_class, int32_t part,
                              const char *name, int32_t distribution, const double *parameters,
                              int64_t length, zic_error **error)
{
    ZI_REQUIRE_POINTER(spec);
    ZI_REQUIRE_POINTER(parameters);
    REQUIRE_RANGE(parameter_class, 0, ZIC_CLASS_RHO);
    REQUIRE_RANGE(part, ZIC_PART_ANY, ZIC_PART_LATENT);
    REQUIRE_RANGE(distribution, 0, ZIC_PRIOR_PC);
    ZI_REQUIRE_LENGTH(length, zi_prior_kinds[distribution].length);
    zi_prior_rule rule = {(int8_t)parameter_class, (int8_t)part, .law.kind = distribution};
    zi_copy(rule.law.at, parameters, length);
    return add_rule(&spec->bayes, rule, name, name ? strlen(name) : 0, error);
}

/* A shorthand's numbers fill the parameters whose bits are in `given`. */
typedef struct {
    const char *name;
    zi_prior_law law;
    unsigned given;
    bool half;
} spelling;

static const spelling shorthands[] = {
    {"half_normal", {ZIC_PRIOR_NORMAL}, 2, true},
    {"half_student_t", {ZIC_PRIOR_STUDENT_T}, 1 | 4, true},
    {"cauchy", {ZIC_PRIOR_STUDENT_T, {1}}, 2 | 4, false},
    {"half_cauchy", {ZIC_PRIOR_STUDENT_T, {1}}, 4, true},
};

/* Skips spaces, and then `token` if it comes next as a whole. */
static bool take(const char **cursor, const char *token)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyz_";
    *cursor += strspn(*cursor, " \t");
    size_t length = strlen(token);
    if (strncmp(*cursor, token, length) != 0 ||
        (strchr(letters, token[0]) && strspn(*cursor, letters) != length))
        return false;
    *cursor += length;
    return true;
}

static spelling take_distribution(const char **cursor)
{
    for (int32_t kind = 0; kind < ZI_PRIOR_KINDS; kind++)
        if (take(cursor, zi_prior_kinds[kind].name))
            return (spelling){
                zi_prior_kinds[kind].name, {kind}, (1U << zi_prior_kinds[kind].length) - 1};
    for (int64_t k = 0; k < ZI_LENGTH(shorthands); k++)
        if (take(cursor, shorthands[k].name))
            return shorthands[k];
    return (spelling){0};
}

static bool take_numbers(const char **cursor, spelling *spelt)
{
    const char *before = "(";
    for (int k = 0; k < ZI_LENGTH(spelt->law.at); k++) {
        if (!(spelt->given >> k & 1))
            continue;
        char *end;
        if (!take(cursor, before))
            return false;
        spelt->law.at[k] = zi_string_to_double(*cursor, &end);
        if (end == *cursor)
            return false;
        *cursor = end;
        before = ",";
    }
    return take(cursor, ")") && (*cursor)[strspn(*cursor, " \t")] == '\0';
}

zic_status zic_spec_parse_prior(zic_spec *spec, const char *statement, zic_error **error)
{
    ZI_REQUIRE_POINTER(spec);
    ZI_REQUIRE_POINTER(statement);
    const char *cursor = statement, *name = NULL, *name_end = NULL;
    zi_prior_rule rule = {.part = ZIC_PART_ANY};
    for (int8_t part = 0; part <= ZIC_PART_LATENT && rule.part == ZIC_PART_ANY; part++)
        if (take(&cursor, zic_choice_name(ZIC_CHOICE_PART, part)) && take(&cursor, ":"))
            rule.part = part;
    while (rule.parameter_class < ZI_LENGTH(classes) &&
           !take(&cursor, classes[rule.parameter_class].name))
        rule.parameter_class++;
    /* A name may hold any character, but what follows it holds no bracket. */
    if (take(&cursor, "[") && strchr(cursor, ']')) {
        name = cursor;
        name_end = strrchr(cursor, ']');
        cursor = name_end + 1;
    }
    ZI_REQUIRE(rule.parameter_class < ZI_LENGTH(classes) && take(&cursor, "~"),
               "the prior `%s` must read like `zero:coef[age] ~ normal(0, 1)`, with an optional "
               "part and name, and the class intercept, coef, theta, sd, cor, range or rho",
               statement);
    const char *stated = cursor + strspn(cursor, " \t");
    spelling spelt = take_distribution(&cursor);
    if (spelt.name == NULL || (spelt.half && classes[rule.parameter_class].kinds != ON_POSITIVE))
        return refuse_kind(rule.parameter_class, stated, error);
    ZI_REQUIRE(take_numbers(&cursor, &spelt),
               "in the prior `%s`, %s must end the text with %d number(s) in parentheses",
               statement, spelt.name, __builtin_popcount(spelt.given));
    rule.law = spelt.law;
    return add_rule(&spec->bayes, rule, name, name ? (size_t)(name_end - name) : 0, error);
}
