/* The continuous families under each of their zero mechanisms. */
#include "density/distribution.h"
#include "support/laws.h"
#include "support/support.h"

static void for_every_distribution(void (*check)(const zi_response_distribution *,
                                                 const zi_distribution *))
{
    /* A log-logistic shape of 8.4 has the moments that the tests use. */
    zi_response_distribution law;
    for (int index = 0; next_any_law(&index, &law);) {
        zi_kernel kernel = kernel_of(&law, ZI_ISA_BASELINE);
        const double predictor[ZI_PREDICTORS] = {
            0.7, -0.6, law.family == ZIC_FAMILY_LOGLOGISTIC ? 2 : 0.2, -0.5};
        zi_distribution d = zi_distribution_at(&kernel, predictor, 0);
        if (zi_family_is_continuous(kernel.family))
            check(&law, &d);
    }
}

/* By the trapezoid rule in log y. */
static void check_integrals(const zi_response_distribution *law, const zi_distribution *d)
{
    const double step = 0.02;
    double mass = exp(zi_distribution_log_pmf(d, 0)), first = 0, second = 0;
    assert_law_near(law, "the mass at 0", zi_distribution_tails(d, 0).lower, mass, 1e-15);
    for (int k = -2000; k <= 800; k++) {
        double y = exp(k * step), share = exp(zi_distribution_log_pmf(d, y)) * y * step;
        mass += share;
        first += share * y;
        second += share * y * y;
    }
    zi_moments moments = zi_distribution_moments(d);
    assert_law_near(law, "the total mass", mass, 1, 1e-12);
    assert_law_near(law, "the mean", moments.mean, first, 1e-11);
    assert_law_near(law, "the variance", moments.variance, second - first * first, 1e-10);
}

static void densities_integrate_to_one_and_to_the_moments(void **state)
{
    for_every_distribution(check_integrals);
}

static void check_tails(const zi_response_distribution *law, const zi_distribution *d)
{
    const double step = 1e-5, amounts[] = {0.3, 1, 2.5, 6};
    for (int k = 0; k < 4; k++) {
        double y = amounts[k], density = exp(zi_distribution_log_pmf(d, y));
        zi_tails at = zi_distribution_tails(d, y);
        double rise =
            zi_distribution_tails(d, y + step).lower - zi_distribution_tails(d, y - step).lower;
        assert_law_near(law, "the slope of the lower tail", rise / (2 * step), density, 1e-8);
        assert_law_near(law, "the sum of the tails", at.lower + at.upper, 1, 1e-14);
        assert_law_near(law, "a quantile", zi_distribution_quantile(d, at.upper, true), y,
                        1e-4 * y);
    }
    double zero = zi_distribution_tails(d, 0).lower;
    if (zero > 0)
        assert_law_near(law, "a quantile among the zeros", zi_distribution_quantile(d, zero, false),
                        0, 0);
}

static void tails_follow_the_density_and_invert(void **state)
{
    for_every_distribution(check_tails);
}

/* The counts of draws up to each decile, within four standard errors. */
static void check_draws(const zi_response_distribution *law, const zi_distribution *d)
{
    enum {
        DRAWS = 10000
    };
    static double y[DRAWS];
    zi_random random;
    zi_random_init(&random, 3, 0);
    for (int i = 0; i < DRAWS; i++)
        y[i] = zi_distribution_draw(d, &random);
    for (int decile = 0; decile < 10; decile++) {
        double cut = decile == 0 ? 0 : zi_distribution_quantile(d, decile / 10.0, false);
        double p = zi_distribution_tails(d, cut).lower, below = 0;
        for (int i = 0; i < DRAWS; i++)
            below += y[i] <= cut;
        assert_law_near(law, "a share of the draws", below / DRAWS, p,
                        4 * sqrt(p * (1 - p) / DRAWS));
    }
}

static void draws_follow_the_tails(void **state)
{
    for_every_distribution(check_draws);
}

static void mechanisms_without_a_meaning_are_refused(void **state)
{
    zic_distribution *d = NULL;
    assert_fails(zic_distribution_new(ZIC_FAMILY_GAMMA, ZIC_ZEROS_INFLATED, &d, &error),
                 ZIC_ERROR_ARGUMENT, "choose a hurdle");
    assert_fails(zic_distribution_new(ZIC_FAMILY_QUASIPOISSON, ZIC_ZEROS_HURDLE, &d, &error),
                 ZIC_ERROR_ARGUMENT, "no zero mechanism");
    assert_fails(zic_distribution_new(ZIC_FAMILY_QUASIPOISSON, ZIC_ZEROS_NONE, &d, &error),
                 ZIC_ERROR_ARGUMENT, "no distribution");
    assert_ok(zic_distribution_new(ZIC_FAMILY_TWEEDIE, ZIC_ZEROS_HURDLE, &d, &error));
    assert_fails(zic_distribution_set_threshold(d, 2, &error), ZIC_ERROR_ARGUMENT, "continuous");
    zic_distribution_free(d);
}

TEST_MAIN(TEST(densities_integrate_to_one_and_to_the_moments),
          TEST(tails_follow_the_density_and_invert), TEST(draws_follow_the_tails),
          TEST(mechanisms_without_a_meaning_are_refused))
