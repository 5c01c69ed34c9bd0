/* The criteria of a sample. A task holds the draws of one block's log-likelihoods, and no more. */
#include "result/criteria.h"
#include "criteria/psis.h"
#include "data/survey.h"
#include "method/nuts/results.h"
#include "result/fitted_latent.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

enum {
    /* Draws evaluated before they are stored by row, which fills whole cache lines. */
    BATCH = 8,
    MOST_TABLE_ENTRIES = 1 << 21 /* 64 MB */
};

typedef struct {
    zi_block_work *block;
    zi_psis psis;
    double *u, *batch, *loglik;
    int32_t *touched;
    bool *is_touched;
} worker_scratch;

typedef struct {
    const zi_nuts_target *target;
    const zi_sample *sample;
    zi_team *team;
    bool sampling_weights;
    const double *mean_x, *mean_u;
    zi_count_table *tables; /* by full draw; NULL if the dispersion varies */
    worker_scratch *scratch;
    zi_pointwise *pointwise;
    _Atomic int64_t finished;
} scorer;

/* Lists the effects that a block's rows use, so that only those are widened for each draw. */
static int64_t find_touched(const scorer *self, int64_t b, worker_scratch *scratch)
{
    const zi_latent *latent = self->target->latent;
    int64_t count = 0;
    for (int64_t k = 0; latent && k < latent->column_count; k++)
        for (int64_t slot = b * ZI_BLOCK; slot < (b + 1) * ZI_BLOCK; slot++) {
            int32_t effect = latent->columns[k].index[slot];
            scratch->touched[count] = effect;
            count += !scratch->is_touched[effect];
            scratch->is_touched[effect] = true;
        }
    for (int64_t i = 0; i < count; i++)
        scratch->is_touched[scratch->touched[i]] = false;
    return count;
}

static void evaluate(const scorer *self, int64_t b, const double *x, const double *u,
                     const zi_count_table *table, zi_block_work *work, double *loglik)
{
    const zi_blocked_rows *model = self->target->model;
    const zi_latent *latent = self->target->latent;
    zi_rows rows = latent ? zi_latent_rows(latent, b, x, u, table, work)
                          : zi_block_rows(model, b, x, table, work);
    const double *value = zi_kernel_evaluate(&model->kernel, &rows, 0, &work->kernel)->at[ZI_D0];
    if (self->sampling_weights)
        model->ops->weigh(zi_padded(rows.count), 1, value,
                          zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT), loglik);
    else
        zi_copy(loglik, value, rows.count);
}

static void evaluate_draws(const scorer *self, int64_t b, worker_scratch *scratch)
{
    const zi_sample *sample = self->sample;
    int64_t touched = find_touched(self, b, scratch), draws = sample->full_count;
    for (int64_t first = 0; first < draws && zi_team_poll(self->team, NULL) == ZIC_OK;
         first += BATCH) {
        int64_t count = zi_min(BATCH, draws - first);
        for (int64_t draw = first; draw < first + count; draw++) {
            const float *effects = sample->effects + draw * self->target->effect_count;
            for (int64_t i = 0; i < touched; i++)
                scratch->u[scratch->touched[i]] = effects[scratch->touched[i]];
            evaluate(self, b, sample->x + draw * sample->stride * self->target->prior->size,
                     scratch->u, self->tables ? &self->tables[draw] : NULL, scratch->block,
                     scratch->batch + (draw - first) * ZI_STRIDE);
        }
        for (int64_t i = 0; i < self->target->model->blocks[b].count; i++)
            for (int64_t k = 0; k < count; k++)
                scratch->loglik[i * draws + first + k] = scratch->batch[k * ZI_STRIDE + i];
    }
}

