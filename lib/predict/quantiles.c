/* Quantiles of the response. Their intervals invert those of the distribution function (Woodruff
 * 1952), as a step function has no useful derivative. */
#include "predict/estimate_block.h"

#include <gsl/gsl_cdf.h>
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
static void search_counts(zi_predictors *block, double probability, int number, double *counts)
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

/* For amounts: the log amounts tried on each side of the one sought, and how far their
 * probabilities miss. */
typedef struct {
    double x[2], miss[2], stride;
    int last_side;
} amount_bracket;

/* The next log amount to try: gallop to both ends, then the Illinois form of false position. */
static double next_log_amount(amount_bracket *range, double x, double miss)
{
    int side = miss >= 0;
    range->miss[!side] /= side == range->last_side ? 2 : 1;
    range->x[side] = x;
    range->miss[side] = miss;
    range->last_side = side;
    range->stride *= 2;
    if (isnan(range->x[!side]))
        return side ? x - range->stride : x + range->stride;
    return x - miss * (range->x[1] - range->x[0]) / (range->miss[1] - range->miss[0]);
}

static void search_amounts(zi_predictors *block, double probability, int number, double *amounts)
{
    enum {
        MOST_STEPS = 100
    };
    /* Of the log amount, and a little above the noise of a probability's interval. */
    const double tolerance = 1e-9;
    amount_bracket ranges[ZI_BLOCK] = {0};
    double trials[ZI_STRIDE];
    zi_estimate_block answer;
    zi_fill(trials, NAN, block->padded);
    for (int i = 0; i < block->count; i++) {
        ranges[i] = (amount_bracket){{NAN, NAN}, .stride = 0.1, .last_side = -1};
        trials[i] = block->incomplete[i] ? NAN : 0;
    }
    bool open = true;
    for (int step = 0; open && step < MOST_STEPS; step++) {
        zi_estimate_quantity(block, (zi_quantity_request){ZIC_QUANTITY_CUMULATIVE, trials},
                             number == ZIC_ESTIMATE_VALUE ? ZI_WITH_VALUE : ZI_WITH_INTERVAL,
                             &answer);
        open = false;
        for (int i = 0; i < block->count; i++) {
            if (isnan(trials[i]))
                continue;
            double miss = answer.at[number][i] - probability;
            if (isnan(miss))
                amounts[i] = NAN;
            else if (step > 0)
                amounts[i] = exp(next_log_amount(&ranges[i], log(trials[i]), miss));
            else if (miss >= 0 || amounts[i] == 0)
                amounts[i] = miss >= 0 ? 0 : exp(block->predictor[ZI_COUNT][i]);
            bool moving = isnormal(amounts[i]) && fabs(log(amounts[i] / trials[i])) > tolerance;
            trials[i] = moving ? amounts[i] : NAN;
            open |= moving;
        }
    }
}

static void search(zi_predictors *block, double probability, int number, double *responses)
{
    if (zi_family_is_continuous(block->pass->kernel->family))
        search_amounts(block, probability, number, responses);
    else
        search_counts(block, probability, number, responses);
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
    double z = gsl_cdf_ugaussian_Qinv((1 - pass->prediction->level) / 2);
    for (int i = 0; i < block->count; i++)
        answer->at[ZIC_ESTIMATE_SE][i] = (upper[i] - lower[i]) / (2 * z);
}
