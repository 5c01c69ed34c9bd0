#include "method/absorbed/correction.h"

#include "linalg/dense.h"
#include "method/absorbed/adjustment.h"
#include "optimise/newton.h"
#include "optimise/penalised.h"

/* With a bias of this many standard errors, a 95% interval still covers 94.5%. */
static const double harmless_bias = 0.2;

/* The first search ends this near its top, which is near enough to take the curvature. */
static const double rough_gain = 0.5;

/* Of forward differences in a coordinate of order 1. */
static const double difference_step = 2e-3;

/* The adjustment's curvature changes by a few percent within this distance, so it is kept. */
static const double lasting_distance = 0.05;

/* The adjustment's share of the information is about the levels' share of the rows. Below this it
 * changes an error by under half a percent, and is not worth a profile for each coefficient. */
static const double least_share_of_rows = 0.01;

/* Whole changes of a tangent overshoot, as the adjustment curves the same way as the profile. */
static const double tangent_share = 0.7;
enum {
    MOST_TANGENTS = 12
};

typedef struct {
    zi_adjustment adjustment;
    zi_objective plain;
    double value, *gradient; /* of the adjustment, at the last evaluation */
    double *information;     /* minus its Hessian, as it was when last taken */
    double *curved_at;
    bool takes_curvature;
    double *tangent;
    double *x, *before;
} corrector;

/* The gradient is NaN where the profile has no value. */
static zic_status adjust_at(corrector *self, const double *x, int want, zi_derivatives *result,
                            zic_error **error)
{
    zi_fill(self->gradient, NAN, self->plain.size);
    ZI_CHECK(self->plain.evaluate(self->plain.context, x, want, result, error));
    return result->value == -INFINITY
               ? ZIC_OK
               : zi_adjustment_evaluate(&self->adjustment, &self->value, self->gradient, error);
}

static bool needs_curvature(const corrector *self, const double *x)
{
    bool far = false;
    for (int64_t j = 0; j < self->plain.size; j++)
        far |= !(fabs(x[j] - self->curved_at[j]) < lasting_distance);
    return self->takes_curvature && far;
}

/* From the gradient at x, which was the last to be evaluated. */
static zic_status take_curvature(corrector *self, const double *x, zic_error **error)
{
    int64_t n = self->plain.size;
    double *information = self->information;
    zi_copy(self->before, self->gradient, n);
    zi_copy(self->curved_at, x, n);
    zi_fill(information, 0, n * n);
    for (int64_t j = 0; j < n; j++) {
        if (self->plain.frozen[j])
            continue;
        zi_copy(self->x, x, n);
        self->x[j] += difference_step;
        ZI_CHECK(adjust_at(self, self->x, ZI_WANT_VALUE, &(zi_derivatives){0}, error));
        for (int64_t i = 0; i < n; i++) {
            double half = (self->before[i] - self->gradient[i]) / (2 * difference_step);
            information[j * n + i] += isfinite(half) ? half : 0;
            information[i * n + j] += isfinite(half) ? half : 0;
        }
    }
    return ZIC_OK;
}

static zic_status evaluate(void *context, const double *x, int want, zi_derivatives *result,
                           zic_error **error)
{
    corrector *self = context;
    int64_t n = self->plain.size;
    ZI_CHECK(adjust_at(self, x, want, result, error));
    if (!isfinite(result->value + self->value + zi_largest(n, self->gradient))) {
        result->value = -INFINITY;
        return ZIC_OK;
    }
    result->value += self->value;
    if (want >= ZI_WANT_GRADIENT)
        zi_axpy(n, 1, self->gradient, result->gradient);
    if (want < ZI_WANT_INFORMATION)
        return ZIC_OK;
    if (needs_curvature(self, x))
        ZI_CHECK(take_curvature(self, x, error));
    zi_axpy(n * n, 1, self->information, result->information.values);
    return ZIC_OK;
}

/* The most standard errors by which adding `gradient` to the score would move a coefficient. */
static double largest_shift(const corrector *self, const zi_covariance *v, const double *gradient)
{
    int64_t n = self->plain.size;
    zi_covariance_loadings(v, n, gradient, self->before);
    zi_fill(self->x, 0, n);
    zi_covariance_add_product(v, n, self->before, self->x);
    double largest = 0;
    for (int64_t j = 0; j < n; j++)
        if (self->x[j] != 0)
            largest = fmax(largest, fabs(self->x[j]) / sqrt(zi_covariance_variance(v, j)));
    return largest;
}

static bool bias_matters(const corrector *self, const zi_boundary_analysis *plain)
{
    bool matters = largest_shift(self, &plain->covariance, self->gradient) > harmless_bias;
    for (int64_t j = 0; j < self->plain.size; j++)
        matters |= plain->flags[j] == ZIC_FLAG_BOUNDARY;
    return matters;
}

