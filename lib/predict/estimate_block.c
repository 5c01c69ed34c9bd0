#include "predict/estimate_block.h"

#include "predict/limits.h"
#include "predict/multipliers.h"
#include "result/row_effects.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

/* Keeps these draws apart from those of simulations with the same seed. */
static const uint64_t new_group_stream = 0x6E65772067726F75;

/* A posterior mean is ruled by its tail if some draw is this many times as large, and less than
 * this share of the draws reach it. A lognormal sample gets there at a log SD of 1.7. */
static const double ruling_multiple = 5, ruling_share = 0.2;

/* One draw rules a variance if it gives this share of it. Among so many normal draws the farthest
 * gives about a fourteenth. */
static const double ruling_square = 0.5, one_sd_tail = 0.1587;
enum {
    LEAST_TAIL_DRAWS = 100
};

static bool has_far_draw(double largest, double mean)
{
    return largest >= ruling_multiple * fabs(mean) || isinf(largest);
}

double zi_move_by_unseen(int32_t range, double value, double sd, double z)
{
    if (sd == 0 || (range != ZI_RANGE_REAL && value <= 0))
        return value;
    return zi_range_move(range, value,
                         sd * (z - (range == ZI_RANGE_POSITIVE ? sd / value / 2 : 0)));
}

double zi_sample_quantile(double *sample, int64_t size, double probability)
{
    size_t count = (size_t)size;
    double place = probability * (double)(count - 1), share = place - floor(place);
    double below = gsl_stats_select(sample, 1, count, (size_t)place);
    if (share == 0)
        return below;
    double above = gsl_stats_min(sample + (size_t)place + 1, 1, count - (size_t)place - 1);
    return above == below ? below : below + share * (above - below);
}

double zi_posterior_centre(const double *draws, int64_t count, bool forecast, double *work)
{
    double mean = 0, largest = 0, reaching = 0;
    for (int64_t d = 0; d < count; d++) {
        mean += draws[d];
        largest = fmax(largest, fabs(draws[d]));
    }
    mean /= (double)count;
    for (int64_t d = 0; d < count; d++)
        reaching += mean < 0 ? draws[d] <= mean : draws[d] >= mean;
    bool ruled = has_far_draw(largest, mean) && reaching < ruling_share * (double)count;
    if (isnan(mean) || !(ruled || forecast))
        return mean;
    memmove(work, draws, (size_t)count * sizeof *work);
    return zi_sample_quantile(work, count, 0.5);
}

void zi_summarise_sample(double *sample, int64_t count, double level, double *estimate)
{
    double mean = 0, squares = 0, farthest = 0;
    for (int64_t d = 0; d < count; d++)
        mean += sample[d];
    mean /= (double)count;
    for (int64_t d = 0; d < count; d++) {
        double square = (sample[d] - mean) * (sample[d] - mean);
        squares += square;
        farthest = square > farthest ? square : farthest;
    }
    estimate[ZIC_ESTIMATE_VALUE] = mean;
    estimate[ZIC_ESTIMATE_SE] = sqrt(squares / (double)(count - 1));
    if (farthest > ruling_square * squares && count >= LEAST_TAIL_DRAWS) {
        double above = zi_sample_quantile(sample, count, 1 - one_sd_tail);
        estimate[ZIC_ESTIMATE_SE] = (above - zi_sample_quantile(sample, count, one_sd_tail)) / 2;
    }
    for (int side = 0; side < 2; side++)
        estimate[ZIC_ESTIMATE_LOWER + side] =
            isnan(mean) ? NAN
                        : zi_sample_quantile(sample, count, (1 + (side ? level : -level)) / 2);
}

/* Adds a Gaussian posterior's covariance of the count and zero predictors. The dispersion is left
 * to the delta method, which saves a dimension. */
static void add_posterior_covariance(zi_predictors *block, zi_triangle *spread)
{
    /* Variances of the count predictor, the zero predictor and their sum. */
    double variance[3][ZI_STRIDE];
    zi_value_and_gradient *sum = &block->function[ZI_AT_NODE];
    sum->averaged = false;
    for (int bits = 1; bits <= 3; bits++) {
        for (int k = 0; k < ZI_PREDICTORS; k++)
            zi_fill(sum->slope[k], bits >> k & 1, block->padded);
        zi_predictors_variance(block, sum, variance[bits - 1]);
    }
    for (int i = 0; i < block->count; i++) {
        if (block->incomplete[i] || block->forecast[i])
            continue;
        spread->at[ZI_PAIR(0, 0)][i] += variance[0][i];
        spread->at[ZI_PAIR(1, 1)][i] += variance[1][i];
        spread->at[ZI_PAIR(1, 0)][i] += (variance[2][i] - variance[0][i] - variance[1][i]) / 2;
    }
}