static void score_block(void *context, int64_t b, int worker)
{
    scorer *self = context;
    const zi_blocked_rows *model = self->target->model;
    worker_scratch *scratch = &self->scratch[self->team->size <= model->block_count ? worker : b];
    const double *weight = zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT);
    evaluate_draws(self, b, scratch);
    evaluate(self, b, self->mean_x, self->mean_u, NULL, scratch->block, scratch->batch);
    for (int i = 0; i < model->blocks[b].count && zi_team_poll(self->team, NULL) == ZIC_OK; i++) {
        zi_row_posterior row = {.plug_in = scratch->batch[i]};
        zi_psis_row(&scratch->psis, scratch->loglik + i * self->sample->full_count, &row);
        zi_pointwise_set(self->pointwise, model->source[b * ZI_BLOCK + i],
                         self->sampling_weights ? 1 : weight[i], &row);
    }
    zi_team_set_fraction(self->team, (double)++self->finished / (double)model->block_count);
}

/* Tables too large to keep for every draw hold theta alone. */
static zic_status tabulate_draws(scorer *self, zi_pool *pool, zic_error **error)
{
    const zi_blocked_rows *model = self->target->model;
    const zi_sample *sample = self->sample;
    int64_t draws = sample->full_count;
    int64_t size = model->table_size * draws <= MOST_TABLE_ENTRIES ? model->table_size : 0;
    if (!model->constant_dispersion)
        return ZIC_OK;
    double(*terms)[4] = zi_pool_alloc_raw(pool, draws * size, sizeof *terms);
    self->tables = ZI_NEW(pool, zi_count_table, draws);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t draw = 0; draw < draws; draw++) {
        self->tables[draw] =
            (zi_count_table){.log_theta = NAN, .size = size, .terms = terms + draw * size};
        zi_blocked_rows_tabulate(model,
                                 sample->x + draw * sample->stride * self->target->prior->size, 0,
                                 &self->tables[draw], self->scratch->block);
    }
    return ZIC_OK;
}

static zic_status prepare(scorer *self, zi_pool *pool, zic_error **error)
{
    const zi_blocked_rows *model = self->target->model;
    int64_t workers = zi_min(self->team->size, model->block_count),
            size = self->target->prior->size;
    int64_t effects = self->target->effect_count, draws = self->sample->full_count;
    double *mean = ZI_NEW(pool, double, size);
    self->scratch = ZI_NEW(pool, worker_scratch, workers);
    for (int64_t w = 0; self->scratch && w < workers; w++) {
        self->scratch[w] = (worker_scratch){
            .block = zi_block_work_new(pool, model, 1),
            .u = ZI_NEW(pool, double, effects),
            .batch = ZI_NEW(pool, double, (int64_t)BATCH *ZI_STRIDE),
            .loglik = ZI_NEW_RAW(pool, double, zi_min(ZI_BLOCK, model->rows) * draws),
            .touched = ZI_NEW(pool, int32_t, effects + 1),
            .is_touched = ZI_NEW(pool, bool, effects)};
        zi_psis_init(&self->scratch[w].psis, pool, draws);
    }
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t j = 0; j < size; j++)
        mean[j] = gsl_stats_mean(self->sample->x + j, (size_t)(size * self->sample->stride),
                                 (size_t)draws);
    self->mean_x = mean;
    return tabulate_draws(self, pool, error);
}

zic_status zi_fit_score_sample(zic_fit *fit, const zic_design *design, const zi_nuts_target *target,
                               const zi_sample *sample, zi_team *team, zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    scorer self = {.target = target,
                   .sample = sample,
                   .team = team,
                   .sampling_weights = zi_design_is_sampled(design),
                   .mean_u = fit->latent ? fit->latent->mean : NULL,
                   .pointwise = zi_pointwise_new(&fit->pool, design->rows)};
    ZI_TRY(ZI_POOL_STATUS(&fit->pool, error));
    ZI_TRY(prepare(&self, &pool, error));
    zi_team_set_stage(team, "computing WAIC and LOO");
    ZI_TRY(zi_team_run(team, target->model->block_count, score_block, &self, error));
    double threshold = zi_psis_threshold(sample->full_count);
    if (target->latent && zi_pointwise_unreliable(self.pointwise, threshold, NULL) > 0)
        ZI_TRY(zi_integrate_left_out(self.pointwise, threshold, target, sample,
                                     self.sampling_weights, team, error));
    if (target->latent)
        zi_pointwise_weigh_groups(self.pointwise, target->latent);
    zi_fit_set_criteria(fit, self.pointwise, threshold);
out:
    zi_pool_free(&pool);
    return status;
}
