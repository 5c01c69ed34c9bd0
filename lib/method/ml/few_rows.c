/* As in a normal linear model, maximum likelihood understates the variance of n rows about p
 * coefficients by the factor (n - p) / n, and a ratio to the resulting error follows t on n - p
 * degrees of freedom. With a zero part, only the positive counts tell of the dispersion. */
#include "method/ml/few_rows.h"

#include "linalg/dense.h"
#include "linalg/qr.h"
#include "method/ml/dispersion_adjustment.h"

enum {
    /* Beyond this many rows for each coefficient, a 95% interval already covers over 94%. */
    AMPLE_ROWS = 40,
    /* The correction is a dense matrix. A wider model has its t alone. */
    MOST_RANK = 500
};

/* Loadings of which less than this lies outside the others add nothing to their span. */
static const double redundant_share = 1e-10;

static double count_coefficients(const zic_fit *fit)
{
    double count = 0;
    for (int64_t j = fit->first[ZI_COUNT]; j < fit->first[ZI_COUNT + 1]; j++)
        count += fit->flags[j] != ZIC_FLAG_ALIASED;
    return count;
}

/* P, the projection onto the loadings of all parameters outside the zero part. An estimate with the
 * loadings a owes a' P a of its variance to them: for a hurdle's zero part, none. */
static double *count_projection(zic_fit *fit)
{
    zi_pool scratch = {0};
    int64_t rank = fit->covariance.rank, columns = 0;
    double *loadings = ZI_NEW(&scratch, double, (rank * fit->size));
    double *projection = ZI_NEW(&fit->pool, double, (rank * rank));
    for (int64_t j = 0; loadings && j < fit->size; j++)
        if (j < fit->first[ZI_ZERO] || j >= fit->first[ZI_ZERO + 1])
            zi_covariance_add_row(&fit->covariance, j, 1, loadings + rank * columns++);
    zi_qr qr =
        loadings ? zi_qr_new(&scratch, rank, columns, loadings, redundant_share) : (zi_qr){0};
    fit->pool.failed |= scratch.failed;
    for (int64_t k = 0; !fit->pool.failed && k < qr.rank; k++)
        for (int64_t i = 0; i < rank; i++)
            zi_axpy(rank, qr.q[k * rank + i], qr.q + k * rank, projection + i * rank);
    zi_pool_free(&scratch);
    return projection;
}

/* Only that share of a variance is raised by `factor`, and only it is uncertain. */
static void correct(zic_fit *fit, double factor, double df, zi_small_sample *small)
{
    int64_t rank = fit->covariance.rank;
    bool whole = fit->first[ZI_ZERO + 1] == fit->first[ZI_ZERO];
    double *covariance = ZI_NEW(&fit->pool, double, (rank * rank));
    double *projection = whole ? NULL : count_projection(fit);
    if (fit->pool.failed)
        return;
    for (int64_t k = 0; k < rank; k++)
        covariance[k * rank + k] = whole ? factor : 1;
    for (int64_t k = 0; projection && k < rank * rank; k++) {
        covariance[k] += (factor - 1) * projection[k];
        projection[k] *= sqrt(2 / df);
    }
    *small = (zi_small_sample){
        .covariance = covariance, .spread = projection, .df = whole ? df : INFINITY};
}

/* Adds the correction to the one that few groups have made. */
static void join(const zi_small_sample *groups, int64_t rank, double df, zi_small_sample *small,
                 zi_pool *pool)
{
    const double *rows = small->covariance;
    double *covariance = zi_pool_copy(pool, groups->covariance, rank * rank, sizeof *covariance);
    for (int64_t k = 0; rows && covariance && k < rank * rank; k++)
        covariance[k] += rows[k] - (k % (rank + 1) == 0);
    *small = *groups;
    small->covariance = covariance;
    small->df = fmin(groups->df, df);
}

void zi_fit_allow_for_few_rows(zic_fit *fit, const zi_blocked_rows *model)
{
    const zi_totals *totals = &model->totals;
    if (fit->stabilised && fit->latent == NULL &&
        zi_dispersion_needs_adjustment(&(zi_problem){&model->kernel, &model->basis, totals}))
        zi_fit_add_note(fit, ZIC_NOTE_ESTIMATOR,
                        "As the positive counts are few, the dispersion is adjusted for the "
                        "coefficients that they also estimate.");
    double n = totals->weight - (model->kernel.uses[ZI_ZERO] ? totals->zeros : 0);
    double p = count_coefficients(fit), df = fmax(n - p, 1);
    if (fit->spec.estimator == ZI_ESTIMATOR_STATED || !model->kernel.uses[ZI_DISPERSION] ||
        zi_fit_is_sampled(fit) || totals->y == 0 || n >= AMPLE_ROWS * p)
        return;
    zi_small_sample small = {.df = df};
    if (fit->covariance.rank <= MOST_RANK)
        correct(fit, (df + p) / df, df, &small);
    if (fit->small_sample)
        join(fit->small_sample, fit->covariance.rank, df, &small, &fit->pool);
    zi_fit_set_small_sample(fit, &small);
    zi_fit_add_note(fit, ZIC_NOTE_ERRORS,
                    "The dispersion rests on few rows, so intervals and p-values are widened for "
                    "that, with t on %.4g degrees of freedom in the count part.",
                    df);
}

/* With L levels of T rows the bias is about sqrt(L / T) / 2 standard errors. A model of the mean
 * alone, such as the Poisson, has none. */
void zi_fit_note_small_levels(zic_fit *fit, const zi_blocked_rows *model)
{
    const double least_levels_per_row = 4;
    const zi_kernel *kernel = &model->kernel;
    bool biased = kernel->law.zeros != ZIC_ZEROS_NONE || kernel->uses[ZI_DISPERSION] ||
                  kernel->family->needs_trials;
    double levels = 0;
    for (int k = 0; k < ZI_DESIGN_PARTS; k++)
        for (int64_t g = 0; g < model->parts[k].indexed_count; g++)
            levels = fmax(levels, (double)model->parts[k].indexed[g].width);
    if (biased && fit->spec.estimator != ZI_ESTIMATOR_STATED &&
        levels * levels > least_levels_per_row * model->nobs)
        zi_fit_add_note(fit, ZIC_NOTE_OTHER,
                        "A factor has only %.3g rows to a level, which biases the other estimates. "
                        "Absorb it with fe() to correct that.",
                        model->nobs / levels);
}
