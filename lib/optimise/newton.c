/* The information matrix is the cost, so an old one, corrected by BFGS pairs, serves for as long
 * as its steps contract. Convergence is judged on an exact one alone. */
#include "optimise/newton.h"

#include "linalg/dense.h"

/* What may be left to gain where the maximum is a limit, and the curvature that is none. */
static const double flat_gain = 1e-11, flat_curvature = 1e-9;

/* The tuning below changes the number of evaluations, which tests/test_search.c holds, and not the
 * maximum.
 *
 * A step's quality is the rise that it gave over the rise that it promised. It is accepted above
 * the first value. Below the second the radius shrinks, and above the third it grows (Nocedal and
 * Wright 2006, algorithm 4.1). Below the last the quadratic model was of no use at all. */
static const double accepted_quality = 1e-4, poor_quality = 0.25, good_quality = 0.6,
                    useless_quality = -10;

/* The new radius, in lengths of the step, after a good, a poor and a useless one. */
static const double growth = 2.5, shrinkage = 0.4, sharp_shrinkage = 0.15;

/* Below the first radius a small gain says nothing of the top; below the second the search ends. */
static const double confining_radius = 1e-3, least_radius = 1e-13;

/* The rounding of a value v is about this share of |v| + 10. */
static const double value_rounding = 1e-13;

/* An information that costs fewer gradients than this is worth forming at every step. */
static const double cheap_information = 1.3;

/* Steps on an old information must shrink to this share within the cost of a new one. Before two
 * steps can be compared, the second value is assumed. Exact steps that shrink less than the third
 * are crawling towards a limit, where an old information never helps. */
static const double worthwhile_contraction = 0.05, assumed_contraction = 0.1,
                    crawling_contraction = 0.4;

/* An old information serves for at most so many steps, and so many more for each gradient that a
 * new one costs. */
static const double most_old_steps = 8, old_steps_per_cost = 3;

/* A BFGS pair is kept if it shows this share of the gain that was promised (as in Powell 1978). */
static const double least_pair_curvature = 0.2;

/* The last step of a search is this short in each coordinate, and gains less than the second. */
static const double usual_step_tolerance = 1e-5, last_gain = 1e-4;

/* On a tail a step has nearly the last one's direction, at least this share of its length, and at
 * most this share of its gain. */
static const double tail_cosine = 0.97, tail_length = 0.7, tail_gain = 0.6;

/* A step on a tail is stretched by the first factor, and after a success by the second. It succeeds
 * at the third quality, as on an exact tail any stretch gains what the plain step promised. */
static const double first_stretch = 4, longer_stretch = 12, stretched_quality = 0.9;

enum {
    USUAL_ITERATIONS = 300
};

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
    self->pairs += zi_dot(n, s, y) > least_pair_curvature * search->step.gain;
}

/* The ratio of this step to the one before, in the information's metric. */
static double contraction(const climber *self)
{
    return self->last_gain > 0 ? sqrt(self->search->step.gain / self->last_gain)
                               : assumed_contraction;
}

/* Old steps pay while, for the price of one information, they gain more than a digit or so. */
static bool old_step_is_good(const climber *self)
{
    const zi_trust_step *step = &self->search->step;
    double cost = self->objective->information_cost;
    bool contracts = pow(contraction(self), cost) < worthwhile_contraction ||
                     (self->old_steps < cost / 2 && step->gain > 1);
    return step->length <= self->radius && contracts &&
           self->old_steps < most_old_steps + old_steps_per_cost * cost &&
           (step->gain > flat_gain || step->length < confining_radius);
}

static bool is_small(const climber *self, double factor)
{
    const zi_trust_step *step = &self->search->step;
    return factor * zi_largest(step->size, step->s) < self->options.step_tolerance &&
           factor * factor * step->gain < last_gain;
}

/* Whether the maximum is a limit that the search has as good as reached. */
static bool is_flat(const zi_trust_step *step)
{
    /* A gain within a few roundings of H is noise, provided that it is negligible. */
    const double roundings = 5, negligible_gain = 1e-6;
    if (step->gain < roundings * step->rounding)
        return step->gain < negligible_gain;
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
    return along > tail_cosine && step->length > tail_length * self->last_length &&
           step->gain < tail_gain * self->last_gain;
}

static int want_after_step(const climber *self)
{
    const zi_trust_step *step = &self->search->step;
    if (step->shift > 0 || self->objective->information_cost < cheap_information)
        return ZI_WANT_INFORMATION;
    if (self->options.rough_gain > 0)
        return ZI_WANT_GRADIENT;
    /* The next point is likely the last, with a margin against paying for one more information. */
    if (is_small(self, 3 * (self->exact ? fmin(step->length, 1) : contraction(self))))
        return ZI_WANT_INFORMATION;
    bool crawling = self->exact && self->last_gain > 0 &&
                    contraction(self) > crawling_contraction && step->gain < 1;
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
    if (zi_objective_is_halted(self->objective))
        return ZIC_OK;
    /* A gain that the value cannot resolve is taken on the gradient's word. */
    double unresolved =
        100 * value_rounding * (fabs(search->at.value) + 10) + self->objective->value_error;
    double rise = search->trial.value - search->at.value;
    double quality = step->gain < unresolved && fabs(rise) < 3 * unresolved ? 1 : rise / step->gain;
    *moved = quality > (scale > 1 ? stretched_quality : accepted_quality);
    if (scale > 1) {
        self->stretch = *moved ? longer_stretch : first_stretch;
    } else if (quality < poor_quality && self->exact) {
        self->radius = step->length * (quality > useless_quality ? shrinkage : sharp_shrinkage);
    } else if (quality > good_quality) {
        self->radius = fmax(self->radius, growth * step->length);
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
    options.step_tolerance =
        options.step_tolerance > 0 ? options.step_tolerance : usual_step_tolerance;
    if (search->limits.tolerance > 0)
        options.step_tolerance = search->limits.tolerance;
    int most = options.most_iterations > 0 ? options.most_iterations : USUAL_ITERATIONS;
    climber self = {search, objective, options, .radius = zi_search_first_radius(search),
                    .stretch = first_stretch};
    search->converged = search->exhausted = false;
    bool usable = false;
    if (options.has_information && objective->information_cost >= cheap_information)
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
        if (search->at.value == -INFINITY || zi_objective_is_halted(objective))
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
            bool confined =
                step->shift > 0 && step->length > self.radius / 2 && self.radius < confining_radius;
            if (!confined && (step->gain < options.rough_gain || is_flat(step) ||
                              (step->shift > 0 && step->gain < flat_gain / 100)))
                break;
        }
        if (zi_search_is_spent(search)) {
            search->exhausted = true;
            return self.exact ? ZIC_OK : refresh(&self, error);
        }
        search->iterations++;
        ZI_CHECK(advance(&self, &usable, error));
        if (zi_objective_is_halted(objective))
            return ZIC_OK;
        search->exhausted = iteration == most - 1;
        if (self.radius < least_radius || search->exhausted)
            return self.exact ? ZIC_OK : refresh(&self, error);
    }
    search->converged = true;
    return ZIC_OK;
}
