/* The maximum of maximum.h, in the form that the Laplace approximation gives: the parameters are
 * the fixed coefficients b and the hyperparameters r, and the effects u follow them. */
#include "method/smooth/method.h"

#include "linalg/dense.h"
#include "method/mixed/engine.h"
#include "method/ml/estimator.h"
#include "method/smooth/maximum.h"
#include "result/smooths.h"

/* Beyond these, as with a curve for each of hundreds of levels, sparse matrices are faster. */
enum {
    MOST_COORDINATES = 1500,
    MOST_TABLE_DOUBLES = 1 << 23
};

/* The least curvature of the criterion in a working hyperparameter. Where the criterion is flatter,
 * a linear account of that parameter's error would no longer hold. */
static const double least_criterion_curvature = 0.1;

/* Of a matrix's largest entry. */
static const double rounding_share = 1e-12;

bool zi_smooth_method_suits(const zi_blocked_rows *model, const zi_terms *terms, zi_pool *pool)
{
    bool suits = terms->count > 0 && model->basis.size + terms->size <= MOST_COORDINATES;
    for (int64_t t = 0; t < terms->count; t++)
        suits &= zi_smooth_of(&terms->terms[t]) != NULL;
    zi_smooth_columns columns;
    if (suits)
        zi_smooth_columns_init(&columns, pool, model, terms);
    return suits && columns.pair_length <= MOST_TABLE_DOUBLES;
}

typedef struct {
    zi_smooth_pass pass;
    zi_smooth_maximum maximum;
    int64_t fixed, effects, size; /* the numbers of b, of u, and of b and r together */
    double *hessian, *factor;     /* H_uu + Q, and its Cholesky factor */
    double *sensitivity;          /* of u to b and to r, effects by size */
    double *point;                /* scratch for b and u, and then their gradient */
    bool *frozen;
    zi_problem problem; /* over b and r */
    zi_search search;
    zi_boundary_analysis analysis;
} smoother;

static void allocate(smoother *self, zi_pool *pool)
{
    const zi_smooth_columns *columns = &self->pass.columns;
    int64_t p = self->fixed = columns->model->basis.size, m = self->effects = columns->terms->size;
    int64_t n = self->size = p + columns->terms->hyper_count;
    self->hessian = ZI_NEW_RAW(pool, double, m *m);
    self->factor = ZI_NEW_RAW(pool, double, m *m);
    self->sensitivity = ZI_NEW(pool, double, m *n);
    self->point = ZI_NEW(pool, double, 2 * (p + m));
    self->frozen = ZI_NEW(pool, bool, n);
    if (self->frozen)
        memcpy(self->frozen, self->pass.aliased, (size_t)p);
    zi_search_init(&self->search, pool, n, NULL);
    zi_boundary_analysis_init(&self->analysis, pool, n, NULL);
}

/* The value and the gradient in b, with the effects where they were fitted. */
static zic_status evaluate_at_effects(void *context, const double *x, int want,
                                      zi_derivatives *result, zic_error **error)
{
    smoother *self = context;
    const zi_objective *objective = &self->maximum.objective;
    zi_copy(self->point, x, self->fixed);
    zi_copy(self->point + self->fixed, self->maximum.search.x + self->fixed, self->effects);
    zi_derivatives whole = {.gradient = self->point + self->fixed + self->effects};
    ZI_CHECK(objective->evaluate(objective->context, self->point, want, &whole, error));
    result->value = whole.value;
    if (want == ZI_WANT_GRADIENT)
        zi_copy(result->gradient, whole.gradient, self->fixed);
    return ZIC_OK;
}

/* Factorises H_uu + Q. Where a search has failed, upward curvature is left out. */
static zic_status factorise_effects(smoother *self, zic_error **error)
{
    const zi_smooth_maximum *maximum = &self->maximum;
    int64_t p = self->fixed, m = self->effects;
    for (int attempt = 0; attempt < 2; attempt++) {
        for (int64_t j = 0; j < m; j++)
            zi_copy(self->hessian + j * m, maximum->at.information.values + (p + j) * (p + m) + p,
                    m);
        if (attempt > 0)
            ZI_CHECK(zi_raise_eigenvalues(
                m, self->hessian, rounding_share * zi_largest(m * m, self->hessian), error));
        for (int64_t j = 0; j < m; j++)
            self->hessian[j * m + j] += maximum->q[p + j];
        zi_copy(self->factor, self->hessian, m * m);
        if (zi_cholesky(m, self->factor))
            return ZIC_OK;
        self->search.converged = false;
    }
    return ZI_FAIL(error, ZIC_ERROR_NUMERIC, "the smooths' information cannot be factorised");
}

