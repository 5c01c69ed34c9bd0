/* Collects a gnuplot script in a temporary file, and runs gnuplot on it without a shell. */
#include "plot.h"

#include <ctype.h>
#include <math.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zicount/save.h>

/* A panel's width over this is the characters that fit under it, with room for its margins. */
enum {
    CHARACTER_PIXELS = 10
};

struct plot {
    int rows, columns, width, height, series_count;
    FILE *script;
    FILE *series; /* the panel's plot command so far */
    char *series_text;
    size_t series_size;
    bool started, failed;
};

static const char panel_defaults[] = "reset\n"
                                     "set border 3 lc rgb '#555555'\n"
                                     "set tics nomirror out scale 0.6\n"
                                     "set key top right reverse Left samplen 2 spacing 1.15\n"
                                     "set title font ',13'\n"
                                     "set pointsize 0.7\n";

/* Okabe and Ito's palette. */
static const char *const colours[] = {"#0072B2", "#D55E00", "#009E73", "#CC79A7",
                                      "#E69F00", "#56B4E9", "#000000", "#999999"};

/* Gnuplot runs what stands between backquotes, even in a string, before it decodes escapes. So it
 * is given letters, digits and octal escapes alone. A tick's name is also a format. It copies &#x
 * into SVG as the start of an entity, so there the variable `ampersand` is an entity itself. */
static void write_string(FILE *file, const char *text, bool is_format)
{
    fputc('"', file);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c == '%' && is_format)
            fputs("%%", file);
        else if (c[0] == '&' && c[1] == '#')
            fputs("\".ampersand.\"", file);
        else if (*c < 128 && isalnum(*c))
            fputc(*c, file);
        else
            fprintf(file, "\\0%03o", *c < ' ' ? ' ' : *c);
    }
    fputc('"', file);
}

plot *plot_new(int rows, int columns, int width, int height)
{
    plot *figure = malloc(sizeof *figure);
    FILE *script = figure ? tmpfile() : NULL;
    if (script == NULL) {
        free(figure);
        return NULL;
    }
    *figure = (plot){rows, columns, width, height, .script = script};
    for (int i = 0; i < (int)(sizeof colours / sizeof *colours); i++)
        plot_set(figure, "set linetype %d lc rgb '%s' lw 1.6 pt 7", i + 1, colours[i]);
    plot_set(figure, "set linetype cycle 8");
    return figure;
}

plot *plot_new_grid(int panels, int width, int height)
{
    int columns = panels == 4 ? 2 : panels < 3 ? panels : 3;
    return plot_new((panels + columns - 1) / columns, columns, width, height);
}

void plot_caption(plot *figure, const char *caption)
{
    if (figure == NULL || figure->started)
        return;
    figure->started = true;
    fprintf(figure->script, "set multiplot layout %d,%d", figure->rows, figure->columns);
    if (caption) {
        fputs(" title ", figure->script);
        write_string(figure->script, caption, false);
    }
    fputc('\n', figure->script);
}

static void end_panel(plot *figure)
{
    if (figure->series == NULL)
        return;
    figure->failed |= fclose(figure->series) != 0;
    if (!figure->failed)
        plot_set(figure, "%s", figure->series_size ? figure->series_text : "set multiplot next");
    free(figure->series_text);
    figure->series = NULL;
}

void plot_panel(plot *figure, const char *title, const char *x_label, const char *y_label)
{
    if (figure == NULL)
        return;
    plot_caption(figure, NULL);
    end_panel(figure);
    figure->series = open_memstream(&figure->series_text, &figure->series_size);
    figure->failed |= figure->series == NULL;
    fputs(panel_defaults, figure->script);
    const char *const keys[] = {"title", "xlabel", "ylabel"};
    const char *const texts[] = {title, x_label, y_label};
    for (int k = 0; k < 3; k++)
        if (texts[k]) {
            fprintf(figure->script, "set %s ", keys[k]);
            write_string(figure->script, texts[k], false);
            fputc('\n', figure->script);
        }
}

void plot_set(plot *figure, const char *setting, ...)
{
    if (figure == NULL)
        return;
    va_list arguments;
    va_start(arguments, setting);
    vfprintf(figure->script, setting, arguments);
    va_end(arguments);
    fputc('\n', figure->script);
}

void plot_key_below(plot *figure)
{
    plot_set(figure, "set key bmargin center horizontal reverse Left samplen 1.5 height 0.6");
}

/* The most characters in any of the names. */
static int widest(const char *const *names, int64_t count)
{
    int most = 0;
    for (int64_t k = 0; k < count; k++) {
        int width = 0;
        for (const char *c = names[k]; *c; c++)
            width += (*c & 0xC0) != 0x80;
        most = width > most ? width : most;
    }
    return most;
}

