#include "density/beta.h"

#include "density/special.h"

/* Past this many terms of the continued fraction, quadrature is the quicker. */
enum {
    MOST_TERMS = 400
};

/* Above this log of a tail, the other is too small to find by subtraction. */
static const double log_nearly_all = -0.01;

/* Sixteen nodes are exact to the last digit over half-widths of so many units of the log-density's
 * fall, or of its standard deviations. */
static const double panel_fall = 8, panel_sds = 1.6;

/* The power series is the quicker below this x and a. It is used up to so many variances above the
 * mean, where the upper tail still holds 4% or more. */
static const double series_x = 0.1, series_a = 20, series_variances = 3;

static zi_beta_point reflect(const zi_beta_point *p)
{
    return (zi_beta_point){p->b, p->a, p->y, p->x, -p->lambda, p->log_density};
}

/* I_x(a, b) over the density, by DiDonato and Morris's continued fraction; NaN if that is slow. */
static double continued_fraction(const zi_beta_point *p)
{
    double a = p->a, b = p->b, x = p->x, c = p->lambda + 1, before = 1 / (a + 1);
    double first = a * before * c, above = 1 / first, term = above, sum = term;
    double older = 1,
           old = first; /* the last two convergents' denominators, up to a common factor */
    for (int m = 1; m <= MOST_TERMS; m++) {
        double after = 1 / (a + (2 * m + 1)), even_term = m * ((b - m) * x) * before;
        double numerator = (a + (m - 1)) * before * ((a + b + (m - 1)) * x) * even_term;
        double denominator = m + even_term + (a + m) * after * (c + m * (1 + p->y));
        /* Steed's form adds the differences of the convergents, so rounding does not build up. Its
         * ratio comes from a recurrence without division, so that no step waits for one. */
        double newest = denominator * old + numerator * older, below = old / newest;
        older = old;
        old = newest;
        if (fabs(old) > 1e50) {
            older = below;
            old = 1;
        }
        term *= -numerator * above * below;
        sum += term;
        if (fabs(term) < 2e-17 * sum)
            return sum;
        above = below;
        before = after;
    }
    return NAN;
}

/* The same ratio as the sum of (a + b)_n x^n / (a)_n+1. Four terms share one division. */
static double power_series(const zi_beta_point *p)
{
    double x = p->x, term = 1 / p->a, sum = term;
    for (int n = 0; term > 2e-17 * sum; n += 4) {
        double top = (p->a + p->b + n) * x, bottom = p->a + (n + 1);
        double first_two = top * (top + x), last_two = (bottom + 2) * (bottom + 3);
        double inverse = 1 / (bottom * (bottom + 1) * last_two);
        double third = first_two * (top + 2 * x), fourth = third * (top + 3 * x);
        sum +=
            term * (((top * (bottom + 1) + first_two) * last_two + third * (bottom + 3) + fourth) *
                    inverse);
        term *= fourth * inverse;
    }
    return sum;
}

static bool suits_series(const zi_beta_point *p)
{
    return p->x < series_x && p->a >= 1 && p->a < series_a &&
           (p->lambda > 0 || p->lambda * p->lambda < series_variances * p->a);
}

/* exp(u) - 1 - u. */
static double exp_remainder(double u)
{
    static const double inverse_factorial[] = {1. / 2,       1. / 6,       1. / 24,    1. / 120,
                                               1. / 720,     1. / 5040,    1. / 40320, 1. / 362880,
                                               1. / 3628800, 1. / 39916800};
    if (fabs(u) > 0.125)
        return expm1(u) - u;
    double sum = 0;
    for (int k = 9; k >= 0; k--)
        sum = sum * u + inverse_factorial[k];
    return sum * u * u;
}

/* The density where the logit is s lower, over that at the point. The terms have one sign. */
static double relative_density(const zi_beta_point *p, double s)
{
    return exp(-p->lambda * s - (p->a + p->b) * log1p(p->y * exp_remainder(p->x * s) +
                                                      p->x * exp_remainder(-p->y * s)));
}

/* The same ratio by Gauss-Legendre panels, each as wide as the log-density's slope and curvature
 * allow. The cost does not grow with a and b. */
static double quadrature(const zi_beta_point *p)
{
    static const double node[] = {0.0950125098376374402, 0.281603550779258913, 0.458016777657227386,
                                  0.617876244402643748,  0.755404408355003034, 0.865631202387831744,
                                  0.944575023073232576,  0.989400934991649933};
    static const double weight[] = {
        0.189450610455068496, 0.182603415044923589,  0.169156519395002538,  0.149595988816576732,
        0.124628971255533872, 0.0951585116824927848, 0.0622535239386478929, 0.0271524594117540949};
    double sum = 0, start = 0, panel;
    do {
        double shrunk = p->x * exp(-start), total = p->y + shrunk;
        double spread = (p->a + p->b) * p->y / total;
        double slope = p->lambda - spread * p->x * expm1(-start);
        double half =
            1 / fmax(1, fmax(fabs(slope) / panel_fall, sqrt(spread * shrunk / total) / panel_sds));
        panel = 0;
        for (int k = 0; k < 8; k++)
            panel += weight[k] * half *
                     (relative_density(p, start + half * (1 - node[k])) +
                      relative_density(p, start + half * (1 + node[k])));
        sum += panel;
        start += 2 * half;
    } while (panel > 1e-15 * sum);
    return sum;
}

static zi_tails from_lower_tail(const zi_beta_point *p)
{
    double ratio = suits_series(p) ? power_series(p) : continued_fraction(p);
    double log_lower = p->log_density + log(isnan(ratio) ? quadrature(p) : ratio);
    if (!(log_lower > log_nearly_all))
        return zi_log_tails_from_lower(log_lower);
    zi_beta_point other = reflect(p);
    return zi_log_tails_from_upper(p->log_density + log(quadrature(&other)));
}

zi_tails zi_beta_log_tails(const zi_beta_point *point)
{
    if (!isfinite(point->log_density))
        return zi_log_tails_from_lower(isnan(point->log_density) ? NAN
                                       : point->lambda > 0       ? -INFINITY
                                                                 : 0);
    /* Near the mean, the fraction is quicker from the side of the smaller parameter. */
    zi_beta_point other = reflect(point);
    if (suits_series(point) ||
        (point->lambda > (point->a < point->b ? -0.5 : 0.5) && !suits_series(&other)))
        return from_lower_tail(point);
    return zi_swap_tails(from_lower_tail(&other));
}

/* The gamma distribution is the beta's limit as b grows, and its upper tail is a Poisson's lower.
 */
zi_tails zi_gamma_log_tails(double x, double shape)
{
    if (x == 0 || isinf(x))
        return zi_log_tails_from_lower(x == 0 ? -INFINITY : 0);
    zi_tails central = zi_poisson_central_log_tails(shape - 1, x);
    if (!isnan(central.lower))
        return zi_swap_tails(central);
    /* No double tells this b from an infinite one. */
    double b = fmin(1e20 * (1 + x + shape), 1e300), q = b / (x + b);
    return zi_beta_log_tails(
        &(zi_beta_point){shape, b, x / (x + b), q, (shape - x) * q, zi_gamma_log_kernel(x, shape)});
}
