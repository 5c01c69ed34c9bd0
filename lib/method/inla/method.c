/* Fits a posterior by the integrated nested Laplace approximation. */
#include "method/inla/sums.h"

#include "data/survey.h"
#include "method/inla/self_check.h"
#include "method/method.h"

#include <math.h>

#include <zicount/inla.h>

/* The error allowed in a log determinant, which is at the very most the mode's times the number of
 * effects. A small model is solved as closely as one of a thousand effects, as that costs little.
 */
static const double determinant_error = 0.3, least_effects = 1000;
/* The weight, relative to the mode's, below which points are sampled for the criteria. */
static const double light_point = 0.05;

typedef struct {
    zi_laplace laplace;
    zi_inla inla;
    zi_inla_mixture *mixture;
    zi_inla_row_sums *rows;
    zi_inla_self_check check;
    zi_inla_verdict verdict;

    double least_weight, waiting;
} sums;

/* The criteria cost most, so of a grid's many light points they take a systematic sample. */
static zic_status add_point(void *context, const zi_inla_conditional *conditional, double weight,
                            zic_error **error)
{
    sums *self = context;
    zi_inla_self_check_add(&self->check, &self->inla, weight);
    ZI_CHECK(zi_inla_mixture_add(self->mixture, conditional, weight, error));
    if (weight < self->least_weight) {
        self->waiting += weight;
        if (self->waiting < self->least_weight)
            return ZIC_OK;
        weight = self->least_weight;
        self->waiting -= weight;
    }

    return zi_inla_row_sums_add(self->rows, conditional, weight, error);
}

static void describe(zic_fit *fit, const zi_inla *inla)
{
    fit->statistics[ZIC_STATISTIC_LOG_MARGINAL] = inla->log_marginal;
    fit->statistics[ZIC_STATISTIC_INTEGRATION_POINTS] = (double)inla->points;
    zi_text text = {0};
    zi_text_add(&text, "Log marginal likelihood %.2f", inla->log_marginal);
    if (inla->outer_count > 0)
        zi_text_add(&text, ", from %lld points of a %s", (long long)inla->points,
                    inla->on_grid ? "grid" : "central composite design");
    zi_text_add(&text, "\n");
    zi_fit_add_section(fit, &text);
}

static void release(void *laplace)
{
    zi_laplace_free(laplace);
}

/* A rule of integration that the caller chose is kept, whatever the doubt. */
static bool may_sample(const zi_fitting *fitting, const zi_inla *inla, int doubt)
{
    return fitting->spec->bayes.integration == ZIC_INTEGRATION_AUTO &&
           zi_inla_affords_sampling(inla, doubt);
}

/* Starts the sums afresh. */
static zic_status sum_points(zi_fitting *fitting, bool refining, zic_error **error)
{
    zi_pool *pool = &fitting->pool;
    sums *self = fitting->state;
    zi_inla *inla = &self->inla;
    ZI_CHECK(zi_inla_init(inla, pool, &self->laplace, &fitting->prior,
                          fitting->spec->bayes.integration, refining, error));
    self->mixture = zi_inla_mixture_new(pool, &inla->conditional);
    self->rows =
        zi_inla_row_sums_new(pool, &inla->conditional, zi_design_is_sampled(fitting->design));
    self->least_weight = inla->on_grid ? light_point : 0;
    self->check = (zi_inla_self_check){0};
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    inla->visit = add_point;
    inla->context = self;
    return zi_inla_integrate(inla, error);
}

static zic_status integrate(zi_fitting *fitting, zi_estimate *estimate, zic_error **error)
{
    zi_pool *pool = &fitting->pool;
    *fitting->doubt = NULL;
    sums *self = fitting->state = ZI_NEW(pool, sums, 1);
    if (self == NULL)
        return ZI_OUT_OF_MEMORY(error);
    zi_pool_defer(pool, release, &self->laplace);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_laplace *laplace = &self->laplace;
    zi_inla *inla = &self->inla;
    ZI_CHECK(zi_laplace_init(laplace, &fitting->latent, fitting->team, error));
    laplace->tolerance = determinant_error / (laplace->pattern.size + least_effects);
    ZI_CHECK(sum_points(fitting, false, error));
    if (fitting->spec->bayes.integration == ZIC_INTEGRATION_AUTO && zi_inla_needs_grid(inla) &&
        zi_inla_affords_refinement(inla))
        ZI_CHECK(sum_points(fitting, true, error));
    if (!isfinite(inla->log_marginal)) {
        if (may_sample(fitting, inla, ZI_DOUBT_GRAVE))
            *fitting->doubt = "the Laplace approximation fails at the mode";
        return ZI_FAIL(error, ZIC_ERROR_NUMERIC,
                       "the Laplace approximation fails at the posterior mode; choose nuts");
    }
    estimate->iterations = inla->iterations;
    self->verdict = zi_inla_self_check_verdict(&self->check, inla);
    if (self->verdict.doubt == ZI_DOUBT_GRAVE)
        estimate->stop = ZIC_STOP_APPROXIMATION;
    return zi_estimate_take_mixture(estimate, self->mixture, inla, error);
}

static void act_on_verdict(zi_fitting *fitting, zic_fit *fit)
{
    const sums *self = fitting->state;
    zi_inla_verdict verdict = self->verdict;
    if (verdict.doubt == ZI_DOUBT_NONE)
        return;
    if (may_sample(fitting, &self->inla, verdict.doubt))
        *fitting->doubt = verdict.reason;
    else if (verdict.doubt == ZI_DOUBT_GRAVE)
        zi_fit_add_note(fit, ZIC_NOTE_NOT_CONVERGED,
                        "The approximation cannot be trusted: %s. Sample the posterior with the "
                        "method nuts instead, which may take long.",
                        verdict.reason);
    else
        zi_fit_add_note(fit, ZIC_NOTE_APPROXIMATION,
                        "The approximation may be rough, as %s. The method nuts has no such limit, "
                        "but was not run to check it.",
                        verdict.reason);
}

static zic_status complete(zi_fitting *fitting, zic_fit *fit, zic_error **error)
{
    sums *self = fitting->state;
    if (fitting->terms.count > 0)
        ZI_CHECK(zi_fit_take_mixture_effects(fit, self->mixture, &self->inla, error));
    describe(fit, &self->inla);
    act_on_verdict(fitting, fit);
    return zi_fit_take_row_sums(fit, self->rows, fitting->design->rows, error);
}

const zi_method zi_inla_method = {ZIC_FIT_APPROXIMATE_POSTERIOR, true, integrate, complete};
