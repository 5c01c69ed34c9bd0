#include "analysis/validation/folds.h"

#include "base/random.h"
#include "data/survey.h"
#include "variance/robust.h"

#include <math.h>

enum {
    USUAL_FOLDS = 10
};

/* Keeps these draws apart from those of simulations with the same seed. */
static const uint64_t fold_stream = 0x666F6C6473;
/* Frequencies are counted in whole numbers, which a double holds exactly up to here. */
static const double most_observations = 0x1p53;

/* A weight that is no count of observations stays whole. */
static int64_t copies(const zi_folds *self, int64_t row)
{
    double weight = self->weight[row];
    bool counts = self->group == NULL && !self->sampling_weights && weight == rint(weight);
    return counts ? (int64_t)weight : weight > 0;
}

/* A random permutation, by Fisher and Yates's shuffle. NULL if the pool fails. */
static int64_t *shuffled(int64_t count, uint64_t seed, zi_pool *pool)
{
    zi_random random;
    zi_random_init(&random, seed, fold_stream);
    int64_t *order = ZI_NEW(pool, int64_t, count);
    for (int64_t i = 0; order && i < count; i++) {
        int64_t j = zi_random_index(&random, i + 1);
        order[i] = order[j];
        order[j] = i;
    }
    return order;
}

zic_status zi_folds_init(zi_folds *folds, const zi_blocked_rows *model, const zic_design *design,
                         int64_t count, const int32_t *groups, int64_t length, uint64_t seed,
                         zi_pool *pool, zic_error **error)
{
    ZI_REQUIRE(count == 0 || count >= 2, "cross-validation needs at least 2 folds, not %lld",
               (long long)count);
    ZI_REQUIRE(model->totals.weight < most_observations,
               "the frequency weights sum to %g, which is too many observations to deal into folds",
               model->totals.weight);
    zi_clusters clusters;
    ZI_CHECK(zi_clusters_init(&clusters, model, design, groups, length, pool, error));
    *folds = (zi_folds){.rows = design->rows,
                        .group_count = clusters.count,
                        .group = clusters.of_row,
                        .sampling_weights = zi_design_is_sampled(design),
                        .weight = ZI_NEW(pool, double, design->rows),
                        .place = ZI_NEW(pool, int64_t, design->rows)};
    int64_t units = clusters.count, *order = shuffled(groups ? units : design->rows, seed, pool);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t b = 0; b < model->block_count; b++)
        for (int i = 0; i < model->blocks[b].count; i++)
            folds->weight[model->source[b * ZI_BLOCK + i]] =
                zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT)[i];
    for (int64_t k = 0; k < design->rows; k++) {
        if (groups) {
            folds->place[k] = folds->weight[k] > 0 ? order[folds->group[k]] : 0;
        } else {
            folds->place[order[k]] = units;
            units += copies(folds, order[k]);
        }
    }
    folds->count = zi_min(count > 0 ? count : USUAL_FOLDS, units);
    if (folds->count < 2)
        return ZI_FAIL(error, ZIC_ERROR_DATA, "cross-validation needs at least 2 observations");
    return ZIC_OK;
}

double zi_folds_left_out(const zi_folds *folds, int64_t fold, int64_t row)
{
    int64_t all = copies(folds, row), count = folds->count;
    int64_t first = (fold + count - folds->place[row] % count) % count;
    int64_t dealt = all / count + (first < all % count);
    return dealt > 0 ? folds->weight[row] / (double)all * (double)dealt : 0;
}
