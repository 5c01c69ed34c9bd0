/* INLA against posteriors that are small enough to integrate by brute force. */
#include "support/panel.h"

#include <stdlib.h>

enum {
    GROUPS = 10,
    VISITS = 3,
    ROWS = GROUPS * VISITS
};

static const double counts[ROWS] = {0, 1, 0, 2, 4, 1, 0,  0, 0,  7, 5, 9, 1, 0, 2,
                                    3, 2, 2, 0, 0, 1, 12, 8, 10, 1, 3, 0, 4, 6, 3};

static double poisson(double y, double eta)
{
    return y * eta - exp(eta) - lgamma(y + 1);
}

static double normal(double x, double sd)
{
    return exp(-x * x / (2 * sd * sd)) / (sd * sqrt(2 * M_PI));
}

typedef struct {
    double mass, sum, squares;
} moments;

static void observe(moments *m, double mass, double x)
{
    *m = (moments){m->mass + mass, m->sum + mass * x, m->squares + mass * x * x};
}

static double mean_of(moments m)
{
    return m.sum / m.mass;
}

static double sd_of(moments m)
{
    return sqrt(m.squares / m.mass - mean_of(m) * mean_of(m));
}

static zic_fit *fit_design(zic_design *design, int32_t family, int32_t zeros, int32_t integration,
                           int32_t threads)
{
    zic_spec *spec = NULL;
    zic_fit *fit = NULL;
    assert_ok(zic_spec_new(family, zeros, &spec, &error));
    assert_ok(zic_spec_set_method(spec, ZIC_METHOD_INLA, &error));
    assert_ok(zic_spec_set_integration(spec, integration, &error));
    assert_ok(zic_spec_set_threads(spec, threads, &error));
    assert_ok(zic_spec_parse_prior(spec, "intercept ~ normal(0, 2)", &error));
    assert_ok(zic_spec_parse_prior(spec, "sd ~ exponential(1)", &error));
    assert_ok(zic_fit_new(spec, design, &fit, &error));
    assert_int_equal(zic_fit_outcome(fit), ZIC_OUTCOME_CONVERGED);
    zic_spec_free(spec);
    zic_design_free(design);
    return fit;
}

static void check_parameter(const zic_fit *fit, int64_t j, moments expected, double tolerance)
{
    double mean[2], sd[2];
    int64_t size = zic_fit_parameter_count(fit);
    assert_ok(zic_fit_values(fit, ZIC_VALUES_ESTIMATE, mean, size, &error));
    assert_ok(zic_fit_values(fit, ZIC_VALUES_SE, sd, size, &error));
    assert_near(mean[j], mean_of(expected), tolerance * sd_of(expected));
    assert_relative(sd[j], sd_of(expected), tolerance);
}

/* Three events in five rows leave the log rate skewed: its mode is 0.25 deviations off its mean. */
static void a_skewed_coefficient_has_its_moments_and_quantiles(void **state)
{
    static const double y[] = {0, 1, 0, 2, 0}, step = 1e-3;
    zic_design *design = NULL;
    assert_ok(zic_design_new(5, y, 1, &design, &error));
    zic_fit *fit = fit_design(design, ZIC_FAMILY_POISSON, ZIC_ZEROS_NONE, ZIC_INTEGRATION_GRID, 1);
    double lower, upper, below[2] = {0};
    assert_ok(zic_fit_intervals(fit, 0.9, ZIC_SCALE_LINK, NULL, &lower, &upper, 1, &error));
    moments level = {0};
    for (int k = -10000; k < 4000; k++) {
        double eta = k * step, mass = step * normal(eta, 2) * exp(3 * eta - 5 * exp(eta)) / 2;
        observe(&level, mass, eta);
        below[0] += eta < lower ? mass : 0;
        below[1] += eta < upper ? mass : 0;
    }
    check_parameter(fit, 0, level, 0.02);
    assert_near(below[0] / level.mass, 0.05, 0.005);
    assert_near(below[1] / level.mass, 0.95, 0.005);
    assert_near(zic_fit_statistic(fit, ZIC_STATISTIC_LOG_MARGINAL), log(level.mass), 0.01);
    zic_fit_free(fit);
}

typedef struct {
    moments level, sd, effect[GROUPS], predictor[GROUPS], loglik[ROWS], likelihood[ROWS],
        inverse[ROWS];
} posterior;

enum {
    NODES = 61
};

/* Adds one value of the intercept and the groups' standard deviation, with its prior mass. */
static void add_point(posterior *p, double level, double sd, double mass)
{
    double share[GROUPS][NODES], total[GROUPS] = {0};
    for (int g = 0; g < GROUPS; g++) {
        for (int k = 0; k < NODES; k++) {
            double z = (k - 30) / 6.0, loglik = 0;
            for (int i = g * VISITS; i < (g + 1) * VISITS; i++)
                loglik += poisson(counts[i], level + sd * z);
            total[g] += share[g][k] = normal(z, 1) / 6 * exp(loglik);
        }
        mass *= total[g];
    }
    observe(&p->level, mass, level);
    observe(&p->sd, mass, sd);
    for (int k = 0; mass > 1e-35 && k < NODES; k++)
        for (int g = 0; g < GROUPS; g++) {
            double u = sd * (k - 30) / 6.0, weight = mass * share[g][k] / total[g];
            observe(&p->effect[g], weight, u);
            observe(&p->predictor[g], weight, level + u);
            for (int i = g * VISITS; i < (g + 1) * VISITS; i++) {
                double l = poisson(counts[i], level + u);
                observe(&p->loglik[i], weight, l);
                observe(&p->likelihood[i], weight, exp(l));
                observe(&p->inverse[i], weight, weight > 0 ? exp(-l) : 0);
            }
        }
}

