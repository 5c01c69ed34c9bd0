/* Poisson-Shanker: a Poisson whose mean has the Shanker density of rate theta. That density is
 * exponential with probability 1 - w and gamma of shape 2 with w = 1 / (theta^2 + 1). With
 * m = 1 / theta, the mean is m (1 + w) and
 *
 *     f(y) = m^y (1 + m + (y + 1) m^2) / ((1 + m)^(y + 2) (1 + m^2)).
 *
 * The count predictor is the log of the mean, from which m follows by Newton's method. */
#include "density/family_vec.h"
#include "density/sample.h"
#include "density/special.h"

/* The count predictor is held within this of 0. Below, log f(y) goes on as a straight line. */
static const double predictor_limit = 160;

/* The ratio m / mu, which lies between 1/2 and 1, solves m (1 + w) = mu to the last digit after
 * this many of Newton's steps. */
enum {
    NEWTON_STEPS = 4
};

VEC_INLINE vec first_ratio(vec mu)
{
    return (1.5 + mu * mu) / (1.5 + 2 * mu * mu);
}

VEC_INLINE vec next_ratio(vec mu, vec ratio)
{
    vec m2 = ratio * mu * (ratio * mu), w = m2 / (1 + m2);
    return ratio - (ratio * (1 + w) - 1) / (1 + w * (3 - 2 * w));
}

/* The derivatives of log(1 + a + b) in log m, where a is proportional to m and b to m^2. They
 * are the cumulants of a variable that is 0, 1 or 2 with those weights. */
VEC_INLINE vec_curve log_quadratic(vec a, vec b)
{
    vec p0 = 1 / (1 + a + b), p1 = a * p0, p2 = b * p0, mean = p1 + 2 * p2;
    vec middle = p0 - p2, top = 2 * p0 + p1;
    vec low2 = p0 * mean * mean, middle2 = p1 * middle * middle, top2 = p2 * top * top;
    return (vec_curve){
        {{0}, mean, low2 + middle2 + top2, middle2 * middle + top2 * top - low2 * mean}};
}

/* The derivatives of log m in eta = log m + log(1 + 2 m^2) - log(1 + m^2), given those of that last
 * logarithm. */
VEC_INLINE vec_curve invert_mean(vec m, vec_curve plain)
{
    vec_curve doubled = log_quadratic((vec){0}, 2 * m * m);
    vec d1 = 1 / (1 + doubled.d[1] - plain.d[1]), second = (doubled.d[2] - plain.d[2]) * d1;
    return (vec_curve){{{0},
                        d1,
                        -second * d1 * d1,
                        (3 * second * second - (doubled.d[3] - plain.d[3]) * d1) * d1 * d1 * d1}};
}

/* Sets the value in a loop of its own, and then the derivatives. `counts` is NULL for zeros. */
static void store(zi_jet *jet, const zi_rows *rows, int order, const double *counts,
                  const double *scale)
{
    FOR_LANES(i, rows->count)
    {
        vec y = counts ? vec_load(counts + i) : (vec){0}, m = vec_load(scale + i);
        /* 1 / f(0) - 1, and f(y) / f(0) without its power, in forms that neither cancel nor
         * overflow. */
        vec sum = 1 + m + m * m, value = -vec_log1p(m * (1 + (1 + m) * (m * m / sum)));
        if (counts) {
            vec beyond = vec_at_most(vec_load(rows->predictor[ZI_COUNT] + i) + predictor_limit, 0);
            value += vec_log1p(y * (m * m / sum)) + y * (beyond - vec_log1p(1 / m));
        }
        vec_store(jet->at[ZI_D0] + i, value);
    }
    FOR_LANES(i, order > 0 ? rows->count : 0)
    {
        vec y = counts ? vec_load(counts + i) : (vec){0}, m = vec_load(scale + i), q = 1 / (1 + m);
        vec_curve plain = log_quadratic((vec){0}, m * m), log_m = invert_mean(m, plain);
        vec_curve f = log_quadratic(m, (y + 1) * m * m),
                  g = vec_log_bernoulli(y, vec_splat(2), (vec_logistic){.p = m * q, .q = q});
        vec f1 = f.d[1] + g.d[1] - plain.d[1], f2 = f.d[2] + g.d[2] - plain.d[2],
            f3 = f.d[3] + g.d[3] - plain.d[3];
        vec v1 = log_m.d[1], v2 = log_m.d[2];
        vec_count_curve_store(
            jet, i, order,
            (vec_curve){{vec_load(jet->at[ZI_D0] + i), f1 * v1, f2 * v1 * v1 + f1 * v2,
                         (f3 * v1 * v1 + 3 * f2 * v2) * v1 + f1 * log_m.d[3]}});
    }
}

