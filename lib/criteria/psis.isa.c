/* A draw's importance ratio is r = exp(lowest - l), which is at most 1. */
#include "criteria/psis.h"

#include "simd/vec.h"

enum {
    LEAST_TAIL = 5,
    MOST_BISECTIONS = 60,
    FACTORS_PER_LOG = 8
};

#define FOR_VECTORS(i, count) for (int64_t i = 0; (i) < (count); (i) += VEC_LANES)

typedef struct {
    double lowest, highest, ratio_sum;
} spread;

static spread take_moments(const zi_psis *self, zi_row_posterior *posterior)
{
    double n = (double)self->draws;
    vec low = vec_splat(self->loglik[0]), high = low, sum = {0};
    FOR_VECTORS(i, self->draws)
    {
        vec l = vec_load(self->loglik + i);
        low = vec_select(l < low, l, low);
        high = vec_select(l > high, l, high);
        sum += l * vec_load(self->used + i);
    }
    spread found = {low[0], high[0]};
    for (int lane = 1; lane < VEC_LANES; lane++) {
        found.lowest = fmin(found.lowest, low[lane]);
        found.highest = fmax(found.highest, high[lane]);
    }
    double mean = vec_sum(sum) / n;
    vec squares = {0}, likelihoods = {0}, ratios = {0};
    FOR_VECTORS(i, self->draws)
    {
        vec l = vec_load(self->loglik + i), used = vec_load(self->used + i);
        squares += used * (l - mean) * (l - mean);
        likelihoods += used * vec_exp_bounded(l - found.highest);
        ratios += used * vec_exp_bounded(found.lowest - l);
    }
    posterior->mean = mean;
    posterior->variance = vec_sum(squares) / (n - 1);
    posterior->log_mean = found.highest + log(vec_sum(likelihoods) / n);
    found.ratio_sum = vec_sum(ratios);
    return found;
}

/* The array is padded with infinity. */
static int64_t count_below(const double *x, int64_t count, double limit)
{
    vec_mask below = {0};
    FOR_VECTORS(i, count)
    below -= vec_load(x + i) < limit;
    int64_t sum = 0;
    for (int lane = 0; lane < VEC_LANES; lane++)
        sum += below[lane];
    return sum;
}

/* Leaves the tail's ratios, and then the cutoff's, in descending order. Bisection and ranking by
 * counts have no branch to mispredict, and so beat selecting and sorting. */
static void find_largest_ratios(zi_psis *self, spread range)
{
    double low = range.lowest, high = range.highest;
    zi_fill(self->loglik + self->draws, INFINITY, ZI_MAX_LANES);
    int64_t count = 0;
    for (int round = 0; round < MOST_BISECTIONS && count <= self->tail; round++) {
        double middle = (low + high) / 2;
        int64_t below = count_below(self->loglik, self->draws, middle);
        if (below > self->most_candidates) {
            high = middle;
        } else {
            low = middle;
            count = below;
        }
    }
    for (int64_t i = 0, taken = 0; taken < count; i++) {
        self->candidates[taken] = self->loglik[i];
        taken += self->loglik[i] < low;
    }
    zi_fill(self->candidates + count, INFINITY, ZI_MAX_LANES);
    /* Ties share a rank and leave gaps; a tail that is still short ends in ties at `high`. */
    double *sorted = self->ratios;
    zi_fill(sorted, -INFINITY, count);
    zi_fill(sorted + count, high, self->most_candidates - count + ZI_MAX_LANES);
    for (int64_t i = 0; i < count; i++)
        sorted[count_below(self->candidates, count, self->candidates[i])] = self->candidates[i];
    for (int64_t i = 1; i < count; i++)
        sorted[i] = sorted[i] == -INFINITY ? sorted[i - 1] : sorted[i];
    FOR_VECTORS(i, self->tail + 1)
    vec_store(sorted + i, vec_exp_bounded(range.lowest - vec_load(sorted + i)));
}

