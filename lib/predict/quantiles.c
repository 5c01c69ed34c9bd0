/* Quantiles of the response. Their intervals invert those of the distribution function (Woodruff
 * 1952), as a step function has no useful derivative. */
#include "predict/estimate_block.h"

#include <math.h>

static const double largest_count = 0x1p53;

/* The count sought lies in (below, above]. */
typedef struct {
    double below, above, stride;
} bracket;

/* The next count to try, or NaN once the bracket has closed: gallop to both ends, then bisect. */
static double next_trial(const bracket *range)
{
    if (range->above - range->below <= 1 || range->below >= largest_count)
        return NAN;
    if (isinf(range->above))
        return fmin(range->below + range->stride, largest_count);
    return fmax(range->above - range->stride, floor((range->below + range->above) / 2));
}

/* Moves each row's count to the least one at which a ZIC_ESTIMATE number of P(Y <= count) reaches
 * the probability. All the rows take each step together. */
static void search(zi_predictors *block, double probability, int number, double *counts)
{
    bracket ranges[ZI_BLOCK] = {0};
    double trials[ZI_STRIDE];
    zi_estimate_block answer;
    zi_fill(trials, NAN, block->padded);
    for (int i = 0; i < block->count; i++) {
        ranges[i] = (bracket){-1, INFINITY, 0.5};
        trials[i] = block->incomplete[i] ? NAN : fmin(counts[i], largest_count);
    }
    for (bool open = true; open;) {
        zi_estimate_quantity(block, (zi_quantity_request){ZIC_QUANTITY_CUMULATIVE, trials},
                             number == ZIC_ESTIMATE_VALUE ? ZI_WITH_VALUE : ZI_WITH_INTERVAL,
                             &answer);
        open = false;
        for (int i = 0; i < block->count; i++) {
            if (isnan(trials[i]))
                continue;
            double reached = answer.at[number][i];
            *(reached >= probability ? &ranges[i].above : &ranges[i].below) = trials[i];
            ranges[i].stride *= 2;
            counts[i] = isnan(reached) ? NAN : ranges[i].above;
            trials[i] = isnan(reached) ? NAN : next_trial(&ranges[i]);
            open |= !isnan(trials[i]);
        }
    }
}

void zi_estimate_quantile(zi_predictors *block, double probability, int want,
                          zi_estimate_block *answer)
{
    const zi_prediction_pass *pass = block->pass;
    double *value = answer->at[ZIC_ESTIMATE_VALUE];
    double *lower = answer->at[ZIC_ESTIMATE_LOWER], *upper = answer->at[ZIC_ESTIMATE_UPPER];
    zi_rows rows = zi_predictors_rows(block);
    double p[ZI_STRIDE];
    zi_fill(p, probability, block->padded);
    bool walked = zi_predictors_walk(block, &rows);
    if (walked)
        pass->walk->invert(&block->walk, p, value);
    for (int i = 0; i < block->count; i++)
        if (!walked || isnan(value[i])) {
            zi_distribution distribution = zi_rows_distribution(pass->kernel, &rows, i, 0, 0);
            value[i] = zi_distribution_quantile(&distribution, probability, false);
        }
    if (pass->mixes)
        search(block, probability, ZIC_ESTIMATE_VALUE, value);
    if (want == ZI_WITH_VALUE)
        return;
    zi_copy(lower, value, block->count);
    zi_copy(upper, value, block->count);
    search(block, probability, ZIC_ESTIMATE_UPPER, lower);
    search(block, probability, ZIC_ESTIMATE_LOWER, upper);
    double z = zi_interval_multiplier(pass->fit, pass->prediction->level);
    for (int i = 0; i < block->count; i++)
        answer->at[ZIC_ESTIMATE_SE][i] = (upper[i] - lower[i]) / (2 * z);
}
