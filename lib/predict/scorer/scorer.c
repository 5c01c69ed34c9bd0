/* A scorer is a prediction whose design has one row, with passes that it keeps between calls. */
#include "predict/scorer/row.h"
#include "predict/values.h"

#include <math.h>
#include <zicount/scorer.h>

typedef struct {
    zi_pool pool;
    zi_prediction_pass pass;
    bool *needs; /* by variable */
} kept_pass;

/* A pass depends on the parts that it needs, on whether it has errors and whether it is coarse. */
enum {
    PASS_KINDS = 4 * (ZI_EVERY_PART + 1)
};

struct zic_scorer {
    zi_pool pool;
    zi_scored_row row;
    zic_prediction *prediction;
    kept_pass *passes[PASS_KINDS];
};

static void drop_pass(kept_pass **kept)
{
    if (*kept == NULL)
        return;
    zi_prediction_pass_free(&(*kept)->pass);
    zi_pool_free(&(*kept)->pool);
    *kept = NULL;
}

static void drop_passes(zic_scorer *self)
{
    for (int k = 0; k < PASS_KINDS; k++)
        drop_pass(&self->passes[k]);
}

static zic_status prepare_pass(zic_scorer *self, const zi_values_plan *plan, kept_pass *kept,
                               zic_error **error)
{
    zi_scored_row *row = &self->row;
    row->incomplete = 1;
    ZI_CHECK(
        zi_prediction_pass_init(&kept->pass, self->prediction, plan->needs, plan->options, error));
    kept->needs = ZI_NEW(&kept->pool, bool, row->count);
    for (int64_t k = 0; kept->needs && k < row->count; k++)
        kept->needs[k] = row->variables[k]->gives_trials ||
                         zi_column_is_needed(self->prediction, plan->needs, row->inputs,
                                             row->variables[k]->name);
    return ZI_POOL_STATUS(&kept->pool, error);
}

static zic_status find_pass(zic_scorer *self, const zi_values_plan *plan, kept_pass **found,
                            zic_error **error)
{
    kept_pass **kept = &self->passes[4 * plan->needs.parts + 2U * (plan->want > ZI_WITH_VALUE) +
                                     (plan->quantity == ZIC_QUANTITY_QUANTILE)];
    zic_status status = ZIC_OK;
    if (*kept == NULL) {
        *kept = zi_pool_new_handle(sizeof **kept);
        status = *kept ? prepare_pass(self, plan, *kept, error) : ZI_OUT_OF_MEMORY(error);
    }
    if (status != ZIC_OK)
        drop_pass(kept);
    *found = *kept;
    return status;
}

static void release_fit(void *fit)
{
    zic_fit_free(fit);
}

static zic_status start(zic_scorer *self, const zic_fit *fit, zic_error **error)
{
    ((zic_fit *)fit)->shares++;
    zi_pool_defer(&self->pool, release_fit, (zic_fit *)fit);
    ZI_CHECK(ZI_POOL_STATUS(&self->pool, error));
    ZI_CHECK(zi_scored_row_init(&self->row, fit, &self->pool, error));
    ZI_CHECK(zic_prediction_new(self->row.fit, self->row.design, NULL, &self->prediction, error));
    self->prediction->spec.threads = 1;
    zi_values_plan mean;
    kept_pass *kept;
    ZI_CHECK(
        zi_values_plan_init(&mean, self->prediction, ZIC_QUANTITY_MEAN, 0, ZI_WITH_VALUE, error));
    return find_pass(self, &mean, &kept, error);
}

zic_status zic_scorer_new(const zic_fit *fit, zic_scorer **scorer, zic_error **error)
{
    ZI_REQUIRE_POINTER(scorer);
    *scorer = NULL;
    ZI_REQUIRE_POINTER(fit);
    zic_scorer *self = zi_pool_new_handle(sizeof *self);
    zic_status status = self ? start(self, fit, error) : ZI_OUT_OF_MEMORY(error);
    if (status == ZIC_OK)
        *scorer = self;
    else
        zic_scorer_free(self);
    return status;
}

void zic_scorer_free(zic_scorer *scorer)
{
    if (scorer == NULL)
        return;
    drop_passes(scorer);
    zic_prediction_free(scorer->prediction);
    zi_pool_free(&scorer->pool);
}

