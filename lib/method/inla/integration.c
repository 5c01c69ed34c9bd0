#include "method/inla/integration.h"

#include "linalg/dense.h"
#include "method/mixed/climb.h"

#include <zicount/inla.h>

enum {
    MOST_CENTRINGS = 6,
    ROW_WORK = 20 /* sparse multiplications that take as long as one row */
};

/* Working coordinates are of order 1, so no direction is laid out much wider than that. */
static const double least_information = 0.25;

/* The work of a point, in sparse multiplications, that each size of grid is allowed by default. */
static const double affordable[] = {INFINITY, 1e8, 1e7, 2e6, 1e6};

/* The mode only centres the layout, so its search ends at this gain in the log density. Its
 * curvature is a difference over this many conditional standard deviations. */
static const double mode_tolerance = 1e-3, difference_step = 0.1;
/* Axes are probed where a normal has fallen by 1.4, near the points of a composite design. A probe
 * that fails counts as a steep fall, and two falls are taken to sum to between these. */
static const double probe = 1.7, failed_fall = 10, least_fall = 1, most_fall = 40;
/* A rule of which one point has more than this share has not resolved the density. */
static const double most_share = 0.85;

/* How many times more a grid may cost where it is known to be needed. */
static const double refinement_allowance = 10;
/* The operations of a large factorisation, in dense blocks, that take as long as a sparse one. */
static const double dense_speed = 10;

static double work_of_point(const zi_laplace *laplace)
{
    return zi_factor_cost(laplace->factor) * zi_pattern_entries(&laplace->pattern) +
           ROW_WORK * (double)laplace->latent->model->rows;
}

static bool affords_grid(const zi_laplace *laplace, int64_t dimensions)
{
    return dimensions < ZI_LENGTH(affordable) && work_of_point(laplace) < affordable[dimensions];
}

bool zi_inla_affords_refinement(const zi_inla *inla)
{
    const zi_laplace *laplace = inla->conditional.laplace;
    double work = work_of_point(laplace) + zi_factor_operations(laplace->factor) / dense_speed;
    return inla->outer_count < ZI_LENGTH(affordable) &&
           work < refinement_allowance * affordable[inla->outer_count];
}

/* A lone dispersion or shape has a long tail towards the simpler family. So have the coefficients
 * of an inflation, of which the intercept stands for all unless a grid can afford the rest. */
static zic_status choose_outer(zi_inla *self, const zi_laplace *laplace, int32_t integration,
                               bool refining, bool *outer, zic_error **error)
{
    const zi_blocked_rows *model = laplace->latent->model;
    const zi_standardised_part *parts = model->basis.parts;
    int64_t count = 0;
    for (int c = ZI_DISPERSION; c < ZI_PREDICTORS; c++)
        if (parts[c].width == 1)
            outer[parts[c].first] = !model->basis.aliased[parts[c].first];
    for (int64_t j = 0; j < laplace->size; j++)
        count += outer[j] |= j >= model->basis.size;
    ZI_REQUIRE(integration != ZIC_INTEGRATION_GRID || count <= ZI_MOST_GRID_DIMENSIONS,
               "a grid serves up to %d hyperparameters, but the model has %lld; choose the "
               "composite design",
               ZI_MOST_GRID_DIMENSIONS, (long long)count);
    self->on_grid = count == 0 || refining || integration == ZIC_INTEGRATION_GRID ||
                    (integration == ZIC_INTEGRATION_AUTO && affords_grid(laplace, count));
    const zi_standardised_part *zero = &parts[ZI_ZERO];
    int64_t taken =
        zero->has_intercept && (!self->on_grid || refining || affords_grid(laplace, count + 1));
    if (self->on_grid && affords_grid(laplace, count + zero->width))
        taken = zero->width;
    for (int64_t j = zero->first;
         model->kernel.law.zeros == ZIC_ZEROS_INFLATED && j < zero->first + taken; j++)
        count += outer[j] = !model->basis.aliased[j];
    self->follows_zeros = zero->width == 0 || (self->on_grid && taken == zero->width);
    self->outer_count = count;
    return ZIC_OK;
}

/* The rough information is good enough among the inner coordinates. The outer ones' columns are
 * differences of the gradient. */
