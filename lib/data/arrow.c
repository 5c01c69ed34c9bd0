/* Tables from Arrow's record batches. */
#include "data/arrow.h"

#include "data/number.h"
#include "data/table.h"

#include <math.h>

/* One column of all the batches, while it is copied. */
typedef struct {
    zic_table *table;
    const struct ArrowArray *batches;
    int64_t batch_count, index;
    zi_column column;
    zi_arrow_type type, label_type;
    const struct ArrowSchema *interval; /* the labels' field, if they are intervals */
    zi_pool scratch;
    zi_dictionary labels;
    zic_error **error;
} importer;

static zic_status refuse_column(const importer *self)
{
    return ZI_FAIL(self->error, ZIC_ERROR_DATA,
                   "the Arrow array of column `%s` does not match its schema", self->column.name);
}

/* The shortest text of a number, or all the digits of one that no double holds; NULL for NaN. */
static const char *spell(zi_pool *pool, const struct ArrowArray *array, zi_arrow_type type,
                         int64_t cell)
{
    long double value = zi_arrow_number(array, type, cell);
    if (isnan(value))
        return NULL;
    if (type.kind == ZI_ARROW_BOOLEAN)
        return value != 0 ? "TRUE" : "FALSE";
    if (type.kind == ZI_ARROW_FLOAT || fabsl(value) < 0x1p53L)
        return zi_column_label(pool, &(zi_column){.time_unit = type.time_unit}, (double)value);
    return type.kind == ZI_ARROW_SIGNED ? zi_arrow_decimal(pool, array, type, cell)
                                        : zi_pool_format(pool, "%.0Lf", value);
}

/* Whether a field is one of pandas's intervals: a struct of two numbers, `left` and `right`. */
static bool is_interval(const struct ArrowSchema *field)
{
    static const char *const names[] = {"left", "right"};
    bool found = strcmp(field->format, "+s") == 0 && field->n_children == 2 && field->children;
    for (int k = 0; found && k < 2; k++) {
        const struct ArrowSchema *end = field->children[k];
        found = end && end->name && end->format && strcmp(end->name, names[k]) == 0;
        zi_arrow_kind kind = found ? zi_arrow_type_of(end->format).kind : ZI_ARROW_OTHER;
        found = kind >= ZI_ARROW_SIGNED && kind <= ZI_ARROW_FLOAT;
    }
    return found;
}

/* Whether a value in a field's metadata holds a string. Metadata is a count of pairs, and then each
 * key and value after its length. */
static bool metadata_holds(const struct ArrowSchema *field, const char *string)
{
    const char *at = field->metadata;
    int32_t pairs = 0, length = 0;
    if (at)
        memcpy(&pairs, at, sizeof pairs);
    for (int64_t k = 0; k < 2 * (int64_t)pairs && length >= 0; k++) {
        at += sizeof length + (size_t)length;
        memcpy(&length, at, sizeof length);
        if (length > 0 && memmem(at + sizeof length, (size_t)length, string, strlen(string)))
            return true;
    }
    return false;
}

/* Labels an interval as pandas prints it, such as (0, 10]. */
static zic_status add_interval(importer *self, const struct ArrowArray *array, int64_t cell,
                               int32_t *code)
{
    const struct ArrowSchema *field = self->interval;
    const char *ends[2];
    for (int k = 0; k < 2; k++) {
        zi_arrow_type type = zi_arrow_type_of(field->children[k]->format);
        if (array->n_children != 2 || array->children == NULL ||
            !zi_arrow_is_sound(array->children[k], type, array->offset + array->length))
            return refuse_column(self);
        ends[k] = spell(&self->scratch, array->children[k], type, array->offset + cell);
    }
    bool both = metadata_holds(field, "\"closed\": \"both\"");
    bool left = metadata_holds(field, "\"closed\": \"left\"");
    bool open = left || metadata_holds(field, "\"closed\": \"neither\"");
    const char *label = ends[0] && ends[1]
                            ? zi_pool_format(&self->scratch, "%c%s, %s%c", both || left ? '[' : '(',
                                             ends[0], ends[1], open ? ')' : ']')
                            : NULL;
    *code = label ? zi_dictionary_add_string(&self->labels, label) : -1;
    return ZI_POOL_STATUS(&self->scratch, self->error);
}

/* The number of a cell's label, or -1 for a null. */
static zic_status add_label(importer *self, const struct ArrowArray *array, zi_arrow_type type,
                            int64_t cell, int32_t *code)
{
    *code = -1;
    if (zi_arrow_is_null(array, cell))
        return ZIC_OK;
    if (self->interval)
        return add_interval(self, array, cell, code);
    if (type.kind >= ZI_ARROW_STRING) {
        int64_t length = 0;
        const char *bytes = zi_arrow_string(array, type, cell, &length);
        if (bytes == NULL)
            return refuse_column(self);
        *code = zi_dictionary_add(&self->labels, bytes, length);
    } else {
        zi_pool pool = {0};
        const char *label = spell(&pool, array, type, cell);
        *code = label ? zi_dictionary_add_string(&self->labels, label) : -1;
        self->scratch.failed |= pool.failed;
        zi_pool_free(&pool);
    }
    return ZI_POOL_STATUS(&self->scratch, self->error);
}

