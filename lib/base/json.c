#include "base/json.h"

#include <math.h>
#include <stdlib.h>

/* Longer arrays are packed, as Jansson takes about a microsecond and 40 bytes for each number. */
enum {
    MOST_PLAIN_NUMBERS = 1024
};

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

json_t *zi_json_number(double x)
{
    return isfinite(x) ? json_real(x) : json_string(isnan(x) ? "nan" : x > 0 ? "inf" : "-inf");
}

void zi_json_set(json_t **object, const char *key, json_t *value)
{
    if (json_object_set_new(*object, key, value) != 0) {
        json_decref(*object);
        *object = NULL;
    }
}

void zi_json_append(json_t **array, json_t *value)
{
    if (json_array_append_new(*array, value) != 0) {
        json_decref(*array);
        *array = NULL;
    }
}

static int append_text(const char *bytes, size_t size, void *context)
{
    zi_text *text = context;
    zi_text_add_bytes(text, bytes, (int64_t)size);
    return text->failed ? -1 : 0;
}

void zi_json_write(const json_t *json, size_t flags, zi_text *text)
{
    locale_t host = zi_locale_enter();
    /* Not json_dumps, whose memory is the host's if that has replaced Jansson's allocator. */
    text->failed |= json_dump_callback(json, append_text, text, flags) != 0;
    zi_locale_leave(host);
}

static size_t packed_length(int64_t count)
{
    return ((size_t)count * sizeof(double) + 2) / 3 * 4;
}

static json_t *pack(const double *values, int64_t count)
{
    size_t length = packed_length(count), written = 0;
    char *text = malloc(length);
    if (text == NULL)
        return NULL;
    uint32_t pending = 0;
    int pending_bits = 0;
    for (int64_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, values + i, sizeof bits);
        for (int byte = 0; byte < 8; byte++, bits >>= 8) {
            pending = pending << 8 | (uint32_t)(bits & 0xFF);
            for (pending_bits += 8; pending_bits >= 6; pending_bits -= 6)
                text[written++] = alphabet[pending >> (pending_bits - 6) & 63];
        }
    }
    if (pending_bits > 0)
        text[written++] = alphabet[pending << (6 - pending_bits) & 63];
    memset(text + written, '=', length - written);
    json_t *packed = json_stringn_nocheck(text, length);
    free(text);
    return packed;
}

static bool unpack(const char *text, int64_t count, double *values)
{
    uint8_t digits[256] = {0}; /* one more than the digit, so that 0 is none */
    for (int digit = 0; digit < 64; digit++)
        digits[(uint8_t)alphabet[digit]] = (uint8_t)(digit + 1);
    uint32_t pending = 0;
    int pending_bits = 0;
    for (int64_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        for (int byte = 0; byte < 8; byte++) {
            for (; pending_bits < 8; pending_bits += 6) {
                uint32_t digit = digits[(uint8_t)*text++];
                if (digit == 0)
                    return false;
                pending = pending << 6 | (digit - 1);
            }
            pending_bits -= 8;
            bits |= (uint64_t)(pending >> pending_bits & 0xFF) << (8 * byte);
        }
        memcpy(values + i, &bits, sizeof bits);
    }
    return true;
}

json_t *zi_json_numbers(const double *values, int64_t count)
{
    if (count > MOST_PLAIN_NUMBERS)
        return pack(values, count);
    json_t *array = json_array();
    for (int64_t i = 0; array && i < count; i++)
        zi_json_append(&array, zi_json_number(values[i]));
    return array;
}

json_t *zi_json_integers(const int64_t *values, int64_t count)
{
    if (count > MOST_PLAIN_NUMBERS) {
        double *numbers = calloc((size_t)count, sizeof *numbers);
        for (int64_t i = 0; numbers && i < count; i++)
            numbers[i] = (double)values[i];
        json_t *packed = numbers ? pack(numbers, count) : NULL;
        free(numbers);
        return packed;
    }
    json_t *array = json_array();
    for (int64_t i = 0; array && i < count; i++)
        zi_json_append(&array, json_integer(values[i]));
    return array;
}

json_t *zi_json_int32s(const int32_t *values, int64_t count)
{
    zi_pool pool = {0};
    int64_t *wide = ZI_NEW_RAW(&pool, int64_t, count);
    for (int64_t k = 0; wide && k < count; k++)
        wide[k] = values[k];
    json_t *saved = wide ? zi_json_integers(wide, count) : NULL;
    zi_pool_free(&pool);
    return saved;
}

json_t *zi_json_strings(const char *const *strings, int64_t count)
{
    json_t *array = json_array();
    for (int64_t i = 0; array && i < count; i++)
        zi_json_append(&array, json_string(strings[i]));
    return array;
}

bool zi_json_expect(zi_json_reader *reader, bool sound, const char *key)
{
    if (reader->status == ZIC_OK && reader->pool && reader->pool->failed)
        reader->status = ZI_OUT_OF_MEMORY(reader->error);
    if (reader->status == ZIC_OK && !sound)
        reader->status = ZI_FAIL(reader->error, ZIC_ERROR_DATA,
                                 "the saved model is damaged: `%s` is missing or invalid", key);
    return reader->status == ZIC_OK;
}

const json_t *zi_json_read_member(zi_json_reader *reader, const json_t *object, const char *key,
                                  json_type type)
{
    const json_t *member = json_object_get(object, key);
    return zi_json_expect(reader, member && json_typeof(member) == type, key) ? member : NULL;
}