static zic_design *grouped_design(void)
{
    int32_t groups[ROWS];
    int64_t term;
    zic_design *design = NULL;
    for (int i = 0; i < ROWS; i++)
        groups[i] = i / VISITS;
    assert_ok(zic_design_new(ROWS, counts, 1, &design, &error));
    assert_ok(zic_design_add_grouping(design, "g", groups, 1, GROUPS, &term, &error));
    assert_ok(zic_design_add_group_effect(design, term, ZIC_PART_COUNT, NULL, NULL, 1, &error));
    return design;
}

static void a_multilevel_posterior_matches_quadrature(void **state)
{
    posterior p = {0};
    for (int a = -20; a <= 20; a++)
        for (int b = -10; b <= 12; b++) {
            double level = 0.5 + a / 6.0, sd = exp(b / 7.0);
            add_point(&p, level, sd, normal(level, 2) / 6 * exp(-sd) * sd / 7);
        }
    double dic = 0, waic = 0, looic = 0;
    for (int i = 0; i < ROWS; i++) {
        dic += 2 * poisson(counts[i], mean_of(p.predictor[i / VISITS])) - 4 * mean_of(p.loglik[i]);
        looic += 2 * log(mean_of(p.inverse[i]));
        waic += 2 * pow(sd_of(p.loglik[i]), 2) - 2 * log(mean_of(p.likelihood[i]));
    }
    for (int32_t rule = ZIC_INTEGRATION_GRID; rule <= ZIC_INTEGRATION_CCD; rule++) {
        zic_fit *fit = fit_design(grouped_design(), ZIC_FAMILY_POISSON, ZIC_ZEROS_NONE, rule, 1);
        check_parameter(fit, 0, p.level, 0.06);
        check_parameter(fit, 1, p.sd, 0.1);
        assert_near(zic_fit_statistic(fit, ZIC_STATISTIC_LOG_MARGINAL), log(p.level.mass), 0.05);
        assert_near(zic_fit_statistic(fit, ZIC_STATISTIC_DIC), dic, 0.5);
        assert_near(zic_fit_statistic(fit, ZIC_STATISTIC_WAIC), waic, 0.5);
        /* The two rows that remain of a group are only approximated, which costs up to 1%. */
        assert_relative(zic_fit_statistic(fit, ZIC_STATISTIC_LOOIC), looic, 0.01);
        double mean[GROUPS], sd[GROUPS];
        assert_ok(zic_fit_effects(fit, mean, sd, GROUPS, &error));
        for (int g = 0; g < GROUPS; g++) {
            assert_near(mean[g], mean_of(p.effect[g]), 0.1 * sd_of(p.effect[g]));
            assert_relative(sd[g], sd_of(p.effect[g]), 0.1);
        }
        zic_fit_free(fit);
    }
}

static void check_same(zic_fit *first, zic_fit *second, double tolerance)
{
    double values[2][8];
    int64_t size = zic_fit_parameter_count(first);
    for (int32_t kind = ZIC_VALUES_ESTIMATE; kind <= ZIC_VALUES_SE; kind++) {
        assert_ok(zic_fit_values(first, kind, values[0], size, &error));
        assert_ok(zic_fit_values(second, kind, values[1], size, &error));
        for (int64_t j = 0; j < size; j++)
            assert_near(values[0][j], values[1][j], tolerance);
    }
    assert_near(zic_fit_statistic(first, ZIC_STATISTIC_WAIC),
                zic_fit_statistic(second, ZIC_STATISTIC_WAIC), 50 * tolerance);
    zic_fit_free(first);
    zic_fit_free(second);
}

static void threads_change_nothing(void **state)
{
    zic_table *table = panel_new((panel_law){500, 12, 0.5, 0.5, 0, 3, 7});
    zic_fit *fits[2];
    for (int k = 0; k < 2; k++)
        fits[k] = fit_design(panel_design(table, "y ~ x + (1 | id) | x"), ZIC_FAMILY_NB,
                             ZIC_ZEROS_INFLATED, ZIC_INTEGRATION_CCD, 1 + 2 * k);
    check_same(fits[0], fits[1], 0);
    zic_table_free(table);
}

static void frequencies_equal_repeated_rows(void **state)
{
    double twice[2 * ROWS], twos[ROWS];
    int32_t groups[2 * ROWS];
    int64_t term;
    for (int i = 0; i < 2 * ROWS; i++) {
        twice[i] = counts[i / 2];
        groups[i] = i / 2 / VISITS;
        twos[i / 2] = 2;
    }
    zic_design *weighted = grouped_design(), *repeated = NULL;
    assert_ok(zic_design_set_weights(weighted, ZIC_WEIGHTS_FREQUENCY, twos, 1, &error));
    assert_ok(zic_design_new(2 * (int64_t)ROWS, twice, 1, &repeated, &error));
    assert_ok(zic_design_add_grouping(repeated, "g", groups, 1, GROUPS, &term, &error));
    assert_ok(zic_design_add_group_effect(repeated, term, ZIC_PART_COUNT, NULL, NULL, 1, &error));
    check_same(fit_design(weighted, ZIC_FAMILY_POISSON, ZIC_ZEROS_NONE, ZIC_INTEGRATION_AUTO, 1),
               fit_design(repeated, ZIC_FAMILY_POISSON, ZIC_ZEROS_NONE, ZIC_INTEGRATION_AUTO, 1),
               0.01);
}

TEST_MAIN(TEST(a_skewed_coefficient_has_its_moments_and_quantiles),
          TEST(a_multilevel_posterior_matches_quadrature), TEST(threads_change_nothing),
          TEST(frequencies_equal_repeated_rows))
