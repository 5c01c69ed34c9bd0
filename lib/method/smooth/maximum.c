#include "method/smooth/maximum.h"

#include "linalg/dense.h"
#include "method/ml/estimator.h"
#include "optimise/newton.h"

enum {
    MOST_ROUNDS = 100,
    PATIENT_ROUNDS = 40,
    WIDE_ROUNDS = 3 /* in which an sd of 0 is tried again from its start */
};

/* A subsample has enough blocks to represent each class of rows, and is a small share of all. */
enum {
    SUBSAMPLE_ROWS = 8000,
    ROWS_PER_COORDINATE = 60,
    LEAST_STRIDE = 3
};

/* The largest change of a coordinate in a search's last step. */
static const double last_step = 1e-4;

/* Gains in the criterion. Below the first the point is near enough to the mode for the third
 * derivatives to be worth a sweep. Below the second, the smoothing parameters are within a
 * thousandth of a standard error of their maximum. The third, for a twentieth, ends a search that
 * has crawled for PATIENT_ROUNDS. */
static const double near_gain = 1, final_gain = 1e-7, slow_gain = 1e-3;

/* The third derivatives are found again in every round while their influence is above the first of
 * these. Below it that waits until the influence, times what has been gained since, is above the
 * second; their error moves an estimate by under a hundredth of its standard error until then. */
static const double strong_influence = 0.05, stale_product = 1e-4;

/* Half of V c is how far the coefficients' mean lies from their mode. Beyond this many standard
 * errors the Laplace approximation fails, as with very few zeros: it rewards a needle of a curve
 * around them for leaving no information. Such a part's c is dropped, which leaves the criterion
 * of Breslow and Clayton (1993). */
static const double most_skew = 1;

/* The most that a working hyperparameter, about a log sd, rises in one round. */
static const double longest_rise = 2;

/* Until the last search, the information is kept over moves of the coordinates up to this. It then
 * errs by some tenths of a percent, and so do the smoothing parameters. */
static const double information_reach = 1e-3;

/* Newton's method stops within this share of what the last round gained. */
static const double rough_share = 1e-2;

/* The correction of a dispersion is linear, so it is left out where the standard error of a
 * standardised coordinate is above this, as near a limit. It is then small beside that error. */
static const double most_adjusted_error = 1;

/* The smooths' penalty, and the correction a d - |a| d^2 / 2 of each held coordinate, where d is
 * its distance from where the slope a was found. The square keeps d below 1 on a flat likelihood.
 */
static double log_prior(const void *prior, const double *x, double *gradient,
                        const zi_information *information)
{
    const zi_smooth_maximum *self = prior;
    double sum = 0;
    for (int64_t j = 0; j < self->search.size; j++) {
        double a = self->adjustment[j], d = x[j] - self->adjusted_at[j];
        sum += a * d - (fabs(a) * d * d + self->q[j] * x[j] * x[j]) / 2;
        if (gradient)
            gradient[j] += a - fabs(a) * d - self->q[j] * x[j];
        if (information)
            *zi_information_entry(information, j, j) += fabs(a) + self->q[j];
    }
    return sum;
}

static zic_status allocate(zi_smooth_maximum *self, zi_pool *pool, zi_smooth_pass *pass,
                           const zic_spec *spec, zic_error **error)
{
    const zi_smooth_columns *columns = &pass->columns;
    const zi_blocked_rows *model = columns->model;
    int64_t n = columns->size, hypers = columns->terms->hyper_count;
    *self =
        (zi_smooth_maximum){{&model->kernel, &model->basis, &model->totals,
                             zi_smooth_pass_objective(pass), model->rows},
                            .q = ZI_NEW(pool, double, n),
                            .pass = pass,
                            .at = {0, ZI_NEW(pool, double, n), zi_information_new(pool, n, NULL)},
                            .held = zi_pool_copy(pool, pass->aliased, n, sizeof(bool)),
                            .adjusts = true,
                            .adjustment = ZI_NEW(pool, double, n),
                            .adjusted_at = ZI_NEW(pool, double, n),
                            .last_r = ZI_NEW(pool, double, hypers),
                            .last_move = ZI_NEW(pool, double, hypers),
                            .work = ZI_NEW(pool, double, n)};
    zi_search_init(&self->search, pool, n, NULL);
    zi_smoothing_problem_init(&self->smoothing, pool, columns->terms, model->basis.size,
                              self->held);
    zi_estimator_penalty(&self->penalty, pool, &self->problem, spec);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    int first_held = columns->enters[ZI_DISPERSION] ? ZI_SHAPE : ZI_DISPERSION;
    for (int64_t j = model->basis.parts[first_held].first; j < model->basis.size; j++)
        self->held[j] = true;
    self->problem.objective = zi_penalty_objective(&self->penalty);
    self->penalised = (zi_penalised){self->problem.objective, self, log_prior};
    self->objective = zi_penalised_objective(&self->penalised);
    return ZIC_OK;
}

