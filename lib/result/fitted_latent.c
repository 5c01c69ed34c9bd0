#include "result/fitted_latent.h"

#include "base/json.h"
#include "result/smooths.h"

static int32_t range_of(int role)
{
    return role == ZI_HYPER_SD || role == ZI_HYPER_RANGE ? ZI_RANGE_POSITIVE
           : role == ZI_HYPER_PROPORTION                 ? ZI_RANGE_UNIT
           : role == ZI_HYPER_REAL                       ? ZI_RANGE_REAL
                                                         : ZI_RANGE_CORRELATION;
}

static void name_effects(zi_fitted_latent *self, zi_pool *pool)
{
    const zi_terms *terms = &self->terms;
    self->names = ZI_NEW_RAW(pool, zi_effect_name, terms->size);
    for (int64_t t = 0; t < terms->count; t++) {
        const zi_term *term = &terms->terms[t];
        for (int32_t e = 0; e < term->pattern.size && !pool->failed; e++) {
            zi_effect_name *name = &self->names[terms->first_effect[t] + e];
            *name = (zi_effect_name){.term = (int32_t)t};
            term->kind->describe(term, e, pool, &name->level, &name->name, &name->part);
        }
    }
}

/* An effect for each observation is overdispersion, which only some models have room for. */
static void explain_single_rows(zic_fit *fit, const zi_term *term)
{
    if (!term->kind->free_covariance || term->block > 1 ||
        term->pattern.size != fit->statistics[ZIC_STATISTIC_NOBS])
        return;
    if (term->hypers[0].part == ZIC_PART_ZERO)
        zi_fit_add_note(fit, ZIC_NOTE_NOT_IDENTIFIED,
                        "Each group of `%s` has one observation, and one zero or non-zero cannot "
                        "show a variance. Drop the term from the zero part.",
                        term->label);
    else if (term->hypers[0].part == ZIC_PART_COUNT &&
             fit->first[ZI_PREDICTORS] > fit->first[ZI_DISPERSION])
        zi_fit_add_note(
            fit, ZIC_NOTE_NOT_IDENTIFIED,
            "Each group of `%s` has one observation, so the term and theta describe the "
            "same overdispersion, and the data barely tell them apart. Drop the term, "
            "or use the Poisson family.",
            term->label);
}

zic_status zi_fit_add_latent(zic_fit *fit, const zi_terms *terms, zic_error **error)
{
    zi_pool *pool = &fit->pool;
    zi_fitted_latent *self = ZI_NEW(pool, zi_fitted_latent, 1);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    *self = (zi_fitted_latent){
        .terms = *terms,
        .hyper = ZI_NEW(pool, double, terms->hyper_count),
        .hyper_root = ZI_NEW(pool, double, (terms->hyper_count * fit->covariance.rank)),
        .mean = ZI_NEW(pool, double, terms->size),
        .sd = ZI_NEW(pool, double, terms->size),
        .root = ZI_NEW(pool, double, (terms->size * fit->covariance.rank))};
    for (int64_t h = 0; h < terms->hyper_count; h++) {
        fit->names[fit->first[ZI_PREDICTORS] + h] = terms->hypers[h].name;
        fit->ranges[fit->first[ZI_PREDICTORS] + h] = range_of(terms->hypers[h].role);
    }
    for (int64_t t = 0; t < terms->count; t++)
        explain_single_rows(fit, &terms->terms[t]);
    name_effects(self, pool);
    fit->latent = self;
    return ZI_POOL_STATUS(pool, error);
}

zic_status zi_fit_set_latent_hessian(zic_fit *fit, const zi_pattern *pattern, const double *hessian,
                                     zic_error **error)
{
    int32_t entries = zi_pattern_entries(pattern);
    fit->latent->pattern = (zi_pattern){
        pattern->size, zi_pool_copy(&fit->pool, pattern->start, pattern->size + 1, sizeof(int32_t)),
        zi_pool_copy(&fit->pool, pattern->row, entries, sizeof(int32_t))};
    fit->latent->hessian = zi_pool_copy(&fit->pool, hessian, entries, sizeof *hessian);
    return ZI_POOL_STATUS(&fit->pool, error);
}

json_t *zi_fitted_latent_save(const zic_fit *fit)
{
    const zi_fitted_latent *self = fit->latent;
    const zi_terms *terms = &self->terms;
    json_t *saved = json_object(), *list = json_array();
    for (int64_t t = 0; t < terms->count; t++)
        zi_json_append(&list, zi_term_save(&terms->terms[t]));
    zi_json_set(&saved, "terms", list);
    zi_json_set(&saved, "statements", zi_json_integers(terms->statement, terms->count));
    zi_json_set(&saved, "hyper", zi_json_numbers(self->hyper, terms->hyper_count));
    zi_json_set(&saved, "hyper_root",
                zi_json_numbers(self->hyper_root, terms->hyper_count * fit->covariance.rank));
    zi_json_set(&saved, "mean", zi_json_numbers(self->mean, terms->size));
    zi_json_set(&saved, "sd", zi_json_numbers(self->sd, terms->size));
    zi_json_set(&saved, "root", zi_json_numbers(self->root, terms->size * fit->covariance.rank));
    if (self->skew)
        zi_json_set(&saved, "skew", zi_json_numbers(self->skew, terms->size));
    zi_json_set(&saved, "spread_rank", json_integer(self->spread_rank));
    if (self->spread_rank > 0)
        zi_json_set(&saved, "spread",
                    zi_json_numbers(self->spread, terms->size * self->spread_rank));
    zi_json_set(&saved, "guarded", json_boolean(self->clip_negative_curvature));
    zi_fit_save_curves(fit, &saved);
    zi_json_set(&saved, "nodes", json_integer(self->nodes));
    int32_t entries = self->hessian ? zi_pattern_entries(&self->pattern) : 0;
    zi_json_set(&saved, "hessian_entries", json_integer(entries));
    if (entries > 0) {
        zi_json_set(&saved, "hessian_starts", zi_json_int32s(self->pattern.start, terms->size + 1));
        zi_json_set(&saved, "hessian_rows", zi_json_int32s(self->pattern.row, entries));
        zi_json_set(&saved, "hessian", zi_json_numbers(self->hessian, entries));
    }
    return saved;
}

