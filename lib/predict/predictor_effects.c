/* What latent effects and posterior draws add to a block of predictors. */
#include "linalg/dense.h"
#include "predict/predictors.h"
#include "predict/treatment.h"
#include "result/gaussian_draws.h"
#include "result/posterior.h"

/* A pivot below this share of its variance is rounding, and the covariance singular. */
static const double singular_share = 1e-14;

/* A row with more drift than this lies beyond a trend's knots; between them it has far less. */
static const double least_forecast_drift = 2e-3;

/* Keeps the one draw of the effects apart from simulations with the same seed. */
static const uint64_t one_draw_stream = 0x6F6E652064726177;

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
            at[ZI_PAIR(a, a)][i] = rest > singular_share * whole ? sqrt(fabs(rest)) : 0;
        else
            at[ZI_PAIR(a, b)][i] = pivot > 0 ? rest / pivot : 0;
    }
}

zic_status zi_prediction_pass_draw_once(zi_prediction_pass *pass, zic_error **error)
{
    const zic_fit *fit = pass->fit;
    double *effects = ZI_NEW(&pass->pool, double, fit->latent->terms.size);
    double *parameters = zi_pool_copy(&pass->pool, fit->estimate, fit->size, sizeof *parameters);
    ZI_CHECK(ZI_POOL_STATUS(&pass->pool, error));
    pass->drawn_effects = effects;
    pass->parameters = parameters;
    zi_random random;
    zi_random_init(&random, pass->prediction->spec.seed, one_draw_stream);
    if (fit->posterior) {
        zi_posterior_joint_draw(fit, zi_random_index(&random, fit->posterior->joint_count),
                                parameters, NULL, effects);
        return ZIC_OK;
    }
    zi_gaussian_draws *draws;
    ZI_CHECK(zi_gaussian_draws_new(&pass->pool, fit, true, &draws, error));
    zi_gaussian_draws_effects(draws, &random, effects);
    return ZIC_OK;
}

static bool any_unseen(const zi_prediction_pass *pass, bool drifting)
{
    const zi_map *map = zi_row_effects_map(pass->effects);
    const zic_design *design = pass->design;
    for (const zi_z_column *column = map->unseen; column < map->unseen + map->unseen_count;
         column++)
        for (int64_t row = 0; column->drifts == drifting && row < design->rows; row++)
            if (!(design->incomplete && design->incomplete[row]) && column->index[row] >= 0 &&
                zi_z_column_value(column, row) != 0)
                return true;
    return false;
}

/* Binds the effects again, a step to either side in each hyperparameter. */
static zic_status bind_moved(zi_prediction_pass *pass, const zi_mapping *mappings,
                             zic_error **error)
{
    const zi_fitted_latent *latent = pass->fit->latent;
    pass->hyper_count = latent->terms.hyper_count;
    pass->moved = ZI_NEW(&pass->pool, zi_row_effects *, 2 * pass->hyper_count);
    for (int64_t m = 0; m < 2 * pass->hyper_count; m++) {
        double *hyper = zi_pool_copy(&pass->pool, latent->hyper, pass->hyper_count, sizeof *hyper);
        ZI_CHECK(ZI_POOL_STATUS(&pass->pool, error));
        ZI_CHECK(zi_team_poll(pass->team, error));
        hyper[m / 2] += m % 2 ? -ZI_HYPER_STEP : ZI_HYPER_STEP;
        ZI_CHECK(zi_row_effects_new(&pass->pool, pass->fit, pass->design, hyper, mappings,
                                    &pass->moved[m], error));
    }
    return ZIC_OK;
}

/* The ZIC_GROUPS value of a term in this pass, in which one that does not count is typical. */
static int32_t treatment_in(const zi_prediction_pass *pass, int64_t t)
{
    const zi_term *term = &pass->fit->latent->terms.terms[t];
    int32_t treatment = zi_term_treatment(pass->prediction, pass->use, t);
    bool enters = false;
    for (int64_t h = 0; h < term->hyper_count; h++)
        enters |= pass->uses[term->hypers[h].part];
    bool drawn =
        pass->options & ZI_PREDICT_FIXED && zi_term_is_drawn(pass->prediction, pass->use, t);
    return enters && !drawn ? treatment : ZIC_GROUPS_TYPICAL;
}

