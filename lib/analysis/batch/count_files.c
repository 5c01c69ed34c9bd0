/* Reads counts from delimited text, from Matrix Market or from a folder of 10x Genomics. */
#include "analysis/batch/count_matrix.h"
#include "base/text.h"
#include "data/csv/csv.h"
#include "data/number.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PIECE_BYTES = 4096
};

/* A matrix may be far larger as text than in memory, so it is read line by line. */
typedef struct {
    const char *path;
    gzFile file;
    zi_text line;
    long long number;
} line_reader;

static void close_reader(void *object)
{
    line_reader *reader = object;
    if (reader->file)
        gzclose(reader->file);
    zi_text_free(&reader->line);
}

static zic_status open_reader(zi_pool *pool, const char *path, line_reader **reader,
                              zic_error **error)
{
    line_reader *self = *reader = ZI_NEW(pool, line_reader, 1);
    if (self == NULL)
        return ZI_OUT_OF_MEMORY(error);
    zi_pool_defer(pool, close_reader, self);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    errno = 0;
    *self = (line_reader){path, gzopen(path, "rbe")};
    if (self->file == NULL && (errno == 0 || errno == ENOMEM))
        return ZI_OUT_OF_MEMORY(error);
    return self->file ? ZIC_OK : ZI_FAIL(error, ZIC_ERROR_IO, "cannot open %s: %m", path);
}

/* False at the end, and after a failure, which check_reader then reports. */
static bool next_line(line_reader *reader)
{
    zi_text *line = &reader->line;
    char piece[PIECE_BYTES];
    line->length = 0;
    reader->number++;
    while (!line->failed && (line->length == 0 || line->data[line->length - 1] != '\n') &&
           gzgets(reader->file, piece, sizeof piece))
        zi_text_add_bytes(line, piece, (int64_t)strlen(piece));
    return line->length > 0 && !line->failed;
}

static zic_status check_reader(const line_reader *reader, zic_error **error)
{
    return reader->line.failed ? ZI_OUT_OF_MEMORY(error)
                               : zi_check_gzip_stream(reader->file, reader->path, error);
}

/* Reads the three numbers of the next line that is not a comment; `found` is false at the end. */
static zic_status read_triple(line_reader *reader, double triple[3], bool *found, zic_error **error)
{
    char *next = NULL;
    do {
        *found = next_line(reader);
        if (!*found)
            return check_reader(reader, error);
        next = reader->line.data + strspn(reader->line.data, " \t\r\n");
    } while (*next == '%' || *next == 0);
    for (int k = 0; k < 3; k++) {
        const char *start = next;
        triple[k] = zi_string_to_double(start, &next);
        bool is_index = triple[k] >= 1 && triple[k] <= INT32_MAX && triple[k] == (int32_t)triple[k];
        if (next > start && (k == 2 || is_index))
            continue;
        ZI_CHECK(check_reader(reader, error));
        return ZI_FAIL(error, ZIC_ERROR_DATA,
                       "%s, line %lld: expected a row, a column and a number", reader->path,
                       reader->number);
    }
    return ZIC_OK;
}

/* The columns of a matrix whose names are known, and the sample that each is, or -1. */
typedef struct {
    int64_t count, *samples;
} column_map;

static zic_status read_size(line_reader *reader, double size[3], zic_error **error)
{
    bool found = next_line(reader) &&
                 strcasestr(reader->line.data, "%%MatrixMarket matrix coordinate") &&
                 strcasestr(reader->line.data, "general");
    ZI_CHECK(found ? read_triple(reader, size, &found, error) : check_reader(reader, error));
    return found ? ZIC_OK
                 : ZI_FAIL(error, ZIC_ERROR_DATA,
                           "%s is not a general Matrix Market matrix in coordinate form",
                           reader->path);
}

