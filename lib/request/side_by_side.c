/* The operation table: the coefficients of several models side by side. */
#include "data/dictionary.h"
#include "request/operation.h"
#include "tabular/formats.h"

#include <math.h>

enum {
    USUAL_DIGITS = 3,
    MOST_DIGITS = 15,
    CRITERION_DIGITS = 1
};

typedef enum {
    ESTIMATE,
    SE,
    LOWER,
    UPPER,
    P,
    NUMBERS
} number;

static const char *const number_names[NUMBERS] = {"estimate", "se", "lower", "upper", "p"};

typedef struct {
    const zic_fit *fit;
    const char *name;
    zic_result *coefficients;
    int64_t *parameter; /* on each line; -1 where the model lacks it */
} model_column;

typedef struct {
    zic_report *run;
    bool ratios;
    int32_t digits;
    number beneath; /* what stands under an estimate: SE, P, or LOWER for the interval */
    int64_t count, lines;
    model_column *models;
    int32_t *parts; /* of each line */
    const char **names;
} layout;

static void release_result(void *result)
{
    zic_result_free(result);
}

static zic_status gather_models(layout *self, int64_t *parameters, zic_error **error)
{
    zic_report *run = self->run;
    while (zi_given_model(run, self->count).fit)
        self->count++;
    ZI_REQUIRE(self->count > 0, "table needs a fitted model");
    ZI_REQUIRE(!zi_has(run, "name") || (zi_repeated(run, "name", self->count - 1) &&
                                        !zi_repeated(run, "name", self->count)),
               "give the option `name` once for each of the %lld models", (long long)self->count);
    self->models = ZI_NEW(&run->pool, model_column, self->count);
    for (int64_t m = 0; m < self->count && !run->pool.failed; m++) {
        model_column *model = &self->models[m];
        model->fit = zi_given_model(run, m).fit;
        model->name = zi_has(run, "name")
                          ? zi_repeated(run, "name", m)
                          : zi_pool_format(&run->pool, "Model %lld", (long long)m + 1);
        ZI_CHECK(zi_result_deliver(zi_fit_coefficient_table(model->fit, zi_given_level(run)),
                                   ZIC_OK, &model->coefficients, error));
        zi_pool_defer(&run->pool, release_result, model->coefficients);
        zi_report_add_model(run, (zi_model_pair){model->fit});
        *parameters += model->fit->size;
    }
    return ZI_POOL_STATUS(&run->pool, error);
}

/* One line for each distinct parameter, part by part and in order of appearance. */
static zic_status match_parameters(layout *self, int64_t most, zic_error **error)
{
    zi_pool *pool = &self->run->pool;
    self->parts = ZI_NEW(pool, int32_t, most);
    self->names = ZI_NEW(pool, const char *, most);
    for (model_column *model = self->models; model < self->models + self->count; model++)
        if ((model->parameter = ZI_NEW_RAW(pool, int64_t, most)) != NULL)
            memset(model->parameter, -1, (size_t)most * sizeof *model->parameter);
    for (int32_t part = 0; part <= ZIC_PART_LATENT; part++) {
        zi_dictionary known = {pool};
        for (model_column *model = self->models; model < self->models + self->count; model++)
            for (int64_t j = 0; j < model->fit->size; j++) {
                if (zic_fit_parameter_part(model->fit, j) != part)
                    continue;
                int64_t line = self->lines + zi_dictionary_add_string(&known, model->fit->names[j]);
                ZI_CHECK(ZI_POOL_STATUS(pool, error));
                self->parts[line] = part;
                self->names[line] = model->fit->names[j];
                model->parameter[line] = j;
            }
        self->lines += known.count;
    }
    return ZIC_OK;
}

static double number_at(const layout *self, const model_column *model, int64_t line, number which)
{
    int64_t j = model->parameter[line];
    const zic_result *table = model->coefficients;
    if (j < 0)
        return NAN;
    double x = zic_result_numbers(table, zic_result_find(table, number_names[which]))[j];
    double ratio = zic_result_numbers(table, zic_result_find(table, "ratio"))[j];
    if (!self->ratios || isnan(ratio) || which == P)
        return x;
    return which == SE ? ratio * x : exp(x);
}

