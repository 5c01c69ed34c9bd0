/* NB-Sushila: Y | x ~ NB(r, exp(-x)), where x has the density t^2 / (a t + 1) (a + x) exp(-t x). */
#include "density/lindley_mixture_vec.h"

static void from_predictors(zi_parameters *p)
{
    double s = p->theta;
    p->theta += 1;
    p->shape /= p->theta;
    zi_lindley_derive(p, p->shape, s);
}

static const char *complete(zi_parameters *p)
{
    return zi_lindley_complete(p, p->shape);
}

const zi_family ZI_ISA(zi_family_nb_sushila) = {
    .name = "nb-sushila",
    .title = "NB-Sushila",
    .extra_predictors = 2,
    .extras = {ZI_LINDLEY_DISPERSION("infinite-mean NB-Sushila", "Poisson-Sushila"),
               {ZIC_PARAMETER_SHAPE,
                "log(shape theta), the log odds of the mixing density's exponential part",
                "NB-gamma", "Waring"}},
    .contains = {{ZIC_FAMILY_NB_SHANKER, ZI_AT_SOME_SHAPE},
                 {ZIC_FAMILY_NB_LINDLEY, ZI_AT_SOME_SHAPE}},
    .evaluate = zi_lindley_evaluate_free,
    .from_predictors = from_predictors,
    .complete = complete,
    ZI_LINDLEY_MEMBERS,
};
