/* The options of posteriors, and their part of the JSON report. */
#include "cli.h"

static const struct {
    const char *name;
    zic_status (*set)(zic_spec *spec, int32_t value, zic_error **error);
} counts[] = {{"chains", zic_spec_set_chains},
              {"warmup", zic_spec_set_warmup},
              {"draws", zic_spec_set_draws},
              {"thin", zic_spec_set_thin},
              {"max-depth", zic_spec_set_max_depth}};

static void set_options(zic_spec *spec)
{
    int32_t method = cli_choice("method", ZIC_CHOICE_METHOD, ZIC_METHOD_AUTO);
    for (size_t k = 0; k < sizeof counts / sizeof *counts; k++) {
        if (!cli_has(counts[k].name))
            continue;
        if (method != ZIC_METHOD_NUTS)
            cli_fail("--%s needs --method nuts", counts[k].name);
        CHECK(counts[k].set(spec, (int32_t)cli_integer(counts[k].name, 0, 1, INT32_MAX), &error));
    }
    if (cli_has("acceptance") && method != ZIC_METHOD_NUTS)
        cli_fail("--acceptance needs --method nuts");
    if (cli_has("acceptance"))
        CHECK(zic_spec_set_acceptance(spec, cli_number("acceptance", 0), &error));
    if (cli_has("prior") && method != ZIC_METHOD_NUTS && method != ZIC_METHOD_INLA)
        cli_fail("--prior needs --method nuts or inla");
    for (int k = 0; cli_repeated("prior", k); k++)
        CHECK(zic_spec_parse_prior(spec, cli_repeated("prior", k), &error));
}

static json_t *statistics_json(const zic_fit *fit, int32_t first, const char *const *keys)
{
    json_t *json = json_object();
    for (int32_t k = 0; keys[k]; k++)
        json_object_set_new(json, keys[k], cli_json_number(zic_fit_statistic(fit, first + k)));
    return json;
}

static void add_values(const cli_result *result, int32_t kind, const char *key)
{
    int64_t count = zic_fit_parameter_count(result->fit);
    double *values = cli_allocate(count, sizeof *values);
    CHECK(zic_fit_values(result->fit, kind, values, count, &error));
    for (int64_t j = 0; j < count; j++)
        json_object_set_new(json_array_get(json_object_get(result->json, "parameters"), (size_t)j),
                            key, cli_json_number(values[j]));
    free(values);
}

static void report(const cli_result *result)
{
    static const char *const criteria[] = {"deviance", "p_dic",    "p_waic",        "p_loo",
                                           "waic_se",  "looic_se", "high_pareto_k", NULL};
    static const char *const checks[] = {"divergences", "max_depth_hits", "ebfmi", "gradients",
                                         NULL};
    int32_t method = zic_fit_choice(result->fit, ZIC_CHOICE_METHOD);
    if (result->json == NULL || (method != ZIC_METHOD_NUTS && method != ZIC_METHOD_INLA))
        return;
    json_object_set_new(result->json, "criteria",
                        statistics_json(result->fit, ZIC_STATISTIC_DEVIANCE, criteria));
    if (method != ZIC_METHOD_NUTS)
        return;
    json_t *sampler = statistics_json(result->fit, ZIC_STATISTIC_DIVERGENCES, checks);
    json_object_set_new(sampler, "chains", json_integer(zic_fit_chain_count(result->fit)));
    json_object_set_new(sampler, "draws", json_integer(zic_fit_draw_count(result->fit)));
    json_object_set_new(result->json, "sampler", sampler);
    add_values(result, ZIC_VALUES_ESS_TAIL, "ess_tail");
    add_values(result, ZIC_VALUES_MCSE, "mcse");
    add_values(result, ZIC_VALUES_MEDIAN, "median");
}

const cli_group posterior_group = {
    "Posteriors",
    (const cli_option[]){
        {"prior", "PRIOR",
         "[part:]class[[name]] ~ distribution, such as 'coef ~ normal(0, 1)' or "
         "'zero:sd ~ half_normal(1)'; may be repeated"},
        {"chains", "N", "chains of the sampler (default: 4)"},
        {"warmup", "N", "iterations of adaptation in each chain (default: 400)"},
        {"draws", "N", "draws that each chain keeps (default: 1000)"},
        {"thin", "N", "keep one iteration in N (default: 1, raised if a cheap run mixes poorly)"},
        {"acceptance", "P",
         "mean acceptance to adapt the step size to (default: 0.8, raised after a divergence)"},
        {"max-depth", "N", "limit a trajectory to 2^N steps (default: 10)"},
        {NULL}},
    .on_spec = set_options, .on_result = report};
