/* The delimiter, header and decimal mark, as the first records show them. */
#include "data/csv/csv.h"
#include "data/number.h"

enum {
    SAMPLE = 40,          /* records, which reach past any usual title and notes */
    CONVINCING_MARKS = 8, /* numbers that show their decimal mark, after which no more are read */
    LONGEST_SAMPLED_NUMBER = 63
};

typedef struct {
    const char *begin, *end;
    int64_t cells, filled, reach; /* `reach` counts up to the last filled cell */
    bool unnamed_first, after_blank;
} record;

typedef struct {
    char delimiter;
    int count, agreeing; /* records, and those of them with `width` cells */
    int64_t width;
    record records[SAMPLE];
} sample;

static void take_sample(const char *at, char delimiter, sample *taken)
{
    taken->delimiter = delimiter;
    taken->count = taken->agreeing = 0;
    taken->width = 0;
    bool after_blank = false;
    while (*at && taken->count < SAMPLE) {
        record next = {at, .after_blank = after_blank};
        for (zi_cell cell = {0}; !cell.last;) {
            cell = zi_csv_next_cell(&at, delimiter);
            next.unnamed_first |= next.cells++ == 0 && cell.length == 0;
            next.filled += cell.length > 0;
            next.reach = cell.length > 0 ? next.cells : next.reach;
        }
        next.end = at;
        after_blank = next.filled == 0;
        if (!after_blank)
            taken->records[taken->count++] = next;
    }
    for (int r = 0; r < taken->count && taken->agreeing <= taken->count / 2; r++) {
        int agreeing = 0;
        for (int other = 0; other < taken->count; other++)
            agreeing += taken->records[other].cells == taken->records[r].cells;
        if (taken->records[r].cells > 1 && agreeing >= taken->agreeing) {
            taken->agreeing = agreeing;
            taken->width = taken->records[r].cells;
        }
    }
}

/* The delimiter that cuts the most records into equally many cells. A comma loses a tie, as it may
 * be a decimal mark. Blanks come last, as labels hold them. */
static void choose_delimiter(const char *at, sample *best)
{
    sample other;
    take_sample(at, ',', best);
    const char *end = best->count ? best->records[best->count - 1].end : at;
    for (const char *delimiter = "|;\t"; *delimiter; delimiter++) {
        if (memchr(at, *delimiter, (size_t)(end - at)) == NULL)
            continue;
        take_sample(at, *delimiter, &other);
        if (other.agreeing > 0 && other.agreeing >= best->agreeing)
            *best = other;
    }
    if (best->count == 0)
        return;
    const record *last = &best->records[best->count - 1];
    const char *start = last->begin;
    /* A quote that closes inside a cell is that of a row name from R's write.table. */
    bool named = *start == '"' && zi_csv_next_cell(&start, best->delimiter).text == last->begin;
    if (!named && (2 * best->agreeing >= best->count || last->cells > 1))
        return;
    take_sample(at, ' ', &other);
    /* Blanks must cut about three records in four alike, which words in labels seldom do. */
    bool regular = 4 * other.agreeing >= 3 * other.count - 1 && other.count > 1;
    if ((named || other.records[0].cells > 1) && regular)
        *best = other;
}

/* Adds up what a record's cells show, and returns how many are numbers. */
static int64_t count_signs(const record *row, char delimiter, int64_t signs[ZI_MARK_SIGNS])
{
    int64_t numbers = 0;
    const char *at = row->begin;
    for (zi_cell cell = {0}; !cell.last;) {
        cell = zi_csv_next_cell(&at, delimiter);
        char string[LONGEST_SAMPLED_NUMBER + 1] = {0};
        if (cell.length <= LONGEST_SAMPLED_NUMBER)
            memcpy(string, cell.text, (size_t)cell.length);
        zi_mark_sign sign = zi_csv_mark_sign(string);
        signs[sign]++;
        numbers += sign != ZI_NOT_A_NUMBER;
    }
    return numbers;
}

static int64_t named_cells(const record *row)
{
    return row->filled + row->unnamed_first;
}

/* The header is the fullest record above the first that looks like data, which is one with the
 * usual width and a number. Titles are emptier, or set apart by a blank line or a #. */