static zic_status find_mode(zi_search *search, zi_laplace *laplace, const zi_prior *prior,
                            const bool *outer, zic_error **error)
{
    int64_t n = search->size;
    zi_penalised posterior = zi_prior_penalise(prior, zi_laplace_objective(laplace));
    zi_objective objective = zi_penalised_objective(&posterior);
    laplace->clip_negative_curvature =
        laplace->latent->model->kernel.law.zeros == ZIC_ZEROS_INFLATED;
    ZI_CHECK(zi_marginal_start(laplace->latent, laplace->team, search->x, error));
    ZI_CHECK(zi_secant_climb(search, &objective, mode_tolerance, error));
    double *information = search->at.information.values;
    ZI_CHECK(
        zi_search_evaluate(search, &objective, search->x, ZI_WANT_INFORMATION, &search->at, error));
    if (!isfinite(search->at.value + zi_largest(n * n, information)))
        return ZI_FAIL(error, ZIC_ERROR_NUMERIC,
                       "the posterior density overflows at the starting point; is an offset "
                       "missing its log()?");
    for (int64_t j = 0; j < n; j++) {
        if (!outer[j])
            continue;
        double step = difference_step / sqrt(fmax(information[j * n + j], 1));
        zi_copy(search->trial_x, search->x, n);
        search->trial_x[j] += step;
        ZI_CHECK(zi_search_evaluate(search, &objective, search->trial_x, ZI_WANT_GRADIENT,
                                    &search->trial, error));
        for (int64_t i = 0; i < n && isfinite(search->trial.value); i++) {
            double change = (search->at.gradient[i] - search->trial.gradient[i]) / step;
            change = outer[i] && i < j ? (change + information[j * n + i]) / 2 : change;
            information[j * n + i] = information[i * n + j] = change;
        }
    }
    return ZIC_OK;
}

/* With S the inverse of the information, and V D V' its outer block, the layout is the outer
 * columns of S times V D^-1/2. */
static zic_status lay_out(zi_inla *self, zi_pool *pool, const bool *outer, double *information,
                          zic_error **error)
{
    int64_t n = self->conditional.size, d = self->outer_count;
    double *values = ZI_NEW(pool, double, n), *rows = ZI_NEW(pool, double, d *n);
    double *columns = ZI_NEW(pool, double, n *d), *block = ZI_NEW(pool, double, d *d);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_hold_coordinates(n, self->conditional.laplace->latent->frozen, information, NULL);
    ZI_CHECK(zi_symmetric_eigen(n, information, values, error));
    for (int64_t k = 0; k < n; k++)
        for (int64_t j = 0, taken = 0; j < n; j++) {
            information[k * n + j] /= sqrt(fmax(values[k], least_information));
            if (outer[j])
                rows[k * d + taken++] = information[k * n + j];
        }
    zi_gemm('N', 'T', n, d, n, 1, information, n, rows, d, 0, columns, n);
    zi_syrk('N', d, n, 1, rows, d, block, d);
    ZI_CHECK(zi_symmetric_eigen(d, block, values, error));
    for (int64_t k = 0; k < d; k++) {
        self->log_volume += log(values[k]) / 2;
        /* An eigenvector's sign depends on rounding, and the order of the points must not. */
        double sum = 0;
        for (int64_t j = 0; j < d; j++)
            sum += pow(block[k * d + j], 3);
        double length = copysign(sqrt(values[k]), sum);
        for (int64_t j = 0; j < d; j++)
            zi_axpy(n, block[k * d + j] / length, columns + j * n, self->layout + k * n);
    }
    return ZIC_OK;
}

zic_status zi_inla_init(zi_inla *inla, zi_pool *pool, zi_laplace *laplace, const zi_prior *prior,
                        int32_t integration, bool refining, zic_error **error)
{
    int64_t n = laplace->size;
    zi_search search;
    zi_search_init(&search, pool, n, NULL);
    *inla = (zi_inla){.start = ZI_NEW(pool, double, n),
                      .last_z = ZI_NEW(pool, double, n),
                      .last_mode = search.x,
                      .reference = NAN};
    bool *outer = ZI_NEW(pool, bool, n);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    ZI_CHECK(choose_outer(inla, laplace, integration, refining, outer, error));
    inla->layout = ZI_NEW(pool, double, n * inla->outer_count);
    ZI_CHECK(zi_inla_conditional_init(&inla->conditional, pool, laplace, prior, outer, error));
    ZI_CHECK(find_mode(&search, laplace, prior, outer, error));
    ZI_CHECK(zi_inla_conditional_choose_clipping(&inla->conditional, search.x, error));
    inla->converged = search.converged;
    inla->iterations = search.iterations;
    return inla->outer_count > 0 ? lay_out(inla, pool, outer, search.at.information.values, error)
                                 : ZIC_OK;
}

