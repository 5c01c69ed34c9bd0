#include "result/row_effects.h"

#include "latent/crossed.h"
#include "result/gaussian_draws.h"
#include "result/single_rows.h"

#include <math.h>

/* With up to this many effects and at least this many columns, as smooths have, rows read H^-1 from
 * a dense matrix. Looking each pair up in a pattern measured ten times slower. */
enum {
    MOST_DENSE_EFFECTS = 512,
    LEAST_DENSE_COLUMNS = 8
};

struct zi_row_effects {
    const zic_fit *fit;
    zi_map map;
    bool errors;
    /* H^-1, at every pair of effects that a row joins; NULL without it. */
    zi_pattern pattern;
    double *covariance;
    double *inverse; /* instead, all of H^-1 */
    /* Instead, where rows have very many columns: each row's Z H^-1 Z'. */
    double (*solved)[ZI_DESIGN_PARTS][ZI_DESIGN_PARTS];
};

/* Counts the pairs of effects that rows join and H does not, and lists them if there is room. */
static int64_t list_new_pairs(const zi_map *map, int64_t rows, const zi_pattern *pattern,
                              int32_t *first, int32_t *second)
{
    int64_t count = 0;
    for (const zi_z_column *a = map->columns; a < map->columns + map->column_count; a++)
        for (const zi_z_column *b = map->columns; b < a; b++) {
            int32_t last_i = -1, last_j = -1;
            for (int64_t row = 0; row < rows; row++) {
                int32_t i = a->index[row], j = b->index[row];
                if (i < 0 || j < 0 || (i == last_i && j == last_j))
                    continue;
                last_i = i;
                last_j = j;
                if (zi_pattern_find(pattern, i, j) >= 0)
                    continue;
                if (first) {
                    first[count] = i;
                    second[count] = j;
                }
                count++;
            }
        }
    return count;
}

static zic_status find_covariance(zi_row_effects *self, int64_t rows, zi_pool *pool,
                                  zic_error **error)
{
    zic_status status;
    zi_pool scratch = {0};
    const zi_fitted_latent *latent = self->fit->latent;
    const zi_pattern *fitted = &latent->pattern;
    int64_t entries = zi_pattern_entries(fitted),
            count = entries + list_new_pairs(&self->map, rows, fitted, NULL, NULL);
    int32_t *first = ZI_NEW_RAW(&scratch, int32_t, count),
            *second = ZI_NEW_RAW(&scratch, int32_t, count),
            *places = ZI_NEW_RAW(&scratch, int32_t, count);
    ZI_TRY(ZI_POOL_STATUS(&scratch, error));
    for (int32_t j = 0; j < fitted->size; j++)
        for (int32_t e = fitted->start[j]; e < fitted->start[j + 1]; e++) {
            first[e] = j;
            second[e] = fitted->row[e];
        }
    list_new_pairs(&self->map, rows, fitted, first + entries, second + entries);
    ZI_TRY(zi_pattern_from_pairs(&self->pattern, pool, fitted->size, count, first, second, places,
                                 error));
    self->covariance = ZI_NEW(pool, double, zi_pattern_entries(&self->pattern));
    ZI_TRY(ZI_POOL_STATUS(pool, error));
    for (int64_t e = 0; e < entries; e++)
        self->covariance[places[e]] = latent->hessian[e];
    zi_factor *factor;
    bool definite;
    ZI_TRY(zi_terms_new_factor(&latent->terms, &self->pattern, &scratch, &factor, error));
    ZI_TRY(zi_factor_update(factor, self->covariance, &definite, error));
    if (definite)
        ZI_TRY(zi_factor_select_inverse(factor, self->covariance, error));
    else
        zi_fill(self->covariance, NAN, zi_pattern_entries(&self->pattern));
out:
    zi_pool_free(&scratch);
    return status;
}

void zi_map_add_row_product(const zi_map *map, int64_t row, const double *u, double *by_part,
                            int64_t step)
{
    for (const zi_z_column *column = map->columns; column < map->columns + map->column_count;
         column++)
        if (column->index[row] >= 0)
            by_part[column->predictor * step] +=
                zi_z_column_value(column, row) * u[column->index[row]];
}

/* Rows are solved for this many at a time. A solve for each row beats a look-up of each pair of its
 * columns once it has more than WIDE_ROW of them, and its pairs, at PAIR_COST entries of H for each
 * look-up, cost more than a pass over H. */
enum {
    SOLVED_ROWS = 16,
    WIDE_ROW = 32,
    PAIR_COST = 20
};

