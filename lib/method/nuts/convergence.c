#include "method/nuts/convergence.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_fft_halfcomplex.h>
#include <gsl/gsl_fft_real.h>
#include <gsl/gsl_sort.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

enum {
    LEAST_HALF = 3
};

typedef struct zi_ranked {
    double value;
    int64_t place;
} ranked;

static int64_t split_total(const zi_convergence *self)
{
    return 2 * self->chains * self->half;
}

/* Blom's scores, (r - 3/8) / (n + 1/4) for the rank r from 1. Here `rank` is from 0. */
static double normal_score(double rank, int64_t count)
{
    return gsl_cdf_ugaussian_Pinv((rank + 0.625) / ((double)count + 0.25));
}

void zi_convergence_init(zi_convergence *convergence, zi_pool *pool, int64_t chains, int64_t draws)
{
    int64_t total = chains * draws, padded = 2;
    while (padded < draws)
        padded *= 2;
    *convergence = (zi_convergence){.chains = chains,
                                    .draws = draws,
                                    .sorted = ZI_NEW(pool, double, total),
                                    .half = draws / 2,
                                    .padded = padded,
                                    .halves = ZI_NEW(pool, double, total),
                                    .mapped = ZI_NEW(pool, double, total),
                                    .means = ZI_NEW(pool, double, 2 * chains),
                                    .transform = ZI_NEW(pool, double, padded),
                                    .power = ZI_NEW(pool, double, padded),
                                    .scores = ZI_NEW(pool, double, total),
                                    .ranked = ZI_NEW(pool, ranked, total)};
    for (int64_t i = 0; !pool->failed && i < split_total(convergence); i++)
        convergence->scores[i] = normal_score((double)i, split_total(convergence));
}

static int compare_ranked(const void *first, const void *second)
{
    double a = ((const ranked *)first)->value, b = ((const ranked *)second)->value;
    return (a > b) - (a < b);
}

/* The normal scores of the ranks of `x`, which ties share, into `mapped`. */
static const double *rank_normalise(zi_convergence *self, const double *x)
{
    int64_t n = split_total(self);
    for (int64_t i = 0; i < n; i++)
        self->ranked[i] = (ranked){x[i], i};
    qsort(self->ranked, (size_t)n, sizeof *self->ranked, compare_ranked);
    for (int64_t first = 0, end = 1; first < n; first = end++) {
        while (end < n && self->ranked[end].value == self->ranked[first].value)
            end++;
        double score =
            end == first + 1 ? self->scores[first] : normal_score((double)(first + end - 1) / 2, n);
        for (int64_t i = first; i < end; i++)
            self->mapped[self->ranked[i].place] = score;
    }
    return self->mapped;
}

typedef struct {
    double within, pooled;
} variances;

/* Of the half chains, whose means it leaves in `means`. */
static variances compare_halves(zi_convergence *self, const double *x)
{
    int64_t m = 2 * self->chains;
    double n = (double)self->half, squares = 0, grand = 0, between = 0;
    for (int64_t c = 0; c < m; c++) {
        const double *chain = x + c * self->half;
        double sum = 0;
        for (int64_t i = 0; i < self->half; i++)
            sum += chain[i];
        self->means[c] = sum / n;
        grand += self->means[c] / (double)m;
        for (int64_t i = 0; i < self->half; i++)
            squares += (chain[i] - self->means[c]) * (chain[i] - self->means[c]);
    }
    for (int64_t c = 0; c < m; c++)
        between += (self->means[c] - grand) * (self->means[c] - grand) / (double)(m - 1);
    return (variances){squares / ((double)m * (n - 1)), squares / ((double)m * n) + between};
}

static double rhat(zi_convergence *self, const double *x)
{
    variances v = compare_halves(self, x);
    return sqrt(v.pooled / v.within);
}

/* The half chains' mean autocovariance at each lag. GSL's radix-2 transforms do not allocate, and
 * fail only on a length that is no power of 2. */
