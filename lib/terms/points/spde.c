/* matern(x, y): a Matern field of smoothness 1, as the finite-element solution of
 * (kappa^2 - Laplacian) u = white noise on a mesh (Lindgren, Rue and Lindstrom 2011).
 *
 * With the lumped mass C and the stiffness G of the piecewise linear basis,
 *
 *     Q = (kappa^2 C + 2 G + G C^-1 G / kappa^2) / (4 pi sd^2),
 *     log det Q = 2 log det(kappa^2 I + C^-1/2 G C^-1/2) + log det C - n log(4 pi sd^2 kappa^2).
 *
 * Areas are in units of the squared diameter of the places. */
#include "geometry/saved.h"
#include "linalg/adjacency.h"
#include "terms/pencil.h"
#include "terms/points/places.h"

/* A mesh that the library sizes has edges of at most the first share of the range, and aims at the
 * second. They stay so within one range of the places. */
static const double longest_edge_in_ranges = 0.4, aimed_edge_in_ranges = 0.3;

/* Its first and its finest edge, as shares of the diameter. */
static const double first_edge = 1.0 / 16, finest_edge = 1.0 / 250;

/* A mesh this much finer than the last is the most that one refinement asks for, as a range that
 * was estimated on a coarse mesh is unreliable. */
static const double most_refinement = 3;

/* Below this standard deviation a field has vanished, and its range means nothing. */
static const double least_refined_sd = 0.02;

/* A range under this many edges distorts the field visibly. */
static const double shortest_range_in_edges = 1.5;

typedef struct {
    zi_places places;
    double edge;        /* the largest, if the library sized the mesh; otherwise 0 */
    bool adds_variance; /* new places get what linear interpolation loses; not on a user's mesh */
    zi_mesh mesh;
    zi_mesh_index index;
    zi_pattern edges;
    double *mass, log_det_mass;
    double *stiffness, *squared; /* G and G C^-1 G, on the term's pattern */
    zi_pencil pencil;
} spde;

/* Sets the edges and C, and G on the edges. A triangle adds e_i . e_j / (4 area) to G_ij, where e_i
 * is the side opposite corner i. */
static zic_status assemble(spde *self, zi_pool *pool, zi_pool *scratch, double **stiffness,
                           zic_error **error)
{
    const zi_mesh *mesh = &self->mesh;
    int64_t sides = 3 * mesh->triangle_count;
    int32_t *next = ZI_NEW(scratch, int32_t, sides), *entry = ZI_NEW(scratch, int32_t, sides);
    ZI_CHECK(ZI_POOL_STATUS(scratch, error));
    for (int64_t s = 0; s < sides; s++)
        next[s] = mesh->corners[s - s % 3 + (s + 1) % 3];
    ZI_CHECK(zi_pattern_from_pairs(&self->edges, pool, mesh->vertex_count, sides, mesh->corners,
                                   next, entry, error));
    double *g = *stiffness = ZI_NEW(pool, double, zi_pattern_entries(&self->edges));
    self->mass = ZI_NEW(pool, double, mesh->vertex_count);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t t = 0; t < mesh->triangle_count; t++) {
        zi_point c[3], e[3];
        zi_mesh_triangle(mesh, t, c);
        double area = fabs(zi_turn(c[0], c[1], c[2])) / 2;
        for (int i = 0; i < 3; i++)
            e[i] = (zi_point){c[(i + 2) % 3].x - c[(i + 1) % 3].x,
                              c[(i + 2) % 3].y - c[(i + 1) % 3].y};
        for (int i = 0; i < 3; i++) {
            int32_t vertex = mesh->corners[3 * t + i];
            zi_point a = e[i], b = e[(i + 1) % 3];
            self->mass[vertex] += area / (3 * self->places.diameter * self->places.diameter);
            g[self->edges.start[vertex]] += (a.x * a.x + a.y * a.y) / (4 * area);
            g[entry[3 * t + i]] += (a.x * b.x + a.y * b.y) / (4 * area);
        }
    }
    return ZIC_OK;
}

