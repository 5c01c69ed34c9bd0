/* Times a scorer on simulated rows, beside a prediction for a table of one row.
 * Usage: bench_scorer [MODEL...], where a model is its number in the table below. */
#include "support.h"

#include "base/random.h"

#include <math.h>

enum {
    ROWS = 200000,
    LABEL = 12,
    SWEEPS = 3
};

enum {
    X1,
    X2,
    EXPOSURE,
    YEAR,
    Y,
    REGION,
    SHOP,
    CUSTOMER,
    COLUMNS
};

static const char *const names[] = {"x1", "x2",     "exposure", "year",
                                    "y",  "region", "shop",     "customer"};
static double numbers[COLUMNS][ROWS];
static char spelt[COLUMNS - REGION][ROWS][LABEL];
static const char *labels[COLUMNS][ROWS];

static const struct {
    const char *title, *formula;
    int32_t family, zeros, groups;
} models[] = {
    {"ZINB, two numbers and a factor", "y ~ x1 + x2 + region", ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED},
    {"ZINB, with a spline, an interaction and an offset",
     "y ~ ns(x1, 4) + x2 * region + offset(log(exposure)) | x1", ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED},
    {"NB, a fixed factor of 500 levels", "y ~ x1 + x2 + shop", ZIC_FAMILY_NB},
    {"NB, a smooth", "y ~ s(x1) + x2 + region", ZIC_FAMILY_NB},
    {"Poisson, 50,000 absorbed levels", "y ~ x1 + x2 + fe(customer)"},
    {"Poisson, those and 500 more", "y ~ x1 + x2 + fe(customer) + fe(shop)"},
    {"Poisson, 50,000 groups", "y ~ x1 + x2 + (1 | customer)"},
    {"Poisson, those and a series of 30 years", "y ~ x1 + x2 + (1 | customer) + ar1(year)"},
    {"Poisson, a new group", "y ~ x1 + x2 + (1 | shop)", .groups = ZIC_GROUPS_NEW},
};

static zic_table *simulate(void)
{
    static const int64_t levels[] = {5, 500, 50000};
    zi_random random;
    zi_random_init(&random, 1, 0);
    for (int i = 0; i < ROWS; i++) {
        double predictor = 0.5;
        for (int k = REGION; k < COLUMNS; k++) {
            int64_t level =
                i < levels[k - REGION] ? i : zi_random_index(&random, levels[k - REGION]);
            snprintf(spelt[k - REGION][i], LABEL, "%c%d", names[k][0], (int)level);
            labels[k][i] = spelt[k - REGION][i];
            predictor += 0.4 * sin((double)(level * k));
        }
        numbers[X1][i] = zi_random_normal(&random);
        numbers[X2][i] = zi_random_normal(&random);
        numbers[EXPOSURE][i] = 0.5 + zi_random_uniform(&random);
        numbers[YEAR][i] = 1990 + (double)zi_random_index(&random, 30);
        predictor += 0.5 * sin(numbers[X1][i]) - 0.2 * numbers[X2][i] + 0.2 * sin(numbers[YEAR][i]);
        double count = floor(-log(zi_random_uniform(&random)) * exp(predictor));
        numbers[Y][i] = zi_random_uniform(&random) < 0.2 ? 0 : count;
    }
    zic_table *table = NULL;
    CHECK(zic_table_new(ROWS, &table, &error));
    for (int k = 0; k < COLUMNS; k++)
        CHECK(k < REGION ? zic_table_add_numeric(table, names[k], numbers[k], ROWS, &error)
                         : zic_table_add_text(table, names[k], labels[k], ROWS, &error));
    return table;
}

static double time_scorer(zic_scorer *scorer, const zic_table *table, int32_t quantity,
                          int64_t length)
{
    int64_t count = zic_scorer_variable_count(scorer), column[COLUMNS];
    for (int64_t k = 0; k < count; k++)
        CHECK(
            zic_table_find_column(table, zic_scorer_variable_name(scorer, k), &column[k], &error));
    double least = INFINITY, row[COLUMNS], result[ZIC_ESTIMATE_LENGTH];
    const char *row_labels[COLUMNS];
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
        for (int i = ROWS / 2; i < ROWS; i++) {
            for (int64_t k = 0; k < count; k++) {
                row[k] = numbers[column[k]][i];
                row_labels[k] = labels[column[k]][i];
            }
            CHECK(zic_scorer_score(scorer, row, row_labels, count, quantity, 0.9, result, length,
                                   &error));
        }
        least = fmin(least, seconds_on(CLOCK_THREAD_CPUTIME_ID) - start);
    }
    return 2e6 * least / ROWS;
}

static double time_table(const zic_fit *fit)
{
    const int rows = 20;
    double start = seconds_on(CLOCK_THREAD_CPUTIME_ID), mean;
    for (int i = 0; i < rows; i++) {
        zic_table *table = NULL;
        zic_design *design = NULL;
        CHECK(zic_table_new(1, &table, &error));
        for (int k = 0; k < COLUMNS; k++)
            CHECK(k < REGION ? zic_table_add_numeric(table, names[k], &numbers[k][i], 1, &error)
                             : zic_table_add_text(table, names[k], &labels[k][i], 1, &error));
        CHECK(zic_design_from_fit(table, fit, &design, &error));
        CHECK(zic_fit_predict(fit, design, ZIC_QUANTITY_MEAN, &mean, NULL, 1, &error));
        zic_design_free(design);
        zic_table_free(table);
    }
    return 1e6 * (seconds_on(CLOCK_THREAD_CPUTIME_ID) - start) / rows;
}

static void time_model(const zic_table *table, int model)
{
    zic_spec *spec = NULL;
    zic_design *design = NULL;
    zic_fit *fit = NULL;
    zic_scorer *scorer = NULL;
    CHECK(zic_spec_new(models[model].family, models[model].zeros, &spec, &error));
    CHECK(zic_spec_set_threads(spec, 1, &error));
    CHECK(zic_design_from_formula(table, models[model].formula, &design, &error));
    CHECK(zic_fit_new(spec, design, &fit, &error));
    CHECK(zic_scorer_new(fit, &scorer, &error));
    CHECK(zic_scorer_set_groups(scorer, models[model].groups, &error));
    printf("| %s ", models[model].title);
    for (int64_t length = 1; length < ZIC_ESTIMATE_LENGTH; length *= 2)
        printf("| %.2f ", time_scorer(scorer, table, ZIC_QUANTITY_MEAN, length));
    printf("| %.2f ", time_scorer(scorer, table, ZIC_QUANTITY_P_ZERO, 1));
    printf("| %.2f | %.0f |\n", time_scorer(scorer, table, ZIC_QUANTITY_QUANTILE, 1),
           time_table(fit));
    zic_scorer_free(scorer);
    zic_fit_free(fit);
    zic_design_free(design);
    zic_spec_free(spec);
}

int main(int argc, char **argv)
{
    zic_table *table = simulate();
    puts("| Model | Mean | With its error | With its interval | P(0) | 0.9 quantile | Mean from a "
         "table |");
    puts("|---|--:|--:|--:|--:|--:|--:|");
    for (int model = 0; model < (int)(sizeof models / sizeof *models); model++) {
        int chosen = argc == 1;
        for (int k = 1; k < argc; k++)
            chosen |= strtol(argv[k], NULL, 10) == model;
        if (chosen)
            time_model(table, model);
    }
    zic_table_free(table);
    return 0;
}
