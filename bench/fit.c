/* Times one model from a table in memory to standard errors.
 * Usage: bench_fit DATA.csv FORMULA FAMILY ZEROS THREADS [LINK]
 * Prints the least seconds of several runs, the log-likelihood, and the bytes by which a fit raises
 * the peak of resident memory. */
#include "support.h"

#include <malloc.h>
#include <math.h>
#include <string.h>

/* Linux's high-water mark of resident memory, which it then lowers to the present use. */
static double take_peak_bytes(void)
{
    char line[128];
    double kilobytes = NAN;
    FILE *file = fopen("/proc/self/status", "r");
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, "VmHWM:", 6) == 0)
            kilobytes = strtod(line + 6, NULL);
    if (file && (file = freopen("/proc/self/clear_refs", "w", file))) {
        fputs("5", file);
        fclose(file);
    }
    return 1024 * kilobytes;
}

static double fit_once(const zic_table *table, const char *formula, const zic_spec *spec)
{
    zic_design *design = NULL;
    zic_fit *fit = NULL;
    CHECK(zic_design_from_formula(table, formula, &design, &error));
    CHECK(zic_fit_new(spec, design, &fit, &error));
    int64_t count = zic_fit_parameter_count(fit);
    double *se = malloc((size_t)count * sizeof *se);
    CHECK(zic_fit_values(fit, ZIC_VALUES_SE, se, count, &error));
    double loglik = zic_fit_statistic(fit, ZIC_STATISTIC_LOGLIK);
    free(se);
    zic_fit_free(fit);
    zic_design_free(design);
    return loglik;
}

int main(int argc, char **argv)
{
    if (argc < 6) {
        fputs("usage: bench_fit DATA.csv FORMULA FAMILY ZEROS THREADS [LINK]\n", stderr);
        return EXIT_FAILURE;
    }
    int32_t family, zeros, link, threads = (int32_t)strtol(argv[5], NULL, 10);
    zic_table *table = NULL;
    zic_spec *spec = NULL;
    CHECK(zic_choice_parse(ZIC_CHOICE_FAMILY, argv[3], &family, &error));
    CHECK(zic_choice_parse(ZIC_CHOICE_ZEROS, argv[4], &zeros, &error));
    CHECK(zic_choice_parse(ZIC_CHOICE_LINK, argc > 6 ? argv[6] : "logit", &link, &error));
    CHECK(zic_table_read_csv(argv[1], NULL, &table, &error));
    CHECK(zic_spec_new(family, zeros, &spec, &error));
    CHECK(zic_spec_set_link(spec, link, &error));
    CHECK(zic_spec_set_threads(spec, threads, &error));

    malloc_trim(0);
    take_peak_bytes();
    double before = take_peak_bytes();
    fit_once(table, argv[2], spec);
    double added = take_peak_bytes() - before;

    clockid_t clock = threads == 1 ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC;
    double least = INFINITY, spent = 0, loglik = NAN;
    for (int run = 0; spent < 0.3 || (run < 9 && spent < 3); run++) {
        double started = seconds_on(clock);
        loglik = fit_once(table, argv[2], spec);
        double seconds = seconds_on(clock) - started;
        least = fmin(least, seconds);
        spent += seconds;
    }
    printf("%.9f %.6f %.0f\n", least, loglik, added);
    zic_spec_free(spec);
    zic_table_free(table);
    return EXIT_SUCCESS;
}
