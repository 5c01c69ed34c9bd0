/* Tests every pair of a set of fits. */
#include "analysis/compare/comparison.h"

#include "analysis/compare/vuong.h"
#include "analysis/tests/likelihood_ratio.h"
#include "analysis/tests/tests.h"
#include "density/test_tails.h"
#include "method/ml/rebuilt.h"
#include "result/smooths.h"
#include "variance/robust.h"

#include <math.h>
#include <zicount/posterior.h>

enum {
    MOST_MODELS = 1000
};

typedef struct {
    zic_comparison *result;
    zi_pool pool;
    zi_fitted *models;
    zi_contributions *contributions;
    uint64_t seed;
    int64_t replicates;
    zi_team team;
} comparer;

/* Adds a note unless it is there already. */
static void add_note(zic_comparison *self, const char *note)
{
    for (int k = 0; note && k < self->note_count; k++)
        if (strcmp(self->notes[k], note) == 0)
            return;
    if (note && self->note_count < ZI_MOST_COMPARISON_NOTES)
        self->notes[self->note_count++] = note;
}

static zic_status compare_posteriors(const zic_fit *first, const zic_fit *second, zi_pair *pair,
                                     zic_error **error)
{
    for (int k = 0; k <= ZIC_STATISTIC_LOOIC - ZIC_STATISTIC_DIC; k++) {
        int32_t statistic = ZIC_STATISTIC_DIC + k;
        double *values = &pair->values[ZIC_PAIR_DIC + 2 * k];
        if (!isnan(first->statistics[statistic] + second->statistics[statistic]))
            ZI_CHECK(zic_fit_criterion_difference(first, second, statistic, &values[0], &values[1],
                                                  error));
    }
    return ZIC_OK;
}

static zic_status test_if_nested(comparer *self, zi_fitted first, zi_fitted second, zi_pair *pair,
                                 zic_error **error)
{
    bool swapped = zi_fit_integrated_df(first.fit) > zi_fit_integrated_df(second.fit);
    zi_fitted small = swapped ? second : first, large = swapped ? first : second;
    zi_nesting nesting;
    ZI_CHECK(zi_find_nesting(small, large, &self->team, &nesting, error));
    if (!nesting.nested)
        return ZIC_OK;
    zi_ratio_test test;
    ZI_CHECK(zi_test_ratio(small, large, nesting, self->seed, self->replicates, &self->team, &test,
                           error));
    pair->nesting = swapped ? ZIC_NESTING_SECOND_IN_FIRST : ZIC_NESTING_FIRST_IN_SECOND;
    pair->reference = test.reference;
    pair->values[ZIC_PAIR_P] = test.p;
    pair->values[ZIC_PAIR_LR] = test.statistic;
    pair->values[ZIC_PAIR_DF] = test.df;
    pair->values[ZIC_PAIR_REPLICATES] = test.replicates;
    if (test.obstacle)
        add_note(self->result,
                 zi_pool_format(&self->result->pool, "A nested pair has no p-value, as %s.",
                                test.obstacle));
    return ZIC_OK;
}

static zic_status compare_maxima(comparer *self, int64_t first, int64_t second, zi_pair *pair,
                                 zic_error **error)
{
    const zic_fit *a = self->models[first].fit, *b = self->models[second].fit;
    double *values = pair->values;
    values[ZIC_PAIR_AIC] = a->statistics[ZIC_STATISTIC_AIC] - b->statistics[ZIC_STATISTIC_AIC];
    values[ZIC_PAIR_BIC] = a->statistics[ZIC_STATISTIC_BIC] - b->statistics[ZIC_STATISTIC_BIC];
    ZI_CHECK(test_if_nested(self, self->models[first], self->models[second], pair, error));
    if (a->outcome == ZIC_OUTCOME_NOT_CONVERGED || b->outcome == ZIC_OUTCOME_NOT_CONVERGED)
        return ZIC_OK;
    zi_vuong vuong;
    ZI_CHECK(
        zi_vuong_compare(&self->contributions[first], &self->contributions[second], &vuong, error));
    values[ZIC_PAIR_VUONG] = vuong.raw;
    values[ZIC_PAIR_VUONG_AIC] = vuong.aic;
    values[ZIC_PAIR_VUONG_BIC] = vuong.bic;
    if (zi_fit_ties_rows(a) || zi_fit_ties_rows(b))
        add_note(self->result,
                 vuong.units > 1
                     ? "With latent terms, Vuong's statistic runs over the independent groups."
                     : "Vuong's statistic needs independent groups, and the latent terms of some "
                       "pairs tie all rows together.");
    if (pair->nesting == ZIC_NESTING_NONE && vuong.equivalent)
        pair->nesting = ZIC_NESTING_EQUIVALENT;
    if (pair->nesting != ZIC_NESTING_NONE || isnan(vuong.raw))
        return ZIC_OK;
    pair->reference = ZIC_REFERENCE_NORMAL;
    for (int k = 0; k <= ZIC_PAIR_VUONG_BIC - ZIC_PAIR_VUONG; k++)
        values[ZIC_PAIR_VUONG_P + k] =
            2 * zi_student_tail(fabs(values[ZIC_PAIR_VUONG + k]), vuong.df);
    /* Models that overlap can both be right. The spread then stays small, so that the raw statistic
     * leans to the larger model and the corrected one to the smaller, whatever the sample size. */
    values[ZIC_PAIR_P] = vuong.raw * vuong.aic > 0
                             ? fmax(values[ZIC_PAIR_VUONG_P], values[ZIC_PAIR_VUONG_AIC_P])
                             : 1;
    return ZIC_OK;
}

