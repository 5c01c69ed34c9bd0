/* matern(x, y) and exponential(x, y): their arguments, and the choice of how to represent them.
 *
 * Few places get their exact covariance, and more get Vecchia's approximation to it. A mesh is
 * never chosen: it smooths away variation that counts can see, which biases the range. */
#include "base/json.h"
#include "data/formula/term_syntax.h"
#include "terms/points/places.h"

/* The most places that are exact by default. Up to the first that is no slower than Vecchia's
 * approximation by more than a tenth of a second. exponential() is the way to ask for exactness. */
enum {
    MOST_EXACT_MATERN = 250,
    MOST_EXACT_EXPONENTIAL = 1000
};

/* A field is copied whole for each group if the rows fill this share of the places and groups. */
static const double least_filled_share = 0.5;

enum {
    X,
    Y,
    SMOOTHNESS,
    ANISOTROPY,
    EXACT,
    KNOTS,
    NEIGHBOURS,
    MESH,
    LARGEST_EDGE,
    CUTOFF,
    EXTENSION,
    ARGUMENTS
};

#define ARGUMENT_NAMES                                                                             \
    {                                                                                              \
        "x", "y", "smoothness", "anisotropy", "exact", "knots", "neighbours", "mesh",              \
            "largest_edge", "cutoff", "extension"                                                  \
    }

static zic_status check_arguments(zi_frame *frame, const zi_node *const *arguments,
                                  const double *given)
{
    for (int k = SMOOTHNESS; k < ARGUMENTS; k++)
        if (arguments[k] && (arguments[k]->keyword == NULL || given[k] < 0))
            return ZI_FRAME_FAIL(
                frame, arguments[k],
                "a field over points takes at most 2 arguments without a name, and "
                "none that is negative");
    if (arguments[SMOOTHNESS] && !zi_smoothness_is_known(given[SMOOTHNESS]))
        return ZI_FRAME_FAIL(frame, arguments[SMOOTHNESS],
                             "the smoothness must be 0.5, 1, 1.5 or 2.5");
    for (int k = KNOTS; k <= NEIGHBOURS; k++) {
        int most = k == KNOTS ? ZI_MAX_DENSE_PLACES : ZI_MAX_NEIGHBOURS;
        if (arguments[k] && (given[k] < 2 || given[k] > most || given[k] != rint(given[k])))
            return ZI_FRAME_FAIL(frame, arguments[k], "this must be a whole number from 2 to %d",
                                 most);
    }
    bool mesh = given[MESH] + given[LARGEST_EDGE] + given[CUTOFF] + given[EXTENSION] > 0;
    if (mesh + (given[EXACT] > 0) + (given[KNOTS] > 0) + (given[NEIGHBOURS] > 0) > 1)
        return ZI_FRAME_FAIL(frame, arguments[X],
                             "choose one of `exact`, `knots`, `neighbours` and a mesh");
    return ZIC_OK;
}

/* The factor's options are the values of the arguments, with 0 for those not given. */
static zic_status read_places(zi_frame *frame, const zi_node *const *arguments,
                              zi_latent_factor *factor)
{
    const zi_value *x, *y;
    double given[ARGUMENTS] = {0};
    ZI_CHECK(zi_frame_value(frame, arguments[X], ZI_ROLE_LATENT, false, &x));
    ZI_CHECK(zi_frame_value(frame, arguments[Y], ZI_ROLE_LATENT, false, &y));
    for (int k = SMOOTHNESS; k < ARGUMENTS; k++)
        if (arguments[k] && arguments[k]->keyword)
            ZI_CHECK(zi_frame_constant(frame, arguments[k], 0, &given[k]));
    ZI_CHECK(check_arguments(frame, arguments, given));
    factor->x = (zi_vector){x->columns[0], 1};
    factor->y = (zi_vector){y->columns[0], 1};
    factor->options = zi_pool_copy(frame->pool, given, ARGUMENTS, sizeof *given);
    factor->levels.name = zi_pool_join(frame->pool, zi_node_label(frame->pool, arguments[X]), ", ",
                                       zi_node_label(frame->pool, arguments[Y]));
    return ZI_FRAME_STATUS(frame);
}

static const zi_term_syntax syntax = {ARGUMENT_NAMES, 2, .read = read_places};

static bool has_lengths(zi_mesh_lengths lengths)
{
    return lengths.largest_edge + lengths.cutoff + lengths.extension > 0;
}

