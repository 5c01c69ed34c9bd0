/* What a calibration study includes. A study simulates seeded data with known truth, analyses it as
 * a user would, and records named measures, each with the band that its average must lie in.
 * well_determined.c is a short example; docs/calibration.md says how to run them. */
#pragma once

#include "base/random.h"
#include "density/sample.h"

#include <zicount/zicount.h>

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

/* One replicate of one design. Whatever is created from it is released when it ends. */
typedef struct {
    const void *settings; /* the design's */
    int64_t replicate;    /* from 0 */
    zi_random random;     /* a stream of its own, fixed by the design's name and `replicate` */
} trial;

typedef struct {
    const char *name;
    void (*run)(trial *);
    const void *settings;
    int quick, full; /* replicates of each form; a design with 0 is left out of that form */
    bool peers;      /* whether pscl and glmmTMB are to fit the same samples */
} study_design;

/* Defines main from a title, a sentence or two on the simulated data, and study_design values. */
#define STUDY_MAIN(title, description, ...)                                                        \
    int main(int count, char **arguments)                                                          \
    {                                                                                              \
        const study_design designs[] = {__VA_ARGS__, {NULL}};                                      \
        return study_main(title, description, designs, count, arguments);                          \
    }

int study_main(const char *title, const char *description, const study_design *designs, int count,
               char **arguments);

/* Takes a call whose last argument is `&error`, which it declares. A failure ends the study. */
#define MUST(call)                                                                                 \
    do {                                                                                           \
        zic_error *error = NULL;                                                                   \
        if ((call) != ZIC_OK)                                                                      \
            study_fail(__FILE__, __LINE__, zic_error_message(error));                              \
    } while (0)

_Noreturn void study_fail(const char *file, int line, const char *message);

/* ---- Measures */

typedef enum {
    MEASURE_RATE,   /* each value is 0 or 1 */
    MEASURE_MEAN,   /* any number, such as a loss or a bias */
    MEASURE_UNIFORM /* values in [0, 1); the result is the p-value of a test of uniformity */
} measure_kind;

typedef struct {
    measure_kind kind;
    double low, high;
} target;

#define RATE(low, high) ((target){MEASURE_RATE, low, high})
#define MEAN(low, high) ((target){MEASURE_MEAN, low, high})
#define COVERAGE RATE(0.93, 0.97)
#define SIZE RATE(0.03, 0.07)
#define POWER(least) RATE(least, 1)
#define FALSE_DISCOVERY RATE(0, 0.05) /* recorded for each discovery */
#define ANY_RATE RATE(0, 1)           /* reported, without a target */
#define ANY_MEAN MEAN(-INFINITY, INFINITY)
/* Over 20 such measures, a right method fails for 1 seed in 100. */
#define UNIFORM ((target){MEASURE_UNIFORM, 0.0005, 1})

/* Adds a value to a measure, any number of times in a replicate: the simulation error allows for
 * their dependence. A NaN fails the measure. */
void record(trial *t, const char *measure, target band, double value);

/* Whether an interval holds the truth, as COVERAGE. A missing limit is a miss. */
void record_interval(trial *t, const char *measure, double lower, double upper, double truth);

/* Whether a test rejects at 5%. A missing p-value does not. */
void record_test(trial *t, const char *measure, target band, double p);

/* ---- Simulated rows */

typedef struct frame frame;

double *trial_numbers(trial *t, int64_t count); /* zeros */
frame *frame_new(trial *t, int64_t rows);
int64_t frame_rows(const frame *rows);

/* The column of that name, which is created as zeros if it is new. Groups are numbers too. */
double *frame_column(frame *rows, const char *name);

/* A new column of independent standard normal values. */
double *frame_normal(frame *rows, const char *name);

/* The columns as they now stand. */
const zic_table *frame_table(frame *rows);

double draw_normal(trial *t, double mean, double sd);
bool draw_event(trial *t, double probability);

/* 0 with probability `pi`, else NB; an infinite `theta` gives the Poisson. */
double draw_inflated(trial *t, double mu, double theta, double pi);

/* 0 with probability `pi`, else NB given that it is positive. */
double draw_hurdle(trial *t, double mu, double theta, double pi);

static inline double logistic(double x)
{
    return 1 / (1 + exp(-x));
}

enum {
    WAVES = 600
};

/* A sum of waves from the Matern spectrum of smoothness 1. Their frequencies are stratified on the
 * log scale, so that the field is as rough as it should be between the closest of many places. */
typedef struct {
    double x[WAVES], y[WAVES], phase[WAVES], size[WAVES];
} waves;

void draw_waves(trial *t, double range, waves *field);

/* Its variance is 1. */
double field_at(const waves *field, double x, double y);

/* ---- Models */

/* Options go to `formula` before model_design, and to `spec` or the design before model_fit. */
typedef struct {
    trial *trial;
    frame *rows;
    const char *text;
    int32_t family, zeros;
    zic_formula *formula;
    zic_spec *spec; /* on one thread, with the replicate's seed */
    zic_design *design;
    zic_fit *fit;
} model;

model *model_new(frame *rows, const char *formula, int32_t family, int32_t zeros);

/* Each does its work at the first call. */
zic_design *model_design(model *m);
zic_fit *model_fit(model *m);

/* The fit applied to `rows`, or to its own if that is NULL. */
zic_prediction *model_prediction(model *m, frame *rows);

/* The index of a parameter of a ZIC_PART, which must exist. */
int64_t model_parameter(model *m, int32_t part, const char *name);

/* A parameter's estimate, error, 95% interval and p-value. */
typedef struct {
    double value, se, lower, upper, p;
} estimate;

estimate model_estimate(model *m, int32_t part, const char *name);

/* ---- Measures of a model, which the peers are asked for too */

void record_coverage(model *m, const char *measure, int32_t part, const char *name, double truth);
void record_rejection(model *m, const char *measure, target band, int32_t part, const char *name);

/* Whether the interval for a ZIC_QUANTITY holds the column `truth`, at each of `rows`. */
void record_prediction_coverage(model *m, const char *measure, int32_t quantity, frame *rows,
                                const char *truth);

/* Whether the interval of each total of the means, by a column or NULL, holds its truth. Returns
 * each truth over its total. */
double *record_total_coverage(model *m, const char *measure, frame *rows, const char *by,
                              const double *truths);

/* Minus the log probability of each response of `rows`, beyond that under the truth, whose log
 * probabilities are in the column `truth`. A probability counts as at least 1e-6, so that one row
 * behind a cliff does not make the average infinite. */
void record_excess_loss(model *m, const char *measure, target band, frame *rows, const char *truth);

/* Any other question for the peers; peers.R lists the kinds. `rows` may be NULL. */
void ask_peers(model *m, const char *measure, const char *kind, int32_t part, const char *name,
               double truth, frame *rows);

/* Asks edgeR to test `group` in `count` responses, which lie one after another. Each `period`-th,
 * from the first, has an effect. */
void ask_batch_peers(model *m, const double *counts, int64_t count, int period);
