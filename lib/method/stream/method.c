/* Fits fixed effects to rows in chunks and shards. */
#include "data/recipe.h"
#include "method/ml/few_rows.h"
#include "method/ml/maximum.h"
#include "method/stream/chunked_problem.h"
#include "result/estimate.h"

enum {
    KEPT_BYTES = 64 << 20,
    LEAST_SAMPLED_ROWS = 1 << 18
};

/* A sample's maximum saves about half of the passes, unless it lies at a limit. */
static zic_status choose_start(zi_chunked_problem *rows, zi_maximum *maximum, int *start,
                               zic_error **error)
{
    *start = ZI_START_COLD;
    if (rows->model.rows < LEAST_SAMPLED_ROWS)
        return ZIC_OK;
    zi_problem sample;
    ZI_CHECK(zi_chunked_problem_pose_sample(rows, &sample, error));
    ZI_CHECK(zi_maximise(maximum, &sample, rows->spec, ZI_START_COLD, error));
    if (maximum->inference.outcome == ZIC_OUTCOME_CONVERGED)
        *start = ZI_START_POINT;
    return ZIC_OK;
}

static zic_status estimate(zi_chunked_problem *rows, zic_error **error)
{
    int32_t method = rows->spec->method;
    if (method == ZIC_METHOD_INLA || method == ZIC_METHOD_NUTS)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "the method %s needs all the rows in one design; choose newton or em",
                       zic_choice_name(ZIC_CHOICE_METHOD, method));
    ZI_CHECK(zi_chunked_problem_survey(rows, error));
    const zi_blocked_rows *model = &rows->model;
    zi_maximum maximum;
    zi_maximum_init(&maximum, &rows->pool, model->basis.size, NULL);
    ZI_CHECK(ZI_POOL_STATUS(&rows->pool, error));
    int start;
    ZI_CHECK(choose_start(rows, &maximum, &start, error));
    ZI_CHECK(zi_check_identified(&model->kernel, &model->totals, error));
    zi_problem problem = zi_chunked_problem_pose(rows);
    ZI_CHECK(zi_maximise(&maximum, &problem, rows->spec, start, error));

    zic_fit *fit = rows->fit;
    fit->spec.method = method == ZIC_METHOD_EM ? ZIC_METHOD_EM : ZIC_METHOD_NEWTON;
    ZI_CHECK(zi_fit_lay_out(fit, &rows->reservoir.design, &model->basis, 0, error));
    zi_fit_set_rows(fit, model);
    zi_estimate found = zi_estimate_start(fit, &model->basis);
    zi_estimate_from_search(&found, &model->basis, &maximum.search, &maximum.inference,
                            maximum.loglik);
    found.penalty = maximum.loglik - maximum.height;
    found.shrinkage = maximum.shrinkage;
    found.stabilised = maximum.stabilised;
    ZI_CHECK(zi_fit_take_estimate(fit, &found, &model->totals, error));
    zi_fit_allow_for_few_rows(fit, model);
    return ZI_POOL_STATUS(&fit->pool, error);
}

/* Tells the peers, which would otherwise wait for ever, that an argument is missing. */
static zic_status withdraw(const zic_peers *peers, const char *argument, zic_error **error)
{
    zi_exchange exchange = zi_exchange_open(peers);
    zic_error *cause = NULL;
    zic_status status = zi_exchange_close(
        &exchange, ZI_FAIL(&cause, ZIC_ERROR_ARGUMENT, "`%s` is NULL", argument), &cause);
    zi_error_set(error, status, "%s", zic_error_message(cause));
    zic_error_free(cause);
    return status;
}

static zic_status fit_scattered(const zic_spec *spec, zic_chunk_callback next, void *payload,
                                int64_t budget, const zic_peers *peers, zic_fit **fit,
                                zic_error **error)
{
    zi_team team;
    zi_spec_start_team(spec, &team);
    zi_exchange exchange = zi_exchange_open(peers);
    zi_chunked_problem rows = {spec, next, payload, budget, &exchange, &team};
    /* The peers are told the message even if this caller does not want it. */
    zic_error *cause = NULL;
    zic_status status = zi_exchange_close(&exchange, estimate(&rows, &cause), &cause);
    if (status == ZIC_OK) {
        *fit = rows.fit;
        rows.fit = NULL;
    } else {
        zi_error_set(error, status, "%s", zic_error_message(cause));
    }
    zic_error_free(cause);
    zi_team_destroy(&team);
    zi_chunked_problem_free(&rows);
    return status;
}

zic_status zic_fit_from_chunks(const zic_spec *spec, zic_chunk_callback next, void *payload,
                               const zic_peers *peers, zic_fit **fit, zic_error **error)
{
    ZI_REQUIRE_POINTER(fit);
    *fit = NULL;
    if (spec == NULL || next == NULL)
        return withdraw(peers, spec ? "next" : "spec", error);
    return fit_scattered(spec, next, payload, KEPT_BYTES, peers, fit, error);
}

static int32_t give_shard(void *payload, int64_t index, const zic_design **chunk)
{
    *chunk = index == 0 ? payload : NULL;
    return 0;
}

zic_status zic_fit_from_shard(const zic_spec *spec, const zic_design *shard, const zic_peers *peers,
                              zic_fit **fit, zic_error **error)
{
    ZI_REQUIRE_POINTER(fit);
    *fit = NULL;
    ZI_REQUIRE_POINTER(peers);
    if (spec == NULL || shard == NULL)
        return withdraw(peers, spec ? "shard" : "spec", error);
    return fit_scattered(spec, give_shard, (void *)shard, INT64_MAX, peers, fit, error);
}

zic_status zic_design_like(const zic_table *table, const zic_design *pattern, zic_design **design,
                           zic_error **error)
{
    ZI_REQUIRE_POINTER(design);
    *design = NULL;
    ZI_REQUIRE_POINTER(table);
    ZI_REQUIRE_POINTER(pattern);
    ZI_REQUIRE(pattern->recipe != NULL, "`pattern` is a design on arrays, without a formula");
    zic_design *made = NULL;
    ZI_CHECK(zi_recipe_apply(pattern->recipe, table, &made, error));
    /* Rows to predict may lack these, but rows to fit may not. */
    const char *lacking = pattern->response.data && !made->response.data ? "response"
                          : pattern->weights.data && !made->weights.data ? "weights"
                          : pattern->trials.data && !made->trials.data   ? "trials"
                                                                         : NULL;
    if (lacking && made->rows > 0) {
        zic_design_free(made);
        return ZI_FAIL(error, ZIC_ERROR_DATA,
                       "the table's column for the %s is missing, or holds text", lacking);
    }
    *design = made;
    return ZIC_OK;
}
