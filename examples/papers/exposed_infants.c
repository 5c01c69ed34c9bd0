/* The two analyses in Nekesa, Odhiambo and Chaba (2019), "Comparative Assessment of Zero-Inflated
 * Models with Application to HIV Exposed Infants Data". All data here are SIMULATED.
 *
 * The first is the paper's study: 500 negative binomial counts with dispersion k and a share w of
 * extra zeros, fitted by six models. The paper draws X1 and X2 from binomials "with mu = 4" and 1
 * and 10 trials, but one trial cannot have mean 4. So 4 is read as the count's mean at the centre
 * of the covariates, and each trial succeeds with probability 1/2. The paper gives no coefficients;
 * these are 0.3 and 0.1. The extra zeros depend on neither covariate, and as in the paper both are
 * fitted in both parts. The paper draws one sample for each cell; this counts the winners of many.
 *
 * The second is its backward selection, on 413 rows with about 88% zeros and its six factors. Two
 * of these have an effect, with the rate ratios that it reports for the zero-inflated Poisson. The
 * counties have its shares, and the facilities lie at random around their cities. This gives its
 * Figure 1, its descriptive table, and the coefficients of its four models with a zero part.
 *
 * Usage: exposed_infants [REPLICATES [FIGURES.svg]]. The default is 1,000 replicates a cell. */
#include "../check.h"
#include "../plot/plot.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zicount/zicount.h>

enum {
    MODELS = 6,
    NB = 1,
    ZIP = 2,
    ROWS = 500,
    SHARES = 5,
    DISPERSIONS = 4,
    INFANT_ROWS = 413,
    FACTORS = 6,
    COUNTY = 2,
    SAMPLES = 24
};

static const char *const names[MODELS] = {"Poisson", "NB", "ZIP", "ZINB", "ZAP", "ZANB"};
static const double shares[SHARES] = {0, 0.2, 0.4, 0.6, 0.8};
static const double dispersions[DISPERSIONS] = {1, 10, 50, 100};
static zic_spec *specs[MODELS];

static unsigned short state[3];

static double uniform(void)
{
    return erand48(state);
}

static void simulate(int model, const zic_design *design, const double *parameters, int64_t count,
                     int64_t replicate, double *counts)
{
    zic_prediction *truth = NULL;
    CHECK(zic_prediction_from_parameters(specs[model], design, parameters, count, &truth, &error));
    CHECK(
        zic_prediction_simulate(truth, replicate, 1, counts, zic_design_row_count(design), &error));
    zic_prediction_free(truth);
}

static int least_aic(const zic_design *design)
{
    int winner = 0;
    double least = INFINITY;
    for (int m = 0; m < MODELS; m++) {
        zic_fit *fit = NULL;
        CHECK(zic_fit_new(specs[m], design, &fit, &error));
        if (zic_fit_statistic(fit, ZIC_STATISTIC_AIC) < least) {
            least = zic_fit_statistic(fit, ZIC_STATISTIC_AIC);
            winner = m;
        }
        zic_fit_free(fit);
    }
    return winner;
}

static int run_replicate(double k, double w, int64_t replicate)
{
    double x[ROWS][3] = {0}, y[ROWS] = {0};
    for (int i = 0; i < ROWS; i++) {
        x[i][0] = 1;
        x[i][1] = uniform() < 0.5;
        for (int trial = 0; trial < 10; trial++)
            x[i][2] += uniform() < 0.5;
    }
    zic_design *design = NULL;
    CHECK(zic_design_new(ROWS, y, 1, &design, &error));
    for (int32_t part = ZIC_PART_COUNT; part <= ZIC_PART_ZERO; part++)
        CHECK(zic_design_set_matrix(design, part, x[0], 3, 3, 1, NULL, &error));
    simulate(NB, design, (const double[]){log(4) - 0.3 * 0.5 - 0.1 * 5, 0.3, 0.1, log(k)}, 4,
             replicate, y);
    for (int i = 0; i < ROWS; i++)
        y[i] = uniform() < w ? 0 : y[i];
    int winner = least_aic(design);
    zic_design_free(design);
    return winner;
}