/* G C^-1 G is the sum over vertices k of g_k g_k' / C_k, for the columns g_k of G. */
static zic_status square(spde *self, zi_term *term, zi_pool *pool, zi_pool *scratch,
                         const double *g, zic_error **error)
{
    const zi_pattern *edges = &self->edges;
    zi_adjacency around = zi_adjacency_of(scratch, edges);
    ZI_CHECK(ZI_POOL_STATUS(scratch, error));
    int64_t pairs = 0, p = 0;
    for (int32_t k = 0; k < edges->size; k++) {
        int64_t count = around.start[k + 1] - around.start[k];
        pairs += count * (count + 1) / 2;
    }
    int32_t *first = ZI_NEW(scratch, int32_t, pairs), *second = ZI_NEW(scratch, int32_t, pairs);
    int32_t *entry = ZI_NEW(scratch, int32_t, pairs);
    double *product = ZI_NEW(scratch, double, pairs);
    ZI_CHECK(ZI_POOL_STATUS(scratch, error));
    for (int32_t k = 0; k < edges->size; k++)
        for (int64_t a = around.start[k]; a < around.start[k + 1]; a++)
            for (int64_t b = a; b < around.start[k + 1]; b++, p++) {
                first[p] = around.other[a];
                second[p] = around.other[b];
                product[p] = g[around.entry[a]] * g[around.entry[b]] / self->mass[k];
            }
    ZI_CHECK(zi_pattern_from_pairs(&term->pattern, pool, edges->size, pairs, first, second, entry,
                                   error));
    self->squared = ZI_NEW(pool, double, zi_pattern_entries(&term->pattern));
    self->stiffness = ZI_NEW(pool, double, zi_pattern_entries(&term->pattern));
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (p = 0; p < pairs; p++)
        self->squared[entry[p]] += product[p];
    for (int32_t j = 0; j < edges->size; j++)
        for (int32_t k = edges->start[j]; k < edges->start[j + 1]; k++)
            self->stiffness[zi_pattern_find(&term->pattern, edges->row[k], j)] = g[k];
    return ZIC_OK;
}

static zic_status build(spde *self, zi_term *term, zi_pool *pool, zic_error **error)
{
    zic_status status;
    zi_pool scratch = {0};
    const zi_pattern *edges = &self->edges;
    double *g;
    term->data = self;
    ZI_TRY(zi_mesh_check(&self->mesh, error));
    self->index = zi_mesh_index_new(pool, &self->mesh);
    ZI_TRY(assemble(self, pool, &scratch, &g, error));
    ZI_TRY(square(self, term, pool, &scratch, g, error));
    for (int32_t j = 0; j < edges->size; j++) {
        self->log_det_mass += log(self->mass[j]);
        for (int32_t k = edges->start[j]; k < edges->start[j + 1]; k++)
            g[k] /= sqrt(self->mass[j] * self->mass[edges->row[k]]);
    }
    ZI_TRY(zi_pencil_init(&self->pencil, pool, edges, g, error));
out:
    zi_pool_free(&scratch);
    return status;
}

static zic_status build_mesh(spde *self, zi_term *term, zi_pool *pool, zi_mesh_lengths lengths,
                             const zi_latent_statement *statement, zic_error **error)
{
    const zi_places *places = &self->places;
    if (lengths.largest_edge == 0) {
        term->refinable = true;
        self->edge = lengths.largest_edge =
            statement->resolution > 0 ? statement->resolution : first_edge * places->diameter;
        lengths.reach = self->edge / aimed_edge_in_ranges;
    }
    self->adds_variance = true;
    return zi_mesh_build(pool, places->count, places->at, lengths, statement->team, &self->mesh,
                         error);
}

static zic_status create(zi_term *term, zi_pool *pool, const zi_places *places,
                         const zi_point_options *options, const zi_latent_statement *statement,
                         const zic_design *design, zic_error **error)
{
    const zi_geometry *geometry = &options->geometry;
    spde *self = ZI_NEW(pool, spde, 1);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    self->places = *places;
    if (geometry->mesh.vertex_count > 0) {
        self->mesh = zi_mesh_copy(pool, &geometry->mesh);
        ZI_CHECK(ZI_POOL_STATUS(pool, error));
        ZI_CHECK(zi_places_project(places, self->mesh.vertex_count, self->mesh.vertices,
                                   "the mesh's vertex", error));
    } else {
        ZI_CHECK(build_mesh(self, term, pool, geometry->lengths, statement, error));
    }
    return build(self, term, pool, error);
}

static double refine(const zi_term *term, const double *hyper, double size, double *information)
{
    const spde *self = term->data;
    double range = exp(hyper[1]), finest = finest_edge * self->places.diameter;
    if (self->edge <= fmax(longest_edge_in_ranges * range, finest) ||
        !(size * exp(hyper[0]) > least_refined_sd))
        return 0;
    return fmax(fmax(aimed_edge_in_ranges * range, self->edge / most_refinement), finest);
}

