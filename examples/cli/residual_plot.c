/* The panels of a check: a rootogram, and quantile residuals against their distribution, the fitted
 * means, columns and places. */
#include "../plot/plot.h"
#include "cli.h"

#include <math.h>
#include <string.h>

/* Points of a level are spread over this share of the distance between levels. */
static const double jitter_width = 0.5;

/* Multiples of this spread evenly over (0, 1). */
static const double golden_fraction = 0.6180339887498949;

/* The upper quartile of a standard normal. */
static const double normal_quartile = 0.6744897501960817;

/* Fitted means that span more than this factor get a logarithmic axis. */
static const double widest_linear_span = 30;

static const char points_style[] = "points lc rgb '#700072B2' pt 7 ps 0.35";

static void draw_rootogram(plot *figure, const zic_fit *fit, const zic_prediction *prediction)
{
    static const char title[] = "Hanging rootogram: bars end at 0 where the model fits";
    zic_result *bars = NULL;
    CHECK(zic_prediction_rootogram(prediction, &bars, &error));
    int64_t count = zic_result_row_count(bars);
    const double *from = cli_numbers(bars, "from"), *observed = cli_numbers(bars, "observed");
    const double *expected = cli_numbers(bars, "expected");
    bool amounts =
        zic_family_response(zic_fit_choice(fit, ZIC_CHOICE_FAMILY)) == ZIC_RESPONSE_AMOUNTS;
    if (!amounts && from[count - 1] == (double)(count - 1))
        plot_rootogram(figure, title, count, observed, expected);
    else
        plot_pooled_rootogram(figure, title, amounts ? "amounts" : "counts", count, from, observed,
                              expected);
    zic_result_free(bars);
}

static void draw_quantiles(plot *figure, const zic_prediction *prediction)
{
    zic_result *points = NULL;
    CHECK(zic_prediction_quantile_plot(prediction, &points, &error));
    int64_t count = zic_result_row_count(points);
    const double *normal = cli_numbers(points, "normal");
    plot_panel(figure, "Quantile residuals: in the 95% band where the model fits",
               "Standard normal quantile", "Randomised quantile residual");
    if (count > 0) {
        plot_series(
            figure, NULL, "filledcurves lc rgb '#DDE1E6' fill solid noborder", count,
            PLOT_COLUMNS(normal, cli_numbers(points, "lower"), cli_numbers(points, "upper")));
        plot_series(figure, NULL, "lines lt 2", count, PLOT_COLUMNS(normal, normal));
        plot_series(figure, NULL, "points lt 1 ps 0.45", count,
                    PLOT_COLUMNS(normal, cli_numbers(points, "residual")));
    }
    zic_result_free(points);
}

/* Names the levels of a text column, or some dates. Returns whether they are levels. */
static bool name_ticks(plot *figure, const zic_result *quartiles)
{
    int64_t count = zic_result_row_count(quartiles), level = zic_result_find(quartiles, "level");
    const double *x = cli_numbers(quartiles, "x");
    if (zic_result_text(quartiles, level, 0) == NULL)
        return false;
    const char **names = cli_allocate(count, sizeof *names);
    for (int64_t k = 0; k < count; k++)
        names[k] = zic_result_text(quartiles, level, k);
    plot_name_x_ticks(figure, names, x, count);
    free((void *)names);
    bool levels = x[0] == 0 && x[count - 1] == (double)(count - 1);
    if (levels)
        plot_set(figure, "set xrange [-0.5:%g]", (double)count - 0.5);
    return levels;
}

static void draw_along(plot *figure, const zic_prediction *prediction, const char *column)
{
    static const char *const lines[] = {"lower", "median", "upper"};
    zic_result *points = NULL, *quartiles = NULL;
    CHECK(zic_prediction_residual_plot(prediction, column, &points, &quartiles, &error));
    plot_panel(figure, "Quartiles follow the grey lines where the model fits",
               column ? column : "Fitted mean", "Randomised quantile residual");
    int64_t count = zic_result_row_count(points), bins = zic_result_row_count(quartiles);
    bool levels = name_ticks(figure, quartiles);
    double *x = cli_allocate(count, sizeof *x), least = INFINITY, most = -INFINITY;
    for (int64_t i = 0; i < count; i++) {
        x[i] = cli_numbers(points, "x")[i] +
               (levels ? jitter_width * (fmod((double)i * golden_fraction, 1) - 0.5) : 0);
        least = fmin(least, x[i]);
        most = fmax(most, x[i]);
    }
    if (column == NULL && least > 0 && most > widest_linear_span * least)
        plot_set(figure, "set logscale x\nset xrange [%.9g:%.9g]", fmax(least, most * 1e-6) / 1.1,
                 most * 1.1);
    else if (least == most)
        plot_set(figure, "set xrange [%.9g:%.9g]", least - 1, most + 1);
    for (int side = -1; side <= 1; side++)
        plot_set(figure,
                 "set arrow from graph 0, first %g to graph 1, first %g nohead lc rgb "
                 "'#555555' front",
                 side * normal_quartile, side * normal_quartile);
    plot_series(figure, NULL, points_style, count,
                PLOT_COLUMNS(x, cli_numbers(points, "residual")));
    for (size_t k = 0; bins > 0 && k < sizeof lines / sizeof *lines; k++)
        plot_series(figure, NULL, levels ? "points lt 2 ps 0.9" : "linespoints lt 2 lw 2", bins,
                    PLOT_COLUMNS(cli_numbers(quartiles, "x"), cli_numbers(quartiles, lines[k])));
    free(x);
    zic_result_free(points);
    zic_result_free(quartiles);
}