zic_status zi_prediction_pass_bind_effects(zi_prediction_pass *pass, zic_error **error)
{
    const zic_fit *fit = pass->fit;
    int64_t count = fit->latent->terms.count;
    zi_mapping *all = ZI_NEW(&pass->pool, zi_mapping, 2 * count);
    ZI_CHECK(ZI_POOL_STATUS(&pass->pool, error));
    zi_mapping *spreading = all + count;
    bool kept = false, spreads = false;
    for (int64_t t = 0; t < count; t++) {
        int32_t treatment = treatment_in(pass, t);
        all[t] = zi_treatment_mapping(treatment);
        spreading[t] = treatment == ZIC_GROUPS_POPULATION ? ZI_MAP_OMITTED : all[t];
        pass->population |= treatment == ZIC_GROUPS_POPULATION;
        kept |= treatment == ZIC_GROUPS_KNOWN;
        spreads |= spreading[t] != ZI_MAP_OMITTED;
    }
    if (!kept)
        pass->options &= ~(unsigned)ZI_PREDICT_CONDITIONAL_MEAN;
    if (!spreads && !pass->population)
        return ZIC_OK;
    ZI_CHECK(zi_row_effects_new(&pass->pool, fit, pass->design, NULL, all, &pass->effects, error));
    pass->spread = spreads ? pass->effects : NULL;
    if (spreads && pass->population)
        ZI_CHECK(zi_row_effects_new(&pass->pool, fit, pass->design, NULL, spreading, &pass->spread,
                                    error));
    if (kept && pass->options & (ZI_PREDICT_ERRORS | ZI_PREDICT_CONDITIONAL_MEAN))
        ZI_CHECK(zi_row_effects_of_map(&pass->pool, fit, zi_row_effects_map(pass->effects),
                                       pass->design->rows, true, &pass->effect_errors, error));
    pass->drifts = any_unseen(pass, true);
    bool unseen = pass->drifts || any_unseen(pass, false);
    pass->mixes |= unseen || pass->options & ZI_PREDICT_CONDITIONAL_MEAN;
    bool moves = pass->options & (ZI_PREDICT_ERRORS | ZI_PREDICT_SUMS | ZI_PREDICT_FIXED) ||
                 pass->draw_count > 0;
    return unseen && moves ? bind_moved(pass, all, error) : ZIC_OK;
}

/* A row's effects, with the drift among the unseen ones unless trends are held. */
static void find_row_effect(const zi_predictors *block, const zi_row_effects *effects, int i,
                            zi_row_effect *effect)
{
    zi_row_effects_at(effects, block->first + i, effect, NULL);
    for (int a = 0; !block->holds_trends && a < ZI_DESIGN_PARTS; a++)
        effect->unseen[a][a] += effect->drift[a];
}

/* Sets `factor` to that of the effects' unseen covariance, plus `more` unless that is NULL. */
static void factor_unseen(const zi_predictors *block, const zi_row_effects *effects,
                          const zi_triangle *more, zi_triangle *factor)
{
    for (int i = 0; i < block->padded; i++) {
        zi_row_effect effect = {0};
        if (!block->incomplete[i])
            find_row_effect(block, effects, i, &effect);
        FOR_PAIRS
        factor->at[ZI_PAIR(a, b)][i] =
            effect.unseen[a][b] + (more ? more->at[ZI_PAIR(a, b)][i] : 0);
    }
    zi_triangle_factor(block->padded, factor);
}

/* At a mode, the shift s and the variance v of a row's count predictor are known to first order,
 * and so is the mean of its exponential: 1 + s + v / 2. A normal curve would give exp(s + v / 2),
 * too much where the data cut off the upper tail, as zeros do. So both are scaled to make the two
 * agree. */
static void add_skew(const zi_map *map, int64_t row, const double *skew, zi_row_effect *effect)
{
    double shift[ZI_DESIGN_PARTS] = {0};
    zi_map_add_row_product(map, row, skew, shift, 1);
    double growth = shift[ZI_COUNT] + effect->error[ZI_COUNT][ZI_COUNT] / 2;
    double share = growth > 0 ? log1p(growth) / growth : 1;
    for (int a = 0; a < ZI_DESIGN_PARTS; a++) {
        effect->mean[a] += shift[a] * (a == ZI_COUNT ? share : 1);
        effect->error[a][ZI_COUNT] *= sqrt(share);
        effect->error[ZI_COUNT][a] *= sqrt(share);
    }
}

