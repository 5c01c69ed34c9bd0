/* A fit as a JSON document. */
#include "data/recipe.h"
#include "persist/saved.h"
#include "result/absorbed.h"
#include "result/estimable.h"
#include "result/fitted_latent.h"
#include "result/posterior.h"
#include "result/small_sample.h"

#include <inttypes.h>
#include <math.h>

const char *const zi_range_names[] = {"real", "positive", "unit", "correlation", NULL};

static uint64_t hash_text(const char *text, size_t length)
{
    uint64_t hash = 0xCBF29CE484222325U; /* FNV-1a */
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (uint8_t)text[i]) * 0x100000001B3U;
    return zi_mix_bits(hash);
}

/* Jansson limits the depth of what it parses. */
static uint64_t hash_value(json_t *json, const char *skipped) /* NOLINT(misc-no-recursion) */
{
    uint64_t hash = json_is_true(json) + 2U * json_is_false(json) + 3U * json_is_array(json);
    if (json_is_string(json))
        return hash_text(json_string_value(json), json_string_length(json));
    if (json_is_number(json)) {
        /* Other tools may write 1.0 as 1, and -0.0 as 0. */
        double number = json_number_value(json) + 0.0;
        memcpy(&hash, &number, sizeof hash);
        return zi_mix_bits(hash + 4);
    }
    for (size_t i = 0; i < json_array_size(json); i++)
        hash = zi_mix_bits(hash + hash_value(json_array_get(json, i), ""));
    const char *key;
    json_t *member;
    json_object_foreach(json, key, member)
    {
        if (strcmp(key, skipped) != 0)
            hash += zi_mix_bits(hash_text(key, strlen(key)) ^ hash_value(member, ""));
    }
    return hash;
}

uint64_t zi_document_checksum(json_t *document)
{
    return hash_value(document, "checksum");
}

/* As text, since JSON's numbers hold 53 bits. */
static json_t *bits_json(uint64_t bits)
{
    return json_sprintf("%016" PRIx64, bits);
}

static json_t *paragraphs_json(const zi_paragraph *paragraph)
{
    json_t *array = json_array();
    for (; paragraph; paragraph = paragraph->next)
        zi_json_append(&array, json_string(paragraph->text));
    return array;
}

static json_t *note_codes_json(const zi_paragraph *note)
{
    json_t *array = json_array();
    for (; note; note = note->next)
        zi_json_append(&array, json_string(zic_choice_name(ZIC_CHOICE_NOTE, note->code)));
    return array;
}

static json_t *model_json(const zic_spec *spec)
{
    return json_pack("{s:s, s:s, s:s, s:I, s:s, s:f, s:i, s:b, s:o}", "family",
                     zic_choice_name(ZIC_CHOICE_FAMILY, spec->law.family), "zeros",
                     zic_choice_name(ZIC_CHOICE_ZEROS, spec->law.zeros), "link",
                     zic_choice_name(ZIC_CHOICE_LINK, spec->law.link), "threshold",
                     (json_int_t)spec->law.threshold, "method",
                     zic_choice_name(ZIC_CHOICE_METHOD, spec->method), "penalty", spec->penalty,
                     "nodes", spec->nodes, "reml", spec->reml == ZI_REML_ON, "seed",
                     bits_json(spec->seed));
}

static json_t *rows_json(const zic_fit *fit)
{
    int64_t offsets[ZI_DESIGN_PARTS];
    for (int part = 0; part < ZI_DESIGN_PARTS; part++)
        offsets[part] = fit->has_offset[part];
    return json_pack("{s:s, s:b, s:o, s:o, s:o*}", "response", fit->response_name,
                     "sampling_weights", zi_fit_is_sampled(fit), "offsets",
                     zi_json_integers(offsets, ZI_DESIGN_PARTS), "digest", bits_json(fit->digest),
                     "single_trials", fit->single_trials ? json_true() : NULL);
}

static json_t *parameters_json(const zic_fit *fit)
{
    json_t *array = json_array();
    for (int64_t j = 0; array && j < fit->size; j++) {
        json_t *parameter =
            json_pack("{s:s, s:s, s:o, s:s, s:s}", "part",
                      zic_choice_name(ZIC_CHOICE_PART, zic_fit_parameter_part(fit, j)), "name",
                      fit->names[j], "estimate", zi_json_number(fit->estimate[j]), "flag",
                      zic_choice_name(ZIC_CHOICE_FLAG, fit->flags[j]), "range",
                      zi_range_names[fit->ranges[j]]);
        if (fit->terms && fit->terms[j])
            zi_json_set(&parameter, "term", json_string(fit->terms[j]));
        if (fit->priors && fit->priors[j])
            zi_json_set(&parameter, "prior", json_string(fit->priors[j]));
        zi_json_append(&array, parameter);
    }
    return array;
}

