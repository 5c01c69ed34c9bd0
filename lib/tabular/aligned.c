/* Text, Markdown and LaTeX: the formats for people, which round numbers and align columns. */
#include "tabular/formats.h"

#include <math.h>

/* Outside this range, four decimals would show too few digits or too many. */
#define LEAST_PLAIN 1e-3
#define MOST_PLAIN 1e6
/* A column with a fixed number of decimals takes an exponent only for absurd values. */
#define MOST_FIXED 1e12
#define LEAST_P 1e-4

enum {
    HEADING_ROW = -1
};

typedef struct {
    const char *start, *between, *end;
} row_marks;

static const row_marks marks[] = {[ZIC_FORMAT_TEXT] = {"  ", "  ", ""},
                                  [ZIC_FORMAT_MARKDOWN] = {"| ", " | ", " |"},
                                  [ZIC_FORMAT_LATEX] = {"", " & ", " \\\\"}};

void zi_text_add_rounded(zi_text *text, double x, int32_t style)
{
    double size = fabs(x);
    if (isnan(x))
        return;
    if (isinf(x))
        zi_text_add_string(text, x > 0 ? "Inf" : "-Inf");
    else if (style == ZI_STYLE_P)
        zi_text_add(text, x < LEAST_P ? "<%.4f" : "%.4f", fmax(x, LEAST_P));
    else if (style >= 0 && size < MOST_FIXED)
        zi_text_add(text, "%.*f", (int)style, size < pow(10, -style) / 2 ? 0 : x);
    else if (x == 0 || (size >= LEAST_PLAIN && size < MOST_PLAIN))
        zi_text_add(text, "%.4f", x == 0 ? 0 : x);
    else
        zi_text_add(text, "%.2e", x);
}

static void add_latex_character(zi_text *text, char c)
{
    static const char named[] = "\\~^<>|";
    static const char *const commands[] = {"backslash", "asciitilde", "asciicircum",
                                           "less",      "greater",    "bar"};
    if (strchr(named, c))
        zi_text_add(text, "\\text%s{}", commands[strchr(named, c) - named]);
    else if (strchr("#$%&_{}", c))
        zi_text_add(text, "\\%c", c);
    else if (strchr("[]*`", c)) /* after \\, [ and * would be its arguments */
        zi_text_add(text, "{%c}", c);
    else
        zi_text_add_bytes(text, &c, 1);
}

/* Adds a string so that the format shows it as it is. */
static void add_escaped(zi_text *text, const char *string, int32_t format)
{
    zi_text clean = {0};
    zi_text_add_padded(&clean, string, 0);
    text->failed |= clean.failed;
    for (const char *c = clean.data; !clean.failed && c < clean.data + clean.length; c++)
        if (format == ZIC_FORMAT_LATEX && c[0] == '-' && c[1] == '-')
            zi_text_add_string(text, "-{}");
        else if (format == ZIC_FORMAT_LATEX)
            add_latex_character(text, *c);
        else if (format == ZIC_FORMAT_MARKDOWN && strchr("\\`*_[]<>|&~$#@^", *c))
            zi_text_add(text, "\\%c", *c);
        else
            zi_text_add_bytes(text, c, 1);
    zi_text_free(&clean);
}

/* Replaces the contents of `cell`. */
static void format_cell(const zi_result_column *column, int64_t row, int32_t format, zi_text *cell)
{
    cell->length = 0;
    zi_text_add_string(cell, "");
    if (row == HEADING_ROW) {
        add_escaped(cell, column->heading, format);
    } else if (column->style == ZI_STYLE_FIGURES && column->strings[row]) {
        bool is_mathematics = format == ZIC_FORMAT_LATEX && column->strings[row][0] < 'a';
        zi_text_add(cell, is_mathematics ? "$%s$" : "%s", column->strings[row]);
    } else if (column->type == ZIC_CELL_TEXT) {
        add_escaped(cell, column->strings[row] ? column->strings[row] : "", format);
    } else if (!isnan(column->numbers[row]) && column->type == ZIC_CELL_BOOLEAN) {
        zi_text_add_string(cell, column->numbers[row] != 0 ? "yes" : "no");
    } else if (!isnan(column->numbers[row])) {
        const char *mathematics = format == ZIC_FORMAT_LATEX ? "$" : "";
        zi_text_add_string(cell, mathematics);
        zi_text_add_rounded(cell, column->numbers[row], column->style);
        zi_text_add_string(cell, mathematics);
    }
}

