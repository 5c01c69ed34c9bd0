#include "terms/points/correlation.h"

#include <gsl/gsl_math.h>
#include <gsl/gsl_sf_bessel.h>

/* Outside these a correlation is 1 or 0 to rounding, and GSL's functions would underflow. */
static const double least_argument = 1e-100, greatest_argument = 50;

/* Up to this the Bessel series lose under two digits, and take a quarter of GSL's time. */
static const double greatest_series_argument = 3;

/* With t_k = (x^2 / 4)^k / k!^2, the harmonic numbers H_k and L = log(x / 2) + Euler's constant,
 *
 *     K_0 = sum t_k (H_k - L),    x K_1 = 1 - sum x^2 t_k (H_k + H_{k+1} - 2 L) / (4 (k + 1)).
 */
static double bessel_series(double x, double *slope)
{
    static const double inverse[] = {1.0,      1.0 / 2,  1.0 / 3,  1.0 / 4,  1.0 / 5,  1.0 / 6,
                                     1.0 / 7,  1.0 / 8,  1.0 / 9,  1.0 / 10, 1.0 / 11, 1.0 / 12,
                                     1.0 / 13, 1.0 / 14, 1.0 / 15, 1.0 / 16};
    double quarter = x * x / 4, term = 1, excess = -log(x / 2) - M_EULER, k0 = 0, decay = 0;
    for (int k = 0; k < ZI_LENGTH(inverse) && term > GSL_DBL_EPSILON / 100; k++) {
        k0 += term * excess;
        decay += term * inverse[k] * (2 * excess + inverse[k]);
        excess += inverse[k];
        term *= quarter * inverse[k] * inverse[k];
    }
    *slope = x * x * k0;
    return 1 - quarter * decay;
}

/* The correlation at x = kappa distance, and minus its derivative in log x. */
static double matern(double smoothness, double x, double *slope)
{
    *slope = 0;
    if (x < least_argument || !(x < greatest_argument))
        return x < 1;
    if (smoothness == 1 && x <= greatest_series_argument)
        return bessel_series(x, slope);
    double decay = exp(-x);
    if (smoothness == 1) {
        *slope = x * x * gsl_sf_bessel_K0_scaled(x) * decay;
        return x * gsl_sf_bessel_K1_scaled(x) * decay;
    }
    *slope = decay * x * (smoothness == 0.5 ? 1 : smoothness == 1.5 ? x : x * (1 + x) / 3);
    return decay * (smoothness == 0.5 ? 1 : smoothness == 1.5 ? 1 + x : 1 + x + x * x / 3);
}

/* With r^2 = a^2 + b^2, exp(-A) = cosh(r) I - s A, where s = sinh(r) / r has the derivative a t in
 * a, and t = (cosh r - s) / r^2. */
zi_correlation zi_correlation_new(double smoothness, double range, double radius,
                                  const double *stretch)
{
    zi_correlation self = {smoothness, sqrt(8 * smoothness) / range, radius, 0, stretch ? 3 : 1};
    if (stretch == NULL)
        return self;
    double a = stretch[0], b = stretch[1], r = hypot(a, b);
    double s = r > 0 ? sinh(r) / r : 1;
    double t = r > GSL_ROOT4_DBL_EPSILON ? (cosh(r) - s) / (r * r) : 1.0 / 3;
    const double metric[][3] = {{cosh(r) - s * a, -s * b, cosh(r) + s * a},
                                {a * (s - t * a) - s, -a * t * b, a * (s + t * a) + s},
                                {b * (s - t * a), -b * t * b - s, b * (s + t * a)}};
    memcpy(self.metric, metric, sizeof metric);
    return self;
}

static double quadratic_form(const double metric[3], double x, double y)
{
    return metric[0] * x * x + 2 * metric[1] * x * y + metric[2] * y * y;
}

double zi_correlation_at(const zi_correlation *correlation, const zi_position *p,
                         const zi_position *q, double *slopes, int64_t stride)
{
    double x = p->at[0] - q->at[0], y = p->at[1] - q->at[1];
    double square = correlation->slope_count > 1 ? quadratic_form(correlation->metric[0], x, y)
                                                 : zi_squared_gap(p, q);
    double distance = sqrt(square), diameter = 2 * correlation->radius;
    if (diameter > 0)
        distance = diameter * asin(fmin(distance / diameter, 1));
    double value = matern(correlation->smoothness, correlation->kappa * distance, slopes);
    for (int k = 1; k < correlation->slope_count; k++)
        slopes[k * stride] =
            square > 0 ? -*slopes * quadratic_form(correlation->metric[k], x, y) / (2 * square) : 0;
    return value;
}
