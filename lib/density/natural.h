/* Parameters as users name them, in arrays indexed by ZIC_PARAMETER. */
#pragma once

#include "density/kernel.h"

enum {
    ZI_NATURAL_PARAMETERS = ZIC_PARAMETER_WEIGHT + 1
};

bool zi_kernel_has_parameter(const zi_kernel *kernel, int32_t parameter);

/* The family must still complete them. */
void zi_parameters_from_natural(const zi_family *family, zi_parameters *parameters,
                                const double value[ZI_NATURAL_PARAMETERS]);

/* Fills `value` at the given predictors, with NaN for what the law does not have. */
void zi_kernel_natural(const zi_kernel *kernel, const double predictor[ZI_PREDICTORS],
                       double trials, double value[ZI_NATURAL_PARAMETERS]);
