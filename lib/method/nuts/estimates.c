/* A fit's estimates from a sample. */
#include "linalg/dense.h"
#include "method/nuts/convergence.h"
#include "method/nuts/results.h"
#include "method/posterior/covariance.h"
#include "result/fitted_latent.h"

#include <gsl/gsl_statistics_double.h>

/* The draws that a fit keeps with their effects, for predictions: as many as 8 MB hold. */
enum {
    MOST_JOINT_DRAWS = 1000,
    LEAST_JOINT_DRAWS = 100,
    MOST_JOINT_VALUES = 1 << 21
};

static void map_draws(zi_estimate *estimate, const zi_nuts_target *target, const zi_sample *sample,
                      double *user)
{
    const zi_standardisation *basis = &target->model->basis;
    for (int64_t draw = 0; draw < sample->total; draw++) {
        const double *x = sample->x + draw * estimate->size;
        zi_standardisation_to_user(basis, x, user);
        if (target->latent)
            zi_terms_natural(target->latent->terms, x + basis->size, user + basis->size);
        for (int64_t j = 0; j < estimate->size; j++)
            estimate->draws->parameters[j * sample->total + draw] = user[j];
    }
}

static zic_status lay_out(zi_estimate *estimate, const zi_sample *sample, zic_error **error)
{
    zi_posterior posterior = {
        .chains = sample->options.chains,
        .draws = sample->options.draws,
        .total = sample->total,
        .parameters = ZI_NEW_RAW(estimate->pool, double, (estimate->size * sample->total))};
    estimate->draws = zi_pool_copy(estimate->pool, &posterior, 1, sizeof posterior);
    estimate->quantile_count = ZI_POSTERIOR_QUANTILES;
    estimate->quantiles = ZI_NEW(estimate->pool, double, (estimate->size * ZI_POSTERIOR_QUANTILES));
    for (int kind = ZIC_VALUES_RHAT; kind <= ZIC_VALUES_MEDIAN; kind++)
        estimate->values[kind] = ZI_NEW(estimate->pool, double, estimate->size);
    return ZI_POOL_STATUS(estimate->pool, error);
}

static zic_status keep_draws(zi_estimate *estimate, const zi_nuts_target *target,
                             const zi_sample *sample, zic_error **error)
{
    zi_pool *pool = estimate->pool;
    zi_posterior *kept = estimate->draws;
    int64_t effects = kept->effect_count = target->effect_count, first = target->model->basis.size;
    int64_t hypers = kept->hyper_count = estimate->size - first;
    int64_t count = kept->joint_count =
        zi_min(zi_min(sample->full_count, MOST_JOINT_DRAWS),
               zi_max(LEAST_JOINT_DRAWS, MOST_JOINT_VALUES / (effects + 1)));
    kept->sampler =
        zi_pool_copy(pool, sample->sampler, ZI_SAMPLER_VALUES * sample->total, sizeof(double));
    kept->joint = ZI_NEW_RAW(pool, int64_t, count);
    kept->hypers = ZI_NEW_RAW(pool, double, (count * hypers));
    kept->effects = ZI_NEW_RAW(pool, float, (count * effects));
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t k = 0; k < count; k++) {
        int64_t full = k * sample->full_count / count;
        kept->joint[k] = full * sample->stride;
        zi_copy(kept->hypers + k * hypers, sample->x + kept->joint[k] * estimate->size + first,
                hypers);
        memcpy(kept->effects + k * effects, sample->effects + full * effects,
               (size_t)effects * sizeof(float));
    }
    return ZIC_OK;
}

typedef struct {
    zi_estimate *estimate;
    zi_convergence *scratch; /* by worker */
} assessor;

static void assess(void *context, int64_t j, int worker)
{
    const assessor *self = context;
    zi_estimate *estimate = self->estimate;
    int64_t total = estimate->draws->total;
    zi_convergence *scratch = &self->scratch[worker];
    zi_mixing mixing = zi_convergence_assess(scratch, estimate->draws->parameters + j * total);
    estimate->point[j] = mixing.mean;
    estimate->values[ZIC_VALUES_RHAT][j] = mixing.rhat;
    estimate->values[ZIC_VALUES_ESS_BULK][j] = mixing.ess_bulk;
    estimate->values[ZIC_VALUES_ESS_TAIL][j] = mixing.ess_tail;
    estimate->values[ZIC_VALUES_MCSE][j] = mixing.mcse;
    estimate->values[ZIC_VALUES_MEDIAN][j] =
        estimate->flags[j] == ZIC_FLAG_NONE ? mixing.median : NAN;
    zi_sorted_quantiles(total, scratch->sorted, ZI_POSTERIOR_QUANTILES,
                        estimate->quantiles + j * ZI_POSTERIOR_QUANTILES);
}

