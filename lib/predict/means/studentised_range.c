/* With the largest of k standard normals at z, their range exceeds w unless all the others lie
 * within w of it:
 *
 *     P(range > w) = k int phi(z) [Phi(z)^(k-1) - (Phi(z) - Phi(z - w))^(k-1)] dz.
 *
 * The tail of the studentised range is the mean of that at w = q s, over s^2 ~ chi-square(df) / df.
 * Both integrands are smooth and vanish fast, so the trapezoidal rule converges geometrically. */
#include "predict/means/studentised_range.h"

#include "density/test_tails.h"

#include <math.h>

/* The steps are in units of each integrand's width, and give about eight digits. */
static const double z_step = 0.2, z_reach = 7, s_step = 0.4;

/* The integral over log s goes on until the density has fallen by this, as a logarithm. */
static const double negligible_log_density = -40;

/* Above this, s is 1 to all the digits that are shown. */
static const double most_df = 1e7;

static const double quantile_tolerance = 1e-8;
enum {
    MOST_SECANT_STEPS = 30
};

static double range_tail(double w, double k)
{
    /* Far in the tail, the largest lies near w / 2. */
    double sum = 0;
    for (int j = 0; j <= (int)(2 * z_reach / z_step); j++) {
        double z = fmax(w / 2 - 2, 0) - z_reach + 1 + j * z_step;
        double below = zi_normal_tail(-z), share = fmin(zi_normal_tail(w - z) / below, 1);
        sum -= exp(-z * z / 2) * pow(below, k - 1) * expm1((k - 1) * log1p(-share));
    }
    return k * sum * z_step / sqrt(2 * M_PI);
}

double zi_studentised_range_tail(double q, double count, double df)
{
    if (!(q > 0 && q < INFINITY))
        return q > 0 ? 0 : isnan(q) ? NAN : 1;
    if (df > most_df)
        return fmin(range_tail(q, count), 1);
    double step = s_step / sqrt(2 * fmax(df, 4)), sum = 0, total = 0;
    for (int side = -1; side <= 1; side += 2)
        for (int j = side > 0;; j++) {
            double log_s = side * j * step, log_density = df * (log_s - expm1(2 * log_s) / 2);
            if (!(log_density > negligible_log_density))
                break;
            sum += exp(log_density) * range_tail(q * exp(log_s), count);
            total += exp(log_density);
        }
    return fmin(sum / total, 1);
}

double zi_studentised_range_quantile(double tail, double count, double df)
{
    /* The secant method on the log tail, from the bounds for one pair and, by Bonferroni, for all.
     */
    double q[2] = {M_SQRT2 * zi_student_quantile(tail / 2, df),
                   M_SQRT2 * zi_student_quantile(tail / (count * (count - 1)), df)};
    double last_gap = log(zi_studentised_range_tail(q[0], count, df) / tail);
    for (int step = 0; step < MOST_SECANT_STEPS && fabs(q[1] - q[0]) > quantile_tolerance * q[1];
         step++) {
        double gap = log(zi_studentised_range_tail(q[1], count, df) / tail);
        double next = gap == last_gap ? q[1] : q[1] - gap * (q[1] - q[0]) / (gap - last_gap);
        q[0] = q[1];
        q[1] = next;
        last_gap = gap;
    }
    return q[1];
}
