/* Maps, as panels of a figure. As in plot.h, nothing fails before plot_finish. */
#pragma once

#include "plot.h"

#include <stdbool.h>
#include <zicount/zicount.h>

typedef struct {
    int64_t count;
    const double *x, *y;
    bool lonlat; /* a degree of longitude is then drawn at its true length */
} map_places;

/* Polygons, as zic_table_outlines gives them. It borrows the table. */
typedef struct {
    map_places vertices;
    const double *outline, *ring;
} map_outlines;

map_outlines map_outlines_of(const zic_result *vertices, bool lonlat);

/* A point field's fitted places, and its values on a square grid, row after row. */
typedef struct {
    map_places places;
    map_outlines boundary; /* may have no vertices */
    int64_t columns, rows;
    double *x, *y, *mean, *sd;
} map_raster;

/* Copies a table of zic_fit_field_grid, and borrows one of zic_table_outlines as its `boundary`.
 * If that is NULL, the cells far from every place are blanked. Free the raster even after a
 * failure. */
zic_status map_raster_init(map_raster *raster, const zic_fit *fit, int64_t field,
                           const zic_result *grid, const zic_result *boundary, zic_error **error);

/* The boundary's vertices, or else the places. */
const map_places *map_raster_extent(const map_raster *raster);

void map_raster_free(map_raster *raster);

/* A figure of `panels` maps that have the shape of the places' extent. */
plot *map_new_figure(int panels, const map_places *extent);

/* The panels of a raster. Only the second shows the places, which explain its pattern. */
void plot_field_mean(plot *figure, const char *title, const map_raster *raster);
void plot_field_sd(plot *figure, const char *title, const map_raster *raster);

/* A panel of a mesh's edges, and the places. */
void plot_mesh(plot *figure, const char *title, const zic_mesh *mesh, const map_places *places);

/* How values are coloured. */
enum {
    MAP_POSITIVE,
    MAP_SIGNED,
    MAP_COUNTS, /* by the logarithm of 1 more */
    MAP_RATIOS, /* diverging from 1 */
    MAP_PROBABILITIES
};

/* A panel in which each place colours the ground that is nearest to it, which for the centres of
 * areas is close to their outlines. Values at one place are averaged. */
void plot_cells(plot *figure, const char *title, const map_places *places, const double *values,
                int colours);

/* The same for a few distinct places, over all the cells in which a raster has a value. */
void plot_cells_within(plot *figure, const char *title, const map_raster *region,
                       const map_places *places, const double *values, int colours);

/* A panel of `count` outlines, each in the colour of its value. One without a value is grey. */
void plot_choropleth(plot *figure, const char *title, const map_outlines *outlines, int64_t count,
                     const double *values, int colours);

/* What the kinds of map share. `range` is set to that of the colours, on map_scale's scale. */
const double *map_column(const zic_result *table, const char *name);
double map_scale(double value, int colours);
void map_start_panel(plot *figure, const char *title, const map_places *extent);
void map_set_colours(plot *figure, int64_t count, const double *scaled, int colours,
                     double range[2]);
void plot_borders(plot *figure, const map_outlines *outlines);
