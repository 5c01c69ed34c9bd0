/* Maximum likelihood puts the variances of few groups too low, and takes them as known. Both faults
 * are mended in the working model, where the covariance of those groups' effects is linear in its
 * entries, sum phi_h E_h. With V the covariance of the working responses and Z the groups' columns,
 *
 *     N = Z' V^-1 Z,    F = Z' V^-1 X,    U = F (X' V^-1 X)^-1,    P = N - U F'.
 *
 * The restricted likelihood has the score (s' E_h s - tr(P E_h)) / 2, where s is the groups' score,
 * and the information J_hl = tr(P E_h P E_l) / 2. One step of Fisher scoring, delta, takes phi to
 * its unbiased estimate, which may be negative. The coefficients' covariance then gains
 * sum delta_h U' E_h U, and J^-1 gives Satterthwaite's degrees of freedom. In a balanced design the
 * result is the exact t interval of the analysis of variance.
 *
 * A field over few times or places is treated alike, with its covariance taken to be linear in its
 * hyperparameters near their estimates. */
#include "method/mixed/few_groups.h"

#include "density/test_tails.h"
#include "linalg/adjacency.h"
#include "linalg/dense.h"
#include "linalg/qr.h"
#include "method/laplace/working_model.h"
#include "method/mixed/variance_components.h"
#include "result/fitted_latent.h"
#include "result/small_sample.h"

enum {
    SOLVED_COLUMNS = 8 /* at once */
};

/* J is taken to be singular, and a coefficient to be at a limit, below this relative size. */
static const double singular_share = 1e-8;

typedef zi_variance_component component;

typedef struct {
    zi_pool pool;
    zi_laplace *laplace;
    zi_working_model working;
    zi_adjacency neighbours; /* in H */
    zi_variance_components chosen;
    double *n, *p; /* N and P */
    double *u;     /* U, in working coordinates and then as loadings of the fit's covariance */
    double *delta; /* by component */
    /* By component: the step and its error if the other components stay as they are. */
    double *lone_delta, *lone_error;
    double *factor; /* G, with G G' = J^-1 */
} correction;

static void apply(const correction *self, const component *e, int64_t columns, const double *x,
                  double *y)
{
    zi_variance_component_apply(e, self->chosen.effect_count, columns, x, y);
}

static double trace_with(const correction *self, const component *e, const double *matrix)
{
    return zi_variance_component_trace(e, self->chosen.effect_count, matrix);
}

/* target = the chosen entries of v - G solved, where G is Z' W Z. */
static void take_residual(const correction *self, const double *solved, const double *v,
                          double *target)
{
    const zi_adjacency *graph = &self->neighbours;
    for (int64_t i = 0; i < self->chosen.effect_count; i++) {
        int64_t e = self->chosen.effects[i];
        double sum = v[e];
        for (int64_t k = graph->start[e]; k < graph->start[e + 1]; k++)
            sum -= self->working.latent[graph->entry[k]] * solved[graph->other[k]];
        target[i] = sum;
    }
}

/* N = G - G H^-1 G at the chosen effects. Each array holds SOLVED_COLUMNS vectors. */
static void find_group_precision(correction *self, zi_factor *factor, double *v, double *solved)
{
    const zi_adjacency *graph = &self->neighbours;
    int64_t m = self->chosen.effect_count, n = self->working.effects;
    for (int64_t first = 0; first < m; first += SOLVED_COLUMNS) {
        int64_t count = zi_min(SOLVED_COLUMNS, m - first);
        zi_fill(v, 0, count * n);
        for (int64_t j = 0; j < count; j++) {
            int64_t e = self->chosen.effects[first + j];
            for (int64_t k = graph->start[e]; k < graph->start[e + 1]; k++)
                v[j * n + graph->other[k]] = self->working.latent[graph->entry[k]];
        }
        zi_copy(solved, v, count * n);
        zi_factor_solve(factor, count, solved);
        for (int64_t j = 0; j < count; j++)
            take_residual(self, solved + j * n, v + j * n, self->n + (first + j) * m);
    }
}

