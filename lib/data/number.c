#include "data/number.h"

#include "base/text.h"

#include <float.h>
#include <math.h>

enum {
    EXACT_DIGITS = 15,   /* that every double keeps */
    WORD_DIGITS = 19,    /* that fit 64 bits */
    LONGEST_NUMBER = 400 /* 1e308 written out, with decimals */
};

static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* The double nearest to digits * 10^exponent, or NaN if only strtod can tell. One operation on
 * exact operands rounds correctly. Rounding again from a long double does too, unless the first
 * result lies halfway between two doubles. */
static inline double scale(uint64_t digits, int64_t exponent)
{
    int64_t size = exponent < 0 ? -exponent : exponent;
    if (size >= ZI_LENGTH(powers))
        return NAN;
    if (digits <= UINT64_C(1) << DBL_MANT_DIG) {
        double exact = (double)(int64_t)digits;
        return exponent < 0 ? exact / powers[size] : exact * powers[size];
    }
    long double wide =
        exponent < 0 ? (long double)digits / powers[size] : (long double)digits * powers[size];
    double rounded = (double)wide, step = 2 * (double)(wide - rounded);
    bool halfway = step != 0 && (rounded + step) - rounded == step;
    return halfway || LDBL_MANT_DIG < 64 ? NAN : rounded;
}

static double read_slowly(const char *text, const char *end, char mark)
{
    char copy[LONGEST_NUMBER + 1];
    if (end - text > LONGEST_NUMBER)
        return NAN;
    for (int64_t i = 0; i < end - text; i++)
        copy[i] = (char)(text[i] == mark ? '.' : text[i]);
    copy[end - text] = 0;
    return zi_string_to_double(copy, NULL);
}

/* Appends a run of digits, which may wrap. */
static inline const char *read_digits(const char *at, uint64_t *digits)
{
    uint64_t sum = *digits;
    for (; zi_is_digit(*at); at++)
        sum = 10 * sum + (uint64_t)(*at - '0');
    *digits = sum;
    return at;
}

