/* Short series, whose variance and correlation are poorly known: effects of time, and forecasts. */
#include "study.h"

typedef enum {
    STATIONARY,
    WALK,
    SMOOTH_WALK
} process;

typedef struct {
    int times;
    process process;
    double sd, correlation; /* of a stationary process; a walk has the sd of its steps alone */
} series;

enum {
    ROWS_PER_TIME = 8,
    AHEAD = 3
};

static const double theta = 3, intervention = -0.3;

static double *draw_effects(trial *t)
{
    const series *settings = t->settings;
    double *effects = trial_numbers(t, settings->times + AHEAD), slope = 0;
    double rho = settings->process == STATIONARY ? settings->correlation : 1;
    double step = settings->sd * (settings->process == STATIONARY ? sqrt(1 - rho * rho) : 1);
    effects[0] = draw_normal(t, 0, settings->sd);
    for (int k = 1; k < settings->times + AHEAD; k++) {
        slope = draw_normal(t, settings->process == SMOOTH_WALK ? slope : 0, step);
        effects[k] = rho * effects[k - 1] + slope;
    }
    return effects;
}

/* With `interrupted`, the intervention starts half way through the fitted times. */
static frame *series_rows(trial *t, const double *effects, int first, int count, bool interrupted,
                          double *total)
{
    const series *settings = t->settings;
    frame *rows = frame_new(t, (int64_t)count * ROWS_PER_TIME);
    double *time = frame_column(rows, "t"), *x = frame_normal(rows, "x");
    double *after = frame_column(rows, "after"), *mean = frame_column(rows, "mean");
    double *y = frame_column(rows, "y");
    *total = 0;
    for (int i = 0; i < count * ROWS_PER_TIME; i++) {
        int k = first + i / ROWS_PER_TIME;
        time[i] = k;
        after[i] = interrupted && 2 * k >= settings->times;
        mean[i] = exp(1 + 0.3 * x[i] + intervention * after[i] + effects[k]);
        y[i] = draw_inflated(t, mean[i], theta, 0);
        *total += mean[i];
    }
    return rows;
}

static void run(trial *t)
{
    static const char *const formulas[][2] = {{"y ~ x + ar1(t)", "y ~ x + after + ar1(t)"},
                                              {"y ~ x + rw1(t)", "y ~ x + after + rw1(t)"},
                                              {"y ~ x + rw2(t)", "y ~ x + after + rw2(t)"}};
    const series *settings = t->settings;
    double *effects = draw_effects(t), total = 0;
    frame *rows = series_rows(t, effects, 0, settings->times, false, &total);
    model *m = model_new(rows, formulas[settings->process][0], ZIC_FAMILY_NB, ZIC_ZEROS_NONE);
    record_prediction_coverage(m, "mean at fitted times", ZIC_QUANTITY_MEAN, rows, "mean");
    rows = series_rows(t, effects, settings->times, AHEAD, false, &total);
    record_prediction_coverage(m, "mean ahead", ZIC_QUANTITY_MEAN, rows, "mean");
    record_total_coverage(m, "total ahead", rows, NULL, &total);

    rows = series_rows(t, effects, 0, settings->times, true, &total);
    m = model_new(rows, formulas[settings->process][1], ZIC_FAMILY_NB, ZIC_ZEROS_NONE);
    record_coverage(m, "intervention", ZIC_PART_COUNT, "after", intervention);
}

STUDY_MAIN("Short series",
           "Each time has 8 NB counts with a mean near 3, and forecasts are for the next three "
           "times. The intervention is a step half way through.",
           {"ar1, 15 times, correlation 0", run, &(series){15, STATIONARY, 0.5, 0}, 0, 2000},
           {"ar1, 15 times, correlation 0.6", run, &(series){15, STATIONARY, 0.5, 0.6}, 0, 2000},
           {"ar1, 30 times, correlation 0.6", run, &(series){30, STATIONARY, 0.5, 0.6}, 300, 2000},
           {"ar1, 30 times, correlation 0.9", run, &(series){30, STATIONARY, 0.5, 0.9}, 0, 2000},
           {"ar1, 30 times, weak", run, &(series){30, STATIONARY, 0.2, 0.6}, 0, 2000},
           {"ar1, 100 times, correlation 0.6", run, &(series){100, STATIONARY, 0.5, 0.6}, 0, 2000},
           {"rw1, 15 times", run, &(series){15, WALK, 0.2}, 300, 2000},
           {"rw1, 30 times", run, &(series){30, WALK, 0.2}, 0, 2000},
           {"rw2, 15 times", run, &(series){15, SMOOTH_WALK, 0.04}, 0, 2000},
           {"rw2, 30 times", run, &(series){30, SMOOTH_WALK, 0.02}, 0, 2000})
