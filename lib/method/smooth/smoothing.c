#include "method/smooth/smoothing.h"

#include "linalg/dense.h"
#include "optimise/newton.h"
#include "terms/smooths/smooth.h"

/* The least curvature of a standardised coordinate, and the share of its own that may be rounding.
 * They keep H + Q definite where a coefficient is at a limit. */
static const double flat_curvature = 1e-6, rounding_share = 1e-12;

/* An sd of 0 is always a stationary point, so a working value below this is no place to start. */
static const double near_zero = 0.3;

/* A second maximum replaces the first only if it is higher by more than this. */
static const double distinct_gain = 1e-4;

void zi_smoothing_problem_init(zi_smoothing_problem *self, zi_pool *pool, const zi_terms *terms,
                               int64_t fixed, const bool *held)
{
    int64_t n = fixed + terms->size;
    *self = (zi_smoothing_problem){terms, n, fixed, held, .phi = 1};
    double **vectors[] = {&self->c, &self->q, &self->z, &self->b, &self->vc, &self->slope};
    for (int64_t k = 0; k < ZI_LENGTH(vectors); k++)
        *vectors[k] = ZI_NEW(pool, double, n);
    self->v = ZI_NEW_RAW(pool, double, n *n);
    self->h = ZI_NEW_RAW(pool, double, n *n);
    self->factor = ZI_NEW_RAW(pool, double, n *n);
    self->share = ZI_NEW(pool, double, 2 * n);
    self->kept = ZI_NEW(pool, double, terms->hyper_count);
    zi_search_init(&self->search, pool, terms->hyper_count, NULL);
    for (int64_t h = 0; h < terms->hyper_count && !pool->failed; h++)
        self->search.x[h] = terms->hypers[h].start;
}

/* The effects that one hyperparameter penalises. */
typedef struct {
    const zi_smooth *smooth;
    int margin;
    int64_t first, end; /* counted from the first effect of all */
} penalty;

static penalty penalty_of(const zi_terms *terms, int64_t h)
{
    int64_t t = 0;
    while (terms->first_hyper[t + 1] <= h)
        t++;
    const zi_smooth *smooth = zi_smooth_of(&terms->terms[t]);
    int64_t own = h - terms->first_hyper[t], margins = smooth->basis.margin_count;
    int64_t first = terms->first_effect[t] + own / margins * smooth->basis.size;
    return (penalty){smooth, (int)(own % margins), first, first + smooth->basis.size};
}

static double precision_of(const penalty *own, int64_t effect, const zi_smoothing *smoothing)
{
    return zi_smooth_roughness(own->smooth, own->margin, effect - own->first) * smoothing->value;
}

void zi_smoothing_precisions(const zi_terms *terms, int64_t fixed, const double *r, double *q)
{
    zi_fill(q, 0, fixed + terms->size);
    for (int64_t h = 0; h < terms->hyper_count; h++) {
        penalty own = penalty_of(terms, h);
        zi_smoothing smoothing = zi_smoothing_at(ZI_FOR_MAXIMUM, r[h]);
        for (int64_t e = own.first; e < own.end; e++)
            q[fixed + e] += precision_of(&own, e, &smoothing);
    }
}

void zi_smoothing_add_pulls(const zi_terms *terms, const double *r, const double *u, double *pulls)
{
    for (int64_t h = 0; h < terms->hyper_count; h++, pulls += terms->size) {
        penalty own = penalty_of(terms, h);
        zi_smoothing smoothing = zi_smoothing_at(ZI_FOR_MAXIMUM, r[h]);
        for (int64_t e = own.first; e < own.end; e++)
            pulls[e] -= precision_of(&own, e, &smoothing) * smoothing.log_slope * u[e];
    }
}

zic_status zi_raise_eigenvalues(int64_t n, double *a, double least, zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    double *vectors = zi_pool_copy(&pool, a, n * n, sizeof *a), *values = ZI_NEW(&pool, double, n);
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    ZI_TRY(zi_symmetric_eigen(n, vectors, values, error));
    for (int64_t k = 0; k < n && values[k] < least; k++)
        for (int64_t j = 0; j < n; j++)
            zi_axpy(n, (least - values[k]) * vectors[k * n + j], vectors + k * n, a + j * n);
out:
    zi_pool_free(&pool);
    return status;
}

zic_status zi_smoothing_problem_expand(zi_smoothing_problem *self, const double *x,
                                       const zi_derivatives *at, zic_error **error)
{
    int64_t n = self->size;
    zi_copy(self->h, at->information.values, n * n);
    for (int64_t j = 0; j < n; j++)
        self->h[j * n + j] += flat_curvature + rounding_share * fabs(self->h[j * n + j]);
    zi_hold_coordinates(n, self->held, self->h, NULL);
    zi_copy(self->factor, self->h, n * n);
    if (!zi_cholesky(n, self->factor))
        ZI_CHECK(zi_raise_eigenvalues(n, self->h, flat_curvature, error));
    /* The fixed coordinates are measured from x, which keeps R small. */
    zi_copy(self->z, at->gradient, n);
    for (int64_t j = self->fixed; j < n; j++)
        zi_axpy(n, x[j], self->h + j * n, self->z);
    zi_hold_coordinates(n, self->held, NULL, self->z);
    return ZIC_OK;
}

/* V from the Cholesky factor, which it overwrites. */
static void invert(zi_smoothing_problem *self)
{
    int64_t n = self->size;
    zi_triangular_invert(n, self->factor, n);
    for (int64_t j = 0; j < n; j++) {
        zi_fill(self->factor + j * n, 0, j);
        self->factor[j * n + j] *= !self->held[j];
    }
    zi_fill(self->v, 0, n * n);
    zi_syrk('T', n, n, 1, self->factor, n, self->v, n);
    zi_mirror_lower(n, self->v);
}

