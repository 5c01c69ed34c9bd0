#include "terms/site_tables.h"

/* A table has a cell for each combination of levels, of which ragged series fill few. It is made if
 * it has at most so many cells for each effect, or is small anyway. */
enum {
    MOST_CELLS_PER_EFFECT = 4,
    SMALL_TABLE = 1 << 16,
    MOST_KEYS = 4 /* the levels and the groups of two factors */
};

typedef struct {
    bool exists;
    zi_map map; /* with a row for each cell, in which the first key varies slowest */
} site_table;

struct zi_site_tables {
    const zi_terms *terms;
    site_table *of_term;
};

static int list_keys(zi_latent_statement *statement, zi_levels *keys[MOST_KEYS])
{
    int count = 0;
    for (zi_latent_factor *factor = statement->factors;
         factor < statement->factors + statement->factor_count; factor++) {
        if (factor->levels.codes)
            keys[count++] = &factor->levels;
        if (factor->groups.codes)
            keys[count++] = &factor->groups;
    }
    return count;
}

/* A view of a design whose statements may be changed. */
static zi_latent_statement *restate(const zic_design *design, zi_pool *pool, zic_design **view)
{
    zi_latent_statement *statements =
        zi_pool_copy(pool, design->latent, design->latent_count, sizeof *statements);
    *view = zi_design_view(design, pool);
    if (pool->failed)
        return NULL;
    (*view)->latent = statements;
    return statements;
}

static bool is_stated_field(const zi_terms *terms, int64_t t, const zic_design *design)
{
    return terms->terms[t].kind->field && terms->statement[t] >= 0 &&
           terms->statement[t] < design->latent_count;
}

/* Gives a statement a row for each cell, and returns their number; 0 if they are too many. */
static int64_t state_every_cell(const zi_term *term, zi_latent_statement *statement, zi_pool *pool)
{
    zi_levels *keys[MOST_KEYS];
    int count = list_keys(statement, keys);
    int64_t cells = 1,
            most = zi_max(MOST_CELLS_PER_EFFECT * (int64_t)term->pattern.size, SMALL_TABLE);
    for (int k = 0; k < count; k++)
        if ((cells *= --keys[k]->count) > most || cells == 0)
            return 0;
    for (int64_t k = 0, run = cells; k < count; k++) {
        int32_t *codes = ZI_NEW_RAW(pool, int32_t, cells);
        run /= keys[k]->count;
        for (int64_t cell = 0; codes && cell < cells; cell++)
            codes[cell] = (int32_t)(cell / run % keys[k]->count);
        keys[k]->codes = codes;
    }
    zi_latent_effect effect = {statement->effects->part, statement->effects->name};
    statement->effects = zi_pool_copy(pool, &effect, 1, sizeof effect);
    return cells;
}

static zic_status tabulate(const zi_terms *terms, int64_t t, const zic_design *design,
                           const double *hyper, zi_pool *pool, site_table *table, zic_error **error)
{
    zic_design *view;
    zi_latent_statement *statements = restate(design, pool, &view);
    zi_mapping *mappings = ZI_NEW(pool, zi_mapping, terms->count);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_latent_statement *statement = &statements[terms->statement[t]];
    if (statement->factors[0].x.data)
        return ZIC_OK;
    view->rows = state_every_cell(&terms->terms[t], statement, pool);
    view->incomplete = NULL;
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t other = 0; other < terms->count; other++)
        mappings[other] = other == t ? ZI_MAP_FITTED : ZI_MAP_OMITTED;
    if (view->rows == 0)
        return ZIC_OK;
    /* Where the term refuses some level, each row is mapped by itself and hears why. */
    zic_status status = zi_terms_map(terms, view, hyper, mappings, pool, &table->map, NULL);
    table->exists = status == ZIC_OK;
    return status == ZIC_ERROR_MEMORY ? ZI_OUT_OF_MEMORY(error) : ZIC_OK;
}

