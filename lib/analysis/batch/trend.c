/* If s^2 is sigma^2 chi-square(d) / d, and sigma^2 is s0^2 d0 / chi-square(d0), then
 *
 *     e = log s^2 - b(d)    has the mean      log s0^2 - b(d0),    b(d) = psi(d / 2) - log(d / 2),
 *                           and the variance  psi'(d / 2) + psi'(d0 / 2).
 *
 * These moments give s0^2 and d0, and the posterior is (d0 s0^2 + d s^2) / (d0 + d) on d0 + d. */
#include "analysis/batch/trend.h"

#include "base/pool.h"

#include <gsl/gsl_sf_psi.h>
#include <math.h>
#include <stdlib.h>

enum {
    /* A variance takes more responses to estimate than a mean, so d0 pools neighbouring bins. */
    SPREAD_RESPONSES = 2000,
    LEAST_SHRUNK_RESPONSES = 10,
    BISECTIONS = 40
};

/* GSL's psi functions cannot fail between these. */
static const double least_df = 0.1, most_df = 1e6;

/* Equal counts give a variance of 0. Its logarithm is held this many standard deviations below that
 * of 1, the variance that the dispersion's trend aims at. */
static const double lowest_deviation = 4;

/* Chi-square on 1 df exceeds this once in 600 times. */
static const double wild_variance = 10;

static int by_abundance(const void *first, const void *second)
{
    const zi_abundant *a = first, *b = second;
    return a->abundance != b->abundance ? (a->abundance > b->abundance ? 1 : -1)
                                        : (a->response > b->response) - (a->response < b->response);
}

void zi_trend_init(zi_trend *trend, zi_abundant *responses, int64_t count)
{
    qsort(responses, (size_t)count, sizeof *responses, by_abundance);
    *trend =
        (zi_trend){responses, count, zi_max(zi_min(count / ZI_LEAST_BIN_SIZE, ZI_MOST_BINS), 1)};
    for (int64_t bin = 0; bin < trend->bins; bin++) {
        int64_t first = zi_trend_first(trend, bin), end = zi_trend_first(trend, bin + 1);
        for (int64_t k = first; k < end; k++)
            trend->centre[bin] += responses[k].abundance / (double)(end - first);
    }
}

double zi_trend_at(const zi_trend *trend, const double *values, double abundance)
{
    int64_t above = 0;
    while (above < trend->bins && trend->centre[above] < abundance)
        above++;
    if (above == 0 || above == trend->bins)
        return values[above == 0 ? 0 : above - 1];
    double share =
        (trend->centre[above] - abundance) / (trend->centre[above] - trend->centre[above - 1]);
    return values[above] + share * (values[above - 1] - values[above]);
}

static double log_bias(double df)
{
    return gsl_sf_psi(df / 2) - log(df / 2);
}

static double log_variance(double df)
{
    return gsl_sf_psi_1(df / 2);
}

static double df_of_log_variance(double variance)
{
    double low = least_df, high = most_df;
    for (int k = 0; k < BISECTIONS; k++) {
        double middle = sqrt(low * high);
        *(log_variance(middle) > variance ? &low : &high) = middle;
    }
    return low;
}

/* Sums over the responses that have a variance. */
typedef struct {
    double count, df, e, squares, weight, sampling; /* the last of psi'(d / 2) */
} moments;

/* The squares are about `level`, the trend of e, if that is not NULL. */
static moments sum_bin(const zi_trend *trend, int64_t bin, const double *level)
{
    moments sum = {0};
    for (int64_t k = zi_trend_first(trend, bin); k < zi_trend_first(trend, bin + 1); k++) {
        const zi_abundant *response = &trend->responses[k];
        if (isnan(response->variance))
            continue;
        double sampling = log_variance(response->df);
        double e = fmax(log(response->variance) - log_bias(response->df),
                        -lowest_deviation * sqrt(sampling));
        sum.count++;
        sum.df += response->df;
        sum.e += e;
        sum.weight += response->spread_weight;
        sum.squares += level ? pow(e - zi_trend_at(trend, level, response->abundance), 2) : 0;
        sum.sampling += sampling;
    }
    return sum;
}

