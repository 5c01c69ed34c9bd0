#include "terms/unseen.h"

#include "linalg/dense.h"

/* The factors of the two precisions, for each of the map's unseen columns that is a product. */
typedef zi_factor *factor_pair[2];

struct zi_unseen {
    const zi_map *map;
    factor_pair *roots;
    double *work;
};

/* A product's normals lie in three runs: a copy of the first factor's effects for each unseen
 * normal of the second, the same the other way round, and one for each pair of unseen normals. */
typedef struct {
    int64_t effects[2], copies[2], first[3];
} product_layout;

static product_layout layout_of(const zi_unseen_product *product)
{
    product_layout layout = {0};
    for (int f = 0; f < 2; f++) {
        const zi_unseen_factor *own = &product->factors[f];
        layout.effects[f] = own->map.column_count > 0 ? own->term->pattern.size : 0;
        layout.copies[f] = product->factors[1 - f].map.unseen_size;
        layout.first[f + 1] = layout.first[f] + layout.effects[f] * layout.copies[f];
    }
    return layout;
}

int64_t zi_unseen_product_size(const zi_unseen_product *product)
{
    product_layout layout = layout_of(product);
    return layout.first[2] + layout.copies[0] * layout.copies[1];
}

zic_status zi_unseen_new(zi_pool *pool, const zi_map *map, zi_unseen **unseen, zic_error **error)
{
    zi_unseen *self = *unseen = ZI_NEW(pool, zi_unseen, 1);
    factor_pair *roots = ZI_NEW(pool, factor_pair, map->unseen_count);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    int64_t largest = 0;
    for (int64_t c = 0; c < map->unseen_count; c++) {
        const zi_unseen_product *product = map->unseen[c].product;
        for (int f = 0; product && f < 2; f++) {
            product_layout layout = layout_of(product);
            const zi_unseen_factor *own = &product->factors[f];
            if (layout.first[f + 1] == layout.first[f])
                continue;
            ZI_CHECK(zi_term_factorise(own->term, own->hyper, pool, &roots[c][f], error));
            largest = zi_max(largest, layout.effects[f]);
        }
    }
    *self = (zi_unseen){map, roots, ZI_NEW_RAW(pool, double, 2 * largest)};
    return ZI_POOL_STATUS(pool, error);
}

/* Multiplies each copy of a factor's effects by the root of their covariance, or its transpose. */
static void apply_roots(zi_unseen *self, int64_t c, char op, double *normals)
{
    product_layout layout = layout_of(self->map->unseen[c].product);
    for (int f = 0; f < 2; f++)
        for (int64_t k = 0, n = layout.effects[f]; self->roots[c][f] && k < layout.copies[f]; k++) {
            double *copy = normals + layout.first[f] + k * n;
            if (zi_dot(n, copy, copy) != 0)
                zi_factor_apply_root(self->roots[c][f], op, copy, self->work);
        }
}

/* With z a row's loadings on a run of copies: returns z'x, after x += gain z. */
static double exchange_run(const zi_z_column *inner, int64_t inner_count, int64_t stride,
                           const zi_map *outer, int64_t row, double gain, double *x)
{
    double sum = 0;
    for (const zi_z_column *b = outer->unseen; b < outer->unseen + outer->unseen_count; b++) {
        double weight = b->index[row] < 0 ? 0 : zi_z_column_value(b, row);
        for (const zi_z_column *a = inner; weight != 0 && a < inner + inner_count; a++)
            if (a->index[row] >= 0) {
                double loading = weight * zi_z_column_value(a, row);
                double *entry = x + b->index[row] * stride + a->index[row];
                *entry += gain * loading;
                sum += loading * *entry;
            }
    }
    return sum;
}

/* The same for all of a row's loadings in a column, where a product's copies are its effects. */
static double exchange(const zi_z_column *column, int64_t row, double gain, double *x)
{
    double value = column->index[row] < 0 ? 0 : zi_z_column_value(column, row);
    const zi_unseen_product *product = column->product;
    if (value == 0)
        return 0;
    if (product == NULL)
        return value * (x[column->index[row]] += gain * value);
    const zi_map *maps[2] = {&product->factors[0].map, &product->factors[1].map};
    product_layout layout = layout_of(product);
    double covariate = value / product->sd[row], sum = 0;
    x += column->first_normal;
    for (int f = 0; f < 2; f++)
        if (maps[f]->column_count > 0 && layout.copies[f] > 0)
            sum += exchange_run(maps[f]->columns, maps[f]->column_count, layout.effects[f],
                                maps[1 - f], row, gain * covariate, x + layout.first[f]);
    if (layout.copies[0] > 0 && layout.copies[1] > 0)
        sum += exchange_run(maps[0]->unseen, maps[0]->unseen_count, layout.copies[1], maps[1], row,
                            gain * covariate, x + layout.first[2]);
    return covariate * sum;
}

void zi_unseen_gradient(zi_unseen *unseen, const int64_t *rows, int64_t count,
                        double *const slopes[ZI_DESIGN_PARTS], double *gradient, double *drift)
{
    for (int64_t c = 0; c < unseen->map->unseen_count; c++) {
        const zi_z_column *column = &unseen->map->unseen[c];
        double *target = column->drifts && drift ? drift : gradient;
        for (const int64_t *row = rows; row < rows + count; row++)
            if (slopes[column->predictor][*row] != 0)
                exchange(column, *row, slopes[column->predictor][*row], target);
        if (column->product)
            apply_roots(unseen, c, 'T', target + column->first_normal);
    }
}

void zi_unseen_add_values(zi_unseen *unseen, double *normals, int64_t rows,
                          double *const predictors[ZI_DESIGN_PARTS])
{
    for (int64_t c = 0; c < unseen->map->unseen_count; c++) {
        const zi_z_column *column = &unseen->map->unseen[c];
        if (column->product)
            apply_roots(unseen, c, 'N', normals + column->first_normal);
        for (int64_t row = 0; row < rows; row++)
            predictors[column->predictor][row] += exchange(column, row, 0, normals);
    }
}
