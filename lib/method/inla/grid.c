/* The trapezoid rule on a lattice, which grows from the mode for as long as the density is high.
 *
 * Its error depends on the shortest vector of the dual lattice. From three dimensions on, the
 * points whose coordinates have an even sum keep that almost as long, and are half as many. */
#include "linalg/dense.h"
#include "method/inla/integration.h"

enum {
    MOST_POINTS = 20000
};

/* In standard deviations at the mode, by the number of dimensions. */
static const double spacings[ZI_MOST_GRID_DIMENSIONS + 1] = {1, 0.75, 1, 1.25, 1.5, 1.6, 1.7};

/* The lattice ends where the log density has fallen by this, plus a half for each dimension, which
 * is a normal's mean fall. That leaves out under 0.5% of a normal. */
static const double deepest_fall = 5.5;
/* A neighbour's density is forecast from the slope, which is trusted up to this rise, and from this
 * share of the curvature at the mode, as tails are flatter. These only decide where to look. */
static const double most_forecast_rise = 3, tail_curvature = 1.0 / 3;

typedef struct {
    int16_t at[ZI_MOST_GRID_DIMENSIONS];
} node;

/* The first `done` nodes have been visited. */
typedef struct {
    node *nodes;
    int64_t count, done;
    int dimensions;
    double spacing, highest;
    double slope[ZI_MOST_GRID_DIMENSIONS]; /* of the present point, by steps */
} lattice;

/* Adds the node a step along `i` and one along `j`, if it is new and may be high enough. */
static void offer(lattice *self, double log_density, int i, int i_step, int j, int j_step)
{
    double fall = deepest_fall + self->dimensions / 2.0, steps = 1 + abs(j_step);
    double forecast = log_density +
                      fmin(i_step * self->slope[i] + j_step * self->slope[j], most_forecast_rise) -
                      steps * self->spacing * self->spacing * tail_curvature / 2;
    if (!(forecast > self->highest - fall) || self->count == MOST_POINTS)
        return;
    node next = self->nodes[self->done - 1];
    next.at[i] = (int16_t)(next.at[i] + i_step);
    next.at[j] = (int16_t)(next.at[j] + j_step);
    for (int64_t k = self->count; k-- > 0;)
        if (memcmp(&self->nodes[k], &next, sizeof next) == 0)
            return;
    self->nodes[self->count++] = next;
}

static void offer_neighbours(lattice *self, const zi_inla *inla)
{
    const zi_inla_conditional *conditional = &inla->conditional;
    self->highest = fmax(self->highest, conditional->log_density);
    for (int i = 0; i < self->dimensions; i++)
        self->slope[i] =
            self->spacing * zi_dot(conditional->size, inla->layout + i * conditional->size,
                                   conditional->at.gradient);
    for (int i = 0; i < self->dimensions; i++)
        for (int step = -1; step <= 1; step += 2) {
            if (self->dimensions < 3)
                offer(self, conditional->log_density, i, step, i, 0);
            for (int j = 0; self->dimensions >= 3 && j < i; j++) {
                offer(self, conditional->log_density, i, step, j, -1);
                offer(self, conditional->log_density, i, step, j, 1);
            }
        }
}

/* The nearest waiting node comes next, as each search starts from the last one's result. */
static const node *take_nearest(lattice *self, const double *z)
{
    int64_t best = self->done;
    double least = INFINITY;
    for (int64_t k = self->done; k < self->count; k++) {
        double distance = 0;
        for (int i = 0; i < self->dimensions; i++) {
            double gap = self->spacing * self->nodes[k].at[i] - z[i];
            distance += gap * gap;
        }
        if (distance < least) {
            least = distance;
            best = k;
        }
    }
    node chosen = self->nodes[best];
    self->nodes[best] = self->nodes[self->done];
    self->nodes[self->done] = chosen;
    return &self->nodes[self->done++];
}

zic_status zi_inla_sum_grid(zi_inla *inla, zi_pool *pool, zic_error **error)
{
    int d = (int)inla->outer_count;
    lattice self = {ZI_NEW(pool, node, MOST_POINTS), 1, 0, d, spacings[d], -INFINITY};
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    double log_cell = d * log(self.spacing) + (d >= 3 ? M_LN2 : 0);
    while (self.done < self.count) {
        const node *next = take_nearest(&self, inla->last_z);
        double z[ZI_MOST_GRID_DIMENSIONS];
        for (int i = 0; i < d; i++)
            z[i] = self.spacing * next->at[i];
        ZI_CHECK(zi_inla_move(inla, z, error));
        ZI_CHECK(zi_inla_add(inla, log_cell, error));
        offer_neighbours(&self, inla);
        zi_team_set_fraction(inla->conditional.laplace->team,
                             (double)self.done / (double)self.count);
    }
    inla->converged = inla->converged && self.count < MOST_POINTS;
    return ZIC_OK;
}
