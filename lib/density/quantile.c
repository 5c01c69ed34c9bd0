/* Quantiles, and random draws, which fall back on them. */
#include "density/distribution.h"
#include "density/special.h"

#include <float.h>
#include <gsl/gsl_cdf.h>

/* A probability this close to a step of the CDF, relatively, is taken to be on it, so that the
 * quantile of P(Y <= y) is y in spite of rounding. */
static const double slack = 1e-12;

/* Counts above this are called infinite. */
static const double largest_quantile = 1e200;

/* Adding up the pmf from 0 is quicker than a search below this mean. Its sum has this error, so it
 * cannot find an upper tail smaller than the next; and an f(0) below the last has lost digits to
 * its logarithm. */
static const double largest_walked_mean = 60, walk_error = 1e-14, least_walked_tail = 1e-5,
                    least_walked_start = 1e-27;

/* Drawing from the whole family until a draw is on the right side is the quicker while that side
 * holds a third of it. */
static const double least_log_acceptance = -1.1;

/* Newton's step from a log tail this near its target leaves only rounding. */
static const double settled_excess = 1e-9;

/* After so many of Newton's steps every other one bisects, which bounds the search. */
enum {
    FREE_STEPS = 8
};

/* The mass that one of the family's tails must reach: the smaller, to keep its accuracy. */
typedef struct {
    double mass, log_scale; /* mass times exp(log_scale), which may underflow */
    bool upper;
} target;

/* Adds up the pmf from 0. NaN if the quantile is far off. */
static double walk(const zi_distribution *d, double lower)
{
    enum {
        STRETCH = 8,
        FARTHEST = 256
    };
    const zi_scalar_family *family = d->family->scalar;
    double f = exp(family->log_pmf(0, &d->parameters)), sum = f, ratio[STRETCH];
    if (f < least_walked_start)
        return NAN;
    int y = 0;
    for (; sum < lower && y < FARTHEST; y++) {
        if (y % STRETCH == 0)
            family->ratios(y, STRETCH, &d->parameters, ratio);
        f *= ratio[y % STRETCH];
        sum += f;
    }
    return y < FARTHEST ? (double)y : NAN;
}

/* Cornish and Fisher's expansion, with the skewness of a negative binomial. */
static double guess(const zi_distribution *d, double log_mass, bool upper)
{
    zi_moments m = d->family->scalar->moments(&d->parameters);
    double z = gsl_cdf_ugaussian_Pinv(fmax(exp(log_mass), 1e-300)) * (upper ? -1 : 1);
    double y = m.mean + sqrt(m.variance) * z + (2 * m.variance / m.mean - 1) * (z * z - 1) / 6;
    return round(y >= 0 && y < largest_quantile ? y : fmin(m.mean, 1e15));
}

static double bisect(double low, double high)
{
    if (isinf(high))
        return (low + 2) * (low + 2);
    return floor(high > 4 * (low + 2) ? sqrt(low + 2) * sqrt(high) : low + (high - low) / 2);
}

/* Newton's method on the log tail, in a bracket: `low` falls short of the mass, `high` does not. */
static double search(const zi_distribution *d, double log_mass, bool upper)
{
    const zi_scalar_family *family = d->family->scalar;
    double low = -1, high = d->family->needs_trials ? d->parameters.trials : INFINITY;
    double y = fmin(guess(d, log_mass, upper), high - 1);
    for (int step = 0; y > low && y < high; step++) {
        zi_tails tails = family->log_tails(y, &d->parameters);
        double log_tail = upper ? tails.upper : tails.lower;
        double excess = upper ? log_mass - log_tail : log_tail - log_mass;
        double log_share = family->log_pmf(y, &d->parameters) - log_tail, share = exp(log_share);
        /* Of the excess, from y - 1 to y. */
        double slope = upper ? zi_log_add(0, log_share) : -log1p(-share);
        if (excess >= 0 && excess < slope && (upper ? isfinite(slope) : share < 0.5))
            return y;
        *(excess >= 0 ? &high : &low) = y;
        if (low >= largest_quantile)
            return INFINITY;
        y = fmin(y + ceil(-excess / slope), y == high ? y - 1 : INFINITY);
        if (!(y > low && y < high) || (step > FREE_STEPS && step % 2 == 0))
            y = bisect(low, high);
        y = fmin(y, largest_quantile);
    }
    return high;
}

/* The same in the logarithm of an amount. Steps are limited to a reach that doubles, so that a
 * flat tail cannot throw the search out of range. */
