/* Numbers as text. printf takes ten times as long, which would be most of a prediction's time. */
#include "tabular/formats.h"

#include <math.h>

__extension__ typedef unsigned __int128 wide;

enum {
    DIGITS = 17,
    MOST_SCALE = 27, /* 5^27 is the last power below 2^63 */
    TEXT_SIZE = 40
};

static const char pairs[] = "0001020304050607080910111213141516171819202122232425262728293031323334"
                            "3536373839404142434445464748495051525354555657585960616263646566676869"
                            "707172737475767778798081828384858687888990919293949596979899";

static const uint64_t powers_of_five[MOST_SCALE + 1] = {1U,
                                                        5U,
                                                        25U,
                                                        125U,
                                                        625U,
                                                        3125U,
                                                        15625U,
                                                        78125U,
                                                        390625U,
                                                        1953125U,
                                                        9765625U,
                                                        48828125U,
                                                        244140625U,
                                                        1220703125U,
                                                        6103515625U,
                                                        30517578125U,
                                                        152587890625U,
                                                        762939453125U,
                                                        3814697265625U,
                                                        19073486328125U,
                                                        95367431640625U,
                                                        476837158203125U,
                                                        2384185791015625U,
                                                        11920928955078125U,
                                                        59604644775390625U,
                                                        298023223876953125U,
                                                        1490116119384765625U,
                                                        7450580596923828125U};

/* Writes digits backwards from `end`, and returns where they start. */
static char *prepend_digits(char *end, uint64_t number)
{
    for (; number >= 10000; number /= 10000) {
        uint64_t four = number % 10000;
        end -= 4;
        memcpy(end, &pairs[four / 100 * 2], 2);
        memcpy(end + 2, &pairs[four % 100 * 2], 2);
    }
    do
        *--end = (char)('0' + number % 10);
    while ((number /= 10) > 0);
    return end;
}

/* Finds 17 or 18 digits, the last ones 0 where they can be, with digits / 10^scale nearer to x than
 * to any other double. For x = m 2^e, x 10^scale = m 5^scale 2^(e + scale) is exact in 128 bits,
 * and so is the gap between doubles. False if x is too large or small for that. */
static bool find_digits(double x, uint64_t *digits, int *scale)
{
    uint64_t bits = 0;
    memcpy(&bits, &x, sizeof bits);
    uint64_t fraction = bits & ((1ULL << 52) - 1);
    int exponent = (int)(bits >> 52) - 1023;
    *scale = DIGITS - 1 - ((int)(exponent * 0.30102999566398120 + 1000) - 1000);
    int shift = 52 - exponent - *scale;
    if (*scale < 1 || *scale > MOST_SCALE || shift < 1)
        return false;
    uint64_t gap = powers_of_five[*scale];
    wide exact = (wide)(fraction | 1ULL << 52) * gap;
    *digits = (uint64_t)((exact + ((wide)1 << (shift - 1))) >> shift);
    /* The gap below a power of two is half as wide. */
    uint64_t reach = fraction == 0 ? gap / 4 : gap / 2;
    const uint64_t shorter[] = {(*digits + 500) / 1000 * 1000, (*digits + 50) / 100 * 100,
                                (*digits + 5) / 10 * 10};
    for (int k = 0; k < 3; k++) {
        wide moved = (wide)shorter[k] << shift;
        if ((moved > exact ? moved - exact : exact - moved) <= reach) {
            *digits = shorter[k];
            break;
        }
    }
    return true;
}

/* Writes a positive number that is not whole backwards from `end`; NULL if it is out of range. */
static char *prepend_fraction(char *end, double x)
{
    uint64_t digits = 0;
    int scale = 0;
    if (!find_digits(x, &digits, &scale))
        return NULL;
    for (; digits % 10 == 0; digits /= 10)
        scale--;
    char *start = prepend_digits(end, digits), *point = end - scale;
    while (start >= point)
        *--start = '0';
    memmove(start - 1, start, (size_t)(point - start));
    point[-1] = '.';
    return start - 1;
}

void zi_text_add_exact(zi_text *text, double x)
{
    char digits[TEXT_SIZE], *end = digits + TEXT_SIZE;
    double size = fabs(x);
    bool whole = size <= 0x1p53 && size == (double)(int64_t)size;
    char *start = whole ? prepend_digits(end, (uint64_t)size) : prepend_fraction(end, size);
    if (start == NULL) {
        int64_t before = text->length;
        zi_text_add(text, "%.15g", x);
        if (!text->failed && zi_string_to_double(text->data + before, NULL) != x) {
            text->length = before;
            zi_text_add(text, "%.17g", x);
        }
        return;
    }
    if (x < 0)
        *--start = '-';
    zi_text_add_bytes(text, start, end - start);
}
