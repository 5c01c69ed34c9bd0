/* How a prediction treats each latent term: kept as fitted, averaged over or set to 0. */
#pragma once

#include "predict/prediction.h"
#include "result/fitted_latent.h"
#include "tabular/result.h"

static inline int64_t zi_fit_term_count(const zic_fit *fit)
{
    return fit->latent ? fit->latent->terms.count : 0;
}

/* The ZIC_GROUPS value, never automatic, that term t takes in a ZIC_USE. */
int32_t zi_term_treatment(const zic_prediction *prediction, int32_t use, int64_t t);

/* Whether any term takes that value. */
bool zi_any_term_is(const zic_prediction *prediction, int32_t use, int32_t treatment);

/* Whether a fixed column belongs to a term that is set to 0, as a smooth's straight line does. The
 * caller checks the pool. */
bool zi_column_is_zeroed(const zic_prediction *prediction, int part, const char *name,
                         zi_pool *pool);

/* Whether a replicate holds the term's effects. It does not if they are 0, or if a prediction wants
 * their average; but the counts of the population are those of new groups. */
bool zi_term_is_drawn(const zic_prediction *prediction, int32_t use, int64_t t);

static inline zi_mapping zi_treatment_mapping(int32_t treatment)
{
    return treatment == ZIC_GROUPS_KNOWN     ? ZI_MAP_FITTED
           : treatment == ZIC_GROUPS_TYPICAL ? ZI_MAP_OMITTED
                                             : ZI_MAP_NEW;
}

/* Adds the notes that say how the terms were treated, and if the rows lack the fit's weights. */
void zi_prediction_add_notes(const zic_prediction *prediction, int32_t use, zic_result *result);
