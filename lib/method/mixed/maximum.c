#include "method/mixed/maximum.h"

#include "latent/confounding.h"
#include "linalg/dense.h"
#include "method/mixed/scan.h"
#include "method/ml/estimator.h"
#include "method/ml/restart.h"
#include "method/quadrature/quadrature.h"

/* Beyond this variance_inflation one zero's want of concavity rules the determinant. */
static const double most_variance_inflation = 2;

/* Beyond this standard deviation a group's likelihood is a step, which no nodes can follow. */
static const double most_sd = 20;

static const int node_counts[] = {3, 5, 7, 11, 15, 21, 31, 45, 65, 99};

enum {
    MOST_USUAL_POINTS = 10000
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
        if (reach < share || self->held[j] || gradient[j] * (x[j] - terms->hypers[h].start) < -1e-3)
            continue;
        if (!any)
            zi_copy(self->limit, x, self->laplace->size);
        self->limit[j] /= fmax(reach, 1);
        any = self->held[j] = true;
    }
    return any;
}

/* Gives up, with no error, once the search is drawn towards a singular H or Q, or an infinite
 * variance.
 */
static zic_status evaluate(void *context, const double *x, int want, zi_derivatives *result,
                           zic_error **error)
{
    zi_marginal_maximum *self = context;
    ZI_CHECK(zi_laplace_evaluate(self->laplace, x, want, result, error));
    if (want == ZI_WANT_VALUE || !(result->value > self->best))
        return ZIC_OK;
    self->best = result->value;
    self->unreliable = self->laplace->variance_inflation > most_variance_inflation;
    int64_t hypers = self->laplace->latent->terms->hyper_count;
    self->diverged =
        self->laplace->nodes > 1 && zi_largest(hypers, x + self->laplace->size - hypers) > most_sd;
    self->limited = !self->unreliable && hold_at_limits(self, x, result->gradient, 1);
    return self->unreliable || self->diverged || self->limited ? ZIC_ERROR_CANCELLED : ZIC_OK;
}

static bool is_at_peak(zi_search *search)
{
    return search->converged &&
           zi_trust_step_solve(&search->step, search->at.gradient, &search->at.information, 1) &&
           search->step.shift == 0;
}

/* Climbs until a step promises less than `gain`, or with 0 to the top. */
static zic_status climb_once(zi_marginal_maximum *self, zi_search *search, bool clipped,
                             double gain, zic_error **error)
{
    self->laplace->clip_negative_curvature = clipped;
    zic_status status;
    do {
        self->best = -INFINITY;
        self->unreliable = self->diverged = self->limited = false;
        status = gain > 0 ? zi_secant_climb(search, &self->problem.objective, gain, error)
                          : zi_marginal_climb(search, &self->problem.objective,
                                              self->laplace->latent, error);
        if (status == ZIC_OK && gain == 0 && search->at.value > -INFINITY && !is_at_peak(search))
            self->limited = hold_at_limits(self, search->x, search->at.gradient, 0.7);
        if (self->limited)
            zi_copy(search->x, self->limit, search->size);
    } while (self->limited);
    if (!self->unreliable && !self->diverged)
        return status;
    search->converged = false;
    return ZIC_OK;
}

/* The plain approximation is kept wherever it has a sound maximum, even past a unreliable stretch.
 */
static zic_status climb(zi_marginal_maximum *self, zi_search *search, double gain,
                        zic_error **error)
{
    ZI_CHECK(climb_once(self, search, false, gain, error));
    bool failed = self->unreliable || search->at.value == -INFINITY;
    if (!failed && (search->converged || gain > 0 || self->laplace->nodes > 1))
        return ZIC_OK;
    ZI_CHECK(climb_once(self, search, true, fmax(gain, 0.1), error));
    zi_copy(self->kept, search->x, search->size);
    ZI_CHECK(climb_once(self, search, false, gain, error));
    if (search->converged || self->diverged)
        return ZIC_OK;
    zi_copy(search->x, self->kept, search->size);
    return climb_once(self, search, true, gain, error);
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
    return 1e-6 * fmax(groups, 1000);
}

/* Raises the nodes until the next count changes the log-likelihood at search.x by little. The
 * groups' changes also count one by one, as they may cancel by chance. */
static zic_status raise_nodes(zi_marginal_maximum *self, bool *raised, zic_error **error)
{
    zi_laplace *laplace = self->laplace;
    int64_t n = laplace->pattern.size, width = laplace->latent->column_count;
    double tolerance = node_tolerance(laplace);
    int before = laplace->nodes, nodes = before;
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
    *raised = nodes > before;
    return zi_laplace_set_nodes(laplace, nodes, error);
}

