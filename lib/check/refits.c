#include "check/refits.h"

#include "fitting/builder.h"
#include "predict/pointwise.h"

#include <math.h>

/* A level moves such a sum by a tenth of a row's standard deviation or so. With fewer levels than
 * this times the root of the rows, they move it by under a tenth of its own. */
static const double harmless_levels = 0.5;

/* The refits have about this many rows in all. */
enum {
    SIMULATED_ROWS = 100000,
    LEAST_REFITS = 2,
    MOST_REFITS = 20
};

/* Keeps these responses apart from those of simulations with the same seed. */
static const int64_t first_replicate = INT64_C(1) << 40;

/* The absorbed levels or, where the default estimator has moved the dispersion off its maximum to
 * allow for them, the count part's coefficients. */
static double count_levels(const zi_prediction_pass *pass)
{
    const zic_fit *fit = pass->fit;
    if (fit->absorbed)
        return fit->absorbed->size;
    bool adjusted = fit->stabilised && fit->latent == NULL && pass->kernel->uses[ZI_DISPERSION];
    return adjusted ? (double)fit->first[ZI_ZERO] : 0;
}

int64_t zi_refits_needed(const zi_prediction_pass *pass)
{
    if (!pass->fitted_rows ||
        count_levels(pass) <= harmless_levels * sqrt(pass->fit->statistics[ZIC_STATISTIC_NOBS]))
        return 0;
    return pass->design->weights.data
               ? -1
               : zi_min(zi_max(SIMULATED_ROWS / pass->design->rows, LEAST_REFITS), MOST_REFITS);
}

zic_status zi_visit_refits(const zi_prediction_pass *pass, zi_refit_visit visit, void *context,
                           zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    zic_fit *refit = NULL;
    const zic_design *design = pass->design;
    const zic_spec *call = &pass->prediction->spec, spec = zi_fit_held_spec(pass->fit);
    double *counts = ZI_NEW_RAW(&pool, double, design->rows);
    const zic_design *sample = zi_design_with_counts(design, counts, &pool);
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    for (int64_t r = 0; r < zi_refits_needed(pass); r++) {
        ZI_TRY(zi_fit_simulate(pass->fit, design, call->seed, first_replicate + r, pass->team,
                               counts, error));
        for (int64_t row = 0; row < design->rows; row++)
            counts[row] = zi_observed_weight(design, row) > 0 ? counts[row] : NAN;
        ZI_TRY(zi_fit_on_team(&spec, sample, pass->team, &refit, error));
        zic_prediction own;
        ZI_TRY(zi_prediction_init(&own, refit, sample, call, error));
        own.team = pass->team;
        ZI_TRY(visit(context, &own, error));
        zic_fit_free(refit);
        refit = NULL;
    }
out:
    zic_fit_free(refit);
    zi_pool_free(&pool);
    return status;
}

/* Beside the noise of so few refits, the mean is that at the fitted effects and not at the true
 * ones. It is off by a share of itself that is about the levels' share of the rows. */
void zi_allow_for_refits(const zi_prediction_pass *pass, int64_t size, const double *mean,
                         double *variance)
{
    double share = count_levels(pass) / pass->fit->statistics[ZIC_STATISTIC_NOBS];
    double noise = 1 / (double)zi_refits_needed(pass);
    for (int64_t j = 0; j < size; j++)
        for (int64_t k = j; k < size; k++)
            variance[j * size + k] +=
                noise * variance[j * size + k] + share * share * mean[j] * mean[k];
}
