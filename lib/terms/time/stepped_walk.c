/* rw1(t) as the second factor of a product. The field at the first time is one draw of the first
 * factor, and each step adds another, with a variance in proportion to its gap. That of the median
 * gap is 1. Unlike rw1 alone it needs no constraint, of which a product would need one at each
 * place.
 */
#include "terms/time/times.h"

#include <math.h>

typedef struct {
    zi_times times;
    double step;
} stepped_walk;

static zic_status build(zi_term *term, zi_pool *pool, int32_t part, zi_times times,
                        zic_error **error)
{
    stepped_walk self = {times, zi_times_median_gap(&times, pool)};
    term->data = zi_pool_copy(pool, &self, 1, sizeof self);
    term->pattern = zi_times_band(pool, &times, 1);
    zi_field_declare(term, pool, part, 1, &ZI_FIELD_SD);
    return ZI_POOL_STATUS(pool, error);
}

static zic_status create(zi_term *term, zi_pool *pool, const zi_latent_statement *statement,
                         const zic_design *design, zic_error **error)
{
    zi_times times;
    ZI_CHECK(zi_times_create(&times, term, pool, statement, design, 2, error));
    return build(term, pool, statement->effects[0].part, times, error);
}

static zic_status load(zi_term *term, zi_pool *pool, const json_t *saved, zic_error **error)
{
    zi_times times;
    int32_t part;
    ZI_CHECK(zi_times_load(&times, &part, pool, saved, 2, error));
    if (times.groups)
        return ZI_FAIL(error, ZIC_ERROR_DATA, "the saved term %s cannot have groups", term->label);
    return build(term, pool, part, times, error);
}

/* u' Q u = u_0^2 + sum (u_{k+1} - u_k)^2 / g_k, for gaps of g steps. */
static zic_status precision(const zi_term *term, const double *hyper, bool slopes, zi_precision *q,
                            zic_error **error)
{
    const stepped_walk *self = term->data;
    int64_t count = self->times.count;
    q->values[0] = 1;
    q->log_det = 0;
    for (int64_t k = 0; k + 1 < count; k++) {
        double weight = self->step / (self->times.at[k + 1] - self->times.at[k]);
        q->values[2 * k] += weight;
        q->values[2 * k + 1] = -weight;
        q->values[2 * k + 2] = weight;
        q->log_det += log(weight);
    }
    zi_field_scale(term, hyper, slopes, 2 * count - 1, count, q);
    return ZIC_OK;
}

/* A Brownian bridge between fitted times, and further steps beyond either end. */
static double bridge(const zi_term *term, const double *hyper, double t, int32_t *index,
                     double *weight)
{
    const stepped_walk *self = term->data;
    double a = (t - self->times.at[index[0]]) / self->step;
    double b = (self->times.at[index[1]] - t) / self->step;
    weight[1] = fmin(fmax(a / (a + b), 0), 1);
    weight[0] = 1 - weight[1];
    return a < 0 || b < 0 ? -fmin(a, b) : a * b / (a + b);
}

static zic_status map_rows(const zi_term *term, const zi_latent_statement *statement,
                           const zic_design *design, const double *hyper, bool all_new,
                           zi_pool *pool, zi_map *map, zic_error **error)
{
    return zi_times_map(term, statement, design, hyper, all_new, 2, bridge, pool, map, error);
}

const zi_term_kind zi_stepped_walk_kind = {
    .name = "stepped walk",
    .field = &(const zi_field_kind){-1, .as_second_factor = &zi_stepped_walk_kind,
                                    .levels_at = zi_times_levels_at},
    ZI_TIME_METHODS,
    .create = create,
    .precision = precision,
    .map = map_rows,
    .save = zi_times_save,
    .load = load,
};
