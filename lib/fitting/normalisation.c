#include "fitting/normalisation.h"

#include "method/ml/rebuilt.h"

#include <math.h>

/* An error matters once it is this large in the average row, which is the bound that Consul (1989)
 * accepts for the generalised Poisson, and this large in the log-likelihood. */
static const double most_error_per_row = 0.005, most_error = 1;

/* The weighted sum of the logs of the rows' total masses. A renormalised family has had f(0) taken
 * from a total of 1. */
static double block_error(const zi_blocked_rows *model, int64_t block, const double *x,
                          zi_block_work *work)
{
    const zi_kernel *kernel = &model->kernel;
    const zi_scalar_family *family = kernel->family->scalar;
    zi_rows rows = zi_block_rows(model, block, x, NULL, work);
    const double *weight = zi_blocked_rows_column(model, block, ZI_STORED_WEIGHT);
    double sum = 0;
    for (int i = 0; zi_kernel_informs(kernel, rows.above, ZI_COUNT) && i < rows.count; i++) {
        double predictor[ZI_PREDICTORS];
        for (int k = 0; k < ZI_PREDICTORS; k++)
            predictor[k] = rows.predictor[k] ? rows.predictor[k][i] : 0;
        zi_parameters row = zi_family_parameters(kernel->family, predictor, 0);
        double kept = zi_kernel_renormalises(kernel) ? -expm1(family->log_pmf(0, &row)) : 1;
        sum += weight[i] * log1p(expm1(family->log_total(&row)) / kept);
    }
    return sum;
}

zic_status zi_fit_check_normalisation(zic_fit *fit, const zi_blocked_rows *model, zic_error **error)
{
    const zi_family *family = model->kernel.family;
    if (family->scalar->log_total == NULL)
        return ZIC_OK;
    zi_pool pool = {0};
    const double *x = zi_fit_working_point(fit, &model->basis, &pool);
    zi_block_work *work = zi_block_work_new(&pool, model, 1);
    zic_status status = ZI_POOL_STATUS(&pool, error);
    double sum = 0;
    for (int64_t b = 0; status == ZIC_OK && b < model->block_count; b++)
        sum += block_error(model, b, x, work);
    zi_pool_free(&pool);
    if (fabs(sum) > fmax(most_error, most_error_per_row * model->totals.weight)) {
        zi_fit_set_stop(fit, ZIC_STOP_APPROXIMATION);
        zi_fit_add_note(fit, ZIC_NOTE_APPROXIMATION,
                        "For counts so small and so underdispersed, the probabilities of the %s "
                        "do not sum to 1, so this is no valid fit. Use the compois family.",
                        family->title);
    }
    return status;
}
