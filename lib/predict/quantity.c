#include "predict/quantity.h"

#include "density/mean.h"
#include "density/special.h"

#include <math.h>

/* The recurrence gives a variance by subtraction, which is trusted while its ratio `beta` and the
 * variance over the mean keep this far from where the digits cancel. */
static const double most_beta = 0.999, least_spread = 0.01;

/* Above this count, differences take a step that shrinks with the distribution's relative width. */
static const double steep_count = 1e4;

static bool takes_count(int32_t quantity)
{
    return quantity == ZIC_QUANTITY_PROBABILITY || quantity == ZIC_QUANTITY_CUMULATIVE ||
           quantity == ZI_QUANTITY_SURVIVAL;
}

zic_status zi_quantity_check(const zi_kernel *kernel, int32_t quantity, double at,
                             zic_error **error)
{
    ZI_REQUIRE(quantity >= 0 && quantity <= ZIC_QUANTITY_DISPERSION_PREDICTOR,
               "`quantity` %d is not a ZIC_QUANTITY", quantity);
    bool amounts = zi_family_is_continuous(kernel->family);
    ZI_REQUIRE(!takes_count(quantity) || zi_kernel_takes(kernel, at),
               "a probability is asked for at %g, which is not %s", at,
               amounts ? "an amount" : "a count");
    ZI_REQUIRE(quantity != ZIC_QUANTITY_PROBABILITY || !amounts || at == 0,
               "the %s family is continuous, so no amount but 0 has a probability; ask for the "
               "cumulative one",
               kernel->family->name);
    if (kernel->family->quasi && quantity != ZIC_QUANTITY_MEAN &&
        quantity != ZIC_QUANTITY_COUNT_MEAN && quantity < ZIC_QUANTITY_COUNT_PREDICTOR)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "the %s family states no distribution, so only its mean can be predicted",
                       kernel->family->name);
    ZI_REQUIRE(quantity != ZIC_QUANTITY_QUANTILE || (at > 0 && at < 1),
               "a quantile is asked for at %g, which does not lie between 0 and 1", at);
    int predictor = quantity - ZIC_QUANTITY_COUNT_PREDICTOR;
    if (predictor >= 0 && !kernel->uses[predictor])
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED, "this model has no %s part",
                       zic_choice_name(ZIC_CHOICE_PART, predictor));
    return ZIC_OK;
}

unsigned zi_quantity_parts(const zi_kernel *kernel, int32_t quantity)
{
    bool zero_is_hurdle = kernel->law.zeros == ZIC_ZEROS_HURDLE && kernel->law.threshold == 0;
    if (quantity >= ZIC_QUANTITY_COUNT_PREDICTOR)
        return 1U << (quantity - ZIC_QUANTITY_COUNT_PREDICTOR);
    if (quantity == ZIC_QUANTITY_P_STRUCTURAL ||
        (quantity == ZIC_QUANTITY_P_ZERO && zero_is_hurdle))
        return 1U << ZI_ZERO;
    return quantity == ZIC_QUANTITY_COUNT_MEAN ? ZI_EVERY_PART & ~(1U << ZI_ZERO) : ZI_EVERY_PART;
}

int32_t zi_quantity_range(int32_t quantity)
{
    return quantity <= ZIC_QUANTITY_VARIANCE     ? ZI_RANGE_POSITIVE
           : quantity <= ZIC_QUANTITY_CUMULATIVE ? ZI_RANGE_UNIT
                                                 : ZI_RANGE_REAL;
}

void zi_wald_bounds(int32_t range, double value, double se, double multiplier, double *lower,
                    double *upper)
{
    bool at_end = (range != ZI_RANGE_REAL && value <= 0) || (range == ZI_RANGE_UNIT && value >= 1);
    *lower = se == 0 || at_end ? value : zi_range_move(range, value, -multiplier * se);
    *upper = se == 0 || at_end ? value : zi_range_move(range, value, multiplier * se);
}

double zi_quantity_request_largest(const zi_predictors *block, zi_quantity_request request)
{
    double largest = 0;
    for (int i = 0; takes_count(request.quantity) && i < block->count; i++)
        largest = fmax(largest, request.at[i]);
    return largest;
}

/* Slot 0 of a zi_value_and_gradient is its value, and slot 1 + k its slope in predictor k, as in a
 * jet. */
static double *slot_of(zi_value_and_gradient *function, int slot)
{
    return slot == ZI_D0 ? function->value : function->slope[slot - 1];
}

static int slot_count(bool slopes)
{
    return slopes ? ZI_D1(ZI_PREDICTORS) : 1;
}