/* The covariance of the unseen effects, and of a Gaussian posterior. */
static bool spread_covariance(zi_predictors *block, zi_triangle *spread)
{
    if (!block->has_unseen && !block->pass->gaussian)
        return false;
    if (block->has_unseen)
        *spread = block->unseen;
    else
        memset(spread, 0, sizeof *spread);
    if (block->pass->gaussian)
        add_posterior_covariance(block, spread);
    return true;
}

int64_t zi_component_count(const zi_prediction_pass *pass)
{
    return zi_max(pass->draw_count, 1);
}

const zi_triangle *zi_component_select(zi_predictors *block, int64_t component)
{
    if (block->pass->draw_count > 0)
        return zi_predictors_set_draw(block, component);
    if (!spread_covariance(block, &block->triangle))
        return NULL;
    zi_triangle_factor(block->padded, &block->triangle);
    return &block->triangle;
}

/* variance += sign |factor' slope|^2 */
static void add_linear_spread(int rows, const zi_triangle *factor,
                              const zi_value_and_gradient *function, double sign, double *variance)
{
    for (int d = 0; d < ZI_DESIGN_PARTS; d++)
        for (int i = 0; i < rows; i++) {
            double loading = 0;
            for (int a = d; a < ZI_DESIGN_PARTS; a++)
                loading += function->slope[a][i] * factor->at[ZI_PAIR(a, d)][i];
            variance[i] += sign * loading * loading;
        }
}

/* The factor of the unseen effects that spread a prediction, or NULL. */
static const zi_triangle *spreading_factor(const zi_predictors *block)
{
    if (!block->has_unseen || block->pass->spread == NULL)
        return NULL;
    return block->pass->population ? &block->spread : &block->factor;
}

/* The delta method's variance of a quantity that varies with the unseen effects. */
static void linear_variance(zi_predictors *block, const zi_value_and_gradient *function,
                            double *variance)
{
    zi_predictors_variance(block, function, variance);
    if (spreading_factor(block))
        add_linear_spread(block->count, spreading_factor(block), function, 1, variance);
}

/* Replaces the linear part of the variance over `factor`'s effects by the whole of it. */
static void add_curvature(zi_predictors *block, const zi_triangle *factor,
                          zi_quantity_request request, const zi_value_and_gradient *result,
                          double *variance)
{
    zi_value_and_gradient *sample = &block->function[ZI_AT_SAMPLE];
    add_linear_spread(block->count, factor, result, -1, variance);
    zi_nodes nodes;
    for (zi_nodes_start(&nodes, block, factor, 2 * zi_quantity_request_largest(block, request),
                        ZI_NODES_ANY);
         zi_nodes_next(&nodes);) {
        zi_quantity_evaluate(block, &nodes.rows, NULL, request, false, sample);
        for (int i = 0; i < block->count; i++) {
            double distance = sample->value[i] - result->value[i];
            variance[i] += nodes.weight * distance * distance;
        }
    }
    for (int i = 0; i < block->count; i++)
        variance[i] = variance[i] < 0 ? 0 : variance[i];
}

/* The same for a population's average `result`, over a Gaussian posterior. The average is taken to
 * be as far from linear as the typical group's value is, which is exact if effects multiply it. */
