/* Predictions for each row. */
#include "fit/answer.h"

typedef struct {
    int32_t quantity;
    int want;
    double at[ZI_STRIDE];
    double *outputs[ZIC_ESTIMATE_UPPER + 1];
} request;

static void predict_block(void *context, zi_predictors *block, int64_t task)
{
    const request *asked = context;
    zi_answer answer;
    if (asked->quantity == ZIC_QUANTITY_QUANTILE)
        zi_answer_quantile(block, asked->at[0], asked->want, &answer);
    else
        zi_answer_question(block, (zi_question){asked->quantity, asked->at}, asked->want, &answer);
    for (int k = 0; k < ZI_LENGTH(asked->outputs); k++)
        zi_predictors_deliver(block, answer.at[k], asked->outputs[k]);
}

zic_status zic_prediction_values(const zic_prediction *prediction, int32_t quantity, double at,
                                 double *estimate, double *se, double *lower, double *upper,
                                 int64_t length, zic_error **error)
{
    ZI_REQUIRE_POINTER(prediction);
    ZI_REQUIRE_LENGTH(length, prediction->design->rows);
    ZI_CHECK(zi_quantity_check(&prediction->kernel, quantity, at, error));
    int want = lower || upper ? ZI_ANSWER_INTERVAL : se ? ZI_ANSWER_SE : ZI_ANSWER_VALUE;
    request asked = {quantity, want, .outputs = {estimate, se, lower, upper}};
    zi_fill(asked.at, at, ZI_STRIDE);
    unsigned options = (want > ZI_ANSWER_VALUE ? ZI_SWEEP_ERRORS : 0) |
                       (quantity == ZIC_QUANTITY_QUANTILE ? ZI_SWEEP_COARSE : 0);
    zic_status status;
    zi_sweep sweep;
    ZI_TRY(zi_sweep_init(&sweep, prediction, options, error));
    ZI_TRY(zi_sweep_run(&sweep, "Predicting", predict_block, &asked, error));
out:
    zi_sweep_free(&sweep);
    return status;
}

zic_status zic_fit_predict(const zic_fit *fit, const zic_design *design, int32_t quantity,
                           double *estimate, double *se, int64_t length, zic_error **error)
{
    ZI_REQUIRE_POINTER(fit);
    ZI_REQUIRE_POINTER(design);
    ZI_REQUIRE_POINTER(estimate);
    ZI_REQUIRE(quantity < ZIC_QUANTITY_PROBABILITY || quantity > ZIC_QUANTITY_QUANTILE,
               "`quantity` %d takes a number, which zic_prediction_values accepts", quantity);
    zic_prediction prediction;
    ZI_CHECK(zi_prediction_init(&prediction, fit, design, NULL, error));
    return zic_prediction_values(&prediction, quantity, 0, estimate, se, NULL, NULL, length, error);
}
