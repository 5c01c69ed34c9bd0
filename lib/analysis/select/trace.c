/* Reads and prints the trace of a stepwise search. */
#include "analysis/select/stepwise.h"
#include "analysis/tests/tests.h"

#include <math.h>

const zic_design *zic_stepwise_design(const zic_stepwise *stepwise)
{
    return stepwise ? stepwise->design : NULL;
}

int64_t zic_stepwise_trace_count(const zic_stepwise *stepwise)
{
    return stepwise ? stepwise->count : -1;
}

const char *zic_stepwise_trace_term(const zic_stepwise *stepwise, int64_t index)
{
    return stepwise && index >= 0 && index < stepwise->count ? stepwise->trace[index].label : NULL;
}

double zic_stepwise_trace_value(const zic_stepwise *stepwise, int64_t index, int32_t value)
{
    return zic_stepwise_trace_term(stepwise, index) && value >= 0 && value < ZI_TRACE_VALUES
               ? stepwise->trace[index].values[value]
               : NAN;
}

static void add_entry(const zi_trace *entry, int64_t label_width, zi_text *text)
{
    static const char *const moves[] = {
        [ZIC_MOVE_START] = "start", [ZIC_MOVE_DROP] = "drop", [ZIC_MOVE_ADD] = "add"};
    const double *values = entry->values;
    if (values[ZIC_TRACE_TAKEN] == 1)
        zi_text_add(text, "%6.0f", values[ZIC_TRACE_STEP]);
    else
        zi_text_add(text, "%6s", "tried");
    zi_text_add(
        text, "  %-6s%-11s", moves[(int)values[ZIC_TRACE_MOVE]],
        entry->term < 0 ? "" : zic_choice_name(ZIC_CHOICE_PART, (int32_t)values[ZIC_TRACE_PART]));
    zi_text_add_padded(text, entry->label, label_width);
    zi_text_add_statistic(text, 12, 0, values[ZIC_TRACE_DF]);
    zi_text_add_statistic(text, 14, 2, values[ZIC_TRACE_LOGLIK]);
    zi_text_add_statistic(text, 14, 2, values[ZIC_TRACE_CRITERION]);
    zi_text_add(text, "%s\n", isnan(values[ZIC_TRACE_CRITERION]) ? "  not converged" : "");
}

zic_status zic_stepwise_summary(const zic_stepwise *stepwise, int32_t verbose, char *buffer,
                                int64_t capacity, int64_t *needed, zic_error **error)
{
    static const char *const criteria[] = {[ZIC_STATISTIC_AIC] = "AIC", "AICc", "BIC"};
    ZI_REQUIRE_POINTER(stepwise);
    const zi_trace *end = stepwise->trace + stepwise->count;
    int64_t label_width = 4, failed = 0;
    for (const zi_trace *entry = stepwise->trace; entry < end; entry++) {
        label_width = zi_max(label_width, zi_string_width(entry->label));
        failed += isnan(entry->values[ZIC_TRACE_CRITERION]) ? 1 : 0;
    }
    zi_text text = {0};
    const char *criterion = criteria[stepwise->criterion];
    zi_text_add(&text, "Stepwise selection by %s: %lld models fitted", criterion,
                (long long)stepwise->count);
    if (stepwise->stabilised)
        zi_text_add(&text, " with a penalty on the zero part");
    if (failed > 0)
        zi_text_add(&text, ", of which %lld did not converge", (long long)failed);
    zi_text_add(&text, "\n%6s  %-6s%-11s%-*s%12s%14s%14s\n", "Step", "", "Part", (int)label_width,
                "Term", "Parameters", "Log-lik", criterion);
    for (const zi_trace *entry = stepwise->trace; entry < end; entry++) {
        if (verbose && entry->term >= 0 &&
            entry[-1].values[ZIC_TRACE_STEP] < entry->values[ZIC_TRACE_STEP])
            zi_text_add(&text, "\n");
        if (verbose || entry->values[ZIC_TRACE_TAKEN] == 1)
            add_entry(entry, label_width, &text);
    }
    return zi_text_deliver(&text, buffer, capacity, needed, error);
}
