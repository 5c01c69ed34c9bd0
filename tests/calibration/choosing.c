/* What a comparison chooses, what a stepwise search keeps, and the likelihood's tests. */
#include "study.h"

#include <string.h>

typedef struct {
    int64_t rows;
    double theta, pi;  /* a negative `pi` is a hurdle's chance of a zero */
    target band;       /* of the first measure */
    double zero_slope; /* of the covariate a, on the logit scale */
} settings;

#define FOUR "y ~ x + a + b + c"

/* Only x has an effect on the counts. */
static frame *simulate(trial *t)
{
    const settings *s = t->settings;
    frame *rows = frame_new(t, s->rows);
    double *x = frame_normal(rows, "x"), *y = frame_column(rows, "y"), *c = frame_column(rows, "c");
    const double *a = frame_normal(rows, "a");
    frame_normal(rows, "b");
    for (int64_t i = 0; i < s->rows; i++) {
        c[i] = draw_event(t, 0.5);
        double pi = fabs(s->pi), odds_ratio = exp(s->zero_slope * a[i]);
        y[i] = (s->pi < 0 ? draw_hurdle : draw_inflated)(
            t, exp(1 + 0.4 * x[i]), s->theta, pi * odds_ratio / (1 + pi * (odds_ratio - 1)));
    }
    return rows;
}

static void compare(trial *t)
{
    enum {
        MODELS = 6
    };
    const settings *s = t->settings;
    frame *rows = simulate(t);
    const zic_fit *fits[MODELS];
    const zic_design *designs[MODELS];
    model *m = NULL;
    for (int32_t k = 0; k < MODELS; k++) {
        m = model_new(rows, FOUR, k % 2 ? ZIC_FAMILY_NB : ZIC_FAMILY_POISSON, k / 2);
        fits[k] = model_fit(m);
        designs[k] = m->design;
    }
    zic_comparison *comparison = NULL;
    MUST(zic_comparison_new(fits, designs, MODELS, m->spec, 39, &comparison, &error));
    int64_t first = 0, parent = isinf(s->theta) ? 0 : 1;
    while (zic_comparison_rank(comparison, first) != 1)
        first++;
    record(t, "A zero part is chosen", s->band, zic_comparison_chosen(comparison) >= 2);
    record(t, "A zero part has the least AIC", ANY_RATE, first >= 2);
    if (s->pi >= 0)
        record_test(t, "The true family's test of inflation rejects", s->pi > 0 ? ANY_RATE : SIZE,
                    zic_comparison_value(comparison, parent, parent + 2, ZIC_PAIR_P));
    zic_comparison_free(comparison);
}

static void step(trial *t)
{
    const settings *s = t->settings;
    model *m = model_new(simulate(t), FOUR, ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED);
    zic_stepwise *search = NULL;
    MUST(zic_stepwise_new(m->spec, model_design(m), ZIC_STEP_BOTH, ZIC_STATISTIC_AIC, NULL, 0,
                          &search, &error));
    int64_t kept = zic_design_column_count(zic_stepwise_design(search), ZIC_PART_ZERO) - 1;
    for (int k = 0; k < 4; k++)
        record(t, "Noise terms kept in the zero part", s->band, k < kept);
    kept = zic_design_column_count(zic_stepwise_design(search), ZIC_PART_COUNT) - 2;
    for (int k = 0; k < 3; k++)
        record(t, "Noise terms kept in the count part", s->band, k < kept);
    zic_stepwise_free(search);
}

static void test_terms(trial *t)
{
    const settings *s = t->settings;
    model *m = model_new(simulate(t), FOUR, ZIC_FAMILY_NB,
                         s->pi > 0   ? ZIC_ZEROS_INFLATED
                         : s->pi < 0 ? ZIC_ZEROS_HURDLE
                                     : ZIC_ZEROS_NONE);
    zic_tests *tests = NULL;
    MUST(zic_fit_test_terms(model_fit(m), model_design(m), NULL, ZIC_TERMS_AUTO, &tests, &error));
    for (int64_t k = 0; k < zic_tests_count(tests); k++) {
        double p = zic_tests_value(tests, k, ZIC_TEST_P);
        if (zic_tests_part(tests, k) == ZIC_PART_ZERO)
            record_test(t, "Zero part's noise rejected, likelihood ratio", SIZE, p);
        else if (strcmp(zic_tests_name(tests, k), "x") != 0)
            record_test(t, "Count part's noise rejected, likelihood ratio", SIZE, p);
    }
    zic_tests_free(tests);
    record_rejection(m, "Count part's noise rejected, Wald", SIZE, ZIC_PART_COUNT, "a");
    int64_t index = model_parameter(m, ZIC_PART_COUNT, "x");
    double lower, upper;
    MUST(zic_fit_profile_intervals(m->fit, m->design, NULL, 0.95, &index, &lower, &upper, 1,
                                   &error));
    record_interval(t, "Count slope covered, profile", lower, upper, 0.4);
}

