/* Says why rows have no prediction. */
#include "predict/values.h"
#include "tabular/result.h"

#include <zicount/scorer.h>

static void note_incomplete(void *context, zi_predictors *block, int64_t task)
{
    memcpy((uint8_t *)context + block->first, block->incomplete, (size_t)block->count);
}

/* The first input that a row lacks, by preference one that is needed; negative if it has all. */
static int64_t find_missing(zi_inputs inputs, const bool *needed, int64_t row)
{
    int64_t found = -1;
    for (int64_t k = 0; k < inputs.count; k++)
        if (inputs.list[k].column && zi_column_is_missing(inputs.list[k].column, row) &&
            (found < 0 || (needed[k] && !needed[found])))
            found = k;
    return found;
}

static const char *explain_otherwise(const zi_prediction_pass *pass, uint8_t incomplete,
                                     int64_t row)
{
    if (incomplete == ZI_ROW_INESTIMABLE)
        return "the fitted rows have nothing like this row, so it cannot be estimated";
    if (pass->kernel->family->needs_trials && !(zi_vector_at(pass->design->trials, row, 1) > 0))
        return "the number of trials is missing or 0";
    return "a value is missing or too large";
}

static zic_status explain_rows(zi_prediction_pass *pass, zi_needs needs, zic_result *result,
                               zic_error **error)
{
    const zic_design *design = pass->prediction->design;
    zi_inputs inputs = design->frame ? zi_design_inputs(design, &pass->pool) : (zi_inputs){0};
    uint8_t *incomplete = ZI_NEW(&pass->pool, uint8_t, design->rows);
    bool *needed = ZI_NEW(&pass->pool, bool, inputs.count);
    const char **absences = ZI_NEW(&pass->pool, const char *, inputs.count);
    const char **problems = zi_result_strings(result, "problem");
    if (problems == NULL)
        return ZI_OUT_OF_MEMORY(error);
    ZI_CHECK(zi_prediction_pass_run(pass, "Predicting", note_incomplete, incomplete, error));
    for (int64_t k = 0; k < inputs.count; k++) {
        needed[k] = zi_input_is_needed(pass->prediction, needs, &inputs.list[k]);
        absences[k] = zi_pool_format(&result->pool, "`%s` is missing", inputs.list[k].name);
    }
    for (int64_t i = 0; i < design->rows; i++) {
        int64_t missing = incomplete[i] == 1 ? find_missing(inputs, needed, i) : -1;
        if (design->refusals && design->refusals[i])
            problems[i] = zi_pool_string(&result->pool, design->refusals[i]);
        else if (incomplete[i])
            problems[i] =
                missing >= 0 ? absences[missing] : explain_otherwise(pass, incomplete[i], i);
    }
    return ZIC_OK;
}

zic_status zic_prediction_problems(const zic_prediction *prediction, int32_t quantity,
                                   zic_result **result, zic_error **error)
{
    ZI_REQUIRE_POINTER(result);
    *result = NULL;
    ZI_REQUIRE_POINTER(prediction);
    ZI_REQUIRE(quantity >= 0 && quantity <= ZIC_QUANTITY_DISPERSION_PREDICTOR,
               "`quantity` %d is not a ZIC_QUANTITY", quantity);
    zi_needs needs = {ZIC_USE_ROWS, zi_quantity_parts(&prediction->kernel, quantity)};
    zic_result *made = zi_result_new("Rows without a prediction", prediction->design->rows);
    zi_prediction_pass pass;
    zic_status status = zi_prediction_pass_init(&pass, prediction, needs, ZI_PREDICT_POINT, error);
    if (status == ZIC_OK)
        status = explain_rows(&pass, needs, made, error);
    zi_prediction_pass_free(&pass);
    return zi_result_deliver(made, status, result, error);
}