static bool is_pattern(const zi_pattern *pattern, int64_t entries)
{
    bool sound = pattern->start[0] == 0 && zi_pattern_entries(pattern) == entries;
    for (int32_t j = 0; sound && j < pattern->size; j++) {
        sound = pattern->start[j] < pattern->start[j + 1] && pattern->row[pattern->start[j]] == j;
        for (int32_t e = pattern->start[j] + 1; sound && e < pattern->start[j + 1]; e++)
            sound = pattern->row[e] > pattern->row[e - 1];
    }
    return sound;
}

static void load_hessian(zi_fitted_latent *self, zi_json_reader *reader, const json_t *saved)
{
    int64_t entries = zi_json_read_integer(reader, saved, "hessian_entries", 0, INT32_MAX),
            n = self->terms.size;
    if (entries == 0)
        return;
    self->pattern.size = (int32_t)n;
    self->pattern.start =
        zi_json_read_int32s(reader, saved, "hessian_starts", n + 1, 0, (int32_t)entries);
    self->pattern.row =
        zi_json_read_int32s(reader, saved, "hessian_rows", entries, 0, (int32_t)n - 1);
    self->hessian = zi_json_read_numbers(reader, saved, "hessian", entries);
    if (self->pattern.start && self->pattern.row)
        zi_json_expect(reader, is_pattern(&self->pattern, entries), "hessian_rows");
}

static zic_status load_terms(zic_fit *fit, zi_json_reader *reader, const json_t *saved,
                             zi_terms *terms)
{
    const json_t *list = zi_json_read_member(reader, saved, "terms", JSON_ARRAY);
    int64_t count = (int64_t)json_array_size(list);
    zi_json_expect(reader, count > 0, "terms");
    const int64_t *statement =
        zi_json_read_integers(reader, saved, "statements", count, 0, INT32_MAX);
    ZI_CHECK(reader->status);
    zi_term *loaded = ZI_NEW(&fit->pool, zi_term, count);
    ZI_CHECK(ZI_POOL_STATUS(&fit->pool, reader->error));
    for (int64_t t = 0; t < count; t++)
        ZI_CHECK(
            zi_term_load(&loaded[t], &fit->pool, json_array_get(list, (size_t)t), reader->error));
    ZI_CHECK(zi_terms_join(terms, &fit->pool, count, loaded, statement, reader->error));
    zi_kernel kernel;
    ZI_CHECK(zi_kernel_init(&kernel, &fit->spec.law, ZI_ISA_BASELINE, reader->error));
    for (int part = 0; part < ZI_DESIGN_PARTS; part++)
        terms->omits[part] = !kernel.uses[part];
    zi_json_expect(reader, terms->hyper_count == fit->size - fit->first[ZI_PREDICTORS], "terms");
    return reader->status;
}

zic_status zi_fitted_latent_load(zic_fit *fit, const json_t *saved, zic_error **error)
{
    zi_json_reader reader = {&fit->pool, error};
    zi_fitted_latent *self = ZI_NEW(&fit->pool, zi_fitted_latent, 1);
    ZI_CHECK(ZI_POOL_STATUS(&fit->pool, error));
    ZI_CHECK(load_terms(fit, &reader, saved, &self->terms));
    int64_t n = self->terms.size, hypers = self->terms.hyper_count;
    self->hyper = zi_json_read_numbers(&reader, saved, "hyper", hypers);
    self->hyper_root =
        zi_json_read_numbers(&reader, saved, "hyper_root", hypers * fit->covariance.rank);
    self->mean = zi_json_read_numbers(&reader, saved, "mean", n);
    self->sd = zi_json_read_numbers(&reader, saved, "sd", n);
    self->root = zi_json_read_numbers(&reader, saved, "root", n * fit->covariance.rank);
    if (json_object_get(saved, "skew"))
        self->skew = zi_json_read_numbers(&reader, saved, "skew", n);
    self->spread_rank = zi_json_read_integer(&reader, saved, "spread_rank", 0, INT32_MAX);
    if (self->spread_rank > 0)
        self->spread = zi_json_read_numbers(&reader, saved, "spread", n * self->spread_rank);
    self->clip_negative_curvature = zi_json_read_boolean(&reader, saved, "guarded");
    const int64_t *site_nodes =
        json_object_get(saved, "site_nodes")
            ? zi_json_read_integers(&reader, saved, "site_nodes", ZI_DESIGN_PARTS, 0, INT32_MAX)
            : NULL;
    if (site_nodes)
        memcpy(self->site_nodes, site_nodes, sizeof self->site_nodes);
    self->nodes = (int32_t)zi_json_read_integer(&reader, saved, "nodes", 0, INT32_MAX);
    zi_fit_load_curves(fit, self, &reader, saved);
    load_hessian(self, &reader, saved);
    ZI_CHECK(reader.status);
    name_effects(self, &fit->pool);
    fit->latent = self;
    return ZI_POOL_STATUS(&fit->pool, error);
}
