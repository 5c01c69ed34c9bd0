#include "method/mixed/maximum.h"

#include "latent/confounding.h"
#include "linalg/dense.h"
#include "method/mixed/ascent.h"
#include "method/mixed/scan.h"
#include "method/ml/estimator.h"
#include "method/ml/restart.h"
#include "method/propagation/propagation.h"
#include "method/quadrature/quadrature.h"

/* REML's later searches go this far, so that the next weights are all but the last. */
static const double reweighed_gain = 1e-6;

/* REML's weights are taken again until no coefficient moves further than this. */
static const double stale_weights = 1e-3;

/* A search that is compared with a rival stops at this gain. */
static const double rival_gain = 1e-3;

/* The variances are near enough to choose the probes once a step promises less than this. */
static const double probing_gain = 1;

/* A variance of 0 is a stationary point of every approximation, so a search that may leave it
 * starts from this share of the usual start. */
static const double small_start = 0.3;

/* The share of a term's largest curvature that is added along a ridge of confounded variances. */
static const double ridge_curvature = 1e-3;

enum {
    MOST_REWEIGHINGS = 6
};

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
    ZI_CHECK(zi_ascend(self, &self->rival, clipped, rival_gain, error));
    if (self->rival.converged && self->rival.at.value > self->search.at.value + rival_gain) {
        zi_copy(self->kept, self->rival.x, laplace->size);
        zi_search_copy(&self->rival, &self->search);
        zi_copy(self->search.x, self->kept, laplace->size);
        ZI_CHECK(zi_ascend_with_nodes(self, nodes, error));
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
            x[self->problem.basis->size + h] = terms->hypers[h].start * (k == 0 ? small_start : 1);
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
            information[j * n + j] += ridge_curvature * largest;
            self->flat[j] = true;
        }
    }
}

static zic_status infer(zi_marginal_maximum *self, zic_error **error)
{
    zi_search *search = &self->search;
    zi_boundary_analysis *inference = &self->inference;
    search->converged &= zi_has_enough_nodes(self);
    self->loglik = search->at.value + zi_penalty_value(&self->penalty, search->x) -
                   self->restricted.adjustment;
    steady_confounded(self);
    ZI_CHECK(zi_analyse_boundary(inference, &self->problem, search, error));
    for (int64_t j = self->problem.basis->size; j < search->size; j++)
        if (self->diverged && self->unbounded[j]) {
            inference->flags[j] = ZIC_FLAG_SEPARATED;
        } else if (self->held[j] || self->flat[j]) {
            inference->flags[j] = ZIC_FLAG_BOUNDARY;
            if (inference->outcome == ZIC_OUTCOME_CONVERGED)
                inference->outcome = ZIC_OUTCOME_BOUNDARY;
        }
    return ZIC_OK;
}

static zic_status set_up(zi_marginal_maximum *self, zi_laplace *laplace, const zic_spec *spec,
                         zi_marginal_plan plan, zic_error **error)
{
    const zi_blocked_rows *model = laplace->latent->model;
    int64_t n = laplace->size;
    *self = (zi_marginal_maximum){.laplace = laplace, .plan = plan};
    zi_pool *pool = &self->pool;
    self->held = zi_pool_copy(pool, laplace->latent->frozen, n, sizeof(bool));
    self->problem = (zi_problem){&model->kernel, &model->basis, &model->totals,
                                 zi_ascent_objective(self), model->rows};
    self->problem.objective.value_error = zi_laplace_value_error(laplace);
    self->limit = ZI_NEW(pool, double, n);
    zi_search_init(&self->search, pool, n, NULL);
    zi_search_init(&self->rival, pool, n, NULL);
    self->search.limits = self->rival.limits = spec->limits;
    zi_boundary_analysis_init(&self->inference, pool, n, NULL);
    zi_estimator_penalty(&self->penalty, pool, &self->problem, spec);
    self->problem.objective = zi_penalty_objective(&self->penalty);
    self->flat = ZI_NEW(pool, bool, n);
    self->unbounded = ZI_NEW(pool, bool, n);
    self->confounded = ZI_NEW(pool, bool, laplace->latent->terms->count);
    self->kept = ZI_NEW(pool, double, n);
    self->chosen_at = ZI_NEW(pool, double, n);
    for (int k = 0; k < 2 && plan.nodes == 0; k++)
        self->shares[k] = ZI_NEW(pool, double, laplace->pattern.size);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    return zi_find_confounded(laplace->latent, self->confounded, error);
}

