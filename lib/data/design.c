#include "data/design.h"

#include "data/finite.h"

#include <math.h>

const zi_design_part zi_intercept_part = {.width = 1,
                                          .group_count = 1,
                                          .groups = &(const zi_column_group){.width = 1},
                                          .names = (const char *const[]){"(Intercept)"}};

static bool is_part(int32_t part)
{
    return part >= 0 && part < ZI_DESIGN_PARTS;
}

static zic_status borrow(const zic_design *design, const double *data, int64_t stride,
                         zi_vector *vector, zic_error **error)
{
    ZI_REQUIRE(zi_is_addressable(design->rows, stride),
               "a `stride` of %lld overflows with %lld rows", (long long)stride,
               (long long)design->rows);
    *vector = (zi_vector){data, stride};
    return ZIC_OK;
}

zic_status zic_design_new(int64_t rows, const double *response, int64_t stride, zic_design **design,
                          zic_error **error)
{
    ZI_REQUIRE_POINTER(design);
    *design = NULL;
    ZI_REQUIRE(rows >= 0 && zi_is_addressable(rows, 1) && zi_is_addressable(rows, stride),
               "`rows` (%lld) is negative, or overflows with `stride` %lld", (long long)rows,
               (long long)stride);
    struct {
        zic_design design;
        atomic_int_fast64_t sharers;
    } *handle = zi_pool_new_handle(sizeof *handle);
    if (handle == NULL)
        return ZI_OUT_OF_MEMORY(error);
    zic_design *created = &handle->design;
    created->sharers = &handle->sharers;
    created->rows = rows;
    created->response_name = "response";
    created->response = (zi_vector){response, stride};
    for (int part = 0; part < ZI_DESIGN_PARTS; part++)
        created->parts[part] = zi_intercept_part;
    *design = created;
    return ZIC_OK;
}

void zic_design_free(zic_design *design)
{
    if (design && (*design->sharers)-- == 0)
        zi_pool_free(&design->pool);
}

static void release(void *design)
{
    zic_design_free(design);
}

void zi_design_share(const zic_design *design, zi_pool *pool)
{
    if (design->sharers == NULL)
        return;
    ++*design->sharers;
    zi_pool_defer(pool, release, (zic_design *)design);
}

zic_design *zi_design_view(const zic_design *design, zi_pool *pool)
{
    zic_design *view = zi_pool_copy(pool, design, 1, sizeof *view);
    if (view) {
        view->pool = (zi_pool){0};
        view->sharers = NULL;
        view->frame = NULL;
    }
    return view;
}

zic_design *zi_design_with_counts(const zic_design *design, const double *counts, zi_pool *pool)
{
    zic_design *view = zi_design_view(design, pool);
    if (view)
        view->response = (zi_vector){counts, 1};
    return view;
}

void zi_design_inherit(zic_design *design, const zic_design *parent)
{
    zi_design_share(parent, &design->pool);
    design->response_name = parent->response_name;
    design->response = parent->response;
    design->weights = parent->weights;
    design->weight_kind = parent->weight_kind;
    design->whole_weights = parent->whole_weights;
    design->trials = parent->trials;
    design->geometry = parent->geometry;
    design->survey = parent->survey;
    design->without_groups = parent->without_groups;
}

zic_status zic_design_set_matrix(zic_design *design, int32_t part, const double *matrix,
                                 int64_t columns, int64_t row_stride, int64_t column_stride,
                                 const char *const *names, zic_error **error)
{
    ZI_REQUIRE_POINTER(design);
    ZI_REQUIRE(is_part(part), "`part` %d is not count, zero or dispersion", part);
    ZI_REQUIRE(design->recipe == NULL,
               "a design from a formula takes its columns from the formula");
    ZI_REQUIRE(columns >= 0 && columns <= ZI_MAX_COLUMNS,
               "`columns` is %lld, but must be from 0 to %d", (long long)columns, ZI_MAX_COLUMNS);
    ZI_REQUIRE(matrix != NULL || columns == 0, "`matrix` is NULL");
    ZI_REQUIRE(zi_is_addressable(columns, column_stride) &&
                   zi_is_addressable(design->rows, row_stride),
               "`row_stride` or `column_stride` overflows with this many rows and columns");
    for (int64_t j = 0; names && j < columns; j++)
        ZI_REQUIRE(names[j] != NULL, "`names[%lld]` is NULL", (long long)j);
    zi_pool *pool = &design->pool;
    pool->failed = false;
    zi_column_group *groups = ZI_NEW(pool, zi_column_group, columns);
    const char **copies = ZI_NEW(pool, const char *, columns);
    for (int64_t j = 0; j < columns && !pool->failed; j++) {
        groups[j] =
            (zi_column_group){.values = {matrix + j * column_stride, row_stride}, .width = 1};
        copies[j] = names ? zi_pool_string(pool, names[j])
                          : zi_pool_format(pool, "x%lld", (long long)j + 1);
    }
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    design->parts[part] =
        (zi_design_part){true, columns, columns, groups, copies, design->parts[part].offset};
    design->unscanned = true;
    for (int64_t t = 0; t < design->latent_count; t++)
        zi_design_add_null_space(design, &design->latent[t]);
    return ZI_POOL_STATUS(pool, error);
}

zic_status zic_design_set_offset(zic_design *design, int32_t part, const double *offset,
                                 int64_t stride, zic_error **error)
{
    ZI_REQUIRE_POINTER(design);
    ZI_REQUIRE(is_part(part), "`part` %d is not count, zero or dispersion", part);
    ZI_REQUIRE(design->recipe == NULL,
               "a design from a formula takes its offsets from offset() terms");
    return borrow(design, offset, stride, &design->parts[part].offset, error);
}

