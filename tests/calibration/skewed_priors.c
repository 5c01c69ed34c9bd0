/* The default priors leave the effect of a covariate with a long tail where the data put it. */
#include "study.h"

typedef struct {
    int64_t rows;
    double log_sd; /* of the covariate */
    int32_t part;
    double slope;
} settings;

static void run(trial *t)
{
    const settings *s = t->settings;
    frame *rows = frame_new(t, s->rows);
    double *x = frame_normal(rows, "x"), *y = frame_column(rows, "y");
    bool in_zeros = s->part == ZIC_PART_ZERO;
    for (int64_t i = 0; i < s->rows; i++) {
        x[i] = exp(s->log_sd * x[i]);
        y[i] = in_zeros ? draw_hurdle(t, 3, INFINITY, logistic(1.5 + s->slope * x[i]))
                        : draw_inflated(t, exp(1 + s->slope * x[i]), INFINITY, 0);
    }
    model *m = model_new(rows, in_zeros ? "y ~ 1 | x" : "y ~ x", ZIC_FAMILY_POISSON,
                         in_zeros ? ZIC_ZEROS_HURDLE : ZIC_ZEROS_NONE);
    MUST(zic_spec_set_method(m->spec, ZIC_METHOD_INLA, &error));
    /* A chosen rule spares the check by sampling, which this study is not about. */
    MUST(zic_spec_set_integration(m->spec, ZIC_INTEGRATION_GRID, &error));
    estimate slope = model_estimate(m, s->part, "x");
    record_interval(t, "Slope covered", slope.lower, slope.upper, s->slope);
    record(t, "Posterior mean over the truth", MEAN(0.85, 1.15), slope.value / s->slope);
}

STUDY_MAIN("Default priors with a skewed covariate",
           "Poisson counts, and one lognormal covariate with a median of 1 whose log has an SD of "
           "1.5 or 2. Posteriors by INLA.",
           {"Zero part, 100 rows, SD 1.5", run, &(settings){100, 1.5, ZIC_PART_ZERO, -1}, 300,
            2000},
           {"Zero part, 100 rows, SD 2", run, &(settings){100, 2, ZIC_PART_ZERO, -1}, 300, 2000},
           {"Zero part, 300 rows, SD 2", run, &(settings){300, 2, ZIC_PART_ZERO, -2}, 300, 2000},
           {"Count part, 100 rows, SD 2", run, &(settings){100, 2, ZIC_PART_COUNT, -0.5}, 300,
            2000})
