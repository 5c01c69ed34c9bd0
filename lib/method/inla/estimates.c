/* A fit's estimates from slices.
 *
 * Parameters are summed on the scale t on which they are unbounded: the user's coefficients, and
 * the log, logit or atanh of each hyperparameter. Their correlations are those on that scale. */
#include "linalg/dense.h"
#include "method/inla/skewed.h"
#include "method/inla/sums.h"
#include "result/fitted_latent.h"

#include <float.h>
#include <zicount/posterior.h>

enum {
    QUANTILES = 2001
};

typedef struct component {
    struct component *earlier;
    zi_skewed *of; /* by parameter */
} component;

/* v is the effects and then the working coordinates. Sums are about the first slice's means. */
struct zi_inla_mixture {
    zi_pool *pool;
    int64_t size, length; /* of t and of v */
    component *newest;
    double *t_origin, *t_sum, *t_squares;
    double *v_origin, *v_sum, *v_squares, *cross; /* `cross` is v by t */
    double *t, *t_root, *v;
};

zi_inla_mixture *zi_inla_mixture_new(zi_pool *pool, const zi_inla_conditional *slice)
{
    int64_t n = slice->size, length = slice->effects + n;
    zi_inla_mixture mixture = {pool,
                               n,
                               length,
                               .t_origin = ZI_NEW(pool, double, n),
                               .t_sum = ZI_NEW(pool, double, n),
                               .t_squares = ZI_NEW(pool, double, n *n),
                               .v_origin = ZI_NEW(pool, double, length),
                               .v_sum = ZI_NEW(pool, double, length),
                               .v_squares = ZI_NEW(pool, double, length),
                               .cross = ZI_NEW(pool, double, length *n),
                               .t = ZI_NEW(pool, double, n),
                               .t_root = ZI_NEW(pool, double, n * slice->rank),
                               .v = ZI_NEW(pool, double, length)};
    return zi_pool_copy(pool, &mixture, 1, sizeof mixture);
}

/* A hyperparameter's t is its working coordinate, unless it is a correlation or a centred one. */
static void map_parameters(zi_inla_mixture *self, const zi_inla_conditional *slice)
{
    const zi_latent *latent = slice->laplace->latent;
    const zi_standardisation *basis = &latent->model->basis;
    zi_standardisation_to_user(basis, slice->mean, self->t);
    zi_terms_natural(latent->terms, slice->mean + basis->size, self->t + basis->size);
    for (int64_t j = basis->size; j < self->size; j++) {
        const zi_hyper *hyper = &latent->terms->hypers[j - basis->size];
        if (hyper->role == ZI_HYPER_CORRELATION)
            self->t[j] = atanh(fmax(fmin(self->t[j], 1 - DBL_EPSILON), DBL_EPSILON - 1));
        else
            self->t[j] = hyper->centred ? log(self->t[j]) : slice->mean[j];
    }
    for (int64_t k = 0; k < slice->rank; k++)
        zi_standardisation_to_user(basis, slice->root + k * self->size,
                                   self->t_root + k * self->size);
}

static zic_status keep_component(zi_inla_mixture *self, const zi_inla_conditional *slice,
                                 double weight, zic_error **error)
{
    component kept = {self->newest, ZI_NEW(self->pool, zi_skewed, self->size)};
    self->newest = zi_pool_copy(self->pool, &kept, 1, sizeof kept);
    ZI_CHECK(ZI_POOL_STATUS(self->pool, error));
    for (int64_t j = 0; j < self->size; j++) {
        kept.of[j] = (zi_skewed){weight, self->t[j]};
        for (int64_t k = 0; k < slice->rank; k++) {
            double loading = self->t_root[k * self->size + j];
            kept.of[j].variance += loading * loading;
            kept.of[j].third += loading * loading * loading * slice->skewness[k];
        }
    }
    return ZIC_OK;
}

