/* Poisson: log f(y) = y eta - mu - log y!, with mu = exp(eta). */
#include "density/family_vec.h"
#include "density/nb.h"

static void evaluate(const zi_rows *rows, int order, zi_jet *at_y, zi_jet *at_zero)
{
    for (int i = 0, end = zi_padded(rows->count); i < end; i += VEC_LANES) {
        vec eta = vec_load(rows->predictor[ZI_COUNT] + i), mu = vec_exp_bounded(eta);
        if (at_y) {
            vec y = vec_load(rows->y + i);
            vec_count_curve_store(at_y, i, order, (vec_curve){{y * eta - mu, y - mu, -mu, -mu}});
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
    .count_terms = zi_factorial_terms,
    .evaluate = evaluate,
    .scalar = &zi_scalar_nb,
    .complete = complete,
};
