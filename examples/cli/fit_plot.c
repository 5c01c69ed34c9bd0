/* The figure of one fit: rootogram, quantile residuals and coefficients. */
#include "../plot/plot.h"
#include "cli.h"

#include <math.h>
#include <string.h>

enum {
    MOST_SINGLE_COUNTS = 100,
    MOST_RESIDUALS = 400,
    MOST_COEFFICIENTS = 24,
    NAME_SIZE = 22
};

static const char rootogram_title[] = "Hanging rootogram: bars end at 0 where the model fits";

static bool has_amounts(const zic_fit *fit)
{
    return zic_family_response(zic_fit_choice(fit, ZIC_CHOICE_FAMILY)) == ZIC_RESPONSE_AMOUNTS;
}

static void draw_pooled_rootogram(plot *figure, bool amounts, const zic_prediction *prediction)
{
    zic_goodness *test = NULL;
    CHECK(zic_goodness_new(prediction, 1, &test, &error));
    int64_t count = zic_goodness_cell_count(test);
    double *least = cli_allocate(3 * count, sizeof *least);
    double *observed = least + count, *expected = observed + count;
    CHECK(zic_goodness_cells(test, least, observed, expected, count, &error));
    plot_pooled_rootogram(figure, rootogram_title, amounts ? "amounts" : "counts", count, least,
                          observed, expected);
    free(least);
    zic_goodness_free(test);
}

static void draw_rootogram(plot *figure, const zic_prediction *prediction)
{
    double observed[MOST_SINGLE_COUNTS + 1], expected[MOST_SINGLE_COUNTS + 1];
    CHECK(
        zic_prediction_frequencies(prediction, observed, expected, MOST_SINGLE_COUNTS + 1, &error));
    int64_t count = plot_count_range(observed, MOST_SINGLE_COUNTS + 1);
    if (count > MOST_SINGLE_COUNTS) {
        draw_pooled_rootogram(figure, false, prediction);
        return;
    }
    for (int64_t k = count; k <= MOST_SINGLE_COUNTS; k++) {
        observed[count - 1] += observed[k];
        expected[count - 1] += expected[k];
    }
    plot_rootogram(figure, rootogram_title, count, observed, expected);
}

static void draw_residuals(plot *figure, const zic_prediction *prediction)
{
    double normal[MOST_RESIDUALS], residuals[MOST_RESIDUALS];
    CHECK(zic_prediction_residual_quantiles(prediction, normal, residuals, MOST_RESIDUALS, &error));
    int64_t count = 0;
    while (count < MOST_RESIDUALS && !isnan(normal[count]))
        count++;
    double ends[] = {normal[0] - 0.2, normal[count > 0 ? count - 1 : 0] + 0.2};
    plot_panel(figure, "Quantile residuals: on the line where the model fits",
               "Standard normal quantile", "Randomised quantile residual");
    plot_series(figure, NULL, "lines lt 2", 2, PLOT_COLUMNS(ends, ends));
    plot_series(figure, NULL, "points lt 1 ps 0.45", count, PLOT_COLUMNS(normal, residuals));
}

/* Slopes, as an intercept is on another scale; but the intercept if the part has nothing else. */
static bool is_drawn(const zic_fit *fit, int64_t j, int32_t part)
{
    return zic_fit_parameter_part(fit, j) == part &&
           (zic_fit_parameter_part(fit, j + 1) != part ||
            strcmp(zic_fit_parameter_name(fit, j), "(Intercept)") != 0);
}

static int64_t drawn_count(const zic_fit *fit, int32_t part)
{
    int64_t count = 0;
    for (int64_t j = 0; j < zic_fit_parameter_count(fit); j++)
        count += is_drawn(fit, j, part);
    return count;
}

/* A long name keeps both its ends, which hold the variable and the level. */
static void label_coefficient(const zic_fit *fit, int64_t j, char *label, size_t size)
{
    const char *name = zic_fit_parameter_name(fit, j);
    int32_t flag = zic_fit_parameter_flag(fit, j);
    size_t length = strlen(name), head = length > NAME_SIZE ? NAME_SIZE / 2 - 1 : length;
    size_t tail = length > NAME_SIZE ? length - head : length;
    while ((name[head] & 0xC0) == 0x80)
        head--;
    while ((name[tail] & 0xC0) == 0x80)
        tail++;
    snprintf(label, size, flag == ZIC_FLAG_NONE ? "%.*s%s%s" : "%.*s%s%s (%s)", (int)head, name,
             head < length ? "…" : "", name + tail, zic_choice_name(ZIC_CHOICE_FLAG, flag));
}

