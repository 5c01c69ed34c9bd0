/* Simulation-based calibration (Talts and others 2018): if parameters are drawn from their priors
 * and counts from the model, each parameter's rank among the posterior's draws is uniform. */
#include "density/sample.h"
#include "support/clusters.h"

#include <gsl/gsl_cdf.h>

enum {
    REPLICATES = 300,
    DRAWS = 49,
    BINS = 10,
    ROWS = 60,
    MOST = 8
};

/* The first three parameters are the count part's intercept and slope and the zero part's. */
typedef struct {
    zi_random random;
    double truth[MOST], theta;
    double count[CLUSTER_GROUPS], zero[CLUSTER_GROUPS];
} world;

static double normal(world *self, double mean, double sd)
{
    return mean + sd * zi_random_normal(&self->random);
}

/* beta(2, 2) on (-1, 1), which for two effects is lkj(2). */
static double correlation(world *self)
{
    double a = zi_random_gamma(&self->random, 2), b = zi_random_gamma(&self->random, 2);
    return (a - b) / (a + b);
}

static void draw_dispersion(world *self)
{
    self->theta = zi_random_gamma(&self->random, 3) / 0.5;
    self->truth[3] = log(self->theta);
}

static void draw_correlated_groups(world *self)
{
    double count = self->truth[3] = fabs(normal(self, 0, 0.7));
    double zero = self->truth[4] = fabs(normal(self, 0, 0.7));
    double rho = self->truth[5] = correlation(self);
    for (int g = 0; g < CLUSTER_GROUPS; g++) {
        double shared = normal(self, 0, 1);
        self->count[g] = count * shared;
        self->zero[g] = zero * normal(self, rho * shared, sqrt(1 - rho * rho));
    }
}

static void draw_autoregression(world *self)
{
    double sd = self->truth[3] = fabs(normal(self, 0, 0.7));
    double rho = self->truth[4] = correlation(self);
    self->count[0] = normal(self, 0, sd);
    for (int g = 1; g < CLUSTER_GROUPS; g++)
        self->count[g] = normal(self, rho * self->count[g - 1], sd * sqrt(1 - rho * rho));
}

static void centre(double *x)
{
    double mean = 0;
    for (int g = 0; g < CLUSTER_GROUPS; g++)
        mean += x[g] / CLUSTER_GROUPS;
    for (int g = 0; g < CLUSTER_GROUPS; g++)
        x[g] -= mean;
}

/* On a ring of n areas, an intrinsic field is a centred bridge of variance (n^2 - 1) / 12 n. */
static void draw_ring(world *self)
{
    double n = CLUSTER_GROUPS, sd = self->truth[3] = fabs(normal(self, 0, 0.7));
    for (int g = 0; g < CLUSTER_GROUPS; g++)
        self->count[g] = normal(self, 0, sd / sqrt((n * n - 1) / (12 * n)));
    centre(self->count);
    for (int g = 1; g < CLUSTER_GROUPS; g++)
        self->count[g] += self->count[g - 1];
    centre(self->count);
}

static zic_fit *fit_replicate(world *self, const char *formula, uint64_t seed)
{
    static const char *const priors[] = {"count:coef[(Intercept)] ~ normal(1.5, 0.5)",
                                         "zero:intercept ~ normal(-1, 0.7)",
                                         "coef ~ normal(0, 0.4)",
                                         "theta ~ gamma(3, 0.5)",
                                         "sd ~ half_normal(0.7)",
                                         "cor ~ lkj(2)",
                                         "rho ~ beta(2, 2)",
                                         NULL};
    clusters data = clusters_new(ROWS, 1);
    for (int i = 0; i < ROWS; i++) {
        int g = i % CLUSTER_GROUPS;
        double mu = exp(self->truth[0] + self->truth[1] * data.x[i] + self->count[g]);
        double p = 1 / (1 + exp(-self->truth[2] - self->zero[g]));
        data.y[i] = zi_random_nb(&self->random, mu, self->theta);
        data.y[i] *= zi_random_uniform(&self->random) > p;
    }
    zic_spec *spec = sampler_spec(isinf(self->theta) ? ZIC_FAMILY_POISSON : ZIC_FAMILY_NB,
                                  ZIC_ZEROS_INFLATED, 1, DRAWS, priors);
    assert_ok(zic_spec_set_thin(spec, 4, &error));
    assert_ok(zic_spec_set_seed(spec, seed, &error));
    zic_fit *fit = sampled_fit(spec, clusters_design(&data, formula, ZIC_WEIGHTS_FREQUENCY));
    clusters_free(&data);
    return fit;
}

static void calibrate(const char *formula, void (*draw_rest)(world *), int size)
{
    double bins[MOST][BINS] = {{0}}, expected = (double)REPLICATES / BINS;
    for (uint64_t replicate = 0; replicate < REPLICATES; replicate++) {
        world self = {.theta = INFINITY};
        zi_random_init(&self.random, 2024, replicate);
        self.truth[0] = normal(&self, 1.5, 0.5);
        self.truth[1] = normal(&self, 0, 0.4);
        self.truth[2] = normal(&self, -1, 0.7);
        draw_rest(&self);
        zic_fit *fit = fit_replicate(&self, formula, replicate);
        assert_int_equal(zic_fit_parameter_count(fit), size);
        for (int j = 0; j < size; j++) {
            double draws[DRAWS];
            int rank = 0;
            assert_ok(zic_fit_draws(fit, j, draws, DRAWS, &error));
            for (int d = 0; d < DRAWS; d++)
                rank += draws[d] < self.truth[j];
            bins[j][rank * BINS / (DRAWS + 1)]++;
        }
        zic_fit_free(fit);
    }
    for (int j = 0; j < size; j++) {
        double statistic = 0;
        for (int b = 0; b < BINS; b++)
            statistic += (bins[j][b] - expected) * (bins[j][b] - expected) / expected;
        double p = gsl_cdf_chisq_Q(statistic, BINS - 1);
        print_message("# %s, parameter %d: p = %.3f\n", formula, j, p);
        /* Over the 19 parameters of this file, a right sampler fails for 1 seed in 100. */
        assert_true(p > 0.0005);
    }
}

static void fixed_effects_are_calibrated(void **state)
{
    calibrate("y ~ x | 1", draw_dispersion, 4);
}

static void correlated_groups_are_calibrated(void **state)
{
    calibrate("y ~ x + (1 |p| g) | (1 |p| g)", draw_correlated_groups, 6);
}

static void an_autoregression_is_calibrated(void **state)
{
    calibrate("y ~ x + ar1(g) | 1", draw_autoregression, 5);
}

static void a_constrained_field_is_calibrated(void **state)
{
    calibrate("y ~ x + icar(g) | 1", draw_ring, 4);
}

TEST_MAIN(TEST(fixed_effects_are_calibrated), TEST(correlated_groups_are_calibrated),
          TEST(an_autoregression_is_calibrated), TEST(a_constrained_field_is_calibrated))