/* Sets N, P and U, unless the working model has no maximum. */
static zic_status project(correction *self, bool *found, zic_error **error)
{
    zi_pool *pool = &self->pool;
    zi_laplace *laplace = self->laplace;
    int64_t m = self->chosen.effect_count, p = self->working.coefficients,
            n = self->working.effects;
    double *solved = ZI_NEW(pool, double, n *zi_max(p, SOLVED_COLUMNS));
    double *v = ZI_NEW_RAW(pool, double, (n * SOLVED_COLUMNS));
    self->neighbours = zi_adjacency_of(pool, &laplace->pattern);
    double *l = ZI_NEW(pool, double, (p * p)), *f = ZI_NEW(pool, double, (m * p));
    self->n = ZI_NEW(pool, double, (m * m));
    self->p = ZI_NEW(pool, double, (m * m));
    self->u = ZI_NEW(pool, double, (m * p));
    bool *held = zi_pool_copy(pool, laplace->latent->frozen, p, sizeof *held);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    /* A shape is so weakly known that its curvature at the effects' mode may have either sign. */
    for (int64_t j = laplace->latent->model->basis.parts[ZI_DESIGN_PARTS].first; j < p; j++)
        held[j] = true;
    zi_factor *factor = NULL;
    ZI_CHECK(zi_laplace_curvature_factor(laplace, &factor, error));
    *found = factor && zi_working_model_absorb(&self->working, factor, held, solved, l);
    if (!*found)
        return ZIC_OK;
    for (int64_t j = 0; j < p; j++)
        if (!held[j])
            take_residual(self, solved + j * n, self->working.cross + j * n, f + j * m);
    find_group_precision(self, factor, v, solved);
    double *row = ZI_NEW(pool, double, p);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t i = 0; i < m; i++) {
        for (int64_t j = 0; j < p; j++)
            row[j] = f[j * m + i];
        zi_cholesky_solve(p, l, row);
        for (int64_t j = 0; j < p; j++)
            self->u[j * m + i] = row[j];
    }
    zi_copy(self->p, self->n, m * m);
    zi_gemm('N', 'T', m, m, p, -1, self->u, m, f, m, 1, self->p, m);
    return ZIC_OK;
}

/* At an interior maximum the likelihood's score is 0, which is more exact than the working model's
 * version of it. */
static double restricted_score(const correction *self, const component *e, bool reml, double *work)
{
    if (!e->at_limit)
        return reml ? 0 : (trace_with(self, e, self->n) - trace_with(self, e, self->p)) / 2;
    int64_t m = self->chosen.effect_count;
    for (int64_t i = 0; i < m; i++)
        work[i] = self->working.score[self->chosen.effects[i]];
    apply(self, e, 1, work, work + m);
    return (zi_dot(m, work, work + m) - trace_with(self, e, self->p)) / 2;
}

/* Sets G and delta. */
static zic_status take_scoring_step(correction *self, bool reml, zic_error **error)
{
    zi_pool *pool = &self->pool;
    int64_t m = self->chosen.effect_count, count = self->chosen.count;
    double *ep = ZI_NEW_RAW(pool, double, (m * m)), *pep = ZI_NEW_RAW(pool, double, (m * m));
    double *j = self->factor = ZI_NEW(pool, double, (count * count));
    double *scale = self->lone_error = ZI_NEW(pool, double, count);
    double *values = ZI_NEW(pool, double, count);
    double *score = ZI_NEW(pool, double, count), *work = ZI_NEW_RAW(pool, double, 2 * m);
    self->lone_delta = ZI_NEW(pool, double, count);
    self->delta = ZI_NEW(pool, double, count);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t h = 0; h < count; h++) {
        const component *e = &self->chosen.list[h];
        int64_t size = e->term->pattern.size;
        apply(self, e, m, self->p, ep);
        zi_gemm('N', 'N', m, m, size, 1, self->p + e->first * m, m, ep + e->first, m, 0, pep, m);
        for (int64_t k = 0; k < count; k++)
            j[h * count + k] = trace_with(self, &self->chosen.list[k], pep) / 2;
        scale[h] = j[h * count + h] > 0 ? 1 / sqrt(j[h * count + h]) : 0;
        score[h] = restricted_score(self, e, reml, work);
        self->lone_delta[h] = score[h] * scale[h] * scale[h];
    }
    for (int64_t k = 0; k < count * count; k++)
        j[k] *= scale[k / count] * scale[k % count];
    ZI_CHECK(zi_symmetric_eigen(count, j, values, error));
    for (int64_t k = 0; k < count; k++) {
        double *column = j + k * count;
        for (int64_t h = 0; h < count; h++)
            column[h] *= values[k] > singular_share ? scale[h] / sqrt(values[k]) : 0;
        zi_axpy(count, zi_dot(count, column, score), column, self->delta);
    }
    return ZIC_OK;
}

