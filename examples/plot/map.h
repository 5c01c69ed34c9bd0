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

/* A point field's fitted places, and its values on a square grid over them, row after row. */
typedef struct {
    map_places places;
    int64_t columns, rows;
    double *x, *y, *mean, *sd;
} map_raster;

/* `side` is the number of cells along the longer side, and `time` is as for zic_fit_field_at. Free
 * the raster even after a failure. */
zic_status map_raster_init(map_raster *raster, const zic_fit *fit, int64_t field, double time,
                           int64_t side, zic_error **error);
void map_raster_free(map_raster *raster);

/* A panel of one of a raster's arrays. Signed values get colours that diverge from 0. */
void plot_raster(plot *figure, const char *title, const map_raster *raster, const double *values,
                 bool is_signed);

/* A panel of a mesh's edges, and the places. */
void plot_mesh(plot *figure, const char *title, const zic_mesh *mesh, const map_places *places);

/* How the values of plot_cells are coloured. */
enum {
    MAP_POSITIVE,
    MAP_SIGNED,
    MAP_COUNTS /* by the logarithm of 1 more */
};

/* A panel in which each place colours the ground that is nearest to it, which for the centres of
 * areas is close to their outlines. Values at one place are averaged. */
void plot_cells(plot *figure, const char *title, const map_places *places, const double *values,
                int colours);
