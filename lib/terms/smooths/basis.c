#include "terms/smooths/basis.h"

#include "base/json.h"
#include "linalg/dense.h"

/* Above anything that a formula can ask for; they bound what a damaged model can allocate. */
enum {
    MOST_CENTRES = 2000,
    MOST_FUNCTIONS = 400,
    MOST_CELLS = 4096
};

static int64_t cells_of(const zi_spline *spline)
{
    return spline->centre_count + 1;
}

/* A margin's cubics by cell and function, with x - centre as one more function. */
static double *tabulate(const zi_spline *spline, double centre, zi_pool *pool)
{
    double *cubics = ZI_NEW(pool, double, cells_of(spline) * (spline->size + 1) * ZI_CUBIC_TERMS);
    double *next = cubics;
    for (int64_t cell = 0; cubics && cell < cells_of(spline); cell++, next += ZI_CUBIC_TERMS) {
        for (int64_t f = 0; f < spline->size; f++, next += ZI_CUBIC_TERMS)
            zi_spline_cubic(spline, f, cell, next);
        next[0] = spline->origin[0] - centre + spline->span * zi_spline_anchor(spline, cell);
        next[1] = spline->span;
    }
    return cubics;
}

/* Lists each function as one of each margin's, and sets the roughness. A single spline has the
 * constant 1 as its second margin. */
static void list_products(zi_smooth_basis *basis, int64_t (*factors)[2])
{
    const zi_spline *first = &basis->margins[0], *second = &basis->margins[1];
    bool tensor = basis->margin_count == 2;
    int64_t lines[2] = {zi_spline_polynomials(first), tensor ? zi_spline_polynomials(second) : 1};
    int64_t next_free = 0, next = 0;
    for (int64_t g = 0; g < (tensor ? second->size : 1); g++)
        for (int64_t f = 0; f < first->size; f++) {
            bool is_free = f < lines[0] && g < lines[1];
            int64_t *own = factors[is_free ? next_free++ : basis->free_count + next];
            own[0] = is_free ? f * first->size : f;
            own[1] = is_free ? g * second->size : g;
            if (is_free)
                continue;
            if (tensor)
                basis->roughness[basis->size + next] = second->roughness[g];
            basis->roughness[next++] = first->roughness[f];
        }
}

static void map_products(zi_smooth_basis *basis, zi_pool *scratch)
{
    static const double one[ZI_CUBIC_TERMS] = {1};
    const zi_spline *first = &basis->margins[0], *second = &basis->margins[1];
    bool tensor = basis->margin_count == 2;
    int64_t functions = zi_smooth_basis_functions(basis);
    int64_t(*factors)[2] = zi_pool_alloc(scratch, functions, sizeof *factors);
    const double *cubics[2] = {tabulate(first, basis->centre[0], scratch),
                               tensor ? tabulate(second, basis->centre[1], scratch) : one};
    if (factors == NULL || cubics[0] == NULL || cubics[1] == NULL)
        return;
    list_products(basis, factors);
    double *weights = basis->map;
    for (int64_t cell = 0; cell < basis->cells; cell++) {
        const double *a = cubics[0] + cell % cells_of(first) * (first->size + 1) * ZI_CUBIC_TERMS;
        const double *b = cubics[1] + cell / cells_of(first) * (second->size + 1) * ZI_CUBIC_TERMS;
        for (int64_t l = 0; l < basis->width; l++, weights += functions) {
            for (int64_t f = 0; f < functions; f++)
                weights[f] = a[factors[f][0] * ZI_CUBIC_TERMS + l % ZI_CUBIC_TERMS] *
                             b[factors[f][1] * ZI_CUBIC_TERMS + l / ZI_CUBIC_TERMS];
            if (l == 0 && basis->free_count == 4)
                weights[3] -= basis->centre[2];
        }
    }
}

static void map_plane(zi_smooth_basis *basis)
{
    const zi_spline *plane = basis->margins;
    for (int64_t f = 0; f < plane->size; f++)
        basis->map[f * plane->size + f] = 1;
    for (int64_t v = 0; v < 2; v++) {
        basis->map[v + 1] = plane->origin[v] - basis->centre[v];
        basis->map[(v + 1) * plane->size + v + 1] = plane->span;
    }
    zi_copy(basis->roughness, plane->roughness + basis->free_count, basis->size);
}

