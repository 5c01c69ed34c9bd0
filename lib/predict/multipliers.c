#include "predict/multipliers.h"

#include "linalg/dense.h"
#include "predict/treatment.h"
#include "result/small_sample.h"

#include <math.h>

static void find_loadings(const zi_predictors *block, const zi_value_and_gradient *function,
                          int row, double *loadings)
{
    const zi_dense_terms *dense = &block->pass->dense;
    int64_t rank = block->pass->fit->covariance.rank;
    for (int64_t r = 0; r < rank; r++)
        loadings[r] = block->start[r * ZI_STRIDE + row];
    for (int64_t j = 0; j < dense->count; j++)
        zi_axpy(rank, function->slope[dense->terms[j].predictor][row] * block->columns[j][row],
                dense->root + dense->terms[j].parameter * dense->stride, loadings);
}

static double loading_on(const zi_predictors *block, const zi_value_and_gradient *function,
                         const zi_z_column *z, int row)
{
    return function->slope[z->predictor][row] * zi_z_column_value(z, block->first + row);
}

/* One row's form in the field_covariance of the term `t`. */
static double field_form(const zi_predictors *block, const zi_value_and_gradient *function, int row,
                         int64_t t)
{
    const zic_fit *fit = block->pass->fit;
    const zi_map *map = zi_row_effects_map(block->pass->effects);
    const zi_z_column *end = map->columns + map->column_count;
    const double *covariance = fit->small_sample->field_covariance[t];
    int64_t first = fit->latent->terms.first_effect[t],
            n = fit->latent->terms.terms[t].pattern.size;
    double sum = 0;
    for (const zi_z_column *a = map->columns; covariance && a < end; a++) {
        int64_t i = a->index[block->first + row] - first;
        double inner = 0;
        if (i < 0 || i >= n)
            continue;
        for (const zi_z_column *b = map->columns; b < end; b++) {
            int64_t j = b->index[block->first + row] - first;
            if (j >= 0 && j < n)
                inner += covariance[i * n + j] * loading_on(block, function, b, row);
        }
        sum += inner * loading_on(block, function, a, row);
    }
    return sum;
}

/* A forecast, or a place between the fitted ones, is partly unseen. */
static void allow_for_unseen_fields(const zi_predictors *block,
                                    const zi_value_and_gradient *function, int row,
                                    zi_allowance *sum)
{
    const zic_fit *fit = block->pass->fit;
    const zi_map *map = zi_row_effects_map(block->pass->spread);
    for (const zi_z_column *z = map->unseen; z < map->unseen + map->unseen_count; z++) {
        if (z->index[block->first + row] < 0 || !fit->latent->terms.terms[z->term].kind->field)
            continue;
        zi_allowance unit = zi_unseen_allowance(fit, z->term);
        double loading = loading_on(block, function, z, row);
        sum->variance += loading * loading * unit.variance;
        sum->error += loading * loading * unit.error;
    }
}

static zi_allowance allow_for_effects(const zi_predictors *block,
                                      const zi_value_and_gradient *function, int row, bool spreads)
{
    const zic_fit *fit = block->pass->fit;
    const zi_small_sample *small = fit->small_sample;
    const zi_terms *terms = &fit->latent->terms;
    const zi_map *map = zi_row_effects_map(block->pass->effects);
    zi_allowance sum = {0};
    if (spreads)
        allow_for_unseen_fields(block, function, row, &sum);
    for (int64_t t = 0; t < terms->count; t++) {
        if (terms->terms[t].kind->field) {
            sum.variance += field_form(block, function, row, t);
            continue;
        }
        bool seen = false;
        for (const zi_z_column *z = map->columns; z < map->columns + map->column_count; z++) {
            int32_t e = z->index[block->first + row];
            if (e < terms->first_effect[t] || e >= terms->first_effect[t + 1])
                continue;
            double slope = loading_on(block, function, z, row);
            sum.variance += slope * slope * small->effect_variance[e];
            seen = true;
        }
        int32_t treatment = zi_term_treatment(block->pass->prediction, block->pass->use, t);
        bool is_new =
            spreads && !seen && (treatment == ZIC_GROUPS_KNOWN || treatment == ZIC_GROUPS_NEW);
        for (int64_t h = terms->first_hyper[t]; is_new && h < terms->first_hyper[t + 1]; h++) {
            int32_t part = terms->hypers[h].part;
            double square = function->slope[part][row] * function->slope[part][row];
            sum.variance += square * small->variance_excess[h];
            sum.error += square * small->variance_error[h];
        }
    }
    return sum;
}

void zi_predictors_multipliers(zi_predictors *block, const zi_value_and_gradient *function,
                               const double *se, bool spreads, double *multiplier)
{
    const zi_prediction_pass *pass = block->pass;
    const zi_small_sample *small = pass->fit->small_sample;
    double level = pass->prediction->level;
    if (!zi_small_sample_varies(small)) {
        zi_uncertainty any = {1, 1, small ? small->df : INFINITY};
        zi_fill(multiplier, zi_uncertainty_multiplier(any, level), block->count);
        return;
    }
    for (int i = 0; i < block->count; i++) {
        find_loadings(block, function, i, block->loadings);
        double variance = se[i] * se[i];
        double rest =
            variance - zi_dot(pass->fit->covariance.rank, block->loadings, block->loadings);
        zi_allowance more = {0};
        if (small->effect_variance && pass->effects && !block->incomplete[i])
            more = allow_for_effects(block, function, i, spreads);
        zi_uncertainty found = zi_fit_uncertainty(pass->fit, block->loadings, rest, more.variance);
        zi_uncertainty_add_error(&found, variance + more.variance, more.error);
        multiplier[i] = zi_uncertainty_multiplier(found, level);
    }
}
