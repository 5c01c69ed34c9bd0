#include "density/natural.h"

#include <math.h>

const char *zic_distribution_parameter_name(int32_t parameter)
{
    static const char *const names[ZI_NATURAL_PARAMETERS] = {
        "mean", "theta", "shape", "trials", "pi", "r", "probability"};
    return parameter >= 0 && parameter < ZI_NATURAL_PARAMETERS ? names[parameter] : NULL;
}

const char *zic_family_dispersion(int32_t family)
{
    const zi_family *found = zi_family_find(family, ZI_ISA_BASELINE);
    return found ? found->dispersion : NULL;
}

bool zi_kernel_has_parameter(const zi_kernel *kernel, int32_t parameter)
{
    const bool needed[ZI_NATURAL_PARAMETERS] = {
        [ZIC_PARAMETER_MEAN] = true,
        [ZIC_PARAMETER_THETA] = kernel->uses[ZI_DISPERSION],
        [ZIC_PARAMETER_SHAPE] = kernel->uses[ZI_SHAPE],
        [ZIC_PARAMETER_TRIALS] = kernel->family->needs_trials,
        [ZIC_PARAMETER_PI] = kernel->uses[ZI_ZERO],
    };
    return needed[parameter] || parameter == kernel->family->alternative;
}

void zi_parameters_from_natural(zi_parameters *parameters,
                                const double value[ZI_NATURAL_PARAMETERS])
{
    double p = value[ZIC_PARAMETER_PROBABILITY];
    *parameters = (zi_parameters){.mean = value[ZIC_PARAMETER_MEAN],
                                  .theta = value[ZIC_PARAMETER_THETA],
                                  .shape = value[ZIC_PARAMETER_SHAPE],
                                  .trials = value[ZIC_PARAMETER_TRIALS],
                                  .size = value[ZIC_PARAMETER_R],
                                  .chance = {p, 1 - p}};
}

void zi_kernel_natural(const zi_kernel *kernel, const double predictor[ZI_PREDICTORS],
                       double trials, double value[ZI_NATURAL_PARAMETERS])
{
    zi_parameters parameters = zi_family_parameters(kernel->family, predictor, trials);
    value[ZIC_PARAMETER_MEAN] = parameters.mean;
    value[ZIC_PARAMETER_THETA] = parameters.theta;
    value[ZIC_PARAMETER_SHAPE] = parameters.shape;
    value[ZIC_PARAMETER_TRIALS] = parameters.trials;
    value[ZIC_PARAMETER_PI] = zi_link_probability(kernel->law.link, predictor[ZI_ZERO]).lower;
    value[ZIC_PARAMETER_R] = parameters.size;
    value[ZIC_PARAMETER_PROBABILITY] = parameters.chance.lower;
    for (int32_t k = 0; k < ZI_NATURAL_PARAMETERS; k++)
        if (!zi_kernel_has_parameter(kernel, k))
            value[k] = NAN;
}
