/* Survey designs: intervals, the design-based AIC, and weights in mixed models. */
#include "study.h"

typedef struct {
    int64_t strata, clusters; /* in each stratum */
    bool hurdle;
} survey;

enum {
    CLUSTER_ROWS = 25
};

static model *fit_survey(frame *rows, const char *formula, const survey *s, const int32_t *strata,
                         const int32_t *clusters)
{
    model *m = model_new(rows, formula, s->hurdle ? ZIC_FAMILY_NB : ZIC_FAMILY_POISSON,
                         s->hurdle ? ZIC_ZEROS_HURDLE : ZIC_ZEROS_NONE);
    MUST(zic_formula_set_weights(m->formula, ZIC_WEIGHTS_SAMPLING, "w", &error));
    MUST(zic_design_set_strata(model_design(m), strata, frame_rows(rows), &error));
    MUST(zic_design_add_stage(m->design, clusters, NULL, frame_rows(rows), &error));
    model_fit(m);
    return m;
}

static double compare_pair(const model *small, const model *large)
{
    zic_comparison *comparison = NULL;
    MUST(zic_comparison_new((const zic_fit *[]){small->fit, large->fit},
                            (const zic_design *[]){small->design, large->design}, 2, large->spec, 0,
                            &comparison, &error));
    double p = zic_comparison_value(comparison, 0, 1, ZIC_PAIR_P);
    zic_comparison_free(comparison);
    return p;
}

/* Zeros are kept half as often as other rows, and have twice the weight. */
static void run_survey(trial *t)
{
    const survey *s = t->settings;
    int64_t count = s->strata * s->clusters * CLUSTER_ROWS;
    frame *rows = frame_new(t, count);
    double *x = frame_column(rows, "x"), *urban = frame_column(rows, "urban");
    double *y = frame_column(rows, "y"), *w = frame_column(rows, "w"), shared[3] = {0};
    int32_t *strata = (int32_t *)trial_numbers(t, count), *clusters = strata + count;
    frame_normal(rows, "noise");
    for (int64_t i = 0; i < count; i++) {
        clusters[i] = (int32_t)(i / CLUSTER_ROWS);
        strata[i] = (int32_t)(clusters[i] / s->clusters);
        for (int k = 0; i % CLUSTER_ROWS == 0 && k < 3; k++)
            shared[k] = draw_normal(t, 0, 1);
        urban[i] = shared[0] > 0;
        do {
            x[i] = draw_normal(t, 0, 1);
            double mu = exp(0.5 + 0.3 * x[i] + 0.3 * shared[1]);
            y[i] = s->hurdle ? draw_hurdle(t, mu, 3, logistic(0.5 * x[i]))
                             : draw_inflated(t, mu, 3, 0);
        } while (y[i] == 0 && draw_event(t, 0.5));
        w[i] = exp(0.4 * shared[2] + draw_normal(t, 0, 0.3)) * (1 + (y[i] == 0));
    }
    model *m = fit_survey(rows, "y ~ x + urban | x", s, strata, clusters);
    record_coverage(m, "Slope of a row's covariate covered",
                    s->hurdle ? ZIC_PART_ZERO : ZIC_PART_COUNT, "x", s->hurdle ? 0.5 : 0.3);
    record_coverage(m, "Effect of a cluster's covariate covered", ZIC_PART_COUNT, "urban", 0);
    model *larger = fit_survey(rows, "y ~ x + urban + noise | x", s, strata, clusters);
    record_test(t, "Noise term rejected by likelihood ratio", SIZE, compare_pair(m, larger));
    record(t, "AIC keeps a noise term (16% in a regular model)", RATE(0.1, 0.25),
           zic_fit_statistic(larger->fit, ZIC_STATISTIC_AIC) <
               zic_fit_statistic(m->fit, ZIC_STATISTIC_AIC));
}

typedef struct {
    int64_t groups, size;
    bool informative;
} mixed;

/* With `informative`, groups with a low effect are kept a third as often, and have that weight. */
static void run_mixed(trial *t)
{
    const mixed *s = t->settings;
    frame *rows = frame_new(t, s->groups * s->size);
    double *x = frame_normal(rows, "x"), *g = frame_column(rows, "g"), *y = frame_column(rows, "y");
    double *w = frame_column(rows, "w"), effect = 0;
    for (int64_t i = 0; i < frame_rows(rows); i++) {
        for (bool kept = i % s->size > 0; !kept;) {
            effect = draw_normal(t, 0, 0.7);
            kept = !s->informative || effect > 0 || draw_event(t, 1.0 / 3);
        }
        int64_t group = i / s->size;
        g[i] = (double)group;
        y[i] = draw_inflated(t, exp(0.5 + 0.3 * x[i] + effect), INFINITY, 0);
        w[i] = s->informative ? 1 + 2 * (effect <= 0) : exp(draw_normal(t, 0, 0.8));
    }
    model *m = model_new(rows, "y ~ x + (1 | g)", ZIC_FAMILY_POISSON, ZIC_ZEROS_NONE);
    MUST(zic_formula_set_weights(m->formula, ZIC_WEIGHTS_SAMPLING, "w", &error));
    record_coverage(m, "Intercept covered", ZIC_PART_COUNT, "(Intercept)", 0.5);
    record_coverage(m, "Slope covered", ZIC_PART_COUNT, "x", 0.3);
    estimate sd = model_estimate(m, ZIC_PART_LATENT, "sd(g: count (Intercept))");
    record_interval(t, "SD covered", sd.lower, sd.upper, 0.7);
    record(t, "Estimate of the SD of 0.7", MEAN(0.65, 0.75), sd.value);
}