/* A term that names a representation overrules its design's. */
static zi_point_options options_of(const zi_latent_factor *factor, const zic_design *design)
{
    static const double none[ARGUMENTS];
    const double *given = factor->options ? factor->options : none;
    zi_point_options options = {.code = zi_term_kind_find(factor->kind)->field->code,
                                .neighbours = (int32_t)given[NEIGHBOURS],
                                .anisotropic = given[ANISOTROPY] > 0};
    zi_geometry *geometry = &options.geometry;
    if (design->geometry)
        *geometry = *design->geometry;
    bool matern = options.code == ZIC_FIELD_MATERN;
    if (matern && geometry->representation == ZIC_POINTS_AUTO &&
        (geometry->mesh.vertex_count > 0 || has_lengths(geometry->lengths)))
        geometry->representation = ZIC_POINTS_MESH;
    if (!matern && geometry->representation == ZIC_POINTS_MESH)
        geometry->representation = ZIC_POINTS_AUTO;
    zi_mesh_lengths lengths = {given[LARGEST_EDGE], given[CUTOFF], given[EXTENSION]};
    if (has_lengths(lengths)) {
        geometry->lengths = lengths;
        geometry->mesh = (zi_mesh){0};
    }
    if (given[KNOTS] > 0) {
        geometry->knot_count = (int64_t)given[KNOTS];
        geometry->knots = NULL;
    }
    geometry->representation = given[EXACT] > 0                          ? ZIC_POINTS_EXACT
                               : given[KNOTS] > 0                        ? ZIC_POINTS_KNOTS
                               : given[NEIGHBOURS] > 0                   ? ZIC_POINTS_NEIGHBOURS
                               : given[MESH] > 0 || has_lengths(lengths) ? ZIC_POINTS_MESH
                                                                         : geometry->representation;
    geometry->smoothness = given[SMOOTHNESS] > 0      ? given[SMOOTHNESS]
                           : !matern                  ? 0.5
                           : geometry->smoothness > 0 ? geometry->smoothness
                                                      : 1;
    return options;
}

static int32_t choose(const zi_places *places, const zi_latent_statement *statement)
{
    bool over_time = statement->factors[0].groups.count > 0;
    int64_t most =
        places->code == ZIC_FIELD_MATERN || over_time ? MOST_EXACT_MATERN : MOST_EXACT_EXPONENTIAL;
    return places->count <= most ? ZIC_POINTS_EXACT : ZIC_POINTS_NEIGHBOURS;
}

/* NULL if a mesh can represent the field. */
static const char *why_no_mesh(const zi_places *places)
{
    return places->smoothness != 1     ? "has the smoothness 1"
           : places->anisotropic       ? "has no anisotropy"
           : places->projection.sphere ? "is flat"
                                       : NULL;
}

static const zi_representation *representation_of(const zi_places *places)
{
    return places->representation == ZIC_POINTS_MESH         ? &zi_mesh_points
           : places->representation == ZIC_POINTS_NEIGHBOURS ? &zi_neighbour_points
                                                             : &zi_dense_points;
}

static zic_status create(zi_term *term, zi_pool *pool, const zi_latent_statement *statement,
                         const zic_design *design, zic_error **error)
{
    zi_point_options options = options_of(statement->factors, design);
    zi_places places;
    if (options.code == ZIC_FIELD_EXPONENTIAL && options.geometry.smoothness != 0.5)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "%s has the smoothness 0.5; for another, write matern()", term->label);
    ZI_CHECK(zi_places_create(&places, term, pool, &options, statement, design, error));
    if (statement->factor_count > 1)
        places.representation = ZIC_POINTS_NEIGHBOURS;
    if (places.representation == ZIC_POINTS_AUTO)
        places.representation = choose(&places, statement);
    if (places.representation == ZIC_POINTS_MESH && why_no_mesh(&places))
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED, "a mesh %s, so %s cannot have one",
                       why_no_mesh(&places), term->label);
    const zi_representation *chosen = representation_of(&places);
    term->kind = &chosen->kind;
    return chosen->create(term, pool, &places, &options, statement, design, error);
}

/* Where each group has its own places, as a survey's years do, it gets effects at those alone. */
static zic_status create_by_group(zi_term *term, zi_pool *pool,
                                  const zi_latent_statement *statement, const zic_design *design,
                                  zic_error **error)
{
    zi_point_options options = options_of(statement->factors, design);
    int32_t representation = options.geometry.representation;
    if (representation != ZIC_POINTS_AUTO && representation != ZIC_POINTS_NEIGHBOURS)
        return ZIC_OK;
    zic_status status;
    zi_pool scratch = {0};
    zi_term probe = *term;
    zi_places places;
    zi_sites sites, pairs;
    zi_point *at;
    int64_t *example;
    const zi_levels *groups = &statement->factors[1].levels;
    ZI_TRY(zi_places_create(&places, &probe, &scratch, &options, statement, design, error));
    probe.data = &places;
    ZI_TRY(zi_places_of_rows(&probe, statement, design, NULL, &scratch, &sites, &at, error));
    ZI_TRY(zi_sites_of_pairs(&pairs, &scratch, design->rows, groups->codes, sites.of_row, &example,
                             error));
    if ((double)pairs.count < least_filled_share * (double)(places.count * groups->count))
        status = create(term, pool, statement, design, error);
out:
    zi_pool_free(&scratch);
    return status;
}

static zic_status load(zi_term *term, zi_pool *pool, const json_t *saved, zic_error **error)
{
    zi_places places;
    ZI_CHECK(zi_places_load(&places, term, pool, saved, error));
    if (term->kind->field->code >= 0)
        places.code = term->kind->field->code;
    const zi_representation *chosen = representation_of(&places);
    term->kind = &chosen->kind;
    return chosen->load(term, pool, &places, saved, error);
}

#define POINT_KIND(word, field_code)                                                               \
    {                                                                                              \
        .name = (word), .syntax = &syntax,                                                         \
        .field = &(const zi_field_kind){(field_code), .over_points = true,                         \
                                        .create_by_group = create_by_group},                       \
        .may_refine = true, .create = create, .load = load                                         \
    }

const zi_term_kind zi_matern_kind = POINT_KIND("matern", ZIC_FIELD_MATERN);
const zi_term_kind zi_exponential_kind = POINT_KIND("exponential", ZIC_FIELD_EXPONENTIAL);
