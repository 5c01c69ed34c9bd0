/* A model: a design's complete rows in the layout that the kernel and BLAS want.
 *
 * Rows are sorted into blocks of zeros, of small counts and of large counts, so that a block takes
 * one path through the kernel. Row i of block b has the slot b * ZI_BLOCK + i. This is the only
 * copy of the design that a fit makes. Once built it is immutable, and needs no design. */
#pragma once

#include "base/team.h"
#include "data/design.h"
#include "density/kernel.h"
#include "likelihood/standardisation.h"
#include "linalg/information.h"
#include "simd/columns.h"

enum {
    ZI_ROWS_BELOW,
    ZI_ROWS_SMALL,
    ZI_ROWS_LARGE,
    ZI_ROW_CLASSES
};

typedef struct {
    int count, row_class;
    double largest, weight; /* the largest count and the sum of weights */
} zi_block;

/* Weighted sums over the rows. */
typedef struct {
    double weight, below, zeros, y, y_squared, trials;
    double offset[ZI_DESIGN_PARTS];
} zi_totals;

/* A factor too wide for dense columns. */
typedef struct {
    int64_t first, width; /* within the part's working coordinates */
    int32_t *codes;       /* by slot; negative for none */
    int64_t values;       /* stored column, or -1 for ones */
} zi_indexed;

typedef struct {
    int64_t columns; /* the first stored dense column; parts with equal columns share them */
    int64_t offset;  /* stored column, or -1 */
    int64_t indexed_count;
    zi_indexed *indexed;
} zi_stored_part;

enum {
    ZI_STORED_Y,
    ZI_STORED_WEIGHT,
    ZI_STORED_FIXED
};

typedef struct {
    zi_pool pool;
    zi_kernel kernel;
    const zi_column_ops *ops;
    zi_standardisation basis;
    zi_stored_part parts[ZI_PREDICTORS];
    const zi_block_pattern *pattern; /* of the information; NULL if it is dense */

    int64_t rows, dropped; /* used, and left out for a missing value */
    double nobs;
    uint64_t digest; /* equal for models of the same rows, counts and weights */
    zi_totals totals;
    bool constant_dispersion;
    int64_t table_size; /* small counts lie below it */

    int64_t block_count, class_start[ZI_ROW_CLASSES + 1];
    zi_block *blocks;
    int64_t *source; /* the design's row, by slot; a block's padding repeats its last row */
    int64_t stored_columns, trials; /* `trials` is a stored column, or -1 */
    double *storage;
} zi_blocked_rows;

/* Which coordinates a model uses. */
enum {
    ZI_COLUMNS_STANDARDISED,
    ZI_COLUMNS_AS_GIVEN,
    /* Standardised for a search that has no prior or penalty on the count part, and no use for the
     * rows' order. Many rows are then dealt across the blocks, and narrow factors stay indexes. */
    ZI_COLUMNS_FOR_SEARCH
};

/* Validates and copies the rows. Sampling weights are scaled to mean 1, and padding has weight 0.
 * Free the model even after a failure. */
zic_status zi_blocked_rows_init(zi_blocked_rows *model, const zi_response_distribution *law,
                                const zic_design *design, int basis, zi_team *team,
                                zic_error **error);

void zi_blocked_rows_free(zi_blocked_rows *model);

/* Refuses a distribution whose parts the rows could not tell apart, whatever their responses. */
zic_status zi_check_identified(const zi_kernel *kernel, const zi_totals *totals, zic_error **error);

static inline double *zi_blocked_rows_column(const zi_blocked_rows *model, int64_t block,
                                             int64_t column)
{
    return model->storage + (block * model->stored_columns + column) * ZI_STRIDE;
}

/* Blocks in a task: enough work to be worth a thread. */
enum {
    ZI_TASK_BLOCKS = 16
};

static inline int64_t zi_blocked_rows_tasks(const zi_blocked_rows *model)
{
    return (model->block_count + ZI_TASK_BLOCKS - 1) / ZI_TASK_BLOCKS;
}