zic_status zi_inla_move(zi_inla *inla, const double *z, zic_error **error)
{
    int64_t n = inla->conditional.size;
    zi_copy(inla->start, inla->last_mode, n);
    for (int64_t k = 0; k < inla->outer_count; k++)
        zi_axpy(n, z[k] - inla->last_z[k], inla->layout + k * n, inla->start);
    ZI_CHECK(zi_inla_conditional_move(&inla->conditional, inla->start, error));
    if (isfinite(inla->conditional.log_density)) {
        zi_copy(inla->last_z, z, inla->outer_count);
        zi_copy(inla->last_mode, inla->conditional.mode, n);
    }
    return ZIC_OK;
}

zic_status zi_inla_add(zi_inla *inla, double log_volume, zic_error **error)
{
    double log_mass = inla->conditional.log_density + log_volume;
    if (!isfinite(log_mass)) {
        inla->failures++;
        return ZIC_OK;
    }
    if (inla->points++ == 0)
        inla->reference = log_mass;
    double weight = exp(log_mass - inla->reference);
    inla->total += weight;
    inla->heaviest = fmax(inla->heaviest, weight);
    return inla->visit(inla->context, &inla->conditional, weight, error);
}

/* Sets the scales, and `shift` to the top, of a parabola through three points on each axis. */
static zic_status probe_axes(zi_inla *self, double *z, double *shift, zic_error **error)
{

    ZI_CHECK(zi_inla_move(self, z, error));
    double top = self->conditional.log_density;
    zi_fill(shift, 0, self->outer_count);
    for (int64_t k = 0; k < self->outer_count && isfinite(top); k++) {
        double fall[2];
        for (int side = 0; side < 2; side++) {
            z[k] = side ? probe : -probe;
            ZI_CHECK(zi_inla_move(self, z, error));
            fall[side] = isfinite(self->conditional.log_density)
                             ? top - self->conditional.log_density
                             : failed_fall;
        }
        z[k] = 0;
        double both = fmax(fall[0] + fall[1], least_fall);
        self->scales[k] = probe / sqrt(fmin(both, most_fall));
        shift[k] = probe * (fall[0] - fall[1]) / (2 * both);
    }
    return ZIC_OK;
}

/* z = 0 is at first the mode of the plain approximation, jointly with the inner coordinates. Many
 * coefficients or many rows can put the top of the points' density far from there. */
static zic_status find_centre(zi_inla *self, zi_pool *pool, zic_error **error)
{
    int64_t d = self->outer_count;
    double *z = ZI_NEW(pool, double, d), *shift = ZI_NEW(pool, double, d);
    self->scales = ZI_NEW(pool, double, d);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    bool near = d == 0;
    for (int round = 0; round < MOST_CENTRINGS && !near; round++) {
        ZI_CHECK(probe_axes(self, z, shift, error));
        zi_axpy(d, -1, shift, self->last_z);
        near = zi_largest(d, shift) < 1;
    }
    self->converged = self->converged && near;
    return ZIC_OK;
}

zic_status zi_inla_integrate(zi_inla *inla, zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    zi_team_set_stage(inla->conditional.laplace->team, "integrating over the hyperparameters");
    ZI_TRY(find_centre(inla, &pool, error));
    ZI_TRY((inla->on_grid ? zi_inla_sum_grid : zi_inla_sum_composite)(inla, &pool, error));
    if (inla->outer_count > 0 && inla->heaviest > most_share * inla->total)
        inla->converged = false;
    inla->log_marginal = inla->reference + log(inla->total) + inla->log_volume;
out:
    zi_pool_free(&pool);
    return status;
}
