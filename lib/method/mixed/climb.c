#include "method/mixed/climb.h"

#include "likelihood/penalty.h"
#include "linalg/dense.h"
#include "method/mixed/probed_information.h"
#include "optimise/newton.h"
#include "terms/field.h"

/* The start need only be near: a few steps under a penalty of this strength, which keeps it from a
 * limit of the simpler model that would be slow to return from. */
static const double starting_penalty = 4;
static const zi_newton_options starting_search = {.rough_gain = 0.5, .most_iterations = 30};

/* An exact information costs a gradient for each coordinate, so its search stops early: a last step
 * of this size leaves an error of about its square. */
static const zi_newton_options last_search = {.step_tolerance = 1e-3, .most_iterations = 60};

/* Near a singular covariance, rounding in the value can hide a gain of this size. A value with an
 * error of its own hides this share of that. */
static const double hidden_gain = 1e-7, hidden_share = 0.1;

zic_status zi_marginal_start(const zi_latent *latent, zi_team *team, double *x, zic_error **error)
{
    zic_status status;
    const zi_blocked_rows *model = latent->model;
    zi_pass pass;
    zi_search search;
    zi_penalty penalty;
    ZI_TRY(zi_pass_init(&pass, model, team, error));
    zi_problem problem = zi_pass_problem(&pass);
    zi_search_init(&search, &pass.pool, model->basis.size, model->pattern);
    zi_penalty_init(&penalty, &pass.pool, &problem, starting_penalty);
    ZI_TRY(ZI_POOL_STATUS(&pass.pool, error));
    zi_objective objective = zi_penalty_objective(&penalty);
    zi_problem_start(&problem, search.x);
    ZI_TRY(zi_newton(&search, &objective, starting_search, error));
    zi_copy(x, search.x, search.size);
    for (int64_t h = 0; h < latent->terms->hyper_count; h++)
        x[search.size + h] = latent->terms->hypers[h].start;
out:
    zi_pass_free(&pass);
    return status;
}

/* With more coordinates than this, the gradient is differenced only where the rough information
 * proves to need it. */
enum {
    MOST_DIFFERENCES = 200
};

/* An exact gradient allows short steps. Where the value has an error, as under expectation
 * propagation, the gradient is known only to about 1e-4 standard errors. */
static const zi_spacing fine = {2e-4, 1e-4, 1e-3}, coarse = {0.03, 0.01, 0.1};

/* A field over points that nearly coincide has a precision near to singular, whose rounding would
 * move an error by 2% at the fine spacing. */
static const zi_spacing over_points = {2e-3, 1e-3, 1e-3};

/* A direction of less curvature leads to a limit. The gradient along it is tiny, and takes a step
 * of the second length to change measurably. */
static const double weak_curvature = 1e-4, weak_step = 1e-2;

/* An objective whose information is found from differences of the gradient. They are taken along
 * the rough information's eigenvectors, so that a flat direction stays flat to full accuracy. */
typedef struct {
    const zi_objective *inner;
    zi_spacing spacing;
    int64_t count, *chosen; /* the coordinates where the rough information is not exact */
    /* At `centre`: the rough information's eigenvectors and values, and in that basis the exact
     * information less the rough. */
    double *centre, *vectors, *values, *hessian_correction;
    bool has_centre;
    double *x, *work[2];
    zi_derivatives moved;
} differences;

/* Fills column k of the first work array with the information times eigenvector k. */
static zic_status difference(differences *self, const double *x, const double *gradient, int64_t k,
                             zic_error **error)
{
    int64_t m = self->count;
    double step =
        fmin(self->spacing.step / sqrt(fabs(self->values[k])), self->spacing.longest_step);
    step = fabs(self->values[k]) < weak_curvature ? weak_step : step;
    zi_copy(self->x, x, self->inner->size);
    for (int64_t j = 0; j < m; j++)
        self->x[self->chosen[j]] += step * self->vectors[k * m + j];
    ZI_CHECK(self->inner->evaluate(self->inner->context, self->x, ZI_WANT_GRADIENT, &self->moved,
                                   error));
    for (int64_t j = 0; j < m; j++)
        self->work[0][k * m + j] =
            isfinite(self->moved.value)
                ? (gradient[self->chosen[j]] - self->moved.gradient[self->chosen[j]]) / step
                : NAN;
    return ZIC_OK;
}

