/* Posteriors through the public interface. */
#include "support/clusters.h"
#include "support/sample.h"

#include <stdbool.h>
#include <string.h>

enum {
    MOST = 8
};

typedef struct {
    double mean[MOST], sd[MOST], mcse[MOST];
} moments;

static moments moments_of(const zic_fit *fit)
{
    moments found;
    int64_t count = zic_fit_parameter_count(fit);
    assert_ok(zic_fit_values(fit, ZIC_VALUES_ESTIMATE, found.mean, count, &error));
    assert_ok(zic_fit_values(fit, ZIC_VALUES_SE, found.sd, count, &error));
    assert_ok(zic_fit_values(fit, ZIC_VALUES_MCSE, found.mcse, count, &error));
    return found;
}

static zic_fit *fit_zip(const clusters *data, const char *formula, int32_t weight_kind,
                        int32_t draws, const char *const *priors)
{
    return sampled_fit(sampler_spec(ZIC_FAMILY_POISSON, ZIC_ZEROS_INFLATED, 2, draws, priors),
                       clusters_design(data, formula, weight_kind));
}

static double zip_loglik(double y, double log_mu, double logit)
{
    double p = 1 / (1 + exp(-logit));
    return log(p * (y == 0) + (1 - p) * exp(y * log_mu - exp(log_mu)) / tgamma(y + 1));
}

/* The posterior of an intercept-only ZIP with standard normal priors, on a grid. */
static moments integrate(const clusters *data, double weight_scale)
{
    double mass = 0, sums[2][2] = {{0}};
    for (int a = 0; a < 60; a++)
        for (int b = 0; b < 60; b++) {
            double at[2] = {0.5 + a / 30.0, -5 + b / 8.0};
            double log_density = -(at[0] * at[0] + at[1] * at[1]) / 2;
            for (int64_t i = 0; i < data->rows; i++)
                log_density += weight_scale * data->w[i] * zip_loglik(data->y[i], at[0], at[1]);
            mass += exp(log_density);
            for (int j = 0; j < 2; j++) {
                sums[j][0] += exp(log_density) * at[j];
                sums[j][1] += exp(log_density) * at[j] * at[j];
            }
        }
    moments exact;
    for (int j = 0; j < 2; j++) {
        exact.mean[j] = sums[j][0] / mass;
        exact.sd[j] = sqrt(sums[j][1] / mass - exact.mean[j] * exact.mean[j]);
    }
    return exact;
}

static void weighted_posteriors_match_quadrature(void **state)
{
    static const char *const priors[] = {"intercept ~ normal(0, 1)", NULL};
    clusters data = clusters_new(24, 1);
    for (int64_t i = 0; i < data.rows; i++)
        data.w[i] = (double)(1 + i % 3);
    /* Sampling weights keep these means. tests/cli/test_weighted_posterior.py has their spread. */
    for (int32_t kind = ZIC_WEIGHTS_FREQUENCY; kind <= ZIC_WEIGHTS_SAMPLING; kind++) {
        zic_fit *fit = fit_zip(&data, "y ~ 1", kind, 3000, priors);
        moments found = moments_of(fit);
        moments exact = integrate(&data, kind == ZIC_WEIGHTS_SAMPLING ? 0.5 : 1);
        assert_int_equal(zic_fit_outcome(fit), ZIC_OUTCOME_CONVERGED);
        for (int j = 0; j < 2; j++) {
            assert_near(found.mean[j], exact.mean[j], 4 * found.mcse[j]);
            if (kind == ZIC_WEIGHTS_FREQUENCY)
                assert_relative(found.sd[j], exact.sd[j], 0.05);
        }
        zic_fit_free(fit);
    }
    clusters_free(&data);
}