zic_status zi_inla_mixture_add(zi_inla_mixture *mixture, const zi_inla_conditional *slice,
                               double weight, zic_error **error)
{
    int64_t n = mixture->size, length = mixture->length, effects = slice->effects;
    double *t = mixture->t, *v = mixture->v;
    map_parameters(mixture, slice);
    zi_copy(v, slice->effect_mean, effects);
    zi_copy(v + effects, slice->mean, n);
    if (mixture->newest == NULL) {
        zi_copy(mixture->t_origin, t, n);
        zi_copy(mixture->v_origin, v, length);
    }
    ZI_CHECK(keep_component(mixture, slice, weight, error));
    zi_axpy(n, -1, mixture->t_origin, t);
    zi_axpy(length, -1, mixture->v_origin, v);
    zi_axpy(n, weight, t, mixture->t_sum);
    zi_axpy(length, weight, v, mixture->v_sum);
    zi_syrk('N', n, 1, weight, t, n, mixture->t_squares, n);
    zi_syrk('N', n, slice->rank, weight, mixture->t_root, n, mixture->t_squares, n);
    zi_gemm('N', 'T', length, n, 1, weight, v, length, t, n, 1, mixture->cross, length);
    zi_gemm('N', 'T', effects, n, slice->rank, weight, slice->effect_root, effects, mixture->t_root,
            n, 1, mixture->cross, length);
    const zi_laplace *laplace = slice->laplace;
    const zi_terms *terms = laplace->latent->terms;
    zi_terms_add_squares(terms, weight, v, mixture->v_squares);
    zi_terms_add_variances(terms, weight, &laplace->pattern, laplace->covariance,
                           mixture->v_squares);
    for (int64_t k = 0; k < slice->rank; k++)
        zi_terms_add_squares(terms, weight, slice->effect_root + k * effects, mixture->v_squares);
    return ZIC_OK;
}

/* Turns the sums into means about the origins, and central moments. */
static void centre(zi_inla_mixture *self, const zi_terms *terms, double total)
{
    int64_t n = self->size, length = self->length;
    for (int64_t i = 0; i < length; i++) {
        self->v_sum[i] /= total;
        self->v_squares[i] /= total;
    }
    zi_terms_add_squares(terms, -1, self->v_sum, self->v_squares);
    for (int64_t j = n; j-- > 0;) {
        self->t_sum[j] /= total;
        for (int64_t i = j; i < n; i++)
            self->t_squares[j * n + i] =
                self->t_squares[j * n + i] / total - self->t_sum[i] * self->t_sum[j];
        for (int64_t i = 0; i < length; i++)
            self->cross[j * length + i] =
                self->cross[j * length + i] / total - self->v_sum[i] * self->t_sum[j];
    }
    zi_axpy(length, 1, self->v_origin, self->v_sum);
}

/* Sets one parameter's estimate and quantiles, and returns its standard deviation. */
static double take_marginal(zi_estimate *estimate, const zi_inla_mixture *self,
                            const zi_terms *terms, int64_t j, zi_skewed *components)
{
    int64_t count = 0, hyper = j - (estimate->size - terms->hyper_count);
    for (const component *c = self->newest; c; c = c->earlier)
        components[count++] = c->of[j];
    double *quantiles = estimate->quantiles + j * QUANTILES;
    if (estimate->flags[j] == ZIC_FLAG_NONE)
        zi_skewed_quantiles(count, components, QUANTILES, quantiles);
    for (int64_t k = 0; hyper >= 0 && k < QUANTILES; k++)
        quantiles[k] = zi_hyper_natural(terms->hypers[hyper].role, quantiles[k]);
    for (int64_t k = 0; hyper >= 0 && k < count; k++)
        components[k].mean = zi_hyper_natural(terms->hypers[hyper].role, components[k].mean);
    zi_skewed all = zi_skewed_pool(count, components);
    estimate->point[j] = all.mean;
    estimate->values[ZIC_VALUES_MEDIAN][j] =
        estimate->flags[j] == ZIC_FLAG_NONE ? quantiles[QUANTILES / 2] : NAN;
    return sqrt(all.variance);
}