static void add_posterior_curvature(zi_predictors *block, zi_quantity_request request,
                                    const zi_value_and_gradient *result, double *variance)
{
    zi_triangle *factor = &block->triangle;
    zi_value_and_gradient *typical = &block->function[ZI_AT_SAMPLE];
    double average[ZI_STRIDE] = {0}, linear[ZI_STRIDE] = {0}, centre[ZI_STRIDE];
    double sum[ZI_STRIDE] = {0}, squares[ZI_STRIDE] = {0};
    memset(factor, 0, sizeof *factor);
    add_posterior_covariance(block, factor);
    zi_triangle_factor(block->padded, factor);
    zi_quantity_evaluate(block, NULL, NULL, request, true, typical);
    add_linear_spread(block->count, factor, result, 1, average);
    add_linear_spread(block->count, factor, typical, 1, linear);
    zi_copy(centre, typical->value, block->count);
    zi_nodes nodes;
    for (zi_nodes_start(&nodes, block, factor, 2 * zi_quantity_request_largest(block, request),
                        ZI_NODES_ANY);
         zi_nodes_next(&nodes);) {
        zi_quantity_evaluate(block, &nodes.rows, NULL, request, false, typical);
        for (int i = 0; i < block->count; i++) {
            double distance = typical->value[i] - centre[i];
            sum[i] += nodes.weight * distance;
            squares[i] += nodes.weight * distance * distance;
        }
    }
    /* At a peak of the typical value its slope vanishes, so the ratio of the values bounds the
     * scale. */
    for (int i = 0; i < block->count; i++) {
        double excess = squares[i] - sum[i] * sum[i] - linear[i];
        double growth = centre[i] != 0 ? pow(result->value[i] / centre[i], 2) : 1;
        double scale = fmin(average[i] / linear[i], fmax(growth, 1));
        variance[i] += scale * excess;
        variance[i] = variance[i] < 0 ? 0 : variance[i];
    }
}

/* A mean of successes is at most the trials, which the log scale does not know. */
static void limit_to_trials(const zi_predictors *block, int32_t quantity, double *upper)
{
    if (!block->pass->kernel->family->needs_trials || quantity > ZIC_QUANTITY_COUNT_MEAN)
        return;
    for (int i = 0; i < block->count; i++)
        upper[i] = upper[i] > block->trials[i] ? block->trials[i] : upper[i];
}

static void replace_at_limits(const zi_limit_block *limits, int rows, zi_estimate_block *answer)
{
    for (int i = 0; i < rows; i++)
        if (limits->rests[i]) {
            answer->at[ZIC_ESTIMATE_VALUE][i] = limits->value[i];
            answer->at[ZIC_ESTIMATE_SE][i] = NAN;
            answer->at[ZIC_ESTIMATE_LOWER][i] = limits->lower[i];
            answer->at[ZIC_ESTIMATE_UPPER][i] = limits->upper[i];
        }
}

/* In a small sample a larger dispersion can stand in for the structural zeros. The likelihood then
 * falls little as their probability goes to 0, which the logit scale puts infinitely far away, so
 * the lower limit is taken on the scale of the odds or, under a penalty, of the probability. */
static bool may_lack_inflation(const zic_fit *fit)
{
    return fit->spec.law.zeros == ZIC_ZEROS_INFLATED &&
           fit->spec.estimator != ZI_ESTIMATOR_STATED &&
           fit->first[ZI_DISPERSION + 1] > fit->first[ZI_DISPERSION] &&
           (fit->stabilised || (fit->small_sample && fit->latent == NULL));
}

/* Whether an interval is for one group's value. It then lies around the median group's, not around
 * the average over `factor`. */
static bool is_of_one_group(const zi_predictors *block, const zi_triangle *factor)
{
    return factor && !block->pass->population;
}

/* Sets the value and as wanted its error. `centre_se` is set for the population of a Gaussian
 * posterior. */
static void average_with_error(zi_predictors *block, const zi_triangle *factor,
                               zi_quantity_request request, int want, zi_estimate_block *answer,
                               double *centre_se)
{
    const zi_prediction_pass *pass = block->pass;
    bool population = pass->population;
    zi_value_and_gradient *result = &block->function[ZI_AT_RESULT];
    zi_quantity_evaluate(block, NULL, factor, request, want > ZI_WITH_VALUE, result);
    zi_copy(answer->at[ZIC_ESTIMATE_VALUE], result->value, block->padded);
    if (want == ZI_WITH_VALUE)
        return;
    double *se = answer->at[ZIC_ESTIMATE_SE];
    /* A Gaussian posterior widens the factor, whose slopes are then not those of the effects'. */
    const zi_triangle *averaged = population && block->has_unseen ? &block->factor : NULL;
    if (population && pass->gaussian)
        zi_quantity_evaluate(block, NULL, averaged, request, true, result);
    result->averaged &= population || !pass->gaussian;
    linear_variance(block, result, se);
    if (is_of_one_group(block, factor))
        add_curvature(block, factor, request, result, se);
    if (population && pass->gaussian) {
        zi_copy(centre_se, se, block->padded);
        add_posterior_curvature(block, request, result, se);
    }
    pass->ops->square_root(block->padded, se);
}

