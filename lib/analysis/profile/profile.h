/* What the profiles of fixed and of latent models share. */
#pragma once

#include "result/fit.h"

/* Fills the zeroed `a` for which a user's coefficient is a'x in working coordinates. */
void zi_coefficient_row(const zi_standardisation *basis, int64_t index, double *a);

/* One end, on `side` 1 or -1, for a fit with latent terms. Leaves `*end` alone if there is none. */
zic_status zi_latent_profile_end(const zic_fit *fit, const zic_design *design, int64_t index,
                                 double side, double z, zi_team *team, double *end,
                                 zic_error **error);
