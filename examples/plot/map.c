#include "map.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    CELLS_SIDE = 300,
    /* In pixels: a map's longer side, and the room for its title, ticks and colour bar. */
    MAP_SIDE = 520,
    FRAME_WIDTH = 170,
    FRAME_HEIGHT = 90,
    NARROWEST_PANEL = 330,
    /* Beyond this many, dots would hide a map. */
    MOST_DOTS = 500
};

/* The room around the places, as a share of their extent. */
static const double raster_margin = 0.04;

typedef struct {
    double left, right, bottom, top;
    double squeeze; /* the length of a unit of x, in units of y */
} frame;

/* The box around the places, widened by a share of its longer side. */
static frame frame_of(const map_places *places, double margin)
{
    frame box = {INFINITY, -INFINITY, INFINITY, -INFINITY, 1};
    for (int64_t i = 0; i < places->count; i++) {
        box.left = fmin(box.left, places->x[i]);
        box.right = fmax(box.right, places->x[i]);
        box.bottom = fmin(box.bottom, places->y[i]);
        box.top = fmax(box.top, places->y[i]);
    }
    if (places->lonlat)
        box.squeeze = fmax(cos((box.bottom + box.top) * M_PI / 360), 0.1);
    double longer = fmax((box.right - box.left) * box.squeeze, box.top - box.bottom);
    if (!(longer > 0 && isfinite(longer)))
        return (frame){-1, 1, -1, 1, 1};
    double gap = margin * longer;
    return (frame){box.left - gap / box.squeeze, box.right + gap / box.squeeze, box.bottom - gap,
                   box.top + gap, box.squeeze};
}

/* A round step that leaves at most five ticks, as a map may be narrow. */
static double tick_step(double width)
{
    double unit = pow(10, floor(log10(width / 5))), needed = width / 5 / unit;
    return unit * (needed <= 2 ? 2 : needed <= 5 ? 5 : 10);
}

static void start_panel(plot *figure, const char *title, frame box)
{
    plot_panel(figure, title, NULL, NULL);
    plot_set(figure,
             "set xrange [%.9g:%.9g]\nset yrange [%.9g:%.9g]\nset size ratio %.6g\nunset key",
             box.left, box.right, box.bottom, box.top,
             (box.top - box.bottom) / ((box.right - box.left) * box.squeeze));
    plot_set(figure, "set tics font ',10'\nset xtics %.9g", tick_step(box.right - box.left));
}

void map_start_panel(plot *figure, const char *title, const map_places *extent)
{
    start_panel(figure, title, frame_of(extent, raster_margin));
}

/* Wide maps are stacked, and tall ones stand side by side. */
plot *map_new_figure(int panels, const map_places *extent)
{
    frame box = frame_of(extent, raster_margin);
    double shape = (box.top - box.bottom) / ((box.right - box.left) * box.squeeze);
    int width = (int)fmax(MAP_SIDE * fmin(1 / shape, 1) + FRAME_WIDTH, NARROWEST_PANEL);
    int height = (int)(MAP_SIDE * fmin(shape, 1)) + FRAME_HEIGHT;
    return shape < 2.0 / 3 ? plot_new(panels, 1, width, height)
                           : plot_new(1, panels, width, height);
}

const map_places *map_raster_extent(const map_raster *raster)
{
    return raster->boundary.vertices.count > 0 ? &raster->boundary.vertices : &raster->places;
}

/* The raster's arrays are allocated as one. */
static bool allocate_cells(map_raster *raster)
{
    int64_t count = raster->columns * raster->rows;
    raster->x = calloc((size_t)count, 4 * sizeof(double));
    if (raster->x == NULL)
        return false;
    raster->y = raster->x + count;
    raster->mean = raster->y + count;
    raster->sd = raster->mean + count;
    return true;
}

static bool lay_grid(map_raster *raster, frame box, int64_t side)
{
    double width = box.right - box.left, height = box.top - box.bottom;
    double cell = fmax(width * box.squeeze, height) / (double)side;
    raster->columns = (int64_t)fmax(round(width * box.squeeze / cell), 2);
    raster->rows = (int64_t)fmax(round(height / cell), 2);
    if (!allocate_cells(raster))
        return false;
    for (int64_t row = 0, k = 0; row < raster->rows; row++)
        for (int64_t column = 0; column < raster->columns; column++, k++) {
            raster->x[k] = box.left + width * ((double)column + 0.5) / (double)raster->columns;
            raster->y[k] = box.bottom + height * ((double)row + 0.5) / (double)raster->rows;
        }
    return true;
}

