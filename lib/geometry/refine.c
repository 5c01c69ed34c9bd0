/* Builds a mesh: the data's places and an outer ring, then rounds of Delaunay refinement in which
 * every triangle that is too large or too thin gains a vertex at its circumcentre.
 *
 * The work is done in units of the places' diameter about their centre, so that Qhull's rounding
 * does not depend on the user's units or origin. */
#include "geometry/mesh.h"

enum {
    MOST_ROUNDS = 100
};

/* Outside the hull the longest edge allowed grows by this much for each unit of distance. */
static const double GRADING = 0.8;
/* A circumradius of this many shortest edges is a smallest angle of 21 degrees. */
static const double THIN = 1.4;

/* The default edge divides the diameter by the first times the root of the number of places, which
 * is about their spacing, within bounds that keep a mesh between 300 and 2,000 vertices. */
static const double divisions_per_root = 1.5, fewest_divisions = 15, most_divisions = 40;

/* The default cutoff, in edges, leaves no thin triangles. The default extension, in diameters, is
 * more than a typical range, beyond which the boundary no longer inflates the variance. */
static const double usual_cutoff = 0.4, usual_extension = 0.3;

/* In diameters. Beyond these, triangles differ in size by more than Qhull's rounding allows. */
static const double least_cutoff = 1e-5, most_extension = 100;

/* In outer edges: the steps of the ring, short enough that its triangles need no splitting, and the
 * band inside it that takes no circumcentre, which would make slivers. */
static const double ring_step = 0.75, ring_margin = 0.3;

/* The room that a new vertex needs: a circumcentre nearly its whole radius, which rounding would
 * deny it, and the middle of a side this share of that side. */
static const double centre_clearance = 0.99, middle_clearance = 0.1;

/* A mesh has about so many vertices for each square edge of its hull, for each edge of the hull's
 * perimeter, and in its ring. It gets room for a multiple of those, and for the grading around each
 * place. */
static const double vertices_by_area = 3, vertices_by_perimeter = 8, ring_vertices = 200;
enum {
    ROOM_FOR_FILLING = 3,
    ROOM_FOR_PLACE = 20,
    MOST_FILLING = ZI_MAX_VERTICES / 4
};

typedef struct {
    zi_mesh mesh;
    int64_t capacity;
    zi_mesh_lengths lengths;
    double outer_edge;
    zi_hull hull;
    zi_tree places; /* if the lengths have a reach */
    /* The vertices of each cell, as linked lists of indices plus 1. */
    zi_grid grid;
    int32_t *head, *next;
} builder;

zic_status zi_mesh_lengths_check(zi_mesh_lengths lengths, zic_error **error)
{
    ZI_REQUIRE(lengths.largest_edge >= 0 && lengths.cutoff >= 0 && lengths.extension >= 0 &&
                   isfinite(lengths.largest_edge + lengths.cutoff + lengths.extension),
               "a mesh's largest edge, cutoff and extension must be finite and not negative");
    return ZIC_OK;
}

static zi_mesh_lengths scaled_lengths(zi_mesh_lengths given, double diameter, int64_t count)
{
    double divisions =
        fmin(fmax(divisions_per_root * sqrt((double)count), fewest_divisions), most_divisions);
    double edge = given.largest_edge > 0 ? fmin(given.largest_edge / diameter, 1) : 1 / divisions;
    double cutoff = given.cutoff > 0 ? given.cutoff / diameter : usual_cutoff * edge;
    double extension = given.extension > 0 ? given.extension / diameter : usual_extension;
    return (zi_mesh_lengths){edge, fmax(cutoff, least_cutoff),
                             fmin(fmax(extension, edge / 2), most_extension),
                             given.reach / diameter};
}

/* Adds a vertex unless another lies within `clearance`. */
static void add_if_clear(builder *self, zi_point p, double clearance)
{
    zi_box reach = {{p.x - clearance, p.y - clearance}, {p.x + clearance, p.y + clearance}};
    zi_cell_range range = zi_grid_cells(&self->grid, reach);
    ZI_FOR_CELLS(cell, &self->grid, range)
    {
        for (int32_t v = self->head[cell]; v > 0; v = self->next[v - 1])
            if (zi_distance(self->mesh.vertices[v - 1], p) < clearance)
                return;
    }
    if (self->mesh.vertex_count == self->capacity)
        return;
    int64_t home = zi_grid_cell(&self->grid, p), v = self->mesh.vertex_count++;
    self->mesh.vertices[v] = p;
    self->next[v] = self->head[home];
    self->head[home] = (int32_t)v + 1;
}

