/* Simulation-based calibration (Talts and others 2018): if parameters are drawn from their priors
 * and counts from the model, each parameter's rank among the posterior's draws is uniform. */
#include "study.h"

#include <stdio.h>

enum {
    DRAWS = 49,
    GROUPS = 12,
    ROWS = 60,
    MOST = 8
};

/* The first three parameters are the count part's intercept and slope and the zero part's. */
typedef struct {
    trial *trial;
    double truth[MOST], theta;
    double count[GROUPS], zero[GROUPS];
} world;

static double normal(world *self, double mean, double sd)
{
    return draw_normal(self->trial, mean, sd);
}

/* beta(2, 2) on (-1, 1), which for two effects is lkj(2). */
static double correlation(world *self)
{
    double a = zi_random_gamma(&self->trial->random, 2),
           b = zi_random_gamma(&self->trial->random, 2);
    return (a - b) / (a + b);
}

static void draw_dispersion(world *self)
{
    self->theta = zi_random_gamma(&self->trial->random, 3) / 0.5;
    self->truth[3] = log(self->theta);
}

static void draw_correlated_groups(world *self)
{
    double count = self->truth[3] = fabs(normal(self, 0, 0.7));
    double zero = self->truth[4] = fabs(normal(self, 0, 0.7));
    double rho = self->truth[5] = correlation(self);
    for (int g = 0; g < GROUPS; g++) {
        double shared = normal(self, 0, 1);
        self->count[g] = count * shared;
        self->zero[g] = zero * normal(self, rho * shared, sqrt(1 - rho * rho));
    }
}

static void draw_autoregression(world *self)
{
    double sd = self->truth[3] = fabs(normal(self, 0, 0.7));
    double rho = self->truth[4] = correlation(self);
    self->count[0] = normal(self, 0, sd);
    for (int g = 1; g < GROUPS; g++)
        self->count[g] = normal(self, rho * self->count[g - 1], sd * sqrt(1 - rho * rho));
}

static void centre(double *x)
{
    double mean = 0;
    for (int g = 0; g < GROUPS; g++)
        mean += x[g] / GROUPS;
    for (int g = 0; g < GROUPS; g++)
        x[g] -= mean;
}

/* On a ring of n areas, an intrinsic field is a centred bridge of variance (n^2 - 1) / 12 n. */
static void draw_ring(world *self)
{
    double n = GROUPS, sd = self->truth[3] = fabs(normal(self, 0, 0.7));
    for (int g = 0; g < GROUPS; g++)
        self->count[g] = normal(self, 0, sd / sqrt((n * n - 1) / (12 * n)));
    centre(self->count);
    for (int g = 1; g < GROUPS; g++)
        self->count[g] += self->count[g - 1];
    centre(self->count);
}

typedef struct {
    const char *formula;
    void (*draw_rest)(world *);
} settings;

static void set_ring(zic_design *design)
{
    int32_t from[GROUPS], to[GROUPS];
    for (int32_t g = 0; g < GROUPS; g++) {
        from[g] = g;
        to[g] = (g + 1) % GROUPS;
    }
    zic_graph *graph = NULL;
    MUST(zic_graph_from_indices(GROUPS, GROUPS, from, to, &graph, &error));
    MUST(zic_design_set_graph(design, graph, &error));
    zic_graph_free(graph);
}

static zic_fit *sample_posterior(const world *self, const char *formula)
{
    static const char *const priors[] = {"count:coef[(Intercept)] ~ normal(1.5, 0.5)",
                                         "zero:intercept ~ normal(-1, 0.7)",
                                         "coef ~ normal(0, 0.4)",
                                         "theta ~ gamma(3, 0.5)",
                                         "sd ~ half_normal(0.7)",
                                         "cor ~ lkj(2)",
                                         "rho ~ beta(2, 2)",
                                         NULL};
    frame *rows = frame_new(self->trial, ROWS);
    double *x = frame_normal(rows, "x"), *group = frame_column(rows, "g"),
           *y = frame_column(rows, "y");
    for (int i = 0; i < ROWS; i++) {
        int g = i % GROUPS;
        group[i] = g;
        y[i] =
            draw_inflated(self->trial, exp(self->truth[0] + self->truth[1] * x[i] + self->count[g]),
                          self->theta, logistic(self->truth[2] + self->zero[g]));
    }
    model *m = model_new(rows, formula, isinf(self->theta) ? ZIC_FAMILY_POISSON : ZIC_FAMILY_NB,
                         ZIC_ZEROS_INFLATED);
    MUST(zic_spec_set_method(m->spec, ZIC_METHOD_NUTS, &error));
    MUST(zic_spec_set_chains(m->spec, 1, &error));
    MUST(zic_spec_set_warmup(m->spec, 150, &error));
    MUST(zic_spec_set_draws(m->spec, DRAWS, &error));
    MUST(zic_spec_set_thin(m->spec, 4, &error));
    for (const char *const *prior = priors; *prior; prior++)
        MUST(zic_spec_parse_prior(m->spec, *prior, &error));
    set_ring(model_design(m));
    return model_fit(m);
}

static void run(trial *t)
{
    const settings *s = t->settings;
    world self = {t, .theta = INFINITY};
    self.truth[0] = normal(&self, 1.5, 0.5);
    self.truth[1] = normal(&self, 0, 0.4);
    self.truth[2] = normal(&self, -1, 0.7);
    s->draw_rest(&self);
    const zic_fit *fit = sample_posterior(&self, s->formula);
    for (int64_t j = 0; j < zic_fit_parameter_count(fit); j++) {
        double draws[DRAWS], rank = 0;
        MUST(zic_fit_draws(fit, j, draws, DRAWS, &error));
        for (int d = 0; d < DRAWS; d++)
            rank += draws[d] < self.truth[j];
        char measure[80];
        snprintf(measure, sizeof measure, "%s `%s`",
                 zic_choice_name(ZIC_CHOICE_PART, zic_fit_parameter_part(fit, j)),
                 zic_fit_parameter_name(fit, j));
        record(t, measure, UNIFORM, (rank + 0.5) / (DRAWS + 1));
    }
}

STUDY_MAIN("Ranks of the truth among NUTS's draws",
           "Parameters are drawn from their priors, and 60 inflated counts from the model. Each "
           "parameter's rank among 49 draws is then uniform, which a chi-square test checks.",
           {"Fixed effects", run, &(settings){"y ~ x | 1", draw_dispersion}, 300, 300},
           {"Correlated groups", run,
            &(settings){"y ~ x + (1 |p| g) | (1 |p| g)", draw_correlated_groups}, 300, 300},
           {"An autoregression", run, &(settings){"y ~ x + ar1(g) | 1", draw_autoregression}, 300,
            300},
           {"A constrained field", run, &(settings){"y ~ x + icar(g) | 1", draw_ring}, 300, 300})
