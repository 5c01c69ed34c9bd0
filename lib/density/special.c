#include "density/special.h"

#include <math.h>

static const double log_2pi = 1.8378770664093454836;

double zi_stirling_error(double x)
{
    static const double whole[] = {INFINITY,
                                   0.0810614667953272582,
                                   0.0413406959554092941,
                                   0.0276779256849983391,
                                   0.0207906721037650931,
                                   0.0166446911898211922,
                                   0.013876128823070748,
                                   0.0118967099458917701,
                                   0.0104112652619720965,
                                   0.00925546218271273292,
                                   0.00833056343336287126,
                                   0.00757367548795184079};
    if (x < 12) {
        if (x >= 0 && x == (int)x)
            return whole[(int)x];
        int sign;
        return lgamma_r(x + 1, &sign) - (x + 0.5) * log(x) + x - log_2pi / 2;
    }
    double r = 1 / (x * x);
    return (1. / 12 -
            r * (1. / 360 -
                 r * (1. / 1260 - r * (1. / 1680 - r * (1. / 1188 - r * 691. / 360360))))) /
           x;
}

/* Near x = m the direct form cancels. With v = gap / (x + m) it is
 * gap v + 2 x (v^3 / 3 + v^5 / 5 + ...). */
double zi_deviance_term(double x, double m, double gap)
{
    double v = gap / (x + m);
    if (!(fabs(v) < 0.2)) {
        double ratio = x / m;
        return x * (isnormal(ratio) ? log(ratio) : log(x) - log(m)) - gap;
    }
    double v2 = v * v, v4 = v2 * v2, even = 0, odd = 0;
#pragma GCC unroll 6
    for (int k = 23; k >= 3; k -= 4) {
        even = even * v4 + 1.0 / k;
        odd = odd * v4 + 1.0 / (k + 2);
    }
    return gap * v + 2 * (x * v) * (even * v2 + odd * v4);
}

/* Loader's saddle-point form, in which every term has the same sign. */
double zi_poisson_log_pmf(double y, double mu)
{
    if (y == 0 || isinf(mu))
        return -mu;
    return -zi_stirling_error(y) - zi_deviance_term(y, mu, y - mu) - (log_2pi + log(y)) / 2;
}

/* Temme's uniform expansion. With a = y + 1, a eta^2 / 2 the deviance term, and eta of the sign of
 * mu - a,
 *
 *     P(Y <= y) = erfc(eta sqrt(a / 2)) / 2 + exp(-a eta^2 / 2) / sqrt(2 pi a) B(eta) / (1 + b_1 /
 * a).
 *
 * Integration by parts gives B's coefficients as b_m = f_m+1 + (m + 2) b_m+2 / a, from those of
 * eta / (mu / a - 1). */
zi_tails zi_poisson_central_log_tails(double y, double mu)
{
    static const double f[] = {1,
                               -0.3333333333333333,
                               0.08333333333333333,
                               -0.014814814814814815,
                               0.0011574074074074073,
                               0.0003527336860670194,
                               -0.0001787551440329218,
                               3.919263178522438e-05,
                               -2.185448510679992e-06,
                               -1.85406221071516e-06,
                               8.296711340953087e-07,
                               -1.7665952736826078e-07,
                               6.707853543401498e-09,
                               1.0261809784240309e-08,
                               -4.382036018453353e-09,
                               9.14769958223679e-10,
                               -2.5514193994946248e-11,
                               -5.830772132550426e-11,
                               2.4361948020667415e-11,
                               -5.0276692801141755e-12,
                               1.1004392031956135e-13};
    double a = y + 1, gap = (y - mu) + 1, deviance = y < 30 ? NAN : zi_deviance_term(a, mu, gap);
    if (!(deviance < 100 && deviance < a / 8))
        return (zi_tails){NAN, NAN};
    double inverse = 1 / a, root = sqrt(deviance),
           eta = (gap < 0 ? 1 : -1) * sqrt(2 * deviance * inverse);
    double b_even = 0, b_odd = 0, even = 0, odd = 0, square = eta * eta;
#pragma GCC unroll 10
    for (int m = 18; m >= 0; m -= 2) {
        b_even = f[m + 1] + (m + 2) * inverse * b_even;
        b_odd = f[m + 2] + (m + 3) * inverse * b_odd;
        even = even * square + b_even;
        odd = odd * square + b_odd;
    }
    double rest =
        exp(-deviance) * sqrt(inverse / (2 * M_PI)) * (even + eta * odd) / (1 + b_odd * inverse);
    double tail = erfc(root) / 2 + (gap < 0 ? rest : -rest);
    zi_tails logs = {log(tail), zi_log1p(-tail)};
    return gap < 0 ? logs : zi_swap_tails(logs);
}

