#include "method/mixed/ascent.h"

#include "linalg/dense.h"
#include "method/quadrature/quadrature.h"

/* Largest factor, less 1, by which one row may inflate a conditional variance. Above it the Laplace
 * determinant is unreliable. */
static const double most_variance_inflation = 2;

/* Beyond this standard deviation a group's likelihood is a step, which no nodes can follow. */
static const double most_sd = 20;

/* A hyperparameter that a failed search leaves this share of the way to its limit is held there,
 * unless its slope away from the limit is more than the second. */
static const double failed_limit_share = 0.7, turning_slope = 1e-3;

/* A field has vanished once its standard deviation, and each of its effects, moves a predictor by
 * less than this. It is then held at the second share of that. */
static const double vanished_size = 1e-4, held_share = 1e-2;

/* A search that only leaves an unreliable region stops at this gain. */
static const double escaping_gain = 0.1;

/* Nodes are added until the log-likelihood changes by less than this for each group, counting at
 * least the second number of them. If the most leave the third multiple of that, the fit fails. */
static const double group_tolerance = 1e-6, least_groups = 1000, failing_error = 250;

/* Nodes are chosen again once a coordinate has moved further than this. */
static const double stale_nodes = 0.25;

/* The gain of a step of 0.01 standard errors, over which they change by well under 1%. */
static const double corrected_gain = 5e-5;

static const int node_counts[] = {3, 5, 7, 11, 15, 21, 31, 45, 65, 99};

enum {
    USUAL_NODES = 5,
    MOST_USUAL_POINTS = 10000,
    LARGE_GROUP = 100 /* rows for each effect */
};

/* A field's Q turns singular as a correlation nears 1 or a range grows, and rounding then hides the
 * way. One that is still rising past `share` of the way to its limit is held. Returns whether any
 * is new. */
static bool hold_at_limits(zi_marginal_maximum *self, const double *x, const double *gradient,
                           double share)
{
    const zi_terms *terms = self->laplace->latent->terms;
    bool any = false;
    for (int64_t h = 0, j = self->laplace->size - terms->hyper_count; h < terms->hyper_count;
         h++, j++) {
        double reach = zi_hyper_limit_share(&terms->hypers[h], x[j]);
        if (reach < share || self->held[j] ||
            gradient[j] * (x[j] - terms->hypers[h].start) < -turning_slope)
            continue;
        if (!any)
            zi_copy(self->limit, x, self->laplace->size);
        self->limit[j] /= fmax(reach, 1);
        any = self->held[j] = true;
    }
    return any;
}

/* The range and the correlations of a field that has vanished mean nothing, and would drift until Q
 * is singular. Holds them all, and returns whether there is any such field. */
static bool hold_vanished(zi_marginal_maximum *self, const double *x, const double *gradient)
{
    const zi_terms *terms = self->laplace->latent->terms;
    for (int64_t t = 0; t < terms->count; t++) {
        const zi_term *term = &terms->terms[t];
        int64_t j = self->problem.basis->size + terms->first_hyper[t];
        if (term->kind->field == NULL || self->held[j] || gradient[j] > 0)
            continue;
        double least = vanished_size * term->hypers[0].scale;
        if (exp(x[j]) > least ||
            zi_largest(term->pattern.size, self->laplace->mode + terms->first_effect[t]) > least)
            continue;
        zi_copy(self->limit, x, self->laplace->size);
        self->limit[j] = log(held_share * least);
        for (int64_t h = 0; h < term->hyper_count; h++)
            self->held[j + h] = true;
        return true;
    }
    return false;
}

/* Whether coordinate j is a group's SD, or a part of one, that has outgrown every approximation. */
static bool diverges(const zi_marginal_maximum *self, const double *x, int64_t j)
{
    const zi_terms *terms = self->laplace->latent->terms;
    int64_t h = j - self->problem.basis->size, t = 0;
    while (h >= terms->first_hyper[t + 1])
        t++;
    return zi_term_has_factor_hypers(&terms->terms[t]) && fabs(x[j]) > most_sd;
}

