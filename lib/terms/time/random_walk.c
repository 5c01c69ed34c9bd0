/* rw1(t) and rw2(t): random walks of the first and second order on times with any gaps (Lindgren
 * and Rue 2008), scaled so that the standard deviation is a typical value's.
 *
 * The effects sum to zero. Those of rw2 have no linear trend either: that is one more effect, with
 * a wide prior of its own, so that a standard deviation of 0 leaves a straight line. */
#include "terms/intrinsic.h"
#include "terms/time/times.h"

#include <math.h>

/* The prior standard deviation of the trend's rise from the first time to the last. */
static const double TREND_SD = 10;

typedef struct {
    zi_times times;
    int32_t order;
    double centre, span; /* time is measured in spans, from the mean time */
    zi_intrinsic intrinsic;
} walk;

static double position(const walk *self, double t)
{
    return (t - self->centre) / self->span;
}

/* Adds the square of the difference that starts at time k, over its variance. */
static void add_difference(const walk *self, const zi_pattern *band, int32_t k, double *structure)
{
    const double *at = self->times.at + k;
    double first = (at[1] - at[0]) / self->span, variance = first, c[3] = {-1, 1};
    if (self->order == 2) {
        double second = (at[2] - at[1]) / self->span;
        c[0] = 1 / first;
        c[1] = -1 / first - 1 / second;
        c[2] = 1 / second;
        variance = (first + second) / 2;
    }
    for (int j = 0; j <= self->order; j++)
        for (int i = j; i <= self->order; i++)
            structure[band->start[k + j] + i - j] += c[i] * c[j] / variance;
}

static zic_status build(zi_term *term, zi_pool *pool, int32_t part, zi_times times,
                        zic_error **error)
{
    int32_t n = times.count, order = term->kind->field->code == ZIC_FIELD_RW2 ? 2 : 1;
    walk *self = ZI_NEW(pool, walk, 1);
    zi_pattern band = zi_times_band(pool, n, order);
    double *structure = ZI_NEW(pool, double, (int64_t)n *(order + 1));
    int32_t *start = ZI_NEW(pool, int32_t, 3), *index = ZI_NEW(pool, int32_t, 2 * (int64_t)n);
    double *value = ZI_NEW(pool, double, 2 * (int64_t)n);
    zi_field_declare(term, pool, part, 1, &ZI_FIELD_SD);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    *self = (walk){times, order, .span = times.at[n - 1] - times.at[0]};
    for (int32_t k = 0; k < n; k++)
        self->centre += times.at[k] / n;
    for (int32_t k = 0; k < n; k++) {
        index[k] = index[n + k] = k;
        value[k] = 1;
        value[n + k] = position(self, times.at[k]);
    }
    start[1] = n;
    start[2] = 2 * n;
    for (int32_t k = 0; k + order < n; k++)
        add_difference(self, &band, k, structure);
    term->data = self;
    term->constraints = (zi_constraints){order, start, index, value};
    term->pattern = zi_pattern_extended(pool, &band, order - 1);
    return zi_intrinsic_init(&self->intrinsic, pool, term->label, &band, structure,
                             &term->constraints, NULL, 1, error);
}

static zic_status precision(const zi_term *term, const double *hyper, bool slopes, zi_precision *q,
                            zic_error **error)
{
    if (zi_field_rejects(term, hyper, q))
        return ZIC_OK;
    const walk *self = term->data;
    int64_t entries = term->pattern.start[self->times.count];
    zi_copy(q->values, self->intrinsic.values, entries);
    q->log_det = self->intrinsic.log_det;
    if (self->order == 2) {
        q->values[entries] = 1 / (TREND_SD * TREND_SD);
        q->log_det += log(q->values[entries]);
    }
    zi_field_scale(term, hyper, slopes, entries, self->times.count - self->order, q);
    return ZIC_OK;
}

/* Between fitted times both walks follow the chord. Beyond them rw1 stays level and rw2 goes on
 * along the last chord, with the variance of further steps like the last. */
static double bridge(const zi_term *term, const double *hyper, double t, int32_t *index,
                     double *weight)
{
    const walk *self = term->data;
    double a = (t - self->times.at[index[0]]) / self->span;
    double b = (self->times.at[index[1]] - t) / self->span;
    double gap = a + b, beyond = fmax(-fmin(a, b), 0), variance;
    weight[0] = b / gap;
    weight[1] = a / gap;
    if (self->order == 2) {
        index[2] = self->times.count;
        weight[2] = position(self, t);
        variance = beyond > 0 ? beyond * (beyond + gap) * (2 * beyond + gap) / 6
                              : a * a * b * b / (3 * gap);
    } else if (beyond > 0) {
        weight[0] = a < 0;
        weight[1] = b < 0;
        variance = beyond;
    } else {
        variance = a * b / gap;
    }
    return variance / self->intrinsic.scale[0];
}

static int32_t least_times(const zi_term *term)
{
    return term->kind->field->code == ZIC_FIELD_RW2 ? 4 : 2;
}

static zic_status create(zi_term *term, zi_pool *pool, const zi_latent_statement *statement,
                         const zic_design *design, zic_error **error)
{
    return zi_times_create(term, pool, statement, least_times(term), build, error);
}

static zic_status load(zi_term *term, zi_pool *pool, const json_t *saved, zic_error **error)
{
    return zi_times_load(term, pool, saved, least_times(term), build, error);
}

static zic_status map_rows(const zi_term *term, const zi_latent_statement *statement,
                           const zic_design *design, const double *hyper, bool all_new,
                           zi_pool *pool, zi_map *map, zic_error **error)
{
    const walk *self = term->data;
    return zi_times_map(term, statement, design, hyper, all_new, self->order + 1, bridge, pool, map,
                        error);
}

#define WALK_METHODS                                                                               \
    .syntax = &zi_time_syntax, .create = create, .precision = precision, .map = map_rows,          \
    .load = load

const zi_term_kind zi_rw1_kind = {ZI_TIME_KIND("rw1", ZIC_FIELD_RW1), WALK_METHODS};
const zi_term_kind zi_rw2_kind = {ZI_TIME_KIND("rw2", ZIC_FIELD_RW2), WALK_METHODS};
