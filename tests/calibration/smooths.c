/* Bands around smooths cover their curves, and the tests of a smooth keep their levels. */
#include "study.h"

typedef struct {
    int64_t rows;
    int32_t zeros;
    const char *formula;
} settings;

enum {
    NEW_ROWS = 40,
    GROUPS = 25
};

/* x bends both parts, z is a line in the count part, and `noise` does nothing. */
static frame *simulate(trial *t, int64_t count, int32_t zeros, double group_sd)
{
    frame *rows = frame_new(t, count);
    double *x = frame_column(rows, "x"), *z = frame_column(rows, "z");
    double *noise = frame_column(rows, "noise"), *y = frame_column(rows, "y");
    double *log_mean = frame_column(rows, "log_mean"), *logit = frame_column(rows, "logit");
    double *g = frame_column(rows, "g"), effects[GROUPS];
    for (int k = 0; k < GROUPS; k++)
        effects[k] = draw_normal(t, 0, group_sd);
    for (int64_t i = 0; i < count; i++) {
        x[i] = zi_random_uniform(&t->random);
        z[i] = zi_random_uniform(&t->random);
        noise[i] = zi_random_uniform(&t->random);
        g[i] = (double)(i % GROUPS);
        log_mean[i] = 1.3 + 0.7 * sin(2 * M_PI * x[i]) + 0.5 * z[i] + effects[i % GROUPS];
        logit[i] = -1 + 1.2 * cos(2 * M_PI * x[i]);
        y[i] = (zeros == ZIC_ZEROS_HURDLE ? draw_hurdle : draw_inflated)(
            t, exp(log_mean[i]), 3, zeros == ZIC_ZEROS_NONE ? 0 : logistic(logit[i]));
    }
    return rows;
}

/* The formulas have s(noise) last in the count part, and again last in any zero part. */
static void record_tests(trial *t, model *m, int64_t count_curves)
{
    zic_result *table = NULL;
    MUST(zic_fit_describe(model_fit(m), "smooths", 0.95, &table, &error));
    int64_t curves = zic_result_row_count(table);
    const double *p = zic_result_numbers(table, zic_result_find(table, "p"));
    record_test(t, "Noise smooth rejected, count part", SIZE, p[count_curves - 1]);
    if (curves > count_curves)
        record_test(t, "Noise smooth rejected, zero part", SIZE, p[curves - 1]);
    record_test(t, "True curve found", POWER(0.95), p[0]);
    bool warned = false;
    for (int64_t k = 0; k < zic_fit_note_count(model_fit(m)); k++)
        warned |= zic_fit_note_code(model_fit(m), k) == ZIC_NOTE_SMALL_BASIS;
    record(t, "A sufficient k called too small", RATE(0, 0.01), warned);
    record(t, "Not converged", RATE(0, 0.005),
           zic_fit_outcome(model_fit(m)) == ZIC_OUTCOME_NOT_CONVERGED);
    zic_result_free(table);
}

static void run(trial *t)
{
    const settings *s = t->settings;
    model *m = model_new(simulate(t, s->rows, s->zeros, 0), s->formula, ZIC_FAMILY_NB, s->zeros);
    frame *new_rows = simulate(t, NEW_ROWS, s->zeros, 0);
    record_prediction_coverage(m, "Count curve covered", ZIC_QUANTITY_COUNT_PREDICTOR, new_rows,
                               "log_mean");
    if (s->zeros != ZIC_ZEROS_NONE)
        record_prediction_coverage(m, "Zero curve covered", ZIC_QUANTITY_ZERO_PREDICTOR, new_rows,
                                   "logit");
    record_tests(t, m, 3);
}

static void run_with_groups(trial *t)
{
    frame *rows = simulate(t, 500, ZIC_ZEROS_NONE, 0.5);
    record_tests(
        t, model_new(rows, "y ~ s(x) + z + s(noise) + (1 | g)", ZIC_FAMILY_NB, ZIC_ZEROS_NONE), 2);
}

#define BOTH "y ~ s(x) + s(z) + s(noise) | s(x) + s(noise)"

STUDY_MAIN("Smooths",
           "NB counts with a mean near 5 and theta 3. One covariate gives a wave in each part, one "
           "a line, and one nothing. Coverage is averaged over the covariates.",
           {"NB, 200 rows", run, &(settings){200, ZIC_ZEROS_NONE, "y ~ s(x) + s(z) + s(noise)"},
            200, 1000},
           {"Inflated, 400 rows", run, &(settings){400, ZIC_ZEROS_INFLATED, BOTH}, 0, 500},
           {"Inflated, 2,000 rows", run, &(settings){2000, ZIC_ZEROS_INFLATED, BOTH}, 150, 800},
           {"Hurdle, 500 rows", run, &(settings){500, ZIC_ZEROS_HURDLE, BOTH}, 0, 600},
           {"NB, 500 rows in 25 groups", run_with_groups, NULL, 0, 300})
