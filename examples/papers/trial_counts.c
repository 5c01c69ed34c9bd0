/* Tables 1 and 2 and Figures 1 and 2 of "Zero-inflated and Hurdle Models of Count Data with Extra
 * Zeros: Examples from an HIV-Risk Reduction Intervention Trial": six mixed models of one trial.
 *
 * The trial is SIMULATED to that paper's design: 250 and 265 subjects in two arms, visits at 3 and
 * 6 months, and the slopes and overdispersion of its ZINB model. The paper gives no intercepts,
 * variances, ages or follow-up rates, so those are made up, such that the counts have about its
 * mean of 13.6 and variance of 745.
 *
 * At this size the treatment effects are only twice their standard errors, so one trial often
 * misses them. The program therefore simulates several, prints their average, and analyses the one
 * whose treatment effects are nearest to the paper's.
 *
 * Usage: trial_counts [FIGURES.svg [SEED]] */
#include "../check.h"
#include "../plot/plot.h"

#include <math.h>

enum {
    SUBJECTS = 515,
    TREATED = 250,
    ROWS = 2 * SUBJECTS,
    MODELS = 6,
    SLOPES = 5,
    MOST_PARAMETERS = 16,
    COUNTS = 31,
    TRIALS = 24
};

enum {
    ID,
    BASELINE,
    OLDER,
    TREATMENT,
    MONTH3,
    OCCASIONS,
    COLUMNS
};

#define TERMS "log(1 + baseline) + older + treatment * month3"

/* The paper's parameter counts give the inflated models two correlated intercepts, and the others
 * one. */
static const char *const plain = "occasions ~ " TERMS " + (1 | id)";
static const char *const correlated = "occasions ~ " TERMS " + (1 |p| id) | " TERMS " + (1 |p| id)";

static const struct {
    const char *name;
    int32_t family, zeros;
} models[MODELS] = {
    {"Poisson", ZIC_FAMILY_POISSON, ZIC_ZEROS_NONE}, {"NB", ZIC_FAMILY_NB, ZIC_ZEROS_NONE},
    {"ZIP", ZIC_FAMILY_POISSON, ZIC_ZEROS_INFLATED}, {"ZINB", ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED},
    {"PH", ZIC_FAMILY_POISSON, ZIC_ZEROS_HURDLE},    {"NBH", ZIC_FAMILY_NB, ZIC_ZEROS_HURDLE},
};

enum {
    POISSON = 0,
    NB = 1,
    ZINB = 3
};

static const char *const labels[SLOPES] = {"log(1 + baseline count)", "Age 40 or over", "Treatment",
                                           "Time (3 against 6 months)", "Time by treatment"};

/* Each part's intercept and slopes; log theta; the two standard deviations and their correlation.
 */
static const double truth[MOST_PARAMETERS] = {1.7,  0.49, -0.46, -0.30, -0.22,  0.30, 0,   -0.71,
                                              0.53, 0.50, 0.12,  -0.72, 0.9416, 0.7,  1.6, -0.3};

/* Where the truth has the treatment and its interaction with time, in both parts. */
static const int effects[] = {3, 5, 9, 11};

enum {
    EFFECTS = sizeof effects / sizeof *effects
};

/* Draws NB counts, or with an infinite theta Poisson ones. */
static void draw(double mean, double theta, uint64_t seed, double *values, int64_t length)
{
    zic_distribution *law = NULL;
    CHECK(zic_distribution_new(ZIC_FAMILY_NB, ZIC_ZEROS_NONE, &law, &error));
    CHECK(zic_distribution_set(law, ZIC_PARAMETER_MEAN, &mean, 1, &error));
    CHECK(zic_distribution_set(law, ZIC_PARAMETER_THETA, &theta, 1, &error));
    CHECK(zic_distribution_draw(law, seed, values, length, &error));
    zic_distribution_free(law);
}

/* A Poisson count is 1 or more with probability 1 - exp(-mean). */
static void draw_events(double chance, uint64_t seed, double *events, int64_t length)
{
    draw(-log1p(-chance), INFINITY, seed, events, length);
    for (int64_t i = 0; i < length; i++)
        events[i] = events[i] > 0;
}

static zic_table *tabulate(double (*columns)[ROWS])
{
    static const char *const names[COLUMNS] = {"id",        "baseline", "older",
                                               "treatment", "month3",   "occasions"};
    zic_table *table = NULL;
    CHECK(zic_table_new(ROWS, &table, &error));
    for (int column = 0; column < COLUMNS; column++)
        CHECK(zic_table_add_numeric(table, names[column], columns[column], ROWS, &error));
    return table;
}

