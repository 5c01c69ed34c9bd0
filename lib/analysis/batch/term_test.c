#include "analysis/batch/term_test.h"

#include "analysis/batch/moderated.h"
#include "analysis/tests/correction.h"
#include "analysis/tests/likelihood_ratio.h"
#include "analysis/tests/term_subsets.h"
#include "analysis/tests/wald.h"
#include "data/survey.h"
#include "fitting/builder.h"
#include "result/smooths.h"

#include <math.h>

/* With this many groups for each coefficient between them, chi-square is as good as F. */
enum {
    AMPLE_GROUPS = 50
};

struct zi_term_test {
    const zic_spec *spec;
    const zic_design *design;
    zi_pool *pool;
    zi_selection selection;
    bool *kept; /* the terms that are not tested */
    int64_t tested_width;
    zi_tested_columns columns; /* in the first part that has the term */
    bool allows_for_size;      /* whether a small sample is to change the test */
    zi_units units;
    /* One of these three is set. */
    zi_moderated *moderated;
    zic_design *reduced; /* for likelihood ratios */
    int64_t *indices;    /* for Wald tests: room for the tested parameters, for each worker */
};

static zic_status refuse_term(const zi_selection *selection, const char *term, int32_t part,
                              zic_error **error)
{
    zi_text known = {0};
    for (int64_t t = 0; t < selection->count; t++)
        if (part == ZIC_PART_ANY || part == zi_selection_part(selection, t))
            zi_text_add(&known, "%s`%s`", known.length ? ", " : "; it has ",
                        selection->terms[t].label);
    zic_status status =
        known.failed
            ? ZI_OUT_OF_MEMORY(error)
            : ZI_FAIL(error, ZIC_ERROR_FORMULA, "the %s%s has no term `%s` to test%s",
                      part == ZIC_PART_ANY ? "model" : zic_choice_name(ZIC_CHOICE_PART, part),
                      part == ZIC_PART_ANY ? "" : " part", term, known.length ? known.data : "");
    zi_text_free(&known);
    return status;
}

static zic_status find_term(zi_term_test *self, const char *term, int32_t part, zic_error **error)
{
    zi_selection *selection = &self->selection;
    ZI_CHECK(zi_selection_init(selection, &self->spec->law, self->design, self->pool, error));
    self->kept = ZI_NEW(self->pool, bool, selection->count);
    ZI_CHECK(ZI_POOL_STATUS(self->pool, error));
    memset(self->kept, true, (size_t)selection->count);
    bool found = false; /* a cyclic smooth has no columns */
    for (int64_t t = 0; t < selection->count; t++) {
        if (strcmp(selection->terms[t].label, term) != 0 ||
            (part != ZIC_PART_ANY && part != zi_selection_part(selection, t)))
            continue;
        if (!zi_selection_can_move(selection, self->kept, t))
            return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                           "`%s` is part of an interaction, so a test of it would depend on how "
                           "the other variables are coded; test the interaction",
                           term);
        self->kept[t] = false;
        if (!found)
            self->columns =
                (zi_tested_columns){zi_selection_part(selection, t), selection->terms[t].first,
                                    selection->terms[t].width};
        self->tested_width += selection->terms[t].width;
        found = true;
    }
    return found ? ZIC_OK : refuse_term(selection, term, part, error);
}

static void release_design(void *design)
{
    zic_design_free(design);
}

static zic_status plan_ratio(zi_term_test *self, const zic_responses *responses, int workers,
                             zic_error **error)
{
    if (self->allows_for_size)
        ZI_CHECK(zi_units_find(&self->units, self->design, self->columns, self->pool, error));
    if (self->allows_for_size && self->columns.width == self->tested_width)
        ZI_CHECK(zi_moderated_new(self->spec, self->design, responses, &self->units, self->columns,
                                  workers, self->pool, &self->moderated, error));
    if (self->moderated)
        return ZIC_OK;
    ZI_CHECK(zi_selection_design(&self->selection, self->kept, &self->reduced, error));
    zi_pool_defer(self->pool, release_design, self->reduced);
    return ZI_POOL_STATUS(self->pool, error);
}

