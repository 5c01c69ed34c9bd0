#include "method/inla/conditional.h"

#include "linalg/dense.h"

enum {
    MOST_STEPS = 50,
    MOST_HALVINGS = 12
};

/* What a last Newton step may still gain. It is then taken without an evaluation. */
static const double near_gain = 0.3;
/* Working coordinates are of order 1. The correction finds the width of a flatter direction. */
static const double least_curvature = 0.01;

/* Beyond this, as in zi_laplace, a row's want of concavity rules the determinant. */
static const double most_variance_inflation = 0.6;

zic_status zi_inla_conditional_init(zi_inla_conditional *conditional, zi_pool *pool,
                                    zi_laplace *laplace, const zi_prior *prior, const bool *outer,
                                    zic_error **error)
{
    int64_t n = laplace->size, effects = laplace->pattern.size, rank = 0;
    int64_t *inner = ZI_NEW(pool, int64_t, n);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t j = 0; j < n; j++)
        if (!outer[j] && !laplace->latent->frozen[j])
            inner[rank++] = j;
    *conditional = (zi_inla_conditional){laplace, prior, n, effects, rank, inner};
    double **vectors[] = {
        &conditional->x,         &conditional->mode,          &conditional->at.gradient,
        &conditional->mean,      &conditional->skewness,      &conditional->axis_sd,
        &conditional->curvature, &conditional->axis_gradient, &conditional->trial};
    for (int64_t k = 0; k < ZI_LENGTH(vectors); k++)
        *vectors[k] = ZI_NEW(pool, double, n);
    conditional->at.information = (zi_information){n, NULL, ZI_NEW(pool, double, n *n)};
    conditional->root = ZI_NEW(pool, double, n *rank);
    conditional->axes = ZI_NEW(pool, double, rank *rank);
    conditional->effect_mean = ZI_NEW(pool, double, effects);
    conditional->effect_root = ZI_NEW(pool, double, effects *rank);
    conditional->rows = zi_row_quadrature_new(pool, laplace);
    conditional->path = zi_inla_path_new(pool, conditional);
    return ZI_POOL_STATUS(pool, error);
}

static zic_status evaluate(zi_inla_conditional *self, const double *x, int want, zic_error **error)
{
    zi_penalised posterior = zi_prior_penalise(self->prior, zi_laplace_objective(self->laplace));
    zi_objective objective = zi_penalised_objective(&posterior);
    self->laplace->holds_hypers = true;
    zic_status status = objective.evaluate(objective.context, x, want, &self->at, error);
    self->laplace->holds_hypers = false;
    return status;
}

/* A likelihood that is not concave can cancel the prior's curvature at one point, but not over the
 * prior's width. The correction then finds the true width. */
static double least_curvature_along(const zi_inla_conditional *self, int64_t k)
{
    zi_fill(self->trial, 0, self->size);
    for (int64_t i = 0; i < self->rank; i++)
        self->trial[self->inner[i]] = self->axes[k * self->rank + i];
    return fmax(zi_prior_curvature(self->prior, self->x, self->trial), least_curvature);
}

/* Sets `root` to the principal axes, widest first, with `axis_gradient` and `mode`. */
static zic_status find_axes(zi_inla_conditional *self, zic_error **error)
{
    int64_t n = self->size, rank = self->rank;
    for (int64_t j = 0; j < rank; j++)
        for (int64_t i = 0; i < rank; i++)
            self->axes[j * rank + i] =
                self->at.information.values[self->inner[j] * n + self->inner[i]];
    if (rank > 0)
        ZI_CHECK(zi_symmetric_eigen(rank, self->axes, self->curvature, error));
    zi_copy(self->mode, self->x, n);
    for (int64_t k = 0; k < rank; k++) {
        double *axis = self->root + k * n;
        self->curvature[k] = fmax(fabs(self->curvature[k]), least_curvature_along(self, k));
        for (int64_t i = 0; i < rank; i++)
            axis[self->inner[i]] = self->axes[k * rank + i] / sqrt(self->curvature[k]);
        self->axis_gradient[k] = zi_dot(n, axis, self->at.gradient);
        zi_axpy(n, self->axis_gradient[k], axis, self->mode);
    }
    return ZIC_OK;
}