/* Cheap rules go most of the way. */
static zic_status climb_with_nodes(zi_marginal_maximum *self, int nodes, zic_error **error)
{
    if (nodes != 1 && self->laplace->nodes == 1) {
        int first = self->laplace->latent->column_count > 3 || (nodes > 0 && nodes < 5) ? 3 : 5;
        ZI_CHECK(zi_laplace_set_nodes(self->laplace, nodes == 2 ? 2 : first, error));
        ZI_CHECK(climb(self, &self->search, 1e-2, error));
    }
    bool raised = false;
    ZI_CHECK(nodes == 0 ? raise_nodes(self, &raised, error)
                        : zi_laplace_set_nodes(self->laplace, nodes, error));
    while (raised) {
        ZI_CHECK(climb(self, &self->search, 1e-2, error));
        ZI_CHECK(raise_nodes(self, &raised, error));
    }
    do {
        int64_t n = self->search.size;
        zi_copy(self->chosen_at, self->search.x, n);
        ZI_CHECK(climb(self, &self->search, 0, error));
        zi_axpy(n, -1, self->search.x, self->chosen_at);
        /* A long way past where the nodes were chosen, they may no longer do. */
        raised = false;
        if (nodes == 0 && !self->diverged && zi_largest(n, self->chosen_at) > 0.25)
            ZI_CHECK(raise_nodes(self, &raised, error));
    } while (raised);
    return ZIC_OK;
}

/* The best of the maxima without latent terms, near which this model may have one too. */
static zic_status start_without_terms(zi_marginal_maximum *self, const zic_spec *spec, double *x,
                                      zic_error **error)
{
    zic_status status;
    const zi_blocked_rows *model = self->laplace->latent->model;
    zi_pass pass;
    zi_maximum fixed;
    ZI_TRY(zi_pass_init(&pass, model, self->laplace->team, error));
    zi_maximum_init(&fixed, &pass.pool, model->basis.size, model->pattern);
    ZI_TRY(ZI_POOL_STATUS(&pass.pool, error));
    zi_problem problem = zi_pass_problem(&pass);
    ZI_TRY(zi_maximise(&fixed, &problem, spec, ZI_START_COLD, error));
    zi_copy(x, fixed.search.x, model->basis.size);
out:
    zi_pass_free(&pass);
    return status;
}

/* Climbs from self->rival.x, to the end only if that promises a higher maximum of the same
 * approximation, and keeps the better. */
static zic_status try_rival(zi_marginal_maximum *self, int nodes, zic_error **error)
{
    zi_laplace *laplace = self->laplace;
    bool clipped = laplace->clip_negative_curvature, diverged = self->diverged;
    int nodes_before = laplace->nodes;
    double node_error = self->node_error;
    ZI_CHECK(climb_once(self, &self->rival, clipped, 1e-3, error));
    if (self->rival.converged && self->rival.at.value > self->search.at.value + 1e-3) {
        zi_copy(self->kept, self->rival.x, laplace->size);
        zi_search_copy(&self->rival, &self->search);
        zi_copy(self->search.x, self->kept, laplace->size);
        ZI_CHECK(climb_with_nodes(self, nodes, error));
        if (self->search.converged && self->node_error <= node_error &&
            (nodes != 1 || laplace->clip_negative_curvature == clipped) &&
            self->search.at.value > self->rival.at.value)
            return ZIC_OK;
        zi_search_copy(&self->search, &self->rival);
    }
    laplace->clip_negative_curvature = clipped;
    self->diverged = diverged;
    self->node_error = node_error;
    return zi_laplace_set_nodes(laplace, nodes_before, error);
}

/* Fields are too costly to fit more than once. */
static int64_t count_restarts(const zi_marginal_maximum *self, const zic_spec *spec)
{
    const zi_terms *terms = self->laplace->latent->terms;
    for (int64_t t = 0; t < terms->count; t++)
        if (!zi_term_has_factor_hypers(&terms->terms[t]))
            return 0;
    return zi_restart_count(spec, &self->inference, &self->problem);
}

/* Tries the fit without latent terms, and a start at which nearly all zeros are structural. */
static zic_status restart(zi_marginal_maximum *self, const zic_spec *spec, int nodes,
                          zic_error **error)
{
    const zi_terms *terms = self->laplace->latent->terms;
    double *x = self->rival.x;
    for (int64_t k = 0, count = count_restarts(self, spec); k < count; k++) {
        if (k == 0)
            ZI_CHECK(start_without_terms(self, spec, x, error));
        else
            zi_restart_point(&self->problem, ZI_START_MOST_STRUCTURAL, NULL, x);
        for (int64_t h = 0; h < terms->hyper_count; h++)
            x[self->problem.basis->size + h] = terms->hypers[h].start * (k == 0 ? 0.3 : 1);
        ZI_CHECK(try_rival(self, nodes, error));
    }
    return ZIC_OK;
}

/* Along a ridge of confounded variances the curvature is the noise of differences, of either sign.
 * A little more of it keeps that noise from the verdict and from the other parameters' errors. */