zic_status zi_smooth_basis_init(zi_smooth_basis *basis, zi_pool *pool, zic_error **error)
{
    int64_t functions = 1;
    basis->free_count = basis->cells = basis->width = 1;
    for (const zi_spline *m = basis->margins; m < basis->margins + basis->margin_count; m++) {
        functions *= m->size;
        basis->free_count *= zi_spline_polynomials(m);
        basis->cells *= cells_of(m);
        basis->width *= ZI_CUBIC_TERMS;
    }
    basis->size = functions - basis->free_count;
    basis->place_size = basis->margin_count;
    bool plane = basis->margins[0].domain == ZI_DOMAIN_PLANE;
    if (plane) {
        basis->cells = 1;
        basis->place_size = basis->width = (functions + ZI_CUBIC_TERMS - 1) & -ZI_CUBIC_TERMS;
    }
    basis->map = ZI_NEW(pool, double, basis->cells * basis->width * functions);
    basis->roughness = ZI_NEW(pool, double, basis->margin_count * basis->size);
    basis->projection = ZI_NEW(pool, double, basis->free_count * basis->size);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_pool scratch = {0};
    if (plane)
        map_plane(basis);
    else
        map_products(basis, &scratch);
    zic_status status = ZI_POOL_STATUS(&scratch, error);
    zi_pool_free(&scratch);
    return status;
}

void zi_smooth_basis_project(zi_smooth_basis *basis)
{
    int64_t functions = zi_smooth_basis_functions(basis), d = basis->free_count;
    for (int64_t row = 0; row < basis->cells * basis->width; row++) {
        double *weights = basis->map + row * functions;
        for (int64_t j = 0; j < basis->size; j++)
            for (int64_t f = 0; f < d; f++)
                weights[d + j] -= basis->projection[j * d + f] * weights[f];
    }
}

static int64_t locate_on_margin(const zi_spline *spline, double x, double *distance)
{
    double u = (x - spline->origin[0]) / spline->span;
    if (spline->domain == ZI_DOMAIN_CYCLE)
        u -= floor(u);
    /* A bisection without branches, as the comparisons cannot be predicted. */
    const double *last = spline->centres;
    for (int64_t left = spline->centre_count; left > 1; left -= left / 2)
        last += last[left / 2] <= u ? left / 2 : 0;
    *distance = u - *last;
    return last - spline->centres + (*last <= u);
}

int32_t zi_smooth_basis_locate(const zi_smooth_basis *basis, double x, double z, double *place)
{
    const zi_spline *first = basis->margins;
    if (first->domain == ZI_DOMAIN_PLANE) {
        zi_fill(place + first->size, 0, basis->width - first->size);
        zi_spline_plane_values(first, (x - first->origin[0]) / first->span,
                               (z - first->origin[1]) / first->span, place);
        return 0;
    }
    int64_t cell = locate_on_margin(first, x, &place[0]);
    if (basis->margin_count == 2)
        cell += cells_of(first) * locate_on_margin(&basis->margins[1], z, &place[1]);
    return (int32_t)cell;
}

/* The share of a margin's intervals that lie below x. */
static double share_below(const zi_spline *spline, double x)
{
    double distance;
    int64_t cell = locate_on_margin(spline, x, &distance);
    int64_t n = spline->centre_count, intervals = n - (spline->domain == ZI_DOMAIN_LINE);
    if (cell == 0 || cell > intervals)
        return cell > 0;
    double length = (cell < n ? spline->centres[cell] : 1) - spline->centres[cell - 1];
    return ((double)cell * length - length + distance) / (length * (double)intervals);
}

static int64_t strip_of(double share, int64_t side)
{
    return share >= 1 ? side - 1 : share > 0 ? (int64_t)(share * (double)side) : 0;
}

int64_t zi_smooth_basis_bin(const zi_smooth_basis *basis, double x, double z, int64_t side)
{
    const zi_spline *first = basis->margins;
    if (first->domain == ZI_DOMAIN_PLANE)
        return strip_of((x - first->origin[0]) / first->span, side) +
               side * strip_of((z - first->origin[1]) / first->span, side);
    return strip_of(share_below(first, x), side) +
           (basis->margin_count == 2 ? side * strip_of(share_below(first + 1, z), side) : 0);
}