static int find_header(const sample *taken)
{
    const record *rows = taken->records;
    int64_t fullest = 1, signs[ZI_MARK_SIGNS] = {0};
    for (int r = 0; r < taken->count; r++)
        if (rows[r].cells == taken->width)
            fullest = zi_max(fullest, rows[r].filled);
    int data = 0, header = 0;
    while (data < taken->count && (2 * rows[data].filled <= fullest || *rows[data].begin == '#' ||
                                   rows[data].cells < taken->width - 1 ||
                                   !count_signs(&rows[data], taken->delimiter, signs)))
        data++;
    if (data == taken->count) {
        while (header + 1 < taken->count &&
               named_cells(&rows[header]) < zi_max(fullest - 1, zi_min(fullest, 2)))
            header++;
        return header;
    }
    for (int r = 1; r < data; r++) {
        int64_t gain =
            zi_min(named_cells(&rows[r]), fullest) - zi_min(named_cells(&rows[header]), fullest);
        if (gain > 0 || (gain == 0 && (rows[r].after_blank || *rows[header].begin == '#')))
            header = r;
    }
    /* Names such as 2019 make the header itself look like data. */
    return 2 * named_cells(&rows[header]) <= fullest && rows[header].cells != taken->width - 1
               ? data
               : header;
}

/* R's write.table leaves out the name of a first column, whose values all differ. */
static bool has_row_names(zi_pool *pool, const sample *taken, int header)
{
    int64_t named = taken->records[header].cells;
    zi_dictionary names = {pool};
    bool overhang = false;
    for (const record *row = taken->records + header + 1; row < taken->records + taken->count;
         row++) {
        const char *at = row->begin;
        zi_cell first = zi_csv_next_cell(&at, taken->delimiter);
        int32_t fresh = names.count;
        if (row->cells != named + 1 || zi_dictionary_add(&names, first.text, first.length) != fresh)
            return false;
        overhang |= row->reach > named;
    }
    return overhang;
}

static void choose_decimal(const sample *taken, int header, zi_csv_layout *layout)
{
    int64_t signs[ZI_MARK_SIGNS] = {0};
    for (int r = header + 1;
         r < taken->count && signs[ZI_POINT_MARK] + signs[ZI_COMMA_MARK] < CONVINCING_MARKS; r++)
        count_signs(&taken->records[r], taken->delimiter, signs);
    layout->shown = signs[ZI_POINT_MARK] != signs[ZI_COMMA_MARK];
    if (layout->shown)
        layout->decimal = signs[ZI_POINT_MARK] > signs[ZI_COMMA_MARK] ? '.' : ',';
    else
        layout->decimal = taken->delimiter == ';' ? 0 : '.';
}

static zic_status read_names(zi_pool *pool, const zi_csv_text *text, const sample *taken,
                             int header, zi_csv_layout *layout, zic_error **error)
{
    const record *row = &taken->records[header];
    if (row->end - row->begin > ZI_CSV_LONGEST_LINE)
        return zi_csv_refuse_line(text->begin, row->begin, error);
    if (row->cells > ZI_CSV_MOST_COLUMNS)
        return ZI_FAIL(error, ZIC_ERROR_DATA, "the header has %lld columns, over the limit of %d",
                       (long long)row->cells, ZI_CSV_MOST_COLUMNS);
    int64_t first = has_row_names(pool, taken, header), reach = row->reach;
    for (int r = header + 1; r < taken->count; r++)
        reach = zi_max(reach, taken->records[r].reach);
    layout->columns = first + zi_min(row->cells, reach);
    layout->names = ZI_NEW(pool, const char *, layout->columns);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    layout->names[0] = "";
    const char *at = row->begin;
    for (int64_t j = first; j < layout->columns; j++)
        layout->names[j] = zi_csv_cell_string(pool, zi_csv_next_cell(&at, taken->delimiter));
    layout->body = row->end;
    return ZI_POOL_STATUS(pool, error);
}

zic_status zi_csv_find_layout(zi_pool *pool, const zi_csv_text *text,
                              const zic_csv_options *options, zi_csv_layout *layout,
                              zic_error **error)
{
    const char *at = text->begin;
    for (int64_t line = 0; line < options->skip && *at; line++) {
        at += strcspn(at, "\r\n");
        at += (*at != 0) + (at[0] == '\r' && at[1] == '\n');
    }
    sample taken;
    if (options->delimiter)
        take_sample(at, options->delimiter, &taken);
    else
        choose_delimiter(at, &taken);
    if (taken.count == 0)
        return ZI_FAIL(error, ZIC_ERROR_DATA, "the file is empty: it has no header");
    int header = options->skip >= 0 ? 0 : find_header(&taken);
    *layout = (zi_csv_layout){taken.delimiter, options->decimal, true};
    if (options->decimal == 0)
        choose_decimal(&taken, header, layout);
    return read_names(pool, text, &taken, header, layout, error);
}
