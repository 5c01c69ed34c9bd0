/* Stores a batch's results and hands them out. */
#include "analysis/batch/batch.h"
#include "density/test_tails.h"

#include <math.h>
#include <stdlib.h>

static double *new_unknowns(zi_pool *pool, int64_t count)
{
    double *values = ZI_NEW_RAW(pool, double, count);
    if (values)
        zi_fill(values, NAN, count);
    return values;
}

zic_status zi_batch_create(int64_t count, bool tested, zic_batch **batch, zic_error **error)
{
    zic_batch *self = *batch = zi_pool_new_handle(sizeof *self);
    if (self == NULL)
        return ZI_OUT_OF_MEMORY(error);
    self->count = count;
    self->errors = ZI_NEW(&self->pool, zic_error *, count);
    self->outcomes = ZI_NEW(&self->pool, int32_t, count);
    for (int k = 0; k < ZI_BATCH_STATISTICS; k++)
        self->statistics[k] = new_unknowns(&self->pool, count);
    for (int k = 0; tested && k < ZI_BATCH_TEST_VALUES; k++)
        self->tests[k] = new_unknowns(&self->pool, count);
    return ZI_POOL_STATUS(&self->pool, error);
}

void zic_batch_free(zic_batch *batch)
{
    if (batch == NULL)
        return;
    for (int64_t j = 0; batch->errors && j < batch->count; j++)
        zic_error_free(batch->errors[j]);
    zi_pool_free(&batch->pool);
}

static zic_status lay_out(zic_batch *self, const zic_fit *fit, zic_error **error)
{
    self->size = fit->size;
    self->names = ZI_NEW(&self->pool, const char *, self->size);
    self->parts = ZI_NEW(&self->pool, int32_t, self->size);
    self->flags = ZI_NEW(&self->pool, int32_t, self->count * self->size);
    for (int kind = 0; kind < ZI_BATCH_VALUE_KINDS; kind++)
        self->values[kind] = new_unknowns(&self->pool, self->count * self->size);
    for (int64_t k = 0; k < self->size && !self->pool.failed; k++) {
        self->names[k] = zi_pool_string(&self->pool, fit->names[k]);
        self->parts[k] = zic_fit_parameter_part(fit, k);
    }
    return ZI_POOL_STATUS(&self->pool, error);
}

zic_status zi_batch_record(zic_batch *batch, int64_t response, const zic_fit *fit,
                           zic_error **error)
{
    if (batch->names == NULL)
        ZI_CHECK(lay_out(batch, fit, error));
    int64_t first = response * batch->size;
    for (int kind = 0; kind < ZI_BATCH_VALUE_KINDS; kind++)
        ZI_CHECK(zic_fit_values(fit, kind, batch->values[kind] + first, batch->size, error));
    memcpy(batch->flags + first, fit->flags, (size_t)batch->size * sizeof *fit->flags);
    for (int k = 0; k < ZI_BATCH_STATISTICS; k++)
        batch->statistics[k][response] = fit->statistics[k];
    batch->outcomes[response] = fit->outcome;
    return ZIC_OK;
}

typedef struct {
    double p;
    int64_t response;
} ranked;

static int compare_p(const void *a, const void *b)
{
    double first = ((const ranked *)a)->p, second = ((const ranked *)b)->p;
    return (first > second) - (first < second);
}

/* The k-th least of m p-values becomes the least of m p(l) / l over l >= k. */
zic_status zi_batch_finish_tests(zic_batch *batch, zic_error **error)
{
    zi_pool pool = {0};
    ranked *order = ZI_NEW_RAW(&pool, ranked, batch->count);
    ZI_CHECK(ZI_POOL_STATUS(&pool, error));
    double *const *tests = batch->tests;
    int64_t m = 0;
    for (int64_t j = 0; j < batch->count; j++) {
        double statistic = tests[ZI_BATCH_CHI_SQUARE][j], df = tests[ZI_BATCH_DF][j];
        if (isnan(statistic))
            continue;
        tests[ZI_BATCH_P][j] = zi_f_tail(statistic / df, df, tests[ZI_BATCH_RESIDUAL_DF][j]);
        order[m++] = (ranked){tests[ZI_BATCH_P][j], j};
    }
    qsort(order, (size_t)m, sizeof *order, compare_p);
    double least = 1;
    for (int64_t k = m; k > 0; k--) {
        least = fmin(least, order[k - 1].p * (double)m / (double)k);
        tests[ZI_BATCH_ADJUSTED_P][order[k - 1].response] = least;
    }
    zi_pool_free(&pool);
    return ZIC_OK;
}

