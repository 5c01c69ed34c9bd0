/* The JSON report of a fit. */
#include "report/report.h"
#include "result/smooths.h"

#include <zicount/inla.h>
#include <zicount/posterior.h>

/* Moves the statistics from `first` to `last` into an object of their own. */
static json_t *take_statistics(const zic_fit *fit, int32_t first, int32_t last, json_t *report)
{
    json_t *group = json_object();
    for (int32_t k = first; k <= last; k++) {
        json_object_del(report, zic_constant_name("statistic", k));
        zi_json_set(&group, zic_constant_name("statistic", k),
                    zi_json_finite(zic_fit_statistic(fit, k)));
    }
    return group;
}

static void add_posterior(const zic_fit *fit, json_t **report)
{
    zi_json_set(report, "criteria",
                take_statistics(fit, ZIC_STATISTIC_DEVIANCE, ZIC_STATISTIC_HIGH_PARETO_K, *report));
    if (fit->kind != ZIC_FIT_SAMPLED_POSTERIOR) {
        json_object_del(*report, "log_marginal");
        zi_json_set(report, "log_marginal_likelihood",
                    zi_json_finite(fit->statistics[ZIC_STATISTIC_LOG_MARGINAL]));
        return;
    }
    json_t *sampler =
        take_statistics(fit, ZIC_STATISTIC_DIVERGENCES, ZIC_STATISTIC_GRADIENTS, *report);
    zi_json_set(&sampler, "chains", json_integer(zic_fit_chain_count(fit)));
    zi_json_set(&sampler, "draws", json_integer(zic_fit_draw_count(fit)));
    zi_json_set(report, "sampler", sampler);
}

static void add_notes(const zic_fit *fit, json_t **report)
{
    json_t *notes = json_array(), *codes = json_array();
    for (const zi_paragraph *note = fit->notes; note; note = note->next) {
        zi_json_append(&notes, json_string(note->text));
        zi_json_append(&codes, json_string(zic_choice_name(ZIC_CHOICE_NOTE, note->code)));
    }
    zi_json_set(report, "notes", notes);
    zi_json_set(report, "note_codes", codes);
}

json_t *zi_fit_report_json(const zic_fit *fit, double level)
{
    zic_result *statistics = zi_fit_statistic_table(fit, level);
    zic_result *parameters = zi_fit_parameter_table(fit, level);
    zic_result *natural = zi_fit_natural_table(fit, level);
    const char *dispersion = zic_family_dispersion(fit->spec.law.family);
    json_t *report = zi_result_row_json(statistics, 0, 0);
    zi_json_set(&report, "parameters", zi_result_json(parameters));
    zi_json_set(&report, "dispersion", dispersion ? json_string(dispersion) : json_null());
    zi_json_set(&report, "natural", zi_result_keyed_json(natural));
    if (zi_fit_curve_count(fit) > 0) {
        zic_result *smooths = zi_fit_smooth_table(fit, level);
        zi_json_set(&report, "smooths", zi_result_json(smooths));
        zic_result_free(smooths);
    }
    add_notes(fit, &report);
    if (zi_fit_is_posterior(fit))
        add_posterior(fit, &report);
    zic_result_free(statistics);
    zic_result_free(parameters);
    zic_result_free(natural);
    return report;
}
