/* Beta-binomial in n trials, whose chance of a success is beta with the mean p and the parameters
 * a = theta p and b = theta q. With the rising factorial (x)_k,
 *
 *     f(y) = choose(n, y) (a)_y (b)_(n - y) / (theta)_n. */
#include "density/log_gamma_vec.h"
#include "density/sample.h"
#include "density/special.h"
#include "density/successes_vec.h"
#include "density/summed_tails.h"
#include "density/taylor_algebra_vec.h"

/* The count predictor is held within this of 0, so that a and b stay in range. */
static const double predictor_limit = 150;

/* The logarithms of the factorials cancel, so the scalar form gives the value beyond this many
 * trials, and gives log f(0) below this chance. */
static const double many_trials = 1000, small_chance = 1e-3;

/* Below this chance the derivatives of log f(0) cancel more than the midpoint rule errs. */
static const double tiny_chance = 2e-5;

static const zi_scalar_family scalar;

/* Loader's form. f(y) is a binomial's probability, times the prior density of its chance, over the
 * posterior one. Any chance will do, and at the posterior mean x the last has no deviance term. */
static double log_pmf(double y, const zi_parameters *p)
{
    double n = p->trials, theta = p->theta, a = theta * p->chance.lower,
           b = theta * p->chance.upper;
    if (y > n || n == 0 || isinf(theta) || a == 0 || b == 0)
        return zi_binomial_log_pmf(y, n, p->chance);
    if (y == 0 || y == n)
        return y == 0 ? zi_log_rising_ratio(b, a, n) : zi_log_rising_ratio(a, b, n);
    double m = n - y, total = theta + n, gap = zi_binomial_gap(y, n, p->chance) * (theta / total);
    zi_tails x = {(a + y) / total, (b + m) / total};
    double errors = (zi_stirling_error(theta) - zi_stirling_error(total)) +
                    (zi_stirling_error(a + y) - zi_stirling_error(a)) +
                    (zi_stirling_error(b + m) - zi_stirling_error(b));
    return zi_binomial_log_pmf(y, n, x) + errors - zi_deviance_term(a, theta * x.lower, -gap) -
           zi_deviance_term(b, theta * x.upper, gap) +
           (log1p(n / theta) - log1p(y / a) - log1p(m / b)) / 2;
}

/* What a rising factorial starts from, as a share of theta: p, q or 1. */
enum {
    SUCCESS,
    FAILURE,
    EITHER
};

typedef struct {
    zi_logistic chance;
    zi_rising rising;
    double theta[ZI_BLOCK], share[EITHER + 1][ZI_BLOCK];
} block_values;

static void log_chance(vec_form form, vec_logistic s, int outcome, vec_taylor *f)
{
    zi_taylor_set(
        form, f, VEC_COUNT,
        vec_log_bernoulli(vec_splat(outcome == SUCCESS), vec_splat(outcome == FAILURE), s));
}

/* Adds log (x)_k to the jet; for theta itself, which comes first, sets it to -log (x)_k. */
static void add_rising(vec_form form, const zi_rows *rows, block_values *values, int outcome,
                       const double *k, zi_jet *jet)
{
    FOR_LANES(i, rows->count)
    vec_store(values->rising.x + i,
              vec_load(values->theta + i) * vec_load(values->share[outcome] + i));
    zi_log_rising(&values->rising, rows->count, form.order, k);
    FOR_LANES(i, rows->count)
    {
        vec_taylor f, sum;
        log_chance(form, vec_logistic_get(&values->chance, i), outcome, &f);
        f.d[ZI_D1(VEC_DISPERSION)] = vec_splat(1);
        zi_taylor_apply(form, &f, vec_rising_get(&values->rising, i, 0, form.order), &f);
        if (outcome == EITHER) {
            zi_taylor_scale(form, &f, vec_splat(-1), &f);
        } else {
            vec_taylor_load(form, &sum, jet, i);
            zi_taylor_add(form, &f, &f, 1, &sum);
        }
        zi_taylor_store(form, &f, jet, i);
    }
}

/* With G(x) = log (exp(x))_n, log f(0) = G(log theta + log q) - G(log theta). For a tiny p that is
 * log q times G' halfway between. */
static void mend_zero_slopes(vec_form form, const zi_rows *rows, block_values *values, zi_jet *jet)
{
    bool any = false;
    FOR_LANES(i, rows->count)
    {
        vec_logistic s = vec_logistic_get(&values->chance, i);
        any |= vec_any(s.p < tiny_chance);
        vec_store(values->rising.x + i, vec_theta(rows, i) * vec_sqrt(s.q));
    }
    if (!any)
        return;
    zi_log_rising(&values->rising, rows->count, 4, rows->trials);
    FOR_LANES(i, rows->count)
    {
        vec_logistic s = vec_logistic_get(&values->chance, i);
        vec_taylor log_q, f, direct;
        vec_curve g = vec_rising_get(&values->rising, i, 0, 3);
        vec fourth = g.d[1] + 7 * vec_load(values->rising.e[2] + i) +
                     6 * vec_load(values->rising.e[3] + i) + vec_load(values->rising.e[4] + i);
        log_chance(form, s, FAILURE, &log_q);
        zi_taylor_scale(form, &f, vec_splat(0.5), &log_q);
        f.d[ZI_D1(VEC_DISPERSION)] = vec_splat(1);
        zi_taylor_apply(form, &f, (vec_curve){{g.d[1], g.d[2], g.d[3], fourth}}, &f);
        zi_taylor_multiply(form, &f, &f, &log_q);
        vec_taylor_load(form, &direct, jet, i);
        zi_taylor_select(form, &f, s.p < tiny_chance, &f, &direct);
        zi_taylor_store(form, &f, jet, i);
    }
}