/* The shape that maximises the likelihood at theta = -k / sigma: the mean of log(1 - theta x). */
static vec shape_at(const zi_psis *self, vec theta)
{
    vec sum = {0};
    for (int64_t first = 0; first < self->tail; first += FACTORS_PER_LOG) {
        vec product = vec_splat(1);
        for (int64_t i = first; i < first + FACTORS_PER_LOG; i++)
            product *= 1 - theta * self->excess[i];
        sum += vec_log(product);
    }
    return sum / (double)self->tail;
}

/* Theta stays this far inside its range, at the end of which the likelihood has a pole. */
static const double least_step = 1e-3;
/* Importance ratios that differ by less are equal but for rounding. */
static const double same_ratio = 1e-10;

/* Zhang and Stephens's (2009) estimate: the mean of theta over a grid, by profile likelihood. */
static double estimate_theta(zi_psis *self)
{
    double quartile = self->excess[self->tail - (self->tail + 2) / 4], best = -INFINITY;
    for (int64_t j = 0; j < self->grid + ZI_MAX_LANES; j++)
        self->theta[j] = (double)j + 0.5;
    FOR_VECTORS(j, self->grid)
    {
        vec step = 1 - vec_sqrt((double)self->grid / vec_load(self->theta + j));
        vec theta = 1 / self->excess[0] + vec_at_most(step, -least_step) / (3 * quartile);
        vec k = shape_at(self, theta);
        vec_store(self->theta + j, theta);
        vec_store(self->profile + j, (double)self->tail * (vec_log(-theta / k) - k - 1));
    }
    for (int64_t j = 0; j < self->grid; j++)
        best = self->profile[j] > best ? self->profile[j] : best;
    zi_fill(self->profile + self->grid, -INFINITY, ZI_MAX_LANES);
    vec sum = {0}, weights = {0};
    FOR_VECTORS(j, self->grid)
    {
        vec weight = vec_exp_bounded(vec_load(self->profile + j) - best);
        sum += weight * vec_load(self->theta + j);
        weights += weight;
    }
    return vec_sum(sum) / vec_sum(weights);
}

/* With weights w, the estimate is exp(lowest) sum(w / r) / sum(w), and w = r outside the tail. */
static void row(zi_psis *self, zi_row_posterior *posterior)
{
    spread range = take_moments(self, posterior);
    double n = (double)self->draws, tail = (double)self->tail;
    posterior->loo = range.lowest + log(n / range.ratio_sum);
    posterior->pareto_k = INFINITY;
    if (self->tail < LEAST_TAIL || !isfinite(posterior->mean))
        return;
    find_largest_ratios(self, range);
    double cutoff = self->ratios[self->tail];
    if (cutoff > 1 - same_ratio) {
        /* Ratios that are all but equal need no smoothing. */
        posterior->pareto_k = 0;
        return;
    }
    for (int64_t i = 0; i < self->tail; i++)
        self->excess[i] = self->ratios[i] - cutoff;
    double theta = estimate_theta(self), k = shape_at(self, vec_splat(theta))[0];
    double sigma = -k / theta;
    if (!(cutoff > 0 && sigma > 0 && isfinite(k)))
        return;
    k = (tail * k + 5) / (tail + 10); /* a weak prior at 1 / 2 */
    double *smoothed = self->candidates, above = n - tail, below = range.ratio_sum;
    FOR_VECTORS(i, self->tail)
    {
        vec quantile = sigma / k * vec_expm1(-k * vec_load(self->log_survival + i));
        vec_store(smoothed + i, vec_at_most(cutoff + quantile, 1));
    }
    for (int64_t i = 0; i < self->tail; i++) {
        above += smoothed[i] / self->ratios[i];
        below += smoothed[i] - self->ratios[i];
    }
    posterior->loo = range.lowest + log(above / below);
    posterior->pareto_k = k;
}

const zi_psis_ops ZI_ISA(zi_psis_ops) = {row};
