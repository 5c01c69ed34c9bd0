/* Times a comparison of six models, a backward search or a bootstrap of the ZINB on one thread,
 * from the table in memory. Prints the median seconds, and a result to set beside the peer's.
 * Usage: bench_analysis compare|step|bootstrap DATA.csv FORMULA REPLICATES */
#include "support.h"

#include <string.h>

enum {
    MODELS = 6,
    RUNS = 5
};

static zic_spec *spec_of(int32_t family, int32_t zeros)
{
    zic_spec *spec = NULL;
    CHECK(zic_spec_new(family, zeros, &spec, &error));
    CHECK(zic_spec_set_threads(spec, 1, &error));
    return spec;
}

/* The sum of the log-likelihoods. */
static double compare(const zic_spec *spec, const zic_design *design, int64_t replicates)
{
    zic_fit *fits[MODELS];
    const zic_design *designs[MODELS];
    double sum = 0;
    for (int m = 0; m < MODELS; m++) {
        zic_spec *model = spec_of(m % 2, m / 2);
        designs[m] = design;
        CHECK(zic_fit_new(model, design, &fits[m], &error));
        sum += zic_fit_statistic(fits[m], ZIC_STATISTIC_LOGLIK);
        zic_spec_free(model);
    }
    zic_comparison *comparison = NULL;
    CHECK(zic_comparison_new((const zic_fit *const *)fits, designs, MODELS, spec, replicates,
                             &comparison, &error));
    zic_comparison_free(comparison);
    for (int m = 0; m < MODELS; m++)
        zic_fit_free(fits[m]);
    return sum;
}

/* The chosen model's AIC. */
static double step(const zic_spec *spec, const zic_design *design)
{
    zic_stepwise *search = NULL;
    zic_fit *fit = NULL;
    CHECK(zic_stepwise_new(spec, design, ZIC_STEP_BACKWARD, ZIC_STATISTIC_AIC, NULL, 0, &search,
                           &error));
    CHECK(zic_stepwise_fit(search, &fit, &error));
    double aic = zic_fit_statistic(fit, ZIC_STATISTIC_AIC);
    zic_fit_free(fit);
    zic_stepwise_free(search);
    return aic;
}

/* The error of the first slope. */
static double resample(const zic_spec *spec, const zic_design *design, int64_t replicates)
{
    zic_fit *fit = NULL, *resampled = NULL;
    zic_bootstrap *bootstrap = NULL;
    CHECK(zic_fit_new(spec, design, &fit, &error));
    CHECK(zic_bootstrap_new(fit, design, spec, ZIC_RESAMPLE_CASES, NULL, 0, replicates, &bootstrap,
                            &error));
    CHECK(zic_bootstrap_fit(bootstrap, &resampled, &error));
    int64_t size = zic_fit_parameter_count(fit);
    double *errors = calloc((size_t)size, sizeof *errors);
    CHECK(zic_fit_values(resampled, ZIC_VALUES_SE, errors, size, &error));
    double se = errors[1];
    free(errors);
    zic_fit_free(resampled);
    zic_bootstrap_free(bootstrap);
    zic_fit_free(fit);
    return se;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv)
{
    if (argc != 5) {
        fprintf(stderr, "usage: %s compare|step|bootstrap DATA.csv FORMULA REPLICATES\n", argv[0]);
        return EXIT_FAILURE;
    }
    zic_table *table = NULL;
    CHECK(zic_table_read_csv(argv[2], NULL, &table, &error));
    zic_spec *spec = spec_of(ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED);
    int64_t replicates = strtoll(argv[4], NULL, 10);
    double seconds[RUNS], result = 0;
    for (int run = 0; run < RUNS; run++) {
        double started = seconds_on(CLOCK_THREAD_CPUTIME_ID);
        zic_design *design = NULL;
        CHECK(zic_design_from_formula(table, argv[3], &design, &error));
        result = strcmp(argv[1], "compare") == 0 ? compare(spec, design, replicates)
                 : strcmp(argv[1], "step") == 0  ? step(spec, design)
                                                 : resample(spec, design, replicates);
        zic_design_free(design);
        seconds[run] = seconds_on(CLOCK_THREAD_CPUTIME_ID) - started;
    }
    qsort(seconds, RUNS, sizeof *seconds, ascending);
    printf("%.5f %.4f\n", seconds[RUNS / 2], result);
    zic_spec_free(spec);
    zic_table_free(table);
    return EXIT_SUCCESS;
}
