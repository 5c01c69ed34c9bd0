/* A point field on a regular grid, over its places or within a boundary. */
#include "geometry/outlines.h"
#include "tabular/result.h"

#include <zicount/field.h>

enum {
    USUAL_CELLS = 100,
    MOST_CELLS = 2000
};

/* The room around what the grid covers, as a share of its longer side. */
static const double margin = 0.04;
/* A degree of longitude counts as no less than this share of one of latitude, even at a pole. */
static const double least_squeeze = 0.1;

typedef struct {
    zi_box box;
    int64_t columns, rows;
} raster;

/* Cells are square on the ground. */
static raster lay_raster(zi_box box, bool lonlat, int64_t cells)
{
    double squeeze = lonlat ? fmax(cos((box.low.y + box.high.y) * M_PI / 360), least_squeeze) : 1;
    double width = (box.high.x - box.low.x) * squeeze, height = box.high.y - box.low.y;
    double gap = fmax(width, height) > 0 ? margin * fmax(width, height) : 1;
    double side = (fmax(width, height) + 2 * gap) / (double)cells;
    return (raster){{{box.low.x - gap / squeeze, box.low.y - gap},
                     {box.high.x + gap / squeeze, box.high.y + gap}},
                    (int64_t)fmax(round((width + 2 * gap) / side), 2),
                    (int64_t)fmax(round((height + 2 * gap) / side), 2)};
}

static double centre(double low, double high, int64_t index, int64_t count)
{
    return low + (high - low) * ((double)index + 0.5) / (double)count;
}

static zic_status find_box_of_places(const zic_fit *fit, int64_t field, zi_pool *pool, zi_box *box,
                                     zic_error **error)
{
    int64_t count = zi_max(zic_fit_field_place_count(fit, field), 0);
    double *x = ZI_NEW(pool, double, count), *y = ZI_NEW(pool, double, count);
    zi_point *places;
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    ZI_CHECK(zic_fit_field_places(fit, field, x, y, count, error));
    ZI_CHECK(zi_points_copy(pool, count, x, y, "place", &places, error));
    *box = zi_bounding_box(count, places);
    return ZIC_OK;
}

/* Blanks `x` in the cells of one row that lie in no outline. A cell is in an outline if that one's
 * edges cross the row an odd number of times to its left. */
static void clip_row(const zi_outline_vertex *vertices, int64_t count, double y, int64_t columns,
                     double *x, bool *odd, bool *inside)
{
    bool crossed = false;
    memset(inside, 0, (size_t)columns * sizeof *inside);
    for (int64_t v = 0; v < count; v++) {
        zi_point a = vertices[v].at, b = vertices[vertices[v].next].at;
        if ((a.y > y) != (b.y > y)) {
            double crossing = a.x + (y - a.y) / (b.y - a.y) * (b.x - a.x);
            for (int64_t k = 0; k < columns; k++)
                odd[k] ^= x[k] > crossing;
            crossed = true;
        }
        if (crossed && (v + 1 == count || vertices[v + 1].row != vertices[v].row)) {
            for (int64_t k = 0; k < columns; k++) {
                inside[k] |= odd[k];
                odd[k] = false;
            }
            crossed = false;
        }
    }
    for (int64_t k = 0; k < columns; k++)
        x[k] = inside[k] ? x[k] : NAN;
}

static zic_status refuse_boundary(zi_box boundary, zi_box places, zic_error **error)
{
    return ZI_FAIL(error, ZIC_ERROR_DATA,
                   "the boundary, from (%g, %g) to (%g, %g), holds no cell near the fitted places, "
                   "from (%g, %g) to (%g, %g); are its coordinates swapped, or in other units?",
                   boundary.low.x, boundary.low.y, boundary.high.x, boundary.high.y, places.low.x,
                   places.low.y, places.high.x, places.high.y);
}

static zic_status fill_grid(const zic_fit *fit, int64_t field, double time,
                            const zic_table *boundary, int64_t cells, zi_pool *pool,
                            zic_result **made, zic_error **error)
{
    zi_box places;
    zi_outline_vertex *vertices = NULL;
    int64_t vertex_count = 0;
    ZI_CHECK(find_box_of_places(fit, field, pool, &places, error));
    if (boundary)
        ZI_CHECK(zi_outline_vertices(boundary, pool, &vertices, &vertex_count, error));
    zi_box box = boundary ? zi_outline_box(vertices, vertex_count) : places;
    raster grid =
        lay_raster(box, zic_fit_field_coordinates(fit, field) == ZIC_COORDINATES_LONLAT, cells);
    int64_t count = grid.columns * grid.rows;
    *made = zi_result_new("", count);
    double *x = zi_result_numbers(*made, "x"), *y = zi_result_numbers(*made, "y");
    double *mean = zi_result_numbers(*made, "field"), *sd = zi_result_numbers(*made, "field_sd");
    double *clipped_x = ZI_NEW(pool, double, count);
    bool *odd = ZI_NEW(pool, bool, grid.columns), *inside = ZI_NEW(pool, bool, grid.columns);
    pool->failed |= *made == NULL || (*made)->pool.failed;
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t k = 0; k < count; k++) {
        clipped_x[k] = x[k] =
            centre(grid.box.low.x, grid.box.high.x, k % grid.columns, grid.columns);
        y[k] = centre(grid.box.low.y, grid.box.high.y, k / grid.columns, grid.rows);
    }
    for (int64_t k = 0; boundary && k < count; k += grid.columns)
        clip_row(vertices, vertex_count, y[k], grid.columns, clipped_x + k, odd, inside);
    ZI_CHECK(zic_fit_field_at(fit, field, clipped_x, y, time, mean, sd, count, error));
    bool any = boundary == NULL;
    for (int64_t k = 0; k < count; k++)
        any |= !isnan(mean[k]);
    return any ? ZIC_OK : refuse_boundary(box, places, error);
}

zic_status zic_fit_field_grid(const zic_fit *fit, int64_t field, double time,
                              const zic_table *boundary, int64_t cells, zic_result **result,
                              zic_error **error)
{
    ZI_REQUIRE_POINTER(result);
    *result = NULL;
    ZI_REQUIRE_POINTER(fit);
    ZI_REQUIRE(cells == 0 || (cells >= 2 && cells <= MOST_CELLS),
               "a grid has from 2 to %d cells along its longer side, not %lld", MOST_CELLS,
               (long long)cells);
    zi_pool pool = {0};
    zic_result *made = NULL;
    zic_status status =
        fill_grid(fit, field, time, boundary, cells ? cells : USUAL_CELLS, &pool, &made, error);
    zi_pool_free(&pool);
    return zi_result_deliver(made, status, result, error);
}
