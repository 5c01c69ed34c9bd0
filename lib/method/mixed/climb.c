#include "method/mixed/climb.h"

#include "likelihood/penalty.h"
#include "linalg/dense.h"
#include "optimise/newton.h"

zic_status zi_marginal_start(const zi_latent *latent, zi_team *team, double *x, zic_error **error)
{
    zic_status status;
    const zi_blocked_rows *model = latent->model;
    zi_pass pass;
    zi_search search;
    zi_penalty penalty;
    ZI_TRY(zi_pass_init(&pass, model, team, error));
    zi_problem problem = zi_pass_problem(&pass);
    zi_search_init(&search, &pass.pool, model->basis.size, model->pattern);
    /* A limit of the simpler model need not be one of this, and is slow to return from. */
    zi_penalty_init(&penalty, &pass.pool, &problem, 4);
    ZI_TRY(ZI_POOL_STATUS(&pass.pool, error));
    zi_objective objective = zi_penalty_objective(&penalty);
    zi_problem_start(&problem, search.x);
    ZI_TRY(zi_newton(&search, &objective,
                     (zi_newton_options){.rough_gain = 0.5, .most_iterations = 30}, error));
    zi_copy(x, search.x, search.size);
    for (int64_t h = 0; h < latent->terms->hyper_count; h++)
        x[search.size + h] = latent->terms->hypers[h].start;
out:
    zi_pass_free(&pass);
    return status;
}

/* An objective whose information is found from differences of the gradient. They are taken along
 * the rough information's eigenvectors, so that a flat direction stays flat to full accuracy. */
typedef struct {
    const zi_objective *inner;
    int64_t count, *chosen; /* the coordinates where the rough information is not exact */
    /* At `centre`: the rough information's eigenvectors and values, and in that basis what it
     * lacks. */
    double *centre, *vectors, *values, *hessian_correction;
    bool has_centre;
    double *x, *work[2];
    zi_derivatives moved;
} differences;

static const double weak_curvature = 1e-4;

/* Fills column k of the first work array with the information times eigenvector k. */
static zic_status difference(differences *self, const double *x, const double *gradient, int64_t k,
                             zic_error **error)
{
    int64_t m = self->count;
    double step = fmin(2e-4 / sqrt(fabs(self->values[k])), 1e-4);
    step = fabs(self->values[k]) < weak_curvature ? 1e-2 : step;
    zi_copy(self->x, x, self->inner->size);
    for (int64_t j = 0; j < m; j++)
        self->x[self->chosen[j]] += step * self->vectors[k * m + j];
    ZI_CHECK(self->inner->evaluate(self->inner->context, self->x, ZI_WANT_GRADIENT, &self->moved,
                                   error));
    for (int64_t j = 0; j < m; j++)
        self->work[0][k * m + j] =
            isfinite(self->moved.value)
                ? (gradient[self->chosen[j]] - self->moved.gradient[self->chosen[j]]) / step
                : NAN;
    return ZIC_OK;
}

static zic_status find_hessian_correction(differences *self, const double *x,
                                          const zi_derivatives *at, zic_error **error)
{
    int64_t n = self->inner->size, m = self->count;
    for (int64_t j = 0; j < m; j++)
        for (int64_t i = 0; i < m; i++)
            self->vectors[j * m + i] =
                at->information.values[self->chosen[j] * n + self->chosen[i]];
    ZI_CHECK(zi_symmetric_eigen(m, self->vectors, self->values, error));
    for (int64_t k = 0; k < m; k++)
        ZI_CHECK(difference(self, x, at->gradient, k, error));
    zi_gemm('T', 'N', m, m, m, 0.5, self->vectors, m, self->work[0], m, 0, self->work[1], m);
    for (int64_t j = 0; j < m; j++)
        for (int64_t i = 0; i < m; i++)
            self->hessian_correction[j * m + i] = self->work[1][j * m + i] +
                                                  self->work[1][i * m + j] -
                                                  (i == j ? self->values[j] : 0);
    zi_copy(self->centre, x, n);
    self->has_centre = isfinite(zi_largest(m * m, self->hessian_correction));
    return ZIC_OK;
}

/* Within a thousandth of a standard error, which on the way to a limit can be a long step. */
static bool is_near_centre(const differences *self, const double *x)
{
    int64_t m = self->count;
    double distance = 0;
    for (int64_t k = 0; self->has_centre && k < m; k++) {
        double along = 0;
        for (int64_t j = 0; j < m; j++)
            along +=
                self->vectors[k * m + j] * (x[self->chosen[j]] - self->centre[self->chosen[j]]);
        distance +=
            along * along * (fabs(self->values[k]) + fabs(self->hessian_correction[k * m + k]));
    }
    return self->has_centre && distance < 1e-6;
}

