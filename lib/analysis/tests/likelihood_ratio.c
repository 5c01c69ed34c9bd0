#include "analysis/tests/likelihood_ratio.h"

#include "analysis/tests/expanded.h"
#include "analysis/tests/rao_scott.h"
#include "analysis/tests/simulated_p.h"
#include "analysis/tests/tests.h"
#include "fitting/builder.h"
#include "method/ml/estimator.h"
#include "optimise/newton.h"
#include "result/absorbed.h"
#include "result/smooths.h"

#include <math.h>
#include <zicount/compare.h>

/* A ratio below this is the rounding of two searches that ended at the same limit. */
static const double negligible = 1e-6;

/* A search behind a simulated ratio stops once a step promises less than this. */
static const zi_newton_options rough_search = {.rough_gain = 0.01};

/* A smaller model that is higher by more than this shows that a search has gone wrong. The second
 * is for expectation propagation, which loses some tenths where a term splits its sites. */
static const double search_error = 0.05, propagation_error = 0.5;

/* What a slope of the zero part must add to the log-likelihood in a test of inflation, as in AIC.
 */
static const double slope_charge = 1;

/* Added to the rows in the bounds on a ratio, which are otherwise too low for a handful. */
static const double row_allowance = 20;

typedef struct {
    const zic_fit *small, *large;
    const zic_design *large_rows;
} simulator;

static double maximised(const zic_fit *fit)
{
    return zi_fit_integrated_loglik(fit) - fit->stabilising_penalty;
}

static double count_coefficients(const zic_fit *fit)
{
    double count = 0;
    for (int64_t j = 0; j < fit->first[ZI_PREDICTORS]; j++)
        count += fit->flags[j] != ZIC_FLAG_ALIASED;
    return count;
}

double zi_added_df(const zic_fit *small, const zic_fit *large)
{
    return fmax(zi_fit_integrated_df(large) - zi_fit_integrated_df(small),
                count_coefficients(large) - count_coefficients(small));
}

static double ratio_of(double small, double large)
{
    return 2 * (large - small) < negligible ? 0 : 2 * (large - small);
}

/* What the searches of a bootstrap maximise. The default estimator's choice is not made anew in
 * each sample: slopes in an inflated zero part are always penalised, which also keeps a chance
 * cliff from passing for inflation. */
static zic_spec search_spec(const zic_fit *fit)
{
    zic_spec spec = fit->spec;
    spec.restarts = 0;
    if (spec.estimator != ZI_ESTIMATOR_STATED)
        spec.estimator = fit->first[ZI_ZERO + 1] - fit->first[ZI_ZERO] > 1
                             ? ZI_ESTIMATOR_STABILISED
                             : ZI_ESTIMATOR_UNPENALISED;
    return spec;
}

/* Climbs with the slopes of the zero part held at their start, which is 0. */
static zic_status climb_without_slopes(zi_search *search, const zi_problem *problem, zi_pool *pool,
                                       zic_error **error)
{
    const zi_standardised_part *zero = &problem->basis->parts[ZI_ZERO];
    bool *frozen = zi_pool_copy(pool, problem->basis->aliased, search->size, sizeof *frozen);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    memset(frozen + zero->first + 1, true, (size_t)zero->width - 1);
    zi_objective objective = problem->objective;
    objective.frozen = frozen;
    return zi_newton(search, &objective, rough_search, error);
}

/* Slopes that inflation does not need blunt the test of whether there is any. So the larger model
 * is taken with or without them, whichever is higher once they are charged for. */
static zic_status climb_inflation(zi_search *search, const zi_problem *problem, zi_pool *pool,
                                  double *loglik, zic_error **error)
{
    ZI_CHECK(climb_without_slopes(search, problem, pool, error));
    double constant = search->at.value;
    ZI_CHECK(zi_newton(search, &problem->objective, rough_search, error));
    double charged = search->at.value - slope_charge * (double)zi_zero_slopes(problem);
    *loglik = search->converged ? fmax(constant, charged) : NAN;
    return ZIC_OK;
}

