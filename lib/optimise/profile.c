/* With u = side a / |a|, the profile l(t) is the maximum over the plane u'(x - x^) = t. Its root
 * r(t) = sqrt(2 (l(0) - l(t))) is nearly linear, and l'(t) = u'g at each maximum, so Newton's
 * method solves r(t) = z in a few steps. A bracket guards it where the profile is flat. */
#include "optimise/profile.h"

#include "linalg/dense.h"
#include "optimise/newton.h"
#include "optimise/secant.h"

/* A maximum on a plane is found to these gains, with an exact and with a rough information. */
static const double exact_gain = 1e-9, rough_gain = 1e-7;

/* An end is found once r is within the first share of z, or is bracketed to the second share of t.
 * A last Newton step is trusted if it moves t by less than the third. */
static const double root_tolerance = 1e-4, bracket_tolerance = 1e-8, last_step_share = 0.01;

/* So far beyond any predictor that a double can exponentiate, the end is taken to be infinite. */
static const double furthest_distance = 200;

/* One round in every few bisects the bracket, in case Newton's steps creep along one side. */
enum {
    MOST_ROUNDS = 80,
    BISECTION_PERIOD = 6
};

/* The objective on a plane. Along the normal it has no slope and unit curvature, so Newton's steps
 * stay in the plane. */
typedef struct {
    const zi_objective *inner;
    double *normal, *work;
    double slope; /* u'g at the last evaluation */
} plane;

static void project_information(const plane *self, const zi_information *h)
{
    int64_t n = self->inner->size;
    const double *u = self->normal;
    double *v = self->work;
    zi_information_multiply(h, u, v);
    zi_axpy(n, -(zi_dot(n, u, v) + 1) / 2, u, v);
    zi_information_subtract_pair(h, u, v);
}

/* The projected information keeps a pattern if the normal is one coordinate, or lies in the border.
 */
static bool keeps_pattern(const zi_block_pattern *pattern, int64_t n, const double *normal)
{
    int64_t entries = 0, in_blocks = 0;
    for (int64_t j = 0; pattern && j < n; j++) {
        entries += normal[j] != 0;
        in_blocks += normal[j] != 0 && pattern->place[j] < pattern->sparse;
    }
    return entries == 1 || in_blocks == 0;
}

static zic_status evaluate(void *context, const double *x, int want, zi_derivatives *result,
                           zic_error **error)
{
    plane *self = context;
    int64_t n = self->inner->size;
    ZI_CHECK(self->inner->evaluate(self->inner->context, x, want, result, error));
    if (want >= ZI_WANT_GRADIENT) {
        self->slope = zi_dot(n, self->normal, result->gradient);
        zi_axpy(n, -self->slope, self->normal, result->gradient);
    }
    if (want >= ZI_WANT_INFORMATION)
        project_information(self, &result->information);
    return ZIC_OK;
}

typedef struct {
    const zi_profile *profile;
    plane plane;
    zi_search search;
    double top;
    /* The furthest maximum known to lie inside the interval, and the path's direction there. */
    double inside, *inside_x, *tangent;
    double outside;
    bool has_information;
} tracer;

/* Sets the tangent V u / u'V u, and returns the standard error of u'x. */
static double start_tangent(tracer *self)
{
    const zi_profile *profile = self->profile;
    int64_t n = self->search.size;
    double *loadings = self->plane.work;
    zi_covariance_loadings(profile->covariance, n, self->plane.normal, loadings);
    double variance = zi_dot(profile->covariance->rank, loadings, loadings);
    zi_fill(self->tangent, 0, n);
    zi_covariance_add_product(profile->covariance, n, loadings, self->tangent);
    for (int64_t j = 0; j < n; j++)
        self->tangent[j] /= variance;
    return sqrt(variance);
}