void map_raster_free(map_raster *raster)
{
    free((void *)raster->places.x);
    free(raster->x);
}

double map_scale(double value, int colours)
{
    return colours == MAP_COUNTS ? log1p(value) : colours == MAP_RATIOS ? log(value) : value;
}

/* Marks round ratios and their inverses, as far as the logarithm `most`. */
static void set_ratio_ticks(plot *figure, double most)
{
    static const double ratios[] = {1.01, 1.02, 1.05, 1.1, 1.25, 1.5, 2, 3, 5, 10, 30, 100, 1000};
    const double least_gap = most / 4;
    double last = 0;
    plot_set(figure, "set cbtics ('1' 0)");
    for (size_t k = 0; k < sizeof ratios / sizeof *ratios; k++)
        if (log(ratios[k]) >= last + least_gap) {
            last = log(ratios[k]);
            plot_set(figure, "set cbtics add ('%g' %.9g, '%.2g' %.9g)", ratios[k], last,
                     1 / ratios[k], -last);
        }
}

void map_set_colours(plot *figure, int64_t count, const double *scaled, int colours,
                     double range[2])
{
    double least = INFINITY, most = 1e-9;
    for (int64_t k = 0; k < count; k++)
        if (isfinite(scaled[k])) {
            least = fmin(least, scaled[k]);
            most = fmax(most, fabs(scaled[k]));
        }
    bool diverges = colours == MAP_SIGNED || colours == MAP_RATIOS;
    range[0] = colours == MAP_PROBABILITIES ? 0 : diverges ? -most : fmin(least, 0.99 * most);
    range[1] = colours == MAP_PROBABILITIES ? 1 : most;
    plot_set(figure, "set cbrange [%.9g:%.9g]", range[0], range[1]);
    /* Most of a map may be near the largest deviation, and borders must show on it. */
    plot_set(figure, "set palette defined (%s)",
             colours == MAP_POSITIVE ? "0 '#FFFFE5', 1 '#FEC44F', 2 '#E0640F'"
             : colours == MAP_COUNTS ? "0 '#FFF3C4', 1 '#FD9B43', 2 '#C7252B', 3 '#4A0A2A'"
                                     : "0 '#2166AC', 1 '#F7F4EC', 2 '#B2182B'");
    if (colours == MAP_COUNTS) {
        plot_set(figure, "set cbtics ('0' 0)\nset for [k = 0:9] cbtics add (gprintf('%%g', 10**k) "
                         "log(1 + 10**k))");
        plot_set(figure,
                 "set for [k = -1:9] cbtics add (gprintf('%%g', 3 * 10.**k) log(1 + 3 * 10.**k))");
    }
    if (colours == MAP_RATIOS)
        set_ratio_ticks(figure, most);
}

static void add_image(plot *figure, const map_raster *raster, const double *values, int colours)
{
    int64_t count = raster->columns * raster->rows;
    map_set_colours(figure, count, values, colours, (double[2]){0});
    plot_series(figure, NULL, "image", count, PLOT_COLUMNS(raster->x, raster->y, values));
}

static void add_places(plot *figure, const map_places *places, const char *style)
{
    if (places->count <= MOST_DOTS)
        plot_series(figure, NULL, style, places->count, PLOT_COLUMNS(places->x, places->y));
}

static void plot_raster(plot *figure, const char *title, const map_raster *raster,
                        const double *values, int colours)
{
    map_start_panel(figure, title, map_raster_extent(raster));
    add_image(figure, raster, values, colours);
    plot_borders(figure, &raster->boundary);
}

void plot_field_mean(plot *figure, const char *title, const map_raster *raster)
{
    plot_raster(figure, title, raster, raster->mean, MAP_SIGNED);
}

void plot_field_sd(plot *figure, const char *title, const map_raster *raster)
{
    plot_raster(figure, title, raster, raster->sd, MAP_POSITIVE);
    add_places(figure, &raster->places, "points pt 7 ps 0.2 lc rgb '#333333'");
}

