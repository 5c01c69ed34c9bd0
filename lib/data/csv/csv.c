/* Reads the records of a delimited file into columns. */
#include "data/csv/csv.h"

#include "data/number.h"

#include <fcntl.h>
#include <math.h>
#include <unistd.h>

typedef struct {
    const zic_csv_options *options;
    zic_table *table;
    zi_pool scratch;
    zi_csv_text text;
    zi_csv_layout layout;
    zi_csv_column *columns;
    int64_t capacity; /* rows */
    char mark;        /* of plain numbers; one that never occurs if the mark is in doubt */
} reader;

static const zic_csv_options default_options = {.skip = -1};

static int32_t label_code(reader *self, zi_csv_column *column, zi_cell cell)
{
    if (!cell.escaped)
        return zi_dictionary_add(&column->labels, cell.text, cell.length);
    zi_pool pool = {0};
    const char *label = zi_csv_cell_string(&pool, cell);
    int32_t code = label ? zi_dictionary_add_string(&column->labels, label) : -1;
    self->scratch.failed |= pool.failed;
    zi_pool_free(&pool);
    return code;
}

static void start_labels(reader *self, zi_csv_column *column, int64_t row)
{
    column->codes = ZI_NEW_RAW(&self->table->pool, int32_t, self->capacity);
    column->labels.pool = &self->scratch;
    column->first_label = row;
    self->scratch.failed |= column->codes == NULL;
}

static void store(reader *self, zi_csv_column *column, int64_t row, zi_cell cell)
{
    if (column->codes == NULL) {
        double *number = &column->numbers[row];
        bool plain = zi_number_scan(cell.text, self->mark, number) == cell.text + cell.length;
        if (plain ? zi_dictionary_find(&self->options->missing, cell.text, cell.length) >= 0
                  : zi_csv_is_missing(self->options, cell.text, cell.length, false))
            *number = NAN;
        else if (!plain)
            start_labels(self, column, row);
    }
    if (column->codes)
        column->codes[row] = label_code(self, column, cell);
}

/* Whether a byte is sure to be neither padding nor a quote. */
static bool is_bare_edge(char c)
{
    return (int8_t)c > '"';
}

/* Moves past a record if it has only empty cells. */
static bool skip_blank_record(const char **at, char delimiter)
{
    if (is_bare_edge(**at) && **at != delimiter)
        return false;
    const char *next = *at;
    for (zi_cell cell = {0}; !cell.last;)
        if ((cell = zi_csv_next_cell(&next, delimiter)).length > 0)
            return false;
    *at = next;
    return true;
}

static zic_status refuse_width(const reader *self, const char *begin, zic_error **error)
{
    long long cells = 1;
    for (const char *at = begin; !zi_csv_next_cell(&at, self->layout.delimiter).last;)
        cells++;
    char delimiter[] = {'"', self->layout.delimiter, '"', 0};
    return ZI_FAIL(
        error, ZIC_ERROR_DATA,
        "line %lld has %lld cell%s, but the header on line %lld has %lld, split at %s; "
        "correct the line, or state the layout by the option `delimiter` and the option `skip`",
        zi_csv_line(self->text.begin, begin), cells, cells == 1 ? "" : "s",
        zi_csv_line(self->text.begin, self->layout.body) - 1, (long long)self->layout.columns,
        delimiter[1] == '\t' ? "tabs" : delimiter);
}

static bool is_plain_end(const char *end, char delimiter)
{
    return *end == delimiter || *end == '\n' || (*end == '\r' && end[1] == '\n');
}

/* Stores a label with no quotes or padding, and returns where it stops; or returns NULL. */
static const char *scan_label(zi_csv_column *column, int64_t row, const char *at, char delimiter)
{
    const char *end = at;
    for (uint64_t stops = 0; stops == 0; end += stops ? __builtin_ctzll(stops) / 8 : 8) {
        uint64_t word = zi_load_word(end), others = word ^ ZI_EACH_BYTE(delimiter);
        stops = ((word - ZI_EACH_BYTE('\r' + 1)) | (others - ZI_EACH_BYTE(1))) & ~word &
                ZI_EACH_BYTE(0x80);
    }
    if (end == at || !is_bare_edge(*at) || !is_bare_edge(end[-1]) || !is_plain_end(end, delimiter))
        return NULL;
    column->codes[row] = zi_dictionary_add(&column->labels, at, end - at);
    return end;
}

static zic_status read_record(reader *self, const char **position, int64_t row, zic_error **error)
{
    const char *begin = *position, *at = begin, delimiter = self->layout.delimiter;
    /* A bare cell that runs up to its delimiter needs no splitting. */
    const bool direct =
        delimiter != ' ' && delimiter != self->mark && !self->options->missing.count;
    zi_csv_column *column = self->columns, *final = column + self->layout.columns - 1;
    bool ended = false;
    for (; column <= final && !ended; column++) {
        const char *end = !direct         ? NULL
                          : column->codes ? scan_label(column, row, at, delimiter)
                                          : zi_number_scan(at, self->mark, &column->numbers[row]);
        if (end && is_plain_end(end, delimiter)) {
            ended = *end != delimiter;
            at = end + 1 + (*end == '\r');
            continue;
        }
        zi_cell cell = zi_csv_next_cell(&at, delimiter);
        if (cell.unclosed)
            return ZI_FAIL(error, ZIC_ERROR_DATA, "line %lld opens a quote that is never closed",
                           zi_csv_line(self->text.begin, cell.text));
        store(self, column, row, cell);
        ended = cell.last;
    }
    if (column <= final)
        return refuse_width(self, begin, error);
    while (!ended) {
        zi_cell extra = zi_csv_next_cell(&at, delimiter);
        if (extra.length > 0)
            return refuse_width(self, begin, error);
        ended = extra.last;
    }
    if (at - begin > ZI_CSV_LONGEST_LINE)
        return zi_csv_refuse_line(self->text.begin, begin, error);
    *position = at;
    return ZI_POOL_STATUS(&self->scratch, error);
}