static zi_pair reversed(zi_pair pair)
{
    static const int signed_values[] = {ZIC_PAIR_AIC,       ZIC_PAIR_BIC,       ZIC_PAIR_VUONG,
                                        ZIC_PAIR_VUONG_AIC, ZIC_PAIR_VUONG_BIC, ZIC_PAIR_DIC,
                                        ZIC_PAIR_WAIC,      ZIC_PAIR_LOOIC};
    for (int k = 0; k < ZI_LENGTH(signed_values); k++)
        pair.values[signed_values[k]] *= -1;
    if (pair.nesting == ZIC_NESTING_FIRST_IN_SECOND || pair.nesting == ZIC_NESTING_SECOND_IN_FIRST)
        pair.nesting = ZIC_NESTING_FIRST_IN_SECOND + ZIC_NESTING_SECOND_IN_FIRST - pair.nesting;
    return pair;
}

static void note_doubts(zic_comparison *self, const zic_fit *fit)
{
    if (fit->outcome == ZIC_OUTCOME_NOT_CONVERGED)
        add_note(self, "A fit that did not converge is ranked last, and its numbers are not to be "
                       "trusted.");
    if (fit->statistics[ZIC_STATISTIC_HIGH_PARETO_K] > 0)
        add_note(self, "Some rows have a high Pareto k, so LOOIC and WAIC may be too optimistic.");
    if (self->posterior && fit->latent)
        add_note(self, "The criteria judge the prediction of new rows in the same groups, times or "
                       "places. DIC and WAIC are conditional on the latent effects.");
    if (!self->posterior && zi_fit_is_sampled(fit))
        add_note(self, "With sampling weights, the criteria and tests are design-based, and the "
                       "likelihood ratios have Rao and Scott's correction.");
    if (fit->stabilised)
        add_note(self, "The rows do not determine the zero part of some inflated model, so it is "
                       "penalised. Its likelihood ratios include that penalty.");
    if (!self->posterior && fit->spec.penalty > 0)
        add_note(self, "A penalised fit stops short of the maximum, so its tests are approximate.");
}

static void release_fit(void *fit)
{
    zic_fit_free(fit);
}

static zic_status take_models(comparer *self, const zic_fit *const *fits,
                              const zic_design *const *designs, zic_error **error)
{
    zic_comparison *result = self->result;
    int64_t count = result->count;
    result->models = ZI_NEW(&result->pool, zi_compared, count);
    result->pairs = ZI_NEW(&result->pool, zi_pair, (count * count));
    self->models = ZI_NEW(&self->pool, zi_fitted, count);
    self->contributions = ZI_NEW(&self->pool, zi_contributions, count);
    ZI_CHECK(ZI_POOL_STATUS(&self->pool, error));
    for (int64_t m = 0; m < count; m++) {
        ZI_CHECK(ZI_POOL_STATUS(&result->pool, error));
        ZI_CHECK(zi_fit_derive(fits[m], &result->models[m].fit, error));
        zi_pool_defer(&result->pool, release_fit, result->models[m].fit);
        self->models[m] = (zi_fitted){fits[m], designs[m]};
        ZI_CHECK(zi_fit_adapt_design(fits[m], &self->models[m].design, &self->pool, error));
        note_doubts(result, fits[m]);
        if (result->posterior || fits[m]->outcome == ZIC_OUTCOME_NOT_CONVERGED)
            continue;
        ZI_CHECK(zi_contributions_init(&self->contributions[m], self->models[m], &self->team,
                                       &self->pool, error));
    }
    return ZI_POOL_STATUS(&result->pool, error);
}

