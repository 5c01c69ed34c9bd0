#include "predict/simulator.h"

#include "linalg/dense.h"
#include "predict/pointwise.h"
#include "result/posterior.h"

#include <math.h>

/* A frequency weight takes as many draws as its rows would, which this bounds. */
static const double most_frequency = 1e8;

zic_status zi_simulator_init(zi_simulator *simulator, const zic_prediction *prediction,
                             unsigned options, zic_error **error)
{
    const zic_fit *fit = prediction->fit;
    zi_pool *pool = &simulator->pass.pool;
    *simulator =
        (zi_simulator){.groups = zi_prediction_pass_groups(prediction, ZI_PREDICT_REPLICATE)};
    ZI_CHECK(
        zi_prediction_pass_init(&simulator->pass, prediction, options | ZI_PREDICT_FIXED, error));
    bool known = simulator->groups == ZIC_GROUPS_KNOWN, gaussian = zi_fit_is_gaussian(fit);
    if (fit->posterior || gaussian)
        simulator->parameters = ZI_NEW(pool, double, fit->size);
    if (gaussian)
        ZI_CHECK(zi_gaussian_draws_new(pool, fit, known, &simulator->gaussian, error));
    if (fit->latent == NULL || simulator->groups == ZIC_GROUPS_TYPICAL)
        return ZI_POOL_STATUS(pool, error);
    for (int part = 0; part < ZI_DESIGN_PARTS; part++)
        simulator->shifts[part] = ZI_NEW_RAW(pool, double, prediction->design->rows);
    if (fit->posterior)
        simulator->hyper = ZI_NEW(pool, double, fit->latent->terms.hyper_count);
    if (fit->posterior || (gaussian && known))
        simulator->effects = ZI_NEW(pool, double, fit->latent->terms.size);
    else
        ZI_CHECK(zi_effect_sampler_new(pool, fit, prediction->design, NULL, NULL, !known,
                                       &simulator->sampler, error));
    return ZI_POOL_STATUS(pool, error);
}

static zic_status draw_effects(zi_simulator *self, zi_random *random, zic_error **error)
{
    const zi_prediction_pass *pass = &self->pass;
    zic_status status = ZIC_OK;
    zi_pool pool = {0};
    zi_effect_sampler *sampler = self->sampler;
    if (sampler == NULL)
        ZI_TRY(zi_effect_sampler_new(&pool, pass->fit, pass->design, self->hyper, self->effects,
                                     self->groups != ZIC_GROUPS_KNOWN, &sampler, error));
    for (int part = 0; part < ZI_DESIGN_PARTS; part++)
        zi_fill(self->shifts[part], 0, pass->design->rows);
    zi_effect_sampler_draw(sampler, random, self->shifts);
out:
    zi_pool_free(&pool);
    return status;
}

static void replicate_block(void *context, zi_predictors *block, int64_t task)
{
    const zi_simulator *self = context;
    if (self->parameters)
        zi_predictors_set_fixed(block, self->parameters);
    for (int part = 0; self->shifts[0] && part < ZI_DESIGN_PARTS; part++)
        zi_axpy(block->count, 1, self->shifts[part] + block->first, block->predictor[part]);
    zi_random random;
    zi_random_init(&random, self->seed, (uint64_t)block->first);
    self->visit(self->context, block, &random, task);
}

static zic_status run(zi_simulator *simulator, int64_t replicate, zi_replicate_visit visit,
                      void *context, zic_error **error)
{
    const zic_fit *fit = simulator->pass.fit;
    zi_random random;
    zi_random_init(&random, simulator->pass.prediction->spec.seed, (uint64_t)replicate);
    simulator->seed = zi_random_bits(&random);
    simulator->visit = visit;
    simulator->context = context;
    if (fit->posterior)
        zi_posterior_joint_draw(fit, zi_random_index(&random, fit->posterior->joint_count),
                                simulator->parameters, simulator->hyper, simulator->effects);
    if (simulator->gaussian)
        zi_gaussian_draws_next(simulator->gaussian, &random, simulator->parameters,
                               simulator->effects);
    if (simulator->shifts[0])
        ZI_CHECK(draw_effects(simulator, &random, error));
    ZI_CHECK(
        zi_prediction_pass_run(&simulator->pass, "Simulating", replicate_block, simulator, error));
    simulator->pass.round++;
    return ZIC_OK;
}

