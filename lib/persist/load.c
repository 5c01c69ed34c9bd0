/* A fit from a JSON document, which may be damaged or hostile. */
#include "data/recipe.h"
#include "persist/saved.h"
#include "result/absorbed.h"
#include "result/estimable.h"
#include "result/fitted_latent.h"
#include "result/posterior.h"
#include "result/small_sample.h"

#include <math.h>
#include <stdlib.h>

static const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static int32_t read_choice(zi_json_reader *reader, const json_t *object, const char *key,
                           int32_t choice)
{
    int32_t value = 0;
    zic_status status = zic_choice_parse(choice, text_of(object, key), &value, NULL);
    return zi_json_expect(reader, status == ZIC_OK, key) ? value : 0;
}

static uint64_t read_bits(zi_json_reader *reader, const json_t *object, const char *key)
{
    const char *text = text_of(object, key);
    bool sound = strlen(text) == 16 && strspn(text, "0123456789abcdef") == 16;
    return zi_json_expect(reader, sound, key) ? strtoull(text, NULL, 16) : 0;
}

static zic_status check_envelope(zi_json_reader *reader, json_t *document)
{
    if (strcmp(text_of(document, "format"), ZI_SAVED_FORMAT) != 0)
        return ZI_FAIL(reader->error, ZIC_ERROR_DATA,
                       "this is JSON, but not a model that zicount saved");
    int64_t version = zi_json_read_integer(reader, document, "version", 1, INT64_MAX);
    if (version > ZI_SAVED_VERSION)
        return ZI_FAIL(reader->error, ZIC_ERROR_UNSUPPORTED,
                       "the model was saved in format %lld, but zicount %s reads formats up to %d; "
                       "use a newer zicount",
                       (long long)version, zic_version(), ZI_SAVED_VERSION);
    if (json_object_get(document, "checksum") &&
        read_bits(reader, document, "checksum") != zi_document_checksum(document) &&
        reader->status == ZIC_OK)
        return ZI_FAIL(reader->error, ZIC_ERROR_DATA,
                       "the saved model is damaged: its contents do not match its checksum");
    return reader->status;
}

static void read_model(zi_json_reader *reader, const json_t *document, zic_fit *fit)
{
    const json_t *model = zi_json_read_member(reader, document, "model", JSON_OBJECT);
    zic_spec *spec = &fit->spec;
    spec->law.family = read_choice(reader, model, "family", ZIC_CHOICE_FAMILY);
    spec->law.zeros = read_choice(reader, model, "zeros", ZIC_CHOICE_ZEROS);
    spec->law.link = read_choice(reader, model, "link", ZIC_CHOICE_LINK);
    spec->method = read_choice(reader, model, "method", ZIC_CHOICE_METHOD);
    zi_json_expect(reader, spec->method != ZIC_METHOD_AUTO, "method");
    int64_t threshold = zi_json_read_integer(reader, model, "threshold", 0, INT64_MAX);
    zi_json_expect(reader, zic_spec_set_threshold(spec, threshold, NULL) == ZIC_OK, "threshold");
    double penalty = zi_json_read_number(reader, model, "penalty");
    zi_json_expect(reader, zic_spec_set_penalty(spec, penalty, NULL) == ZIC_OK, "penalty");
    int32_t nodes = (int32_t)zi_json_read_integer(reader, model, "nodes", 0, INT32_MAX);
    zi_json_expect(reader, zic_spec_set_nodes(spec, nodes, NULL) == ZIC_OK, "nodes");
    if (json_is_true(json_object_get(model, "reml")))
        spec->reml = ZI_REML_ON;
    spec->seed = read_bits(reader, model, "seed");
    fit->outcome = read_choice(reader, document, "status", ZIC_CHOICE_OUTCOME);
    fit->kind = spec->method == ZIC_METHOD_NUTS   ? ZIC_FIT_SAMPLED_POSTERIOR
                : spec->method == ZIC_METHOD_INLA ? ZIC_FIT_APPROXIMATE_POSTERIOR
                                                  : ZIC_FIT_MAXIMUM;
    if (json_object_get(document, "stop"))
        fit->stop = read_choice(reader, document, "stop", ZIC_CHOICE_STOP);
    else if (fit->outcome == ZIC_OUTCOME_NOT_CONVERGED)
        fit->stop = ZIC_STOP_UNRECORDED;
    if (json_object_get(document, "default_estimator")) {
        const json_t *choice =
            zi_json_read_member(reader, document, "default_estimator", JSON_OBJECT);
        spec->estimator = ZI_ESTIMATOR_AUTO;
        fit->stabilised = json_is_true(json_object_get(choice, "stabilised"));
        fit->stabilising_penalty = zi_json_read_number(reader, choice, "penalty");
    }
}

