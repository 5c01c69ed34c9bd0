/* Tests of overdispersion and of zero inflation. */
#include "analysis/tests/expanded.h"
#include "analysis/tests/likelihood_ratio.h"
#include "analysis/tests/mixed_score.h"
#include "analysis/tests/score.h"
#include "analysis/tests/simulated_p.h"
#include "analysis/tests/tests.h"
#include "fitting/builder.h"

#include <math.h>
#include <zicount/compare.h>

enum {
    RATIO_CHECKS = ZIC_CHECK_OVERDISPERSION_RATIO | ZIC_CHECK_INFLATION_RATIO,
    ALL_CHECKS = 2 * ZIC_CHECK_INFLATION_RATIO - 1,
    MOST_TESTS = 7
};

typedef struct {
    const zic_fit *fit;
    const zic_design *design;
    uint64_t seed;
    zi_team *team;
    zic_tests *table;
} checker;

/* The family without a dispersion that the fit's is, or that it contains and overdisperses; -1 if
 * there is none. */
static int32_t undispersed_family(const zic_fit *fit)
{
    const zi_family *family = zi_fit_family(fit);
    if (family->overdispersed)
        return fit->spec.law.family;
    for (int k = 0; k < ZI_LENGTH(family->contains) && family->contains[k].where; k++)
        if (zi_family_find(family->contains[k].family, ZI_ISA_BASELINE)->overdispersed)
            return family->contains[k].family;
    return -1;
}

static bool is_overdispersed(const zic_fit *fit)
{
    return undispersed_family(fit) >= 0 && undispersed_family(fit) != fit->spec.law.family;
}

/* Why a check does not apply to a fit, or NULL. */
static const char *obstacle(const zic_fit *fit, int32_t check)
{
    const zi_response_distribution *law = &fit->spec.law;
    if (check == ZIC_CHECK_DISPERSION)
        return zi_family_contains(zi_fit_family(fit), undispersed_family(fit)) ==
                           ZI_AT_DISPERSION_LIMIT &&
                       fit->first[ZI_SHAPE] - fit->first[ZI_DISPERSION] == 1
                   ? NULL
                   : "the t-test of the dispersion needs a negative binomial fit with one theta";
    if (zi_family_is_continuous(zi_fit_family(fit)))
        return "these tests are for counts; compare models of amounts by their likelihoods";
    if (fit->latent && !(check & (RATIO_CHECKS | ZIC_CHECK_OVERDISPERSION)))
        return "this score or regression test needs independent rows; with latent terms, compare "
               "the "
               "two models by likelihood ratio";
    if (fit->absorbed && check == ZIC_CHECK_VARIANCE)
        return "the regression tests do not allow for absorbed effects, which follow their rows";
    if (zi_fit_is_sampled(fit) && !(check & RATIO_CHECKS))
        return "score and regression tests do not hold under sampling weights";
    if (check == ZIC_CHECK_INFLATION || check == ZIC_CHECK_INFLATION_RATIO)
        return law->zeros == ZIC_ZEROS_NONE || law->zeros == ZIC_ZEROS_INFLATED
                   ? NULL
                   : "a hurdle or truncated model has no zeros to test for inflation";
    if (undispersed_family(fit) < 0)
        return "tests of overdispersion are for the Poisson and binomial families, and those that "
               "contain them";
    if (zi_fit_family(fit)->needs_trials && check != ZIC_CHECK_OVERDISPERSION_RATIO)
        return "with trials, overdispersion is tested by likelihood ratio";
    return check == ZIC_CHECK_VARIANCE && law->zeros != ZIC_ZEROS_NONE
               ? "the regression tests of the variance are for models without a zero mechanism"
               : NULL;
}

/* Least squares of a = ((y - mu)^2 - y) / mu on x = 1 or mu, through the origin. */
static void add_regressions(const checker *self, const zi_rebuilt *null)
{
    static const char *const names[] = {"variance mu + a mu, regression",
                                        "variance mu + a mu^2, regression"};
    const zi_blocked_rows *model = &null->model;
    double aa = 0, ax[2] = {0}, xx[2] = {0};
    for (int64_t b = 0; b < model->block_count; b++) {
        zi_rows rows = zi_block_rows(model, b, null->x, NULL, null->pass.work);
        const double *weight = zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT);
        for (int i = 0; i < rows.count; i++) {
            double y = rows.y[i], mu = exp(rows.predictor[ZI_COUNT][i]), x[2] = {1, mu};
            double a = y == 0 ? mu : ((y - mu) * (y - mu) - y) / mu;
            aa += weight[i] * a * a;
            for (int k = 0; k < 2; k++) {
                ax[k] += weight[i] * a * x[k];
                xx[k] += weight[i] * x[k] * x[k];
            }
        }
    }
    for (int k = 0; k < 2; k++) {
        zi_test *test = zi_tests_add(self->table, names[k], -1);
        double slope = ax[k] / xx[k], se = sqrt((aa - slope * ax[k]) / (model->nobs - 1) / xx[k]);
        test->values[ZIC_TEST_ESTIMATE] = slope;
        test->values[ZIC_TEST_SE] = se;
        zi_test_set(test, slope / se, NAN, ZIC_REFERENCE_NORMAL_UPPER);
    }
}

