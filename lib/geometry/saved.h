/* Indices and points in saved terms, by the rules of base/json.h. */
#pragma once

#include "base/json.h"
#include "geometry/plane.h"

/* Each writes an object that holds its own count. */
json_t *zi_json_indices(const int32_t *indices, int64_t count);
json_t *zi_json_points(const zi_point *points, int64_t count);

/* Every index is from 0 to `limit` - 1. */
int32_t *zi_json_read_indices(zi_json_reader *reader, const json_t *object, const char *key,
                              int64_t limit, int64_t *count);

/* Every point is usable. */
zi_point *zi_json_read_points(zi_json_reader *reader, const json_t *object, const char *key,
                              int64_t *count);
