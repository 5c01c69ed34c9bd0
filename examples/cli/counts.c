#include "counts.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

typedef struct {
    int32_t sample, response;
    double value;
} entry;

typedef struct {
    int64_t count, room;
    entry *entries;
} entry_list;

/* A cell of a table as text, for the caller to free. */
static char *cell_text(const zic_table *table, int64_t column, int64_t row)
{
    int64_t needed = 0;
    CHECK(zic_table_cell(table, column, row, NULL, 0, &needed, &error));
    char *text = cli_allocate(needed, 1);
    CHECK(zic_table_cell(table, column, row, text, needed, &needed, &error));
    return text;
}

static void add_entry(entry_list *list, int64_t sample, int64_t response, double value)
{
    if (value == 0)
        return;
    if (list->count == list->room) {
        list->room = 2 * list->room + 4096;
        list->entries = cli_resize(list->entries, list->room, sizeof *list->entries);
    }
    list->entries[list->count++] = (entry){(int32_t)sample, (int32_t)response, value};
}

static void sort_by_response(entry_list *list, cli_counts *counts)
{
    counts->starts = cli_allocate(counts->responses + 2, sizeof *counts->starts);
    counts->indices = cli_allocate(list->count, sizeof *counts->indices);
    counts->values = cli_allocate(list->count, sizeof *counts->values);
    for (int64_t k = 0; k < list->count; k++)
        counts->starts[list->entries[k].response + 2]++;
    for (int64_t j = 0; j < counts->responses; j++)
        counts->starts[j + 2] += counts->starts[j + 1];
    for (int64_t k = 0; k < list->count; k++) {
        int64_t place = counts->starts[list->entries[k].response + 1]++;
        counts->indices[place] = list->entries[k].sample;
        counts->values[place] = list->entries[k].value;
    }
    free(list->entries);
}

/* Whether unnamed samples run down the rows, given which sides have the right length. */
static bool samples_are_rows(bool rows_fit, bool columns_fit, const char *path, int64_t samples)
{
    const char *stated = cli_text("samples-in");
    if (stated && strcmp(stated, "rows") != 0 && strcmp(stated, "columns") != 0)
        cli_fail("--samples-in takes rows or columns, not \"%s\"", stated);
    if (stated == NULL && rows_fit && columns_fit)
        cli_fail("the samples could be the rows or the columns of %s; say which with --samples-in",
                 path);
    bool in_rows = stated ? stated[0] == 'r' : rows_fit;
    if (!(in_rows ? rows_fit : columns_fit))
        cli_fail("there are %lld samples, but %s does not have that many %s", (long long)samples,
                 path, stated ? stated : "rows or columns");
    return in_rows;
}

typedef struct {
    const char *path;
    gzFile file;
} packed_file;

static ssize_t read_packed(void *cookie, char *buffer, size_t size)
{
    const packed_file *self = cookie;
    int got = gzread(self->file, buffer, size < INT_MAX ? (unsigned)size : INT_MAX), code;
    const char *cause = gzerror(self->file, &code);
    /* zlib's message starts with a name of its own for the file. */
    if (code != Z_OK)
        cli_fail("cannot read %s%s", self->path, cause + strcspn(cause, ">") + (*cause == '<'));
    return got;
}

static int close_packed(void *cookie)
{
    gzclose(((packed_file *)cookie)->file);
    free(cookie);
    return 0;
}

/* A stream of a file's text, which gzip may have compressed. */
static FILE *open_text(const char *path)
{
    int descriptor = cli_is_standard_input(path) ? dup(STDIN_FILENO) : open(path, O_RDONLY);
    if (descriptor < 0)
        cli_fail("cannot open %s: %s", path, strerror(errno));
    packed_file *self = cli_allocate(1, sizeof *self);
    *self = (packed_file){path, gzdopen(descriptor, "rb")};
    FILE *file =
        fopencookie(self, "r", (cookie_io_functions_t){read_packed, .close = close_packed});
    if (file == NULL || self->file == NULL)
        cli_fail("out of memory");
    return file;
}

static zic_table *read_rest(FILE *file)
{
    char *bytes = NULL;
    int64_t size = 0;
    for (int64_t room = BUFSIZ; !feof(file); room *= 2) {
        bytes = cli_resize(bytes, room, 1);
        size += (int64_t)fread(bytes + size, 1, (size_t)(room - size), file);
    }
    zic_table *table = cli_parse_table(bytes ? bytes : "", size);
    free(bytes);
    return table;
}