/* A model's place in a pair. */
typedef enum {
    SMALLER,
    LARGER,
    LARGER_BY_INFLATION /* the smaller model has no zero part, and this one is inflated */
} role;

/* One rough climb of fixed effects. The smaller model's starts from its estimates. */
static zic_status climb(const zic_fit *fit, role own, const zic_design *sample, zi_team *team,
                        double *loglik, zic_error **error)
{
    zic_status status;
    zi_blocked_rows model;
    zi_pass pass = {0};
    zi_search search;
    ZI_TRY(
        zi_blocked_rows_init(&model, &fit->spec.law, sample, ZI_COLUMNS_STANDARDISED, team, error));
    ZI_TRY(zi_pass_init(&pass, &model, team, error));
    zi_search_init(&search, &pass.pool, model.basis.size, model.pattern);
    zi_problem problem = zi_pass_problem(&pass);
    zic_spec spec = search_spec(fit);
    zi_penalty penalty;
    zi_estimator_penalty(&penalty, &pass.pool, &problem, &spec);
    ZI_TRY(ZI_POOL_STATUS(&pass.pool, error));
    problem.objective = zi_penalty_objective(&penalty);
    if (own == SMALLER && fit->outcome == ZIC_OUTCOME_CONVERGED)
        zi_standardisation_to_working(&model.basis, fit->estimate, search.x);
    else
        zi_problem_start(&problem, search.x);
    if (own == LARGER_BY_INFLATION && penalty.stabilises &&
        model.basis.parts[ZI_ZERO].has_intercept) {
        ZI_TRY(climb_inflation(&search, &problem, &pass.pool, loglik, error));
        goto out;
    }
    ZI_TRY(zi_newton(&search, &problem.objective, rough_search, error));
    *loglik = search.converged ? search.at.value : NAN;
out:
    zi_pass_free(&pass);
    zi_blocked_rows_free(&model);
    return status;
}

/* The log-likelihood that one search reaches. Further starts and the last digits would cost most
 * of the time, and the test is valid without them so long as the data are treated as the samples
 * are. */
static zic_status search_loglik(const zic_fit *fit, role own, const zic_design *sample,
                                zi_team *team, double *loglik, zic_error **error)
{
    *loglik = NAN;
    if (fit->latent == NULL && fit->absorbed == NULL && fit->spec.penalty == 0)
        ZI_CHECK(climb(fit, own, sample, team, loglik, error));
    if (!isnan(*loglik))
        return ZIC_OK;
    zic_spec spec = search_spec(fit);
    zic_fit *refit = NULL;
    ZI_CHECK(zi_fit_on_team(&spec, sample, team, &refit, error));
    *loglik = maximised(refit);
    zic_fit_free(refit);
    return ZIC_OK;
}

static zic_status search_ratio(const void *context, const zic_design *sample, zi_team *team,
                               double *ratio, zic_error **error)
{
    const simulator *self = context;
    zic_status status;
    zi_pool pool = {0};
    double small, large;
    const zic_design *large_sample =
        zi_design_with_counts(self->large_rows, sample->response.data, &pool);
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    ZI_TRY(search_loglik(self->small, SMALLER, sample, team, &small, error));
    bool adds_inflation = self->small->spec.law.zeros == ZIC_ZEROS_NONE &&
                          self->large->spec.law.zeros == ZIC_ZEROS_INFLATED;
    ZI_TRY(search_loglik(self->large, adds_inflation ? LARGER_BY_INFLATION : LARGER, large_sample,
                         team, &large, error));
    *ratio = ratio_of(small, large);
out:
    zi_pool_free(&pool);
    return status;
}

