#include "predict/nodes.h"

#include <math.h>

/* The rule's error is about exp(-2 pi^2 / step^2) for a step in units of the integrand's width, and
 * the mass beyond the radius about exp(-radius^2 / 2). A posterior's own noise hides a coarse rule.
 */
typedef struct {
    double step, radius;
} rule;

static const rule fine = {0.9, 6.5}, coarse = {1.4, 4.2};

/* The probabilities nearest to 0 and 1 that have a finite predictor. */
static const double least_pi = 1e-150, most_pi = 1 - 0x1p-53;

/* Limits on the nodes to one side, by dimension, which bound the work for enormous variances. */
static const int most_reach[ZI_DESIGN_PARTS] = {1000, 60, 30};

/* An effect's SD beyond this, and a radius beyond this much more, add only overflow. */
static const double most_sd = 1e6, most_extra_radius = 16;

/* A function of the count predictor varies at least as fast as the pmf at this count less 1. */
static const double least_sharpness = 3;

/* Up to this count the nodes are few anyway, and are those of a Poisson. */
static const double least_blurred_count = 16;

zi_rows zi_predictors_rows(const zi_predictors *block)
{
    zi_rows rows = {.count = block->count};
    rows.trials = block->pass->kernel->family->needs_trials ? block->trials : NULL;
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

bool zi_predictors_walk(zi_predictors *block, const zi_rows *rows)
{
    return block->pass->walk->start(&block->walk, block->pass->kernel, rows, false, &block->kernel);
}

static double largest_entry(const zi_nodes *nodes, int part, int dimension)
{
    double largest = 0;
    const double *entries = nodes->factor->at[ZI_PAIR(part, dimension)];
    for (int i = 0; i < nodes->block->count; i++)
        largest = fabs(entries[i]) > largest ? fabs(entries[i]) : largest;
    return fmin(largest, most_sd);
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

static void attach(zi_nodes *nodes, zi_predictors *block, const zi_triangle *factor)
{
    nodes->rows = zi_predictors_rows(block);
    nodes->block = block;
    nodes->factor = factor;
    nodes->collapsed = nodes->zero_settled = false;
    for (int a = 0; factor && a < ZI_DESIGN_PARTS; a++)
        nodes->rows.predictor[a] = nodes->shifted[a];
}

/* What a count is to a Poisson: the precision with which an amount fixes the count predictor. That
 * is the inverse squared coefficient of variation, doubled for the amounts far above the mean. */
static double amount_precision(zi_predictors *block)
{
    zi_rows rows = zi_predictors_rows(block);
    double largest = 0;
    for (int i = 0; i < block->count; i++) {
        zi_distribution row = zi_rows_distribution(block->pass->kernel, &rows, i, 0, 0);
        zi_moments moments = row.family->scalar->moments(&row.parameters);
        largest = fmax(largest, 2 * moments.mean * (moments.mean / moments.variance));
    }
    return largest;
}

/* The same for a large count, which a negative binomial's own spread blurs. */
static double count_precision(zi_predictors *block, double count)
{
    const zi_kernel *kernel = block->pass->kernel;
    zi_rows rows = zi_predictors_rows(block);
    double largest = 0;
    for (int i = 0; i < block->count && largest < count; i++) {
        double shift = log(count) - block->predictor[ZI_COUNT][i];
        zi_distribution row = zi_rows_distribution(kernel, &rows, i, ZI_COUNT, shift);
        zi_moments moments = row.family->scalar->moments(&row.parameters);
        largest = fmax(largest, 2 * moments.mean * (moments.mean / moments.variance));
    }
    return fmin(fmax(largest, least_blurred_count), count);
}

static bool spreads_dispersion(const zi_nodes *nodes)
{
    bool spreads = false;
    for (int d = 0; d < ZI_DESIGN_PARTS; d++)
        spreads |= largest_entry(nodes, ZI_DISPERSION, d) > 0;
    return spreads;
}

void zi_nodes_start(zi_nodes *nodes, zi_predictors *block, const zi_triangle *factor,
                    double largest, int integrand)
{
    const zi_prediction_pass *pass = block->pass;
    bool is_coarse = pass->draw_count > 0 || pass->use == ZIC_USE_CHECKS ||
                     (pass->gaussian && pass->options & ZI_PREDICT_COARSE);
    rule chosen = is_coarse ? coarse : fine;
    attach(nodes, block, factor);
    if (factor && largest > 0 && zi_family_is_continuous(pass->kernel->family))
        largest = amount_precision(block);
    if (factor && largest > least_blurred_count && pass->kernel->family->scalar->panjer &&
        !spreads_dispersion(nodes))
        largest = count_precision(block, largest);
    /* A second moment, exp(2 sd z), has its mass around z = 2 sd. */
    nodes->radius =
        chosen.radius + (factor ? fmin(2 * largest_entry(nodes, 0, 0), most_extra_radius) : 0);
    for (int d = 0; d < ZI_DESIGN_PARTS; d++) {
        /* The pmf at y has a width of at least 1 / sqrt(1 + y) in the count predictor. */
        double sharpness = 0;
        for (int a = d; factor && a < ZI_DESIGN_PARTS; a++)
            sharpness += pow(largest_entry(nodes, a, d), 2) *
                         (a == ZI_COUNT ? least_sharpness + largest : 1);
        nodes->step[d] = fmax(chosen.step / sqrt(1 + sharpness), nodes->radius / most_reach[d]);
        nodes->reach[d] = sharpness > 0 ? (int)(nodes->radius / nodes->step[d]) : 0;
    }
    nodes->collapsed = factor && integrand != ZI_NODES_ANY && nodes->reach[ZI_ZERO] > 0 &&
                       largest_entry(nodes, ZI_DISPERSION, ZI_ZERO) == 0;
    nodes->slopes = integrand == ZI_NODES_LINEAR_WITH_SLOPES;
    nodes->zero_reach =
        (int)fmin(nodes->reach[ZI_ZERO], (chosen.radius + 1) / nodes->step[ZI_ZERO]);
    nodes->reach[ZI_ZERO] *= !nodes->collapsed;
    nodes->count = 1;
    for (int d = 0; d < ZI_DESIGN_PARTS; d++)
        nodes->count *= 2 * nodes->reach[d] + 1;
    nodes->total = 0;
    for (nodes->next = 0; advance(nodes);)
        nodes->total += nodes->weight;
    nodes->next = 0;
}

/* Replaces the zero predictor by the one whose pi is the average over the zero part's own z. */
static void collapse_zero(zi_nodes *nodes)
{
    zi_predictors *block = nodes->block;
    const zi_prediction_pass *pass = block->pass;
    int32_t link = pass->kernel->law.link;
    const zi_links *links = ZI_ISA_SELECT(zi_links, pass->kernel->isa);
    zi_curve *log_pi = &block->kernel.log_pi;
    double *zero = nodes->shifted[ZI_ZERO], moved[ZI_STRIDE], pi[ZI_STRIDE] = {0}, total = 0;
    double *const sums[] = {pi, nodes->zero_gain, nodes->zero_z};
    for (int k = 1; k < ZI_LENGTH(sums); k++)
        zi_fill(sums[k], 0, block->padded);
    for (int j = -nodes->zero_reach; j <= nodes->zero_reach; j++) {
        double z = j * nodes->step[ZI_ZERO], weight = exp(-z * z / 2);
        zi_copy(moved, zero, block->padded);
        pass->ops->add_scaled(block->padded, z, nodes->factor->at[ZI_PAIR(ZI_ZERO, ZI_ZERO)],
                              moved);
        links->evaluate[link](block->count, moved, nodes->slopes, log_pi, NULL);
        pass->ops->exponentiate(block->padded, log_pi->at[0], log_pi->at + 1, nodes->slopes);
        pass->ops->add_scaled(block->padded, weight, log_pi->at[0], pi);
        for (int k = 1; nodes->slopes && k < ZI_LENGTH(sums); k++)
            pass->ops->add_scaled(block->padded, k == 1 ? weight : weight * z, log_pi->at[1],
                                  sums[k]);
        total += weight;
    }
    for (int i = 0; i < block->padded; i++) {
        pi[i] = pi[i] / total < least_pi  ? least_pi
                : pi[i] / total > most_pi ? most_pi
                                          : pi[i] / total;
        zero[i] = zi_link_predictor(link, pi[i]);
    }
    if (!nodes->slopes)
        return;
    links->evaluate[link](block->count, zero, 1, log_pi, NULL);
    for (int i = 0; i < block->padded; i++) {
        double slope = nodes->zero_gain[i];
        nodes->zero_z[i] = slope > 0 ? nodes->zero_z[i] / slope : 0;
        nodes->zero_gain[i] = slope > 0 ? slope / (total * pi[i] * log_pi->at[1][i]) : 0;
    }
}

static void shift(zi_nodes *nodes)
{
    const zi_predictors *block = nodes->block;
    if (nodes->factor == NULL)
        return;
    for (int a = 0; a < ZI_DESIGN_PARTS; a++) {
        if (a == ZI_ZERO && nodes->zero_settled)
            continue;
        zi_copy(nodes->shifted[a], block->predictor[a], block->padded);
        for (int d = 0; d <= a; d++)
            if (nodes->z[d] != 0)
                block->pass->ops->add_scaled(block->padded, nodes->z[d],
                                             nodes->factor->at[ZI_PAIR(a, d)], nodes->shifted[a]);
    }
    if (nodes->collapsed && !nodes->zero_settled) {
        collapse_zero(nodes);
        /* Without a correlation between the parts, one average serves every node. */
        nodes->zero_settled = largest_entry(nodes, ZI_ZERO, ZI_COUNT) == 0;
    }
}

bool zi_nodes_next(zi_nodes *nodes)
{
    /* After a cancellation the pass fails, so the rest of an average is not needed. */
    if (!advance(nodes) ||
        (nodes->factor && zi_team_poll(nodes->block->pass->team, NULL) != ZIC_OK))
        return false;
    nodes->weight /= nodes->total;
    shift(nodes);
    return true;
}

void zi_nodes_draw(zi_nodes *nodes, zi_predictors *block, const zi_triangle *factor,
                   zi_random *random)
{
    attach(nodes, block, factor);
    nodes->weight = 1;
    for (int d = 0; d < ZI_DESIGN_PARTS; d++)
        nodes->z[d] = zi_random_normal(random);
    shift(nodes);
}
