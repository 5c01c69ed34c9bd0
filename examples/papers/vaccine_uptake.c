/* The comparison in "Evaluating the performance of different Bayesian count models in modelling
 * childhood vaccine uptake among children aged 12-23 months in Nigeria": weighted three-level
 * Poisson, NB, ZIP and ZINB posteriors, ranked by deviance, WAIC and LOOIC.
 *
 * The survey is SIMULATED to that paper's design: children in communities in 37 states, four
 * survey years, unequal weights, and counts with about its mean of 4.36 and variance of 12.86. The
 * coefficients are made up, and the counts have no upper limit.
 *
 * Usage: vaccine_uptake [CHILDREN [FIGURES.svg]]. The default is 15,000 children. */
#include "../check.h"
#include "../plot/plot.h"

#include <math.h>

enum {
    STATES = 37,
    COMMUNITY_SIZE = 11,
    MODELS = 4,
    COUNTS = 16,
    YEARS = 4,
    MOST_PARAMETERS = 32
};

enum {
    YEAR,
    AGE,
    EDUCATED,
    WEALTH,
    ANTENATAL,
    HOSPITAL,
    MEDIA,
    RURAL,
    FACILITIES,
    COMMUNITY,
    STATE,
    WEIGHT,
    VACCINES,
    COLUMNS,
    MEAN = COLUMNS,
    P_ZERO,
    ARRAYS
};

static const char *const names[COLUMNS] = {
    "year",  "age",        "educated",  "wealth", "antenatal", "hospital", "media",
    "rural", "facilities", "community", "state",  "weight",    "vaccines"};

static const char formula_text[] =
    "vaccines ~ factor(year) + age + educated + wealth + antenatal + hospital + media + rural + "
    "facilities + (1 | state/community) | educated + antenatal + hospital + rural + "
    "(1 | state/community)";

static const struct {
    const char *name;
    int32_t family, zeros;
} models[MODELS] = {{"Poisson", ZIC_FAMILY_POISSON, ZIC_ZEROS_NONE},
                    {"NB", ZIC_FAMILY_NB, ZIC_ZEROS_NONE},
                    {"ZIP", ZIC_FAMILY_POISSON, ZIC_ZEROS_INFLATED},
                    {"ZINB", ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED}};

static double normal(double sd)
{
    double radius = sqrt(-2 * log(1 - drand48()));
    return sd * radius * cos(2 * M_PI * drand48());
}

/* A community, or the part of it that comes from its state. */
typedef struct {
    double count, zero, at[ARRAYS];
} place;

static place new_community(const place *state, int64_t number)
{
    place community = *state;
    community.count += normal(0.08);
    community.zero += normal(0.6);
    community.at[COMMUNITY] = (double)number;
    community.at[YEAR] = 2003 + 5 * floor(YEARS * drand48());
    community.at[RURAL] = drand48() < 0.65;
    community.at[WEIGHT] = exp(normal(0.3));
    return community;
}

static void describe_child(place *child)
{
    double *x = child->at;
    x[AGE] = round(15 + 17 * (drand48() + drand48()));
    x[WEALTH] = normal(1) - 0.8 * x[RURAL];
    x[EDUCATED] = x[WEALTH] + normal(1) > -0.6;
    x[ANTENATAL] = drand48() < 0.35 + 0.3 * x[EDUCATED];
    x[HOSPITAL] = drand48() < 0.2 + 0.35 * x[ANTENATAL];
    x[MEDIA] = x[WEALTH] + normal(1) > -0.8;
    x[MEAN] = exp(1.51 + 0.01 * (x[YEAR] - 2003) + 0.002 * x[AGE] + 0.08 * x[EDUCATED] +
                  0.03 * x[WEALTH] + 0.1 * x[ANTENATAL] + 0.06 * x[HOSPITAL] + 0.03 * x[MEDIA] -
                  0.03 * x[RURAL] + 0.02 * x[FACILITIES] + child->count);
    x[P_ZERO] = 1 / (1 + exp(0.6 + 0.6 * x[EDUCATED] + 0.8 * x[ANTENATAL] + 0.5 * x[HOSPITAL] -
                             0.3 * x[RURAL] - child->zero));
}

