#include "predict/average.h"

#include "density/test_tails.h"
#include "linalg/dense.h"
#include "predict/estimate_block.h"

/* A task's sums. The gradient, or the sum at each draw, follows them. */
enum {
    WEIGHT,
    ROWS,
    FAULTS,
    VALUE,
    TERMS
};

typedef struct {
    int32_t quantity;
    double at[ZI_STRIDE];
    const double *scale;
    int64_t width;
    double *sums;
} averager;

static double weighted_sum(int count, const double *weight, const double *values)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += weight[i] != 0 ? weight[i] * values[i] : 0;
    return sum;
}

static void add_block(void *context, zi_predictors *block, int64_t task)
{
    const averager *self = context;
    const zi_prediction_pass *pass = block->pass;
    double weight[ZI_STRIDE], *sums = self->sums + task * self->width;
    zi_predictors_weights(block, weight, NULL);
    for (int i = 0; i < block->count; i++) {
        sums[WEIGHT] += weight[i];
        sums[ROWS] += weight[i] > 0;
        sums[FAULTS] += !(weight[i] >= 0 && weight[i] < INFINITY);
        if (self->scale && weight[i] > 0)
            weight[i] *= self->scale[block->first + i];
    }
    zi_value_and_gradient *result = &block->function[ZI_AT_RESULT];
    for (int64_t c = 0; c < zi_component_count(pass); c++) {
        zi_quantity_evaluate(block, NULL, zi_component_select(block, c),
                             (zi_quantity_request){self->quantity, self->at}, pass->draw_count == 0,
                             result);
        double sum = weighted_sum(block->count, weight, result->value);
        sums[VALUE] += sum / (double)zi_component_count(pass);
        if (pass->draw_count > 0)
            sums[TERMS + c] += sum;
        else
            zi_predictors_project(block, result, weight, sums + TERMS);
    }
}

static zic_status finish(const zi_prediction_pass *pass, averager *self, zi_pool *pool,
                         zi_average *average, zic_error **error)
{
    double *sums = self->sums;
    zi_prediction_pass_add_sums(pass, self->width, sums);
    if (sums[FAULTS] > 0)
        return ZI_FAIL(error, ZIC_ERROR_DATA, "a weight is negative or infinite");
    if (sums[ROWS] == 0)
        return ZI_FAIL(error, ZIC_ERROR_DATA, "there is no complete row to average over");
    for (int64_t j = VALUE; j < self->width; j++)
        sums[j] /= sums[WEIGHT];
    int64_t count = pass->draw_count > 0 ? pass->draw_count : pass->fit->covariance.rank;
    *average = (zi_average){sums[VALUE], sums[ROWS], count, ZI_NEW(pool, double, count)};
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    if (pass->draw_count > 0)
        zi_copy(average->terms, sums + TERMS, count);
    else
        zi_prediction_pass_loadings(pass, sums + TERMS, average->terms);
    return ZIC_OK;
}

zic_status zi_average_over(const zic_prediction *prediction, const zic_design *design,
                           int32_t quantity, double at, const double *scale, zi_pool *pool,
                           zi_average *average, zic_error **error)
{
    ZI_CHECK(zi_quantity_check(&prediction->kernel, quantity, at, error));
    ZI_REQUIRE(quantity != ZIC_QUANTITY_QUANTILE, "a quantile cannot be averaged over rows");
    zic_prediction moved;
    ZI_CHECK(zi_prediction_move(prediction, design, &moved, error));
    zic_status status;
    zi_prediction_pass pass;
    ZI_TRY(zi_prediction_pass_init(&pass, &moved, ZI_PREDICT_AVERAGE | ZI_PREDICT_ERRORS, error));
    averager self = {.quantity = quantity, .scale = scale};
    zi_fill(self.at, at, ZI_STRIDE);
    self.width = TERMS + zi_max(pass.draw_count, pass.fit->size + pass.hyper_count);
    self.sums = zi_prediction_pass_new_sums(&pass, self.width);
    ZI_TRY(zi_prediction_pass_run(&pass, "Averaging", add_block, &self, error));
    ZI_TRY(finish(&pass, &self, pool, average, error));
out:
    zi_prediction_pass_free(&pass);
    return status;
}

