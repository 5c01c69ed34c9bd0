/* The operation step. */
#include "request/operation.h"

#include <math.h>

static zic_result *trace_table(const zic_stepwise *search)
{
    zic_result *table = zi_result_new("Models tried", 0);
    for (int64_t k = 0; k < zic_stepwise_trace_count(search); k++) {
        double values[ZIC_TRACE_CRITERION + 1];
        for (int32_t value = 0; value <= ZIC_TRACE_CRITERION; value++)
            values[value] = zic_stepwise_trace_value(search, k, value);
        bool moved = !isnan(values[ZIC_TRACE_PART]);
        zi_result_add_row(table);
        zi_result_set_integer(table, "step", (int64_t)values[ZIC_TRACE_STEP]);
        zi_result_set_text(table, "move",
                           zic_constant_name("move", (int32_t)values[ZIC_TRACE_MOVE]));
        zi_result_set_text(table, "part",
                           moved ? zic_choice_name(ZIC_CHOICE_PART, (int32_t)values[ZIC_TRACE_PART])
                                 : NULL);
        zi_result_set_text(table, "term", moved ? zic_stepwise_trace_term(search, k) : NULL);
        zi_result_set_boolean(table, "taken", values[ZIC_TRACE_TAKEN] == 1);
        for (int32_t value = ZIC_TRACE_DF; value <= ZIC_TRACE_CRITERION; value++)
            zi_result_set_number(table, zic_constant_name("trace", value), values[value]);
    }
    return table;
}

static void release_search(void *search)
{
    zic_stepwise_free(search);
}

static zic_status search_terms(zic_report *run, const zic_design *design, int32_t criterion,
                               zic_stepwise **search, zic_error **error)
{
    int64_t count = 0;
    while (zi_repeated(run, "keep", count))
        count++;
    const char **keep = ZI_NEW(&run->pool, const char *, count);
    ZI_CHECK(ZI_POOL_STATUS(&run->pool, error));
    for (int64_t k = 0; k < count; k++)
        keep[k] = zi_repeated(run, "keep", k);
    ZI_CHECK(zic_stepwise_new(run->spec, design, zi_given_word(run, "direction", ZIC_STEP_BOTH),
                              criterion, keep, count, search, error));
    zi_pool_defer(&run->pool, release_search, *search);
    return ZI_POOL_STATUS(&run->pool, error);
}

static zic_status step(zic_report *run, zic_error **error)
{
    int32_t criterion = ZIC_STATISTIC_AIC;
    const char *name = zi_given_text(run, "criterion");
    ZI_REQUIRE(name == NULL || (zic_constant_parse("statistic", name, &criterion, NULL) == ZIC_OK &&
                                criterion >= ZIC_STATISTIC_AIC && criterion <= ZIC_STATISTIC_BIC),
               "the option `criterion` takes one of aic, aicc, bic, not \"%s\"", name);
    zic_spec *spec = NULL;
    const zic_design *design = NULL;
    zic_stepwise *search = NULL;
    zic_fit *fit = NULL;
    ZI_CHECK(zi_chosen_spec(run, &spec, error));
    run->spec = spec;
    ZI_CHECK(zi_chosen_design(run, &design, error));
    ZI_CHECK(search_terms(run, design, criterion, &search, error));
    ZI_CHECK(zic_stepwise_fit(search, &fit, error));
    ZI_KEEP(run, fit, fit);
    ZI_REPORT_PRINT(run, zic_stepwise_summary, search, zi_has(run, "verbose"));
    ZI_CHECK(zi_report_fit(run, (zi_model_pair){fit, zic_stepwise_design(search)}, error));
    zic_result *trace = trace_table(search);
    zi_json_set(&run->json, "criterion", json_string(zic_constant_name("statistic", criterion)));
    zi_json_set(&run->json, "trace", zi_result_json(trace));
    zi_report_keep_table(run, "trace", trace);
    return ZIC_OK;
}

const zi_operation zi_step_operation = {
    "step", "Select a formula's terms stepwise, and report the chosen model",
    ZI_TAKES_DESIGN | ZI_TAKES_FAMILY | ZI_TAKES_METHOD | ZI_TAKES_ANALYSIS,
    (const zi_option[]){
        {"direction", "NAME",
         "both (default) or backward, from all the terms; forward or forward-both, from none",
         ZI_OPTION_WORD, .kind = "step"},
        {"criterion", "NAME", "aic (default), aicc or bic"},
        {"keep", "TERM",
         "a term that stays in every part, or as count_TERM or zero_TERM in one; may be repeated"},
        {"verbose", NULL, "list every model tried"},
        {NULL}},
    step};