/* The second derivative of R in log q_i and log q_j. */
static double second_derivative(const zi_smoothing_problem *self, int64_t i, int64_t j)
{
    const double *b = self->b, *vc = self->vc;
    double v = self->v[j * self->size + i];
    return self->q[i] * self->q[j] * v *
               (v / 2 + b[i] * b[j] / self->phi - (vc[i] * b[j] + vc[j] * b[i]) / 2) +
           (i == j ? self->slope[i] - 0.5 : 0);
}

/* The second derivative of R in the logs of two smoothing parameters. A parameter moves each log
 * q_j by its share of q_j. */
static double log_curvature(const zi_smoothing_problem *self, const penalty *k, const penalty *l)
{
    const double *k_share = self->share + k->margin * self->size;
    const double *l_share = self->share + l->margin * self->size;
    double sum = 0;
    for (int64_t j = self->fixed + l->first; j < self->fixed + l->end; j++) {
        for (int64_t i = self->fixed + k->first; i < self->fixed + k->end; i++)
            sum += k_share[i] * l_share[j] * second_derivative(self, i, j);
        if (k->first == l->first)
            sum += self->slope[j] * l_share[j] * ((k->margin == l->margin) - k_share[j]);
    }
    return sum;
}

static void differentiate(zi_smoothing_problem *self, const double *r, int want,
                          zi_derivatives *result)
{
    int64_t n = self->size, m = self->terms->hyper_count;
    const double *q = self->q, *b = self->b;
    invert(self);
    zi_gemm('N', 'N', n, 1, n, 1, self->v, n, self->c, n, 0, self->vc, n);
    for (int64_t j = self->fixed; j < n; j++)
        self->slope[j] =
            (1 - q[j] * (self->v[j * n + j] + b[j] * (b[j] / self->phi - self->vc[j]))) / 2;
    for (int64_t k = 0; k < m; k++) {
        penalty own = penalty_of(self->terms, k);
        zi_smoothing smoothing = zi_smoothing_at(ZI_FOR_MAXIMUM, r[k]);
        double *share = self->share + own.margin * n, log_slope = 0;
        for (int64_t e = own.first, j = self->fixed + e; e < own.end; e++, j++) {
            share[j] = precision_of(&own, e, &smoothing) / q[j];
            log_slope += share[j] * self->slope[j];
        }
        result->gradient[k] = log_slope * smoothing.log_slope;
        for (int64_t l = 0; want >= ZI_WANT_INFORMATION && l <= k; l++) {
            penalty other = penalty_of(self->terms, l);
            double *information = result->information.values;
            information[l * m + k] = information[k * m + l] =
                -log_curvature(self, &own, &other) * smoothing.log_slope *
                    zi_smoothing_at(ZI_FOR_MAXIMUM, r[l]).log_slope -
                (k == l ? log_slope * smoothing.log_curvature : 0);
        }
    }
}

static zic_status evaluate(void *context, const double *r, int want, zi_derivatives *result,
                           zic_error **error)
{
    zi_smoothing_problem *self = context;
    int64_t n = self->size;
    zi_smoothing_precisions(self->terms, self->fixed, r, self->q);
    zi_copy(self->factor, self->h, n * n);
    for (int64_t j = self->fixed; j < n; j++)
        self->factor[j * n + j] += self->q[j];
    result->value = -INFINITY;
    if (!zi_cholesky(n, self->factor))
        return ZIC_OK;
    zi_copy(self->b, self->z, n);
    zi_cholesky_solve(n, self->factor, self->b);
    double twice = zi_dot(n, self->z, self->b) / self->phi - zi_dot(n, self->c, self->b);
    for (int64_t j = 0; j < n; j++) {
        double pivot = self->factor[j * n + j];
        twice += log((j < self->fixed ? 1 : self->q[j]) / (pivot * pivot));
    }
    result->value = twice / 2;
    if (want >= ZI_WANT_GRADIENT)
        differentiate(self, r, want, result);
    return ZIC_OK;
}

static zi_objective objective_of(zi_smoothing_problem *self)
{
    return (zi_objective){self->terms->hyper_count, NULL, 1, self, evaluate};
}

zic_status zi_smoothing_problem_evaluate(zi_smoothing_problem *self, zic_error **error)
{
    zi_objective objective = objective_of(self);
    return zi_search_evaluate(&self->search, &objective, self->search.x, ZI_WANT_INFORMATION,
                              &self->search.at, error);
}

zic_status zi_smoothing_problem_maximise(zi_smoothing_problem *self, bool widely, double *gain,
                                         zic_error **error)
{
    zi_search *search = &self->search;
    zi_objective objective = objective_of(self);
    zi_derivatives before;
    int64_t m = search->size;
    ZI_CHECK(evaluate(self, search->x, ZI_WANT_VALUE, &before, error));
    ZI_CHECK(zi_newton(search, &objective, (zi_newton_options){0}, error));
    double best = search->at.value;
    bool lifted = false;
    for (int64_t h = 0; h < m; h++) {
        search->x[h] = self->kept[h] = fabs(search->x[h]);
        bool rises = search->at.information.values[h * m + h] < 0;
        if (search->x[h] < near_zero && (widely || rises)) {
            search->x[h] = widely ? self->terms->hypers[h].start : near_zero;
            lifted = true;
        }
    }
    if (lifted)
        ZI_CHECK(zi_newton(search, &objective, (zi_newton_options){0}, error));
    bool better = lifted && search->at.value > best + distinct_gain;
    for (int64_t h = 0; h < m; h++)
        search->x[h] = better ? fabs(search->x[h]) : self->kept[h];
    *gain = (better ? search->at.value : best) - before.value;
    return ZIC_OK;
}
