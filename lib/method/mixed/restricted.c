#include "method/mixed/restricted.h"

#include "linalg/dense.h"
#include "method/laplace/state.h"

zic_status zi_restricted_init(zi_restricted *restricted, zi_pool *pool, zi_laplace *laplace,
                              zi_objective likelihood, zic_error **error)
{
    int64_t p = laplace->latent->model->basis.size, n = laplace->pattern.size;
    *restricted = (zi_restricted){
        .laplace = laplace,
        .likelihood = likelihood,
        .hessian = ZI_NEW_RAW(pool, double, zi_pattern_entries(&laplace->pattern) + 1),
        .solved = ZI_NEW_RAW(pool, double, (n * p)),
        .information = ZI_NEW_RAW(pool, double, (p * p)),
        .loadings = ZI_NEW_RAW(pool, double, n),
        .product = ZI_NEW_RAW(pool, double, n)};
    zi_working_model_init(&restricted->working, pool, laplace);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    return zi_laplace_new_factor(laplace, pool, &restricted->factor, error);
}

zic_status zi_restricted_reweigh(zi_restricted *restricted, const double *x, bool *found,
                                 zic_error **error)
{
    zi_derivatives at = {0};
    ZI_CHECK(zi_laplace_evaluate(restricted->laplace, x, ZI_WANT_VALUE, &at, error));
    *found = isfinite(at.value);
    return *found ? zi_working_model_update(&restricted->working, restricted->laplace, error)
                  : ZIC_OK;
}

/* With I = L L' and S = H^-1 Z' W X, the adjustment's slope in a hyperparameter is minus half the
 * sum of s' dQ s over the columns s of S L'^-1. */
static void add_gradient(zi_restricted *self, double *gradient)
{
    const zi_terms *terms = self->laplace->latent->terms;
    int64_t p = self->working.coefficients, n = self->working.effects;
    zi_triangular_invert(p, self->information, p);
    for (int64_t k = 0; k < p; k++) {
        zi_fill(self->loadings, 0, n);
        for (int64_t j = 0; j <= k; j++)
            zi_axpy(n, self->information[j * p + k], self->solved + j * n, self->loadings);
        for (int64_t t = 0; t < terms->count; t++) {
            const zi_pattern *pattern = &terms->terms[t].pattern;
            const double *s = self->loadings + terms->first_effect[t];
            const double *slopes = self->laplace->precisions.q[t].slopes;
            for (int64_t h = 0; h < terms->terms[t].hyper_count; h++) {
                zi_fill(self->product, 0, pattern->size);
                zi_sparse_multiply(pattern, slopes + h * zi_pattern_entries(pattern), 1, s,
                                   self->product);
                gradient[p + terms->first_hyper[t] + h] -=
                    zi_dot(pattern->size, s, self->product) / 2;
            }
        }
    }
}

static zic_status evaluate(void *context, const double *x, int want, zi_derivatives *result,
                           zic_error **error)
{
    zi_restricted *self = context;
    const zi_laplace *laplace = self->laplace;
    int64_t p = self->working.coefficients;
    ZI_CHECK(self->likelihood.evaluate(self->likelihood.context, x, want, result, error));
    if (!isfinite(result->value))
        return ZIC_OK;
    bool definite = false;
    zi_assembly_set_prior(&laplace->state->assembly, &laplace->precisions, self->hessian);
    zi_axpy(zi_pattern_entries(&laplace->pattern), 1, self->working.latent, self->hessian);
    ZI_CHECK(zi_factor_update(self->factor, self->hessian, &definite, error));
    if (!definite || !zi_working_model_absorb(&self->working, self->factor, laplace->latent->frozen,
                                              self->solved, self->information)) {
        result->value = -INFINITY;
        return ZIC_OK;
    }
    self->adjustment = 0;
    for (int64_t j = 0; j < p; j++)
        self->adjustment -= log(self->information[j * p + j]);
    result->value += self->adjustment;
    if (want >= ZI_WANT_GRADIENT)
        add_gradient(self, result->gradient);
    return ZIC_OK;
}

zi_objective zi_restricted_objective(zi_restricted *restricted)
{
    zi_objective objective = restricted->likelihood;
    objective.context = restricted;
    objective.evaluate = evaluate;
    return objective;
}
