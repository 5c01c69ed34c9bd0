/* One cell: where it ends, and what it spells. */
#include "data/csv/csv.h"
#include "data/number.h"

static bool is_line_end(char c)
{
    return c == '\n' || c == '\r' || c == 0;
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static bool ends_cell(char c, char delimiter)
{
    return c == delimiter ||
           ((uint8_t)c <= '\r' && (is_line_end(c) || (delimiter == ' ' && c == '\t')));
}

static const char *skip_padding(const char *at, char delimiter)
{
    while (is_blank(*at) && (*at != delimiter || delimiter == ' '))
        at++;
    return at;
}

/* Returns the end of a quoted cell, or NULL if its quotes do not enclose all of it. */
static const char *read_quoted(const char *open, char delimiter, zi_cell *cell)
{
    bool escaped = false;
    const char *close = open + 1;
    for (; *close && (*close != '"' || close[1] == '"'); close++)
        if (*close == '"') {
            escaped = true;
            close++;
        }
    cell->unclosed = *close == 0;
    if (cell->unclosed)
        return NULL;
    const char *end = delimiter == ' ' ? close + 1 : skip_padding(close + 1, delimiter);
    if (!ends_cell(*end, delimiter))
        return NULL;
    *cell = (zi_cell){open + 1, close - open - 1, escaped};
    return end;
}

/* Drops blanks and no-break spaces from both ends. */
static void trim(zi_cell *cell)
{
    const char *begin = cell->text, *end = begin + cell->length;
    while (begin < end && (is_blank(*begin) || (begin[0] == '\xC2' && begin[1] == '\xA0')))
        begin += is_blank(*begin) ? 1 : 2;
    while (begin < end && (is_blank(end[-1]) || (end[-1] == '\xA0' && end[-2] == '\xC2')))
        end -= is_blank(end[-1]) ? 1 : 2;
    cell->text = begin;
    cell->length = end - begin;
}

zi_cell zi_csv_next_cell(const char **at, char delimiter)
{
    zi_cell cell = {skip_padding(*at, delimiter)};
    const char *end = *cell.text == '"' ? read_quoted(cell.text, delimiter, &cell) : NULL;
    if (end == NULL) {
        for (end = cell.text; !ends_cell(*end, delimiter);)
            end++;
        cell.length = end - cell.text;
    }
    trim(&cell);
    if (delimiter == ' ')
        end = skip_padding(end, delimiter);
    cell.last = is_line_end(*end);
    if (cell.last)
        *at = end + (*end != 0) + (end[0] == '\r' && end[1] == '\n');
    else
        *at = end + (delimiter != ' ');
    return cell;
}

char *zi_csv_cell_string(zi_pool *pool, zi_cell cell)
{
    char *string = ZI_NEW_RAW(pool, char, cell.length + 1), *end = string;
    if (string == NULL)
        return NULL;
    for (int64_t i = 0; i < cell.length; i += 1 + (cell.escaped && cell.text[i] == '"'))
        *end++ = cell.text[i];
    *end = 0;
    return string;
}

bool zi_csv_is_missing(const zic_csv_options *options, const char *text, int64_t length,
                       bool numeric)
{
    /* A dash and "none" are not here, since in a column of counts they often mean zero. */
    static const struct {
        char spelling[8];
        bool may_be_level;
    } usual[] = {{""},        {"NA"},         {"N/A"},          {"n/a"},        {"#N/A"},
                 {"<NA>"},    {"NaN"},        {"nan"},          {"NULL"},       {"\\N"},
                 {"."},       {"na", true},   {"NAN", true},    {"null", true}, {"None", true},
                 {"?", true}, {"n.a.", true}, {"missing", true}};
    for (int k = 0; length < 8 && k < ZI_LENGTH(usual); k++)
        if ((numeric || !usual[k].may_be_level) && strlen(usual[k].spelling) == (size_t)length &&
            memcmp(usual[k].spelling, text, (size_t)length) == 0)
            return true;
    return zi_dictionary_find(&options->missing, text, length) >= 0;
}

zi_mark_sign zi_csv_mark_sign(const char *string)
{
    double with_point, with_comma;
    bool point = zi_number_parse(string, '.', &with_point);
    bool comma = zi_number_parse(string, ',', &with_comma);
    if (point != comma)
        return point ? ZI_POINT_MARK : ZI_COMMA_MARK;
    if (!point)
        return ZI_NOT_A_NUMBER;
    return with_point == with_comma ? ZI_EITHER_MARK
           : strchr(string, '.')    ? ZI_MAYBE_POINT
                                    : ZI_MAYBE_COMMA;
}
