/* REML for models whose only latent terms are smooths, and what any method reports of smooths. */
#pragma once

#include "method/method.h"

/* It gives what the Laplace approximation does, without the cost of a sparse matrix for each row.
 * It needs no zi_latent. */
extern const zi_method zi_smooth_method;

/* Whether the terms are all smooths, and small enough for dense matrices. */
bool zi_smooth_method_suits(const zi_blocked_rows *model, const zi_terms *terms, zi_pool *pool);

/* basis_check.c */

/* A block's log-densities at the estimates, with second derivatives. */
typedef const zi_jet *(*zi_fitted_block)(const void *context, int64_t block);

/* Tests whether each basis is large enough, once the smooths are summarised, and adds their notes.
 */
zic_status zi_check_bases(const zi_fitting *fitting, zic_fit *fit, zi_fitted_block fitted,
                          const void *context, zic_error **error);

/* other_methods.c */

/* Summarises and checks any smooths, for a method that has fitting->latent. */
zic_status zi_report_latent_smooths(zi_fitting *fitting, zic_fit *fit, zic_error **error);
