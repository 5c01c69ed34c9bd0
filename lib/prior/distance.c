#include "prior/distance.h"

#include "base/pool.h"

#include <math.h>

/* The rounding error of a squared distance, for each effect, with a wide margin. */
static const double rounding = 1e-8;
/* The knots cover proportions from 6e-6 to its complement. */
static const double lowest_knot = -12, knot_step = 0.5;

zic_status zi_distance_tabulate(zi_distance_table *distance, int64_t size, double greatest_square,
                                zi_squared_distance squared, void *context, zic_error **error)
{
    *distance = (zi_distance_table){.greatest = sqrt(greatest_square)};
    double values[ZI_DISTANCE_KNOTS], resolved = rounding * (double)size;
    int count = 0;
    for (int k = 0; k < ZI_DISTANCE_KNOTS; k++) {
        double t = lowest_knot + k * knot_step, square;
        ZI_CHECK(squared(context, t, &square, error));
        if (square > resolved && greatest_square - square > resolved) {
            if (count == 0)
                distance->first = t;
            values[count++] = log(square) / 2 - log1p(-sqrt(square / greatest_square));
        } else if (count > 0) {
            break;
        }
    }
    /* Taking off a sixth of the second difference makes the spline exact for cubics. */
    double *c = distance->coefficients;
    bool rises = count >= 2;
    for (int k = 0; k < count; k++) {
        c[k] = values[k];
        if (k > 0 && k < count - 1)
            c[k] -= (values[k - 1] - 2 * values[k] + values[k + 1]) / 6;
        rises = rises && (k == 0 || c[k] > c[k - 1]);
    }
    distance->count = rises ? count : 0;
    return ZIC_OK;
}

/* From coefficient k to the next. Beyond the table they go on in a straight line. */
static double difference(const zi_distance_table *distance, int k)
{
    const double *c = distance->coefficients + zi_max(zi_min(k, distance->count - 2), 0);
    return c[1] - c[0];
}

zi_distance_point zi_distance_at(const zi_distance_table *distance, double t)
{
    double place = (t - distance->first) / knot_step;
    double within = fmin(fmax(place, 0), distance->count - 1);
    int k = (int)within;
    double x = within - k, y = 1 - x;
    double before = difference(distance, k - 1), here = difference(distance, k);
    double left = here - before, right = difference(distance, k + 1) - here;
    double rise = here + (right * x * x - left * y * y) / 2;
    double g = distance->coefficients[k] + here * x + (left * y * y * y + right * x * x * x) / 6 +
               rise * (place - within);
    /* d = greatest p, where p = 1 - q is the logistic function of g - log(greatest). */
    double logit = g - log(distance->greatest);
    double log_q = -fmax(logit, 0) - log1p(exp(-fabs(logit)));
    return (zi_distance_point){.d = exp(g + log_q),
                               .log_rise = g + 2 * log_q + log(rise / knot_step),
                               .log_rise_slope =
                                   ((2 * exp(log_q) - 1) * rise + (left * y + right * x) / rise) /
                                   knot_step};
}