typedef struct {
    const zic_fit *null;
    int kind;
} score_test;

static zic_status score_sample(const void *context, const zic_design *sample, zi_team *team,
                               double *sum, zic_error **error)
{
    const score_test *test = context;
    zic_status status;
    zi_rebuilt rebuilt = {0};
    zic_fit *refit = NULL;
    zi_score score;
    zic_spec held = zi_fit_held_spec(test->null);
    ZI_TRY(zi_fit_near(test->null, &held, sample, team, &refit, error));
    ZI_TRY(zi_rebuilt_init_holding(&rebuilt, refit, sample, team, error));
    ZI_TRY(zi_score_statistic(&rebuilt, test->kind, false, &score, error));
    *sum = score.sum;
out:
    zi_rebuilt_free(&rebuilt);
    zic_fit_free(refit);
    return status;
}

/* A zero adds 1 / P(0) to the score of inflation, so a few rows with a large mean can make it far
 * from normal. Cantelli's P(Z >= z) <= 1 / (1 + z^2) holds whatever its shape. */
static zic_status add_score(const checker *self, score_test test, const zi_rebuilt *null,
                            const char *name, zic_error **error)
{
    static const double most_skewness = 0.5;
    zi_score score;
    ZI_CHECK(zi_score_statistic(null, test.kind, true, &score, error));
    zi_test *row = zi_tests_add(self->table, name, -1);
    zi_test_set(row, score.z, NAN, ZIC_REFERENCE_NORMAL_UPPER);
    if (isnan(score.z) || fabs(score.skewness) < most_skewness)
        return ZIC_OK;
    double *p = &row->values[ZIC_TEST_P];
    if (score.z > sqrt(ZIC_USUAL_REPLICATES)) {
        row->reference = ZIC_REFERENCE_BEYOND_BOOTSTRAP;
        *p = 1.0 / (ZIC_USUAL_REPLICATES + 1);
        return ZIC_OK;
    }
    if (zi_design_cannot_expand(self->design)) {
        row->reference = ZIC_REFERENCE_NONE;
        *p = NAN;
        return ZIC_OK;
    }
    row->reference = ZIC_REFERENCE_BOOTSTRAP;
    zi_pool pool = {0};
    zi_null_simulation simulation = {test.null,    NULL, self->seed, ZIC_USUAL_REPLICATES,
                                     score_sample, &test};
    zic_status status = zi_design_expand(self->design, &pool, &simulation.rows, error);
    zi_simulated_p found = {NAN};
    if (status == ZIC_OK)
        status = zi_simulate_p(&simulation, self->team, &found, error);
    *p = found.p;
    zi_pool_free(&pool);
    return status;
}

static zic_status mixed_score_sample(const void *context, const zic_design *sample, zi_team *team,
                                     double *score, zic_error **error)
{
    const zic_fit *null = ((const score_test *)context)->null;
    zic_fit *refit = NULL;
    zic_status status = zi_fit_near(null, &null->spec, sample, team, &refit, error);
    if (status == ZIC_OK)
        status = zi_mixed_overdispersion_score(refit, sample, team, score, error);
    zic_fit_free(refit);
    return status;
}

/* With latent terms the score's variance has no closed form, and with absorbed ones nor has its
 * mean, so those and the p-value come from refits to simulated responses. */
static zic_status add_simulated_score(const checker *self, score_test test, const char *name,
                                      zic_error **error)
{
    const char *reason = zi_design_cannot_expand(self->design);
    if (reason)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED, "%s", reason);
    zi_pool pool = {0};
    zi_null_simulation simulation = {test.null,
                                     NULL,
                                     self->seed,
                                     ZIC_USUAL_REPLICATES,
                                     test.null->latent ? mixed_score_sample : score_sample,
                                     &test};
    zi_simulated_p found = {NAN};
    zic_status status = zi_design_expand(self->design, &pool, &simulation.rows, error);
    if (status == ZIC_OK)
        status = zi_simulate_p(&simulation, self->team, &found, error);
    zi_pool_free(&pool);
    zi_test *row = zi_tests_add(self->table, name, -1);
    zi_test_set(row, found.z, NAN, ZIC_REFERENCE_NORMAL_UPPER);
    row->reference = ZIC_REFERENCE_BOOTSTRAP;
    row->values[ZIC_TEST_P] = found.p;
    return status;
}

