/* Adaptation uses the covariances C of the draws and G of their gradients. A normal density has
 * C = G^-1 in every sample, so their geometric mean needs far fewer draws than C alone does. */
#include "method/nuts/metric.h"

#include "linalg/dense.h"

enum {
    DRAWS,
    GRADIENTS
};

/* A larger block keeps its first shape, and only its scales adapt. */
enum {
    MOST_ADAPTED = 60
};

/* The current metric counts as this many draws. */
static const double prior_draws = 10;

void zi_metric_init(zi_metric *metric, zi_pool *pool, const zi_density *density)
{
    int padded = zi_padded((int)density->size);
    int64_t d = density->dense, adapted = d <= MOST_ADAPTED ? d : 0;
    *metric = (zi_metric){.density = *density,
                          .ops = ZI_ISA_SELECT(zi_column_ops, zi_isa_best()),
                          .padded = padded,
                          .centre = ZI_NEW(pool, double, padded),
                          .root = ZI_NEW(pool, double, d *d),
                          .scale = ZI_NEW(pool, double, padded),
                          .x = ZI_NEW(pool, double, padded),
                          .gradient = ZI_NEW(pool, double, padded),
                          .adapted = adapted,
                          .gap = ZI_NEW(pool, double, padded),
                          .work = ZI_NEW(pool, double, adapted *adapted)};
    for (int k = DRAWS; k <= GRADIENTS; k++) {
        metric->moments[k].mean = ZI_NEW(pool, double, padded);
        metric->moments[k].squares = ZI_NEW(pool, double, padded);
        metric->moments[k].products = ZI_NEW(pool, double, adapted *adapted);
    }
}

static void open_window(zi_metric *self)
{
    self->observed = 0;
    for (int k = DRAWS; k <= GRADIENTS; k++) {
        zi_fill(self->moments[k].mean, 0, self->padded);
        zi_fill(self->moments[k].squares, prior_draws, self->padded);
        for (int64_t i = 0; i < self->adapted * self->adapted; i++)
            self->moments[k].products[i] = i % (self->adapted + 1) == 0 ? prior_draws : 0;
    }
}

void zi_metric_reset(zi_metric *metric, const double *centre, const double *root)
{
    int64_t d = metric->density.dense;
    zi_fill(metric->centre, 0, metric->padded);
    zi_copy(metric->centre, centre, d);
    zi_copy(metric->root, root, d * d);
    zi_fill(metric->scale + d, 1, metric->density.size - d);
    open_window(metric);
}

const double *zi_metric_map(zi_metric *metric, const double *q)
{
    int64_t d = metric->density.dense;
    metric->ops->weigh(metric->padded, 1, q, metric->scale, metric->x);
    metric->ops->combine(metric->padded, 1, metric->centre, &(double){1}, metric->x);
    for (int64_t j = 0; j < d; j++)
        zi_axpy(d, q[j], metric->root + j * d, metric->x);
    return metric->x;
}

double zi_metric_evaluate(zi_metric *metric, const double *q, double *gradient)
{
    int64_t d = metric->density.dense;
    double value = metric->density.evaluate(metric->density.context, zi_metric_map(metric, q),
                                            metric->gradient);
    metric->evaluations++;
    metric->ops->weigh(metric->padded, 1, metric->gradient, metric->scale, gradient);
    for (int64_t j = 0; j < d; j++)
        gradient[j] = zi_dot(d, metric->root + j * d, metric->gradient);
    return isfinite(value) ? value : -INFINITY;
}

void zi_metric_observe(zi_metric *metric, const double *q, const double *gradient)
{
    double share = 1 / (double)++metric->observed, *gap = metric->gap;
    for (int k = DRAWS; k <= GRADIENTS; k++) {
        const double *x = k == DRAWS ? q : gradient;
        double *mean = metric->moments[k].mean, *squares = metric->moments[k].squares;
        for (int64_t i = 0; i < metric->density.size; i++) {
            gap[i] = x[i] - mean[i];
            mean[i] += share * gap[i];
            squares[i] += (1 - share) * gap[i] * gap[i];
        }
        for (int64_t j = 0; j < metric->adapted; j++)
            zi_axpy(metric->adapted, (1 - share) * gap[j], gap,
                    metric->moments[k].products + j * metric->adapted);
    }
}

/* With G = L L' and L' C L = V diag(lambda) V', the mean has the root L'^-1 V lambda^(1/4). */
static zic_status adapt_block(zi_metric *self, zic_error **error)
{
    int64_t d = self->adapted;
    double *c = self->moments[DRAWS].products, *l = self->moments[GRADIENTS].products;
    double *lambda = self->gap;
    if (d == 0 || !zi_cholesky(d, l))
        return ZIC_OK;
    for (int64_t j = 1; j < d; j++)
        zi_fill(l + j * d, 0, j);
    zi_gemm('N', 'N', d, d, d, 1, c, d, l, d, 0, self->work, d);
    zi_gemm('T', 'N', d, d, d, 1, l, d, self->work, d, 0, c, d);
    if (!isfinite(zi_largest(d * d, c)))
        return ZIC_OK;
    ZI_CHECK(zi_symmetric_eigen(d, c, lambda, error));
    if (!(lambda[0] > 0))
        return ZIC_OK;
    /* C and G are sums, not means, but their common divisor cancels. */
    for (int64_t j = 0; j < d; j++) {
        zi_triangular_solve('T', d, l, d, c + j * d);
        for (int64_t i = 0; i < d; i++)
            c[j * d + i] *= sqrt(sqrt(lambda[j]));
    }
    zi_gemm('N', 'N', d, d, d, 1, self->root, d, c, d, 0, self->work, d);
    zi_copy(self->root, self->work, d * d);
    return ZIC_OK;
}

zic_status zi_metric_adapt(zi_metric *metric, double *q, zic_error **error)
{
    int64_t d = metric->density.dense;
    zi_copy(metric->centre, zi_metric_map(metric, q), metric->padded);
    zi_fill(q, 0, metric->padded);
    ZI_CHECK(adapt_block(metric, error));
    for (int64_t j = metric->adapted; j < metric->density.size; j++) {
        double ratio = metric->moments[DRAWS].squares[j] / metric->moments[GRADIENTS].squares[j];
        double stretch = ratio > 0 ? sqrt(sqrt(ratio)) : 1;
        metric->scale[j] *= stretch;
        for (int64_t i = 0; j < d && i < d; i++)
            metric->root[j * d + i] *= stretch;
    }
    open_window(metric);
    return ZIC_OK;
}
