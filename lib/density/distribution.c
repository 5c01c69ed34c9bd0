#include "density/distribution.h"

#include "base/pool.h"
#include "density/special.h"

/* Differences of logarithms below this lose more than two digits. */
static const double remote_log_mass = -100;

/* Above this log probability, it is found from the small remainder instead. */
static const double log_nearly_certain = -0.1;

/* A sum from f(0) keeps its digits while log f(0) is above the first, and its complement does while
 * the sum is below the second. */
static const double least_log_start = -50, largest_complemented = 0.98;

zi_distribution zi_distribution_at(const zi_kernel *kernel, const double predictor[ZI_PREDICTORS],
                                   double trials)
{
    double held[ZI_PREDICTORS];
    zi_copy(held, predictor, ZI_PREDICTORS);
    if (zi_kernel_renormalises(kernel) && held[ZI_COUNT] < ZI_LEAST_RENORMALISED_PREDICTOR)
        held[ZI_COUNT] = ZI_LEAST_RENORMALISED_PREDICTOR;
    zi_distribution d;
    d.parameters = zi_family_parameters(kernel->family, held, trials);
    zi_distribution_settle(&d, kernel,
                           kernel->uses[ZI_ZERO]
                               ? zi_link_probability(kernel->law.link, predictor[ZI_ZERO])
                               : (zi_tails){0, 1});
    return d;
}

void zi_distribution_settle(zi_distribution *d, const zi_kernel *kernel, zi_tails pi)
{
    const zi_parameters *parameters = &d->parameters;
    d->family = kernel->family;
    /* With no mass at 0 to take away, a hurdle is inflation. */
    bool adds_zeros = kernel->uses[ZI_ZERO] && !zi_kernel_renormalises(kernel);
    d->zeros = adds_zeros ? ZIC_ZEROS_INFLATED : kernel->law.zeros;
    d->threshold = (double)kernel->law.threshold;
    d->pi = kernel->uses[ZI_ZERO] ? pi : (zi_tails){0, 1};
    d->log_sides = (zi_tails){0, 0};
    bool exists = !isnan(parameters->mean) && !isnan(d->pi.lower);
    for (int k = 0; k < d->family->extra_predictors; k++)
        exists = exists && !isnan(*zi_extra_parameter(&d->parameters, ZI_DISPERSION + k));
    if (exists && zi_is_renormalised(d->zeros)) {
        d->log_sides = d->family->scalar->log_tails(d->threshold, parameters);
        exists =
            d->log_sides.upper > -INFINITY && (d->threshold == 0 || d->log_sides.lower > -INFINITY);
    }
    if (!exists)
        d->parameters = zi_no_parameters();
}

/* The family's log mass above one count and up to another, from whichever tails are smaller. */
static double log_between(zi_tails from, zi_tails to)
{
    if (to.lower < from.upper)
        return to.lower + zi_log_complement(from.lower - to.lower);
    return isinf(from.upper) ? from.upper : from.upper + zi_log_complement(to.upper - from.upper);
}

/* Where the family has almost no mass up to the threshold, its logarithms there are large and their
 * differences cancel. The ratios of neighbouring counts do not. */
static bool is_in_remote_side(const zi_distribution *d, double y)
{
    return y <= d->threshold && d->threshold > 0 && d->log_sides.lower < remote_log_mass;
}

typedef struct {
    double log_pmf;
    zi_tails tails;
} within_side;

static within_side from_ratios(const zi_distribution *d, double y)
{
    double ratio[ZI_MOST_THRESHOLD], log_f = 0, at_y = 0;
    zi_tails logs = {-INFINITY, -INFINITY};
    d->family->scalar->ratios(0, (int)d->threshold, &d->parameters, ratio);
    for (int k = (int)d->threshold; k >= 0; k--) {
        double *side = k > y ? &logs.upper : &logs.lower;
        *side = zi_log_add(*side, log_f);
        at_y = k == y ? log_f : at_y;
        log_f -= k > 0 ? log(ratio[k - 1]) : 0;
    }
    double total = zi_log_add(logs.lower, logs.upper);
    return (within_side){at_y - total, {exp(logs.lower - total), exp(logs.upper - total)}};
}

/* P(Y <= y) and P(Y > y), given that Y is on the same side of the threshold as y. */
static zi_tails side_tails(const zi_distribution *d, double y)
{
    if (y == d->threshold)
        return (zi_tails){1, 0};
    if (is_in_remote_side(d, y))
        return from_ratios(d, y).tails;
    zi_tails at = d->family->scalar->log_tails(y, &d->parameters), sides = d->log_sides;
    zi_tails tails =
        y < d->threshold
            ? (zi_tails){exp(at.lower - sides.lower), exp(log_between(at, sides) - sides.lower)}
            : (zi_tails){exp(log_between(sides, at) - sides.upper), exp(at.upper - sides.upper)};
    return tails.lower < tails.upper ? (zi_tails){tails.lower, 1 - tails.lower}
                                     : (zi_tails){1 - tails.upper, tails.upper};
}

