#include "method/mixed/probed_information.h"

#include "base/random.h"
#include "linalg/dense.h"

/* What may be left of C, which is the relative error of a variance, or twice that of a standard
 * error. So coarse a result serves for this many standard errors around its point. */
static const double left_over = 0.015, reach = 0.3;

/* Directions of less curvature lead to a limit, where the rough information vanishes as the exact
 * one does, and are left alone. */
static const double weak_curvature = 1e-2;

/* A product with less than this outside the known directions points nowhere new. */
static const double least_novelty = 1e-6;

/* Steps from each random start. They bring out a direction three times as far off as the rest. */
enum {
    ROUND_STEPS = 6
};

typedef struct {
    const zi_objective *inner;
    zi_spacing spacing;
    int64_t count;
    const int64_t *chosen;
    /* At `centre`: L, whose `rank` columns of `count` follow `order`; then `known` orthonormal
     * directions q and their products y = C q, each of `rank`; and C's level elsewhere. */
    bool has_centre;
    double *centre, *l, *q, *y, level;
    int32_t *order;
    int64_t rank, known;
    double *correction; /* L (C - level I) L', in `order` */
    double *x, *work;
    zi_derivatives moved;
} probed;

static int64_t coordinate(const probed *self, int64_t k)
{
    return self->chosen[self->order[k]];
}

static void factorise(probed *self, const double *information)
{
    int64_t n = self->inner->size, m = self->count;
    for (int64_t j = 0; j < m; j++)
        for (int64_t i = j; i < m; i++)
            self->l[j * m + i] = information[self->chosen[j] * n + self->chosen[i]];
    self->rank = zi_cholesky_pivoted(m, self->l, weak_curvature, self->order, self->work);
    for (int64_t j = 0; j < self->rank; j++)
        zi_fill(self->l + j * m, 0, j);
}

/* y = C q, which is NaN where the objective fails. */
static zic_status multiply(probed *self, const double *gradient, const double *q, double *y,
                           zic_error **error)
{
    int64_t r = self->rank;
    zi_copy(y, q, r);
    zi_triangular_solve('T', r, self->l, self->count, y);
    double step = fmin(self->spacing.step, self->spacing.longest_step / zi_largest(r, y));
    zi_copy(self->x, self->centre, self->inner->size);
    for (int64_t k = 0; k < r; k++)
        self->x[coordinate(self, k)] += step * y[k];
    ZI_CHECK(self->inner->evaluate(self->inner->context, self->x, ZI_WANT_GRADIENT, &self->moved,
                                   error));
    for (int64_t k = 0; k < r; k++) {
        int64_t j = coordinate(self, k);
        y[k] = isfinite(self->moved.value) ? (gradient[j] - self->moved.gradient[j]) / step : NAN;
    }
    zi_triangular_solve('N', r, self->l, self->count, y);
    zi_axpy(r, -1, q, y);
    return ZIC_OK;
}

/* Takes the known directions out of v, twice for the rounding, and scales the rest to length 1.
 * Returns the length that it had. */
static double orthonormalise(const probed *self, double *v)
{
    int64_t r = self->rank;
    for (int64_t k = 0; k < 2 * self->known; k++) {
        const double *q = self->q + k % self->known * r;
        zi_axpy(r, -zi_dot(r, q, v), q, v);
    }
    double length = zi_norm(r, v);
    for (int64_t k = 0; k < r && length > 0; k++)
        v[k] /= length;
    return length;
}

/* One round of Lanczos's iteration. `*departure` is the most by which it found C off its level. */
static zic_status run_round(probed *self, const double *gradient, zi_random *random,
                            double *departure, zic_error **error)
{
    int64_t r = self->rank;
    double *next = self->work;
    for (int64_t k = 0; k < r; k++)
        next[k] = zi_random_normal(random);
    orthonormalise(self, next);
    *departure = 0;
    for (int step = 0; step < ROUND_STEPS && self->known < r; step++) {
        double *q = self->q + self->known * r, *y = self->y + self->known * r;
        zi_copy(q, next, r);
        ZI_CHECK(multiply(self, gradient, q, y, error));
        self->known++;
        double along = zi_dot(r, q, y);
        if (!isfinite(along) || zi_objective_is_halted(self->inner)) {
            *departure = NAN;
            break;
        }
        self->level = step == 0 ? along : self->level;
        zi_copy(next, y, r);
        double novelty = orthonormalise(self, next);
        *departure = fmax(*departure, hypot(along - self->level, novelty));
        if (novelty < least_novelty)
            break;
    }
    return ZIC_OK;
}

