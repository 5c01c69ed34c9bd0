/* zicount step */
#include "cli.h"

#include <math.h>

static json_t *trace_json(const zic_stepwise *search)
{
    static const char *const moves[] = {
        [ZIC_MOVE_START] = "start", [ZIC_MOVE_DROP] = "drop", [ZIC_MOVE_ADD] = "add"};
    json_t *trace = json_array();
    for (int64_t k = 0; k < zic_stepwise_trace_count(search); k++) {
        double values[ZIC_TRACE_CRITERION + 1];
        for (int32_t value = 0; value <= ZIC_TRACE_CRITERION; value++)
            values[value] = zic_stepwise_trace_value(search, k, value);
        bool moved = !isnan(values[ZIC_TRACE_PART]);
        json_array_append_new(
            trace,
            json_pack(
                "{s:i, s:s, s:s?, s:s?, s:b, s:o, s:o, s:o}", "step", (int)values[ZIC_TRACE_STEP],
                "move", moves[(int)values[ZIC_TRACE_MOVE]], "part",
                moved ? zic_choice_name(ZIC_CHOICE_PART, (int32_t)values[ZIC_TRACE_PART]) : NULL,
                "term", moved ? zic_stepwise_trace_term(search, k) : NULL, "taken",
                values[ZIC_TRACE_TAKEN] == 1, "df", cli_json_number(values[ZIC_TRACE_DF]), "loglik",
                cli_json_number(values[ZIC_TRACE_LOGLIK]), "criterion",
                cli_json_number(values[ZIC_TRACE_CRITERION])));
    }
    return trace;
}

static zic_stepwise *search_terms(const zic_spec *spec, const zic_design *design, int32_t criterion)
{
    static const char *const directions[] = {[ZIC_STEP_BOTH] = "both",
                                             [ZIC_STEP_BACKWARD] = "backward",
                                             [ZIC_STEP_FORWARD] = "forward",
                                             [ZIC_STEP_FORWARD_BOTH] = "forward-both",
                                             NULL};
    int count = 0;
    while (cli_repeated("keep", count))
        count++;
    const char **keep = cli_allocate(count, sizeof *keep);
    for (int k = 0; k < count; k++)
        keep[k] = cli_repeated("keep", k);
    zic_stepwise *search = NULL;
    CHECK(zic_stepwise_new(spec, design, cli_word("direction", directions, ZIC_STEP_BOTH),
                           criterion, keep, count, &search, &error));
    free(keep);
    return search;
}

static int run(const char *const *operands)
{
    int32_t criterion = ZIC_STATISTIC_AIC +
                        cli_word("criterion", (const char *const[]){"aic", "aicc", "bic", NULL}, 0);
    zic_spec *spec = cli_chosen_spec(operands[1]);
    zic_table *table = cli_read_table(operands[0]);
    zic_design *design = cli_build_design(table, operands[1]);
    zic_stepwise *search = search_terms(spec, design, criterion);
    const zic_design *chosen = zic_stepwise_design(search);
    zic_fit *fit = NULL;
    CHECK(zic_stepwise_fit(search, &fit, &error));
    if (!cli_has("json")) {
        PRINT_TEXT(zic_stepwise_summary, search, cli_has("verbose"));
        putchar('\n');
    }
    int status = cli_report_fit(table, chosen, spec, &fit,
                                json_pack("{s:s, s:s, s:o}", "formula", zic_design_formula(chosen),
                                          "criterion", cli_statistic_name(criterion), "trace",
                                          trace_json(search)));
    zic_fit_free(fit);
    zic_stepwise_free(search);
    zic_design_free(design);
    zic_table_free(table);
    zic_spec_free(spec);
    return status;
}

const cli_command step_command = {
    "step",
    "DATA.csv FORMULA",
    "Select a formula's terms stepwise, and report the chosen model",
    CLI_INPUT | CLI_DESIGN | CLI_MODEL | CLI_METHOD | CLI_RESULT,
    (const cli_option[]){
        {"direction", "NAME",
         "both (default) or backward, from all the terms; forward or forward-both, from none"},
        {"criterion", "NAME", "aic (default), aicc or bic"},
        {"keep", "TERM",
         "a term that stays in every part, or as count_TERM or zero_TERM in one; may be repeated"},
        {"verbose", NULL, "list every model tried"},
        {"json", NULL, "print the report as JSON"},
        {NULL}},
    run};
