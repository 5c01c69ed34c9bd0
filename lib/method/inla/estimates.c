/* A fit's estimates from the conditional posteriors at the integration's points.
 *
 * Parameters are summed on the scale t on which they are unbounded: the user's coefficients, and
 * the log, logit or atanh of each hyperparameter. Their correlations are those on that scale. */
#include "linalg/dense.h"
#include "method/inla/skewed.h"
#include "method/inla/sums.h"
#include "method/posterior/covariance.h"
#include "result/fitted_latent.h"

#include <float.h>
#include <zicount/posterior.h>

typedef struct component {
    struct component *earlier;
    zi_skewed *of; /* by parameter */
} component;

/* v is the effects and then the working coordinates. Sums are about the first point's means. */
struct zi_inla_mixture {
    zi_pool *pool;
    int64_t size, length; /* of t and of v */
    component *newest;
    double *t_origin, *t_sum, *t_squares;
    double *v_origin, *v_sum, *v_squares, *cross; /* `cross` is v by t */
    double *variances, *variance_squares; /* by hyperparameter: sums of exp(2 x) and exp(4 x) */
    double *loadings; /* the covariance of v with the z of the estimate's factor */
    double *t, *t_root, *v;
};

zi_inla_mixture *zi_inla_mixture_new(zi_pool *pool, const zi_inla_conditional *conditional)
{
    int64_t n = conditional->size, length = conditional->effects + n;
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
                               .variances = ZI_NEW(pool, double, n),
                               .variance_squares = ZI_NEW(pool, double, n),
                               .t = ZI_NEW(pool, double, n),
                               .t_root = ZI_NEW(pool, double, n * conditional->rank),
                               .v = ZI_NEW(pool, double, length)};
    return zi_pool_copy(pool, &mixture, 1, sizeof mixture);
}

/* A hyperparameter's t is its working coordinate, unless it is a correlation or a centred one. */
static void map_parameters(zi_inla_mixture *self, const zi_inla_conditional *conditional)
{
    const zi_latent *latent = conditional->laplace->latent;
    const zi_standardisation *basis = &latent->model->basis;
    zi_standardisation_to_user(basis, conditional->mean, self->t);
    zi_terms_natural(latent->terms, conditional->mean + basis->size, self->t + basis->size);
    for (int64_t j = basis->size; j < self->size; j++) {
        const zi_hyper *hyper = &latent->terms->hypers[j - basis->size];
        if (hyper->role == ZI_HYPER_CORRELATION)
            self->t[j] = atanh(fmax(fmin(self->t[j], 1 - DBL_EPSILON), DBL_EPSILON - 1));
        else
            self->t[j] = hyper->centred ? log(self->t[j]) : conditional->mean[j];
    }
    for (int64_t k = 0; k < conditional->rank; k++)
        zi_standardisation_to_user(basis, conditional->root + k * self->size,
                                   self->t_root + k * self->size);
}

static zic_status keep_component(zi_inla_mixture *self, const zi_inla_conditional *conditional,
                                 double weight, zic_error **error)
{
    component kept = {self->newest, ZI_NEW(self->pool, zi_skewed, self->size)};
    self->newest = zi_pool_copy(self->pool, &kept, 1, sizeof kept);
    ZI_CHECK(ZI_POOL_STATUS(self->pool, error));
    for (int64_t j = 0; j < self->size; j++) {
        kept.of[j] = (zi_skewed){weight, self->t[j]};
        for (int64_t k = 0; k < conditional->rank; k++) {
            double loading = self->t_root[k * self->size + j];
            kept.of[j].variance += loading * loading;
            kept.of[j].third += loading * loading * loading * conditional->skewness[k];
        }
    }
    return ZIC_OK;
}

