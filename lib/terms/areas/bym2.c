/* bym2(area): a scaled intrinsic field with the share `mix` of the variance sd^2, plus independent
 * effects with the rest (Riebler, Sorbye, Simpson and Rue 2016). They are two layers of effects,
 * which keeps Q well conditioned as the share nears 0 or 1. */
#include "linalg/factor.h"
#include "terms/areas/areas.h"

#include <math.h>

typedef struct {
    zi_graph graph;
    zi_intrinsic intrinsic;
} bym2;

static zic_status build(zi_term *term, zi_pool *pool, int32_t part, zi_graph graph,
                        zic_error **error)
{
    bym2 *self = ZI_NEW(pool, bym2, 1);
    zi_field_declare(
        term, pool, part, 2,
        (zi_field_hyper[]){ZI_FIELD_SD,
                           {"mix", ZI_HYPER_PROPORTION, .has_distance = true, .scale = 0.5}});
    term->pattern = zi_pattern_extended(pool, &graph.pattern, graph.pattern.size);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    self->graph = graph;
    term->data = self;
    term->combined = true;
    return zi_areas_intrinsic(term, pool, &graph, &self->intrinsic, error);
}

static zic_status precision(const zi_term *term, const double *hyper, bool slopes, zi_precision *q,
                            zic_error **error)
{
    if (zi_field_rejects(term, hyper, q))
        return ZIC_OK;
    const bym2 *self = term->data;
    int32_t areas = self->graph.pattern.size, rank = areas - term->constraints.count;
    int64_t structured = term->pattern.start[areas], entries = structured + areas;
    double odds = exp(hyper[1]), mix = odds / (1 + odds), rest = 1 / (1 + odds);
    for (int64_t e = 0; e < entries; e++) {
        q->values[e] = e < structured ? self->intrinsic.values[e] / mix : 1 / rest;
        q->slopes[entries + e] = q->values[e] * (e < structured ? -rest : mix);
    }
    q->log_det = self->intrinsic.log_det - rank * log(mix) - areas * log(rest);
    q->log_det_slopes[1] = areas * mix - rank * rest;
    zi_field_scale(term, hyper, slopes, entries, rank + areas, q);
    return ZIC_OK;
}

/* Users see the sum of the two layers, and then the independent one. */
static void combine(const zi_term *term, int32_t effect, zi_combination *combination)
{
    int32_t areas = term->pattern.size / 2;
    *combination = (zi_combination){1 + (effect < areas), {effect, effect + areas}, {1, 1}};
}

typedef struct {
    const bym2 *term;
    zi_factor *factor;
    double *values;
    double rank, trace; /* of the intrinsic field's covariance */
} divergence;

/* From mix = 0. With v = 1 - mix + mix / l for each eigenvalue l of the intrinsic precision, d^2
 * sums v - 1 - log v. The components' means are left out: their v vanishes as mix nears 1, so
 * slowly on the scale of d that much of the prior would lie within rounding of 1. */
static zic_status squared_distance(void *context, double t, double *square, zic_error **error)
{
    const divergence *self = context;
    const zi_pattern *pattern = &self->term->graph.pattern;
    const zi_intrinsic *intrinsic = &self->term->intrinsic;
    double odds = exp(t);
    bool definite;
    zi_copy(self->values, intrinsic->values, zi_pattern_entries(pattern));
    for (int32_t j = 0; j < pattern->size; j++)
        self->values[pattern->start[j]] += odds;
    ZI_CHECK(zi_factor_update(self->factor, self->values, &definite, error));
    *square = definite ? odds / (1 + odds) * (self->trace - self->rank) + self->rank * log1p(odds) +
                             intrinsic->log_det - zi_factor_log_det(self->factor)
                       : NAN;
    return ZIC_OK;
}

static zic_status distance(const zi_term *term, zi_distance_table *table, zic_error **error)
{
    zic_status status;
    zi_pool scratch = {0};
    const bym2 *self = term->data;
    const zi_pattern *pattern = &self->graph.pattern;
    divergence context = {self, .values = ZI_NEW(&scratch, double, zi_pattern_entries(pattern)),
                          .rank = pattern->size - term->constraints.count,
                          .trace = self->intrinsic.total_variance};
    ZI_TRY(ZI_POOL_STATUS(&scratch, error));
    ZI_TRY(zi_factor_new(&scratch, pattern, &term->constraints, NULL, &context.factor, error));
    ZI_TRY(zi_distance_tabulate(table, pattern->size,
                                context.trace - context.rank + self->intrinsic.log_det,
                                squared_distance, &context, error));
out:
    zi_pool_free(&scratch);
    return status;
}

static const zi_area_kind area_kind = {{ZIC_FIELD_BYM2}, build};

const zi_term_kind zi_bym2_kind = {ZI_AREA_KIND("bym2", area_kind), .precision = precision,
                                   .distance = distance, .combine = combine};
