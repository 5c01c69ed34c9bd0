/* Figures through gnuplot, for the command and the example programs.
 *
 * Text from users is safe in every `const char *` here except those named `setting` and `style`,
 * which are gnuplot code and must be the program's own. Nothing fails before plot_finish. */
#pragma once

#include <stdint.h>

typedef struct plot plot;

/* Starts a figure with a grid of panels, each `width` by `height` pixels. */
plot *plot_new(int rows, int columns, int width, int height);

/* The same for so many panels, in up to three columns. */
plot *plot_new_grid(int panels, int width, int height);

/* Writes a line, unless it is NULL, above all the panels. It comes before the first. */
void plot_caption(plot *figure, const char *caption);

/* Starts the next panel, with gnuplot's settings reset. Any of the texts may be NULL. */
void plot_panel(plot *figure, const char *title, const char *x_label, const char *y_label);

/* Adds a line of gnuplot to the panel, such as "set yrange [0:%g]". */
__attribute__((format(printf, 2, 3))) void plot_set(plot *figure, const char *setting, ...);

/* Names the positions 0 to count - 1 on axis 'x' or 'y'. An empty name has no tick. */
void plot_name_ticks(plot *figure, char axis, const char *const *names, int64_t count);

/* The same at any positions of the x axis. Names that would overlap are slanted. */
void plot_name_x_ticks(plot *figure, const char *const *names, const double *at, int64_t count);

/* Puts the panel's key under its axis, where no series can cross it. */
void plot_key_below(plot *figure);

/* Adds a series of `count` points to the panel. `columns` ends with NULL, and `style` is what
 * follows gnuplot's "with", such as "lines lt 2" or "yerrorbars". Line types 1 to 8 are colours
 * that the colour-blind can tell apart. A NaN leaves its point out, and a NaN in the first column
 * also breaks a line or ends a polygon. `label` may be NULL, for no entry in the key. */
void plot_series(plot *figure, const char *label, const char *style, int64_t count,
                 const double *const *columns);

#define PLOT_COLUMNS(...) ((const double *const[]){__VA_ARGS__, NULL})

/* A panel of observed frequencies as bars and each model's expected ones as a line, for the counts
 * from 0, of which the last holds all larger ones. Model m's start at expected[m * count]. */
void plot_frequencies(plot *figure, const char *title, int64_t count, const double *observed,
                      int models, const char *const *names, const double *expected);

/* The same for one model as a hanging rootogram: where the model fits, the bars end at 0. */
void plot_rootogram(plot *figure, const char *title, int64_t count, const double *observed,
                    const double *expected);

/* A rootogram of cells that each hold the counts from their `least` to the next cell's. */
void plot_pooled_rootogram(plot *figure, const char *title, const char *what, int64_t count,
                           const double *least, const double *observed, const double *expected);

/* The least `count` for those panels that leaves at most 1% of the positive responses to the last
 * bar, or else all the cells of `observed`. */
int64_t plot_count_range(const double *observed, int64_t count);

/* Draws the figure as SVG, or as PNG or PDF if the path ends so, and frees it. Returns NULL, or a
 * message that says why there is no figure. */
const char *plot_finish(plot *figure, const char *path);