/* u moves by -(H_uu + Q)^-1 times H_ub along b, and times (dQ / dr) u along r. The information of b
 * is H_bb less what u takes. Also fills `moves`, the slopes of b along r: -V (dQ / dr) u. */
static void find_sensitivity(smoother *self, double *moves)
{
    const zi_smooth_maximum *maximum = &self->maximum;
    int64_t p = self->fixed, m = self->effects, n = self->size;
    const double *h = maximum->at.information.values;
    double *information = self->search.at.information.values;
    for (int64_t j = 0; j < p; j++) {
        zi_axpy(m, -1, h + j * (p + m) + p, self->sensitivity + j * m);
        zi_copy(information + j * n, h + j * (p + m), p);
    }
    zi_smoothing_add_pulls(self->pass.columns.terms, self->search.x + p, maximum->search.x + p,
                           self->sensitivity + p * m);
    zi_gemm('T', 'N', p, n - p, m, 1, maximum->smoothing.v + p, p + m, self->sensitivity + p * m, m,
            0, moves, p);
    for (int64_t j = 0; j < n; j++)
        zi_cholesky_solve(m, self->factor, self->sensitivity + j * m);
    zi_gemm('T', 'N', p, p, m, 1, h + p, p + m, self->sensitivity, m, 1, information, n);
}

/* Gives b and r the information under which r has the criterion's, and b given r has its own and
 * the mean that `moves` implies (Kass and Steffey 1989). */
static zic_status join_information(smoother *self, const double *moves, zic_error **error)
{
    int64_t p = self->fixed, n = self->size, hypers = n - p;
    double *j = self->search.at.information.values, *corner = j + p * n + p;
    double *criterion = self->maximum.smoothing.search.at.information.values;
    ZI_CHECK(zi_raise_eigenvalues(hypers, criterion, least_criterion_curvature, error));
    zi_gemm('T', 'N', hypers, p, p, -1, moves, p, j, n, 0, j + p, n);
    for (int64_t h = 0; h < hypers; h++)
        zi_copy(corner + h * n, criterion + h * hypers, hypers);
    zi_gemm('N', 'N', hypers, hypers, p, -1, j + p, n, moves, p, 1, corner, n);
    zi_mirror_lower(n, j);
    zi_hold_coordinates(n, self->frozen, j, NULL);
    return ZIC_OK;
}

static zic_status maximise(smoother *self, zi_fitting *fitting, const zic_spec *spec,
                           zic_error **error)
{
    const zi_smooth_maximum *maximum = &self->maximum;
    zi_search *search = &self->search;
    ZI_CHECK(zi_smooth_maximise(&self->maximum, &fitting->pool, &self->pass, spec, fitting->start,
                                error));
    int64_t iterations = search->iterations;
    allocate(self, &fitting->pool);
    int64_t p = self->fixed, hypers = self->size - p;
    double *moves = ZI_NEW(&fitting->pool, double, p *hypers);
    ZI_CHECK(ZI_POOL_STATUS(&fitting->pool, error));
    zi_copy(search->x, maximum->search.x, p);
    zi_copy(search->x + p, maximum->smoothing.search.x, hypers);
    search->at.value = maximum->search.at.value;
    search->iterations = iterations + maximum->search.iterations;
    search->evaluations = self->pass.sweeps;
    search->converged = maximum->search.converged;
    search->exhausted = maximum->search.exhausted;
    ZI_CHECK(factorise_effects(self, error));
    find_sensitivity(self, moves);
    ZI_CHECK(join_information(self, moves, error));
    self->problem = maximum->problem;
    self->problem.objective =
        (zi_objective){self->size, self->frozen, 1, self, evaluate_at_effects};
    return zi_analyse_boundary(&self->analysis, &self->problem, search, error);
}

/* The Laplace approximation to the likelihood with the effects integrated out. */
static double marginal_loglik(const smoother *self)
{
    const zi_smooth_maximum *maximum = &self->maximum;
    const double *u = maximum->search.x + self->fixed, *q = maximum->q + self->fixed;
    int64_t m = self->effects;
    double sum = maximum->loglik;
    for (int64_t j = 0; j < m; j++)
        sum += log(sqrt(q[j]) / self->factor[j * m + j]) - q[j] * u[j] * u[j] / 2;
    return sum;
}

