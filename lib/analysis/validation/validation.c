/* Refits models without each fold. A row is left out by its weight, so that factors, groups and
 * places keep the coding that its prediction needs. */
#include "analysis/validation/validation.h"

#include "fitting/builder.h"
#include "method/ml/rebuilt.h"
#include "predict/pointwise.h"
#include "result/absorbed.h"
#include "variance/robust.h"

#include <math.h>
#include <zicount/validation.h>

typedef struct {
    zi_validation result;
    zi_pool pool;
    zi_team team;
    double *weights, *loglik; /* of the present fold, by row */
} validator;

/* A maximum has fixed parameters, but given those its effects have a normal posterior. */
static zic_status score(validator *self, const zic_fit *fit, const zic_design *design,
                        zic_error **error)
{
    if (fit->latent == NULL || zi_fit_is_posterior(fit))
        return zi_fit_pointwise_loglik(fit, design, &self->team, self->loglik, error);
    zic_fit *given = NULL;
    ZI_CHECK(zi_fit_derive(fit, &given, error));
    given->kind = ZIC_FIT_APPROXIMATE_POSTERIOR;
    given->covariance = (zi_covariance){.size = fit->size};
    zic_status status = zi_fit_pointwise_loglik(given, design, &self->team, self->loglik, error);
    zic_fit_free(given);
    return status;
}

static zic_status validate_fold(validator *self, zi_validated_model *model,
                                const zic_design *training, int64_t fold, zic_error **error)
{
    zic_status status;
    zic_fit *refit = NULL;
    zic_error *cause = NULL;
    const zi_folds *folds = &self->result.folds;
    for (int64_t row = 0; row < folds->rows; row++)
        self->weights[row] = folds->weight[row] - zi_folds_left_out(folds, fold, row);
    status = zi_fit_on_team(&model->fit->spec, training, &self->team, &refit, &cause);
    if (status != ZIC_OK)
        ZI_TRY(ZI_FAIL(error, status, "%s (refitting without fold %lld)",
                       cause ? zic_error_message(cause) : "out of memory", (long long)fold + 1));
    model->unconverged += refit->outcome == ZIC_OUTCOME_NOT_CONVERGED;
    ZI_TRY(score(self, refit, model->design, error));
    for (int64_t row = 0; row < folds->rows; row++) {
        double left_out = zi_folds_left_out(folds, fold, row);
        if (left_out > 0)
            model->loglik[row] += left_out / folds->weight[row] * self->loglik[row];
    }
out:
    zic_error_free(cause);
    zic_fit_free(refit);
    return status;
}

static zic_status validate_model(validator *self, zi_validated_model *model, zic_error **error)
{
    const zi_folds *folds = &self->result.folds;
    zic_design *training = zi_design_view(model->design, &self->pool);
    model->loglik = ZI_NEW(&self->pool, double, folds->rows);
    ZI_CHECK(ZI_POOL_STATUS(&self->pool, error));
    training->weights = (zi_vector){self->weights, 1};
    training->weight_kind = folds->sampling_weights ? ZIC_WEIGHTS_SAMPLING : ZIC_WEIGHTS_FREQUENCY;
    for (int64_t fold = 0; fold < folds->count; fold++) {
        zi_team_set_stage(&self->team, "cross-validating");
        ZI_CHECK(validate_fold(self, model, training, fold, error));
    }
    return ZIC_OK;
}

