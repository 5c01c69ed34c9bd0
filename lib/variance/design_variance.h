/* The variance of a total under a survey's design (Särndal, Swensson and Wretman 1992, chapter 4).
 * With t the totals of the n units that were drawn from one parent, a fraction f of it, each stage
 * adds
 *
 *     F (1 - f) n / (n - 1) sum (t - mean t) (t - mean t)',
 *
 * where F is the product of the fractions of the stages above. A unit that was drawn alone adds
 * F (1 - f) t t', which errs on the large side. */
#pragma once

#include "data/survey.h"
#include "likelihood/blocked_rows.h"

/* Fills the k by k `variance`, from the k totals of each unit of the last stage. Returns those of
 * the first stage's units, which may be the same array, or NULL if the pool fails. */
const double *zi_survey_variance(const zi_survey *survey, int64_t k, const double *totals,
                                 zi_pool *pool, double *variance);

/* The same from the k weighted scores of each of a design's rows, which are 0 in rows that were not
 * fitted. Without stages it is the sum of their outer products. */
zic_status zi_survey_variance_of_rows(const zic_design *design, int64_t k, const double *scores,
                                      double *variance, zic_error **error);

/* (1 - f) n / (n - 1) for a parent. */
double zi_stage_multiplier(const zi_stage *stage, int32_t parent);

/* The k sums over each parent's units; NULL if the pool fails. */
double *zi_stage_sum_by_parent(const zi_stage *stage, int64_t k, const double *totals,
                               zi_pool *pool);

/* The first stage's units and strata that hold fitted rows, and those strata with one unit. */
typedef struct {
    int64_t clusters, strata, lonely;
} zi_survey_size;

/* Fails if a fitted row lacks a stratum or a cluster. The survey must have a stage. */
zic_status zi_survey_measure(const zi_survey *survey, const zi_blocked_rows *model,
                             zi_survey_size *size, zic_error **error);
