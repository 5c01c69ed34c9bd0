#include "analysis/validation/validation.h"

#include "criteria/pointwise.h"

#include <math.h>
#include <zicount/formula.h>

/* Only rows that every model can predict are scored, so that the totals compare. */
static bool is_scored(const zi_validation *self, int64_t row)
{
    for (int64_t m = 0; m < self->count; m++)
        if (isnan(self->models[m].loglik[row]))
            return false;
    return self->folds.weight[row] > 0;
}

bool zi_validation_has_scores(const zi_validation *validation)
{
    for (int64_t row = 0; row < validation->folds.rows; row++)
        if (is_scored(validation, row))
            return true;
    return false;
}

/* One model's deviance by independent unit, which is a group or an observation. */
static zi_pointwise *sum_by_unit(const zi_validation *self, int64_t m, zi_pool *pool)
{
    const zi_folds *folds = &self->folds;
    zi_pointwise *units = zi_pointwise_new(pool, folds->group ? folds->group_count : folds->rows);
    if (units == NULL)
        return NULL;
    bool frequencies = folds->group == NULL && !folds->sampling_weights;
    zi_fill(units->values[ZI_LOOIC], 0, units->rows);
    for (int64_t row = 0; row < folds->rows; row++) {
        if (!is_scored(self, row))
            continue;
        int64_t unit = folds->group ? folds->group[row] : row;
        units->frequency[unit] = frequencies ? folds->weight[row] : 1;
        units->values[ZI_LOOIC][unit] -=
            2 * (frequencies ? 1 : folds->weight[row]) * self->models[m].loglik[row];
    }
    return units;
}

static void name_model(zic_result *table, const zi_validated_model *model)
{
    zi_text text = {0};
    zi_response_distribution_describe(&model->fit->spec.law, &text);
    table->pool.failed |= text.failed;
    zi_result_set_text(table, "model", text.data);
    zi_result_set_text(table, "formula", zic_design_formula(model->design));
    zi_text_free(&text);
}

static void add_notes(const zi_validation *self, int64_t unscored, zic_result *table)
{
    const zi_folds *folds = &self->folds;
    if (folds->group)
        zi_result_add_note(table, "%lld folds of the %lld groups, each predicted as a new one.",
                           (long long)folds->count, (long long)folds->group_count);
    else
        zi_result_add_note(table, "%lld folds of the observations.", (long long)folds->count);
    if (unscored > 0)
        zi_result_add_note(
            table,
            "%lld of the rows are not scored, as some model cannot predict them from "
            "the other folds, which may lack their level of a factor.",
            (long long)unscored);
    bool unconverged = false;
    for (int64_t m = 0; m < self->count; m++)
        unconverged |= self->models[m].unconverged > 0;
    if (unconverged)
        zi_result_add_note(table, "Some refits did not converge, and are scored as they stood.");
    else
        zi_result_present(table, "unconverged", NULL, ZI_STYLE_HIDDEN);
}

static void present(const zi_validation *self, zic_result *table)
{
    bool one_formula = true;
    for (int64_t m = 1; m < self->count; m++)
        one_formula &= self->models[m].design->recipe == self->models[0].design->recipe;
    int32_t compared = self->count > 1 ? 2 : ZI_STYLE_HIDDEN;
    zi_result_present(table, "model", "Model", ZI_STYLE_USUAL);
    zi_result_present(table, "formula", "Formula", one_formula ? ZI_STYLE_HIDDEN : ZI_STYLE_USUAL);
    zi_result_present(table, "deviance", "Deviance", 2);
    zi_result_present(table, "se", "SE", 2);
    zi_result_present(table, "log_loss", "Log loss", ZI_STYLE_USUAL);
    zi_result_present(table, "difference", "Difference", compared);
    zi_result_present(table, "difference_se", "Its SE", compared);
    zi_result_present(table, "rank", "Rank", self->count > 1 ? 0 : ZI_STYLE_HIDDEN);
}

static void add_models(const zi_validation *self, zi_pointwise *const *units,
                       const zi_total *totals, zic_result *table)
{
    int64_t best = 0, unscored = 0;
    double weight = 0;
    for (int64_t row = 0; row < self->folds.rows; row++) {
        weight += is_scored(self, row) ? self->folds.weight[row] : 0;
        unscored += self->folds.weight[row] > 0 && !is_scored(self, row);
    }
    for (int64_t m = 0; m < self->count; m++)
        best = totals[m].sum < totals[best].sum ? m : best;
    for (int64_t m = 0; m < self->count; m++) {
        zi_total difference = zi_pointwise_total(units[m], units[best], ZI_LOOIC);
        int64_t rank = 1;
        for (int64_t other = 0; other < self->count; other++)
            rank += totals[other].sum < totals[m].sum;
        zi_result_add_row(table);
        name_model(table, &self->models[m]);
        zi_result_set_number(table, "deviance", totals[m].sum);
        zi_result_set_number(table, "se", totals[m].se);
        zi_result_set_number(table, "log_loss", totals[m].sum / (2 * weight));
        zi_result_set_number(table, "difference", difference.sum);
        zi_result_set_number(table, "difference_se", difference.se);
        zi_result_set_integer(table, "rank", rank);
        zi_result_set_integer(table, "unconverged", self->models[m].unconverged);
    }
    present(self, table);
    add_notes(self, unscored, table);
}

zic_result *zi_validation_summary(const zi_validation *validation)
{
    zi_pool pool = {0};
    zic_result *table = zi_result_new("Cross-validation", 0);
    zi_pointwise **units = ZI_NEW(&pool, zi_pointwise *, validation->count);
    zi_total *totals = ZI_NEW(&pool, zi_total, validation->count);
    for (int64_t m = 0; m < validation->count && !pool.failed; m++) {
        units[m] = sum_by_unit(validation, m, &pool);
        if (units[m])
            totals[m] = zi_pointwise_total(units[m], NULL, ZI_LOOIC);
    }
    if (table && pool.failed)
        table->pool.failed = true;
    else if (table)
        add_models(validation, units, totals, table);
    zi_pool_free(&pool);
    return table;
}

zic_result *zi_validation_pointwise(const zi_validation *validation)
{
    const zi_folds *folds = &validation->folds;
    zic_result *table = zi_result_new("Log probabilities of rows left out", folds->rows);
    for (int64_t m = 0; table && m < validation->count; m++) {
        zi_text name = {0};
        zi_text_add(&name, "model_%lld", (long long)m + 1);
        table->pool.failed |= name.failed;
        double *column = name.failed ? NULL : zi_result_numbers(table, name.data);
        zi_text_free(&name);
        for (int64_t row = 0; column && row < folds->rows; row++)
            column[row] = folds->weight[row] > 0 ? validation->models[m].loglik[row] : NAN;
    }
    return table;
}
