#include "analysis/bootstrap/resample.h"

#include "data/survey.h"
#include "density/sample.h"

#include <math.h>

/* Up to here observations are drawn one by one, which gives the very samples of expanded rows.
 * With so few for each row that is also faster than a binomial draw for the row. */
static const double most_listed = 1e6, most_listed_per_row = 4;

static zic_status list_observations(zi_resampler *self, zi_pool *pool, zic_error **error)
{
    bool whole = true;
    self->total = 0;
    for (int64_t unit = 0; unit < self->units; unit++) {
        int64_t slot = self->slots[unit];
        double frequency =
            zi_blocked_rows_column(self->model, slot / ZI_BLOCK, ZI_STORED_WEIGHT)[slot % ZI_BLOCK];
        self->frequency[unit] = frequency;
        self->total += frequency;
        whole &= frequency == rint(frequency);
    }
    if (self->total < 2)
        return ZI_FAIL(error, ZIC_ERROR_DATA,
                       "the frequency weights sum to %g, which is too few observations to resample",
                       self->total);
    if (!whole || self->total > fmax(most_listed, most_listed_per_row * (double)self->units))
        return ZIC_OK;
    self->unit_of = ZI_NEW_RAW(pool, int64_t, (int64_t)self->total);
    for (int64_t unit = 0, next = 0; self->unit_of && unit < self->units; unit++)
        for (int64_t k = (int64_t)self->frequency[unit]; k > 0; k--)
            self->unit_of[next++] = unit;
    return ZI_POOL_STATUS(pool, error);
}

zic_status zi_resampler_init(zi_resampler *resampler, const zi_blocked_rows *model,
                             const zic_design *design, zi_clusters clusters, zi_pool *pool,
                             zic_error **error)
{
    int64_t units = clusters.of_row ? clusters.count : model->rows;
    *resampler = (zi_resampler){
        .model = model, .clusters = clusters, .units = units, .total = (double)units};
    if (clusters.of_row)
        return ZIC_OK;
    int64_t *slots = resampler->slots = ZI_NEW_RAW(pool, int64_t, design->rows);
    if (design->weights.data && !zi_design_is_sampled(design))
        resampler->frequency = ZI_NEW_RAW(pool, double, units);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    memset(slots, -1, (size_t)design->rows * sizeof *slots);
    for (int64_t b = 0; b < model->block_count; b++)
        for (int64_t slot = b * ZI_BLOCK; slot < b * ZI_BLOCK + model->blocks[b].count; slot++)
            slots[model->source[slot]] = slot;
    for (int64_t row = 0, next = 0; row < design->rows; row++)
        if (slots[row] >= 0)
            slots[next++] = slots[row];
    return resampler->frequency ? list_observations(resampler, pool, error) : ZIC_OK;
}

/* The multinomial as a run of conditional binomials, whose cost is free of the total. */
static void draw_multinomial(const zi_resampler *self, zi_random *random, double *counts)
{
    double left = rint(self->total), mass = self->total;
    for (int64_t unit = 0; unit < self->units && left > 0; unit++) {
        double share = self->frequency[unit] / mass;
        bool last = unit == self->units - 1 || !(share > 0 && share < 1);
        counts[unit] = last ? left : zi_random_binomial(random, left, (zi_tails){share, 1 - share});
        left -= counts[unit];
        mass -= self->frequency[unit];
    }
}

void zi_resampler_draw(const zi_resampler *resampler, zi_random *random, double *counts,
                       double *multipliers)
{
    const zi_blocked_rows *model = resampler->model;
    zi_fill(counts, 0, resampler->units);
    if (resampler->frequency && resampler->unit_of == NULL)
        draw_multinomial(resampler, random, counts);
    else
        for (int64_t total = (int64_t)resampler->total, k = 0; k < total; k++) {
            int64_t drawn = zi_random_index(random, total);
            counts[resampler->unit_of ? resampler->unit_of[drawn] : drawn]++;
        }
    if (resampler->clusters.of_row)
        for (int64_t slot = 0; slot < model->block_count * ZI_BLOCK; slot++)
            multipliers[slot] = counts[resampler->clusters.of_row[model->source[slot]]];
    else
        for (int64_t unit = 0; unit < resampler->units; unit++)
            multipliers[resampler->slots[unit]] =
                resampler->frequency ? counts[unit] / resampler->frequency[unit] : counts[unit];
}
