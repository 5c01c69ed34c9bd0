/* The information matrix is the cost, so an old one, corrected by BFGS pairs, serves for as long
 * as its steps contract. Convergence is judged on an exact one alone. */
#include "optimise/newton.h"

#include "linalg/dense.h"

/* What may be left to gain where the maximum is a limit, and the curvature that is none. */
static const double flat_gain = 1e-11, flat_curvature = 1e-9;

typedef struct {
    zi_search *search;
    const zi_objective *objective;
    zi_newton_options options;
    double radius;
    bool exact; /* the information belongs to the present point */
    int pairs, old_steps;
    double last_gain, last_length; /* of the last accepted Newton step, or 0 */
    double stretch;
} climber;

/* L-BFGS's two loops, around the old factor. */
static void solve_with_pairs(climber *self)
{
    zi_search *search = self->search;
    zi_trust_step *step = &search->step;
    int64_t n = search->size;
    double alpha[ZI_SECANT_PAIRS], curvature[ZI_SECANT_PAIRS];
    zi_copy(step->s, search->at.gradient, n);
    for (int k = self->pairs; k-- > 0;) {
        const double *s = search->pair_steps + k * n, *y = search->pair_changes + k * n;
        curvature[k] = zi_dot(n, s, y);
        alpha[k] = zi_dot(n, s, step->s) / curvature[k];
        zi_axpy(n, -alpha[k], y, step->s);
    }
    zi_bordered_solve(&step->factor, step->s);
    for (int k = 0; k < self->pairs; k++) {
        const double *s = search->pair_steps + k * n, *y = search->pair_changes + k * n;
        zi_axpy(n, alpha[k] - zi_dot(n, y, step->s) / curvature[k], s, step->s);
    }
    step->length = zi_norm(n, step->s);
    step->gain = zi_dot(n, search->at.gradient, step->s) / 2;
}

static void remember_pair(climber *self)
{
    zi_search *search = self->search;
    int64_t n = search->size;
    if (self->pairs == ZI_SECANT_PAIRS) {
        self->pairs--;
        memmove(search->pair_steps, search->pair_steps + n,
                (size_t)(self->pairs * n) * sizeof(double));
        memmove(search->pair_changes, search->pair_changes + n,
                (size_t)(self->pairs * n) * sizeof(double));
    }
    double *s = search->pair_steps + self->pairs * n, *y = search->pair_changes + self->pairs * n;
    for (int64_t j = 0; j < n; j++) {
        s[j] = search->trial_x[j] - search->x[j];
        y[j] = search->at.gradient[j] - search->trial.gradient[j];
    }
    self->pairs += zi_dot(n, s, y) > 0.2 * search->step.gain;
}

/* The ratio of this step to the one before, in the information's metric. */
static double contraction(const climber *self)
{
    return self->last_gain > 0 ? sqrt(self->search->step.gain / self->last_gain) : 0.1;
}

/* Old steps pay while, for the price of one information, they gain more than a digit or so. */
static bool old_step_is_good(const climber *self)
{
    const zi_trust_step *step = &self->search->step;
    double cost = self->objective->information_cost;
    bool contracts =
        pow(contraction(self), cost) < 0.05 || (self->old_steps < cost / 2 && step->gain > 1);
    return step->length <= self->radius && contracts && self->old_steps < 8 + 3 * cost &&
           (step->gain > flat_gain || step->length < 1e-3);
}

static bool is_small(const climber *self, double factor)
{
    const zi_trust_step *step = &self->search->step;
    return factor * zi_largest(step->size, step->s) < self->options.step_tolerance &&
           factor * factor * step->gain < 1e-4;
}

static bool is_flat(const zi_trust_step *step)
{
    if (step->gain < 5 * step->rounding)
        return step->gain < 1e-6;
    return step->gain < flat_gain && step->gain <= flat_curvature * step->length * step->length;
}

/* On a tail -exp(-t) each Newton step is the same, and gains 1 / e of the one before. */
static bool is_on_tail(const climber *self)
{
    const zi_search *search = self->search;
    const zi_trust_step *step = &search->step;
    if (!self->exact || step->shift > 0 || self->last_gain == 0 || step->gain > 1)
        return false;
    double along =
        zi_dot(search->size, step->s, search->last_step) / (step->length * self->last_length);
    return along > 0.97 && step->length > 0.7 * self->last_length &&
           step->gain < 0.6 * self->last_gain;
}

static int want_after_step(const climber *self)
{
    const zi_trust_step *step = &self->search->step;
    if (step->shift > 0 || self->objective->information_cost < 1.3)
        return ZI_WANT_INFORMATION;
    if (self->options.rough_gain > 0)
        return ZI_WANT_GRADIENT;
    /* The next point is likely the last, with a margin against paying for one more information. */
    if (is_small(self, 3 * (self->exact ? fmin(step->length, 1) : contraction(self))))
        return ZI_WANT_INFORMATION;
    bool crawling = self->exact && self->last_gain > 0 && contraction(self) > 0.4 && step->gain < 1;
    return crawling ? ZI_WANT_INFORMATION : ZI_WANT_GRADIENT;
}

