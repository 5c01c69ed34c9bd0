/* zicount margins */
#include "saved.h"

#include <math.h>
#include <string.h>

/* One line of the report. */
typedef struct {
    const char *variable, *contrast;
    double numbers[ZIC_ESTIMATE_LENGTH];
} effect;

static json_t *effects_json(const effect *effects, int64_t count)
{
    static const char *const keys[ZIC_ESTIMATE_LENGTH] = {"estimate", "se", "lower", "upper", "p"};
    json_t *array = json_array();
    for (const effect *line = effects; line < effects + count; line++) {
        json_t *json =
            json_pack("{s:s, s:s}", "variable", line->variable, "contrast", line->contrast);
        for (int k = 0; k < ZIC_ESTIMATE_LENGTH; k++)
            json_object_set_new(json, keys[k], cli_json_number(line->numbers[k]));
        json_array_append_new(array, json);
    }
    return array;
}

static void print_effects(const effect *effects, int64_t count)
{
    int first = 0, second = 0;
    for (const effect *line = effects; line < effects + count; line++) {
        first = first > cli_text_width(line->variable) ? first : cli_text_width(line->variable);
        second = second > cli_text_width(line->contrast) ? second : cli_text_width(line->contrast);
    }
    double level = cli_level();
    printf("%*s %11s %11s %10.4g%% %10.4g%% %11s\n", first + second + 4, "", "Estimate",
           "Std. error", 50 * (1 - level), 50 * (1 + level), "p");
    for (const effect *line = effects; line < effects + count; line++) {
        printf("  %s%*s  %s%*s", line->variable, first - cli_text_width(line->variable), "",
               line->contrast, second - cli_text_width(line->contrast), "");
        for (int k = 0; k < ZIC_ESTIMATE_LENGTH; k++)
            if (isnan(line->numbers[k]))
                printf(" %11s", "-");
            else
                printf(" %#11.*g", k == ZIC_ESTIMATE_P ? 2 : 4, line->numbers[k]);
        putchar('\n');
    }
}

static void report(const char *title, const cli_quantity *asked, const effect *effects,
                   int64_t count, json_t *json)
{
    cli_clear_progress();
    if (json) {
        json_object_set_new(json, "quantity", json_string(asked->name));
        json_object_set_new(json, "margins", effects_json(effects, count));
        return;
    }
    printf("%s %s\n", title, asked->name);
    print_effects(effects, count);
}

void cli_report_margins(const zic_prediction *prediction, const char *variable,
                        const cli_quantity *asked, json_t *json)
{
    zic_margins *margins = NULL;
    CHECK(zic_margins_new(prediction, variable, asked->quantity, asked->at, &margins, &error));
    int64_t count = zic_margins_count(margins);
    effect *effects = cli_allocate(count + 1, sizeof *effects);
    effects[0] = (effect){"(all rows)", "average"};
    CHECK(zic_prediction_average(prediction, asked->quantity, asked->at, effects[0].numbers,
                                 ZIC_ESTIMATE_LENGTH, &error));
    for (int64_t m = 0; m < count; m++) {
        effect *line = &effects[m + 1];
        *line = (effect){zic_margins_variable(margins, m), zic_margins_contrast(margins, m)};
        for (int32_t k = 0; k < ZIC_ESTIMATE_LENGTH; k++)
            line->numbers[k] = zic_margins_value(margins, m, k);
    }
    report("Average marginal effects on", asked, effects, count + 1, json);
    free(effects);
    zic_margins_free(margins);
}

static void report_contrasts(const cli_applied *model, const cli_quantity *asked, json_t *json)
{
    zic_table *table = cli_read_table(cli_text("against"));
    zic_design *baseline = NULL;
    CHECK(zic_design_from_fit(table, model->fit, &baseline, &error));
    effect effects[] = {[ZIC_CONTRAST_DIFFERENCE] = {"(all rows)", "data - baseline"},
                        [ZIC_CONTRAST_RATIO] = {"(all rows)", "data / baseline"}};
    int32_t count = asked->quantity < ZIC_QUANTITY_COUNT_PREDICTOR ? 2 : 1;
    for (int32_t contrast = 0; contrast < count; contrast++)
        CHECK(zic_prediction_contrast(model->prediction, baseline, asked->quantity, asked->at,
                                      contrast, effects[contrast].numbers, ZIC_ESTIMATE_LENGTH,
                                      &error));
    report("Contrasts of the average", asked, effects, count, json);
    zic_design_free(baseline);
    zic_table_free(table);
}

static int margins(const char *const *operands)
{
    int64_t count = 0;
    cli_quantity *asked = cli_quantities("quantity", &count);
    if (count > 1)
        cli_fail("--quantity takes one quantity, not %lld", (long long)count);
    if (count == 0)
        *asked = (cli_quantity){ZIC_QUANTITY_MEAN, 0, "mean"};
    if (cli_has("against") && cli_has("variable"))
        cli_fail("give --variable or --against, not both");
    cli_applied model = cli_apply_model(operands);
    json_t *json = cli_has("json") ? json_object() : NULL;
    if (cli_has("against"))
        report_contrasts(&model, asked, json);
    else
        cli_report_margins(model.prediction, cli_text("variable"), asked, json);
    if (json)
        cli_print_json(json);
    free(asked);
    return cli_finish_applied(&model);
}

const cli_command margins_command = {
    "margins",
    "MODEL.json DATA.csv",
    "Give average marginal effects and contrasts",
    CLI_INPUT | CLI_RUNNING,
    (const cli_option[]){
        {"variable", "COLUMN", "one variable (default: all that the fixed terms use)"},
        {"quantity", "NAME", "what is averaged, as in predict's --add (default: mean)"},
        {"against", "BASELINE.csv", "compare the average over the data with that over these rows"},
        {"level", "P", "the level of intervals (default: 0.95)"},
        {"groups", "WHICH",
         "latent effects: population averages over them (default), and typical sets them to 0"},
        {"json", NULL, "print the report as JSON"},
        {NULL}},
    margins};