static zic_status read_indices(importer *self, const struct ArrowArray *batch, int32_t *codes)
{
    const struct ArrowArray *array = batch->children[self->index], *words = array->dictionary;
    if (!zi_arrow_is_sound(words, self->label_type, 0))
        return refuse_column(self);
    int32_t *level = ZI_NEW_RAW(&self->scratch, int32_t, words->length);
    ZI_CHECK(ZI_POOL_STATUS(&self->scratch, self->error));
    for (int64_t k = 0; k < words->length; k++)
        ZI_CHECK(add_label(self, words, self->label_type, k, &level[k]));
    double indices[256];
    for (int64_t first = 0; first < batch->length; first += ZI_LENGTH(indices)) {
        int64_t count = zi_min(ZI_LENGTH(indices), batch->length - first);
        zi_arrow_numbers(array, self->type, batch->offset + first, count, indices);
        for (int64_t i = 0; i < count; i++) {
            if (zi_arrow_is_null(batch, first + i))
                indices[i] = NAN;
            if (indices[i] < 0 || indices[i] >= (double)words->length)
                return refuse_column(self);
            codes[first + i] = isnan(indices[i]) ? -1 : level[(int64_t)indices[i]];
        }
    }
    return ZIC_OK;
}

static zic_status read_labels(importer *self, zi_level_order order)
{
    zi_pool *pool = &self->table->pool;
    int32_t *codes = ZI_NEW_RAW(pool, int32_t, self->table->rows), *next = codes;
    ZI_CHECK(ZI_POOL_STATUS(pool, self->error));
    for (const struct ArrowArray *batch = self->batches; batch < self->batches + self->batch_count;
         next += batch++->length) {
        if (order == ZI_GIVEN_ORDER)
            ZI_CHECK(read_indices(self, batch, next));
        for (int64_t i = 0; order != ZI_GIVEN_ORDER && i < batch->length; i++)
            if (zi_arrow_is_null(batch, i))
                next[i] = -1;
            else
                ZI_CHECK(add_label(self, batch->children[self->index], self->type,
                                   batch->offset + i, &next[i]));
    }
    double *values = ZI_NEW(&self->scratch, double, self->labels.count);
    ZI_CHECK(ZI_POOL_STATUS(&self->scratch, self->error));
    for (int32_t k = 0; k < self->labels.count; k++) {
        const zi_key *label = &self->labels.keys[k];
        if (zi_utf8_prefix(label->bytes, label->length) < label->length) {
            values[k] = NAN;
            self->column.fault = zi_pool_format(
                pool, "`%s` has text that is not UTF-8, or has a NUL", self->column.name);
        } else if (order == ZI_VALUE_ORDER) {
            zi_number_parse(label->bytes, '.', &values[k]);
        }
    }
    zi_column_set_labels(pool, &self->column, &self->labels, values, codes, self->table->rows,
                         order);
    if (order == ZI_BYTE_ORDER)
        zi_column_find_stray(pool, &self->column, self->table->rows);
    return ZIC_OK;
}

static zic_status read_numbers(importer *self)
{
    double *values = ZI_NEW_RAW(&self->table->pool, double, self->table->rows), *next = values;
    ZI_CHECK(ZI_POOL_STATUS(&self->table->pool, self->error));
    for (const struct ArrowArray *batch = self->batches; batch < self->batches + self->batch_count;
         next += batch++->length) {
        zi_arrow_numbers(batch->children[self->index], self->type, batch->offset, batch->length,
                         next);
        for (int64_t i = 0; batch->null_count != 0 && i < batch->length; i++)
            next[i] = zi_arrow_is_null(batch, i) ? NAN : next[i];
    }
    self->column.numbers = values;
    self->column.time_unit = self->type.time_unit;
    /* Identifiers beyond 2^53 would merge as doubles, so they keep their digits too. */
    bool rounded = false;
    if (self->type.kind != ZI_ARROW_FLOAT && self->type.bytes >= 8 && !self->type.time_unit)
        for (int64_t i = 0; i < self->table->rows; i++)
            rounded |= fabs(values[i]) >= 0x1p53;
    return rounded ? read_labels(self, ZI_VALUE_ORDER) : ZIC_OK;
}