/* The second arm is followed for three times as long, at the same rate of events. */
static void expose(trial *t)
{
    const settings *s = t->settings;
    frame *rows = frame_new(t, s->rows);
    double *arm = frame_column(rows, "arm"), *time = frame_normal(rows, "time"),
           *y = frame_column(rows, "y");
    for (int64_t i = 0; i < s->rows; i++) {
        arm[i] = (double)(i % 2);
        time[i] = exp(0.4 * time[i]) * (1 + 2 * arm[i]);
        y[i] = draw_inflated(t, 0.8 * time[i], s->theta, s->pi);
    }
    model *m = model_new(rows, "y ~ arm + offset(log(time))", ZIC_FAMILY_NB, ZIC_ZEROS_HURDLE);
    record_rejection(m, "An effect of the arm is found in the zero part", SIZE, ZIC_PART_ZERO,
                     "arm");
}

/* In a regular model AIC keeps a noise term when chi-square on 1 df exceeds 2. */
#define AS_AIC                                                                                     \
    {                                                                                              \
        MEASURE_RATE, 0, 0.157                                                                     \
    }
#define SELDOM                                                                                     \
    {                                                                                              \
        MEASURE_RATE, 0, 0.1                                                                       \
    }
#define AT_LEAST(rate)                                                                             \
    {                                                                                              \
        MEASURE_RATE, rate, 1                                                                      \
    }

STUDY_MAIN(
    "Choosing and testing",
    "Counts with a mean near 3, and four covariates in each part, of which one affects the counts. "
    "Theta is 2 unless they are Poisson. A comparison has the six usual models, and bootstraps of "
    "39 samples.",
    {"`compare`, 100 NB rows", compare, &(settings){100, 2, 0, SELDOM}, 100, 500},
    {"`compare`, 400 NB rows", compare, &(settings){400, 2, 0, SELDOM}, 40, 300},
    {"`compare`, 100 Poisson rows", compare, &(settings){100, INFINITY, 0, SELDOM}, 100, 500},
    {"`compare`, 100 nearly Poisson NB rows", compare, &(settings){100, 8, 0, SELDOM}, 100, 500},
    {"`compare`, 50 NB rows", compare, &(settings){50, 4, 0, SELDOM}, 100, 500},
    {"`compare`, 200 ZINB rows, 30% structural", compare, &(settings){200, 2, 0.3, AT_LEAST(0.8)},
     40, 300},
    {"`compare`, 200 ZINB rows, inflated at one end", compare,
     &(settings){200, 2, 0.04, AT_LEAST(0.8), 2}, 40, 300},
    {"`compare`, 100 ZIP rows, 15% structural", compare,
     &(settings){100, INFINITY, 0.15, AT_LEAST(0.85)}, 40, 300},
    {"`compare`, 200 NB rows with too few zeros", compare,
     &(settings){200, 2, -0.03, AT_LEAST(0.9)}, 40, 300},
    {"`step`, 100 ZINB rows", step, &(settings){100, 2, 0.25, AS_AIC}, 100, 1000},
    {"`step`, 300 ZINB rows, mostly by plain AIC", step, &(settings){300, 2, 0.25, AT_LEAST(0)},
     100, 1000},
    {"`step`, 300 NB rows as ZINB", step, &(settings){300, 2, 0, AS_AIC}, 100, 1000},
    {"Terms, 30 NB rows", test_terms, &(settings){30, 2, 0}, 300, 2000},
    {"Terms, 60 hurdle rows", test_terms, &(settings){60, 2, -0.35}, 300, 2000},
    {"Terms, 60 ZINB rows", test_terms, &(settings){60, 2, 0.3}, 300, 1000, true},
    {"Terms, 200 ZINB rows", test_terms, &(settings){200, 2, 0.3}, 200, 2000},
    {"A hurdle whose arms differ in exposure", expose, &(settings){500, 2, 0}, 400, 400, true})
