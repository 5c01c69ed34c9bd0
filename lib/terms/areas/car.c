/* car(area): the proper conditional autoregression Q = (D - rho A) / sd^2, with 0 < rho < 1.
 *
 * With s = (1 - rho) / rho and L = D^-1/2 (D - A) D^-1/2, D - rho A = rho D^1/2 (s I + L) D^1/2. */
#include "terms/areas/areas.h"
#include "terms/pencil.h"

#include <math.h>

/* Neighbours are strongly correlated only above this rho, so a search starts near it. */
static const double strong_rho = 0.9, starting_logit = 2;

typedef struct {
    zi_graph graph;
    const double *laplacian;
    double log_det_degrees;
    zi_pencil pencil;
} car;

static zic_status build(zi_term *term, zi_pool *pool, int32_t part, zi_graph graph,
                        zic_error **error)
{
    const zi_pattern *pattern = &graph.pattern;
    car *self = ZI_NEW(pool, car, 1);
    double *laplacian = zi_areas_laplacian(pool, &graph);
    double *normalised = ZI_NEW(pool, double, zi_pattern_entries(pattern));
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    *self = (car){graph, laplacian};
    for (int32_t j = 0; j < pattern->size; j++) {
        double degree = laplacian[pattern->start[j]];
        self->log_det_degrees += log(degree);
        for (int32_t k = pattern->start[j]; k < pattern->start[j + 1]; k++)
            normalised[k] =
                laplacian[k] / sqrt(degree * laplacian[pattern->start[pattern->row[k]]]);
    }
    term->data = self;
    term->pattern = *pattern;
    /* Given its neighbours, an area has the variance sd^2 / degree. */
    double unit = exp(self->log_det_degrees / (2.0 * pattern->size));
    zi_field_declare(term, pool, part, 2,
                     (zi_field_hyper[]){
                         {"sd", ZI_HYPER_SD, .start = log(unit) + ZI_FIELD_SD.start, .scale = unit},
                         {"rho", ZI_HYPER_PROPORTION, .has_distance = true, .start = starting_logit,
                          .scale = strong_rho}});
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    return zi_pencil_init(&self->pencil, pool, &self->graph.pattern, normalised, error);
}

static zic_status new_work(const zi_term *term, zi_pool *pool, void **work, zic_error **error)
{
    return zi_pencil_new_work(&((const car *)term->data)->pencil, pool, work, error);
}

static zic_status precision(const zi_term *term, const double *hyper, bool slopes, zi_precision *q,
                            zic_error **error)
{
    if (zi_field_rejects(term, hyper, q))
        return ZIC_OK;
    const car *self = term->data;
    const zi_pattern *pattern = &term->pattern;
    int64_t entries = zi_pattern_entries(pattern);
    double s = exp(-hyper[1]), rho = 1 / (1 + s), slope = 0;
    ZI_CHECK(
        zi_pencil_log_det(&self->pencil, q->work, s, &q->log_det, slopes ? &slope : NULL, error));
    q->log_det += self->log_det_degrees - pattern->size * log1p(s);
    q->log_det_slopes[1] = pattern->size * s * rho - slope;
    zi_fill(q->values, -rho, entries);
    zi_fill(q->slopes + entries, -s * rho * rho, entries);
    for (int32_t j = 0; j < pattern->size; j++) {
        q->values[pattern->start[j]] = self->laplacian[pattern->start[j]];
        q->slopes[entries + pattern->start[j]] = 0;
    }
    zi_field_scale(term, hyper, slopes, entries, pattern->size, q);
    return ZIC_OK;
}

typedef struct {
    const zi_pencil *pencil;
    void *work;
} divergence;

/* From rho = 0. With e = rho (s + l) for each eigenvalue l of L, d^2 sums 1 / e - 1 + log e. */
static zic_status squared_distance(void *context, double t, double *square, zic_error **error)
{
    const divergence *self = context;
    double s = exp(-t), log_det, slope = 0;
    ZI_CHECK(zi_pencil_log_det(self->pencil, self->work, s, &log_det, &slope, error));
    *square = slope * (1 + s) / s + log_det - self->pencil->pattern->size * (1 + log1p(s));
    return ZIC_OK;
}

static zic_status distance(const zi_term *term, zi_distance_table *table, zic_error **error)
{
    zic_status status;
    zi_pool scratch = {0};
    divergence context = {&((const car *)term->data)->pencil};
    ZI_TRY(new_work(term, &scratch, &context.work, error));
    ZI_TRY(zi_distance_tabulate(table, term->pattern.size, INFINITY, squared_distance, &context,
                                error));
out:
    zi_pool_free(&scratch);
    return status;
}

static const zi_area_kind area_kind = {{ZIC_FIELD_CAR}, build};

const zi_term_kind zi_car_kind = {ZI_AREA_KIND("car", area_kind), .new_work = new_work,
                                  .precision = precision, .distance = distance};