static void read_rows(zi_json_reader *reader, const json_t *document, zic_fit *fit)
{
    const json_t *rows = zi_json_read_member(reader, document, "rows", JSON_OBJECT);
    fit->response_name = zi_json_read_string(reader, rows, "response");
    if (zi_json_read_boolean(reader, rows, "sampling_weights"))
        fit->weight_kind = ZIC_WEIGHTS_SAMPLING;
    const int64_t *offsets = zi_json_read_integers(reader, rows, "offsets", ZI_DESIGN_PARTS, 0, 1);
    for (int part = 0; offsets && part < ZI_DESIGN_PARTS; part++)
        fit->has_offset[part] = offsets[part];
    fit->single_trials = json_is_true(json_object_get(rows, "single_trials"));
    fit->digest = read_bits(reader, rows, "digest");
}

static int32_t read_range(zi_json_reader *reader, const json_t *parameter)
{
    int32_t range = 0;
    while (zi_range_names[range] && strcmp(zi_range_names[range], text_of(parameter, "range")) != 0)
        range++;
    return zi_json_expect(reader, zi_range_names[range] != NULL, "range") ? range : 0;
}

/* Sets fit->first from the number of parameters in each ZIC_PART, which must suit the law. */
static void lay_out(zi_json_reader *reader, const int64_t *counts, zic_fit *fit)
{
    zi_kernel kernel;
    if (!zi_json_expect(reader,
                        zi_kernel_init(&kernel, &fit->spec.law, ZI_ISA_BASELINE, NULL) == ZIC_OK,
                        "model"))
        return;
    /* The shapes are reported as the last dispersion parameters. */
    const int64_t widths[] = {counts[ZIC_PART_COUNT], counts[ZIC_PART_ZERO],
                              counts[ZIC_PART_DISPERSION] - kernel.uses[ZI_SHAPE] -
                                  kernel.uses[ZI_SECOND_SHAPE],
                              kernel.uses[ZI_SHAPE], kernel.uses[ZI_SECOND_SHAPE]};
    for (int k = 0; k < ZI_PREDICTORS; k++) {
        zi_json_expect(reader, widths[k] == 0 || (widths[k] > 0 && kernel.uses[k]), "parameters");
        fit->first[k + 1] = fit->first[k] + widths[k];
    }
}

static void read_parameters(zi_json_reader *reader, const json_t *document, zic_fit *fit)
{
    const json_t *array = zi_json_read_member(reader, document, "parameters", JSON_ARRAY);
    fit->size = (int64_t)json_array_size(array);
    fit->names = ZI_NEW(&fit->pool, const char *, fit->size);
    fit->terms = ZI_NEW(&fit->pool, const char *, fit->size);
    fit->priors = ZI_NEW(&fit->pool, const char *, fit->size);
    fit->flags = ZI_NEW(&fit->pool, int32_t, fit->size);
    fit->ranges = ZI_NEW(&fit->pool, int32_t, fit->size);
    fit->estimate = ZI_NEW(&fit->pool, double, fit->size);
    int64_t counts[ZIC_PART_LATENT + 1] = {0};
    int32_t previous = 0;
    for (int64_t j = 0; j < fit->size && zi_json_expect(reader, true, "parameters"); j++) {
        const json_t *parameter = json_array_get(array, (size_t)j);
        int32_t part = read_choice(reader, parameter, "part", ZIC_CHOICE_PART);
        zi_json_expect(reader, part >= previous, "part");
        counts[previous = part]++;
        fit->names[j] = zi_json_read_string(reader, parameter, "name");
        fit->estimate[j] = zi_json_read_number(reader, parameter, "estimate");
        fit->flags[j] = read_choice(reader, parameter, "flag", ZIC_CHOICE_FLAG);
        fit->ranges[j] = read_range(reader, parameter);
        if (json_object_get(parameter, "term"))
            fit->terms[j] = zi_json_read_string(reader, parameter, "term");
        if (json_object_get(parameter, "prior"))
            fit->priors[j] = zi_json_read_string(reader, parameter, "prior");
    }
    zi_json_expect(reader, counts[ZIC_PART_LATENT] == 0 || json_object_get(document, "latent"),
                   "latent");
    lay_out(reader, counts, fit);
}