static void by_delta_method(zi_predictors *block, zi_quantity_request request, int want,
                            zi_estimate_block *answer)
{
    const zi_prediction_pass *pass = block->pass;
    zi_value_and_gradient *result = &block->function[ZI_AT_RESULT];
    const zi_triangle *factor = zi_component_select(block, 0);
    double *se = answer->at[ZIC_ESTIMATE_SE], centre_se[ZI_STRIDE];
    if (want != ZI_WITH_ENDS || !is_of_one_group(block, factor))
        average_with_error(block, factor, request, want, answer, centre_se);
    if (want < ZI_WITH_INTERVAL)
        return;
    if (is_of_one_group(block, factor)) {
        zi_quantity_evaluate(block, NULL, NULL, request, true, result);
        linear_variance(block, result, centre_se);
    }
    if (pass->population ? pass->gaussian : factor != NULL) {
        pass->ops->square_root(block->padded, centre_se);
        se = centre_se;
    }
    double z[ZI_STRIDE];
    zi_predictors_multipliers(block, result, se, pass->spread != NULL, z);
    /* Beside a population's terms, an interval lies around the median of those that spread it. */
    int32_t range = zi_quantity_range(request.quantity);
    double spread[ZI_STRIDE] = {0};
    if (pass->population && spreading_factor(block) && range == ZI_RANGE_POSITIVE)
        add_linear_spread(block->count, &block->spread, result, 1, spread);
    for (int i = 0; i < block->count; i++) {
        double value = result->value[i], centre = value, centre_error = se[i];
        if (spread[i] > 0 && value > 0) {
            centre = zi_move_by_unseen(range, value, sqrt(spread[i]), 0);
            centre_error *= centre / value;
        }
        zi_wald_bounds(range, centre, centre_error, z[i], &answer->at[ZIC_ESTIMATE_LOWER][i],
                       &answer->at[ZIC_ESTIMATE_UPPER][i]);
    }
    if (request.quantity == ZIC_QUANTITY_P_STRUCTURAL && may_lack_inflation(pass->fit))
        for (int i = 0; i < block->count; i++) {
            double *lower = &answer->at[ZIC_ESTIMATE_LOWER][i];
            double p = result->value[i], odds = fmax((p - z[i] * se[i] / (1 - p)) / (1 - p), 0);
            double linear = pass->fit->stabilised ? fmax(p - z[i] * se[i], 0) : odds / (1 + odds);
            *lower = linear < *lower && se[i] > 0 ? linear : *lower;
        }
}

/* Moves each value of the population by one draw of the unseen effects that spread it, to first
 * order on the scale of its range. */
static void draw_spread(const zi_predictors *block, int32_t range, zi_random *random,
                        zi_value_and_gradient *function)
{
    double variance[ZI_STRIDE] = {0}, z = zi_random_normal(random);
    add_linear_spread(block->count, &block->spread, function, 1, variance);
    for (int i = 0; i < block->count; i++)
        if (variance[i] > 0)
            function->value[i] = zi_move_by_unseen(range, function->value[i], sqrt(variance[i]), z);
}

/* One row's values at all the draws, in the spare end of block->samples. */
static double *draws_of_row(const zi_predictors *block, int row)
{
    int64_t count = block->pass->draw_count;
    double *sample = block->samples + count * ZI_STRIDE;
    for (int64_t d = 0; d < count; d++)
        sample[d] = block->samples[d * ZI_STRIDE + row];
    return sample;
}

/* Replaces each mean that a few draws rule, as where a family's own mean can be infinite. */
static void recentre_heavy_tails(zi_predictors *block, zi_quantity_request request,
                                 const double *largest, double *mean)
{
    int64_t count = block->pass->draw_count;
    zi_value_and_gradient *result = &block->function[ZI_AT_RESULT];
    bool any = false;
    for (int i = 0; i < block->count; i++)
        any |= has_far_draw(largest[i], mean[i]) || block->forecast[i];
    for (int64_t d = 0; any && d < count; d++) {
        zi_quantity_evaluate(block, NULL, zi_component_select(block, d), request, false, result);
        zi_copy(block->samples + d * ZI_STRIDE, result->value, block->count);
    }
    for (int i = 0; any && i < block->count; i++) {
        double *sample = draws_of_row(block, i);
        mean[i] = zi_posterior_centre(sample, count, block->forecast[i], sample);
    }
}