static zic_status find_maximum(zi_fitting *fitting, zi_estimate *estimate, zic_error **error)
{
    zic_spec spec = *fitting->spec;
    smoother *self = fitting->state = ZI_NEW(&fitting->pool, smoother, 1);
    ZI_CHECK(ZI_POOL_STATUS(&fitting->pool, error));
    ZI_CHECK(zi_smooth_pass_init(&self->pass, &fitting->pool, &fitting->model, &fitting->terms,
                                 fitting->design, fitting->team, error));
    ZI_CHECK(maximise(self, fitting, &spec, error));
    if (zi_must_stabilise(&spec, &self->analysis, &self->problem)) {
        spec.estimator = ZI_ESTIMATOR_STABILISED;
        ZI_CHECK(maximise(self, fitting, &spec, error));
    }
    const zi_penalty *penalty = &self->maximum.penalty;
    zi_estimate_from_search(estimate, &fitting->model.basis, &self->search, &self->analysis,
                            marginal_loglik(self));
    estimate->penalty = zi_penalty_value(penalty, self->maximum.search.x);
    estimate->stabilised = penalty->stabilises;
    for (int64_t j = 0; j < self->fixed; j++)
        estimate->shrinkage +=
            penalty->precision[j] * zi_covariance_variance(&self->analysis.covariance, j);
    return ZIC_OK;
}

/* Gives the fit the effects' dense information, and their standard errors. */
static zic_status report_effects(smoother *self, zi_pool *pool, zic_fit *fit, zic_error **error)
{
    zi_fitted_latent *latent = fit->latent;
    int64_t m = self->effects, rank = fit->covariance.rank, entries = m * (m + 1) / 2;
    int32_t *start = ZI_NEW(pool, int32_t, m + 1), *row = ZI_NEW_RAW(pool, int32_t, entries);
    double *values = ZI_NEW_RAW(pool, double, entries);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_copy(latent->mean, self->maximum.search.x + self->fixed, m);
    zi_gemm('N', 'N', m, rank, self->size, 1, self->sensitivity, m, self->analysis.covariance.dense,
            self->size, 0, latent->root, m);
    /* The effects' mean lies -(H_uu + Q)^-1 c / 2 from their mode. */
    latent->skew = ZI_NEW(&fit->pool, double, m);
    ZI_CHECK(ZI_POOL_STATUS(&fit->pool, error));
    zi_axpy(m, -0.5, self->maximum.smoothing.c + self->fixed, latent->skew);
    zi_cholesky_solve(m, self->factor, latent->skew);
    for (int64_t k = 0; k < rank; k++)
        zi_terms_add_squares(&latent->terms, 1, latent->root + k * m, latent->sd);
    zi_triangular_invert(m, self->factor, m);
    for (int32_t j = 0, e = 0; j < m; start[++j] = e) {
        const double *column = self->factor + j * m + j;
        latent->sd[j] = sqrt(latent->sd[j] + zi_dot(m - j, column, column));
        for (int32_t i = j; i < m; i++, e++) {
            row[e] = i;
            values[e] = self->hessian[j * m + i];
        }
    }
    return zi_fit_set_latent_hessian(fit, &(zi_pattern){(int32_t)m, start, row}, values, error);
}

static const zi_jet *fitted_block(const void *pass, int64_t block)
{
    return zi_smooth_pass_block(pass, block);
}

static zic_status complete(zi_fitting *fitting, zic_fit *fit, zic_error **error)
{
    smoother *self = fitting->state;
    const bool *confounded = ZI_NEW(&fitting->pool, bool, fitting->terms.count);
    ZI_CHECK(ZI_POOL_STATUS(&fitting->pool, error));
    fit->spec.reml = ZI_REML_ON;
    ZI_CHECK(zi_fit_add_latent(fit, &fitting->terms, error));
    ZI_CHECK(zi_fit_report_hypers(fit, confounded, &fitting->pool, error));
    ZI_CHECK(report_effects(self, &fitting->pool, fit, error));
    ZI_CHECK(zi_fit_summarise_smooths(fit, error));
    zi_smooth_pass_move(&self->pass, self->maximum.search.x, 2);
    return zi_check_bases(fitting, fit, fitted_block, &self->pass, error);
}

const zi_method zi_smooth_method = {ZIC_FIT_MAXIMUM, true, find_maximum, complete};
