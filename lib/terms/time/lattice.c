#include "terms/time/lattice.h"

#include <math.h>

/* On an exact lattice a gap misses a whole number of steps by less than the first share of a step,
 * and a number of steps is rounded if within the second share of itself. */
static const double exact_remainder = 1e-4, exact_rounding = 1e-3;

/* A step far below the median gap is the unit in which irregular times were recorded. */
static const double least_step_in_gaps = 0.1;

/* Calendar months lie within 0.07 steps of a lattice, and so do years rounded to two decimals.
 * Eight irregular times lie as near as the first slack once in 15,000 samples; fewer get the
 * second.
 */
static const double usual_slack = 0.1, short_slack = 0.01;
enum {
    FEWEST_FOR_USUAL_SLACK = 8
};

/* Euclid's algorithm, which gives up at a divisor below `least`. */
static double common_divisor(double a, double b, double least)
{
    while (b >= least) {
        double rest = fabs(remainder(a, b));
        if (rest < exact_remainder * b)
            return b;
        a = b;
        b = rest;
    }
    return 0;
}

zi_lattice zi_exact_lattice(const zi_times *times, double median)
{
    double step = median;
    for (int32_t s = 0; s < times->series_count; s++)
        for (int32_t k = times->first[s] + 1; k < times->first[s + 1]; k++)
            step =
                common_divisor(times->at[k] - times->at[k - 1], step, least_step_in_gaps * median);
    return (zi_lattice){step};
}

/* The mean of the gaps that could be a single step, if the shortest is one. */
static double single_step(int64_t count, const double *times)
{
    double shortest = INFINITY, sum = 0, singles = 0;
    for (int64_t k = 1; k < count; k++)
        shortest = fmin(shortest, times[k] - times[k - 1]);
    for (int64_t k = 1; k < count; k++)
        if (times[k] - times[k - 1] < shortest * (1 + 2 * usual_slack) / (1 - 2 * usual_slack)) {
            sum += times[k] - times[k - 1];
            singles++;
        }
    return sum / singles;
}

/* Counts each gap in guessed steps, and fits t = origin + step k by least squares. */
static zi_lattice fit_lattice(int64_t count, const double *times, double guess)
{
    double k = 0, sum_k = 0, sum_t = 0, sum_kk = 0, sum_kt = 0, n = (double)count;
    for (int64_t i = 1; i < count; i++) {
        k += round((times[i] - times[i - 1]) / guess);
        sum_k += k;
        sum_t += times[i] - times[0];
        sum_kk += k * k;
        sum_kt += k * (times[i] - times[0]);
    }
    double step = (sum_kt - sum_k * sum_t / n) / (sum_kk - sum_k * sum_k / n);
    return (zi_lattice){step, times[0] + (sum_t - step * sum_k) / n,
                        count < FEWEST_FOR_USUAL_SLACK ? short_slack : usual_slack};
}

zi_lattice zi_rounded_lattice(int64_t count, const double *times)
{
    if (count < 3)
        return (zi_lattice){0};
    zi_lattice lattice = fit_lattice(count, times, single_step(count, times));
    double worst = 0;
    for (int64_t k = 0; k < count; k++)
        worst = fmax(worst, fabs(remainder(times[k] - lattice.origin, lattice.step)));
    worst /= lattice.step;
    return worst <= lattice.slack && worst > exact_remainder / 4 ? lattice : (zi_lattice){0};
}

static double position(const zi_lattice *lattice, double t)
{
    double steps = (t - lattice->origin) / lattice->step;
    return fabs(steps - round(steps)) <= lattice->slack ? round(steps) : steps;
}

double zi_lattice_steps(const zi_lattice *lattice, double a, double b)
{
    if (lattice->slack > 0)
        return fabs(position(lattice, b) - position(lattice, a));
    double steps = fabs(b - a) / lattice->step;
    return fabs(steps - round(steps)) < exact_rounding * steps ? round(steps) : steps;
}
