/* Fits latent terms by the Laplace approximation. */
#include "estimate/penalty.h"
#include "fit/integrated.h"
#include "fit/methods.h"
#include "fit/sandwich.h"

#include <math.h>

/* Beyond this strain one zero's want of concavity rules the determinant. */
static const double most_strain = 2;

/* The engine as an objective that gives up once the search is drawn towards a singular H. */
typedef struct {
    zi_laplace *laplace;
    double best;
    bool strained;
} watcher;

static zic_status evaluate(void *context, const double *x, int want, zi_derivatives *result,
                           zic_error **error)
{
    watcher *self = context;
    ZI_CHECK(zi_laplace_evaluate(self->laplace, x, want, result, error));
    if (want == ZI_WANT_VALUE || !(result->value > self->best))
        return ZIC_OK;
    self->best = result->value;
    self->strained = self->laplace->strain > most_strain;
    return self->strained ? ZIC_ERROR_CANCELLED : ZIC_OK;
}

/* `*sound` says that the search ended at a maximum that is no artefact of the determinant. */
static zic_status climb(zi_integrated *self, const zi_objective *objective, watcher *watch,
                        bool guarded, bool *sound, zic_error **error)
{
    *watch = (watcher){&self->laplace, -INFINITY};
    self->laplace.guarded = guarded;
    zic_status status = zi_marginal_climb(&self->search, objective, &self->latent, error);
    *sound = !watch->strained && self->search.converged;
    return watch->strained ? ZIC_OK : status;
}

/* The plain approximation is kept wherever it has a sound maximum, even past a strained stretch. */
static zic_status maximise(zi_integrated *self, const zi_objective *objective, watcher *watch,
                           zic_error **error)
{
    bool sound;
    ZI_CHECK(climb(self, objective, watch, false, &sound, error));
    if (sound || (!watch->strained && self->model.kernel.law.zeros != ZIC_ZEROS_INFLATED))
        return ZIC_OK;
    *watch = (watcher){&self->laplace, -INFINITY};
    self->laplace.guarded = true;
    ZI_CHECK(zi_marginal_approach(&self->search, objective, 0.1, error));
    zi_copy(self->rival.x, self->search.x, self->search.size);
    ZI_CHECK(climb(self, objective, watch, false, &sound, error));
    if (sound)
        return ZIC_OK;
    zi_copy(self->search.x, self->rival.x, self->search.size);
    return climb(self, objective, watch, true, &sound, error);
}

zic_status zi_fit_laplace(zic_fit *fit, const zic_design *design, zi_team *team, zic_error **error)
{
    zic_status status;
    zi_terms terms;
    ZI_CHECK(zi_terms_create(&terms, &fit->pool, &fit->spec.law, design, ZI_FOR_MAXIMUM, error));
    if (terms.count == 0) {
        fit->spec.method = ZIC_METHOD_NEWTON;
        return zi_fit_fixed(fit, design, team, error);
    }
    zi_integrated self;
    ZI_TRY(zi_integrated_init(&self, &fit->spec.law, &terms, design, team, error));
    ZI_TRY(zi_marginal_start(&self.latent, team, self.search.x, error));
    watcher watch;
    zi_problem problem = {&self.model.kernel,
                          &self.model.basis,
                          &self.model.totals,
                          {self.laplace.size, self.latent.frozen, 1.5, &watch, evaluate}};
    zi_penalty penalty;
    zi_penalty_init(&penalty, &self.pool, &problem, fit->spec.penalty);
    ZI_TRY(ZI_POOL_STATUS(&self.pool, error));
    zi_objective objective = zi_penalty_objective(&penalty);
    ZI_TRY(maximise(&self, &objective, &watch, error));
    ZI_TRY(zi_integrated_report(&self, &objective, zi_penalty_value(&penalty, self.search.x), fit,
                                design, error));
    if (self.laplace.guarded)
        zi_fit_add_note(
            fit, "Some zeros make the plain Laplace approximation unstable, so its determinant "
                 "counts only the concave part of each row. Check the fit by quadrature or NUTS.");
    ZI_TRY(zi_fit_default_errors(fit, NULL, design, team, error));
out:
    zi_integrated_free(&self);
    return status;
}