static zic_status find_hessian_correction(differences *self, const double *x,
                                          const zi_derivatives *at, zic_error **error)
{
    int64_t n = self->inner->size, m = self->count;
    for (int64_t j = 0; j < m; j++)
        for (int64_t i = 0; i < m; i++)
            self->vectors[j * m + i] =
                at->information.values[self->chosen[j] * n + self->chosen[i]];
    ZI_CHECK(zi_symmetric_eigen(m, self->vectors, self->values, error));
    for (int64_t k = 0; k < m && !zi_objective_is_halted(self->inner); k++)
        ZI_CHECK(difference(self, x, at->gradient, k, error));
    if (zi_objective_is_halted(self->inner))
        return ZIC_OK;
    zi_gemm('T', 'N', m, m, m, 0.5, self->vectors, m, self->work[0], m, 0, self->work[1], m);
    for (int64_t j = 0; j < m; j++)
        for (int64_t i = 0; i <= j; i++) {
            /* Each pair has two estimates. Only a weak direction's own gradient has the digits. */
            double ij = self->work[1][j * m + i], ji = self->work[1][i * m + j];
            double both = fabs(self->values[i]) < weak_curvature ? 2 * ij : ij + ji;
            self->hessian_correction[j * m + i] = self->hessian_correction[i * m + j] =
                both - (i == j ? self->values[j] : 0);
        }
    zi_copy(self->centre, x, n);
    self->has_centre = isfinite(zi_largest(m * m, self->hessian_correction));
    return ZIC_OK;
}

/* In standard errors, so that a long step towards a limit can still be near. */
static bool is_near_centre(const differences *self, const double *x)
{
    int64_t m = self->count;
    double distance = 0;
    for (int64_t k = 0; self->has_centre && k < m; k++) {
        double along = 0;
        for (int64_t j = 0; j < m; j++)
            along +=
                self->vectors[k * m + j] * (x[self->chosen[j]] - self->centre[self->chosen[j]]);
        distance +=
            along * along * (fabs(self->values[k]) + fabs(self->hessian_correction[k * m + k]));
    }
    return self->has_centre && distance < self->spacing.reach * self->spacing.reach;
}

/* Adds V S C S V', where V are the eigenvectors and C the correction. S is 1 but in weak
 * directions, where the likelihood decays exponentially: there it is the factor by which the rough
 * information has fallen since the centre, so that the correction does not outlast the curvature.
 */
static void add_hessian_correction(const differences *self, double *information)
{
    int64_t n = self->inner->size, m = self->count;
    double *scaled = self->work[0], *product = self->work[1];
    for (int64_t j = 0; j < m; j++)
        for (int64_t i = 0; i < m; i++)
            scaled[j * m + i] = information[self->chosen[j] * n + self->chosen[i]];
    zi_gemm('N', 'N', m, m, m, 1, scaled, m, self->vectors, m, 0, product, m);
    for (int64_t k = 0; k < m; k++) {
        double ratio = fabs(zi_dot(m, self->vectors + k * m, product + k * m) / self->values[k]);
        double kept = fabs(self->values[k]) < weak_curvature ? fmin(ratio, 1) : 1;
        for (int64_t j = 0; j < m; j++)
            scaled[k * m + j] = kept * self->vectors[k * m + j];
    }
    zi_gemm('N', 'N', m, m, m, 1, scaled, m, self->hessian_correction, m, 0, product, m);
    for (int64_t j = 0; j < m; j++)
        for (int64_t k = 0; k < m; k++)
            for (int64_t i = 0; i < m; i++)
                information[self->chosen[j] * n + self->chosen[i]] +=
                    product[k * m + i] * scaled[k * m + j];
}

static zic_status evaluate_with_differences(void *context, const double *x, int want,
                                            zi_derivatives *result, zic_error **error)
{
    differences *self = context;
    int64_t n = self->inner->size;
    ZI_CHECK(self->inner->evaluate(self->inner->context, x, want, result, error));
    if (want < ZI_WANT_INFORMATION || !isfinite(result->value) ||
        !isfinite(zi_largest(n * n, result->information.values)))
        return ZIC_OK;
    if (!is_near_centre(self, x))
        ZI_CHECK(find_hessian_correction(self, x, result, error));
    if (!zi_objective_is_halted(self->inner))
        add_hessian_correction(self, result->information.values);
    return ZIC_OK;
}

