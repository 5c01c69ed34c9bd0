#include "terms/field.h"

#include "base/json.h"
#include "linalg/factor.h"

#include <math.h>
#include <zicount/spec.h>

void zi_field_declare(zi_term *term, zi_pool *pool, int32_t part, int64_t count,
                      const zi_field_hyper *hypers)
{
    zi_hyper *declared = ZI_NEW(pool, zi_hyper, count);
    for (int64_t k = 0; declared && k < count; k++)
        declared[k] =
            (zi_hyper){.name = zi_pool_format(pool, "%s(%s: %s)", hypers[k].word, term->label,
                                              zic_choice_name(ZIC_CHOICE_PART, part)),
                       .role = hypers[k].role,
                       .part = part,
                       .start = hypers[k].start,
                       .scale = hypers[k].scale,
                       .has_distance = hypers[k].has_distance};
    term->hyper_count = count;
    term->hypers = declared;
}

bool zi_field_rejects(const zi_term *term, const double *hyper, zi_precision *q)
{
    bool within = true;
    for (int64_t k = 0; k < term->hyper_count; k++)
        within = within && fabs(hyper[k] - term->hypers[k].start) < 30;
    if (!within)
        q->log_det = NAN;
    return !within;
}

void zi_field_scale(const zi_term *term, const double *hyper, bool slopes, int64_t entries,
                    int64_t rank, zi_precision *q)
{
    double precision = exp(-2 * hyper[0]);
    for (int64_t e = 0; e < entries; e++)
        q->values[e] *= precision;
    q->log_det -= 2 * (double)rank * hyper[0];
    if (!slopes)
        return;
    int64_t stride = zi_pattern_entries(&term->pattern);
    for (int64_t e = 0; e < stride; e++)
        q->slopes[e] = e < entries ? -2 * q->values[e] : 0;
    for (int64_t k = 1; k < term->hyper_count; k++)
        for (int64_t e = 0; e < entries; e++)
            q->slopes[k * stride + e] *= precision;
    q->log_det_slopes[0] = -2 * (double)rank;
}

zic_status zi_sites_allocate(zi_sites *sites, zi_pool *pool, int64_t count, int64_t width,
                             zic_error **error)
{
    sites->count = count;
    sites->width = width;
    sites->index = ZI_NEW(pool, int32_t, count * width);
    sites->weight = ZI_NEW(pool, double, count *width);
    sites->variance = ZI_NEW(pool, double, count);
    return ZI_POOL_STATUS(pool, error);
}

zic_status zi_sites_of_levels(zi_sites *sites, zi_pool *pool, const zic_design *design,
                              const zi_levels *levels, int64_t width, zic_error **error)
{
    sites->of_row = ZI_NEW_RAW(pool, int32_t, design->rows);
    ZI_CHECK(zi_sites_allocate(sites, pool, levels->count, width, error));
    for (int64_t i = 0; i < design->rows; i++)
        sites->of_row[i] = design->incomplete && design->incomplete[i] ? -1 : levels->codes[i];
    return ZIC_OK;
}

/* variance[k] += w' Q^-1 w, for the weights w of site k. */
static zic_status add_prior_variance(const zi_sites *sites, const zi_term *term,
                                     const double *hyper, zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    zi_factor *factor;
    double *covariance = ZI_NEW(&pool, double, zi_pattern_entries(&term->pattern));
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    ZI_TRY(zi_term_factorise(term, hyper, &pool, &factor, error));
    ZI_TRY(zi_factor_select_inverse(factor, covariance, error));
    for (int64_t k = 0; k < sites->count; k++)
        for (int64_t a = k * sites->width; a < (k + 1) * sites->width; a++)
            for (int64_t b = k * sites->width; b < (k + 1) * sites->width; b++) {
                int32_t entry = zi_pattern_find(&term->pattern, sites->index[a], sites->index[b]);
                if (entry >= 0)
                    sites->variance[k] += sites->weight[a] * sites->weight[b] * covariance[entry];
            }
out:
    zi_pool_free(&pool);
    return status;
}

static zi_z_column z_column_of(const zi_sites *sites, int32_t part, int64_t rows, int64_t column,
                               zi_pool *pool)
{
    bool ones = true;
    for (int64_t k = 0; k < sites->count; k++)
        ones = ones && sites->weight[k * sites->width + column] == 1;
    int32_t *index = ZI_NEW_RAW(pool, int32_t, rows);
    double *value = ones ? NULL : ZI_NEW_RAW(pool, double, rows);
    for (int64_t i = 0; i < rows && !pool->failed; i++) {
        int64_t at = sites->of_row[i] * sites->width + column;
        index[i] = sites->of_row[i] < 0 ? -1 : sites->index[at];
        if (value)
            value[i] = sites->of_row[i] < 0 ? 0 : sites->weight[at];
    }
    return (zi_z_column){part, index, value};
}

static void add_unseen(const zi_sites *sites, int32_t part, int64_t rows, zi_pool *pool,
                       zi_map *map)
{
    bool any = false;
    for (int64_t k = 0; k < sites->count; k++)
        any = any || sites->variance[k] > 0;
    if (!any)
        return;
    double *sd = ZI_NEW_RAW(pool, double, rows);
    map->unseen = ZI_NEW(pool, zi_z_column, 1);
    if (pool->failed)
        return;
    for (int64_t i = 0; i < rows; i++)
        sd[i] = sites->of_row[i] < 0 ? 0 : sqrt(fmax(sites->variance[sites->of_row[i]], 0));
    *map->unseen = (zi_z_column){part, sites->of_row, sd};
    map->unseen_count = 1;
    map->unseen_size = sites->count;
}

zic_status zi_sites_map(const zi_sites *sites, const zi_term *term, int64_t rows,
                        const double *hyper, bool all_new, zi_pool *pool, zi_map *map,
                        zic_error **error)
{
    *map = (zi_map){.column_count = all_new ? 0 : sites->width};
    if (all_new && sites->width > 0)
        ZI_CHECK(add_prior_variance(sites, term, hyper, error));
    map->columns = ZI_NEW(pool, zi_z_column, map->column_count);
    for (int64_t j = 0; j < map->column_count && !pool->failed; j++)
        map->columns[j] = z_column_of(sites, zi_field_part(term), rows, j, pool);
    add_unseen(sites, zi_field_part(term), rows, pool, map);
    return ZI_POOL_STATUS(pool, error);
}

json_t *zi_field_save(const zi_term *term, json_t *saved)
{
    zi_json_set(&saved, "part", json_integer(zi_field_part(term)));
    return saved;
}

zic_status zi_field_load_part(const json_t *saved, int32_t *part, zic_error **error)
{
    zi_json_reader reader = {&(zi_pool){0}, error};
    *part = (int32_t)zi_json_read_integer(&reader, saved, "part", 0, ZI_DESIGN_PARTS - 1);
    return reader.status;
}