/* Halts the search once it is drawn towards a singular H or Q, or an infinite variance. */
static zic_status evaluate(void *context, const double *x, int want, zi_derivatives *result,
                           zic_error **error)
{
    zi_marginal_maximum *self = context;
    ZI_CHECK(zi_laplace_evaluate(self->laplace, x, want, result, error));
    if (want == ZI_WANT_VALUE || !(result->value > self->best))
        return ZIC_OK;
    self->best = result->value;
    self->unreliable = self->laplace->variance_inflation > most_variance_inflation;
    for (int64_t j = self->problem.basis->size; j < self->laplace->size; j++)
        self->diverged |= self->unbounded[j] = diverges(self, x, j);
    self->limited = !self->unreliable && (hold_vanished(self, x, result->gradient) ||
                                          hold_at_limits(self, x, result->gradient, 1));
    self->halted = self->unreliable || self->diverged || self->limited;
    return ZIC_OK;
}

zi_objective zi_ascent_objective(zi_marginal_maximum *self)
{
    return (zi_objective){
        self->laplace->size,  self->held, ZI_LAPLACE_INFORMATION_COST, self, evaluate,
        .halt = &self->halted};
}

static bool is_at_peak(zi_search *search)
{
    return search->converged &&
           zi_trust_step_solve(&search->step, search->at.gradient, &search->at.information, 1) &&
           search->step.shift == 0;
}

zic_status zi_ascend(zi_marginal_maximum *self, zi_search *search, bool clipped, double gain,
                     zic_error **error)
{
    self->laplace->clip_negative_curvature = clipped;
    const zi_objective *objective = &self->problem.objective;
    do {
        self->best = -INFINITY;
        self->unreliable = self->diverged = self->limited = self->halted = false;
        ZI_CHECK(gain > 0 ? zi_secant_climb(search, objective, gain, error)
                          : zi_marginal_climb(search, objective, self->laplace->latent, error));
        if (!self->halted && gain == 0 && search->at.value > -INFINITY && !is_at_peak(search))
            self->limited =
                hold_at_limits(self, search->x, search->at.gradient, failed_limit_share);
        if (self->limited)
            zi_copy(search->x, self->limit, search->size);
    } while (self->limited);
    search->converged &= !self->halted;
    self->halted = false;
    return ZIC_OK;
}

/* The plain approximation is kept wherever it has a sound maximum, even past an unreliable region.
 */
static zic_status climb(zi_marginal_maximum *self, zi_search *search, double gain,
                        zic_error **error)
{
    ZI_CHECK(zi_ascend(self, search, false, gain, error));
    bool failed = self->unreliable || search->at.value == -INFINITY;
    if (!failed && (search->converged || gain > 0 || self->laplace->nodes > 1 || self->diverged ||
                    zi_search_is_spent(search)))
        return ZIC_OK;
    ZI_CHECK(zi_ascend(self, search, true, fmax(gain, escaping_gain), error));
    zi_copy(self->kept, search->x, search->size);
    ZI_CHECK(zi_ascend(self, search, false, gain, error));
    if (search->converged || self->diverged)
        return ZIC_OK;
    zi_copy(search->x, self->kept, search->size);
    return zi_ascend(self, search, true, gain, error);
}

static zic_status find_shares(zi_marginal_maximum *self, int nodes, double *shares,
                              zic_error **error)
{
    zi_derivatives at;
    ZI_CHECK(zi_laplace_set_nodes(self->laplace, nodes, error));
    ZI_CHECK(zi_laplace_evaluate(self->laplace, self->search.x, ZI_WANT_VALUE, &at, error));
    if (isfinite(at.value))
        zi_laplace_shares(self->laplace, shares);
    else
        zi_fill(shares, 0, self->laplace->pattern.size);
    return ZIC_OK;
}

static double node_tolerance(const zi_laplace *laplace)
{
    double groups = (double)laplace->pattern.size / (double)laplace->latent->column_count;
    return group_tolerance * fmax(groups, least_groups);
}

/* Finds the nodes after which the next count changes the log-likelihood at search.x by little, and
 * leaves the engine at that next count. The groups' changes also count one by one, as they may
 * cancel by chance. */
