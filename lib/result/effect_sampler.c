/* Draws latent effects for a design's rows. */
#include "linalg/factor.h"
#include "result/row_effects.h"
#include "terms/unseen.h"

struct zi_effect_sampler {
    const zi_terms *terms;
    zi_map map;
    int64_t rows;
    zi_factor **priors; /* by term; NULL where the given effects stay */
    zi_unseen *unseen;
    double *u, *normals, *work;
};

zic_status zi_effect_sampler_new(zi_pool *pool, const zic_fit *fit, const zic_design *design,
                                 const double *hyper, const zi_mapping *mappings,
                                 zi_effect_sampler **sampler, zic_error **error)
{
    const zi_terms *terms = &fit->latent->terms;
    zi_effect_sampler *self = *sampler = ZI_NEW(pool, zi_effect_sampler, 1);
    zi_mapping *onto_effects = ZI_NEW(pool, zi_mapping, terms->count);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    *self = (zi_effect_sampler){.terms = terms,
                                .rows = design->rows,
                                .priors = ZI_NEW(pool, zi_factor *, terms->count),
                                .u = ZI_NEW(pool, double, terms->size),
                                .work = ZI_NEW(pool, double, 2 * terms->size)};
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    hyper = hyper ? hyper : fit->latent->hyper;
    /* A new field is drawn whole at the fitted sites, which keeps the correlations between rows. */
    for (int64_t t = 0; t < terms->count; t++) {
        onto_effects[t] = mappings[t] == ZI_MAP_OMITTED ? ZI_MAP_OMITTED : ZI_MAP_FITTED;
        if (mappings[t] == ZI_MAP_NEW)
            ZI_CHECK(zi_term_factorise(&terms->terms[t], hyper + terms->first_hyper[t], pool,
                                       &self->priors[t], error));
    }
    ZI_CHECK(zi_terms_map(terms, design, hyper, onto_effects, pool, &self->map, error));
    self->normals = ZI_NEW(pool, double, self->map.unseen_size);
    return zi_unseen_new(pool, &self->map, &self->unseen, error);
}

void zi_effect_sampler_draw(zi_effect_sampler *sampler, const double *effects, zi_random *random,
                            double *const predictors[ZI_DESIGN_PARTS])
{
    const zi_terms *terms = sampler->terms;
    const zi_map *map = &sampler->map;
    zi_copy(sampler->u, effects, terms->size);
    for (int64_t t = 0; t < terms->count; t++) {
        if (sampler->priors[t] == NULL)
            continue;
        for (int64_t e = terms->first_effect[t]; e < terms->first_effect[t + 1]; e++)
            sampler->u[e] = zi_random_normal(random);
        zi_factor_apply_root(sampler->priors[t], 'N', sampler->u + terms->first_effect[t],
                             sampler->work);
    }
    for (int64_t e = 0; e < map->unseen_size; e++)
        sampler->normals[e] = zi_random_normal(random);
    for (const zi_z_column *z = map->columns; z < map->columns + map->column_count; z++)
        for (int64_t row = 0; row < sampler->rows; row++)
            if (z->index[row] >= 0)
                predictors[z->predictor][row] +=
                    zi_z_column_value(z, row) * sampler->u[z->index[row]];
    zi_unseen_add_values(sampler->unseen, sampler->normals, sampler->rows, predictors);
}
