/* Prior densities against R's and against quadrature, and how priors are stated. */
#include "prior/distribution.h"
#include "support/sample.h"

#include <jansson.h>

static const struct {
    zi_prior_law law;
    int domain;
} cases[] = {
    {{ZIC_PRIOR_NORMAL, {1, 2}}, ZI_DOMAIN_REAL},
    {{ZIC_PRIOR_STUDENT_T, {3, 1, 2}}, ZI_DOMAIN_REAL},
    {{ZIC_PRIOR_NORMAL, {0, 2}}, ZI_DOMAIN_SD},
    {{ZIC_PRIOR_STUDENT_T, {3, 0, 2}}, ZI_DOMAIN_SD},
    {{ZIC_PRIOR_EXPONENTIAL, {2}}, ZI_DOMAIN_SD},
    {{ZIC_PRIOR_GAMMA, {2, 0.1}}, ZI_DOMAIN_THETA},
    {{ZIC_PRIOR_BETA, {2, 3}}, ZI_DOMAIN_UNIT},
    {{ZIC_PRIOR_BETA, {2, 2}}, ZI_DOMAIN_SIGNED},
    {{ZIC_PRIOR_PC, {3, 0.05}}, ZI_DOMAIN_SD},
    /* R has none of the rest. */
    {{ZIC_PRIOR_PC, {3, 0.05}}, ZI_DOMAIN_THETA},
    {{ZIC_PRIOR_PC, {10, 0.3}}, ZI_DOMAIN_RANGE},
    {{ZIC_PRIOR_PC, {0.2, 0.8}}, ZI_DOMAIN_SIGNED},
    {{ZIC_PRIOR_NORMAL, {0.5, 0.4}}, ZI_DOMAIN_SIGNED},
    {{ZIC_PRIOR_STUDENT_T, {4, 0.2, 0.4}}, ZI_DOMAIN_UNIT},
};

static zi_scalar_prior bind(size_t k)
{
    zi_scalar_prior prior;
    assert_true(zi_scalar_prior_init(&prior, &cases[k].law, cases[k].domain, NULL));
    return prior;
}

/* By the midpoint rule in asinh t, which reaches heavy tails. */
static double mass(zi_scalar_prior prior, double from, double to)
{
    enum {
        POINTS = 20000
    };
    double sum = 0, slope, step = (asinh(to) - asinh(from)) / POINTS;
    for (int i = 0; i < POINTS; i++) {
        double s = asinh(from) + (i + 0.5) * step;
        sum += exp(zi_scalar_prior_at(&prior, sinh(s), &slope)) * cosh(s) * step;
    }
    return sum;
}

static void densities_match_r(void **state)
{
    json_t *references = json_load_file(SOURCE_PATH("tests/references/posterior.json"), 0, NULL);
    const json_t *expected = json_object_get(references, "priors");
    assert_int_equal(json_array_size(expected), 9);
    for (size_t k = 0; k < json_array_size(expected); k++) {
        zi_scalar_prior prior = bind(k);
        double slope;
        assert_near(zi_scalar_prior_at(&prior, 0.3, &slope),
                    json_number_value(json_array_get(expected, k)), 1e-12);
    }
    json_decref(references);
}

static void densities_are_proper_with_exact_slopes(void **state)
{
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        zi_scalar_prior prior = bind(k);
        assert_near(mass(prior, -300, 300), 1, 1e-5);
        for (int t = -2; t <= 2; t++) {
            double slope, rise = zi_scalar_prior_at(&prior, t + 1e-6, &slope) -
                                 zi_scalar_prior_at(&prior, t - 1e-6, &slope);
            zi_scalar_prior_at(&prior, t, &slope);
            assert_near(slope, rise / 2e-6, 1e-7);
        }
    }
}

static void complexity_priors_keep_their_tail_statements(void **state)
{
    assert_near(mass(bind(8), log(3), 300), 0.05, 1e-6);
    assert_near(mass(bind(9), -300, -2 * log(3)), 0.05, 1e-6);
    assert_near(mass(bind(10), -300, log(10)), 0.3, 1e-6);
    assert_near(mass(bind(11), atanh(0.2), 300), 0.8, 1e-6);
}

static void bad_statements_name_their_fault(void **state)
{
    static const char *const refused[][2] = {
        {"slope ~ normal(0, 1)", "must read like"},
        {"coef normal(0, 1)", "must read like"},
        {"coef ~ normal(0)", "2 number(s)"},
        {"coef ~ normal(0, 1) x", "2 number(s)"},
        {"coef ~ normal(0, -1)", "positive standard deviation"},
        {"coef ~ normal(0, nan)", "positive standard deviation"},
        {"coef ~ gamma(1, 1)", "gamma"},
        {"coef ~ half_normal(1)", "half_normal"},
        {"cor ~ normal(0, 1)", "lkj"},
        {"sd ~ pc(1, 2)", "between 0 and 1"},
    };
    zic_spec *spec = spec_of(ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED);
    for (size_t k = 0; k < sizeof refused / sizeof *refused; k++)
        assert_fails(zic_spec_parse_prior(spec, refused[k][0], &error), ZIC_ERROR_ARGUMENT,
                     refused[k][1]);
    assert_ok(zic_spec_parse_prior(spec, " zero : coef[a[1]]~cauchy( 0,1e-1 ) ", &error));
    zic_spec_free(spec);
}

TEST_MAIN(TEST(densities_match_r), TEST(densities_are_proper_with_exact_slopes),
          TEST(complexity_priors_keep_their_tail_statements), TEST(bad_statements_name_their_fault))
