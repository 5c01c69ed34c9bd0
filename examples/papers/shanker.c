/* The study in Kibika, Odhiambo and Okango (2020), "The Zero Inflated Negative Binomial - Shanker
 * Distribution and Its Application to HIV Exposed Infant Data".
 *
 * It simulates from NB, NB-Shanker, ZINB and ZINB-Shanker at growing sample sizes, of which 494 is
 * that of the paper's data, fits all four to each sample, and compares them by chi-square and AIC.
 * The parameters are this program's own. The paper's data on infants are not bundled, so the real
 * table is that of hospital stays in NMES1988.
 *
 * Usage: shanker examples/data/nmes.csv [DENSITIES.svg] */
#include "../check.h"
#include "../plot/plot.h"

#include <math.h>

enum {
    MODELS = 4,
    SIZES = 4,
    LARGEST = 50000,
    CELLS = 9 /* the last holds all larger counts */
};

static const char *const names[MODELS] = {"NB", "NB-Shanker", "ZINB", "ZINB-Shanker"};
static const int64_t sizes[SIZES] = {100, 494, 5000, LARGEST};

/* Each model's ZIC_PARAMETER values; 0 where it takes none. */
static const double truths[MODELS][ZIC_PARAMETER_R + 1] = {
    {[ZIC_PARAMETER_MEAN] = 2.5, [ZIC_PARAMETER_THETA] = 1.5},
    {[ZIC_PARAMETER_R] = 5, [ZIC_PARAMETER_THETA] = 3.5},
    {[ZIC_PARAMETER_MEAN] = 2.5, [ZIC_PARAMETER_THETA] = 1.5, [ZIC_PARAMETER_PI] = 0.4},
    {[ZIC_PARAMETER_R] = 5, [ZIC_PARAMETER_THETA] = 3.5, [ZIC_PARAMETER_PI] = 0.4}};

static int32_t family_of(int model)
{
    return model % 2 ? ZIC_FAMILY_NB_SHANKER : ZIC_FAMILY_NB;
}

static int32_t zeros_of(int model)
{
    return model / 2 ? ZIC_ZEROS_INFLATED : ZIC_ZEROS_NONE;
}

typedef struct {
    double observed[CELLS], expected[MODELS][CELLS];
    double aic[MODELS], chi_square[MODELS], p[MODELS];
    double natural[MODELS][ZIC_PARAMETER_R + 1];
} comparison;

static void fit_model(const zic_design *design, int model, comparison *result)
{
    zic_spec *spec = NULL;
    zic_fit *fit = NULL;
    zic_prediction *prediction = NULL;
    zic_goodness *goodness = NULL;
    CHECK(zic_spec_new(family_of(model), zeros_of(model), &spec, &error));
    CHECK(zic_fit_new(spec, design, &fit, &error));
    CHECK(zic_prediction_new(fit, design, NULL, &prediction, &error));
    CHECK(zic_prediction_frequencies(prediction, result->observed, result->expected[model], CELLS,
                                     &error));
    CHECK(zic_goodness_new(prediction, 5, &goodness, &error));
    result->aic[model] = zic_fit_statistic(fit, ZIC_STATISTIC_AIC);
    result->chi_square[model] = zic_goodness_statistic(goodness, ZIC_GOODNESS_STATISTIC);
    result->p[model] = zic_goodness_statistic(goodness, ZIC_GOODNESS_P);
    for (int32_t k = 0; k <= ZIC_PARAMETER_R; k++)
        CHECK(zic_fit_natural(fit, k, 0.95, &result->natural[model][k], NULL, NULL, NULL, &error));
    zic_goodness_free(goodness);
    zic_prediction_free(prediction);
    zic_fit_free(fit);
    zic_spec_free(spec);
}

static void print_row(const char *label, int decimals, const double *values, int64_t stride)
{
    printf("%-21s", label);
    for (int model = 0; model < MODELS; model++)
        if (isnan(values[model * stride]))
            printf(" %13s", "-");
        else
            printf(" %13.*f", decimals, values[model * stride]);
    putchar('\n');
}

/* Fits the four models, prints their table and, if there is a figure, adds a panel to it. */
static void compare(const char *title, const zic_design *design, plot *figure)
{
    comparison result;
    int best = 0;
    printf("%s\nCount        Observed", title);
    for (int model = 0; model < MODELS; model++) {
        fit_model(design, model, &result);
        best = result.aic[model] < result.aic[best] ? model : best;
        printf(" %13s", names[model]);
    }
    putchar('\n');
    for (int y = 0; y < CELLS; y++) {
        char label[40];
        snprintf(label, sizeof label, "%d%c %18.0f", y, y == CELLS - 1 ? '+' : ' ',
                 result.observed[y]);
        print_row(label, 1, &result.expected[0][y], CELLS);
    }
    const int32_t shown[] = {ZIC_PARAMETER_MEAN, ZIC_PARAMETER_R, ZIC_PARAMETER_THETA,
                             ZIC_PARAMETER_PI};
    for (size_t k = 0; k < sizeof shown / sizeof *shown; k++)
        print_row(zic_distribution_parameter_name(shown[k]), 3, &result.natural[0][shown[k]],
                  ZIC_PARAMETER_R + 1);
    print_row("Chi-square", 2, result.chi_square, 1);
    print_row("p", 3, result.p, 1);
    print_row("AIC", 1, result.aic, 1);
    printf("Least AIC: %s\n\n", names[best]);
    if (figure)
        plot_frequencies(figure, title, CELLS, result.observed, MODELS, names, result.expected[0]);
}

static void study_simulated(int model, plot *figure)
{
    static double y[LARGEST];
    zic_distribution *truth = NULL;
    CHECK(zic_distribution_new(family_of(model), zeros_of(model), &truth, &error));
    for (int32_t k = 0; k <= ZIC_PARAMETER_R; k++)
        if (truths[model][k] > 0)
            CHECK(zic_distribution_set(truth, k, &truths[model][k], 1, &error));
    for (int size = 0; size < SIZES; size++) {
        char title[80];
        zic_design *design = NULL;
        snprintf(title, sizeof title, "%lld counts simulated from %s", (long long)sizes[size],
                 names[model]);
        CHECK(zic_distribution_draw(truth, (uint64_t)model * SIZES + (uint64_t)size, y, sizes[size],
                                    &error));
        CHECK(zic_design_new(sizes[size], y, 1, &design, &error));
        compare(title, design, size == SIZES - 1 ? figure : NULL);
        zic_design_free(design);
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
    zic_design *design = NULL;
    CHECK(zic_table_read_csv(argv[1], NULL, &table, &error));
    CHECK(zic_design_from_formula(table, "hospital ~ 1", &design, &error));
    plot *figure = argc > 2 ? plot_new(3, 2, 520, 360) : NULL;
    for (int model = 0; model < MODELS; model++)
        study_simulated(model, figure);
    compare("Hospital stays in NMES1988", design, figure);
    zic_design_free(design);
    zic_table_free(table);
    const char *fault = figure ? plot_finish(figure, argv[2]) : NULL;
    if (fault)
        fprintf(stderr, "%s\n", fault);
    return fault ? EXIT_FAILURE : EXIT_SUCCESS;
}
