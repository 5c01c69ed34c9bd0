/* A design: the response, and the columns and offset of each part. */
#ifndef ZICOUNT_DESIGN_H
#define ZICOUNT_DESIGN_H

#include <zicount/core.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What a weight means. */
enum {
    ZIC_WEIGHTS_FREQUENCY = 0, /* the row occurred this many times, which is a whole number */
    ZIC_WEIGHTS_SAMPLING = 1,  /* the inverse of the row's probability of being sampled */
    ZIC_WEIGHTS_FRACTIONAL = 2 /* a frequency that need not be whole */
};

/* The rows that a model is fitted to or predicts. Once its setters have been called, threads may
 * share it. A row with NaN in any of its arrays is incomplete: a fit drops and counts it. */
typedef struct zic_design zic_design;

/* Creates a design on the caller's arrays, in which every part starts as an intercept alone.
 *
 * Every array given to a design is borrowed, not copied: it must stay valid until the design is
 * freed. Element i is at `array[i * stride]`. `response` may be NULL in a design to predict. */
zic_status zic_design_new(int64_t rows, const double *response, int64_t stride, zic_design **design,
                          zic_error **error);

/* Releases a design. */
void zic_design_free(zic_design *design);

/* Replaces a part's columns. Element (i, j) is `matrix[i * row_stride + j * column_stride]`, which
 * covers row-major and column-major storage. No intercept is added: make it the first column.
 * `names` holds one string for each column and is copied; NULL gives x1, x2 and so on. */
zic_status zic_design_set_matrix(zic_design *design, int32_t part, const double *matrix,
                                 int64_t columns, int64_t row_stride, int64_t column_stride,
                                 const char *const *names, zic_error **error);

/* Sets the offset that is added to a part's predictor; NULL removes it. */
zic_status zic_design_set_offset(zic_design *design, int32_t part, const double *offset,
                                 int64_t stride, zic_error **error);

/* Sets non-negative row weights of a ZIC_WEIGHTS kind; NULL removes them. */
zic_status zic_design_set_weights(zic_design *design, int32_t kind, const double *weights,
                                  int64_t stride, zic_error **error);

/* Sets the number of trials of each row, for the binomial family; NULL removes them. */
zic_status zic_design_set_trials(zic_design *design, const double *trials, int64_t stride,
                                 zic_error **error);

/* Adds a grouped latent term, such as (1 + t | id), without effects as yet. Row i belongs to group
 * `groups[i * stride]`, from 0 to `group_count` - 1; a negative index makes the row incomplete.
 * The indices and `name` are copied. `term` receives the term's index. */
zic_status zic_design_add_grouping(zic_design *design, const char *name, const int32_t *groups,
                                   int64_t stride, int64_t group_count, int64_t *term,
                                   zic_error **error);

/* Gives each group of a term one more effect in a part: a slope on `values`, or an intercept if
 * that is NULL. The effects of one term are correlated, across parts too; for independent effects
 * add the grouping twice. `name` is copied, and may be NULL for an intercept. */
zic_status zic_design_add_group_effect(zic_design *design, int64_t term, int32_t part,
                                       const char *name, const double *values, int64_t stride,
                                       zic_error **error);

/* The number of latent terms. */
int64_t zic_design_latent_count(const zic_design *design);

/* The number of rows, incomplete ones included. */
int64_t zic_design_row_count(const zic_design *design);

/* The number of columns of a part. */
int64_t zic_design_column_count(const zic_design *design, int32_t part);

/* The name of one column of a part. */
const char *zic_design_column_name(const zic_design *design, int32_t part, int64_t column);

/* Copies one column of a part, with NaN in incomplete rows. `length` is the number of rows. */
zic_status zic_design_column(const zic_design *design, int32_t part, int64_t column, double *values,
                             int64_t length, zic_error **error);

/* Copies the response, with NaN in incomplete rows. `length` is the number of rows. */
zic_status zic_design_response(const zic_design *design, double *values, int64_t length,
                               zic_error **error);

#ifdef __cplusplus
}
#endif

#endif
