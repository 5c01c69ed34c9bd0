#include "analysis/batch/unit_fit.h"

#include "density/special.h"
#include "linalg/dense.h"

#include <float.h>

enum {
    MOST_ITERATIONS = 100,
    MOST_HALVINGS = 30,
    MOST_EM_ROUNDS = 20
};

/* A column is aliased if less than this share of its weighted square lies outside the others. */
static const double aliased_share = 1e-11;

/* A climb ends once a step promises a smaller fall in the deviance. Means that tend to 0 are then
 * well below `exact_zero`. */
static const double least_gain = 1e-6, exact_zero = 1e-4;

/* EM ends once a round lowers the deviance by less. */
static const double least_em_gain = 0.01;

/* The most that one step may change a log mean, which keeps its exponential finite. */
static const double longest_step = 10;

/* Added to the counts at the start, so that zeros have a logarithm. */
static const double starting_count = 0.5;

void zi_unit_fit_init(zi_unit_fit *fit, const zi_units *units, zi_pool *pool)
{
    int64_t n = units->count, size = units->blocks + units->columns;
    *fit = (zi_unit_fit){.units = units, .size = size};
    double **by_unit[] = {&fit->y,  &fit->offset,    &fit->weight,
                          &fit->mu, &fit->predictor, &fit->change};
    for (int k = 0; k < ZI_LENGTH(by_unit); k++)
        *by_unit[k] = ZI_NEW(pool, double, n);
    fit->step = ZI_NEW(pool, double, size);
    fit->scale = ZI_NEW(pool, double, size);
    int32_t *order = ZI_NEW_RAW(pool, int32_t, size);
    for (int32_t j = 0; order && j < size; j++)
        order[j] = j;
    fit->pattern = (zi_block_pattern){units->blocks, order, order};
    const zi_block_pattern *pattern = units->blocks > 0 ? &fit->pattern : NULL;
    fit->information = zi_information_new(pool, size, pattern);
    zi_bordered_init(&fit->factor, pool, size, pattern);
}

/* Adds w x x' to the information and r x to the step, for unit u's row x. */
static void add_unit(zi_unit_fit *self, int64_t u, double w, double r)
{
    const zi_units *units = self->units;
    const double *x = units->x + u * units->columns;
    int64_t first = units->blocks;
    if (first > 0) {
        *zi_information_entry(&self->information, units->block[u], units->block[u]) += w;
        zi_axpy(units->columns, w, x,
                zi_information_entry(&self->information, first, units->block[u]));
        self->step[units->block[u]] += r;
    }
    for (int64_t j = 0; j < units->columns; j++)
        zi_axpy(units->columns - j, w * x[j], x + j,
                zi_information_entry(&self->information, first + j, first + j));
    zi_axpy(units->columns, r, x, self->step + first);
}

/* Solves the sums for a step in the first `free` coefficients, and gives each unit its change. */
static void solve(zi_unit_fit *self)
{
    const zi_units *units = self->units;
    for (int64_t j = 0; j < self->size; j++) {
        double diagonal = *zi_information_entry(&self->information, j, j);
        self->scale[j] = j < self->free && diagonal > 0 ? 1 / sqrt(diagonal) : 0;
        self->step[j] *= self->scale[j];
    }
    zi_information_mirror(&self->information);
    if (!zi_bordered_load(&self->factor, &self->information, self->scale)) {
        zi_fill(self->change, NAN, units->count);
        return;
    }
    zi_bordered_factorise_pivoted(&self->factor, aliased_share);
    zi_bordered_solve(&self->factor, self->step);
    for (int64_t j = 0; j < self->size; j++)
        self->step[j] *= self->scale[j];
    for (int64_t u = 0; u < units->count; u++)
        self->change[u] =
            zi_dot(units->columns, units->x + u * units->columns, self->step + units->blocks) +
            (units->blocks > 0 ? self->step[units->block[u]] : 0);
}

static void read_factor(zi_unit_fit *self)
{
    self->rank = 0;
    self->log_determinant = 0;
    for (int64_t k = 0; k < self->size; k++)
        if (self->factor.pivots[k] > aliased_share) {
            double scale = self->scale[self->factor.order[k]];
            self->rank++;
            self->log_determinant += log(self->factor.pivots[k] / (scale * scale));
        }
}

static void clear_sums(zi_unit_fit *self)
{
    zi_information_clear(&self->information);
    zi_fill(self->step, 0, self->size);
}

void zi_unit_fit_start(zi_unit_fit *fit, bool with_tested, double phi)
{
    fit->free = fit->size - (with_tested ? 0 : fit->units->tested);
    clear_sums(fit);
    for (int64_t u = 0; u < fit->units->count; u++) {
        double mu = fit->y[u] + starting_count, w = fit->weight[u] * mu / (1 + phi * mu);
        if (w > 0)
            add_unit(fit, u, w, w * (log(mu) - fit->offset[u]));
    }
    solve(fit);
    read_factor(fit);
    for (int64_t u = 0; u < fit->units->count; u++)
        fit->predictor[u] = fit->offset[u] + fit->change[u];
}

static double unit_deviance(double y, double mu, double phi)
{
    return 2 *
           ((y > 0 ? y * log(y / mu) : 0) - (y + 1 / phi) * log1p(phi * (y - mu) / (1 + phi * mu)));
}