static void evaluate(const zi_rows *rows, int order, zi_jet *at_y, zi_jet *at_zero)
{
    VEC_BLOCK(mean);
    VEC_BLOCK(scale);
    FOR_LANES(i, rows->count)
    {
        vec eta = vec_at_most(vec_load(rows->predictor[ZI_COUNT] + i), predictor_limit);
        vec mu = vec_exp_bounded(vec_at_least(eta, -predictor_limit));
        vec_store(mean + i, mu);
        vec_store(scale + i, first_ratio(mu));
    }
    for (int step = 1; step <= NEWTON_STEPS; step++)
        FOR_LANES(i, rows->count)
        {
            vec mu = vec_load(mean + i), ratio = next_ratio(mu, vec_load(scale + i));
            vec_store(scale + i, step < NEWTON_STEPS ? ratio : ratio * mu);
        }
    if (at_y)
        store(at_y, rows, order, rows->y, scale);
    if (at_zero)
        store(at_zero, rows, order, NULL, scale);
}

/* y log(m / (1 + m)), which is 0 at y = 0 even where m is. */
static double log_power(double y, double theta)
{
    return y == 0 ? 0 : -y * log1p(theta);
}

static double log_pmf(double y, const zi_parameters *parameters)
{
    double theta = parameters->theta, w = parameters->chance.lower, p = 1 / (1 + theta);
    double excess = w * (y * (1 - p) - p);
    return log_power(y, theta) - log1p(1 / theta) +
           (theta > 1 ? log1p(excess) : log(parameters->chance.upper + w * (y + 1) * theta * p));
}

/* P(Y > y) = (1 + w z) / (1 + theta)^(y + 1), with z = (y + 1) theta / (1 + theta). Written with
 * deviance terms, every part of its logarithm has the same sign. */
static zi_tails log_tails(double y, const zi_parameters *parameters)
{
    double theta = parameters->theta, p = 1 / (1 + theta), q = 1 / (1 + 1 / theta);
    if (y == 0)
        return zi_log_tails_from_lower(log_pmf(0, parameters));
    double z = (y + 1) * q, wz = parameters->chance.lower * z;
    return zi_log_tails_from_upper(-(y + 1) * zi_deviance_term(1, p, q) -
                                   parameters->chance.upper * z - zi_deviance_term(1, 1 + wz, -wz));
}

static void ratios(double first, int count, const zi_parameters *parameters, double *ratio)
{
    double theta = parameters->theta;
    for (int k = 0; k < count; k++)
        ratio[k] = (1 + 1 / (first + k + theta * (theta + 1) + 1)) / (1 + theta);
}

static zi_moments moments(const zi_parameters *parameters)
{
    double m = 1 / parameters->theta, w = parameters->chance.lower;
    return (zi_moments){parameters->mean, parameters->mean + m * m * (1 + w * (2 - w))};
}

static double draw(const zi_parameters *parameters, zi_random *random)
{
    return zi_random_poisson(random, zi_random_lindley(random, parameters->chance.lower) /
                                         parameters->theta);
}

static const char *complete(zi_parameters *parameters)
{
    double mu = parameters->mean;
    if (!isnan(mu)) {
        vec held = vec_splat(fmin(mu, 1e100)), ratio = first_ratio(held);
        for (int step = 0; step < NEWTON_STEPS; step++)
            ratio = next_ratio(held, ratio);
        parameters->theta = 1 / (mu * ratio[0]);
    }
    double square = parameters->theta * parameters->theta;
    parameters->chance = (zi_tails){1 / (1 + square), 1 / (1 + 1 / square)};
    if (isnan(mu))
        parameters->mean = (1 + parameters->chance.lower) / parameters->theta;
    return NULL;
}

const zi_family ZI_ISA(zi_family_poisson_shanker) = {
    .name = "poisson-shanker",
    .title = "Poisson-Shanker",
    .alternative = ZIC_PARAMETER_THETA,
    .evaluate = evaluate,
    .scalar = &(const zi_scalar_family){log_pmf, log_tails, ratios, moments, draw},
    .complete = complete,
};
