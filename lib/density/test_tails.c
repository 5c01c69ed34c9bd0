#include "density/test_tails.h"

#include "density/beta.h"
#include "density/special.h"

#include <gsl/gsl_cdf.h>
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

/* Beyond these degrees of freedom F is a chi-square, and T a normal, to eight digits. */
static const double normal_df = 1e9;

static double log_gamma(double x)
{
    int sign;
    return lgamma_r(x, &sign);
}

/* The F variable x as the point d / (d + n x) of Beta(d / 2, n / 2). */
static zi_beta_point beta_point(double x, double n, double d)
{
    double a = d / 2, b = n / 2, ratio = n * x / d;
    double log_beta = log_gamma(a) + log_gamma(b) - log_gamma(a + b);
    return (zi_beta_point){a,
                           b,
                           1 / (1 + ratio),
                           ratio / (1 + ratio),
                           (a * ratio - b) / (1 + ratio),
                           b * log(ratio) - (a + b) * log1p(ratio) - log_beta};
}

double zi_f_tail(double x, double numerator_df, double denominator_df)
{
    if (isnan(x) || !(numerator_df > 0 && denominator_df > 0))
        return NAN;
    if (denominator_df > normal_df || x <= 0 || x > 1e300)
        return zi_chi_square_tail(x * numerator_df, numerator_df);
    zi_beta_point point = beta_point(x, numerator_df, denominator_df);
    if (fmax(point.a, point.b) >= 1)
        return exp(zi_beta_log_tails(&point).lower);
    /* I_x(a, b) = I_x(a + 1, b) + x^a y^b / (a B(a, b)) */
    double step = exp(point.log_density) / point.a;
    point.log_density += log(point.x * (point.a + point.b) / point.a);
    point.lambda += point.y;
    point.a += 1;
    return exp(zi_beta_log_tails(&point).lower) + step;
}

double zi_student_tail(double t, double df)
{
    double half = zi_f_tail(t * t, 1, df) / 2;
    return t > 0 ? half : 1 - half;
}

/* Newton's method for log P(T > t) in log t, where it is concave, from Cornish and Fisher's
 * expansion (Abramowitz and Stegun 26.7.5). That alone is exact to 1e-9 at many degrees of freedom.
 */
double zi_student_quantile(double tail, double df)
{
    enum {
        MOST_STEPS = 50
    };
    const double last_step = 1e-6; /* after which the error is its square */
    const double last_term = 1e-7;
    double z = gsl_cdf_ugaussian_Qinv(tail), s = z * z;
    double terms[] = {(s + 1) / 4, ((5 * s + 16) * s + 3) / 96,
                      (((3 * s + 19) * s + 17) * s - 15) / 384,
                      ((((79 * s + 776) * s + 1482) * s - 1920) * s - 945) / 92160};
    double t = z * (1 + (terms[0] + (terms[1] + (terms[2] + terms[3] / df) / df) / df) / df);
    bool exact = fmax(fabs(terms[3]), 1) < last_term * (df * df) * (df * df);
    for (int k = 0; !exact && k < MOST_STEPS; k++) {
        double found = zi_student_tail(t, df);
        double step = log(found / tail) * found / exp(beta_point(t * t, 1, df).log_density);
        t *= exp(step);
        if (!(fabs(step) > last_step))
            break;
    }
    return t;
}
