/* Geometric, the negative binomial with theta = 1: f(y) = p^y q, where p = mu / (1 + mu) is the
 * logistic function of eta. */
#include "density/family_vec.h"
#include "density/nb.h"

static void evaluate(const zi_rows *rows, int order, zi_jet *at_y, zi_jet *at_zero)
{
    zi_logistic chance;
    zi_logistic_of(&chance, rows->count, rows->predictor[ZI_COUNT]);
    FOR_LANES(i, rows->count)
    {
        vec_logistic s = vec_logistic_get(&chance, i);
        if (at_y)
            vec_count_curve_store(at_y, i, order,
                                  vec_log_bernoulli(vec_load(rows->y + i), vec_splat(1), s));
        if (at_zero)
            vec_count_curve_store(at_zero, i, order, vec_log_bernoulli((vec){0}, vec_splat(1), s));
    }
}

static const char *complete(zi_parameters *parameters)
{
    parameters->size = 1;
    return NULL;
}

const zi_family ZI_ISA(zi_family_geometric) = {
    .name = "geometric",
    .title = "geometric",
    .evaluate = evaluate,
    .scalar = &zi_scalar_nb,
    .complete = complete,
};
