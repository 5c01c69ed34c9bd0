/* What latent effects and posterior draws add to a block of predictors. */
#include "base/dense.h"
#include "fit/posterior.h"
#include "fit/predictors.h"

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

static bool any_unseen(const zi_sweep *sweep)
{
    for (int64_t row = 0; row < sweep->design->rows; row++) {
        uint8_t incomplete;
        zi_row_effect effect;
        zi_design_find_incomplete(&sweep->unscanned, row, 1, &incomplete);
        if (incomplete)
            continue;
        zi_row_effects_at(sweep->effects, row, &effect, NULL);
        if (is_unseen(&effect))
            return true;
    }
    return false;
}

/* Binds the effects again, a step to either side in each hyperparameter. */
static zic_status bind_moved(zi_sweep *sweep, unsigned options, zic_error **error)
{
    const zi_fitted_latent *latent = sweep->fit->latent;
    sweep->hyper_count = latent->terms.hyper_count;
    sweep->moved = ZI_NEW(&sweep->pool, zi_row_effects *, 2 * sweep->hyper_count);
    for (int64_t m = 0; m < 2 * sweep->hyper_count; m++) {
        double *hyper =
            zi_pool_copy(&sweep->pool, latent->hyper, sweep->hyper_count, sizeof *hyper);
        ZI_CHECK(ZI_POOL_STATUS(&sweep->pool, error));
        hyper[m / 2] += m % 2 ? -hyper_step : hyper_step;
        ZI_CHECK(zi_row_effects_new(&sweep->pool, sweep->fit, sweep->design, hyper, options,
                                    &sweep->moved[m], error));
    }
    return ZIC_OK;
}

zic_status zi_sweep_bind_effects(zi_sweep *sweep, zic_error **error)
{
    bool known = sweep->groups == ZIC_GROUPS_KNOWN, errors = sweep->options & ZI_SWEEP_ERRORS;
    unsigned options = known ? 0 : ZI_EFFECTS_ALL_NEW;
    ZI_CHECK(zi_row_effects_new(&sweep->pool, sweep->fit, sweep->design, NULL, options,
                                &sweep->effects, error));
    if (known && errors)
        ZI_CHECK(zi_row_effects_new(&sweep->pool, sweep->fit, sweep->design, NULL,
                                    ZI_EFFECTS_ERRORS, &sweep->effect_errors, error));
    if (!any_unseen(sweep))
        return ZIC_OK;
    sweep->mixes = true;
    return errors || sweep->draw_count > 0 ? bind_moved(sweep, options, error) : ZIC_OK;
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
    const zi_sweep *sweep = block->sweep;
    block->has_unseen = read_effects(block, sweep->effects, true, &block->unseen);
    if (!block->has_unseen)
        return;
    block->factor = block->unseen;
    zi_triangle_factor(block->padded, &block->factor);
    for (int64_t h = 0; h < sweep->hyper_count; h++) {
        zi_triangle *slope = &block->factor_slopes[h], *below = &block->triangle;
        read_effects(block, sweep->moved[2 * h], false, slope);
        read_effects(block, sweep->moved[2 * h + 1], false, below);
        zi_triangle_factor(block->padded, slope);
        zi_triangle_factor(block->padded, below);
        for (int pair = 0; pair < ZI_LENGTH(slope->at); pair++)
            for (int i = 0; i < block->padded; i++)
                slope->at[pair][i] = (slope->at[pair][i] - below->at[pair][i]) / (2 * hyper_step);
    }
}

double zi_predictors_hyper_slope(const zi_predictors *block, const zi_graded *graded, int64_t hyper,
                                 int row)
{
    double slope = 0;
    for (int pair = 0; block->has_unseen && pair < ZI_LENGTH(block->factor.at); pair++)
        slope += graded->factor_slope.at[pair][row] * block->factor_slopes[hyper].at[pair][row];
    return slope;
}

/* Adds to block->start what follows the parameters, and sets the variance of the rest. */
void zi_predictors_add_effect_errors(zi_predictors *block, const zi_graded *graded,
                                     double *variance)
{
    const zi_sweep *sweep = block->sweep;
    int64_t rank = sweep->fit->rank;
    zi_fill(variance, 0, block->padded);
    for (int i = 0; i < block->count; i++) {
        for (int64_t h = 0; graded->averaged && h < sweep->hyper_count; h++) {
            double slope = zi_predictors_hyper_slope(block, graded, h, i);
            for (int64_t r = 0; r < rank; r++)
                block->start[r * ZI_STRIDE + i] +=
                    slope * sweep->fit->latent->hyper_root[r * sweep->hyper_count + h];
        }
        if (sweep->effect_errors == NULL || block->incomplete[i])
            continue;
        zi_row_effect effect;
        zi_fill(block->loadings, 0, rank * ZI_DESIGN_PARTS);
        zi_row_effects_at(sweep->effect_errors, block->first + i, &effect, block->loadings);
        for (int a = 0; a < ZI_DESIGN_PARTS; a++) {
            for (int64_t r = 0; r < rank; r++)
                block->start[r * ZI_STRIDE + i] +=
                    graded->slope[a][i] * block->loadings[a * rank + r];
            for (int b = 0; b < ZI_DESIGN_PARTS; b++)
                variance[i] += graded->slope[a][i] * effect.error[a][b] * graded->slope[b][i];
        }
        variance[i] = variance[i] < 0 ? 0 : variance[i];
    }
}

/* The unseen effects' factor at a draw's hyperparameters, without binding the terms again. Each
 * part's variance v moves by the sum of v'_h (exp(2 change_h) - 1) / 2, which is exact where the
 * hyperparameters are logs of standard deviations. Correlations stay at their fitted values. */
static void scale_factor(zi_predictors *block, const double *hyper)
{
    const zi_sweep *sweep = block->sweep;
    for (int a = 0; a < ZI_DESIGN_PARTS; a++) {
        const double *fitted = block->unseen.at[ZI_PAIR(a, a)];
        double variance[ZI_STRIDE];
        zi_copy(variance, fitted, block->padded);
        for (int64_t h = 0; h < sweep->hyper_count; h++) {
            double change = hyper[h] - sweep->fit->latent->hyper[h];
            bool is_sd = sweep->fit->latent->terms.hypers[h].role == ZI_HYPER_SD;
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
    const zi_sweep *sweep = block->sweep;
    const zi_posterior *posterior = sweep->fit->posterior;
    int64_t joint = zi_sweep_joint_draw(sweep, draw);
    zi_predictors_set_fixed(block, sweep->draws + draw * sweep->fit->size);
    if (sweep->effects && sweep->groups == ZIC_GROUPS_KNOWN)
        zi_row_effects_add_draw(sweep->effects,
                                posterior->effects + joint * posterior->effect_count, block->first,
                                block->count, block->predictor);
    if (!block->has_unseen)
        return NULL;
    scale_factor(block, posterior->hypers + joint * posterior->hyper_count);
    return &block->triangle;
}
