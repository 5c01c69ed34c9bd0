/* Reads GeoJSON as a table of outlines, and the GAL and INLA formats as a list of edges. */
#include "base/text.h"
#include "data/levels.h"
#include "data/number.h"
#include "data/table.h"

#include <errno.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <zicount/geometry.h>

static const char blanks[] = " \t\r\n", byte_order_mark[] = "\xEF\xBB\xBF";

/* Nested arrays of positions become nested parentheses. False if a position is not two numbers. */
static bool write_coordinates(const json_t *array, int depth, zi_text *text)
{
    if (depth == 0) {
        const json_t *x = json_array_get(array, 0), *y = json_array_get(array, 1);
        zi_text_add(text, "%.17g %.17g", json_number_value(x), json_number_value(y));
        return json_is_number(x) && json_is_number(y);
    }
    bool sound = json_array_size(array) > 0;
    for (size_t k = 0; sound && k < json_array_size(array); k++) {
        zi_text_add(text, "%s", k == 0 ? "(" : ",");
        sound = write_coordinates(json_array_get(array, k), depth - 1, text);
    }
    zi_text_add(text, ")");
    return sound;
}

static bool has_type(const json_t *object, const char *type)
{
    const char *own = json_string_value(json_object_get(object, "type"));
    return own && strcmp(own, type) == 0;
}

/* Sets `wkt` unless the feature has no geometry. A bare geometry is its own feature. */
static zic_status read_polygon(const json_t *feature, size_t number, zi_pool *pool,
                               const char **wkt, zic_error **error)
{
    const json_t *geometry =
        has_type(feature, "Feature") ? json_object_get(feature, "geometry") : feature;
    if (json_is_null(geometry))
        return ZIC_OK;
    bool multiple = has_type(geometry, "MultiPolygon");
    zi_text text = {0};
    zi_text_add(&text, "%s", multiple ? "MULTIPOLYGON " : "POLYGON ");
    bool sound = (multiple || has_type(geometry, "Polygon")) &&
                 write_coordinates(json_object_get(geometry, "coordinates"), 2 + multiple, &text);
    pool->failed |= text.failed;
    *wkt = text.failed ? NULL : zi_pool_string(pool, text.data);
    zi_text_free(&text);
    if (!sound)
        return ZI_FAIL(error, ZIC_ERROR_DATA, "feature %zu is no GeoJSON polygon", number + 1);
    return ZI_POOL_STATUS(pool, error);
}

/* A column of one property, or with `own` of a member of the feature itself. */
static zic_status add_property(zic_table *table, const json_t *features, const char *name, bool own,
                               zi_pool *pool, zic_error **error)
{
    const char **labels = ZI_NEW(pool, const char *, table->rows);
    bool any = false;
    for (int64_t i = 0; i < table->rows && !pool->failed; i++) {
        const json_t *feature = json_array_get(features, (size_t)i);
        const json_t *value =
            json_object_get(own ? feature : json_object_get(feature, "properties"), name);
        labels[i] = json_is_number(value) ? zi_number_label(pool, json_number_value(value))
                                          : json_string_value(value);
        any |= labels[i] != NULL;
    }
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    return any && *name && zi_table_lookup(table, name) == NULL
               ? zic_table_add_text(table, name, labels, table->rows, error)
               : ZIC_OK;
}

static void release_json(void *json)
{
    json_decref(json);
}

static zic_status read_features(const json_t *features, zi_pool *pool, zic_table **table,
                                zic_error **error)
{
    int64_t rows = (int64_t)json_array_size(features);
    const char **polygons = ZI_NEW(pool, const char *, rows), *name;
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    if (rows == 0)
        return ZI_FAIL(error, ZIC_ERROR_DATA, "the file has no GeoJSON features");
    for (int64_t i = 0; i < rows; i++)
        ZI_CHECK(read_polygon(json_array_get(features, (size_t)i), (size_t)i, pool, &polygons[i],
                              error));
    ZI_CHECK(zic_table_new(rows, table, error));
    ZI_CHECK(zic_table_add_text(*table, "geometry", polygons, rows, error));
    json_t *properties = json_object(), *value;
    zi_pool_defer(pool, release_json, properties);
    /* Features need not all have the same properties. */
    for (int64_t i = 0; i < rows && !pool->failed; i++) {
        json_t *own = json_object_get(json_array_get(features, (size_t)i), "properties");
        pool->failed |= json_is_object(own) && json_object_update(properties, own) != 0;
    }
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    json_object_foreach(properties, name, value)
    {
        ZI_CHECK(add_property(*table, features, name, false, pool, error));
    }
    return add_property(*table, features, "id", true, pool, error);
}

typedef struct {
    const char *next;
    bool out_of_memory;
} json_source;

/* When memory runs out Jansson's parser drops a character, goes on, and clears errno at the next
 * number. So it is fed a byte at a time, and errno is read between bytes. */
static size_t feed_byte(void *buffer, size_t size, void *payload)
{
    json_source *source = payload;
    source->out_of_memory |= errno == ENOMEM;
    if (source->out_of_memory || *source->next == 0)
        return 0;
    *(char *)buffer = *source->next++;
    return 1;
}

static zic_status read_geojson(const char *text, zi_pool *pool, zic_table **table,
                               zic_error **error)
{
    json_error_t fault;
    json_source source = {text};
    errno = 0;
    locale_t host = zi_locale_enter();
    json_t *document = json_load_callback(feed_byte, &source, JSON_DECODE_INT_AS_REAL, &fault);
    pool->failed |= source.out_of_memory || errno == ENOMEM;
    zi_locale_leave(host);
    zi_pool_defer(pool, release_json, document);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    if (document == NULL)
        return ZI_FAIL(error, ZIC_ERROR_DATA, "line %d is not JSON", fault.line);
    json_t *features = has_type(document, "FeatureCollection")
                           ? json_pack("[O?]", json_object_get(document, "features"))
                           : json_pack("[[O]]", document);
    zic_status status = features ? read_features(json_array_get(features, 0), pool, table, error)
                                 : ZI_OUT_OF_MEMORY(error);
    json_decref(features);
    return status;
}

