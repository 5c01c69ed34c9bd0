#include "terms/term.h"

#include "base/json.h"
#include "terms/field.h"

#include <math.h>

/* Working coordinates at which a proportion is within 3e-5 of 1, and an autocorrelation within
 * 6e-5. Beyond them Q is so nearly singular that rounding hides the gradient. */
static const double proportion_limit = 10.5, autocorrelation_limit = 5.25;

/* A range of exp(4) times its start is eleven diameters of the places: the field is then a plane.
 */
static const double range_limit = 4, most_range_share = 0.99;

zic_status zi_term_create(zi_term *term, zi_pool *pool, const zi_latent_statement *statement,
                          const zic_design *design, int coordinates, zic_error **error)
{
    *term = (zi_term){.kind = zi_statement_kind(statement),
                      .label = zi_pool_string(pool, statement->label),
                      .coordinates = coordinates};
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    if (term->kind == NULL)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED, "`%s` is not a known kind of latent term",
                       statement->label);
    if (statement->effect_count == 0)
        return ZI_FAIL(error, ZIC_ERROR_ARGUMENT, "the latent term `%s` has no effects",
                       statement->label);
    term->stated = term->kind;
    ZI_CHECK(term->kind->create(term, pool, statement, design, error));
    if (term->kind->field && statement->effects->values.data)
        ZI_CHECK(zi_field_make_slope(term, pool, statement->effects, design, error));
    return ZI_POOL_STATUS(pool, error);
}

zic_status zi_term_map(const zi_term *term, const zi_latent_statement *statement,
                       const zic_design *design, const double *hyper, bool all_new, zi_pool *pool,
                       zi_map *map, zic_error **error)
{
    ZI_CHECK(term->kind->map(term, statement, design, hyper, all_new, pool, map, error));
    if (term->slope_size > 0)
        zi_field_weigh_map(map, statement->effects->values, design->rows, pool);
    return ZI_POOL_STATUS(pool, error);
}

json_t *zi_term_save(const zi_term *term)
{
    json_t *saved = json_object();
    zi_json_set(&saved, "kind", json_string(term->stated->name));
    zi_json_set(&saved, "label", json_string(term->label));
    zi_json_set(&saved, "coordinates", json_integer(term->coordinates));
    if (term->slope_size > 0)
        zi_json_set(&saved, "slope_size", zi_json_number(term->slope_size));
    zi_json_set(&saved, "state", term->kind->save(term));
    return saved;
}

zic_status zi_term_load(zi_term *term, zi_pool *pool, const json_t *saved, zic_error **error)
{
    zi_json_reader reader = {pool, error};
    const char *name = zi_json_read_string(&reader, saved, "kind");
    *term = (zi_term){.kind = name ? zi_term_kind_find(name) : NULL};
    zi_json_expect(&reader, term->kind != NULL, "kind");
    term->label = zi_json_read_string(&reader, saved, "label");
    term->coordinates =
        (int)zi_json_read_integer(&reader, saved, "coordinates", ZI_FOR_POSTERIOR, ZI_FOR_MAXIMUM);
    const json_t *state = zi_json_read_member(&reader, saved, "state", JSON_OBJECT);
    if (reader.status != ZIC_OK || term->kind == NULL)
        return reader.status;
    term->stated = term->kind;
    ZI_CHECK(term->kind->load(term, pool, state, error));
    if (json_object_get(saved, "slope_size")) {
        double size = zi_json_read_number(&reader, saved, "slope_size");
        if (!zi_json_expect(&reader, term->kind->field && size > 0 && isfinite(size), "slope_size"))
            return reader.status;
        zi_field_set_slope_size(term, pool, size);
    }
    return ZI_POOL_STATUS(pool, error);
}

zic_status zi_precision_init(zi_precision *q, zi_pool *pool, const zi_term *term, zic_error **error)
{
    int64_t entries = zi_pattern_entries(&term->pattern);
    *q = (zi_precision){.values = ZI_NEW(pool, double, entries),
                        .slopes = ZI_NEW(pool, double, entries * term->hyper_count),
                        .log_det = NAN,
                        .log_det_slopes = ZI_NEW(pool, double, term->hyper_count)};
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    if (term->kind->new_work)
        ZI_CHECK(term->kind->new_work(term, pool, &q->work, error));
    return ZI_POOL_STATUS(pool, error);
}

double zi_hyper_natural(int role, double working)
{
    return role == ZI_HYPER_SD || role == ZI_HYPER_RANGE ? exp(working)
           : role == ZI_HYPER_PROPORTION                 ? 1 / (1 + exp(-working))
           : role == ZI_HYPER_REAL                       ? working
                                                         : tanh(working);
}

double zi_hyper_working(int role, double natural)
{
    return role == ZI_HYPER_SD || role == ZI_HYPER_RANGE ? log(natural)
           : role == ZI_HYPER_PROPORTION                 ? log(natural / (1 - natural))
           : role == ZI_HYPER_REAL                       ? natural
                                                         : atanh(natural);
}

void zi_term_natural(const zi_term *term, const double *hyper, double *natural)
{
    if (term->kind->natural) {
        term->kind->natural(term, hyper, natural);
        return;
    }
    for (int64_t j = 0; j < term->hyper_count; j++)
        natural[j] = zi_hyper_natural(term->hypers[j].role, hyper[j]);
}

double zi_hyper_limit_share(const zi_hyper *hyper, double working)
{
    switch (hyper->role) {
    case ZI_HYPER_PROPORTION:
        return working / fmax(proportion_limit, hyper->limit);
    case ZI_HYPER_AUTOCORRELATION:
        return fabs(working) / fmax(autocorrelation_limit, hyper->limit);
    case ZI_HYPER_RANGE:
        return fmin((working - hyper->start) / range_limit, most_range_share);
    default:
        return 0;
    }
}