/* Along a direction whose rough information has shrunk, as near a limit, so does the lack. */
static void add_hessian_correction(const differences *self, double *information)
{
    int64_t n = self->inner->size, m = self->count;
    double *scaled = self->work[0], *product = self->work[1];
    for (int64_t j = 0; j < m; j++)
        for (int64_t i = 0; i < m; i++)
            scaled[j * m + i] = information[self->chosen[j] * n + self->chosen[i]];
    zi_gemm('N', 'N', m, m, m, 1, scaled, m, self->vectors, m, 0, product, m);
    for (int64_t k = 0; k < m; k++) {
        double ratio = fabs(zi_dot(m, self->vectors + k * m, product + k * m) / self->values[k]);
        double kept = fabs(self->values[k]) < weak_curvature ? fmin(ratio, 1) : 1;
        for (int64_t j = 0; j < m; j++)
            scaled[k * m + j] = kept * self->vectors[k * m + j];
    }
    zi_gemm('N', 'N', m, m, m, 1, scaled, m, self->hessian_correction, m, 0, product, m);
    for (int64_t j = 0; j < m; j++)
        for (int64_t k = 0; k < m; k++)
            for (int64_t i = 0; i < m; i++)
                information[self->chosen[j] * n + self->chosen[i]] +=
                    product[k * m + i] * scaled[k * m + j];
}

static zic_status evaluate_with_differences(void *context, const double *x, int want,
                                            zi_derivatives *result, zic_error **error)
{
    differences *self = context;
    int64_t n = self->inner->size;
    ZI_CHECK(self->inner->evaluate(self->inner->context, x, want, result, error));
    if (want < ZI_WANT_INFORMATION || !isfinite(result->value) ||
        !isfinite(zi_largest(n * n, result->information.values)))
        return ZIC_OK;
    if (!is_near_centre(self, x))
        ZI_CHECK(find_hessian_correction(self, x, result, error));
    add_hessian_correction(self, result->information.values);
    return ZIC_OK;
}

/* A side of a hurdle that no effect enters is a model of fixed effects, whose rough information
 * is exact unless the groups have weights. */
static void choose_coordinates(differences *self, const zi_latent *latent)
{
    const zi_blocked_rows *model = latent->model;
    bool hurdle = model->kernel.law.zeros == ZIC_ZEROS_HURDLE && !latent->group_weight_by_slot;
    const zi_standardised_part *zero = &model->basis.parts[ZI_ZERO];
    for (int64_t j = 0; j < self->inner->size; j++) {
        bool in_zero = j >= zero->first && j < zero->first + zero->width;
        bool reached = in_zero ? latent->enters[ZI_ZERO]
                               : latent->enters[ZI_COUNT] || latent->enters[ZI_DISPERSION];
        if ((!hurdle || reached || j >= model->basis.size) &&
            !(self->inner->frozen && self->inner->frozen[j]))
            self->chosen[self->count++] = j;
    }
}

zic_status zi_marginal_climb(zi_search *search, const zi_objective *objective,
                             const zi_latent *latent, zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    int64_t n = search->size;
    differences self = {.inner = objective,
                        .chosen = ZI_NEW(&pool, int64_t, n),
                        .values = ZI_NEW(&pool, double, n),
                        .x = ZI_NEW(&pool, double, n),
                        .moved.gradient = ZI_NEW(&pool, double, n)};
    self.vectors = ZI_NEW(&pool, double, (n * n));
    self.hessian_correction = ZI_NEW(&pool, double, (n * n));
    self.work[0] = ZI_NEW(&pool, double, (n * n));
    self.work[1] = ZI_NEW(&pool, double, (n * n));
    self.centre = ZI_NEW(&pool, double, n);
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    choose_coordinates(&self, latent);
    /* The more rows, the less the information changes over one standard error. */
    ZI_TRY(zi_secant_climb(search, objective,
                           fmin(1e-9 * (double)latent->model->rows, 2e-5) *
                               (latent->model->rows < 10000 ? 1e-3 : 1),
                           error));
    zi_objective exact = {n, objective->frozen, 1 + (double)self.count, &self,
                          evaluate_with_differences};
    ZI_TRY(zi_newton(search, &exact,
                     (zi_newton_options){.step_tolerance = 1e-3, .most_iterations = 60}, error));
    /* Near a singular covariance, rounding in the value can hide the last of the gain. */
    if (!search->converged && search->at.value > -INFINITY)
        search->converged =
            zi_trust_step_solve(&search->step, search->at.gradient, &search->at.information, 1) &&
            search->step.gain < 1e-7;
out:
    zi_pool_free(&pool);
    return status;
}
