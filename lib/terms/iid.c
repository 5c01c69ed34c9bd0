/* iid(g): the second factor of a product that gives each level of g an independent copy of the
 * first, as in matern(x, y):iid(year). */
#include "base/json.h"
#include "data/formula/term_syntax.h"
#include "data/levels.h"
#include "data/number.h"
#include "terms/field.h"

#include <math.h>

static zic_status read_levels(zi_frame *frame, const zi_node *const *arguments,
                              zi_latent_factor *factor)
{
    const zi_value *value;
    ZI_CHECK(zi_frame_value(frame, arguments[0], ZI_ROLE_LATENT, true, &value));
    factor->levels = value->levels;
    return ZIC_OK;
}

static zic_status refuse_alone(zi_frame *frame, const zi_expansion *part,
                               zi_latent_statement *statement)
{
    return ZI_FAIL(frame->error, ZIC_ERROR_FORMULA,
                   "`%s` has no field to replicate, as matern(x, y):iid(year) has; for an effect "
                   "of each group, write (1 | %s)",
                   statement->label, statement->factors[0].levels.name);
}

static const zi_term_syntax syntax = {
    {"groups"}, 1, .precedence = 2, .read = read_levels, .find_null_space = refuse_alone};

/* The term's data are its levels, without codes. */
static zic_status build(zi_term *term, zi_pool *pool, int32_t part, zi_levels levels,
                        zic_error **error)
{
    term->data = zi_pool_copy(pool, &levels, 1, sizeof levels);
    zi_field_declare(term, pool, part, 1, &ZI_FIELD_SD);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    return zi_pattern_from_pairs(&term->pattern, pool, levels.count, 0, NULL, NULL, NULL, error);
}

zi_levels zi_levels_labels(zi_pool *pool, const zi_levels *levels)
{
    const char **labels = ZI_NEW(pool, const char *, levels->count);
    for (int64_t k = 0; k < levels->count && !pool->failed; k++)
        labels[k] = zi_pool_string(pool, levels->labels[k]);
    return (zi_levels){"groups", levels->count, labels};
}

static zic_status create(zi_term *term, zi_pool *pool, const zi_latent_statement *statement,
                         const zic_design *design, zic_error **error)
{
    return build(term, pool, statement->effects[0].part,
                 zi_levels_labels(pool, &statement->factors[0].levels), error);
}

static json_t *save(const zi_term *term)
{
    const zi_levels *levels = term->data;
    return zi_field_save(term, json_pack("{s:I, s:o}", "count", (json_int_t)levels->count, "labels",
                                         zi_json_strings(levels->labels, levels->count)));
}

static zic_status load(zi_term *term, zi_pool *pool, const json_t *saved, zic_error **error)
{
    int32_t part;
    ZI_CHECK(zi_field_load_part(saved, &part, error));
    zi_json_reader reader = {pool, error};
    zi_levels levels = {term->label, zi_json_read_integer(&reader, saved, "count", 1, INT32_MAX)};
    levels.labels = zi_json_read_strings(&reader, saved, "labels", levels.count);
    ZI_CHECK(reader.status);
    return build(term, pool, part, levels, error);
}

static zic_status precision(const zi_term *term, const double *hyper, bool slopes, zi_precision *q,
                            zic_error **error)
{
    zi_fill(q->values, 1, term->pattern.size);
    q->log_det = 0;
    zi_field_scale(term, hyper, slopes, term->pattern.size, term->pattern.size, q);
    return ZIC_OK;
}

static zic_status map_rows(const zi_term *term, const zi_latent_statement *statement,
                           const zic_design *design, const double *hyper, bool all_new,
                           zi_pool *pool, zi_map *map, zic_error **error)
{
    const zi_levels *levels = &statement->factors[0].levels;
    zi_sites sites;
    ZI_CHECK(zi_sites_of_levels(&sites, pool, design, levels, 1, error));
    ZI_CHECK(zi_levels_match(term->data, levels, sites.index, error));
    for (int64_t k = 0; k < levels->count; k++) {
        bool fitted = sites.index[k] >= 0;
        sites.index[k] = fitted ? sites.index[k] : 0;
        sites.weight[k] = fitted;
        sites.variance[k] = fitted || hyper == NULL ? 0 : exp(2 * hyper[0]);
    }
    return zi_sites_map(&sites, term, design->rows, hyper, all_new, pool, map, error);
}

static void describe(const zi_term *term, int32_t effect, zi_pool *pool, const char **level,
                     const char **name, int32_t *part)
{
    *level = ((const zi_levels *)term->data)->labels[effect];
    *name = "field";
    *part = zi_field_part(term);
}

zi_levels zi_iid_levels_at(const zi_levels *fitted, double time, int64_t rows, zi_pool *pool)
{
    const char *label =
        isnan(time) ? fitted->labels[fitted->count - 1] : zi_number_label(pool, time);
    return (zi_levels){fitted->name, 1, zi_pool_copy(pool, (const void *)&label, 1, sizeof label),
                       .codes = ZI_NEW(pool, int32_t, rows)};
}

static zi_levels levels_at(const zi_term *term, double time, int64_t rows, zi_pool *pool)
{
    return zi_iid_levels_at(term->data, time, rows, pool);
}

const zi_term_kind zi_iid_kind = {
    .name = "iid",
    .syntax = &syntax,
    .field = &(const zi_field_kind){-1, .as_second_factor = &zi_iid_kind, .levels_at = levels_at},
    .create = create,
    .precision = precision,
    .map = map_rows,
    .describe = describe,
    .save = save,
    .load = load,
};
