/* Columns made from a dictionary of labels. */
#include "data/formula/syntax.h"
#include "data/number.h"
#include "data/table.h"

#include <math.h>
#include <stdlib.h>

/* This many distinct numbers in a text column are not the labels of a few classes. */
enum {
    MANY_NUMBERS = 20
};

/* A slip of the hand is this many times rarer than the spelling that was meant. */
enum {
    SLIP_RARITY = 5,
    LONGEST_FOLDED = 64,
    LEAST_FOLDED_LETTERS = 3 /* that differ; see fold_label */
};

typedef struct {
    const char *label;
    double value;
    int32_t code;
} entry;

static int by_value_then_bytes(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    return a->value != b->value ? (a->value > b->value) - (a->value < b->value)
                                : strcmp(a->label, b->label);
}

/* Whether two spellings with one value are one level: 3 and 3.0, but not two long identifiers. */
static bool is_same_level(zi_pool *pool, zi_column *column, const entry *a, const entry *b)
{
    if (a->value != b->value)
        return false;
    if (!zi_number_is_code(a->label) && !zi_number_is_code(b->label))
        return true;
    if (fabs(a->value) < 0x1p53 && column->levels_fault == NULL)
        column->levels_fault = zi_pool_format(
            pool,
            "`%s` has both %s and %s; spell them alike if they are one level, or else read the "
            "column as text by the option `text`",
            column->name, a->label, b->label);
    return false;
}

void zi_column_set_labels(zi_pool *pool, zi_column *column, const zi_dictionary *distinct,
                          const double *values, int32_t *codes, int64_t rows, zi_level_order order)
{
    zi_pool scratch = {0};
    int64_t bytes = 0, present = 0, count = 0;
    for (int32_t k = 0; k < distinct->count; k++)
        bytes += distinct->keys[k].length + 1;
    entry *entries = ZI_NEW_RAW(&scratch, entry, distinct->count);
    int32_t *level = ZI_NEW_RAW(&scratch, int32_t, (int64_t)distinct->count + 1);
    const char **labels = ZI_NEW_RAW(pool, const char *, distinct->count);
    double *numbers = order == ZI_VALUE_ORDER ? ZI_NEW_RAW(pool, double, distinct->count) : NULL;
    char *text = ZI_NEW_RAW(pool, char, bytes);
    pool->failed |= scratch.failed;
    if (pool->failed)
        goto out;
    *level++ = -1;
    for (int32_t k = 0; k < distinct->count; k++) {
        level[k] = -1;
        if (values == NULL || !isnan(values[k]))
            entries[present++] =
                (entry){distinct->keys[k].bytes, numbers && values ? values[k] : 0, k};
    }
    if (order != ZI_GIVEN_ORDER)
        qsort(entries, (size_t)present, sizeof *entries, by_value_then_bytes);
    for (const entry *e = entries; e < entries + present; e++) {
        if (!numbers || e == entries || !is_same_level(pool, column, e - 1, e)) {
            if (numbers)
                numbers[count] = e->value;
            labels[count++] = text;
            text = stpcpy(text, e->label) + 1;
        }
        level[e->code] = (int32_t)count - 1;
    }
    for (int64_t i = 0; i < rows; i++)
        codes[i] = level[codes[i]];
    column->levels = (zi_levels){column->name, count, labels, numbers, codes};
out:
    zi_pool_free(&scratch);
}

typedef enum {
    WORD,
    MEASURE, /* such as 5 mg or <5; a few of them are classes */
    AMOUNT,  /* such as $12, 5%, or an accountant's (12) and 12- */
    NUMBER,
    LABEL_KINDS
} label_kind;

static label_kind kind_of(const char *label)
{
    double value;
    if (zi_number_parse(label, '.', &value) || zi_number_parse(label, ',', &value))
        return NUMBER;
    static const char digits[] = "0123456789";
    size_t length = strspn(label, "0123456789.,+-() $%\u20AC\u00A3\u00A5\u00A0");
    const char *number = label + strspn(label, "(<>=~+- ");
    const char *rest = number + strspn(number, "0123456789.,");
    bool single = zi_is_digit(*number) && strpbrk(rest, digits) == NULL;
    if (label[length] == 0 && strpbrk(label, digits) && strpbrk(label, "$%\u20AC\u00A3\u00A5"))
        return AMOUNT;
    if (single && strcmp(rest, *label == '(' ? ")" : "-") == 0)
        return AMOUNT;
    return single ? MEASURE : WORD;
}

/* A column's name as a formula has it. */
static const char *written_name(zi_pool *pool, const zi_column *column)
{
    const char *name = zi_node_label(pool, &(zi_node){ZI_NODE_NAME, .text = column->name});
    return name ? name : "";
}