static void by_draws(zi_predictors *block, zi_quantity_request request, int want,
                     zi_estimate_block *answer)
{
    const zi_prediction_pass *pass = block->pass;
    int64_t count = pass->draw_count;
    zi_value_and_gradient *result = &block->function[ZI_AT_RESULT];
    double *mean = answer->at[ZIC_ESTIMATE_VALUE];
    zi_random random;
    zi_random_init(&random, pass->prediction->spec.seed, new_group_stream);
    zi_fill(mean, 0, block->padded);
    double largest[ZI_STRIDE] = {0};
    for (int64_t d = 0; d < count; d++) {
        const zi_triangle *factor = zi_component_select(block, d);
        bool partly_spread = want > ZI_WITH_VALUE && pass->population && spreading_factor(block);
        bool averages = want != ZI_WITH_ENDS || !is_of_one_group(block, factor);
        zi_quantity_evaluate(block, NULL, averages ? factor : NULL, request, partly_spread, result);
        pass->ops->add_scaled(block->padded, 1, result->value, mean);
        for (int i = 0; i < block->count; i++)
            largest[i] = result->value[i] > largest[i] ? result->value[i] : largest[i];
        if (want == ZI_WITH_VALUE)
            continue;
        if (block->holds_trends) {
            zi_predictors_add_drift(block, d, &random);
            zi_quantity_evaluate(block, NULL, factor, request, partly_spread, result);
        }
        if (partly_spread) {
            draw_spread(block, zi_quantity_range(request.quantity), &random, result);
        } else if (is_of_one_group(block, factor)) {
            zi_nodes group;
            zi_nodes_draw(&group, block, factor, &random);
            zi_quantity_evaluate(block, &group.rows, NULL, request, false, result);
        }
        zi_copy(block->samples + d * ZI_STRIDE, result->value, block->count);
    }
    for (int i = 0; i < block->count; i++) {
        mean[i] /= (double)count;
        if (want == ZI_WITH_VALUE)
            continue;
        double summary[ZIC_ESTIMATE_LENGTH];
        zi_summarise_sample(draws_of_row(block, i), count, pass->prediction->level, summary);
        for (int k = ZIC_ESTIMATE_SE; k <= ZIC_ESTIMATE_UPPER; k++)
            answer->at[k][i] = summary[k];
    }
    if (zi_quantity_is_moment(request.quantity))
        recentre_heavy_tails(block, request, largest, mean);
}

static void by_delta_method_with_limits(zi_predictors *block, zi_quantity_request request, int want,
                                        zi_estimate_block *answer)
{
    by_delta_method(block, request, want, answer);
    if (want >= ZI_WITH_INTERVAL)
        limit_to_trials(block, request.quantity, answer->at[ZIC_ESTIMATE_UPPER]);
    if (want == ZI_WITH_VALUE || !zi_fit_has_limits(block->pass->fit))
        return;
    zi_limit_block limits;
    const zi_triangle *factor = zi_component_select(block, 0);
    if (want == ZI_WITH_ENDS && is_of_one_group(block, factor)) {
        zi_find_limits(block, NULL, request, &block->function[ZI_AT_RESULT], &limits);
        if (memchr(limits.rests, true, (size_t)block->count) == NULL)
            return;
    }
    if (factor)
        zi_quantity_evaluate(block, NULL, factor, request, true, &block->function[ZI_AT_RESULT]);
    zi_find_limits(block, factor, request, &block->function[ZI_AT_RESULT], &limits);
    replace_at_limits(&limits, block->count, answer);
}

void zi_estimate_quantity(zi_predictors *block, zi_quantity_request request, int want,
                          zi_estimate_block *answer)
{
    zi_predictors_hold_trends(block, zi_quantity_is_moment(request.quantity));
    if (block->pass->draw_count > 0)
        by_draws(block, request, want, answer);
    else
        by_delta_method_with_limits(block, request, want, answer);
    zi_predictors_hold_trends(block, false);
}
