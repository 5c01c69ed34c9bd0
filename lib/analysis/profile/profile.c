/* Profile-likelihood intervals of a fit's parameters. */
#include "analysis/profile/profile.h"

#include "analysis/tests/correction.h"
#include "base/jobs.h"
#include "linalg/dense.h"
#include "method/ml/dispersion_adjustment.h"
#include "method/ml/estimator.h"
#include "method/ml/maximum.h"
#include "method/ml/rebuilt.h"
#include "optimise/profile.h"

#include <math.h>
#include <zicount/uncertainty.h>

/* A zero part is a cliff if making it this many times as steep loses no more than this. */
static const double steepening = 10, cliff_loss = 1e-3;

/* Likelihood ratios below this are the same maximum, found twice. */
static const double same_maximum = 1e-4;

typedef struct {
    const zic_fit *fit;
    const zic_design *design;
    const zi_rebuilt *rebuilt;
    zi_covariance covariance; /* model-based, in working coordinates */
    const int64_t *indices;
    double level, *ends[2];
    bool steepens;    /* the zero part is a cliff, which can grow steeper at no cost */
    zi_maximum rival; /* a second maximum inside the confidence region */
    double rival_z;   /* 0 without one */
} profiler;

void zi_coefficient_row(const zi_standardisation *basis, int64_t index, double *a)
{
    for (const zi_standardised_part *part = basis->parts; part < basis->parts + ZI_PREDICTORS;
         part++)
        for (int64_t j = 0; j < part->width; j++) {
            if (part->first + part->column[j] == index)
                zi_standardisation_add_form(part, j, 1, a + part->first);
        }
}

static zic_status find_end(void *context, int64_t job, int worker, zi_team *team, zic_error **error)
{
    const profiler *self = context;
    const zi_rebuilt *rebuilt = self->rebuilt;
    const zic_fit *fit = self->fit;
    int64_t index = self->indices ? self->indices[job / 2] : job / 2;
    double *end = &self->ends[job % 2][job / 2];
    int32_t flag = fit->flags[index];
    *end = NAN;
    if (flag == ZIC_FLAG_ALIASED)
        return ZIC_OK;
    double side = job % 2 ? 1 : -1;
    /* The Laplace approximation is the way to reproduce other programs, their profiles included. */
    bool corrected = index < fit->first[ZI_DISPERSION] && fit->spec.method != ZIC_METHOD_LAPLACE;
    zi_correction correction =
        corrected ? zi_likelihood_correction(fit, index, 1) : ZI_NO_CORRECTION;
    if (fit->latent)
        return zi_latent_profile_end(fit, self->design, index, side,
                                     zi_ratio_root(self->level, correction), team, end, error);
    zic_status status;
    zi_pass pass;
    zi_penalty penalty;
    ZI_TRY(zi_pass_init(&pass, &rebuilt->model, team, error));
    zi_problem problem = zi_pass_problem(&pass);
    zic_spec held = zi_fit_held_spec(fit);
    zi_estimator_penalty(&penalty, &pass.pool, &problem, &held);
    double *a = ZI_NEW(&pass.pool, double, problem.objective.size);
    ZI_TRY(ZI_POOL_STATUS(&pass.pool, error));
    zi_coefficient_row(&rebuilt->model.basis, index, a);
    problem.objective = zi_penalty_objective(&penalty);
    zi_dispersion_adjustment adjustment;
    zi_objective objective = problem.objective;
    if (fit->stabilised && zi_dispersion_needs_adjustment(&problem)) {
        objective = zi_adjust_dispersion(&adjustment, &problem);
        correction.variance_ratio = 1; /* which the adjustment stands in for */
    }
    double z = zi_ratio_root(self->level, correction);
    zi_profile profile = {&objective, rebuilt->x, &self->covariance, z, rebuilt->model.pattern};
    double other = NAN;
    if (self->steepens && zic_fit_parameter_part(fit, index) == ZIC_PART_ZERO &&
        side * fit->estimate[index] > 0)
        *end = side * INFINITY;
    else
        ZI_TRY(zi_profile_end(&profile, a, flag == ZIC_FLAG_NONE, side, end, error));
    if (self->rival_z > 0 && !isinf(*end)) {
        const zi_boundary_analysis *rival = &self->rival.inference;
        profile = (zi_profile){&objective, self->rival.search.x, &rival->covariance, self->rival_z,
                               rebuilt->model.pattern};
        ZI_TRY(
            zi_profile_end(&profile, a, rival->flags[index] == ZIC_FLAG_NONE, side, &other, error));
    }
    *end = side * other > side * *end ? other : *end;
out:
    zi_pass_free(&pass);
    return status;
}

/* A zero part that separates the rows can be scaled up without end, along a ridge too narrow for a
 * search to follow. */
