#include "density/family.h"

#include "base/pool.h"
#include "density/families/list.h"

#include <math.h>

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

zi_containment zi_family_contains(const zi_family *outer, int32_t inner)
{
    for (int k = 0; k < ZI_LENGTH(outer->contains); k++)
        if (outer->contains[k].family == inner)
            return outer->contains[k].where;
    return ZI_NOT_CONTAINED;
}

zi_parameters zi_no_parameters(void)
{
    return (zi_parameters){NAN, NAN, NAN, NAN, NAN, NAN, {NAN, NAN}, {NAN, NAN, NAN}};
}

zi_parameters zi_family_parameters(const zi_family *family, const double predictor[ZI_PREDICTORS],
                                   double trials)
{
    zi_parameters parameters = zi_no_parameters();
    parameters.mean = exp(predictor[ZI_COUNT]);
    if (family->needs_trials)
        parameters.trials = trials;
    for (int k = ZI_DISPERSION; k < ZI_DISPERSION + family->extra_predictors; k++)
        *zi_extra_parameter(&parameters, k) = exp(zi_held_dispersion(predictor[k]));
    if (family->from_predictors)
        family->from_predictors(&parameters);
    family->complete(&parameters);
    return parameters;
}