/* `counts` is NULL for zeros. The kernel adds -log y!. */
static void mend_values(const zi_rows *rows, const block_values *values, const double *counts,
                        zi_jet *jet)
{
    for (int i = 0; i < zi_padded(rows->count); i++) {
        double y = counts ? counts[i] : 0, n = rows->trials[i];
        zi_tails chance = {values->share[SUCCESS][i], values->share[FAILURE][i]};
        if (!(n > many_trials || y > n || (y == 0 && chance.lower < small_chance)))
            continue;
        int sign;
        zi_parameters p = {.theta = values->theta[i], .trials = n, .chance = chance};
        jet->at[ZI_D0][i] = log_pmf(y, &p) + lgamma_r(y + 1, &sign);
    }
}

static void evaluate(const zi_rows *rows, int order, zi_jet *at_y, zi_jet *at_zero)
{
    const vec_form form = {2, order};
    block_values values;
    VEC_BLOCK(failures);
    FOR_LANES(i, rows->count)
    vec_logistic_put(
        &values.chance, i,
        vec_at_most(vec_at_least(vec_load(rows->predictor[ZI_COUNT] + i), -predictor_limit),
                    predictor_limit));
    zi_logistic_finish(&values.chance, rows->count);
    FOR_LANES(i, rows->count)
    {
        vec_logistic s = vec_logistic_get(&values.chance, i);
        vec_store(values.theta + i, vec_theta(rows, i));
        vec_store(values.share[SUCCESS] + i, s.p);
        vec_store(values.share[FAILURE] + i, s.q);
        vec_store(values.share[EITHER] + i, vec_splat(1));
    }
    if (at_zero) {
        add_rising(form, rows, &values, EITHER, rows->trials, at_zero);
        add_rising(form, rows, &values, FAILURE, rows->trials, at_zero);
        mend_zero_slopes(form, rows, &values, at_zero);
        mend_values(rows, &values, NULL, at_zero);
    }
    if (at_y == NULL)
        return;
    FOR_LANES(i, rows->count)
    vec_store(failures + i, vec_failures(rows, i));
    add_rising(form, rows, &values, EITHER, rows->trials, at_y);
    add_rising(form, rows, &values, FAILURE, failures, at_y);
    add_rising(form, rows, &values, SUCCESS, rows->y, at_y);
    FOR_LANES(i, rows->count)
    vec_store(values.rising.x + i, vec_load(failures + i) + 1);
    zi_log_rising(&values.rising, rows->count, 0, rows->y);
    FOR_LANES(i, rows->count)
    vec_store(at_y->at[ZI_D0] + i,
              vec_load(at_y->at[ZI_D0] + i) + vec_load(values.rising.e[0] + i));
    mend_values(rows, &values, rows->y, at_y);
}

static zi_tails log_tails(double y, const zi_parameters *p)
{
    return zi_summed_log_tails(&scalar, p, y, p->trials);
}

static void ratios(double first, int count, const zi_parameters *p, double *ratio)
{
    for (int k = 0; k < count; k++) {
        double y = first + k, m = p->trials - y;
        ratio[k] = m > 0 ? m / (y + 1) * (p->chance.lower + y / p->theta) /
                               (p->chance.upper + (m - 1) / p->theta)
                         : 0;
    }
}

static zi_moments moments(const zi_parameters *p)
{
    return (zi_moments){p->mean,
                        p->mean * p->chance.upper * (1 + (p->trials - 1) / (p->theta + 1))};
}

/* The log of a gamma variate, which for a small shape would underflow. */
static double random_log_gamma(zi_random *random, double shape)
{
    double log_larger = log(zi_random_gamma(random, shape + 1));
    return log_larger + log(zi_random_uniform(random)) / shape;
}

static double draw(const zi_parameters *p, zi_random *random)
{
    if (isinf(p->theta))
        return zi_random_binomial(random, p->trials, p->chance);
    double logit = random_log_gamma(random, p->theta * p->chance.lower);
    logit -= random_log_gamma(random, p->theta * p->chance.upper);
    return zi_random_binomial(random, p->trials,
                              (zi_tails){1 / (1 + exp(-logit)), 1 / (1 + exp(logit))});
}

static const zi_scalar_family scalar = {log_pmf, log_tails, ratios, moments, draw};

/* Unequal trials spoil the moments as a guide, so searches start at a correlation of 1 / 6. */
static void start(const zi_parameters *moments, double predictor[ZI_PREDICTORS])
{
    zi_successes_start(moments, predictor);
    predictor[ZI_DISPERSION] = log(5);
}

const zi_family ZI_ISA(zi_family_betabinomial) = {
    .name = "betabinomial",
    .title = "beta-binomial",
    .needs_trials = true,
    .extra_predictors = 1,
    .extras = {{ZIC_PARAMETER_THETA,
                "log theta, where a row's trials have the correlation 1 / (1 + theta)",
                "all-or-none", "binomial"}},
    .contains = {{ZIC_FAMILY_BINOMIAL, ZI_AT_DISPERSION_LIMIT}},
    .alternative = ZIC_PARAMETER_PROBABILITY,
    .count_terms = zi_factorial_terms,
    .evaluate = evaluate,
    .log_mean = zi_successes_log_mean,
    .scalar = &scalar,
    .from_predictors = zi_successes_from_predictors,
    .complete = zi_successes_complete,
    .start = start,
};
