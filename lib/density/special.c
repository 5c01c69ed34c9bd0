#include "density/special.h"

#include <math.h>

static const double log_2pi = 1.8378770664093454836;

double zi_stirling_error(double x)
{
    if (x < 12) {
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
    double series = 0;
    for (int k = 25; k >= 3; k -= 2)
        series = (series + 1.0 / k) * v * v;
    return gap * v + 2 * (x * v) * series;
}

/* Loader's saddle-point form, in which every term has the same sign. */
double zi_poisson_log_pmf(double y, double mu)
{
    if (y == 0 || isinf(mu))
        return -mu;
    return -zi_stirling_error(y) - zi_deviance_term(y, mu, y - mu) - (log_2pi + log(y)) / 2;
}

/* The same form for f(y) = theta / n Binomial(y; n, mu / (mu + theta)), with n = y + theta. */
double zi_nb_log_pmf(double y, double mu, double theta)
{
    if (isinf(theta) || isinf(mu))
        return zi_poisson_log_pmf(y, mu);
    if (y == 0) {
        double ratio = mu / theta;
        return ratio < 1e-20 ? -mu : -theta * (isinf(ratio) ? log(mu) - log(theta) : log1p(ratio));
    }
    double n = y + theta, spread = n / (theta + mu), gap = (y - mu) * (theta / (theta + mu));
    return zi_stirling_error(n) - zi_stirling_error(theta) - zi_stirling_error(y) -
           zi_deviance_term(y, mu * spread, gap) - zi_deviance_term(theta, theta * spread, -gap) -
           (log_2pi + log(y) + log1p(y / theta)) / 2;
}