static void draw_outcome(double (*columns)[ROWS], uint64_t seed)
{
    zic_table *table = tabulate(columns);
    zic_design *design = NULL;
    zic_spec *spec = NULL;
    zic_prediction *prediction = NULL;
    CHECK(zic_design_from_formula(table, correlated, &design, &error));
    CHECK(zic_spec_new(ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED, &spec, &error));
    CHECK(zic_spec_set_seed(spec, seed, &error));
    CHECK(
        zic_prediction_from_parameters(spec, design, truth, MOST_PARAMETERS, &prediction, &error));
    CHECK(zic_prediction_simulate(prediction, 0, 1, columns[OCCASIONS], ROWS, &error));
    zic_prediction_free(prediction);
    zic_spec_free(spec);
    zic_design_free(design);
    zic_table_free(table);
}

static zic_table *simulate_trial(uint64_t seed)
{
    static double columns[COLUMNS][ROWS], baseline[SUBJECTS], older[SUBJECTS], early[SUBJECTS],
        late[SUBJECTS];
    draw(19.3, 0.4, 8 * seed, baseline, SUBJECTS); /* the paper's mean, with its SD of 31 */
    draw_events(0.45, 8 * seed + 1, older, SUBJECTS);
    draw_events(0.28, 8 * seed + 2, early, SUBJECTS);
    draw_events(0.12, 8 * seed + 3, late, SUBJECTS);
    for (int i = 0; i < ROWS; i++) {
        int id = i / 2;
        columns[ID][i] = id;
        columns[BASELINE][i] = baseline[id];
        columns[OLDER][i] = older[id];
        columns[TREATMENT][i] = id < TREATED;
        columns[MONTH3][i] = i % 2 == 0;
        columns[OCCASIONS][i] = 0;
    }
    draw_outcome(columns, 8 * seed + 4);
    for (int i = 0; i < ROWS; i++)
        if (early[i / 2] > 0 || (i % 2 == 1 && late[i / 2] > 0))
            columns[OCCASIONS][i] = NAN;
    return tabulate(columns);
}

static void describe_trial(const zic_table *table)
{
    const double *y;
    double rows = 0, sum = 0, squares = 0;
    CHECK(zic_table_numbers(table, OCCASIONS, &y, &error));
    for (int i = 0; i < ROWS; i++)
        if (!isnan(y[i])) {
            rows++;
            sum += y[i];
            squares += y[i] * y[i];
        }
    printf(
        "The nearest trial: %d subjects, %.0f visits after dropouts, mean %.1f, variance %.0f.\n",
        SUBJECTS, rows, sum / rows, (squares - sum * sum / rows) / (rows - 1));
}

static zic_fit *fit_model(const zic_table *table, int model, zic_design **design)
{
    zic_spec *spec = NULL;
    zic_fit *fit = NULL;
    CHECK(zic_spec_new(models[model].family, models[model].zeros, &spec, &error));
    CHECK(zic_design_from_formula(
        table, models[model].zeros == ZIC_ZEROS_INFLATED ? correlated : plain, design, &error));
    CHECK(zic_fit_new(spec, *design, &fit, &error));
    zic_spec_free(spec);
    return fit;
}

/* Returns the seed of the trial whose treatment effects are fewest standard errors from the
 * paper's. */
static uint64_t replicate_trials(uint64_t first_seed)
{
    double average[EFFECTS] = {0}, least = INFINITY;
    uint64_t nearest = first_seed;
    for (uint64_t seed = first_seed; seed < first_seed + TRIALS; seed++) {
        zic_table *table = simulate_trial(seed);
        zic_design *design = NULL;
        zic_fit *fit = fit_model(table, ZINB, &design);
        double estimate[MOST_PARAMETERS], se[MOST_PARAMETERS], distance = 0;
        CHECK(zic_fit_values(fit, ZIC_VALUES_ESTIMATE, estimate, MOST_PARAMETERS, &error));
        CHECK(zic_fit_values(fit, ZIC_VALUES_SE, se, MOST_PARAMETERS, &error));
        for (int k = 0; k < EFFECTS; k++) {
            average[k] += estimate[effects[k]] / TRIALS;
            distance += pow((estimate[effects[k]] - truth[effects[k]]) / se[effects[k]], 2);
        }
        nearest = distance < least ? seed : nearest;
        least = fmin(least, distance);
        zic_fit_free(fit);
        zic_design_free(design);
        zic_table_free(table);
    }
    printf("ZINB over %d simulated trials %14s %6s\n", TRIALS, "average", "true");
    for (int k = 0; k < EFFECTS; k++)
        printf("  %-7s%-26s %8.2f %6.2f\n", effects[k] <= SLOPES ? "count" : "zero",
               labels[effects[k] % (SLOPES + 1) - 1], average[k], truth[effects[k]]);
    return nearest;
}