static zic_status find_start(const zi_marginal_maximum *self, double *x, zic_error **error)
{
    ZI_CHECK(zi_marginal_start(self->laplace->latent, self->laplace->team, x, error));
    if (self->plan.start)
        zi_standardisation_to_working(self->problem.basis, self->plan.start, x);
    if (self->plan.hyper)
        zi_copy(x + self->problem.basis->size, self->plan.hyper,
                self->laplace->latent->terms->hyper_count);
    return zi_marginal_scan(self->laplace, x, error);
}

/* Without a factorisation, a first climb finds the variances for which the probes are chosen. */
static zic_status choose_probes(zi_marginal_maximum *self, zic_error **error)
{
    zi_derivatives at = {0};
    bool refined = false;
    ZI_CHECK(zi_ascend(self, &self->search, false, probing_gain, error));
    ZI_CHECK(zi_laplace_evaluate(self->laplace, self->search.x, ZI_WANT_VALUE, &at, error));
    return isfinite(at.value) ? zi_laplace_refine_probes(self->laplace, &refined, error) : ZIC_OK;
}

/* The highest maximum of the Laplace approximation or of quadrature. */
static zic_status find_highest(zi_marginal_maximum *self, const zic_spec *spec, zic_error **error)
{
    const zi_standardised_part *zero = &self->problem.basis->parts[ZI_ZERO];
    ZI_CHECK(find_start(self, self->search.x, error));
    if (zi_factor_iterative(self->laplace->factor))
        ZI_CHECK(choose_probes(self, error));
    ZI_CHECK(zi_ascend_with_nodes(self, self->plan.nodes, error));
    if (self->search.at.value == -INFINITY)
        return ZI_FAIL(
            error, ZIC_ERROR_NUMERIC,
            "the likelihood overflows at the starting point; is an offset missing its log()?");
    ZI_CHECK(infer(self, error));
    if (count_restarts(self, spec) == 0)
        return ZIC_OK;
    const int32_t *zero_flag = &self->inference.flags[zero->first];
    bool was_finite = self->search.converged && zero->width > 0 && *zero_flag == ZIC_FLAG_NONE;
    ZI_CHECK(restart(self, spec, self->plan.nodes, error));
    ZI_CHECK(infer(self, error));
    if (was_finite && *zero_flag != ZIC_FLAG_NONE)
        self->inference.limits |= ZI_LIMIT_ABOVE_LOCAL;
    return ZIC_OK;
}

/* Moves each SD that is near 0 away from it, and frees any hyperparameter that was held. */
static void leave_limits(zi_marginal_maximum *self)
{
    const zi_terms *terms = self->laplace->latent->terms;
    for (int64_t t = 0, j = self->problem.basis->size; t < terms->count; t++)
        for (int64_t h = 0; h < terms->terms[t].hyper_count; h++, j++) {
            const zi_hyper *hyper = &terms->terms[t].hypers[h];
            double *x = &self->search.x[j];
            self->held[j] = false;
            if (zi_term_has_factor_hypers(&terms->terms[t])) {
                if (fabs(*x) < small_start * hyper->start)
                    *x = copysign(small_start * hyper->start, *x);
            } else if (self->inference.flags[j] != ZIC_FLAG_NONE) {
                *x = hyper->start;
            }
        }
}

