/* The work that a frame does on its rows, kept so that it can be done again on other values.
 *
 * A frame with a tape has one row. Each of its columns has a number and one level, whose label is
 * NULL where the number stands for it. The caller rewrites these and plays the tape, which brings
 * the design up to date. So a loop over a frame's rows must be a step, run by ZI_FRAME_RUN. */
#pragma once

#include "data/formula/frame.h"

/* It must write all of its results, and must keep nothing that it takes from the frame's pool. */
typedef zic_status (*zi_step)(zi_frame *frame, const void *operands);

/* Starts as {{pool}}. */
typedef struct zi_tape {
    zi_dictionary numeric; /* the columns that are read as numbers */
    int64_t count;
    struct zi_taped_step *steps;
} zi_tape;

/* Runs a step, and copies it to the frame's tape if there is one. */
zic_status zi_frame_run(zi_frame *frame, zi_step step, const void *operands, size_t size);

/* The same, with the members of the operands' struct. */
#define ZI_FRAME_RUN(frame, step, type, ...)                                                       \
    zi_frame_run((frame), (step), &(type){__VA_ARGS__}, sizeof(type))

/* As zi_recipe_apply, for a table of one row that is missing. The design must outlive the tape. */
zic_status zi_tape_record(zi_tape *tape, zi_recipe *recipe, const zic_table *table,
                          zic_design **design, zic_error **error);

/* Runs the steps again, for a row that is in use. The design may then point into `scratch`. */
zic_status zi_tape_play(const zi_tape *tape, zi_pool *scratch, zic_error **error);

/* taped_levels.c: what stands in for the listing of a column's levels, which a tape cannot do. */

/* The one level of a number that changes. The caller checks the pool. */
zi_levels zi_taped_level(zi_frame *frame, const double *number);

/* The fitted levels, with the row's among them. In the latent role a last level follows, which is
 * whichever unseen one the row has. */
zic_status zi_taped_recall(zi_frame *frame, const zi_levels *known, const zi_levels *source,
                           int32_t time_unit, zi_role role, zi_levels *levels);

/* Sets *target to whether a column is at one of `count` levels, from `level` on. */
zic_status zi_taped_match(zi_frame *frame, const zi_column *column, const zi_node *level,
                          int64_t count, double *target);

/* values.c: fails for a row whose level of a fixed factor was not fitted. */
zic_status zi_frame_refuse_level(const zi_frame *frame, int64_t row, const char *name,
                                 const char *label);