void zi_map_solve_rows(const zi_map *map, zi_factor *factor, int64_t n, int part, int64_t first,
                       int64_t count, double *x, double (*solved)[ZI_DESIGN_PARTS][ZI_DESIGN_PARTS])
{
    bool any = false;
    zi_fill(x, 0, n * count);
    for (const zi_z_column *column = map->columns; column < map->columns + map->column_count;
         column++)
        for (int64_t k = 0; column->predictor == part && k < count; k++)
            if (column->index[first + k] >= 0) {
                x[k * n + column->index[first + k]] += zi_z_column_value(column, first + k);
                any = true;
            }
    if (!any)
        return;
    zi_factor_solve(factor, count, x);
    for (int64_t k = 0; k < count; k++)
        zi_map_add_row_product(map, first + k, x + k * n, solved[first + k][part], 1);
}

/* Kriging joins a new place to every knot, and a solve then costs less than all the pairs. */
static zic_status find_solved(zi_row_effects *self, int64_t rows, zi_pool *pool, zic_error **error)
{
    zic_status status;
    zi_pool scratch = {0};
    const zi_fitted_latent *latent = self->fit->latent;
    zi_factor *factor;
    double *x = ZI_NEW_RAW(&scratch, double, latent->terms.size *SOLVED_ROWS);
    self->solved = zi_pool_alloc(pool, rows, sizeof *self->solved);
    ZI_TRY(ZI_POOL_STATUS(pool, error));
    ZI_TRY(zi_fit_factorise_effects(self->fit, &scratch, &factor, error));
    if (factor == NULL)
        zi_fill(self->solved[0][0], NAN, rows * ZI_DESIGN_PARTS * ZI_DESIGN_PARTS);
    for (int64_t first = 0; factor && first < rows; first += SOLVED_ROWS)
        for (int part = 0; part < ZI_DESIGN_PARTS; part++)
            zi_map_solve_rows(&self->map, factor, latent->terms.size, part, first,
                              zi_min(SOLVED_ROWS, rows - first), x, self->solved);
out:
    zi_pool_free(&scratch);
    return status;
}

static zic_status find_inverse(zi_row_effects *self, zi_pool *pool, zic_error **error)
{
    zi_pool scratch = {0};
    zi_factor *factor = NULL;
    int64_t n = self->fit->latent->terms.size;
    self->inverse = ZI_NEW(pool, double, n *n);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zic_status status = zi_fit_factorise_effects(self->fit, &scratch, &factor, error);
    for (int64_t j = 0; j < n; j++)
        self->inverse[j * n + j] = 1;
    if (status == ZIC_OK && factor)
        zi_factor_solve(factor, n, self->inverse);
    else
        zi_fill(self->inverse, NAN, n * n);
    zi_pool_free(&scratch);
    return status;
}

zic_status zi_row_effects_of_map(zi_pool *pool, const zic_fit *fit, const zi_map *map, int64_t rows,
                                 bool errors, zi_row_effects **effects, zic_error **error)
{
    zi_row_effects *self = *effects = ZI_NEW(pool, zi_row_effects, 1);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    *self = (zi_row_effects){.fit = fit, .map = *map, .errors = errors};
    if (errors && fit->latent->hessian && fit->latent->single_rows) {
        self->solved = zi_pool_alloc(pool, 1, sizeof *self->solved);
        ZI_CHECK(ZI_POOL_STATUS(pool, error));
        return zi_single_rows_error(fit->latent->single_rows, map, self->solved[0], error);
    }
    if (!errors || fit->latent->hessian == NULL || map->column_count == 0)
        return ZIC_OK;
    if (map->column_count >= LEAST_DENSE_COLUMNS &&
        zi_max(fit->latent->terms.size, map->column_count) <= MOST_DENSE_EFFECTS)
        return find_inverse(self, pool, error);
    bool wide = map->column_count > WIDE_ROW && PAIR_COST * map->column_count * map->column_count >
                                                    zi_pattern_entries(&fit->latent->pattern);
    return (wide ? find_solved : find_covariance)(self, rows, pool, error);
}

zic_status zi_row_effects_new(zi_pool *pool, const zic_fit *fit, const zic_design *design,
                              const double *hyper, const zi_mapping *mappings,
                              zi_row_effects **effects, zic_error **error)
{
    zi_map map;
    const zi_fitted_latent *latent = fit->latent;
    hyper = hyper ? hyper : latent->hyper;
    ZI_CHECK(
        latent->single_rows
            ? zi_single_rows_map(latent->single_rows, design, hyper, mappings, pool, &map, error)
            : zi_terms_map(&latent->terms, design, hyper, mappings, pool, &map, error));
    return zi_row_effects_of_map(pool, fit, &map, design->rows, false, effects, error);
}

const zi_map *zi_row_effects_map(const zi_row_effects *effects)
{
    return &effects->map;
}