static void steady_confounded(zi_marginal_maximum *self)
{
    const zi_terms *terms = self->laplace->latent->terms;
    int64_t n = self->search.size, first = n - terms->hyper_count;
    double *information = self->search.at.information.values;
    for (int64_t t = 0; t < terms->count; t++) {
        int64_t from = first + terms->first_hyper[t], to = first + terms->first_hyper[t + 1];
        double largest = 1;
        for (int64_t j = from; j < to; j++)
            largest = fmax(largest, information[j * n + j]);
        for (int64_t j = from; self->confounded[t] && j < to; j++) {
            information[j * n + j] += 1e-3 * largest;
            self->flat[j] = true;
        }
    }
}

static zic_status infer(zi_marginal_maximum *self, zic_error **error)
{
    zi_search *search = &self->search;
    zi_boundary_analysis *inference = &self->inference;
    search->converged &= self->node_error < 250 * node_tolerance(self->laplace);
    self->loglik = search->at.value + zi_penalty_value(&self->penalty, search->x);
    steady_confounded(self);
    ZI_CHECK(zi_analyse_boundary(inference, &self->problem, search, error));
    for (int64_t j = self->problem.basis->size; j < search->size; j++)
        if (self->held[j] || self->flat[j]) {
            inference->flags[j] = ZIC_FLAG_BOUNDARY;
            if (inference->outcome == ZIC_OUTCOME_CONVERGED)
                inference->outcome = ZIC_OUTCOME_BOUNDARY;
        }
    return ZIC_OK;
}

static zic_status maximise_once(zi_marginal_maximum *maximum, zi_laplace *laplace,
                                const zic_spec *spec, int nodes, zic_error **error)
{
    const zi_blocked_rows *model = laplace->latent->model;
    zi_pool *pool = &maximum->pool;
    zi_search *search = &maximum->search;
    int64_t n = laplace->size;
    *maximum =
        (zi_marginal_maximum){.laplace = laplace,
                              .problem = {&model->kernel,
                                          &model->basis,
                                          &model->totals,
                                          {n, laplace->latent->frozen, 1.5, maximum, evaluate},
                                          model->rows}};
    maximum->problem.objective.frozen = maximum->held =
        zi_pool_copy(pool, laplace->latent->frozen, n, sizeof(bool));
    maximum->limit = ZI_NEW(pool, double, n);
    zi_search_init(search, pool, n, NULL);
    zi_search_init(&maximum->rival, pool, n, NULL);
    zi_boundary_analysis_init(&maximum->inference, pool, n, NULL);
    zi_estimator_penalty(&maximum->penalty, pool, &maximum->problem, spec);
    maximum->problem.objective = zi_penalty_objective(&maximum->penalty);
    maximum->flat = ZI_NEW(pool, bool, n);
    maximum->confounded = ZI_NEW(pool, bool, laplace->latent->terms->count);
    maximum->kept = ZI_NEW(pool, double, n);
    maximum->chosen_at = ZI_NEW(pool, double, n);
    for (int k = 0; k < 2 && nodes == 0; k++)
        maximum->shares[k] = ZI_NEW(pool, double, laplace->pattern.size);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    ZI_CHECK(zi_find_confounded(laplace->latent, maximum->confounded, error));
    ZI_CHECK(zi_marginal_start(laplace->latent, laplace->team, search->x, error));
    ZI_CHECK(zi_marginal_scan(laplace, search->x, error));
    ZI_CHECK(climb_with_nodes(maximum, nodes, error));
    if (search->at.value == -INFINITY)
        return ZI_FAIL(
            error, ZIC_ERROR_NUMERIC,
            "the likelihood overflows at the starting point; is an offset missing its log()?");
    ZI_CHECK(infer(maximum, error));
    if (count_restarts(maximum, spec) == 0)
        return ZIC_OK;
    const int32_t *zero_flag = &maximum->inference.flags[model->basis.parts[ZI_ZERO].first];
    bool was_finite =
        search->converged && model->basis.parts[ZI_ZERO].width > 0 && *zero_flag == ZIC_FLAG_NONE;
    ZI_CHECK(restart(maximum, spec, nodes, error));
    ZI_CHECK(infer(maximum, error));
    if (was_finite && *zero_flag != ZIC_FLAG_NONE)
        maximum->inference.limits |= ZI_LIMIT_ABOVE_LOCAL;
    return ZIC_OK;
}

zic_status zi_marginal_maximise(zi_marginal_maximum *maximum, zi_laplace *laplace,
                                const zic_spec *spec, int nodes, zic_error **error)
{
    ZI_CHECK(maximise_once(maximum, laplace, spec, nodes, error));
    if (!zi_must_stabilise(spec, &maximum->inference, &maximum->problem))
        return ZIC_OK;
    zic_spec stabilised = *spec;
    stabilised.estimator = ZI_ESTIMATOR_STABILISED;
    zi_pool_free(&maximum->pool);
    *maximum = (zi_marginal_maximum){0};
    ZI_CHECK(zi_laplace_set_nodes(laplace, 1, error));
    return maximise_once(maximum, laplace, &stabilised, nodes, error);
}