static int64_t to_integer(zi_json_reader *reader, const json_t *json, const char *key,
                          int64_t least, int64_t most)
{
    int64_t value = json_integer_value(json);
    bool sound = json_is_integer(json) && value >= least && value <= most;
    return zi_json_expect(reader, sound, key) ? value : least;
}

static double to_number(zi_json_reader *reader, const json_t *json, const char *key)
{
    const char *word = json_is_string(json) ? json_string_value(json) : "";
    bool above = strcmp(word, "inf") == 0, below = strcmp(word, "-inf") == 0;
    bool sound = json_is_number(json) || above || below || strcmp(word, "nan") == 0;
    if (!zi_json_expect(reader, sound, key))
        return NAN;
    return json_is_number(json) ? json_number_value(json)
           : above              ? INFINITY
           : below              ? -INFINITY
                                : NAN;
}

static const char *to_string(zi_json_reader *reader, const json_t *json, const char *key)
{
    if (!zi_json_expect(reader, json_is_string(json), key))
        return NULL;
    const char *copy = zi_pool_string(reader->pool, json_string_value(json));
    return zi_json_expect(reader, true, key) ? copy : NULL;
}

bool zi_json_read_boolean(zi_json_reader *reader, const json_t *object, const char *key)
{
    const json_t *member = json_object_get(object, key);
    return zi_json_expect(reader, json_is_boolean(member), key) && json_is_true(member);
}

int64_t zi_json_read_integer(zi_json_reader *reader, const json_t *object, const char *key,
                             int64_t least, int64_t most)
{
    return to_integer(reader, json_object_get(object, key), key, least, most);
}

double zi_json_read_number(zi_json_reader *reader, const json_t *object, const char *key)
{
    return to_number(reader, json_object_get(object, key), key);
}

const char *zi_json_read_string(zi_json_reader *reader, const json_t *object, const char *key)
{
    return to_string(reader, json_object_get(object, key), key);
}

/* Room for the elements of an array, once it is known to have `count` of them. */
static void *allocate_elements(zi_json_reader *reader, const json_t *array, const char *key,
                               int64_t count, size_t size)
{
    bool sound = json_is_array(array) && (int64_t)json_array_size(array) == count;
    void *values =
        zi_json_expect(reader, sound, key) ? zi_pool_alloc(reader->pool, count, size) : NULL;
    return zi_json_expect(reader, true, key) ? values : NULL;
}

static double *read_packed(zi_json_reader *reader, const json_t *packed, const char *key,
                           int64_t count)
{
    size_t length = json_string_length(packed);
    bool fits = count >= 0 && (size_t)count <= length && packed_length(count) == length;
    if (!zi_json_expect(reader, fits, key))
        return NULL;
    double *values = ZI_NEW_RAW(reader->pool, double, count);
    bool sound = values && unpack(json_string_value(packed), count, values);
    return zi_json_expect(reader, sound, key) ? values : NULL;
}

double *zi_json_read_numbers(zi_json_reader *reader, const json_t *object, const char *key,
                             int64_t count)
{
    const json_t *array = json_object_get(object, key);
    if (json_is_string(array))
        return read_packed(reader, array, key, count);
    double *values = allocate_elements(reader, array, key, count, sizeof *values);
    for (int64_t i = 0; values && i < count; i++)
        values[i] = to_number(reader, json_array_get(array, (size_t)i), key);
    return reader->status == ZIC_OK ? values : NULL;
}

static int64_t *read_packed_integers(zi_json_reader *reader, const json_t *string, const char *key,
                                     int64_t count, int64_t least, int64_t most)
{
    void *memory = read_packed(reader, string, key, count);
    for (int64_t i = 0; memory && i < count; i++) {
        double number = ((const double *)memory)[i];
        int64_t whole = fabs(number) <= 0x1p53 ? (int64_t)number : 0;
        if ((double)whole != number || whole < least || whole > most) {
            zi_json_expect(reader, false, key);
            return NULL;
        }
        memcpy((int64_t *)memory + i, &whole, sizeof whole);
    }
    return memory;
}

int64_t *zi_json_read_integers(zi_json_reader *reader, const json_t *object, const char *key,
                               int64_t count, int64_t least, int64_t most)
{
    const json_t *array = json_object_get(object, key);
    if (json_is_string(array))
        return read_packed_integers(reader, array, key, count, least, most);
    int64_t *values = allocate_elements(reader, array, key, count, sizeof *values);
    for (int64_t i = 0; values && i < count; i++)
        values[i] = to_integer(reader, json_array_get(array, (size_t)i), key, least, most);
    return reader->status == ZIC_OK ? values : NULL;
}

int32_t *zi_json_read_int32s(zi_json_reader *reader, const json_t *object, const char *key,
                             int64_t count, int32_t least, int32_t most)
{
    const int64_t *wide = zi_json_read_integers(reader, object, key, count, least, most);
    int32_t *indices = wide ? ZI_NEW_RAW(reader->pool, int32_t, count) : NULL;
    for (int64_t k = 0; indices && k < count; k++)
        indices[k] = (int32_t)wide[k];
    return zi_json_expect(reader, true, key) ? indices : NULL;
}

const char **zi_json_read_strings(zi_json_reader *reader, const json_t *object, const char *key,
                                  int64_t count)
{
    const json_t *array = json_object_get(object, key);
    const char **strings = allocate_elements(reader, array, key, count, sizeof *strings);
    for (int64_t i = 0; strings && i < count; i++)
        strings[i] = to_string(reader, json_array_get(array, (size_t)i), key);
    return reader->status == ZIC_OK ? strings : NULL;
}
