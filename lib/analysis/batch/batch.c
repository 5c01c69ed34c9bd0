/* Fits each response of a batch. */
#include "analysis/batch/batch.h"

#include "analysis/batch/responses.h"
#include "analysis/batch/term_test.h"
#include "base/jobs.h"
#include "fitting/builder.h"

/* One worker's response, and the design that reads it. */
typedef struct {
    double *counts;
    zic_design *design;
} workspace;

typedef struct {
    const zic_spec *spec;
    const zic_design *design;
    const zic_responses *responses;
    zic_batch *batch;
    zi_pool pool;
    workspace *workspaces;
    int64_t first;      /* the response of job 0 */
    zi_term_test *test; /* may be NULL */
} batcher;

static zic_status fit_and_test(const batcher *self, int64_t response, int worker, zi_team *team,
                               zic_error **error)
{
    zic_status status;
    zic_fit *fit = NULL;
    const workspace *space = &self->workspaces[worker];
    zi_responses_copy(self->responses, response, space->counts);
    ZI_TRY(zi_fit_on_team(self->spec, space->design, team, &fit, error));
    if (self->test)
        ZI_TRY(zi_term_test_add(self->test, self->batch, response, space->design, &fit, worker,
                                team, error));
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
        space->design = zi_design_with_counts(self->design, space->counts, &self->pool);
        if (space->design)
            space->design->response_name = "response";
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
    return self->test ? zi_term_test_finish(self->test, batch, team, error) : ZIC_OK;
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
    ZI_REQUIRE(!term || method != ZIC_TERMS_LIKELIHOOD_RATIO ||
                   zic_family_has_likelihood(spec->law.family),
               "a quasi-likelihood has no likelihood-ratio test; ask for the Wald test");
    zic_status status;
    batcher self = {.spec = spec, .design = design, .responses = responses};
    zi_team team;
    zi_spec_start_team(spec, &team);
    ZI_TRY(zi_spec_adapt_design(spec, &self.design, &self.pool, error));
    if (term)
        ZI_TRY(zi_term_test_new(spec, self.design, responses, (zi_test_request){term, part, method},
                                team.size, &self.pool, &self.test, error));
    ZI_TRY(zi_batch_create(responses->count, term != NULL, &self.batch, error));
    ZI_TRY(run(&self, &team, error));
    *batch = self.batch;
    self.batch = NULL;
out:
    zi_team_destroy(&team);
    zic_batch_free(self.batch);
    zi_pool_free(&self.pool);
    return status;
}
