/* Times what is done with a fit, on one thread.
 * Usage: bench_predict FITTED.csv NEW.csv FORMULA METHOD [TASK...]
 * Fits a ZINB to the first file, and prints each task's mean seconds on the rows of the second. */
#include "support.h"

#include <stdbool.h>
#include <string.h>

typedef struct {
    zic_table *table;
    zic_spec *spec;
    zic_fit *fit;
    zic_likelihood *likelihood;
    int64_t rows, size, length;
    double *results[4], *estimates, *derivatives;
    char *saved;
    zic_prediction *prediction;
} bench;

static void hessian(bench *self)
{
    double value = 0;
    CHECK(zic_likelihood_evaluate(self->likelihood, self->estimates, self->size, &value,
                                  self->derivatives, self->derivatives + self->size, &error));
}

static void values(bench *self, int32_t quantity, double at, int outputs)
{
    double *out[4] = {NULL};
    memcpy(out, self->results, (size_t)outputs * sizeof *out);
    CHECK(zic_prediction_values(self->prediction, quantity, at, out[0], out[1], out[2], out[3],
                                self->rows, &error));
}

static void mean(bench *self)
{
    values(self, ZIC_QUANTITY_MEAN, 0, 1);
}

static void mean_se(bench *self)
{
    values(self, ZIC_QUANTITY_MEAN, 0, 2);
}

static void interval(bench *self)
{
    values(self, ZIC_QUANTITY_MEAN, 0, 4);
}

static void population(bench *self)
{
    CHECK(zic_prediction_set_groups(self->prediction, ZIC_GROUPS_POPULATION, &error));
    mean_se(self);
}

static void p_zero(bench *self)
{
    values(self, ZIC_QUANTITY_P_ZERO, 0, 1);
}

static void quantile(bench *self)
{
    values(self, ZIC_QUANTITY_QUANTILE, 0.9, 1);
}

static void quantile_interval(bench *self)
{
    values(self, ZIC_QUANTITY_QUANTILE, 0.9, 4);
}

static void simulate(bench *self)
{
    CHECK(zic_prediction_simulate(self->prediction, 0, 1, self->results[0], self->rows, &error));
}

static void pearson(bench *self)
{
    CHECK(zic_prediction_residuals(self->prediction, ZIC_RESIDUAL_PEARSON, self->results[0],
                                   self->rows, &error));
}

static void randomised(bench *self)
{
    CHECK(zic_prediction_residuals(self->prediction, ZIC_RESIDUAL_QUANTILE, self->results[0],
                                   self->rows, &error));
}

static void frequencies(bench *self)
{
    double observed[21], expected[21];
    CHECK(zic_prediction_frequencies(self->prediction, observed, expected, 21, &error));
}

static void goodness(bench *self)
{
    zic_goodness *test = NULL;
    CHECK(zic_goodness_new(self->prediction, 5, &test, &error));
    zic_goodness_free(test);
}

static void margins(bench *self)
{
    zic_margins *effects = NULL;
    CHECK(zic_margins_new(self->prediction, NULL, ZIC_QUANTITY_MEAN, 0, &effects, &error));
    zic_margins_free(effects);
}

static void save(bench *self)
{
    CHECK(zic_fit_to_json(self->fit, self->saved, self->length, &self->length, &error));
}

static void load(bench *self)
{
    zic_fit *fit = NULL;
    CHECK(zic_fit_from_json(self->saved, self->length - 1, &fit, &error));
    zic_fit_free(fit);
}

static const struct {
    const char *name;
    void (*run)(bench *self);
    bool on_rows;
} tasks[] = {{"hessian", hessian},
             {"mean", mean, true},
             {"mean_se", mean_se, true},
             {"interval", interval, true},
             {"population", population, true},
             {"p_zero", p_zero, true},
             {"quantile", quantile, true},
             {"quantile_interval", quantile_interval, true},
             {"simulate", simulate, true},
             {"pearson", pearson, true},
             {"randomised", randomised, true},
             {"frequencies", frequencies, true},
             {"goodness", goodness, true},
             {"margins", margins, true},
             {"save", save},
             {"load", load}};

/* A task on rows starts from the table, as the peers' do from a data frame. */
static double time_once(bench *self, size_t task)
{
    double started = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    zic_design *design = NULL;
    if (tasks[task].on_rows) {
        CHECK(zic_design_from_fit(self->table, self->fit, &design, &error));
        CHECK(zic_prediction_new(self->fit, design, self->spec, &self->prediction, &error));
    }
    tasks[task].run(self);
    zic_prediction_free(self->prediction);
    self->prediction = NULL;
    zic_design_free(design);
    return seconds_on(CLOCK_THREAD_CPUTIME_ID) - started;
}

static void prepare(bench *self, char **argv)
{
    int32_t method = 0;
    zic_table *fitted = NULL;
    zic_design *design = NULL;
    CHECK(zic_choice_parse(ZIC_CHOICE_METHOD, argv[4], &method, &error));
    CHECK(zic_spec_new(ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED, &self->spec, &error));
    CHECK(zic_spec_set_method(self->spec, method, &error));
    CHECK(zic_spec_set_threads(self->spec, 1, &error));
    CHECK(zic_table_read_csv(argv[1], NULL, &fitted, &error));
    CHECK(zic_table_read_csv(argv[2], NULL, &self->table, &error));
    CHECK(zic_design_from_formula(fitted, argv[3], &design, &error));
    CHECK(zic_fit_new(self->spec, design, &self->fit, &error));
    zic_design_free(design);
    zic_table_free(fitted);
    CHECK(zic_design_from_fit(self->table, self->fit, &design, &error));
    if (zic_design_latent_count(design) == 0)
        CHECK(zic_likelihood_new(self->spec, design, &self->likelihood, &error));
    zic_design_free(design);
    self->rows = zic_table_row_count(self->table);
    self->size = zic_fit_parameter_count(self->fit);
    for (int k = 0; k < 4; k++)
        self->results[k] = calloc((size_t)self->rows, sizeof(double));
    self->estimates = calloc((size_t)(self->size * (self->size + 2)), sizeof(double));
    self->derivatives = self->estimates + self->size;
    CHECK(zic_fit_values(self->fit, ZIC_VALUES_ESTIMATE, self->estimates, self->size, &error));
    CHECK(zic_fit_to_json(self->fit, NULL, 0, &self->length, &error));
    self->saved = malloc((size_t)self->length);
    save(self);
}

int main(int argc, char **argv)
{
    static bench self;
    if (argc < 5) {
        fputs("usage: bench_predict FITTED.csv NEW.csv FORMULA METHOD [TASK...]\n", stderr);
        return EXIT_FAILURE;
    }
    prepare(&self, argv);
    for (size_t task = 0; task < sizeof tasks / sizeof *tasks; task++) {
        bool wanted = argc == 5;
        for (int k = 5; k < argc; k++)
            wanted |= strcmp(argv[k], tasks[task].name) == 0;
        if (!wanted || (tasks[task].run == hessian && self.likelihood == NULL))
            continue;
        double spent = 0;
        int runs = 0;
        for (; spent < 0.2; runs++)
            spent += time_once(&self, task);
        printf("%s %.7f\n", tasks[task].name, spent / runs);
        fflush(stdout);
    }
    return EXIT_SUCCESS;
}
