#include "check/residual_scores.h"

#include "check/positions.h"
#include "linalg/dense.h"

/* The scores' variances are measured on about so many simulated responses in all. Each row's are
 * stratified, and their sum over rows is then good to about 1%. */
enum {
    SIMULATED_RESPONSES = 10000,
    LEAST_REPLICATES = 2
};

static const uint64_t variance_stream = 0x76617269616E6365;

static void score_rows(const zi_residual_scores *self, zi_predictors *block, const double *y,
                       double scores[ZI_SCORES][ZI_BLOCK])
{
    zi_position positions[ZI_BLOCK];
    double p_zero[ZI_STRIDE];
    zi_find_positions(block, y, positions);
    zi_predictive_values(block, ZIC_QUANTITY_P_ZERO, NULL, p_zero);
    for (int i = 0; i < block->count; i++) {
        zi_residual_moments(positions[i], &scores[ZI_SCORE_LOCATION][i],
                            &scores[ZI_SCORE_SPREAD][i]);
        scores[ZI_SCORE_SPREAD][i] -= self->location_in_spread * scores[ZI_SCORE_LOCATION][i];
        scores[ZI_SCORE_ZERO][i] = (y[i] == 0) - p_zero[i];
        for (int s = 0; self->weight[block->first + i] == 0 && s < ZI_SCORES; s++)
            scores[s][i] = 0;
    }
}

typedef struct {
    zi_residual_scores *self;
    int64_t replicate, replicates;
    double *products; /* of location and spread, by row */
} simulation;

static void simulate_block(void *context, zi_predictors *block, int64_t task)
{
    const simulation *job = context;
    zi_residual_scores *self = job->self;
    const zi_prediction_pass *pass = block->pass;
    double weight[ZI_STRIDE], y[ZI_STRIDE] = {0}, scores[ZI_SCORES][ZI_BLOCK];
    zi_predictors_weights(block, weight, NULL);
    zi_copy(self->weight + block->first, weight, block->count);
    zi_rows rows = zi_predictors_rows(block);
    zi_random random;
    zi_random_init(&random,
                   zi_mix_bits(pass->prediction->spec.seed ^ variance_stream) +
                       (uint64_t)job->replicate,
                   (uint64_t)block->first);
    for (int i = 0; i < block->count; i++) {
        zi_distribution distribution = zi_rows_distribution(pass->kernel, &rows, i, 0, 0);
        double p = ((double)job->replicate + zi_random_uniform(&random)) / (double)job->replicates;
        y[i] = weight[i] > 0 ? zi_distribution_quantile(&distribution, p, false) : 0;
    }
    score_rows(self, block, y, scores);
    for (int i = 0; i < block->count; i++) {
        int64_t row = block->first + i;
        double share = weight[i] / (double)job->replicates *
                       (pass->design->weight_kind == ZIC_WEIGHTS_SAMPLING ? weight[i] : 1);
        for (int s = 0; s < ZI_SCORES; s++)
            self->variance[s][row] += share * scores[s][i] * scores[s][i];
        job->products[row] += share * scores[ZI_SCORE_LOCATION][i] * scores[ZI_SCORE_SPREAD][i];
    }
}

static zic_status find_variances(zi_residual_scores *self, zic_error **error)
{
    zi_given_data *given = &self->given;
    int64_t rows = given->pass.design->rows;
    /* The slopes are not yet in use. */
    simulation job = {self, 0, zi_max(SIMULATED_RESPONSES / rows, LEAST_REPLICATES),
                      self->slope[0]};
    for (; job.replicate < job.replicates; job.replicate++) {
        zi_given_data_select(given, job.replicate % given->count);
        ZI_CHECK(zi_prediction_pass_run(&given->pass, "Checking", simulate_block, &job, error));
    }
    const double *location = self->variance[ZI_SCORE_LOCATION];
    double products = 0, squares = 0;
    for (int64_t row = 0; row < rows; row++) {
        products += job.products[row];
        squares += location[row];
    }
    double multiple = self->location_in_spread = squares > 0 ? products / squares : 0;
    for (int64_t row = 0; row < rows; row++)
        self->variance[ZI_SCORE_SPREAD][row] +=
            multiple * (multiple * location[row] - 2 * job.products[row]);
    zi_fill(job.products, 0, rows);
    return ZIC_OK;
}

zic_status zi_residual_scores_init(zi_residual_scores *self, const zic_prediction *prediction,
                                   zic_error **error)
{
    *self = (zi_residual_scores){.location_in_spread = 0};
    ZI_CHECK(zi_given_data_init(&self->given, prediction, error));
    if (!self->given.applies)
        return ZIC_OK;
    zi_pool *pool = &self->given.pass.pool;
    int64_t rows = prediction->design->rows;
    self->weight = ZI_NEW(pool, double, rows);
    for (int s = 0; s < ZI_SCORES; s++) {
        self->value[s] = ZI_NEW(pool, double, rows);
        self->slope[s] = ZI_NEW(pool, double, rows);
        self->variance[s] = ZI_NEW(pool, double, rows);
    }
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    return find_variances(self, error);
}

static void observe(zi_residual_scores *self, zi_predictors *block,
                    double scores[ZI_SCORES][ZI_BLOCK])
{
    double weight[ZI_STRIDE], y[ZI_STRIDE];
    zi_predictors_weights(block, weight, y);
    score_rows(self, block, y, scores);
}

static void value_block(void *context, zi_predictors *block, int64_t task)
{
    zi_residual_scores *self = context;
    double scores[ZI_SCORES][ZI_BLOCK];
    observe(self, block, scores);
    for (int s = 0; s < ZI_SCORES; s++)
        zi_copy(self->value[s] + block->first, scores[s], block->count);
}

static void slope_block(void *context, zi_predictors *block, int64_t task)
{
    zi_residual_scores *self = context;
    double scores[ZI_SCORES][ZI_BLOCK];
    observe(self, block, scores);
    for (int s = 0; s < ZI_SCORES; s++)
        for (int i = 0; i < block->count; i++)
            self->slope[s][block->first + i] =
                (scores[s][i] - self->value[s][block->first + i]) / ZI_MOVE_STEP;
}

zic_status zi_residual_scores_at(zi_residual_scores *self, int64_t draw, zic_error **error)
{
    zi_given_data *given = &self->given;
    zi_given_data_select(given, draw);
    if (draw == 0 || given->vary)
        ZI_CHECK(zi_given_data_run(given, value_block, self, error));
    if (!given->move)
        return ZIC_OK;
    zi_given_data_move(given, draw);
    return zi_given_data_run(given, slope_block, self, error);
}
