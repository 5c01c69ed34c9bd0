/* The determinant where nested groups stand for copies of themselves (latent/group_weights.h).
 *
 * Let H_m be the part of H among the effects of levels up to m, which has a block for each group of
 * level m. If such a group has d more copies than the one around it, then log det H gains d times
 * the log determinant of that block, and the covariance d times its inverse. */
#pragma once

#include "method/laplace/laplace.h"

/* Both follow a factorisation of H. The first is for zi_copies_add_shares, and the second adds to
 * laplace->covariance. They do nothing where there are no copies. */
zic_status zi_copies_find_shares(zi_laplace *laplace, zic_error **error);
zic_status zi_copies_add_covariance(zi_laplace *laplace, zic_error **error);

/* Adds what the further copies give to zi_laplace_shares. */
void zi_copies_add_shares(const zi_laplace *laplace, double *shares);