/* Statistics and vectors are keyed by their public numbers, which never change. */
static json_t *statistics_json(const zic_fit *fit)
{
    json_t *object = json_object();
    for (int k = 0; k < ZI_STATISTICS; k++)
        if (!isnan(fit->statistics[k]))
            zi_json_set(&object, ZI_NUMBER_KEY(k), zi_json_number(fit->statistics[k]));
    return object;
}

static json_t *values_json(const zic_fit *fit)
{
    json_t *object = json_object();
    for (int k = 0; k < ZI_VALUE_KINDS; k++)
        if (fit->values[k])
            zi_json_set(&object, ZI_NUMBER_KEY(k), zi_json_numbers(fit->values[k], fit->size));
    return object;
}

static json_t *matrix_json(const char *key, int64_t width, const double *values, int64_t size)
{
    return json_pack("{s:I, s:o}", key, (json_int_t)width, "values",
                     zi_json_numbers(values, size * width));
}

/* A wide factor leaves nearly all of the factor 0, and only the rest is then kept. */
static json_t *covariance_json(const zic_fit *fit)
{
    if (fit->covariance.sparse == 0)
        return matrix_json("rank", fit->covariance.rank, fit->covariance.dense, fit->size);
    zi_pool pool = {0};
    int64_t *places;
    double *values;
    int64_t count = zi_covariance_entries(&fit->covariance, &pool, &places, &values);
    json_t *json =
        pool.failed
            ? NULL
            : json_pack("{s:I, s:I, s:o, s:o}", "rank", (json_int_t)fit->covariance.rank, "count",
                        (json_int_t)count, "places", zi_json_integers(places, count), "values",
                        zi_json_numbers(values, count));
    zi_pool_free(&pool);
    return json;
}

zic_status zi_fit_to_document(const zic_fit *fit, json_t **document, zic_error **error)
{
    json_t *recipe = NULL;
    if (fit->recipe)
        ZI_CHECK(zi_recipe_to_json(fit->recipe, &recipe, error));
    json_t *json = json_pack("{s:s, s:i, s:s}", "format", ZI_SAVED_FORMAT, "version",
                             ZI_SAVED_VERSION, "written_by", zic_version());
    zi_json_set(&json, "model", model_json(&fit->spec));
    zi_json_set(&json, "status", json_string(zic_choice_name(ZIC_CHOICE_OUTCOME, fit->outcome)));
    zi_json_set(&json, "stop", json_string(zic_choice_name(ZIC_CHOICE_STOP, fit->stop)));
    if (fit->spec.estimator != ZI_ESTIMATOR_STATED)
        zi_json_set(&json, "default_estimator",
                    json_pack("{s:b, s:f}", "stabilised", fit->stabilised, "penalty",
                              fit->stabilising_penalty));
    zi_json_set(&json, "rows", rows_json(fit));
    if (recipe)
        zi_json_set(&json, "recipe", recipe);
    zi_json_set(&json, "parameters", parameters_json(fit));
    zi_json_set(&json, "covariance_root", covariance_json(fit));
    zi_json_set(&json, "statistics", statistics_json(fit));
    zi_json_set(&json, "vectors", values_json(fit));
    zi_json_set(&json, "notes", paragraphs_json(fit->notes));
    zi_json_set(&json, "note_codes", note_codes_json(fit->notes));
    zi_json_set(&json, "sections", paragraphs_json(fit->sections));
    if (fit->null_direction)
        zi_json_set(&json, "null_direction", zi_json_numbers(fit->null_direction, fit->size));
    if (fit->flat_direction)
        zi_json_set(&json, "flat_direction", zi_json_numbers(fit->flat_direction, fit->size));
    if (fit->separated_cells)
        zi_json_set(
            &json, "separated_cells",
            matrix_json("count", fit->separated_cell_count, fit->separated_cells, ZI_CELL_LENGTH));
    if (fit->quantiles)
        zi_json_set(&json, "quantiles",
                    matrix_json("count", fit->quantile_count, fit->quantiles, fit->size));
    if (fit->latent)
        zi_json_set(&json, "latent", zi_fitted_latent_save(fit));
    if (fit->absorbed)
        zi_json_set(&json, "absorbed", zi_absorbed_save(fit));
    if (fit->small_sample)
        zi_json_set(&json, "small_sample", zi_small_sample_save(fit));
    if (fit->posterior)
        zi_json_set(&json, "posterior", zi_posterior_to_json(fit));
    zi_json_set(&json, "checksum", bits_json(zi_document_checksum(json)));
    *document = json;
    return json ? ZIC_OK
                : ZI_FAIL(error, ZIC_ERROR_MEMORY, "out of memory, or a name is not valid UTF-8");
}
