/* Small means by inversion, and large ones by Hormann's transformed rejection (PTRS and BTRS). */
#include "density/sample.h"

#include "density/special.h"

/* Hormann's constants hold from this mean on. */
static const double least_rejection_mean = 10;

/* Beyond this ratio of mean to size the tail is so long that a gamma mixture is the quicker. */
static const double longest_inverted_tail = 100;

/* Inversion where f(y + 1) / f(y) = (alpha + beta y) / (y + 1). */
static double invert(zi_random *random, double at_zero, double alpha, double beta)
{
    for (;;) {
        double left = zi_random_uniform(random) - at_zero, f = at_zero;
        int y = 0;
        /* The first counts are all stepped through, which costs less than a mispredicted branch. */
#pragma GCC unroll 8
        for (int k = 0; k < 8; k++) {
            y += left > 0;
            f *= (alpha + beta * k) * (1.0 / (k + 1));
            left -= f;
        }
        for (; left > 0 && f > 1e-30; y++) {
            f *= (alpha + beta * y) / (y + 1);
            left -= f;
        }
        /* Rounding can leave a sliver of the unit interval to no count. */
        if (!(left > 0))
            return y;
    }
}

/* The hat y = floor((2 a / s + b) u + centre), for u uniform on (-1/2, 1/2) and s = 1/2 - |u|. */
typedef struct {
    double a, b, centre, squeeze, largest;
} hat;

/* A count from the hat. `*height` is 0 if the squeeze accepts it; otherwise it is accepted when
 * its probability, in the hat's units, is at least that. */
static inline double propose(zi_random *random, const hat *h, double *height)
{
    /* The whole part is added last, so that a large centre does not round the fraction away. */
    double whole = floor(h->centre);
    for (;;) {
        double u = zi_random_uniform(random) - 0.5, v = zi_random_uniform(random),
               s = 0.5 - fabs(u);
        double y = whole + floor((2 * h->a / s + h->b) * u + (h->centre - whole));
        if (y >= 0 && y <= h->largest) {
            *height = s >= 0.07 && v <= h->squeeze ? 0 : v / (h->a / (s * s) + h->b);
            return y;
        }
    }
}

double zi_random_poisson(zi_random *random, double mu)
{
    if (mu < least_rejection_mean)
        return invert(random, exp(-mu), mu, 0);
    if (!isfinite(mu))
        return mu;
    double b = 0.931 + 2.53 * sqrt(mu), y, height;
    hat h = {-0.059 + 0.02483 * b, b, mu + 0.43, 0.9277 - 3.6224 / (b - 2), INFINITY};
    do
        y = propose(random, &h, &height);
    while (height > 0 && log(height * (1.1239 + 1.1328 / (b - 3.4))) > zi_poisson_log_pmf(y, mu));
    return y;
}

bool zi_nb_inverts(double mu, double size)
{
    return mu < least_rejection_mean && mu < longest_inverted_tail * size;
}

bool zi_binomial_inverts(double trials, zi_tails chance)
{
    return chance.lower <= chance.upper && trials * chance.lower < least_rejection_mean;
}

double zi_random_nb(zi_random *random, double mu, double size)
{
    if (isinf(size) || !isfinite(mu))
        return zi_random_poisson(random, mu);
    if (zi_nb_inverts(mu, size)) {
        double p = mu / (mu + size);
        return invert(random, exp(zi_nb_log_pmf(0, mu, size)), size * p, p);
    }
    return isnan(size) ? size
                       : zi_random_poisson(random, mu * (zi_random_gamma(random, size) / size));
}

/* Whether a log height is above log f(y) / f(mode). Kachitvichyanukul and Schmeiser's bounds about
 * the normal curve mostly decide. */
static bool exceeds_binomial(double height, double y, double trials, zi_tails chance)
{
    double mode = floor((trials + 1) * chance.lower), k = fabs(y - mode);
    double precision = 1 / (trials * chance.lower * chance.upper);
    double above = height + k * k * precision / 2;
    double doubt = k * precision * (((k / 3 + 0.625) * k + 1. / 6) * precision + 0.5);
    if ((k + 1) * precision < 0.5 && fabs(above) > doubt)
        return above > 0;
    return height >
           zi_binomial_log_pmf(y, trials, chance) - zi_binomial_log_pmf(mode, trials, chance);
}

double zi_random_binomial(zi_random *random, double trials, zi_tails chance)
{
    if (chance.lower > chance.upper)
        return trials - zi_random_binomial(random, trials, zi_swap_tails(chance));
    double p = chance.lower, mean = trials * p, odds = p / chance.upper;
    if (zi_binomial_inverts(trials, chance))
        return invert(random, exp(trials * zi_log1p(-p)), trials * odds, -odds);
    if (isnan(mean))
        return mean;
    double sd = sqrt(mean * chance.upper), b = 1.15 + 2.53 * sd, y, height;
    hat h = {-0.0873 + 0.0248 * b + 0.01 * p, b, mean + 0.5, 0.92 - 4.2 / b, trials};
    do
        y = propose(random, &h, &height);
    while (height > 0 && exceeds_binomial(log(height * (2.83 + 5.1 / b) * sd), y, trials, chance));
    return y;
}

double zi_random_lindley(zi_random *random, double w)
{
    double product = zi_random_uniform(random);
    if (zi_random_uniform(random) < w)
        product *= zi_random_uniform(random);
    return -log(product);
}