/* Moves `x` towards `mode`, if that is uphill. */
static zic_status search_line(zi_inla_conditional *self, bool *moved, zic_error **error)
{
    double before = self->at.value;
    *moved = false;
    for (int round = 0; round < MOST_HALVINGS && !*moved; round++) {
        for (int64_t j = 0; j < self->size; j++)
            self->trial[j] = self->x[j] + ldexp(self->mode[j] - self->x[j], -round);
        ZI_CHECK(evaluate(self, self->trial, ZI_WANT_VALUE, error));
        *moved = self->at.value > before;
    }
    if (*moved)
        zi_copy(self->x, self->trial, self->size);
    return ZIC_OK;
}

static zic_status climb(zi_inla_conditional *self, bool *found, zic_error **error)
{
    *found = false;
    for (int step = 0, stuck = false; step < MOST_STEPS; step++) {
        ZI_CHECK(evaluate(self, self->x, ZI_WANT_INFORMATION, error));
        if (!isfinite(self->at.value + zi_largest(self->size, self->at.gradient) +
                      zi_largest(self->size * self->size, self->at.information.values)))
            return ZIC_OK;
        if (self->laplace->variance_inflation > most_variance_inflation)
            return ZIC_OK;
        ZI_CHECK(find_axes(self, error));
        double gain = zi_dot(self->rank, self->axis_gradient, self->axis_gradient) / 2;
        if (gain < near_gain || stuck) {
            /* The approximation jumps where the effects change modes, and the top may be at a jump.
             * A point from which it seems far off is no top. */
            *found = 2 * gain < zi_mean_from_mode * zi_mean_from_mode;
            if (stuck)
                zi_fill(self->axis_gradient, 0, self->rank);
            break;
        }
        bool moved;
        ZI_CHECK(search_line(self, &moved, error));
        stuck = !moved;
    }
    return ZIC_OK;
}

zic_status zi_inla_conditional_choose_clipping(zi_inla_conditional *conditional, const double *x,
                                               zic_error **error)
{
    if (!conditional->laplace->clip_negative_curvature)
        return ZIC_OK;
    conditional->laplace->clip_negative_curvature = false;
    ZI_CHECK(evaluate(conditional, x, ZI_WANT_GRADIENT, error));
    conditional->always_clipped =
        !isfinite(conditional->at.value) ||
        conditional->laplace->variance_inflation > most_variance_inflation / 2;
    return ZIC_OK;
}

zic_status zi_inla_conditional_move(zi_inla_conditional *conditional, const double *start,
                                    zic_error **error)
{
    int64_t n = conditional->size, effects = conditional->effects;
    bool found = false;
    const double *sensitivity;
    conditional->log_density = -INFINITY;
    for (int clipped = conditional->always_clipped; clipped <= 1 && !found; clipped++) {
        conditional->laplace->clip_negative_curvature = clipped;
        zi_copy(conditional->x, start, n);
        ZI_CHECK(climb(conditional, &found, error));
    }
    if (!found)
        return ZIC_OK;
    ZI_CHECK(zi_laplace_sensitivity(conditional->laplace, &sensitivity, error));
    zi_gemm('N', 'N', effects, conditional->rank, n, 1, sensitivity, effects, conditional->root, n,
            0, conditional->effect_root, effects);
    conditional->log_density = conditional->at.value;
    for (int64_t k = 0; k < conditional->rank; k++)
        conditional->log_density += log(2 * M_PI / conditional->curvature[k]) / 2;
    return zi_inla_conditional_correct(conditional, error);
}