typedef struct {
    int64_t schools, classes, size; /* classes in each school, and rows in each class */
    bool informative;
} nested;

/* A group's effect, which is kept a third as often if it is low. */
static double draw_kept(trial *t, double sd, bool informative, double *weight)
{
    double effect;
    do
        effect = draw_normal(t, 0, sd);
    while (informative && effect <= 0 && !draw_event(t, 1.0 / 3));
    *weight = informative ? 1 + 2 * (effect <= 0) : exp(draw_normal(t, 0, 0.5));
    return effect;
}

/* Each row has only its whole weight, the product of its school's, its class's and some noise. */
static void run_nested(trial *t)
{
    const nested *s = t->settings;
    frame *rows = frame_new(t, s->schools * s->classes * s->size);
    double *x = frame_normal(rows, "x"), *y = frame_column(rows, "y"), *w = frame_column(rows, "w");
    double *school = frame_column(rows, "school"), *class = frame_column(rows, "class");
    double effects[2] = {0}, weights[2] = {0};
    for (int64_t i = 0; i < frame_rows(rows); i++) {
        int64_t inner = i / s->size, outer = inner / s->classes;
        if (i % (s->size * s->classes) == 0)
            effects[0] = draw_kept(t, 0.5, s->informative, &weights[0]);
        if (i % s->size == 0)
            effects[1] = draw_kept(t, 0.7, s->informative, &weights[1]);
        school[i] = (double)outer;
        class[i] = (double)inner;
        y[i] = draw_inflated(t, exp(0.5 + 0.3 * x[i] + effects[0] + effects[1]), INFINITY, 0);
        w[i] = weights[0] * weights[1] * exp(draw_normal(t, 0, 0.5));
    }
    model *m =
        model_new(rows, "y ~ x + (1 | school) + (1 | class)", ZIC_FAMILY_POISSON, ZIC_ZEROS_NONE);
    MUST(zic_formula_set_weights(m->formula, ZIC_WEIGHTS_SAMPLING, "w", &error));
    record_coverage(m, "Intercept covered", ZIC_PART_COUNT, "(Intercept)", 0.5);
    record_coverage(m, "Slope covered", ZIC_PART_COUNT, "x", 0.3);
    estimate sd = model_estimate(m, ZIC_PART_LATENT, "sd(class: count (Intercept))");
    record_interval(t, "SD covered", sd.lower, sd.upper, 0.7);
    record(t, "Estimate of the SD of 0.7", MEAN(0.65, 0.75), sd.value);
    record(t, "Estimate of the outer SD of 0.5", MEAN(0.45, 0.55),
           model_estimate(m, ZIC_PART_LATENT, "sd(school: count (Intercept))").value);
}

STUDY_MAIN(
    "Surveys",
    "Stratified samples of clusters of 25 rows, with unequal weights and zeros undersampled; "
    "and Poisson mixed models whose rows have weights of pure noise, or whose groups were "
    "drawn according to their effects.",
    {"15 strata of 2 clusters", run_survey, &(survey){15, 2}, 300, 3000},
    {"4 strata of 3 clusters", run_survey, &(survey){4, 3}, 300, 3000},
    {"20 strata of 3 clusters, hurdle", run_survey, &(survey){20, 3, true}, 0, 1000},
    {"40 strata of 5 clusters", run_survey, &(survey){40, 5}, 200, 2000},
    {"150 groups of 5, noisy weights", run_mixed, &(mixed){150, 5}, 100, 1000},
    {"30 groups of 15, noisy weights", run_mixed, &(mixed){30, 15}, 100, 1000},
    {"60 groups of 8, drawn unequally", run_mixed, &(mixed){60, 8, true}, 100, 1000},
    {"40 schools of 5 classes of 5, noisy weights", run_nested, &(nested){40, 5, 5}, 60, 500},
    {"40 schools of 20 classes of 4, drawn unequally", run_nested, &(nested){40, 20, 4, true}, 30,
     300})
