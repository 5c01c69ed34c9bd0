/* A matrix of counts as it is gathered from a file or a table, lined up with a table of samples. */
#pragma once

#include "analysis/batch/responses.h"
#include "data/table.h"

typedef struct {
    int32_t sample, response;
    double value;
} zi_count_entry;

/* Starts as {source, samples, side}, and ends with zi_count_matrix_finish. */
typedef struct {
    const char *source; /* for messages */
    const zic_table *samples;
    int32_t side; /* ZIC_SAMPLES */
    zi_pool pool; /* which fails if the entries cannot grow */
    int64_t responses, count, capacity;
    zi_count_entry *entries;
    const char *const *names; /* of the responses; may be NULL */
} zi_count_matrix;

void zi_count_matrix_add(zi_count_matrix *matrix, int64_t sample, int64_t response, double value);

/* Frees the matrix, after making responses of it if `status` is ZIC_OK. */
zic_status zi_count_matrix_finish(zi_count_matrix *matrix, zic_status status,
                                  zic_responses **responses, zic_error **error);

/* Whether samples without names run down the rows, given the matrix's size. */
zic_status zi_count_matrix_orient(const zi_count_matrix *matrix, int64_t rows, int64_t columns,
                                  bool *in_rows, zic_error **error);

/* Gathers a table of counts. */
zic_status zi_count_matrix_take_table(zi_count_matrix *matrix, const zic_table *table,
                                      zic_error **error);

/* How well one column of the samples names them among some labels. */
typedef struct {
    int64_t found;       /* 0 too if the column does not tell the samples apart */
    const char *missing; /* the first sample that is not exactly one label; NULL if all are */
    bool identifies;
} zi_sample_match;

/* Sets each sample's place among `count` labels, of which some may be NULL. */
zic_status zi_match_samples(zi_count_matrix *matrix, int64_t column, const char *const *labels,
                            int64_t count, int64_t *places, zi_sample_match *match,
                            zic_error **error);