void plot_mesh(plot *figure, const char *title, const zic_mesh *mesh, const map_places *places)
{
    enum {
        STROKES = 5 /* round a triangle, then a break */
    };
    int64_t vertices = zic_mesh_vertex_count(mesh), triangles = zic_mesh_triangle_count(mesh);
    double *x = calloc((size_t)(vertices + STROKES * triangles), 2 * sizeof(double));
    int32_t *corners = calloc((size_t)triangles, 3 * sizeof *corners);
    if (x && corners) {
        double *y = x + vertices, *path_x = y + vertices, *path_y = path_x + STROKES * triangles;
        zic_mesh_vertices(mesh, x, y, vertices, NULL);
        zic_mesh_triangles(mesh, corners, 3 * triangles, NULL);
        for (int64_t k = 0; k < STROKES * triangles; k++) {
            int32_t vertex = corners[k / STROKES * 3 + k % STROKES % 3];
            path_x[k] = k % STROKES == STROKES - 1 ? NAN : x[vertex];
            path_y[k] = y[vertex];
        }
        start_panel(figure, title, frame_of(&(map_places){vertices, x, y, places->lonlat}, 0.01));
        plot_series(figure, NULL, "lines lw 0.5 lc rgb '#8A929B'", STROKES * triangles,
                    PLOT_COLUMNS(path_x, path_y));
        add_places(figure, places, "points pt 7 ps 0.35 lt 2");
    }
    free(corners);
    free(x);
}

/* `mean` sums the values at the nearest place so far, `sd` counts them and `nearest` is its
 * squared distance. */
static void stamp(map_raster *raster, double *nearest, frame box, double reach,
                  const double place[3])
{
    double cell = (box.top - box.bottom) / (double)raster->rows;
    int64_t span = (int64_t)(reach / cell) + 1,
            home_row = (int64_t)((place[1] - box.bottom) / cell);
    int64_t home_column =
        (int64_t)((place[0] - box.left) / (box.right - box.left) * (double)raster->columns);
    for (int64_t row = home_row - span; row <= home_row + span; row++)
        for (int64_t column = home_column - span; column <= home_column + span; column++) {
            if (row < 0 || row >= raster->rows || column < 0 || column >= raster->columns)
                continue;
            int64_t k = row * raster->columns + column;
            double dx = (raster->x[k] - place[0]) * box.squeeze, dy = raster->y[k] - place[1];
            double distance = dx * dx + dy * dy;
            if (distance > reach * reach || (raster->sd[k] > 0 && distance > nearest[k]))
                continue;
            bool same = distance == nearest[k];
            raster->mean[k] = place[2] + (same ? raster->mean[k] : 0);
            raster->sd[k] = 1 + (same ? raster->sd[k] : 0);
            nearest[k] = distance;
        }
}

/* The distance from a place to the nearest other, at its largest over a sample of the places. */
static double widest_gap(const map_places *places, frame box)
{
    double widest = 0;
    for (int64_t i = 0; i < places->count; i += places->count / 200 + 1) {
        double least = INFINITY;
        for (int64_t j = 0; j < places->count; j++) {
            double dx = (places->x[j] - places->x[i]) * box.squeeze,
                   dy = places->y[j] - places->y[i];
            least = dx * dx + dy * dy > 0 ? fmin(least, dx * dx + dy * dy) : least;
        }
        widest = isfinite(least) ? fmax(widest, least) : widest;
    }
    return sqrt(widest);
}

/* The box that the cells fill. */
static frame frame_of_cells(const map_raster *raster)
{
    int64_t last = raster->columns * raster->rows - 1;
    double dx = (raster->x[1] - raster->x[0]) / 2;
    double dy = (raster->y[raster->columns] - raster->y[0]) / 2;
    return (frame){raster->x[0] - dx, raster->x[last] + dx, raster->y[0] - dy, raster->y[last] + dy,
                   frame_of(&raster->places, 0).squeeze};
}

