/* The tests of `check` keep their size under a true model, and find a wrong one. */
#include "study.h"

#include <string.h>

typedef struct {
    const char *formula;
    int32_t family;
    int64_t groups, size;
    double level;      /* the mean of the log counts */
    double theta, pi;  /* of the truth, which is Poisson if theta is infinite */
    double curvature;  /* in x, which the model lacks */
    double wave;       /* along the groups' order, which the model may lack */
    const char *finds; /* the test that must find the misfit; NULL under a true model */
} settings;

static const double group_sd = 0.6;

static double diagnostic_p(const zic_result *table, const char *test, const char *variable)
{
    for (int64_t row = 0; row < zic_result_row_count(table); row++) {
        const char *own = zic_result_text(table, zic_result_find(table, "variable"), row);
        if (strcmp(zic_result_text(table, zic_result_find(table, "test"), row), test) == 0 &&
            strcmp(own ? own : "", variable) == 0)
            return zic_result_numbers(table, zic_result_find(table, "p"))[row];
    }
    return NAN;
}

static zic_prediction *simulate_and_fit(trial *t)
{
    const settings *s = t->settings;
    frame *rows = frame_new(t, s->groups * s->size);
    double *x = frame_normal(rows, "x"), *y = frame_column(rows, "y"), *g = frame_column(rows, "g");
    double *time = frame_column(rows, "t"), effect = 0;
    frame_normal(rows, "east");
    frame_normal(rows, "north");
    bool grouped = strstr(s->formula, "| g"), smooth = strstr(s->formula, "rw2");
    for (int64_t i = 0; i < frame_rows(rows); i++) {
        int64_t group = i / s->size;
        effect = grouped && i % s->size == 0 ? draw_normal(t, 0, group_sd) : effect;
        g[i] = (double)group;
        time[i] = (double)(i % s->size * s->groups + group);
        double trend = (smooth ? group_sd * sin(0.2 * g[i]) : 0) + s->wave * sin(0.15 * time[i]);
        y[i] = draw_inflated(
            t, exp(s->level + 0.3 * x[i] + s->curvature * x[i] * x[i] + effect + trend), s->theta,
            s->pi);
    }
    return model_prediction(model_new(rows, s->formula, s->family,
                                      s->pi > 0 && !s->finds ? ZIC_ZEROS_INFLATED : ZIC_ZEROS_NONE),
                            NULL);
}

static void test_goodness(trial *t)
{
    const settings *s = t->settings;
    zic_goodness *test = NULL;
    MUST(zic_goodness_new(simulate_and_fit(t), 5, &test, &error));
    record_test(t, "Goodness of fit rejected", s->finds ? POWER(0.8) : SIZE,
                zic_goodness_statistic(test, ZIC_GOODNESS_P));
    zic_goodness_free(test);
}

static void test_residuals(trial *t)
{
    static const char *const tests[][3] = {
        {"dispersion", "", "Dispersion rejected"},
        {"zeros", "", "Zeros rejected"},
        {"location", "(fixed part)", "Location along the means rejected"},
        {"spread", "(fixed part)", "Spread along the means rejected"},
        {"location", "x", "Location along x rejected"},
        {"autocorrelation", "t", "Autocorrelation in time rejected"},
        {"autocorrelation", "east,north", "Autocorrelation in space rejected"}};
    const settings *s = t->settings;
    zic_result *table = NULL;
    MUST(zic_prediction_diagnostics(simulate_and_fit(t), "x", "t", "east,north", &table, &error));
    /* A model with a dispersion or a zero part matches the first two by itself. */
    bool flexible = s->family != ZIC_FAMILY_POISSON || s->pi > 0;
    for (size_t k = 0; k < sizeof tests / sizeof *tests; k++)
        if (s->finds == NULL || strcmp(s->finds, tests[k][2]) == 0)
            record_test(t, tests[k][2],
                        s->finds            ? POWER(0.8)
                        : flexible && k < 2 ? RATE(0, 0.07)
                                            : SIZE,
                        diagnostic_p(table, tests[k][0], tests[k][1]));
    zic_result_free(table);
}

#define MIXED "y ~ x + (1 | g)"
#define POISSON ZIC_FAMILY_POISSON
#define OF(...) (&(settings){__VA_ARGS__})

STUDY_MAIN(
    "Checks of fit with latent terms",
    "Counts with a slope of 0.3 and groups of SD 0.6, or a trend. The mean is near 4, or near 1 "
    "where it is called low. The model is Poisson unless said.",
    {"True, 30 groups of 10", test_goodness, OF(MIXED, POISSON, 30, 10, 1.2, INFINITY), 60, 400},
    {"True, 30 groups of 10, low", test_goodness, OF(MIXED, POISSON, 30, 10, -0.2, INFINITY), 0,
     300},
    {"True, 150 pairs", test_goodness, OF(MIXED, POISSON, 150, 2, 1.2, INFINITY), 0, 300},
    {"True, 1,000 pairs, low", test_goodness, OF(MIXED, POISSON, 1000, 2, -0.2, INFINITY), 0, 100},
    {"True, an effect for each of 300 rows", test_goodness,
     OF(MIXED, POISSON, 300, 1, 1.2, INFINITY), 0, 150},
    {"True, an effect for each of 300 rows, low", test_goodness,
     OF(MIXED, POISSON, 300, 1, -0.2, INFINITY), 0, 150},
    {"True, with a needless random slope", test_goodness,
     OF("y ~ x + (1 + x | g)", POISSON, 30, 10, 1.2, INFINITY), 60, 300},
    {"True NB model, 30 groups of 10", test_goodness, OF(MIXED, ZIC_FAMILY_NB, 30, 10, 1.2, 2), 0,
     400},
    {"True, a trend over 30 times", test_goodness,
     OF("y ~ x + rw2(g)", POISSON, 30, 10, 1.2, INFINITY), 0, 300},
    {"NB counts, theta 2", test_goodness, OF(MIXED, POISSON, 30, 10, 1.2, 2, .finds = ""), 20, 60},
    {"NB counts, theta 2, low", test_goodness, OF(MIXED, POISSON, 30, 10, -0.2, 2, .finds = ""), 0,
     60},
    {"NB counts, theta 2, 150 pairs", test_goodness,
     OF(MIXED, POISSON, 150, 2, 1.2, 2, .finds = ""), 0, 60},
    {"15% excess zeros", test_goodness,
     OF(MIXED, POISSON, 30, 10, 1.2, INFINITY, 0.15, .finds = ""), 20, 60},
    {"Residuals, true, 30 groups of 10", test_residuals, OF(MIXED, POISSON, 30, 10, 1.2, INFINITY),
     60, 400},
    {"Residuals, true, no groups", test_residuals, OF("y ~ x", POISSON, 30, 10, 0.5, INFINITY), 60,
     400},
    {"Residuals, true ZIP model, low", test_residuals,
     OF(MIXED " | 1", POISSON, 30, 10, 0.3, INFINITY, 0.3), 0, 200},
    {"Residuals, true NB model", test_residuals, OF(MIXED, ZIC_FAMILY_NB, 30, 10, 1.2, 2), 0, 200},
    {"Residuals, a missing square", test_residuals,
     OF(MIXED, POISSON, 30, 10, 1.2, INFINITY, .curvature = -0.2,
        .finds = "Location along x rejected"),
     20, 60},
    {"Residuals, a missing wave in time", test_residuals,
     OF(MIXED, POISSON, 30, 10, 1.2, INFINITY, .wave = 0.4,
        .finds = "Autocorrelation in time rejected"),
     20, 60})
