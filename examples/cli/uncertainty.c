/* The options for robust errors, and for profile and bootstrap intervals. */
#include "cli.h"

#include <math.h>

static zic_bootstrap *bootstrap;

/* Before the fit, which may be long. */
static void check_options(zic_spec *spec)
{
    cli_level();
    if (cli_has("resample") && !cli_has("bootstrap"))
        cli_fail("--resample needs --bootstrap N");
    if (cli_has("profile") && (cli_has("robust") || cli_has("cluster")))
        cli_fail("--profile trusts the model's likelihood, which --robust and --cluster do not; "
                 "for intervals that allow for both, use --bootstrap N");
}

static void replace_errors(const cli_result *result, zic_fit **fit)
{
    static const char *const kinds[] = {[ZIC_RESAMPLE_AUTO] = "auto",
                                        [ZIC_RESAMPLE_CASES] = "cases",
                                        [ZIC_RESAMPLE_PARAMETRIC] = "parametric",
                                        NULL};
    if (zic_fit_outcome(*fit) == ZIC_OUTCOME_NOT_CONVERGED)
        return;
    int32_t *clusters = NULL;
    int64_t rows = 0, column;
    if (cli_has("cluster")) {
        rows = zic_table_row_count(result->table);
        clusters = cli_allocate(rows, sizeof *clusters);
        CHECK(zic_table_find_column(result->table, cli_text("cluster"), &column, &error));
        CHECK(zic_table_codes(result->table, column, clusters, rows, NULL, &error));
    }
    zic_fit *revised = NULL;
    if (cli_has("bootstrap")) {
        CHECK(zic_bootstrap_new(*fit, result->design, result->spec,
                                cli_word("resample", kinds, ZIC_RESAMPLE_AUTO), clusters, rows,
                                cli_integer("bootstrap", 0, 2, INT32_MAX), &bootstrap, &error));
        CHECK(zic_bootstrap_fit(bootstrap, &revised, &error));
    } else if (clusters || cli_has("robust")) {
        CHECK(zic_fit_with_sandwich(*fit, result->design, result->spec, clusters, rows, &revised,
                                    &error));
    }
    if (revised) {
        zic_fit_free(*fit);
        *fit = revised;
    }
    free(clusters);
}

/* JSON has no infinity, and null already means that there is no end. */
static json_t *end_json(double end)
{
    return isinf(end) ? json_string(end > 0 ? "Infinity" : "-Infinity") : cli_json_number(end);
}

static void print_number(double x)
{
    if (isnan(x))
        printf("%11s", "-");
    else
        printf(fabs(x) >= 1e5 || (x != 0 && fabs(x) < 1e-3) ? "%11.2e" : "%11.4f", x);
}

static void print_intervals(const zic_fit *fit, const char *title, const double *lower,
                            const double *upper)
{
    int64_t count = zic_fit_parameter_count(fit);
    double *estimate = cli_allocate(count, sizeof *estimate);
    CHECK(zic_fit_values(fit, ZIC_VALUES_ESTIMATE, estimate, count, &error));
    cli_clear_progress();
    int width = 0;
    for (int64_t j = 0; j < count; j++)
        if (cli_text_width(zic_fit_parameter_name(fit, j)) > width)
            width = cli_text_width(zic_fit_parameter_name(fit, j));
    printf("\n%g%% %s intervals\n%*s%11s%11s%11s%11s%11s%11s\n", 100 * cli_level(), title,
           width + 14, "", "Estimate", "Lower", "Upper", "exp(Est.)", "Lower", "Upper");
    for (int64_t j = 0; j < count; j++) {
        int32_t part = zic_fit_parameter_part(fit, j);
        bool diverged = part != ZIC_PART_LATENT && zic_fit_parameter_flag(fit, j) != ZIC_FLAG_NONE;
        double numbers[] = {diverged ? NAN : estimate[j], lower[j], upper[j]};
        const char *name = zic_fit_parameter_name(fit, j);
        printf("  %-12s%s%*s", zic_choice_name(ZIC_CHOICE_PART, part), name,
               width - cli_text_width(name), "");
        for (int k = 0; k < (part == ZIC_PART_LATENT ? 3 : 6); k++)
            print_number(k < 3 ? numbers[k] : exp(numbers[k - 3]));
        putchar('\n');
    }
    free(estimate);
}

static void report(const cli_result *result, const char *key, const char *title,
                   const double *lower, const double *upper)
{
    if (result->json == NULL) {
        print_intervals(result->fit, title, lower, upper);
        return;
    }
    json_t *parameters = json_object_get(result->json, "parameters");
    for (size_t j = 0; j < json_array_size(parameters); j++)
        json_object_set_new(json_array_get(parameters, j), key,
                            json_pack("[o, o]", end_json(lower[j]), end_json(upper[j])));
}

static void add_intervals(const cli_result *result)
{
    const zic_fit *fit = result->fit;
    int64_t count = zic_fit_parameter_count(fit);
    double *lower = cli_allocate(2 * count, sizeof *lower), *upper = lower + count;
    if (cli_has("profile") && zic_fit_outcome(fit) != ZIC_OUTCOME_NOT_CONVERGED) {
        CHECK(zic_fit_profile_intervals(fit, result->design, result->spec, cli_level(), NULL, lower,
                                        upper, count, &error));
        report(result, "profile", "profile-likelihood", lower, upper);
    }
    if (bootstrap) {
        CHECK(zic_bootstrap_intervals(bootstrap, cli_level(), lower, upper, count, &error));
        report(result, "percentile", "bootstrap percentile", lower, upper);
    }
    /* The summary's own intervals are at 95%, and the JSON report's at this level already. */
    if (cli_has("level") && !cli_has("profile") && !bootstrap && result->json == NULL) {
        int32_t method = zic_fit_choice(fit, ZIC_CHOICE_METHOD);
        CHECK(
            zic_fit_intervals(fit, cli_level(), ZIC_SCALE_LINK, NULL, lower, upper, count, &error));
        print_intervals(
            fit, method == ZIC_METHOD_NUTS || method == ZIC_METHOD_INLA ? "credible" : "Wald",
            lower, upper);
    }
    zic_bootstrap_free(bootstrap);
    free(lower);
}

const cli_group uncertainty_group = {
    "Uncertainty",
    (const cli_option[]){
        {"robust", NULL, "sandwich standard errors"},
        {"cluster", "COLUMN", "errors, or a bootstrap, that allow for dependence within clusters"},
        {"bootstrap", "N", "errors and percentile intervals from N refits, such as 1999"},
        {"resample", "NAME",
         "what the bootstrap draws: cases, or parametric (the default with latent terms)"},
        {"profile", NULL, "profile-likelihood intervals"},
        {"level", "P", "the level of intervals, beside the summary's (default: 0.95)"},
        {NULL}},
    .on_spec = check_options, .revise = replace_errors, .on_result = add_intervals};
