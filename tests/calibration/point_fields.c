/* Intervals at new places under the default representation of a Matern field. */
#include "study.h"

typedef struct {
    int64_t places;
    double range; /* as a share of the diameter */
    double width; /* of a curved coastal strip; 0 for the unit square */
    int years;    /* of an AR(1) product at fixed places; 0 for none */
    bool against_exact;
    double lift;   /* added to the log of every mean */
    bool inflated; /* a ZINB, in place of the Poisson */
} survey;

enum {
    MOST_YEARS = 4,
    NEW_PLACES = 200
};

static const double field_sd = 0.8, phi = 0.6, theta = 4, structural = 0.25;

static frame *sample(trial *t, const waves *fields, int64_t places)
{
    const survey *settings = t->settings;
    int years = settings->years > 0 ? settings->years : 1;
    frame *rows = frame_new(t, places * years);
    double *u = frame_column(rows, "u"), *v = frame_column(rows, "v"), *x = frame_normal(rows, "x");
    double *year = frame_column(rows, "year"), *mean = frame_column(rows, "mean");
    double *y = frame_column(rows, "y");
    for (int64_t place = 0, i = 0; place < places; place++) {
        double east = zi_random_uniform(&t->random), north = zi_random_uniform(&t->random),
               level = 0;
        if (settings->width > 0)
            north = 4 * east * (1 - east) + settings->width * north;
        for (int k = 0; k < years; k++, i++) {
            level =
                phi * level + (k > 0 ? sqrt(1 - phi * phi) : 1) * field_at(&fields[k], east, north);
            u[i] = east;
            v[i] = north;
            year[i] = k;
            mean[i] = exp(1.2 + settings->lift + 0.4 * x[i] + field_sd * level);
            y[i] = settings->inflated ? draw_inflated(t, mean[i], theta, structural)
                                      : draw_inflated(t, mean[i], INFINITY, 0);
            mean[i] *= settings->inflated ? 1 - structural : 1;
        }
    }
    return rows;
}

static void record_gap(model *chosen)
{
    model *exact = model_new(chosen->rows, chosen->text, ZIC_FAMILY_POISSON, ZIC_ZEROS_NONE);
    MUST(zic_design_set_points(model_design(exact), ZIC_POINTS_EXACT, &error));
    static const char *const names[] = {"(Intercept)", "x", "sd(matern(u, v): count)",
                                        "range(matern(u, v): count)"};
    double largest = 0;
    for (int k = 0; k < 4; k++) {
        int32_t part = k < 2 ? ZIC_PART_COUNT : ZIC_PART_LATENT;
        estimate truth = model_estimate(exact, part, names[k]);
        largest = fmax(largest,
                       fabs(model_estimate(chosen, part, names[k]).value - truth.value) / truth.se);
    }
    record(chosen->trial, "largest gap from the exact estimates, in SEs", MEAN(0, 0.25), largest);
}

static void run(trial *t)
{
    const survey *settings = t->settings;
    waves fields[MOST_YEARS];
    for (int k = 0; k == 0 || k < settings->years; k++)
        draw_waves(t, settings->range * M_SQRT2, &fields[k]);
    model *m = model_new(sample(t, fields, settings->places),
                         settings->years > 0  ? "y ~ x + matern(u, v):ar1(year)"
                         : settings->inflated ? "y ~ x + matern(u, v) | 1"
                                              : "y ~ x + matern(u, v)",
                         settings->inflated ? ZIC_FAMILY_NB : ZIC_FAMILY_POISSON,
                         settings->inflated ? ZIC_ZEROS_INFLATED : ZIC_ZEROS_NONE);
    record_prediction_coverage(m, "mean at new places", ZIC_QUANTITY_MEAN,
                               sample(t, fields, NEW_PLACES), "mean");
    if (settings->against_exact)
        record_gap(m);
}

STUDY_MAIN(
    "Fields over points",
    "Poisson counts with a mean near 4 and a Matern field of standard deviation 0.8, in a "
    "square or on a curved strip 3% as wide as it is long. Ranges are shares of the diameter.",
    {"100 places, range 2%", run, &(survey){100, 0.02}, 0, 100},
    {"100 places, range 15%", run, &(survey){100, 0.15}, 20, 100},
    {"100 places, range 50%", run, &(survey){100, 0.5}, 0, 100},
    {"500 places, range 2%", run, &(survey){500, 0.02}, 0, 20},
    {"500 places, range 15%", run, &(survey){500, 0.15, .against_exact = true}, 2, 6},
    {"500 places on a strip, range 5%", run, &(survey){500, 0.05, 0.03}, 10, 30},
    {"2,000 places, range 50%", run, &(survey){2000, 0.5}, 0, 12},
    {"2,000 places, range 15%", run, &(survey){2000, 0.15, .against_exact = true}, 0, 2},
    {"5,000 places on a strip, range 2%", run, &(survey){5000, 0.02, 0.03}, 0, 4},
    {"5,000 places, range 15%, mean near 200", run, &(survey){5000, 0.15, .lift = 4}, 0, 4},
    {"10,000 places, range 2%", run, &(survey){10000, 0.02}, 0, 2},
    {"10,000 places, range 3.5%, ZINB", run, &(survey){10000, 0.035, .inflated = true}, 0, 6},
    {"10,000 places, range 50%", run, &(survey){10000, 0.5}, 0, 4},
    {"100,000 places, range 20%", run, &(survey){100000, 0.2}, 0, 2},
    {"400 places by 4 years, range 15%", run, &(survey){400, 0.15, 0, 4}, 0, 6},
    {"400 places by 4 years on a strip, range 5%", run, &(survey){400, 0.05, 0.03, 4}, 0, 4})
