/* Vuong's (1989) statistic, over the units that are independent under both models. */
#pragma once

#include "analysis/tests/nesting.h"

/* A fit's log-likelihood, shared out over the design's rows. */
typedef struct {
    const zic_fit *fit;
    double *loglik;  /* weighted, and summing to the fit's; a group's lies on its first row */
    double *weight;  /* the frequency of each row; 0 for those not fitted */
    int64_t *leader; /* the first row of each row's group; NULL if rows are independent */
    int64_t rows;
    const zic_design *design;
} zi_contributions;

zic_status zi_contributions_init(zi_contributions *contributions, zi_fitted model, zi_team *team,
                                 zi_pool *pool, zic_error **error);

typedef struct {
    double units, df;     /* the second is a survey's, and otherwise infinite */
    bool equivalent;      /* no unit's likelihood differs, so there is no statistic */
    double raw, aic, bic; /* positive in favour of the second model; NaN with a single unit */
} zi_vuong;

zic_status zi_vuong_compare(const zi_contributions *first, const zi_contributions *second,
                            zi_vuong *vuong, zic_error **error);