/* A score test needs the other scores to be 0, as they are only without a penalty. */
static bool serves_as_null(const zic_fit *fit, int32_t family, int32_t zeros)
{
    return fit && fit->spec.law.family == family && fit->spec.law.zeros == zeros &&
           fit->spec.penalty == 0 && !fit->stabilised;
}

/* Makes the checks that share the model of this family and zero mechanism as their null. That may
 * be the fit itself, or `other`, which may be NULL. */
static zic_status check_under(const checker *self, int32_t family, int32_t zeros, int32_t checks,
                              const zic_fit *other, zic_error **error)
{
    if (checks == 0)
        return ZIC_OK;
    zic_status status;
    zi_rebuilt rebuilt = {0};
    zic_fit *null = NULL;
    zic_spec spec = self->fit->spec;
    const zic_fit *tested = serves_as_null(self->fit, family, zeros) ? self->fit
                            : serves_as_null(other, family, zeros)   ? other
                                                                     : NULL;
    spec.law.family = family;
    spec.law.zeros = zeros;
    spec.penalty = 0;
    spec.estimator =
        spec.estimator == ZI_ESTIMATOR_STATED ? spec.estimator : ZI_ESTIMATOR_UNPENALISED;
    if (tested == NULL)
        ZI_TRY(zi_fit_on_team(&spec, self->design, self->team, &null, error));
    tested = tested ? tested : null;
    ZI_TRY(zi_fit_require_maximum(tested, "the null model of a score test", error));
    static const char multiplier[] = "overdispersion, Lagrange multiplier";
    static const char inflation[] = "constant zero inflation, score";
    if (tested->latent || tested->absorbed) {
        status = ZIC_OK;
        if (checks & ZIC_CHECK_OVERDISPERSION)
            ZI_TRY(add_simulated_score(self, (score_test){tested, ZI_SCORE_OVERDISPERSION},
                                       multiplier, error));
        if (checks & ZIC_CHECK_INFLATION)
            ZI_TRY(add_simulated_score(self, (score_test){tested, ZI_SCORE_INFLATION}, inflation,
                                       error));
        goto out;
    }
    ZI_TRY(zi_rebuilt_init(&rebuilt, tested, self->design, self->team, error));
    if (checks & ZIC_CHECK_OVERDISPERSION)
        ZI_TRY(add_score(self, (score_test){tested, ZI_SCORE_OVERDISPERSION}, &rebuilt, multiplier,
                         error));
    if (checks & ZIC_CHECK_VARIANCE)
        add_regressions(self, &rebuilt);
    if (checks & ZIC_CHECK_INFLATION)
        ZI_TRY(
            add_score(self, (score_test){tested, ZI_SCORE_INFLATION}, &rebuilt, inflation, error));
out:
    zi_rebuilt_free(&rebuilt);
    zic_fit_free(null);
    return status;
}

/* The error of 1 / theta is that of log theta over theta, so t is 1 / se(log theta). */
static void add_dispersion(const checker *self)
{
    int64_t j = self->fit->first[ZI_DISPERSION];
    double alpha = exp(-self->fit->estimate[j]), se = zi_fit_standard_error(self->fit, j);
    bool vanishes = self->fit->flags[j] == ZIC_FLAG_BOUNDARY && alpha < 1;
    zi_test *test = zi_tests_add(self->table, "dispersion 1 / theta, t", -1);
    test->values[ZIC_TEST_ESTIMATE] = vanishes ? 0 : isnan(se) ? NAN : alpha;
    test->values[ZIC_TEST_SE] = alpha * se;
    zi_test_set(test, vanishes ? 0 : 1 / se, NAN, ZIC_REFERENCE_NORMAL_UPPER);
}

static zic_status fit_counterpart(const checker *self, int32_t family, int32_t zeros,
                                  zic_fit **other, zic_error **error)
{
    zic_spec spec = self->fit->spec;
    spec.law.family = family;
    spec.law.zeros = zeros;
    return zi_fit_on_team(&spec, self->design, self->team, other, error);
}

