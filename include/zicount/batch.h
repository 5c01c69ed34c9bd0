/* Many responses against one design, as single-cell and microbiome studies have. */
#ifndef ZICOUNT_BATCH_H
#define ZICOUNT_BATCH_H

#include <zicount/table.h>
#include <zicount/tests.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A matrix of counts: a row for each row of a design, and a column for each response. NaN is a
 * missing count, which drops that row for that response alone. Threads may share it. */
typedef struct zic_responses zic_responses;

/* Borrows a dense matrix, which must stay valid until the handle is freed. Row i of response j is
 * `matrix[i * row_stride + j * response_stride]`. */
zic_status zic_responses_from_dense(int64_t rows, int64_t count, const double *matrix,
                                    int64_t row_stride, int64_t response_stride,
                                    zic_responses **responses, zic_error **error);

/* What the runs of a compressed sparse matrix are. */
enum {
    ZIC_SPARSE_BY_RESPONSE = 0, /* each run is a response, and its indices are rows */
    ZIC_SPARSE_BY_ROW = 1       /* each run is a row, such as a cell; its indices are responses */
};

/* Takes a compressed sparse matrix in a ZIC_SPARSE `layout`. Run k has the `indices` and `values`
 * from `starts[k]` to just before `starts[k + 1]`, in any order; repeated indices add up. Both
 * arrays have `length` elements, and may be NULL if that is 0. By response all three arrays are
 * borrowed until the handle is freed; by row they are copied. */
zic_status zic_responses_from_sparse(int64_t rows, int64_t count, int32_t layout,
                                     const int64_t *starts, const int32_t *indices,
                                     const double *values, int64_t length,
                                     zic_responses **responses, zic_error **error);

/* Where the samples lie in a file or table of counts. */
enum {
    /* Matched by name, if a column of the samples holds the labels of the rows or columns; else in
     * order, along the side that has their number. */
    ZIC_SAMPLES_AUTO = 0,
    ZIC_SAMPLES_ROWS = 1, /* these two take them in order */
    ZIC_SAMPLES_COLUMNS = 2
};

/* Copies a table of counts, with the names of its responses, in the order of the rows of `samples`.
 * `side` is a ZIC_SAMPLES value. */
zic_status zic_responses_from_table(const zic_table *counts, const zic_table *samples, int32_t side,
                                    zic_responses **responses, zic_error **error);

/* The same from delimited text or Matrix Market, either of which gzip may have compressed, or from
 * a folder of 10x Genomics. `options` may be NULL. */
zic_status zic_responses_read(const char *path, const zic_csv_options *options,
                              const zic_table *samples, int32_t side, zic_responses **responses,
                              zic_error **error);

/* Copies a name for each response, which the operation "batch" then reports. */
zic_status zic_responses_set_names(zic_responses *responses, const char *const *names,
                                   int64_t length, zic_error **error);

/* The same from a file with a name on each line, before any tab. */
zic_status zic_responses_read_names(zic_responses *responses, const char *path, zic_error **error);

/* Releases the responses. */
void zic_responses_free(zic_responses *responses);

/* Measures of a row's library size, for an offset. */
enum {
    ZIC_LIBRARY_TOTAL = 0, /* its total over the responses */
    /* That total times the trimmed mean of its ratios to a reference row (Robinson and Oshlack
     * 2010), which a few abundant responses that differ between rows do not move. */
    ZIC_LIBRARY_TMM = 1
};

/* Each row's library size, by a ZIC_LIBRARY `method`. `length` is the number of rows. */
zic_status zic_responses_library_sizes(const zic_responses *responses, int32_t method,
                                       double *sizes, int64_t length, zic_error **error);

/* The fits of many responses. It is immutable, and outlives what it was made from. */
typedef struct zic_batch zic_batch;

/* Fits each response as zic_fit_new would, in place of the design's own, on the spec's threads.
 *
 * Unless `term` is NULL, the term with that label (for a design on arrays, the column with that
 * name) is tested by a ZIC_TERMS `method`, in `part` or, for ZIC_PART_ANY, in all that have it
 * jointly. ZIC_TERMS_AUTO is the likelihood ratio where rows and groups are many, and otherwise an
 * F-test, for overdispersed counts one whose variances are shrunk across the responses.
 *
 * A response that cannot be fitted has its own status and NaN results; only if none can be
 * does the call fail, with the first one's error. */
zic_status zic_batch_new(const zic_spec *spec, const zic_design *design,
                         const zic_responses *responses, const char *term, int32_t part,
                         int32_t method, zic_batch **batch, zic_error **error);

/* Releases a batch. */
void zic_batch_free(zic_batch *batch);

/* The number of responses. */
int64_t zic_batch_count(const zic_batch *batch);

/* A response's ZIC_OUTCOME, or -1 if it could not be fitted. */
int32_t zic_batch_outcome(const zic_batch *batch, int64_t index);

/* Lends the reason why a response could not be fitted; NULL if it was. */
const zic_error *zic_batch_error(const zic_batch *batch, int64_t index);

/* The number of parameters of each response. */
int64_t zic_batch_parameter_count(const zic_batch *batch);

/* A parameter's name, which is unique within its part. */
const char *zic_batch_parameter_name(const zic_batch *batch, int64_t index);

/* A parameter's ZIC_PART. */
int32_t zic_batch_parameter_part(const zic_batch *batch, int64_t index);

/* Copies a ZIC_VALUES vector of each response, one response after another. `length` is the number
 * of responses times the number of parameters. */
zic_status zic_batch_values(const zic_batch *batch, int32_t kind, double *values, int64_t length,
                            zic_error **error);

/* Copies the ZIC_FLAG of each parameter, laid out in the same way. */
zic_status zic_batch_flags(const zic_batch *batch, int32_t *flags, int64_t length,
                           zic_error **error);

/* Copies a ZIC_STATISTIC of each response. `length` is the number of responses. */
zic_status zic_batch_statistics(const zic_batch *batch, int32_t statistic, double *values,
                                int64_t length, zic_error **error);

/* Copies each response's test of the term: its statistic on the scale of chi-square, degrees of
 * freedom, p-value and Benjamini and Hochberg's (1995) adjusted p-value. Any of the arrays may be
 * NULL. A response has NaN, and is left out of the adjustment, if all its counts are 0, if a fit
 * that the test needs did not converge or, for a Wald test, if a tested coefficient has no standard
 * error. `length` is the number of responses. */
zic_status zic_batch_tests(const zic_batch *batch, double *statistic, double *df, double *p,
                           double *adjusted_p, int64_t length, zic_error **error);

/* Copies each test's residual degrees of freedom. The p-value is that of F = statistic / df on
 * these, which are infinite for a chi-square test. */
zic_status zic_batch_residual_df(const zic_batch *batch, double *df, int64_t length,
                                 zic_error **error);

/* A sentence on how the tests allowed for a small sample; NULL if they had no need to. */
const char *zic_batch_note(const zic_batch *batch);

#ifdef __cplusplus
}
#endif

#endif