static zic_status find_cliff(profiler *self, zi_pass *pass, zic_error **error)
{
    const zi_standardisation *basis = &pass->model->basis;
    const zi_standardised_part *zero = &basis->parts[ZI_ZERO];
    bool separated = zero->width > 0;
    for (int64_t j = zero->first; j < zero->first + zero->width; j++)
        separated &=
            self->fit->flags[j] == ZIC_FLAG_SEPARATED || self->fit->flags[j] == ZIC_FLAG_ALIASED;
    if (!separated)
        return ZIC_OK;
    double *x = zi_pool_copy(&pass->pool, self->rebuilt->x, basis->size, sizeof *x);
    ZI_CHECK(ZI_POOL_STATUS(&pass->pool, error));
    zi_axpy(zero->width, steepening - 1, self->rebuilt->x + zero->first, x + zero->first);
    zi_derivatives at = {0};
    ZI_CHECK(zi_pass_evaluate(pass, x, ZI_WANT_VALUE, &at, error));
    self->steepens = at.value > self->fit->statistics[ZIC_STATISTIC_LOGLIK] - cliff_loss;
    return ZIC_OK;
}

/* A fit that a restart found may stand only a little above the maximum of the usual start. The
 * interval must then span the values near both. */
static zic_status find_rival(profiler *self, zi_pass *pass, zic_error **error)
{
    zic_spec spec = zi_fit_held_spec(self->fit);
    if (spec.law.zeros != ZIC_ZEROS_INFLATED || spec.penalty > 0 || self->fit->stabilised)
        return ZIC_OK;
    spec.restarts = 0;
    zi_maximum_init(&self->rival, &pass->pool, pass->model->basis.size, pass->model->pattern);
    ZI_CHECK(ZI_POOL_STATUS(&pass->pool, error));
    zi_problem problem = zi_pass_problem(pass);
    ZI_CHECK(zi_maximise(&self->rival, &problem, &spec, ZI_START_COLD, error));
    double loss = 2 * (self->fit->statistics[ZIC_STATISTIC_LOGLIK] - self->rival.loglik);
    double z = zi_ratio_root(self->level, ZI_NO_CORRECTION);
    if (self->rival.search.converged && loss > same_maximum && loss < z * z)
        self->rival_z = sqrt(z * z - loss);
    return ZIC_OK;
}

zic_status zic_fit_profile_intervals(const zic_fit *fit, const zic_design *design,
                                     const zic_spec *spec, double level, const int64_t *indices,
                                     double *lower, double *upper, int64_t count, zic_error **error)
{
    ZI_REQUIRE_POINTER(fit);
    ZI_REQUIRE_POINTER(design);
    ZI_REQUIRE_POINTER(lower);
    ZI_REQUIRE_POINTER(upper);
    ZI_REQUIRE(level > 0 && level < 1, "`level` is %g, but must lie between 0 and 1", level);
    ZI_REQUIRE(count >= 0, "`count` is %lld, but must not be negative", (long long)count);
    if (indices == NULL)
        ZI_REQUIRE_LENGTH(count, fit->size);
    for (int64_t k = 0; indices && k < count; k++)
        ZI_REQUIRE(indices[k] >= 0 && indices[k] < fit->size,
                   "`indices[%lld]` is %lld, but the fit has %lld parameters", (long long)k,
                   (long long)indices[k], (long long)fit->size);
    ZI_CHECK(zi_fit_require_maximum(fit, "a profile", error));
    ZI_CHECK(zi_fit_require_likelihood(fit, "a profile", error));
    if (zi_fit_is_sampled(fit))
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "with sampling weights a likelihood ratio is not chi-square, so there is no "
                       "profile interval; use the sandwich or a bootstrap");
    zic_status status;
    zic_spec call = zi_fit_call_spec(fit, spec);
    zi_team team;
    zi_rebuilt rebuilt;
    profiler self = {.fit = fit,
                     .rebuilt = &rebuilt,
                     .indices = indices,
                     .level = level,
                     .ends = {lower, upper}};
    zi_spec_start_team(&call, &team);
    zi_team_set_stage(&team, "profiling");
    ZI_TRY(zi_rebuilt_init(&rebuilt, fit, design, &team, error));
    self.design = rebuilt.design;
    if (fit->latent == NULL) {
        self.covariance = zi_fit_working_covariance(zi_fit_model_based(fit), &rebuilt.model.basis,
                                                    &rebuilt.pass.pool);
        ZI_TRY(ZI_POOL_STATUS(&rebuilt.pass.pool, error));
        ZI_TRY(find_cliff(&self, &rebuilt.pass, error));
        ZI_TRY(find_rival(&self, &rebuilt.pass, error));
    }
    ZI_TRY(zi_team_run_jobs(&team, 2 * count, design->rows, find_end, &self, error));
out:
    zi_rebuilt_free(&rebuilt);
    zi_team_destroy(&team);
    return status;
}