static void set_constant(int rows, double value, bool slopes, zi_value_and_gradient *result)
{
    for (int slot = 0; slot < slot_count(slopes); slot++)
        zi_fill(slot_of(result, slot), slot == ZI_D0 ? value : 0, rows);
}

static void log_mean(zi_predictors *block, const zi_rows *rows, int kind, bool slopes,
                     zi_value_and_gradient *result)
{
    const zi_jet *jet = zi_kernel_log_mean(block->pass->kernel, rows, kind, slopes, &block->kernel);
    for (int slot = 0; slot < slot_count(slopes); slot++)
        if (zi_jet_get(jet, slot))
            zi_copy(slot_of(result, slot), jet->at[slot], block->padded);
        else
            memset(slot_of(result, slot), 0, (size_t)block->padded * sizeof(double));
}

/* log P(Y = y). The kernel takes one side of the hurdle at a time, so each side's rows are packed.
 */
static void log_probability(zi_predictors *block, const zi_rows *rows, const double *y, bool slopes,
                            zi_value_and_gradient *result)
{
    const zi_kernel *kernel = block->pass->kernel;
    bool gives_zeros = zi_kernel_gives_zeros(kernel);
    set_constant(block->padded, -INFINITY, slopes, result);
    for (int above = 0; above < 2; above++) {
        int source[ZI_BLOCK + 1] = {0};
        double counts[ZI_STRIDE], trials[ZI_STRIDE], predictor[ZI_PREDICTORS][ZI_STRIDE];
        zi_rows side = {.above = above, .y = counts, .trials = rows->trials ? trials : NULL};
        for (int i = 0; i < block->count; i++) {
            bool possible = (y[i] > 0 || (y[i] == 0 && gives_zeros)) &&
                            (!rows->trials || y[i] <= rows->trials[i]);
            source[side.count] = i;
            side.count += possible & ((y[i] > (double)kernel->law.threshold) == above);
        }
        for (int i = 0; i < zi_padded(side.count); i++) {
            int row = source[i] = source[i < side.count ? i : side.count - 1];
            counts[i] = y[row];
            trials[i] = rows->trials ? rows->trials[row] : 0;
            side.largest = y[row] > side.largest ? y[row] : side.largest;
        }
        for (int k = 0; k < ZI_PREDICTORS; k++) {
            for (int i = 0; kernel->uses[k] && i < zi_padded(side.count); i++)
                predictor[k][i] = rows->predictor[k][source[i]];
            side.predictor[k] = predictor[k];
        }
        if (side.count == 0)
            continue;
        const zi_jet *jet = zi_kernel_evaluate(kernel, &side, slopes, &block->kernel);
        for (int slot = 0; slot < slot_count(slopes); slot++)
            for (int i = 0; zi_jet_get(jet, slot) && i < side.count; i++)
                slot_of(result, slot)[source[i]] = jet->at[slot][i];
    }
}

/* `upper`, which may be NULL, gets P(Y > at) where the quantity is a tail. */
static double scalar_value(zi_distribution distribution, int32_t quantity, double at, double *upper)
{
    if (quantity == ZI_QUANTITY_SQUARED_DISTANCE) {
        zi_moments moments = zi_distribution_moments(&distribution);
        return moments.variance + (moments.mean - at) * (moments.mean - at);
    }
    zi_tails tails = zi_distribution_tails(&distribution, at);
    if (upper)
        *upper = tails.upper;
    return quantity == ZI_QUANTITY_SURVIVAL ? tails.upper : tails.lower;
}

/* E[(Y - at)^2], from E[Y (Y - 1)] = E[Y] (alpha + beta) / (1 - beta); NaN where that cancels. */
static void walked_distance(zi_predictors *block, const zi_rows *rows, const double *at,
                            zi_value_and_gradient *result)
{
    const zi_recurrence *walk = &block->walk;
    log_mean(block, rows, ZI_MEAN_RESPONSE, false, result);
    block->pass->ops->exponentiate(block->padded, result->value, NULL, 0);
    for (int i = 0; i < block->count; i++) {
        double mean = result->value[i], gap = mean - at[i];
        double spread = 1 - mean + (walk->alpha[i] + walk->beta[i]) / (1 - walk->beta[i]);
        bool exact = walk->usable[i] > 0 && walk->beta[i] < most_beta && spread > least_spread;
        result->value[i] = exact ? mean * spread + gap * gap : NAN;
    }
}

/* From the threshold on, the upper tail is a multiple of 1 - pi, so its slope in the zero predictor
 * needs no further tail of the family. */