/* r(t), or NaN if no maximum was found. */
static zic_status signed_root(tracer *self, double t, double *root, zic_error **error)
{
    zi_search *search = &self->search;
    int64_t n = search->size;
    zi_objective objective = *self->profile->objective;
    objective.context = &self->plane;
    objective.evaluate = evaluate;
    zi_copy(search->x, self->inside_x, n);
    zi_axpy(n, t - self->inside, self->tangent, search->x);
    zi_newton_options options = {.has_information = self->has_information,
                                 .rough_gain = exact_gain};
    ZI_CHECK(self->profile->rough ? zi_secant_climb(search, &objective, rough_gain, error)
                                  : zi_newton(search, &objective, options, error));
    self->has_information = search->converged;
    *root = search->converged ? sqrt(2 * fmax(self->top - search->at.value, 0)) : NAN;
    for (int64_t j = 0; search->converged && j < n; j++)
        self->tangent[j] = (search->x[j] - self->inside_x[j]) / (t - self->inside);
    return ZIC_OK;
}

static zic_status find_distance(tracer *self, double t, double *distance, zic_error **error)
{
    int64_t n = self->search.size;
    double z = self->profile->z, furthest = furthest_distance + 4 * zi_largest(n, self->profile->x);
    double reach = self->profile->reach > 0 ? self->profile->reach : INFINITY;
    *distance = NAN;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        double root;
        t = fmin(t, reach);
        ZI_CHECK(signed_root(self, t, &root, error));
        if (isnan(root)) {
            t = (self->inside + t) / 2;
            continue;
        }
        double next = t + (z - root) * root / -self->plane.slope;
        if (root < z) {
            self->inside = t;
            zi_copy(self->inside_x, self->search.x, n);
        } else {
            self->outside = t;
        }
        bool bracketed = next >= self->inside && next <= self->outside;
        if (fabs(root - z) < root_tolerance * z ||
            self->outside - self->inside < bracket_tolerance * t) {
            *distance = bracketed && fabs(next - t) < last_step_share * t ? next : t;
            break;
        }
        if (self->inside >= fmin(furthest, reach) && isinf(self->outside)) {
            *distance = reach;
            break;
        }
        if (isinf(self->outside))
            t = next > t ? fmin(next, 2 * t) : 2 * t;
        else
            t = bracketed && (round + 1) % BISECTION_PERIOD ? next
                                                            : (self->inside + self->outside) / 2;
    }
    return ZIC_OK;
}

zic_status zi_profile_end(const zi_profile *profile, const double *a, bool regular, double side,
                          double *end, zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    const zi_objective *objective = profile->objective;
    int64_t n = objective->size;
    tracer self = {.profile = profile,
                   .plane = {objective, ZI_NEW(&pool, double, n), ZI_NEW(&pool, double, n), 0},
                   .inside_x = zi_pool_copy(&pool, profile->x, n, sizeof(double)),
                   .tangent = ZI_NEW(&pool, double, n),
                   .outside = INFINITY};
    zi_search_init(&self.search, &pool, n,
                   keeps_pattern(profile->pattern, n, a) ? profile->pattern : NULL);
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    ZI_TRY(zi_search_evaluate(&self.search, objective, profile->x, ZI_WANT_VALUE, &self.search.at,
                              error));
    self.top = self.search.at.value;
    double *u = self.plane.normal, largest = zi_largest(n, a);
    for (int64_t j = 0; j < n; j++)
        u[j] = objective->frozen && objective->frozen[j] ? 0 : a[j] / largest;
    double norm = zi_norm(n, u), first = 1, distance;
    for (int64_t j = 0; j < n; j++)
        self.tangent[j] = u[j] *= side / norm;
    /* A long first step along a straight line can leave a curved path far behind. */
    if (regular)
        first = fmin(profile->z * start_tangent(&self), 1);
    ZI_TRY(find_distance(&self, first, &distance, error));
    *end = zi_dot(n, a, profile->x) + side * distance * norm * largest;
out:
    zi_pool_free(&pool);
    return status;
}