zic_status zic_scorer_set_groups(zic_scorer *scorer, int32_t groups, zic_error **error)
{
    ZI_REQUIRE_POINTER(scorer);
    drop_passes(scorer);
    return zic_prediction_set_groups(scorer->prediction, groups, error);
}

zic_status zic_scorer_set_term(zic_scorer *scorer, const char *term, int32_t groups,
                               zic_error **error)
{
    ZI_REQUIRE_POINTER(scorer);
    ZI_REQUIRE_POINTER(term);
    drop_passes(scorer);
    return zic_prediction_set_term(scorer->prediction, term, groups, error);
}

zic_status zic_scorer_set_level(zic_scorer *scorer, double level, zic_error **error)
{
    ZI_REQUIRE_POINTER(scorer);
    return zic_prediction_set_level(scorer->prediction, level, error);
}

int64_t zic_scorer_variable_count(const zic_scorer *scorer)
{
    return scorer ? scorer->row.count : -1;
}

const char *zic_scorer_variable_name(const zic_scorer *scorer, int64_t index)
{
    return index >= 0 && index < zic_scorer_variable_count(scorer)
               ? scorer->row.variables[index]->name
               : NULL;
}

int32_t zic_scorer_variable_is_numeric(const zic_scorer *scorer, int64_t index)
{
    return zic_scorer_variable_name(scorer, index) ? scorer->row.variables[index]->numeric : -1;
}

/* Leaves the row incomplete if it has no prediction for want of a value. */
static zic_status read_row(zi_scored_row *row, kept_pass *kept, const double *numbers,
                           const char *const *labels, zic_error **error)
{
    bool any_missing = false, lacks = false;
    for (int64_t k = 0; k < row->count; k++) {
        zi_row_variable *variable = row->variables[k];
        ZI_CHECK(zi_row_variable_set(variable, numbers ? numbers[k] : NAN,
                                     labels ? labels[k] : NULL, error));
        any_missing |= variable->code < 0;
        lacks |= variable->code < 0 && kept->needs[k];
    }
    row->incomplete = lacks;
    if (lacks)
        return ZIC_OK;
    /* What stands in for a missing value may be refused, which is no fault of the caller's. */
    zic_status status = zi_scored_row_update(row, any_missing ? NULL : error);
    row->incomplete = any_missing && status == ZIC_ERROR_DATA;
    if (row->incomplete)
        return ZIC_OK;
    if (status == ZIC_ERROR_MEMORY)
        return ZI_OUT_OF_MEMORY(error);
    ZI_CHECK(status);
    return zi_prediction_pass_rebind(&kept->pass, &row->scratch, error);
}

zic_status zic_scorer_score(zic_scorer *scorer, const double *numbers, const char *const *labels,
                            int64_t count, int32_t quantity, double at, double *result,
                            int64_t length, zic_error **error)
{
    ZI_REQUIRE_POINTER(scorer);
    ZI_REQUIRE_POINTER(result);
    ZI_REQUIRE_LENGTH(count, scorer->row.count);
    ZI_REQUIRE(length == 1 || length == 2 || length == ZIC_ESTIMATE_UPPER + 1,
               "`length` is %lld, but must be 1 (the value), 2 (with its error) or 4 (with its "
               "interval)",
               (long long)length);
    int want = length == 1 ? ZI_WITH_VALUE : length == 2 ? ZI_WITH_SE : ZI_WITH_INTERVAL;
    zi_values_plan plan;
    kept_pass *kept;
    zi_fill(result, NAN, length);
    ZI_CHECK(zi_values_plan_init(&plan, scorer->prediction, quantity, at, want, error));
    ZI_CHECK(find_pass(scorer, &plan, &kept, error));
    zic_error *cause = NULL;
    zic_status status = read_row(&scorer->row, kept, numbers, labels, error ? &cause : NULL);
    if (status != ZIC_OK) {
        zi_error_set(error, status, "%s", cause ? zi_scored_row_reason(cause) : "");
        zic_error_free(cause);
        return status;
    }
    if (scorer->row.incomplete)
        return ZIC_OK;
    zi_predictors *block = kept->pass.blocks;
    zi_estimate_block answer;
    zi_predictors_load(block, 0);
    zi_values_estimate(&plan, at, block, &answer);
    for (int64_t k = 0; k < length && !block->incomplete[0]; k++)
        result[k] = answer.at[k][0];
    return ZIC_OK;
}