/* A matrix with `width` values for each parameter. */
static double *read_matrix(zi_json_reader *reader, const json_t *document, const char *key,
                           const char *width_key, int64_t least, int64_t size, int64_t *width)
{
    const json_t *matrix = zi_json_read_member(reader, document, key, JSON_OBJECT);
    *width = zi_json_read_integer(reader, matrix, width_key, least, size > 0 ? INT32_MAX : least);
    return zi_json_read_numbers(reader, matrix, "values", size * *width);
}

static void read_covariance(zi_json_reader *reader, const json_t *document, zic_fit *fit)
{
    const json_t *factor = json_object_get(document, "covariance_root");
    zi_covariance *covariance = &fit->covariance;
    covariance->size = fit->size;
    if (json_object_get(factor, "places") == NULL) {
        covariance->dense = read_matrix(reader, document, "covariance_root", "rank", 0, fit->size,
                                        &covariance->rank);
        return;
    }
    int64_t rank = zi_json_read_integer(reader, factor, "rank", 0, fit->size);
    int64_t length = fit->size * rank,
            count = zi_json_read_integer(reader, factor, "count", 0, length);
    const int64_t *places = zi_json_read_integers(reader, factor, "places", count, 0, length - 1);
    const double *values = zi_json_read_numbers(reader, factor, "values", count);
    for (int64_t k = 1; reader->status == ZIC_OK && k < count; k++)
        zi_json_expect(reader, places[k] > places[k - 1], "covariance_root");
    if (zi_json_expect(reader, true, "covariance_root"))
        *covariance =
            zi_covariance_from_entries(&fit->pool, fit->size, rank, count, places, values);
    zi_json_expect(reader, true, "covariance_root");
}

static void read_uncertainty(zi_json_reader *reader, const json_t *document, zic_fit *fit)
{
    read_covariance(reader, document, fit);
    if (json_object_get(document, "null_direction"))
        fit->null_direction = zi_json_read_numbers(reader, document, "null_direction", fit->size);
    if (json_object_get(document, "flat_direction"))
        fit->flat_direction = zi_json_read_numbers(reader, document, "flat_direction", fit->size);
    if (json_object_get(document, "separated_cells"))
        fit->separated_cells = read_matrix(reader, document, "separated_cells", "count", 1,
                                           ZI_CELL_LENGTH, &fit->separated_cell_count);
    if (json_object_get(document, "quantiles"))
        fit->quantiles =
            read_matrix(reader, document, "quantiles", "count", 1, fit->size, &fit->quantile_count);
    const json_t *statistics = zi_json_read_member(reader, document, "statistics", JSON_OBJECT);
    for (int k = 0; k < ZI_STATISTICS; k++)
        if (json_object_get(statistics, ZI_NUMBER_KEY(k)))
            fit->statistics[k] = zi_json_read_number(reader, statistics, ZI_NUMBER_KEY(k));
    const json_t *vectors = zi_json_read_member(reader, document, "vectors", JSON_OBJECT);
    for (int k = 0; k < ZI_VALUE_KINDS; k++)
        if (json_object_get(vectors, ZI_NUMBER_KEY(k)))
            fit->values[k] = zi_json_read_numbers(reader, vectors, ZI_NUMBER_KEY(k), fit->size);
    zi_json_expect(reader, !fit->values[ZIC_VALUES_RHAT] == !fit->values[ZIC_VALUES_ESS_BULK],
                   "vectors");
}

