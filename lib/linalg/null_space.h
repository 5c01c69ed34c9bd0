/* The directions that linear constraints leave free. */
#pragma once

#include "base/error.h"

/* Fills the n by n - m `basis` with orthonormal columns Z such that C' Z = 0, for the n by m
 * `constraints` C of full rank. They are the last columns of Q in Householder's C = Q R. */
zic_status zi_null_space(int64_t n, int64_t m, const double *constraints, double *basis,
                         zic_error **error);