/* One count for each row, by inversion where the walk serves. */
static void draw_counts(zi_predictors *block, zi_random *random, double *counts)
{
    double p[ZI_STRIDE] = {0};
    zi_rows rows = zi_predictors_rows(block);
    bool walked = zi_predictors_walk(block, &rows);
    if (walked) {
        for (int i = 0; i < block->padded; i++)
            p[i] = zi_random_uniform(random);
        block->pass->walk->invert(&block->walk, p, counts);
    }
    for (int i = 0; i < block->count; i++) {
        bool inverted = walked && block->walk.usable[i] > 0;
        if (inverted && !isnan(counts[i]))
            continue;
        zi_distribution distribution = zi_rows_distribution(block->pass->kernel, &rows, i, 0, 0);
        counts[i] = inverted ? zi_distribution_quantile(&distribution, p[i], false)
                             : zi_distribution_draw(&distribution, random);
    }
}

typedef struct {
    zi_count_sink sink;
    void *context;
} weighted_job;

static void draw_weighted_block(void *context, zi_predictors *block, zi_random *random,
                                int64_t task)
{
    const weighted_job *job = context;
    const zi_prediction_pass *pass = block->pass;
    double weight[ZI_STRIDE], counts[ZI_STRIDE];
    zi_rows rows = zi_predictors_rows(block);
    zi_predictors_weights(block, weight, NULL);
    draw_counts(block, random, counts);
    for (int i = 0; i < block->count; i++) {
        if (pass->design->weight_kind != ZIC_WEIGHTS_FREQUENCY || weight[i] <= 1) {
            if (weight[i] > 0)
                job->sink(job->context, task, counts[i], weight[i]);
            continue;
        }
        zi_distribution distribution = zi_rows_distribution(pass->kernel, &rows, i, 0, 0);
        int64_t copies = (int64_t)ceil(weight[i]);
        for (int64_t copy = 0; copy < copies; copy++)
            job->sink(job->context, task, zi_distribution_draw(&distribution, random),
                      weight[i] / (double)copies);
    }
}

zic_status zi_simulator_run_weighted(zi_simulator *simulator, int64_t replicate, zi_count_sink sink,
                                     void *context, zic_error **error)
{
    if (simulator->pass.frequency > most_frequency)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "the weights sum to %g, too many rows to simulate one by one",
                       simulator->pass.frequency);
    return run(simulator, replicate, draw_weighted_block, &(weighted_job){sink, context}, error);
}

static void draw_block(void *context, zi_predictors *block, zi_random *random, int64_t task)
{
    double counts[ZI_STRIDE];
    draw_counts(block, random, counts);
    zi_predictors_deliver(block, counts, context);
}

zic_status zic_prediction_simulate(const zic_prediction *prediction, int64_t first,
                                   int64_t replicates, double *counts, int64_t length,
                                   zic_error **error)
{
    ZI_REQUIRE_POINTER(prediction);
    ZI_REQUIRE_POINTER(counts);
    int64_t rows = prediction->design->rows, needed;
    ZI_REQUIRE(first >= 0 && replicates >= 0 && replicates <= INT64_MAX - first &&
                   !__builtin_mul_overflow(rows, replicates, &needed),
               "`first` (%lld) or `replicates` (%lld) is negative or too large", (long long)first,
               (long long)replicates);
    ZI_REQUIRE_LENGTH(length, needed);
    zic_status status;
    zi_simulator simulator;
    ZI_TRY(zi_simulator_init(&simulator, prediction, 0, error));
    simulator.pass.rounds = replicates;
    for (int64_t r = 0; rows > 0 && r < replicates; r++)
        ZI_TRY(run(&simulator, first + r, draw_block, counts + r * rows, error));
out:
    zi_prediction_pass_free(&simulator.pass);
    return status;
}

zic_status zi_fit_simulate(const zic_fit *fit, const zic_design *design, uint64_t seed,
                           int64_t replicate, zi_team *team, double *counts, zic_error **error)
{
    zic_prediction prediction;
    ZI_CHECK(zi_prediction_init(&prediction, fit, design, NULL, error));
    prediction.team = team;
    prediction.groups = ZIC_GROUPS_NEW;
    prediction.spec.seed = seed;
    return zic_prediction_simulate(&prediction, replicate, 1, counts, design->rows, error);
}