static double outward_angle(const zi_hull *hull, int64_t side)
{
    zi_point a = hull->corners[side % hull->count], b = hull->corners[(side + 1) % hull->count];
    return atan2(a.x - b.x, b.y - a.y);
}

/* Even steps along the curve at the extension's distance from the hull, which runs beside each
 * side and then round the corner at its end. */
static void add_ring(builder *self, double perimeter)
{
    const zi_hull *hull = &self->hull;
    double radius = self->lengths.extension, length = perimeter + 2 * M_PI * radius;
    double step = length / ceil(length / (ring_step * self->outer_edge)), along = 0;
    for (int64_t i = 0; i < hull->count; i++) {
        zi_point a = hull->corners[i], b = hull->corners[(i + 1) % hull->count];
        double side = zi_distance(a, b), angle = outward_angle(hull, i);
        double bend = fabs(remainder(outward_angle(hull, i + 1) - angle, 2 * M_PI));
        while (along < side + radius * bend) {
            double share = fmin(along / side, 1), turned = angle + fmax(along - side, 0) / radius;
            zi_point p = {a.x + share * (b.x - a.x) + radius * cos(turned),
                          a.y + share * (b.y - a.y) + radius * sin(turned)};
            add_if_clear(self, p, step / 2);
            along += step;
        }
        along -= side + radius * bend;
    }
}

static zi_point circumcentre(const zi_point c[3])
{
    double bx = c[1].x - c[0].x, by = c[1].y - c[0].y, cx = c[2].x - c[0].x, cy = c[2].y - c[0].y;
    double b2 = bx * bx + by * by, c2 = cx * cx + cy * cy, d = 2 * zi_turn(c[0], c[1], c[2]);
    return (zi_point){c[0].x + (cy * b2 - by * c2) / d, c[0].y + (bx * c2 - cx * b2) / d};
}

/* How far a point lies outside the region of the largest edge. */
static double distance_outside(const builder *self, zi_point p)
{
    if (self->lengths.reach == 0)
        return zi_hull_distance(&self->hull, p);
    int32_t nearest;
    double square = 0;
    zi_tree_nearest(&self->places, &(zi_position){{p.x, p.y}}, INT32_MAX, 1, &nearest, &square);
    return fmax(sqrt(square) - self->lengths.reach, zi_hull_distance(&self->hull, p));
}

static void refine_triangle(builder *self, int64_t triangle)
{
    zi_point c[3], middle = {0};
    zi_mesh_triangle(&self->mesh, triangle, c);
    double longest = 0, shortest = INFINITY;
    for (int k = 0; k < 3; k++) {
        zi_point a = c[k], b = c[(k + 1) % 3];
        double side = zi_distance(a, b);
        if (side > longest) {
            longest = side;
            middle = (zi_point){(a.x + b.x) / 2, (a.y + b.y) / 2};
        }
        shortest = fmin(shortest, side);
    }
    zi_point centroid = {(c[0].x + c[1].x + c[2].x) / 3, (c[0].y + c[1].y + c[2].y) / 3};
    /* No part of a triangle is further from its centroid than 2/3 of its longest side. */
    double outside = fmax(distance_outside(self, centroid) - 2 * longest / 3, 0);
    bool large = longest > fmin(self->lengths.largest_edge + GRADING * outside, self->outer_edge);
    zi_point centre = circumcentre(c);
    double radius = zi_distance(centre, c[0]);
    if (!large && radius < THIN * shortest)
        return;
    /* A circumcircle is empty, so only a vertex of this round can be in the way. */
    if (zi_hull_distance(&self->hull, centre) <
        self->lengths.extension - ring_margin * self->outer_edge)
        add_if_clear(self, centre, centre_clearance * radius);
    else if (large)
        add_if_clear(self, middle, middle_clearance * longest);
}

static zic_status refine(builder *self, zi_team *team, zic_error **error)
{
    for (int round = 0;; round++) {
        int64_t before = self->mesh.vertex_count;
        ZI_CHECK(zi_team_poll(team, error));
        ZI_CHECK(zi_mesh_triangulate(&self->mesh, error));
        for (int64_t t = 0; round < MOST_ROUNDS && t < self->mesh.triangle_count; t++)
            refine_triangle(self, t);
        if (self->mesh.vertex_count == before)
            return zi_mesh_check(&self->mesh, error);
    }
}

