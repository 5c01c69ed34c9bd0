/* The normal approximation from which the sampler starts. It need not be good: warm-up mends it. */
#include "likelihood/problem.h"
#include "linalg/dense.h"
#include "method/mixed/climb.h"
#include "method/nuts/target.h"
#include "optimise/newton.h"

/* Working coordinates are of order 1, so no direction starts much wider than that. */
static const double least_information = 0.25;
/* A working coordinate with a smaller standard deviation changes the rows' quadratic very little.
 */
static const double settled_sd = 0.1;
/* How far from the mode that quadratic is taken, in standard deviations: as far as draws go. */
static const double expansion_reach = 3;
/* Of zi_warp. They make each scale's two arms about as wide; the dispersion is the better known. */
static const double field_bend = 4.5, dispersion_bend = 7;

/* root = L'^-1, for L L' the information plus as little of the identity as makes it positive. */
static void invert_information(zi_nuts_target *self, const double *information, double *work)
{
    int64_t n = self->prior->size;
    bool usable = isfinite(zi_largest(n * n, information));
    double ridge = least_information;
    do {
        for (int64_t k = 0; k < n * n; k++)
            work[k] = (usable ? information[k] : 0) + (k % (n + 1) == 0 ? ridge : 0);
        ridge *= 4;
    } while (!zi_cholesky(n, work));
    zi_triangular_invert(n, work, n);
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; i <= j; i++)
            self->root[j * n + i] = work[i * n + j];
}

static zic_status require_finite(double value, zic_error **error)
{
    if (!isfinite(value))
        return ZI_FAIL(error, ZIC_ERROR_NUMERIC,
                       "the posterior density overflows at the starting point; is an offset "
                       "missing its log()?");
    return ZIC_OK;
}

static zic_status climb_fixed(zi_nuts_target *self, zi_search *search, zi_team *team,
                              zic_error **error)
{
    zic_status status;
    zi_pass pass;
    ZI_TRY(zi_pass_init(&pass, self->model, team, error));
    zi_problem problem = zi_pass_problem(&pass);
    zi_problem_start(&problem, search->x);
    zi_penalised posterior = zi_prior_penalise(self->prior, zi_pass_objective(&pass));
    zi_objective objective = zi_penalised_objective(&posterior);
    ZI_TRY(zi_newton(search, &objective, (zi_newton_options){0}, error));
    ZI_TRY(require_finite(search->at.value, error));
out:
    zi_pass_free(&pass);
    return status;
}

static zic_status expand_at(zi_nuts_target *self, zi_pool *pool, zi_laplace *laplace,
                            const double *x, int64_t most_updates, zic_error **error)
{
    zi_derivatives at = {0};
    ZI_CHECK(zi_laplace_evaluate(laplace, x, ZI_WANT_VALUE, &at, error));
    ZI_CHECK(require_finite(at.value, error));
    return zi_reparameterisation_init(&self->reparameterisation, pool, laplace, x, most_updates,
                                      error);
}

/* Given the other coordinates, and at most 1. */
static double conditional_sd(const zi_search *search, int64_t j)
{
    return 1 / sqrt(fmax(search->at.information.values[j * (search->size + 1)], 1));
}

/* The rows' quadratic matters most where the prior holds the effects least, so it is taken there:
 * at larger standard deviations, shorter ranges and a larger theta than the mode's. */
static zic_status expand_where_free(zi_nuts_target *self, zi_pool *pool, zi_laplace *laplace,
                                    const zi_search *search, zic_error **error)
{
    const zi_standardisation *basis = &self->model->basis;
    const zi_standardised_part *part = &basis->parts[ZI_DISPERSION];
    bool follows = part->width == 1 && !basis->aliased[part->first] &&
                   conditional_sd(search, part->first) > settled_sd;
    bool moved = follows;
    double *x = search->trial_x;
    zi_copy(x, search->x, search->size);
    if (follows)
        x[part->first] += expansion_reach * conditional_sd(search, part->first);
    for (int64_t j = basis->size; j < search->size; j++) {
        int role = self->latent->terms->hypers[j - basis->size].role;
        double sd = conditional_sd(search, j);
        if (sd <= settled_sd || (role != ZI_HYPER_SD && role != ZI_HYPER_RANGE))
            continue;
        x[j] += (role == ZI_HYPER_SD ? sd : -sd) * expansion_reach;
        moved = true;
    }
    zi_derivatives at = {-INFINITY};
    if (moved)
        ZI_CHECK(zi_laplace_evaluate(laplace, x, ZI_WANT_VALUE, &at, error));
    if (!isfinite(at.value))
        return ZIC_OK;
    ZI_CHECK(expand_at(self, pool, laplace, x, self->reparameterisation.ldl.updates, error));
    return follows ? zi_reparameterisation_follow(&self->reparameterisation, pool, laplace,
                                                  part->first, error)
                   : ZIC_OK;
}

