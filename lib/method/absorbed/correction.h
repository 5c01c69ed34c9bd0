/* The default estimator's correction for few rows to a level: the maximum of the modified profile
 * likelihood of adjustment.h, where that differs from the plain one by enough to matter. */
#pragma once

#include "method/absorbed/profile.h"
#include "method/ml/maximum.h"

/* `maximum` holds the plain maximum, and the profile stands there. Both may move. */
zic_status zi_correct_for_levels(zi_profile_likelihood *profile, const zic_spec *spec, bool sampled,
                                 zi_maximum *maximum, bool *corrected, zic_error **error);
