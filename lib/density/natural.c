#include "density/natural.h"

#include <math.h>

const char *zic_distribution_parameter_name(int32_t parameter)
{
    static const char *const names[ZI_NATURAL_PARAMETERS] = {
        "mean",        "theta", "shape", "trials", "pi",    "r",
        "probability", "phi",   "power", "sigma",  "weight"};
    return parameter >= 0 && parameter < ZI_NATURAL_PARAMETERS ? names[parameter] : NULL;
}

const char *zic_family_dispersion(int32_t family)
{
    const zi_family *found = zi_family_find(family, ZI_ISA_BASELINE);
    return found ? found->extras[0].meaning : NULL;
}

int32_t zic_family_response(int32_t family)
{
    const zi_family *found = zi_family_find(family, ZI_ISA_BASELINE);
    return found == NULL                    ? -1
           : found->needs_trials            ? ZIC_RESPONSE_SUCCESSES
           : zi_family_is_continuous(found) ? ZIC_RESPONSE_AMOUNTS
                                            : ZIC_RESPONSE_COUNTS;
}

int32_t zic_family_has_likelihood(int32_t family)
{
    const zi_family *found = zi_family_find(family, ZI_ISA_BASELINE);
    return found ? !found->quasi : -1;
}

bool zi_kernel_has_parameter(const zi_kernel *kernel, int32_t parameter)
{
    const zi_family *family = kernel->family;
    bool needed[ZI_NATURAL_PARAMETERS] = {
        [ZIC_PARAMETER_MEAN] = true,
        [ZIC_PARAMETER_TRIALS] = family->needs_trials,
        [ZIC_PARAMETER_PI] = kernel->uses[ZI_ZERO],
    };
    for (int k = 0; k < family->extra_predictors; k++)
        needed[family->extras[k].parameter] = true;
    return needed[parameter] || parameter == family->alternative;
}

void zi_parameters_from_natural(const zi_family *family, zi_parameters *parameters,
                                const double value[ZI_NATURAL_PARAMETERS])
{
    double p = value[ZIC_PARAMETER_PROBABILITY];
    *parameters = zi_no_parameters();
    parameters->mean = value[ZIC_PARAMETER_MEAN];
    parameters->theta = value[ZIC_PARAMETER_THETA];
    parameters->trials = value[ZIC_PARAMETER_TRIALS];
    parameters->size = value[ZIC_PARAMETER_R];
    parameters->chance = (zi_tails){p, 1 - p};
    for (int k = 0; k < family->extra_predictors; k++)
        *zi_extra_parameter(parameters, ZI_DISPERSION + k) = value[family->extras[k].parameter];
}

void zi_kernel_natural(const zi_kernel *kernel, const double predictor[ZI_PREDICTORS],
                       double trials, double value[ZI_NATURAL_PARAMETERS])
{
    zi_parameters parameters = zi_family_parameters(kernel->family, predictor, trials);
    value[ZIC_PARAMETER_MEAN] = parameters.mean;
    value[ZIC_PARAMETER_THETA] = parameters.theta;
    value[ZIC_PARAMETER_TRIALS] = parameters.trials;
    value[ZIC_PARAMETER_PI] = zi_link_probability(kernel->law.link, predictor[ZI_ZERO]).lower;
    value[ZIC_PARAMETER_R] = parameters.size;
    value[ZIC_PARAMETER_PROBABILITY] = parameters.chance.lower;
    for (int k = 0; k < kernel->family->extra_predictors; k++)
        value[kernel->family->extras[k].parameter] =
            *zi_extra_parameter(&parameters, ZI_DISPERSION + k);
    for (int32_t k = 0; k < ZI_NATURAL_PARAMETERS; k++)
        if (!zi_kernel_has_parameter(kernel, k))
            value[k] = NAN;
}