static void draw_winners(plot *figure, double k, double wins[MODELS][SHARES])
{
    char title[32], style[48];
    snprintf(title, sizeof title, "k = %g (simulated)", k);
    plot_panel(figure, title, "Share of extra zeros", "Samples with the least AIC, %");
    plot_set(figure, "set xrange [-0.03:0.83]; set yrange [-3:103]; set key outside right");
    for (int m = 0; m < MODELS; m++) {
        snprintf(style, sizeof style, "linespoints lt %d lw 2 pt %d", m + 1, m + 4);
        plot_series(figure, names[m], style, SHARES, PLOT_COLUMNS(shares, wins[m]));
    }
}

static void run_study(int64_t replicates, plot *figure)
{
    memcpy(state, (const unsigned short[]){2019, 9, 6}, sizeof state);
    printf("Percent of %lld simulated samples in which each model has the least AIC\n\n%5s%7s",
           (long long)replicates, "k", "Zeros");
    for (int m = 0; m < MODELS; m++)
        printf("%9s", names[m]);
    printf("  Winner\n");
    for (int64_t d = 0, drawn = 0; d < DISPERSIONS; d++) {
        double wins[MODELS][SHARES] = {0};
        for (int s = 0; s < SHARES; s++) {
            for (int64_t r = 0; r < replicates; r++)
                wins[run_replicate(dispersions[d], shares[s], drawn++)][s] +=
                    100 / (double)replicates;
            int winner = 0;
            printf("%5g%6g%%", dispersions[d], 100 * shares[s]);
            for (int m = 0; m < MODELS; m++) {
                printf("%9.1f", wins[m][s]);
                winner = wins[m][s] > wins[winner][s] ? m : winner;
            }
            printf("  %s\n", names[winner]);
            fflush(stdout);
        }
        if (figure)
            draw_winners(figure, dispersions[d], wins);
    }
}

static const struct {
    const char *name, *labels[4];
    int64_t levels;
} factors[FACTORS] = {{"age", {"0-2 months", "2-9 months", "9-24 months"}, 3},
                      {"pcr", {"initial", "2nd/3rd", "confirmatory"}, 3},
                      {"county", {"Kisumu", "Mombasa", "Nairobi"}, 3},
                      {"testing_point", {"A", "B", "C"}, 3},
                      {"infant_prophylaxis", {"A", "B", "C", "D"}, 4},
                      {"maternal_prophylaxis", {"A", "B", "C", "D"}, 4}};

/* In the order of the county's levels. */
static const struct {
    double share, lon, lat;
} cities[] = {{0.082, 34.76, -0.09}, {0.475, 39.67, -4.04}, {0.443, 36.82, -1.29}};

/* The rate ratios of an age of 2 to 9 months, and of a confirmatory test. */
static const double ratios[] = {2.9, 0.5};

static int32_t codes[FACTORS][INFANT_ROWS];
static double positives[INFANT_ROWS];

static int32_t draw_level(int factor)
{
    double u = uniform();
    if (factor == COUNTY)
        return (u > cities[0].share) + (u > cities[0].share + cities[1].share);
    return (int32_t)(u * (double)factors[factor].levels);
}

