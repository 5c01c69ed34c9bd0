/* Numbers and strings in JSON, such that every double comes back bit for bit.
 *
 * Writers return a new reference, or NULL if memory ran out. Jansson's "o" format, its _new
 * functions and zi_json_set all pass a NULL on, so one check at the top serves a whole tree. */
#pragma once

#include "base/pool.h"
#include "base/text.h"

#include <jansson.h>

/* A real, or the string "nan", "inf" or "-inf". */
json_t *zi_json_number(double x);

/* An array; a long one is a string, the base64 of its little-endian doubles, so integers
 * must lie within 2^53. */
json_t *zi_json_numbers(const double *values, int64_t count);
json_t *zi_json_integers(const int64_t *values, int64_t count);
json_t *zi_json_int32s(const int32_t *values, int64_t count);
json_t *zi_json_strings(const char *const *strings, int64_t count);

/* Both take over `value`. On failure they free the container and set it to NULL. */
void zi_json_set(json_t **object, const char *key, json_t *value);
void zi_json_append(json_t **array, json_t *value);

/* Appends a tree as text, with Jansson's flags. Seventeen digits, its default, restore any double.
 * Jansson takes the decimal mark from localeconv, whose result all threads share, so this and any
 * parsing run in the C locale. */
void zi_json_write(const json_t *json, size_t flags, zi_text *text);

/* Reads untrusted JSON into a pool. The first fault stays in `status`, and later calls then return
 * NULL, NaN or `least`, so one check serves a run of reads. */
typedef struct {
    zi_pool *pool; /* may be NULL where no string or array is read */
    zic_error **error;
    zic_status status;
} zi_json_reader;

/* Records that `key` is damaged unless `sound`, and returns whether all is still well. */
bool zi_json_expect(zi_json_reader *reader, bool sound, const char *key);

/* A member that is an object or an array. */
const json_t *zi_json_read_member(zi_json_reader *reader, const json_t *object, const char *key,
                                  json_type type);

bool zi_json_read_boolean(zi_json_reader *reader, const json_t *object, const char *key);
int64_t zi_json_read_integer(zi_json_reader *reader, const json_t *object, const char *key,
                             int64_t least, int64_t most);
double zi_json_read_number(zi_json_reader *reader, const json_t *object, const char *key);
const char *zi_json_read_string(zi_json_reader *reader, const json_t *object, const char *key);

/* Arrays of exactly `count` elements, which is checked before anything is allocated. */
double *zi_json_read_numbers(zi_json_reader *reader, const json_t *object, const char *key,
                             int64_t count);
int64_t *zi_json_read_integers(zi_json_reader *reader, const json_t *object, const char *key,
                               int64_t count, int64_t least, int64_t most);
int32_t *zi_json_read_int32s(zi_json_reader *reader, const json_t *object, const char *key,
                             int64_t count, int32_t least, int32_t most);
const char **zi_json_read_strings(zi_json_reader *reader, const json_t *object, const char *key,
                                  int64_t count);
