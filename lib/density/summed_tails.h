/* Tails of count families that have no closed form, by summing their probabilities. */
#pragma once

#include "density/family.h"

/* The log of the sum of f(y) from `first` to `last`, in either direction; `last` may be infinite.
 * Any mode must lie near an end. The family's log_pmf must be smooth between whole counts. */
double zi_log_pmf_sum(const zi_scalar_family *family, const zi_parameters *parameters, double first,
                      double last);

/* A family's `log_tails`, where no count exceeds `largest`. */
zi_tails zi_summed_log_tails(const zi_scalar_family *family, const zi_parameters *parameters,
                             double y, double largest);