/* `at` is NULL for the positions from 0. */
static void place_ticks(plot *figure, char axis, const char *const *names, const double *at,
                        int64_t count)
{
    if (figure == NULL)
        return;
    fprintf(figure->script, "set %ctics (", axis);
    for (int64_t i = 0, written = 0; i < count; i++)
        if (names[i][0] != '\0') {
            fputs(written++ ? ", " : "", figure->script);
            write_string(figure->script, names[i], true);
            fprintf(figure->script, " %.15g", at ? at[i] : (double)i);
        }
    fputs(")\n", figure->script);
}

void plot_name_ticks(plot *figure, char axis, const char *const *names, int64_t count)
{
    place_ticks(figure, axis, names, NULL, count);
}

void plot_name_x_ticks(plot *figure, const char *const *names, const double *at, int64_t count)
{
    place_ticks(figure, 'x', names, at, count);
    if (figure && (widest(names, count) + 1) * count > figure->width / CHARACTER_PIXELS)
        plot_set(figure, "set xtics rotate by 45 right");
}

void plot_series(plot *figure, const char *label, const char *style, int64_t count,
                 const double *const *columns)
{
    if (figure == NULL || figure->series == NULL)
        return;
    int number = figure->series_count++;
    fprintf(figure->script, "$series%d << END\n", number);
    for (int64_t i = 0; i < count; i++) {
        for (int k = 0; columns[k] && !isnan(columns[0][i]); k++)
            fprintf(figure->script, "%.9g ", isfinite(columns[k][i]) ? columns[k][i] : NAN);
        fputc('\n', figure->script);
    }
    fputs("END\n", figure->script);
    fprintf(figure->series, "%s $series%d using 1", ftell(figure->series) ? "," : "plot", number);
    for (int k = 1; columns[k]; k++)
        fprintf(figure->series, ":%d", k + 1);
    fprintf(figure->series, " with %s title ", style);
    write_string(figure->series, label ? label : "", false);
}

static void choose_terminal(const plot *figure, const char *path, char *command, size_t size)
{
    const char *dot = strrchr(path, '.');
    int width = figure->columns * figure->width, height = figure->rows * figure->height;
    bool pdf = dot && strcasecmp(dot, ".pdf") == 0, png = dot && strcasecmp(dot, ".png") == 0;
    double unit = pdf ? 1.0 / 72 : 1;
    snprintf(command, size,
             "ampersand = '%s'; set encoding utf8; set terminal %s size %g,%g noenhanced font "
             "'sans-serif,%d' "
             "background 'white'",
             pdf || png ? "&" : "&#x26;",
             pdf   ? "pdfcairo"
             : png ? "pngcairo"
                   : "svg",
             width * unit, height * unit, png ? 9 : 12);
}

/* Returns NULL or a message. The figure goes to `output`, so gnuplot never sees a path. */
static const char *run_gnuplot(const plot *figure, const char *path, FILE *output)
{
    char terminal[200];
    choose_terminal(figure, path, terminal, sizeof terminal);
    char *arguments[] = {"gnuplot", "--default-settings", "-e", terminal, "/dev/stdin", NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(figure->script), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
    pid_t child;
    int status = 0, refused = posix_spawnp(&child, "gnuplot", &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (refused)
        return "gnuplot is not installed, or not on PATH";
    return waitpid(child, &status, 0) == child && status == 0 ? NULL : "gnuplot failed";
}

static const char *copy_to_path(FILE *source, const char *path)
{
    static char message[256];
    long size = fseek(source, 0, SEEK_END) == 0 ? ftell(source) : -1;
    char *bytes = size < 0 ? NULL : malloc((size_t)size + 1);
    zic_error *error = NULL;
    bool loaded = bytes && pread(fileno(source), bytes, (size_t)size, 0) == size;
    bool written = loaded && zic_write_file(path, bytes, size, &error) == ZIC_OK;
    snprintf(message, sizeof message, "%s",
             error ? zic_error_message(error) : "cannot read a temporary file");
    zic_error_free(error);
    free(bytes);
    return written ? NULL : message;
}

const char *plot_finish(plot *figure, const char *path)
{
    const char *fault = "cannot write a temporary file";
    if (figure == NULL)
        return fault;
    end_panel(figure);
    plot_set(figure, "unset multiplot");
    FILE *drawn = tmpfile();
    if (drawn && !figure->failed && fseek(figure->script, 0, SEEK_SET) == 0) {
        fault = run_gnuplot(figure, path, drawn);
        fault = fault ? fault : copy_to_path(drawn, path);
    }
    if (drawn)
        fclose(drawn);
    fclose(figure->script);
    free(figure);
    return fault;
}
