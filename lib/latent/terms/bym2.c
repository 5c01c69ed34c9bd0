/* bym2(area): a scaled intrinsic field with the share `mix` of the variance sd^2, plus independent
 * effects with the rest (Riebler, Sorbye, Simpson and Rue 2016). They are two layers of effects,
 * which keeps Q well conditioned as the share nears 0 or 1. */
#include "latent/terms/areas.h"

#include <math.h>

typedef struct {
    zi_graph graph;
    zi_intrinsic intrinsic;
} bym2;

static zic_status build(zi_term *term, zi_pool *pool, int32_t part, zi_graph graph,
                        zic_error **error)
{
    bym2 *self = ZI_NEW(pool, bym2, 1);
    zi_field_declare(term, pool, part, 2,
                     (zi_field_hyper[]){ZI_FIELD_SD, {"mix", ZI_HYPER_PROPORTION, 0, 1}});
    term->pattern = zi_pattern_extended(pool, &graph.pattern, graph.pattern.size);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    self->graph = graph;
    term->data = self;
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

static zic_status create(zi_term *term, zi_pool *pool, const zi_latent_statement *statement,
                         const zic_design *design, zic_error **error)
{
    return zi_areas_create(term, pool, statement, design, build, error);
}

static zic_status load(zi_term *term, zi_pool *pool, const json_t *saved, zic_error **error)
{
    return zi_areas_load(term, pool, saved, build, error);
}

const zi_term_kind zi_bym2_kind = {.name = "bym2",
                                   .create = create,
                                   .precision = precision,
                                   .map = zi_areas_map,
                                   .describe = zi_areas_describe,
                                   .save = zi_areas_save,
                                   .load = load};