static json_t *save(const zi_term *term)
{
    const zi_mesh *mesh = zi_term_mesh(term);
    json_t *saved = zi_places_save(term);
    zi_json_set(&saved, "adds_variance", json_boolean(((const spde *)term->data)->adds_variance));
    zi_json_set(&saved, "vertices", zi_json_points(mesh->vertices, mesh->vertex_count));
    zi_json_set(&saved, "corners", zi_json_indices(mesh->corners, 3 * mesh->triangle_count));
    return saved;
}

static zic_status load(zi_term *term, zi_pool *pool, const zi_places *places, const json_t *saved,
                       zic_error **error)
{
    spde *self = ZI_NEW(pool, spde, 1);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    self->places = *places;
    self->adds_variance = json_is_true(json_object_get(saved, "adds_variance"));
    zi_json_reader reader = {pool, error};
    zi_mesh *mesh = &self->mesh;
    int64_t corners;
    mesh->vertices = zi_json_read_points(&reader, saved, "vertices", &mesh->vertex_count);
    mesh->corners = zi_json_read_indices(&reader, saved, "corners", mesh->vertex_count, &corners);
    mesh->triangle_count = corners / 3;
    if (!zi_json_expect(&reader, corners >= 3 && corners <= 6 * mesh->vertex_count, "corners"))
        return reader.status;
    return build(self, term, pool, error);
}

static zic_status new_work(const zi_term *term, zi_pool *pool, void **work, zic_error **error)
{
    return zi_pencil_new_work(&((const spde *)term->data)->pencil, pool, work, error);
}

static zic_status precision(const zi_term *term, const double *hyper, bool slopes, zi_precision *q,
                            zic_error **error)
{
    if (zi_field_rejects(term, hyper, q))
        return ZIC_OK;
    const spde *self = term->data;
    int64_t n = term->pattern.size, entries = zi_pattern_entries(&term->pattern);
    double range = exp(hyper[1]) / self->places.diameter, kappa2 = 8 / (range * range);
    double unit = 1 / (4 * M_PI), outer = unit / kappa2, log_det, slope = 0;
    ZI_CHECK(
        zi_pencil_log_det(&self->pencil, q->work, kappa2, &log_det, slopes ? &slope : NULL, error));
    q->log_det = 2 * log_det + self->log_det_mass + (double)n * log(outer);
    q->log_det_slopes[1] = 2 * (double)n - 4 * slope;
    for (int64_t e = 0; e < entries; e++) {
        q->values[e] = 2 * unit * self->stiffness[e] + outer * self->squared[e];
        q->slopes[entries + e] = 2 * outer * self->squared[e];
    }
    for (int64_t j = 0; j < n; j++) {
        q->values[term->pattern.start[j]] += unit * kappa2 * self->mass[j];
        q->slopes[entries + term->pattern.start[j]] -= 2 * unit * kappa2 * self->mass[j];
    }
    zi_field_scale(term, hyper, slopes, entries, n, q);
    return ZIC_OK;
}

/* The variance by which a Matern field at p differs from its interpolation between three corners.
 */
static double lost_variance(const zi_correlation *correlation, const zi_position *p,
                            const zi_position corner[3], const double weight[3])
{
    double variance = 1;
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3;
        variance +=
            weight[i] * (weight[i] - 2 * zi_correlation_value(correlation, p, &corner[i]) +
                         2 * weight[j] * zi_correlation_value(correlation, &corner[i], &corner[j]));
    }
    return variance;
}

/* Where the range is far below the edges, vertices are independent with the variance
 * 4 pi sd^2 / (kappa^2 C), and sd itself grows without meaning. This is that share of sd^2, or 1.
 */
static double share_of_variance(const spde *self, double kappa, const int32_t corner[3])
{
    double mass = (self->mass[corner[0]] + self->mass[corner[1]] + self->mass[corner[2]]) / 3;
    return fmin(4 * M_PI / (mass * pow(kappa * self->places.diameter, 2)), 1);
}

/* A fitted place is the interpolation, as the likelihood had it so. */
static zic_status add_lost_variance(const spde *self, const double *hyper, bool all_new,
                                    const zi_point *at, zi_sites *sites, zi_pool *pool,
                                    zic_error **error)
{
    const zi_places *places = &self->places;
    zi_correlation correlation = zi_places_correlation(places, hyper);
    const zi_position *positions = zi_places_positions(places, sites->count, at, pool);
    double *reach = ZI_NEW(pool, double, sites->count);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t s = 0; self->adds_variance && s < sites->count; s++) {
        if (zi_points_find(places->count, places->at, at[s]) >= 0)
            continue;
        zi_position corner[3];
        for (int j = 0; j < 3; j++) {
            corner[j] =
                zi_position_of(&places->projection, self->mesh.vertices[sites->index[3 * s + j]]);
            reach[s] = fmax(reach[s], sqrt(zi_squared_gap(&corner[j], &positions[s])));
        }
        sites->variance[s] =
            exp(2 * hyper[0]) * share_of_variance(self, correlation.kappa, sites->index + 3 * s) *
            lost_variance(&correlation, &positions[s], corner, sites->weight + 3 * s);
    }
    return zi_places_share_unseen(places, hyper, positions, all_new ? NULL : reach, NULL, sites,
                                  pool, error);
}

