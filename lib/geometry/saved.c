#include "geometry/saved.h"

static json_t *counted(int64_t count, json_t *values)
{
    return json_pack("{s:I, s:o}", "count", (json_int_t)count, "values", values);
}

static double *read_counted(zi_json_reader *reader, const json_t *object, const char *key,
                            int64_t width, int64_t *count)
{
    const json_t *member = zi_json_read_member(reader, object, key, JSON_OBJECT);
    *count = zi_json_read_integer(reader, member, "count", 0, INT32_MAX);
    return zi_json_read_numbers(reader, member, "values", width * *count);
}

json_t *zi_json_indices(const int32_t *indices, int64_t count)
{
    zi_pool pool = {0};
    double *values = ZI_NEW(&pool, double, count);
    for (int64_t i = 0; values && i < count; i++)
        values[i] = indices[i];
    json_t *saved = pool.failed ? NULL : counted(count, zi_json_numbers(values, count));
    zi_pool_free(&pool);
    return saved;
}

json_t *zi_json_points(const zi_point *points, int64_t count)
{
    return counted(count, zi_json_numbers((const double *)points, 2 * count));
}

int32_t *zi_json_read_indices(zi_json_reader *reader, const json_t *object, const char *key,
                              int64_t limit, int64_t *count)
{
    const double *values = read_counted(reader, object, key, 1, count);
    if (reader->status != ZIC_OK)
        return NULL;
    int32_t *indices = ZI_NEW(reader->pool, int32_t, *count);
    reader->status = ZI_POOL_STATUS(reader->pool, reader->error);
    for (int64_t i = 0; i < *count; i++) {
        if (!zi_json_expect(reader, values[i] >= 0 && values[i] < (double)limit, key))
            return NULL;
        indices[i] = (int32_t)values[i];
    }
    return indices;
}

zi_point *zi_json_read_points(zi_json_reader *reader, const json_t *object, const char *key,
                              int64_t *count)
{
    zi_point *points = (zi_point *)read_counted(reader, object, key, 2, count);
    for (int64_t i = 0; reader->status == ZIC_OK && i < *count; i++)
        zi_json_expect(reader, zi_point_is_usable(points[i]), key);
    return reader->status == ZIC_OK ? points : NULL;
}
