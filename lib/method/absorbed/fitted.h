#pragma once

#include "method/absorbed/profile.h"

/* Gives a fit that has its estimates the effects at the profile's point, their degrees of freedom
 * and their notes. */
zic_status zi_fit_add_absorbed(zic_fit *fit, const zic_design *design,
                               const zi_profile_likelihood *profile, bool corrected,
                               zic_error **error);
