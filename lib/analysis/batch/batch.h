/* The inside of a batch: what is kept of each response's fit. */
#pragma once

#include "result/fit.h"

#include <zicount/batch.h>

enum {
    ZI_BATCH_VALUE_KINDS = ZIC_VALUES_ESS_BULK + 1,
    ZI_BATCH_STATISTICS = ZIC_STATISTIC_ITERATIONS + 1
};

enum {
    ZI_BATCH_CHI_SQUARE,
    ZI_BATCH_DF,
    ZI_BATCH_P,
    ZI_BATCH_ADJUSTED_P,
    ZI_BATCH_RESIDUAL_DF,
    ZI_BATCH_TEST_VALUES
};

struct zic_batch {
    zi_pool pool;
    int64_t count, size; /* of responses, and of the parameters of each */
    zic_error **errors;
    int32_t *outcomes;
    double *statistics[ZI_BATCH_STATISTICS];
    double *tests[ZI_BATCH_TEST_VALUES]; /* NULL if no term is tested */
    const char *note;
    /* NULL until some response has been fitted. */
    const char **names;
    int32_t *parts, *flags;
    double *values[ZI_BATCH_VALUE_KINDS];
};

/* A batch in which no response has been fitted yet. Free it even after a failure. */
zic_status zi_batch_create(int64_t count, bool tested, zic_batch **batch, zic_error **error);

/* Keeps a response's results. The first call lays out the parameters; threads may then make the
 * others at once. */
zic_status zi_batch_record(zic_batch *batch, int64_t response, const zic_fit *fit,
                           zic_error **error);

/* Fills in the p-values from the statistics, and adjusts them. */
zic_status zi_batch_finish_tests(zic_batch *batch, zic_error **error);
