/* A posterior under sampling weights covers the population's values. */
#include "study.h"

enum {
    ROWS = 480
};

typedef enum {
    PLAIN,
    CLUSTERS, /* whose effects the model leaves out */
    GROUPS,   /* whose effects it has */
    TREND
} structure;

typedef struct {
    int32_t method;
    structure kind;
    int size; /* of a cluster or group */
    bool informative;
} settings;

static const double intercept = 0.8, slope = 0.4, group_sd = 0.7, cluster_sd = 0.4;

/* An informative design keeps a group with a positive effect three times as often as another. */
static double draw_effect(trial *t, const settings *s, double *weight)
{
    for (;;) {
        double effect = draw_normal(t, 0, s->kind == GROUPS ? group_sd : cluster_sd);
        *weight = s->informative && effect < 0 ? 3 : 1;
        if (draw_event(t, 1 / *weight))
            return s->kind == GROUPS ? effect : effect - cluster_sd * cluster_sd / 2;
    }
}

static frame *simulate(trial *t, const settings *s, int32_t *clusters)
{
    frame *rows = frame_new(t, ROWS);
    double *x = frame_normal(rows, "x"), *w = frame_normal(rows, "w"), *y = frame_column(rows, "y");
    double *g = frame_column(rows, "g"), effect = 0, group_weight = 1;
    for (int i = 0; i < ROWS; i++) {
        clusters[i] = i / s->size;
        g[i] = clusters[i];
        if (i % s->size == 0 && (s->kind == CLUSTERS || s->kind == GROUPS))
            effect = draw_effect(t, s, &group_weight);
        if (s->kind == TREND)
            effect = 0.5 * sin(g[i] / 3);
        w[i] = group_weight * exp((s->informative ? 0.3 : 0.8) * w[i]);
        y[i] = draw_inflated(t, exp(intercept + slope * x[i] + effect), INFINITY, 0);
    }
    return rows;
}

static void run(trial *t)
{
    static const char *const formulas[] = {"y ~ x", "y ~ x", "y ~ x + (1 | g)", "y ~ x + rw1(g)"};
    const settings *s = t->settings;
    int32_t clusters[ROWS];
    model *m =
        model_new(simulate(t, s, clusters), formulas[s->kind], ZIC_FAMILY_POISSON, ZIC_ZEROS_NONE);
    MUST(zic_formula_set_weights(m->formula, ZIC_WEIGHTS_SAMPLING, "w", &error));
    MUST(zic_spec_set_method(m->spec, s->method, &error));
    MUST(zic_spec_set_chains(m->spec, 2, &error));
    MUST(zic_spec_set_draws(m->spec, 500, &error));
    if (s->kind == CLUSTERS)
        MUST(zic_design_add_stage(model_design(m), clusters, NULL, ROWS, &error));
    record_coverage(m, "Slope covered", ZIC_PART_COUNT, "x", slope);
    if (s->kind != TREND)
        record_coverage(m, "Intercept covered", ZIC_PART_COUNT, "(Intercept)", intercept);
    if (s->kind == GROUPS)
        record_coverage(m, "SD covered", ZIC_PART_LATENT, "sd(g: count (Intercept))", group_sd);
}

#define INLA ZIC_METHOD_INLA
#define NUTS ZIC_METHOD_NUTS

STUDY_MAIN("Posteriors under sampling weights",
           "480 Poisson counts with lognormal weights, which are noise unless the design is "
           "informative: it then keeps groups with a positive effect three times as often.",
           {"Independent rows, INLA", run, &(settings){INLA, PLAIN, 1}, 300, 2000},
           {"Independent rows, NUTS", run, &(settings){NUTS, PLAIN, 1}, 50, 300},
           {"30 clusters, INLA", run, &(settings){INLA, CLUSTERS, 16}, 300, 2000},
           {"80 groups, INLA", run, &(settings){INLA, GROUPS, 6}, 100, 600},
           {"80 groups, informative, INLA", run, &(settings){INLA, GROUPS, 6, true}, 100, 600},
           {"80 groups, informative, NUTS", run, &(settings){NUTS, GROUPS, 6, true}, 10, 100},
           {"A trend over 20 times, INLA", run, &(settings){INLA, TREND, 24}, 100, 600})
