/* Builds a reparameterisation from the Laplace approximation at its mode. */
#include "method/nuts/reparameterisation.h"

#include "linalg/dense.h"

/* Slopes are secants over this distance on each side, which is about as far as draws go. */
static const double secant_reach = 0.25;
/* The step of a derivative in a dispersion's working coordinate. */
static const double dispersion_step = 0.01;

/* An intrinsic term that no row informs leaves P singular. Any definite P gives the same posterior,
 * so P keeps this small part of each anchor. */
static const double anchor_part = 1e-3;

void zi_reparameterisation_add_precisions(const zi_reparameterisation *reparameterisation,
                                          const zi_precisions *precisions, double sign,
                                          double *matrix)
{
    for (int64_t t = 0; t < reparameterisation->terms->count; t++) {
        const int32_t *entries = reparameterisation->entries[t];
        const double *values = precisions->q[t].values;
        for (int64_t e = 0, end = zi_pattern_entries(&reparameterisation->terms->terms[t].pattern);
             e < end; e++)
            matrix[entries[e]] += sign * values[e];
    }
}

static zic_status take_curvature(zi_reparameterisation *self, zi_pool *pool,
                                 const zi_laplace *laplace, zic_error **error)
{
    const zi_terms *terms = self->terms;
    int32_t count = zi_pattern_entries(&laplace->pattern), *entries = ZI_NEW(pool, int32_t, count);
    self->curvature = ZI_NEW(pool, double, self->ldl.entries);
    self->entries = ZI_NEW(pool, int32_t *, terms->count);
    for (int64_t t = 0; self->entries && t < terms->count; t++)
        self->entries[t] = ZI_NEW(pool, int32_t, zi_pattern_entries(&terms->terms[t].pattern));
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t t = 0; t < terms->count; t++)
        zi_ldl_locate(&self->ldl, &terms->terms[t].pattern, terms->first_effect[t],
                      self->entries[t]);
    zi_ldl_locate(&self->ldl, &laplace->pattern, 0, entries);
    zi_fill(self->curvature, 1, self->ldl.padded);
    for (int32_t e = 0; e < count; e++)
        self->curvature[entries[e]] = laplace->hessian[e];
    zi_reparameterisation_add_precisions(self, &laplace->precisions, -1, self->curvature);
    for (int32_t k = 0; k < terms->constraints.count; k++) {
        const zi_anchor *anchor = &terms->constraints.anchors[k];
        int32_t e = laplace->pattern.start[anchor->effect];
        self->curvature[entries[e]] += anchor_part * anchor->share * laplace->hessian[e];
    }
    return ZIC_OK;
}

/* At the mode r = P u, and its derivatives are P du / dx. */
static zic_status take_linear_term(zi_reparameterisation *self, zi_pool *pool, zi_laplace *laplace,
                                   zic_error **error)
{
    int64_t n = self->ldl.size, blocks = (n + ZI_BLOCK - 1) / ZI_BLOCK;
    const double *sensitivity;
    double *product = ZI_NEW(pool, double, n);
    self->linear = ZI_NEW(pool, double, self->ldl.padded);
    self->coupling = ZI_NEW(pool, double, (blocks * self->coupled * ZI_STRIDE));
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    ZI_CHECK(zi_laplace_sensitivity(laplace, &sensitivity, error));
    for (int64_t k = -1; k < self->coupled; k++) {
        const double *column = k < 0 ? laplace->mode : sensitivity + k * n;
        if (self->ldl.targets) {
            zi_fill(product, 0, n);
            zi_sparse_multiply(&laplace->pattern, laplace->hessian, 1, column, product);
            column = product;
        }
        for (int64_t i = 0; i < n; i++) {
            int32_t place = self->ldl.place[i];
            *(k < 0 ? &self->linear[place] : zi_reparameterisation_coupling(self, place, k)) =
                column[i];
        }
    }
    return ZIC_OK;
}