static zic_status climb(zi_smooth_maximum *self, double rough_gain, zic_error **error)
{
    const zi_smoothing_problem *smoothing = &self->smoothing;
    zi_smoothing_precisions(smoothing->terms, smoothing->fixed, smoothing->search.x, self->q);
    zi_newton_options options = {.rough_gain = rough_gain, .step_tolerance = last_step};
    return zi_newton(&self->search, &self->objective, options, error);
}

/* Goes most of the way from a cold start on a share of the rows, if they are many. */
static zic_status climb_on_subsample(zi_smooth_maximum *self, zic_error **error)
{
    int64_t n = self->search.size,
            stride = self->problem.rows / (SUBSAMPLE_ROWS + ROWS_PER_COORDINATE * n);
    if (stride < LEAST_STRIDE)
        return ZIC_OK;
    zi_smooth_pass_subsample(self->pass, stride);
    /* The subsample's own error is worth about half of stride n. */
    ZI_CHECK(climb(self, rough_share * (double)(stride * n), error));
    zi_smooth_pass_subsample(self->pass, 1);
    if (!self->search.converged) {
        zi_fill(self->search.x, 0, n);
        zi_problem_start(&self->problem, self->search.x);
    }
    return ZIC_OK;
}

/* Expands the criterion at x. `sound` is false if the log-likelihood overflows there. */
static zic_status expand(zi_smooth_maximum *self, const double *x, bool *sound, zic_error **error)
{
    ZI_CHECK(zi_search_evaluate(&self->search, &self->problem.objective, x, ZI_WANT_INFORMATION,
                                &self->at, error));
    *sound = isfinite(self->at.value) && zi_information_is_finite(&self->at.information);
    if (!*sound)
        return ZIC_OK;
    ZI_CHECK(zi_smoothing_problem_expand(&self->smoothing, x, &self->at, error));
    ZI_CHECK(zi_smoothing_problem_evaluate(&self->smoothing, error));
    *sound = isfinite(self->smoothing.search.at.value);
    return ZIC_OK;
}

/* The information of a quasi-likelihood or a weighted one is not the variance of its scores, and a
 * criterion that took it so would pass noise for bends. */
static void find_scale(zi_smooth_maximum *self)
{
    zi_smoothing_problem *smoothing = &self->smoothing;
    if (!self->pass->sampled && !self->problem.kernel->family->quasi)
        return;
    double rows = self->problem.totals->weight, left = rows;
    for (int64_t j = 0; j < smoothing->size; j++)
        left -= !self->held[j] - smoothing->q[j] * smoothing->v[j * smoothing->size + j];
    double phi = zi_smooth_pass_scale(self->pass, self->search.x) * rows / left;
    smoothing->phi = left >= 1 && isnormal(phi) && phi > 0 ? phi : smoothing->phi;
}

static bool is_adjusted(const zi_smooth_maximum *self, int64_t j)
{
    return self->held[j] && !self->pass->aliased[j];
}

/* Whether every coordinate to be adjusted has a small error once the integrated ones follow it. */
static bool are_determined(zi_smooth_maximum *self)
{
    int64_t n = self->search.size;
    const double *h = self->at.information.values;
    for (int64_t j = 0; j < n; j++) {
        if (!is_adjusted(self, j))
            continue;
        zi_gemm('N', 'N', n, 1, n, 1, self->smoothing.v, n, h + j * n, n, 0, self->work, n);
        double curvature = h[j * n + j] - zi_dot(n, h + j * n, self->work);
        if (!(curvature * most_adjusted_error * most_adjusted_error > 1))
            return false;
    }
    return true;
}

/* Sets what concerns the skewed parts to 0, in c and in V. */
static void leave_out_skewed(zi_smooth_maximum *self)
{
    const zi_smooth_columns *columns = &self->pass->columns;
    int64_t n = columns->size;
    for (const zi_column_set *set = columns->sets; set < columns->sets + columns->set_count; set++)
        for (int64_t j = set->columns.first;
             self->skewed[set->predictor] && j < set->columns.first + set->columns.size; j++) {
            self->smoothing.c[j] = 0;
            for (int64_t i = 0; i < n; i++)
                self->smoothing.v[j * n + i] = self->smoothing.v[i * n + j] = 0;
        }
}

/* Marks the part that is most skewed, if that is too much. Returns whether it was. */
static bool mark_skewed(zi_smooth_maximum *self, const double *c, const double *vc)
{
    const zi_smooth_columns *columns = &self->pass->columns;
    double squares[ZI_PREDICTORS] = {0};
    for (const zi_column_set *set = columns->sets; set < columns->sets + columns->set_count; set++)
        squares[set->predictor] +=
            zi_dot(set->columns.size, c + set->columns.first, vc + set->columns.first) / 4;
    int worst = 0;
    for (int p = 1; p < ZI_PREDICTORS; p++)
        worst = squares[p] > squares[worst] ? p : worst;
    bool marks = !self->skewed[worst] && squares[worst] > most_skew * most_skew;
    self->skewed[worst] |= marks;
    return marks;
}

