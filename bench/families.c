/* Times a zero-inflated regression of each count family in closed form, on rows simulated from that
 * family, beside a ZINB fit to the same rows. Usage: bench_families [ROWS] */
#include "base/random.h"
#include "support.h"

#include <math.h>

enum {
    COLUMNS = 11,
    RUNS = 7
};

static zic_spec *inflated_spec(int32_t family)
{
    zic_spec *spec = NULL;
    CHECK(zic_spec_new(family, ZIC_ZEROS_INFLATED, &spec, &error));
    CHECK(zic_spec_set_threads(spec, 1, &error));
    return spec;
}

static void simulate(int32_t family, const zic_design *design, int64_t rows, double *y)
{
    double truth[2 * COLUMNS + 2] = {0};
    for (int j = 0; j < COLUMNS; j++) {
        truth[j] = j == 0 ? 1 : 0.2 * cos(j);
        truth[COLUMNS + j] = j == 0 ? -0.8 : 0.2 * sin(j);
    }
    int count = 2 * COLUMNS;
    if (zic_family_dispersion(family))
        truth[count++] = 1;
    count += family == ZIC_FAMILY_NB_SUSHILA;
    zic_spec *spec = inflated_spec(family);
    zic_prediction *model = NULL;
    CHECK(zic_prediction_from_parameters(spec, design, truth, count, &model, &error));
    CHECK(zic_prediction_simulate(model, 0, 1, y, rows, &error));
    zic_prediction_free(model);
    zic_spec_free(spec);
}

static double time_fit(int32_t family, const zic_design *design)
{
    zic_spec *spec = inflated_spec(family);
    double least = INFINITY;
    for (int run = 0; run < RUNS; run++) {
        zic_fit *fit = NULL;
        double started = seconds_on(CLOCK_THREAD_CPUTIME_ID);
        CHECK(zic_fit_new(spec, design, &fit, &error));
        least = fmin(least, seconds_on(CLOCK_THREAD_CPUTIME_ID) - started);
        if (run == RUNS - 1)
            printf(" %.1f ms | %s |", 1e3 * least,
                   zic_choice_name(ZIC_CHOICE_OUTCOME, zic_fit_outcome(fit)));
        zic_fit_free(fit);
    }
    zic_spec_free(spec);
    return least;
}

int main(int argc, char **argv)
{
    const int64_t rows = argc > 1 ? strtoll(argv[1], NULL, 10) : 100000;
    const double trials = 20;
    double *x = calloc((size_t)rows * (COLUMNS + 2), sizeof *x);
    if (x == NULL)
        return EXIT_FAILURE;
    double *y = x + rows * COLUMNS, *n = y + rows;
    zi_random random;
    zi_random_init(&random, 1, 0);
    for (int64_t i = 0; i < rows * COLUMNS; i++)
        x[i] = i < rows ? 1 : zi_random_normal(&random);
    for (int64_t i = 0; i < rows; i++)
        n[i] = trials;
    puts("| Family | Its fit | Status | ZINB fit | Status | Ratio |\n|---|---|---|---|---|---|");
    for (int32_t family = 0; family <= ZIC_FAMILY_POISSON_SHANKER; family++) {
        zic_design *design = NULL;
        CHECK(zic_design_new(rows, y, 1, &design, &error));
        for (int32_t part = ZIC_PART_COUNT; part <= ZIC_PART_ZERO; part++)
            CHECK(zic_design_set_matrix(design, part, x, COLUMNS, 1, rows, NULL, &error));
        CHECK(zic_design_set_trials(design, family == ZIC_FAMILY_BINOMIAL ? n : NULL, 1, &error));
        simulate(family, design, rows, y);
        printf("| %s |", zic_choice_name(ZIC_CHOICE_FAMILY, family));
        double own = time_fit(family, design);
        CHECK(zic_design_set_trials(design, NULL, 1, &error));
        printf(" %.2f |\n", own / time_fit(ZIC_FAMILY_NB, design));
        zic_design_free(design);
    }
    free(x);
    return EXIT_SUCCESS;
}
