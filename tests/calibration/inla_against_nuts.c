/* What the method inla returns, whether its own approximation or the sample that it hands over to,
 * has the standard deviations of an independent run of NUTS. */
#include "study.h"

enum {
    GROUPS = 12,
    REFERENCE_DRAWS = 2000,
    MOST_PARAMETERS = 16
};

typedef struct {
    int64_t rows;
    const char *formula;
    int32_t family, zeros;
    double log_mean, log_odds, sd; /* of the count, of a structural zero, and of the groups */
    bool pairs;
} settings;

static frame *simulate(trial *t, const settings *s)
{
    frame *rows = frame_new(t, s->rows);
    double *x = frame_normal(rows, "x"), *w = frame_normal(rows, "w");
    double *g = frame_column(rows, "g"), *y = frame_column(rows, "y"), effect = 0;
    double theta = s->family == ZIC_FAMILY_POISSON ? INFINITY : 2;
    for (int64_t i = 0, size = s->pairs ? 2 : s->rows / GROUPS; i < s->rows; i++) {
        effect = i % size == 0 ? draw_normal(t, 0, s->sd) : effect;
        g[i] = floor((double)i / (double)size);
        double mu = exp(s->log_mean + 0.4 * x[i] + effect);
        double pi = s->zeros == ZIC_ZEROS_NONE ? 0 : logistic(s->log_odds + 0.5 * w[i]);
        y[i] = (s->zeros == ZIC_ZEROS_HURDLE ? draw_hurdle : draw_inflated)(t, mu, theta, pi);
    }
    return rows;
}

static void run(trial *t)
{
    const settings *s = t->settings;
    frame *rows = simulate(t, s);
    model *m = model_new(rows, s->formula, s->family, s->zeros);
    model *sampled = model_new(rows, s->formula, s->family, s->zeros);
    MUST(zic_spec_set_method(m->spec, ZIC_METHOD_INLA, &error));
    MUST(zic_spec_set_method(sampled->spec, ZIC_METHOD_NUTS, &error));
    MUST(zic_spec_set_seed(sampled->spec, zi_random_bits(&t->random), &error));
    MUST(zic_spec_set_draws(sampled->spec, REFERENCE_DRAWS, &error));
    const zic_fit *fit = model_fit(m), *reference = model_fit(sampled);
    double sd[MOST_PARAMETERS], right[MOST_PARAMETERS];
    int64_t size = zic_fit_parameter_count(fit);
    MUST(zic_fit_values(fit, ZIC_VALUES_SE, sd, size, &error));
    MUST(zic_fit_values(reference, ZIC_VALUES_SE, right, size, &error));
    for (int64_t j = 0; j < size; j++)
        record(t, "SD within 15% of NUTS's", RATE(0.97, 1), fabs(sd[j] / right[j] - 1) <= 0.15);
    double gap = zic_fit_statistic(fit, ZIC_STATISTIC_WAIC) -
                 zic_fit_statistic(reference, ZIC_STATISTIC_WAIC);
    record(t, "WAIC's gap, in its errors", MEAN(0, 0.25),
           fabs(gap) / zic_fit_statistic(reference, ZIC_STATISTIC_WAIC_SE));
    record(t, "Handed over", ANY_RATE, zic_fit_choice(fit, ZIC_CHOICE_METHOD) == ZIC_METHOD_NUTS);
}

#define ZIP ZIC_FAMILY_POISSON, ZIC_ZEROS_INFLATED
#define ZINB ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED

STUDY_MAIN("INLA against NUTS",
           "Small samples, in which posteriors are far from normal, with two normal covariates and "
           "12 groups unless they are pairs. Every parameter counts, hyperparameters included.",
           {"ZINB, weak inflation, 300 rows", run, &(settings){300, "y ~ x | w + x", ZINB, 0.5, -2},
            2, 12},
           {"ZIP, groups in both parts, 180 rows", run,
            &(settings){180, "y ~ x + (1 | g) | w + (1 | g)", ZIP, 1, -0.7, 0.6}, 1, 10},
           {"NB hurdle, small means, 120 rows", run,
            &(settings){120, "y ~ x + (1 | g) | w", ZIC_FAMILY_NB, ZIC_ZEROS_HURDLE, -0.3, 0, 0.5},
            1, 10},
           {"Sparse Poisson pairs, 200 rows", run,
            &(settings){200, "y ~ x + (1 | g)", ZIC_FAMILY_POISSON, ZIC_ZEROS_NONE, -1, 0, 1, true},
            2, 12},
           {"ZINB, correlated slopes, 240 rows", run,
            &(settings){240, "y ~ x + (1 + x | g) | w", ZINB, 1.5, -0.7, 0.6}, 0, 6})