/* Reads again, as labels, the cells that were taken for numbers before their column changed. */
static void read_early_labels(reader *self)
{
    int64_t rows = 0;
    for (int64_t j = 0; j < self->layout.columns; j++)
        rows = zi_max(rows, self->columns[j].first_label);
    const char *at = self->layout.body;
    for (int64_t row = 0; row < rows && !self->scratch.failed;) {
        if (skip_blank_record(&at, self->layout.delimiter))
            continue;
        zi_cell cell = {0};
        for (int64_t j = 0; !cell.last; j++) {
            cell = zi_csv_next_cell(&at, self->layout.delimiter);
            if (j < self->layout.columns && row < self->columns[j].first_label)
                self->columns[j].codes[row] = label_code(self, &self->columns[j], cell);
        }
        row++;
    }
}

static zic_status start_columns(reader *self, zic_error **error)
{
    const zi_csv_layout *layout = &self->layout;
    /* A record takes a byte for each column, and one spare row takes a short last record. */
    self->capacity =
        zi_min(self->text.lines, (self->text.end - layout->body) / layout->columns + 2);
    self->mark = (char)(layout->decimal ? layout->decimal : '\xFF');
    self->columns = ZI_NEW(&self->scratch, zi_csv_column, layout->columns);
    ZI_CHECK(ZI_POOL_STATUS(&self->scratch, error));
    for (int64_t j = 0; j < layout->columns; j++) {
        zi_csv_column *column = &self->columns[j];
        column->numbers = ZI_NEW_RAW(&self->table->pool, double, self->capacity);
        column->forced_text =
            zi_dictionary_find_string(&self->options->text_columns, layout->names[j]) >= 0;
        if (column->forced_text)
            start_labels(self, column, 0);
    }
    return ZI_POOL_STATUS(&self->table->pool, error);
}

static zic_status require_text_columns(const reader *self, zic_error **error)
{
    const zi_dictionary *names = &self->options->text_columns;
    int64_t column;
    for (int32_t k = 0; k < names->count; k++)
        ZI_CHECK(zic_table_find_column(self->table, names->keys[k].bytes, &column, error));
    return ZIC_OK;
}

static zic_status parse(const char *padded, int64_t size, const zic_csv_options *options,
                        zic_table **table, zic_error **error)
{
    zic_status status;
    reader self = {options ? options : &default_options};
    ZI_TRY(zi_csv_decode(&self.scratch, padded, size, self.options->encoding, &self.text, error));
    ZI_TRY(zi_csv_find_layout(&self.scratch, &self.text, self.options, &self.layout, error));
    ZI_TRY(zic_table_new(0, &self.table, error));
    ZI_TRY(start_columns(&self, error));
    for (const char *at = self.layout.body; *at;)
        if (!skip_blank_record(&at, self.layout.delimiter))
            ZI_TRY(read_record(&self, &at, self.table->rows++, error));
    read_early_labels(&self);
    ZI_TRY(zi_csv_add_columns(self.table, &self.scratch, self.columns, &self.layout, self.options,
                              error));
    ZI_TRY(require_text_columns(&self, error));
    if (!self.options->keep_totals)
        ZI_TRY(zi_csv_refuse_total(self.table, self.columns, &self.scratch, error));
    self.table->date_order = self.options->date_order;
    *table = self.table;
    self.table = NULL;
out:
    zic_table_free(self.table);
    zi_pool_free(&self.scratch);
    return status;
}

static zic_status read_and_parse(int descriptor, const char *name, const zic_csv_options *options,
                                 zic_table **table, zic_error **error)
{
    zic_status status;
    zi_pool buffer = {0};
    char *bytes = NULL;
    int64_t size = 0;
    ZI_TRY(zi_csv_read_all(&buffer, descriptor, name, &bytes, &size, error));
    status = parse(bytes, size, options, table, error);
out:
    zi_pool_free(&buffer);
    return status;
}

zic_status zic_table_read_csv(const char *path, const zic_csv_options *options, zic_table **table,
                              zic_error **error)
{
    ZI_REQUIRE_POINTER(table);
    *table = NULL;
    ZI_REQUIRE_POINTER(path);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return ZI_FAIL(error, ZIC_ERROR_IO, "cannot open %s: %m", path);
    zic_status status = read_and_parse(descriptor, path, options, table, error);
    close(descriptor);
    return status;
}

zic_status zic_table_read_csv_descriptor(int32_t descriptor, const zic_csv_options *options,
                                         zic_table **table, zic_error **error)
{
    ZI_REQUIRE_POINTER(table);
    *table = NULL;
    return read_and_parse(descriptor, "the input", options, table, error);
}

zic_status zic_table_parse_csv(const char *bytes, int64_t size, const zic_csv_options *options,
                               zic_table **table, zic_error **error)
{
    ZI_REQUIRE_POINTER(table);
    *table = NULL;
    ZI_REQUIRE_POINTER(bytes);
    ZI_REQUIRE(size >= 0 && size < INT64_MAX / 8, "`size` (%lld) is negative or overflows",
               (long long)size);
    zi_pool buffer = {0};
    char *padded = ZI_NEW_RAW(&buffer, char, size + ZI_CSV_PADDING);
    if (padded == NULL)
        return ZI_OUT_OF_MEMORY(error);
    memset(mempcpy(padded, bytes, (size_t)size), 0, ZI_CSV_PADDING);
    zic_status status = parse(padded, size, options, table, error);
    zi_pool_free(&buffer);
    return status;
}