/* The same by eight bytes at a time, without a branch on the length of a short run. */
static inline const char *read_many_digits(const char *at, uint64_t *digits)
{
    static const uint64_t tens[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    for (int count = 8; count == 8; at += count) {
        uint64_t word = zi_load_word(at) ^ ZI_EACH_BYTE('0');
        uint64_t others = (word | (word + ZI_EACH_BYTE(0x80 - 10))) & ZI_EACH_BYTE(0x80);
        count = others ? __builtin_ctzll(others) / 8 : 8;
        word = word << 4 * (8 - count) << 4 * (8 - count);
        word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
        word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
        *digits = *digits * tens[count] + (uint32_t)(word * 10000 + (word >> 32));
    }
    return at;
}

static inline const char *scan(const char *text, char mark, bool codes, double *value)
{
    const char *first = text + (*text == '-' || *text == '+');
    uint64_t digits = 0;
    const char *at = read_digits(first, &digits);
    int64_t count = at - first, exponent = 0;
    if (*at == mark) {
        const char *fraction = at + 1;
        at = read_many_digits(fraction, &digits);
        exponent = fraction - at;
        count -= exponent;
    } else if (!codes && (count > EXACT_DIGITS || (count > 1 && *first == '0'))) {
        return NULL;
    }
    if (count == 0)
        return NULL;
    if ((*at | 0x20) == 'e') {
        const char *start = at + 1 + (at[1] == '-' || at[1] == '+');
        uint64_t power = 0;
        const char *end = read_digits(start, &power);
        if (end == start || end - start > 4)
            return NULL;
        exponent += at[1] == '-' ? -(int64_t)power : (int64_t)power;
        at = end;
    }
    for (const char *zero = first; count > WORD_DIGITS && (*zero == '0' || *zero == mark); zero++)
        count -= *zero == '0';
    double size = count <= WORD_DIGITS ? scale(digits, exponent) : NAN;
    if (isnan(size) && isnan(size = read_slowly(first, at, mark)))
        return NULL;
    static const double signs[] = {1, -1};
    *value = size * signs[*text == '-'];
    return at;
}

const char *zi_number_scan(const char *text, char mark, double *value)
{
    return scan(text, mark, false, value);
}

/* The length of the thousands separator at `at`, or 0. */
static size_t separator_length(const char *at, char mark)
{
    static const char *const separators[] = {" ", "'", "\u00A0", "\u202F", "\u2009", "\u2019"};
    for (int k = 0; k < ZI_LENGTH(separators); k++)
        if (strncmp(at, separators[k], strlen(separators[k])) == 0)
            return strlen(separators[k]);
    return *at == (mark == '.' ? ',' : '.');
}

bool zi_number_parse(const char *string, char mark, double *value)
{
    static const char minus[] = "\u2212", digits[] = "0123456789";
    size_t sign = strncmp(string, minus, strlen(minus)) == 0 ? strlen(minus) : *string == '-';
    const char *at = string + (sign ? sign : *string == '+');
    if (!strcmp(at, "Inf") || !strcmp(at, "inf") || !strcmp(at, "Infinity")) {
        *value = sign ? -INFINITY : INFINITY;
        return true;
    }
    if ((!zi_is_digit(*at) && *at != mark) || strlen(at) > LONGEST_NUMBER)
        return false;
    char plain[LONGEST_NUMBER + 2 + sizeof(uint64_t)] = {sign ? '-' : '+'}, *end = plain + 1;
    size_t run = strspn(at, digits), gap;
    bool grouped = run >= 1 && run <= 3 && *at != '0';
    end = mempcpy(end, at, run);
    for (at += run; grouped && (gap = separator_length(at, mark)) && strspn(at + gap, digits) == 3;
         at += gap + 3)
        end = mempcpy(end, at + gap, 3);
    memcpy(end, at, strlen(at) + 1);
    const char *stop = scan(plain, mark, true, value);
    return stop && *stop == 0;
}

bool zi_logical_parse(const char *string, double *value)
{
    static const char *const words[] = {"FALSE", "TRUE", "false", "true",
                                        "False", "True", "F",     "T"};
    for (int k = 0; k < ZI_LENGTH(words); k++)
        if (strcmp(string, words[k]) == 0) {
            *value = k % 2;
            return true;
        }
    return false;
}

bool zi_number_is_code(const char *string)
{
    string += *string == '-';
    size_t length = strspn(string, "0123456789");
    return string[length] == 0 && (length > EXACT_DIGITS || (length > 1 && *string == '0'));
}

const char *zi_number_label(zi_pool *pool, double x)
{
    if (x == rint(x) && fabs(x) <= 0x1p53) {
        char text[24] = {0}, *at = text + sizeof text - 1;
        for (int64_t rest = (int64_t)fabs(x); rest > 0 || *at == 0; rest /= 10)
            *--at = (char)('0' + rest % 10);
        if (x < 0)
            *--at = '-';
        return zi_pool_string(pool, at);
    }
    if (isinf(x))
        return x > 0 ? "Inf" : "-Inf";
    for (int digits = EXACT_DIGITS;; digits++) {
        const char *label = zi_pool_format(pool, "%.*g", digits, x);
        if (label == NULL || digits == DBL_DECIMAL_DIG || zi_string_to_double(label, NULL) == x)
            return label;
    }
}

int64_t zi_utf8_prefix(const char *bytes, int64_t length)
{
    static const uint32_t least[] = {1, 0x80, 0x800, 0x10000};
    const uint8_t *text = (const uint8_t *)bytes;
    int64_t at = 0;
    while (at < length) {
        uint32_t point = text[at];
        int extra = (point >= 0xC0) + (point >= 0xE0) + (point >= 0xF0);
        if ((point & 0xC0) == 0x80 || point > 0xF4 || at + extra >= length)
            break;
        point &= extra ? 0x3FU >> extra : 0x7F;
        for (int k = 1; k <= extra; k++) {
            if ((text[at + k] & 0xC0) != 0x80)
                return at;
            point = point << 6 | (text[at + k] & 0x3FU);
        }
        if (point < least[extra] || point > 0x10FFFF || (point >= 0xD800 && point < 0xE000))
            break;
        at += 1 + extra;
    }
    return at;
}