#define ZI_FOR_TASK_BLOCKS(b, model, task)                                                         \
    for (int64_t b = (task)*ZI_TASK_BLOCKS;                                                        \
         (b) < zi_min(((task) + 1) * ZI_TASK_BLOCKS, (model)->block_count); (b)++)

/* The design's part behind a predictor. */
static inline const zi_design_part *zi_predictor_part(const zic_design *design, int predictor)
{
    return predictor >= ZI_SHAPE ? &zi_intercept_part : &design->parts[predictor];
}

/* The pattern of the information over the predictors from `first` to below `end`. NULL if it is
 * dense, or if the pool fails. */
const zi_block_pattern *zi_blocked_rows_pattern(const zi_blocked_rows *model, int first, int end,
                                                zi_pool *pool);

/* Validates a design's responses and weights, and gives the digest that its model would have. */
zic_status zi_design_digest(const zic_design *design, const zi_kernel *kernel, zi_team *team,
                            uint64_t *digest, zic_error **error);

/* The name of a shape predictor's one parameter. */
static inline const char *zi_shape_name(int predictor)
{
    return predictor == ZI_SHAPE ? "(Shape)" : "(Second shape)";
}

/* Refuses a model that could not be fitted in memory, with an information of this pattern. */
zic_status zi_require_information_memory(const zi_blocked_rows *model,
                                         const zi_block_pattern *pattern, zic_error **error);

/* The number of factors that a design absorbs in the parts that the kernel uses. */
int64_t zi_absorbed_count(const zic_design *design, const zi_kernel *kernel);

/* Fails if there are any, as zi_blocked_rows_init does. `what` begins the message. */
zic_status zi_refuse_absorbed(const zic_design *design, const zi_kernel *kernel, const char *what,
                              zic_error **error);

/* The steps of zi_blocked_rows_init. The first ends with the second. */
zic_status zi_blocked_rows_start(zi_blocked_rows *model, const zi_response_distribution *law,
                                 const zic_design *design, zi_team *team, zic_error **error);
zic_status zi_blocked_rows_sort_rows(zi_blocked_rows *model, const zic_design *design,
                                     zi_team *team, zic_error **error);
/* Whether neighbouring rows are more alike than distant ones, in a design of many rows. */
bool zi_design_looks_sorted(const zic_design *design);
/* Makes each block a sample of its class from all over the design, however that was sorted. */
zic_status zi_blocked_rows_deal(zi_blocked_rows *model, zic_error **error);
/* How columns are stored, as bits. */
enum {
    ZI_STORE_STANDARDISED = 1,
    ZI_STORE_SHARED = 2,         /* parts with equal columns keep one copy */
    ZI_STORE_CENTRED_SLOPES = 4, /* a wide factor's slopes are centred, where it has levels too */
    ZI_STORE_DENSE = 8,          /* no factor stays an index */
    ZI_STORE_NARROW_INDEXES = 16 /* even a factor of few levels does */
};
zic_status zi_blocked_rows_store_columns(zi_blocked_rows *model, const zic_design *design,
                                         unsigned storing, zi_team *team, zic_error **error);
/* Ties the slopes of `slopes` to the intercepts of the same levels, as centring their values at
 * `shift` requires. False if the part lacks those, or the pool fails. */
bool zi_blocked_rows_tie_slopes(zi_blocked_rows *model, int predictor, const zi_indexed *slopes,
                                double shift);
/* Whether an aliased coefficient is tied to one that is not, and so would not stay at 0. */
bool zi_blocked_rows_ties_aliased(const zi_blocked_rows *model, int predictor);
/* Finds aliased columns and orthogonalises nearly collinear ones. If a ZI_STORE choice stands in
 * the way, it stops and sets that bit of `*obstacles`. */
zic_status zi_blocked_rows_condition(zi_blocked_rows *model, unsigned *obstacles, zi_team *team,
                                     zic_error **error);
