/* Models of simulated rows, and the usual measures of them. */
#include "harness.h"

#include <string.h>

RELEASER(zic_formula)
RELEASER(zic_spec)
RELEASER(zic_design)
RELEASER(zic_fit)
RELEASER(zic_prediction)

model *model_new(frame *rows, const char *formula, int32_t family, int32_t zeros)
{
    model *m = trial_memory(sizeof *m);
    *m = (model){
        .trial = rows->trial, .rows = rows, .text = formula, .family = family, .zeros = zeros};
    MUST(zic_formula_new(formula, &m->formula, &error));
    trial_keep(m->formula, release_zic_formula);
    MUST(zic_spec_new(family, zeros, &m->spec, &error));
    trial_keep(m->spec, release_zic_spec);
    MUST(zic_spec_set_threads(m->spec, 1, &error));
    MUST(zic_spec_set_seed(m->spec, (uint64_t)m->trial->replicate + 1, &error));
    return m;
}

zic_design *model_design(model *m)
{
    if (!m->design) {
        MUST(zic_design_from_table(frame_table(m->rows), m->formula, &m->design, &error));
        trial_keep(m->design, release_zic_design);
    }
    return m->design;
}

zic_fit *model_fit(model *m)
{
    if (!m->fit) {
        MUST(zic_fit_new(m->spec, model_design(m), &m->fit, &error));
        trial_keep(m->fit, release_zic_fit);
    }
    return m->fit;
}

zic_prediction *model_prediction(model *m, frame *rows)
{
    const zic_fit *fit = model_fit(m);
    zic_design *design = m->design;
    if (rows) {
        design = NULL;
        MUST(zic_design_from_fit(frame_table(rows), fit, &design, &error));
        trial_keep(design, release_zic_design);
    }
    zic_prediction *prediction = NULL;
    MUST(zic_prediction_new(fit, design, NULL, &prediction, &error));
    trial_keep(prediction, release_zic_prediction);
    return prediction;
}

int64_t model_parameter(model *m, int32_t part, const char *name)
{
    const zic_fit *fit = model_fit(m);
    for (int64_t j = 0; j < zic_fit_parameter_count(fit); j++)
        if (zic_fit_parameter_part(fit, j) == part && !strcmp(zic_fit_parameter_name(fit, j), name))
            return j;
    fprintf(stderr, "%s is not among:", name);
    for (int64_t j = 0; j < zic_fit_parameter_count(fit); j++)
        fprintf(stderr, " %s", zic_fit_parameter_name(fit, j));
    study_fail(__FILE__, __LINE__, "no such parameter in that part");
}

estimate model_estimate(model *m, int32_t part, const char *name)
{
    int64_t j = model_parameter(m, part, name), count = zic_fit_parameter_count(m->fit);
    double *value = trial_numbers(m->trial, 5 * count), *se = value + count, *lower = se + count;
    double *upper = lower + count, *p = upper + count;
    MUST(zic_fit_intervals(m->fit, 0.95, ZIC_SCALE_LINK, value, lower, upper, count, &error));
    MUST(zic_fit_values(m->fit, ZIC_VALUES_SE, se, count, &error));
    if (zic_fit_values(m->fit, ZIC_VALUES_P, p, count, NULL) != ZIC_OK)
        p[j] = NAN;
    return (estimate){value[j], se[j], lower[j], upper[j], p[j]};
}

void record_coverage(model *m, const char *measure, int32_t part, const char *name, double truth)
{
    estimate found = model_estimate(m, part, name);
    record_interval(m->trial, measure, found.lower, found.upper, truth);
    ask_peers(m, measure, "covers", part, name, truth, NULL);
}

void record_rejection(model *m, const char *measure, target band, int32_t part, const char *name)
{
    record_test(m->trial, measure, band, model_estimate(m, part, name).p);
    ask_peers(m, measure, "rejects", part, name, 0, NULL);
}

void record_prediction_coverage(model *m, const char *measure, int32_t quantity, frame *rows,
                                const char *truth)
{
    double *lower = trial_numbers(m->trial, 2 * rows->rows), *upper = lower + rows->rows;
    MUST(zic_prediction_values(model_prediction(m, rows), quantity, 0, NULL, NULL, lower, upper,
                               rows->rows, &error));
    const double *truths = frame_column(rows, truth);
    for (int64_t i = 0; i < rows->rows; i++)
        record_interval(m->trial, measure, lower[i], upper[i], truths[i]);
    if (quantity == ZIC_QUANTITY_MEAN)
        ask_peers(m, measure, "covers_mean", ZIC_PART_COUNT, truth, 0, rows);
    if (quantity == ZIC_QUANTITY_P_STRUCTURAL)
        ask_peers(m, measure, "covers_pi", ZIC_PART_ZERO, truth, 0, rows);
}

double *record_total_coverage(model *m, const char *measure, frame *rows, const char *by,
                              const double *truths)
{
    zic_result *totals = NULL;
    MUST(zic_prediction_total(model_prediction(m, rows), ZIC_QUANTITY_MEAN, 0, by, NULL, &totals,
                              &error));
    int64_t count = zic_result_row_count(totals);
    double *ratios = trial_numbers(m->trial, count);
    const double *total = zic_result_numbers(totals, zic_result_find(totals, "total"));
    const double *lower = zic_result_numbers(totals, zic_result_find(totals, "total_lower"));
    const double *upper = zic_result_numbers(totals, zic_result_find(totals, "total_upper"));
    for (int64_t k = 0; k < count; k++) {
        record_interval(m->trial, measure, lower[k], upper[k], truths[k]);
        ratios[k] = truths[k] / total[k];
    }
    zic_result_free(totals);
    return ratios;
}

void record_excess_loss(model *m, const char *measure, target band, frame *rows, const char *truth)
{
    double *loglik = trial_numbers(m->trial, rows->rows), excess = 0;
    MUST(zic_prediction_pointwise_loglik(model_prediction(m, rows), loglik, rows->rows, &error));
    const double *truths = frame_column(rows, truth);
    for (int64_t i = 0; i < rows->rows; i++)
        excess += truths[i] - (loglik[i] < log(1e-6) ? log(1e-6) : loglik[i]);
    record(m->trial, measure, band, excess / (double)rows->rows);
    ask_peers(m, measure, "loss", ZIC_PART_COUNT, truth, 0, rows);
}