static double upper_tail_zero_slope(const zi_kernel *kernel, double predictor, double upper)
{
    double rest[2];
    for (int side = 0; side < 2; side++)
        rest[side] = zi_log_lower(zi_swap_tails(zi_link_probability(
            kernel->law.link, predictor + (side ? ZI_PREDICTOR_STEP : -ZI_PREDICTOR_STEP))));
    return upper > 0 ? upper * (rest[1] - rest[0]) / (2 * ZI_PREDICTOR_STEP) : 0;
}

/* For quantities that families give one row at a time, without derivatives. */
static void by_differences(zi_predictors *block, const zi_rows *rows, zi_quantity_request request,
                           bool slopes, zi_value_and_gradient *result)
{
    const zi_kernel *kernel = block->pass->kernel;
    const zi_recurrence_ops *walk = block->pass->walk;
    bool cumulative = request.quantity == ZIC_QUANTITY_CUMULATIVE;
    bool walked = (cumulative || (!slopes && request.quantity != ZI_QUANTITY_SURVIVAL)) &&
                  walk->start(&block->walk, kernel, rows, slopes, &block->kernel);
    if (!walked || slopes)
        set_constant(block->padded, 0, slopes, result);
    if (walked && slopes)
        walk->cumulate_with_slopes(&block->walk, request.at, result->value, result->slope);
    else if (walked && cumulative)
        walk->cumulate(&block->walk, request.at, result->value);
    else if (walked)
        walked_distance(block, rows, request.at, result);
    for (int i = 0; i < block->count; i++) {
        int32_t quantity = request.quantity;
        double at = request.at[i];
        if (isnan(at))
            result->value[i] = 0;
        if (isnan(at) || (walked && !isnan(result->value[i])))
            continue;
        double upper = NAN;
        result->value[i] =
            scalar_value(zi_rows_distribution(kernel, rows, i, 0, 0), quantity, at, &upper);
        /* The upper tail keeps the digits that a probability near 1 has lost. */
        bool flipped = quantity == ZIC_QUANTITY_CUMULATIVE && result->value[i] > 0.5;
        quantity = flipped ? ZI_QUANTITY_SURVIVAL : quantity;
        for (int k = 0; slopes && k < ZI_PREDICTORS; k++) {
            /* A distribution function is steep in the count predictor where counts are large. */
            bool steep = k == ZI_COUNT && takes_count(quantity) && at > steep_count &&
                         !zi_family_is_continuous(kernel->family);
            double step =
                (flipped ? -1 : 1) * ZI_PREDICTOR_STEP * (steep ? sqrt(steep_count / at) : 1);
            if (k == ZI_ZERO && kernel->uses[k] && cumulative &&
                at >= (double)kernel->law.threshold)
                result->slope[k][i] = -upper_tail_zero_slope(kernel, rows->predictor[k][i], upper);
            else if (kernel->uses[k])
                result->slope[k][i] = (scalar_value(zi_rows_distribution(kernel, rows, i, k, step),
                                                    quantity, at, NULL) -
                                       scalar_value(zi_rows_distribution(kernel, rows, i, k, -step),
                                                    quantity, at, NULL)) /
                                      (2 * fabs(step));
        }
    }
}

/* A quantity whose value in a mixture is its average, at one point. */
static void at_point(zi_predictors *block, const zi_rows *rows, zi_quantity_request request,
                     bool slopes, zi_value_and_gradient *result)
{
    static const double zeros[ZI_STRIDE];
    int predictor = request.quantity - ZIC_QUANTITY_COUNT_PREDICTOR;
    switch (request.quantity) {
    case ZIC_QUANTITY_MEAN:
        log_mean(block, rows, ZI_MEAN_RESPONSE, slopes, result);
        break;
    case ZIC_QUANTITY_COUNT_MEAN:
        log_mean(block, rows, ZI_MEAN_FAMILY, slopes, result);
        break;
    case ZIC_QUANTITY_P_STRUCTURAL:
        if (block->pass->kernel->uses[ZI_ZERO])
            log_mean(block, rows, ZI_MEAN_PI, slopes, result);
        else
            set_constant(block->padded, -INFINITY, slopes, result);
        break;
    case ZIC_QUANTITY_P_ZERO:
        log_probability(block, rows, zeros, slopes, result);
        break;
    case ZIC_QUANTITY_PROBABILITY:
        log_probability(block, rows, request.at, slopes, result);
        break;
    case ZI_QUANTITY_LOG_PROBABILITY:
        log_probability(block, rows, request.at, slopes, result);
        return;
    case ZIC_QUANTITY_COUNT_PREDICTOR:
    case ZIC_QUANTITY_ZERO_PREDICTOR:
    case ZIC_QUANTITY_DISPERSION_PREDICTOR:
        set_constant(block->padded, 0, slopes, result);
        zi_copy(result->value, rows->predictor[predictor], block->padded);
        zi_fill(result->slope[predictor], 1, block->padded);
        return;
    default:
        by_differences(block, rows, request, slopes, result);
        return;
    }
    block->pass->ops->exponentiate(block->padded, result->value, result->slope,
                                   slopes ? ZI_PREDICTORS : 0);
}