static void print_overdispersion(const zic_fit *poisson, const zic_design *design)
{
    zic_tests *tests = NULL;
    CHECK(
        zic_fit_test_distribution(poisson, design, NULL, ZIC_CHECK_OVERDISPERSION, &tests, &error));
    printf("Lagrange multiplier test of overdispersion in the mixed Poisson model: chi-square %.1f "
           "on 1 df,\np = %.3f by simulation. The paper has 8753.6.\n",
           pow(zic_tests_value(tests, 0, ZIC_TEST_STATISTIC), 2),
           zic_tests_value(tests, 0, ZIC_TEST_P));
    zic_tests_free(tests);
}

static void print_starred(double x, double p)
{
    if (isnan(x))
        printf(" %11s", "");
    else
        printf(" %8.2f%-3s", x,
               p < 0.001  ? "***"
               : p < 0.01 ? "**"
               : p < 0.05 ? "*"
               : p < 0.1  ? "+"
                          : "");
}

static void print_comparison(zic_fit *const *fits, zic_design *const *designs)
{
    static const struct {
        const char *name;
        int32_t value, p;
    } lines[] = {{"LR", ZIC_PAIR_LR, ZIC_PAIR_P},
                 {"AIC", ZIC_PAIR_AIC, -1},
                 {"Vuong", ZIC_PAIR_VUONG, ZIC_PAIR_VUONG_P}};
    zic_comparison *comparison = NULL;
    CHECK(zic_comparison_new((const zic_fit *const *)fits, (const zic_design *const *)designs,
                             MODELS, NULL, 0, &comparison, &error));
    printf("\nTable 1. Positive numbers favour the model of the column.\n%14s", "");
    for (int column = 1; column < MODELS; column++)
        printf(" %8s   ", models[column].name);
    for (int row = 0; row < MODELS - 1; row++)
        for (int k = 0; k < 3; k++) {
            printf("\n%-8s%-6s", k == 0 ? models[row].name : "", lines[k].name);
            for (int column = 1; column < MODELS; column++)
                print_starred(column > row
                                  ? zic_comparison_value(comparison, row, column, lines[k].value)
                                  : NAN,
                              zic_comparison_value(comparison, row, column, lines[k].p));
        }
    puts("\nVuong's statistic runs over subjects. A model is nested in its inflated form on a "
         "boundary,\nwhere neither statistic has its usual law, so those pairs get no stars.");
    zic_comparison_free(comparison);
}

static void print_estimates(const zic_fit *fit, int model)
{
    double estimate[MOST_PARAMETERS], se[MOST_PARAMETERS], p[MOST_PARAMETERS];
    int64_t count = zic_fit_parameter_count(fit);
    CHECK(zic_fit_values(fit, ZIC_VALUES_ESTIMATE, estimate, count, &error));
    CHECK(zic_fit_values(fit, ZIC_VALUES_SE, se, count, &error));
    CHECK(zic_fit_values(fit, ZIC_VALUES_P, p, count, &error));
    int parts = models[model].zeros == ZIC_ZEROS_NONE ? 1 : 2;
    printf("\nTable 2%c. %-18s", 'a' + model / 2, models[model].name);
    for (int part = 0; part < parts; part++)
        printf(" %8s    %5s%s", zic_choice_name(ZIC_CHOICE_PART, part), "s.e.",
               model == ZINB ? "   true" : "");
    for (int slope = 1; slope <= SLOPES; slope++) {
        printf("\n  %-26s", labels[slope - 1]);
        for (int j = slope; j < parts * (SLOPES + 1); j += SLOPES + 1) {
            print_starred(estimate[j], p[j]);
            printf(" %5.2f", se[j]);
            if (model == ZINB)
                printf(" %6.2f", truth[j]);
        }
    }
    for (int64_t j = 0; j < count; j++)
        if (zic_fit_parameter_part(fit, j) == ZIC_PART_DISPERSION)
            printf("\n  Overdispersion (1 / theta): %.2f (s.e. %.2f)", exp(-estimate[j]),
                   exp(-estimate[j]) * se[j]);
        else if (zic_fit_parameter_part(fit, j) == ZIC_PART_LATENT)
            printf("\n  %s: %.2f (s.e. %.2f)", zic_fit_parameter_name(fit, j), estimate[j], se[j]);
    printf("\n  -2 log-likelihood %.1f, AIC %.1f; %s, with %d nodes\n",
           -2 * zic_fit_statistic(fit, ZIC_STATISTIC_LOGLIK),
           zic_fit_statistic(fit, ZIC_STATISTIC_AIC),
           zic_choice_name(ZIC_CHOICE_OUTCOME, zic_fit_outcome(fit)),
           zic_fit_quadrature_nodes(fit));
}