zic_status zi_require_weight_kind(int32_t kind, zic_error **error)
{
    ZI_REQUIRE(kind >= ZIC_WEIGHTS_FREQUENCY && kind <= ZIC_WEIGHTS_FRACTIONAL,
               "`kind` %d is not a kind of weight", kind);
    return ZIC_OK;
}

zic_status zi_require_whole_frequencies(const zic_design *design, zic_error **error)
{
    const double rounding = 1e-9;
    bool must_be_whole = design->whole_weights && design->whole_weights == design->weights.data;
    for (int64_t i = 0; must_be_whole && i < design->rows; i++) {
        double w = zi_vector_at(design->weights, i, 1);
        if (w > 0 && fabs(w - rint(w)) > rounding * w)
            return ZI_FAIL(error, ZIC_ERROR_DATA,
                           "row %lld: the weight is %g, but a frequency is a whole number. For a "
                           "survey's weights give the option `sampling-weights`; for true "
                           "fractions of an observation add the option `fractional-weights`",
                           (long long)i + 1, w);
    }
    return ZIC_OK;
}

zic_status zic_design_set_weights(zic_design *design, int32_t kind, const double *weights,
                                  int64_t stride, zic_error **error)
{
    ZI_REQUIRE_POINTER(design);
    ZI_CHECK(zi_require_weight_kind(kind, error));
    ZI_CHECK(borrow(design, weights, stride, &design->weights, error));
    design->whole_weights = kind == ZIC_WEIGHTS_FREQUENCY ? weights : NULL;
    design->weight_kind = weights && kind == ZIC_WEIGHTS_SAMPLING ? kind : ZIC_WEIGHTS_FREQUENCY;
    design->survey = design->weight_kind == ZIC_WEIGHTS_SAMPLING ? design->survey : NULL;
    return ZIC_OK;
}

zic_status zic_design_set_trials(zic_design *design, const double *trials, int64_t stride,
                                 zic_error **error)
{
    ZI_REQUIRE_POINTER(design);
    return borrow(design, trials, stride, &design->trials, error);
}

static void mark_missing(zi_vector vector, int64_t first, int64_t count, uint8_t *incomplete)
{
    if (vector.data == NULL || zi_vector_is_finite(vector, first, count))
        return;
    for (int64_t i = 0; i < count; i++)
        incomplete[i] = isnan(vector.data[(first + i) * vector.stride]) ? 1 : incomplete[i];
}

static bool repeats_first_part(const zic_design *design, const zi_design_part *part, int64_t g)
{
    const zi_design_part *first = design->parts;
    return part != first && g < first->group_count &&
           part->groups[g].values.data == first->groups[g].values.data &&
           part->groups[g].values.stride == first->groups[g].values.stride;
}

void zi_design_find_incomplete(const zic_design *design, int64_t first, int64_t count,
                               uint8_t *incomplete)
{
    if (design->incomplete)
        memcpy(incomplete, design->incomplete + first, (size_t)count);
    else
        memset(incomplete, 0, (size_t)count);
    mark_missing(design->weights, first, count, incomplete);
    mark_missing(design->trials, first, count, incomplete);
    for (const zi_design_part *part = design->parts; part < design->parts + ZI_DESIGN_PARTS;
         part++) {
        mark_missing(part->offset, first, count, incomplete);
        for (int64_t g = 0; design->unscanned && g < part->group_count; g++)
            if (!repeats_first_part(design, part, g))
                mark_missing(part->groups[g].values, first, count, incomplete);
    }
}

int64_t zic_design_row_count(const zic_design *design)
{
    return design ? design->rows : -1;
}

int64_t zic_design_column_count(const zic_design *design, int32_t part)
{
    return design && is_part(part) ? design->parts[part].width : -1;
}

const char *zic_design_column_name(const zic_design *design, int32_t part, int64_t column)
{
    return column >= 0 && column < zic_design_column_count(design, part)
               ? design->parts[part].names[column]
               : NULL;
}

static void copy_column(const zic_design *design, const zi_column_group *group, int64_t level,
                        double *values)
{
    uint8_t incomplete[256];
    for (int64_t first = 0; first < design->rows; first += ZI_LENGTH(incomplete)) {
        int64_t count = zi_min(ZI_LENGTH(incomplete), design->rows - first);
        zi_design_find_incomplete(design, first, count, incomplete);
        for (int64_t i = 0; i < count; i++)
            values[first + i] = incomplete[i] ? NAN : zi_group_value(group, level, first + i);
    }
}

zic_status zic_design_column(const zic_design *design, int32_t part, int64_t column, double *values,
                             int64_t length, zic_error **error)
{
    ZI_REQUIRE_POINTER(design);
    ZI_REQUIRE_POINTER(values);
    ZI_REQUIRE_LENGTH(length, design->rows);
    ZI_REQUIRE(zic_design_column_name(design, part, column) != NULL,
               "`part` %d has no `column` %lld", part, (long long)column);
    const zi_column_group *group = design->parts[part].groups;
    for (; column >= group->width; group++)
        column -= group->width;
    copy_column(design, group, column, values);
    return ZIC_OK;
}

zic_status zic_design_response(const zic_design *design, double *values, int64_t length,
                               zic_error **error)
{
    ZI_REQUIRE_POINTER(design);
    ZI_REQUIRE_POINTER(values);
    ZI_REQUIRE_LENGTH(length, design->rows);
    ZI_REQUIRE(design->response.data != NULL, "the design has no response");
    copy_column(design, &(zi_column_group){.values = design->response}, 0, values);
    return ZIC_OK;
}