/* Sets the means a `share` of the way along the step, and returns their deviance. */
static double try_share(zi_unit_fit *self, double share, double phi)
{
    double sum = 0;
    for (int64_t u = 0; u < self->units->count; u++) {
        if (self->weight[u] == 0)
            continue;
        self->mu[u] = exp(self->predictor[u] + share * self->change[u]);
        sum += self->weight[u] * unit_deviance(self->y[u], self->mu[u], phi);
    }
    return sum;
}

/* Newton's step, by the observed information, which is positive. Returns what it promises. */
static double find_step(zi_unit_fit *self, double phi)
{
    clear_sums(self);
    for (int64_t u = 0; u < self->units->count; u++) {
        double y = self->y[u], mu = self->mu[u], damping = 1 / (1 + phi * mu);
        if (self->weight[u] > 0)
            add_unit(self, u, self->weight[u] * mu * (1 + phi * y) * damping * damping,
                     self->weight[u] * (y - mu) * damping);
    }
    solve(self);
    double gain = 0;
    for (int64_t u = 0; u < self->units->count; u++) {
        self->change[u] = self->weight[u] > 0 ? self->change[u] : 0;
        gain += self->weight[u] * (self->y[u] - self->mu[u]) / (1 + phi * self->mu[u]) *
                self->change[u];
    }
    return gain;
}

bool zi_unit_fit_climb(zi_unit_fit *fit, double phi)
{
    int64_t n = fit->units->count;
    zi_fill(fit->mu, 0, n);
    fit->deviance = try_share(fit, 0, phi);
    for (int iteration = 0; iteration < MOST_ITERATIONS && isfinite(fit->deviance); iteration++) {
        if (find_step(fit, phi) < least_gain) {
            read_factor(fit);
            return true;
        }
        double share = fmin(longest_step / zi_largest(n, fit->change), 1), reached;
        for (int k = 0; !((reached = try_share(fit, share, phi)) <= fit->deviance); k++) {
            if (k == MOST_HALVINGS)
                return false;
            share /= 2;
        }
        zi_axpy(n, share, fit->change, fit->predictor);
        fit->deviance = reached;
    }
    return false;
}

/* With `reweigh`, each zero's weight becomes its chance of not being structural. */
static double inflated_deviance(zi_unit_fit *self, const float *pi, double phi, bool reweigh)
{
    double sum = 0;
    for (int64_t u = 0; u < self->units->count; u++) {
        if (self->weight[u] == 0)
            continue;
        double deviance = unit_deviance(self->y[u], self->mu[u], phi);
        if (self->y[u] == 0 && pi[u] > 0) {
            double own = (1 - pi[u]) * exp(-deviance / 2);
            deviance = -2 * log(pi[u] + own);
            self->weight[u] = reweigh ? fmax(own / (pi[u] + own), DBL_EPSILON) : self->weight[u];
        }
        sum += deviance;
    }
    return sum;
}

double zi_unit_fit_inflated_deviance(zi_unit_fit *fit, const float *pi, double phi)
{
    return inflated_deviance(fit, pi, phi, false);
}

double zi_unit_fit_climb_inflated(zi_unit_fit *fit, const float *pi, double phi)
{
    double deviance = inflated_deviance(fit, pi, phi, true), gain = INFINITY;
    for (int round = 0;
         round < MOST_EM_ROUNDS && gain > least_em_gain && zi_unit_fit_climb(fit, phi); round++) {
        gain = deviance - inflated_deviance(fit, pi, phi, true);
        deviance -= gain;
    }
    return deviance;
}

double zi_unit_fit_drop_exact_zeros(zi_unit_fit *fit, double phi)
{
    double kept = 0;
    bool dropped = false;
    for (int64_t u = 0; u < fit->units->count; u++) {
        if (fit->weight[u] > 0 && fit->y[u] == 0 && fit->mu[u] < exact_zero) {
            fit->weight[u] = 0;
            dropped = true;
        }
        kept += fit->weight[u];
    }
    if (dropped) {
        find_step(fit, phi);
        read_factor(fit);
    }
    return kept - (double)fit->rank;
}

double zi_unit_fit_adjusted_loglik(const zi_unit_fit *fit, double phi)
{
    double sum = 0;
    for (int64_t u = 0; u < fit->units->count; u++)
        if (fit->weight[u] > 0)
            sum += fit->weight[u] * zi_nb_log_pmf(fit->y[u], fit->mu[u], 1 / phi);
    return sum - fit->log_determinant / 2;
}

double zi_unit_fit_pearson(const zi_unit_fit *fit, double phi)
{
    double sum = 0;
    for (int64_t u = 0; u < fit->units->count; u++)
        if (fit->weight[u] > 0)
            sum += fit->weight[u] * pow(fit->y[u] - fit->mu[u], 2) /
                   (fit->mu[u] * (1 + phi * fit->mu[u]));
    return sum;
}

/* A zero has the score -s, where s = mu / (1 + phi mu) is also a unit's expected information. */
double zi_unit_fit_observed_share(const zi_unit_fit *fit, double phi)
{
    double complete = 0, missing = 0;
    for (int64_t u = 0; u < fit->units->count; u++) {
        double w = fit->weight[u], s = fit->mu[u] / (1 + phi * fit->mu[u]);
        complete += w * s;
        missing += w * (1 - w) * s * s;
    }
    return complete / (complete + missing);
}
