/* The figure of effect curves: a panel for each variable and quantity. */
#include "../plot/plot.h"
#include "cli.h"

#include <math.h>
#include <string.h>

enum {
    PANEL_WIDTH = 440,
    PANEL_HEIGHT = 330,
    MOST_PANELS = 36,
    MOST_NAMED_LEVELS = 40,
    DATE_TICKS = 3
};

/* A band may rise this many times as far as the curves do before the panel cuts it off, unless that
 * would cut it off everywhere. */
static const double most_band_growth = 3;

/* An axis starts at 0 if the bands come within this share of it. */
static const double near_zero_share = 0.25;

typedef struct {
    const zic_result *table;
    const double *x, *estimate, *lower, *upper;
} curves;

static const char *text_at(const curves *all, const char *column, int64_t row)
{
    const char *text = zic_result_text(all->table, zic_result_find(all->table, column), row);
    return text ? text : "";
}

/* The end of the run of rows from `first` that agree in the first `count` keys. */
static int64_t run_end(const curves *all, int64_t first, int count)
{
    static const char *const keys[] = {"variable", "by", "quantity", "by_level"};
    for (int64_t row = first; row < zic_result_row_count(all->table); row++)
        for (int k = 0; k < count; k++)
            if (strcmp(text_at(all, keys[k], row), text_at(all, keys[k], first)) != 0)
                return row;
    return zic_result_row_count(all->table);
}

static int64_t panel_end(const curves *all, int64_t first)
{
    return run_end(all, first, 3);
}

static int64_t curve_end(const curves *all, int64_t first)
{
    return run_end(all, first, 4);
}

static void start_panel(plot *figure, const curves *all, int64_t first)
{
    static const char *const words[][3] = {
        {"count_mean", "Count part", "Mean of the count part"},
        {"p_structural", "Zero part", "Probability of the zero part"},
        {"dispersion_predictor", "Dispersion part", "Dispersion predictor"},
        {"mean", "Overall mean", "Mean response"}};
    size_t k = 0;
    while (k + 1 < sizeof words / sizeof *words &&
           strcmp(words[k][0], text_at(all, "quantity", first)) != 0)
        k++;
    plot_panel(figure, words[k][1], text_at(all, "variable", first), words[k][2]);
}

/* Returns the top of the range, at which unbounded intervals are cut. */
static double set_y_range(plot *figure, const curves *all, int64_t first, int64_t end)
{
    double least = INFINITY, most = -INFINITY, highest = -INFINITY, lowest_upper = INFINITY;
    for (int64_t row = first; row < end; row++) {
        least = fmin(least, isfinite(all->lower[row]) ? all->lower[row] : all->estimate[row]);
        most = fmax(most, isfinite(all->upper[row]) ? all->upper[row] : all->estimate[row]);
        highest = fmax(highest, all->estimate[row]);
        lowest_upper = fmin(lowest_upper, all->upper[row]);
    }
    if (least >= 0)
        most = fmin(most, most_band_growth * fmax(highest, lowest_upper));
    double margin = isfinite(most - least) && most > least ? 0.04 * (most - least) : 1;
    least = least >= 0 && least < near_zero_share * most ? 0 : least - margin;
    most = isfinite(most) ? most + margin : 1;
    plot_set(figure, "set yrange [%.9g:%.9g]", isfinite(least) && least < most ? least : 0, most);
    return most;
}

static void name_x_axis(plot *figure, const curves *all, int64_t first, int64_t count, int64_t end)
{
    const char *names[MOST_NAMED_LEVELS] = {""};
    double at[MOST_NAMED_LEVELS];
    bool levels = isnan(all->x[first]);
    int64_t most = levels ? MOST_NAMED_LEVELS : DATE_TICKS, named = count < most ? count : most;
    for (int64_t k = 0; k < named; k++) {
        int64_t place = (2 * k + 1) * count / (2 * named);
        names[k] = text_at(all, "level", first + place);
        at[k] = levels ? (double)place : all->x[first + place];
    }
    double from = levels ? -0.5 : all->x[first],
           to = levels ? (double)count - 0.5 : all->x[first + count - 1];
    for (int64_t row = first; !levels && row < end; row++) {
        from = fmin(from, all->x[row]);
        to = fmax(to, all->x[row]);
    }
    plot_set(figure, "set xrange [%.15g:%.15g]", from, to);
    if (names[0][0] != '\0')
        plot_name_x_ticks(figure, names, at, named);
}

