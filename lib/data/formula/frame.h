/* A recipe at work on a table: the values of its variables, and the terms made of them. */
#pragma once

#include "data/derive.h"
#include "data/formula/expansion.h"
#include "data/formula/memory.h"
#include "data/table.h"

/* A factor if its levels have codes, and otherwise `width` numeric columns. In the fixed role the
 * codes count from -1, so that they are treatment contrasts as they stand. */
typedef struct zi_value {
    zi_levels levels;
    int64_t width;
    const double *const *columns;
    bool numbered;                     /* its columns' names end in 1, 2 and so on */
    const char *const *suffixes;       /* or in these, if not NULL */
    const struct zi_value *contrasts;  /* a factor's columns, if not its levels' indicators */
    const zi_latent_statement *smooth; /* the rest of a smooth, whose fixed columns these are */
} zi_value;

/* One part of the formula, with its fixed terms as columns. */
typedef struct {
    zi_expansion expansion;
    int64_t fixed_count;
    const zi_fixed_term *fixed;
} zi_frame_part;

typedef struct zi_frame {
    zi_pool *pool; /* the design's */
    zi_recipe *recipe;
    const zic_table *table;
    int64_t rows;
    /* While the recipe learns: the reference level of each column that has one. Otherwise NULL. */
    const zi_registry *references;
    zi_vector frequencies;
    uint8_t *incomplete; /* may be NULL */
    const uint8_t *idle; /* complete rows that no fit uses; may be NULL */
    /* A derived frame takes from its parent whatever does not use the replaced column. */
    const struct zi_frame *parent;
    const zi_column *replaced;
    bool in_trend; /* a trend is being read, whose times follow the replaced column too */
    zi_registry values[ZI_ROLES], blocks;
    zi_frame_part parts[ZI_DESIGN_PARTS];
    struct zi_tape *tape; /* keeps its work on the rows, as tape.h describes; may be NULL */
    zic_error **error;    /* only while it is built */
} zi_frame;

#define ZI_FRAME_FAIL(frame, node, ...)                                                            \
    ZI_FAIL_AT((frame)->recipe->syntax.text, (node)->position, (frame)->error, __VA_ARGS__)

#define ZI_FRAME_STATUS(frame) ZI_POOL_STATUS((frame)->pool, (frame)->error)

static inline bool zi_frame_uses_row(const zi_frame *frame, int64_t row)
{
    return !(frame->incomplete && frame->incomplete[row]) && !(frame->idle && frame->idle[row]);
}

/* frame.c */

/* The column that a name in the formula stands for, or NULL if it is a constant such as pi. */
zic_status zi_frame_column(const zi_frame *frame, const zi_node *name, zi_role role,
                           const zi_column **column);

/* Marks the rows in which a column is missing, which may not be all while the recipe learns. */
zic_status zi_frame_drop_missing(zi_frame *frame, const zi_column *column);

/* A column of a node that new rows lack. NULL if there is none, and while the recipe learns. */
const char *zi_frame_find_absent(const zi_frame *frame, const zi_node *node);

/* Marks one row as incomplete. */
zic_status zi_frame_drop_row(zi_frame *frame, int64_t row);

/* Matches a call's arguments, by keyword and then by position, to a NULL-ended list of names, of
 * which the first `required` must be given. */
zic_status zi_frame_arguments(const zi_frame *frame, const zi_node *call, const char *const *names,
                              int required, const zi_node **arguments);

/* evaluate.c */

typedef struct {
    zi_vector vector; /* with stride 0 for a constant */
    double *owned;    /* its storage, if nothing else refers to it */
    bool logical;
    bool finite; /* known to be so in every row */
} zi_numbers;

zic_status zi_frame_evaluate(zi_frame *frame, const zi_node *node, zi_role role,
                             zi_numbers *numbers);

/* Gives numbers a stride of 1. */
zic_status zi_frame_spread(zi_frame *frame, zi_numbers *numbers);

/* Evaluates to one value for each row, and fails if that is not finite in a row that is used. */
zic_status zi_frame_numbers(zi_frame *frame, const zi_node *node, zi_role role,
                            zi_numbers *numbers);

/* The value of an argument that must be a constant, or `absent` if the node is NULL. */
zic_status zi_frame_constant(zi_frame *frame, const zi_node *node, double absent, double *value);

/* learnt.c: functions whose constants come from the fitted rows. */

/* Stores a call's constants while the recipe learns, and otherwise reads them. */
zic_status zi_frame_keep(zi_frame *frame, const zi_node *call, double *constants, int64_t count);

/* Makes a value of `width` columns of zeros, numbered if several. The caller checks the pool. */
double **zi_frame_new_columns(zi_frame *frame, int64_t width, zi_value *value);

zic_status zi_frame_scale(zi_frame *frame, const zi_node *call, zi_role role, zi_numbers *numbers);

/* mean(), sd(), min() or max(). */
zic_status zi_frame_summary(zi_frame *frame, const zi_node *call, zi_role role,
                            zi_numbers *numbers);

zic_status zi_frame_poly(zi_frame *frame, const zi_node *call, zi_value *value);

/* values.c */

/* The column that is a factor's whole content, as in factor(x), or NULL. */
const zi_node *zi_factor_source(const zi_node *node);

/* A variable's value, which is computed once. With `as_levels` it is a factor whatever it holds. */
zic_status zi_frame_value(zi_frame *frame, const zi_node *node, zi_role role, bool as_levels,
                          const zi_value **value);

/* The levels of a grouping such as a:b. */
zic_status zi_frame_grouping(zi_frame *frame, const zi_expansion *expansion, const zi_product *term,
                             zi_levels *levels);

/* columns.c */

/* Makes the columns of a part's intercept and fixed terms. */
zic_status zi_frame_columns(zi_frame *frame, zi_frame_part *part, zi_design_part *columns);

/* absorbed.c */

bool zi_expansion_absorbs(const zi_expansion *expansion);

/* Gives a part the factors of its fe() terms. */
zic_status zi_frame_absorbed(zi_frame *frame, const zi_expansion *expansion, zi_design_part *part);

/* latent.c */

/* Gives a design the latent terms of all the frame's parts. */
zic_status zi_frame_latent(zi_frame *frame, zic_design *design);

/* build.c */

/* Builds a design from a frame that has only its recipe and table, and as needed its references,
 * or its replaced column with the design of its parent. `owned` holds what the frame points to,
 * and passes to the design. */
zic_status zi_frame_build(const zi_frame *start, const zic_design *parent, zi_pool *owned,
                          zic_design **design);
