/* A field over many places, by Vecchia's (1988) approximation: in an order from coarse to fine,
 * each place depends on those before it through its nearest few alone (Guinness 2018). With their
 * correlations C, its own c with them, b = C^-1 c and d = 1 - c' b, at a standard deviation of 1,
 *
 *     u' Q u = sum (u_s - b_s' u_near)^2 / d_s.
 *
 * Where places are far denser than the rows can resolve, only the first of them, the knots, serve
 * as neighbours. The others then cost H's factor nothing. A new place is kriged in the same way.
 *
 * In a product with iid() whose groups have their own places, each group is such a field. */
#pragma once

#include "terms/points/places.h"

/* The most that a place and its neighbours number. */
enum {
    ZI_MOST_LOCAL = ZI_MAX_NEIGHBOURS + 1
};

typedef struct {
    zi_places places;
    int32_t size, neighbours;
    double knot_share;
    /* The effects are the places of each group in turn. Without groups there is one, unlabelled. */
    zi_levels groups;
    const int32_t *first, *place;
    zi_position *positions;
    /* By group, its effects from coarse to fine, and the tree of the knots among them. */
    int32_t *order;
    zi_tree *trees;
    /* For the effect order[k]: its neighbours, then -1 if it has too few; and Q's entries for the
     * lower triangle, by rows, of those and itself. */
    int32_t *near, *entries;
} zi_vecchia;

static inline int64_t zi_vecchia_local_entries(const zi_vecchia *self)
{
    return (int64_t)(self->neighbours + 1) * (self->neighbours + 2) / 2;
}

static inline int zi_vecchia_count_near(const zi_vecchia *self, int64_t k)
{
    int count = self->neighbours;
    while (count > 0 && self->near[k * self->neighbours + count - 1] < 0)
        count--;
    return count;
}

/* Lists a position's neighbours among the first `limit` of a group's knots. `reach` may be NULL. */
int zi_vecchia_find_near(const zi_vecchia *self, int64_t group, const zi_position *p, int32_t limit,
                         int32_t *near, double *reach);

/* Fills the neighbours and weights of a position that is no knot, and returns its variance. */
double zi_vecchia_krige_position(const zi_vecchia *self, const zi_correlation *correlation,
                                 int64_t group, const zi_position *p, int32_t *near, double *weight,
                                 double *reach);

/* The distinct places of a design's rows or, with groups, its pairs of a group and a place. Each
 * has a point in `at`, and its group's code in `group`. */
zic_status zi_vecchia_find_sites(const zi_term *term, const zi_latent_statement *statement,
                                 const zic_design *design, const double *hyper, zi_pool *pool,
                                 zi_sites *sites, zi_point **at, int32_t **group,
                                 zic_error **error);

/* The members of zi_term_kind. */
zic_status zi_vecchia_new_work(const zi_term *term, zi_pool *pool, void **work, zic_error **error);
zic_status zi_vecchia_precision(const zi_term *term, const double *hyper, bool slopes,
                                zi_precision *q, zic_error **error);
void zi_vecchia_solve(const zi_term *term, const zi_precision *q, double *x);
zic_status zi_vecchia_map_rows(const zi_term *term, const zi_latent_statement *statement,
                               const zic_design *design, const double *hyper, bool all_new,
                               zi_pool *pool, zi_map *map, zic_error **error);
