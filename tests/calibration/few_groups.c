/* Intervals from mixed models with few groups, whose variance is poorly known and often 0. */
#include "study.h"

typedef struct {
    int groups, size; /* the sizes vary about `size` */
    double sd;
    int32_t family, zeros;
} settings;

static const double intercept = 1, treatment = 0.3, slope = 0.3, inflation = 0.2;

static void record_average(model *m, double truth)
{
    double found[ZIC_ESTIMATE_LENGTH];
    zic_prediction *prediction = model_prediction(m, NULL);
    MUST(zic_prediction_set_groups(prediction, ZIC_GROUPS_POPULATION, &error));
    MUST(zic_prediction_average(prediction, ZIC_QUANTITY_MEAN, 0, found, ZIC_ESTIMATE_LENGTH,
                                &error));
    record_interval(m->trial, "Population's average covered", found[ZIC_ESTIMATE_LOWER],
                    found[ZIC_ESTIMATE_UPPER], truth);
}

/* The count predictor at x = 0, in each fitted group or in as many new ones. */
static void record_groups(model *m, const settings *s, const double *effect, bool fresh)
{
    frame *rows = frame_new(m->trial, s->groups);
    double *g = frame_column(rows, "g"), *arm = frame_column(rows, "arm");
    double *truth = frame_column(rows, "truth");
    frame_column(rows, "x");
    for (int k = 0; k < s->groups; k++) {
        g[k] = fresh ? s->groups + k : k;
        arm[k] = k % 2;
        truth[k] =
            intercept + treatment * arm[k] + (fresh ? draw_normal(m->trial, 0, s->sd) : effect[k]);
    }
    double *lower = trial_numbers(m->trial, s->groups), *upper = trial_numbers(m->trial, s->groups);
    MUST(zic_prediction_values(model_prediction(m, rows), ZIC_QUANTITY_COUNT_PREDICTOR, 0, NULL,
                               NULL, lower, upper, s->groups, &error));
    for (int k = 0; k < s->groups; k++)
        record_interval(m->trial, fresh ? "New group covered" : "Fitted group covered", lower[k],
                        upper[k], truth[k]);
}

static void run(trial *t)
{
    const settings *s = t->settings;
    int64_t count = (int64_t)s->groups * s->size;
    frame *rows = frame_new(t, count);
    double *x = frame_normal(rows, "x"), *y = frame_column(rows, "y"), *g = frame_column(rows, "g");
    double *arm = frame_column(rows, "arm"), *effect = trial_numbers(t, s->groups), average = 0;
    double pi = s->zeros == ZIC_ZEROS_INFLATED ? inflation : 0;
    for (int k = 0; k < s->groups; k++)
        effect[k] = draw_normal(t, 0, s->sd);
    for (int64_t i = 0; i < count; i++) {
        /* Half of the rows go round the groups, and the rest favour the later ones. */
        int k = i % 2 ? (int)(i / 2 % s->groups)
                      : (int)(s->groups * sqrt(zi_random_uniform(&t->random)));
        g[i] = k;
        arm[i] = k % 2;
        double fixed = intercept + treatment * arm[i] + slope * x[i];
        y[i] =
            draw_inflated(t, exp(fixed + effect[k]), s->family == ZIC_FAMILY_NB ? 3 : INFINITY, pi);
        average += (1 - pi) * exp(fixed + s->sd * s->sd / 2) / (double)count;
    }
    model *m = model_new(rows, "y ~ arm + x + (1 | g) | 1", s->family, s->zeros);
    record_coverage(m, "Group-level coefficient covered", ZIC_PART_COUNT, "arm", treatment);
    record_coverage(m, "Row-level coefficient covered", ZIC_PART_COUNT, "x", slope);
    record_average(m, average);
    /* Without any variance the groups are all alike, and no interval can tell that. */
    if (s->sd > 0) {
        record_groups(m, s, effect, false);
        record_groups(m, s, effect, true);
    }
}

#define ZIP ZIC_FAMILY_POISSON, ZIC_ZEROS_INFLATED
#define ZINB ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED

STUDY_MAIN("Few groups",
           "Counts with a mean near 3 and a fifth of the rows structural zeros, in groups of "
           "unequal size, of which every other is treated.",
           {"ZIP, 5 groups of 30, SD 0.5", run, &(settings){5, 30, 0.5, ZIP}, 300, 2000, true},
           {"ZINB, 10 groups of 20, SD 0.5", run, &(settings){10, 20, 0.5, ZINB}, 300, 2000, true},
           {"ZINB, 10 groups of 20, SD 0.2", run, &(settings){10, 20, 0.2, ZINB}, 300, 2000, true},
           {"ZIP, 20 groups of 10, SD 0.3", run, &(settings){20, 10, 0.3, ZIP}, 300, 2000, true},
           {"ZIP, 20 groups of 10, SD 0", run, &(settings){20, 10, 0, ZIP}, 300, 2000, true},
           {"ZINB, 40 groups of 10, SD 0.5", run, &(settings){40, 10, 0.5, ZINB}, 0, 2000, true})
