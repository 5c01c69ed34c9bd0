/* The smooths of a fit by the Laplace approximation, INLA or NUTS. */
#include "method/laplace/laplace.h"
#include "method/ml/rebuilt.h"
#include "method/smooth/method.h"
#include "result/smooths.h"

typedef struct {
    const zi_latent *latent;
    const double *working, *effects;
    zi_block_work *work;
} latent_point;

static const zi_jet *latent_block(const void *context, int64_t block)
{
    const latent_point *at = context;
    zi_rows rows = zi_latent_rows(at->latent, block, at->working, at->effects, NULL, at->work);
    return zi_kernel_evaluate(&at->latent->model->kernel, &rows, 2, &at->work->kernel);
}

/* Each effect counts as 1 less its variance over its prior's. */
static void count_degrees(const zi_laplace *laplace, zic_fit *fit)
{
    const zi_terms *terms = &fit->latent->terms;
    double *values = fit->latent->curves;
    for (int64_t t = 0; t < terms->count; t++) {
        const zi_smooth *smooth = zi_smooth_of(&terms->terms[t]);
        const int32_t *diagonal = laplace->pattern.start + terms->first_effect[t];
        for (int64_t c = 0; smooth && c < smooth->curves; c++, values += ZI_CURVE_VALUES) {
            values[ZI_CURVE_EDF] = (double)zi_smooth_fixed_columns(smooth);
            for (int64_t e = c * smooth->basis.size; e < (c + 1) * smooth->basis.size; e++)
                values[ZI_CURVE_EDF] +=
                    1 - laplace->precisions.q[t].values[e] * laplace->covariance[diagonal[e]];
        }
    }
}

/* A posterior's degrees of freedom are those of the effects given the parameters' means. */
static zic_status find_posterior_degrees(const zi_fitting *fitting, double *working, zic_fit *fit,
                                         zic_error **error)
{
    zic_status status;
    zi_laplace laplace;
    zi_derivatives at;
    for (int64_t j = 0; j < fit->size; j++)
        working[j] = zi_fit_is_smoothing_parameter(fit, j) ? log(fit->estimate[j]) : working[j];
    ZI_TRY(zi_laplace_init(&laplace, &fitting->latent, fitting->team, error));
    laplace.clip_negative_curvature = true;
    ZI_TRY(zi_laplace_evaluate(&laplace, working, ZI_WANT_VALUE, &at, error));
    if (isfinite(at.value)) {
        ZI_TRY(zi_laplace_select(&laplace, error));
        count_degrees(&laplace, fit);
    }
out:
    zi_laplace_free(&laplace);
    return status;
}

zic_status zi_report_latent_smooths(zi_fitting *fitting, zic_fit *fit, zic_error **error)
{
    if (zi_fit_curve_count(fit) == 0)
        return ZIC_OK;
    double *working = zi_fit_working_point(fit, &fitting->model.basis, &fitting->pool);
    latent_point at = {&fitting->latent, working, fit->latent->mean,
                       zi_block_work_new(&fitting->pool, &fitting->model, 1)};
    ZI_CHECK(ZI_POOL_STATUS(&fitting->pool, error));
    ZI_CHECK(zi_fit_summarise_smooths(fit, error));
    if (zi_fit_is_posterior(fit))
        ZI_CHECK(find_posterior_degrees(fitting, working, fit, error));
    return zi_check_bases(fitting, fit, latent_block, &at, error);
}
