/* False discoveries and power of a batch's default tests, with few samples, pairs and donors. */
#include "study.h"

enum {
    CHANGED_ONE_IN = 10,
    /* Below this, the pooled share of false discoveries overstates their rate in one sample. */
    MANY_GENES = 100
};

typedef enum {
    INDEPENDENT,
    PAIRED,        /* each donor has one sample in each group */
    DONORS,        /* each donor is in one group, and has many cells */
    TREATED_DONORS /* each donor has cells in both, and its own response to the treatment */
} layout;

typedef struct {
    const char *formula;
    layout layout;
    int64_t donors, rows_each, genes;
    int32_t zeros;
    double log_mean; /* of the typical gene in the typical row */
    double pi;
    double least_power;
    /* The zero part of every such gene differs by group, by 2 on the logit scale; 0 for none. */
    int64_t zeros_change_one_in;
} settings;

static frame *simulate_samples(trial *t, const settings *s)
{
    frame *rows = frame_new(t, s->donors * s->rows_each);
    double *donor = frame_column(rows, "donor"), *group = frame_column(rows, "group");
    double *size = frame_column(rows, "size");
    frame_normal(rows, "x");
    for (int64_t i = 0; i < frame_rows(rows); i++) {
        int64_t own = i / s->rows_each;
        donor[i] = (double)own;
        group[i] = (double)((s->layout == DONORS ? own : i) % 2);
        size[i] = exp(draw_normal(t, 0, 0.3));
    }
    return rows;
}

/* Genes differ in abundance and in biological variance, which falls with abundance. */
static void simulate_gene(trial *t, const settings *s, frame *rows, int64_t gene, double *y)
{
    bool changed = gene % CHANGED_ONE_IN == 0;
    bool zeros_change = s->zeros_change_one_in > 0 && gene % s->zeros_change_one_in == 1;
    const double *group = frame_column(rows, "group"), *size = frame_column(rows, "size");
    double level = draw_normal(t, s->log_mean, 1.5), donor = 0, response = 0;
    double variance = (0.08 + 0.3 / sqrt(1 + exp(level))) * exp(draw_normal(t, 0, 0.5));
    double effect =
        changed ? (draw_event(t, 0.5) ? 1 : -1) * (1 + zi_random_uniform(&t->random)) : 0;
    bool cells = s->layout == DONORS || s->layout == TREATED_DONORS;
    for (int64_t i = 0; i < frame_rows(rows); i++) {
        if (i % s->rows_each == 0 && s->layout != INDEPENDENT) {
            donor = draw_normal(t, 0, s->layout == DONORS ? sqrt(variance) : 0.5);
            response = s->layout == TREATED_DONORS ? draw_normal(t, 0, sqrt(2 * variance)) : 0;
        }
        double mu = size[i] * exp(level + donor + (effect + response) * (group[i] - 0.5));
        double pi = zeros_change && group[i] > 0 ? logistic(log(s->pi / (1 - s->pi)) + 2) : s->pi;
        y[i] = draw_inflated(t, mu, cells ? 2 : 1 / variance, pi);
    }
}

static void run(trial *t)
{
    const settings *s = t->settings;
    frame *rows = simulate_samples(t, s);
    int64_t n = frame_rows(rows);
    double *counts = trial_numbers(t, n * s->genes), *p = trial_numbers(t, 2 * s->genes);
    double *adjusted = p + s->genes, found = 0, wrong = 0;
    for (int64_t j = 0; j < s->genes; j++)
        simulate_gene(t, s, rows, j, counts + j * n);
    model *m = model_new(rows, s->formula, ZIC_FAMILY_NB, s->zeros);
    zic_responses *responses = NULL;
    zic_batch *batch = NULL;
    MUST(zic_responses_from_dense(n, s->genes, counts, 1, n, &responses, &error));
    MUST(zic_batch_new(m->spec, model_design(m), responses, "group", ZIC_PART_COUNT, ZIC_TERMS_AUTO,
                       &batch, &error));
    MUST(zic_batch_tests(batch, NULL, NULL, p, adjusted, s->genes, &error));
    zic_batch_free(batch);
    zic_responses_free(responses);
    for (int64_t j = 0; j < s->genes; j++) {
        bool changed = j % CHANGED_ONE_IN == 0;
        if (changed)
            record_test(t, "Changed genes found", POWER(s->least_power), adjusted[j]);
        else if (!isnan(p[j]))
            record_test(t, "Unchanged genes with p below 0.05", SIZE, p[j]);
        found += adjusted[j] <= 0.05;
        wrong += adjusted[j] <= 0.05 && !changed;
        if (adjusted[j] <= 0.05 && s->genes >= MANY_GENES)
            record(t, "Discoveries that are false", FALSE_DISCOVERY, !changed);
    }
    if (s->genes < MANY_GENES)
        record(t, "Mean share of false discoveries", MEAN(0, 0.05), wrong / fmax(found, 1));
    ask_batch_peers(m, counts, s->genes, CHANGED_ONE_IN);
}

