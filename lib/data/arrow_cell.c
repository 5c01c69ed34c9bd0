/* Reads Arrow's buffers, which need not be aligned. */
#include "data/arrow.h"

#include "data/date.h"

#include <math.h>
#include <stdlib.h>

enum {
    VIEW_BYTES = 16,
    LONGEST_INLINE_VIEW = 12,
    WIDEST_DECIMAL = 32, /* bytes */
    MOST_DECIMAL_DIGITS = 78
};

/* The format is precision,scale[,bits]. */
static zi_arrow_type decimal_type(const char *format)
{
    char *end = strchr(format, ',');
    long scale = end ? strtol(end + 1, &end, 10) : 0;
    long bits = end && *end == ',' ? strtol(end + 1, &end, 10) : 128;
    if (end == NULL || *end || (bits != 32 && bits != 64 && bits != 128 && bits != 256))
        return (zi_arrow_type){ZI_ARROW_OTHER};
    return (zi_arrow_type){ZI_ARROW_SIGNED, (int)bits / 8, powl(10, scale)};
}

/* Dates become days, and times, timestamps and durations seconds. */
static zi_arrow_type time_type(const char *format)
{
    static const char units[] = "smun";
    const char *unit = format[0] && format[1] ? strchr(units, format[1]) : NULL;
    if (strcmp(format, "dD") == 0)
        return (zi_arrow_type){ZI_ARROW_SIGNED, 4, 1, ZI_DATE_UNIT};
    if (strcmp(format, "dm") == 0)
        return (zi_arrow_type){ZI_ARROW_SIGNED, 8, 1000.0L * ZI_DATE_UNIT, ZI_DATE_UNIT};
    if (unit == NULL || strchr("tsD", format[0]) == NULL)
        return (zi_arrow_type){ZI_ARROW_OTHER};
    return (zi_arrow_type){ZI_ARROW_SIGNED, format[0] == 't' && unit - units < 2 ? 4 : 8,
                           powl(1000, unit - units), format[0] == 's' ? ZI_TIMESTAMP_UNIT : 0};
}

zi_arrow_type zi_arrow_type_of(const char *format)
{
    static const struct {
        const char *format;
        zi_arrow_kind kind;
        int bytes;
    } plain[] = {{"n", ZI_ARROW_NULL},        {"b", ZI_ARROW_BOOLEAN},
                 {"c", ZI_ARROW_SIGNED, 1},   {"s", ZI_ARROW_SIGNED, 2},
                 {"i", ZI_ARROW_SIGNED, 4},   {"l", ZI_ARROW_SIGNED, 8},
                 {"C", ZI_ARROW_UNSIGNED, 1}, {"S", ZI_ARROW_UNSIGNED, 2},
                 {"I", ZI_ARROW_UNSIGNED, 4}, {"L", ZI_ARROW_UNSIGNED, 8},
                 {"e", ZI_ARROW_FLOAT, 2},    {"f", ZI_ARROW_FLOAT, 4},
                 {"g", ZI_ARROW_FLOAT, 8},    {"u", ZI_ARROW_STRING, 4},
                 {"U", ZI_ARROW_STRING, 8},   {"vu", ZI_ARROW_VIEW, VIEW_BYTES}};
    for (int k = 0; k < ZI_LENGTH(plain); k++)
        if (strcmp(format, plain[k].format) == 0)
            return (zi_arrow_type){plain[k].kind, plain[k].bytes, 1};
    if (strncmp(format, "d:", 2) == 0)
        return decimal_type(format + 2);
    return *format == 't' ? time_type(format + 1) : (zi_arrow_type){ZI_ARROW_OTHER};
}

bool zi_arrow_is_sound(const struct ArrowArray *array, zi_arrow_type type, int64_t length)
{
    const int64_t most = INT64_MAX / 128;
    if (array == NULL || array->length < length || array->length > most || array->offset < 0 ||
        array->offset > most || (array->n_buffers > 0 && array->buffers == NULL))
        return false;
    return type.kind <= ZI_ARROW_NULL ||
           (array->n_buffers >= (type.kind >= ZI_ARROW_STRING ? 3 : 2) &&
            (array->buffers[1] || array->length == 0));
}

static bool bit_at(const uint8_t *bits, int64_t index)
{
    return bits[index >> 3] >> (index & 7) & 1;
}

static bool may_have_nulls(const struct ArrowArray *array)
{
    return array->null_count != 0 && array->n_buffers > 0 && array->buffers[0];
}

bool zi_arrow_is_null(const struct ArrowArray *array, int64_t cell)
{
    return may_have_nulls(array) && !bit_at(array->buffers[0], array->offset + cell);
}

#define LOAD(type, buffer, index)                                                                  \
    (*(type *)memcpy(&(type){0}, (const char *)(buffer) + (index) * (int64_t)sizeof(type),         \
                     sizeof(type)))

static int64_t signed_at(const void *buffer, int bytes, int64_t index)
{
    return bytes == 8   ? LOAD(int64_t, buffer, index)
           : bytes == 4 ? LOAD(int32_t, buffer, index)
           : bytes == 2 ? LOAD(int16_t, buffer, index)
                        : LOAD(int8_t, buffer, index);
}

static double from_half(int bits)
{
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 31
                      ? (fraction ? NAN : INFINITY)
                      : ldexp(fraction + (exponent ? 1024 : 0), (exponent ? exponent : 1) - 25);
    return bits >> 15 ? -size : size;
}

