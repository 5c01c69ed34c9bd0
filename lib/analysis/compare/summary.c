/* A comparison for people to read: the ranking, the chosen model, and the pairs that matter. */
#include "analysis/compare/comparison.h"
#include "analysis/tests/tests.h"
#include "data/recipe.h"
#include "result/fit.h"

#include <math.h>
#include <zicount/posterior.h>

typedef struct {
    int32_t value;
    int decimals;
    const char *heading;
} quantity;

static const quantity likelihood_columns[] = {{ZIC_STATISTIC_DF, 0, "Parameters"},
                                              {ZIC_STATISTIC_LOGLIK, 2, "Log-lik"},
                                              {ZIC_STATISTIC_BIC, 2, "BIC"},
                                              {ZIC_STATISTIC_AIC, 2, "AIC"},
                                              {0}};
static const quantity posterior_columns[] = {{ZIC_STATISTIC_DEVIANCE, 2, "Deviance"},
                                             {ZIC_STATISTIC_DIC, 2, "DIC"},
                                             {ZIC_STATISTIC_WAIC, 2, "WAIC"},
                                             {ZIC_STATISTIC_LOOIC, 2, "LOOIC"},
                                             {0}};

const char *zi_comparison_criterion_name(const zic_comparison *comparison)
{
    const quantity *column = comparison->posterior ? posterior_columns : likelihood_columns;
    while (column->value != comparison->criterion)
        column++;
    return column->heading;
}

static const char *formula_of(const zi_compared *model)
{
    return model->fit->recipe ? zi_recipe_formula(model->fit->recipe) : "";
}

static void add_formulas(const zic_comparison *self, int name_width, zi_text *text)
{
    bool same = true;
    for (int64_t m = 1; m < self->count; m++)
        same &= strcmp(formula_of(&self->models[m]), formula_of(self->models)) == 0;
    if (same && *formula_of(self->models))
        zi_text_add(text, "Formula: %s\n", formula_of(self->models));
    for (int64_t m = 0; !same && m < self->count; m++)
        zi_text_add(text, "%-*s  %s\n", name_width, self->models[m].name,
                    formula_of(&self->models[m]));
    const double *statistics = self->models[0].fit->statistics;
    zi_text_add(text, "Observations: %.15g", statistics[ZIC_STATISTIC_NOBS]);
    if (statistics[ZIC_STATISTIC_DROPPED_ROWS] > 0)
        zi_text_add(text, " (rows dropped for a missing value: %.0f)",
                    statistics[ZIC_STATISTIC_DROPPED_ROWS]);
}

static void add_ranking(const zic_comparison *self, int name_width, zi_text *text)
{
    const quantity *columns = self->posterior ? posterior_columns : likelihood_columns;
    zi_text_add(text, "\n\nRanking by %s\n     %*s", zi_comparison_criterion_name(self), name_width,
                "");
    for (const quantity *column = columns; column->heading; column++)
        zi_text_add(text, "%13s", column->heading);
    zi_text_add(text, "%12s%8s\n", "Behind", "Weight");
    double best = NAN;
    for (int64_t rank = 1; rank <= self->count; rank++) {
        const zi_compared *model = self->models;
        while (model->rank != rank)
            model++;
        const double *statistics = model->fit->statistics;
        best = rank == 1 ? statistics[self->criterion] : best;
        zi_text_add(text, "%3lld  %-*s", (long long)rank, name_width, model->name);
        for (const quantity *column = columns; column->heading; column++)
            zi_text_add_statistic(text, 13, column->decimals, statistics[column->value]);
        zi_text_add_statistic(text, 12, 2, statistics[self->criterion] - best);
        zi_text_add_statistic(text, 8, 3, model->weight);
        zi_text_add(text, "%s\n",
                    model->fit->outcome == ZIC_OUTCOME_CONVERGED  ? ""
                    : model->fit->outcome == ZIC_OUTCOME_BOUNDARY ? "  at a boundary"
                                                                  : "  NOT CONVERGED");
    }
}

static void add_choice(const zic_comparison *self, zi_text *text)
{
    zi_text_add(text, "\nChosen: %s\n",
                self->chosen < 0 ? "none" : self->models[self->chosen].name);
    zi_text_add_wrapped(text, self->reason, 2);
}

static bool is_nested(const zic_comparison *self, int64_t small, int64_t large)
{
    return self->pairs[small * self->count + large].nesting == ZIC_NESTING_FIRST_IN_SECOND;
}

/* Nested models with none between them, and the chosen model beside each that is not nested. */
static bool is_shown(const zic_comparison *self, int64_t first, int64_t second)
{
    if (first == second || is_nested(self, second, first))
        return false;
    if (!is_nested(self, first, second))
        return second == self->chosen;
    for (int64_t m = 0; m < self->count; m++)
        if (is_nested(self, first, m) && is_nested(self, m, second))
            return false;
    return true;
}

static void add_test(const zi_pair *pair, zi_text *text)
{
    if (pair->nesting == ZIC_NESTING_EQUIVALENT) {
        zi_text_add(text, "%24s  the same fit", "");
        return;
    }
    bool nested = pair->nesting == ZIC_NESTING_FIRST_IN_SECOND;
    zi_text_add_statistic(text, 14, 2, pair->values[nested ? ZIC_PAIR_LR : ZIC_PAIR_VUONG_AIC]);
    zi_text_add_p(text, 10, pair->values[ZIC_PAIR_P], pair->reference);
    if (nested)
        zi_text_add(text, "  likelihood ratio, %s", zi_reference_words(pair->reference));
    else
        zi_text_add(text, "  %s", pair->reference ? "Vuong, AIC-corrected" : "not nested; no test");
}

static void add_pairs(const zic_comparison *self, int name_width, zi_text *text)
{
    zi_text_add(text, "\nPairs: a positive number favours the second model\n%*s%14s%10s\n",
                2 * name_width + 4, "", self->posterior ? "Difference" : "Statistic",
                self->posterior ? "Error" : "p");
    for (int nested = 1; nested >= 0; nested--)
        for (int64_t k = 0; k < self->count * self->count; k++) {
            int64_t first = k / self->count, second = k % self->count;
            if (is_nested(self, first, second) != nested || !is_shown(self, first, second))
                continue;
            zi_text_add(text, "  %-*s  %-*s", name_width, self->models[first].name, name_width,
                        self->models[second].name);
            if (self->posterior) {
                const double *difference = &self->pairs[k].values[zi_pair_difference(self)];
                zi_text_add_statistic(text, 14, 2, difference[0]);
                zi_text_add_statistic(text, 10, 2, difference[1]);
            } else {
                add_test(&self->pairs[k], text);
            }
            zi_text_add(text, "\n");
        }
}

zic_status zic_comparison_summary(const zic_comparison *comparison, char *buffer, int64_t capacity,
                                  int64_t *needed, zic_error **error)
{
    ZI_REQUIRE_POINTER(comparison);
    zi_text text = {0};
    int name_width = 0;
    for (int64_t m = 0; m < comparison->count; m++)
        name_width = (int)zi_max(name_width, zi_string_width(comparison->models[m].name));
    add_formulas(comparison, name_width, &text);
    add_ranking(comparison, name_width, &text);
    if (comparison->count > 1) {
        add_choice(comparison, &text);
        add_pairs(comparison, name_width, &text);
    }
    for (int k = 0; k < comparison->note_count; k++) {
        zi_text_add(&text, k == 0 ? "\nNotes\n" : "\n");
        zi_text_add_wrapped(&text, comparison->notes[k], 2);
    }
    return zi_text_deliver(&text, buffer, capacity, needed, error);
}
