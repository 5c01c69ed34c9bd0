#include "method/inla/conditional.h"

#include "linalg/dense.h"
#include "method/inla/row_correction.h"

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

zic_status zi_inla_conditional_init(zi_inla_conditional *slice, zi_pool *pool, zi_laplace *laplace,
                                    const zi_prior *prior, const bool *outer, zic_error **error)
{
    int64_t n = laplace->size, effects = laplace->pattern.size, rank = 0;
    int64_t *inner = ZI_NEW(pool, int64_t, n);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t j = 0; j < n; j++)
        if (!outer[j] && !laplace->latent->frozen[j])
            inner[rank++] = j;
    *slice = (zi_inla_conditional){laplace, prior, n, effects, rank, inner};
    double **vectors[] = {&slice->x,        &slice->mode,      &slice->at.gradient, &slice->mean,
                          &slice->skewness, &slice->curvature, &slice->pull,        &slice->trial};
    for (int64_t k = 0; k < ZI_LENGTH(vectors); k++)
        *vectors[k] = ZI_NEW(pool, double, n);
    slice->at.information = (zi_information){n, NULL, ZI_NEW(pool, double, n *n)};
    slice->root = ZI_NEW(pool, double, n *rank);
    slice->axes = ZI_NEW(pool, double, rank *rank);
    slice->effect_mean = ZI_NEW(pool, double, effects);
    slice->effect_root = ZI_NEW(pool, double, effects *rank);
    slice->tilted = zi_inla_row_correction_new(pool, laplace);
    slice->path = zi_inla_path_new(pool, slice);
    return ZI_POOL_STATUS(pool, error);
}

static zic_status evaluate(zi_inla_conditional *self, const double *x, int want, zic_error **error)
{
    zi_penalised posterior = zi_prior_penalise(self->prior, zi_laplace_objective(self->laplace));
    zi_objective objective = zi_penalised_objective(&posterior);
    return objective.evaluate(objective.context, x, want, &self->at, error);
}

/* Sets `root` to the principal axes, widest first, with `pull` and `mode`. */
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
        self->curvature[k] = fmax(fabs(self->curvature[k]), least_curvature);
        for (int64_t i = 0; i < rank; i++)
            axis[self->inner[i]] = self->axes[k * rank + i] / sqrt(self->curvature[k]);
        self->pull[k] = zi_dot(n, axis, self->at.gradient);
        zi_axpy(n, self->pull[k], axis, self->mode);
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
        double gain = zi_dot(self->rank, self->pull, self->pull) / 2;
        if (gain < near_gain || stuck) {
            /* The approximation jumps where the effects change modes, and the top may be there. */
            if (stuck)
                zi_fill(self->pull, 0, self->rank);
            *found = true;
            break;
        }
        bool moved;
        ZI_CHECK(search_line(self, &moved, error));
        stuck = !moved;
    }
    return ZIC_OK;
}

zic_status zi_inla_conditional_choose_clipping(zi_inla_conditional *slice, const double *x,
                                               zic_error **error)
{
    if (!slice->laplace->clip_negative_curvature)
        return ZIC_OK;
    slice->laplace->clip_negative_curvature = false;
    ZI_CHECK(evaluate(slice, x, ZI_WANT_GRADIENT, error));
    slice->always_clipped = !isfinite(slice->at.value) ||
                            slice->laplace->variance_inflation > most_variance_inflation / 2;
    return ZIC_OK;
}

zic_status zi_inla_conditional_move(zi_inla_conditional *slice, const double *start,
                                    zic_error **error)
{
    int64_t n = slice->size, effects = slice->effects;
    bool found = false;
    const double *sensitivity;
    slice->log_density = -INFINITY;
    for (int clipped = slice->always_clipped; clipped <= 1 && !found; clipped++) {
        slice->laplace->clip_negative_curvature = clipped;
        zi_copy(slice->x, start, n);
        ZI_CHECK(climb(slice, &found, error));
    }
    if (!found)
        return ZIC_OK;
    ZI_CHECK(zi_laplace_sensitivity(slice->laplace, &sensitivity, error));
    zi_gemm('N', 'N', effects, slice->rank, n, 1, sensitivity, effects, slice->root, n, 0,
            slice->effect_root, effects);
    slice->log_density = slice->at.value;
    for (int64_t k = 0; k < slice->rank; k++)
        slice->log_density += log(2 * M_PI / slice->curvature[k]) / 2;
    return zi_inla_conditional_correct(slice, error);
}