zic_status zi_estimate_assess_sample(zi_estimate *estimate, const zi_nuts_target *target,
                                     const zi_sample *sample, zi_team *team, zic_error **error)
{
    if (estimate->draws == NULL)
        ZI_CHECK(lay_out(estimate, sample, error));
    map_draws(estimate, target, sample, estimate->point);
    zic_status status;
    zi_pool pool = {0};
    assessor self = {estimate, ZI_NEW(&pool, zi_convergence, team->size)};
    for (int worker = 0; self.scratch && worker < team->size; worker++)
        zi_convergence_init(&self.scratch[worker], &pool, estimate->draws->chains,
                            estimate->draws->draws);
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    zi_team_set_stage(team, "diagnosing the chains");
    ZI_TRY(zi_team_run(team, estimate->size, assess, &self, error));
out:
    zi_pool_free(&pool);
    return status;
}

static zic_status take_covariance(zi_estimate *estimate, const zi_sample *sample,
                                  double *hyper_root, zi_pool *pool, zic_error **error)
{
    int64_t n = estimate->size, total = estimate->draws->total;
    double *scores = ZI_NEW(pool, double, n *total), *sd = ZI_NEW(pool, double, n);
    int64_t hypers = estimate->draws->hyper_count;
    double *cross = ZI_NEW(pool, double, (hypers * n));
    zi_posterior_moments moments = {ZI_NEW(pool, double, n *n), sd, hypers, cross};
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t j = 0; j < n; j++) {
        const double *draws = estimate->draws->parameters + j * total;
        sd[j] = gsl_stats_sd_m(draws, 1, (size_t)total, estimate->point[j]);
        for (int64_t i = 0; sd[j] > 0 && i < total; i++)
            scores[j * total + i] = (draws[i] - estimate->point[j]) / sd[j];
    }
    zi_syrk('T', n, total, 1 / (double)(total - 1), scores, total, moments.covariance, n);
    if (hypers > 0)
        zi_gemm('N', 'N', hypers, n, total, 1 / (double)(total - 1), sample->x + n - hypers, n,
                scores, total, 0, cross, hypers);
    return zi_estimate_set_covariance(estimate, moments, hyper_root, pool, error);
}

zic_status zi_estimate_take_sample(zi_estimate *estimate, const zi_nuts_target *target,
                                   const zi_sample *sample, double *hyper_root, zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    const zi_bayes_options *options = &sample->options;
    estimate->iterations = options->warmup + (int64_t)options->draws * options->thin;
    ZI_TRY(keep_draws(estimate, target, sample, error));
    ZI_TRY(take_covariance(estimate, sample, hyper_root, &pool, error));
out:
    zi_pool_free(&pool);
    return status;
}

zic_status zi_fit_take_sampled_effects(zic_fit *fit, const zi_nuts_target *target,
                                       const zi_sample *sample, zi_pool *pool, zic_error **error)
{
    double *gap = ZI_NEW(pool, double, target->effect_count);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    ZI_CHECK(zi_fit_add_latent(fit, target->latent->terms, error));
    zi_fitted_latent *latent = fit->latent;
    int64_t n = target->effect_count, first = target->model->basis.size;
    for (int64_t j = first; j < fit->size; j++)
        latent->hyper[j - first] =
            gsl_stats_mean(sample->x + j, (size_t)fit->size, (size_t)sample->total);
    for (int64_t draw = 0; draw < sample->full_count; draw++)
        for (int64_t i = 0; i < n; i++)
            latent->mean[i] += sample->effects[draw * n + i] / (double)sample->full_count;
    for (int64_t draw = 0; draw < sample->full_count; draw++) {
        for (int64_t i = 0; i < n; i++)
            gap[i] = sample->effects[draw * n + i] - latent->mean[i];
        zi_terms_add_squares(&latent->terms, 1, gap, latent->sd);
    }
    for (int64_t i = 0; i < n; i++)
        latent->sd[i] = sqrt(latent->sd[i] / (double)(sample->full_count - 1));
    return ZIC_OK;
}
