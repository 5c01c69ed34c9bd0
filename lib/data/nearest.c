/* Suggestions for misspelt names. */
#include "data/table.h"

enum {
    LONGEST_WORD = 64
};

static int lower_case(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool zi_equal_but_for_case(const char *a, const char *b, size_t length)
{
    for (size_t i = 0; i < length && (a[i] || b[i]); i++)
        if (lower_case(a[i]) != lower_case(b[i]))
            return false;
    return true;
}

static int fold(char c)
{
    return c == ' ' || c == '.' ? '_' : lower_case(c);
}

/* Edits between two words, where swapping neighbours is one and changing case is none. */
static int64_t distance(const char *a, int64_t m, const char *b, int64_t n)
{
    int64_t d[3][LONGEST_WORD + 1] = {{0}};
    for (int64_t j = 0; j <= n; j++)
        d[0][j] = j;
    for (int64_t i = 1; i <= m; i++) {
        int64_t *row = d[i % 3], *above = d[(i + 2) % 3], *two_above = d[(i + 1) % 3];
        row[0] = i;
        for (int64_t j = 1; j <= n; j++) {
            row[j] = zi_min(zi_min(above[j], row[j - 1]) + 1,
                            above[j - 1] + (fold(a[i - 1]) != fold(b[j - 1])));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = zi_min(row[j], two_above[j - 2] + 1);
        }
    }
    return d[m % 3][n];
}

const char *zi_nearest_word(const char *word, const void *words, int64_t count, size_t stride)
{
    const char *nearest = NULL;
    int64_t length = (int64_t)strnlen(word, LONGEST_WORD), least = INT64_MAX;
    for (int64_t k = 0; k < count; k++) {
        const char *other = *(const char *const *)((const char *)words + (size_t)k * stride);
        int64_t other_length = (int64_t)strnlen(other, LONGEST_WORD);
        int64_t edits = distance(word, length, other, other_length);
        if (edits < least && 2 * edits <= zi_max(length, other_length)) {
            nearest = other;
            least = edits;
        }
    }
    return nearest;
}
