/* The study in Kibika, Odhiambo and Okango (2020), "The Zero Inflated Negative Binomial - Shanker
 * Distribution and Its Application to HIV Exposed Infant Data".
 *
 * It simulates from NB, NB-Shanker, ZINB and ZINB-Shanker at growing sample sizes, of which 494 is
 * that of the paper's data, fits all four to each sample, and compares them by chi-square and AIC.
 * The three other mixtures that the paper cites get one large sample each, fitted by all seven.
 * Their shapes are weakly determined, so they often end at a limit, shown as 0, 1 or inf.
 * The parameters are this program's own. The paper's data on infants are not bundled, so the real
 * table is that of hospital stays in NMES1988.
 *
 * Usage: shanker examples/data/nmes.csv [DENSITIES.svg] */
#include "../check.h"
#include "../plot/plot.h"

#include <math.h>
#include <string.h>

enum {
    COMPARED = 4, /* in the paper's study; it cites the others */
    MODELS = 7,
    SIZES = 4,
    LARGEST = 50000,
    PARAMETERS = ZIC_PARAMETER_WEIGHT + 1,
    CELLS = 9 /* the last holds all larger counts */
};

static const char *const names[MODELS] = {"NB",           "NB-Shanker", "ZINB",      "ZINB-Shanker",
                                          "ZINB-Sushila", "ZINB-GE",    "ZINB-Crack"};
static const int32_t families[MODELS] = {
    ZIC_FAMILY_NB,         ZIC_FAMILY_NB_SHANKER, ZIC_FAMILY_NB,      ZIC_FAMILY_NB_SHANKER,
    ZIC_FAMILY_NB_SUSHILA, ZIC_FAMILY_NB_GE,      ZIC_FAMILY_NB_CRACK};
static const int64_t sizes[SIZES] = {100, 494, 5000, LARGEST};

/* Each model's ZIC_PARAMETER values; 0 where it takes none. */
static const double truths[MODELS][PARAMETERS] = {
    {[ZIC_PARAMETER_MEAN] = 2.5, [ZIC_PARAMETER_THETA] = 1.5},
    {[ZIC_PARAMETER_R] = 5, [ZIC_PARAMETER_THETA] = 3.5},
    {[ZIC_PARAMETER_MEAN] = 2.5, [ZIC_PARAMETER_THETA] = 1.5, [ZIC_PARAMETER_PI] = 0.4},
    {[ZIC_PARAMETER_R] = 5, [ZIC_PARAMETER_THETA] = 3.5, [ZIC_PARAMETER_PI] = 0.4},
    {[ZIC_PARAMETER_R] = 5,
     [ZIC_PARAMETER_THETA] = 3.5,
     [ZIC_PARAMETER_SHAPE] = 0.2,
     [ZIC_PARAMETER_PI] = 0.4},
    {[ZIC_PARAMETER_R] = 5,
     [ZIC_PARAMETER_THETA] = 4,
     [ZIC_PARAMETER_SHAPE] = 2,
     [ZIC_PARAMETER_PI] = 0.4},
    {[ZIC_PARAMETER_R] = 5,
     [ZIC_PARAMETER_THETA] = 0.2,
     [ZIC_PARAMETER_SHAPE] = 1.5,
     [ZIC_PARAMETER_WEIGHT] = 0.3,
     [ZIC_PARAMETER_PI] = 0.4}};

static int32_t zeros_of(int model)
{
    return model / 2 ? ZIC_ZEROS_INFLATED : ZIC_ZEROS_NONE;
}

typedef struct {
    double observed[CELLS], expected[MODELS][CELLS];
    double aic[MODELS], chi_square[MODELS], p[MODELS];
    double natural[MODELS][PARAMETERS];
} comparison;

static void fit_model(const zic_design *design, int model, comparison *result)
{
    zic_spec *spec = NULL;
    zic_fit *fit = NULL;
    zic_prediction *prediction = NULL;
    zic_goodness *goodness = NULL;
    CHECK(zic_spec_new(families[model], zeros_of(model), &spec, &error));
    CHECK(zic_fit_new(spec, design, &fit, &error));
    CHECK(zic_prediction_new(fit, design, NULL, &prediction, &error));
    CHECK(zic_prediction_frequencies(prediction, result->observed, result->expected[model], CELLS,
                                     &error));
    CHECK(zic_goodness_new(prediction, 5, &goodness, &error));
    result->aic[model] = zic_fit_statistic(fit, ZIC_STATISTIC_AIC);
    result->chi_square[model] = zic_goodness_statistic(goodness, ZIC_GOODNESS_STATISTIC);
    result->p[model] = zic_goodness_statistic(goodness, ZIC_GOODNESS_P);
    for (int32_t k = 0; k < PARAMETERS; k++)
        CHECK(zic_fit_natural(fit, k, 0.95, &result->natural[model][k], NULL, NULL, NULL, &error));
    zic_goodness_free(goodness);
    zic_prediction_free(prediction);
    zic_fit_free(fit);
    zic_spec_free(spec);
}

