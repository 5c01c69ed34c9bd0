/* A graph from a table, which is a list of edges or an adjacency matrix. */
#include "data/levels.h"
#include "data/number.h"
#include "geometry/columns.h"
#include "geometry/outlines.h"

#include <math.h>

/* A smaller square table may well be a list of a few edges. */
enum {
    SMALLEST_SURE_MATRIX = 4
};

static const char from_names[] = "from source origin i";
static const char to_names[] = "to target destination j";
static const char adjacency_names[] = "adjacent adj adjacency neighbour neighbor neighbours "
                                      "neighbors is_neighbour is_neighbor connected contiguous";
static const char weight_names[] = "weight weights w wt value freq x";

typedef struct {
    const zic_table *table;
    zi_pool *pool;
    zic_error **error;
    zi_levels from, to;
    int64_t edges;
    const double *weights; /* of each pair, where 0 is no edge; may be NULL */
} reader;

static bool is_matrix(const zic_table *table)
{
    int64_t areas = table->rows, labelled = table->column_count - areas;
    bool matrix = (labelled == 0 || labelled == 1) && table->column_count > 2;
    for (int64_t j = labelled; matrix && j < table->column_count; j++) {
        const double *x = table->columns[j].numbers;
        matrix = x != NULL;
        for (int64_t i = 0; matrix && areas < SMALLEST_SURE_MATRIX && i < areas; i++)
            matrix = x[i] <= 1 && !(i == j - labelled && x[i] > 0);
    }
    return matrix;
}

/* How many levels of `other` are levels of `known`, with the match of each; -1 without memory. */
static int64_t count_shared(reader *self, const zi_levels *known, const zi_levels *other,
                            int32_t **matches)
{
    int32_t *found = *matches = ZI_NEW(self->pool, int32_t, other->count);
    self->pool->failed |= found && zi_levels_match(known, other, found, NULL) != ZIC_OK;
    int64_t shared = 0;
    for (int64_t k = 0; found && !self->pool->failed && k < other->count; k++)
        shared += found[k] >= 0;
    return self->pool->failed ? -1 : shared;
}

static zic_status refuse_headless(const reader *self, const zi_column *first)
{
    return ZI_FAIL(self->error, ZIC_ERROR_DATA,
                   "the graph has no header: its first line, with \"%s\", is data; add a line such "
                   "as from,to above the edges, or the areas' names above a matrix",
                   first->name);
}

/* Columns are matched to the rows by name or, if their names are others, such as V1, by place. */
static zic_status read_matrix(reader *self)
{
    const zic_table *table = self->table;
    int64_t areas = table->rows, labelled = table->column_count - areas;
    const zi_column *columns = table->columns + labelled;
    const char **names = ZI_NEW(self->pool, const char *, areas);
    int32_t *in_order = ZI_NEW(self->pool, int32_t, areas), *column_area;
    ZI_CHECK(ZI_POOL_STATUS(self->pool, self->error));
    for (int32_t j = 0; j < areas; j++) {
        names[j] = columns[j].name;
        in_order[j] = j;
        for (int64_t i = 0; i < areas; i++)
            self->edges += i == j || fabs(columns[j].numbers[i]) > 0;
    }
    zi_levels named = {"", areas, names, .codes = in_order}, rows = named;
    if (labelled)
        ZI_CHECK(zi_levels_of_table(self->pool, table, 0, &rows, self->error));
    if (rows.count < areas || table->names.count < areas)
        return refuse_headless(self, table->columns);
    bool by_name = count_shared(self, &rows, &named, &column_area) == areas;
    int32_t *from = ZI_NEW(self->pool, int32_t, self->edges);
    int32_t *to = ZI_NEW(self->pool, int32_t, self->edges);
    double *weights = ZI_NEW(self->pool, double, self->edges);
    ZI_CHECK(ZI_POOL_STATUS(self->pool, self->error));
    for (int64_t j = 0, e = 0; j < areas; j++)
        for (int64_t i = 0; i < areas; i++)
            if (i == j || fabs(columns[j].numbers[i]) > 0) {
                from[e] = rows.codes[i];
                to[e] = by_name ? column_area[j] : rows.codes[j];
                weights[e++] = isnan(columns[j].numbers[i]) ? 0 : columns[j].numbers[i];
            }
    self->from = self->to = rows;
    self->from.codes = from;
    self->to.codes = to;
    self->weights = weights;
    return ZIC_OK;
}

/* A further column may say which pairs are edges. Any other that could do so is refused. */
static zic_status read_further(reader *self, const zi_column *column, bool ends_named)
{
    int64_t zeros = 0, rows = self->table->rows;
    for (int64_t i = 0; column->numbers && i < rows; i++)
        zeros += column->numbers[i] == 0 && self->to.codes[i] >= 0;
    bool says_adjacent = zi_column_is_named(column, adjacency_names);
    if (says_adjacent || zi_column_is_named(column, weight_names)) {
        ZI_CHECK(zi_column_require_numbers(column, rows, self->error));
        self->weights = column->numbers;
        return ZIC_OK;
    }
    zi_levels levels;
    int32_t *matches;
    ZI_CHECK(zi_levels_of_column(self->pool, column, rows, &levels, self->error));
    bool areas = !ends_named && levels.count > 2 &&
                 count_shared(self, &self->from, &levels, &matches) == levels.count;
    if (areas || (zeros > 0 && !zi_column_counts_rows(column, rows)))
        return ZI_FAIL(self->error, ZIC_ERROR_DATA,
                       "the graph's column `%s` %s; give each edge a row, with its ends as `from` "
                       "and `to` and, if 0 marks a pair that is no edge, a column `adjacent`",
                       column->name, areas ? "holds areas too" : "has zeros of unknown meaning");
    return ZI_POOL_STATUS(self->pool, self->error);
}

