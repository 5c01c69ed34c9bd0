/* Sorting numbers in about linear time. */
#pragma once

#include "base/error.h"

/* Puts finite numbers in ascending order. */
zic_status zi_sort_numbers(double *values, int64_t count, zic_error **error);