/* Finds c, the gradient of log det (H + Q). A held coordinate j then has the criterion's gradient
 * if its own gains -(c_j - H_j' V c) / 2, where the second term is that of the others following.
 * `influence` is the squared length, in standard errors, of a step along these gradients. */
static zic_status follow_determinant(zi_smooth_maximum *self, double *influence, zic_error **error)
{
    zi_smoothing_problem *smoothing = &self->smoothing;
    int64_t n = self->search.size;
    double *c = smoothing->c, *vc = self->work;
    self->adjusts = self->adjusts && are_determined(self);
    do {
        leave_out_skewed(self);
        ZI_CHECK(zi_smooth_pass_trace_gradient(self->pass, self->search.x, smoothing->v, c, error));
        if (!isfinite(zi_largest(n, c)))
            zi_fill(c, 0, n);
        leave_out_skewed(self);
        zi_gemm('N', 'N', n, 1, n, 1, smoothing->v, n, c, n, 0, vc, n);
    } while (mark_skewed(self, c, vc));
    *influence = zi_dot(n, c, vc) / 4;
    zi_fill(self->adjustment, 0, n);
    zi_copy(self->adjusted_at, self->search.x, n);
    for (int64_t j = 0; self->adjusts && j < n; j++)
        if (is_adjusted(self, j)) {
            const double *h = self->at.information.values + j * n;
            self->adjustment[j] = (zi_dot(n, h, vc) - c[j]) / 2;
            *influence += self->adjustment[j] * self->adjustment[j] / h[j];
        }
    return ZIC_OK;
}

/* Takes a share of the move that the smoothing parameters have made. The share halves whenever
 * they turn back without much progress, so that the rounds cannot cycle. */
static void damp(zi_smooth_maximum *self, bool progressed, double *share)
{
    double *r = self->smoothing.search.x, along = 0;
    int64_t m = self->smoothing.search.size;
    for (int64_t h = 0; h < m; h++) {
        r[h] = fmin(r[h],
                    fmax(self->last_r[h], self->smoothing.terms->hypers[h].start) + longest_rise);
        along += self->last_move[h] * (r[h] - self->last_r[h]);
        self->last_move[h] = r[h] - self->last_r[h];
    }
    *share /= along < 0 && !progressed ? 2 : 1;
    for (int64_t h = 0; h < m; h++)
        r[h] = self->last_r[h] + *share * self->last_move[h];
}

static zic_status alternate(zi_smooth_maximum *self, bool *settled, zic_error **error)
{
    zi_smoothing_problem *smoothing = &self->smoothing;
    double gain = near_gain / rough_share, share = 1, influence = 0, since = 0;
    bool sound = true, followed = false;
    *settled = false;
    for (int round = 0; round < MOST_ROUNDS && !*settled; round++) {
        ZI_CHECK(climb(self, rough_share * fmin(fmax(gain, final_gain), near_gain / rough_share),
                       error));
        ZI_CHECK(expand(self, self->search.x, &sound, error));
        if (!sound)
            return ZIC_OK;
        find_scale(self);
        bool begins = !followed && (gain < near_gain || round >= WIDE_ROUNDS);
        if (begins || influence > strong_influence || influence * since > stale_product) {
            ZI_CHECK(follow_determinant(self, &influence, error));
            since = begins ? influence : 0;
            followed = true;
        }
        double last_gain = gain;
        zi_copy(self->last_r, smoothing->search.x, smoothing->search.size);
        ZI_CHECK(zi_smoothing_problem_maximise(smoothing, round < WIDE_ROUNDS, &gain, error));
        damp(self, gain < last_gain / 2 || begins, &share);
        gain *= share;
        since += gain;
        *settled = followed && !begins && gain < (round < PATIENT_ROUNDS ? final_gain : slow_gain);
    }
    return ZIC_OK;
}

zic_status zi_smooth_maximise(zi_smooth_maximum *self, zi_pool *pool, zi_smooth_pass *pass,
                              const zic_spec *spec, const double *start, zic_error **error)
{
    bool settled, sound;
    ZI_CHECK(allocate(self, pool, pass, spec, error));
    if (start)
        zi_standardisation_to_working(self->problem.basis, start, self->search.x);
    else
        zi_problem_start(&self->problem, self->search.x);
    if (start == NULL)
        ZI_CHECK(climb_on_subsample(self, error));
    pass->information_reach = information_reach;
    ZI_CHECK(alternate(self, &settled, error));
    pass->information_reach = 0;
    ZI_CHECK(climb(self, 0, error));
    /* The search's last step is too small to change the information, which is known before it. */
    zi_copy(self->work, pass->known_x, self->search.size);
    ZI_CHECK(expand(self, self->work, &sound, error));
    if (!sound)
        return ZI_FAIL(
            error, ZIC_ERROR_NUMERIC,
            "the likelihood overflows at the starting point; is an offset missing its log()?");
    const double *x = self->search.x;
    self->loglik = self->search.at.value - log_prior(self, x, NULL, NULL) +
                   zi_penalty_value(&self->penalty, x);
    self->search.exhausted |= !settled;
    self->search.converged &= settled;
    return ZIC_OK;
}