static void print_row(const char *label, int decimals, const double *values, int64_t stride,
                      int models)
{
    printf("%-21s", label);
    for (int model = 0; model < models; model++)
        if (isnan(values[model * stride]))
            printf(" %13s", "-");
        else
            printf(" %13.*f", decimals, values[model * stride]);
    putchar('\n');
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The design of a sample's frequency table, whose arrays last until the next call. */
static zic_design *tabulate(const double *sample, int64_t size)
{
    static double y[LARGEST], frequency[LARGEST];
    int64_t distinct = 0;
    memcpy(y, sample, (size_t)size * sizeof *y);
    qsort(y, (size_t)size, sizeof *y, by_value);
    for (int64_t i = 0; i < size; i++) {
        if (i == 0 || y[i] != y[distinct - 1]) {
            y[distinct] = y[i];
            frequency[distinct++] = 0;
        }
        frequency[distinct - 1]++;
    }
    zic_design *design = NULL;
    CHECK(zic_design_new(distinct, y, 1, &design, &error));
    CHECK(zic_design_set_weights(design, ZIC_WEIGHTS_FREQUENCY, frequency, 1, &error));
    return design;
}

/* Fits the first `models`, prints their table and, if there is a figure, adds a panel to it. */
static void compare(const char *title, const double *sample, int64_t size, int models, plot *figure)
{
    zic_design *design = tabulate(sample, size);
    comparison result = {0};
    int best = 0;
    printf("%s\nCount        Observed", title);
    for (int model = 0; model < models; model++) {
        fit_model(design, model, &result);
        best = result.aic[model] < result.aic[best] ? model : best;
        printf(" %13s", names[model]);
    }
    putchar('\n');
    for (int y = 0; y < CELLS; y++) {
        char label[40];
        snprintf(label, sizeof label, "%d%c %18.0f", y, y == CELLS - 1 ? '+' : ' ',
                 result.observed[y]);
        print_row(label, 1, &result.expected[0][y], CELLS, models);
    }
    const int32_t shown[] = {ZIC_PARAMETER_MEAN,  ZIC_PARAMETER_R,      ZIC_PARAMETER_THETA,
                             ZIC_PARAMETER_SHAPE, ZIC_PARAMETER_WEIGHT, ZIC_PARAMETER_PI};
    for (size_t k = 0; k < sizeof shown / sizeof *shown; k++)
        if (models > COMPARED ||
            (shown[k] != ZIC_PARAMETER_SHAPE && shown[k] != ZIC_PARAMETER_WEIGHT))
            print_row(zic_distribution_parameter_name(shown[k]), 3, &result.natural[0][shown[k]],
                      PARAMETERS, models);
    print_row("Chi-square", 2, result.chi_square, 1, models);
    print_row("p", 3, result.p, 1, models);
    print_row("AIC", 1, result.aic, 1, models);
    printf("Least AIC: %s\n\n", names[best]);
    zic_design_free(design);
    if (figure)
        plot_frequencies(figure, title, CELLS, result.observed, models, names, result.expected[0]);
}

static void study_simulated(int model, plot *figure)
{
    static double y[LARGEST];
    zic_distribution *truth = NULL;
    CHECK(zic_distribution_new(families[model], zeros_of(model), &truth, &error));
    for (int32_t k = 0; k < PARAMETERS; k++)
        if (truths[model][k] > 0)
            CHECK(zic_distribution_set(truth, k, &truths[model][k], 1, &error));
    for (int size = model < COMPARED ? 0 : SIZES - 1; size < SIZES; size++) {
        char title[80];
        snprintf(title, sizeof title, "%lld counts simulated from %s", (long long)sizes[size],
                 names[model]);
        CHECK(zic_distribution_draw(truth, (uint64_t)model * SIZES + (uint64_t)size, y, sizes[size],
                                    &error));
        compare(title, y, sizes[size], model < COMPARED ? COMPARED : MODELS,
                size == SIZES - 1 ? figure : NULL);
    }
    zic_distribution_free(truth);
}

int main(int argc, char **argv)
{
    if (argc < 2 || argc > 3) {
        fputs("usage: shanker examples/data/nmes.csv [DENSITIES.svg]\n", stderr);
        return EXIT_FAILURE;
    }
    zic_table *table = NULL;
    int64_t column;
    const double *stays;
    CHECK(zic_table_read_csv(argv[1], NULL, &table, &error));
    CHECK(zic_table_find_column(table, "hospital", &column, &error));
    CHECK(zic_table_numbers(table, column, &stays, &error));
    if (zic_table_row_count(table) > LARGEST) {
        fprintf(stderr, "%s has more than %d rows\n", argv[1], LARGEST);
        return EXIT_FAILURE;
    }
    plot *figure = argc > 2 ? plot_new(4, 2, 520, 360) : NULL;
    for (int model = 0; model < MODELS; model++)
        study_simulated(model, figure);
    compare("Hospital stays in NMES1988", stays, zic_table_row_count(table), MODELS, figure);
    zic_table_free(table);
    const char *fault = figure ? plot_finish(figure, argv[2]) : NULL;
    if (fault)
        fprintf(stderr, "%s\n", fault);
    return fault ? EXIT_FAILURE : EXIT_SUCCESS;
}
