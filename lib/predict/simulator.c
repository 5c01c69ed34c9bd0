#include "predict/simulator.h"

#include "data/survey.h"
#include "density/sample.h"
#include "linalg/dense.h"
#include "predict/pointwise.h"
#include "predict/treatment.h"
#include "result/posterior.h"

#include <math.h>

/* So many copies of a row are drawn one by one. More are shared out by binomial draws. */
static const double most_single_draws = 32;

/* Copies are shared out no more finely than this share of a count, which bounds the work. */
static const double finest_range = 1e-3;

zic_status zi_simulator_init(zi_simulator *simulator, const zic_prediction *prediction,
                             zi_needs needs, unsigned options, zi_draw_scope scope,
                             zic_error **error)
{
    const zic_fit *fit = prediction->fit;
    zi_prediction_pass *pass = &simulator->pass;
    zi_pool *pool = &pass->pool;
    bool kept = zi_any_term_is(prediction, needs.use, ZIC_GROUPS_KNOWN), drawn = false;
    scope = zi_fit_is_posterior(fit)            ? ZI_DRAW_EVERYTHING
            : scope == ZI_DRAW_EFFECTS && !kept ? ZI_DRAW_NOTHING
                                                : scope;
    *simulator = (zi_simulator){.scope = scope};
    ZI_CHECK(zi_prediction_pass_init(pass, prediction, needs, options | ZI_PREDICT_FIXED, error));
    if (scope == ZI_DRAW_EVERYTHING)
        simulator->parameters = ZI_NEW(pool, double, fit->size);
    if (scope != ZI_DRAW_NOTHING && fit->posterior == NULL)
        ZI_CHECK(zi_gaussian_draws_new(pool, fit, kept, &simulator->gaussian, error));
    if (fit->latent == NULL)
        return ZI_POOL_STATUS(pool, error);
    const zi_terms *terms = &fit->latent->terms;
    simulator->hyper = zi_pool_copy(pool, fit->latent->hyper, terms->hyper_count, sizeof(double));
    simulator->effects = zi_pool_copy(pool, fit->latent->mean, terms->size, sizeof(double));
    simulator->mappings = ZI_NEW(pool, zi_mapping, terms->count);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t t = 0; t < terms->count; t++) {
        simulator->mappings[t] =
            zi_term_is_drawn(prediction, needs.use, t)
                ? zi_treatment_mapping(zi_term_treatment(prediction, needs.use, t))
                : ZI_MAP_OMITTED;
        drawn |= simulator->mappings[t] != ZI_MAP_OMITTED;
    }
    for (int part = 0; drawn && part < ZI_DESIGN_PARTS; part++)
        simulator->shifts[part] = ZI_NEW_RAW(pool, double, pass->design->rows);
    if (drawn && fit->posterior == NULL)
        ZI_CHECK(zi_effect_sampler_new(pool, fit, pass->design, NULL, simulator->mappings,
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
        ZI_TRY(zi_effect_sampler_new(&pool, pass->fit, pass->design, self->hyper, self->mappings,
                                     &sampler, error));
    for (int part = 0; part < ZI_DESIGN_PARTS; part++)
        zi_fill(self->shifts[part], 0, pass->design->rows);
    zi_effect_sampler_draw(sampler, self->effects, random, self->shifts);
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

zic_status zi_simulator_run(zi_simulator *simulator, int64_t replicate, zi_replicate_visit visit,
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
    else if (simulator->scope == ZI_DRAW_EFFECTS)
        zi_gaussian_draws_effects(simulator->gaussian, &random, simulator->effects);
    else if (simulator->scope == ZI_DRAW_EVERYTHING)
        zi_gaussian_draws_next(simulator->gaussian, &random, simulator->parameters,
                               simulator->hyper, simulator->effects);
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

/* The copies of one row. */
typedef struct {
    const weighted_job *job;
    int64_t task;
    zi_distribution distribution;
    zi_random *random;
    double weight; /* of each */
} copies;

/* Draws `count` copies whose probabilities P(Y > y) are uniform between `least` and `most`. The
 * numbers below, at and above their median are multinomial, and each side is then split in turn. */
static void draw_copies(const copies *self, double count, double least, double most)
{
    const zi_distribution *distribution = &self->distribution;
    if (count <= most_single_draws) {
        for (int copy = 0; copy < (int)count; copy++) {
            double p = least + (most - least) * zi_random_uniform(self->random);
            self->job->sink(self->job->context, self->task,
                            zi_distribution_quantile(distribution, p, true), self->weight);
        }
        return;
    }
    double middle = (least + most) / 2, y = zi_distribution_quantile(distribution, middle, true);
    /* The values within the finest range of y are all taken as y. */
    double reach = floor(finest_range * y) + (y == floor(y) ? 0 : finest_range * y);
    double above = fmax(zi_distribution_tails(distribution, y + reach).upper, least);
    double from = fmin(zi_distribution_tails(distribution, nextafter(y - reach, -1)).upper, most);
    if (!(above <= middle && from >= middle && from > above)) {
        above = least;
        from = most;
    }
    double span = most - least, rest = most - above;
    double larger =
        zi_random_binomial(self->random, count, (zi_tails){(above - least) / span, rest / span});
    double smaller = zi_random_binomial(self->random, count - larger,
                                        (zi_tails){(most - from) / rest, (from - above) / rest});
    if (count > larger + smaller)
        self->job->sink(self->job->context, self->task, y,
                        (count - larger - smaller) * self->weight);
    draw_copies(self, larger, least, above);
    draw_copies(self, smaller, from, most);
}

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
        if (zi_design_is_sampled(pass->design) || weight[i] <= 1) {
            if (weight[i] > 0)
                job->sink(job->context, task, counts[i], weight[i]);
            continue;
        }
        double count = ceil(weight[i]);
        copies row = {job, task, zi_rows_distribution(pass->kernel, &rows, i, 0, 0), random,
                      weight[i] / count};
        if (count > most_single_draws)
            draw_copies(&row, count, 0, 1);
        for (int copy = 0; count <= most_single_draws && copy < (int)count; copy++)
            job->sink(job->context, task, zi_distribution_draw(&row.distribution, random),
                      row.weight);
    }
}

zic_status zi_simulator_run_weighted(zi_simulator *simulator, int64_t replicate, zi_count_sink sink,
                                     void *context, zic_error **error)
{
    return zi_simulator_run(simulator, replicate, draw_weighted_block,
                            &(weighted_job){sink, context}, error);
}

zic_status zi_check_replicates(int64_t rows, int64_t first, int64_t replicates, int64_t length,
                               zic_error **error)
{
    int64_t needed;
    ZI_REQUIRE(first >= 0 && replicates >= 0 && replicates <= INT64_MAX - first &&
                   !__builtin_mul_overflow(rows, replicates, &needed),
               "`first` (%lld) or `replicates` (%lld) is negative or too large", (long long)first,
               (long long)replicates);
    ZI_REQUIRE(length == needed, "`length` is %lld, but must be %lld", (long long)length,
               (long long)needed);
    return ZIC_OK;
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
    int64_t rows = prediction->design->rows;
    ZI_CHECK(zi_check_replicates(rows, first, replicates, length, error));
    zic_status status;
    zi_simulator simulator;
    ZI_TRY(zi_simulator_init(&simulator, prediction, (zi_needs){ZIC_USE_SIMULATION, ZI_EVERY_PART},
                             0, ZI_DRAW_NOTHING, error));
    simulator.pass.rounds = replicates;
    /* A bootstrap refits its replicate, so that needs a count in every fitted row. */
    if (prediction->every_term_is_grouped) {
        simulator.pass.options |= ZI_PREDICT_LIKELIHOOD;
        simulator.pass.fitted_rows = true;
    }
    for (int64_t r = 0; rows > 0 && r < replicates; r++)
        ZI_TRY(zi_simulator_run(&simulator, first + r, draw_block, counts + r * rows, error));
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
    prediction.every_term_is_grouped = true;
    prediction.spec.seed = seed;
    return zic_prediction_simulate(&prediction, replicate, 1, counts, design->rows, error);
}
