/* A row may join any effects, so their covariance comes from the first of these that has it: whole
 * columns of H^-1, for the smaller terms; H^-1 on the pattern of H; 0, for effects that nothing
 * links. Only a row with some other pair needs a solve. */
#include "result/single_rows.h"

#include "result/gaussian_draws.h"
#include "result/row_effects.h"
#include "terms/site_tables.h"

#include <math.h>

/* The whole columns take at most 64 MB. */
static const int64_t most_stored = 1 << 23;

struct zi_single_rows {
    zi_pool *pool;
    const zic_fit *fit;
    const zi_site_tables *tables;
    bool factorised;
    zi_factor *factor;     /* NULL if H is not definite */
    double *selected;      /* by the pattern of H */
    const double **column; /* by effect; NULL if it is not stored */
    int32_t *component;    /* by effect: the least of those that H or a constraint links it to */
    double *work;
};

zic_status zi_fit_for_single_rows(zi_pool *pool, const zic_fit *fit, const zic_design *design,
                                  const zic_fit **view, zic_error **error)
{
    *view = fit;
    if (fit->latent == NULL)
        return ZIC_OK;
    /* Other threads may be changing the fit's count of holders, which the view does not need. */
    const size_t start = offsetof(zic_fit, spec);
    zic_fit *copy = ZI_NEW(pool, zic_fit, 1);
    zi_fitted_latent *latent = zi_pool_copy(pool, fit->latent, 1, sizeof *latent);
    zi_single_rows *self = ZI_NEW(pool, zi_single_rows, 1);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    memcpy((char *)copy + start, (const char *)fit + start, sizeof *fit - start);
    *self = (zi_single_rows){pool, fit};
    latent->single_rows = self;
    copy->latent = latent;
    *view = copy;
    return zi_site_tables_new(pool, &latent->terms, design, latent->hyper, &self->tables, error);
}

zic_status zi_single_rows_map(const zi_single_rows *self, const zic_design *design,
                              const double *hyper, const zi_mapping *mappings, zi_pool *pool,
                              zi_map *map, zic_error **error)
{
    return zi_site_tables_map(self->tables, design, hyper, mappings, pool, map, error);
}

static int32_t find_root(int32_t *parent, int32_t effect)
{
    while (parent[effect] != effect)
        effect = parent[effect] = parent[parent[effect]];
    return effect;
}

static void link_effects(int32_t *parent, int32_t first, int32_t second)
{
    int32_t a = find_root(parent, first), b = find_root(parent, second);
    parent[zi_max(a, b)] = (int32_t)zi_min(a, b);
}

static void find_components(const zi_fitted_latent *latent, int32_t *component)
{
    const zi_pattern *pattern = &latent->pattern;
    const zi_constraints *constraints = &latent->terms.constraints;
    for (int32_t j = 0; j < pattern->size; j++)
        component[j] = j;
    for (int32_t j = 0; j < pattern->size; j++)
        for (int32_t e = pattern->start[j] + 1; e < pattern->start[j + 1]; e++)
            link_effects(component, j, pattern->row[e]);
    for (int32_t k = 0; k < constraints->count; k++)
        for (int32_t e = constraints->start[k] + 1; e < constraints->start[k + 1]; e++)
            link_effects(component, constraints->index[e - 1], constraints->index[e]);
    for (int32_t j = 0; j < pattern->size; j++)
        component[j] = component[component[j]];
}

/* The smallest term whose columns are not stored; negative if there is none. */
static int64_t smallest_left(const zi_single_rows *self, int64_t *left)
{
    const zi_terms *terms = &self->fit->latent->terms;
    int64_t found = -1;
    *left = 0;
    for (int64_t t = 0; t < terms->count; t++) {
        int32_t size = terms->terms[t].pattern.size;
        if (size == 0 || self->column[terms->first_effect[t]])
            continue;
        ++*left;
        found = found < 0 || size < terms->terms[found].pattern.size ? t : found;
    }
    return found;
}

