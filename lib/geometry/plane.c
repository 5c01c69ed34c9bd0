#include "geometry/plane.h"

#include <stdlib.h>

static const double DEGREE = M_PI / 180;

zic_status zi_points_copy(zi_pool *pool, int64_t count, const double *x, const double *y,
                          const char *noun, zi_point **points, zic_error **error)
{
    ZI_REQUIRE(x != NULL && y != NULL, "`x` or `y` is NULL");
    *points = ZI_NEW(pool, zi_point, count);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t i = 0; i < count; i++) {
        (*points)[i] = (zi_point){x[i], y[i]};
        if (!zi_point_is_usable((*points)[i]))
            return ZI_FAIL(error, ZIC_ERROR_DATA, "%s %lld has a missing or huge coordinate", noun,
                           (long long)i + 1);
    }
    return ZIC_OK;
}

zi_box zi_bounding_box(int64_t count, const zi_point *points)
{
    zi_box box = {points[0], points[0]};
    for (int64_t i = 1; i < count; i++) {
        box.low = (zi_point){fmin(box.low.x, points[i].x), fmin(box.low.y, points[i].y)};
        box.high = (zi_point){fmax(box.high.x, points[i].x), fmax(box.high.y, points[i].y)};
    }
    return box;
}

static int compare_points(const void *left, const void *right)
{
    const zi_point *a = left, *b = right;
    return a->x != b->x ? (a->x > b->x) - (a->x < b->x) : (a->y > b->y) - (a->y < b->y);
}

int64_t zi_points_distinct(int64_t count, zi_point *points)
{
    qsort(points, (size_t)count, sizeof *points, compare_points);
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++)
        if (kept == 0 || compare_points(&points[kept - 1], &points[i]) != 0)
            points[kept++] = points[i];
    return kept;
}

int64_t zi_points_find(int64_t count, const zi_point *sorted, zi_point p)
{
    const zi_point *found = bsearch(&p, sorted, (size_t)count, sizeof p, compare_points);
    return found ? found - sorted : -1;
}

/* Andrew's monotone chain: the lower side from left to right, then the upper side back. */
zi_hull zi_convex_hull(zi_pool *pool, int64_t count, const zi_point *sorted)
{
    zi_point *chain = ZI_NEW(pool, zi_point, 2 * count);
    if (chain == NULL)
        return (zi_hull){0};
    int64_t length = 0;
    for (int64_t step = 0, fixed = 1; step < 2 * count - 1; step++) {
        zi_point next = sorted[step < count ? step : 2 * count - 2 - step];
        if (step == count)
            fixed = length;
        while (length > fixed && zi_turn(chain[length - 2], chain[length - 1], next) <= 0)
            length--;
        chain[length++] = next;
    }
    return (zi_hull){zi_max(length - 1, 1), chain};
}

static double segment_distance(zi_point a, zi_point b, zi_point p)
{
    double dx = b.x - a.x, dy = b.y - a.y;
    double along = ((p.x - a.x) * dx + (p.y - a.y) * dy) / (dx * dx + dy * dy);
    along = along > 1 ? 1 : along > 0 ? along : 0;
    return zi_distance(p, (zi_point){a.x + along * dx, a.y + along * dy});
}

double zi_hull_distance(const zi_hull *hull, zi_point p)
{
    double nearest = INFINITY;
    for (int64_t i = 0; i < hull->count; i++) {
        zi_point a = hull->corners[i], b = hull->corners[i + 1 < hull->count ? i + 1 : 0];
        if (hull->count < 3 || zi_turn(a, b, p) < 0)
            nearest = fmin(nearest, segment_distance(a, b, p));
    }
    return isinf(nearest) ? 0 : nearest;
}

zi_grid zi_grid_over(zi_box box, int64_t cells)
{
    double width = box.high.x - box.low.x, height = box.high.y - box.low.y;
    double side = fmax(sqrt(width * height / (double)cells), fmax(width, height) / (double)cells);
    return (zi_grid){box.low, side, (int64_t)(width / side) + 1, (int64_t)(height / side) + 1};
}

static int64_t cell_along(double offset, double side, int64_t count)
{
    double index = offset / side;
    return index >= (double)count ? count - 1 : index > 0 ? (int64_t)index : 0;
}

zi_cell_range zi_grid_cells(const zi_grid *grid, zi_box box)
{
    return (zi_cell_range){cell_along(box.low.x - grid->origin.x, grid->side, grid->columns),
                           cell_along(box.high.x - grid->origin.x, grid->side, grid->columns),
                           cell_along(box.low.y - grid->origin.y, grid->side, grid->rows),
                           cell_along(box.high.y - grid->origin.y, grid->side, grid->rows)};
}

int64_t zi_grid_cell(const zi_grid *grid, zi_point p)
{
    zi_cell_range range = zi_grid_cells(grid, (zi_box){p, p});
    return range.first_row * grid->columns + range.first_column;
}

zi_projection zi_projection_about(int64_t count, const zi_point *places)
{
    double x = 0, y = 0, z = 0;
    for (int64_t i = 0; i < count; i++) {
        x += cos(places[i].y * DEGREE) * cos(places[i].x * DEGREE);
        y += cos(places[i].y * DEGREE) * sin(places[i].x * DEGREE);
        z += sin(places[i].y * DEGREE);
    }
    return (zi_projection){true, {atan2(y, x) / DEGREE, atan2(z, hypot(x, y)) / DEGREE}};
}

zi_position zi_position_of(const zi_projection *projection, zi_point p)
{
    if (!projection->sphere)
        return (zi_position){{p.x, p.y}};
    double parallel = ZI_EARTH_RADIUS_KM * cos(p.y * DEGREE);
    return (zi_position){{parallel * cos(p.x * DEGREE), parallel * sin(p.x * DEGREE),
                          ZI_EARTH_RADIUS_KM * sin(p.y * DEGREE)}};
}

zi_point zi_project(const zi_projection *projection, zi_point place)
{
    if (!projection->lonlat)
        return place;
    if (!(fabs(place.y) <= 90 && fabs(place.x) <= 360))
        return (zi_point){NAN, NAN};
    if (projection->sphere)
        return (zi_point){place.x - 360 * floor((place.x - projection->centre.x) / 360), place.y};
    double lon = (place.x - projection->centre.x) * DEGREE, lat = place.y * DEGREE;
    double lat0 = projection->centre.y * DEGREE;
    double east = cos(lat) * sin(lon);
    double north = cos(lat0) * sin(lat) - sin(lat0) * cos(lat) * cos(lon);
    double up = sin(lat0) * sin(lat) + cos(lat0) * cos(lat) * cos(lon);
    if (up < 0)
        return (zi_point){NAN, NAN};
    double across = hypot(east, north);
    double scale = across > 0 ? ZI_EARTH_RADIUS_KM * atan2(across, up) / across : 0;
    return (zi_point){scale * east, scale * north};
}

zi_point zi_unproject(const zi_projection *projection, zi_point p)
{
    if (!projection->lonlat || projection->sphere)
        return p;
    double length = hypot(p.x, p.y), angle = length / ZI_EARTH_RADIUS_KM;
    double scale = length > 0 ? sin(angle) / length : 0, lat0 = projection->centre.y * DEGREE;
    double east = scale * p.x, north = scale * p.y, up = cos(angle);
    double z = sin(lat0) * up + cos(lat0) * north, forward = cos(lat0) * up - sin(lat0) * north;
    return (zi_point){projection->centre.x + atan2(east, forward) / DEGREE,
                      atan2(z, hypot(east, forward)) / DEGREE};
}