static void average(zi_predictors *block, const zi_rows *rows, const zi_triangle *factor,
                    zi_quantity_request request, bool slopes, zi_value_and_gradient *result)
{
    result->averaged = factor && slopes;
    if (factor == NULL) {
        zi_rows own = zi_predictors_rows(block);
        at_point(block, rows ? rows : &own, request, slopes, result);
        return;
    }
    const zi_predictor_ops *ops = block->pass->ops;
    zi_value_and_gradient *node = &block->function[ZI_AT_NODE];
    set_constant(block->padded, 0, slopes, result);
    memset(&result->factor_slope, 0, sizeof result->factor_slope);
    zi_nodes nodes;
    int integrand = request.quantity == ZIC_QUANTITY_ZERO_PREDICTOR ? ZI_NODES_ANY
                    : slopes                                        ? ZI_NODES_LINEAR_WITH_SLOPES
                                                                    : ZI_NODES_LINEAR;
    for (zi_nodes_start(&nodes, block, factor, zi_quantity_request_largest(block, request),
                        integrand);
         zi_nodes_next(&nodes);) {
        at_point(block, &nodes.rows, request, slopes, node);
        for (int i = 0; slopes && nodes.collapsed && i < block->count; i++) {
            node->slope[ZI_ZERO][i] *= nodes.zero_gain[i];
            result->factor_slope.at[ZI_PAIR(ZI_ZERO, ZI_ZERO)][i] +=
                nodes.weight * nodes.zero_z[i] * node->slope[ZI_ZERO][i];
        }
        for (int slot = 0; slot < slot_count(slopes); slot++)
            ops->add_scaled(block->padded, nodes.weight, slot_of(node, slot),
                            slot_of(result, slot));
        for (int a = 0; slopes && a < ZI_DESIGN_PARTS; a++)
            for (int d = 0; d <= a; d++)
                if (nodes.z[d] != 0)
                    ops->add_scaled(block->padded, nodes.weight * nodes.z[d], node->slope[a],
                                    result->factor_slope.at[ZI_PAIR(a, d)]);
    }
}

static void divide(int rows, const zi_value_and_gradient *divisor, bool slopes,
                   zi_value_and_gradient *result)
{
    for (int i = 0; i < rows; i++) {
        double below = divisor->value[i], ratio = result->value[i] / below;
        result->value[i] = ratio > 1 ? 1 : ratio;
        for (int k = 0; slopes && k < ZI_PREDICTORS; k++)
            result->slope[k][i] = (result->slope[k][i] - ratio * divisor->slope[k][i]) / below;
        for (int pair = 0; result->averaged && pair < ZI_LENGTH(result->factor_slope.at); pair++) {
            double *slope = &result->factor_slope.at[pair][i];
            *slope = (*slope - ratio * divisor->factor_slope.at[pair][i]) / below;
        }
    }
}

void zi_quantity_evaluate(zi_predictors *block, const zi_rows *rows, const zi_triangle *factor,
                          zi_quantity_request request, bool slopes, zi_value_and_gradient *result)
{
    const zi_kernel *kernel = block->pass->kernel;
    zi_value_and_gradient *other = &block->function[ZI_AT_DIVISOR];
    if (request.quantity == ZIC_QUANTITY_VARIANCE) {
        /* The squared distance is least at the mean, so the mean's own slopes do not enter. */
        average(block, rows, factor, (zi_quantity_request){ZIC_QUANTITY_MEAN}, false, other);
        for (int i = 0; i < block->count; i++)
            other->value[i] = isinf(other->value[i]) ? 0 : other->value[i];
        average(block, rows, factor,
                (zi_quantity_request){ZI_QUANTITY_SQUARED_DISTANCE, other->value}, slopes, result);
    } else if (request.quantity != ZIC_QUANTITY_P_STRUCTURAL_GIVEN_ZERO) {
        average(block, rows, factor, request, slopes, result);
    } else if (kernel->law.zeros == ZIC_ZEROS_INFLATED) {
        average(block, rows, factor, (zi_quantity_request){ZIC_QUANTITY_P_STRUCTURAL}, slopes,
                result);
        average(block, rows, factor, (zi_quantity_request){ZIC_QUANTITY_P_ZERO}, slopes, other);
        divide(block->count, other, slopes, result);
    } else {
        result->averaged = false;
        set_constant(block->padded, kernel->uses[ZI_ZERO], slopes, result);
    }
}