static bool blank_far_cells(map_raster *raster)
{
    const map_places *places = &raster->places;
    frame box = frame_of_cells(raster);
    int64_t count = raster->columns * raster->rows;
    map_raster near = *raster;
    double *work = calloc((size_t)count, 3 * sizeof *work);
    if (work == NULL)
        return false;
    near.mean = work + count;
    near.sd = near.mean + count;
    double longer = fmax((box.right - box.left) * box.squeeze, box.top - box.bottom);
    double reach = fmax(widest_gap(places, box), raster_margin * longer);
    reach = fmax(reach, (box.top - box.bottom) / (double)raster->rows);
    for (int64_t i = 0; i < places->count; i++)
        stamp(&near, work, box, reach, (double[]){places->x[i], places->y[i], 0});
    for (int64_t k = 0; k < count; k++)
        if (near.sd[k] == 0)
            raster->mean[k] = raster->sd[k] = NAN;
    free(work);
    return true;
}

zic_status map_raster_init(map_raster *raster, const zic_fit *fit, int64_t field,
                           const zic_result *grid, const zic_result *boundary, zic_error **error)
{
    int64_t count = zic_fit_field_place_count(fit, field), cells = zic_result_row_count(grid);
    bool lonlat = zic_fit_field_coordinates(fit, field) == ZIC_COORDINATES_LONLAT;
    double *x = calloc((size_t)count + 1, 2 * sizeof(double));
    *raster = (map_raster){.columns = 1};
    if (x == NULL)
        return ZIC_ERROR_MEMORY;
    raster->places = (map_places){count, x, x + count, lonlat};
    if (boundary)
        raster->boundary = map_outlines_of(boundary, lonlat);
    const double *y = map_column(grid, "y");
    while (raster->columns < cells / 2 && y[raster->columns] == y[0])
        raster->columns++;
    raster->rows = cells / raster->columns;
    if (!allocate_cells(raster))
        return ZIC_ERROR_MEMORY;
    size_t bytes = (size_t)(raster->columns * raster->rows) * sizeof(double);
    memcpy(raster->x, map_column(grid, "x"), bytes);
    memcpy(raster->y, y, bytes);
    memcpy(raster->mean, map_column(grid, "field"), bytes);
    memcpy(raster->sd, map_column(grid, "field_sd"), bytes);
    zic_status status = zic_fit_field_places(fit, field, x, x + count, count, error);
    return status != ZIC_OK || boundary || blank_far_cells(raster) ? status : ZIC_ERROR_MEMORY;
}

void plot_cells(plot *figure, const char *title, const map_places *places, const double *values,
                int colours)
{
    frame box = frame_of(places, raster_margin);
    map_raster raster = {0};
    bool laid = lay_grid(&raster, box, CELLS_SIDE);
    int64_t count = raster.columns * raster.rows;
    double *nearest = calloc((size_t)count, sizeof *nearest);
    if (laid && nearest) {
        double cell = (box.top - box.bottom) / (double)raster.rows;
        double reach = fmin(fmax(0.7 * widest_gap(places, box), 2 * cell), 16 * cell);
        for (int64_t i = 0; i < places->count; i++)
            if (isfinite(places->x[i] + places->y[i] + values[i]))
                stamp(&raster, nearest, box, reach,
                      (double[]){places->x[i], places->y[i], values[i]});
        for (int64_t k = 0; k < count; k++) {
            double mean = raster.sd[k] > 0 ? raster.mean[k] / raster.sd[k] : NAN;
            raster.mean[k] = map_scale(mean, colours);
        }
        start_panel(figure, title, box);
        add_image(figure, &raster, raster.mean, colours);
    }
    free(nearest);
    map_raster_free(&raster);
}

void plot_cells_within(plot *figure, const char *title, const map_raster *region,
                       const map_places *places, const double *values, int colours)
{
    int64_t count = region->columns * region->rows;
    double squeeze = frame_of(places, 0).squeeze, *shown = calloc((size_t)count, sizeof *shown);
    for (int64_t k = 0; shown && k < count; k++) {
        double least = INFINITY;
        shown[k] = NAN;
        for (int64_t i = 0; !isnan(region->mean[k]) && i < places->count; i++) {
            double distance =
                hypot((places->x[i] - region->x[k]) * squeeze, places->y[i] - region->y[k]);
            shown[k] = distance < least ? map_scale(values[i], colours) : shown[k];
            least = fmin(least, distance);
        }
    }
    if (shown)
        plot_raster(figure, title, region, shown, colours);
    free(shown);
}