zic_status zi_term_test_new(const zic_spec *spec, const zic_design *design,
                            const zic_responses *responses, zi_test_request request, int workers,
                            zi_pool *pool, zi_term_test **test, zic_error **error)
{
    bool sampled = zi_design_is_sampled(design);
    zi_kernel kernel;
    ZI_CHECK(zi_kernel_init(&kernel, &spec->law, ZI_ISA_BASELINE, error));
    ZI_CHECK(zi_refuse_absorbed(design, &kernel, "a test of many responses", error));
    if (spec->method == ZIC_METHOD_INLA || spec->method == ZIC_METHOD_NUTS)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "a test of a term needs maximum-likelihood fits, not posteriors");
    if (request.method == ZIC_TERMS_LIKELIHOOD_RATIO && sampled)
        return ZI_FAIL(
            error, ZIC_ERROR_UNSUPPORTED,
            "with sampling weights a likelihood ratio is not chi-square; use Wald tests");
    zi_term_test *self = *test = ZI_NEW(pool, zi_term_test, 1);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    *self = (zi_term_test){spec, design, pool, .allows_for_size = request.method == ZIC_TERMS_AUTO};
    ZI_CHECK(find_term(self, request.term, request.part, error));
    bool robust = sampled || design->survey || !zic_family_has_likelihood(spec->law.family);
    if (request.method == ZIC_TERMS_LIKELIHOOD_RATIO ||
        (request.method == ZIC_TERMS_AUTO && !robust))
        return plan_ratio(self, responses, workers, error);
    self->indices = ZI_NEW(pool, int64_t, workers * self->tested_width);
    return ZI_POOL_STATUS(pool, error);
}

static zic_status test_by_wald(const zi_term_test *self, const zic_fit *fit, int worker,
                               double *statistic, double *df, zic_error **error)
{
    const zi_selection *selection = &self->selection;
    int64_t *indices = self->indices + worker * self->tested_width, count = 0;
    double smooth_statistic = 0, smooth_df = 0;
    for (int64_t t = 0; t < selection->count; t++) {
        if (self->kept[t])
            continue;
        int32_t part = zi_selection_part(selection, t);
        zi_smooth_test smooth = zi_fit_smooth_test(fit, part, selection->terms[t].label);
        smooth_statistic += smooth.statistic;
        smooth_df += smooth.df;
        for (int64_t k = 0; smooth.curves == 0 && k < selection->terms[t].width; k++)
            indices[count++] = fit->first[part] + selection->terms[t].first + k;
    }
    *statistic = *df = 0;
    if (count > 0 || smooth_df == 0)
        ZI_CHECK(zi_wald_of_parameters(fit, indices, count, statistic, df, error));
    *statistic += smooth_statistic;
    *df += smooth_df;
    return ZIC_OK;
}

/* An inflated likelihood has many maxima, most of them cliffs of the zero part that cut off a few
 * zeros. One that only one model happened to find would pass for the term's effect, so each model
 * is also started from the other's maximum. */
static zic_status fit_reduced(const zic_design *design, const zic_design *small, zi_team *team,
                              zic_fit **full, zic_fit **reduced, zic_error **error)
{
    zic_spec held = zi_fit_held_spec(*full), once = held;
    if (design->latent_count > 0)
        return zi_fit_on_team(&held, small, team, reduced, error);
    once.restarts = 0;
    ZI_CHECK(zi_fit_near_limit(*full, &once, small, team, reduced, error));
    if ((*full)->outcome == ZIC_OUTCOME_CONVERGED && (*reduced)->outcome == ZIC_OUTCOME_CONVERGED &&
        (held.restarts == 0 || held.estimator != ZI_ESTIMATOR_STATED))
        return ZIC_OK;
    zic_fit *rival = NULL;
    ZI_CHECK(zi_fit_on_team(&held, small, team, &rival, error));
    if (!zi_fit_keep_higher(reduced, rival))
        return ZIC_OK;
    ZI_CHECK(zi_fit_near_limit(*reduced, &once, design, team, &rival, error));
    zi_fit_keep_higher(full, rival);
    return ZIC_OK;
}

