/* Wald tests of linear hypotheses, with whatever covariance a fit has. */
#pragma once

#include "analysis/tests/tests.h"
#include "result/fit.h"

/* The joint test that the `count` parameters in `indices` are 0. Aliased ones are skipped; the
 * statistic is NaN if none is left, or if one has no standard error. */
zic_status zi_wald_of_parameters(const zic_fit *fit, const int64_t *indices, int64_t count,
                                 double *statistic, double *df, zic_error **error);

/* zic_fit_test_contrasts, with a name for each row; `names` may be NULL. */
zic_status zi_wald_table(const zic_fit *fit, const double *contrasts, int64_t rows,
                         const double *values, const char *const *names, zic_tests **tests,
                         zic_error **error);

/* The length of the "zero_" or the like that begins `text`, whose part it sets; else 0. */
size_t zi_read_part_prefix(const char *text, int32_t *part);