static zic_table *simulate_infants(int sample)
{
    state[0] = state[1] = state[2] = (unsigned short)(2019 + sample);
    zic_table *table = NULL;
    CHECK(zic_table_new(INFANT_ROWS, &table, &error));
    double rate[INFANT_ROWS];
    for (int f = 0; f < FACTORS; f++) {
        for (int i = 0; i < INFANT_ROWS; i++)
            codes[f][i] = draw_level(f);
        CHECK(zic_table_add_factor(table, factors[f].name, codes[f], INFANT_ROWS, factors[f].labels,
                                   factors[f].levels, &error));
    }
    for (int i = 0; i < INFANT_ROWS; i++)
        rate[i] = log(ratios[0]) * (codes[0][i] == 1) + log(ratios[1]) * (codes[1][i] == 2);
    zic_design *design = NULL;
    CHECK(zic_design_new(INFANT_ROWS, NULL, 1, &design, &error));
    CHECK(zic_design_set_offset(design, ZIC_PART_COUNT, rate, 1, &error));
    simulate(ZIP, design, (const double[]){log(0.9), log(0.8 / 0.2)}, 2, sample, positives);
    zic_design_free(design);
    CHECK(zic_table_add_numeric(table, "positives", positives, INFANT_ROWS, &error));
    return table;
}

/* With about 50 positive rows, one sample often misses an effect. This averages the estimates of
 * several, and returns the sample whose two effects are fewest standard errors from the truth. */
static int find_nearest_sample(double average[2])
{
    enum {
        PARAMETERS = 6
    };
    const int places[] = {1, 4};
    double least = INFINITY;
    int nearest = 0;
    for (int sample = 0; sample < SAMPLES; sample++) {
        zic_table *table = simulate_infants(sample);
        zic_design *design = NULL;
        zic_fit *fit = NULL;
        double estimate[PARAMETERS], se[PARAMETERS], distance = 0;
        CHECK(zic_design_from_formula(table, "positives ~ age + pcr | 1", &design, &error));
        CHECK(zic_fit_new(specs[ZIP], design, &fit, &error));
        CHECK(zic_fit_values(fit, ZIC_VALUES_ESTIMATE, estimate, PARAMETERS, &error));
        CHECK(zic_fit_values(fit, ZIC_VALUES_SE, se, PARAMETERS, &error));
        for (int k = 0; k < 2; k++) {
            average[k] += estimate[places[k]] / SAMPLES;
            distance += pow((estimate[places[k]] - log(ratios[k])) / se[places[k]], 2);
        }
        nearest = distance < least ? sample : nearest;
        least = fmin(least, distance);
        zic_fit_free(fit);
        zic_design_free(design);
        zic_table_free(table);
    }
    return nearest;
}

static void describe_infants(void)
{
    printf("\nThe %d simulated rows\n\n%-22s%-14s%6s%9s%15s%16s\n", INFANT_ROWS, "Factor", "Level",
           "Rows", "Percent", "Any positive", "Mean positives");
    for (int f = 0; f < FACTORS; f++)
        for (int32_t level = 0; level < factors[f].levels; level++) {
            double rows = 0, any = 0, sum = 0;
            for (int i = 0; i < INFANT_ROWS; i++) {
                rows += codes[f][i] == level;
                any += codes[f][i] == level && positives[i] > 0;
                sum += codes[f][i] == level ? positives[i] : 0;
            }
            printf("%-22s%-14s%6.0f%9.1f%15.0f%16.2f\n", level == 0 ? factors[f].name : "",
                   factors[f].labels[level], rows, 100 * rows / INFANT_ROWS, any, sum / rows);
        }
}

/* The paper's Figure 1. A circle's area is the number of positives. */
static void draw_facilities(plot *figure)
{
    const double spread = 0.7, unit_size = 0.9; /* in degrees, and in gnuplot's point sizes */
    double lon[INFANT_ROWS], lat[INFANT_ROWS], size[INFANT_ROWS], marked[INFANT_ROWS];
    for (int i = 0; i < INFANT_ROWS; i++) {
        lon[i] = cities[codes[COUNTY][i]].lon + spread * (uniform() - uniform());
        lat[i] = cities[codes[COUNTY][i]].lat + spread * (uniform() - uniform());
        size[i] = unit_size * sqrt(positives[i]);
        marked[i] = positives[i] > 0 ? lon[i] : NAN;
    }
    plot_panel(figure, "Infants who tested positive (simulated)", "Longitude", "Latitude");
    plot_set(figure, "set size ratio -1\nset xrange [33.5:41]\nset yrange [-5:1.3]");
    for (int c = 0; c < factors[COUNTY].levels; c++)
        plot_set(figure, "set label '%s' at %g, %g center", factors[COUNTY].labels[c],
                 cities[c].lon, cities[c].lat + 1.3 * spread);
    plot_series(figure, "Facility", "points pt 7 ps 0.25 lc rgb '#9AA1A9'", INFANT_ROWS,
                PLOT_COLUMNS(lon, lat));
    plot_series(figure, "Positives", "points lt 2 pt 6 ps variable", INFANT_ROWS,
                PLOT_COLUMNS(marked, lat, size));
}

