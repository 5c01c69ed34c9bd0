/* Refits a model to resampled data. Replicate r depends on the seed and r alone. */
#include "analysis/bootstrap/bootstrap.h"

#include "analysis/bootstrap/resample.h"
#include "analysis/tests/expanded.h"
#include "base/jobs.h"
#include "data/survey.h"
#include "fitting/builder.h"
#include "method/ml/maximum.h"
#include "method/ml/rebuilt.h"

#include <math.h>

/* A flagged coefficient within this many errors of the fit's has not run off, but is undetermined.
 */
static const double diverged_errors = 2;

/* One thread's memory, made when it first needs it. */
typedef struct {
    zi_pass pass;
    zi_maximum maximum;
    double *counts, *multipliers;
} workspace;

typedef struct {
    zic_bootstrap *result;
    zic_spec spec;
    zi_rebuilt rebuilt;
    zi_resampler resampler;
    zi_information information; /* at the fit */
    workspace *workspaces;
    const zic_design *expanded;
} runner;

static void record(zic_bootstrap *self, int64_t replicate, int32_t outcome, const double *estimate,
                   const int32_t *flags)
{
    const zic_fit *fit = self->fit;
    double *row = self->estimates + replicate * fit->size;
    self->outcomes[replicate] = outcome;
    for (int64_t j = 0; j < fit->size; j++) {
        /* A flagged coefficient has run off, or else the sample says nothing of it. The limit of a
         * hyperparameter is a value. */
        double change = estimate[j] - fit->estimate[j];
        bool has_value = flags[j] == ZIC_FLAG_NONE || j >= fit->first[ZI_PREDICTORS];
        bool diverged = !has_value && flags[j] != ZIC_FLAG_ALIASED &&
                        fabs(change) > diverged_errors * zi_fit_standard_error(fit, j);
        if (outcome == ZIC_OUTCOME_NOT_CONVERGED || !(has_value || diverged))
            row[j] = NAN;
        else
            row[j] = has_value ? estimate[j] : copysign(INFINITY, change);
    }
}

static zic_status prepare(const runner *self, workspace *space, zi_team *team, zic_error **error)
{
    const zi_blocked_rows *model = &self->rebuilt.model;
    zi_pool *pool = &space->pass.pool;
    if (space->pass.model == NULL) {
        ZI_CHECK(zi_pass_init(&space->pass, model, team, error));
        zi_maximum_init(&space->maximum, pool, model->basis.size, model->pattern);
        space->counts = ZI_NEW_RAW(pool, double, self->resampler.units);
        space->multipliers = ZI_NEW(pool, double, (model->block_count * ZI_BLOCK));
    }
    space->pass.team = team;
    space->pass.resampled = space->multipliers;
    return ZI_POOL_STATUS(pool, error);
}

static zic_status refit_cases(void *context, int64_t replicate, int worker, zi_team *team,
                              zic_error **error)
{
    const runner *self = context;
    workspace *space = &self->workspaces[worker];
    ZI_CHECK(prepare(self, space, team, error));
    zi_random random;
    zi_random_init(&random, self->spec.seed, (uint64_t)replicate);
    zi_resampler_draw(&self->resampler, &random, space->counts, space->multipliers);
    zi_search *search = &space->maximum.search;
    zi_copy(search->x, self->rebuilt.x, search->size);
    zi_information_copy(&search->at.information, &self->information);
    zi_problem problem = zi_pass_problem(&space->pass);
    bool interior = self->result->fit->outcome == ZIC_OUTCOME_CONVERGED;
    ZI_CHECK(zi_maximise(&space->maximum, &problem, &self->spec,
                         interior ? ZI_START_INFORMATION : ZI_START_COLD, error));
    const zi_boundary_analysis *found = &space->maximum.inference;
    record(self->result, replicate, found->outcome, found->estimate, found->flags);
    return ZIC_OK;
}

static zic_status run_cases(runner *self, const zic_design *design, zi_clusters clusters,
                            zi_team *team, zic_error **error)
{
    zi_pass *pass = &self->rebuilt.pass;
    int64_t n = pass->model->basis.size;
    ZI_CHECK(
        zi_resampler_init(&self->resampler, pass->model, design, clusters, &pass->pool, error));
    self->workspaces = ZI_NEW(&pass->pool, workspace, team->size);
    self->information = zi_information_new(&pass->pool, n, pass->model->pattern);
    zi_derivatives at = {0, ZI_NEW(&pass->pool, double, n), self->information};
    ZI_CHECK(ZI_POOL_STATUS(&pass->pool, error));
    ZI_CHECK(zi_pass_evaluate(pass, self->rebuilt.x, ZI_WANT_INFORMATION, &at, error));
    self->spec.method = ZIC_METHOD_NEWTON;
    zic_status status =
        zi_team_run_jobs(team, self->result->replicates, design->rows, refit_cases, self, error);
    for (int worker = 0; worker < team->size; worker++)
        zi_pass_free(&self->workspaces[worker].pass);
    return status;
}

static zic_status refit_simulated(void *context, int64_t replicate, int worker, zi_team *team,
                                  zic_error **error)
{
    const runner *self = context;
    const zic_fit *fit = self->result->fit;
    zic_status status;
    zi_pool pool = {0};
    zic_fit *refit = NULL;
    const zic_design *sample;
    ZI_TRY(zi_design_simulate(fit, self->expanded, self->spec.seed, replicate, team, &pool, &sample,
                              error));
    ZI_TRY(zi_job_forgive(zi_fit_near(fit, &self->spec, sample, team, &refit, error), error));
    const zic_fit *found = refit ? refit : fit;
    record(self->result, replicate, refit ? refit->outcome : ZIC_OUTCOME_NOT_CONVERGED,
           found->estimate, found->flags);
out:
    zic_fit_free(refit);
    zi_pool_free(&pool);
    return status;
}