zic_status zi_inla_mixture_add(zi_inla_mixture *mixture, const zi_inla_conditional *conditional,
                               double weight, zic_error **error)
{
    int64_t n = mixture->size, length = mixture->length, effects = conditional->effects;
    double *t = mixture->t, *v = mixture->v;
    map_parameters(mixture, conditional);
    zi_copy(v, conditional->effect_mean, effects);
    zi_copy(v + effects, conditional->mean, n);
    if (mixture->newest == NULL) {
        zi_copy(mixture->t_origin, t, n);
        zi_copy(mixture->v_origin, v, length);
    }
    ZI_CHECK(keep_component(mixture, conditional, weight, error));
    zi_axpy(n, -1, mixture->t_origin, t);
    zi_axpy(length, -1, mixture->v_origin, v);
    zi_axpy(n, weight, t, mixture->t_sum);
    zi_axpy(length, weight, v, mixture->v_sum);
    zi_syrk('N', n, 1, weight, t, n, mixture->t_squares, n);
    zi_syrk('N', n, conditional->rank, weight, mixture->t_root, n, mixture->t_squares, n);
    zi_gemm('N', 'T', length, n, 1, weight, v, length, t, n, 1, mixture->cross, length);
    zi_gemm('N', 'T', effects, n, conditional->rank, weight, conditional->effect_root, effects,
            mixture->t_root, n, 1, mixture->cross, length);
    const zi_laplace *laplace = conditional->laplace;
    const zi_terms *terms = laplace->latent->terms;
    for (int64_t h = 0; h < terms->hyper_count; h++) {
        double variance = exp(2 * conditional->mean[n - terms->hyper_count + h]);
        mixture->variances[h] += weight * variance;
        mixture->variance_squares[h] += weight * variance * variance;
    }
    zi_terms_add_squares(terms, weight, v, mixture->v_squares);
    zi_terms_add_variances(terms, weight, &laplace->pattern, laplace->covariance,
                           mixture->v_squares);
    for (int64_t k = 0; k < conditional->rank; k++)
        zi_terms_add_squares(terms, weight, conditional->effect_root + k * effects,
                             mixture->v_squares);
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
    double *quantiles = estimate->quantiles + j * ZI_POSTERIOR_QUANTILES;
    if (estimate->flags[j] == ZIC_FLAG_NONE)
        zi_skewed_quantiles(count, components, ZI_POSTERIOR_QUANTILES, quantiles);
    for (int64_t k = 0; hyper >= 0 && k < ZI_POSTERIOR_QUANTILES; k++)
        quantiles[k] = zi_hyper_natural(terms->hypers[hyper].role, quantiles[k]);
    for (int64_t k = 0; hyper >= 0 && k < count; k++)
        components[k].mean = zi_hyper_natural(terms->hypers[hyper].role, components[k].mean);
    zi_skewed all = zi_skewed_pool(count, components);
    estimate->point[j] = all.mean;
    estimate->values[ZIC_VALUES_MEDIAN][j] =
        estimate->flags[j] == ZIC_FLAG_NONE ? quantiles[ZI_POSTERIOR_QUANTILES / 2] : NAN;
    return sqrt(all.variance);
}

zic_status zi_estimate_take_mixture(zi_estimate *estimate, zi_inla_mixture *mixture, zi_inla *inla,
                                    zic_error **error)
{
    const zi_terms *terms = inla->conditional.laplace->latent->terms;
    int64_t n = estimate->size;
    zi_skewed *components = ZI_NEW(mixture->pool, zi_skewed, inla->points);
    double *sd = ZI_NEW(mixture->pool, double, n);
    estimate->quantile_count = ZI_POSTERIOR_QUANTILES;
    estimate->quantiles = ZI_NEW(estimate->pool, double, n *ZI_POSTERIOR_QUANTILES);
    estimate->values[ZIC_VALUES_MEDIAN] = ZI_NEW(estimate->pool, double, n);
    mixture->loadings = ZI_NEW(mixture->pool, double, (mixture->length * n));
    ZI_CHECK(ZI_POOL_STATUS(mixture->pool, error));
    ZI_CHECK(ZI_POOL_STATUS(estimate->pool, error));
    centre(mixture, terms, inla->total);
    for (int64_t j = 0; j < n; j++)
        sd[j] = take_marginal(estimate, mixture, terms, j, components);
    zi_posterior_moments moments = {mixture->t_squares, sd, mixture->length, mixture->cross};
    return zi_estimate_set_covariance(estimate, moments, mixture->loadings, mixture->pool, error);
}

/* Predictions take a log standard deviation x as normal, and linearise in it. Its long tail towards
 * 0 would then understate the groups' variance and overstate that variance's error. So x and its
 * loadings are set to give exp(2 x) its posterior mean and standard deviation. */
static void match_variances(zi_fitted_latent *latent, int64_t rank, const zi_inla_mixture *self,
                            double total)
{
    int64_t hypers = latent->terms.hyper_count;
    for (int64_t h = 0; h < hypers; h++) {
        if (latent->terms.hypers[h].role != ZI_HYPER_SD)
            continue;
        double mean = self->variances[h] / total, squares = 0;
        double sd = sqrt(fmax(self->variance_squares[h] / total - mean * mean, 0));
        latent->hyper[h] = log(mean) / 2;
        for (int64_t k = 0; k < rank; k++)
            squares += pow(latent->hyper_root[k * hypers + h], 2);
        for (int64_t k = 0; squares > 0 && k < rank; k++)
            latent->hyper_root[k * hypers + h] *= sd / (2 * mean * sqrt(squares));
    }
}

