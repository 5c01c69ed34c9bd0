/* A comparison for people to read: the ranking, then a triangle of the pairs. */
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
static const quantity likelihood_lines[] = {{ZIC_PAIR_LR, 2, "likelihood ratio"},
                                            {ZIC_PAIR_AIC, 2, "AIC difference"},
                                            {ZIC_PAIR_VUONG, 2, "Vuong"},
                                            {ZIC_PAIR_VUONG_AIC, 2, "  AIC-corrected"},
                                            {ZIC_PAIR_VUONG_BIC, 2, "  BIC-corrected"},
                                            {ZIC_PAIR_P, 4, "p"},
                                            {0}};
static const quantity posterior_lines[] = {{ZIC_PAIR_DIC, 2, "DIC difference"},
                                           {ZIC_PAIR_DIC_SE, 2, "  its error"},
                                           {ZIC_PAIR_WAIC, 2, "WAIC difference"},
                                           {ZIC_PAIR_WAIC_SE, 2, "  its error"},
                                           {ZIC_PAIR_LOOIC, 2, "LOOIC difference"},
                                           {ZIC_PAIR_LOOIC_SE, 2, "  its error"},
                                           {0}};

/* The letter after a p-value, and what it means. */
static const struct {
    char letter;
    const char *meaning;
} marks[] = {
    [ZIC_REFERENCE_NONE] = {' ', NULL},
    [ZIC_REFERENCE_NORMAL] =
        {'v', "not nested: the weaker of Vuong's raw and AIC-corrected tests; 1 if they disagree"},
    [ZIC_REFERENCE_CHI_SQUARE] = {'c', "nested: likelihood ratio, chi-square"},
    [ZIC_REFERENCE_MIXTURE] = {'m', "nested at a boundary: likelihood ratio, chi-square mixture"},
    [ZIC_REFERENCE_BOOTSTRAP] = {'b', "nested, but neither chi-square nor normal holds: likelihood "
                                      "ratio, parametric bootstrap"},
    [ZIC_REFERENCE_BEYOND_BOOTSTRAP] = {'f', "nested, with a likelihood ratio too far out for a "
                                             "bootstrap to reach"},
};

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
    for (const quantity *column = columns; column->heading; column++)
        if (column->value == self->criterion)
            zi_text_add(text, "\n\nRanking by %s\n     %*s", column->heading, name_width, "");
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

static void add_cell(const zi_pair *pair, const quantity *line, int width, zi_text *text)
{
    bool is_p = line->value == ZIC_PAIR_P;
    if (is_p && pair->nesting == ZIC_NESTING_EQUIVALENT)
        zi_text_add(text, "%*s", width, "same fit");
    else if (is_p)
        zi_text_add_p(text, width, pair->values[ZIC_PAIR_P], pair->reference);
    else
        zi_text_add_statistic(text, width, line->decimals, pair->values[line->value]);
    zi_text_add(text, " %c", is_p ? marks[pair->reference].letter : ' ');
}

static void end_line(zi_text *text)
{
    while (text->length > 0 && text->data[text->length - 1] == ' ')
        text->length--;
    zi_text_add(text, "\n");
}

/* The lines of one model against those after it, but for lines without a number. */
static void add_row(const zic_comparison *self, int64_t first, int name_width, int width,
                    zi_text *text)
{
    const zi_pair *pairs = self->pairs + first * self->count;
    const char *name = self->models[first].name;
    for (const quantity *line = self->posterior ? posterior_lines : likelihood_lines; line->heading;
         line++) {
        bool any = line->value == ZIC_PAIR_P;
        for (int64_t second = first + 1; second < self->count; second++)
            any |= !isnan(pairs[second].values[line->value]);
        if (!any)
            continue;
        zi_text_add(text, "  %-*s  %-16s%*s", name_width, name, line->heading,
                    (int)first * (width + 2), "");
        for (int64_t second = first + 1; second < self->count; second++)
            add_cell(&pairs[second], line, width, text);
        end_line(text);
        name = "";
    }
}

static void add_pairs(const zic_comparison *self, int name_width, zi_text *text)
{
    int width = (int)zi_max(name_width, 10);
    zi_text_add(text, "\nPairs: a positive %s favours the model of the column\n%*s",
                self->posterior ? "difference" : "difference or Vuong statistic", name_width + 20,
                "");
    for (int64_t m = 1; m < self->count; m++)
        zi_text_add(text, "%*s  ", width, self->models[m].name);
    end_line(text);
    bool used[ZI_LENGTH(marks)] = {false};
    for (int64_t first = 0; first < self->count - 1; first++) {
        add_row(self, first, name_width, width, text);
        for (int64_t second = first + 1; second < self->count; second++)
            used[self->pairs[first * self->count + second].reference] = true;
    }
    const char *gap = "\n";
    for (int k = 0; k < ZI_LENGTH(marks); k++)
        if (used[k] && marks[k].meaning) {
            zi_text_add(text, "%s  %c  %s\n", gap, marks[k].letter, marks[k].meaning);
            gap = "";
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
    if (comparison->count > 1)
        add_pairs(comparison, name_width, &text);
    for (int k = 0; k < comparison->note_count; k++) {
        zi_text_add(&text, k == 0 ? "\nNotes\n" : "\n");
        zi_text_add_wrapped(&text, comparison->notes[k], 2);
    }
    return zi_text_deliver(&text, buffer, capacity, needed, error);
}