/* f(y) / f(0) = the product of (theta + k) p / (k + 1) over k < y, with p = mu / (mu + theta). */
static double nb_rise(int y, double mu, double theta)
{
    double p = mu / (mu + theta), above = 1, below = 1;
    for (int k = 0; k < y; k++) {
        above *= (theta + k) * p;
        below *= k + 1;
    }
    return above / below;
}

/* The same form for f(y) = theta / n Binomial(y; n, mu / (mu + theta)), with n = y + theta. */
double zi_nb_log_pmf(double y, double mu, double theta)
{
    if (isinf(theta) || isinf(mu))
        return zi_poisson_log_pmf(y, mu);
    if (y == 0) {
        double ratio = mu / theta;
        return ratio < 1e-20 ? -mu
                             : -theta * (isinf(ratio) ? log(mu) - log(theta) : zi_log1p(ratio));
    }
    /* A short product cancels too little to matter, and needs no gamma function. */
    double rise = y <= 12 ? nb_rise((int)y, mu, theta) : 0;
    if (rise > 1e-280 && isfinite(rise))
        return log(rise) + zi_nb_log_pmf(0, mu, theta);
    double n = y + theta, spread = n / (theta + mu), gap = (y - mu) * (theta / (theta + mu));
    return zi_stirling_error(n) - zi_stirling_error(theta) - zi_stirling_error(y) -
           zi_deviance_term(y, mu * spread, gap) - zi_deviance_term(theta, theta * spread, -gap) -
           (log_2pi + log(y) + zi_log1p(y / theta)) / 2;
}

double zi_binomial_log_pmf(double y, double n, zi_tails chance)
{
    if (y > n)
        return -INFINITY;
    if (y == 0 || y == n)
        return n == 0 ? 0 : n * zi_log_lower(y == n ? chance : zi_swap_tails(chance));
    double gap = zi_binomial_gap(y, n, chance);
    return zi_stirling_error(n) - zi_stirling_error(y) - zi_stirling_error(n - y) -
           zi_deviance_term(y, n * chance.lower, gap) -
           zi_deviance_term(n - y, n * chance.upper, -gap) - (log_2pi + log(y * ((n - y) / n))) / 2;
}

double zi_binomial_gap(double y, double n, zi_tails chance)
{
    return chance.lower < 0.5 ? fma(-n, chance.lower, y) : fma(n, chance.upper, y - n);
}

/* Each step from r to r + 1 sheds a factor 1 + t y / (r (r + t + y)), until Stirling's series
 * holds. Its four logarithms are then paired so that they do not cancel. */
double zi_log_rising_ratio(double r, double t, double y)
{
    /* For a tiny t only the midpoint rule keeps the relative accuracy. */
    if (t < 1e-7 * r)
        return -t * zi_digamma_gap(r + t / 2, y);
    double shed = 0, excess = 0, step = t / r * (y / (r + t + y));
    while (r < 12) {
        if (excess > 1e100 || step > 1e100) {
            shed += log1p(excess);
            excess = 0;
        }
        excess += step + excess * step;
        r += 1;
        step = t / r * (y / (r + t + y));
    }
    return (r - 0.5) * log1p(step) - y * log1p(t / (r + y)) - t * log1p(y / (r + t)) +
           ((zi_stirling_error(r + y) - zi_stirling_error(r)) -
            (zi_stirling_error(r + t + y) - zi_stirling_error(r + t))) -
           shed - log1p(excess);
}

/* log x - 1 / (2 x) - digamma(x), for x >= 12. */
static double digamma_error(double x)
{
    double r = 1 / (x * x);
    return r *
           (1. / 12 -
            r * (1. / 120 -
                 r * (1. / 252 - r * (1. / 240 - r * (1. / 132 - r * (691. / 32760 - r / 12))))));
}

double zi_digamma_gap(double x, double y)
{
    double sum = 0;
    while (x < 12) {
        sum += y / (x + y) / x;
        x += 1;
    }
    return sum + log1p(y / x) + y / (x + y) / (2 * x) + (digamma_error(x) - digamma_error(x + y));
}