int64_t zi_smooth_basis_k(const zi_smooth_basis *basis)
{
    int64_t k = 1;
    for (const zi_spline *m = basis->margins; m < basis->margins + basis->margin_count; m++)
        k *= m->size + (m->domain == ZI_DOMAIN_CYCLE);
    return k;
}

static int64_t coordinate_count(const zi_spline *spline)
{
    return spline->centre_count * (spline->domain == ZI_DOMAIN_PLANE ? 2 : 1);
}

static int64_t coefficient_count(const zi_spline *spline)
{
    return spline->size * (spline->centre_count + zi_spline_polynomials(spline));
}

static json_t *save_spline(const zi_spline *spline)
{
    json_t *saved = json_pack("{s:i, s:I, s:I}", "domain", spline->domain, "centre_count",
                              (json_int_t)spline->centre_count, "size", (json_int_t)spline->size);
    zi_json_set(&saved, "origin", zi_json_numbers(spline->origin, 2));
    zi_json_set(&saved, "span", zi_json_number(spline->span));
    zi_json_set(&saved, "centres", zi_json_numbers(spline->centres, coordinate_count(spline)));
    zi_json_set(&saved, "coefficients",
                zi_json_numbers(spline->coefficients, coefficient_count(spline)));
    zi_json_set(&saved, "roughness", zi_json_numbers(spline->roughness, spline->size));
    return saved;
}

json_t *zi_smooth_basis_save(const zi_smooth_basis *basis)
{
    json_t *saved = json_object(), *margins = json_array();
    for (int m = 0; m < basis->margin_count; m++)
        zi_json_append(&margins, save_spline(&basis->margins[m]));
    zi_json_set(&saved, "margins", margins);
    zi_json_set(&saved, "centre", zi_json_numbers(basis->centre, 3));
    zi_json_set(&saved, "projection",
                zi_json_numbers(basis->projection, basis->free_count * basis->size));
    return saved;
}

static void load_into(zi_json_reader *reader, const json_t *saved, const char *key, int64_t count,
                      double *target)
{
    const double *values = zi_json_read_numbers(reader, saved, key, count);
    if (values)
        zi_copy(target, values, count);
}

static void load_spline(zi_json_reader *reader, const json_t *saved, bool alone, zi_spline *spline)
{
    spline->domain = (int32_t)zi_json_read_integer(reader, saved, "domain", ZI_DOMAIN_LINE,
                                                   alone ? ZI_DOMAIN_PLANE : ZI_DOMAIN_CYCLE);
    spline->centre_count = zi_json_read_integer(reader, saved, "centre_count", 2, MOST_CENTRES);
    spline->size = zi_json_read_integer(reader, saved, "size", zi_spline_polynomials(spline) + 1,
                                        MOST_FUNCTIONS);
    load_into(reader, saved, "origin", 2, spline->origin);
    spline->span = zi_json_read_number(reader, saved, "span");
    zi_json_expect(reader, spline->span > 0, "span");
    spline->centres = zi_json_read_numbers(reader, saved, "centres", coordinate_count(spline));
    spline->coefficients =
        zi_json_read_numbers(reader, saved, "coefficients", coefficient_count(spline));
    spline->roughness = zi_json_read_numbers(reader, saved, "roughness", spline->size);
}

zic_status zi_smooth_basis_load(zi_smooth_basis *basis, zi_pool *pool, const json_t *saved,
                                zic_error **error)
{
    zi_json_reader reader = {pool, error};
    const json_t *margins = zi_json_read_member(&reader, saved, "margins", JSON_ARRAY);
    size_t count = json_array_size(margins);
    if (!zi_json_expect(&reader, count == 1 || count == 2, "margins"))
        return reader.status;
    zi_spline *m = basis->margins;
    basis->margin_count = (int)count;
    for (size_t k = 0; k < count; k++)
        load_spline(&reader, json_array_get(margins, k), count == 1, &m[k]);
    zi_json_expect(&reader,
                   m[0].size * m[1].size <= MOST_FUNCTIONS &&
                       cells_of(&m[0]) * cells_of(&m[1]) <= MOST_CELLS,
                   "margins");
    load_into(&reader, saved, "centre", 3, basis->centre);
    ZI_CHECK(reader.status);
    ZI_CHECK(zi_smooth_basis_init(basis, pool, error));
    load_into(&reader, saved, "projection", basis->free_count * basis->size, basis->projection);
    zi_smooth_basis_project(basis);
    return reader.status;
}
