/* The counts near each end of a range are added one by one. If they have not died away by then, f
 * changes slowly, and Euler and Maclaurin's formula gives the rest:
 *
 *     f(a) + ... + f(b) = the integral from a - 1/2 to b + 1/2 + (f'(a - 1/2) - f'(b + 1/2)) / 24.
 */
#include "density/summed_tails.h"

#include "density/special.h"

#include <gsl/gsl_integration.h>

enum {
    STRETCH = 16,
    /* After so many terms the formula's next correction is below 1e-13 of the sum. */
    DIRECT_TERMS = 512
};

static const double negligible = 1e-17;

/* Subtracting the other tail from 1 costs no more than two digits of a tail this large. */
static const double least_complement = 0.01;

typedef struct {
    const zi_scalar_family *family;
    const zi_parameters *parameters;
    double log_scale; /* of every sum */
    bool may_rise;    /* towards the far end, so that small terms are no reason to stop */
} summand;

static double scaled_pmf(double y, void *context)
{
    const summand *self = context;
    return exp(self->family->log_pmf(y, self->parameters) - self->log_scale);
}

/* Adds `count` terms from y on. Returns false if they have died away. */
static bool add_terms(summand *self, double y, double direction, int count, double *sum)
{
    for (int done = 0; done < count; done += STRETCH, y += direction * STRETCH) {
        int length = count - done < STRETCH ? count - done : STRETCH;
        double ratio[STRETCH], f = scaled_pmf(y, self), before = f;
        self->family->ratios(direction > 0 ? y : y - (length - 1), length - 1, self->parameters,
                             ratio);
        *sum += f;
        for (int k = 0; k < length - 1 && f > 0; k++) {
            f = direction > 0 ? f * ratio[k] : f / ratio[length - 2 - k];
            *sum += f;
        }
        /* The bound is that of a geometric series. */
        if (!self->may_rise && f * STRETCH <= negligible * *sum * (1 - f / before))
            return false;
    }
    return true;
}

/* Adds the terms from one end up to a real distance from it, in panels that double in width. */
static bool add_from_end(summand *self, double end, double direction, double distance, double *sum)
{
    if (!add_terms(self, end, direction, DIRECT_TERMS, sum))
        return false;
    double joint = end + direction * DIRECT_TERMS;
    *sum += (scaled_pmf(joint, self) - scaled_pmf(joint - direction, self)) / 24;
    gsl_function f = {scaled_pmf, self};
    for (double from = DIRECT_TERMS - 0.5; from < distance && isfinite(*sum); from *= 2) {
        double panel, unused[3];
        gsl_integration_qk31(&f, end + direction * from, end + direction * fmin(2 * from, distance),
                             &panel, &unused[0], &unused[1], &unused[2]);
        *sum += fabs(panel);
        if (!self->may_rise && fabs(panel) <= negligible * *sum)
            return false;
    }
    return true;
}

double zi_log_pmf_sum(const zi_scalar_family *family, const zi_parameters *parameters, double first,
                      double last)
{
    double at_first = family->log_pmf(first, parameters);
    double at_last = isinf(last) ? -INFINITY : family->log_pmf(last, parameters);
    summand self = {family, parameters, fmax(at_first, at_last),
                    at_last > at_first + log(negligible)};
    if (!isfinite(self.log_scale))
        return self.log_scale;
    double direction = last < first ? -1 : 1, distance = fabs(last - first), sum = 0;
    if (distance <= 2 * DIRECT_TERMS)
        add_terms(&self, first, direction, (int)distance + 1, &sum);
    else if (add_from_end(&self, first, direction, distance / 2, &sum) && isfinite(last)) {
        self.may_rise = true;
        add_from_end(&self, last, -direction, distance / 2, &sum);
    }
    return self.log_scale + log(sum);
}

zi_tails zi_summed_log_tails(const zi_scalar_family *family, const zi_parameters *parameters,
                             double y, double largest)
{
    if (y >= largest || parameters->mean == 0)
        return (zi_tails){0, -INFINITY};
    if (y == 0)
        return zi_log_tails_from_lower(family->log_pmf(0, parameters));
    bool upper = y + 1 > parameters->mean;
    double log_tail = zi_log_pmf_sum(family, parameters, y + upper, upper ? largest : 0);
    if (log_tail > log1p(-least_complement)) {
        upper = !upper;
        log_tail = zi_log_pmf_sum(family, parameters, y + upper, upper ? largest : 0);
    }
    return upper ? zi_log_tails_from_upper(log_tail) : zi_log_tails_from_lower(log_tail);
}