/* Adds the kept effects to one row's predictors. With ZI_PREDICT_CONDITIONAL_MEAN their error is
 * averaged over, and otherwise it is set to 0. */
static void add_row_effects(zi_predictors *block, int i, zi_row_effect *effect)
{
    const zi_prediction_pass *pass = block->pass;
    const zi_map *map = zi_row_effects_map(pass->effects);
    bool conditional_mean = pass->options & ZI_PREDICT_CONDITIONAL_MEAN;
    int64_t row = block->first + i;
    find_row_effect(block, conditional_mean ? pass->effect_errors : pass->effects, i, effect);
    for (int a = 0; block->holds_trends && a < ZI_DESIGN_PARTS; a++)
        block->forecast[i] |= effect->drift[a] > least_forecast_drift;
    if (block->forecast[i])
        memset(effect->error, 0, sizeof effect->error);
    else if (conditional_mean && pass->fit->latent->skew)
        add_skew(map, row, pass->fit->latent->skew, effect);
    if (pass->drawn_effects) {
        zi_fill(effect->mean, 0, ZI_DESIGN_PARTS);
        zi_map_add_row_product(map, row, pass->drawn_effects, effect->mean, 1);
    }
    for (int a = 0; a < ZI_DESIGN_PARTS; a++)
        block->predictor[a][i] += effect->mean[a];
}

void zi_predictors_add_effects(zi_predictors *block)
{
    const zi_prediction_pass *pass = block->pass;
    zi_triangle *errors = &block->spread;
    memset(block->forecast, 0, sizeof block->forecast);
    for (int i = 0; i < block->padded; i++) {
        zi_row_effect effect = {0};
        if (!block->incomplete[i])
            add_row_effects(block, i, &effect);
        FOR_PAIRS
        {
            errors->at[ZI_PAIR(a, b)][i] = effect.error[a][b];
            block->unseen.at[ZI_PAIR(a, b)][i] = effect.unseen[a][b] + effect.error[a][b];
            block->has_unseen |= block->unseen.at[ZI_PAIR(a, b)][i] > 0;
        }
    }
    if (!block->has_unseen)
        return;
    block->factor = block->unseen;
    zi_triangle_factor(block->padded, &block->factor);
    for (int64_t h = 0; h < pass->hyper_count; h++) {
        zi_triangle *slope = &block->factor_slopes[h], *below = &block->triangle;
        factor_unseen(block, pass->moved[2 * h], errors, slope);
        factor_unseen(block, pass->moved[2 * h + 1], errors, below);
        for (int pair = 0; pair < ZI_LENGTH(slope->at); pair++)
            for (int i = 0; i < block->padded; i++)
                slope->at[pair][i] =
                    (slope->at[pair][i] - below->at[pair][i]) / (2 * ZI_HYPER_STEP);
    }
    if (pass->population && pass->spread)
        factor_unseen(block, pass->spread, NULL, &block->spread);
}

void zi_predictors_hold_trends(zi_predictors *block, bool held)
{
    if (!block->pass->drifts || block->holds_trends == held)
        return;
    block->holds_trends = held;
    zi_predictors_load(block, block->first);
}

void zi_predictors_add_drift(zi_predictors *block, int64_t draw, zi_random *random)
{
    const zi_prediction_pass *pass = block->pass;
    const zi_posterior *posterior = pass->fit->posterior;
    const zi_map *map = zi_row_effects_map(pass->effects);
    const double *hyper =
        posterior->hypers + zi_prediction_pass_joint_draw(pass, draw) * posterior->hyper_count;
    for (const zi_z_column *z = map->unseen; z < map->unseen + map->unseen_count; z++) {
        if (!z->drifts)
            continue;
        int64_t sd = pass->fit->latent->terms.first_hyper[z->term];
        double normal = zi_random_normal(random) * exp(hyper[sd] - pass->fit->latent->hyper[sd]);
        for (int i = 0; i < block->count; i++)
            if (!block->incomplete[i] && z->index[block->first + i] >= 0)
                block->predictor[z->predictor][i] +=
                    normal * zi_z_column_value(z, block->first + i);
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
            if (block->holds_trends)
                variance[i] += pow(function->slope[a][i], 2) * effect.drift[a];
            for (int b = 0; b < ZI_DESIGN_PARTS; b++)
                variance[i] += function->slope[a][i] * effect.error[a][b] * function->slope[b][i];
        }
        variance[i] = variance[i] < 0 ? 0 : variance[i];
    }
}