int64_t zic_batch_count(const zic_batch *batch)
{
    return batch ? batch->count : -1;
}

static bool is_response(const zic_batch *batch, int64_t index)
{
    return batch && index >= 0 && index < batch->count;
}

int32_t zic_batch_outcome(const zic_batch *batch, int64_t index)
{
    return is_response(batch, index) && !batch->errors[index] ? batch->outcomes[index] : -1;
}

const zic_error *zic_batch_error(const zic_batch *batch, int64_t index)
{
    return is_response(batch, index) ? batch->errors[index] : NULL;
}

int64_t zic_batch_parameter_count(const zic_batch *batch)
{
    return batch ? batch->size : -1;
}

const char *zic_batch_parameter_name(const zic_batch *batch, int64_t index)
{
    return batch && index >= 0 && index < batch->size ? batch->names[index] : NULL;
}

int32_t zic_batch_parameter_part(const zic_batch *batch, int64_t index)
{
    return zic_batch_parameter_name(batch, index) ? batch->parts[index] : -1;
}

zic_status zic_batch_values(const zic_batch *batch, int32_t kind, double *values, int64_t length,
                            zic_error **error)
{
    ZI_REQUIRE_POINTER(batch);
    ZI_REQUIRE_POINTER(values);
    ZI_REQUIRE(kind >= 0 && kind < ZI_BATCH_VALUE_KINDS,
               "`kind` %d is not a ZIC_VALUES value that a batch keeps", kind);
    ZI_REQUIRE_LENGTH(length, batch->count * batch->size);
    zi_copy(values, batch->values[kind], length);
    return ZIC_OK;
}

zic_status zic_batch_flags(const zic_batch *batch, int32_t *flags, int64_t length,
                           zic_error **error)
{
    ZI_REQUIRE_POINTER(batch);
    ZI_REQUIRE_POINTER(flags);
    ZI_REQUIRE_LENGTH(length, batch->count * batch->size);
    memcpy(flags, batch->flags, (size_t)length * sizeof *flags);
    return ZIC_OK;
}

zic_status zic_batch_statistics(const zic_batch *batch, int32_t statistic, double *values,
                                int64_t length, zic_error **error)
{
    ZI_REQUIRE_POINTER(batch);
    ZI_REQUIRE_POINTER(values);
    ZI_REQUIRE(statistic >= 0 && statistic < ZI_BATCH_STATISTICS,
               "`statistic` %d is not a ZIC_STATISTIC value that a batch keeps", statistic);
    ZI_REQUIRE_LENGTH(length, batch->count);
    zi_copy(values, batch->statistics[statistic], length);
    return ZIC_OK;
}

zic_status zic_batch_tests(const zic_batch *batch, double *statistic, double *df, double *p,
                           double *adjusted_p, int64_t length, zic_error **error)
{
    ZI_REQUIRE_POINTER(batch);
    ZI_REQUIRE(batch->tests[0] != NULL, "the batch was made without a term to test");
    ZI_REQUIRE_LENGTH(length, batch->count);
    double *const wanted[] = {statistic, df, p, adjusted_p};
    for (int k = 0; k < ZI_LENGTH(wanted); k++)
        if (wanted[k])
            zi_copy(wanted[k], batch->tests[k], length);
    return ZIC_OK;
}

zic_status zic_batch_residual_df(const zic_batch *batch, double *df, int64_t length,
                                 zic_error **error)
{
    ZI_REQUIRE_POINTER(df);
    ZI_CHECK(zic_batch_tests(batch, NULL, NULL, NULL, NULL, length, error));
    zi_copy(df, batch->tests[ZI_BATCH_RESIDUAL_DF], length);
    return ZIC_OK;
}

const char *zic_batch_note(const zic_batch *batch)
{
    return batch ? batch->note : NULL;
}
