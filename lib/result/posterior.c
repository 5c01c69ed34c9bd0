/* Reads, saves and loads a fit's draws. */
#include "result/posterior.h"

#include <gsl/gsl_statistics_double.h>

#include "base/json.h"
#include "linalg/dense.h"
#include "result/fitted_latent.h"

int64_t zic_fit_chain_count(const zic_fit *fit)
{
    return fit == NULL ? -1 : fit->posterior ? fit->posterior->chains : 0;
}

int64_t zic_fit_draw_count(const zic_fit *fit)
{
    return fit == NULL ? -1 : fit->posterior ? fit->posterior->draws : 0;
}

static zic_status require_draws(const zic_fit *fit, zic_error **error)
{
    if (fit->posterior == NULL)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED, "only a fit by the method nuts has draws");
    return ZIC_OK;
}

zic_status zic_fit_draws(const zic_fit *fit, int64_t index, double *draws, int64_t length,
                         zic_error **error)
{
    ZI_REQUIRE_POINTER(fit);
    ZI_REQUIRE_POINTER(draws);
    ZI_CHECK(require_draws(fit, error));
    ZI_REQUIRE(index >= 0 && index < fit->size, "`index` is %lld, but the fit has %lld parameters",
               (long long)index, (long long)fit->size);
    ZI_REQUIRE_LENGTH(length, fit->posterior->total);
    zi_copy(draws, fit->posterior->parameters + index * length, length);
    if (fit->flags[index] == ZIC_FLAG_ALIASED)
        zi_fill(draws, NAN, length);
    return ZIC_OK;
}

zic_status zic_fit_sampler_values(const zic_fit *fit, int32_t kind, double *values, int64_t length,
                                  zic_error **error)
{
    ZI_REQUIRE_POINTER(fit);
    ZI_REQUIRE_POINTER(values);
    ZI_CHECK(require_draws(fit, error));
    ZI_REQUIRE(kind >= 0 && kind < ZI_SAMPLER_VALUES, "`kind` %d is not a ZIC_SAMPLER value", kind);
    ZI_REQUIRE_LENGTH(length, fit->posterior->total);
    zi_copy(values, fit->posterior->sampler + kind * length, length);
    return ZIC_OK;
}

void zi_sorted_quantiles(int64_t total, const double *sorted, int64_t count, double *quantiles)
{
    for (int64_t k = 0; k < count; k++)
        quantiles[k] = gsl_stats_quantile_from_sorted_data(sorted, 1, (size_t)total,
                                                           (double)k / (double)(count - 1));
}

void zi_posterior_joint_draw(const zic_fit *fit, int64_t k, double *parameters, double *hypers,
                             double *effects)
{
    const zi_posterior *self = fit->posterior;
    for (int64_t j = 0; parameters && j < fit->size; j++)
        parameters[j] = self->parameters[j * self->total + self->joint[k]];
    for (int64_t j = 0; hypers && j < self->hyper_count; j++)
        hypers[j] = self->hypers[k * self->hyper_count + j];
    for (int64_t j = 0; effects && j < self->effect_count; j++)
        effects[j] = self->effects[k * self->effect_count + j];
}

int64_t zic_fit_kept_draw_count(const zic_fit *fit)
{
    return fit == NULL ? -1 : fit->posterior ? fit->posterior->joint_count : 0;
}

zic_status zic_fit_kept_draws(const zic_fit *fit, int64_t *places, int64_t length,
                              zic_error **error)
{
    ZI_REQUIRE_POINTER(fit);
    ZI_REQUIRE_POINTER(places);
    ZI_CHECK(require_draws(fit, error));
    ZI_REQUIRE_LENGTH(length, fit->posterior->joint_count);
    memcpy(places, fit->posterior->joint, (size_t)length * sizeof *places);
    return ZIC_OK;
}

