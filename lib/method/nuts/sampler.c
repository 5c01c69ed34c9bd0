#include "method/nuts/sampler.h"

#include "method/nuts/chain.h"

enum {
    USUAL_CHAINS = 4,
    USUAL_WARMUP = 400,
    USUAL_DRAWS = 1000,
    USUAL_DEPTH = 10,
    /* The draws that keep their effects, for the criteria: as many as 256 MB hold. */
    MOST_FULL_DRAWS = 16000,
    LEAST_FULL_DRAWS = 200,
    MOST_EFFECT_VALUES = 1 << 26,
    LENGTHENING = 3,
    /* What takes as long as one row of a gradient: entries of the factor, and its multiplications.
     */
    ENTRIES_PER_ROW = 2,
    UPDATES_PER_ROW = 10
};

/* The mean acceptances to try, until a run has no divergence. */
static const double acceptances[] = {0.8, 0.95, 0.99};

/* In rows times gradients: about ten seconds of one core. */
static const double most_lengthened_work = 1e9;

typedef struct {
    zi_sample *sample;
    const zi_nuts_target *target;
    zi_team *team;
    zi_chain_plan plan;
    bool may_abandon;
    atomic_bool abandoned;
    _Atomic int64_t finished, evaluations;
    struct {
        zic_status status;
        zic_error *error;
    } * outcomes;
} runner;

typedef struct {
    runner *run;
    int64_t first;
    zi_nuts_target_work work;
} recorder;

static void record(void *context, int64_t draw, const double *point, const zi_nuts *nuts,
                   const zi_transition *made)
{
    recorder *self = context;
    zi_sample *sample = self->run->sample;
    int64_t number = self->first + draw, size = self->run->target->prior->size;
    int64_t effects = self->run->target->effect_count;
    const double values[ZI_SAMPLER_VALUES] = {[ZIC_SAMPLER_LOG_DENSITY] = nuts->current.log_density,
                                              [ZIC_SAMPLER_ACCEPTANCE] = made->acceptance,
                                              [ZIC_SAMPLER_STEP_SIZE] = nuts->step_size,
                                              [ZIC_SAMPLER_DEPTH] = made->depth,
                                              [ZIC_SAMPLER_STEPS] = (double)made->steps,
                                              [ZIC_SAMPLER_DIVERGENT] = made->divergent,
                                              [ZIC_SAMPLER_ENERGY] = nuts->current.energy};
    for (int kind = 0; kind < ZI_SAMPLER_VALUES; kind++)
        sample->sampler[kind * sample->total + number] = values[kind];
    zi_nuts_target_locate(&self->work, point);
    zi_copy(sample->x + number * size, self->work.x, size);
    for (int64_t i = 0; number % sample->stride == 0 && i < effects; i++)
        sample->effects[number / sample->stride * effects + i] = (float)self->work.u[i];
    if (made->divergent && self->run->may_abandon)
        self->run->abandoned = true;
}

static zic_status run_chain(runner *self, int64_t chain, zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    zi_metric metric;
    zi_nuts nuts;
    recorder keeper = {self, chain * self->plan.draws};
    zi_chain_plan plan = self->plan;
    plan.context = &keeper;
    ZI_TRY(zi_nuts_target_work_init(&keeper.work, &pool, self->target, error));
    zi_density density = zi_nuts_target_density(&keeper.work);
    zi_metric_init(&metric, &pool, &density);
    zi_nuts_init(&nuts, &pool, &metric, self->sample->options.max_depth, self->team);
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    status = zi_chain_run(&nuts, &plan, chain, error);
    self->evaluations += metric.evaluations;
    if (keeper.work.status != ZIC_OK) {
        zi_error_clear(error);
        status = keeper.work.status == ZIC_ERROR_MEMORY
                     ? ZI_OUT_OF_MEMORY(error)
                     : ZI_FAIL(error, keeper.work.status, "a latent term's precision failed");
    }
out:
    zi_pool_free(&pool);
    return status;
}

static void chain_task(void *context, int64_t chain, int worker)
{
    runner *self = context;
    self->outcomes[chain].status = run_chain(self, chain, &self->outcomes[chain].error);
}

static zic_status run_chains(runner *self, double acceptance, zic_error **error)
{
    self->plan.acceptance = self->sample->options.acceptance = acceptance;
    self->abandoned = false;
    self->finished = self->evaluations = 0;
    zic_status status =
        zi_team_run(self->team, self->sample->options.chains, chain_task, self, error);
    for (int64_t chain = 0; chain < self->sample->options.chains; chain++) {
        zic_error *cause = self->outcomes[chain].error;
        if (status == ZIC_OK && self->outcomes[chain].status != ZIC_OK)
            status = ZI_FAIL(error, self->outcomes[chain].status, "%s",
                             cause ? zic_error_message(cause) : "out of memory");
        zic_error_free(cause);
        self->outcomes[chain].error = NULL;
    }
    self->sample->evaluations = self->evaluations;
    return status;
}