/* A count of areas or neighbours; -1 if the word is none. */
static int64_t count_of(const char *word)
{
    double x = -1;
    return word && zi_number_parse(word, '.', &x) && x >= 0 && x <= INT32_MAX && x == rint(x)
               ? (int64_t)x
               : -1;
}

/* The number of areas in a first line that is "n", or GeoDa's "0 n layer key"; otherwise -1. */
static int64_t read_header(char *line)
{
    char *rest = NULL, *words[3] = {strtok_r(line, blanks, &rest)};
    for (int k = 1; k < 3 && words[k - 1]; k++)
        words[k] = strtok_r(NULL, blanks, &rest);
    if (words[1] == NULL)
        return count_of(words[0]);
    return count_of(words[0]) == 0 && words[2] && count_of(words[2]) < 0 ? count_of(words[1]) : -1;
}

/* A neighbour without an entry of its own shows a slip, or a file that was cut and renumbered. */
static zic_status require_entries(const zic_table *edges, int64_t areas, zi_pool *pool,
                                  zic_error **error)
{
    const zi_levels *entries = &edges->columns[0].levels, *ends = &edges->columns[1].levels;
    int32_t *found = ZI_NEW(pool, int32_t, ends->count);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    ZI_CHECK(zi_levels_match(entries, ends, found, error));
    for (int64_t k = 0; k < ends->count; k++)
        if (found[k] < 0)
            return ZI_FAIL(error, ZIC_ERROR_DATA,
                           "\"%s\" is a neighbour in the graph, but not one of its areas",
                           ends->labels[k]);
    if (entries->count < areas)
        return ZI_FAIL(error, ZIC_ERROR_DATA, "the graph lists an area twice");
    return ZIC_OK;
}

/* After the header both formats give each area, its number of neighbours, and those. */
static zic_status read_neighbours(char *text, int64_t areas, zi_pool *pool, zic_table **table,
                                  zic_error **error)
{
    if (!zi_is_utf8(text))
        return ZI_FAIL(error, ZIC_ERROR_DATA, "the graph is not UTF-8 text");
    const char **from = NULL, **to = NULL;
    char *rest = NULL, *area = strtok_r(text, blanks, &rest);
    int64_t edges = 0, listed = 0;
    for (; area; area = strtok_r(NULL, blanks, &rest), listed++) {
        int64_t count = count_of(strtok_r(NULL, blanks, &rest));
        /* Each area is joined to itself first, which lists an island. */
        for (int64_t k = 0; k <= count; k++, edges++) {
            from = zi_pool_extend(pool, (const void *)from, edges, sizeof *from);
            to = zi_pool_extend(pool, (const void *)to, edges, sizeof *to);
            ZI_CHECK(ZI_POOL_STATUS(pool, error));
            from[edges] = area;
            if ((to[edges] = k == 0 ? area : strtok_r(NULL, blanks, &rest)) == NULL)
                count = -1;
        }
        if (count < 0)
            return ZI_FAIL(
                error, ZIC_ERROR_DATA,
                "area \"%s\" is not followed by a number of neighbours and as many areas, "
                "as in a GAL or INLA graph",
                area);
    }
    if (listed != areas || areas == 0)
        return ZI_FAIL(error, ZIC_ERROR_DATA,
                       "the graph's first line says %lld areas, but it lists %lld",
                       (long long)areas, (long long)listed);
    ZI_CHECK(zic_table_new(edges, table, error));
    ZI_CHECK(zic_table_add_text(*table, "from", from, edges, error));
    ZI_CHECK(zic_table_add_text(*table, "to", to, edges, error));
    return require_entries(*table, areas, pool, error);
}

static zic_status read_text(char *text, zi_pool *pool, zic_table **table, zic_error **error)
{
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);
    text += strspn(text, blanks);
    if (*text == '{')
        return read_geojson(text, pool, table, error);
    char *body = strchr(text, '\n');
    if (body == NULL)
        return ZIC_OK;
    *body++ = 0;
    int64_t areas = read_header(text);
    return areas < 0 ? ZIC_OK : read_neighbours(body, areas, pool, table, error);
}

zic_status zic_table_read_areas(const char *path, zic_table **table, zic_error **error)
{
    ZI_REQUIRE_POINTER(table);
    *table = NULL;
    ZI_REQUIRE_POINTER(path);
    struct stat about;
    if (stat(path, &about) != 0 || !S_ISREG(about.st_mode))
        return ZIC_OK;
    zic_status status;
    zi_pool pool = {0};
    zic_error *cause = NULL;
    char *text = ZI_NEW(&pool, char, about.st_size + 1);
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    FILE *file = fopen(path, "rbe");
    bool read = file && fread(text, 1, (size_t)about.st_size, file) == (size_t)about.st_size;
    if (file)
        fclose(file);
    if (!read)
        ZI_TRY(errno == ENOMEM ? ZI_OUT_OF_MEMORY(error)
                               : ZI_FAIL(error, ZIC_ERROR_IO, "cannot read %s: %m", path));
    status = read_text(text, &pool, table, &cause);
    if (status != ZIC_OK) {
        zi_error_set(error, status, "%s: %s", path, zic_error_message(cause));
        zic_table_free(*table);
        *table = NULL;
    }
out:
    zic_error_free(cause);
    zi_pool_free(&pool);
    return status;
}