static void store_columns(zi_single_rows *self)
{
    const zi_terms *terms = &self->fit->latent->terms;
    int64_t n = terms->size, room = most_stored, left, t;
    while ((t = smallest_left(self, &left)) >= 0) {
        int64_t first = terms->first_effect[t], count = terms->terms[t].pattern.size;
        /* A row joins only the effects of one group, whose pairs are all in H. */
        if ((room -= count * n) < 0 || (left == 1 && terms->terms[t].kind->free_covariance))
            return;
        double *columns = ZI_NEW(self->pool, double, count *n);
        if (columns == NULL)
            return;
        for (int64_t j = 0; j < count; j++) {
            self->column[first + j] = columns + j * n;
            columns[j * n + first + j] = 1;
        }
        zi_factor_solve(self->factor, count, columns);
    }
}

static zic_status factorise(zi_single_rows *self, zic_error **error)
{
    const zi_fitted_latent *latent = self->fit->latent;
    zi_pool *pool = self->pool;
    int64_t n = latent->terms.size;
    self->selected = ZI_NEW(pool, double, zi_pattern_entries(&latent->pattern));
    self->column = ZI_NEW(pool, const double *, n);
    self->component = ZI_NEW_RAW(pool, int32_t, n);
    self->work = ZI_NEW_RAW(pool, double, n);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    ZI_CHECK(zi_fit_factorise_effects(self->fit, pool, &self->factor, error));
    if (self->factor) {
        ZI_CHECK(zi_factor_select_inverse(self->factor, self->selected, error));
        find_components(latent, self->component);
        store_columns(self);
    }
    self->factorised = !pool->failed;
    return ZI_POOL_STATUS(pool, error);
}

/* NaN if only a solve can tell. */
static double covariance_of(const zi_single_rows *self, int32_t i, int32_t j)
{
    if (self->column[i] || self->column[j])
        return self->column[i] ? self->column[i][j] : self->column[j][i];
    if (self->component[i] != self->component[j])
        return 0;
    int32_t entry = zi_pattern_find(&self->fit->latent->pattern, i, j);
    return entry < 0 ? NAN : self->selected[entry];
}

static bool is_idle(const zi_z_column *column)
{
    return column->index[0] < 0 || zi_z_column_value(column, 0) == 0;
}

/* Returns whether every pair was at hand. */
static bool look_up_pairs(const zi_single_rows *self, const zi_map *map,
                          double sum[ZI_DESIGN_PARTS][ZI_DESIGN_PARTS])
{
    for (const zi_z_column *a = map->columns; a < map->columns + map->column_count; a++) {
        if (is_idle(a))
            continue;
        int32_t i = a->index[0];
        double value = zi_z_column_value(a, 0), earlier[ZI_DESIGN_PARTS] = {0};
        for (const zi_z_column *b = map->columns; b < a; b++)
            if (!is_idle(b))
                earlier[b->predictor] +=
                    zi_z_column_value(b, 0) * covariance_of(self, i, b->index[0]);
        sum[a->predictor][a->predictor] += value * value * covariance_of(self, i, i);
        for (int part = 0; part < ZI_DESIGN_PARTS; part++) {
            if (isnan(earlier[part]))
                return false;
            sum[a->predictor][part] += value * earlier[part];
            sum[part][a->predictor] += value * earlier[part];
        }
    }
    return true;
}

zic_status zi_single_rows_error(zi_single_rows *self, const zi_map *map,
                                double target[ZI_DESIGN_PARTS][ZI_DESIGN_PARTS], zic_error **error)
{
    const int64_t entries = (int64_t)ZI_DESIGN_PARTS * ZI_DESIGN_PARTS;
    if (!self->factorised)
        ZI_CHECK(factorise(self, error));
    if (self->factor && look_up_pairs(self, map, target))
        return ZIC_OK;
    zi_fill(target[0], self->factor || map->column_count == 0 ? 0 : NAN, entries);
    for (int part = 0; self->factor && part < ZI_DESIGN_PARTS; part++)
        zi_map_solve_rows(map, self->factor, self->fit->latent->terms.size, part, 0, 1, self->work,
                          (void *)target);
    return ZIC_OK;
}