static void waic_follows_from_the_draws(void **state)
{
    enum {
        ROWS = 300,
        TOTAL = 200
    };
    clusters data = clusters_new(ROWS, 2);
    data.w[3] = 4;
    data.x[7] = NAN;
    zic_fit *fit = fit_zip(&data, "y ~ x | 1", ZIC_WEIGHTS_FREQUENCY, TOTAL / 2, NULL);
    double draws[3][TOTAL], terms[ROWS], waic = 0, deviance = 0;
    for (int j = 0; j < 3; j++)
        assert_ok(zic_fit_draws(fit, j, draws[j], TOTAL, &error));
    assert_ok(zic_fit_pointwise_criterion(fit, ZIC_POINTWISE_WAIC, terms, ROWS, &error));
    assert_true(isnan(terms[7]));
    for (int i = 0; i < ROWS; i++) {
        double mean = 0, squares = 0, likelihood = 0;
        if (i == 7)
            continue;
        for (int d = 0; d < TOTAL; d++) {
            double l = zip_loglik(data.y[i], draws[0][d] + draws[1][d] * data.x[i], draws[2][d]);
            mean += l / TOTAL;
            squares += l * l;
            likelihood += exp(l) / TOTAL;
        }
        double term = -2 * (log(likelihood) - (squares - TOTAL * mean * mean) / (TOTAL - 1));
        assert_near(terms[i], term, 1e-8);
        waic += data.w[i] * term;
        deviance -= 2 * data.w[i] * mean;
    }
    assert_near(zic_fit_statistic(fit, ZIC_STATISTIC_WAIC), waic, 1e-6);
    assert_near(zic_fit_statistic(fit, ZIC_STATISTIC_DEVIANCE), deviance, 1e-6);
    zic_fit_free(fit);
    clusters_free(&data);
}

static void default_priors_ignore_units_and_origin(void **state)
{
    clusters data = clusters_new(36, 3);
    zic_fit *plain = fit_zip(&data, "y ~ x", ZIC_WEIGHTS_FREQUENCY, 1500, NULL);
    zic_fit *moved = fit_zip(&data, "y ~ I(2000 + x * 1e4)", ZIC_WEIGHTS_FREQUENCY, 1500, NULL);
    moments a = moments_of(plain), b = moments_of(moved);
    for (int j = 1; j < 4; j += 2) {
        assert_near(b.mean[j] * 1e4, a.mean[j], 6 * a.mcse[j]);
        assert_relative(b.sd[j] * 1e4, a.sd[j], 0.1);
    }
    zic_fit_free(plain);
    zic_fit_free(moved);
    clusters_free(&data);
}

static void the_narrowest_prior_applies(void **state)
{
    static const char *const priors[] = {"zero:coef[x] ~ normal(3, 0.001)",
                                         "coef ~ normal(-1, 0.001)", "sd ~ normal(2, 0.001)", NULL};
    clusters data = clusters_new(36, 3);
    zic_fit *fit = fit_zip(&data, "y ~ x + (1 | g) | x", ZIC_WEIGHTS_FREQUENCY, 100, priors);
    moments found = moments_of(fit);
    assert_near(found.mean[1], -1, 0.002);
    assert_near(found.mean[3], 3, 0.002);
    assert_near(found.mean[4], 2, 0.002);
    zic_fit_free(fit);
    clusters_free(&data);
}

static void draws_depend_on_the_seed_and_not_the_threads(void **state)
{
    clusters data = clusters_new(600, 4);
    double draws[3][60], looic[3];
    for (int run = 0; run < 3; run++) {
        zic_spec *spec = sampler_spec(ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED, 3, 20, NULL);
        assert_ok(zic_spec_set_threads(spec, run == 1 ? 3 : 1, &error));
        assert_ok(zic_spec_set_seed(spec, run == 2 ? 8 : 7, &error));
        zic_fit *fit =
            sampled_fit(spec, clusters_design(&data, "y ~ x + (1 | g)", ZIC_WEIGHTS_FREQUENCY));
        assert_ok(zic_fit_draws(fit, 5, draws[run], 60, &error));
        looic[run] = zic_fit_statistic(fit, ZIC_STATISTIC_LOOIC);
        zic_fit_free(fit);
    }
    for (int d = 0; d < 60; d++) {
        assert_near(draws[0][d], draws[1][d], 0);
        assert_true(draws[0][d] != draws[2][d]);
    }
    assert_near(looic[0], looic[1], 0);
    clusters_free(&data);
}

static bool has_note(const zic_fit *fit, const char *words)
{
    for (int64_t k = 0; k < zic_fit_note_count(fit); k++)
        if (strstr(zic_fit_note(fit, k), words))
            return true;
    return false;
}

