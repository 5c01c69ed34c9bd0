/* The figure of one fit: rootogram, quantile residuals and coefficients. */
#include "../plot/plot.h"
#include "cli.h"

#include <math.h>
#include <string.h>

enum {
    PANEL_WIDTH = 540,
    PANEL_HEIGHT = 420,
    MOST_COEFFICIENTS = 24,
    NAME_SIZE = 40 /* bytes of a coefficient's name, which may take half of a panel */
};

/* An intercept is on another scale than the slopes, and alone it is no picture. */
static bool is_drawn(const zic_fit *fit, int64_t j, int32_t part, bool intercepts)
{
    return zic_fit_parameter_part(fit, j) == part &&
           (intercepts || strcmp(zic_fit_parameter_name(fit, j), "(Intercept)") != 0);
}

static int64_t drawn_count(const zic_fit *fit, int32_t part, bool intercepts)
{
    int64_t count = 0;
    for (int64_t j = 0; j < zic_fit_parameter_count(fit); j++)
        count += is_drawn(fit, j, part, intercepts);
    return count;
}

static int part_count(const zic_fit *fit, bool intercepts)
{
    return (drawn_count(fit, ZIC_PART_COUNT, intercepts) > 0) +
           (drawn_count(fit, ZIC_PART_ZERO, intercepts) > 0);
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

static void draw_coefficients(plot *figure, const zic_fit *fit, int32_t part, bool intercepts)
{
    int64_t size = zic_fit_parameter_count(fit), all = drawn_count(fit, part, intercepts),
            count = 0;
    double *values = cli_allocate(3 * size, sizeof *values);
    CHECK(zic_fit_intervals(fit, cli_level(), ZIC_SCALE_LINK, values, values + size,
                            values + 2 * size, size, &error));
    double y[MOST_COEFFICIENTS], at[3][MOST_COEFFICIENTS], least = 0, most = 0;
    char labels[MOST_COEFFICIENTS][NAME_SIZE + 20], title[96];
    const char *names[MOST_COEFFICIENTS];
    for (int64_t j = 0; j < size && count < MOST_COEFFICIENTS; j++) {
        if (!is_drawn(fit, j, part, intercepts))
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
    snprintf(axis, sizeof axis, "%g%% intervals; right: %s", 100 * cli_level(),
             part == ZIC_PART_COUNT ? "larger values" : "more zeros");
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

const double *cli_numbers(const zic_result *table, const char *column)
{
    return zic_result_numbers(table, zic_result_find(table, column));
}

void cli_caption_terms(plot *figure, const zic_prediction *prediction, int32_t use)
{
    zic_result *terms = NULL;
    CHECK(zic_prediction_terms(prediction, use, &terms, &error));
    plot_caption(figure, zic_result_note(terms, 0));
    zic_result_free(terms);
}

void cli_finish_plot(plot *figure, const char *path)
{
    const char *fault = plot_finish(figure, path);
    if (fault)
        cli_fail("cannot draw %s: %s", path, fault);
}

static void draw_fit(const zic_fit *fit, const zic_prediction *prediction,
                     const zic_result *diagnostics)
{
    /* A quasi-likelihood has no distribution to check. */
    if (!zic_family_has_likelihood(zic_fit_choice(fit, ZIC_CHOICE_FAMILY)))
        prediction = NULL;
    int checks = prediction ? cli_check_panel_count(diagnostics) : 0;
    bool intercepts = checks + part_count(fit, false) == 0;
    int panels = checks + part_count(fit, intercepts);
    if (panels == 0)
        cli_fail("the model has no coefficient to plot");
    plot *figure = plot_new_grid(panels, PANEL_WIDTH, PANEL_HEIGHT);
    if (prediction)
        cli_draw_checks(figure, fit, prediction, diagnostics);
    for (int32_t part = ZIC_PART_COUNT; part <= ZIC_PART_ZERO; part++)
        if (drawn_count(fit, part, intercepts) > 0)
            draw_coefficients(figure, fit, part, intercepts);
    cli_finish_plot(figure, cli_text("plot"));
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
    draw_fit(fit, lent ? lent : made, cli_find_table(report, "diagnostics"));
    zic_prediction_free(made);
}
