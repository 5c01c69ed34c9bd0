/* Polygons in maps: as borders, and filled. */
#include "map.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SHADES = 64
};

const double *map_column(const zic_result *table, const char *name)
{
    return zic_result_numbers(table, zic_result_find(table, name));
}

map_outlines map_outlines_of(const zic_result *vertices, bool lonlat)
{
    return (map_outlines){{zic_result_row_count(vertices), map_column(vertices, "x"),
                           map_column(vertices, "y"), lonlat},
                          map_column(vertices, "outline"),
                          map_column(vertices, "ring")};
}

static bool ends_ring(const map_outlines *outlines, int64_t v)
{
    return v + 1 == outlines->vertices.count || outlines->ring[v + 1] != outlines->ring[v];
}

/* Draws the outlines of one shade, or with no `shades` all of them. For a fill, each ring returns
 * to its outline's first vertex, so that an outline is one path and its holes stay empty. */
static void add_paths(plot *figure, const map_outlines *outlines, const int *shades, int shade,
                      const char *style)
{
    const map_places *all = &outlines->vertices;
    double *x = calloc((size_t)all->count + 1, 6 * sizeof(double)), *y = x + 3 * all->count;
    int64_t count = 0;
    for (int64_t v = 0, first = 0; x && v < all->count; v++) {
        first = outlines->outline[v] == outlines->outline[first] ? first : v;
        if (shades && shades[(int64_t)outlines->outline[v] - 1] != shade)
            continue;
        x[count] = all->x[v];
        y[count++] = all->y[v];
        if (shades && ends_ring(outlines, v)) {
            x[count] = all->x[first];
            y[count++] = all->y[first];
        }
        if (shades ? v + 1 == all->count || outlines->outline[v + 1] != outlines->outline[v]
                   : ends_ring(outlines, v))
            x[count++] = NAN;
    }
    if (count > 0)
        plot_series(figure, NULL, style, count, PLOT_COLUMNS(x, y));
    free(x);
}

void plot_borders(plot *figure, const map_outlines *outlines)
{
    add_paths(figure, outlines, NULL, 0, "lines lw 0.6 lc rgb '#444444'");
}

void plot_choropleth(plot *figure, const char *title, const map_outlines *outlines, int64_t count,
                     const double *values, int colours)
{
    int *shades = calloc((size_t)count + 1, sizeof *shades);
    double *scaled = calloc((size_t)count + 1, sizeof *scaled), range[2];
    if (shades && scaled) {
        for (int64_t k = 0; k < count; k++)
            scaled[k] = map_scale(values[k], colours);
        map_start_panel(figure, title, &outlines->vertices);
        /* The outlines say where the areas are better than axes would. */
        plot_set(figure, "unset xtics\nunset ytics\nset border 0");
        map_set_colours(figure, count, scaled, colours, range);
        for (int64_t k = 0; k < count; k++)
            shades[k] = isfinite(scaled[k])
                            ? (int)lround((scaled[k] - range[0]) / (range[1] - range[0]) * SHADES)
                            : -1;
        add_paths(figure, outlines, shades, -1,
                  "filledcurves closed fs solid noborder fc rgb '#D9D9D9'");
        for (int shade = 0; shade <= SHADES; shade++) {
            char style[100];
            snprintf(style, sizeof style,
                     "filledcurves closed fs solid noborder fc palette cb %.9g",
                     range[0] + (range[1] - range[0]) * shade / SHADES);
            add_paths(figure, outlines, shades, shade, style);
        }
        plot_borders(figure, outlines);
    }
    free(scaled);
    free(shades);
}
