/* What a bootstrap's replicates say: intervals, and a covariance. */
#include "analysis/bootstrap/bootstrap.h"
#include "linalg/dense.h"
#include "linalg/qr.h"

#include <stdlib.h>

int64_t zic_bootstrap_outcome_count(const zic_bootstrap *bootstrap, int32_t outcome)
{
    if (bootstrap == NULL || zic_choice_name(ZIC_CHOICE_OUTCOME, outcome) == NULL)
        return -1;
    int64_t count = 0;
    for (int64_t r = 0; r < bootstrap->replicates; r++)
        count += bootstrap->outcomes[r] == outcome;
    return count;
}

zic_status zic_bootstrap_estimates(const zic_bootstrap *bootstrap, double *estimates,
                                   int64_t length, zic_error **error)
{
    ZI_REQUIRE_POINTER(bootstrap);
    ZI_REQUIRE_POINTER(estimates);
    ZI_REQUIRE_LENGTH(length, bootstrap->replicates * bootstrap->fit->size);
    zi_copy(estimates, bootstrap->estimates, length);
    return ZIC_OK;
}

static int compare_numbers(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* The (count + 1) p-th smallest value, interpolated, as Davison and Hinkley advise. */
static double percentile(const double *sorted, int64_t count, double p)
{
    double place = fmin(fmax((double)(count + 1) * p - 1, 0), (double)(count - 1));
    /* A whole place must not be mixed, by rounding, with a neighbour that may be infinite. */
    const double rounding = 1e-9;
    int64_t below = (int64_t)(place + rounding);
    double share = place - (double)below;
    return share < rounding ? sorted[below]
                            : (1 - share) * sorted[below] + share * sorted[below + 1];
}

zic_status zic_bootstrap_intervals(const zic_bootstrap *bootstrap, double level, double *lower,
                                   double *upper, int64_t length, zic_error **error)
{
    ZI_REQUIRE_POINTER(bootstrap);
    ZI_REQUIRE_POINTER(lower);
    ZI_REQUIRE_POINTER(upper);
    const zic_fit *fit = bootstrap->fit;
    ZI_REQUIRE_LENGTH(length, fit->size);
    ZI_REQUIRE(level > 0 && level < 1, "`level` is %g, but must lie between 0 and 1", level);
    double *sorted = malloc((size_t)bootstrap->replicates * sizeof *sorted);
    if (sorted == NULL)
        return ZI_OUT_OF_MEMORY(error);
    for (int64_t j = 0; j < length; j++) {
        bool has_estimate = fit->flags[j] == ZIC_FLAG_NONE || j >= fit->first[ZI_PREDICTORS];
        int64_t count = 0;
        for (int64_t r = 0; has_estimate && r < bootstrap->replicates; r++)
            if (!isnan(bootstrap->estimates[r * length + j]))
                sorted[count++] = bootstrap->estimates[r * length + j];
        qsort(sorted, (size_t)count, sizeof *sorted, compare_numbers);
        lower[j] = count > 1 ? percentile(sorted, count, (1 - level) / 2) : NAN;
        upper[j] = count > 1 ? percentile(sorted, count, (1 + level) / 2) : NAN;
    }
    free(sorted);
    return ZIC_OK;
}

/* One parameter's replicates about their mean, scaled so that their squares sum to the variance. */
static void centre(const zic_bootstrap *self, int64_t j, double *deviations)
{
    double least = INFINITY, most = -INFINITY, sum = 0, count = 0;
    for (int64_t r = 0; r < self->replicates; r++) {
        double x = deviations[r] = self->estimates[r * self->fit->size + j];
        least = isfinite(x) ? fmin(least, x) : least;
        most = isfinite(x) ? fmax(most, x) : most;
    }
    for (int64_t r = 0; r < self->replicates; r++)
        if (!isnan(deviations[r])) {
            deviations[r] = fmin(fmax(deviations[r], least), most);
            sum += deviations[r];
            count++;
        }
    for (int64_t r = 0; r < self->replicates; r++)
        deviations[r] = isnan(deviations[r]) || !(least < most)
                            ? 0
                            : (deviations[r] - sum / count) / sqrt(count - 1);
}

/* The estimates are b + R z for a standard z, on which predictions and latent effects also depend.
 * The QR factors of R' give the z of each replicate, in the directions that parameters
 * with a finite estimate determine. Any others keep the model's variance. */
static zic_status find_middle(const zic_bootstrap *self, zi_pool *pool, double *middle,
                              zic_error **error)
{
    const zic_fit *fit = self->fit;
    int64_t rank = fit->covariance.rank, replicates = self->replicates;
    double *rows = ZI_NEW(pool, double, (rank * fit->size)), *z = ZI_NEW(pool, double, rank);
    double *along = ZI_NEW(pool, double, rank);
    double *deviations = ZI_NEW(pool, double, (fit->size * replicates));
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t j = 0; j < fit->size; j++)
        if (fit->flags[j] == ZIC_FLAG_NONE) {
            zi_covariance_add_row(&fit->covariance, j, 1, rows + j * rank);
            centre(self, j, deviations + j * replicates);
        }
    const double rounding = 1e-12;
    zi_qr qr = zi_qr_new(pool, rank, fit->size, rows, rounding);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t k = 0; k < rank; k++)
        middle[k * rank + k] = 1;
    zi_syrk('N', rank, qr.rank, -1, qr.q, rank, middle, rank);
    for (int64_t r = 0; r < replicates; r++) {
        for (int64_t k = 0; k < qr.rank; k++)
            along[k] = deviations[qr.order[k] * replicates + r];
        zi_triangular_solve('N', qr.rank, qr.l, qr.rank, along);
        zi_fill(z, 0, rank);
        for (int64_t k = 0; k < qr.rank; k++)
            zi_axpy(rank, along[k], qr.q + k * rank, z);
        for (int64_t k = 0; k < rank; k++)
            zi_axpy(rank - k, z[k], z + k, middle + k * rank + k);
    }
    return ZIC_OK;
}