/* The points of a map, and the sum and number of the residuals at each. */
typedef struct {
    int64_t count;
    double *x, *y, *sum, *rows;
} places;

/* Joins the points of the two coordinates by their rows. The caller frees `x`. */
static places gather_places(zic_result *const points[2])
{
    int64_t most = zic_result_row_count(points[0]), others = zic_result_row_count(points[1]);
    const double *rows = cli_numbers(points[0], "row"), *other_rows = cli_numbers(points[1], "row");
    double *room = cli_allocate(4 * most, sizeof *room);
    places found = {0, room, room + most, room + 2 * most, room + 3 * most};
    for (int64_t i = 0, j = 0; i < most && others > 0; i++) {
        while (j + 1 < others && other_rows[j] < rows[i])
            j++;
        if (other_rows[j] != rows[i])
            continue;
        double x = cli_numbers(points[0], "x")[i], y = cli_numbers(points[1], "x")[j];
        int64_t k = 0;
        while (k < found.count && (found.x[k] != x || found.y[k] != y))
            k++;
        found.count += k == found.count;
        found.x[k] = x;
        found.y[k] = y;
        found.sum[k] += cli_numbers(points[0], "residual")[i];
        found.rows[k]++;
    }
    return found;
}

/* A place has the colour of the sign of its residuals' sum, and the size of its z-score. */
static void draw_places(plot *figure, const zic_prediction *prediction, char *const names[2])
{
    static const char *const labels[] = {"Lower than expected", "Higher"};
    static const char *const styles[] = {"points lc rgb '#500072B2' pt 7 ps variable",
                                         "points lc rgb '#50D55E00' pt 7 ps variable"};
    zic_result *points[2] = {NULL}, *quartiles = NULL;
    for (int k = 0; k < 2; k++) {
        CHECK(zic_prediction_residual_plot(prediction, names[k], &points[k], &quartiles, &error));
        zic_result_free(quartiles);
    }
    places found = gather_places(points);
    double *x = cli_allocate(2 * found.count, sizeof *x), *size = x + found.count;
    plot_panel(figure, "Residuals: no patches where the model fits", names[0], names[1]);
    plot_key_below(figure);
    for (int higher = 0; higher < 2; higher++) {
        for (int64_t k = 0; k < found.count; k++) {
            x[k] = (found.sum[k] > 0) == higher ? found.x[k] : NAN;
            size[k] = 0.25 + 0.3 * fmin(fabs(found.sum[k]) / sqrt(found.rows[k]), 4);
        }
        plot_series(figure, labels[higher], styles[higher], found.count,
                    PLOT_COLUMNS(x, found.y, size));
    }
    free(x);
    free(found.x);
    zic_result_free(points[0]);
    zic_result_free(points[1]);
}

/* The column, or the two, that a row of the tests adds a panel for; NULL if it adds none. */
static const char *panel_variable(const zic_result *diagnostics, int64_t row)
{
    const char *test = zic_result_text(diagnostics, zic_result_find(diagnostics, "test"), row);
    const char *variable =
        zic_result_text(diagnostics, zic_result_find(diagnostics, "variable"), row);
    return variable && strcmp(variable, "(fixed part)") != 0 && strcmp(test, "spread") != 0
               ? variable
               : NULL;
}

int cli_check_panel_count(const zic_result *diagnostics)
{
    int count = diagnostics ? 3 : 2;
    for (int64_t row = 0; row < zic_result_row_count(diagnostics); row++)
        count += panel_variable(diagnostics, row) != NULL;
    return count;
}

void cli_draw_checks(plot *figure, const zic_fit *fit, const zic_prediction *prediction,
                     const zic_result *diagnostics)
{
    cli_caption_terms(figure, prediction, ZIC_USE_CHECKS);
    draw_rootogram(figure, fit, prediction);
    draw_quantiles(figure, prediction);
    if (diagnostics)
        draw_along(figure, prediction, NULL);
    for (int64_t row = 0; row < zic_result_row_count(diagnostics); row++) {
        const char *variable = panel_variable(diagnostics, row);
        bool last = row + 1 == zic_result_row_count(diagnostics);
        if (variable && !(last && cli_has("space"))) {
            draw_along(figure, prediction, variable);
        } else if (variable) {
            char *first = cli_allocate((int64_t)strlen(variable) + 1, 1),
                 *second = memcpy(first, variable, strlen(variable) + 1);
            strsep(&second, ",");
            draw_places(figure, prediction, (char *[]){first, second + strspn(second, " ")});
            free(first);
        }
    }
}