static zic_status read_matrix_market(zi_count_matrix *matrix, line_reader *reader, column_map map,
                                     zic_error **error)
{
    double size[3] = {0}, triple[3];
    bool in_rows = false, found = true;
    ZI_CHECK(read_size(reader, size, error));
    if (map.count == 0)
        ZI_CHECK(
            zi_count_matrix_orient(matrix, (int64_t)size[0], (int64_t)size[1], &in_rows, error));
    else if (size[1] != (double)map.count)
        return ZI_FAIL(error, ZIC_ERROR_DATA, "%s has %.0f columns, but %lld barcodes",
                       reader->path, size[1], (long long)map.count);
    matrix->responses = (int64_t)size[in_rows];
    int64_t seen = 0;
    for (;; seen++) {
        ZI_CHECK(read_triple(reader, triple, &found, error));
        if (!found)
            break;
        if (triple[0] > size[0] || triple[1] > size[1])
            return ZI_FAIL(error, ZIC_ERROR_DATA, "%s, line %lld: the entry is outside the matrix",
                           reader->path, reader->number);
        int64_t sample = (int64_t)triple[!in_rows] - 1;
        sample = map.count > 0 ? map.samples[sample] : sample;
        if (sample >= 0)
            zi_count_matrix_add(matrix, sample, (int64_t)triple[in_rows] - 1, triple[2]);
    }
    if ((double)seen != size[2])
        return ZI_FAIL(error, ZIC_ERROR_DATA, "%s announces %.0f entries, but has %lld",
                       reader->path, size[2], (long long)seen);
    return ZIC_OK;
}

/* The name on each line, which ends at a tab as in 10x's features.tsv. */
static zic_status read_names(zi_pool *pool, const char *path, const char ***names, int64_t *count,
                             zic_error **error)
{
    line_reader *reader = NULL;
    ZI_CHECK(open_reader(pool, path, &reader, error));
    for (*count = 0; next_line(reader); (*count)++) {
        reader->line.data[strcspn(reader->line.data, "\t\r\n")] = 0;
        if (!zi_is_utf8(reader->line.data))
            return ZI_FAIL(error, ZIC_ERROR_DATA, "%s, line %lld, is not UTF-8", path,
                           reader->number);
        *names = zi_pool_extend(pool, (const void *)*names, *count, sizeof **names);
        ZI_CHECK(ZI_POOL_STATUS(pool, error));
        (*names)[*count] = zi_pool_string(pool, reader->line.data);
    }
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    return check_reader(reader, error);
}

static zic_status read_response_names(zi_pool *pool, const char *path, int64_t responses,
                                      const char *const **names, zic_error **error)
{
    const char **read = NULL;
    int64_t count = 0;
    ZI_CHECK(read_names(pool, path, &read, &count, error));
    if (count != responses)
        return ZI_FAIL(error, ZIC_ERROR_DATA,
                       "%s must have one line for each of the %lld responses", path,
                       (long long)responses);
    *names = read;
    return ZIC_OK;
}

/* The samples may be some of the barcodes, in any order. If none is one, they are all, in order. */
static zic_status match_barcodes(zi_count_matrix *matrix, const char *path, column_map *map,
                                 zic_error **error)
{
    const char **barcodes = NULL;
    ZI_CHECK(read_names(&matrix->pool, path, &barcodes, &map->count, error));
    int64_t n = matrix->samples->rows, *places = ZI_NEW(&matrix->pool, int64_t, n);
    map->samples = ZI_NEW_RAW(&matrix->pool, int64_t, map->count);
    ZI_CHECK(ZI_POOL_STATUS(&matrix->pool, error));
    zi_sample_match match = {0};
    for (int64_t j = 0; match.found == 0 && j < matrix->samples->column_count; j++)
        ZI_CHECK(zi_match_samples(matrix, j, barcodes, map->count, places, &match, error));
    if (match.found > 0 && match.missing)
        return ZI_FAIL(error, ZIC_ERROR_DATA, "the sample \"%s\" is not in %s", match.missing,
                       path);
    if (match.found == 0 && n != map->count)
        return ZI_FAIL(error, ZIC_ERROR_DATA,
                       "no column of the %lld samples holds the %lld barcodes of %s", (long long)n,
                       (long long)map->count, path);
    memset(map->samples, -1, (size_t)map->count * sizeof *map->samples);
    for (int64_t i = 0; i < n; i++)
        map->samples[match.found > 0 ? places[i] : i] = i;
    return ZIC_OK;
}