static void a_poor_run_says_what_to_change(void **state)
{
    clusters data = clusters_new(60, 5);
    zic_spec *spec = sampler_spec(ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED, 2, 50, NULL);
    assert_ok(zic_spec_set_max_depth(spec, 1, &error));
    zic_fit *fit = sampled_fit(spec, clusters_design(&data, "y ~ x", ZIC_WEIGHTS_FREQUENCY));
    assert_int_equal(zic_fit_outcome(fit), ZIC_OUTCOME_NOT_CONVERGED);
    assert_true(has_note(fit, "Raise the draws") && has_note(fit, "greatest depth"));
    zic_fit_free(fit);

    spec = sampler_spec(ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED, 2, 200, NULL);
    assert_ok(zic_spec_set_acceptance(spec, 0.05, &error));
    fit = sampled_fit(spec, clusters_design(&data, "y ~ x", ZIC_WEIGHTS_FREQUENCY));
    assert_true(zic_fit_statistic(fit, ZIC_STATISTIC_DIVERGENCES) > 0);
    assert_true(has_note(fit, "Raise the acceptance"));
    zic_fit_free(fit);
    clusters_free(&data);
}

static void a_default_run_lengthens_until_it_mixes(void **state)
{
    clusters data = clusters_new(60, 5);
    zic_spec *spec = spec_of(ZIC_FAMILY_POISSON, ZIC_ZEROS_INFLATED);
    assert_ok(zic_spec_set_method(spec, ZIC_METHOD_NUTS, &error));
    /* Trajectories this short mix too slowly for 1000 iterations. */
    assert_ok(zic_spec_set_max_depth(spec, 1, &error));
    assert_ok(zic_spec_set_acceptance(spec, 0.97, &error));
    zic_fit *fit = sampled_fit(spec, clusters_design(&data, "y ~ x", ZIC_WEIGHTS_FREQUENCY));
    assert_int_equal(zic_fit_draw_count(fit), 1000);
    assert_true(zic_fit_statistic(fit, ZIC_STATISTIC_ITERATIONS) > 3000);
    assert_false(has_note(fit, "R-hat") || has_note(fit, "effective sample size"));
    zic_fit_free(fit);
    clusters_free(&data);
}

static int32_t cancel_sampling(void *payload, const char *stage, double fraction)
{
    return strcmp(stage, "sampling") == 0;
}

static void faults_and_cancelling_leave_no_fit(void **state)
{
    clusters data = clusters_new(60, 5);
    zic_design *design = clusters_design(&data, "y ~ x", ZIC_WEIGHTS_FREQUENCY);
    zic_spec *spec = sampler_spec(ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED, 2, 100, NULL);
    zic_fit *fit = NULL;
    assert_ok(zic_spec_set_thin(spec, 1000000, &error));
    assert_ok(zic_spec_set_progress(spec, cancel_sampling, NULL, &error));
    assert_fails(zic_fit_new(spec, design, &fit, &error), ZIC_ERROR_CANCELLED, "cancel");
    assert_ok(zic_spec_parse_prior(spec, "coef[age] ~ normal(0, 1)", &error));
    assert_fails(zic_fit_new(spec, design, &fit, &error), ZIC_ERROR_ARGUMENT, "`age`");
    assert_fails(zic_spec_set_chains(spec, 0, &error), ZIC_ERROR_ARGUMENT, "`chains` is 0");
    assert_null(fit);
    zic_spec_free(spec);
    zic_design_free(design);
    clusters_free(&data);
}

static void an_aliased_column_is_flagged(void **state)
{
    clusters data = clusters_new(120, 6);
    zic_fit *fit = fit_zip(&data, "y ~ x + I(2 * x) | 1", ZIC_WEIGHTS_FREQUENCY, 1000, NULL);
    assert_int_equal(zic_fit_outcome(fit), ZIC_OUTCOME_CONVERGED);
    assert_int_equal(zic_fit_parameter_flag(fit, 2), ZIC_FLAG_ALIASED);
    assert_true(isnan(moments_of(fit).mean[2]));
    zic_fit_free(fit);
    clusters_free(&data);
}

TEST_MAIN(TEST(weighted_posteriors_match_quadrature), TEST(waic_follows_from_the_draws),
          TEST(default_priors_ignore_units_and_origin), TEST(the_narrowest_prior_applies),
          TEST(draws_depend_on_the_seed_and_not_the_threads), TEST(a_poor_run_says_what_to_change),
          TEST(a_default_run_lengthens_until_it_mixes), TEST(faults_and_cancelling_leave_no_fit),
          TEST(an_aliased_column_is_flagged))
