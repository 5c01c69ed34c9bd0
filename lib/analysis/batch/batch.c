/* Fits each response of a batch, and tests a term in it. */
#include "analysis/batch/batch.h"

#include "analysis/batch/responses.h"
#include "analysis/tests/term_subsets.h"
#include "analysis/tests/wald.h"
#include "base/jobs.h"
#include "fitting/builder.h"

#include <math.h>

/* One worker's response, and the designs that read it. */
typedef struct {
    double *counts;
    zic_design *full, *reduced;
} workspace;

typedef struct {
    const zic_spec *spec;
    const zic_design *design;
    const zic_responses *responses;
    zic_batch *batch;
    zi_pool pool;
    workspace *workspaces;
    int64_t first; /* the response of job 0 */
    zi_selection selection;
    bool *kept;          /* the terms that are not tested; NULL without a test */
    zic_design *reduced; /* NULL but for likelihood ratios */
    int64_t *indices;    /* room for the tested parameters, for each worker */
    int64_t tested_width;
} batcher;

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

static zic_status find_term(batcher *self, const char *term, int32_t part, zic_error **error)
{
    zi_selection *selection = &self->selection;
    ZI_CHECK(zi_selection_init(selection, &self->spec->law, self->design, &self->pool, error));
    self->kept = ZI_NEW(&self->pool, bool, selection->count);
    ZI_CHECK(ZI_POOL_STATUS(&self->pool, error));
    memset(self->kept, true, (size_t)selection->count);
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
        self->tested_width += selection->terms[t].width;
    }
    return self->tested_width > 0 ? ZIC_OK : refuse_term(selection, term, part, error);
}

static zic_status plan_test(batcher *self, const char *term, int32_t part, int32_t method,
                            int workers, zic_error **error)
{
    bool sampled = self->design->weight_kind == ZIC_WEIGHTS_SAMPLING;
    if (self->spec->method == ZIC_METHOD_INLA || self->spec->method == ZIC_METHOD_NUTS)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "a test of a term needs maximum-likelihood fits, not posteriors");
    if (method == ZIC_TERMS_LIKELIHOOD_RATIO && sampled)
        return ZI_FAIL(
            error, ZIC_ERROR_UNSUPPORTED,
            "with sampling weights a likelihood ratio is not chi-square; use Wald tests");
    ZI_CHECK(find_term(self, term, part, error));
    if (method != ZIC_TERMS_WALD && !sampled)
        return zi_selection_design(&self->selection, self->kept, &self->reduced, error);
    self->indices = ZI_NEW(&self->pool, int64_t, workers * self->tested_width);
    return ZI_POOL_STATUS(&self->pool, error);
}

static zic_status test_by_wald(const batcher *self, const zic_fit *fit, int worker,
                               double *statistic, double *df, zic_error **error)
{
    const zi_selection *selection = &self->selection;
    int64_t *indices = self->indices + worker * self->tested_width, count = 0;
    for (int64_t t = 0; t < selection->count; t++)
        for (int64_t k = 0; !self->kept[t] && k < selection->terms[t].width; k++)
            indices[count++] =
                fit->first[zi_selection_part(selection, t)] + selection->terms[t].first + k;
    return zi_wald_of_parameters(fit, indices, count, statistic, df, error);
}

/* An inflated likelihood has many maxima, most of them cliffs of the zero part that cut off a few
 * zeros. One that only one model happened to find would pass for the term's effect, so each model
 * is also started from the other's maximum. */