static void explain(const zic_bootstrap *self, zic_fit *fit)
{
    long long failed = zic_bootstrap_outcome_count(self, ZIC_OUTCOME_NOT_CONVERGED);
    long long limits = zic_bootstrap_outcome_count(self, ZIC_OUTCOME_BOUNDARY);
    zi_text text = {0};
    zi_text_add(&text, "The standard errors come from %lld bootstrap samples ",
                (long long)self->replicates);
    if (self->clusters > 0)
        zi_text_add(&text, "of %lld clusters.", (long long)self->clusters);
    else
        zi_text_add(&text, self->kind == ZIC_RESAMPLE_CASES ? "of the rows." : "from the model.");
    if (failed > 0)
        zi_text_add(&text, " Of these %lld did not converge, and are left out.", failed);
    if (limits > 0)
        zi_text_add(&text,
                    " In %lld some estimate was at a limit, so prefer the percentile intervals.",
                    limits);
    zi_fit_add_note_text(fit, ZIC_NOTE_ERRORS, &text);
    fit->statistics[ZIC_STATISTIC_REPLICATES] = (double)(self->replicates - failed);
    if (self->clusters > 0)
        zi_fit_set_clusters(fit, self->clusters);
}

zic_status zic_bootstrap_fit(const zic_bootstrap *bootstrap, zic_fit **fit, zic_error **error)
{
    ZI_REQUIRE_POINTER(fit);
    *fit = NULL;
    ZI_REQUIRE_POINTER(bootstrap);
    zic_status status;
    zi_pool pool = {0};
    zic_fit *copy = NULL;
    double *middle =
        ZI_NEW(&pool, double, (bootstrap->fit->covariance.rank * bootstrap->fit->covariance.rank));
    ZI_TRY(find_middle(bootstrap, &pool, middle, error));
    ZI_TRY(zi_fit_derive(bootstrap->fit, &copy, error));
    ZI_TRY(zi_fit_set_middle(copy, middle, error));
    explain(bootstrap, copy);
    ZI_TRY(ZI_POOL_STATUS(&copy->pool, error));
    *fit = copy;
    copy = NULL;
out:
    zic_fit_free(copy);
    zi_pool_free(&pool);
    return status;
}
