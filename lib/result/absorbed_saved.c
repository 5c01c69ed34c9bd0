/* A fit's absorbed effects as JSON, and back from a document that may be damaged. */
#include "linalg/incidence.h"
#include "result/absorbed.h"

static json_t *save_factors(const zi_absorbed *self)
{
    json_t *list = json_array();
    for (const zi_absorbed_factor *factor = self->factors;
         factor < self->factors + self->factor_count; factor++)
        zi_json_append(&list,
                       json_pack("{s:s, s:i, s:i, s:i}", "name", factor->name, "part", factor->part,
                                 "first", factor->first, "count", factor->count));
    return list;
}

json_t *zi_absorbed_save(const zic_fit *fit)
{
    const zi_absorbed *self = fit->absorbed;
    const zi_schur_matrix *h = &self->information;
    int32_t entries = h->start[h->size];
    json_t *saved = json_pack("{s:i, s:i, s:i, s:b}", "levels", self->size, "leading", h->leading,
                              "entries", entries, "corrected", self->corrected);
    zi_json_set(&saved, "factors", save_factors(self));
    zi_json_set(&saved, "states", zi_json_int32s(self->states, self->size));
    zi_json_set(&saved, "keys", zi_json_int32s(self->keys, self->size));
    zi_json_set(&saved, "effects", zi_json_numbers(self->effects, self->size));
    zi_json_set(&saved, "slopes", zi_json_numbers(self->slopes, self->size * fit->size));
    if (self->null_direction)
        zi_json_set(&saved, "null_direction", zi_json_numbers(self->null_direction, self->size));
    if (self->shares)
        zi_json_set(&saved, "shares", zi_json_numbers(self->shares, self->size));
    zi_json_set(&saved, "error_scale", zi_json_numbers(self->error_scale, ZI_DESIGN_PARTS));
    zi_json_set(&saved, "diagonal", zi_json_numbers(h->diagonal, h->size));
    zi_json_set(&saved, "starts", zi_json_int32s(h->start, h->size + 1));
    zi_json_set(&saved, "rows", zi_json_int32s(h->row, entries));
    zi_json_set(&saved, "values", zi_json_numbers(h->values, entries));
    return saved;
}

static void load_factors(zic_fit *fit, zi_absorbed *self, zi_json_reader *reader,
                         const json_t *saved)
{
    const json_t *list = zi_json_read_member(reader, saved, "factors", JSON_ARRAY);
    self->factor_count = (int64_t)json_array_size(list);
    self->factors = ZI_NEW(&fit->pool, zi_absorbed_factor, self->factor_count);
    int32_t places[ZI_DESIGN_PARTS] = {0};
    int64_t levels = 0;
    for (int64_t f = 0; f < self->factor_count && zi_json_expect(reader, true, "factors"); f++) {
        const json_t *own = json_array_get(list, (size_t)f);
        zi_absorbed_factor *factor = &self->factors[f];
        factor->part = (int32_t)zi_json_read_integer(reader, own, "part", 0, ZI_DESIGN_PARTS - 1);
        factor->place = places[factor->part]++;
        factor->first = (int32_t)zi_json_read_integer(reader, own, "first", 0, self->size);
        factor->count =
            (int32_t)zi_json_read_integer(reader, own, "count", 1, self->size - factor->first);
        const char *name = zi_json_read_string(reader, own, "name");
        zi_json_expect(reader, name && zi_absorbed_name(fit, name, factor), "factors");
        levels += factor->count;
    }
    zi_json_expect(reader, levels == self->size, "factors");
}

static void load_information(zi_schur_matrix *h, zi_json_reader *reader, const json_t *saved)
{
    int64_t entries = zi_json_read_integer(reader, saved, "entries", 0, INT32_MAX);
    h->leading = (int32_t)zi_json_read_integer(reader, saved, "leading", 1, h->size);
    h->diagonal = zi_json_read_numbers(reader, saved, "diagonal", h->size);
    h->start = zi_json_read_int32s(reader, saved, "starts", h->size + 1, 0, (int32_t)entries);
    h->row = zi_json_read_int32s(reader, saved, "rows", entries, h->leading, h->size - 1);
    h->values = zi_json_read_numbers(reader, saved, "values", entries);
    for (int32_t j = 0; reader->status == ZIC_OK && j < h->size; j++)
        zi_json_expect(reader, h->start[j] <= h->start[j + 1], "starts");
}

zic_status zi_absorbed_load(zic_fit *fit, const json_t *saved, zic_error **error)
{
    zi_json_reader reader = {&fit->pool, error};
    zi_absorbed *self = ZI_NEW(&fit->pool, zi_absorbed, 1);
    ZI_CHECK(ZI_POOL_STATUS(&fit->pool, error));
    zi_json_expect(&reader, fit->latent == NULL && fit->kind == ZIC_FIT_MAXIMUM, "absorbed");
    int32_t n = (int32_t)zi_json_read_integer(&reader, saved, "levels", 1, INT32_MAX - 1);
    self->size = self->information.size = n;
    self->corrected = zi_json_read_boolean(&reader, saved, "corrected");
    load_factors(fit, self, &reader, saved);
    self->states =
        zi_json_read_int32s(&reader, saved, "states", n, 1 - ZI_LEVEL_EMPTY, ZI_LEVEL_EMPTY);
    self->keys = zi_json_read_int32s(&reader, saved, "keys", n, 0, ZI_KEY_MODULUS - 1);
    self->effects = zi_json_read_numbers(&reader, saved, "effects", n);
    self->slopes = zi_json_read_numbers(&reader, saved, "slopes", n * fit->size);
    if (json_object_get(saved, "null_direction"))
        self->null_direction = zi_json_read_numbers(&reader, saved, "null_direction", n);
    if (json_object_get(saved, "shares"))
        self->shares = zi_json_read_numbers(&reader, saved, "shares", n);
    const double *scale = zi_json_read_numbers(&reader, saved, "error_scale", ZI_DESIGN_PARTS);
    if (scale)
        zi_copy(self->error_scale, scale, ZI_DESIGN_PARTS);
    load_information(&self->information, &reader, saved);
    ZI_CHECK(reader.status);
    fit->absorbed = self;
    return ZI_POOL_STATUS(&fit->pool, error);
}