/* Sets the covariance's factor, and replaces `cross` by the covariance of v with the root's z. */
static zic_status take_roots(zi_estimate *estimate, zi_inla_mixture *self, const double *sd,
                             zic_error **error)
{
    int64_t n = self->size, length = self->length;
    double *l = self->t_squares, *scale = self->t, *work = ZI_NEW(self->pool, double, 2 * n);
    double *loadings = ZI_NEW(self->pool, double, length *n);
    int32_t *order = ZI_NEW(self->pool, int32_t, n);
    ZI_CHECK(ZI_POOL_STATUS(self->pool, error));
    for (int64_t j = 0; j < n; j++)
        scale[j] = l[j * n + j] > 0 ? 1 / sqrt(l[j * n + j]) : 0;
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = j; i < n; i++)
            l[j * n + i] *= scale[i] * scale[j];
    estimate->covariance.rank = zi_cholesky_pivoted(n, l, 1e-14, order, work);
    for (int64_t k = 0; k < estimate->covariance.rank; k++) {
        for (int64_t i = k; i < n; i++)
            estimate->covariance.dense[k * n + order[i]] = sd[order[i]] * l[k * n + i];
        double *column = loadings + k * length, pivot = l[k * n + k];
        zi_axpy(length, scale[order[k]] / pivot, self->cross + order[k] * length, column);
        for (int64_t j = 0; j < k; j++)
            zi_axpy(length, -l[j * n + k] / pivot, loadings + j * length, column);
    }
    self->cross = loadings;
    return ZIC_OK;
}

zic_status zi_estimate_take_mixture(zi_estimate *estimate, zi_inla_mixture *mixture, zi_inla *inla,
                                    zic_error **error)
{
    const zi_terms *terms = inla->slice.laplace->latent->terms;
    int64_t n = estimate->size;
    zi_skewed *components = ZI_NEW(mixture->pool, zi_skewed, inla->points);
    double *sd = ZI_NEW(mixture->pool, double, n);
    estimate->quantile_count = QUANTILES;
    estimate->quantiles = ZI_NEW(estimate->pool, double, n *QUANTILES);
    estimate->values[ZIC_VALUES_MEDIAN] = ZI_NEW(estimate->pool, double, n);
    estimate->covariance.dense = ZI_NEW(estimate->pool, double, n *n);
    ZI_CHECK(ZI_POOL_STATUS(mixture->pool, error));
    ZI_CHECK(ZI_POOL_STATUS(estimate->pool, error));
    centre(mixture, terms, inla->total);
    for (int64_t j = 0; j < n; j++)
        sd[j] = take_marginal(estimate, mixture, terms, j, components);
    return take_roots(estimate, mixture, sd, error);
}

/* The fit keeps H at the posterior mean, or failing that at the last slice's mode. */
zic_status zi_fit_take_mixture_effects(zic_fit *fit, const zi_inla_mixture *self, zi_inla *inla,
                                       zic_error **error)
{
    zi_laplace *laplace = inla->slice.laplace;
    const zi_terms *terms = laplace->latent->terms;
    int64_t effects = terms->size, hypers = terms->hyper_count, first = self->length - hypers;
    ZI_CHECK(zi_fit_add_latent(fit, terms, error));
    zi_fitted_latent *latent = fit->latent;
    latent->clip_negative_curvature = laplace->clip_negative_curvature;
    zi_copy(latent->mean, self->v_sum, effects);
    zi_copy(latent->hyper, self->v_sum + first, hypers);
    for (int64_t i = 0; i < effects; i++)
        latent->sd[i] = sqrt(fmax(self->v_squares[i], 0));
    for (int64_t k = 0; k < fit->covariance.rank; k++) {
        zi_copy(latent->root + k * effects, self->cross + k * self->length, effects);
        zi_copy(latent->hyper_root + k * hypers, self->cross + k * self->length + first, hypers);
    }
    zi_derivatives at = {0};
    ZI_CHECK(zi_laplace_evaluate(laplace, self->v_sum + effects, ZI_WANT_VALUE, &at, error));
    if (!isfinite(at.value))
        ZI_CHECK(zi_laplace_evaluate(laplace, inla->last_mode, ZI_WANT_VALUE, &at, error));
    return zi_fit_set_latent_hessian(fit, &laplace->pattern, laplace->hessian, error);
}
