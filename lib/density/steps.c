#include "density/steps.h"

#include <math.h>

/* A table pays from this many uses on, and a step of it costs about as much as so many uses save.
 */
enum {
    LEAST_USES = 256,
    USES_PER_STEP = 8
};

void zi_steps_init(zi_steps *steps, const zi_distribution *d, int64_t uses)
{
    const double tail = 1e-3; /* left out on each side, as so few uses fall there */
    steps->count = 0;
    if (uses < LEAST_USES || zi_family_is_continuous(d->family))
        return;
    steps->first = zi_distribution_quantile(d, tail, false) - 1;
    double width = zi_distribution_quantile(d, tail, true) - steps->first + 1;
    if (!(width >= 2 && steps->first < 0x1p52))
        return;
    steps->count = (int)fmin(fmin(width, ZI_MOST_STEPS), (double)uses / USES_PER_STEP);
    for (int k = 0; k < steps->count; k++)
        steps->lower[k] = zi_distribution_tails(d, steps->first + k).lower;
    for (int k = 0, step = 1; k < ZI_MOST_STEPS; k++) {
        while (step < steps->count - 1 && steps->lower[step] * ZI_MOST_STEPS < k)
            step++;
        steps->guide[k] = (uint16_t)step;
    }
}

double zi_steps_quantile(const zi_steps *steps, const zi_distribution *d, double p, bool upper)
{
    /* Nearer to a step than this, rounding decides. */
    const double margin = 1e-9;
    double lower = upper ? 1 - p : p;
    if (steps->count > 0 && lower > steps->lower[0] &&
        lower < steps->lower[steps->count - 1] - margin) {
        int step = steps->guide[(int)(lower * ZI_MOST_STEPS)];
        while (steps->lower[step] < lower)
            step++;
        if (lower < steps->lower[step] - margin && lower > steps->lower[step - 1] + margin)
            return steps->first + step;
    }
    return zi_distribution_quantile(d, p, upper);
}

void zi_draw_many(const zi_distribution *d, zi_random *random, int64_t count, double *y)
{
    const zi_scalar_family *family = d->family->scalar;
    if (isnan(d->parameters.mean) || zi_is_renormalised(d->zeros) || family->inverts == NULL ||
        !family->inverts(&d->parameters)) {
        for (int64_t i = 0; i < count; i++)
            y[i] = zi_distribution_draw(d, random);
        return;
    }
    zi_distribution plain = *d;
    plain.pi = (zi_tails){0, 1};
    zi_steps steps;
    zi_steps_init(&steps, &plain, count);
    for (int64_t i = 0; i < count; i++) {
        bool structural = d->pi.lower > 0 && zi_random_uniform(random) <= d->pi.lower;
        y[i] = structural ? 0 : zi_steps_quantile(&steps, &plain, zi_random_uniform(random), false);
    }
}
