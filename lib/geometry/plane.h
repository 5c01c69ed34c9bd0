/* Points of the plane: their convex hull, a search grid, and the projection of the globe. */
#pragma once

#include "geometry/nearest.h"

#include <math.h>

typedef struct {
    double x, y;
} zi_point;

typedef struct {
    zi_point low, high;
} zi_box;

static inline double zi_distance(zi_point a, zi_point b)
{
    return sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y));
}

/* Twice the area of the triangle abc, positive if it turns anticlockwise. */
static inline double zi_turn(zi_point a, zi_point b, zi_point c)
{
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

/* Between this and its inverse, a length has an area whose square is finite and not 0. */
#define ZI_LONGEST_LENGTH 1e30

static inline bool zi_point_is_usable(zi_point p)
{
    return fabs(p.x) < ZI_LONGEST_LENGTH && fabs(p.y) < ZI_LONGEST_LENGTH;
}

/* Copies a caller's coordinates, which must be usable. `noun` names one point in the error. */
zic_status zi_points_copy(zi_pool *pool, int64_t count, const double *x, const double *y,
                          const char *noun, zi_point **points, zic_error **error);

zi_box zi_bounding_box(int64_t count, const zi_point *points);

/* Sorts points by x, then y, removes repeats and returns how many are left. */
int64_t zi_points_distinct(int64_t count, zi_point *points);

/* The index of `p` among sorted points, or -1. */
int64_t zi_points_find(int64_t count, const zi_point *sorted, zi_point p);

/* Corners in anticlockwise order; two if the points lie on a line. */
typedef struct {
    int64_t count;
    zi_point *corners;
} zi_hull;

/* The hull of sorted, distinct points. The caller checks the pool. */
zi_hull zi_convex_hull(zi_pool *pool, int64_t count, const zi_point *sorted);

/* 0 within the hull. */
double zi_hull_distance(const zi_hull *hull, zi_point p);

/* Square cells over a box. Places beyond it belong to the nearest cell. */
typedef struct {
    zi_point origin;
    double side;
    int64_t columns, rows;
} zi_grid;

typedef struct {
    int64_t first_column, last_column, first_row, last_row;
} zi_cell_range;

/* About `cells` cells, over a box that is not a single point. */
zi_grid zi_grid_over(zi_box box, int64_t cells);
int64_t zi_grid_cell(const zi_grid *grid, zi_point p);
zi_cell_range zi_grid_cells(const zi_grid *grid, zi_box box);

#define ZI_FOR_CELLS(cell, grid, range)                                                            \
    for (int64_t cell##_row = (range).first_row; cell##_row <= (range).last_row; cell##_row++)     \
        for (int64_t cell = cell##_row * (grid)->columns + (range).first_column;                   \
             (cell) <= cell##_row * (grid)->columns + (range).last_column; (cell)++)

#define ZI_EARTH_RADIUS_KM 6371.0088

/* From the user's coordinates to the plane: the identity, or the azimuthal equidistant projection
 * about `centre`, in kilometres. On a `sphere` points stay in degrees, with their longitudes in the
 * turn that starts at the centre's. */
typedef struct {
    bool lonlat;
    zi_point centre;
    bool sphere;
} zi_projection;

/* Where a projected point lies, in the plane or in kilometres from the middle of the globe. */
zi_position zi_position_of(const zi_projection *projection, zi_point p);

/* The projection about the mean direction of places in degrees. */
zi_projection zi_projection_about(int64_t count, const zi_point *places);

/* NaN for a latitude beyond a pole, or a place more than a quarter of the globe from the centre. */
zi_point zi_project(const zi_projection *projection, zi_point place);
zi_point zi_unproject(const zi_projection *projection, zi_point p);