/* With Y less the level, the symmetric matrix that has those products and is otherwise 0 is
 * Q V' + V Q', where V = Y - Q Q' Y / 2. */
static void form_correction(probed *self)
{
    int64_t m = self->count, r = self->rank, k = self->known;
    double *scratch = self->correction;
    zi_axpy(r * k, -self->level, self->q, self->y);
    zi_gemm('T', 'N', k, k, r, 1, self->q, r, self->y, r, 0, scratch, k);
    zi_gemm('N', 'N', r, k, k, -0.5, self->q, r, scratch, k, 1, self->y, r);
    double *sides[] = {self->q, self->y};
    for (int side = 0; side < 2; side++) {
        zi_gemm('N', 'N', m, k, r, 1, self->l, m, sides[side], r, 0, scratch, m);
        zi_copy(sides[side], scratch, m * k);
    }
    zi_gemm('N', 'T', m, m, k, 1, self->q, m, self->y, m, 0, self->correction, m);
    zi_gemm('N', 'T', m, m, k, 1, self->y, m, self->q, m, 1, self->correction, m);
}

static zic_status probe(probed *self, const double *x, const zi_derivatives *at, zic_error **error)
{
    zi_random random;
    zi_random_init(&random, 0, 0);
    zi_copy(self->centre, x, self->inner->size);
    factorise(self, at->information.values);
    self->known = 0;
    self->level = 0;
    double departure = INFINITY;
    while (departure > left_over && self->known < self->rank)
        ZI_CHECK(run_round(self, at->gradient, &random, &departure, error));
    self->has_centre = !isnan(departure);
    if (self->has_centre && self->known > 0)
        form_correction(self);
    else
        zi_fill(self->correction, self->has_centre ? 0 : NAN, self->count * self->count);
    return ZIC_OK;
}

static bool is_near_centre(const probed *self, const double *x)
{
    int64_t m = self->count;
    double distance = 0;
    for (int64_t k = 0; self->has_centre && k < m; k++)
        self->work[k] = x[coordinate(self, k)] - self->centre[coordinate(self, k)];
    for (int64_t k = 0; self->has_centre && k < self->rank; k++)
        distance += pow(zi_dot(m - k, self->l + k * m + k, self->work + k), 2);
    return self->has_centre && distance < reach * reach;
}

static zic_status evaluate(void *context, const double *x, int want, zi_derivatives *result,
                           zic_error **error)
{
    probed *self = context;
    int64_t n = self->inner->size, m = self->count;
    double *information = result->information.values;
    ZI_CHECK(self->inner->evaluate(self->inner->context, x, want, result, error));
    if (want < ZI_WANT_INFORMATION || !isfinite(result->value) ||
        !isfinite(zi_largest(n * n, information)))
        return ZIC_OK;
    if (!is_near_centre(self, x))
        ZI_CHECK(probe(self, x, result, error));
    for (int64_t j = 0; j < m && !zi_objective_is_halted(self->inner); j++)
        for (int64_t i = 0; i < m; i++) {
            double *entry = &information[coordinate(self, j) * n + coordinate(self, i)];
            *entry += self->level * *entry + self->correction[j * m + i];
        }
    return ZIC_OK;
}

zi_objective zi_probed_objective(zi_pool *pool, const zi_objective *inner, int64_t count,
                                 const int64_t *chosen, zi_spacing spacing)
{
    zi_objective objective = *inner;
    probed *self = objective.context = ZI_NEW(pool, probed, 1);
    objective.evaluate = evaluate;
    objective.information_cost = 2 * ROUND_STEPS;
    if (self)
        *self = (probed){inner,
                         spacing,
                         count,
                         chosen,
                         .centre = ZI_NEW(pool, double, inner->size),
                         .l = ZI_NEW_RAW(pool, double, (count * count)),
                         .q = ZI_NEW_RAW(pool, double, (count * count)),
                         .y = ZI_NEW_RAW(pool, double, (count * count)),
                         .order = ZI_NEW(pool, int32_t, count),
                         .correction = ZI_NEW_RAW(pool, double, (count * count)),
                         .x = ZI_NEW(pool, double, inner->size),
                         .work = ZI_NEW(pool, double, 2 * count),
                         .moved.gradient = ZI_NEW(pool, double, inner->size)};
    return objective;
}
