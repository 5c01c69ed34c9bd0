#include "counts.h"

#include "csv.h"

#include <errno.h>
#include <string.h>

typedef struct {
    int32_t sample, response;
    double value;
} entry;

typedef struct {
    int64_t count, room;
    entry *entries;
} entry_list;

static void add_entry(entry_list *list, int64_t sample, int64_t response, double value)
{
    if (value == 0)
        return;
    if (list->count == list->room) {
        list->room = 2 * list->room + 4096;
        entry *grown = realloc(list->entries, (size_t)list->room * sizeof *grown);
        if (grown == NULL)
            cli_fail("out of memory");
        list->entries = grown;
    }
    list->entries[list->count++] = (entry){(int32_t)sample, (int32_t)response, value};
}

static void compress(entry_list *list, cli_counts *counts)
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

static FILE *open_text(const char *path)
{
    FILE *file = fopen(cli_is_standard_input(path) ? "/dev/stdin" : path, "r");
    if (file == NULL)
        cli_fail("cannot open %s: %s", path, strerror(errno));
    return file;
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

static void read_matrix_market(const char *path, cli_counts *counts, entry_list *list)
{
    line_reader reader = {path, open_text(path), .number = 1};
    double size[3], triple[3];
    if (getline(&reader.line, &reader.room, reader.file) < 0 ||
        !strcasestr(reader.line, "%%MatrixMarket matrix coordinate") ||
        !strcasestr(reader.line, "general") || !read_triple(&reader, size))
        cli_fail("%s is not a general Matrix Market matrix in coordinate form", path);
    double samples = (double)counts->samples;
    int side = !samples_are_rows(size[0] == samples, size[1] == samples, path, counts->samples);
    counts->responses = (int64_t)size[!side];
    int64_t seen = 0;
    for (; read_triple(&reader, triple); seen++) {
        if (triple[0] > size[0] || triple[1] > size[1])
            cli_fail("%s, line %lld: the entry is outside the matrix", path, reader.number);
        add_entry(list, (int64_t)triple[side] - 1, (int64_t)triple[!side] - 1, triple[2]);
    }
    if ((double)seen != size[2])
        cli_fail("%s announces %.0f entries, but has %lld", path, size[2], (long long)seen);
    free(reader.line);
    fclose(reader.file);
}

/* Each line names a response by what comes before its first tab, as in 10x's features.tsv. */
static void read_names(const char *path, cli_counts *counts)
{
    FILE *file = open_text(path);
    counts->names = cli_allocate(counts->responses + 1, sizeof *counts->names);
    int64_t seen = 0;
    for (size_t room = 0;
         seen <= counts->responses && getline(&counts->names[seen], &room, file) >= 0; room = 0) {
        char *name = counts->names[seen++];
        name[strcspn(name, "\t\r\n")] = 0;
    }
    if (seen != counts->responses)
        cli_fail("%s must have one line for each of the %lld responses", path,
                 (long long)counts->responses);
    free(counts->names[seen]);
    fclose(file);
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
        char *cell = of_rows ? cli_cell(table, 0, k) : NULL;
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
        char *name = cli_cell(samples, column, i);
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
                 cli_cell(samples, named, missing), zic_table_column_name(samples, named), path);
    return matched;
}

static bool has_row_labels(const zic_table *table, const zic_table *samples)
{
    const char *name = zic_table_column_name(table, 0);
    return zic_table_column_kind(table, 0) == ZIC_COLUMN_TEXT || *name == 0 ||
           strcmp(name, zic_table_column_name(samples, 0)) == 0;
}

static void read_delimited(const char *path, const zic_table *samples, cli_counts *counts,
                           entry_list *list)
{
    zic_table *table = cli_read_table(path);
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
            in_rows ? strdup(zic_table_column_name(table, j + labelled)) : cli_cell(table, 0, j);
    free(places);
    zic_table_free(table);
}

cli_counts cli_read_counts(const char *path, const zic_table *samples)
{
    cli_counts counts = {.samples = zic_table_row_count(samples)};
    entry_list list = {0};
    const char *extension = strrchr(path, '.');
    if (extension && strcmp(extension, ".mtx") == 0)
        read_matrix_market(path, &counts, &list);
    else
        read_delimited(path, samples, &counts, &list);
    if (cli_has("names"))
        read_names(cli_text("names"), &counts);
    compress(&list, &counts);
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