static void print_summary(const zic_fit *fit)
{
    static char text[1 << 14];
    int64_t needed;
    CHECK(zic_fit_summary(fit, text, sizeof text, &needed, &error));
    printf("\n%s", text);
}

static void run_selection(const zic_table *table)
{
    zic_fit *chosen[MODELS] = {NULL};
    zic_design *design = NULL;
    CHECK(zic_design_from_formula(table, "positives ~ .", &design, &error));
    printf("\nBackward selection by AIC on %d simulated rows, made by a ZIP with age + pcr | 1\n\n"
           "%-9s%10s%12s  %s\n",
           INFANT_ROWS, "Model", "Full AIC", "Chosen AIC", "Chosen formula");
    for (int m = 0; m < MODELS; m++) {
        zic_stepwise *search = NULL;
        CHECK(zic_stepwise_new(specs[m], design, ZIC_STEP_BACKWARD, ZIC_STATISTIC_AIC, NULL, 0,
                               &search, &error));
        CHECK(zic_stepwise_fit(search, &chosen[m], &error));
        double full_aic = 2 * (zic_stepwise_trace_value(search, 0, ZIC_TRACE_DF) -
                               zic_stepwise_trace_value(search, 0, ZIC_TRACE_LOGLIK));
        printf("%-9s%10.2f%12.2f  %s\n", names[m], full_aic,
               zic_fit_statistic(chosen[m], ZIC_STATISTIC_AIC),
               zic_design_formula(zic_stepwise_design(search)));
        zic_stepwise_free(search);
    }
    for (int m = 0; m < MODELS; m++) {
        if (m >= ZIP)
            print_summary(chosen[m]);
        zic_fit_free(chosen[m]);
    }
    zic_design_free(design);
}

int main(int argc, char **argv)
{
    int64_t replicates = argc > 1 ? strtoll(argv[1], NULL, 10) : 1000;
    if (argc > 3 || replicates < 1) {
        fprintf(stderr, "usage: %s [REPLICATES [FIGURES.svg]]\n", argv[0]);
        return EXIT_FAILURE;
    }
    for (int m = 0; m < MODELS; m++)
        CHECK(zic_spec_new(m % 2 ? ZIC_FAMILY_NB : ZIC_FAMILY_POISSON, m / 2, &specs[m], &error));
    plot *figure = argc > 2 ? plot_new(2, 3, 560, 380) : NULL;
    double average[2] = {0};
    zic_table *infants = simulate_infants(find_nearest_sample(average));
    if (figure)
        draw_facilities(figure);
    run_study(replicates, figure);
    printf("\nOver %d samples of infants the rate ratios average %.2f and %.2f, for a true %g and "
           "%g.\nThe rest is of the sample that is nearest to those.\n",
           SAMPLES, exp(average[0]), exp(average[1]), ratios[0], ratios[1]);
    describe_infants();
    run_selection(infants);
    zic_table_free(infants);
    for (int m = 0; m < MODELS; m++)
        zic_spec_free(specs[m]);
    const char *failure = figure ? plot_finish(figure, argv[2]) : NULL;
    if (failure)
        fprintf(stderr, "%s\n", failure);
    return failure ? EXIT_FAILURE : EXIT_SUCCESS;
}