/* The likelihood is flat at a limit of the zero part or the dispersion, so no search leaves it. */
static void leave_limits(const corrector *self, const zi_problem *problem, zi_maximum *maximum)
{
    zi_problem_start(problem, self->x);
    for (int k = ZI_ZERO; k < ZI_PREDICTORS; k++) {
        const zi_standardised_part *part = &problem->basis->parts[k];
        for (int64_t j = part->first; j < part->first + part->width; j++)
            if (maximum->inference.flags[j] == ZIC_FLAG_BOUNDARY)
                zi_copy(maximum->search.x + part->first, self->x + part->first, part->width);
    }
}

static zic_status search(corrector *self, const zic_spec *spec, zi_maximum *maximum,
                         zic_error **error)
{
    zi_profile_likelihood *profile = self->adjustment.profile;
    const zi_absorbed_rows *rows = profile->rows;
    zi_problem problem = zi_profile_likelihood_problem(profile);
    problem.objective.context = self;
    problem.objective.evaluate = evaluate;
    /* The noise of differences would tie a diverging coefficient to every other. */
    bool separated = false;
    for (int64_t j = 0; j < self->plain.size; j++)
        separated |= maximum->inference.flags[j] == ZIC_FLAG_SEPARATED;
    leave_limits(self, &problem, maximum);
    zi_search *search = &maximum->search;
    int64_t iterations = search->iterations;
    ZI_CHECK(zi_newton(search, &problem.objective, (zi_newton_options){.rough_gain = rough_gain},
                       error));
    self->takes_curvature = !separated && rows->size > least_share_of_rows * rows->model->nobs;
    zi_fill(self->curved_at, NAN, search->size);
    zic_spec once = *spec;
    once.restarts = 0;
    ZI_CHECK(zi_maximise(maximum, &problem, &once, ZI_START_POINT, error));
    search->iterations += iterations;
    return ZIC_OK;
}

static double add_tangent(const void *context, const double *x, double *gradient,
                          const zi_information *information)
{
    const corrector *self = context;
    if (gradient)
        zi_axpy(self->plain.size, 1, self->tangent, gradient);
    return zi_dot(self->plain.size, self->tangent, x);
}

/* No search can follow a rough adjustment, so its tangent stands in for it, and is renewed until it
 * fits its own maximum. */
static zic_status search_by_tangents(corrector *self, const zic_spec *spec, zi_maximum *maximum,
                                     zic_error **error)
{
    int64_t n = self->plain.size;
    zi_problem problem = zi_profile_likelihood_problem(self->adjustment.profile);
    zi_penalised tilted = {self->plain, self, add_tangent};
    problem.objective = zi_penalised_objective(&tilted);
    leave_limits(self, &problem, maximum);
    zic_spec once = *spec;
    once.restarts = 0;
    for (int round = 0; round < MOST_TANGENTS; round++) {
        ZI_CHECK(adjust_at(self, maximum->search.x, ZI_WANT_VALUE, &(zi_derivatives){0}, error));
        zi_axpy(n, -1, self->tangent, self->gradient);
        if (!isfinite(zi_largest(n, self->gradient)) ||
            (round > 0 &&
             largest_shift(self, &maximum->inference.covariance, self->gradient) < harmless_bias))
            break;
        zi_axpy(n, tangent_share, self->gradient, self->tangent);
        ZI_CHECK(zi_maximise(maximum, &problem, &once, ZI_START_POINT, error));
    }
    return ZIC_OK;
}

zic_status zi_correct_for_levels(zi_profile_likelihood *profile, const zic_spec *spec, bool sampled,
                                 zi_maximum *maximum, bool *corrected, zic_error **error)
{
    int64_t n = maximum->search.size;
    *corrected = false;
    if (n == 0 || profile->rows->model->totals.y == 0 || spec->estimator == ZI_ESTIMATOR_STATED ||
        !zi_adjustment_applies(profile->rows) ||
        maximum->inference.outcome == ZIC_OUTCOME_NOT_CONVERGED)
        return ZIC_OK;
    zic_status status;
    zi_pool pool = {0};
    corrector self = {.plain = zi_profile_likelihood_problem(profile).objective,
                      .gradient = ZI_NEW(&pool, double, n),
                      .information = ZI_NEW(&pool, double, (n * n)),
                      .curved_at = ZI_NEW(&pool, double, n),
                      .tangent = ZI_NEW(&pool, double, n),
                      .x = ZI_NEW(&pool, double, n),
                      .before = ZI_NEW(&pool, double, n)};
    zi_adjustment_init(&self.adjustment, profile, sampled, &pool);
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    ZI_TRY(zi_adjustment_anchor(&self.adjustment, error));
    ZI_TRY(zi_adjustment_evaluate(&self.adjustment, &self.value, self.gradient, error));
    *corrected = bias_matters(&self, &maximum->inference);
    if (*corrected)
        status = (zi_adjustment_is_rough(profile->rows) ? search_by_tangents
                                                        : search)(&self, spec, maximum, error);
out:
    zi_pool_free(&pool);
    return status;
}
