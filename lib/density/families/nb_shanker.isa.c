/* NB-Shanker: Y | x ~ NB(r, exp(-x)), where x has the density t^2 / (t^2 + 1) (t + x) exp(-t x). */
#include "density/lindley_mixture_vec.h"

static void evaluate(const zi_rows *rows, int order, zi_jet *at_y, zi_jet *at_zero)
{
    zi_lindley_evaluate_fixed(true, rows, order, at_y, at_zero);
}

static void from_predictors(zi_parameters *p)
{
    double s = p->theta;
    p->theta += 1;
    zi_lindley_derive(p, p->theta, s);
}

static const char *complete(zi_parameters *p)
{
    return zi_lindley_complete(p, fmin(p->theta, ZI_LINDLEY_LARGEST_T));
}

const zi_family ZI_ISA(zi_family_nb_shanker) = {
    .name = "nb-shanker",
    .title = "NB-Shanker",
    .extra_predictors = 1,
    .extras = {ZI_LINDLEY_DISPERSION("infinite-mean NB-Shanker", "geometric")},
    .contains = {{ZIC_FAMILY_GEOMETRIC, ZI_AT_DISPERSION_LIMIT}},
    .evaluate = evaluate,
    .from_predictors = from_predictors,
    .complete = complete,
    ZI_LINDLEY_MEMBERS,
};
