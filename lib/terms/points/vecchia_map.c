/* Maps rows, at fitted places or new ones, to the effects of Vecchia's approximation. */
#include "data/levels.h"
#include "terms/points/vecchia.h"

zic_status zi_vecchia_find_sites(const zi_term *term, const zi_latent_statement *statement,
                                 const zic_design *design, const double *hyper, zi_pool *pool,
                                 zi_sites *sites, zi_point **at, int32_t **group, zic_error **error)
{
    ZI_CHECK(zi_places_of_rows(term, statement, design, hyper, pool, sites, at, error));
    int64_t *example = NULL;
    const int32_t *codes = statement->factors[1].levels.codes, *place_of_row = sites->of_row;
    const zi_point *places = *at;
    if (statement->factor_count > 1) {
        ZI_CHECK(
            zi_sites_of_pairs(sites, pool, design->rows, codes, place_of_row, &example, error));
        *at = ZI_NEW(pool, zi_point, sites->count);
    }
    *group = ZI_NEW(pool, int32_t, sites->count);
    for (int64_t s = 0; example && s < sites->count && !pool->failed; s++) {
        (*at)[s] = places[place_of_row[example[s]]];
        (*group)[s] = codes[example[s]];
    }
    return ZI_POOL_STATUS(pool, error);
}

/* The effect at a fitted place of a group; -1 elsewhere. */
static int32_t effect_at(const zi_vecchia *self, int32_t group, zi_point p)
{
    int32_t place = (int32_t)zi_points_find(self->places.count, self->places.at, p);
    if (group < 0 || place < 0)
        return -1;
    int32_t end = self->first[group + 1];
    int32_t effect = zi_first_at_least(self->place, self->first[group], end, place);
    return effect < end && self->place[effect] == place ? effect : -1;
}

/* Fills sites that are as wide as the neighbours, or with `all_new` have no width. */
static zic_status krige_sites(const zi_vecchia *self, const double *hyper, bool all_new,
                              const zi_point *at, const int32_t *group, const int32_t *fitted_group,
                              zi_sites *sites, zi_pool *pool, zic_error **error)
{
    int64_t m = all_new ? 0 : self->neighbours;
    zi_correlation correlation = zi_places_correlation(&self->places, hyper);
    zi_position *positions = zi_places_positions(&self->places, sites->count, at, pool);
    double *reach = ZI_NEW(pool, double, sites->count);
    ZI_CHECK(zi_sites_allocate(sites, pool, sites->count, m, error));
    for (int64_t s = 0; s < sites->count; s++) {
        int32_t own = all_new ? -1 : fitted_group[group[s]], effect = effect_at(self, own, at[s]);
        int32_t *index = sites->index + s * m;
        double variance = effect < 0;
        reach[s] = INFINITY;
        if (effect >= 0) {
            for (int64_t j = 0; j < m; j++)
                index[j] = effect;
            sites->weight[s * m] = 1;
        } else if (own >= 0) {
            variance = zi_vecchia_krige_position(self, &correlation, own, &positions[s], index,
                                                 sites->weight + s * m, &reach[s]);
        }
        sites->variance[s] = exp(2 * hyper[0]) * variance;
    }
    return zi_places_share_unseen(&self->places, hyper, positions, reach, group, sites, pool,
                                  error);
}

zic_status zi_vecchia_map_rows(const zi_term *term, const zi_latent_statement *statement,
                               const zic_design *design, const double *hyper, bool all_new,
                               zi_pool *pool, zi_map *map, zic_error **error)
{
    const zi_vecchia *self = term->data;
    const zi_levels *groups = &statement->factors[1].levels;
    zi_sites sites;
    zi_point *at;
    int32_t *group, *fitted_group = ZI_NEW(pool, int32_t, self->groups.labels ? groups->count : 1);
    ZI_REQUIRE(!self->groups.labels || (statement->factor_count > 1 && groups->labels),
               "the design lacks the fit's latent term `%s`", term->label);
    ZI_CHECK(
        zi_vecchia_find_sites(term, statement, design, hyper, pool, &sites, &at, &group, error));
    if (self->groups.labels)
        ZI_CHECK(zi_levels_match(&self->groups, groups, fitted_group, error));
    ZI_CHECK(zi_sites_allocate(&sites, pool, sites.count, 1, error));
    bool all_fitted = !all_new;
    for (int64_t s = 0; all_fitted && s < sites.count; s++) {
        sites.index[s] = effect_at(self, fitted_group[group[s]], at[s]);
        sites.weight[s] = 1;
        all_fitted = sites.index[s] >= 0;
    }
    if (!all_fitted)
        ZI_CHECK(krige_sites(self, hyper, all_new, at, group, fitted_group, &sites, pool, error));
    return zi_sites_map(&sites, term, design->rows, hyper, all_new, pool, map, error);
}
