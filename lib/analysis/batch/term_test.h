/* The test of one term in each response of a batch. */
#pragma once

#include "analysis/batch/batch.h"

typedef struct zi_term_test zi_term_test;

/* As the arguments of zic_batch_new. */
typedef struct {
    const char *term;
    int32_t part, method;
} zi_test_request;

/* Chooses how to test. The test lies in the pool, and borrows the other arguments. */
zic_status zi_term_test_new(const zic_spec *spec, const zic_design *design,
                            const zic_responses *responses, zi_test_request request, int workers,
                            zi_pool *pool, zi_term_test **test, zic_error **error);

/* Takes one response, whose counts are those of `design`. It may replace the fit by a higher
 * maximum. Workers may call it at once. */
zic_status zi_term_test_add(zi_term_test *test, zic_batch *batch, int64_t response,
                            const zic_design *design, zic_fit **fit, int worker, zi_team *team,
                            zic_error **error);

/* Completes the batch's tests, once every response has been added. */
zic_status zi_term_test_finish(zi_term_test *test, zic_batch *batch, zi_team *team,
                               zic_error **error);
