/* Whether a smooth's basis is too small: a score test for a pattern on a finer scale than the basis
 * can follow. A curve's rows are put in bins along its variables. With U the sum of a bin's scores
 * and I its variance, the sum of U^2 / I is about chi-square, on the bins less what was fitted.
 *
 * I is the larger of the information and the squared scores, so that neither overdispersion nor a
 * bin of nothing but zeros looks like a pattern. */
#include "data/survey.h"
#include "density/test_tails.h"
#include "method/smooth/method.h"
#include "result/smooths.h"

#include <math.h>

/* For each function of the basis. */
enum {
    BINS = 3
};

typedef struct {
    double score, squares, information;
} bin;

/* One term's bins, for each of its curves in turn. */
typedef struct {
    const zi_smooth *smooth;
    const zi_latent_statement *statement;
    int64_t side, count; /* along one variable, and of one curve */
    bin *bins;
} binning;

static binning make_bins(const zi_fitting *fitting, int64_t t, zi_pool *pool)
{
    binning made = {zi_smooth_of(&fitting->terms.terms[t])};
    if (made.smooth == NULL)
        return made;
    made.statement = &fitting->design->latent[fitting->terms.statement[t]];
    made.side = made.count = BINS * zi_smooth_basis_functions(&made.smooth->basis);
    if (made.statement->factors[0].y.data) {
        made.side = (int64_t)ceil(sqrt((double)made.count));
        made.count = made.side * made.side;
    }
    made.bins = ZI_NEW(pool, bin, made.smooth->curves * made.count);
    return made;
}

static void add_block(const zi_fitting *fitting, const binning *own, int64_t b, const zi_jet *jet)
{
    const zi_blocked_rows *model = &fitting->model;
    const zi_latent_factor *factor = own->statement->factors;
    int part = own->smooth->part;
    const double *slope = zi_jet_get(jet, ZI_D1(part)), *bend = zi_jet_get(jet, ZI_D2(part, part));
    const double *weight = zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT);
    bool sampling = zi_design_is_sampled(fitting->design);
    for (int i = 0; slope && bend && i < model->blocks[b].count; i++) {
        int64_t row = model->source[b * ZI_BLOCK + i],
                curve = zi_smooth_curve(factor->options, row);
        if (curve < 0)
            continue;
        double by = zi_vector_at(own->statement->effects->values, row, 1);
        double square = weight[i] * (sampling ? weight[i] : 1) * by * by;
        bin *target = own->bins + curve * own->count +
                      zi_smooth_basis_bin(&own->smooth->basis, zi_vector_at(factor->x, row, 0),
                                          zi_vector_at(factor->y, row, 0), own->side);
        target->score += weight[i] * by * slope[i];
        target->squares += square * slope[i] * slope[i];
        target->information -= square * bend[i];
    }
}

static double test_bins(const bin *bins, int64_t count, double edf)
{
    /* The curve's level is fitted too. */
    double statistic = 0, df = -edf - 1;
    for (const bin *own = bins; own < bins + count; own++) {
        double variance = fmax(own->squares, own->information);
        statistic += variance > 0 ? own->score * own->score / variance : 0;
        df += variance > 0;
    }
    return df >= 1 ? zi_chi_square_tail(statistic, df) : NAN;
}

static zic_status check_bases(const zi_fitting *fitting, zic_fit *fit, zi_fitted_block fitted,
                              const void *context, zi_pool *pool, zic_error **error)
{
    int64_t terms = fitting->terms.count;
    binning *binnings = ZI_NEW(pool, binning, terms);
    for (int64_t t = 0; t < terms && !pool->failed; t++)
        binnings[t] = make_bins(fitting, t, pool);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t b = 0; b < fitting->model.block_count; b++) {
        if (b % ZI_TASK_BLOCKS == ZI_TASK_BLOCKS - 1)
            ZI_CHECK(zi_team_poll(fitting->team, error));
        const zi_jet *jet = fitted(context, b);
        for (int64_t t = 0; t < terms; t++)
            if (binnings[t].smooth)
                add_block(fitting, &binnings[t], b, jet);
    }
    double *summary = fit->latent->curves;
    for (const binning *own = binnings; own < binnings + terms; own++)
        for (int64_t c = 0; own->smooth && c < own->smooth->curves; c++, summary += ZI_CURVE_VALUES)
            summary[ZI_CURVE_BASIS_P] =
                test_bins(own->bins + c * own->count, own->count, summary[ZI_CURVE_EDF]);
    return ZIC_OK;
}

zic_status zi_check_bases(const zi_fitting *fitting, zic_fit *fit, zi_fitted_block fitted,
                          const void *context, zic_error **error)
{
    if (fit->outcome == ZIC_OUTCOME_NOT_CONVERGED)
        return ZIC_OK;
    zi_pool pool = {0};
    zic_status status = check_bases(fitting, fit, fitted, context, &pool, error);
    if (status == ZIC_OK)
        zi_fit_explain_smooths(fit);
    zi_pool_free(&pool);
    return status;
}