zic_status zic_fit_kept_effects(const zic_fit *fit, int64_t kept, double *effects, int64_t length,
                                zic_error **error)
{
    ZI_REQUIRE_POINTER(fit);
    ZI_REQUIRE_POINTER(effects);
    ZI_CHECK(require_draws(fit, error));
    ZI_REQUIRE(kept >= 0 && kept < fit->posterior->joint_count,
               "`kept` is %lld, but %lld draws keep their effects", (long long)kept,
               (long long)fit->posterior->joint_count);
    ZI_REQUIRE_LENGTH(length, fit->posterior->effect_count);
    zi_posterior_joint_draw(fit, kept, NULL, NULL, effects);
    if (fit->latent)
        zi_terms_to_user(&fit->latent->terms, effects);
    return ZIC_OK;
}

static json_t *effects_json(const zi_posterior *self)
{
    zi_pool pool = {0};
    int64_t count = self->joint_count * self->effect_count;
    double *wide = ZI_NEW_RAW(&pool, double, count);
    for (int64_t i = 0; wide && i < count; i++)
        wide[i] = self->effects[i];
    json_t *json = wide ? zi_json_numbers(wide, count) : NULL;
    zi_pool_free(&pool);
    return json;
}

json_t *zi_posterior_to_json(const zic_fit *fit)
{
    const zi_posterior *self = fit->posterior;
    json_t *json = json_object();
    zi_json_set(&json, "chains", json_integer(self->chains));
    zi_json_set(&json, "draws", json_integer(self->draws));
    zi_json_set(&json, "parameters", zi_json_numbers(self->parameters, fit->size * self->total));
    zi_json_set(&json, "sampler", zi_json_numbers(self->sampler, ZI_SAMPLER_VALUES * self->total));
    zi_json_set(&json, "joint_count", json_integer(self->joint_count));
    zi_json_set(&json, "joint", zi_json_integers(self->joint, self->joint_count));
    zi_json_set(&json, "hypers",
                zi_json_numbers(self->hypers, self->joint_count * self->hyper_count));
    zi_json_set(&json, "effects", effects_json(self));
    return json;
}

static double *read_finite(zi_json_reader *reader, const json_t *json, const char *key,
                           int64_t count)
{
    double *values = zi_json_read_numbers(reader, json, key, count);
    return values && zi_json_expect(reader, zi_largest(count, values) < INFINITY, key) ? values
                                                                                       : NULL;
}

static zic_status read_effects(zic_fit *fit, zi_posterior *self, const json_t *json,
                               zic_error **error)
{
    zi_pool pool = {0};
    zi_json_reader reader = {&pool, error};
    int64_t count = self->joint_count * self->effect_count;
    const double *wide = read_finite(&reader, json, "effects", count);
    self->effects = wide ? ZI_NEW_RAW(&fit->pool, float, count) : NULL;
    for (int64_t i = 0; self->effects && i < count; i++)
        self->effects[i] = (float)wide[i];
    zi_pool_free(&pool);
    ZI_CHECK(reader.status);
    return ZI_POOL_STATUS(&fit->pool, error);
}

zic_status zi_posterior_from_json(zic_fit *fit, const json_t *json, zic_error **error)
{
    zi_json_reader reader = {&fit->pool, error};
    zi_posterior *self = ZI_NEW(&fit->pool, zi_posterior, 1);
    ZI_CHECK(ZI_POOL_STATUS(&fit->pool, error));
    self->chains = zi_json_read_integer(&reader, json, "chains", 1, ZI_MAX_CHAINS);
    self->draws = zi_json_read_integer(&reader, json, "draws", 1, ZI_MAX_ITERATIONS);
    self->total = self->chains * self->draws;
    self->parameters = read_finite(&reader, json, "parameters", fit->size * self->total);
    self->sampler = zi_json_read_numbers(&reader, json, "sampler", ZI_SAMPLER_VALUES * self->total);
    self->joint_count =
        zi_json_read_integer(&reader, json, "joint_count", 1, zi_min(self->total, INT32_MAX));
    self->joint =
        zi_json_read_integers(&reader, json, "joint", self->joint_count, 0, self->total - 1);
    self->hyper_count = fit->latent ? fit->latent->terms.hyper_count : 0;
    self->effect_count = fit->latent ? fit->latent->terms.size : 0;
    self->hypers = read_finite(&reader, json, "hypers", self->joint_count * self->hyper_count);
    ZI_CHECK(reader.status);
    ZI_CHECK(read_effects(fit, self, json, error));
    fit->posterior = self;
    return ZIC_OK;
}
