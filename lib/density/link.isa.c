#include "density/link.h"

#include "density/family_vec.h"

static void logit(int count, const double *x, int order, zi_curve *log_pi, zi_curve *log_rest)
{
    zi_logistic pi;
    zi_logistic_of(&pi, count, x);
    FOR_LANES(i, count)
    {
        vec_logistic s = vec_logistic_get(&pi, i);
        vec d2 = -s.p * s.q, d3 = d2 * (s.q - s.p);
        if (log_pi)
            vec_curve_store(log_pi, i, order, (vec_curve){{s.log_p, s.q, d2, d3}});
        if (log_rest)
            vec_curve_store(log_rest, i, order, (vec_curve){{s.log_q, -s.p, d2, d3}});
    }
}

/* log F(sign x) and its derivatives in x, from the hazard h = F' / F and k = F'' / F' with its
 * slope. */
VEC_INLINE vec_curve log_cdf(double sign, vec value, vec h, vec k, vec k_slope)
{
    vec d2 = h * (k - h);
    return (vec_curve){{value, sign * h, d2, sign * (d2 * (k - h) + h * (k_slope - d2))}};
}

/* log(1 - tail) where `upper`, and elsewhere the logarithm of `lower`. */
VEC_INLINE vec log_side(vec_mask upper, vec tail, vec lower)
{
    vec side = vec_select(upper, 1 - tail, lower);
    return vec_log_normal(side, side, false) + vec_select(upper, (1 - side) - tail, (vec){0});
}

/* The normal tail over the density, for x >= 0. The polynomial interpolates x + 5 times that at the
 * Chebyshev points of t = (x - 5) / (x + 5). */
VEC_INLINE vec mills_ratio(vec x)
{
    static const double c[] = {
        1.9280810471531575,     -1.66786659518896,       1.2415470615738775,
        -0.7859110755465564,    0.4136447157321585,      -0.17325473408686237,
        0.05212550242204108,    -0.007503282824110726,   -0.001999962068763271,
        0.0013658591836822514,  -0.00014883252059344195, -0.00012473575030704645,
        4.181267401102617e-05,  9.975019887056757e-06,   -6.940506858753617e-06,
        -8.364769829556147e-07, 1.0865133209531655e-06,  9.714014063737079e-08,
        -1.68950785887896e-07,  -1.7716963082707206e-08, 2.3233082810138598e-08,
        3.314020668505498e-09,  -1.9658975117286336e-09, -3.557387269023187e-10};
    vec inverse = 1 / (x + 5), t = 1 - 10 * inverse, t2 = t * t, t4 = t2 * t2, sum[4];
    for (int k = 0; k < 4; k++) {
        sum[k] = vec_splat(c[20 + k]);
        for (int j = 16; j >= 0; j -= 4)
            sum[k] = sum[k] * t4 + c[j + k];
    }
    return ((sum[0] + sum[1] * t) + (sum[2] + sum[3] * t) * t2) * inverse;
}

VEC_INLINE vec log_normal_density(vec x)
{
    return -0.5 * x * x - VEC_HALF_LOG_2PI;
}

/* The lower tail is taken as the density times Mills' ratio, so it never underflows. */
static void log_normal_cdf(int count, const double *at, int order, const double *density,
                           const double *ratio, double sign, zi_curve *curve)
{
    FOR_LANES(i, count)
    {
        vec mills = vec_load(ratio + i);
        vec_store(curve->at[0] + i,
                  log_side(sign * vec_load(at + i) > 0, vec_load(density + i) * mills, mills));
    }
    FOR_LANES(i, count)
    {
        vec x = sign * vec_load(at + i), f = vec_load(density + i), mills = vec_load(ratio + i);
        vec value = vec_load(curve->at[0] + i) + vec_select(x > 0, (vec){0}, log_normal_density(x));
        vec hazard = vec_select(x > 0, f, vec_splat(1)) / vec_select(x > 0, 1 - f * mills, mills);
        vec_curve_store(curve, i, order, log_cdf(sign, value, hazard, -x, vec_splat(-1)));
    }
}