/* Half the slope of each row's unseen variance in one part, in a hyperparameter. */
static void find_variance_slope(const zi_predictors *block, int a, int64_t h, double *slope)
{
    zi_fill(slope, 0, block->padded);
    for (int pair = ZI_PAIR(a, 0); pair <= ZI_PAIR(a, a); pair++)
        for (int i = 0; i < block->padded; i++)
            slope[i] += block->factor.at[pair][i] * block->factor_slopes[h].at[pair][i];
}

/* Adds the change in a term's share of that variance at other hyperparameters. It is exact in the
 * logs of standard deviations, and of the first order in the rest. A field's share is its variance
 * times a function of the rest, and the two changes multiply, as they largely cancel. */
static void add_variance_change(const zi_predictors *block, int a, int64_t t, const double *hyper,
                                double *variance)
{
    const zi_fitted_latent *latent = block->pass->fit->latent;
    const zi_terms *terms = &latent->terms;
    int64_t first = terms->first_hyper[t];
    bool is_field = terms->terms[t].kind->field != NULL;
    double slope[ZI_STRIDE], rest[ZI_STRIDE] = {0};
    for (int64_t h = first + is_field; h < terms->first_hyper[t + 1]; h++) {
        double change = 2 * (hyper[h] - latent->hyper[h]);
        find_variance_slope(block, a, h, slope);
        zi_axpy(block->padded, terms->hypers[h].role == ZI_HYPER_SD ? expm1(change) : change, slope,
                is_field ? rest : variance);
    }
    if (!is_field)
        return;
    double growth = exp(2 * (hyper[first] - latent->hyper[first]));
    find_variance_slope(block, a, first, slope);
    for (int i = 0; i < block->padded; i++)
        if (slope[i] > 0)
            variance[i] +=
                growth * (rest[i] < 0 ? slope[i] * exp(rest[i] / slope[i]) : slope[i] + rest[i]) -
                slope[i];
}

/* The unseen effects' factor at a draw's hyperparameters, without binding the terms again.
 * Correlations between the parts stay at their fitted values. */
static void scale_factor(zi_predictors *block, const double *hyper)
{
    for (int a = 0; a < ZI_DESIGN_PARTS; a++) {
        const double *fitted = block->unseen.at[ZI_PAIR(a, a)];
        double variance[ZI_STRIDE];
        zi_copy(variance, fitted, block->padded);
        for (int64_t t = 0; block->pass->moved && t < block->pass->fit->latent->terms.count; t++)
            add_variance_change(block, a, t, hyper, variance);
        for (int i = 0; i < block->padded; i++) {
            double scale = variance[i] > 0 && fitted[i] > 0 ? sqrt(variance[i] / fitted[i]) : 0;
            for (int pair = ZI_PAIR(a, 0); pair <= ZI_PAIR(a, a); pair++)
                block->triangle.at[pair][i] = scale * block->factor.at[pair][i];
        }
    }
}

const zi_triangle *zi_predictors_factor_at(zi_predictors *block, const double *hyper)
{
    const zi_prediction_pass *pass = block->pass;
    if (!block->has_unseen)
        return NULL;
    if (zi_fit_is_posterior(pass->fit)) {
        scale_factor(block, hyper);
        return &block->triangle;
    }
    /* A maximum's hyperparameters need not be logs, so the factor moves along its slopes. */
    block->triangle = block->factor;
    for (int64_t h = 0; h < pass->hyper_count; h++)
        for (int pair = 0; pair < ZI_LENGTH(block->factor.at); pair++)
            zi_axpy(block->padded, hyper[h] - pass->fit->latent->hyper[h],
                    block->factor_slopes[h].at[pair], block->triangle.at[pair]);
    return &block->triangle;
}

const zi_triangle *zi_predictors_set_draw(zi_predictors *block, int64_t draw)
{
    const zi_prediction_pass *pass = block->pass;
    const zi_posterior *posterior = pass->fit->posterior;
    int64_t joint = zi_prediction_pass_joint_draw(pass, draw);
    zi_predictors_set_fixed(block, pass->draws + draw * pass->fit->size);
    if (pass->effects)
        zi_row_effects_add_draw(pass->effects, posterior->effects + joint * posterior->effect_count,
                                block->first, block->count, block->predictor);
    return zi_predictors_factor_at(block, posterior->hypers + joint * posterior->hyper_count);
}