static zic_result *exact_table(const layout *self)
{
    zic_result *table = zi_result_new("", 0);
    for (int64_t line = 0; line < self->lines; line++) {
        zi_result_add_row(table);
        zi_result_set_text(table, "part", zic_choice_name(ZIC_CHOICE_PART, self->parts[line]));
        zi_result_set_text(table, "name", self->names[line]);
    }
    for (const model_column *model = self->models; table && model < self->models + self->count;
         model++)
        for (number which = 0; which < NUMBERS; which++) {
            zi_result_column *column = zi_result_add_column(
                table, zi_pool_format(&table->pool, "%s %s", model->name, number_names[which]),
                ZIC_CELL_NUMBER);
            for (int64_t line = 0; column && line < self->lines; line++)
                column->numbers[line] = number_at(self, model, line, which);
        }
    return table;
}

/* Fills the last row's cell of a model, and frees the text. */
static void set_cell(zic_result *table, int64_t model, zi_text *text)
{
    table->pool.failed |= text->failed;
    if (!table->pool.failed && text->length > 0)
        table->columns[table->column_count - 1 - model].strings[table->rows - 1] =
            zi_pool_string(&table->pool, text->data);
    zi_text_free(text);
}

/* A coefficient of a covariate in small units must not be shown as 0. */
static int32_t style_of(const layout *self, const model_column *model, int64_t line)
{
    double size = number_at(self, model, line, SE);
    return size > 0 ? (int32_t)fmin(fmax(self->digits, ceil(-log10(size))), MOST_DIGITS)
                    : self->digits;
}

static void write_beneath(const layout *self, const model_column *model, int64_t line,
                          zi_text *text)
{
    int64_t j = model->parameter[line];
    int32_t style = self->beneath == P ? ZI_STYLE_P : style_of(self, model, line);
    if (j >= 0 && model->fit->flags[j] != ZIC_FLAG_NONE) {
        zi_text_add(text, "%s", zic_choice_name(ZIC_CHOICE_FLAG, model->fit->flags[j]));
    } else if (!isnan(number_at(self, model, line, self->beneath))) {
        zi_text_add(text, self->beneath == LOWER ? "[" : "(");
        zi_text_add_rounded(text, number_at(self, model, line, self->beneath), style);
        zi_text_add(text, self->beneath == LOWER ? ", " : ")");
        if (self->beneath == LOWER) {
            zi_text_add_rounded(text, number_at(self, model, line, UPPER), style);
            zi_text_add(text, "]");
        }
    }
}

static void add_line(const layout *self, int64_t line, zic_result *table)
{
    for (int beneath = 0; beneath < 2; beneath++) {
        zi_result_add_row(table);
        if (!beneath && (line == 0 || self->parts[line] != self->parts[line - 1]))
            zi_result_set_text(table, "part", zic_choice_name(ZIC_CHOICE_PART, self->parts[line]));
        zi_result_set_text(table, "name", beneath ? NULL : self->names[line]);
        for (int64_t m = 0; m < self->count; m++) {
            const model_column *model = &self->models[m];
            zi_text text = {0};
            if (beneath)
                write_beneath(self, model, line, &text);
            else
                zi_text_add_rounded(&text, number_at(self, model, line, ESTIMATE),
                                    style_of(self, model, line));
            set_cell(table, self->count - 1 - m, &text);
        }
    }
}

static void add_statistics(const layout *self, zic_result *table)
{
    static const struct {
        const char *name;
        int32_t statistic, digits;
    } shown[] = {{"Observations", ZIC_STATISTIC_NOBS, 0},
                 {"Log-likelihood", ZIC_STATISTIC_LOGLIK, CRITERION_DIGITS},
                 {"AIC", ZIC_STATISTIC_AIC, CRITERION_DIGITS},
                 {"BIC", ZIC_STATISTIC_BIC, CRITERION_DIGITS},
                 {"WAIC", ZIC_STATISTIC_WAIC, CRITERION_DIGITS},
                 {"LOOIC", ZIC_STATISTIC_LOOIC, CRITERION_DIGITS}};
    for (int k = 0; k < ZI_LENGTH(shown); k++) {
        bool any = false;
        for (int64_t m = 0; m < self->count; m++)
            any |= !isnan(self->models[m].fit->statistics[shown[k].statistic]);
        if (!any)
            continue;
        zi_result_add_row(table);
        zi_result_set_text(table, "name", shown[k].name);
        for (int64_t m = 0; m < self->count; m++) {
            zi_text text = {0};
            zi_text_add_rounded(&text, self->models[m].fit->statistics[shown[k].statistic],
                                shown[k].digits);
            set_cell(table, self->count - 1 - m, &text);
        }
    }
}