static void probit(int count, const double *x, int order, zi_curve *log_pi, zi_curve *log_rest)
{
    VEC_BLOCK(density);
    VEC_BLOCK(ratio);
    FOR_LANES(i, count)
    vec_store(density + i, vec_chance_from_log(log_normal_density(vec_load(x + i))).p);
    FOR_LANES(i, count)
    vec_store(ratio + i, mills_ratio(vec_abs(vec_load(x + i))));
    if (log_pi)
        log_normal_cdf(count, x, order, density, ratio, 1, log_pi);
    if (log_rest)
        log_normal_cdf(count, x, order, density, ratio, -1, log_rest);
}

static void log_cauchy_cdf(int count, const double *at, int order, const double *tails, double sign,
                           zi_curve *curve)
{
    FOR_LANES(i, count)
    {
        vec tail = vec_load(tails + i);
        vec_store(curve->at[0] + i, log_side(sign * vec_load(at + i) > 0, tail, tail));
    }
    FOR_LANES(i, count)
    {
        vec x = sign * vec_load(at + i), tail = vec_load(tails + i), r = 1 / (1 + x * x),
            k = -2 * x * r;
        vec hazard = r * M_1_PI / vec_select(x > 0, 1 - tail, tail);
        vec_curve_store(curve, i, order,
                        log_cdf(sign, vec_load(curve->at[0] + i), hazard, k, k * k - 2 * r));
    }
}

static void cauchit(int count, const double *x, int order, zi_curve *log_pi, zi_curve *log_rest)
{
    VEC_BLOCK(tail);
    FOR_LANES(i, count)
    vec_store(tail + i, vec_atan(1 / vec_at_least(vec_abs(vec_load(x + i)), 1e-30)) * M_1_PI);
    if (log_pi)
        log_cauchy_cdf(count, x, order, tail, 1, log_pi);
    if (log_rest)
        log_cauchy_cdf(count, x, order, tail, -1, log_rest);
}

/* F(x) = 1 - exp(-t) with t = exp(x). Below this, log F is x itself. */
static const double least_gumbel = -100;

static void log_gumbel_cdf(int count, const double *at, int order, const double *rate, double sign,
                           zi_curve *curve)
{
    const double least_rate = exp(least_gumbel);
    FOR_LANES(i, count)
    {
        vec_chance tail = vec_chance_from_log(-vec_at_least(vec_load(rate + i), least_rate));
        vec_store(curve->at[0] + i, tail.q);
        vec_store(curve->at[1] + i, tail.p);
    }
    FOR_LANES(i, count)
    {
        vec t = vec_at_least(vec_load(rate + i), least_rate), cdf = vec_load(curve->at[0] + i),
            tail = vec_load(curve->at[1] + i);
        vec value = log_side(tail < 0.5, tail, cdf) +
                    vec_at_most(sign * vec_load(at + i) - least_gumbel, 0);
        vec_curve_store(curve, i, order, log_cdf(sign, value, t * tail / cdf, 1 - t, -t));
    }
}

/* log F and log(1 - F) at sign x. */
static void gumbel(int count, const double *x, int order, double sign, zi_curve *lower,
                   zi_curve *upper)
{
    VEC_BLOCK(rate);
    FOR_LANES(i, count)
    {
        vec t = vec_exp_bounded(sign * vec_load(x + i));
        vec_store(rate + i, t);
        if (upper)
            vec_curve_store(upper, i, order, (vec_curve){{-t, -sign * t, -t, -sign * t}});
    }
    if (lower)
        log_gumbel_cdf(count, x, order, rate, sign, lower);
}

static void cloglog(int count, const double *x, int order, zi_curve *log_pi, zi_curve *log_rest)
{
    gumbel(count, x, order, 1, log_pi, log_rest);
}

static void loglog(int count, const double *x, int order, zi_curve *log_pi, zi_curve *log_rest)
{
    gumbel(count, x, order, -1, log_rest, log_pi);
}

const zi_links ZI_ISA(zi_links) = {{logit, probit, cloglog, loglog, cauchit}};