static double search_amount(const zi_distribution *d, double log_mass, bool upper)
{
    enum {
        MOST_STEPS = 200 /* bisection alone needs fewer than half as many */
    };
    const zi_scalar_family *family = d->family->scalar;
    zi_tails at_zero = family->log_tails(0, &d->parameters);
    if (upper ? at_zero.upper <= log_mass : at_zero.lower >= log_mass)
        return 0;
    double low = log(DBL_MIN), high = log(DBL_MAX), x = log(d->parameters.mean), reach = 1;
    for (int k = 0; k < MOST_STEPS && isfinite(x); k++) {
        zi_tails tails = family->log_tails(exp(x), &d->parameters);
        double log_tail = upper ? tails.upper : tails.lower;
        double excess = upper ? log_mass - log_tail : log_tail - log_mass;
        double step = -excess * exp(log_tail - x - family->log_pmf(exp(x), &d->parameters));
        if (isnan(excess) || fabs(excess) < settled_excess)
            return exp(x + step);
        *(excess > 0 ? &high : &low) = x;
        if (!(fabs(step) < reach)) {
            step = copysign(reach, -excess);
            reach *= 2;
        }
        x = x + step > low && x + step < high ? x + step : (low + high) / 2;
        if (x == low || x == high)
            break;
    }
    return exp(x);
}

static double family_quantile(const zi_distribution *d, target t)
{
    if (zi_family_is_continuous(d->family))
        return search_amount(d, log(t.mass) + t.log_scale, t.upper);
    double mass = t.log_scale == 0 ? t.mass : t.mass * exp(t.log_scale), y = NAN;
    if (d->parameters.mean < largest_walked_mean && mass > (t.upper ? least_walked_tail : 1e-300))
        y = walk(d, t.upper ? 1 - mass - walk_error : mass);
    return isnan(y) ? search(d, log(t.mass) + t.log_scale, t.upper) : y;
}

/* The least response above the threshold, or for amounts their lower bound. */
static double first_above(const zi_distribution *d)
{
    return zi_family_is_continuous(d->family) ? DBL_MIN : d->threshold + 1;
}

/* The count that splits one side of the threshold into the shares `within`. */
static double side_quantile(const zi_distribution *d, bool above, zi_tails within)
{
    zi_tails sides = above ? zi_swap_tails(d->log_sides) : d->log_sides;
    within = above ? zi_swap_tails(within) : within;
    /* Seen from its own end of the support, the side is now the lower one. */
    target t = {within.lower, sides.lower, above};
    double side = exp(sides.lower);
    if (within.lower * side > 0.5)
        t = (target){exp(sides.upper) + within.upper * side, 0, !above};
    double y = t.mass > 0 ? family_quantile(d, t) : d->threshold;
    return above ? fmax(y, first_above(d)) : fmin(y, d->threshold);
}

static double largest_count(const zi_distribution *d)
{
    if (d->pi.upper == 0 || d->parameters.mean == 0)
        return d->threshold;
    return d->family->needs_trials ? d->parameters.trials : INFINITY;
}

double zi_distribution_quantile(const zi_distribution *d, double p, bool upper)
{
    if (!(p >= 0 && p <= 1) || isnan(d->parameters.mean))
        return NAN;
    if (p == (upper ? 0 : 1))
        return largest_count(d);
    /* Work in the smaller tail. A p near 1 has been rounded to a multiple of 2^-53. */
    bool flip = p > 0.5;
    double small = flip ? 1 - p : p;
    upper = upper != flip;
    small += (upper ? 1 : -1) * (slack * small + (flip ? 0x1p-52 : 0));
    zi_tails at = upper ? (zi_tails){1 - small, small} : (zi_tails){small, 1 - small};
    if (at.lower <= 0)
        return d->pi.lower == 0 && zi_is_renormalised(d->zeros) ? first_above(d) : 0;
    double past = upper ? d->pi.upper - at.upper : at.lower - d->pi.lower;
    if (past <= 0)
        return d->threshold == 0
                   ? 0
                   : side_quantile(d, false,
                                   (zi_tails){at.lower / d->pi.lower, -past / d->pi.lower});
    zi_tails within = {past / d->pi.upper, at.upper / d->pi.upper};
    if (zi_is_renormalised(d->zeros))
        return side_quantile(d, true, within);
    return family_quantile(
        d, (target){fmin(within.lower, within.upper), 0, within.upper < within.lower});
}

static double draw_family(const zi_distribution *d, zi_random *random)
{
    if (d->family->scalar->draw)
        return d->family->scalar->draw(&d->parameters, random);
    double u = zi_random_uniform(random);
    return family_quantile(d, (target){fmin(u, 1 - u), 0, u > 0.5});
}

double zi_distribution_draw(const zi_distribution *d, zi_random *random)
{
    if (isnan(d->parameters.mean))
        return NAN;
    bool above = d->pi.lower == 0 || zi_random_uniform(random) > d->pi.lower;
    if (!above && d->threshold == 0)
        return 0;
    if (!zi_is_renormalised(d->zeros))
        return draw_family(d, random);
    if ((above ? d->log_sides.upper : d->log_sides.lower) > least_log_acceptance) {
        double y;
        do
            y = draw_family(d, random);
        while (above ? y <= d->threshold : y > d->threshold);
        return y;
    }
    double u = zi_random_uniform(random);
    return side_quantile(d, above, (zi_tails){u, 1 - u});
}
