/* Tests of the quantile residuals. */
#pragma once

#include "check/given_data.h"

/* The test of dispersion alone. Its p-value is NaN where zi_given_data does not apply. */
zic_status zi_test_dispersion(const zic_prediction *prediction, zi_chi_square_test *test,
                              zic_error **error);
