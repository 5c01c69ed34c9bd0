#include "terms/field.h"

#include "base/json.h"
#include "linalg/factor.h"

#include <math.h>
#include <stdlib.h>
#include <zicount/spec.h>

/* Further than this from its start, a working coordinate overflows the products that make up Q. */
static const double farthest_working = 30;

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
                       .prior = hypers[k].prior,
                       .limit = hypers[k].limit,
                       .scan = hypers[k].scan,
                       .has_distance = hypers[k].has_distance};
    term->hyper_count = count;
    term->hypers = declared;
}

bool zi_field_rejects(const zi_term *term, const double *hyper, zi_precision *q)
{
    bool within = true;
    for (int64_t k = 0; k < term->hyper_count; k++)
        within = within && fabs(hyper[k] - term->hypers[k].start) < farthest_working;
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
    sites->shared = sites->previous = NULL;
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

typedef struct {
    int64_t key, row;
} keyed_row;

static int compare_keys(const void *left, const void *right)
{
    const keyed_row *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

zic_status zi_sites_of_pairs(zi_sites *sites, zi_pool *pool, int64_t rows, const int32_t *major,
                             const int32_t *minor, int64_t **example, zic_error **error)
{
    zic_status status;
    zi_pool scratch = {0};
    keyed_row *keyed = ZI_NEW_RAW(&scratch, keyed_row, rows);
    *sites = (zi_sites){.of_row = ZI_NEW_RAW(pool, int32_t, rows)};
    *example = ZI_NEW_RAW(pool, int64_t, rows);
    ZI_TRY(ZI_POOL_STATUS(&scratch, error));
    ZI_TRY(ZI_POOL_STATUS(pool, error));
    int64_t complete = 0;
    for (int64_t i = 0; i < rows; i++) {
        sites->of_row[i] = -1;
        if (major[i] >= 0 && minor[i] >= 0)
            keyed[complete++] = (keyed_row){(int64_t)major[i] * INT32_MAX + minor[i], i};
    }
    qsort(keyed, (size_t)complete, sizeof *keyed, compare_keys);
    for (int64_t k = 0; k < complete; k++) {
        if (k == 0 || keyed[k].key != keyed[k - 1].key)
            (*example)[sites->count++] = keyed[k].row;
        sites->of_row[keyed[k].row] = (int32_t)sites->count - 1;
    }
out:
    zi_pool_free(&scratch);
    return status;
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

/* A forecast's latest innovations are kept apart: at most so many, and so many for all the rows. */
enum {
    MOST_INNOVATIONS = 32,
    MOST_INNOVATION_CELLS = 1 << 22
};

static int64_t count_innovations(const zi_sites *sites, int64_t rows)
{
    int64_t most = zi_max(zi_min(MOST_INNOVATIONS, MOST_INNOVATION_CELLS / rows), 2), longest = 1;
    for (int32_t k = 0; k < sites->count; k++) {
        int64_t length = 1;
        for (int32_t j = sites->previous[k]; j >= 0 && length < most; j = sites->previous[j])
            length++;
        longest = zi_max(longest, length);
    }
    return longest;
}

/* Column c holds each site's loading on the innovation c sites before it. The last column takes all
 * the earlier ones, as one that the whole chain shares. */
static void add_innovations(const zi_sites *sites, int32_t part, int64_t rows, zi_pool *pool,
                            zi_map *map)
{
    int64_t width = count_innovations(sites, rows);
    int32_t *index = ZI_NEW_RAW(pool, int32_t, width * rows);
    double *loading = ZI_NEW(pool, double, width *rows);
    map->unseen = ZI_NEW(pool, zi_z_column, width);
    if (pool->failed)
        return;
    for (int64_t i = 0; i < rows; i++) {
        int32_t site = sites->of_row[i];
        double carried = 1;
        for (int64_t c = 0; c < width; c++) {
            index[c * rows + i] = site;
            if (site < 0)
                continue;
            int32_t before = c < width - 1 ? sites->previous[site] : -1;
            double carry = before < 0 ? 0 : sites->carry[site];
            double inherited = before < 0 ? 0 : carry * carry * sites->variance[before];
            loading[c * rows + i] = carried * sqrt(fmax(sites->variance[site] - inherited, 0));
            if (c == width - 1)
                index[c * rows + i] = sites->origin[site];
            carried *= carry;
            site = before;
        }
    }
    for (int64_t c = 0; c < width; c++)
        map->unseen[c] = (zi_z_column){part, index + c * rows, loading + c * rows};
    map->unseen_count = width;
    map->unseen_size = sites->count;
}

static void add_unseen(const zi_sites *sites, int32_t part, int64_t rows, zi_pool *pool,
                       zi_map *map)
{
    bool any = false;
    for (int64_t k = 0; k < sites->count; k++)
        any = any || sites->variance[k] > 0;
    if (!any)
        return;
    if (sites->previous) {
        add_innovations(sites, part, rows, pool, map);
        return;
    }
    double *sd = ZI_NEW_RAW(pool, double, rows);
    int32_t *index = sites->shared ? ZI_NEW_RAW(pool, int32_t, rows) : sites->of_row;
    map->unseen = ZI_NEW(pool, zi_z_column, 1);
    if (pool->failed)
        return;
    for (int64_t i = 0; i < rows; i++)
        sd[i] = sites->of_row[i] < 0 ? 0 : sqrt(fmax(sites->variance[sites->of_row[i]], 0));
    for (int64_t i = 0; sites->shared && i < rows; i++)
        index[i] = sites->of_row[i] < 0 ? -1 : sites->shared[sites->of_row[i]];
    *map->unseen = (zi_z_column){part, index, sd};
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

zi_pattern zi_pattern_extended(zi_pool *pool, const zi_pattern *pattern, int32_t extra)
{
    int32_t size = pattern->size, entries = zi_pattern_entries(pattern);
    int32_t *start = ZI_NEW(pool, int32_t, size + extra + 1);
    int32_t *row = ZI_NEW(pool, int32_t, entries + extra);
    if (pool->failed)
        return *pattern;
    memcpy(start, pattern->start, (size_t)(size + 1) * sizeof *start);
    memcpy(row, pattern->row, (size_t)entries * sizeof *row);
    for (int32_t k = 0; k < extra; k++) {
        row[entries + k] = size + k;
        start[size + k + 1] = entries + k + 1;
    }
    return (zi_pattern){size + extra, start, row};
}
