/* At a trial pi with the gradient g in the other coordinates, these would move by V g and gain
 * g' V g / 2. The profile's fall is between linear and quadratic in pi, so each trial fits it as a
 * power of pi, and the next one starts where that reaches the bound. */
#include "likelihood/inflation_bound.h"

#include "density/link.h"
#include "linalg/dense.h"

#include <math.h>

/* Half the 95% point of chi-square on one degree of freedom. */
static const double bounding_fall = 1.9207;

/* Trials end once the fall is within this factor, on the log scale, of the bounding one. A trial
 * moves pi by at most `longest_move` times, and takes it no higher than `most_pi`. */
static const double close_enough = 0.1, longest_move = 4, most_pi = 0.9;
enum {
    MOST_TRIALS = 8
};

typedef struct {
    const zi_problem *problem;
    const zi_search *maximum;
    const zi_covariance *covariance;
    double *shift; /* of the other coordinates, for each unit of pi */
    double *x, *gradient, *loadings;
} profile;

static zic_status find_fall(profile *self, double pi, double *fall, zic_error **error)
{
    const zi_problem *problem = self->problem;
    const zi_derivatives *top = &self->maximum->at;
    int64_t n = self->covariance->size, rank = self->covariance->rank;
    zi_derivatives at = {.gradient = self->gradient};
    zi_copy(self->x, self->maximum->x, n);
    zi_axpy(n, pi, self->shift, self->x);
    zi_problem_set_constant(problem, ZI_ZERO, zi_link_predictor(problem->kernel->law.link, pi),
                            self->x);
    ZI_CHECK(problem->objective.evaluate(problem->objective.context, self->x, ZI_WANT_GRADIENT, &at,
                                         error));
    self->gradient[problem->basis->parts[ZI_ZERO].first] = 0;
    zi_covariance_loadings(self->covariance, n, self->gradient, self->loadings);
    *fall = top->value - at.value - zi_dot(rank, self->loadings, self->loadings) / 2;
    for (int64_t k = 0; k < rank; k++)
        self->loadings[k] /= pi;
    zi_covariance_add_product(self->covariance, n, self->loadings, self->shift);
    return ZIC_OK;
}

static zic_status search_bound(profile *self, double *bound, zic_error **error)
{
    double pi = fmin(1 / sqrt(self->problem->totals->weight), 1 / longest_move);
    double earlier_pi = NAN, earlier_fall = NAN;
    for (int trial = 0; trial < MOST_TRIALS; trial++) {
        double fall;
        ZI_CHECK(find_fall(self, pi, &fall, error));
        if (isnan(fall))
            return ZIC_OK;
        double gap = fall > 0 ? log(bounding_fall / fall) : INFINITY;
        double power = log(fall / earlier_fall) / log(pi / earlier_pi);
        power = isnan(power) ? 1.5 : fmin(fmax(power, 1), 3);
        earlier_pi = pi;
        earlier_fall = fall;
        pi = fmin(pi * fmin(fmax(exp(gap / power), 1 / longest_move), longest_move), most_pi);
        if (fabs(gap) < close_enough) {
            *bound = pi;
            break;
        }
    }
    return ZIC_OK;
}

zic_status zi_find_inflation_bound(const zi_problem *problem, const zi_search *maximum,
                                   const zi_covariance *covariance, double *bound,
                                   zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    int64_t n = covariance->size;
    profile self = {problem,
                    maximum,
                    covariance,
                    ZI_NEW(&pool, double, n),
                    ZI_NEW(&pool, double, n),
                    ZI_NEW(&pool, double, n),
                    ZI_NEW(&pool, double, covariance->rank)};
    *bound = NAN;
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    ZI_TRY(search_bound(&self, bound, error));
    /* An objective with latent effects keeps those of its last point. */
    ZI_TRY(problem->objective.evaluate(problem->objective.context, maximum->x, ZI_WANT_VALUE,
                                       &(zi_derivatives){0}, error));
out:
    zi_pool_free(&pool);
    return status;
}
