/* Under sampling weights, the ratio of two pseudo-likelihoods is a sum of chi-squares on 1 degree
 * of freedom, weighted by the design effects of the parameters that the larger model adds (Rao and
 * Scott 1984; Lumley and Scott 2014). Satterthwaite's method turns that sum into an F. */
#pragma once

#include "analysis/tests/likelihood_ratio.h"

/* Sets the p-value and reference of a test that has its statistic and df. With `at_boundary`, the
 * smaller model holds one parameter at the end of its range. */
zic_status zi_test_rao_scott(const zic_fit *small, const zic_fit *large, bool at_boundary,
                             zi_ratio_test *test, zic_error **error);