static void find_stray_word(zi_pool *pool, zi_column *column, int64_t rows)
{
    const zi_levels *levels = &column->levels;
    uint8_t *kinds = ZI_NEW_RAW(pool, uint8_t, levels->count);
    if (pool->failed)
        return;
    int64_t distinct[LABEL_KINDS] = {0}, cells[LABEL_KINDS] = {0}, first = -1;
    for (int64_t k = 0; k < levels->count; k++)
        distinct[kinds[k] = (uint8_t)kind_of(levels->labels[k])]++;
    if (distinct[WORD] == levels->count || distinct[NUMBER] == levels->count)
        return;
    for (int64_t i = rows - 1; i >= 0; i--) {
        int32_t code = levels->codes[i];
        if (code >= 0 && (cells[kinds[code]]++, kinds[code] != NUMBER))
            first = i;
    }
    if (cells[NUMBER] + cells[AMOUNT] < cells[WORD] + cells[MEASURE] &&
        levels->count - distinct[WORD] < zi_max(MANY_NUMBERS, distinct[WORD]))
        return;
    column->stray =
        zi_pool_format(pool,
                       "row %lld: `%s` is \"%s\", which is not a number; correct it, declare it "
                       "missing by the option `missing`, "
                       "or write factor(%s) for a factor",
                       (long long)first + 1, column->name, levels->labels[levels->codes[first]],
                       written_name(pool, column));
}

/* Writes a label in lower case, without blanks and a last full stop. Returns its length, or 0 if it
 * has so few letters that their case may mean something, as in the genotypes AaBb and aabb. */
static int64_t fold_label(const char *label, char folded[LONGEST_FOLDED])
{
    int64_t length = 0;
    uint32_t letters = 0;
    for (; *label && length < LONGEST_FOLDED; label++) {
        int letter = (*label | 0x20) - 'a';
        bool is_letter = letter >= 0 && letter < 26;
        letters |= is_letter ? 1U << letter : 0;
        if (label[0] == '\xC2' && label[1] == '\xA0')
            label++; /* a no-break space */
        else if (*label != ' ' && (*label != '.' || label[1]))
            folded[length++] = (char)(is_letter ? 'a' + letter : *label);
    }
    return *label || __builtin_popcount(letters) < LEAST_FOLDED_LETTERS ? 0 : length;
}

static void find_slip(zi_pool *pool, zi_column *column, int64_t rows)
{
    const zi_levels *levels = &column->levels;
    zi_pool scratch = {0};
    zi_dictionary words = {&scratch};
    int32_t *word = ZI_NEW_RAW(&scratch, int32_t, levels->count);
    bool repeated = false;
    for (int32_t k = 0; k < levels->count && !scratch.failed; k++) {
        char folded[LONGEST_FOLDED];
        int64_t length = fold_label(levels->labels[k], folded), known = words.count;
        word[k] = length ? zi_dictionary_add(&words, folded, length) : -1;
        repeated |= length && word[k] < known;
    }
    int64_t *cells = repeated ? ZI_NEW(&scratch, int64_t, levels->count + 1) : NULL;
    int32_t *usual = repeated ? ZI_NEW(&scratch, int32_t, words.count) : NULL;
    pool->failed |= scratch.failed;
    if (!repeated || scratch.failed)
        goto out;
    /* Both count levels from 1, with 0 for none. */
    for (int64_t i = 0; i < rows; i++)
        cells[levels->codes[i] + 1] += levels->codes[i] >= 0;
    for (int32_t k = 0; k < levels->count; k++)
        if (word[k] >= 0 && cells[k + 1] > cells[usual[word[k]]])
            usual[word[k]] = k + 1;
    for (int64_t i = 0; i < rows && column->stray == NULL; i++) {
        int32_t k = levels->codes[i], meant = k < 0 || word[k] < 0 ? 0 : usual[word[k]];
        if (meant && SLIP_RARITY * cells[k + 1] <= cells[meant])
            column->stray = zi_pool_format(
                pool,
                "row %lld: `%s` is \"%s\", but \"%s\" in %lld other rows; spell "
                "them alike, or write "
                "factor(%s) to keep them apart",
                (long long)i + 1, column->name, levels->labels[k], levels->labels[meant - 1],
                (long long)cells[meant], written_name(pool, column));
    }
out:
    zi_pool_free(&scratch);
}

void zi_column_find_stray(zi_pool *pool, zi_column *column, int64_t rows)
{
    find_stray_word(pool, column, rows);
    /* A column of nearly distinct labels has no usual spellings. */
    if (!pool->failed && column->stray == NULL && column->levels.count <= rows - SLIP_RARITY)
        find_slip(pool, column, rows);
}