static zic_status bootstrap(zi_fitted small, zi_fitted large, uint64_t seed, int64_t replicates,
                            zi_team *team, zi_ratio_test *test, zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    simulator self = {small.fit, large.fit};
    /* A ratio's tail falls as exp(-ratio / 2), and any one of the rows may carry it there. */
    double margin = 2 * log((small.fit->statistics[ZIC_STATISTIC_NOBS] + row_allowance) *
                            ((double)replicates + 1));
    zi_null_simulation simulation = {small.fit,    NULL,  seed,  replicates,
                                     search_ratio, &self, margin};
    zi_simulated_p found;
    ZI_TRY(zi_design_expand(small.design, &pool, &simulation.rows, error));
    ZI_TRY(zi_design_expand(large.design, &pool, &self.large_rows, error));
    ZI_TRY(zi_simulate_p(&simulation, team, &found, error));
    test->p = found.p;
    test->replicates = (double)found.drawn;
    test->reference = found.beyond ? ZIC_REFERENCE_BEYOND_BOOTSTRAP : ZIC_REFERENCE_BOOTSTRAP;
out:
    zi_pool_free(&pool);
    return status;
}

/* Under any one distribution P(ratio > 2 t) <= C exp(-t), where C is the sum over all samples of
 * the larger model's maximised likelihood. For d parameters log C grows as (d / 2) log n (Rissanen
 * 1996). Twice that leaves room for its constant, and for the ways in which a zero part can
 * separate rows. */
static bool is_beyond_reach(const zic_fit *large, double ratio, int64_t replicates)
{
    const double *statistics = large->statistics;
    return ratio / 2 >
           statistics[ZIC_STATISTIC_DF] * log(statistics[ZIC_STATISTIC_NOBS] + row_allowance) +
               log((double)replicates + 1);
}

/* The ratio of fits that were corrected for few rows to a level is not chi-square. */
static bool is_corrected(zi_fitted small, zi_fitted large)
{
    return zi_fit_is_corrected(small.fit) || zi_fit_is_corrected(large.fit);
}

static const char *find_obstacle(zi_fitted small, zi_fitted large, bool simulated,
                                 int64_t replicates)
{
    if (small.fit->outcome == ZIC_OUTCOME_NOT_CONVERGED ||
        large.fit->outcome == ZIC_OUTCOME_NOT_CONVERGED)
        return "a fit did not converge";
    if (is_corrected(small, large) && (small.design == NULL || large.design == NULL))
        return "few rows to an absorbed level bias a ratio of likelihoods; use Wald tests";
    double allowed = large.fit->spec.method == ZIC_METHOD_EP ? propagation_error : search_error;
    if (maximised(small.fit) > maximised(large.fit) + allowed && !simulated &&
        large.fit->spec.penalty == 0)
        return "the smaller model reached the higher likelihood, so the larger has a better "
               "maximum than its fit found";
    if (small.fit->latent && (small.fit->spec.method == ZIC_METHOD_LAPLACE) !=
                                 (large.fit->spec.method == ZIC_METHOD_LAPLACE))
        return "one likelihood is by the Laplace approximation and the other by a better one";
    if (zi_fit_is_sampled(large.fit) && simulated)
        return "it needs a simulation, and sampling weights do not say how to draw one";
    if (zi_fit_is_sampled(large.fit) && large.fit->model_based == NULL)
        return "a weighted fit is saved without the model's own covariance";
    return simulated && replicates == 0 ? "it needs a bootstrap, and no replicates were allowed"
                                        : NULL;
}

