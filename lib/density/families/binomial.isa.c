/* Binomial in n trials, where the chance p of a success is the logistic function of eta:
 *
 *     log f(y) = lgamma(n + 1) - lgamma(n - y + 1) - log y! + y log p + (n - y) log q. */
#include "density/beta.h"
#include "density/log_gamma_vec.h"
#include "density/sample.h"
#include "density/special.h"
#include "density/successes_vec.h"

static void evaluate(const zi_rows *rows, int order, zi_jet *at_y, zi_jet *at_zero)
{
    zi_rising ways;
    if (at_y) {
        FOR_LANES(i, rows->count)
        vec_store(ways.x + i, vec_failures(rows, i) + 1);
        zi_log_rising(&ways, rows->count, 0, rows->y);
    }
    zi_logistic chance;
    zi_logistic_of(&chance, rows->count, rows->predictor[ZI_COUNT]);
    FOR_LANES(i, rows->count)
    {
        vec_logistic s = vec_logistic_get(&chance, i);
        vec n = vec_load(rows->trials + i);
        if (at_y) {
            vec y = vec_load(rows->y + i);
            vec_curve f = vec_log_bernoulli(y, vec_failures(rows, i), s);
            f.d[0] = vec_select(y > n, vec_splat(-INFINITY), f.d[0] + vec_load(ways.e[0] + i));
            vec_count_curve_store(at_y, i, order, f);
        }
        if (at_zero)
            vec_count_curve_store(at_zero, i, order, vec_log_bernoulli((vec){0}, n, s));
    }
}

static double log_pmf(double y, const zi_parameters *parameters)
{
    return zi_binomial_log_pmf(y, parameters->trials, parameters->chance);
}

/* P(Y > y) = I_p(y + 1, n - y). */
static zi_tails log_tails(double y, const zi_parameters *parameters)
{
    double n = parameters->trials, p = parameters->chance.lower, q = parameters->chance.upper;
    if (y >= n || p == 0)
        return (zi_tails){0, -INFINITY};
    if (y == 0 || q == 0)
        return zi_log_tails_from_lower(log_pmf(y, parameters));
    return zi_swap_tails(zi_beta_log_tails(
        &(zi_beta_point){y + 1, n - y, p, q, zi_binomial_gap(y, n, parameters->chance) + q,
                         log_pmf(y, parameters) + log((n - y) * p)}));
}

static void ratios(double first, int count, const zi_parameters *parameters, double *ratio)
{
    double odds = parameters->chance.lower / parameters->chance.upper;
    for (int k = 0; k < count; k++) {
        double failures = parameters->trials - (first + k);
        ratio[k] = failures > 0 ? odds * failures / (first + k + 1) : 0;
    }
}

static zi_moments moments(const zi_parameters *parameters)
{
    return (zi_moments){parameters->mean, parameters->mean * parameters->chance.upper};
}

static double draw(const zi_parameters *parameters, zi_random *random)
{
    return zi_random_binomial(random, parameters->trials, parameters->chance);
}

static bool inverts(const zi_parameters *parameters)
{
    return zi_binomial_inverts(parameters->trials, parameters->chance);
}

const zi_family ZI_ISA(zi_family_binomial) = {
    .name = "binomial",
    .title = "binomial",
    .needs_trials = true,
    .overdispersed = ZIC_FAMILY_BETABINOMIAL,
    .alternative = ZIC_PARAMETER_PROBABILITY,
    .count_terms = zi_factorial_terms,
    .evaluate = evaluate,
    .log_mean = zi_successes_log_mean,
    .scalar = &(const zi_scalar_family){log_pmf, log_tails, ratios, moments, draw, inverts},
    .from_predictors = zi_successes_from_predictors,
    .complete = zi_successes_complete,
    .start = zi_successes_start,
};
