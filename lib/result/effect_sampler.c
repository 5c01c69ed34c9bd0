/* Draws latent effects for a design's rows. */
#include "linalg/factor.h"
#include "result/fitted_latent.h"

struct zi_effect_sampler {
    const zi_terms *terms;
    zi_map map;
    int64_t rows;
    zi_factor **priors; /* by term; NULL where the fitted effects stay */
    double *u, *unseen, *work;
};

static zic_status factorise_priors(zi_effect_sampler *self, const double *hyper, zi_pool *pool,
                                   zic_error **error)
{
    const zi_terms *terms = self->terms;
    zi_precisions precisions;
    self->priors = ZI_NEW(pool, zi_factor *, terms->count);
    self->work = ZI_NEW(pool, double, 2 * terms->size);
    ZI_CHECK(zi_precisions_init(&precisions, pool, terms, error));
    ZI_CHECK(zi_precisions_update(&precisions, hyper, false, error));
    for (int64_t t = 0; t < terms->count; t++) {
        const zi_term *term = &terms->terms[t];
        bool definite;
        ZI_CHECK(zi_factor_new(pool, &term->pattern, &term->constraints, term->order,
                               &self->priors[t], error));
        ZI_CHECK(zi_factor_update(self->priors[t], precisions.q[t].values, &definite, error));
        if (!definite)
            return ZI_FAIL(error, ZIC_ERROR_NUMERIC,
                           "`%s` has no proper distribution to draw from at these estimates",
                           term->label);
    }
    return ZIC_OK;
}

zic_status zi_effect_sampler_new(zi_pool *pool, const zic_fit *fit, const zic_design *design,
                                 const double *hyper, const double *effects, bool all_new,
                                 zi_effect_sampler **sampler, zic_error **error)
{
    const zi_fitted_latent *latent = fit->latent;
    zi_effect_sampler *self = *sampler = ZI_NEW(pool, zi_effect_sampler, 1);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    *self = (zi_effect_sampler){.terms = &latent->terms, .rows = design->rows};
    hyper = hyper ? hyper : latent->hyper;
    ZI_CHECK(zi_terms_map(self->terms, design, hyper, false, pool, &self->map, error));
    self->u =
        zi_pool_copy(pool, effects ? effects : latent->mean, self->terms->size, sizeof(double));
    self->unseen = ZI_NEW(pool, double, self->map.unseen_size);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    return all_new ? factorise_priors(self, hyper, pool, error) : ZIC_OK;
}

static void add_links(const zi_z_column *links, int64_t count, int64_t rows, const double *u,
                      double *const predictors[ZI_DESIGN_PARTS])
{
    for (const zi_z_column *link = links; link < links + count; link++)
        for (int64_t row = 0; predictors[link->predictor] && row < rows; row++)
            if (link->index[row] >= 0)
                predictors[link->predictor][row] +=
                    zi_z_column_value(link, row) * u[link->index[row]];
}

void zi_effect_sampler_draw(zi_effect_sampler *sampler, zi_random *random,
                            double *const predictors[ZI_DESIGN_PARTS])
{
    const zi_terms *terms = sampler->terms;
    const zi_map *map = &sampler->map;
    for (int64_t t = 0; sampler->priors && t < terms->count; t++) {
        for (int64_t e = terms->first_effect[t]; e < terms->first_effect[t + 1]; e++)
            sampler->u[e] = zi_random_normal(random);
        zi_factor_apply_root(sampler->priors[t], 'N', sampler->u + terms->first_effect[t],
                             sampler->work);
    }
    for (int64_t e = 0; e < map->unseen_size; e++)
        sampler->unseen[e] = zi_random_normal(random);
    add_links(map->columns, map->column_count, sampler->rows, sampler->u, predictors);
    add_links(map->unseen, map->unseen_count, sampler->rows, sampler->unseen, predictors);
}