#define SIMPLE "~ group + offset(log(size))"
#define NB ZIC_ZEROS_NONE
#define ZINB ZIC_ZEROS_INFLATED
#define HURDLE ZIC_ZEROS_HURDLE

STUDY_MAIN(
    "Many responses",
    "NB counts of genes, one in ten of which changes 2.7 to 7.4-fold. Discoveries are at an "
    "adjusted p of 0.05. There are 2,000 genes, or 400 where donors have 20 cells each. edgeR has "
    "the same samples, summed by donor and group where they are cells. Only the count part is "
    "tested, so a gene whose zeros alone change counts as unchanged.",
    {"3 samples a group", run, &(settings){SIMPLE, INDEPENDENT, 6, 1, 2000, NB, 4, 0, 0}, 6, 10,
     true},
    {"6 samples a group", run, &(settings){SIMPLE, INDEPENDENT, 12, 1, 2000, NB, 4, 0, 0}, 4, 10,
     true},
    {"3 a group, low counts", run, &(settings){SIMPLE, INDEPENDENT, 6, 1, 2000, NB, 1, 0, 0}, 4, 10,
     true},
    {"3 a group, fitted as ZINB", run, &(settings){SIMPLE, INDEPENDENT, 6, 1, 2000, ZINB, 4, 0, 0},
     3, 10, true},
    {"3 a group, low counts, as ZINB", run,
     &(settings){SIMPLE, INDEPENDENT, 6, 1, 2000, ZINB, 2, 0, 0}, 4, 10, true},
    {"3 a group, 10% structural zeros", run,
     &(settings){SIMPLE, INDEPENDENT, 6, 1, 2000, ZINB, 3, 0.1, 0}, 4, 10, true},
    {"5 a group, low counts, 20% structural zeros", run,
     &(settings){SIMPLE, INDEPENDENT, 10, 1, 2000, ZINB, 2, 0.2, 0}, 3, 10, true},
    {"10 a group, 20% structural zeros", run,
     &(settings){SIMPLE, INDEPENDENT, 20, 1, 2000, ZINB, 3, 0.2, 0}, 3, 10, true},
    {"10 a group, the same by a hurdle", run,
     &(settings){SIMPLE " | 1", INDEPENDENT, 20, 1, 2000, HURDLE, 3, 0.2, 0}, 3, 20},
    {"40 a group, sparse", run, &(settings){SIMPLE " + x", INDEPENDENT, 80, 1, 2000, NB, -1, 0, 0},
     2, 10, true},
    {"5 pairs", run, &(settings){SIMPLE " + factor(donor)", PAIRED, 5, 2, 2000, NB, 4, 0, 0}, 3, 20,
     true},
    {"30 pairs", run, &(settings){SIMPLE " + factor(donor)", PAIRED, 30, 2, 2000, NB, 4, 0, 0}, 1,
     5, true},
    {"4 pairs as random effects", run,
     &(settings){SIMPLE " + (1 | donor)", PAIRED, 4, 2, 2000, NB, 4, 0, 0}, 1, 5},
    {"6 donors", run, &(settings){SIMPLE " + x + (1 | donor)", DONORS, 6, 20, 400, NB, 1, 0, 0}, 2,
     20, true},
    {"20 donors", run, &(settings){SIMPLE " + (1 | donor)", DONORS, 20, 20, 400, NB, 1, 0, 0}, 1, 8,
     true},
    {"8 donors, ZINB with the group in both parts", run,
     &(settings){SIMPLE " + (1 | donor)", DONORS, 8, 20, 400, ZINB, 1, 0.2, 0.55}, 3, 8, true},
    {"8 donors, sparse NB as that ZINB", run,
     &(settings){SIMPLE " + (1 | donor)", DONORS, 8, 20, 400, ZINB, -0.5, 0, 0.35}, 0, 8, true},
    {"8 donors, where a tenth change their zeros alone", run,
     &(settings){SIMPLE " + (1 | donor)", DONORS, 8, 20, 400, ZINB, 1, 0.2, 0, 10}, 3, 8, true},
    {"8 sparse donors, where 2% do", run,
     &(settings){SIMPLE " + (1 | donor)", DONORS, 8, 20, 400, ZINB, -0.5, 0.2, 0, 50}, 0, 8, true},
    {"3 a group, 30 genes", run, &(settings){SIMPLE, INDEPENDENT, 6, 1, 30, NB, 4, 0, 0}, 100, 500},
    {"6 donors in both groups, with random slopes", run,
     &(settings){SIMPLE " + (1 + group | donor)", TREATED_DONORS, 6, 20, 400, NB, 1, 0, 0}, 0, 2,
     true})