static zic_status run_parametric(runner *self, const zic_design *design, zi_team *team,
                                 zic_error **error)
{
    const char *reason = zi_design_cannot_expand(design);
    if (reason)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED, "there is no parametric bootstrap, as %s",
                       reason);
    ZI_CHECK(zi_design_expand(design, &self->rebuilt.pass.pool, &self->expanded, error));
    return zi_team_run_jobs(team, self->result->replicates, self->expanded->rows, refit_simulated,
                            self, error);
}

static zic_status run(runner *self, const zic_design *design, const int32_t *codes, int64_t length,
                      zi_team *team, zic_error **error)
{
    zic_bootstrap *result = self->result;
    result->outcomes = ZI_NEW(&result->pool, int32_t, result->replicates);
    result->estimates = ZI_NEW(&result->pool, double, (result->replicates * result->fit->size));
    ZI_CHECK(ZI_POOL_STATUS(&result->pool, error));
    zi_clusters clusters;
    ZI_CHECK(zi_rebuilt_init_holding(&self->rebuilt, result->fit, design, team, error));
    design = self->rebuilt.design;
    ZI_CHECK(zi_clusters_init(&clusters, &self->rebuilt.model, design, codes, length,
                              &self->rebuilt.pass.pool, error));
    result->clusters = clusters.count;
    /* Replicates follow the fit's own estimator and maximum. */
    self->spec.estimator = zi_fit_held_spec(result->fit).estimator;
    self->spec.restarts = 0;
    zi_team_set_stage(team, "bootstrapping");
    ZI_CHECK(result->kind == ZIC_RESAMPLE_CASES ? run_cases(self, design, clusters, team, error)
                                                : run_parametric(self, design, team, error));
    int64_t failed = zic_bootstrap_outcome_count(result, ZIC_OUTCOME_NOT_CONVERGED);
    if (result->replicates - failed < 2)
        return ZI_FAIL(error, ZIC_ERROR_NUMERIC, "%lld of %lld replicates did not converge",
                       (long long)failed, (long long)result->replicates);
    return ZIC_OK;
}

static zic_status check_kind(const zic_fit *fit, int32_t kind, bool clustered, zic_error **error)
{
    ZI_REQUIRE(kind == ZIC_RESAMPLE_CASES || kind == ZIC_RESAMPLE_PARAMETRIC,
               "`kind` %d is not a ZIC_RESAMPLE", kind);
    if (kind == ZIC_RESAMPLE_CASES && fit->latent)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "resampled rows would lose the dependence that latent terms describe; use "
                       "the parametric bootstrap");
    if (kind == ZIC_RESAMPLE_CASES && fit->absorbed)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "resampling would repeat the rows of an absorbed level, which its effect "
                       "then fits too well; use cluster-robust errors or the parametric bootstrap");
    if (kind == ZIC_RESAMPLE_PARAMETRIC && clustered)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "a parametric bootstrap takes its dependence from the model, so it cannot "
                       "use clusters");
    return ZIC_OK;
}

zic_status zic_bootstrap_new(const zic_fit *fit, const zic_design *design, const zic_spec *spec,
                             int32_t kind, const int32_t *clusters, int64_t length,
                             int64_t replicates, zic_bootstrap **bootstrap, zic_error **error)
{
    ZI_REQUIRE_POINTER(bootstrap);
    *bootstrap = NULL;
    ZI_REQUIRE_POINTER(fit);
    ZI_REQUIRE_POINTER(design);
    ZI_REQUIRE(replicates >= 2 && replicates <= INT32_MAX,
               "`replicates` is %lld, but must be from 2 to %d", (long long)replicates, INT32_MAX);
    ZI_CHECK(zi_fit_require_maximum(fit, "a bootstrap", error));
    if (kind == ZIC_RESAMPLE_AUTO)
        kind = fit->latent || (fit->absorbed && !clusters) ? ZIC_RESAMPLE_PARAMETRIC
                                                           : ZIC_RESAMPLE_CASES;
    const zi_survey *survey = zi_design_survey(design);
    if (survey->strata.of_row || survey->stages->populations || (survey->stage_count && !clusters))
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "the bootstrap does not follow a survey's strata or stages; the fit's own "
                       "errors do");
    ZI_CHECK(check_kind(fit, kind, clusters != NULL, error));
    runner self = {.result = zi_pool_new_handle(sizeof *self.result),
                   .spec = zi_fit_call_spec(fit, spec)};
    if (self.result == NULL)
        return ZI_OUT_OF_MEMORY(error);
    self.result->kind = kind;
    self.result->replicates = replicates;
    zic_status status;
    zi_team team;
    zi_spec_start_team(&self.spec, &team);
    ZI_TRY(zi_fit_derive_model_based(fit, &self.result->fit, error));
    ZI_TRY(run(&self, design, clusters, length, &team, error));
    *bootstrap = self.result;
    self.result = NULL;
out:
    zic_bootstrap_free(self.result);
    zi_rebuilt_free(&self.rebuilt);
    zi_team_destroy(&team);
    return status;
}

void zic_bootstrap_free(zic_bootstrap *bootstrap)
{
    if (bootstrap == NULL)
        return;
    zic_fit_free(bootstrap->fit);
    zi_pool_free(&bootstrap->pool);
}