/* Fills log D and L, with one hyperparameter moved from the origin. */
static zic_status factorise_moved(zi_reparameterisation *self, zi_laplace *laplace, int64_t k,
                                  double step, double *factor, zic_error **error)
{
    double *hyper = self->origin + self->first_hyper, kept = hyper[k];
    hyper[k] += step;
    zic_status status = zi_precisions_update(&laplace->precisions, hyper, false, error);
    hyper[k] = kept;
    ZI_CHECK(status);
    zi_copy(factor, self->curvature, self->ldl.entries);
    zi_reparameterisation_add_precisions(self, &laplace->precisions, 1, factor);
    ZI_CHECK(zi_ldl_factorise_once(&self->ldl, factor, laplace->team, error));
    for (int32_t j = 0; j < self->ldl.padded; j++)
        factor[j] = isnan(laplace->precisions.log_det) ? NAN : log(factor[j]);
    return ZIC_OK;
}

static zic_status linearise(zi_reparameterisation *self, zi_pool *pool, zi_laplace *laplace,
                            zic_error **error)
{
    int64_t n = self->stride, count = self->terms->hyper_count;
    double *base = self->expansion = ZI_NEW(pool, double, ((count + 1) * n));
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t k = 0; k < count; k++) {
        double *slope = base + (k + 1) * n;
        ZI_CHECK(factorise_moved(self, laplace, k, secant_reach, slope, error));
        ZI_CHECK(factorise_moved(self, laplace, k, -secant_reach, base, error));
        for (int64_t e = 0; e < n; e++)
            slope[e] = (slope[e] - base[e]) / (2 * secant_reach);
        if (!isfinite(zi_largest(n, slope)))
            zi_fill(slope, 0, n);
    }
    return factorise_moved(self, laplace, 0, 0, base, error);
}

zic_status zi_reparameterisation_init(zi_reparameterisation *reparameterisation, zi_pool *pool,
                                      zi_laplace *laplace, const double *x, int64_t most_updates,
                                      zic_error **error)
{
    const zi_blocked_rows *model = laplace->latent->model;
    zi_reparameterisation *self = reparameterisation;
    *self = (zi_reparameterisation){.terms = laplace->latent->terms,
                                    .ops = model->ops,
                                    .vector_ops =
                                        ZI_ISA_SELECT(zi_reparameterisation_ops, model->kernel.isa),
                                    .first_hyper = model->basis.size,
                                    .origin = zi_pool_copy(pool, x, laplace->size, sizeof *x)};
    ZI_CHECK(zi_ldl_init(&self->ldl, pool, &laplace->pattern, zi_factor_order(laplace->factor),
                         most_updates, self->ops, error));
    self->coupled = self->ldl.targets ? self->first_hyper : laplace->size;
    self->stride = zi_padded(self->ldl.entries);
    ZI_CHECK(take_curvature(self, pool, laplace, error));
    ZI_CHECK(take_linear_term(self, pool, laplace, error));
    return self->ldl.targets ? ZIC_OK : linearise(self, pool, laplace, error);
}

/* The coupling loses what the scale now supplies: k times the rows' slope, which is Q u. */
zic_status zi_reparameterisation_follow(zi_reparameterisation *reparameterisation, zi_pool *pool,
                                        zi_laplace *laplace, int64_t dispersion, zic_error **error)
{
    zi_reparameterisation *self = reparameterisation;
    int64_t n = self->ldl.size;
    if (self->expansion)
        return ZIC_OK;
    double *x = zi_pool_copy(pool, self->origin, laplace->size, sizeof *x);
    double *before = ZI_NEW(pool, double, n), *slope = ZI_NEW(pool, double, n);
    double *elasticity = ZI_NEW(pool, double, self->ldl.padded);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_precisions_add_gradient(&laplace->precisions, laplace->mode, slope);
    for (int64_t i = 0; i < n; i++)
        before[i] = laplace->hessian[laplace->pattern.start[i]];
    x[dispersion] += dispersion_step;
    zi_derivatives at = {0};
    ZI_CHECK(zi_laplace_evaluate(laplace, x, ZI_WANT_VALUE, &at, error));
    if (!isfinite(at.value))
        return ZIC_OK;
    for (int64_t i = 0; i < n; i++) {
        int32_t place = self->ldl.place[i];
        double change = laplace->hessian[laplace->pattern.start[i]] - before[i];
        double k =
            self->curvature[place] > 0 ? change / (dispersion_step * self->curvature[place]) : 0;
        elasticity[place] = fmax(fmin(k, 1), -1);
        *zi_reparameterisation_coupling(self, place, dispersion) += elasticity[place] * slope[i];
    }
    self->dispersion = dispersion;
    self->elasticity = elasticity;
    return ZIC_OK;
}