static zic_status fit_reduced(const workspace *space, zi_team *team, zic_fit **full,
                              zic_fit **reduced, zic_error **error)
{
    const zic_design *design = space->full, *small = space->reduced;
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

static zic_status test_by_ratio(const workspace *space, zi_team *team, zic_fit **fit,
                                double *statistic, double *df, zic_error **error)
{
    zic_fit *reduced = NULL;
    zic_status status = fit_reduced(space, team, fit, &reduced, error);
    if (status == ZIC_OK) {
        *df = (*fit)->statistics[ZIC_STATISTIC_DF] - reduced->statistics[ZIC_STATISTIC_DF];
        if (reduced->outcome != ZIC_OUTCOME_NOT_CONVERGED && *df >= 1)
            *statistic = fmax(2 * (zi_fit_height(*fit) - zi_fit_height(reduced)), 0);
    }
    zic_fit_free(reduced);
    return status;
}

static zic_status fit_and_test(const batcher *self, int64_t response, int worker, zi_team *team,
                               zic_error **error)
{
    zic_status status;
    zic_fit *fit = NULL;
    const workspace *space = &self->workspaces[worker];
    double statistic = NAN, df = NAN;
    zi_responses_copy(self->responses, response, space->counts);
    ZI_TRY(zi_fit_on_team(self->spec, space->full, team, &fit, error));
    if (self->kept && fit->outcome != ZIC_OUTCOME_NOT_CONVERGED) {
        ZI_TRY(self->reduced ? test_by_ratio(space, team, &fit, &statistic, &df, error)
                             : test_by_wald(self, fit, worker, &statistic, &df, error));
        self->batch->tests[ZI_BATCH_CHI_SQUARE][response] = statistic;
        self->batch->tests[ZI_BATCH_DF][response] = df;
    }
    ZI_TRY(zi_batch_record(self->batch, response, fit, error));
out:
    zic_fit_free(fit);
    return status;
}

/* Keeps an error that the counts can have caused, and passes on any other. */
static zic_status run_job(void *context, int64_t job, int worker, zi_team *team, zic_error **error)
{
    const batcher *self = context;
    zic_error **own = &self->batch->errors[self->first + job];
    zic_status status = fit_and_test(self, self->first + job, worker, team, own);
    if (status == ZIC_OK)
        return ZIC_OK;
    status = zic_error_status(*own);
    return status == ZIC_ERROR_DATA || status == ZIC_ERROR_NUMERIC
               ? ZIC_OK
               : ZI_FAIL(error, status, "%s", zic_error_message(*own));
}

static zic_status run(batcher *self, zi_team *team, zic_error **error)
{
    zic_batch *batch = self->batch;
    self->workspaces = ZI_NEW(&self->pool, workspace, team->size);
    for (int worker = 0; worker < team->size && !self->pool.failed; worker++) {
        workspace *space = &self->workspaces[worker];
        space->counts = ZI_NEW_RAW(&self->pool, double, self->design->rows);
        space->full = zi_design_with_counts(self->design, space->counts, &self->pool);
        if (self->reduced)
            space->reduced = zi_design_with_counts(self->reduced, space->counts, &self->pool);
        if (space->full)
            space->full->response_name = "response";
    }
    ZI_CHECK(ZI_POOL_STATUS(&self->pool, error));
    /* The first fit tells what the parameters are. */
    for (; batch->names == NULL && self->first < batch->count; self->first++)
        ZI_CHECK(run_job(self, 0, 0, team, error));
    if (batch->names == NULL)
        return ZI_FAIL(error, zic_error_status(batch->errors[0]),
                       "no response can be fitted; in the first, %s",
                       zic_error_message(batch->errors[0]));
    zi_team_set_stage(team, "fitting responses");
    ZI_CHECK(zi_team_run_jobs(team, batch->count - self->first, self->design->rows, run_job, self,
                              error));
    return self->kept ? zi_batch_finish_tests(batch, error) : ZIC_OK;
}

zic_status zic_batch_new(const zic_spec *spec, const zic_design *design,
                         const zic_responses *responses, const char *term, int32_t part,
                         int32_t method, zic_batch **batch, zic_error **error)
{
    ZI_REQUIRE_POINTER(batch);
    *batch = NULL;
    ZI_REQUIRE_POINTER(spec);
    ZI_REQUIRE_POINTER(design);
    ZI_REQUIRE_POINTER(responses);
    ZI_REQUIRE(responses->rows == design->rows,
               "the responses have %lld rows, but the design has %lld", (long long)responses->rows,
               (long long)design->rows);
    ZI_REQUIRE(part >= ZIC_PART_ANY && part < ZI_DESIGN_PARTS,
               "`part` %d is not count, zero, dispersion or ZIC_PART_ANY", part);
    ZI_REQUIRE(method >= ZIC_TERMS_AUTO && method <= ZIC_TERMS_WALD,
               "`method` %d is not a ZIC_TERMS value", method);
    zic_status status;
    batcher self = {.spec = spec, .design = design, .responses = responses};
    zi_team team;
    zi_spec_start_team(spec, &team);
    ZI_TRY(zi_spec_adapt_design(spec, &self.design, &self.pool, error));
    if (term)
        ZI_TRY(plan_test(&self, term, part, method, team.size, error));
    ZI_TRY(zi_batch_create(responses->count, term != NULL, &self.batch, error));
    ZI_TRY(run(&self, &team, error));
    *batch = self.batch;
    self.batch = NULL;
out:
    zi_team_destroy(&team);
    zic_batch_free(self.batch);
    zic_design_free(self.reduced);
    zi_pool_free(&self.pool);
    return status;
}