static double mean_weight(const moments *sum)
{
    return sum->weight / fmax(sum->count, 1);
}

/* A bin gets the weighted average of those near it, or less if its own weight is below theirs.
 *
 * The variance of e is raised by half its standard error, as too large a d0 gives false discoveries
 * where too small a one only costs a little power. The prior knows no more than its sources. */
static double prior_df(const zi_trend *trend, const moments *sums, int64_t bin)
{
    int64_t width = zi_min(trend->bins * SPREAD_RESPONSES / trend->count + 1, trend->bins);
    int64_t first = zi_min(zi_max(bin - width / 2, 0), trend->bins - width);
    double count = 0;
    for (const moments *sum = sums + first; sum < sums + first + width; sum++)
        count += sum->count;
    double spare = count - (double)width;
    if (count < LEAST_SHRUNK_RESPONSES || spare < 1 || sums[bin].count == 0)
        return 0;
    double raise = count / spare * (1 + sqrt(2 / spare) / 2), excess = 0, weights = 0, squares = 0;
    for (const moments *sum = sums + first; sum < sums + first + width; sum++) {
        double weight = mean_weight(sum);
        excess += weight * (raise * sum->squares - sum->sampling);
        weights += weight * sum->count;
        squares += weight * weight * sum->count;
    }
    double own = fmin(mean_weight(&sums[bin]), squares / weights);
    return fmin(df_of_log_variance(excess / squares * own), sums[bin].df);
}

static void raise_to_pearson(zi_trend *trend)
{
    double ratio[ZI_MOST_BINS] = {0};
    for (int64_t bin = 0; bin < trend->bins; bin++) {
        double deviance = 0, pearson = 0;
        for (int64_t k = zi_trend_first(trend, bin); k < zi_trend_first(trend, bin + 1); k++) {
            const zi_abundant *own = &trend->responses[k];
            /* One wild response must not speak for its bin. */
            double weight = isnan(own->variance) ? 0 : 1 / fmax(own->pearson / wild_variance, 1);
            deviance += weight > 0 ? weight * own->variance : 0;
            pearson += weight > 0 ? weight * own->pearson : 0;
        }
        ratio[bin] = deviance > 0 ? fmax(pearson / deviance, 1) : 1;
    }
    for (zi_abundant *own = trend->responses; own < trend->responses + trend->count; own++)
        own->variance *= zi_trend_at(trend, ratio, own->abundance);
}

void zi_trend_shrink(zi_trend *trend)
{
    raise_to_pearson(trend);
    double level[ZI_MOST_BINS] = {0};
    moments sums[ZI_MOST_BINS] = {{0}};
    for (int64_t bin = 0; bin < trend->bins; bin++) {
        moments sum = sum_bin(trend, bin, NULL);
        level[bin] = sum.e / fmax(sum.count, 1);
    }
    for (int64_t bin = 0; bin < trend->bins; bin++)
        sums[bin] = sum_bin(trend, bin, level);
    for (int64_t bin = 0; bin < trend->bins; bin++) {
        double d0 = prior_df(trend, sums, bin), bias = d0 > 0 ? log_bias(d0) : 0;
        for (int64_t k = zi_trend_first(trend, bin); d0 > 0 && k < zi_trend_first(trend, bin + 1);
             k++) {
            zi_abundant *own = &trend->responses[k];
            double prior = exp(zi_trend_at(trend, level, own->abundance) + bias);
            double df = isnan(own->variance) ? 0 : own->df;
            own->variance = (d0 * prior + (df > 0 ? df * own->variance : 0)) / (d0 + df);
            own->df = d0 + df;
        }
    }
}
