#include "geometry/outlines.h"

#include "data/levels.h"
#include "data/number.h"
#include "tabular/result.h"

#include <stdlib.h>

/* Vertices are one if they round to the same multiple of this share of the map's width. That is 5
 * cm in a map of 5,000 km, and forgives the rounding of a change of coordinates. */
static const double snap = 1e-8;

static bool starts_with(const char *text, const char *word)
{
    return zi_equal_but_for_case(text, word, strlen(word));
}

const zi_column *zi_outline_column(const zic_table *table)
{
    for (const zi_column *column = table->columns; column < table->columns + table->column_count;
         column++)
        for (int64_t k = 0; column->numbers == NULL && k < column->levels.count; k++) {
            const char *text = column->levels.labels[k];
            if ((starts_with(text, "POLYGON") || starts_with(text, "MULTIPOLYGON")) &&
                strchr(text, '('))
                return column;
        }
    return NULL;
}

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

/* Reads "x y", and any height after it. Returns what follows, or NULL. */
static const char *scan_vertex(const char *text, zi_point *p)
{
    const char *end = zi_number_scan(skip_blanks(text), '.', &p->x);
    end = end && *end == ' ' ? zi_number_scan(skip_blanks(end), '.', &p->y) : NULL;
    return end && zi_point_is_usable(*p) ? strpbrk(end, ",)") : NULL;
}

zic_status zi_outline_vertices(const zic_table *table, zi_pool *pool, zi_outline_vertex **vertices,
                               int64_t *count, zic_error **error)
{
    const zi_column *column = zi_outline_column(table);
    *vertices = NULL;
    *count = 0;
    if (column == NULL)
        return ZI_FAIL(
            error, ZIC_ERROR_DATA,
            "the outlines have no polygons; give GeoJSON, a shapefile, or a table with a "
            "column of WKT");
    for (int32_t row = 0, ring = 0; row < table->rows; row++) {
        int32_t code = column->levels.codes[row];
        for (const char *text = code < 0 ? NULL : column->levels.labels[code];
             text && (text = strchr(text, '(')) != NULL;) {
            if (*skip_blanks(++text) == '(')
                continue;
            do {
                *vertices = zi_pool_extend(pool, *vertices, *count, sizeof **vertices);
                ZI_CHECK(ZI_POOL_STATUS(pool, error));
                zi_outline_vertex *vertex = &(*vertices)[(*count)++];
                *vertex = (zi_outline_vertex){.row = row, .ring = ring};
                if ((text = scan_vertex(text, &vertex->at)) == NULL)
                    return ZI_FAIL(error, ZIC_ERROR_DATA,
                                   "outline %d has a vertex that is no pair of numbers", row + 1);
            } while (*text++ == ',');
            ring++;
        }
    }
    return ZIC_OK;
}

/* Counts the areas that a column names, and sets the first row of each, or -1. */
static zic_status match_rows(const zi_levels *names, int64_t rows, const zi_levels *areas,
                             zi_pool *pool, int32_t *row_of, int64_t *matched, zic_error **error)
{
    int32_t *first_row = ZI_NEW(pool, int32_t, names->count);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    ZI_CHECK(zi_levels_match(names, areas, row_of, error));
    for (int64_t i = rows - 1; i >= 0; i--)
        if (names->codes[i] >= 0)
            first_row[names->codes[i]] = (int32_t)i;
    for (int64_t k = 0; k < areas->count; k++) {
        *matched += row_of[k] >= 0;
        row_of[k] = row_of[k] < 0 ? -1 : first_row[row_of[k]];
    }
    return ZIC_OK;
}

static zic_status choose_names(const zic_table *table, const zi_levels *areas, zi_pool *pool,
                               zi_levels *names, zic_error **error)
{
    int64_t most = 0;
    const char *rival = NULL;
    int32_t *row_of = ZI_NEW(pool, int32_t, areas->count),
            *best = ZI_NEW(pool, int32_t, areas->count);
    size_t bytes = (size_t)areas->count * sizeof *best;
    const zi_column *polygons = zi_outline_column(table),
                    *namesake = zi_table_match(table, areas->name);
    for (const zi_column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        zi_levels own;
        int64_t matched = 0;
        if (column == polygons || column->fault || column->levels_fault)
            continue;
        ZI_CHECK(zi_levels_of_column(pool, column, table->rows, &own, error));
        ZI_CHECK(match_rows(&own, table->rows, areas, pool, row_of, &matched, error));
        if (column == namesake && matched > 0) {
            *names = own;
            return ZIC_OK;
        }
        if (matched == most && most > 0 && memcmp(best, row_of, bytes) != 0)
            rival = column->name;
        if (matched > most) {
            most = matched;
            rival = NULL;
            *names = own;
            memcpy(best, row_of, bytes);
        }
    }
    if (most == 0)
        return ZI_FAIL(error, ZIC_ERROR_DATA,
                       "no column of the outlines holds the areas of `%s`, such as \"%s\"",
                       areas->name, areas->labels[0]);
    if (rival)
        return ZI_FAIL(
            error, ZIC_ERROR_DATA,
            "both `%s` and `%s` of the outlines could name the areas of `%s`; choose with "
            "the option `area-id`",
            names->name, rival, areas->name);
    return ZIC_OK;
}