/* log P(Y = y), given that Y is on the same side of the threshold as y. */
static double side_log_pmf(const zi_distribution *d, double y)
{
    if (y == 0 && d->threshold == 0)
        return 0;
    if (is_in_remote_side(d, y))
        return from_ratios(d, y).log_pmf;
    double value = d->family->scalar->log_pmf(y, &d->parameters) -
                   (y > d->threshold ? d->log_sides.upper : d->log_sides.lower);
    if (!(value > log_nearly_certain) || zi_family_is_continuous(d->family))
        return value;
    /* That difference cancels where one count holds nearly all of a side. */
    bool is_first = y == 0 || y == d->threshold + 1;
    return log1p(-side_tails(d, y).upper - (is_first ? 0 : side_tails(d, y - 1).lower));
}

double zi_distribution_log_pmf(const zi_distribution *d, double y)
{
    if (isnan(y) || isnan(d->parameters.mean))
        return NAN;
    if (y < 0 || isinf(y) || (y != floor(y) && !zi_family_is_continuous(d->family)))
        return -INFINITY;
    if (zi_is_renormalised(d->zeros))
        return zi_log_lower(y > d->threshold ? zi_swap_tails(d->pi) : d->pi) + side_log_pmf(d, y);
    double log_f = d->family->scalar->log_pmf(y, &d->parameters);
    if (d->pi.lower == 0)
        return log_f;
    if (y > 0)
        return zi_log_lower(zi_swap_tails(d->pi)) + log_f;
    double positive = -d->pi.upper * expm1(log_f);
    return positive < 0.5 ? log1p(-positive) : log(d->pi.lower + d->pi.upper * exp(log_f));
}

/* A short sum is much the quickest way to both tails, unless the upper one is small. */
static zi_tails family_tails(const zi_distribution *d, double y)
{
    enum {
        LONGEST_SUM = 40
    };
    const zi_scalar_family *family = d->family->scalar;
    bool summed = y <= LONGEST_SUM && !zi_family_is_continuous(d->family);
    double log_first = summed ? family->log_pmf(0, &d->parameters) : -INFINITY;
    if (log_first > least_log_start) {
        double ratio[LONGEST_SUM], f = exp(log_first), sum = f;
        family->ratios(0, (int)y, &d->parameters, ratio);
        for (int k = 0; k < (int)y; k++) {
            f *= ratio[k];
            sum += f;
        }
        if (sum < largest_complemented)
            return (zi_tails){sum, 1 - sum};
    }
    zi_tails logs = family->log_tails(y, &d->parameters);
    double small = exp(logs.lower < logs.upper ? logs.lower : logs.upper);
    return logs.lower < logs.upper ? (zi_tails){small, 1 - small} : (zi_tails){1 - small, small};
}

zi_tails zi_distribution_tails(const zi_distribution *d, double y)
{
    if (isnan(y) || isnan(d->parameters.mean))
        return (zi_tails){NAN, NAN};
    if (y < 0 || isinf(y))
        return (zi_tails){y > 0, y < 0};
    y = zi_family_is_continuous(d->family) ? y : floor(y);
    zi_tails within;
    if (zi_is_renormalised(d->zeros)) {
        within = side_tails(d, y);
        if (y <= d->threshold)
            return (zi_tails){d->pi.lower * within.lower, d->pi.upper + d->pi.lower * within.upper};
    } else {
        within = family_tails(d, y);
    }
    return (zi_tails){d->pi.lower + d->pi.upper * within.lower, d->pi.upper * within.upper};
}

void zi_family_pmf_run(const zi_distribution *d, double first, int64_t count, double log_scale,
                       double *pmf)
{
    /* Starting afresh this often keeps the recurrence within 1e-13. */
    enum {
        STRETCH = 128
    };
    const zi_scalar_family *family = d->family->scalar;
    double ratio[STRETCH];
    for (int64_t done = 0; done < count;) {
        double y = first + (double)done;
        double f = exp(is_in_remote_side(d, y)
                           ? from_ratios(d, y).log_pmf + (d->log_sides.lower - log_scale)
                           : family->log_pmf(y, &d->parameters) - log_scale);
        bool underflows = f < 1e-300;
        int length = underflows ? 1 : (int)zi_min(STRETCH, count - done);
        family->ratios(y, length, &d->parameters, ratio);
        for (int k = 0; k < length; k++) {
            pmf[done++] = f;
            f = f > 1e-300 ? f * ratio[k] : 0;
        }
        if (underflows && ratio[0] < 1) {
            zi_fill(pmf + done, 0, count - done);
            return;
        }
    }
}

void zi_distribution_pmf_run(const zi_distribution *d, int64_t count, double *pmf)
{
    if (count == 0 || isnan(d->parameters.mean)) {
        zi_fill(pmf, NAN, count);
        return;
    }
    int64_t below = zi_is_renormalised(d->zeros) ? zi_min((int64_t)d->threshold + 1, count) : 0;
    if (below > 0 && d->threshold == 0)
        pmf[0] = 1;
    else
        zi_family_pmf_run(d, 0, below, d->log_sides.lower, pmf);
    zi_family_pmf_run(d, (double)below, count - below, d->log_sides.upper, pmf + below);
    for (int64_t y = 0; y < count; y++)
        pmf[y] *= y < below ? d->pi.lower : d->pi.upper;
    if (below == 0)
        pmf[0] += d->pi.lower;
}