/* Moves each term's log standard deviations its share of the way from their posterior mean to the
 * log of their root mean square, and evaluates H there, or failing that at the last point's mode.
 */
static zic_status place_hessian(const zi_fitted_latent *latent, const zi_inla_mixture *self,
                                const double *shares, zi_inla *inla, zic_error **error)
{
    zi_laplace *laplace = inla->conditional.laplace;
    const zi_terms *terms = &latent->terms;
    double *hyper = self->v + self->length - terms->hyper_count;
    zi_derivatives at = {0};
    zi_copy(self->v, self->v_sum, self->length);
    for (int64_t t = 0; t < terms->count; t++)
        for (int64_t h = terms->first_hyper[t]; h < terms->first_hyper[t + 1]; h++)
            hyper[h] += shares[t] * (latent->hyper[h] - hyper[h]);
    ZI_CHECK(zi_laplace_evaluate(laplace, self->v + terms->size, ZI_WANT_VALUE, &at, error));
    if (!isfinite(at.value))
        ZI_CHECK(zi_laplace_evaluate(laplace, inla->last_mode, ZI_WANT_VALUE, &at, error));
    return ZIC_OK;
}

/* For each term, the mean log of its effects' variances with the present H over their posterior's.
 */
static zic_status find_variance_gaps(const zic_fit *fit, const zi_inla_mixture *self,
                                     zi_laplace *laplace, double *gaps, zic_error **error)
{
    const zi_fitted_latent *latent = fit->latent;
    const zi_terms *terms = &latent->terms;
    ZI_CHECK(zi_laplace_select(laplace, error));
    double *variances = self->v;
    zi_fill(variances, 0, terms->size);
    zi_terms_add_variances(terms, 1, &laplace->pattern, laplace->covariance, variances);
    for (int64_t k = 0; k < fit->covariance.rank; k++)
        zi_terms_add_squares(terms, 1, latent->root + k * terms->size, variances);
    for (int64_t t = 0; t < terms->count; t++) {
        gaps[t] = 0;
        for (int64_t e = terms->first_effect[t]; e < terms->first_effect[t + 1]; e++)
            if (variances[e] > 0 && self->v_squares[e] > 0)
                gaps[t] += log(variances[e] / self->v_squares[e]) / terms->terms[t].pattern.size;
    }
    return ZIC_OK;
}

/* The fit keeps one H, though the effects' covariance varies between the points. So each term's
 * scale is set, by one secant step, to give its effects their posterior variances on average. */
static zic_status match_effect_variances(const zic_fit *fit, const zi_inla_mixture *self,
                                         zi_inla *inla, zic_error **error)
{
    /* A log standard deviation that is this well determined needs no search. */
    const double settled = 0.01;
    /* The tried shares give a lognormal's mean and its root mean square. A larger one makes up for
     * means that vary between the points, but soon stops adding to a variance. */
    const double tried[2] = {0.5, 1}, most_share = 1.5;
    const zi_fitted_latent *latent = fit->latent;
    int64_t count = latent->terms.count, hypers = latent->terms.hyper_count;
    double *shares = ZI_NEW(self->pool, double, 3 * count), widest = 0;
    ZI_CHECK(ZI_POOL_STATUS(self->pool, error));
    double *gaps[2] = {shares + count, shares + 2 * count};
    for (int64_t h = 0; h < hypers; h++)
        widest = fmax(widest, latent->hyper[h] - self->v_sum[self->length - hypers + h]);
    for (int k = 0; widest > settled && k < 2; k++) {
        zi_fill(shares, tried[k], count);
        ZI_CHECK(place_hessian(latent, self, shares, inla, error));
        ZI_CHECK(find_variance_gaps(fit, self, inla->conditional.laplace, gaps[k], error));
    }
    for (int64_t t = 0; t < count; t++) {
        double slope = (gaps[1][t] - gaps[0][t]) / (tried[1] - tried[0]);
        shares[t] = slope > 0 ? fmin(fmax(tried[0] - gaps[0][t] / slope, 0), most_share) : tried[0];
    }
    return place_hessian(latent, self, shares, inla, error);
}

zic_status zi_fit_take_mixture_effects(zic_fit *fit, const zi_inla_mixture *self, zi_inla *inla,
                                       zic_error **error)
{
    zi_laplace *laplace = inla->conditional.laplace;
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
        zi_copy(latent->root + k * effects, self->loadings + k * self->length, effects);
        zi_copy(latent->hyper_root + k * hypers, self->loadings + k * self->length + first, hypers);
    }
    match_variances(latent, fit->covariance.rank, self, inla->total);
    ZI_CHECK(match_effect_variances(fit, self, inla, error));
    return zi_fit_set_latent_hessian(fit, &laplace->pattern, laplace->hessian, error);
}