static zic_status compare_all(comparer *self, zic_error **error)
{
    zic_comparison *result = self->result;
    for (int64_t first = 0; first < result->count; first++)
        for (int64_t second = first + 1; second < result->count; second++) {
            zi_pair *pair = &result->pairs[first * result->count + second];
            zi_fill(pair->values, NAN, ZI_PAIR_VALUES);
            ZI_CHECK(zi_team_poll(&self->team, error));
            ZI_CHECK(result->posterior ? compare_posteriors(self->models[first].fit,
                                                            self->models[second].fit, pair, error)
                                       : compare_maxima(self, first, second, pair, error));
            result->pairs[second * result->count + first] = reversed(*pair);
        }
    zi_comparison_rank(result);
    ZI_CHECK(ZI_POOL_STATUS(&result->pool, error));
    zi_comparison_choose(result);
    return ZI_POOL_STATUS(&result->pool, error);
}

static zic_status check_models(const zic_fit *const *fits, const zic_design *const *designs,
                               int64_t count, zic_error **error)
{
    ZI_REQUIRE(count >= 1 && count <= MOST_MODELS, "`count` is %lld, but must be from 1 to %d",
               (long long)count, MOST_MODELS);
    for (long long m = 0; m < count; m++) {
        ZI_REQUIRE(fits[m] && designs[m], "`fits[%lld]` or `designs[%lld]` is NULL", m, m);
        ZI_CHECK(zi_fits_require_same_measure(fits[0], fits[m], error));
        if (fits[m]->digest != fits[0]->digest || fits[m]->weight_kind != fits[0]->weight_kind ||
            designs[m]->rows != designs[0]->rows)
            return ZI_FAIL(error, ZIC_ERROR_DATA,
                           "models 1 and %lld were fitted to different rows, counts or weights "
                           "(%.15g and %.15g observations), so they cannot be compared; leave out "
                           "of both any row that is incomplete in one",
                           m + 1, fits[0]->statistics[ZIC_STATISTIC_NOBS],
                           fits[m]->statistics[ZIC_STATISTIC_NOBS]);
        if (zi_fit_is_posterior(fits[m]) != zi_fit_is_posterior(fits[0]))
            return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                           "a posterior and a maximum-likelihood fit share no criterion");
    }
    return ZIC_OK;
}

zic_status zic_comparison_new(const zic_fit *const *fits, const zic_design *const *designs,
                              int64_t count, const zic_spec *spec, int64_t replicates,
                              zic_comparison **comparison, zic_error **error)
{
    ZI_REQUIRE_POINTER(comparison);
    *comparison = NULL;
    ZI_REQUIRE_POINTER(fits);
    ZI_REQUIRE_POINTER(designs);
    ZI_REQUIRE(replicates >= 0 && replicates <= INT32_MAX,
               "`replicates` is %lld, but must be from 0 to %d", (long long)replicates, INT32_MAX);
    ZI_CHECK(check_models(fits, designs, count, error));
    zic_spec call = zi_fit_call_spec(fits[0], spec);
    comparer self = {.result = zi_pool_new_handle(sizeof *self.result),
                     .seed = call.seed,
                     .replicates = replicates};
    if (self.result == NULL)
        return ZI_OUT_OF_MEMORY(error);
    self.result->count = count;
    self.result->posterior = zi_fit_is_posterior(fits[0]);
    zic_status status;
    zi_spec_start_team(&call, &self.team);
    zi_team_set_stage(&self.team, "comparing");
    ZI_TRY(take_models(&self, fits, designs, error));
    ZI_TRY(compare_all(&self, error));
    *comparison = self.result;
    self.result = NULL;
out:
    zic_comparison_free(self.result);
    zi_pool_free(&self.pool);
    zi_team_destroy(&self.team);
    return status;
}

void zic_comparison_free(zic_comparison *comparison)
{
    if (comparison)
        zi_pool_free(&comparison->pool);
}
