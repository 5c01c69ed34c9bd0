#include "density/link.h"

#include "density/family_vec.h"

static void logit(int count, const double *x, int order, zi_curve *log_pi, zi_curve *log_rest)
{
    for (int i = 0, end = zi_padded(count); i < end; i += VEC_LANES) {
        vec_logistic s = vec_logistic_at(vec_load(x + i));
        vec d2 = -s.p * s.q, d3 = d2 * (s.q - s.p);
        if (log_pi)
            vec_curve_store(log_pi, i, order, (vec_curve){{s.log_p, s.q, d2, d3}});
        if (log_rest)
            vec_curve_store(log_rest, i, order, (vec_curve){{s.log_q, -s.p, d2, d3}});
    }
}

/* log F and its derivatives, from the hazard h = F' / F and k = F'' / F' with its slope. */
VEC_INLINE vec_curve log_cdf(vec value, vec h, vec k, vec k_slope)
{
    vec d2 = h * (k - h);
    return (vec_curve){{value, h, d2, d2 * (k - h) + h * (k_slope - d2)}};
}

/* The logarithm of `tail`, or of 1 - `tail` where `upper`. */
VEC_INLINE vec log_side(vec_mask upper, vec tail)
{
    vec side = vec_select(upper, 1 - tail, tail);
    return vec_log(side) + vec_select(upper, (1 - side) - tail, (vec){0});
}

static vec_curve log_normal_cdf(vec x)
{
    vec_mask upper = x > 0, far = x < -20;
    vec log_density = -0.5 * x * x - VEC_HALF_LOG_2PI;
    vec tail = 0.5 * vec_erfc(vec_at_most(vec_abs(x), 24) * M_SQRT1_2);
    vec value = log_side(upper, tail);
    vec hazard = vec_exp_bounded(log_density) / vec_select(upper, 1 - tail, tail);
    if (vec_any(far)) {
        /* The tail underflows, so Mills' ratio comes from its continued fraction. */
        vec size = vec_at_least(-x, 20), ratio = size;
        for (int k = 9; k >= 1; k--)
            ratio = size + (double)k / ratio;
        hazard = vec_select(far, ratio, hazard);
        value = vec_select(far, log_density - vec_log(ratio), value);
    }
    return log_cdf(value, hazard, -x, vec_splat(-1));
}

static vec_curve log_cauchy_cdf(vec x)
{
    vec_mask upper = x > 0;
    vec tail = vec_atan(1 / vec_at_least(vec_abs(x), 1e-30)) * M_1_PI, r = 1 / (1 + x * x),
        k = -2 * x * r;
    return log_cdf(log_side(upper, tail), r * M_1_PI / vec_select(upper, 1 - tail, tail), k,
                   k * k - 2 * r);
}

/* F = 1 - exp(-exp(x)), whose logarithm is x itself below -100. */
static vec_curve log_gumbel_cdf(vec x)
{
    vec held = vec_at_least(x, -100), t = vec_exp_bounded(vec_at_most(held, 6));
    vec_chance tail = vec_chance_from_log(-t);
    vec value = vec_log(tail.q) + vec_select(tail.p < 0.5, (1 - tail.q) - tail.p, x - held);
    return log_cdf(value, t * tail.p / tail.q, 1 - t, -t);
}

static vec_curve log_gumbel_tail(vec x)
{
    vec t = -vec_exp_bounded(x);
    return (vec_curve){{t, t, t, t}};
}

/* Stores f(sign x). */
VEC_INLINE void sweep(int count, const double *x, int order, vec_curve (*f)(vec), double sign,
                      zi_curve *curve)
{
    for (int i = 0; curve && i < zi_padded(count); i += VEC_LANES) {
        vec_curve value = f(sign * vec_load(x + i));
        value.d[1] *= sign;
        value.d[3] *= sign;
        vec_curve_store(curve, i, order, value);
    }
}

#define LINK(name, pi, pi_sign, rest, rest_sign)                                                   \
    static void name(int count, const double *x, int order, zi_curve *log_pi, zi_curve *log_rest)  \
    {                                                                                              \
        sweep(count, x, order, pi, pi_sign, log_pi);                                               \
        sweep(count, x, order, rest, rest_sign, log_rest);                                         \
    }

LINK(probit, log_normal_cdf, 1, log_normal_cdf, -1)
LINK(cloglog, log_gumbel_cdf, 1, log_gumbel_tail, 1)
LINK(loglog, log_gumbel_tail, -1, log_gumbel_cdf, -1)
LINK(cauchit, log_cauchy_cdf, 1, log_cauchy_cdf, -1)

const zi_links ZI_ISA(zi_links) = {{logit, probit, cloglog, loglog, cauchit}};