/* Replaces U by the shortest T with R T' = U', where R R' is the fit's working covariance. */
static zic_status to_loadings(correction *self, const zi_covariance *covariance, zic_error **error)
{
    zi_pool *pool = &self->pool;
    int64_t m = self->chosen.effect_count, p = self->working.coefficients, rank = covariance->rank;
    double *rows = ZI_NEW(pool, double, (rank * p)), *t = ZI_NEW(pool, double, (m * rank));
    double *along = ZI_NEW(pool, double, p);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t j = 0; j < p; j++)
        zi_covariance_add_row(covariance, j, 1, rows + j * rank);
    zi_qr qr = zi_qr_new(pool, rank, p, rows, singular_share);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t i = 0; i < m; i++) {
        for (int64_t k = 0; k < qr.rank; k++)
            along[k] = self->u[qr.order[k] * m + i];
        zi_triangular_solve('N', qr.rank, qr.l, qr.rank, along);
        zi_gemm('N', 'T', 1, rank, qr.rank, 1, along, 1, qr.q, rank, 0, t + i, m);
    }
    self->u = t;
    return ZIC_OK;
}

/* matrix += T' (sum weight_h E_h) T. `work` holds two arrays as large as T. */
static void add_slopes(const correction *self, const double *weight, int64_t rank, double *work,
                       double *matrix)
{
    int64_t m = self->chosen.effect_count;
    double *sum = work + m * rank;
    zi_fill(sum, 0, m * rank);
    for (int64_t h = 0; h < self->chosen.count; h++) {
        apply(self, &self->chosen.list[h], rank, self->u, work);
        zi_axpy(m * rank, weight[h], work, sum);
    }
    zi_gemm('T', 'N', rank, rank, m, 1, self->u, m, sum, m, 1, matrix, rank);
}

/* The errors of phi move the covariance by independent matrices D_k, one for each column of G. The
 * spread is the root of sum D_k^2. */
static zic_status find_matrices(correction *self, int64_t rank, double *covariance, double *spread,
                                zic_error **error)
{
    zi_pool *pool = &self->pool;
    double *work = ZI_NEW_RAW(pool, double, 2 * self->chosen.effect_count * rank);
    double *d = ZI_NEW_RAW(pool, double, (rank * rank));
    double *squares = ZI_NEW(pool, double, (rank * rank)), *values = ZI_NEW(pool, double, rank);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    add_slopes(self, self->delta, rank, work, covariance);
    for (int64_t k = 0; k < self->chosen.count; k++) {
        zi_fill(d, 0, rank * rank);
        add_slopes(self, self->factor + k * self->chosen.count, rank, work, d);
        zi_syrk('N', rank, rank, 1, d, rank, squares, rank);
    }
    ZI_CHECK(zi_symmetric_eigen(rank, squares, values, error));
    for (int64_t k = 0; k < rank; k++)
        zi_syrk('N', rank, 1, sqrt(fmax(values[k], 0)), squares + k * rank, rank, spread, rank);
    zi_mirror_lower(rank, spread);
    return ZIC_OK;
}

/* whole += B small B', for B of `rank` by `width`. `work` is as large as B. */
static void add_expanded(int64_t rank, int64_t width, const double *b, const double *small,
                         double *work, double *whole)
{
    zi_gemm('N', 'N', rank, width, width, 1, b, rank, small, width, 0, work, rank);
    zi_gemm('N', 'T', rank, rank, width, 1, work, rank, b, rank, 1, whole, rank);
}

