#include "density/test_tails.h"

#include "density/special.h"

#include <math.h>

double zi_normal_tail(double z)
{
    return erfc(z * M_SQRT1_2) / 2;
}

/* The sum over k >= 0 of x^k / ((a + 1) ... (a + k)), for x < a + 1. */
static double lower_series(double a, double x)
{
    double sum = 1, term = 1;
    for (long long k = 1; term > 1e-17 * sum; k++) {
        term *= x / (a + (double)k);
        sum += term;
    }
    return sum;
}

/* Legendre's continued fraction for Gamma(a, x) e^x / x^a by Lentz's method, for x >= a + 1. */
static double upper_fraction(double a, double x)
{
    double b = x + 1 - a, c = INFINITY, d = 1 / b, value = d, change = 0;
    for (long long step = 1; fabs(change - 1) > 1e-15; step++) {
        double k = (double)step, numerator = k * (a - k);
        b += 2;
        d = 1 / (b + numerator * d);
        c = b + numerator / c;
        change = c * d;
        value *= change;
    }
    return value;
}

double zi_chi_square_tail(double x, double df)
{
    if (isnan(x) || !(df >= 0 && isfinite(df)))
        return NAN;
    if (x <= 0)
        return 1;
    if (df == 0 || x > 1e300)
        return 0;
    double a = df / 2, half = x / 2;
    /* half^a e^-half / Gamma(a + 1), in a form that does not cancel when a is large. */
    double lead =
        exp(-zi_stirling_error(a) - zi_deviance_term(a, half, a - half)) / sqrt(2 * M_PI * a);
    return half < a + 1 ? 1 - lead * lower_series(a, half) : a * lead * upper_fraction(a, half);
}