static zic_status find_nodes(zi_marginal_maximum *self, int *enough, zic_error **error)
{
    zi_laplace *laplace = self->laplace;
    int64_t n = laplace->pattern.size, width = laplace->latent->column_count;
    double tolerance = node_tolerance(laplace);
    int nodes = laplace->nodes;
    ZI_CHECK(find_shares(self, nodes, self->shares[0], error));
    for (int64_t k = 0; k < ZI_LENGTH(node_counts); k++) {
        if (node_counts[k] <= nodes || pow(node_counts[k], (double)width) > MOST_USUAL_POINTS)
            continue;
        ZI_CHECK(find_shares(self, node_counts[k], self->shares[1], error));
        zi_axpy(n, -1, self->shares[1], self->shares[0]);
        double sum = 0;
        for (int64_t e = 0; e < n; e++)
            sum += self->shares[0][e];
        self->node_error = fabs(sum) + zi_norm(n, self->shares[0]);
        if (nodes > 1 && self->node_error < tolerance)
            break;
        nodes = node_counts[k];
        zi_copy(self->shares[0], self->shares[1], n);
    }
    self->node_error = self->node_error < tolerance ? 0 : self->node_error;
    *enough = nodes;
    return ZIC_OK;
}

static zic_status raise_nodes(zi_marginal_maximum *self, bool *raised, zic_error **error)
{
    int before = self->laplace->nodes, nodes = before;
    ZI_CHECK(find_nodes(self, &nodes, error));
    *raised = nodes > before;
    return zi_laplace_set_nodes(self->laplace, nodes, error);
}

/* With groups this large the Laplace approximation is nearly right. Takes self->search to its top,
 * and from there by one Newton step to the quadrature's, if that is so short that the information
 * still holds. */
static zic_status correct_laplace(zi_marginal_maximum *self, bool *done, zic_error **error)
{
    zi_search *search = &self->search;
    ZI_CHECK(zi_ascend(self, search, false, 0, error));
    if (!is_at_peak(search))
        return ZIC_OK;
    int nodes = USUAL_NODES;
    ZI_CHECK(zi_laplace_set_nodes(self->laplace, nodes, error));
    ZI_CHECK(find_nodes(self, &nodes, error));
    ZI_CHECK(zi_search_evaluate(search, &self->problem.objective, search->x, ZI_WANT_GRADIENT,
                                &search->at, error));
    *done = isfinite(search->at.value) && is_at_peak(search) && search->step.gain < corrected_gain;
    if (*done) {
        zi_axpy(search->size, 1, search->step.s, search->x);
        search->at.value += search->step.gain;
    }
    return ZIC_OK;
}

static bool has_large_groups(const zi_laplace *laplace)
{
    const zi_latent *latent = laplace->latent;
    return latent->model->rows / LARGE_GROUP >= laplace->pattern.size && !latent->enters[ZI_ZERO];
}

/* Cheap rules go most of the way. */
zic_status zi_ascend_with_nodes(zi_marginal_maximum *self, int nodes, zic_error **error)
{
    bool done = false;
    if (nodes == 0 && self->laplace->nodes == 1 && has_large_groups(self->laplace))
        ZI_CHECK(correct_laplace(self, &done, error));
    if (done)
        return ZIC_OK;
    if (nodes != 1 && self->laplace->nodes == 1) {
        int first = self->laplace->latent->column_count > 3 || (nodes > 0 && nodes < USUAL_NODES)
                        ? 3
                        : USUAL_NODES;
        ZI_CHECK(zi_laplace_set_nodes(self->laplace, nodes == 2 ? 2 : first, error));
        ZI_CHECK(climb(self, &self->search, ZI_INTERIM_GAIN, error));
    }
    bool raised = false;
    ZI_CHECK(nodes == 0 ? raise_nodes(self, &raised, error)
                        : zi_laplace_set_nodes(self->laplace, nodes, error));
    while (raised) {
        ZI_CHECK(climb(self, &self->search, ZI_INTERIM_GAIN, error));
        ZI_CHECK(raise_nodes(self, &raised, error));
    }
    do {
        int64_t n = self->search.size;
        zi_copy(self->chosen_at, self->search.x, n);
        ZI_CHECK(climb(self, &self->search, 0, error));
        zi_axpy(n, -1, self->search.x, self->chosen_at);
        /* A long way past where the nodes were chosen, they may no longer do. */
        raised = false;
        if (nodes == 0 && !self->diverged && zi_largest(n, self->chosen_at) > stale_nodes)
            ZI_CHECK(raise_nodes(self, &raised, error));
    } while (raised);
    return ZIC_OK;
}

bool zi_has_enough_nodes(const zi_marginal_maximum *self)
{
    return self->node_error < failing_error * node_tolerance(self->laplace);
}
