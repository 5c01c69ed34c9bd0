/* Where maximum likelihood is sound, its Wald intervals and tests keep their levels. */
#include "study.h"

typedef struct {
    int64_t rows;
    int32_t zeros;
} settings;

static void run(trial *t)
{
    const settings *s = t->settings;
    frame *rows = frame_new(t, s->rows);
    double *x = frame_normal(rows, "x"), *y = frame_column(rows, "y");
    frame_normal(rows, "noise");
    for (int64_t i = 0; i < s->rows; i++) {
        double mu = exp(1.5 + 0.4 * x[i]), pi = logistic(-0.7 + 0.6 * x[i]);
        y[i] = (s->zeros == ZIC_ZEROS_HURDLE ? draw_hurdle : draw_inflated)(t, mu, 3, pi);
    }
    model *m = model_new(rows, "y ~ x + noise | x", ZIC_FAMILY_NB, s->zeros);
    record_coverage(m, "Count slope covered", ZIC_PART_COUNT, "x", 0.4);
    record_coverage(m, "Zero slope covered", ZIC_PART_ZERO, "x", 0.6);
    record_rejection(m, "Noise term rejected", SIZE, ZIC_PART_COUNT, "noise");
}

STUDY_MAIN("Well-determined fits",
           "NB counts with a mean near 4.5 and theta 3, and a third of the rows structural zeros.",
           {"Inflated, 1,000 rows", run, &(settings){1000, ZIC_ZEROS_INFLATED}, 400, 2000},
           {"Hurdle, 1,000 rows", run, &(settings){1000, ZIC_ZEROS_HURDLE}, 400, 2000})
