/* Predictions for each row. */
#include "predict/values.h"

zic_status zi_values_plan_init(zi_values_plan *plan, const zic_prediction *prediction,
                               int32_t quantity, double at, int want, zic_error **error)
{
    ZI_CHECK(zi_quantity_check(&prediction->kernel, quantity, at, error));
    /* Only its slopes tell whether a value rests on a diverging coefficient. */
    if (want == ZI_WITH_VALUE && prediction->fit->flat_direction &&
        quantity != ZIC_QUANTITY_QUANTILE)
        want = ZI_WITH_SE;
    *plan = (zi_values_plan){quantity,
                             want,
                             {ZIC_USE_ROWS, zi_quantity_parts(&prediction->kernel, quantity)},
                             (want > ZI_WITH_VALUE ? ZI_PREDICT_ERRORS : 0) |
                                 (quantity == ZIC_QUANTITY_QUANTILE ? ZI_PREDICT_COARSE : 0)};
    return ZIC_OK;
}

void zi_values_estimate(const zi_values_plan *plan, double at, zi_predictors *block,
                        zi_estimate_block *answer)
{
    double by_row[ZI_STRIDE];
    zi_fill(by_row, at, block->padded);
    if (plan->quantity == ZIC_QUANTITY_QUANTILE)
        zi_estimate_quantile(block, at, plan->want, answer);
    else
        zi_estimate_quantity(block, (zi_quantity_request){plan->quantity, by_row}, plan->want,
                             answer);
}

typedef struct {
    zi_values_plan plan;
    double at;
    double *outputs[ZIC_ESTIMATE_UPPER + 1];
} request;

static void predict_block(void *context, zi_predictors *block, int64_t task)
{
    const request *asked = context;
    zi_estimate_block answer;
    zi_values_estimate(&asked->plan, asked->at, block, &answer);
    for (int k = 0; k < ZI_LENGTH(asked->outputs); k++)
        zi_predictors_deliver(block, answer.at[k], asked->outputs[k]);
}

zic_status zic_prediction_values(const zic_prediction *prediction, int32_t quantity, double at,
                                 double *estimate, double *se, double *lower, double *upper,
                                 int64_t length, zic_error **error)
{
    ZI_REQUIRE_POINTER(prediction);
    ZI_REQUIRE_LENGTH(length, prediction->design->rows);
    int want = lower || upper ? ZI_WITH_INTERVAL : se ? ZI_WITH_SE : ZI_WITH_VALUE;
    request asked = {.at = at, .outputs = {estimate, se, lower, upper}};
    ZI_CHECK(zi_values_plan_init(&asked.plan, prediction, quantity, at, want, error));
    zic_status status;
    zi_prediction_pass pass;
    ZI_TRY(zi_prediction_pass_init(&pass, prediction, asked.plan.needs, asked.plan.options, error));
    ZI_TRY(zi_prediction_pass_run(&pass, "Predicting", predict_block, &asked, error));
out:
    zi_prediction_pass_free(&pass);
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