zic_status zi_outline_names(const zic_table *table, const char *id, const zi_levels *areas,
                            zi_pool *pool, zi_levels *names, zic_error **error)
{
    int64_t column = 0;
    if (id) {
        ZI_CHECK(zic_table_find_column(table, id, &column, error));
        return zi_levels_of_table(pool, table, column, names, error);
    }
    if (areas && areas->count > 0)
        return choose_names(table, areas, pool, names, error);
    for (; column < table->column_count; column++) {
        if (&table->columns[column] == zi_outline_column(table))
            continue;
        ZI_CHECK(zi_levels_of_table(pool, table, column, names, error));
        if (names->count == table->rows)
            return ZIC_OK;
    }
    return ZI_FAIL(error, ZIC_ERROR_DATA, "no column of the outlines has a name for each of them");
}

static int compare_vertices(const void *left, const void *right)
{
    const zi_outline_vertex *a = left, *b = right;
    return a->at.x != b->at.x   ? (a->at.x > b->at.x) - (a->at.x < b->at.x)
           : a->at.y != b->at.y ? (a->at.y > b->at.y) - (a->at.y < b->at.y)
                                : a->row - b->row;
}

/* Snaps and sorts the vertices, and keeps one of each area at each point. Returns how many. */
static int64_t gather_vertices(zi_outline_vertex *vertices, int64_t count)
{
    double least = INFINITY, most = -INFINITY;
    for (int64_t v = 0; v < count; v++) {
        least = fmin(least, vertices[v].at.x);
        most = fmax(most, vertices[v].at.x);
    }
    double unit = most > least ? snap * (most - least) : 1;
    for (zi_outline_vertex *v = vertices; v < vertices + count; v++)
        v->at = (zi_point){rint(v->at.x / unit), rint(v->at.y / unit)};
    qsort(vertices, (size_t)count, sizeof *vertices, compare_vertices);
    int64_t kept = 0;
    for (int64_t v = 0; v < count; v++)
        if (kept == 0 || compare_vertices(&vertices[kept - 1], &vertices[v]) != 0)
            vertices[kept++] = vertices[v];
    return kept;
}

zic_status zi_graph_from_outlines(const zic_table *table, const char *id, const zi_levels *areas,
                                  zic_graph **graph, zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    zi_levels from, to;
    zi_outline_vertex *vertices;
    int64_t count, edges = 0;
    int32_t *first = NULL, *second = NULL;
    ZI_TRY(zi_outline_vertices(table, &pool, &vertices, &count, error));
    ZI_TRY(zi_outline_names(table, id, areas, &pool, &from, error));
    count = count > 0 ? gather_vertices(vertices, count) : 0;
    for (const zi_outline_vertex *a = vertices; a < vertices + count; a++)
        for (const zi_outline_vertex *b = a + 1;
             b < vertices + count && b->at.x == a->at.x && b->at.y == a->at.y; b++) {
            if (from.codes[a->row] < 0 || from.codes[b->row] < 0)
                continue;
            first = zi_pool_extend(&pool, first, edges, sizeof *first);
            second = zi_pool_extend(&pool, second, edges, sizeof *second);
            ZI_TRY(ZI_POOL_STATUS(&pool, error));
            first[edges] = from.codes[a->row];
            second[edges++] = from.codes[b->row];
        }
    if (edges == 0)
        ZI_TRY(ZI_FAIL(error, ZIC_ERROR_DATA,
                       "no two of the outlines share a vertex, so they give no neighbours"));
    to = from;
    from.codes = first;
    to.codes = second;
    status = zi_graph_from_ends(edges, &from, &to, NULL, graph, error);
out:
    zi_pool_free(&pool);
    return status;
}

zic_status zic_table_outlines(const zic_table *table, zic_result **result, zic_error **error)
{
    ZI_REQUIRE_POINTER(result);
    *result = NULL;
    ZI_REQUIRE_POINTER(table);
    zi_pool pool = {0};
    zi_outline_vertex *vertices;
    int64_t count = 0;
    zic_status status = zi_outline_vertices(table, &pool, &vertices, &count, error);
    zic_result *made = zi_result_new("Outlines", 0);
    zi_result_declare(made, "outline", ZIC_CELL_INTEGER);
    zi_result_declare(made, "ring", ZIC_CELL_INTEGER);
    zi_result_declare(made, "x", ZIC_CELL_NUMBER);
    zi_result_declare(made, "y", ZIC_CELL_NUMBER);
    for (int64_t v = 0; status == ZIC_OK && v < count; v++) {
        zi_result_add_row(made);
        zi_result_set_integer(made, "outline", vertices[v].row + 1);
        zi_result_set_integer(made, "ring", vertices[v].ring + 1);
        zi_result_set_number(made, "x", vertices[v].at.x);
        zi_result_set_number(made, "y", vertices[v].at.y);
    }
    zi_pool_free(&pool);
    return zi_result_deliver(made, status, result, error);
}
