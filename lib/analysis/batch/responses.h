/* The inside of a matrix of responses. */
#pragma once

#include "base/pool.h"

#include <zicount/batch.h>

struct zic_responses {
    zi_pool pool;
    int64_t rows, count;
    const double *values;
    int64_t row_stride, response_stride; /* if dense */
    const int64_t *starts;               /* by response; NULL if dense */
    const int32_t *indices;
    const char *const *names; /* may be NULL, as may each */
};

/* A matrix without values. */
zic_status zi_responses_new(int64_t rows, int64_t count, zic_responses **responses,
                            zic_error **error);

/* Fills `y` with one count for each row. */
void zi_responses_copy(const zic_responses *responses, int64_t response, double *y);

/* The same counts with rows and responses exchanged. It lies in the pool, which the caller checks,
 * and must not outlast `responses`. */
zic_responses *zi_responses_transposed(const zic_responses *responses, zi_pool *pool);