static zic_status map_rows(const zi_term *term, const zi_latent_statement *statement,
                           const zic_design *design, const double *hyper, bool all_new,
                           zi_pool *pool, zi_map *map, zic_error **error)
{
    const spde *self = term->data;
    zi_sites sites;
    zi_point *at;
    ZI_CHECK(zi_places_of_rows(term, statement, design, hyper, pool, &sites, &at, error));
    ZI_CHECK(zi_sites_allocate(&sites, pool, sites.count, 3, error));
    for (int64_t k = 0; k < sites.count; k++) {
        int64_t triangle = zi_mesh_locate(&self->mesh, &self->index, at[k], sites.weight + 3 * k);
        for (int j = 0; j < 3; j++)
            sites.index[3 * k + j] = triangle < 0 ? -1 : self->mesh.corners[3 * triangle + j];
    }
    for (int64_t i = 0; i < design->rows; i++)
        if (sites.of_row[i] >= 0 && sites.index[3 * (int64_t)sites.of_row[i]] < 0)
            return ZI_FAIL(error, ZIC_ERROR_DATA,
                           "row %lld: (%g, %g) lies outside the mesh of %s; fit with a mesh "
                           "that extends further",
                           (long long)i + 1, zi_vector_at(statement->factors[0].x, i, NAN),
                           zi_vector_at(statement->factors[0].y, i, NAN), term->label);
    if (hyper && (self->adds_variance || all_new))
        ZI_CHECK(add_lost_variance(self, hyper, all_new, at, &sites, pool, error));
    return zi_sites_map(&sites, term, design->rows, hyper, all_new, pool, map, error);
}

static void describe(const zi_term *term, int32_t effect, zi_pool *pool, const char **level,
                     const char **name, int32_t *part)
{
    zi_places_describe(term, zi_term_mesh(term)->vertices[effect], pool, level, name, part);
}

const zi_mesh *zi_term_mesh(const zi_term *term)
{
    term = zi_product_space(term);
    return term->kind == &zi_mesh_points.kind ? &((const spde *)term->data)->mesh : NULL;
}

/* The mean edge of the triangles that hold the places. */
static double typical_edge(const spde *self)
{
    double sum = 0, weights[3];
    for (int64_t i = 0; i < self->places.count; i++) {
        zi_point c[3];
        zi_mesh_triangle(
            &self->mesh,
            zi_max(zi_mesh_locate(&self->mesh, &self->index, self->places.at[i], weights), 0), c);
        sum += zi_distance(c[0], c[1]) + zi_distance(c[1], c[2]) + zi_distance(c[2], c[0]);
    }
    return sum / (3 * (double)self->places.count);
}

bool zi_term_covers(const zi_term *term, zi_point place)
{
    zi_point p = zi_project(&zi_term_places(term)->projection, place);
    const spde *self = zi_term_mesh(term) ? zi_product_space(term)->data : NULL;
    double weights[3];
    return zi_point_is_usable(p) &&
           (self == NULL || zi_mesh_locate(&self->mesh, &self->index, p, weights) >= 0);
}

static void summarise(const zi_term *term, const double *natural, zi_text *text)
{
    const spde *self = term->data;
    zi_text_add(text, "a mesh of %lld vertices for %lld places, with edges of about %.3g",
                (long long)self->mesh.vertex_count, (long long)self->places.count,
                typical_edge(self));
}

static const char *find_distortion(const zi_term *term, const double *natural, zi_pool *pool)
{
    double edge = typical_edge(term->data);
    if (!(natural[1] < shortest_range_in_edges * edge))
        return NULL;
    return zi_pool_format(
        pool,
        "The range of %s is short for its mesh, whose edges are about %.3g. That "
        "distorts the field, and predictions between the places. Without a mesh of "
        "your choice, the library would represent the field more closely.",
        term->label, edge);
}

const zi_representation zi_mesh_points = {
    {ZI_POINT_METHODS, .new_work = new_work, .precision = precision, .refine = refine,
     .map = map_rows, .describe = describe, .summarise = summarise,
     .find_distortion = find_distortion, .save = save},
    create,
    load,
};
