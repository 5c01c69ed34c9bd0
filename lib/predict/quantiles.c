/* Quantiles of the response. Their intervals invert those of the distribution function (Woodruff
 * 1952), as a step function has no useful derivative. */
#include "predict/estimate_block.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

static const double largest_count = 0x1p53;

/* After so many secant steps every other one bisects, which bounds the search. A step multiplies a
 * count by at most the second. */
enum {
    FREE_STEPS = 8,
    MOST_GROWTH = 64
};

/* The count sought lies in (below, above]. The last two trials are kept, the newer first. */
typedef struct {
    double below, above, count[2], reached[2];
    int steps;
} bracket;

static bool is_closed(const bracket *range)
{
    return !(range->above - range->below > 1) || range->below >= largest_count;
}

static void record_trial(bracket *range, double count, double reached, double probability)
{
    if (!(count > range->below && count < range->above))
        return;
    *(reached < probability ? &range->below : &range->above) = isnan(reached) ? NAN : count;
    range->count[1] = range->count[0];
    range->reached[1] = range->reached[0];
    range->count[0] = count;
    range->reached[0] = reached;
    range->steps++;
}

static double logit(double p)
{
    return log(p / (1 - p));
}

/* Where the line through the last two trials reaches the probability. In the logit against the log
 * of the count, a distribution function is nearly straight. */
static double secant_count(const bracket *range, double probability)
{
    double newer = logit(range->reached[0]), rise = newer - logit(range->reached[1]);
    double run = log((range->count[0] + 1) / (range->count[1] + 1)), from = range->count[0] + 1;
    if (!(isfinite(rise) && rise * run > 0))
        return NAN;
    double growth = exp((logit(probability) - newer) * run / rise);
    return ceil(from * fmin(growth, MOST_GROWTH) - 1);
}

/* A neighbour settles most rows. Then come secant steps or, failing those, strides that grow. */
static double next_trial(const bracket *range, double probability)
{
    double below = range->below, above = range->above;
    bool bisects = range->steps > FREE_STEPS && range->steps % 2;
    double count = range->steps < 2 || bisects ? NAN : secant_count(range, probability);
    if (isnan(count)) {
        double stride = ldexp(1, 2 * (range->steps - 1));
        count = isinf(above) ? below + stride : fmax(above - stride, floor((below + above) / 2));
    }
    count = count <= below ? below + 1 : count >= above ? above - 1 : count;
    return count < largest_count ? count : largest_count;
}

/* Finds the least counts at which P(Y <= count) reaches the probability: by its value or, with
 * `ends`, by the upper and then the lower end of its interval. All the rows take each step
 * together, and a trial serves both ends. */
static void search_counts(zi_predictors *block, double probability, const double *start, bool ends,
                          double *const *counts)
{
    const int numbers[] = {ends ? ZIC_ESTIMATE_UPPER : ZIC_ESTIMATE_VALUE, ZIC_ESTIMATE_LOWER};
    bracket ranges[ZI_BLOCK][2];
    double trials[ZI_STRIDE];
    zi_estimate_block answer;
    int rows = block->count;
    zi_fill(trials, NAN, block->padded);
    for (int i = 0; i < rows; i++) {
        ranges[i][0] = ranges[i][1] = (bracket){-1, INFINITY};
        trials[i] = block->incomplete[i]       ? NAN
                    : start[i] < largest_count ? start[i]
                                               : largest_count;
    }
    for (bool open = true; open;) {
        zi_estimate_quantity(block, (zi_quantity_request){ZIC_QUANTITY_CUMULATIVE, trials},
                             ends ? ZI_WITH_ENDS : ZI_WITH_VALUE, &answer);
        open = false;
        for (int i = 0; i < rows; i++) {
            double tried = trials[i];
            trials[i] = NAN;
            for (int k = 0; k <= ends && !isnan(tried); k++) {
                record_trial(&ranges[i][k], tried, answer.at[numbers[k]][i], probability);
                counts[k][i] = ranges[i][k].above;
                if (isnan(trials[i]) && !is_closed(&ranges[i][k]))
                    trials[i] = next_trial(&ranges[i][k], probability);
            }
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

/* A probability that rests on a diverging coefficient may have its whole range at every amount. */
static bool is_undetermined(const zi_estimate_block *answer, int row)
{
    return answer->at[ZIC_ESTIMATE_LOWER][row] == 0 && answer->at[ZIC_ESTIMATE_UPPER][row] == 1;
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
                             number == ZIC_ESTIMATE_VALUE ? ZI_WITH_VALUE : ZI_WITH_ENDS, &answer);
        open = false;
        for (int i = 0; i < block->count; i++) {
            if (isnan(trials[i]))
                continue;
            double miss = answer.at[number][i] - probability;
            if (isnan(miss))
                amounts[i] = NAN;
            else if (number == ZIC_ESTIMATE_LOWER && is_undetermined(&answer, i))
                amounts[i] = INFINITY;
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
    bool amounts = zi_family_is_continuous(pass->kernel->family);
    if (pass->mixes && amounts)
        search_amounts(block, probability, ZIC_ESTIMATE_VALUE, value);
    else if (pass->mixes)
        search_counts(block, probability, value, false, &value);
    if (want == ZI_WITH_VALUE)
        return;
    zi_copy(lower, value, block->count);
    zi_copy(upper, value, block->count);
    if (amounts) {
        search_amounts(block, probability, ZIC_ESTIMATE_UPPER, lower);
        search_amounts(block, probability, ZIC_ESTIMATE_LOWER, upper);
    } else {
        search_counts(block, probability, value, true, (double *const[]){lower, upper});
    }
    double z = gsl_cdf_ugaussian_Qinv((1 - pass->prediction->level) / 2);
    for (int i = 0; i < block->count; i++)
        answer->at[ZIC_ESTIMATE_SE][i] = (upper[i] - lower[i]) / (2 * z);
}
