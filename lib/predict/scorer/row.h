/* A design of one row, which follows the values that a caller gives to the formula's variables. */
#pragma once

#include "data/formula/tape.h"
#include "predict/inputs.h"
#include "result/fit.h"

/* One column of the row's table. */
typedef struct {
    const char *name;
    int32_t time_unit; /* as in a zi_column */
    bool numeric;      /* the formula reads it as a number */
    bool gives_trials;
    const char *if_missing; /* a label that then stands for it; may be NULL */
    /* Its value. The code is negative if that is missing. */
    double number;
    const char *label;
    int32_t code;
} zi_row_variable;

typedef struct {
    zi_pool scratch; /* for one row's work; the caller may use it too */
    int64_t count;
    zi_row_variable **variables;
    zi_inputs inputs;
    const zic_fit *fit;       /* as zi_fit_for_single_rows leaves it */
    const zic_design *design; /* adapted to the fit */
    uint8_t incomplete;       /* the design's mark, which the caller may set */
    zi_tape tape;
} zi_scored_row;

/* Starts a row that is incomplete. It must not move, and lives as long as `pool` and the fit. */
zic_status zi_scored_row_init(zi_scored_row *row, const zic_fit *fit, zi_pool *pool,
                              zic_error **error);

/* Sets a variable as zic_scorer_score describes. The label is borrowed. */
zic_status zi_row_variable_set(zi_row_variable *variable, double number, const char *label,
                               zic_error **error);

/* Brings the design up to date. A missing variable stands at 1, or at its first level. */
zic_status zi_scored_row_update(zi_scored_row *row, zic_error **error);

/* The message of a failure in this row, without the row's number. */
const char *zi_scored_row_reason(const zic_error *error);
