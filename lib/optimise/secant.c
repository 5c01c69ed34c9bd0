#include "optimise/secant.h"

#include "linalg/dense.h"
#include "optimise/newton.h"

/* Powell's (1978) damping: a step must show this share of the curvature that was expected. */
static const double least_found_share = 0.2;

/* A step with less expected curvature is rounding, and the second keeps a flat A + C factorable. */
static const double least_curvature = 1e-14, ridge = 1e-10;

/* While A + C is not positive, C is cut: gently at first, so as to keep what was learnt. */
static const double cuts[] = {0.8, 0.8, 0.4, 0.4, 0.4, 0.4};

enum {
    MOST_ITERATIONS = 40
};

/* An objective whose information is the inner one's, A, plus a correction C that is learnt from the
 * changes of the gradient (Dennis, Gay and Welsch). */
typedef struct {
    const zi_objective *inner;
    bool has_last;
    zi_derivatives last;
    double *last_x, *correction, *s, *y, *expected, *corrected, *factor;
} secants;

/* The BFGS update of A + C, with Powell's damping, which keeps it positive. */
static void learn(secants *self, const double *x, const zi_derivatives *at)
{
    int64_t n = self->inner->size;
    const bool *frozen = self->inner->frozen;
    double *s = self->s, *y = self->y, *expected = self->expected;
    for (int64_t j = 0; j < n; j++)
        s[j] = x[j] - self->last_x[j];
    for (int64_t j = 0; j < n; j++) {
        y[j] = self->last.gradient[j] - at->gradient[j];
        expected[j] = (zi_dot(n, at->information.values + j * n, s) +
                       zi_dot(n, self->last.information.values + j * n, s)) /
                      2;
        self->corrected[j] = zi_dot(n, self->correction + j * n, s);
        if (frozen && frozen[j])
            y[j] = expected[j] = 0;
    }
    /* What was learnt far away fades, where this step needs less of it. */
    double found = zi_dot(n, y, s);
    double kept = fmin(fabs((found - zi_dot(n, expected, s)) / zi_dot(n, self->corrected, s)), 1);
    zi_axpy(n, kept, self->corrected, expected);
    double curvature = zi_dot(n, expected, s);
    if (!(curvature > least_curvature) || !isfinite(found))
        return;
    double share = found < least_found_share * curvature
                       ? (1 - least_found_share) * curvature / (curvature - found)
                       : 1;
    for (int64_t j = 0; j < n; j++)
        y[j] = share * y[j] + (1 - share) * expected[j];
    found = zi_dot(n, y, s);
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; i < n; i++)
            self->correction[j * n + i] = kept * self->correction[j * n + i] + y[i] * y[j] / found -
                                          expected[i] * expected[j] / curvature;
}

/* Adds C to A. As A moves, the sum may lose its sign, and C is then cut back. */
static void correct(secants *self, double *information)
{
    int64_t n = self->inner->size;
    for (int round = 0; round < ZI_LENGTH(cuts); round++) {
        for (int64_t k = 0; k < n * n; k++)
            self->factor[k] = information[k] + self->correction[k] + (k % (n + 1) == 0 ? ridge : 0);
        zi_hold_coordinates(n, self->inner->frozen, self->factor, NULL);
        if (zi_cholesky(n, self->factor))
            break;
        for (int64_t k = 0; k < n * n; k++)
            self->correction[k] *= cuts[round];
    }
    zi_axpy(n * n, 1, self->correction, information);
}

static zic_status evaluate_with_secants(void *context, const double *x, int want,
                                        zi_derivatives *result, zic_error **error)
{
    secants *self = context;
    int64_t n = self->inner->size;
    ZI_CHECK(self->inner->evaluate(self->inner->context, x, ZI_WANT_VALUE, result, error));
    /* A step that falls far is refused whatever its derivatives, and teaches nothing. */
    if (self->has_last && result->value < self->last.value - 1)
        result->value = -INFINITY;
    if (!isfinite(result->value))
        return ZIC_OK;
    ZI_CHECK(self->inner->evaluate(self->inner->context, x, want, result, error));
    if (want < ZI_WANT_INFORMATION || !isfinite(result->value))
        return ZIC_OK;
    if (self->has_last)
        learn(self, x, result);
    if (!self->has_last || result->value >= self->last.value) {
        self->has_last = true;
        self->last.value = result->value;
        zi_copy(self->last_x, x, n);
        zi_copy(self->last.gradient, result->gradient, n);
        zi_copy(self->last.information.values, result->information.values, n * n);
    }
    correct(self, result->information.values);
    return ZIC_OK;
}

zic_status zi_secant_climb(zi_search *search, const zi_objective *objective, double gain,
                           zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    int64_t n = search->size;
    secants self = {.inner = objective,
                    .last.information = zi_information_new(&pool, n, NULL),
                    .correction = ZI_NEW(&pool, double, (n * n)),
                    .factor = ZI_NEW(&pool, double, (n * n))};
    double **vectors[] = {&self.last.gradient, &self.last_x,   &self.s, &self.y,
                          &self.expected,      &self.corrected};
    for (int64_t k = 0; k < ZI_LENGTH(vectors); k++)
        *vectors[k] = ZI_NEW(&pool, double, n);
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    zi_objective corrected = *objective;
    corrected.information_cost = 1;
    corrected.context = &self;
    corrected.evaluate = evaluate_with_secants;
    ZI_TRY(zi_newton(search, &corrected,
                     (zi_newton_options){.rough_gain = gain, .most_iterations = MOST_ITERATIONS},
                     error));
out:
    zi_pool_free(&pool);
    return status;
}