typedef struct {
    const char *path;
    FILE *file;
    char *line;
    size_t room;
    long long number;
} line_reader;

/* Reads the three numbers of the next line that is not a comment. False at the end. */
static bool read_triple(line_reader *reader, double triple[3])
{
    char *next;
    do {
        if (getline(&reader->line, &reader->room, reader->file) < 0)
            return false;
        reader->number++;
        next = reader->line + strspn(reader->line, " \t\r\n");
    } while (*next == '%' || *next == 0);
    for (int k = 0; k < 3; k++) {
        const char *start = next;
        triple[k] = strtod(start, &next);
        bool is_index = triple[k] >= 1 && triple[k] <= INT32_MAX && triple[k] == (int32_t)triple[k];
        if (next == start || (k < 2 && !is_index))
            cli_fail("%s, line %lld: expected a row, a column and a number", reader->path,
                     reader->number);
    }
    return true;
}

/* The columns of a matrix whose names are known, and the sample that each is, or -1. */
typedef struct {
    int64_t count, *samples;
} column_map;

static void read_matrix_market(const char *path, FILE *file, column_map map, cli_counts *counts,
                               entry_list *list)
{
    line_reader reader = {path, file, .number = 1};
    double size[3], triple[3];
    if (getline(&reader.line, &reader.room, reader.file) < 0 ||
        !strcasestr(reader.line, "%%MatrixMarket matrix coordinate") ||
        !strcasestr(reader.line, "general") || !read_triple(&reader, size))
        cli_fail("%s is not a general Matrix Market matrix in coordinate form", path);
    double samples = (double)counts->samples;
    if (map.count > 0 && size[1] != (double)map.count)
        cli_fail("%s has %.0f columns, but %lld barcodes", path, size[1], (long long)map.count);
    int side = map.count > 0 ||
               !samples_are_rows(size[0] == samples, size[1] == samples, path, counts->samples);
    counts->responses = (int64_t)size[!side];
    int64_t seen = 0;
    for (; read_triple(&reader, triple); seen++) {
        if (triple[0] > size[0] || triple[1] > size[1])
            cli_fail("%s, line %lld: the entry is outside the matrix", path, reader.number);
        int64_t sample = (int64_t)triple[side] - 1;
        sample = map.count > 0 ? map.samples[sample] : sample;
        if (sample >= 0)
            add_entry(list, sample, (int64_t)triple[!side] - 1, triple[2]);
    }
    if ((double)seen != size[2])
        cli_fail("%s announces %.0f entries, but has %lld", path, size[2], (long long)seen);
    free(reader.line);
}

/* The name on each line, which ends at a tab as in 10x's features.tsv. */
static char **read_names(const char *path, int64_t *count)
{
    FILE *file = open_text(path);
    char **names = NULL, *line = NULL;
    *count = 0;
    for (size_t room = 0; getline(&line, &room, file) >= 0; line = NULL, room = 0) {
        line[strcspn(line, "\t\r\n")] = 0;
        names = cli_resize((void *)names, *count + 1, sizeof *names);
        names[(*count)++] = line;
    }
    free(line);
    fclose(file);
    return names;
}

static void name_responses(const char *path, cli_counts *counts)
{
    int64_t count;
    counts->names = read_names(path, &count);
    if (count != counts->responses)
        cli_fail("%s must have one line for each of the %lld responses", path,
                 (long long)counts->responses);
}

/* Whether a column can name the samples: it is the first or is text, and no value repeats. */
static bool identifies(const zic_table *samples, int64_t column)
{
    int64_t rows = zic_table_row_count(samples), levels = 0;
    int32_t *codes = cli_allocate(rows, sizeof *codes);
    if (column == 0 || zic_table_column_kind(samples, column) == ZIC_COLUMN_TEXT)
        CHECK(zic_table_codes(samples, column, codes, rows, &levels, &error));
    free(codes);
    return levels == rows;
}