static void draw_counts(int64_t rows, double *arrays)
{
    zic_distribution *zinb = NULL;
    CHECK(zic_distribution_new(ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED, &zinb, &error));
    CHECK(zic_distribution_set(zinb, ZIC_PARAMETER_MEAN, arrays + MEAN * rows, rows, &error));
    CHECK(zic_distribution_set(zinb, ZIC_PARAMETER_PI, arrays + P_ZERO * rows, rows, &error));
    CHECK(zic_distribution_set(zinb, ZIC_PARAMETER_THETA, &(double){14}, 1, &error));
    double *y = arrays + VACCINES * rows, mean = 0, square = 0;
    CHECK(zic_distribution_draw(zinb, 1, y, rows, &error));
    zic_distribution_free(zinb);
    for (int64_t i = 0; i < rows; i++) {
        mean += y[i] / (double)rows;
        square += y[i] * y[i] / (double)rows;
    }
    printf("A simulated survey of %lld children: mean %.2f, variance %.2f\n\n", (long long)rows,
           mean, square - mean * mean);
}

static zic_table *simulate_survey(int64_t rows)
{
    double *arrays = calloc((size_t)rows, ARRAYS * sizeof *arrays);
    if (arrays == NULL)
        exit(EXIT_FAILURE);
    srand48(1);
    place states[STATES] = {{0}}, community = {0};
    for (int s = 0; s < STATES; s++) {
        states[s].count = normal(0.08);
        states[s].zero = normal(0.5);
        states[s].at[FACILITIES] = normal(1);
        states[s].at[STATE] = s;
    }
    for (int64_t i = 0; i < rows; i++) {
        if (i % COMMUNITY_SIZE == 0)
            community = new_community(&states[i / COMMUNITY_SIZE % STATES], i / COMMUNITY_SIZE);
        describe_child(&community);
        for (int k = 0; k < ARRAYS; k++)
            arrays[k * rows + i] = community.at[k];
    }
    draw_counts(rows, arrays);
    zic_table *table = NULL;
    CHECK(zic_table_new(rows, &table, &error));
    for (int k = 0; k < COLUMNS; k++)
        CHECK(zic_table_add_numeric(table, names[k], arrays + k * rows, rows, &error));
    free(arrays);
    return table;
}

static zic_design *build_design(const zic_table *table)
{
    zic_formula *formula = NULL;
    zic_design *design = NULL;
    CHECK(zic_formula_new(formula_text, &formula, &error));
    CHECK(zic_formula_set_weights(formula, ZIC_WEIGHTS_SAMPLING, "weight", &error));
    CHECK(zic_design_from_table(table, formula, &design, &error));
    zic_formula_free(formula);
    return design;
}

static zic_fit *sample(int model, const zic_design *design)
{
    zic_spec *spec = NULL;
    zic_fit *fit = NULL;
    CHECK(zic_spec_new(models[model].family, models[model].zeros, &spec, &error));
    CHECK(zic_spec_set_method(spec, ZIC_METHOD_NUTS, &error));
    CHECK(zic_fit_new(spec, design, &fit, &error));
    zic_spec_free(spec);
    return fit;
}

static void print_criteria(zic_fit *const *fits)
{
    printf("Table 1. Comparison of the models\n%-8s %14s %10s %10s %18s %9s  %s\n", "",
           "Mean -2 log L", "WAIC", "LOOIC", "LOOIC less ZINB's", "Its error", "Status");
    for (int m = 0; m < MODELS; m++) {
        double difference, se;
        CHECK(zic_fit_criterion_difference(fits[m], fits[MODELS - 1], ZIC_STATISTIC_LOOIC,
                                           &difference, &se, &error));
        printf("%-8s %14.1f %10.1f %10.1f %18.1f %9.1f  %s\n", models[m].name,
               zic_fit_statistic(fits[m], ZIC_STATISTIC_DEVIANCE),
               zic_fit_statistic(fits[m], ZIC_STATISTIC_WAIC),
               zic_fit_statistic(fits[m], ZIC_STATISTIC_LOOIC), difference, se,
               zic_choice_name(ZIC_CHOICE_OUTCOME, zic_fit_outcome(fits[m])));
    }
}