void zi_average_subtract(zi_average *average, const zi_average *other)
{
    average->value -= other->value;
    zi_axpy(average->count, -1, other->terms, average->terms);
}

static void divide(const zic_fit *fit, zi_average *average, const zi_average *other)
{
    average->value /= other->value;
    for (int64_t j = 0; j < average->count; j++)
        average->terms[j] =
            fit->posterior ? average->terms[j] / other->terms[j]
                           : (average->terms[j] - average->value * other->terms[j]) / other->value;
}

void zi_average_report(const zic_prediction *prediction, zi_average *average, int32_t range,
                       bool test, double *result)
{
    result[ZIC_ESTIMATE_P] = NAN;
    if (prediction->fit->posterior) {
        zi_summarise_sample(average->terms, average->count, prediction->level, result);
        return;
    }
    double value = average->value, se = zi_norm(average->count, average->terms);
    result[ZIC_ESTIMATE_VALUE] = value;
    result[ZIC_ESTIMATE_SE] = se;
    zi_wald_bounds(range, value, se, zi_level_z(prediction->level), &result[ZIC_ESTIMATE_LOWER],
                   &result[ZIC_ESTIMATE_UPPER]);
    double z = range == ZI_RANGE_POSITIVE ? log(value) * value / se : value / se;
    if (test && se > 0 && prediction->fit->quantiles == NULL)
        result[ZIC_ESTIMATE_P] = 2 * zi_normal_tail(fabs(z));
}

zic_status zic_prediction_average(const zic_prediction *prediction, int32_t quantity, double at,
                                  double *result, int64_t length, zic_error **error)
{
    ZI_REQUIRE_POINTER(prediction);
    ZI_REQUIRE_POINTER(result);
    ZI_REQUIRE_LENGTH(length, ZIC_ESTIMATE_LENGTH);
    zic_status status;
    zi_pool pool = {0};
    zi_average average;
    ZI_TRY(zi_average_over(prediction, prediction->design, quantity, at, NULL, &pool, &average,
                           error));
    zi_average_report(prediction, &average, zi_quantity_range(quantity), false, result);
out:
    zi_pool_free(&pool);
    return status;
}

zic_status zic_prediction_contrast(const zic_prediction *prediction, const zic_design *baseline,
                                   int32_t quantity, double at, int32_t contrast, double *result,
                                   int64_t length, zic_error **error)
{
    ZI_REQUIRE_POINTER(prediction);
    ZI_REQUIRE_POINTER(baseline);
    ZI_REQUIRE_POINTER(result);
    ZI_REQUIRE_LENGTH(length, ZIC_ESTIMATE_LENGTH);
    bool ratio = contrast == ZIC_CONTRAST_RATIO;
    ZI_REQUIRE(ratio || contrast == ZIC_CONTRAST_DIFFERENCE, "`contrast` %d is not a ZIC_CONTRAST",
               contrast);
    ZI_REQUIRE(!ratio || zi_quantity_range(quantity) != ZI_RANGE_REAL,
               "a ratio needs a quantity that is never negative");
    zic_status status;
    zi_pool pool = {0};
    zi_average average, other;
    ZI_TRY(zi_fit_adapt_design(prediction->fit, &baseline, &pool, error));
    ZI_TRY(zi_average_over(prediction, prediction->design, quantity, at, NULL, &pool, &average,
                           error));
    ZI_TRY(zi_average_over(prediction, baseline, quantity, at, NULL, &pool, &other, error));
    if (ratio)
        divide(prediction->fit, &average, &other);
    else
        zi_average_subtract(&average, &other);
    zi_average_report(prediction, &average, ratio ? ZI_RANGE_POSITIVE : ZI_RANGE_REAL, true,
                      result);
out:
    zi_pool_free(&pool);
    return status;
}
