/* What a fit's sampled units contribute to its score and information, in the fit's loadings. */
#pragma once

#include "result/fit.h"
#include "variance/design_variance.h"

typedef struct {
    zi_survey survey;    /* in a mixed model without clusters, its independent groups become them */
    zi_survey_size size; /* zeros for independent rows */
    double *variance;    /* of the total score, by linearisation */
    double prior_share;  /* of its trace, what stands for the smooths' prior and not for scores */
    /* By unit of the first stage; NULL unless the survey's ZIC_SANDWICH asks for a jackknife. */
    const double *scores;
    double *information;
} zi_unit_scores;

/* Fills all but the survey, which the caller has set. `model` holds the fit's rows. */
zic_status zi_unit_scores_find(zi_unit_scores *units, const zic_fit *fit,
                               const zi_blocked_rows *model, const zic_design *design,
                               zi_team *team, zi_pool *pool, zic_error **error);
