#include "geometry/outlines.h"

#include "data/levels.h"
#include "data/number.h"
#include "tabular/result.h"

/* Outlines touch if they come within this share of the map's extent. That is 5 cm in a map of
 * 5,000 km, and forgives the rounding of a change of coordinates. */
static const double touching_share = 1e-8;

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
            int64_t start = *count;
            do {
                *vertices = zi_pool_extend(pool, *vertices, *count, sizeof **vertices);
                ZI_CHECK(ZI_POOL_STATUS(pool, error));
                zi_outline_vertex *vertex = &(*vertices)[(*count)++];
                *vertex = (zi_outline_vertex){.row = row, .ring = ring, .next = *count};
                if ((text = scan_vertex(text, &vertex->at)) == NULL)
                    return ZI_FAIL(error, ZIC_ERROR_DATA,
                                   "outline %d has a vertex that is no pair of numbers", row + 1);
            } while (*text++ == ',');
            (*vertices)[*count - 1].next = start;
            ring++;
        }
    }
    return *count > 0 ? ZIC_OK : ZI_FAIL(error, ZIC_ERROR_DATA, "the outlines have no vertices");
}

zi_box zi_outline_box(const zi_outline_vertex *vertices, int64_t count)
{
    zi_box box = {vertices->at, vertices->at};
    for (const zi_outline_vertex *v = vertices; v < vertices + count; v++)
        box = (zi_box){{fmin(box.low.x, v->at.x), fmin(box.low.y, v->at.y)},
                       {fmax(box.high.x, v->at.x), fmax(box.high.y, v->at.y)}};
    return box;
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

typedef struct {
    int64_t count;
    int32_t *first, *second;
} area_pairs;

/* The vertices of each cell of a grid, as a linked list that ends with -1. */
typedef struct {
    zi_grid grid;
    int64_t *head, *link;
} vertex_index;

static vertex_index index_vertices(const zi_outline_vertex *vertices, int64_t count, zi_box box,
                                   zi_pool *pool)
{
    vertex_index index = {zi_grid_over(box, count), .link = ZI_NEW(pool, int64_t, count)};
    int64_t cells = index.grid.columns * index.grid.rows;
    index.head = ZI_NEW(pool, int64_t, cells);
    for (int64_t cell = 0; !pool->failed && cell < cells; cell++)
        index.head[cell] = -1;
    for (int64_t v = 0; !pool->failed && v < count; v++) {
        int64_t cell = zi_grid_cell(&index.grid, vertices[v].at);
        index.link[v] = index.head[cell];
        index.head[cell] = v;
    }
    return index;
}

/* Pairs the areas of which one has a vertex on an edge of the other. Shared vertices alone would
 * miss areas that are laid like bricks. The caller checks the pool. */
static area_pairs find_touching(const zi_outline_vertex *vertices, int64_t count,
                                const zi_levels *names, zi_pool *pool)
{
    area_pairs pairs = {0};
    zi_box box = zi_outline_box(vertices, count);
    double reach = touching_share * zi_distance(box.low, box.high);
    if (reach == 0)
        return pairs;
    vertex_index index = index_vertices(vertices, count, box, pool);
    int32_t *last_partner = ZI_NEW(pool, int32_t, names->count); /* from 1 */
    for (int64_t v = 0; v < count && !pool->failed; v++) {
        int32_t area = names->codes[vertices[v].row];
        zi_point a = vertices[v].at, b = vertices[vertices[v].next].at;
        zi_hull edge = {2, (zi_point[]){a, b}};
        zi_cell_range near =
            zi_grid_cells(&index.grid, (zi_box){{fmin(a.x, b.x) - reach, fmin(a.y, b.y) - reach},
                                                {fmax(a.x, b.x) + reach, fmax(a.y, b.y) + reach}});
        ZI_FOR_CELLS(cell, &index.grid, near)
        for (int64_t w = index.head[cell]; area >= 0 && w >= 0; w = index.link[w]) {
            int32_t other = names->codes[vertices[w].row];
            if (other < 0 || other == area || last_partner[other] == area + 1 ||
                !(zi_hull_distance(&edge, vertices[w].at) <= reach))
                continue;
            last_partner[other] = area + 1;
            pairs.first = zi_pool_extend(pool, pairs.first, pairs.count, sizeof(int32_t));
            pairs.second = zi_pool_extend(pool, pairs.second, pairs.count, sizeof(int32_t));
            if (pool->failed)
                return pairs;
            pairs.first[pairs.count] = area;
            pairs.second[pairs.count++] = other;
        }
    }
    return pairs;
}

zic_status zi_graph_from_outlines(const zic_table *table, const char *id, const zi_levels *areas,
                                  zic_graph **graph, zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    zi_levels from, to;
    zi_outline_vertex *vertices;
    int64_t count;
    ZI_TRY(zi_outline_vertices(table, &pool, &vertices, &count, error));
    ZI_TRY(zi_outline_names(table, id, areas, &pool, &from, error));
    area_pairs pairs = find_touching(vertices, count, &from, &pool);
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    if (pairs.count == 0)
        ZI_TRY(ZI_FAIL(error, ZIC_ERROR_DATA,
                       "no two of the outlines touch, so they give no neighbours"));
    to = from;
    from.codes = pairs.first;
    to.codes = pairs.second;
    status = zi_graph_from_ends(pairs.count, &from, &to, NULL, graph, error);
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
