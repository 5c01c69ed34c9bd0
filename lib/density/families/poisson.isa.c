/* Poisson: log f(y) = y eta - mu - log y!, with mu = exp(eta). */
#include "density/family_vec.h"
#include "density/nb.h"

static void evaluate(const zi_rows *rows, int order, zi_jet *at_y, zi_jet *at_zero)
{
    const double factor = zi_constant_factor(rows);
    FOR_LANES(i, rows->count)
    {
        vec eta = vec_load(rows->predictor[ZI_COUNT] + i), mu = vec_exp_bounded(eta);
        if (at_y) {
            vec y = vec_load(rows->y + i), base = -factor * mu;
            vec_count_curve_store(at_y, i, order,
                                  (vec_curve){{y * eta + base, y + base, base, base}});
        }
        if (at_zero)
            vec_count_curve_store(at_zero, i, order, (vec_curve){{-mu, -mu, -mu, -mu}});
    }
}

static const char *complete(zi_parameters *parameters)
{
    parameters->size = INFINITY;
    return NULL;
}

const zi_family ZI_ISA(zi_family_poisson) = {
    .name = "poisson",
    .title = "Poisson",
    .abbreviation = "P",
    .overdispersed = ZIC_FAMILY_NB,
    .fractional = ZIC_FAMILY_QUASIPOISSON,
    .count_terms = zi_factorial_terms,
    .evaluate = evaluate,
    .scalar = &zi_scalar_nb,
    .complete = complete,
};
