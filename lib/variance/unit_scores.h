/* What a fit's sampled units contribute to its score and information, in the fit's loadings. */
#pragma once

#include "result/fit.h"
#include "variance/design_variance.h"

typedef struct {
    zi_survey survey;    /* in a mixed model without clusters, its independent groups become them */
    zi_survey_size size; /* zeros for independent rows */
    double *variance;    /* of the total score, by linearisation */
    /* With smooths: how many of the loadings, and how much of that trace, stand for their prior. */
    double prior_loadings, prior_trace;
    double error_scale[ZI_DESIGN_PARTS]; /* with absorbed factors: as in zi_absorbed */
    /* By unit of the first stage; NULL unless the survey's ZIC_SANDWICH asks for a jackknife. */
    const double *scores;
    double *information;
} zi_unit_scores;

/* Fills all but the survey, which the caller has set. `model` holds the fit's rows. */
zic_status zi_unit_scores_find(zi_unit_scores *units, const zic_fit *fit,
                               const zi_blocked_rows *model, const zic_design *design,
                               zi_team *team, zi_pool *pool, zic_error **error);

/* Whether the survey, once measured, calls for the jackknife. */
bool zi_wants_jackknife(const zi_unit_scores *units, const zic_fit *fit);

/* R' A R, for the n by rank R. NULL if the pool fails. */
double *zi_to_loadings(zi_pool *pool, int64_t n, int64_t rank, const double *a, const double *root);