/* The same where the loadings outnumber the chosen effects, within the span B of T's rows. */
static zic_status find_matrices_in_span(correction *self, int64_t rank, double *covariance,
                                        double *spread, zic_error **error)
{
    zi_pool *pool = &self->pool;
    int64_t m = self->chosen.effect_count;
    double *rows = ZI_NEW_RAW(pool, double, (rank * m)), *t = ZI_NEW_RAW(pool, double, (m * m));
    double *small[2] = {ZI_NEW(pool, double, (m * m)), ZI_NEW(pool, double, (m * m))};
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t k = 0; k < rank * m; k++)
        rows[k % m * rank + k / m] = self->u[k];
    zi_qr span = zi_qr_new(pool, rank, m, rows, singular_share);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_gemm('N', 'N', m, span.rank, rank, 1, self->u, m, span.q, rank, 0, t, m);
    self->u = t;
    ZI_CHECK(find_matrices(self, span.rank, small[0], small[1], error));
    add_expanded(rank, span.rank, span.q, small[0], rows, covariance);
    add_expanded(rank, span.rank, span.q, small[1], rows, spread);
    return ZIC_OK;
}

/* The mean of a normal variable given that it is positive. */
static double positive_mean(double mean, double sd)
{
    const double far_tail = -30; /* beyond which the density and the tail both underflow */
    double z = fmax(mean / sd, far_tail);
    return sd * (z + exp(-z * z / 2) / sqrt(2 * M_PI) / zi_normal_tail(-z));
}

/* As zi_small_sample has them. */
typedef struct {
    double *by_effect, *by_hyper, *errors;
    const double **by_field;
} excesses;

/* If a variance is really larger than its estimate by d, the errors of the predicted effects gain
 * d B' E B, where B = N S - 1 and S is the estimated covariance. */
static void add_effect_variances(correction *self, const component *e, double excess, zic_fit *fit,
                                 excesses *found)
{
    int64_t m = self->chosen.effect_count, size = e->term->pattern.size;
    double *b = ZI_NEW(&self->pool, double, (m * size));
    double *eb = ZI_NEW_RAW(&self->pool, double, (m * size));
    if (self->pool.failed)
        return;
    for (int64_t g = 0; g < size; g++) {
        zi_variance_component_covary(e, self->n + (e->first + g) * m + e->first, eb);
        eb[g] -= 1;
        for (int64_t i = 0; i < size; i++)
            b[i * m + e->first + g] = eb[i];
    }
    apply(self, e, size, b, eb);
    for (int64_t i = 0; !e->slope && i < size; i++)
        found->by_effect[self->chosen.effects[e->first + i]] +=
            excess * zi_dot(m, b + i * m, eb + i * m);
    double *matrix = e->slope ? ZI_NEW(&fit->pool, double, (size * size)) : NULL;
    if (matrix)
        zi_gemm('T', 'N', size, size, m, excess, b, m, eb, m, 0, matrix, size);
    found->by_field[e->index] = matrix;
}

static double group_variance(correction *self, const component *e)
{
    int64_t size = e->term->pattern.size;
    double *unit = ZI_NEW(&self->pool, double, 2 * size);
    if (unit == NULL)
        return 0;
    unit[e->hyper->row] = 1;
    zi_variance_component_covary(e, unit, unit + size);
    return unit[size + e->hyper->row];
}

/* How much larger a variance may plausibly be, which is above 0 also where the estimate is 0. */
static double plausible_excess(double estimate, double delta, double error)
{
    return fmax(positive_mean(estimate + delta, error) - estimate, 0);
}