/* The models from `first` on have the part, at the same places among their parameters. */
static void print_estimates(zic_fit *const *fits, int first, int32_t part, const char *title)
{
    double mean[MODELS][MOST_PARAMETERS], sd[MODELS][MOST_PARAMETERS];
    printf("\n%s\n%-18s", title, "");
    for (int m = first; m < MODELS; m++) {
        int64_t count = zic_fit_parameter_count(fits[m]);
        CHECK(zic_fit_values(fits[m], ZIC_VALUES_ESTIMATE, mean[m], count, &error));
        CHECK(zic_fit_values(fits[m], ZIC_VALUES_SE, sd[m], count, &error));
        printf(" %16s", models[m].name);
    }
    for (int64_t j = 0; j < zic_fit_parameter_count(fits[first]); j++) {
        if (zic_fit_parameter_part(fits[first], j) != part)
            continue;
        printf("\n%-18s", zic_fit_parameter_name(fits[first], j));
        for (int m = first; m < MODELS; m++)
            printf(" %8.3f (%.3f)", mean[m][j], sd[m][j]);
    }
    printf("\n");
}

/* The paper's Figure 1. */
static void draw_uptake(plot *figure, const zic_table *table)
{
    const double *year, *vaccines, *weight;
    CHECK(zic_table_numbers(table, YEAR, &year, &error));
    CHECK(zic_table_numbers(table, VACCINES, &vaccines, &error));
    CHECK(zic_table_numbers(table, WEIGHT, &weight, &error));
    plot_panel(figure, "Vaccines taken, by survey year (simulated)", "Vaccines",
               "Children, weighted %");
    for (int k = 0; k < YEARS; k++) {
        double count[COUNTS], share[COUNTS] = {0}, total = 0, surveyed = 2003 + 5 * k;
        for (int64_t i = 0; i < zic_table_row_count(table); i++) {
            share[(int)fmin(vaccines[i], COUNTS - 1)] += year[i] == surveyed ? weight[i] : 0;
            total += year[i] == surveyed ? weight[i] : 0;
        }
        for (int y = 0; y < COUNTS; y++) {
            count[y] = y;
            share[y] *= 100 / total;
        }
        char label[16], style[32];
        snprintf(label, sizeof label, "%.0f", surveyed);
        snprintf(style, sizeof style, "linespoints lt %d", k + 1);
        plot_series(figure, label, style, COUNTS, PLOT_COLUMNS(count, share));
    }
}

static void draw_figures(zic_fit *const *fits, const zic_table *table, const zic_design *design,
                         const char *path)
{
    plot *figure = plot_new(2, 3, 460, 320);
    draw_uptake(figure, table);
    for (int m = 0; m < MODELS; m++) {
        double observed[COUNTS], expected[COUNTS];
        zic_prediction *prediction = NULL;
        CHECK(zic_prediction_new(fits[m], design, NULL, &prediction, &error));
        CHECK(zic_prediction_frequencies(prediction, observed, expected, COUNTS, &error));
        plot_rootogram(figure, models[m].name, COUNTS, observed, expected);
        zic_prediction_free(prediction);
    }
    const char *failure = plot_finish(figure, path);
    if (failure) {
        fprintf(stderr, "%s\n", failure);
        exit(EXIT_FAILURE);
    }
}

int main(int argc, char **argv)
{
    int64_t rows = argc > 1 ? strtoll(argv[1], NULL, 10) : 15000;
    if (rows < 500) {
        fprintf(stderr, "Usage: vaccine_uptake [CHILDREN [FIGURES.svg]], with 500 or more\n");
        return EXIT_FAILURE;
    }
    zic_table *table = simulate_survey(rows);
    zic_design *design = build_design(table);
    zic_fit *fits[MODELS];
    for (int m = 0; m < MODELS; m++)
        fits[m] = sample(m, design);
    print_criteria(fits);
    print_estimates(fits, 0, ZIC_PART_COUNT,
                    "Table 2. Posterior means (and standard deviations) of the count part");
    print_estimates(fits, 2, ZIC_PART_ZERO,
                    "Table 2, continued. The zero part: log odds of having had no vaccine at all");
    if (argc > 2)
        draw_figures(fits, table, design, argv[2]);
    for (int m = 0; m < MODELS; m++)
        zic_fit_free(fits[m]);
    zic_design_free(design);
    zic_table_free(table);
    return EXIT_SUCCESS;
}
