/* What latent effects and posterior draws add to a block of predictors. */
#include "linalg/dense.h"
#include "predict/predictors.h"
#include "result/posterior.h"

/* For central differences in working hyperparameters, which are of order 1. */
static const double hyper_step = 1e-4;

/* Loops over the parts a and b <= a. */
#define FOR_PAIRS                                                                                  \
    for (int a = 0; a < ZI_DESIGN_PARTS; a++)                                                      \
        for (int b = 0; b <= a; b++)

void zi_triangle_factor(int rows, zi_triangle *triangle)
{
    double(*at)[ZI_STRIDE] = triangle->at;
    FOR_PAIRS
    for (int i = 0; i < rows; i++) {
        double whole = at[ZI_PAIR(a, b)][i], rest = whole, pivot = at[ZI_PAIR(b, b)][i];
        for (int c = 0; c < b; c++)
            rest -= at[ZI_PAIR(a, c)][i] * at[ZI_PAIR(b, c)][i];
        if (a == b)
            at[ZI_PAIR(a, a)][i] = rest > 1e-14 * whole ? sqrt(fabs(rest)) : 0;
        else
            at[ZI_PAIR(a, b)][i] = pivot > 0 ? rest / pivot : 0;
    }
}

static bool is_unseen(const zi_row_effect *effect)
{
    return effect->unseen[0][0] + effect->unseen[1][1] + effect->unseen[2][2] > 0;
}

static bool any_unseen(const zi_prediction_pass *pass)
{
    for (int64_t row = 0; row < pass->design->rows; row++) {
        uint8_t incomplete;
        zi_row_effect effect;
        zi_design_find_incomplete(&pass->unscanned, row, 1, &incomplete);
        if (incomplete)
            continue;
        zi_row_effects_at(pass->effects, row, &effect, NULL);
        if (is_unseen(&effect))
            return true;
    }
    return false;
}

/* Binds the effects again, a step to either side in each hyperparameter. */
static zic_status bind_moved(zi_prediction_pass *pass, unsigned options, zic_error **error)
{
    const zi_fitted_latent *latent = pass->fit->latent;
    pass->hyper_count = latent->terms.hyper_count;
    pass->moved = ZI_NEW(&pass->pool, zi_row_effects *, 2 * pass->hyper_count);
    for (int64_t m = 0; m < 2 * pass->hyper_count; m++) {
        double *hyper = zi_pool_copy(&pass->pool, latent->hyper, pass->hyper_count, sizeof *hyper);
        ZI_CHECK(ZI_POOL_STATUS(&pass->pool, error));
        hyper[m / 2] += m % 2 ? -hyper_step : hyper_step;
        ZI_CHECK(zi_row_effects_new(&pass->pool, pass->fit, pass->design, hyper, options,
                                    &pass->moved[m], error));
    }
    return ZIC_OK;
}

zic_status zi_prediction_pass_bind_effects(zi_prediction_pass *pass, zic_error **error)
{
    bool known = pass->groups == ZIC_GROUPS_KNOWN, errors = pass->options & ZI_PREDICT_ERRORS;
    unsigned options = known ? 0 : ZI_EFFECTS_ALL_NEW;
    ZI_CHECK(zi_row_effects_new(&pass->pool, pass->fit, pass->design, NULL, options, &pass->effects,
                                error));
    if (known && errors)
        ZI_CHECK(zi_row_effects_new(&pass->pool, pass->fit, pass->design, NULL, ZI_EFFECTS_ERRORS,
                                    &pass->effect_errors, error));
    if (!any_unseen(pass))
        return ZIC_OK;
    pass->mixes = true;
    return errors || pass->draw_count > 0 ? bind_moved(pass, options, error) : ZIC_OK;
}

/* Fills `unseen` and, if asked, adds the known effects. Returns whether anything is unseen. */
static bool read_effects(zi_predictors *block, const zi_row_effects *effects, bool add_known,
                         zi_triangle *unseen)
{
    bool any = false;
    for (int i = 0; i < block->padded; i++) {
        zi_row_effect effect = {0};
        if (!block->incomplete[i])
            zi_row_effects_at(effects, block->first + i, &effect, NULL);
        for (int a = 0; add_known && a < ZI_DESIGN_PARTS; a++)
            block->predictor[a][i] += effect.mean[a];
        FOR_PAIRS
        unseen->at[ZI_PAIR(a, b)][i] = effect.unseen[a][b];
        any |= is_unseen(&effect);
    }
    return any;
}

