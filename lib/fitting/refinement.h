/* Fits again with finer knots or a finer mesh, for as long as the estimates call for that. */
#pragma once

#include "method/method.h"

/* Makes one fit, with the terms as they are stated. */
typedef zic_status (*zi_fit_builder)(zi_fitting fitting, const zic_spec *spec, zic_fit **fit,
                                     zic_error **error);

/* For a `posterior`, the terms are refined by fits of the Laplace approximation. */
zic_status zi_fit_with_refinement(zi_fit_builder build, zi_fitting fitting, bool posterior,
                                  const zic_spec *spec, zic_fit **fit, zic_error **error);