/* The path of a file in a folder, with or without .gz; or NULL. */
static const char *find_in(zi_pool *pool, const char *folder, const char *name)
{
    char *path = zi_pool_format(pool, "%s/%s.gz", folder, name);
    if (path && access(path, F_OK) != 0)
        path[strlen(path) - strlen(".gz")] = 0;
    return path && access(path, F_OK) == 0 ? path : NULL;
}

/* A folder as Cell Ranger writes it. */
static zic_status read_folder(zi_count_matrix *matrix, const char *folder, zic_error **error)
{
    zi_pool *pool = &matrix->pool;
    const char *barcodes = find_in(pool, folder, "barcodes.tsv");
    const char *features = find_in(pool, folder, "features.tsv");
    features = features ? features : find_in(pool, folder, "genes.tsv");
    matrix->source = find_in(pool, folder, "matrix.mtx");
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    if (matrix->source == NULL)
        return ZI_FAIL(error, ZIC_ERROR_IO,
                       "%s is a folder, but has no matrix.mtx or matrix.mtx.gz", folder);
    column_map map = {0};
    line_reader *reader = NULL;
    if (barcodes)
        ZI_CHECK(match_barcodes(matrix, barcodes, &map, error));
    ZI_CHECK(open_reader(pool, matrix->source, &reader, error));
    ZI_CHECK(read_matrix_market(matrix, reader, map, error));
    return features ? read_response_names(pool, features, matrix->responses, &matrix->names, error)
                    : ZIC_OK;
}

static zic_status read_file(zi_count_matrix *matrix, const zic_csv_options *options,
                            zic_error **error)
{
    line_reader *reader = NULL;
    ZI_CHECK(open_reader(&matrix->pool, matrix->source, &reader, error));
    if (gzungetc(gzgetc(reader->file), reader->file) == '%')
        return read_matrix_market(matrix, reader, (column_map){0}, error);
    char piece[PIECE_BYTES];
    zi_text *text = &reader->line;
    zi_text_add_bytes(text, "", 0);
    for (int got; !text->failed && (got = gzread(reader->file, piece, sizeof piece)) > 0;)
        zi_text_add_bytes(text, piece, got);
    ZI_CHECK(check_reader(reader, error));
    zic_table *table = NULL;
    ZI_CHECK(zic_table_parse_csv(text->data, text->length, options, &table, error));
    zi_text_free(text);
    zic_status status = zi_count_matrix_take_table(matrix, table, error);
    zic_table_free(table);
    return status;
}

zic_status zic_responses_read(const char *path, const zic_csv_options *options,
                              const zic_table *samples, int32_t side, zic_responses **responses,
                              zic_error **error)
{
    ZI_REQUIRE_POINTER(responses);
    *responses = NULL;
    ZI_REQUIRE_POINTER(path);
    ZI_REQUIRE_POINTER(samples);
    ZI_REQUIRE(zic_constant_name("samples", side), "`side` %d is not a ZIC_SAMPLES value", side);
    zi_count_matrix matrix = {path, samples, side};
    struct stat found;
    zic_status status = stat(path, &found) == 0 && S_ISDIR(found.st_mode)
                            ? read_folder(&matrix, path, error)
                            : read_file(&matrix, options, error);
    return zi_count_matrix_finish(&matrix, status, responses, error);
}

zic_status zic_responses_read_names(zic_responses *responses, const char *path, zic_error **error)
{
    ZI_REQUIRE_POINTER(responses);
    ZI_REQUIRE_POINTER(path);
    zi_pool pool = {0};
    const char *const *names = NULL;
    zic_status status = read_response_names(&pool, path, responses->count, &names, error);
    if (status == ZIC_OK)
        status = zic_responses_set_names(responses, names, responses->count, error);
    zi_pool_free(&pool);
    return status;
}