static void draw_coefficients(plot *figure, const zic_fit *fit, int32_t part)
{
    int64_t size = zic_fit_parameter_count(fit), all = drawn_count(fit, part), count = 0;
    double *values = cli_allocate(3 * size, sizeof *values);
    CHECK(zic_fit_intervals(fit, cli_level(), ZIC_SCALE_LINK, values, values + size,
                            values + 2 * size, size, &error));
    double y[MOST_COEFFICIENTS], at[3][MOST_COEFFICIENTS], least = 0, most = 0;
    char labels[MOST_COEFFICIENTS][NAME_SIZE + 20], title[96];
    const char *names[MOST_COEFFICIENTS];
    for (int64_t j = 0; j < size && count < MOST_COEFFICIENTS; j++) {
        if (!is_drawn(fit, j, part))
            continue;
        label_coefficient(fit, j, labels[count], sizeof labels[count]);
        for (int k = 0; k < 3; k++) {
            at[k][count] = zic_fit_parameter_flag(fit, j) ? NAN : values[k * size + j];
            least = fmin(least, at[k][count]);
            most = fmax(most, at[k][count]);
        }
        names[count] = labels[count];
        y[count] = (double)count;
        count++;
    }
    snprintf(title, sizeof title, count < all ? "%s part: first %d of %lld" : "%s part",
             part == ZIC_PART_COUNT ? "Count" : "Zero", MOST_COEFFICIENTS, (long long)all);
    char axis[64];
    snprintf(axis, sizeof axis, "%g%% intervals; right is %s", 100 * cli_level(),
             part == ZIC_PART_COUNT ? "larger responses" : "more zeros");
    plot_panel(figure, title, axis, NULL);
    double margin = most > least && isfinite(most - least) ? 0.05 * (most - least) : 1;
    plot_name_ticks(figure, 'y', names, count);
    plot_set(figure, "set yrange [%g:-0.6]\nset xrange [%.9g:%.9g]", (double)count - 0.4,
             fmax(least, -1e300) - margin, fmin(most, 1e300) + margin);
    plot_set(figure, "set errorbars small");
    plot_series(figure, NULL, "lines lt 8 lw 1", 2,
                PLOT_COLUMNS((double[]){0, 0}, (double[]){-0.6, (double)count - 0.4}));
    if (most > least)
        plot_series(figure, NULL, "xerrorbars lt 1", count, PLOT_COLUMNS(at[0], y, at[1], at[2]));
    free(values);
}

void cli_finish_plot(plot *figure, const char *path)
{
    const char *fault = plot_finish(figure, path);
    if (fault)
        cli_fail("cannot draw %s: %s", path, fault);
}

void cli_plot_fit(const zic_fit *fit, const zic_prediction *prediction, const char *path)
{
    /* A quasi-likelihood has no distribution to check. */
    if (!zic_family_has_likelihood(zic_fit_choice(fit, ZIC_CHOICE_FAMILY)))
        prediction = NULL;
    int panels = (prediction ? 2 : 0) + (drawn_count(fit, ZIC_PART_COUNT) > 0) +
                 (drawn_count(fit, ZIC_PART_ZERO) > 0);
    if (panels == 0)
        cli_fail("the model has no coefficient to plot");
    plot *figure = plot_new(panels == 4 ? 2 : 1, panels == 4 ? 2 : panels, 540, 420);
    if (prediction) {
        if (has_amounts(fit))
            draw_pooled_rootogram(figure, true, prediction);
        else
            draw_rootogram(figure, prediction);
        draw_residuals(figure, prediction);
    }
    for (int32_t part = ZIC_PART_COUNT; part <= ZIC_PART_ZERO; part++)
        if (drawn_count(fit, part) > 0)
            draw_coefficients(figure, fit, part);
    cli_finish_plot(figure, path);
}

void cli_draw_report(const zic_report *report)
{
    const zic_fit *fit = zic_report_fit(report, 0);
    const zic_prediction *lent = zic_report_prediction(report);
    zic_prediction *made = NULL;
    if (lent == NULL && zic_report_design(report, 0)) {
        CHECK(zic_prediction_new(fit, zic_report_design(report, 0), NULL, &made, &error));
        CHECK(zic_prediction_set_level(made, cli_level(), &error));
    }
    cli_plot_fit(fit, lent ? lent : made, cli_text("plot"));
    zic_prediction_free(made);
}
