/* Numbers as people write them, whatever the host's locale. */
#pragma once

#include "base/pool.h"

#include <endian.h>

static inline bool zi_is_digit(char c)
{
    return (unsigned char)(c - '0') < 10;
}

#define ZI_EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (uint8_t)(byte))

/* Eight bytes, with the first as the lowest. */
static inline uint64_t zi_load_word(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return le64toh(word);
}

/* Reads a plain number such as -12.5e3 with the decimal mark `mark`, and returns its end. Returns
 * NULL for all else, which includes codes (see zi_number_is_code). The text must end in a byte
 * that cannot continue a number, and seven more must be readable. */
const char *zi_number_scan(const char *text, char mark, double *value);

/* Reads a whole string with the decimal mark `mark`. It may also group its thousands with the
 * other mark, spaces or apostrophes, and be a code or infinite. */
bool zi_number_parse(const char *string, char mark, double *value);

/* Reads TRUE, true, True or T as 1, and their opposites as 0. */
bool zi_logical_parse(const char *string, double *value);

/* Whether a string is digits that say more than their value: 01001, or too many for a double. */
bool zi_number_is_code(const char *string);

/* The fewest digits that read back as x, without an exponent for whole numbers below 2^53. */
const char *zi_number_label(zi_pool *pool, double x);

/* The length of the longest start of `bytes` that is valid UTF-8 without a NUL. */
int64_t zi_utf8_prefix(const char *bytes, int64_t length);

static inline bool zi_is_utf8(const char *string)
{
    return string[zi_utf8_prefix(string, (int64_t)strlen(string))] == 0;
}
