/* The central composite design of Rue, Martino and Chopin (2009): the centre, and on a sphere about
 * it the ends of the axes and a fraction of the corners of a cube. Each axis is scaled to match the
 * fall of the density along it. */
#include "linalg/dense.h"
#include "method/inla/integration.h"

enum {
    MOST_CORNERS = 256 /* enough for 17 dimensions; more go without */
};

typedef struct {
    zi_inla *inla;
    int64_t dimensions;
    double *z, *design;
    double count, mean, squares; /* of the log of the density over the normal's */
} composite;

/* Columns of a Walsh matrix of which no four multiply to a constant, so that moments up to the
 * fourth are those of the whole cube (Sanchez and Sanchez 2005). Returns the rows, or 0. */
static int choose_columns(int64_t dimensions, int *columns)
{
    /* The fewest chosen columns whose product is each column, up to 4. */
    int8_t factors[MOST_CORNERS];
    memset(factors, 4, sizeof factors);
    factors[0] = 0;
    int rows = 1;
    for (int k = 0, next = 1; k < dimensions; k++) {
        while (next < MOST_CORNERS && factors[next] < 4)
            next++;
        if (next == MOST_CORNERS)
            return 0;
        columns[k] = next;
        for (int c = 0; c < MOST_CORNERS; c++)
            factors[c] = (int8_t)zi_min(factors[c], factors[c ^ next] + 1);
        rows *= next < rows ? 1 : 2;
    }
    return dimensions > 1 ? rows : 0;
}

/* Adds the point `design`, which has the given share of a standard normal. */
static zic_status add_point(composite *self, double share, zic_error **error)
{
    double log_volume = log(share);
    for (int64_t k = 0; k < self->dimensions; k++) {
        double t = self->design[k], scale = self->inla->scales[k];
        self->z[k] = scale * t;
        log_volume += log(scale) + (t * t + log(2 * M_PI)) / 2;
    }
    ZI_CHECK(zi_inla_move(self->inla, self->z, error));
    double gap = self->inla->conditional.log_density + log_volume - log(share) - self->mean;
    if (isfinite(gap)) {
        self->mean += gap / ++self->count;
        self->squares += gap * gap * (1 - 1 / self->count);
        self->inla->misfit = sqrt(self->squares / self->count);
    }
    return zi_inla_add(self->inla, log_volume, error);
}

zic_status zi_inla_sum_composite(zi_inla *inla, zi_pool *pool, zic_error **error)
{
    int64_t d = inla->outer_count;
    composite self = {inla, d, ZI_NEW(pool, double, d), ZI_NEW(pool, double, d)};
    int *columns = ZI_NEW(pool, int, d);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    int64_t corners = choose_columns(d, columns), outside = corners + 2 * d;
    /* This radius gives a normal's second moments, and the fourth of its length. */
    double radius = sqrt((double)d + 2), sphere = (double)d / (radius * radius);
    ZI_CHECK(add_point(&self, 1 - sphere, error));
    for (int64_t point = 0; point < outside; point++) {
        int64_t corner = point ^ point >> 1, end = point - corners;
        for (int64_t k = 0; k < d; k++)
            self.design[k] =
                end < 0 ? (__builtin_parityll((uint64_t)(corner & columns[k])) ? -radius : radius) /
                              sqrt((double)d)
                : k == end % d ? (end < d ? radius : -radius)
                               : 0;
        ZI_CHECK(add_point(&self, sphere / (double)outside, error));
        zi_team_set_fraction(inla->conditional.laplace->team,
                             (double)(point + 1) / (double)outside);
    }
    return ZIC_OK;
}