/* The paper's Figure 1: one Poisson under three zero mechanisms, with structural zeros on top. */
static void draw_shapes(plot *figure)
{
    enum {
        SHOWN = 10
    };
    static const char *const titles[] = {"Poisson", "Zero-inflated Poisson", "Poisson hurdle"};
    const double mean = 2.5, pi = 0.3, y[SHOWN] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
    for (int32_t zeros = ZIC_ZEROS_NONE; zeros <= ZIC_ZEROS_HURDLE; zeros++) {
        zic_distribution *law = NULL;
        double p[SHOWN], structural = zeros == ZIC_ZEROS_NONE ? 0 : pi;
        CHECK(zic_distribution_new(ZIC_FAMILY_POISSON, zeros, &law, &error));
        CHECK(zic_distribution_set(law, ZIC_PARAMETER_MEAN, &mean, 1, &error));
        if (structural > 0)
            CHECK(zic_distribution_set(law, ZIC_PARAMETER_PI, &pi, 1, &error));
        CHECK(zic_distribution_log_pmf(law, y, p, SHOWN, &error));
        zic_distribution_free(law);
        for (int k = 0; k < SHOWN; k++)
            p[k] = exp(p[k]);
        plot_panel(figure, titles[zeros], "Count", "Probability");
        plot_set(figure, "set xrange [-0.7:%g]\nset yrange [0:0.4]\nset boxwidth 0.8", SHOWN - 0.3);
        if (structural > 0)
            plot_series(figure, "Structural zeros", "boxes fill solid noborder lt 2", 1,
                        PLOT_COLUMNS(y, p));
        p[0] -= structural;
        plot_series(figure, "From the Poisson", "boxes fill solid noborder lt 1", SHOWN,
                    PLOT_COLUMNS(y, p));
    }
}

static void draw_figures(zic_fit *const *fits, zic_design *const *designs, const char *path)
{
    const int shown[] = {NB, ZINB};
    double observed[COUNTS], expected[2][COUNTS];
    for (int k = 0; k < 2; k++) {
        zic_prediction *prediction = NULL;
        CHECK(zic_prediction_new(fits[shown[k]], designs[shown[k]], NULL, &prediction, &error));
        CHECK(zic_prediction_set_groups(prediction, ZIC_GROUPS_POPULATION, &error));
        CHECK(zic_prediction_frequencies(prediction, observed, expected[k], COUNTS, &error));
        zic_prediction_free(prediction);
    }
    printf("\nFigure 2. Zeros: %.0f observed, %.0f under NB and %.0f under ZINB.\n", observed[0],
           expected[0][0], expected[1][0]);
    if (path == NULL)
        return;
    plot *figure = plot_new(2, 2, 620, 400);
    draw_shapes(figure);
    plot_frequencies(figure, "Observed and modelled counts in a simulated trial", COUNTS, observed,
                     2, (const char *const[]){models[NB].name, models[ZINB].name},
                     (const double *)expected);
    const char *failure = plot_finish(figure, path);
    if (failure) {
        fprintf(stderr, "%s\n", failure);
        exit(EXIT_FAILURE);
    }
}

int main(int argc, char **argv)
{
    zic_table *table = simulate_trial(replicate_trials(argc > 2 ? strtoull(argv[2], NULL, 10) : 1));
    zic_design *designs[MODELS] = {NULL};
    zic_fit *fits[MODELS] = {NULL};
    describe_trial(table);
    for (int m = 0; m < MODELS; m++)
        fits[m] = fit_model(table, m, &designs[m]);
    print_overdispersion(fits[POISSON], designs[POISSON]);
    print_comparison(fits, designs);
    for (int m = 0; m < MODELS; m++)
        print_estimates(fits[m], m);
    draw_figures(fits, designs, argc > 1 ? argv[1] : NULL);
    for (int m = 0; m < MODELS; m++) {
        zic_fit_free(fits[m]);
        zic_design_free(designs[m]);
    }
    zic_table_free(table);
    return EXIT_SUCCESS;
}