void zi_predictors_add_effects(zi_predictors *block)
{
    const zi_prediction_pass *pass = block->pass;
    block->has_unseen = read_effects(block, pass->effects, true, &block->unseen);
    if (!block->has_unseen)
        return;
    block->factor = block->unseen;
    zi_triangle_factor(block->padded, &block->factor);
    for (int64_t h = 0; h < pass->hyper_count; h++) {
        zi_triangle *slope = &block->factor_slopes[h], *below = &block->triangle;
        read_effects(block, pass->moved[2 * h], false, slope);
        read_effects(block, pass->moved[2 * h + 1], false, below);
        zi_triangle_factor(block->padded, slope);
        zi_triangle_factor(block->padded, below);
        for (int pair = 0; pair < ZI_LENGTH(slope->at); pair++)
            for (int i = 0; i < block->padded; i++)
                slope->at[pair][i] = (slope->at[pair][i] - below->at[pair][i]) / (2 * hyper_step);
    }
}

double zi_predictors_hyper_slope(const zi_predictors *block, const zi_value_and_gradient *function,
                                 int64_t hyper, int row)
{
    double slope = 0;
    for (int pair = 0; block->has_unseen && pair < ZI_LENGTH(block->factor.at); pair++)
        slope += function->factor_slope.at[pair][row] * block->factor_slopes[hyper].at[pair][row];
    return slope;
}

/* Adds to block->start what follows the parameters, and sets the variance of the rest. */
void zi_predictors_add_effect_errors(zi_predictors *block, const zi_value_and_gradient *function,
                                     double *variance)
{
    const zi_prediction_pass *pass = block->pass;
    int64_t rank = pass->fit->covariance.rank;
    zi_fill(variance, 0, block->padded);
    for (int i = 0; i < block->count; i++) {
        for (int64_t h = 0; function->averaged && h < pass->hyper_count; h++) {
            double slope = zi_predictors_hyper_slope(block, function, h, i);
            for (int64_t r = 0; r < rank; r++)
                block->start[r * ZI_STRIDE + i] +=
                    slope * pass->fit->latent->hyper_root[r * pass->hyper_count + h];
        }
        if (pass->effect_errors == NULL || block->incomplete[i])
            continue;
        zi_row_effect effect;
        zi_fill(block->loadings, 0, rank * ZI_DESIGN_PARTS);
        zi_row_effects_at(pass->effect_errors, block->first + i, &effect, block->loadings);
        for (int a = 0; a < ZI_DESIGN_PARTS; a++) {
            for (int64_t r = 0; r < rank; r++)
                block->start[r * ZI_STRIDE + i] +=
                    function->slope[a][i] * block->loadings[a * rank + r];
            for (int b = 0; b < ZI_DESIGN_PARTS; b++)
                variance[i] += function->slope[a][i] * effect.error[a][b] * function->slope[b][i];
        }
        variance[i] = variance[i] < 0 ? 0 : variance[i];
    }
}

/* The unseen effects' factor at a draw's hyperparameters, without binding the terms again. Each
 * part's variance v moves by the sum of v'_h (exp(2 change_h) - 1) / 2, which is exact where the
 * hyperparameters are logs of standard deviations. Correlations stay at their fitted values. */
static void scale_factor(zi_predictors *block, const double *hyper)
{
    const zi_prediction_pass *pass = block->pass;
    for (int a = 0; a < ZI_DESIGN_PARTS; a++) {
        const double *fitted = block->unseen.at[ZI_PAIR(a, a)];
        double variance[ZI_STRIDE];
        zi_copy(variance, fitted, block->padded);
        for (int64_t h = 0; h < pass->hyper_count; h++) {
            double change = hyper[h] - pass->fit->latent->hyper[h];
            bool is_sd = pass->fit->latent->terms.hypers[h].role == ZI_HYPER_SD;
            double growth = is_sd ? expm1(2 * change) : 2 * change;
            for (int pair = ZI_PAIR(a, 0); pair <= ZI_PAIR(a, a); pair++)
                for (int i = 0; i < block->padded; i++)
                    variance[i] +=
                        growth * block->factor.at[pair][i] * block->factor_slopes[h].at[pair][i];
        }
        for (int i = 0; i < block->padded; i++) {
            double scale = variance[i] > 0 && fitted[i] > 0 ? sqrt(variance[i] / fitted[i]) : 0;
            for (int pair = ZI_PAIR(a, 0); pair <= ZI_PAIR(a, a); pair++)
                block->triangle.at[pair][i] = scale * block->factor.at[pair][i];
        }
    }
}

const zi_triangle *zi_predictors_set_draw(zi_predictors *block, int64_t draw)
{
    const zi_prediction_pass *pass = block->pass;
    const zi_posterior *posterior = pass->fit->posterior;
    int64_t joint = zi_prediction_pass_joint_draw(pass, draw);
    zi_predictors_set_fixed(block, pass->draws + draw * pass->fit->size);
    if (pass->effects && pass->groups == ZIC_GROUPS_KNOWN)
        zi_row_effects_add_draw(pass->effects, posterior->effects + joint * posterior->effect_count,
                                block->first, block->count, block->predictor);
    if (!block->has_unseen)
        return NULL;
    scale_factor(block, posterior->hypers + joint * posterior->hyper_count);
    return &block->triangle;
}