/* The index of each row label or column name, or -1 for one that repeats. */
static json_t *index_labels(const zic_table *table, bool of_rows)
{
    json_t *labels = json_object();
    int64_t count = of_rows ? zic_table_row_count(table) : zic_table_column_count(table);
    for (int64_t k = 0; k < count; k++) {
        char *cell = of_rows ? cell_text(table, 0, k) : NULL;
        const char *label = of_rows ? cell : zic_table_column_name(table, k);
        json_object_set_new(labels, label, json_integer(json_object_get(labels, label) ? -1 : k));
        free(cell);
    }
    return labels;
}

/* Finds each sample among the labels, by one column. Returns the first that is missing, which is
 * the number of samples if none is, and -1 if all are. */
static int64_t find_samples(const zic_table *samples, int64_t column, const json_t *labels,
                            int64_t *places)
{
    int64_t rows = zic_table_row_count(samples), missing = rows, found = 0;
    for (int64_t i = rows - 1; i >= 0; i--) {
        char *name = cell_text(samples, column, i);
        const json_t *place = json_object_get(labels, name);
        places[i] = place ? json_integer_value(place) : -1;
        found += place != NULL;
        missing = places[i] < 0 ? i : missing;
        free(name);
    }
    return found > 0 ? missing : -1;
}

/* Sets each sample's row or column in the table of counts by its name. False if the samples have
 * no names to go by. */
static bool match_by_name(const zic_table *table, bool labelled, const zic_table *samples,
                          const char *path, int64_t *places, bool *in_rows)
{
    json_t *labels[2] = {index_labels(table, false), labelled ? index_labels(table, true) : NULL};
    int64_t rows = zic_table_row_count(samples), named = -1, missing = 0;
    bool matched = false;
    for (int64_t column = 0; !matched && column < zic_table_column_count(samples); column++) {
        if (!identifies(samples, column))
            continue;
        bool is_text = zic_table_column_kind(samples, column) == ZIC_COLUMN_TEXT;
        for (int side = 0; !matched && side <= labelled; side++) {
            int64_t first_missing = find_samples(samples, column, labels[side], places);
            matched = first_missing == rows;
            *in_rows = side;
            if (first_missing >= 0 || (is_text && named < 0)) {
                named = column;
                missing = first_missing > 0 ? first_missing : 0;
            }
        }
    }
    json_decref(labels[0]);
    json_decref(labels[1]);
    if (!matched && named >= 0)
        cli_fail("the sample \"%s\" of `%s` does not name exactly one row or column of %s; to take "
                 "the samples in order, give --samples-in",
                 cell_text(samples, named, missing), zic_table_column_name(samples, named), path);
    return matched;
}

static bool has_row_labels(const zic_table *table, const zic_table *samples)
{
    const char *name = zic_table_column_name(table, 0);
    return zic_table_column_kind(table, 0) == ZIC_COLUMN_TEXT || *name == 0 ||
           strcmp(name, zic_table_column_name(samples, 0)) == 0;
}

static void read_delimited(const char *path, const zic_table *table, const zic_table *samples,
                           cli_counts *counts, entry_list *list)
{
    int64_t rows = zic_table_row_count(table), columns = zic_table_column_count(table);
    int64_t n = counts->samples, *places = cli_allocate(n, sizeof *places);
    bool labelled = has_row_labels(table, samples), in_rows = false;
    if (cli_has("samples-in") || !match_by_name(table, labelled, samples, path, places, &in_rows)) {
        in_rows = samples_are_rows(rows == n, columns - labelled == n, path, n);
        for (int64_t i = 0; i < n; i++)
            places[i] = i + (labelled && !in_rows);
    }
    if (!in_rows) {
        /* Responses may have numbers for names. */
        labelled = true;
        for (int64_t i = 0; i < n; i++)
            labelled &= places[i] != 0;
    }
    counts->responses = in_rows ? columns - labelled : rows;
    for (int64_t k = 0; k < (in_rows ? counts->responses : n); k++) {
        const double *values = NULL;
        CHECK(zic_table_numbers(table, in_rows ? k + labelled : places[k], &values, &error));
        for (int64_t i = 0; in_rows && i < n; i++)
            add_entry(list, i, k, values[places[i]]);
        for (int64_t j = 0; !in_rows && j < rows; j++)
            add_entry(list, k, j, values[j]);
    }
    if ((in_rows || labelled) && !cli_has("names"))
        counts->names = cli_allocate(counts->responses, sizeof *counts->names);
    for (int64_t j = 0; counts->names && j < counts->responses; j++)
        counts->names[j] =
            in_rows ? strdup(zic_table_column_name(table, j + labelled)) : cell_text(table, 0, j);
    free(places);
}

