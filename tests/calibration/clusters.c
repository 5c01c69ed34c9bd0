/* Intervals and tests that allow for clusters keep their levels when the clusters are few. */
#include "study.h"

typedef struct {
    int64_t clusters;
    double spread; /* the SD of the logarithm of a cluster's size */
    bool inflated;
} settings;

static void run(trial *t)
{
    const settings *s = t->settings;
    double *sizes = trial_numbers(t, s->clusters);
    int64_t count = 0;
    for (int64_t g = 0; g < s->clusters; g++)
        count += (int64_t)(sizes[g] = ceil(fmin(30 * exp(draw_normal(t, 0, s->spread)), 400)));
    frame *rows = frame_new(t, count);
    double *x = frame_normal(rows, "x"), *arm = frame_column(rows, "arm");
    double *y = frame_column(rows, "y");
    int32_t *cluster = (int32_t *)trial_numbers(t, count);
    for (int64_t g = 0, i = 0; g < s->clusters; g++) {
        /* A factor with mean 1, which leaves the marginal mean as the model has it. */
        double frailty = exp(draw_normal(t, -0.045, 0.3));
        for (int64_t end = i + (int64_t)sizes[g]; i < end; i++) {
            cluster[i] = (int32_t)g;
            arm[i] = (double)(g % 2);
            y[i] = draw_inflated(t, frailty * exp(1.5 + 0.3 * x[i]), INFINITY, 0.3 * s->inflated);
        }
    }
    model *m = model_new(rows, "y ~ x + arm | 1", ZIC_FAMILY_POISSON,
                         s->inflated ? ZIC_ZEROS_INFLATED : ZIC_ZEROS_NONE);
    zic_fit *plain = model_fit(m);
    MUST(zic_fit_with_sandwich(plain, m->design, m->spec, cluster, count, &m->fit, &error));
    record_coverage(m, "Slope of a row's covariate covered", ZIC_PART_COUNT, "x", 0.3);
    record_coverage(m, "Effect of a cluster's arm covered", ZIC_PART_COUNT, "arm", 0);
    zic_fit_free(m->fit);
    m->fit = plain;
}

STUDY_MAIN("Few clusters",
           "Poisson counts in clusters of about 30 rows, whose means vary with an SD of 0.3 on the "
           "log scale. The fit ignores that, and its errors allow for it. Unequal sizes are "
           "lognormal with an SD of 0.8.",
           {"6 equal clusters", run, &(settings){6}, 400, 4000},
           {"6 unequal clusters", run, &(settings){6, 0.8}, 400, 4000},
           {"10 equal clusters", run, &(settings){10}, 400, 4000},
           {"10 unequal clusters", run, &(settings){10, 0.8}, 400, 4000},
           {"20 unequal clusters, inflated", run, &(settings){20, 0.8, true}, 400, 4000},
           {"40 unequal clusters", run, &(settings){40, 0.8}, 200, 2000})
