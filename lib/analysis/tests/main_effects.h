/* Type II and III tests of a term that an interaction contains. Both fill a row of a table. */
#pragma once

#include "analysis/tests/term_subsets.h"
#include "analysis/tests/tests.h"

/* The Wald test of `term`, of a ZIC_SUMS type. It is NaN where the rows do not determine it. */
zic_status zi_test_main_effect_by_wald(const zic_fit *fit, const zi_selection *selection,
                                       int64_t term, int32_t type, zi_test *test,
                                       zic_error **error);

/* The Type II likelihood ratio: of `term`, in the model without the terms that contain it. */
zic_status zi_test_main_effect_by_ratio(const zic_fit *fit, const zi_selection *selection,
                                        int64_t term, uint64_t seed, zi_team *team, zi_test *test,
                                        zic_error **error);
