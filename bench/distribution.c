/* Times the array functions on the cases of distribution.R, and prints for each a line of
 * nanoseconds an element: log-pmf, CDF, quantile and draw. */
#include "base/random.h"
#include "support.h"

#include <math.h>
#include <stdbool.h>

enum {
    LENGTH = 200000,
    RUNS = 3
};

enum {
    LOG_PMF,
    CDF,
    QUANTILE,
    DRAW,
    FUNCTIONS
};

static double mean[LENGTH], y[LENGTH], p[LENGTH], result[LENGTH];

static zic_status call(const zic_distribution *d, int function, zic_error **error)
{
    switch (function) {
    case LOG_PMF:
        return zic_distribution_log_pmf(d, y, result, LENGTH, error);
    case CDF:
        return zic_distribution_cdf(d, ZIC_TAIL_LOWER, y, result, LENGTH, error);
    case QUANTILE:
        return zic_distribution_quantile(d, ZIC_TAIL_LOWER, p, result, LENGTH, error);
    default:
        return zic_distribution_draw(d, 2, result, LENGTH, error);
    }
}

/* A varying mean is uniform from half the level to one and a half times it. */
static void time_case(int32_t family, double level, bool varies)
{
    const double theta = 2.5, trials = 4 * level;
    zi_random random;
    zi_random_init(&random, 1, 0);
    for (int i = 0; i < LENGTH; i++) {
        mean[i] = varies ? level * (0.5 + zi_random_uniform(&random)) : level;
        p[i] = zi_random_uniform(&random);
    }
    zic_distribution *d = NULL;
    CHECK(zic_distribution_new(family, ZIC_ZEROS_NONE, &d, &error));
    CHECK(zic_distribution_set(d, ZIC_PARAMETER_MEAN, mean, varies ? LENGTH : 1, &error));
    if (zic_family_dispersion(family))
        CHECK(zic_distribution_set(d, ZIC_PARAMETER_THETA, &theta, 1, &error));
    if (family == ZIC_FAMILY_BINOMIAL)
        CHECK(zic_distribution_set(d, ZIC_PARAMETER_TRIALS, &trials, 1, &error));
    CHECK(zic_distribution_draw(d, 1, y, LENGTH, &error));
    printf("%s %g %d", zic_choice_name(ZIC_CHOICE_FAMILY, family), level, varies);
    for (int function = 0; function < FUNCTIONS; function++) {
        double least = INFINITY;
        for (int run = 0; run < RUNS; run++) {
            double started = seconds_on(CLOCK_THREAD_CPUTIME_ID);
            CHECK(call(d, function, &error));
            least = fmin(least, seconds_on(CLOCK_THREAD_CPUTIME_ID) - started);
        }
        printf(" %.1f", 1e9 * least / LENGTH);
    }
    printf("\n");
    zic_distribution_free(d);
}

int main(void)
{
    const int32_t families[] = {ZIC_FAMILY_POISSON, ZIC_FAMILY_NB, ZIC_FAMILY_BINOMIAL,
                                ZIC_FAMILY_NB_SHANKER};
    for (size_t k = 0; k < sizeof families / sizeof *families; k++)
        for (int large = 0; large <= 1; large++)
            for (int varies = 0; varies <= 1; varies++)
                time_case(families[k], large ? 500 : 3, varies);
    return EXIT_SUCCESS;
}
