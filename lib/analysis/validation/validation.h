/* The scores of a cross-validation, and their tables. */
#pragma once

#include "analysis/validation/folds.h"
#include "result/fit.h"
#include "tabular/result.h"

typedef struct {
    const zic_fit *fit;
    const zic_design *design;
    double *loglik; /* by row: the mean over its copies; NaN where a refit cannot predict it */
    int64_t unconverged;
} zi_validated_model;

typedef struct {
    zi_folds folds;
    int64_t count;
    zi_validated_model *models;
} zi_validation;

/* Whether there is a row that every model can predict. */
bool zi_validation_has_scores(const zi_validation *validation);

/* The two tables of zic_cross_validate. A failure stays in the result. */
zic_result *zi_validation_summary(const zi_validation *validation);
zic_result *zi_validation_pointwise(const zi_validation *validation);
