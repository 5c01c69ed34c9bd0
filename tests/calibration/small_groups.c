/* Nested and crossed groups of two or three rows, where the Laplace approximation is biased. */
#include "study.h"

enum {
    SITES = 20,
    PEOPLE = 400
};

typedef struct {
    int size;
    bool crossed; /* each row has a site of its own choosing, as it would have a rater */
    int32_t zeros, part;
    double sd;
} settings;

static const double site_sd = 0.4, effect = 0.5;

static frame *simulate(trial *t, const settings *s)
{
    int64_t count = (int64_t)PEOPLE * s->size;
    frame *rows = frame_new(t, count);
    double *y = frame_column(rows, "y"), *x = frame_column(rows, "x");
    double *site = frame_column(rows, "site"), *id = frame_column(rows, "id");
    double sites[SITES], person = 0;
    for (int k = 0; k < SITES; k++)
        sites[k] = draw_normal(t, 0, site_sd);
    for (int64_t i = 0; i < count; i++) {
        int64_t who = i / s->size;
        int64_t where = s->crossed ? zi_random_index(&t->random, SITES) : who % SITES;
        person = i % s->size == 0 ? draw_normal(t, 0, s->sd) : person;
        id[i] = (double)who;
        site[i] = (double)where;
        x[i] = (double)(who / SITES % 2);
        double shift = effect * x[i] + sites[where] + person;
        bool in_zero = s->part == ZIC_PART_ZERO;
        y[i] = (s->zeros == ZIC_ZEROS_HURDLE ? draw_hurdle : draw_inflated)(
            t, exp(1.2 + (in_zero ? 0 : shift)), INFINITY, logistic(-0.8 + (in_zero ? shift : 0)));
    }
    return rows;
}

static const char *formula_of(const settings *s)
{
    return s->part == ZIC_PART_ZERO ? "y ~ 1 | x + (1 | site) + (1 | id)"
                                    : "y ~ x + (1 | site) + (1 | id) | 1";
}

static void estimate_effects(trial *t)
{
    const settings *s = t->settings;
    model *m = model_new(simulate(t, s), formula_of(s), ZIC_FAMILY_POISSON, s->zeros);
    const char *sd =
        s->part == ZIC_PART_ZERO ? "sd(id: zero (Intercept))" : "sd(id: count (Intercept))";
    record_coverage(m, "Coefficient covered", s->part, "x", effect);
    record_coverage(m, "SD covered", ZIC_PART_LATENT, sd, s->sd);
    record(t, "SD over its true value", MEAN(0.97, 1.03),
           model_estimate(m, ZIC_PART_LATENT, sd).value / s->sd);
    record(t, "Did not converge", RATE(0, 0.01),
           zic_fit_outcome(model_fit(m)) == ZIC_OUTCOME_NOT_CONVERGED);
}

static void choose_mechanism(trial *t)
{
    const settings *s = t->settings;
    frame *rows = simulate(t, s);
    double loglik[2];
    for (int k = 0; k < 2; k++) {
        model *m = model_new(rows, formula_of(s), ZIC_FAMILY_POISSON,
                             k == 0 ? ZIC_ZEROS_INFLATED : ZIC_ZEROS_HURDLE);
        loglik[k] = zic_fit_statistic(model_fit(m), ZIC_STATISTIC_LOGLIK);
    }
    record(t, "The true ZIP has the higher likelihood", POWER(0.8), loglik[0] > loglik[1]);
}

STUDY_MAIN("Small groups",
           "Poisson counts of 400 people at 20 sites, with effects of both in one part.",
           {"Nested pairs, hurdle's zero part, SD 2", estimate_effects,
            &(settings){2, false, ZIC_ZEROS_HURDLE, ZIC_PART_ZERO, 2}, 100, 1000},
           {"Nested threes, inflation, SD 1.5", estimate_effects,
            &(settings){3, false, ZIC_ZEROS_INFLATED, ZIC_PART_ZERO, 1.5}, 100, 1000},
           {"Crossed threes, hurdle's zero part, SD 1.5", estimate_effects,
            &(settings){3, true, ZIC_ZEROS_HURDLE, ZIC_PART_ZERO, 1.5}, 100, 1000},
           {"Crossed pairs, inflated count part, SD 1", estimate_effects,
            &(settings){2, true, ZIC_ZEROS_INFLATED, ZIC_PART_COUNT, 1}, 50, 1000},
           {"Nested threes, inflated count part, SD 1.3", choose_mechanism,
            &(settings){3, false, ZIC_ZEROS_INFLATED, ZIC_PART_COUNT, 1.3}, 30, 300})