/* target += Z S Z' in one row, where S is H^-1, or the identity if `self` is NULL. Columns that
 * drift are left out. */
static void add_row_covariance(const zi_row_effects *self, const zi_z_column *columns,
                               int64_t count, int64_t row,
                               double target[ZI_DESIGN_PARTS][ZI_DESIGN_PARTS])
{
    for (const zi_z_column *a = columns; a < columns + count; a++)
        for (const zi_z_column *b = columns; b <= a && a->index[row] >= 0 && !a->drifts; b++) {
            int32_t i = a->index[row], j = b->index[row];
            if (self ? j < 0 : j != i)
                continue;
            double term = zi_z_column_value(a, row) * zi_z_column_value(b, row) *
                          (self ? self->covariance[zi_pattern_find(&self->pattern, i, j)] : 1);
            target[a->predictor][b->predictor] += term;
            target[b->predictor][a->predictor] += b < a ? term : 0;
        }
}

/* The same from the dense H^-1. The row's columns are first listed by part. */
static void add_dense_covariance(const zi_row_effects *self, int64_t row,
                                 double target[ZI_DESIGN_PARTS][ZI_DESIGN_PARTS])
{
    const zi_map *map = &self->map;
    int32_t index[MOST_DENSE_EFFECTS], start[ZI_DESIGN_PARTS + 1] = {0}, count = 0;
    double value[MOST_DENSE_EFFECTS];
    for (int part = 0; part < ZI_DESIGN_PARTS; start[++part] = count)
        for (const zi_z_column *z = map->columns; z < map->columns + map->column_count; z++)
            if (z->predictor == part && z->index[row] >= 0) {
                index[count] = z->index[row];
                value[count++] = zi_z_column_value(z, row);
            }
    for (int a = 0; a < ZI_DESIGN_PARTS; a++)
        for (int32_t i = start[a]; i < start[a + 1]; i++) {
            const double *column = self->inverse + index[i] * self->fit->latent->terms.size;
            target[a][a] += value[i] * value[i] * column[index[i]];
            for (int b = 0; b <= a; b++) {
                double sum = 0;
                for (int32_t j = start[b]; j < start[b + 1] && j < i; j++)
                    sum += value[j] * column[index[j]];
                target[a][b] += value[i] * sum;
                target[b][a] += value[i] * sum;
            }
        }
}

void zi_row_effects_at(const zi_row_effects *effects, int64_t row, zi_row_effect *effect,
                       double *loadings)
{
    const zi_fitted_latent *latent = effects->fit->latent;
    const zi_map *map = &effects->map;
    int64_t n = latent->terms.size, rank = effects->fit->covariance.rank;
    *effect = (zi_row_effect){0};
    zi_map_add_row_product(map, row, latent->mean, effect->mean, 1);
    for (const zi_z_column *z = map->columns; loadings && z < map->columns + map->column_count;
         z++) {
        double value = zi_z_column_value(z, row), *own = loadings + z->predictor * rank;
        for (int64_t k = 0, e = z->index[row]; e >= 0 && k < rank; k++)
            own[k] += value * latent->root[k * n + e];
    }
    add_row_covariance(NULL, map->unseen, map->unseen_count, row, effect->unseen);
    for (const zi_z_column *z = map->unseen; z < map->unseen + map->unseen_count; z++)
        if (z->drifts && z->index[row] >= 0)
            effect->drift[z->predictor] += pow(zi_z_column_value(z, row), 2);
    if (effects->solved)
        memcpy(effect->error, effects->solved[row], sizeof effect->error);
    if (effects->inverse)
        add_dense_covariance(effects, row, effect->error);
    if (effects->covariance)
        add_row_covariance(effects, map->columns, map->column_count, row, effect->error);
    for (int64_t k = 0; effects->errors && map->column_count > 0 && k < latent->spread_rank; k++) {
        double spread[ZI_DESIGN_PARTS] = {0};
        zi_map_add_row_product(map, row, latent->spread + k * n, spread, 1);
        for (int a = 0; a < ZI_DESIGN_PARTS; a++)
            for (int b = 0; b < ZI_DESIGN_PARTS; b++)
                effect->error[a][b] += spread[a] * spread[b];
    }
}

void zi_row_effects_add_draw(const zi_row_effects *self, const float *effects, int64_t first,
                             int count, double (*predictor)[ZI_STRIDE])
{
    for (const zi_z_column *column = self->map.columns;
         column < self->map.columns + self->map.column_count; column++)
        for (int i = 0; i < count; i++) {
            int32_t e = column->index[first + i];
            if (e >= 0)
                predictor[column->predictor][i] +=
                    zi_z_column_value(column, first + i) * effects[e];
        }
}
