/* icar(area): the intrinsic conditional autoregression Q = R / sd^2, where R is D - A scaled in
 * each component, and an island is independent (Freni-Sterrantino, Ventrucci and Rue 2018). */
#include "terms/areas/areas.h"

typedef struct {
    zi_graph graph;
    zi_intrinsic intrinsic;
} icar;

static zic_status build(zi_term *term, zi_pool *pool, int32_t part, zi_graph graph,
                        zic_error **error)
{
    icar *self = ZI_NEW(pool, icar, 1);
    zi_field_declare(term, pool, part, 1, &ZI_FIELD_SD);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    self->graph = graph;
    term->data = self;
    term->pattern = graph.pattern;
    return zi_areas_intrinsic(term, pool, &graph, &self->intrinsic, error);
}

static zic_status precision(const zi_term *term, const double *hyper, bool slopes, zi_precision *q,
                            zic_error **error)
{
    if (zi_field_rejects(term, hyper, q))
        return ZIC_OK;
    const icar *self = term->data;
    int64_t entries = zi_pattern_entries(&term->pattern);
    zi_copy(q->values, self->intrinsic.values, entries);
    q->log_det = self->intrinsic.log_det;
    zi_field_scale(term, hyper, slopes, entries, term->pattern.size - term->constraints.count, q);
    return ZIC_OK;
}

static const zi_area_kind area_kind = {{ZIC_FIELD_ICAR}, build};

const zi_term_kind zi_icar_kind = {ZI_AREA_KIND("icar", area_kind), .precision = precision};
