#include "latent/column_summary.h"

#include "prior/robust_scale.h"

#include <math.h>

/* Rows outside a factor's level count only if their share of the weight is more than rounding. */
static const double least_share = 1e-9;

/* A column is long-tailed if its standard deviation is this many times its robust scale. The ratio
 * is 1 for a normal, 1.4 for an exponential and 2.4 for a standard lognormal. */
static const double long_tail_ratio = 1.5;

/* Sums about the first value seen, which keeps the digits of a column far from 0. */
typedef struct {
    double weight, sum, squares;
    double first, other;
    bool many_valued;
    int64_t count;
    zi_weighted_value *values; /* NULL while they are only counted */
} column_sums;

static void observe(column_sums *column, double x, double weight)
{
    if (column->values) {
        column->values[column->count++] = (zi_weighted_value){x, weight};
        return;
    }
    if (column->count++ == 0)
        column->first = column->other = x;
    if (x != column->first) {
        column->many_valued |= column->other != column->first && x != column->other;
        column->other = x;
    }
    column->weight += weight;
    column->sum += weight * (x - column->first);
    column->squares += weight * (x - column->first) * (x - column->first);
}

static void observe_rows(const zi_blocked_rows *model, const zi_column_group *group, bool listing,
                         column_sums *columns)
{
    for (int64_t b = 0; b < model->block_count; b++) {
        const double *weight = zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT);
        for (int i = 0; i < model->blocks[b].count; i++) {
            int64_t row = model->source[b * ZI_BLOCK + i];
            int32_t code = group->codes ? group->codes[row] : 0;
            if (code >= 0 && (!listing || columns[code].values))
                observe(&columns[code], zi_vector_at(group->values, row, 1), weight[i]);
        }
    }
}

/* Two typical rows differ by a two-valued column's gap, or else by two standard deviations (Gelman
 * and others 2008). The standard deviation of a long-tailed column is that of its few extreme
 * values, and a prior scaled by it would shrink an ordinary effect among the rest. */
static zi_column_summary summarise(column_sums *column, double total, double outside)
{
    double shift = column->sum / total, mean = column->first + shift;
    if (!column->many_valued)
        return (zi_column_summary){mean, mean, fabs(column->other - column->first)};
    if (outside > 0)
        observe(column, 0, outside);
    zi_robust_scale robust = zi_robust_scale_of(column->count, column->values);
    double sd = sqrt(fmax(column->squares / total - shift * shift, 0));
    return sd > long_tail_ratio * robust.scale
               ? (zi_column_summary){mean, robust.median, 2 * robust.scale, true}
               : (zi_column_summary){mean, mean, 2 * sd, false};
}

static zic_status summarise_group(const zi_blocked_rows *model, const zi_column_group *group,
                                  zi_column_summary *summaries, zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    double total = model->totals.weight, *outside = ZI_NEW(&pool, double, group->width);
    column_sums *columns = ZI_NEW(&pool, column_sums, group->width);
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    observe_rows(model, group, false, columns);
    for (int64_t j = 0; j < group->width; j++) {
        if (group->codes && total - columns[j].weight > least_share * total)
            observe(&columns[j], 0, outside[j] = total - columns[j].weight);
        if (columns[j].many_valued)
            columns[j].values = ZI_NEW_RAW(&pool, zi_weighted_value, columns[j].count);
        columns[j].count = 0;
    }
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    observe_rows(model, group, true, columns);
    for (int64_t j = 0; j < group->width; j++)
        summaries[j] = summarise(&columns[j], total, outside[j]);
out:
    zi_pool_free(&pool);
    return status;
}

zic_status zi_summarise_columns(const zi_blocked_rows *model, const zi_design_part *part,
                                int64_t width, zi_column_summary *summaries, zic_error **error)
{
    for (int64_t g = 0, first = 0; first < width; first += part->groups[g++].width)
        ZI_CHECK(summarise_group(model, &part->groups[g], summaries + first, error));
    return ZIC_OK;
}