static void draw_panel(plot *figure, const curves *all, int64_t first, int64_t end)
{
    int64_t count = curve_end(all, first) - first, lines = count > 0 ? (end - first) / count : 0;
    double *x = cli_allocate(2 * count, sizeof *x), *upper = x + count;
    start_panel(figure, all, first);
    name_x_axis(figure, all, first, count, end);
    double top = set_y_range(figure, all, first, end);
    if (lines > 1)
        plot_key_below(figure);
    for (int64_t line = 0; line < lines; line++) {
        int64_t row = first + line * count;
        bool levels = isnan(all->x[row]);
        for (int64_t k = 0; k < count; k++) {
            double dodge = 0.5 * ((double)line + 0.5) / (double)lines - 0.25;
            x[k] = levels ? (double)k + dodge : all->x[row + k];
            upper[k] = all->upper[row + k] > top ? top : all->upper[row + k];
        }
        char label[96], style[96];
        snprintf(label, sizeof label, "%s = %s", text_at(all, "by", row),
                 text_at(all, "by_level", row));
        snprintf(style, sizeof style, "filledcurves lt %d fill transparent solid 0.18 noborder",
                 (int)line + 1);
        if (!levels)
            plot_series(figure, NULL, style, count, PLOT_COLUMNS(x, all->lower + row, upper));
        snprintf(style, sizeof style, levels ? "yerrorbars lt %d" : "lines lt %d lw 2",
                 (int)line + 1);
        plot_series(figure, lines > 1 ? label : NULL, style, count,
                    levels ? PLOT_COLUMNS(x, all->estimate + row, all->lower + row, upper)
                           : PLOT_COLUMNS(x, all->estimate + row));
    }
    free(x);
}

void cli_draw_curves(const zic_report *report)
{
    const zic_result *table = cli_find_table(report, "curves");
    curves all = {table, cli_numbers(table, "x"), cli_numbers(table, "estimate"),
                  cli_numbers(table, "lower"), cli_numbers(table, "upper")};
    /* A variable's panels share a row, unless every variable has but one. */
    int panels = 0, variables = 0, columns = 1;
    int64_t rows = zic_result_row_count(table);
    for (int64_t first = 0; first < rows; first = run_end(&all, first, 2), variables++) {
        int own = 0;
        for (int64_t row = first, end = run_end(&all, first, 2); row < end;
             row = panel_end(&all, row))
            own++;
        panels += own;
        columns = own > columns ? own : columns;
    }
    if (panels > MOST_PANELS)
        cli_fail("%d panels are too many for one figure; choose one with --variable", panels);
    bool packed = columns == 1;
    plot *figure = packed ? plot_new_grid(panels, PANEL_WIDTH, PANEL_HEIGHT)
                          : plot_new(variables, columns, PANEL_WIDTH, PANEL_HEIGHT);
    cli_caption_terms(figure, zic_report_prediction(report), ZIC_USE_AVERAGES);
    for (int64_t first = 0; first < rows; first = run_end(&all, first, 2)) {
        int own = 0;
        for (int64_t row = first, end = run_end(&all, first, 2); row < end;
             row = panel_end(&all, row), own++) {
            /* The overall mean comes last, and keeps to the last column. */
            for (; !packed && panel_end(&all, row) == end && own < columns - 1; own++)
                plot_panel(figure, NULL, NULL, NULL);
            draw_panel(figure, &all, row, panel_end(&all, row));
        }
    }
    cli_finish_plot(figure, cli_text("plot"));
}
