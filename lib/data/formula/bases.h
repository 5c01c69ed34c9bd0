/* Variables that stand for several columns or for intervals, and the constants that define them. */
#pragma once

#include "data/formula/frame.h"

/* sequence.c */

typedef struct {
    int64_t count;
    double *at;
} zi_sequence;

/* The numbers of an argument such as 3, c(1, 2), seq(0, 9, by = 3) or quantile(x, c(0.1, 0.9)).
 * Only while the recipe learns. */
zic_status zi_frame_sequence(zi_frame *frame, const zi_node *node, zi_sequence *sequence);

/* Replaces probabilities by R's default quantiles of the fitted values from `least` to `most`. */
zic_status zi_frame_quantiles(zi_frame *frame, const double *x, double least, double most,
                              zi_sequence *probabilities);

/* The least and the greatest fitted value. */
void zi_frame_range(const zi_frame *frame, const double *x, double range[2]);

void zi_sequence_sort(zi_sequence *sequence);

/* Stores a call's ascending numbers while the recipe learns, and otherwise reads them. They number
 * at least two. */
zic_status zi_frame_keep_sequence(zi_frame *frame, const zi_node *call, zi_sequence *sequence);

/* A constant argument that must be a whole number from `least` to `most`, if it is given. */
zic_status zi_frame_whole_number(zi_frame *frame, const zi_node *node, const char *name,
                                 int64_t least, int64_t most, int64_t *value);

/* splines.c */

/* ns() or bs(). */
zic_status zi_frame_spline(zi_frame *frame, const zi_node *call, zi_value *value);

/* cut.c */

/* The intervals of cut(), and that of each row. */
zic_status zi_frame_cut(zi_frame *frame, const zi_node *call, zi_role role, zi_levels *levels);

/* contrasts.c */

/* Gives a fixed factor the columns of the contrasts that C() or ordered() asks for, if any. */
zic_status zi_frame_contrasts(zi_frame *frame, const zi_node *node, zi_value *factor);

/* smooth.c */

static inline bool zi_node_is_smooth(const zi_node *node)
{
    return zi_node_is_call(node, "s") || zi_node_is_call(node, "te");
}

/* The fixed columns of s() or te(). */
zic_status zi_frame_smooth(zi_frame *frame, const zi_node *call, zi_value *value);

/* The latent statement that goes with a fixed term. Its label is NULL unless that is a smooth. */
zic_status zi_frame_state_smooth(zi_frame *frame, int32_t part, const zi_fixed_term *term,
                                 zi_latent_statement *statement);