/* Among numbered areas a code such as 2A is one more, but "#N/A" or "about 3" is a slip. */
static zic_status require_codes(const reader *self, const zi_column *column, const zi_levels *areas)
{
    int64_t numbers = 0;
    const char *slip = NULL;
    for (int64_t k = 0; k < areas->count; k++) {
        const char *label = areas->labels[k];
        double value = 0;
        numbers += zi_number_parse(label, '.', &value);
        slip = isinf(value) || (uint8_t)*label >= 0x80 || strpbrk(label, " #") ? label : slip;
    }
    if (slip && 2 * numbers > areas->count)
        return ZI_FAIL(self->error, ZIC_ERROR_DATA,
                       "the graph's `%s` has \"%s\" among areas that are numbers; correct it",
                       column->name, slip);
    return ZIC_OK;
}

static zic_status read_list(reader *self)
{
    const zic_table *table = self->table;
    const zi_column *from = zi_table_find_named(table, from_names);
    const zi_column *to = zi_table_find_named(table, to_names);
    const zi_column *first = zi_table_skip_row_names(table, 2);
    bool ends_named = from && to;
    from = ends_named ? from : first;
    to = ends_named ? to : first + 1;
    self->edges = table->rows;
    ZI_CHECK(zi_levels_of_column(self->pool, from, table->rows, &self->from, self->error));
    ZI_CHECK(zi_levels_of_column(self->pool, to, table->rows, &self->to, self->error));
    ZI_CHECK(require_codes(self, from, &self->from));
    ZI_CHECK(require_codes(self, to, &self->to));
    if (!ends_named) {
        int32_t *matches;
        const char *names[] = {from->name, to->name};
        bool numbered = strcmp(from->name, "0") == 0 && strcmp(to->name, "1") == 0;
        zi_levels header = {"", numbered ? 1 : 2, names};
        if (zi_names_are_numbers(from, 2) ||
            count_shared(self, &self->from, &header, &matches) > 0 ||
            count_shared(self, &self->to, &header, &matches) > 0)
            return refuse_headless(self, from);
        if (table->column_count > 2 && table->rows > SMALLEST_SURE_MATRIX &&
            count_shared(self, &self->from, &self->to, &matches) == 0)
            return ZI_FAIL(self->error, ZIC_ERROR_DATA,
                           "the graph's columns `%s` and `%s` have no area in common; name the two "
                           "ends of an edge `from` and `to`",
                           from->name, to->name);
    }
    for (const zi_column *other = first; other < table->columns + table->column_count; other++)
        if (other != from && other != to)
            ZI_CHECK(read_further(self, other, ends_named));
    return ZI_POOL_STATUS(self->pool, self->error);
}

/* Neighbours count alike, so weights must be equal, or equal for each area as in a matrix whose
 * rows sum to 1. Distances, in particular, would make every pair neighbours. */
static zic_status require_equal_weights(reader *self)
{
    double *usual = ZI_NEW(self->pool, double, self->from.count);
    ZI_CHECK(ZI_POOL_STATUS(self->pool, self->error));
    for (int64_t e = 0; self->weights && e < self->edges; e++) {
        int32_t area = self->from.codes[e], other = self->to.codes[e];
        double weight = self->weights[e];
        if (area < 0 || other < 0 || weight == 0 ||
            strcmp(self->from.labels[area], self->to.labels[other]) == 0)
            continue;
        usual[area] = usual[area] > 0 ? usual[area] : weight;
        if (!(weight > 0 && weight == usual[area]))
            return ZI_FAIL(self->error, ZIC_ERROR_DATA,
                           "the graph gives \"%s\" and \"%s\" the weight %g, but all of an area's "
                           "neighbours count alike; write 1 for neighbours and 0 for other pairs",
                           self->from.labels[area], self->to.labels[other], weight);
    }
    return ZIC_OK;
}

zic_status zic_graph_from_table(const zic_table *table, zic_graph **graph, zic_error **error)
{
    ZI_REQUIRE_POINTER(graph);
    *graph = NULL;
    ZI_REQUIRE_POINTER(table);
    if (zi_outline_column(table))
        return zi_graph_from_outlines(table, NULL, NULL, graph, error);
    if (table->column_count < 2)
        return ZI_FAIL(error, ZIC_ERROR_DATA, "an edge list needs two columns of areas");
    zic_status status;
    zi_pool pool = {0};
    reader self = {table, &pool, error};
    bool matrix = is_matrix(table);
    ZI_TRY(matrix ? read_matrix(&self) : read_list(&self));
    ZI_TRY(require_equal_weights(&self));
    ZI_TRY(zi_graph_from_ends(self.edges, &self.from, &self.to, self.weights, graph, error));
    int64_t areas = zic_graph_area_count(*graph);
    if (table->column_count > 2 && areas > SMALLEST_SURE_MATRIX &&
        2 * zic_graph_edge_count(*graph) == areas * (areas - 1)) {
        zic_graph_free(*graph);
        *graph = NULL;
        ZI_TRY(ZI_FAIL(error, ZIC_ERROR_DATA,
                       "the graph joins every pair of its areas; list only the neighbours"));
    }
out:
    zi_pool_free(&pool);
    return status;
}