static zic_status test_by_ratio(const zi_term_test *self, const zic_design *design, zi_team *team,
                                zic_fit **fit, double *statistic, double *df, zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    zic_fit *reduced = NULL;
    const zic_design *small = zi_design_with_counts(self->reduced, design->response.data, &pool);
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    ZI_TRY(fit_reduced(design, small, team, fit, &reduced, error));
    *df = zi_added_df(reduced, *fit);
    if (reduced->outcome != ZIC_OUTCOME_NOT_CONVERGED && *df >= 1)
        *statistic = fmax(2 * (zi_fit_height(*fit) - zi_fit_height(reduced)), 0);
out:
    zic_fit_free(reduced);
    zi_pool_free(&pool);
    return status;
}

static bool has_few_groups(const zi_term_test *self)
{
    return self->units.groups < AMPLE_GROUPS * self->units.group_coefficients;
}

static zi_correction correction_of(const zi_term_test *self, const zic_fit *fit)
{
    double groups = (double)self->units.groups,
           df = groups - (double)self->units.group_coefficients;
    if (has_few_groups(self))
        return (zi_correction){groups / df, df};
    if (self->reduced && !self->allows_for_size)
        return ZI_NO_CORRECTION;
    return zi_fit_correction(fit, fit->first[self->columns.part] + self->columns.first,
                             self->columns.width);
}

static bool is_empty(const zic_design *design)
{
    for (int64_t row = 0; row < design->rows; row++)
        if (design->response.data[row] > 0)
            return false;
    return true;
}

zic_status zi_term_test_add(zi_term_test *test, zic_batch *batch, int64_t response,
                            const zic_design *design, zic_fit **fit, int worker, zi_team *team,
                            zic_error **error)
{
    if (is_empty(design))
        return ZIC_OK;
    if (test->moderated)
        return zi_moderated_observe(test->moderated, response, *fit, design, worker, team, error);
    if ((*fit)->outcome == ZIC_OUTCOME_NOT_CONVERGED)
        return ZIC_OK;
    double statistic = NAN, df = NAN;
    ZI_CHECK(test->reduced ? test_by_ratio(test, design, team, fit, &statistic, &df, error)
                           : test_by_wald(test, *fit, worker, &statistic, &df, error));
    zi_correction correction = correction_of(test, *fit);
    batch->tests[ZI_BATCH_CHI_SQUARE][response] = test->reduced
                                                      ? zi_ratio_as_f(statistic, correction)
                                                      : statistic / correction.variance_ratio;
    batch->tests[ZI_BATCH_DF][response] = df;
    batch->tests[ZI_BATCH_RESIDUAL_DF][response] = correction.df;
    return ZIC_OK;
}

static const char *describe(const zi_term_test *self, zic_batch *batch)
{
    const zi_units *units = &self->units;
    if (self->moderated)
        return zi_pool_format(&batch->pool,
                              "The tests rest on %s%lld %s, so they are quasi-likelihood F-tests "
                              "whose variances are shrunk across the responses.",
                              units->pooled ? "the totals of " : "", (long long)units->count,
                              units->pooled ? "groups of rows" : "rows");
    for (int64_t j = 0; j < batch->count; j++)
        if (isfinite(batch->tests[ZI_BATCH_RESIDUAL_DF][j]))
            return "Tests that rest on few rows or groups are referred to F.";
    return NULL;
}

zic_status zi_term_test_finish(zi_term_test *test, zic_batch *batch, zi_team *team,
                               zic_error **error)
{
    if (test->moderated)
        ZI_CHECK(zi_moderated_finish(test->moderated, batch, team, error));
    batch->note = describe(test, batch);
    ZI_CHECK(ZI_POOL_STATUS(&batch->pool, error));
    return zi_batch_finish_tests(batch, error);
}