static zic_status test_alike(zi_fitted small, zi_fitted large, zi_nesting nesting, uint64_t seed,
                             int64_t replicates, zi_team *team, zi_ratio_test *test,
                             zic_error **error)
{
    bool simulated = nesting.unidentified || nesting.boundaries > 1 || is_corrected(small, large);
    *test = (zi_ratio_test){.statistic = ratio_of(maximised(small.fit), maximised(large.fit)),
                            .df = zi_added_df(small.fit, large.fit),
                            .p = NAN,
                            .replicates = NAN,
                            .obstacle = find_obstacle(small, large, simulated, replicates)};
    if (test->obstacle || test->df < 1)
        return ZIC_OK;
    if (zi_fit_is_sampled(large.fit))
        return zi_test_rao_scott(small.fit, large.fit, nesting.boundaries > 0, test, error);
    if (!simulated) {
        test->reference = nesting.boundaries ? ZIC_REFERENCE_MIXTURE : ZIC_REFERENCE_CHI_SQUARE;
        test->p = zi_reference_p(test->reference, test->statistic, test->df);
        return ZIC_OK;
    }
    if (is_beyond_reach(large.fit, test->statistic, replicates)) {
        test->reference = ZIC_REFERENCE_BEYOND_BOOTSTRAP;
        test->p = 1 / ((double)replicates + 1);
        return ZIC_OK;
    }
    test->obstacle = zi_design_cannot_expand(small.design);
    if (test->obstacle)
        return ZIC_OK;
    test->reference = ZIC_REFERENCE_BOOTSTRAP;
    test->p = 1;
    test->replicates = 0;
    return test->statistic > 0 ? bootstrap(small, large, seed, replicates, team, test, error)
                               : ZIC_OK;
}

/* A ratio is chi-square only between maxima of one objective, so two inflated fits are both
 * stabilised if either is. */
static zic_status test_maxima(zi_fitted small, zi_fitted large, zi_nesting nesting, uint64_t seed,
                              int64_t replicates, zi_team *team, zi_ratio_test *test,
                              zic_error **error)
{
    zi_fitted *plain = small.fit->stabilised ? &large : &small;
    zic_spec spec = plain->fit->spec;
    zic_fit *refit = NULL;
    if (small.fit->stabilised != large.fit->stabilised && spec.law.zeros == ZIC_ZEROS_INFLATED &&
        spec.penalty == 0 && plain->design) {
        spec.estimator = ZI_ESTIMATOR_STABILISED;
        ZI_CHECK(zi_fit_on_team(&spec, plain->design, team, &refit, error));
        plain->fit = refit;
    }
    zic_status status = test_alike(small, large, nesting, seed, replicates, team, test, error);
    zic_fit_free(refit);
    return status;
}

bool zi_fit_is_restricted(const zic_fit *fit)
{
    return fit->spec.reml == ZI_REML_ON && zi_fit_ties_rows(fit);
}

zic_status zi_unrestrict(zi_fitted *model, zi_team *team, zic_fit **refit, zic_error **error)
{
    if (model->fit->spec.reml != ZI_REML_ON || model->design == NULL)
        return ZIC_OK;
    zic_spec spec = zi_fit_held_spec(model->fit);
    spec.reml = ZI_REML_OFF;
    ZI_CHECK(zi_fit_on_team(&spec, model->design, team, refit, error));
    model->fit = *refit;
    return ZIC_OK;
}

zic_status zi_test_ratio(zi_fitted small, zi_fitted large, zi_nesting nesting, uint64_t seed,
                         int64_t replicates, zi_team *team, zi_ratio_test *test, zic_error **error)
{
    zic_status status;
    zic_fit *refits[2] = {NULL, NULL};
    if (zi_fit_is_restricted(small.fit) || zi_fit_is_restricted(large.fit)) {
        ZI_TRY(zi_unrestrict(&small, team, &refits[0], error));
        ZI_TRY(zi_unrestrict(&large, team, &refits[1], error));
    }
    ZI_TRY(test_maxima(small, large, nesting, seed, replicates, team, test, error));
out:
    zic_fit_free(refits[0]);
    zic_fit_free(refits[1]);
    return status;
}

zic_status zi_test_set_ratio(zi_test *test, zi_fitted small, zi_fitted large, zi_nesting nesting,
                             uint64_t seed, zi_team *team, zic_error **error)
{
    zi_ratio_test ratio;
    ZI_CHECK(zi_test_ratio(small, large, nesting, seed, ZIC_USUAL_REPLICATES, team, &ratio, error));
    test->reference = ratio.reference;
    test->values[ZIC_TEST_STATISTIC] = ratio.statistic;
    test->values[ZIC_TEST_DF] = ratio.df;
    test->values[ZIC_TEST_P] = ratio.p;
    return ZIC_OK;
}