static int32_t given_or(int32_t given, int32_t usual)
{
    return given > 0 ? given : usual;
}

static void lay_out(zi_sample *sample, zi_pool *pool, const zi_nuts_target *target)
{
    zi_bayes_options *options = &sample->options;
    options->chains = given_or(options->chains, USUAL_CHAINS);
    options->warmup = given_or(options->warmup, USUAL_WARMUP);
    options->draws = given_or(options->draws, USUAL_DRAWS);
    options->thin = given_or(options->thin, 1);
    options->max_depth = given_or(options->max_depth, USUAL_DEPTH);
    sample->total = (int64_t)options->chains * options->draws;
    int64_t most = zi_min(
        MOST_FULL_DRAWS, zi_max(LEAST_FULL_DRAWS, MOST_EFFECT_VALUES / (target->effect_count + 1)));
    sample->stride = (sample->total + most - 1) / most;
    sample->full_count = (sample->total + sample->stride - 1) / sample->stride;
    sample->x = ZI_NEW_RAW(pool, double, sample->total * target->prior->size);
    sample->sampler = ZI_NEW_RAW(pool, double, sample->total *ZI_SAMPLER_VALUES);
    sample->effects = ZI_NEW_RAW(pool, float, sample->full_count * target->effect_count);
}

/* Runs the chains at the given acceptance, or at the least from the last run's on that serves. */
static zic_status fill_sample(zi_sample *sample, zi_pool *pool, const zi_nuts_target *target,
                              zi_team *team, zic_error **error)
{
    const zi_bayes_options *set = &sample->options;
    runner self = {.sample = sample,
                   .target = target,
                   .team = team,
                   .outcomes = zi_pool_alloc(pool, set->chains, sizeof *self.outcomes)};
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    self.plan =
        (zi_chain_plan){.warmup = set->warmup,
                        .draws = set->draws,
                        .thin = set->thin,
                        .seed = sample->seed,
                        .centre = target->mode,
                        .root = target->root,
                        .finished = &self.finished,
                        .abandoned = &self.abandoned,
                        .iterations = set->chains * (set->warmup + (int64_t)set->draws * set->thin),
                        .record = record};
    if (sample->given->acceptance > 0)
        return run_chains(&self, set->acceptance, error);
    /* Whether a run diverges does not depend on which chain gets there first. */
    for (int64_t k = 0; k < ZI_LENGTH(acceptances); k++) {
        if (acceptances[k] < set->acceptance)
            continue;
        self.may_abandon = k + 1 < ZI_LENGTH(acceptances);
        ZI_CHECK(run_chains(&self, acceptances[k], error));
        if (!self.abandoned)
            break;
        zi_team_set_stage(team, "sampling again with smaller steps");
    }
    return ZIC_OK;
}

zic_status zi_sample_posterior(zi_sample *sample, zi_pool *pool, const zi_nuts_target *target,
                               const zi_bayes_options *options, uint64_t seed, zi_team *team,
                               zic_error **error)
{
    *sample = (zi_sample){.given = options, .options = *options, .seed = seed};
    lay_out(sample, pool, target);
    zi_team_set_stage(team, "sampling");
    return fill_sample(sample, pool, target, team, error);
}

bool zi_sample_may_lengthen(const zi_sample *sample, const zi_nuts_target *target)
{
    const zi_ldl *ldl = &target->reparameterisation.ldl;
    int64_t cost = target->model->rows + ldl->entries / ENTRIES_PER_ROW +
                   (ldl->targets ? ldl->updates / UPDATES_PER_ROW : 0);
    return sample->given->draws == 0 && sample->given->thin == 0 &&
           sample->options.thin < LENGTHENING * LENGTHENING &&
           (double)sample->evaluations * (double)cost < most_lengthened_work;
}

zic_status zi_sample_lengthen(zi_sample *sample, zi_pool *pool, const zi_nuts_target *target,
                              zi_team *team, zic_error **error)
{
    sample->options.thin *= LENGTHENING;
    sample->options.warmup = given_or(sample->given->warmup, 2 * sample->options.warmup);
    zi_team_set_stage(team, "sampling again with longer chains");
    return fill_sample(sample, pool, target, team, error);
}