zic_status zi_site_tables_new(zi_pool *pool, const zi_terms *terms, const zic_design *design,
                              const double *hyper, const zi_site_tables **tables, zic_error **error)
{
    zi_site_tables self = {terms, ZI_NEW(pool, site_table, terms->count)};
    *tables = zi_pool_copy(pool, &self, 1, sizeof self);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t t = 0; t < terms->count; t++)
        if (is_stated_field(terms, t, design))
            ZI_CHECK(tabulate(terms, t, design, hyper, pool, &self.of_term[t], error));
    return ZIC_OK;
}

/* The row's cell; negative if there is none, or if the fitted effects do not determine it. */
static int64_t find_cell(const site_table *table, zi_latent_statement *statement)
{
    zi_levels *keys[MOST_KEYS];
    int64_t cell = table->exists ? 0 : -1;
    for (int k = 0, count = list_keys(statement, keys); k < count && cell >= 0; k++) {
        int64_t fitted = keys[k]->count - 1;
        cell = keys[k]->codes[0] < fitted ? cell * fitted + keys[k]->codes[0] : -1;
    }
    for (int64_t c = 0; c < table->map.unseen_count && cell >= 0; c++) {
        const zi_z_column *unseen = &table->map.unseen[c];
        cell = unseen->index[cell] >= 0 && zi_z_column_value(unseen, cell) != 0 ? -1 : cell;
    }
    return cell;
}

static void keep_own_levels(zi_latent_statement *statement)
{
    static const int32_t first = 0;
    zi_levels *keys[MOST_KEYS];
    for (int k = 0, count = list_keys(statement, keys); k < count; k++) {
        int32_t code = keys[k]->codes[0];
        *keys[k] = (zi_levels){keys[k]->name, 1, keys[k]->labels + code,
                               keys[k]->numbers ? keys[k]->numbers + code : NULL, &first};
    }
}

static void append_cell(const zi_map *table, int64_t cell, double covariate, zi_pool *pool,
                        zi_map *map)
{
    zi_z_column *columns = ZI_NEW_RAW(pool, zi_z_column, map->column_count + table->column_count);
    double *values = ZI_NEW_RAW(pool, double, table->column_count);
    if (pool->failed)
        return;
    for (int64_t c = 0; c < map->column_count; c++)
        columns[c] = map->columns[c];
    for (int64_t c = 0; c < table->column_count; c++) {
        const zi_z_column *own = &table->columns[c];
        values[c] = covariate * zi_z_column_value(own, cell);
        columns[map->column_count++] = (zi_z_column){own->predictor, own->index + cell, values + c};
    }
    map->columns = columns;
}

zic_status zi_site_tables_map(const zi_site_tables *tables, const zic_design *design,
                              const double *hyper, const zi_mapping *mappings, zi_pool *pool,
                              zi_map *map, zic_error **error)
{
    const zi_terms *terms = tables->terms;
    *map = (zi_map){0};
    if (design->incomplete && design->incomplete[0])
        return ZIC_OK;
    bool any_field = false;
    for (int64_t t = 0; t < terms->count; t++)
        any_field |= is_stated_field(terms, t, design);
    if (!any_field)
        return zi_terms_map(terms, design, hyper, mappings, pool, map, error);
    zic_design *view;
    zi_latent_statement *statements = restate(design, pool, &view);
    zi_mapping *rest = ZI_NEW_RAW(pool, zi_mapping, terms->count);
    int64_t *cells = ZI_NEW_RAW(pool, int64_t, terms->count);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t t = 0; t < terms->count; t++) {
        rest[t] = mappings ? mappings[t] : ZI_MAP_FITTED;
        cells[t] = -1;
        if (!is_stated_field(terms, t, design))
            continue;
        if (rest[t] == ZI_MAP_FITTED)
            cells[t] = find_cell(&tables->of_term[t], &statements[terms->statement[t]]);
        if (cells[t] >= 0)
            rest[t] = ZI_MAP_OMITTED;
        else
            keep_own_levels(&statements[terms->statement[t]]);
    }
    ZI_CHECK(zi_terms_map(terms, view, hyper, rest, pool, map, error));
    for (int64_t t = 0; t < terms->count; t++)
        if (cells[t] >= 0)
            append_cell(&tables->of_term[t].map, cells[t],
                        zi_vector_at(statements[terms->statement[t]].effects->values, 0, 1), pool,
                        map);
    return ZI_POOL_STATUS(pool, error);
}