static zic_status read_column(importer *self, const struct ArrowSchema *field)
{
    const struct ArrowSchema *content = field->dictionary ? field->dictionary : field;
    if (field->format == NULL || content->format == NULL)
        return refuse_column(self);
    self->type = zi_arrow_type_of(field->format);
    self->label_type = zi_arrow_type_of(content->format);
    self->column.stated_factor = field->dictionary != NULL;
    self->interval = field->dictionary && is_interval(content) ? content : NULL;
    if ((self->label_type.kind == ZI_ARROW_OTHER && !self->interval) || content->dictionary) {
        self->column.fault =
            zi_pool_format(&self->table->pool,
                           "`%s` has the Arrow format \"%s\", which is neither numbers nor text",
                           self->column.name, content->format);
        return ZIC_OK;
    }
    bool sound = !field->dictionary || self->type.kind == ZI_ARROW_SIGNED ||
                 self->type.kind == ZI_ARROW_UNSIGNED;
    for (const struct ArrowArray *batch = self->batches; batch < self->batches + self->batch_count;
         batch++)
        sound &= zi_arrow_is_sound(batch->children[self->index], self->type,
                                   batch->offset + batch->length);
    if (!sound)
        return refuse_column(self);
    if (field->dictionary)
        return read_labels(self, ZI_GIVEN_ORDER);
    return self->type.kind >= ZI_ARROW_STRING ? read_labels(self, ZI_BYTE_ORDER)
                                              : read_numbers(self);
}

static zic_status add_column(importer self, const struct ArrowSchema *field)
{
    zic_status status;
    zic_error **error = self.error;
    ZI_REQUIRE(field != NULL && (field->name == NULL || zi_is_utf8(field->name)),
               "field %lld of `schema` is NULL, or its name is not UTF-8",
               (long long)self.index + 1);
    /* pandas exports the unnamed levels of an index so; like R's row names, they are no covariates.
     */
    static const char index[] = "__index_level_";
    bool unnamed = field->name == NULL || strncmp(field->name, index, strlen(index)) == 0;
    self.column.name = unnamed ? "" : field->name;
    self.labels.pool = &self.scratch;
    ZI_TRY(read_column(&self, field));
    status = zi_table_append(self.table, self.column, error);
out:
    zi_pool_free(&self.scratch);
    return status;
}

static zic_status import(const struct ArrowSchema *schema, const struct ArrowArray *batches,
                         int64_t count, zic_table **table, zic_error **error)
{
    ZI_REQUIRE(schema->release != NULL, "`schema` has been released");
    ZI_REQUIRE(schema->format && strcmp(schema->format, "+s") == 0 &&
                   (schema->children || schema->n_children == 0),
               "`schema` must be a struct whose fields are the columns");
    int64_t rows = 0;
    for (const struct ArrowArray *batch = batches; batch < batches + count; batch++)
        ZI_REQUIRE(batch->release && zi_arrow_is_sound(batch, (zi_arrow_type){ZI_ARROW_OTHER}, 0) &&
                       batch->n_children == schema->n_children &&
                       (batch->children || batch->n_children == 0) &&
                       !__builtin_add_overflow(rows, batch->length, &rows),
                   "an Arrow batch has been released, or does not match its schema");
    zic_status status;
    zic_table *created = NULL;
    ZI_TRY(zic_table_new(rows, &created, error));
    for (int64_t j = 0; j < schema->n_children; j++)
        ZI_TRY(add_column((importer){created, batches, count, j, .error = error},
                          schema->children[j]));
    *table = created;
    created = NULL;
out:
    zic_table_free(created);
    return status;
}

zic_status zic_table_from_arrow(const struct ArrowSchema *schema, const struct ArrowArray *array,
                                zic_table **table, zic_error **error)
{
    ZI_REQUIRE_POINTER(table);
    *table = NULL;
    ZI_REQUIRE_POINTER(schema);
    ZI_REQUIRE_POINTER(array);
    return import(schema, array, 1, table, error);
}

static zic_status check_stream(struct ArrowArrayStream *stream, int code, zic_error **error)
{
    if (code == 0)
        return ZIC_OK;
    const char *reason = stream->get_last_error ? stream->get_last_error(stream) : NULL;
    return ZI_FAIL(error, ZIC_ERROR_IO, "the Arrow stream failed with code %d: %s", code,
                   reason ? reason : "it gave no reason");
}

zic_status zic_table_from_arrow_stream(struct ArrowArrayStream *stream, zic_table **table,
                                       zic_error **error)
{
    ZI_REQUIRE_POINTER(table);
    *table = NULL;
    ZI_REQUIRE_POINTER(stream);
    ZI_REQUIRE(stream->release && stream->get_schema && stream->get_next,
               "`stream` has been released");
    struct ArrowSchema schema = {0};
    ZI_CHECK(check_stream(stream, stream->get_schema(stream, &schema), error));
    zic_status status;
    zi_pool pool = {0};
    struct ArrowArray *batches = NULL;
    int64_t count = 0;
    for (;; count++) {
        struct ArrowArray *longer = zi_pool_extend(&pool, batches, count, sizeof *batches);
        ZI_TRY(longer ? ZIC_OK : ZI_OUT_OF_MEMORY(error));
        batches = longer;
        ZI_TRY(check_stream(stream, stream->get_next(stream, &batches[count]), error));
        if (batches[count].release == NULL)
            break;
    }
    status = import(&schema, batches, count, table, error);
out:
    for (int64_t b = 0; b < count; b++)
        batches[b].release(&batches[b]);
    if (schema.release)
        schema.release(&schema);
    zi_pool_free(&pool);
    return status;
}
