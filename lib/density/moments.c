/* Means and variances under the zero mechanisms. */
#include "density/distribution.h"

#include <math.h>

/* A side with less than this share of the family's variance loses two digits to subtraction. */
static const double least_variance_share = 1e-2;

/* Its sum is given up after so many counts, and so many more for each below the threshold. */
enum {
    MOST_TERMS = 20000,
    TERMS_PER_COUNT = 100
};

/* The moments of Y = `low` with probability weight.lower, and `high` otherwise. */
static zi_moments mix(zi_tails weight, zi_moments low, zi_moments high)
{
    if (weight.lower == 0 || weight.upper == 0)
        return weight.upper == 0 ? low : high;
    double gap = high.mean - low.mean;
    return (zi_moments){weight.lower * low.mean + weight.upper * high.mean,
                        weight.lower * low.variance +
                            weight.upper * (high.variance + weight.lower * gap * gap)};
}

/* Sums over the counts from `first` to `last`, whose mass is exp(log_mass), about a count `centre`
 * near their mean. False if they have not died away by `last`. */
static bool sum_moments(const zi_distribution *d, int first, int last, double centre,
                        double log_mass, zi_moments *moments)
{
    enum {
        STRETCH = 32
    };
    double pmf[STRETCH], mass = 0, shift = 0, square = 0;
    bool died = false;
    for (int start = first; start <= last && !died; start += STRETCH) {
        int length = last - start < STRETCH ? last - start + 1 : STRETCH;
        zi_family_pmf_run(d, start, length, log_mass, pmf);
        for (int k = 0; k < length; k++) {
            double gap = start + k - centre, term = pmf[k] * gap * gap;
            mass += pmf[k];
            shift += pmf[k] * gap;
            square += term;
            died = mass > 0.5 && gap > 0 && term * gap <= 1e-16 * square;
        }
    }
    shift /= mass;
    *moments = (zi_moments){centre + shift, square / mass - shift * shift};
    return died;
}

static zi_moments moments_below(const zi_distribution *d, zi_moments family)
{
    zi_moments below = {0, 0};
    if (d->threshold > 0)
        sum_moments(d, 0, (int)d->threshold, fmin(floor(family.mean), d->threshold),
                    d->log_sides.lower, &below);
    return below;
}

/* The family is a mixture of its two sides. Solving that for the upper one cancels when it holds
 * little of the variance; its terms then usually fall fast enough to be summed. */
static zi_moments moments_above(const zi_distribution *d, zi_moments family, zi_moments below)
{
    double lower = exp(d->log_sides.lower), upper = exp(d->log_sides.upper);
    double mean = (family.mean - lower * below.mean) / upper, gap = mean - below.mean;
    if (isinf(family.variance))
        return (zi_moments){mean, INFINITY};
    double share = family.variance - lower * (below.variance + upper * gap * gap);
    int first = (int)d->threshold + 1;
    zi_moments summed;
    if (!zi_family_is_continuous(d->family) &&
        !(share > least_variance_share * family.variance && isfinite(share)) &&
        sum_moments(d, first, MOST_TERMS + TERMS_PER_COUNT * first, first, d->log_sides.upper,
                    &summed))
        return summed;
    return (zi_moments){mean, share / upper};
}

zi_moments zi_distribution_moments(const zi_distribution *d)
{
    if (isnan(d->parameters.mean))
        return (zi_moments){NAN, NAN};
    zi_moments family = d->family->scalar->moments(&d->parameters);
    if (!zi_is_renormalised(d->zeros))
        return mix(d->pi, (zi_moments){0, 0}, family);
    zi_moments below = moments_below(d, family);
    return mix(d->pi, below, moments_above(d, family, below));
}
