/* What puts the covariance of grouped effects on its boundary. */
#include "terms/grouped/grouped.h"

#include <math.h>

/* A standard deviation below this, per unit of its covariate, is 0. */
static const double least_sd = 1e-3;

/* A correlation that differs from 1 by rounding alone. */
static const double perfect_correlation = 1 - 1e-9;

/* Puts the entries of L that have come to 0 exactly there. Returns whether L L' is singular. */
static bool settle_factor(const zi_term *term, double *hyper)
{
    bool singular = false;
    for (int64_t k = 0; k < term->block; k++)
        singular |= fabs(hyper[k]) < least_sd;
    for (int64_t h = 0; singular && h < term->hyper_count; h++)
        hyper[h] = fabs(hyper[h]) < least_sd ? 0 : hyper[h];
    return singular;
}

void zi_grouped_find_limits(const zi_term *term, zi_limits *limits, zi_pool *pool)
{
    if (!settle_factor(term, limits->hyper))
        return;
    zi_term_natural(term, limits->hyper, limits->natural);
    const double *natural = limits->natural;
    bool explained[ZI_MOST_GROUP_EFFECTS] = {0};
    for (int64_t h = 0; h < term->hyper_count; h++) {
        int i = term->hypers[h].row, j = term->hypers[h].column;
        bool vanishes = natural[i] == 0 || natural[j] == 0,
             perfect = i != j && fabs(natural[h]) > perfect_correlation;
        bool combined =
            j == i - 1 && limits->hyper[i] == 0 && !explained[i] && !vanishes && !perfect;
        explained[i] |= natural[i] == 0 || perfect;
        limits->flagged[h] = vanishes || perfect || combined;
        limits->notes[h] = "";
        if (vanishes && i == j)
            limits->notes[h] = zi_pool_format(
                pool,
                "`%s` is 0: the groups differ no more than chance would make them. The "
                "likelihood and errors are those of the model without this effect.",
                limits->names[h]);
        else if (perfect)
            limits->notes[h] = zi_pool_format(
                pool,
                "`%s` is %.0f: one effect is a multiple of the other. The likelihood "
                "and errors are those of that simpler model.",
                limits->names[h], natural[h]);
        else if (combined)
            limits->notes[h] = zi_pool_format(
                pool,
                "The covariance of `%s` is singular: one effect is a combination of the others, "
                "which fixes `%s`. The likelihood and errors are those of that simpler model.",
                term->label, limits->names[h]);
    }
}
