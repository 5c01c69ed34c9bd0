/* Totals over latent effects: a survey's yearly index, and sums over fitted or new groups. */
#include "study.h"

/* The total is a mean given the data, so the truth over it averages 1. */
static void record_totals(model *m, frame *rows, const char *by, int count, const double *truths)
{
    const double *ratios = record_total_coverage(m, "total covered", rows, by, truths);
    for (int k = 0; k < count; k++)
        record(m->trial, "truth over total", MEAN(0.95, 1.05), ratios[k]);
}

typedef struct {
    int tows;                       /* in each year */
    double yearly_sd, yearly_range; /* of each year's own field */
    bool amounts;                   /* Tweedie, in place of NB counts */
} survey;

enum {
    YEARS = 4,
    GRID_SIDE = 25
};

static const double lasting_sd = 1, lasting_range = 0.3, theta = 3, phi = 2, power = 1.4;

static double draw_tweedie(trial *t, double mu)
{
    double events = zi_random_poisson(&t->random, pow(mu, 2 - power) / (phi * (2 - power)));
    return events == 0 ? 0
                       : zi_random_gamma(&t->random, events * (2 - power) / (power - 1)) * phi *
                             (power - 1) * pow(mu, power - 1);
}

/* Each year has tows at places of its own, or else the cells of a grid. */
static frame *survey_rows(trial *t, const waves *fields, bool on_grid, double *totals)
{
    const survey *settings = t->settings;
    int64_t places = on_grid ? GRID_SIDE * GRID_SIDE : settings->tows;
    frame *rows = frame_new(t, places * YEARS);
    double *u = frame_column(rows, "u"), *v = frame_column(rows, "v");
    double *year = frame_column(rows, "year"), *y = frame_column(rows, "y");
    for (int64_t i = 0; i < places * YEARS; i++) {
        int64_t k = i / places, east = i % GRID_SIDE, north = i % places / GRID_SIDE;
        u[i] = on_grid ? ((double)east + 0.5) / GRID_SIDE : zi_random_uniform(&t->random);
        v[i] = on_grid ? ((double)north + 0.5) / GRID_SIDE : zi_random_uniform(&t->random);
        year[i] = (double)k;
        double mean = exp(0.2 * year[i] + lasting_sd * field_at(&fields[YEARS], u[i], v[i]) +
                          settings->yearly_sd * field_at(&fields[k], u[i], v[i]));
        y[i] = settings->amounts ? draw_tweedie(t, mean) : draw_inflated(t, mean, theta, 0);
        if (on_grid)
            totals[k] += mean;
    }
    return rows;
}

static void run_survey(trial *t)
{
    const survey *settings = t->settings;
    waves fields[YEARS + 1];
    for (int k = 0; k <= YEARS; k++)
        draw_waves(t, k < YEARS ? settings->yearly_range : lasting_range, &fields[k]);
    model *m = model_new(survey_rows(t, fields, false, NULL),
                         "y ~ factor(year) + matern(u, v) + matern(u, v):iid(year)",
                         settings->amounts ? ZIC_FAMILY_TWEEDIE : ZIC_FAMILY_NB, ZIC_ZEROS_NONE);
    double totals[YEARS] = {0};
    record_totals(m, survey_rows(t, fields, true, totals), "year", YEARS, totals);
}

typedef struct {
    int fitted, unseen; /* groups */
} grouping;

enum {
    ROWS_PER_GROUP = 8
};

static const double group_sd = 0.5;

static frame *group_rows(trial *t, int first, int count, double *total)
{
    frame *rows = frame_new(t, (int64_t)count * ROWS_PER_GROUP);
    double *group = frame_column(rows, "group"), *x = frame_normal(rows, "x");
    double *y = frame_column(rows, "y");
    *total = 0;
    for (int k = 0, i = 0; k < count; k++) {
        double effect = draw_normal(t, 0, group_sd);
        for (int end = i + ROWS_PER_GROUP; i < end; i++) {
            double mean = exp(1 + 0.3 * x[i] + effect);
            group[i] = first + k;
            y[i] = draw_inflated(t, mean, theta, 0);
            *total += mean;
        }
    }
    return rows;
}

/* The total is over the unseen groups or, without any, over the fitted rows. */
static void run_groups(trial *t)
{
    const grouping *settings = t->settings;
    double total = 0;
    frame *rows = group_rows(t, 0, settings->fitted, &total);
    model *m = model_new(rows, "y ~ x + (1 | group)", ZIC_FAMILY_NB, ZIC_ZEROS_NONE);
    if (settings->unseen > 0)
        rows = group_rows(t, settings->fitted, settings->unseen, &total);
    record_totals(m, rows, NULL, 1, &total);
}

STUDY_MAIN("Totals",
           "A survey has four years, a lasting field and one for each year, and its index is over "
           "625 cells. A group has 8 NB counts and a standard deviation of 0.5.",
           {"Index of NB counts, 100 tows a year", run_survey, &(survey){100, 0.6, 0.25}, 4, 200},
           {"Index of amounts, 100 tows a year", run_survey, &(survey){100, 0.6, 0.25, true}, 4,
            200},
           {"Index of patchy amounts, 200 tows a year", run_survey, &(survey){200, 1.3, 0.05, true},
            0, 100},
           {"30 fitted groups", run_groups, &(grouping){30}, 100, 2000},
           {"3 new groups after 8", run_groups, &(grouping){8, 3}, 400, 2000},
           {"3 new groups after 30", run_groups, &(grouping){30, 3}, 0, 2000})
