/* Panels of observed against expected frequencies. */
#include "plot.h"

#include <math.h>
#include <stdio.h>

enum {
    MOST_COUNTS = 256
};

/* Starts a panel whose x axis holds the counts, and returns how many of them it shows. */
static int64_t start_panel(plot *figure, const char *title, const char *y_label, int64_t count)
{
    int64_t shown = count < MOST_COUNTS ? count : MOST_COUNTS;
    int step = shown <= 14 ? 1 : shown <= 26 ? 2 : shown <= 56 ? 5 : shown <= 110 ? 10 : 25;
    plot_panel(figure, title, "Count", y_label);
    plot_set(figure, "set xrange [-0.7:%g]\nset boxwidth 0.8", (double)shown - 0.3);
    char texts[MOST_COUNTS][16] = {0};
    const char *names[MOST_COUNTS];
    for (int i = 0; i < shown; i++) {
        names[i] = texts[i];
        if (i == count - 1 || (i % step == 0 && i + step < count))
            snprintf(texts[i], sizeof texts[i], "%d%s", i, i == count - 1 ? "+" : "");
    }
    plot_name_ticks(figure, 'x', names, shown);
    return shown;
}

void plot_frequencies(plot *figure, const char *title, int64_t count, const double *observed,
                      int models, const char *const *names, const double *expected)
{
    double x[MOST_COUNTS];
    int64_t shown = start_panel(figure, title, "Frequency", count);
    for (int64_t i = 0; i < shown; i++)
        x[i] = (double)i;
    plot_set(figure, "set yrange [0:*]");
    plot_key_below(figure);
    plot_series(figure, "Observed", "boxes fill solid noborder lc rgb '#D0D4D9'", shown,
                PLOT_COLUMNS(x, observed));
    for (int m = 0; m < models; m++) {
        char style[48];
        snprintf(style, sizeof style, "linespoints lt %d pt %d", m + 1, 4 + m % 10);
        plot_series(figure, names[m], style, shown, PLOT_COLUMNS(x, expected + m * count));
    }
}

static void hang_bars(plot *figure, int64_t count, const double *observed, const double *expected)
{
    double x[MOST_COUNTS], top[MOST_COUNTS], middle[MOST_COUNTS];
    double half_width[MOST_COUNTS], half_height[MOST_COUNTS];
    for (int64_t i = 0; i < count; i++) {
        x[i] = (double)i;
        top[i] = sqrt(expected[i]);
        half_width[i] = 0.4;
        half_height[i] = sqrt(observed[i]) / 2;
        middle[i] = top[i] - half_height[i];
    }
    plot_key_below(figure);
    plot_set(figure, "set arrow from graph 0, first 0 to graph 1, first 0 nohead front");
    plot_set(figure, "set yrange [*:*] noextend\nset offsets 0, 0, graph 0.04, graph 0.04");
    plot_series(figure, "Observed", "boxxyerror fill solid noborder lc rgb '#C3CAD2'", count,
                PLOT_COLUMNS(x, middle, half_width, half_height));
    plot_series(figure, "Expected", count > 60 ? "lines lt 2" : "linespoints lt 2", count,
                PLOT_COLUMNS(x, top));
}

void plot_rootogram(plot *figure, const char *title, int64_t count, const double *observed,
                    const double *expected)
{
    hang_bars(figure, start_panel(figure, title, "Square root of frequency", count), observed,
              expected);
}

void plot_pooled_rootogram(plot *figure, const char *title, const char *what, int64_t count,
                           const double *least, const double *observed, const double *expected)
{
    int64_t shown = count < MOST_COUNTS ? count : MOST_COUNTS;
    char texts[MOST_COUNTS][16] = {0};
    const char *names[MOST_COUNTS];
    for (int64_t i = 0; i < shown; i++) {
        names[i] = texts[i];
        if (i % (shown / 7 + 1) == 0)
            snprintf(texts[i], sizeof texts[i], "%.*g", least[i] == rint(least[i]) ? 6 : 3,
                     isnormal(least[i]) ? least[i] : 0);
    }
    char axis[64];
    snprintf(axis, sizeof axis, "Pooled %s, each bar named by its least", what);
    plot_panel(figure, title, axis, "Square root of frequency");
    plot_set(figure, "set xrange [-0.7:%g]", (double)shown - 0.3);
    plot_name_ticks(figure, 'x', names, shown);
    hang_bars(figure, shown, observed, expected);
}

int64_t plot_count_range(const double *observed, int64_t count)
{
    /* The share is of the positive counts, as the zeros may be nearly all the rows. */
    double positive = 0;
    for (int64_t k = 1; k < count; k++)
        positive += observed[k];
    for (double tail = observed[count - 1]; count > 4 && tail <= positive / 100; count--) {
        tail += observed[count - 2];
        if (tail > positive / 100)
            break;
    }
    return count;
}
