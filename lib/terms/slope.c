/* A field as the slope of a covariate, as in matern(x, y):depth. */
#include "terms/field.h"

#include <math.h>

void zi_field_set_slope_size(zi_term *term, zi_pool *pool, double size)
{
    zi_hyper *hypers = zi_pool_copy(pool, term->hypers, term->hyper_count, sizeof *hypers);
    if (hypers == NULL)
        return;
    hypers[0].start -= log(size);
    hypers[0].scale /= size;
    term->hypers = hypers;
    term->slope_size = size;
}

zic_status zi_field_make_slope(zi_term *term, zi_pool *pool, const zi_latent_effect *effect,
                               const zic_design *design, zic_error **error)
{
    double squares = 0, total = 0;
    for (int64_t i = 0; i < design->rows; i++) {
        double weight = zi_observed_weight(design, i), x = zi_vector_at(effect->values, i, 1);
        if (weight > 0 && !(design->incomplete && design->incomplete[i])) {
            squares += weight * x * x;
            total += weight;
        }
    }
    if (!(squares > 0 && isfinite(squares)))
        return ZI_FAIL(error, ZIC_ERROR_DATA, "`%s` in %s is 0 in every row, or too large",
                       effect->name, term->label);
    zi_field_set_slope_size(term, pool, sqrt(squares / total));
    return ZI_POOL_STATUS(pool, error);
}

static void weigh_columns(zi_z_column *columns, int64_t count, zi_vector covariate, int64_t rows,
                          zi_pool *pool)
{
    for (zi_z_column *column = columns; column < columns + count; column++) {
        double *value = ZI_NEW_RAW(pool, double, rows);
        for (int64_t i = 0; value && i < rows; i++)
            value[i] = column->index[i] < 0
                           ? 0
                           : zi_z_column_value(column, i) * zi_vector_at(covariate, i, 1);
        column->value = value;
    }
}

void zi_field_weigh_map(zi_map *map, zi_vector covariate, int64_t rows, zi_pool *pool)
{
    if (map->column_count > 0)
        weigh_columns(map->columns, map->column_count, covariate, rows, pool);
    if (map->unseen_count > 0)
        weigh_columns(map->unseen, map->unseen_count, covariate, rows, pool);
}
