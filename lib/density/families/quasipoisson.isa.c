/* The Poisson's estimating equations for any response that is not negative (Gourieroux, Monfort and
 * Trognon 1984). In place of log f(y) stands minus half the deviance,
 *
 *     y log(mu / y) + y - mu,
 *
 * which has the Poisson's derivatives. It is no density, so only the mean can be predicted. */
#include "density/family_vec.h"

static void evaluate(const zi_rows *rows, int order, zi_jet *at_y, zi_jet *at_zero)
{
    FOR_LANES(i, rows->count)
    {
        vec eta = vec_load(rows->predictor[ZI_COUNT] + i), mu = vec_exp_bounded(eta);
        if (at_y) {
            vec y = vec_load(rows->y + i), value = y * (eta - vec_log(y)) + (y - mu);
            vec_count_curve_store(at_y, i, order, (vec_curve){{value, y - mu, -mu, -mu}});
        }
        if (at_zero)
            vec_count_curve_store(at_zero, i, order, (vec_curve){{-mu, -mu, -mu, -mu}});
    }
}

static double log_pmf(double y, const zi_parameters *parameters)
{
    return NAN;
}

static zi_tails log_tails(double y, const zi_parameters *parameters)
{
    return (zi_tails){NAN, NAN};
}

static zi_moments moments(const zi_parameters *parameters)
{
    return (zi_moments){parameters->mean, NAN};
}

static const char *complete(zi_parameters *parameters)
{
    return NULL;
}

const zi_family ZI_ISA(zi_family_quasipoisson) = {
    .name = "quasipoisson",
    .title = "quasi-Poisson",
    .support = ZI_SUPPORT_NOT_NEGATIVE,
    .quasi = true,
    .evaluate = evaluate,
    .scalar = &(const zi_scalar_family){log_pmf, log_tails, NULL, moments},
    .complete = complete,
};
