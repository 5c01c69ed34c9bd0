#include "density/family.h"

#include <math.h>

/* The table of families. Each is defined by one file in families/. */
#define FAMILIES(X)                                                                                \
    X(ZIC_FAMILY_POISSON, zi_family_poisson)                                                       \
    X(ZIC_FAMILY_NB, zi_family_nb)                                                                 \
    X(ZIC_FAMILY_NB1, zi_family_nb1)                                                               \
    X(ZIC_FAMILY_GEOMETRIC, zi_family_geometric)                                                   \
    X(ZIC_FAMILY_BINOMIAL, zi_family_binomial)                                                     \
    X(ZIC_FAMILY_NB_SHANKER, zi_family_nb_shanker)                                                 \
    X(ZIC_FAMILY_NB_LINDLEY, zi_family_nb_lindley)                                                 \
    X(ZIC_FAMILY_NB_SUSHILA, zi_family_nb_sushila)                                                 \
    X(ZIC_FAMILY_POISSON_SHANKER, zi_family_poisson_shanker)

#define DECLARE(value, symbol) ZI_ISA_DECLARE(zi_family, symbol);
FAMILIES(DECLARE)

const zi_family *zi_family_find(int32_t family, int isa)
{
#define FIND(value, symbol)                                                                        \
    if (family == (value))                                                                         \
        return ZI_ISA_SELECT(symbol, isa);
    FAMILIES(FIND)
    return NULL;
}

zi_parameters zi_no_parameters(void)
{
    return (zi_parameters){NAN, NAN, NAN, NAN, NAN, {NAN, NAN}};
}

zi_parameters zi_family_parameters(const zi_family *family, const double predictor[ZI_PREDICTORS],
                                   double trials)
{
    zi_parameters parameters = zi_no_parameters();
    parameters.mean = exp(predictor[ZI_COUNT]);
    if (family->needs_trials)
        parameters.trials = trials;
    if (family->extra_predictors >= 1)
        parameters.theta = exp(zi_held_dispersion(predictor[ZI_DISPERSION]));
    if (family->extra_predictors >= 2)
        parameters.shape = exp(zi_held_dispersion(predictor[ZI_SHAPE]));
    if (family->from_predictors)
        family->from_predictors(&parameters);
    family->complete(&parameters);
    return parameters;
}
