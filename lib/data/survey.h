/* How a design's rows were sampled. */
#pragma once

#include "data/design.h"

#include <zicount/survey.h>

enum {
    ZI_MOST_STAGES = 6
};

/* Units that were drawn within parents: the strata, or the units of the stage before. */
typedef struct {
    int64_t count, parent_count;
    const int32_t *of_row;     /* negative where the unit or its parent is missing */
    const int32_t *parent;     /* by unit */
    const int32_t *drawn;      /* by parent: its number of units */
    const double *fraction;    /* by parent: the share of its population that they are */
    bool of_rows;              /* each row is a unit */
    const double *populations; /* by row, as given; NULL for draws with replacement */
} zi_stage;

typedef struct zi_survey {
    zi_stage strata; /* as units of one parent; without `of_row` if there are none */
    int stage_count; /* those that add to the variance */
    bool is_first_stage_stated;
    zi_stage stages[ZI_MOST_STAGES];
    int weighted_levels;                /* of a mixed model's groups, from the outermost */
    const double *const *group_weights; /* by such a level and row; NULL if there is none */
    int32_t scaling, sandwich;
} zi_survey;

/* Whether a row is one observation that counts by its weight. Otherwise it is as many observations
 * as its weight says. */
static inline bool zi_design_is_sampled(const zic_design *design)
{
    return design->weight_kind == ZIC_WEIGHTS_SAMPLING;
}

/* The design's, or that of independent rows. */
static inline const zi_survey *zi_design_survey(const zic_design *design)
{
    static const zi_survey none;
    return design->survey ? design->survey : &none;
}

/* Makes `clusters` a survey's only stage, within its strata and with its first populations. */
zic_status zi_survey_set_clusters(zi_survey *survey, int64_t rows, const int32_t *clusters,
                                  zi_pool *pool, zic_error **error);
