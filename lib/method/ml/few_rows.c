/* As in a normal linear model, maximum likelihood understates the variance of n rows about p
 * coefficients by the factor (n - p) / n, and a ratio to the resulting error follows t on n - p
 * degrees of freedom. With a zero part, only the positive counts tell of the dispersion. */
#include "method/ml/few_rows.h"

#include <math.h>

enum {
    /* Beyond this many rows for each coefficient, a 95% interval already covers over 94%. */
    AMPLE_ROWS = 40,
    /* The correction is a dense matrix. A wider model has its t alone. */
    MOST_RANK = 500
};

static double count_coefficients(const zic_fit *fit)
{
    double count = 0;
    for (int64_t j = fit->first[ZI_COUNT]; j < fit->first[ZI_COUNT + 1]; j++)
        count += fit->flags[j] != ZIC_FLAG_ALIASED;
    return count;
}

/* A hurdle's zero part has no share in the dispersion, and has columns of the covariance's factor
 * to itself. */
static const double *inflate(zic_fit *fit, double factor)
{
    int64_t rank = fit->covariance.rank;
    double *matrix = ZI_NEW(&fit->pool, double, (rank * rank));
    double *zero_loadings = ZI_NEW(&fit->pool, double, rank);
    if (fit->pool.failed)
        return NULL;
    for (int64_t k = 0; k < rank; k++)
        matrix[k * rank + k] = factor;
    for (int64_t j = fit->first[ZI_ZERO];
         fit->spec.law.zeros == ZIC_ZEROS_HURDLE && j < fit->first[ZI_ZERO + 1]; j++) {
        zi_covariance_add_row(&fit->covariance, j, 1, zero_loadings);
        for (int64_t k = 0; k < rank; k++)
            if (zero_loadings[k] != 0)
                matrix[k * rank + k] = 1;
    }
    return matrix;
}

void zi_fit_allow_for_few_rows(zic_fit *fit, const zi_blocked_rows *model)
{
    const zi_totals *totals = &model->totals;
    double n = totals->weight - (model->kernel.uses[ZI_ZERO] ? totals->zeros : 0);
    double p = count_coefficients(fit), df = fmax(n - p, 1);
    if (fit->spec.estimator == ZI_ESTIMATOR_STATED || !model->kernel.uses[ZI_DISPERSION] ||
        zi_fit_is_sampled(fit) || totals->y == 0 || n >= AMPLE_ROWS * p)
        return;
    zi_small_sample small = {.df = df};
    if (fit->covariance.rank <= MOST_RANK)
        small.covariance = inflate(fit, (df + p) / df);
    zi_fit_set_small_sample(fit, &small);
    zi_fit_add_note(fit, ZIC_NOTE_ERRORS,
                    "The dispersion rests on few rows, so intervals and p-values are widened for "
                    "that, with t on %.4g degrees of freedom.",
                    df);
}