static zi_paragraph *read_paragraphs(zi_json_reader *reader, const json_t *document,
                                     const char *key)
{
    int64_t count = (int64_t)json_array_size(json_object_get(document, key));
    const char **texts = zi_json_read_strings(reader, document, key, count);
    zi_paragraph *list = ZI_NEW(reader->pool, zi_paragraph, count);
    if (!zi_json_expect(reader, true, key) || count == 0)
        return NULL;
    for (int64_t i = 0; i < count; i++)
        list[i] = (zi_paragraph){i + 1 < count ? &list[i + 1] : NULL, texts[i]};
    return list;
}

/* A code that is absent, or that a later version added, reads as ZIC_NOTE_OTHER. */
static void read_note_codes(const json_t *document, zi_paragraph *note)
{
    const json_t *codes = json_object_get(document, "note_codes");
    for (size_t i = 0; note; note = note->next, i++)
        (void)zic_choice_parse(ZIC_CHOICE_NOTE, json_string_value(json_array_get(codes, i)),
                               &note->code, NULL);
}

/* Prediction reads a draw's hyperparameters and effects by the latent terms' sizes. */
static bool draws_suit_terms(const zic_fit *fit)
{
    const zi_posterior *posterior = fit->posterior;
    return posterior == NULL ||
           (posterior->joint_count > 0 &&
            posterior->hyper_count == (fit->latent ? fit->latent->terms.hyper_count : 0) &&
            posterior->effect_count == (fit->latent ? fit->latent->terms.size : 0));
}

static zic_status read_fit(json_t *document, zic_fit *fit, zic_error **error)
{
    zi_json_reader reader = {&fit->pool, error, ZIC_OK};
    ZI_CHECK(check_envelope(&reader, document));
    read_model(&reader, document, fit);
    read_rows(&reader, document, fit);
    read_parameters(&reader, document, fit);
    read_uncertainty(&reader, document, fit);
    fit->notes = read_paragraphs(&reader, document, "notes");
    read_note_codes(document, fit->notes);
    fit->sections = read_paragraphs(&reader, document, "sections");
    ZI_CHECK(reader.status);
    const json_t *recipe = json_object_get(document, "recipe");
    const json_t *latent = json_object_get(document, "latent");
    const json_t *posterior = json_object_get(document, "posterior");
    if (recipe)
        ZI_CHECK(zi_recipe_from_json(recipe, &fit->pool, &fit->recipe, error));
    if (latent)
        ZI_CHECK(zi_fitted_latent_load(fit, latent, error));
    if (json_object_get(document, "absorbed"))
        ZI_CHECK(zi_absorbed_load(fit, json_object_get(document, "absorbed"), error));
    if (json_object_get(document, "small_sample"))
        ZI_CHECK(zi_small_sample_load(fit, json_object_get(document, "small_sample"), error));
    if (posterior)
        ZI_CHECK(zi_posterior_from_json(fit, posterior, error));
    zi_json_expect(&reader, draws_suit_terms(fit), "posterior");
    zi_json_expect(&reader, !fit->posterior == (fit->kind != ZIC_FIT_SAMPLED_POSTERIOR),
                   "posterior");
    zi_json_expect(&reader, !fit->quantiles == !zi_fit_is_posterior(fit), "quantiles");
    return reader.status;
}

zic_status zi_fit_from_document(json_t *document, zic_fit **fit, zic_error **error)
{
    zic_status status;
    zic_fit *self = NULL;
    zic_spec spec = zi_spec_default(ZIC_FAMILY_POISSON, ZIC_ZEROS_NONE);
    ZI_TRY(zi_fit_create(&spec, NULL, &self, error));
    ZI_TRY(read_fit(document, self, error));
    *fit = self;
    self = NULL;
out:
    zic_fit_free(self);
    return status;
}