static const double *autocovariance(zi_convergence *self, const double *x)
{
    int64_t n = self->padded;
    double *f = self->transform, scale = 1 / (double)split_total(self);
    zi_fill(self->power, 0, n);
    for (int64_t c = 0; c < 2 * self->chains; c++) {
        for (int64_t i = 0; i < n; i++)
            f[i] = i < self->half ? x[c * self->half + i] - self->means[c] : 0;
        gsl_fft_real_radix2_transform(f, 1, (size_t)n);
        for (int64_t k = 0; k < n; k++)
            self->power[zi_min(k, n - k)] += scale * f[k] * f[k];
    }
    gsl_fft_halfcomplex_radix2_inverse(self->power, 1, (size_t)n);
    return self->power;
}

/* Geyer's initial monotone sequence: sums of pairs of autocorrelations, while they are positive. */
static double effective_size(zi_convergence *self, const double *x)
{
    variances v = compare_halves(self, x);
    if (!(v.pooled > 0))
        return NAN;
    const double *covariance = autocovariance(self, x);
    double n = (double)split_total(self), tau = -1, least = INFINITY;
    for (int64_t lag = 0;; lag += 2) {
        double even = lag == 0 ? 1 : 1 - (v.within - covariance[lag]) / v.pooled;
        double pair = even + 1 - (v.within - covariance[lag + 1]) / v.pooled;
        if (!(pair > 0) || lag >= self->half - 5)
            return n / fmax(tau + (lag == 0 ? 3 : pair >= 0 ? even : fmax(even, 0)), 1 / log10(n));
        least = fmin(least, pair);
        tau += 2 * least;
    }
}

static double quantile(const zi_convergence *self, double probability)
{
    return gsl_stats_quantile_from_sorted_data(self->sorted, 1,
                                               (size_t)(self->chains * self->draws), probability);
}

static double quantile_size(zi_convergence *self, double probability)
{
    double limit = quantile(self, probability);
    for (int64_t i = 0; i < split_total(self); i++)
        self->mapped[i] = self->halves[i] <= limit;
    return effective_size(self, self->mapped);
}

zi_mixing zi_convergence_assess(zi_convergence *convergence, const double *x)
{
    zi_convergence *self = convergence;
    size_t total = (size_t)(self->chains * self->draws);
    zi_copy(self->sorted, x, (int64_t)total);
    gsl_sort(self->sorted, 1, total);
    double mean = gsl_stats_mean(x, 1, total);
    zi_mixing mixing = {mean, gsl_stats_sd_m(x, 1, total, mean), quantile(self, 0.5), NAN, NAN, NAN,
                        NAN};
    if (self->half < LEAST_HALF || !(mixing.sd > 0 && isfinite(mixing.sd)))
        return mixing;
    for (int64_t c = 0; c < self->chains; c++) {
        zi_copy(self->halves + 2 * c * self->half, x + c * self->draws, self->half);
        zi_copy(self->halves + (2 * c + 1) * self->half, x + (c + 1) * self->draws - self->half,
                self->half);
    }
    mixing.mcse = mixing.sd / sqrt(effective_size(self, self->halves));
    mixing.ess_tail = fmin(quantile_size(self, 0.05), quantile_size(self, 0.95));
    const double *scores = rank_normalise(self, self->halves);
    mixing.ess_bulk = effective_size(self, scores);
    mixing.rhat = rhat(self, scores);
    for (int64_t i = 0; i < split_total(self); i++)
        self->halves[i] = fabs(self->halves[i] - mixing.median);
    mixing.rhat = fmax(mixing.rhat, rhat(self, rank_normalise(self, self->halves)));
    return mixing;
}

double zi_energy_fraction(int64_t draws, const double *energy)
{
    double jumps = 0;
    for (int64_t i = 1; i < draws; i++)
        jumps += (energy[i] - energy[i - 1]) * (energy[i] - energy[i - 1]);
    return jumps / gsl_stats_tss(energy, 1, (size_t)draws);
}