/* The width of a column, or 0 to leave out one that is hidden or has nothing in it. */
static int64_t measure(const zic_result *result, const zi_result_column *column, int32_t format,
                       zi_text *cell)
{
    int64_t width = 0;
    for (int64_t row = 0; column->style != ZI_STYLE_HIDDEN && row < result->rows; row++) {
        format_cell(column, row, format, cell);
        width = zi_max(width, cell->failed ? 0 : zi_string_width(cell->data));
    }
    format_cell(column, HEADING_ROW, format, cell);
    bool shown = width > 0 || (result->rows == 0 && column->style != ZI_STYLE_HIDDEN);
    return shown && !cell->failed ? zi_max(width, zi_max(1, zi_string_width(cell->data))) : 0;
}

static bool is_flush_left(const zi_result_column *column)
{
    return column->type == ZIC_CELL_TEXT && column->style != ZI_STYLE_FIGURES;
}

static void add_row(const zic_result *result, const int64_t *widths, int64_t row, int32_t format,
                    zi_text *cell, zi_text *text)
{
    const char *before = marks[format].start;
    for (int64_t c = 0; c < result->column_count; c++) {
        format_cell(&result->columns[c], row, format, cell);
        if (widths[c] == 0 || cell->failed)
            continue;
        int padding = (int)(widths[c] - zi_string_width(cell->data));
        bool left = is_flush_left(&result->columns[c]);
        zi_text_add(text, "%s%*s%s%*s", before, left ? 0 : padding, "", cell->data,
                    left ? padding : 0, "");
        before = marks[format].between;
    }
    zi_text_add_string(text, marks[format].end);
    while (!text->failed && text->length > 0 && text->data[text->length - 1] == ' ')
        text->length--;
    zi_text_add_string(text, "\n");
}

/* Markdown's rule under the headings, or LaTeX's list of column types. */
static void add_alignments(const zic_result *result, const int64_t *widths, int32_t format,
                           zi_text *text)
{
    for (int64_t c = 0; c < result->column_count; c++) {
        bool left = is_flush_left(&result->columns[c]);
        if (widths[c] > 0 && format == ZIC_FORMAT_LATEX) {
            zi_text_add_string(text, left ? "l" : "r");
        } else if (widths[c] > 0) {
            zi_text_add_string(text, left ? "|:" : "|-");
            for (int64_t k = 0; k < widths[c]; k++)
                zi_text_add_string(text, "-");
            zi_text_add_string(text, left ? "-" : ":");
        }
    }
}

static void add_notes(const zic_result *result, int32_t format, zi_text *cell, zi_text *text)
{
    for (int64_t i = 0; i < result->note_count; i++) {
        cell->length = 0;
        zi_text_add_string(cell, "");
        add_escaped(cell, result->notes[i], format);
        if (!cell->failed && format == ZIC_FORMAT_TEXT)
            zi_text_add_wrapped(text, cell->data, 2);
        else if (!cell->failed)
            zi_text_add(text, "\n%s\n", cell->data);
    }
}

void zi_result_add_aligned(const zic_result *result, int32_t format, zi_table_output *output)
{
    zi_pool pool = {0};
    zi_text cell = {0}, *text = output->text;
    int64_t *widths = ZI_NEW(&pool, int64_t, result->column_count + 1);
    if (widths == NULL)
        goto out;
    for (int64_t c = 0; c < result->column_count; c++)
        widths[c] = measure(result, &result->columns[c], format, &cell);
    if (format == ZIC_FORMAT_TEXT && *result->title) {
        add_escaped(text, result->title, format);
        zi_text_add_string(text, "\n");
    } else if (format == ZIC_FORMAT_LATEX) {
        zi_text_add_string(text, "\\begin{tabular}{");
        add_alignments(result, widths, format, text);
        zi_text_add_string(text, "}\n\\hline\n");
    }
    add_row(result, widths, HEADING_ROW, format, &cell, text);
    if (format == ZIC_FORMAT_MARKDOWN)
        add_alignments(result, widths, format, text);
    if (format != ZIC_FORMAT_TEXT)
        zi_text_add_string(text, format == ZIC_FORMAT_LATEX ? "\\hline\n" : "|\n");
    for (int64_t row = 0; row < result->rows && zi_table_output_continues(output); row++)
        add_row(result, widths, row, format, &cell, text);
    if (format == ZIC_FORMAT_LATEX)
        zi_text_add_string(text, "\\hline\n\\end{tabular}\n");
    add_notes(result, format, &cell, text);
out:
    text->failed |= pool.failed || cell.failed;
    zi_text_free(&cell);
    zi_pool_free(&pool);
}
