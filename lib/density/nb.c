#include "density/nb.h"

#include "density/beta.h"
#include "density/sample.h"
#include "density/special.h"

static double log_pmf(double y, const zi_parameters *parameters)
{
    return zi_nb_log_pmf(y, parameters->mean, parameters->size);
}

/* P(Y > y) = I_p(y + 1, r), with p = mu / (mu + r). */
static zi_tails log_tails(double y, const zi_parameters *parameters)
{
    double mu = parameters->mean;
    if (isinf(parameters->size)) {
        zi_tails central = zi_poisson_central_log_tails(y, mu);
        if (!isnan(central.lower))
            return central;
    }
    double log_f = log_pmf(y, parameters);
    if (y == 0 || mu == 0 || isinf(mu))
        return zi_log_tails_from_lower(mu == 0 ? 0 : log_f);
    /* No double tells this size from an infinite one. */
    double most = mu + y < 1e280 ? 1e20 * (mu + y) : 1e300;
    double r = parameters->size < most ? parameters->size : most;
    double p = mu / (mu + r), q = r / (mu + r);
    return zi_swap_tails(zi_beta_log_tails(&(zi_beta_point){
        y + 1, r, p, q, ((y - mu) + 1) * q, log_f + log(mu * ((y + r) / (mu + r)))}));
}

static void ratios(double first, int count, const zi_parameters *parameters, double *ratio)
{
    double inverse = 1 / parameters->size,
           scale = parameters->mean / (1 + parameters->mean * inverse);
    for (int k = 0; k < count; k++)
        ratio[k] = scale * (1 + (first + k) * inverse) / (first + k + 1);
}

static zi_moments moments(const zi_parameters *parameters)
{
    double mu = parameters->mean;
    return (zi_moments){mu, isinf(mu) ? mu : mu + mu * (mu / parameters->size)};
}

static double draw(const zi_parameters *parameters, zi_random *random)
{
    return zi_random_nb(random, parameters->mean, parameters->size);
}

static bool inverts(const zi_parameters *parameters)
{
    return zi_nb_inverts(parameters->mean, parameters->size);
}

const zi_scalar_family zi_scalar_nb = {log_pmf, log_tails, ratios,        moments,
                                       draw,    inverts,   .panjer = true};