static zic_status needs_propagation(zi_marginal_maximum *self, bool *needed, zic_error **error)
{
    *needed = self->plan.propagation == ZI_PROPAGATE_ALWAYS;
    if (self->plan.propagation != ZI_PROPAGATE_IF_BIASED || zi_search_is_spent(&self->search))
        return ZIC_OK;
    zi_derivatives at = {0};
    ZI_CHECK(zi_laplace_evaluate(self->laplace, self->search.x, ZI_WANT_VALUE, &at, error));
    *needed = self->diverged || (isfinite(at.value) && zi_laplace_is_biased(self->laplace));
    return ZIC_OK;
}

/* Climbs with expectation propagation, with more nodes for as long as the variances need them. */
static zic_status climb_by_propagation(zi_marginal_maximum *self, zic_error **error)
{
    zi_search *search = &self->search;
    for (bool refined = true; refined;) {
        zi_derivatives at = {0};
        ZI_CHECK(zi_ascend(self, search, false, ZI_INTERIM_GAIN, error));
        ZI_CHECK(zi_laplace_evaluate(self->laplace, search->x, ZI_WANT_VALUE, &at, error));
        if (!isfinite(at.value) || self->diverged) {
            search->converged = false;
            return ZIC_OK;
        }
        ZI_CHECK(zi_propagation_refine(self->laplace, &refined, error));
    }
    return zi_ascend(self, search, false, 0, error);
}

/* On the plateau of a limit the value is too rough to stop a search from creeping back, to where
 * the limit no longer shows. If nothing was gained by that, the coefficients that were flat in the
 * Laplace maximum self->rival return there, and are held. */
static zic_status return_to_limits(zi_marginal_maximum *self, const zi_boundary_analysis *before,
                                   zic_error **error)
{
    zi_search *search = &self->search;
    int64_t p = self->problem.basis->size;
    bool *flat = ZI_NEW(&self->pool, bool, p), crept = false;
    ZI_CHECK(ZI_POOL_STATUS(&self->pool, error));
    zi_boundary_hold_flat(before, p, flat);
    zi_copy(self->kept, search->x, search->size);
    for (int64_t j = 0; j < p; j++) {
        crept |= flat[j] && self->inference.flags[j] == ZIC_FLAG_NONE;
        self->kept[j] = flat[j] ? self->rival.x[j] : search->x[j];
    }
    if (!crept)
        return ZIC_OK;
    zi_derivatives at = {0};
    ZI_CHECK(zi_search_evaluate(search, &self->problem.objective, self->kept, ZI_WANT_VALUE, &at,
                                error));
    if (!(at.value > search->at.value - rival_gain))
        return ZIC_OK;
    zi_copy(search->x, self->kept, search->size);
    zi_boundary_hold_flat(before, p, self->held);
    ZI_CHECK(zi_ascend(self, search, false, 0, error));
    ZI_CHECK(infer(self, error));
    zi_boundary_keep_limits(&self->inference, before, p);
    return ZIC_OK;
}

/* Goes on from the Laplace maximum, to which it returns if expectation propagation fails. */
static zic_status propagate(zi_marginal_maximum *self, zic_error **error)
{
    zi_laplace *laplace = self->laplace;
    bool clipped = laplace->clip_negative_curvature;
    zi_search_copy(&self->rival, &self->search);
    if (!self->search.converged)
        ZI_CHECK(find_start(self, self->search.x, error));
    leave_limits(self);
    zi_boundary_analysis before = self->inference;
    zi_boundary_analysis_init(&self->inference, &self->pool, laplace->size, NULL);
    ZI_CHECK(ZI_POOL_STATUS(&self->pool, error));
    zi_laplace_set_propagation(laplace, true);
    self->problem.objective.value_error =
        zi_laplace_value_error(laplace) + zi_propagation_value_error(laplace);
    ZI_CHECK(climb_by_propagation(self, error));
    self->unrefined = !self->search.converged && !self->diverged;
    if (self->unrefined) {
        zi_laplace_set_propagation(laplace, false);
        laplace->clip_negative_curvature = clipped;
        self->problem.objective.value_error = zi_laplace_value_error(laplace);
        zi_search_copy(&self->search, &self->rival);
        self->search.converged = false;
    }
    ZI_CHECK(infer(self, error));
    return self->search.converged ? return_to_limits(self, &before, error) : ZIC_OK;
}