/* The ratio of the fit and its counterpart under another law, of which one nests the other. */
static zic_status add_ratio(const checker *self, const zic_fit *other, const char *name,
                            zic_error **error)
{
    const zi_response_distribution *law = &other->spec.law;
    bool is_larger = law->family != self->fit->spec.law.family
                         ? law->family != undispersed_family(self->fit)
                         : law->zeros != ZIC_ZEROS_NONE;
    zi_fitted small = {is_larger ? self->fit : other, self->design};
    zi_fitted large = {is_larger ? other : self->fit, self->design};
    zi_nesting nesting;
    ZI_CHECK(zi_find_nesting(small, large, self->team, &nesting, error));
    return nesting.nested ? zi_test_set_ratio(zi_tests_add(self->table, name, -1), small, large,
                                              nesting, self->seed, self->team, error)
                          : ZIC_OK;
}

static bool is_usual(const zic_fit *fit, int32_t check)
{
    const zi_response_distribution *law = &fit->spec.law;
    if (fit->latent)
        return check != ZIC_CHECK_OVERDISPERSION;
    return (check == ZIC_CHECK_INFLATION_RATIO
                ? law->zeros == ZIC_ZEROS_INFLATED
                : check != ZIC_CHECK_OVERDISPERSION_RATIO || is_overdispersed(fit));
}

static zic_status run_checks(const checker *self, int32_t checks, zic_error **error)
{
    const zi_response_distribution *law = &self->fit->spec.law;
    ZI_CHECK(zi_fit_check_design(self->fit, self->design, self->team, error));
    zic_status status = ZIC_OK;
    zic_fit *by_family = NULL, *by_zeros = NULL;
    if (checks & ZIC_CHECK_OVERDISPERSION_RATIO)
        ZI_TRY(fit_counterpart(self,
                               is_overdispersed(self->fit)
                                   ? undispersed_family(self->fit)
                                   : zi_fit_family(self->fit)->overdispersed,
                               law->zeros, &by_family, error));
    ZI_TRY(check_under(self, undispersed_family(self->fit), law->zeros,
                       checks & (ZIC_CHECK_OVERDISPERSION | ZIC_CHECK_VARIANCE), by_family, error));
    if (by_family)
        ZI_TRY(add_ratio(self, by_family, "overdispersion, likelihood ratio", error));
    if (checks & ZIC_CHECK_DISPERSION)
        add_dispersion(self);
    if (checks & ZIC_CHECK_INFLATION_RATIO)
        ZI_TRY(fit_counterpart(self, law->family,
                               law->zeros == ZIC_ZEROS_NONE ? ZIC_ZEROS_INFLATED : ZIC_ZEROS_NONE,
                               &by_zeros, error));
    ZI_TRY(check_under(self, law->family, ZIC_ZEROS_NONE, checks & ZIC_CHECK_INFLATION, by_zeros,
                       error));
    if (by_zeros)
        ZI_TRY(add_ratio(self, by_zeros, "zero inflation, likelihood ratio", error));
out:
    zic_fit_free(by_family);
    zic_fit_free(by_zeros);
    return status;
}

zic_status zic_fit_test_distribution(const zic_fit *fit, const zic_design *design,
                                     const zic_spec *spec, int32_t checks, zic_tests **tests,
                                     zic_error **error)
{
    ZI_REQUIRE_POINTER(tests);
    *tests = NULL;
    ZI_REQUIRE_POINTER(fit);
    ZI_REQUIRE_POINTER(design);
    ZI_REQUIRE((checks & ~ALL_CHECKS) == 0, "`checks` %d is not a set of ZIC_CHECK bits", checks);
    ZI_CHECK(zi_fit_require_maximum(fit, "a test of the distribution", error));
    int32_t chosen = 0;
    for (int32_t check = 1; check < ALL_CHECKS; check *= 2) {
        const char *reason = obstacle(fit, check);
        if (reason && (checks & check))
            return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED, "%s", reason);
        chosen |= reason == NULL && (checks == 0 ? is_usual(fit, check) : (checks & check) != 0)
                      ? check
                      : 0;
    }
    if (chosen == 0)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED, "no test of the distribution applies: %s",
                       obstacle(fit, ZIC_CHECK_OVERDISPERSION));
    zic_spec call = zi_fit_call_spec(fit, spec);
    zi_team team;
    zi_spec_start_team(&call, &team);
    checker self = {fit, design, call.seed, &team, NULL};
    zic_status status;
    zi_pool pool = {0};
    ZI_TRY(zi_fit_adapt_design(fit, &self.design, &pool, error));
    ZI_TRY(zi_tests_new("Tests of the distribution", MOST_TESTS, &self.table, error));
    status = run_checks(&self, chosen, error);
out:
    zi_pool_free(&pool);
    zi_team_destroy(&team);
    return zi_tests_deliver(self.table, status, tests, error);
}
