#include "method/inla/skewed.h"

#include <gsl/gsl_cdf.h>
#include <math.h>
#include <stdbool.h>

enum {
    NODES = 65
};

/* What the first and last quantiles stand for, and the least probability given a normal score. */
static const double end_probability = 1e-5, least_probability = 1e-12;
/* A skewness found by quadrature is not to be believed beyond this, and v = 0 would divide by 0. */
static const double most_skewness = 3, least_v = 1e-6;
/* The nodes reach sinh of this many standard deviations, which is 16. */
static const double node_reach = 3.5;
/* Components have gaps between them unless they hold this share of the variance within them. */
static const double least_overlap = 0.4;

zi_skewed zi_skewed_pool(int64_t count, const zi_skewed *components)
{
    zi_skewed all = {0};
    for (const zi_skewed *c = components; c < components + count; c++) {
        all.weight += c->weight;
        all.mean += c->weight > 0 ? c->weight / all.weight * (c->mean - all.mean) : 0;
    }
    for (const zi_skewed *c = components; c < components + count; c++) {
        double gap = c->mean - all.mean, share = c->weight / all.weight;
        all.variance += share * (c->variance + gap * gap);
        all.third += share * (c->third + gap * (3 * c->variance + gap * gap));
    }
    return all;
}

/* t = mean + sd (exp(s z - s^2 / 2) - 1) / v for a standard normal z, where v^2 = exp(s^2) - 1 and
 * the skewness is v^3 + 3 v. */
typedef struct {
    double sd, v, s;
} lognormal;

static lognormal lognormal_of(const zi_skewed *c)
{
    double sd = sqrt(c->variance),
           skewness = fmin(fmax(c->third / (c->variance * sd), -most_skewness), most_skewness);
    double v = 2 * sinh(asinh(skewness / 2) / 3);
    v = fabs(v) > least_v ? v : least_v;
    return (lognormal){sd, v, copysign(sqrt(log1p(v * v)), v)};
}

static double value_at(const zi_skewed *c, lognormal shape, double z)
{
    return c->mean + shape.sd * expm1(shape.s * (z - shape.s / 2)) / shape.v;
}

static double probability_below(const zi_skewed *c, lognormal shape, double t)
{
    double rise = shape.v * (t - c->mean) / shape.sd;
    if (rise <= -1)
        return shape.v < 0;
    return erfc(-(log1p(rise) / shape.s + shape.s / 2) * M_SQRT1_2) / 2;
}

static double normal_score(double probability, double least)
{
    return gsl_cdf_ugaussian_Pinv(fmin(fmax(probability, least), 1 - least));
}

/* The mixture's normal scores, which are nearly linear in t, at nodes that thin out in the tails.
 */
static void tabulate(int64_t count, const zi_skewed *components, const zi_skewed *all, double *t,
                     double *score)
{
    for (int k = 0; k < NODES; k++) {
        t[k] = all->mean + sqrt(all->variance) * sinh(node_reach * (2.0 * k / (NODES - 1) - 1));
        score[k] = 0;
    }
    for (const zi_skewed *c = components; c < components + count; c++) {
        lognormal shape = lognormal_of(c);
        for (int k = 0; k < NODES; k++)
            score[k] += c->weight / all->weight * probability_below(c, shape, t[k]);
    }
    for (int k = 0; k < NODES; k++)
        score[k] = normal_score(score[k], least_probability);
}

void zi_skewed_quantiles(int64_t count, const zi_skewed *components, int64_t length,
                         double *quantiles)
{
    zi_skewed all = zi_skewed_pool(count, components);
    double within = 0, t[NODES], score[NODES];
    for (int64_t k = 0; k < count; k++)
        within += components[k].weight / all.weight * components[k].variance;
    bool overlap = within > least_overlap * all.variance;
    if (overlap)
        tabulate(count, components, &all, t, score);
    lognormal shape = lognormal_of(&all);
    for (int64_t i = 0, k = 1; i < length; i++) {
        double z = normal_score((double)i / (double)(length - 1), end_probability);
        while (overlap && k < NODES - 1 && score[k] < z)
            k++;
        quantiles[i] =
            !overlap
                ? value_at(&all, shape, z)
                : t[k - 1] + (t[k] - t[k - 1]) *
                                 fmin(fmax((z - score[k - 1]) / (score[k] - score[k - 1]), 0), 1);
    }
}