/* Warps what is uncertain among the fields' scales and, if there is any such, the dispersion. */
static void choose_warps(zi_nuts_target *self, const zi_search *search)
{
    const zi_terms *terms = self->latent->terms;
    const zi_reparameterisation *effects = &self->reparameterisation;
    bool any = false;
    for (int64_t t = 0; t < terms->count; t++)
        for (int64_t h = 0; terms->terms[t].kind->field && h < terms->terms[t].hyper_count; h++) {
            int64_t j = effects->first_hyper + terms->first_hyper[t] + h;
            int role = terms->terms[t].hypers[h].role;
            if (conditional_sd(search, j) <= settled_sd ||
                (role != ZI_HYPER_SD && role != ZI_HYPER_RANGE))
                continue;
            self->warps[j] = (zi_warp){search->x[j], role == ZI_HYPER_SD ? 1 : -1, field_bend};
            any = true;
        }
    if (!any || effects->elasticity == NULL)
        return;
    /* Where the rows' curvature grows with the coordinate, their noise falls. */
    double growth = 0;
    for (int32_t i = 0; i < effects->ldl.size; i++)
        growth += effects->elasticity[i];
    if (growth != 0)
        self->warps[effects->dispersion] =
            (zi_warp){search->x[effects->dispersion], copysign(0.5, -growth), dispersion_bend};
}

/* Moves the normal approximation to the warped coordinates. */
static void warp_approximation(zi_nuts_target *self)
{
    int64_t n = self->prior->size;
    for (int64_t i = 0; i < n; i++) {
        if (self->warps[i].power == 0)
            continue;
        double slope = zi_warp_at(self->warps[i], 0).slope;
        self->mode[i] = 0;
        for (int64_t j = 0; j < n; j++)
            self->root[j * n + i] /= slope;
    }
}

static zic_status climb_latent(zi_nuts_target *self, zi_pool *pool, zi_search *search,
                               int64_t most_updates, zi_team *team, zic_error **error)
{
    zic_status status;
    zi_laplace laplace;
    ZI_CHECK(zi_folding_init(&self->folding, pool, self->latent, error));
    ZI_CHECK(zi_marginal_start(self->latent, team, search->x, error));
    ZI_TRY(zi_laplace_init(&laplace, self->latent, team, error));
    /* The reparameterisation needs Q + H to be positive for every Q. */
    laplace.clip_negative_curvature = true;
    zi_penalised posterior = zi_prior_penalise(self->prior, zi_laplace_objective(&laplace));
    zi_objective objective = zi_penalised_objective(&posterior);
    ZI_TRY(zi_marginal_climb(search, &objective, self->latent, error));
    ZI_TRY(expand_at(self, pool, &laplace, search->x, most_updates, error));
    if (self->reparameterisation.expansion == NULL)
        ZI_TRY(expand_where_free(self, pool, &laplace, search, error));
    choose_warps(self, search);
out:
    zi_laplace_free(&laplace);
    return status;
}

static bool has_weights(const zi_blocked_rows *model)
{
    for (int64_t b = 0; b < model->block_count; b++)
        for (int i = 0; i < model->blocks[b].count; i++)
            if (zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT)[i] != 1)
                return true;
    return false;
}

zic_status zi_nuts_target_init(zi_nuts_target *target, zi_pool *pool, const zi_blocked_rows *model,
                               const zi_latent *latent, const zi_prior *prior, int64_t most_updates,
                               zi_team *team, zic_error **error)
{
    zic_status status;
    zi_pool scratch = {0};
    zi_search search;
    int64_t n = prior->size;
    *target = (zi_nuts_target){.model = model,
                               .latent = latent,
                               .prior = prior,
                               .effect_count = latent ? latent->terms->size : 0,
                               .weighted = has_weights(model),
                               .warps = ZI_NEW(pool, zi_warp, n),
                               .mode = ZI_NEW(pool, double, n),
                               .root = ZI_NEW(pool, double, n *n)};
    zi_search_init(&search, &scratch, n, NULL);
    double *work = ZI_NEW(&scratch, double, n *n);
    ZI_TRY(ZI_POOL_STATUS(pool, error));
    ZI_TRY(ZI_POOL_STATUS(&scratch, error));
    ZI_TRY(latent ? climb_latent(target, pool, &search, most_updates, team, error)
                  : climb_fixed(target, &search, team, error));
    zi_copy(target->mode, search.x, n);
    invert_information(target, search.at.information.values, work);
    warp_approximation(target);
out:
    zi_pool_free(&scratch);
    return status;
}