/* A side of a hurdle that no effect enters is a model of fixed effects, whose rough information
 * is exact unless the groups have weights. */
static void choose_coordinates(differences *self, const zi_latent *latent)
{
    const zi_blocked_rows *model = latent->model;
    bool hurdle = model->kernel.law.zeros == ZIC_ZEROS_HURDLE && !latent->group_weight_by_slot;
    const zi_standardised_part *zero = &model->basis.parts[ZI_ZERO];
    for (int64_t j = 0; j < self->inner->size; j++) {
        bool in_zero = j >= zero->first && j < zero->first + zero->width;
        bool reached = in_zero ? latent->enters[ZI_ZERO]
                               : latent->enters[ZI_COUNT] || latent->enters[ZI_DISPERSION];
        if ((!hurdle || reached || j >= model->basis.size) &&
            !(self->inner->frozen && self->inner->frozen[j]))
            self->chosen[self->count++] = j;
    }
}

/* The caller checks the pool. */
static zi_objective differenced_objective(differences *self, zi_pool *pool)
{
    int64_t n = self->inner->size, m = self->count;
    if (m > MOST_DIFFERENCES)
        return zi_probed_objective(pool, self->inner, m, self->chosen, self->spacing);
    double **vectors[] = {&self->values, &self->x, &self->centre, &self->moved.gradient};
    double **matrices[] = {&self->vectors, &self->hessian_correction, &self->work[0],
                           &self->work[1]};
    for (int64_t k = 0; k < ZI_LENGTH(vectors); k++)
        *vectors[k] = ZI_NEW(pool, double, n);
    for (int64_t k = 0; k < ZI_LENGTH(matrices); k++)
        *matrices[k] = ZI_NEW(pool, double, (m * m));
    zi_objective exact = *self->inner;
    exact.information_cost = 1 + (double)m;
    exact.context = self;
    exact.evaluate = evaluate_with_differences;
    return exact;
}

/* The more rows, the less the information changes over one standard error, and the sooner the
 * approach may stop. Few rows are cheap, and go nearly all the way. */
static double approach_gain(const zi_objective *objective, int64_t rows)
{
    const double gain_per_row = 1e-9, most_gain = 2e-5, few_rows = 10000, further = 1e-3;
    if (objective->value_error > 0)
        return most_gain;
    return fmin(gain_per_row * (double)rows, most_gain) * ((double)rows < few_rows ? further : 1);
}

static zi_spacing choose_spacing(const zi_objective *objective, const zi_terms *terms)
{
    if (objective->value_error > 0)
        return coarse;
    for (const zi_term *term = terms->terms; term < terms->terms + terms->count; term++) {
        const zi_field_kind *field = zi_product_space(term)->stated->field;
        if (field && field->over_points)
            return over_points;
    }
    return fine;
}

zic_status zi_marginal_climb(zi_search *search, const zi_objective *objective,
                             const zi_latent *latent, zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    int64_t n = search->size;
    differences self = {.inner = objective,
                        .spacing = choose_spacing(objective, latent->terms),
                        .chosen = ZI_NEW(&pool, int64_t, n)};
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    choose_coordinates(&self, latent);
    /* The secants go near enough for one exact information to serve to the top, which a gain g puts
     * sqrt(2 g) standard errors away. Their own g is rough, so twice that is allowed. */
    double gain = approach_gain(objective, latent->model->rows);
    self.spacing.reach = fmax(self.spacing.reach, 2 * sqrt(2 * gain));
    ZI_TRY(zi_secant_climb(search, objective, gain, error));
    if (zi_objective_is_halted(objective))
        goto out;
    zi_objective exact = differenced_objective(&self, &pool);
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    ZI_TRY(zi_newton(search, &exact, last_search, error));
    if (!search->converged && !zi_search_is_spent(search) && search->at.value > -INFINITY &&
        !zi_objective_is_halted(objective))
        search->converged =
            zi_trust_step_solve(&search->step, search->at.gradient, &search->at.information, 1) &&
            search->step.gain < fmax(hidden_gain, hidden_share * objective->value_error);
out:
    zi_pool_free(&pool);
    return status;
}