static void add_notes(const layout *self, zic_result *table)
{
    zi_text text = {0};
    zi_text_add(&text, self->ratios ? "Exponentiated coefficients (but for latent terms, and zero "
                                      "parts with another link than the logit)"
                                    : "Coefficients");
    if (self->beneath == LOWER)
        zi_text_add(&text, ", with %g%% intervals.", 100 * zi_given_level(self->run));
    else
        zi_text_add(&text, ", with %s.", self->beneath == P ? "p-values" : "standard errors");
    for (const model_column *model = self->models; model < self->models + self->count; model++) {
        zi_text_add(&text, " %s: ", model->name);
        zi_response_distribution_describe(&model->fit->spec.law, &text);
        zi_text_add(&text, "%s%s.",
                    zi_fit_is_posterior(model->fit) ? ", posterior means and deviations" : "",
                    model->fit->outcome == ZIC_OUTCOME_NOT_CONVERGED ? ", NOT CONVERGED" : "");
    }
    table->pool.failed |= text.failed;
    zi_result_add_note(table, "%s", text.failed ? "" : text.data);
    zi_text_free(&text);
    for (const model_column *model = self->models; model < self->models + self->count; model++)
        for (const zi_paragraph *note = model->fit->notes; note; note = note->next)
            if (note->code == ZIC_NOTE_ESTIMATOR || note->code == ZIC_NOTE_ERRORS)
                zi_result_add_note(table, "%s: %s", model->name, note->text);
}

static zic_result *rounded_table(const layout *self)
{
    zic_result *table = zi_result_new("Coefficients", 0);
    zi_result_strings(table, "part");
    zi_result_strings(table, "name");
    zi_result_present(table, "part", "Part", 0);
    zi_result_present(table, "name", "Parameter", 0);
    for (int64_t m = 0; m < self->count; m++) {
        zi_result_column *column = zi_result_add_column(table, self->models[m].name, ZIC_CELL_TEXT);
        if (column == NULL)
            return table;
        column->style = ZI_STYLE_FIGURES;
    }
    for (int64_t line = 0; table && line < self->lines; line++)
        add_line(self, line, table);
    if (table) {
        add_statistics(self, table);
        add_notes(self, table);
    }
    return table;
}

static zic_status tabulate(zic_report *run, zic_error **error)
{
    layout self = {run, zi_has(run, "ratios"), zi_given_word(run, "digits", USUAL_DIGITS)};
    const char *show = zi_has(run, "show") ? zi_given_text(run, "show")
                       : self.ratios       ? "interval"
                                           : "se";
    self.beneath = strcmp(show, "se") == 0 ? SE : strcmp(show, "p") == 0 ? P : LOWER;
    ZI_REQUIRE(self.beneath != LOWER || strcmp(show, "interval") == 0,
               "the option `show` takes one of se, interval, p, not \"%s\"", show);
    int64_t parameters = 0;
    ZI_CHECK(gather_models(&self, &parameters, error));
    ZI_CHECK(match_parameters(&self, parameters, error));
    zi_report_keep_table(run, "estimates", exact_table(&self));
    zic_result *rounded = rounded_table(&self);
    zi_report_print_table(run, rounded);
    zi_report_keep_table(run, "side_by_side", rounded);
    return ZIC_OK;
}

const zi_operation zi_table_operation = {
    "table", "Set the coefficients of saved models side by side", 0,
    (const zi_option[]){
        {"name", "NAME", "the heading of the next model; may be repeated"},
        {"ratios", NULL, "give rate ratios and odds ratios"},
        {"show", "WHAT", "under each estimate: se (default), interval (default with ratios) or p"},
        {"digits", "N", "the least number of decimals (default: 3)", ZI_OPTION_WHOLE, 0,
         MOST_DIGITS},
        ZI_LEVEL_OPTION,
        {NULL}},
    tabulate};