zic_status zi_mesh_build(zi_pool *pool, int64_t count, const zi_point *points,
                         zi_mesh_lengths lengths, zi_team *team, zi_mesh *mesh, zic_error **error)
{
    zi_box box = count > 0 ? zi_bounding_box(count, points) : (zi_box){0};
    double diameter = zi_distance(box.low, box.high);
    if (!(diameter > 1 / ZI_LONGEST_LENGTH))
        return ZI_FAIL(error, ZIC_ERROR_DATA, "a mesh needs at least two distinct places");
    zic_status status;
    zi_pool scratch = {0};
    zi_point centre = {(box.low.x + box.high.x) / 2, (box.low.y + box.high.y) / 2};
    zi_point *scaled = ZI_NEW(&scratch, zi_point, count);
    ZI_TRY(ZI_POOL_STATUS(&scratch, error));
    for (int64_t i = 0; i < count; i++)
        scaled[i] =
            (zi_point){(points[i].x - centre.x) / diameter, (points[i].y - centre.y) / diameter};
    count = zi_points_distinct(count, scaled);
    builder self = {.lengths = scaled_lengths(lengths, diameter, count),
                    .hull = zi_convex_hull(&scratch, count, scaled)};
    double edge = self.lengths.largest_edge, extension = self.lengths.extension;
    self.outer_edge = fmin(edge + GRADING * extension / 2, extension);

    double perimeter = 0, area = 0;
    for (int64_t i = 0; i < self.hull.count; i++) {
        zi_point a = self.hull.corners[i], b = self.hull.corners[(i + 1) % self.hull.count];
        perimeter += zi_distance(a, b);
        area += zi_turn((zi_point){0}, a, b) / 2;
    }
    double filling = vertices_by_area * area / (edge * edge) +
                     vertices_by_perimeter * perimeter / edge + ring_vertices;
    if (self.lengths.reach > 0) {
        zi_position *positions = ZI_NEW(&scratch, zi_position, count);
        ZI_TRY(ZI_POOL_STATUS(&scratch, error));
        for (int64_t i = 0; i < count; i++)
            positions[i] = (zi_position){{scaled[i].x, scaled[i].y}};
        self.places = zi_tree_new(&scratch, (int32_t)count, positions, NULL);
        filling = fmin(filling, MOST_FILLING);
    }
    if (filling > MOST_FILLING)
        ZI_TRY(ZI_FAIL(error, ZIC_ERROR_ARGUMENT,
                       "a largest edge of %g needs about %.2g vertices for places %g apart; choose "
                       "a longer one",
                       edge * diameter, filling, diameter));
    self.capacity =
        zi_min(ROOM_FOR_FILLING * (int64_t)filling + ROOM_FOR_PLACE * count, ZI_MAX_VERTICES);
    self.grid = zi_grid_over(zi_bounding_box(count, scaled), (int64_t)filling + count);
    self.head = ZI_NEW(&scratch, int32_t, self.grid.columns * self.grid.rows);
    self.next = ZI_NEW_RAW(&scratch, int32_t, self.capacity);
    self.mesh.vertices = ZI_NEW_RAW(&scratch, zi_point, self.capacity);
    self.mesh.corners = ZI_NEW_RAW(&scratch, int32_t, 6 * self.capacity);
    ZI_TRY(ZI_POOL_STATUS(&scratch, error));

    add_ring(&self, perimeter);
    for (int64_t i = 0; i < count; i++)
        add_if_clear(&self, scaled[i], self.lengths.cutoff);
    ZI_TRY(refine(&self, team, error));
    if (self.mesh.vertex_count == self.capacity)
        ZI_TRY(ZI_FAIL(error, ZIC_ERROR_ARGUMENT,
                       "the mesh needs over %lld vertices; choose a larger cutoff",
                       (long long)self.capacity));
    for (zi_point *v = self.mesh.vertices; v < self.mesh.vertices + self.mesh.vertex_count; v++)
        *v = (zi_point){centre.x + diameter * v->x, centre.y + diameter * v->y};
    *mesh = zi_mesh_copy(pool, &self.mesh);
    status = ZI_POOL_STATUS(pool, error);
out:
    zi_pool_free(&scratch);
    return status;
}