/* Tries the step, and moves if the objective rises. */
static zic_status advance(climber *self, bool *moved, zic_error **error)
{
    zi_search *search = self->search;
    const zi_trust_step *step = &search->step;
    double scale = 1;
    if (is_on_tail(self))
        scale = fmax(fmin(self->stretch, log(step->gain / flat_gain) + 3), 1);
    int want = scale > 1 ? ZI_WANT_INFORMATION : want_after_step(self);
    ZI_CHECK(zi_search_try(search, self->objective, scale, want, error));
    double noise = 1e-13 * (fabs(search->at.value) + 10),
           rise = search->trial.value - search->at.value;
    /* A gain that the value cannot resolve is taken on the gradient's word. */
    double quality = step->gain < 100 * noise && fabs(rise) < 300 * noise ? 1 : rise / step->gain;
    *moved = quality > (scale > 1 ? 0.9 : 1e-4);
    if (scale > 1) {
        self->stretch = *moved ? 12 : 4;
    } else if (quality < 0.25 && self->exact) {
        self->radius = step->length * (quality > -10 ? 0.4 : 0.15);
    } else if (quality > 0.6) {
        self->radius = fmax(self->radius, 2.5 * step->length);
    }
    if (!*moved) {
        self->last_gain = 0;
        return ZIC_OK;
    }
    self->old_steps = want == ZI_WANT_INFORMATION ? 0 : self->old_steps + 1;
    if (want == ZI_WANT_INFORMATION)
        self->pairs = 0;
    else
        remember_pair(self);
    self->exact = want == ZI_WANT_INFORMATION;
    self->last_gain = step->shift > 0 ? 0 : step->gain;
    self->last_length = step->length;
    zi_copy(search->last_step, step->s, search->size);
    zi_search_accept(search, want);
    return ZIC_OK;
}

static zic_status refresh(climber *self, zic_error **error)
{
    self->exact = true;
    self->pairs = self->old_steps = 0;
    return zi_search_evaluate(self->search, self->objective, self->search->x, ZI_WANT_INFORMATION,
                              &self->search->at, error);
}

/* Whether the information that came with the search gives a Newton step. */
static zic_status begin_with_information(climber *self, bool *usable, zic_error **error)
{
    zi_search *search = self->search;
    zi_information_hold(&search->at.information, self->objective->frozen);
    ZI_CHECK(zi_search_evaluate(search, self->objective, search->x, ZI_WANT_GRADIENT, &search->at,
                                error));
    *usable = zi_trust_step_solve(&search->step, search->at.gradient, &search->at.information,
                                  self->radius) &&
              search->step.shift == 0;
    return ZIC_OK;
}

zic_status zi_newton(zi_search *search, const zi_objective *objective, zi_newton_options options,
                     zic_error **error)
{
    zi_trust_step *step = &search->step;
    options.step_tolerance = options.step_tolerance > 0 ? options.step_tolerance : 1e-5;
    int most = options.most_iterations > 0 ? options.most_iterations : 300;
    climber self = {search, objective, options, .radius = 2 + sqrt((double)search->size) / 4,
                    .stretch = 4};
    search->converged = search->exhausted = false;
    bool usable = false;
    if (options.has_information && objective->information_cost >= 1.3)
        ZI_CHECK(begin_with_information(&self, &usable, error));
    for (int iteration = 0; iteration < most; iteration++) {
        if (usable && !self.exact) {
            solve_with_pairs(&self);
            if (step->gain < options.rough_gain)
                break;
            usable = old_step_is_good(&self) && !is_small(&self, 2);
        }
        if (!usable && !self.exact)
            ZI_CHECK(refresh(&self, error));
        if (search->at.value == -INFINITY)
            return ZIC_OK;
        if (self.exact) {
            if (!zi_trust_step_solve(step, search->at.gradient, &search->at.information,
                                     self.radius))
                return ZIC_OK;
            if (step->shift == 0 && is_small(&self, 1)) {
                zi_axpy(search->size, 1, step->s, search->x);
                search->at.value += step->gain;
                break;
            }
            /* A gain that is small only for a small radius is no sign of the top. */
            bool confined = step->shift > 0 && step->length > self.radius / 2 && self.radius < 1e-3;
            if (!confined && (step->gain < options.rough_gain || is_flat(step) ||
                              (step->shift > 0 && step->gain < flat_gain / 100)))
                break;
        }
        search->iterations++;
        ZI_CHECK(advance(&self, &usable, error));
        search->exhausted = iteration == most - 1;
        if (self.radius < 1e-13 || search->exhausted)
            return self.exact ? ZIC_OK : refresh(&self, error);
    }
    search->converged = true;
    return ZIC_OK;
}
