/* A row in a separated cell gets the exact one-sided bound of its cell. If n rows like it all have
 * the count y0, the bound is the predictor at which that has the probability (1 - level) / 2. For
 * n Poisson zeros and a level of 0.95 this is the mean 3.69 / n. Any other row that rests on a
 * diverging coefficient gets the quantity's whole range. */
#include "predict/limits.h"

#include "result/estimable.h"

#include <math.h>

/* A value rests on a diverging coefficient if a unit step along the flat direction moves it by this
 * much on the scale of its interval. The steps of different parts can cancel, as at the log-series
 * limit, and a vanished zero part moves the mean by only about pi. */
static const double resting_slope = 1e-2;

/* A value this near to an end of its range has gone to that end. */
static const double near_end = 1e-4, near_infinity = 1e9;

/* The bound is sought as far as this predictor on the other side of 0, to about 1e-10. */
static const double farthest_predictor = 40;
enum {
    BISECTIONS = 44
};

/* The change in a value for a unit change on the scale of its range. */
static double range_scale(int32_t range, double value)
{
    return range == ZI_RANGE_REAL ? 1 : range == ZI_RANGE_UNIT ? value * (1 - value) : value;
}

/* The bits of the predictors through which a row's value rests on the flat direction. */
static unsigned resting_parts(const zi_predictors *block, int32_t quantity,
                              const zi_value_and_gradient *function, int i)
{
    double scale = range_scale(zi_quantity_range(quantity), function->value[i]), slope = 0;
    bool of_count = quantity == ZIC_QUANTITY_PROBABILITY || quantity == ZIC_QUANTITY_CUMULATIVE;
    /* A value that has rounded to an end of its range has no slopes left to tell by. */
    bool at_end = !(scale > 0 && scale < INFINITY);
    unsigned parts = 0;
    for (int k = 0; k < ZI_PREDICTORS; k++) {
        if (!(fabs(block->flat[k][i]) > ZI_DIVERGENCE_TOLERANCE))
            continue;
        double own = function->slope[k][i] * block->flat[k][i];
        bool may_round = k == ZI_COUNT || (k == ZI_ZERO && !of_count);
        if (at_end ? may_round && fabs(block->predictor[k][i]) > ZI_DIVERGED_PREDICTOR
                   : fabs(own) > resting_slope * scale)
            parts |= 1U << k;
        slope += own;
    }
    return at_end || fabs(slope) > resting_slope * scale ? parts : 0;
}

/* The predictor of `part` at the row's bound, or NaN if it has none. */
static double bounding_predictor(const zi_predictors *block, int part, int i)
{
    const zi_prediction_pass *pass = block->pass;
    zi_rows rows = zi_predictors_rows(block);
    double eta = block->predictor[part][i], trials = rows.trials ? rows.trials[i] : 0;
    bool absorbed = pass->fit->absorbed && zi_level_is_infinite(block->level_states[part][i]);
    double n = absorbed ? block->level_rows[part][i]
                        : zi_fit_separated_rows(pass->fit, part, block->flat[part][i], eta, trials);
    double y = zi_separated_count(&pass->kernel->law, part, eta, trials);
    if (isnan(n + y))
        return NAN;
    zi_distribution at = zi_rows_distribution(pass->kernel, &rows, i, part, 0);
    double target = zi_distribution_log_pmf(&at, y) + log((1 - pass->prediction->level) / 2) / n;
    double inside = eta, outside = copysign(farthest_predictor, -eta), end = outside;
    for (int step = 0; step < BISECTIONS; step++) {
        double middle = (inside + outside) / 2;
        at = zi_rows_distribution(pass->kernel, &rows, i, part, middle - eta);
        *(zi_distribution_log_pmf(&at, y) > target ? &inside : &outside) = middle;
    }
    return outside == end ? NAN : outside;
}

static void set_row(zi_limit_block *limits, int i, int32_t range, double value, double bound)
{
    double least = range == ZI_RANGE_REAL ? -INFINITY : 0;
    double most = range == ZI_RANGE_UNIT ? 1 : INFINITY;
    bool settled = range == ZI_RANGE_REAL ? fabs(value) > ZI_DIVERGED_PREDICTOR
                                          : value < near_end || most - value < near_end;
    bool infinite = range == ZI_RANGE_POSITIVE && value > near_infinity;
    limits->value[i] = infinite ? INFINITY : settled || !isnan(bound) ? value : NAN;
    /* On the side away from the bound, the interval ends at the limit itself. */
    limits->lower[i] = bound < value ? bound : isnan(bound) || settled ? least : value;
    limits->upper[i] = bound > value ? bound : isnan(bound) || settled ? most : value;
}

void zi_find_limits(zi_predictors *block, const zi_triangle *factor, zi_quantity_request request,
                    const zi_value_and_gradient *function, zi_limit_block *limits)
{
    double fitted[ZI_BLOCK] = {0};
    int moved[ZI_BLOCK] = {0};
    bool any_moved = false;
    for (int i = 0; i < block->count; i++) {
        unsigned parts =
            block->incomplete[i] ? 0 : resting_parts(block, request.quantity, function, i);
        int part = parts == 1U << ZI_COUNT ? ZI_COUNT : parts == 1U << ZI_ZERO ? ZI_ZERO : -1;
        double bound = part >= 0 && !block->unbounded[i] ? bounding_predictor(block, part, i) : NAN;
        limits->rests[i] = parts != 0;
        moved[i] = isnan(bound) ? -1 : part;
        if (moved[i] < 0)
            continue;
        fitted[i] = block->predictor[part][i];
        block->predictor[part][i] = bound;
        any_moved = true;
    }
    zi_value_and_gradient *at_bound = &block->function[ZI_AT_SAMPLE];
    if (any_moved)
        zi_quantity_evaluate(block, NULL, factor, request, false, at_bound);
    for (int i = 0; i < block->count; i++) {
        if (moved[i] >= 0)
            block->predictor[moved[i]][i] = fitted[i];
        if (limits->rests[i])
            set_row(limits, i, zi_quantity_range(request.quantity), function->value[i],
                    moved[i] >= 0 ? at_bound->value[i] : NAN);
    }
}
