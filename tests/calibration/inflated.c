/* Predictions, intervals and tests of small inflated fits. */
#include "study.h"

enum {
    NEW_ROWS = 100
};

typedef struct {
    int64_t rows;
    const char *formula;
    double level, theta;                 /* of the counts */
    double zero_level, zero_x, zero_arm; /* the zero part's coefficients */
    double group_sd;                     /* of groups of ten rows, in the count part */
    double most_loss; /* 60% of pscl's, where that is well above the floor; otherwise 0 */
} settings;

static void add_log_probabilities(frame *rows, const double *mu, double theta)
{
    int64_t n = frame_rows(rows);
    zic_distribution *truth = NULL;
    MUST(zic_distribution_new(ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED, &truth, &error));
    MUST(zic_distribution_set(truth, ZIC_PARAMETER_MEAN, mu, n, &error));
    MUST(zic_distribution_set(truth, ZIC_PARAMETER_THETA, &theta, 1, &error));
    MUST(zic_distribution_set(truth, ZIC_PARAMETER_PI, frame_column(rows, "p"), n, &error));
    MUST(zic_distribution_log_pmf(truth, frame_column(rows, "y"), frame_column(rows, "log_p"), n,
                                  &error));
    zic_distribution_free(truth);
}

static frame *simulate(trial *t, const settings *s, int64_t n, const double *effects)
{
    frame *rows = frame_new(t, n);
    double *x = frame_normal(rows, "x"), *z = frame_normal(rows, "z"), *y = frame_column(rows, "y");
    double *arm = frame_column(rows, "arm"), *g = frame_column(rows, "g"),
           *mu = trial_numbers(t, n);
    double *mean = frame_column(rows, "mean"), *p = frame_column(rows, "p");
    double *skewed = frame_normal(rows, "skewed"), *site = frame_column(rows, "site");
    for (int64_t i = 0; i < n; i++) {
        int64_t group = i % (s->rows / 10);
        g[i] = (double)group;
        site[i] = (double)(i % 4);
        skewed[i] = exp(skewed[i] / 2);
        arm[i] = draw_event(t, 0.5);
        mu[i] = exp(s->level + 0.4 * x[i] - 0.3 * z[i] + 0.3 * arm[i] + effects[group]);
        p[i] = logistic(s->zero_level + s->zero_x * x[i] + s->zero_arm * arm[i]);
        mean[i] = mu[i] * (1 - p[i]);
        y[i] = draw_inflated(t, mu[i], s->theta, p[i]);
    }
    add_log_probabilities(rows, mu, s->theta);
    return rows;
}

static void run(trial *t)
{
    const settings *s = t->settings;
    double *effects = trial_numbers(t, s->rows);
    for (int64_t g = 0; g < s->rows / 10; g++)
        effects[g] = draw_normal(t, 0, s->group_sd);
    frame *rows = simulate(t, s, s->rows, effects), *fresh = simulate(t, s, NEW_ROWS, effects);
    int32_t family = isinf(s->theta) ? ZIC_FAMILY_POISSON : ZIC_FAMILY_NB;
    model *m = model_new(rows, s->formula, family, ZIC_ZEROS_INFLATED);
    if (s->group_sd == 0) {
        record_excess_loss(m, "Log loss beyond the truth's",
                           s->most_loss > 0 ? MEAN(-INFINITY, s->most_loss) : ANY_MEAN, fresh,
                           "log_p");
        record_prediction_coverage(m, "Means covered", ZIC_QUANTITY_MEAN, fresh, "mean");
    }
    record_prediction_coverage(m, "`p_structural` covered", ZIC_QUANTITY_P_STRUCTURAL, fresh, "p");
    record_coverage(m, "Count slope covered", ZIC_PART_COUNT, "x", 0.4);
}

#define THREE "y ~ x + z + arm"

STUDY_MAIN(
    "Small inflated fits",
    "Unless said, ZINB counts with a mean near 2.5 and theta 1.5, a third of the rows structural "
    "zeros, and three covariates in both parts. Loss and predictions are judged on 100 new rows.",
    {"50 rows", run, &(settings){50, THREE, 0.7, 1.5, -0.8, 0.6, .most_loss = 0.17}, 300, 500,
     true},
    {"100 rows", run, &(settings){100, THREE, 0.7, 1.5, -0.8, 0.6, .most_loss = 0.056}, 300, 500,
     true},
    {"200 rows", run, &(settings){200, THREE, 0.7, 1.5, -0.8, 0.6}, 300, 500, true},
    {"500 rows", run, &(settings){500, THREE, 0.7, 1.5, -0.8, 0.6}, 300, 500, true},
    {"60 rows of ZIP", run, &(settings){60, THREE, 0.6, INFINITY, -0.8, 0.6}, 300, 500, true},
    {"100 rows, a steep zero part", run, &(settings){100, THREE, 1.2, 2, -1, 2, 1}, 300, 500, true},
    {"150 rows, 10% structural zeros", run, &(settings){150, THREE, 1, 1, -2.2, 0.5}, 300, 500,
     true},
    {"100 rows, 70% structural zeros", run, &(settings){100, THREE, 1, 1.5, 0.7, 0.6, 0.5}, 300,
     500, true},
    {"200 rows, 7 columns in each part", run,
     &(settings){200, THREE " + skewed + factor(site)", 0.7, 1.5, -0.8, 0.6}, 300, 500, true},
    {"100 rows, a constant zero part", run, &(settings){100, THREE " | 1", 0.7, 1.5, -0.8}, 300,
     500, true},
    {"150 rows in 15 groups", run,
     &(settings){150, THREE " + (1 | g)", 0.7, 1.5, -0.8, 0.6, 0, 0.5}, 100, 400})