/* Goes on from the maximum of the likelihood to that of the restricted one. */
static zic_status restrict_likelihood(zi_marginal_maximum *self, zic_error **error)
{
    zi_search *search = &self->search;
    int64_t n = search->size, p = self->problem.basis->size;
    bool clipped = self->laplace->clip_negative_curvature, found = true, settled = false;
    ZI_CHECK(zi_restricted_init(&self->restricted, &self->pool, self->laplace,
                                self->problem.objective, error));
    self->problem.objective = zi_restricted_objective(&self->restricted);
    leave_limits(self);
    /* Steps taken for the variances would pull a coefficient back from its limit, by too little
     * for the search to feel the way out again. */
    zi_boundary_analysis before = self->inference;
    zi_boundary_hold_flat(&before, p, self->held);
    zi_boundary_analysis_init(&self->inference, &self->pool, n, NULL);
    ZI_CHECK(ZI_POOL_STATUS(&self->pool, error));
    for (int round = 0; round < MOST_REWEIGHINGS && !settled; round++) {
        zi_copy(self->chosen_at, search->x, n);
        ZI_CHECK(zi_restricted_reweigh(&self->restricted, search->x, &found, error));
        if (!found)
            break;
        ZI_CHECK(
            zi_ascend(self, search, clipped, round == 0 ? ZI_INTERIM_GAIN : reweighed_gain, error));
        zi_axpy(n, -1, search->x, self->chosen_at);
        settled = round > 0 && zi_largest(p, self->chosen_at) < stale_weights;
    }
    search->converged = false;
    zi_derivatives at = {0};
    if (found) {
        ZI_CHECK(zi_ascend(self, search, clipped, 0, error));
        /* The adjustment is now to be that at the maximum. */
        ZI_CHECK(zi_search_evaluate(search, &self->problem.objective, search->x, ZI_WANT_VALUE, &at,
                                    error));
        search->at.value = at.value;
    }
    ZI_CHECK(infer(self, error));
    zi_boundary_keep_limits(&self->inference, &before, p);
    return ZIC_OK;
}

static zic_status maximise_once(zi_marginal_maximum *self, const zic_spec *spec, zic_error **error)
{
    ZI_CHECK(find_highest(self, spec, error));
    if (zi_must_stabilise(spec, &self->inference, &self->problem))
        return ZIC_OK;
    bool biased = false;
    ZI_CHECK(needs_propagation(self, &biased, error));
    if (biased)
        ZI_CHECK(propagate(self, error));
    if (self->plan.reml && self->search.converged)
        ZI_CHECK(restrict_likelihood(self, error));
    self->search.evaluations += self->rival.evaluations;
    return ZIC_OK;
}

zic_status zi_marginal_maximise(zi_marginal_maximum *maximum, zi_laplace *laplace,
                                const zic_spec *spec, zi_marginal_plan plan, zic_error **error)
{
    ZI_CHECK(set_up(maximum, laplace, spec, plan, error));
    ZI_CHECK(maximise_once(maximum, spec, error));
    if (!zi_must_stabilise(spec, &maximum->inference, &maximum->problem))
        return ZIC_OK;
    zic_spec stabilised = *spec;
    stabilised.estimator = ZI_ESTIMATOR_STABILISED;
    zi_pool_free(&maximum->pool);
    *maximum = (zi_marginal_maximum){0};
    ZI_CHECK(zi_laplace_set_nodes(laplace, 1, error));
    zi_laplace_set_propagation(laplace, false);
    ZI_CHECK(set_up(maximum, laplace, &stabilised, plan, error));
    return maximise_once(maximum, &stabilised, error);
}
