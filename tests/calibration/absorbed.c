/* With few rows to an absorbed level, the default removes the bias of maximum likelihood. */
#include "study.h"

#include <stdio.h>
#include <string.h>

enum {
    LEVELS = 300
};
static const double slope = 0.5, theta = 2;

typedef struct {
    int64_t rows_per_level;
    const char *formula;
    int32_t family, zeros;
    double level; /* of the count predictor */
} settings;

static double draw_response(trial *t, const settings *s, double eta, double zero_eta)
{
    if (s->family == ZIC_FAMILY_BINOMIAL)
        return draw_event(t, logistic(eta));
    double spread = s->family == ZIC_FAMILY_NB ? theta : INFINITY;
    double pi = s->zeros == ZIC_ZEROS_NONE ? 0 : logistic(zero_eta);
    return (s->zeros == ZIC_ZEROS_HURDLE ? draw_hurdle : draw_inflated)(t, exp(eta), spread, pi);
}

/* The covariate leans on the effects, so that leaving those out would bias its slope. */
static frame *simulate(trial *t, const settings *s)
{
    frame *rows = frame_new(t, LEVELS * s->rows_per_level);
    double *x = frame_normal(rows, "x"), *y = frame_column(rows, "y");
    double *id = frame_column(rows, "id"), *time = frame_column(rows, "time");
    bool in_zero_part = strstr(strchr(s->formula, '|'), "fe(") != NULL;
    bool by_time = strstr(s->formula, "fe(time)") != NULL;
    for (int64_t g = 0, i = 0; g < LEVELS; g++) {
        double effect = draw_normal(t, 0, 0.7), zero_effect = draw_normal(t, 0, 0.7 * in_zero_part);
        for (int64_t k = 0; k < s->rows_per_level; k++, i++) {
            id[i] = (double)g;
            time[i] = (double)k;
            x[i] += effect / 2;
            double eta = s->level + effect + slope * x[i] + by_time * sin(time[i]) / 3;
            y[i] = draw_response(t, s, eta, zero_effect - 0.7 + slope * x[i]);
        }
    }
    return rows;
}

static void record_parameter(model *fitted, model *plain, const char *words, int32_t part,
                             const char *name, double truth)
{
    char measure[80];
    estimate own = model_estimate(fitted, part, name), theirs = model_estimate(plain, part, name);
    snprintf(measure, sizeof measure, "%s covered", words);
    record_interval(fitted->trial, measure, own.lower, own.upper, truth);
    snprintf(measure, sizeof measure, "%s covered, with a penalty of 0", words);
    record(fitted->trial, measure, ANY_RATE, theirs.lower <= truth && truth <= theirs.upper);
}

static void run(trial *t)
{
    const settings *s = t->settings;
    frame *rows = simulate(t, s);
    model *fitted = model_new(rows, s->formula, s->family, s->zeros);
    model *plain = model_new(rows, s->formula, s->family, s->zeros);
    MUST(zic_spec_set_penalty(plain->spec, 0, &error));
    record_parameter(fitted, plain, "Slope", ZIC_PART_COUNT, "x", slope);
    if (s->zeros != ZIC_ZEROS_NONE)
        record_parameter(fitted, plain, "Zero slope", ZIC_PART_ZERO, "x", slope);
    if (s->family == ZIC_FAMILY_NB)
        record_parameter(fitted, plain, "Theta", ZIC_PART_DISPERSION, "(Intercept)", log(theta));
}

static void run_check(trial *t)
{
    const settings *s = t->settings;
    model *m = model_new(simulate(t, s), s->formula, s->family, s->zeros);
    zic_goodness *test = NULL;
    MUST(zic_goodness_new(model_prediction(m, NULL), 5, &test, &error));
    record_test(t, "Goodness of fit rejects", RATE(0, 0.07),
                zic_goodness_statistic(test, ZIC_GOODNESS_P));
    zic_goodness_free(test);
}

#define ONE "y ~ x + fe(id) | x"
#define TWO "y ~ x + fe(id) + fe(time) | x"
#define BOTH "y ~ x + fe(id) | x + fe(id)"

STUDY_MAIN(
    "Absorbed factors",
    "300 levels of `fe(id)` with few rows each, whose effects have an SD of 0.7 and are correlated "
    "with the covariate. Slopes are 0.5 and theta is 2. Counts have a typical mean of 2.7.",
    {"NB, 3 rows", run, &(settings){3, ONE, ZIC_FAMILY_NB, .level = 1}, 100, 1000},
    {"NB with a mean of 0.6, 8 rows, and `fe(time)`", run,
     &(settings){8, TWO, ZIC_FAMILY_NB, .level = -0.5}, 100, 1000},
    {"Binary, 4 rows", run, &(settings){4, ONE, ZIC_FAMILY_BINOMIAL}, 100, 1000},
    {"Binary, 8 rows, and `fe(time)`", run, &(settings){8, TWO, ZIC_FAMILY_BINOMIAL}, 100, 1000},
    {"NB hurdle, 6 rows, in both parts", run,
     &(settings){6, BOTH, ZIC_FAMILY_NB, ZIC_ZEROS_HURDLE, 1}, 100, 1000},
    {"ZINB, 8 rows, in the count part", run,
     &(settings){8, ONE, ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED, 1}, 100, 1000},
    {"ZIP, 10 rows, in both parts", run,
     &(settings){10, BOTH, ZIC_FAMILY_POISSON, ZIC_ZEROS_INFLATED, 1}, 100, 1000},
    {"Poisson, 4 rows", run_check, &(settings){4, ONE, ZIC_FAMILY_POISSON}, 100, 400},
    {"NB, 6 rows", run_check, &(settings){6, ONE, ZIC_FAMILY_NB, .level = 1}, 50, 200})