/* The path of a file in a folder, with or without .gz, for the caller to free; or NULL. */
static char *find_in(const char *folder, const char *name)
{
    char *path = NULL;
    if (asprintf(&path, "%s/%s.gz", folder, name) < 0)
        cli_fail("out of memory");
    if (access(path, F_OK) != 0)
        path[strlen(path) - strlen(".gz")] = 0;
    if (access(path, F_OK) == 0)
        return path;
    free(path);
    return NULL;
}

/* The samples may be some of the barcodes, in any order. If none is one, they are all, in order. */
static column_map match_barcodes(const char *path, const zic_table *samples)
{
    column_map map;
    char **barcodes = read_names(path, &map.count);
    json_t *labels = json_object();
    int64_t rows = zic_table_row_count(samples), *places = cli_allocate(rows, sizeof *places);
    map.samples = cli_allocate(map.count, sizeof *map.samples);
    for (int64_t k = 0; k < map.count; k++) {
        json_object_set_new(labels, barcodes[k], json_integer(k));
        map.samples[k] = -1;
        free(barcodes[k]);
    }
    int64_t missing = -1;
    for (int64_t j = 0; missing < 0 && j < zic_table_column_count(samples); j++)
        if (identifies(samples, j) && (missing = find_samples(samples, j, labels, places)) >= 0 &&
            missing < rows)
            cli_fail("the sample \"%s\" is not in %s", cell_text(samples, j, missing), path);
    if (missing < 0 && rows != map.count)
        cli_fail("no column of the %lld samples holds the %lld barcodes of %s", (long long)rows,
                 (long long)map.count, path);
    for (int64_t i = 0; i < rows; i++)
        map.samples[missing < 0 ? i : places[i]] = i;
    json_decref(labels);
    free(places);
    free((void *)barcodes);
    return map;
}

/* A folder as 10x Genomics's Cell Ranger writes it. */
static void read_folder(const char *folder, const zic_table *samples, cli_counts *counts,
                        entry_list *list)
{
    char *matrix = find_in(folder, "matrix.mtx"), *barcodes = find_in(folder, "barcodes.tsv");
    char *features = find_in(folder, "features.tsv");
    features = features ? features : find_in(folder, "genes.tsv");
    if (matrix == NULL)
        cli_fail("%s is a folder, but has no matrix.mtx or matrix.mtx.gz", folder);
    column_map map = barcodes ? match_barcodes(barcodes, samples) : (column_map){0};
    FILE *file = open_text(matrix);
    read_matrix_market(matrix, file, map, counts, list);
    fclose(file);
    if (features && !cli_has("names"))
        name_responses(features, counts);
    free(map.samples);
    free(features);
    free(barcodes);
    free(matrix);
}

static void read_file(const char *path, const zic_table *samples, cli_counts *counts,
                      entry_list *list)
{
    FILE *file = open_text(path);
    if (ungetc(getc(file), file) == '%') {
        read_matrix_market(path, file, (column_map){0}, counts, list);
    } else {
        zic_table *table = cli_read_data_set(path);
        table = table ? table : read_rest(file);
        read_delimited(path, table, samples, counts, list);
        zic_table_free(table);
    }
    fclose(file);
}

cli_counts cli_read_counts(const char *path, const zic_table *samples)
{
    cli_counts counts = {.samples = zic_table_row_count(samples)};
    entry_list list = {0};
    struct stat found;
    if (stat(path, &found) == 0 && S_ISDIR(found.st_mode))
        read_folder(path, samples, &counts, &list);
    else
        read_file(path, samples, &counts, &list);
    if (cli_has("names"))
        name_responses(cli_text("names"), &counts);
    sort_by_response(&list, &counts);
    return counts;
}

void cli_free_counts(cli_counts *counts)
{
    for (int64_t j = 0; counts->names && j < counts->responses; j++)
        free(counts->names[j]);
    free((void *)counts->names);
    free(counts->starts);
    free(counts->indices);
    free(counts->values);
}