static void find_excesses(correction *self, zic_fit *fit, excesses *found)
{
    int64_t count = self->chosen.count;
    for (int64_t h = 0; h < count; h++) {
        const component *e = &self->chosen.list[h];
        double error = 0, excess = 0;
        for (int64_t k = 0; k < count; k++)
            error = hypot(error, self->factor[k * count + h]);
        if (e->slope && !zi_component_is_variance(e)) {
            found->by_hyper[e->place] = self->delta[h];
            found->errors[e->place] = error;
        }
        if (!zi_component_is_variance(e) || !(error > 0))
            continue;
        if (e->slope) {
            double estimate = exp(2 * fit->latent->hyper[e->place]);
            /* A field's variance trades off against its range, which changes few predictions. */
            excess = plausible_excess(estimate, self->lone_delta[h], self->lone_error[h]);
            found->by_hyper[e->place] = excess;
            found->errors[e->place] = self->lone_error[h];
        } else {
            double unit = e->hyper->scale * e->hyper->scale;
            double estimate = group_variance(self, e);
            excess = plausible_excess(estimate, self->delta[h], error);
            found->by_hyper[e->place] = excess / unit;
            /* The relative error is that of the variance of the groups' own estimates, 1 / N. */
            double precision =
                trace_with(self, e, self->n) / (double)e->term->pattern.size * e->term->block;
            found->errors[e->place] = (estimate + excess) * error * precision / unit;
        }
        add_effect_variances(self, e, excess, fit, found);
    }
}

static zic_status correct(correction *self, zic_fit *fit, const zi_marginal_maximum *maximum,
                          zic_error **error)
{
    int64_t rank = fit->covariance.rank;
    bool found = false;
    zi_working_model_init(&self->working, &self->pool, self->laplace);
    ZI_CHECK(ZI_POOL_STATUS(&self->pool, error));
    ZI_CHECK(zi_working_model_update(&self->working, self->laplace, error));
    ZI_CHECK(project(self, &found, error));
    if (!found ||
        !isfinite(zi_largest(self->chosen.effect_count * self->chosen.effect_count, self->p)))
        return ZIC_OK;
    ZI_CHECK(take_scoring_step(self, maximum->plan.reml, error));
    ZI_CHECK(to_loadings(self, &maximum->inference.covariance, error));
    double *covariance = ZI_NEW(&fit->pool, double, (rank * rank));
    double *spread = ZI_NEW(&fit->pool, double, (rank * rank));
    const zi_terms *terms = &fit->latent->terms;
    excesses more = {ZI_NEW(&fit->pool, double, terms->size),
                     ZI_NEW(&fit->pool, double, terms->hyper_count),
                     ZI_NEW(&fit->pool, double, terms->hyper_count),
                     ZI_NEW(&fit->pool, const double *, terms->count)};
    ZI_CHECK(ZI_POOL_STATUS(&fit->pool, error));
    for (int64_t k = 0; k < rank; k++)
        covariance[k * rank + k] = 1;
    ZI_CHECK((rank > self->chosen.effect_count ? find_matrices_in_span : find_matrices)(
        self, rank, covariance, spread, error));
    find_excesses(self, fit, &more);
    zi_fit_set_small_sample(fit, &(zi_small_sample){covariance, spread, INFINITY, more.by_effect,
                                                    more.by_hyper, more.errors, more.by_field});
    zi_fit_add_note(fit, ZIC_NOTE_ERRORS,
                    "As the %s are few, intervals and p-values use REML's variances and t "
                    "distributions with Satterthwaite's degrees of freedom.",
                    self->chosen.list[0].slope ? "times or places" : "groups");
    return ZIC_OK;
}

zic_status zi_fit_allow_for_few_groups(zic_fit *fit, const zi_marginal_maximum *maximum,
                                       zic_error **error)
{
    if (fit->spec.estimator == ZI_ESTIMATOR_STATED && fit->spec.penalty == 0)
        return ZIC_OK;
    correction self = {.laplace = maximum->laplace};
    zic_status status =
        zi_variance_components_choose(&self.chosen, &self.pool, fit, self.laplace->latent->terms,
                                      self.laplace->precisions.q, maximum->confounded, error);
    if (status == ZIC_OK && self.chosen.count > 0 && fit->covariance.rank > 0 &&
        fit->outcome != ZIC_OUTCOME_NOT_CONVERGED)
        status = correct(&self, fit, maximum, error);
    status = status == ZIC_OK ? ZI_POOL_STATUS(&self.pool, error) : status;
    zi_pool_free(&self.pool);
    return status;
}
