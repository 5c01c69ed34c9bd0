/* Poisson: log f(y) = y eta - mu - log y!, with mu = exp(eta). */
#include "density/family_vec.h"
#include "density/nb.h"

static void count_terms(const zi_rows *rows, int order, zi_curve *terms)
{
    for (int i = 0; i < zi_padded(rows->count); i += VEC_LANES)
        vec_curve_store(terms, i, order, (vec_curve){{-vec_log_factorial(vec_load(rows->y + i))}});
}

VEC_INLINE void store(zi_jet *jet, int i, int order, vec y, vec eta, vec mu)
{
    vec_store(jet->at[ZI_D0] + i, y * eta - mu);
    vec_store(jet->at[ZI_D1(ZI_COUNT)] + i, y - mu);
    if (order >= 2)
        vec_store(jet->at[ZI_D2(ZI_COUNT, ZI_COUNT)] + i, -mu);
    if (order >= 3)
        vec_store(jet->at[ZI_D3(ZI_COUNT, ZI_COUNT, ZI_COUNT)] + i, -mu);
}

static void evaluate(const zi_rows *rows, int order, zi_jet *at_y, zi_jet *at_zero)
{
    for (int i = 0, end = zi_padded(rows->count); i < end; i += VEC_LANES) {
        vec eta = vec_load(rows->predictor[ZI_COUNT] + i), mu = vec_exp_bounded(eta);
        if (at_y)
            store(at_y, i, order, vec_load(rows->y + i), eta, mu);
        if (at_zero)
            store(at_zero, i, order, (vec){0}, eta, mu);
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
    .count_terms = count_terms,
    .evaluate = evaluate,
    .scalar = &zi_scalar_nb,
    .complete = complete,
};
