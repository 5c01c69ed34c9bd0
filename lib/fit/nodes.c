#include "fit/nodes.h"

#include <math.h>

/* The rule's error is about exp(-2 pi^2 / step^2) for a step in units of the integrand's width, and
 * the mass beyond the radius about exp(-radius^2 / 2). A posterior's own noise hides a coarse rule.
 */
typedef struct {
    double step, radius;
} rule;

static const rule fine = {0.9, 6.5}, coarse = {1.4, 4.2};

/* Limits on the nodes to one side, by dimension, which bound the work for enormous variances. */
static const int most_reach[ZI_DESIGN_PARTS] = {1000, 60, 30};

zi_rows zi_predictors_rows(const zi_predictors *block)
{
    zi_rows rows = {.count = block->count};
    rows.trials = block->sweep->kernel->family->needs_trials ? block->trials : NULL;
    for (int k = 0; k < ZI_PREDICTORS; k++)
        rows.predictor[k] = block->predictor[k];
    return rows;
}

zi_distribution zi_rows_distribution(const zi_kernel *kernel, const zi_rows *rows, int row,
                                     int predictor, double shift)
{
    double predictors[ZI_PREDICTORS];
    for (int k = 0; k < ZI_PREDICTORS; k++)
        predictors[k] = rows->predictor[k][row];
    predictors[predictor] += shift;
    return zi_distribution_at(kernel, predictors, rows->trials ? rows->trials[row] : 0);
}

static double largest_entry(const zi_nodes *nodes, int part, int dimension)
{
    double largest = 0;
    for (int i = 0; i < nodes->block->count; i++)
        largest = fmax(largest, fabs(nodes->factor->at[ZI_PAIR(part, dimension)][i]));
    return fmin(largest, 1e6);
}

/* Sets z and the unscaled weight of the next node inside the radius. */
static bool advance(zi_nodes *nodes)
{
    while (nodes->next < nodes->count) {
        int64_t index = nodes->next++;
        double squared = 0;
        for (int d = 0; d < ZI_DESIGN_PARTS; d++) {
            int64_t side = 2 * nodes->reach[d] + 1;
            nodes->z[d] = (double)(index % side - nodes->reach[d]) * nodes->step[d];
            squared += nodes->z[d] * nodes->z[d];
            index /= side;
        }
        if (squared <= nodes->radius * nodes->radius) {
            nodes->weight = exp(-squared / 2);
            return true;
        }
    }
    return false;
}

static void attach(zi_nodes *nodes, const zi_predictors *block, const zi_triangle *factor)
{
    nodes->rows = zi_predictors_rows(block);
    nodes->block = block;
    nodes->factor = factor;
    for (int a = 0; factor && a < ZI_DESIGN_PARTS; a++)
        nodes->rows.predictor[a] = nodes->shifted[a];
}

void zi_nodes_start(zi_nodes *nodes, const zi_predictors *block, const zi_triangle *factor,
                    double largest)
{
    const zi_sweep *sweep = block->sweep;
    bool is_coarse = sweep->draw_count > 0 || (sweep->gaussian && sweep->options & ZI_SWEEP_COARSE);
    rule chosen = is_coarse ? coarse : fine;
    attach(nodes, block, factor);
    /* A second moment, exp(2 sd z), has its mass around z = 2 sd. */
    nodes->radius = chosen.radius + (factor ? fmin(2 * largest_entry(nodes, 0, 0), 16) : 0);
    nodes->count = 1;
    for (int d = 0; d < ZI_DESIGN_PARTS; d++) {
        /* The pmf at y has a width of at least 1 / sqrt(1 + y) in the count predictor. */
        double sharpness = 0;
        for (int a = d; factor && a < ZI_DESIGN_PARTS; a++)
            sharpness += pow(largest_entry(nodes, a, d), 2) * (a == ZI_COUNT ? 3 + largest : 1);
        nodes->step[d] = fmax(chosen.step / sqrt(1 + sharpness), nodes->radius / most_reach[d]);
        nodes->reach[d] = sharpness > 0 ? (int)(nodes->radius / nodes->step[d]) : 0;
        nodes->count *= 2 * nodes->reach[d] + 1;
    }
    nodes->total = 0;
    for (nodes->next = 0; advance(nodes);)
        nodes->total += nodes->weight;
    nodes->next = 0;
}

static void shift(zi_nodes *nodes)
{
    const zi_predictors *block = nodes->block;
    for (int a = 0; nodes->factor && a < ZI_DESIGN_PARTS; a++) {
        zi_copy(nodes->shifted[a], block->predictor[a], block->padded);
        for (int d = 0; d <= a; d++)
            if (nodes->z[d] != 0)
                block->sweep->ops->add_scaled(block->padded, nodes->z[d],
                                              nodes->factor->at[ZI_PAIR(a, d)], nodes->shifted[a]);
    }
}

bool zi_nodes_next(zi_nodes *nodes)
{
    /* After a cancellation the sweep fails, so the rest of an average is not needed. */
    if (!advance(nodes) ||
        (nodes->factor && zi_team_poll(nodes->block->sweep->team, NULL) != ZIC_OK))
        return false;
    nodes->weight /= nodes->total;
    shift(nodes);
    return true;
}

void zi_nodes_draw(zi_nodes *nodes, const zi_predictors *block, const zi_triangle *factor,
                   zi_random *random)
{
    attach(nodes, block, factor);
    nodes->weight = 1;
    for (int d = 0; d < ZI_DESIGN_PARTS; d++)
        nodes->z[d] = zi_random_normal(random);
    shift(nodes);
}