/* Checks that each design is its fit's, and deals the first one's rows. */
static zic_status deal(validator *self, int64_t folds, const int32_t *groups, int64_t length,
                       uint64_t seed, zic_error **error)
{
    zic_status status = ZIC_OK;
    const zi_validated_model *first = self->result.models;
    for (int64_t m = 0; m < self->result.count && status == ZIC_OK; m++) {
        const zi_validated_model *model = &self->result.models[m];
        zi_blocked_rows rows = {0};
        const zic_design *held = model->design;
        ZI_CHECK(zi_fit_check_absorbed(model->fit, held, error));
        if (model->fit->absorbed)
            held = zi_absorbed_as_offsets(model->fit, held, &self->pool);
        ZI_CHECK(ZI_POOL_STATUS(&self->pool, error));
        status = zi_blocked_rows_init(&rows, &model->fit->spec.law, held, ZI_COLUMNS_AS_GIVEN,
                                      &self->team, error);
        if (status == ZIC_OK &&
            (rows.digest != model->fit->digest || rows.digest != first->fit->digest ||
             model->design->rows != first->design->rows ||
             model->fit->weight_kind != first->fit->weight_kind))
            status = ZI_FAIL(error, ZIC_ERROR_DATA,
                             "model %lld was fitted to other rows, counts or weights than those "
                             "given, so it cannot be cross-validated on them",
                             (long long)m + 1);
        if (status == ZIC_OK && m == 0)
            status = zi_folds_init(&self->result.folds, &rows, model->design, folds, groups, length,
                                   seed, &self->pool, error);
        zi_blocked_rows_free(&rows);
    }
    return status;
}

zic_status zic_cross_validate(const zic_fit *const *fits, const zic_design *const *designs,
                              int64_t count, const zic_spec *spec, int64_t folds,
                              const int32_t *groups, int64_t length, zic_result **summary,
                              zic_result **pointwise, zic_error **error)
{
    if (pointwise)
        *pointwise = NULL;
    ZI_REQUIRE_POINTER(summary);
    *summary = NULL;
    ZI_REQUIRE_POINTER(fits);
    ZI_REQUIRE_POINTER(designs);
    ZI_REQUIRE(count >= 1, "`count` is %lld, but there must be a model", (long long)count);
    for (int64_t m = 0; m < count; m++) {
        ZI_REQUIRE(fits[m] && designs[m], "model %lld lacks its fit or its design",
                   (long long)m + 1);
        if (zi_fit_family(fits[m])->quasi)
            return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                           "a quasi-likelihood gives no probabilities to cross-validate");
        ZI_REQUIRE(zi_family_is_continuous(zi_fit_family(fits[m])) ==
                       zi_family_is_continuous(zi_fit_family(fits[0])),
                   "the probabilities of counts cannot be compared with the densities of amounts");
    }
    zic_status status;
    zic_spec call = zi_fit_call_spec(fits[0], spec);
    validator self = {.result.count = count};
    zi_spec_start_team(&call, &self.team);
    self.result.models = ZI_NEW(&self.pool, zi_validated_model, count);
    self.weights = ZI_NEW(&self.pool, double, designs[0]->rows);
    self.loglik = ZI_NEW(&self.pool, double, designs[0]->rows);
    ZI_TRY(ZI_POOL_STATUS(&self.pool, error));
    for (int64_t m = 0; m < count; m++) {
        self.result.models[m] = (zi_validated_model){fits[m], designs[m]};
        ZI_TRY(zi_fit_adapt_design(fits[m], &self.result.models[m].design, &self.pool, error));
    }
    ZI_TRY(deal(&self, folds, groups, length, call.seed, error));
    for (int64_t m = 0; m < count; m++)
        ZI_TRY(validate_model(&self, &self.result.models[m], error));
    if (!zi_validation_has_scores(&self.result))
        ZI_TRY(ZI_FAIL(error, ZIC_ERROR_DATA,
                       "no row can be predicted from the other folds; are the groups that are left "
                       "out also a fixed factor?"));
    ZI_TRY(zi_result_deliver(zi_validation_summary(&self.result), ZIC_OK, summary, error));
    if (pointwise)
        status = zi_result_deliver(zi_validation_pointwise(&self.result), ZIC_OK, pointwise, error);
    if (status != ZIC_OK) {
        zic_result_free(*summary);
        *summary = NULL;
    }
out:
    zi_team_destroy(&self.team);
    zi_pool_free(&self.pool);
    return status;
}