/* A two's-complement integer of several words, the lowest first. */
static long double wide_at(const void *buffer, int words, int64_t index)
{
    long double sum = LOAD(int64_t, buffer, (index + 1) * words - 1);
    for (int word = words - 2; word >= 0; word--)
        sum = sum * 0x1p64L + LOAD(uint64_t, buffer, index * words + word);
    return sum;
}

long double zi_arrow_number(const struct ArrowArray *array, zi_arrow_type type, int64_t cell)
{
    if (type.kind == ZI_ARROW_NULL || zi_arrow_is_null(array, cell))
        return NAN;
    const void *data = array->buffers[1];
    int64_t index = array->offset + cell;
    if (type.kind == ZI_ARROW_BOOLEAN)
        return bit_at(data, index);
    if (type.kind == ZI_ARROW_FLOAT)
        return type.bytes == 8   ? LOAD(double, data, index)
               : type.bytes == 4 ? LOAD(float, data, index)
                                 : from_half(LOAD(uint16_t, data, index));
    if (type.kind == ZI_ARROW_UNSIGNED)
        return (uint64_t)signed_at(data, type.bytes, index) & UINT64_MAX >> (64 - 8 * type.bytes);
    return (type.bytes > 8 ? wide_at(data, type.bytes / 8, index)
                           : signed_at(data, type.bytes, index)) /
           type.divisor;
}

const char *zi_arrow_decimal(zi_pool *pool, const struct ArrowArray *array, zi_arrow_type type,
                             int64_t cell)
{
    uint8_t size[WIDEST_DECIMAL]; /* the lowest byte first */
    memcpy(size, (const char *)array->buffers[1] + (array->offset + cell) * type.bytes,
           (size_t)type.bytes);
    bool negative = size[type.bytes - 1] >> 7;
    for (int k = 0, carry = 1; negative && k < type.bytes; k++) {
        carry += (uint8_t)~size[k];
        size[k] = (uint8_t)carry;
        carry >>= 8;
    }
    char text[MOST_DECIMAL_DIGITS + 1] = {0}, *end = text + MOST_DECIMAL_DIGITS, *first = end;
    for (bool more = true; more;) {
        int rest = 0;
        more = false;
        for (int k = type.bytes - 1; k >= 0; k--) {
            rest = rest << 8 | size[k];
            more |= (size[k] = (uint8_t)(rest / 10)) != 0;
            rest %= 10;
        }
        *--first = (char)('0' + rest);
    }
    long scale = lrintl(log10l(type.divisor));
    for (; scale > 0 && end > first + 1 && end[-1] == '0'; scale--)
        *--end = 0;
    return scale ? zi_pool_format(pool, "%s%se%ld", negative ? "-" : "", first, -scale)
                 : zi_pool_format(pool, "%s%s", negative ? "-" : "", first);
}

void zi_arrow_numbers(const struct ArrowArray *array, zi_arrow_type type, int64_t first,
                      int64_t count, double *values)
{
    int64_t start = array->offset + first;
    if (type.kind == ZI_ARROW_FLOAT && type.bytes == 8 && count > 0)
        memcpy(values, (const char *)array->buffers[1] + 8 * start, 8 * (size_t)count);
    else if (type.kind == ZI_ARROW_SIGNED && type.bytes <= 8 && type.divisor == 1)
        for (int64_t i = 0; i < count; i++)
            values[i] = (double)signed_at(array->buffers[1], type.bytes, start + i);
    else
        for (int64_t i = 0; i < count; i++)
            values[i] = (double)zi_arrow_number(array, type, first + i);
    for (int64_t i = 0, flagged = may_have_nulls(array) ? count : 0; i < flagged; i++)
        if (!bit_at(array->buffers[0], start + i))
            values[i] = NAN;
}

/* A view is a length, and then the bytes, or else a prefix, a buffer's number and an offset. The
 * last buffer holds the sizes of the others. */
static const char *view_at(const struct ArrowArray *array, int64_t index, int64_t *length)
{
    const char *view = (const char *)array->buffers[1] + VIEW_BYTES * index;
    *length = LOAD(int32_t, view, 0);
    if (*length <= LONGEST_INLINE_VIEW)
        return *length < 0 ? NULL : view + 4;
    int64_t buffer = LOAD(int32_t, view, 2), offset = LOAD(int32_t, view, 3);
    const void *sizes = array->buffers[array->n_buffers - 1];
    bool inside = buffer >= 0 && buffer < array->n_buffers - 3 && array->buffers[2 + buffer] &&
                  sizes && offset >= 0 && offset + *length <= LOAD(int64_t, sizes, buffer);
    return inside ? (const char *)array->buffers[2 + buffer] + offset : NULL;
}

const char *zi_arrow_string(const struct ArrowArray *array, zi_arrow_type type, int64_t cell,
                            int64_t *length)
{
    int64_t index = array->offset + cell;
    if (type.kind == ZI_ARROW_VIEW)
        return view_at(array, index, length);
    int64_t begin = signed_at(array->buffers[1], type.bytes, index);
    int64_t end = signed_at(array->buffers[1], type.bytes, index + 1);
    if (begin < 0 || end < begin || (end > begin && array->buffers[2] == NULL))
        return NULL;
    *length = end - begin;
    return *length ? (const char *)array->buffers[2] + begin : "";
}
