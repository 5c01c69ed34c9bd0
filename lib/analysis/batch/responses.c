#include "analysis/batch/responses.h"

#include "data/design.h"
#include "data/number.h"

zic_status zi_responses_new(int64_t rows, int64_t count, zic_responses **responses,
                            zic_error **error)
{
    ZI_REQUIRE(rows >= 1 && rows <= INT32_MAX, "`rows` is %lld, but must be from 1 to %d",
               (long long)rows, INT32_MAX);
    ZI_REQUIRE(count >= 1 && count <= INT32_MAX, "`count` is %lld, but must be from 1 to %d",
               (long long)count, INT32_MAX);
    zic_responses *self = *responses = zi_pool_new_handle(sizeof *self);
    if (self == NULL)
        return ZI_OUT_OF_MEMORY(error);
    self->rows = rows;
    self->count = count;
    return ZIC_OK;
}

zic_status zic_responses_from_dense(int64_t rows, int64_t count, const double *matrix,
                                    int64_t row_stride, int64_t response_stride,
                                    zic_responses **responses, zic_error **error)
{
    ZI_REQUIRE_POINTER(responses);
    *responses = NULL;
    ZI_REQUIRE_POINTER(matrix);
    ZI_REQUIRE(zi_is_addressable(rows, row_stride) && zi_is_addressable(count, response_stride),
               "`row_stride` or `response_stride` overflows with this many rows and responses");
    ZI_CHECK(zi_responses_new(rows, count, responses, error));
    (*responses)->values = matrix;
    (*responses)->row_stride = row_stride;
    (*responses)->response_stride = response_stride;
    return ZIC_OK;
}

static zic_status check_runs(const zic_responses *self, int64_t runs, int64_t extent,
                             int64_t length, zic_error **error)
{
    ZI_REQUIRE(self->starts[0] == 0, "`starts[0]` is %lld, but must be 0",
               (long long)self->starts[0]);
    for (int64_t k = 1; k <= runs; k++)
        ZI_REQUIRE(self->starts[k] >= self->starts[k - 1],
                   "`starts[%lld]` is less than the one before", (long long)k);
    ZI_REQUIRE(length == self->starts[runs], "`length` is %lld, but must be %lld, the last start",
               (long long)length, (long long)self->starts[runs]);
    for (int64_t k = 0; k < length; k++)
        ZI_REQUIRE(self->indices[k] >= 0 && self->indices[k] < extent,
                   "`indices[%lld]` is %d, but must be from 0 to %lld", (long long)k,
                   self->indices[k], (long long)extent - 1);
    return ZIC_OK;
}

/* Turns runs by row into runs by response, with a counting sort. */
static void transpose(zic_responses *self, int64_t length, zi_pool *pool)
{
    /* Shifted by one, the cursors end as the starts. */
    int64_t *starts = ZI_NEW(pool, int64_t, self->count + 2);
    int32_t *rows = ZI_NEW_RAW(pool, int32_t, length);
    double *values = ZI_NEW_RAW(pool, double, length);
    if (pool->failed)
        return;
    int64_t *cursor = starts + 1;
    for (int64_t k = 0; k < length; k++)
        cursor[self->indices[k] + 1]++;
    for (int64_t j = 0; j < self->count; j++)
        cursor[j + 1] += cursor[j];
    for (int32_t row = 0; row < self->rows; row++)
        for (int64_t k = self->starts[row]; k < self->starts[row + 1] && k < length; k++) {
            int64_t place = cursor[self->indices[k]]++;
            rows[place] = row;
            values[place] = self->values[k];
        }
    self->starts = starts;
    self->indices = rows;
    self->values = values;
}

zic_responses *zi_responses_transposed(const zic_responses *responses, zi_pool *pool)
{
    zic_responses *self = ZI_NEW(pool, zic_responses, 1);
    if (self == NULL)
        return NULL;
    *self = (zic_responses){.rows = responses->count,
                            .count = responses->rows,
                            .values = responses->values,
                            .row_stride = responses->response_stride,
                            .response_stride = responses->row_stride,
                            .starts = responses->starts,
                            .indices = responses->indices};
    if (self->starts)
        transpose(self, self->starts[self->rows], pool);
    return self;
}

zic_status zic_responses_from_sparse(int64_t rows, int64_t count, int32_t layout,
                                     const int64_t *starts, const int32_t *indices,
                                     const double *values, int64_t length,
                                     zic_responses **responses, zic_error **error)
{
    ZI_REQUIRE_POINTER(responses);
    *responses = NULL;
    ZI_REQUIRE_POINTER(starts);
    ZI_REQUIRE((indices && values) || length == 0, "`indices` or `values` is NULL");
    bool by_row = layout == ZIC_SPARSE_BY_ROW;
    ZI_REQUIRE(by_row || layout == ZIC_SPARSE_BY_RESPONSE, "`layout` %d is not a ZIC_SPARSE value",
               layout);
    zic_status status;
    zic_responses *self = NULL;
    ZI_CHECK(zi_responses_new(rows, count, &self, error));
    self->starts = starts;
    self->indices = indices;
    self->values = values;
    ZI_TRY(check_runs(self, by_row ? rows : count, by_row ? count : rows, length, error));
    if (by_row)
        transpose(self, length, &self->pool);
    ZI_TRY(ZI_POOL_STATUS(&self->pool, error));
    *responses = self;
    self = NULL;
out:
    zic_responses_free(self);
    return status;
}

zic_status zic_responses_set_names(zic_responses *responses, const char *const *names,
                                   int64_t length, zic_error **error)
{
    ZI_REQUIRE_POINTER(responses);
    ZI_REQUIRE_POINTER(names);
    ZI_REQUIRE_LENGTH(length, responses->count);
    const char **copies = ZI_NEW(&responses->pool, const char *, length);
    for (int64_t j = 0; copies && j < length; j++) {
        ZI_REQUIRE(names[j] == NULL || zi_is_utf8(names[j]), "name %lld is not UTF-8",
                   (long long)j + 1);
        copies[j] = names[j] ? zi_pool_string(&responses->pool, names[j]) : NULL;
    }
    ZI_CHECK(ZI_POOL_STATUS(&responses->pool, error));
    responses->names = copies;
    return ZIC_OK;
}

void zic_responses_free(zic_responses *responses)
{
    if (responses)
        zi_pool_free(&responses->pool);
}

void zi_responses_copy(const zic_responses *responses, int64_t response, double *y)
{
    if (responses->starts == NULL) {
        const double *column = responses->values + response * responses->response_stride;
        for (int64_t i = 0; i < responses->rows; i++)
            y[i] = column[i * responses->row_stride];
        return;
    }
    zi_fill(y, 0, responses->rows);
    for (int64_t k = responses->starts[response]; k < responses->starts[response + 1]; k++)
        y[responses->indices[k]] += responses->values[k];
}
