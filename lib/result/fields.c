/* Reads a fit's fields. */
#include "linalg/dense.h"
#include "result/fitted_latent.h"
#include "result/posterior.h"
#include "result/row_effects.h"
#include "terms/points/places.h"

#include <zicount/field.h>

/* NULL if there is no such field. */
static const zi_term *find_field(const zic_fit *fit, int64_t field)
{
    for (int64_t t = 0; fit && fit->latent && t < fit->latent->terms.count; t++)
        if (fit->latent->terms.terms[t].kind->field && field-- == 0)
            return &fit->latent->terms.terms[t];
    return NULL;
}

static const zi_places *find_places(const zic_fit *fit, int64_t field)
{
    const zi_term *term = find_field(fit, field);
    return term ? zi_term_places(term) : NULL;
}

static zic_status require_field(const zic_fit *fit, int64_t field, bool of_points,
                                zic_error **error)
{
    ZI_REQUIRE(find_field(fit, field),
               "`field` is %lld, but the fit has %lld time, area or point terms", (long long)field,
               (long long)zic_fit_field_count(fit));
    ZI_REQUIRE(!of_points || find_places(fit, field), "%s is not a field over points",
               zic_fit_field_label(fit, field));
    return ZIC_OK;
}

int64_t zic_fit_field_count(const zic_fit *fit)
{
    int64_t count = 0;
    while (find_field(fit, count))
        count++;
    return fit ? count : -1;
}

const char *zic_fit_field_label(const zic_fit *fit, int64_t field)
{
    const zi_term *term = find_field(fit, field);
    return term ? term->label : NULL;
}

int32_t zic_fit_field_part(const zic_fit *fit, int64_t field)
{
    const zi_term *term = find_field(fit, field);
    return term ? zi_field_part(term) : -1;
}

int32_t zic_fit_field_kind(const zic_fit *fit, int64_t field)
{
    const zi_term *term = find_field(fit, field);
    const zi_places *places = find_places(fit, field);
    return places ? places->code : term ? zi_product_space(term)->kind->field->code : -1;
}

/* The fixed effects that complete a field, as its line does rw2. */
typedef struct {
    int64_t count, *parameter;
    zi_vector *values;
} fixed_share;

/* A product shares them with other fields, and a fit in format 1 has none. The caller checks the
 * pool. */
static fixed_share find_fixed_share(const zic_fit *fit, const zi_term *term,
                                    const zi_latent_statement *statement, zi_pool *pool)
{
    int64_t width = zi_product_time(term) ? 0 : statement->null_space.width;
    int32_t part = zi_field_part(term);
    fixed_share share = {0, ZI_NEW(pool, int64_t, width), ZI_NEW(pool, zi_vector, width)};
    for (int64_t k = 0; k < width; k++) {
        const char *name = zi_null_space_name(statement, k, pool);
        for (int64_t j = fit->first[part]; !pool->failed && j < fit->first[part + 1]; j++)
            if (fit->flags[j] != ZIC_FLAG_ALIASED && strcmp(fit->names[j], name) == 0) {
                share.parameter[share.count] = j;
                share.values[share.count++] = statement->null_space.groups[k].values;
                break;
            }
    }
    return share;
}

/* The variance of a field over a sample's draws. */
static void add_draws(const zic_fit *fit, const zi_row_effects *effects, const fixed_share *share,
                      int32_t part, int64_t rows, double *variance)
{
    const zi_posterior *posterior = fit->posterior;
    for (int64_t first = 0; first < rows; first += ZI_BLOCK) {
        int count = (int)zi_min(ZI_BLOCK, rows - first);
        zi_row_effect centre[ZI_BLOCK];
        for (int i = 0; i < count; i++)
            zi_row_effects_at(effects, first + i, &centre[i], NULL);
        for (int64_t k = 0; k < posterior->joint_count; k++) {
            double drawn[ZI_DESIGN_PARTS][ZI_STRIDE] = {0};
            zi_row_effects_add_draw(effects, posterior->effects + k * posterior->effect_count,
                                    first, count, drawn);
            for (int64_t s = 0; s < share->count; s++) {
                int64_t j = share->parameter[s];
                double gap = posterior->parameters[j * posterior->total + posterior->joint[k]] -
                             fit->estimate[j];
                for (int i = 0; i < count; i++)
                    drawn[part][i] += gap * zi_vector_at(share->values[s], first + i, 1);
            }
            for (int i = 0; i < count; i++) {
                double gap = drawn[part][i] - centre[i].mean[part];
                variance[first + i] += gap * gap / (double)posterior->joint_count;
            }
        }
    }
}

/* The map of a field itself, even if it is a slope. Its statement is the design's `number`. */
static zic_status map_field(const zic_fit *fit, const zi_term *term, const zic_design *design,
                            int64_t number, zi_pool *pool, zi_map *map, zic_error **error)
{
    const zi_terms *all = &fit->latent->terms;
    int64_t t = term - all->terms;
    zi_term plain = *term;
    plain.slope_size = 0;
    zi_terms alone = {.count = 1,
                      .terms = &plain,
                      .statement = &number,
                      .first_effect = all->first_effect + t,
                      .first_hyper = all->first_hyper + t};
    return zi_terms_map(&alone, design, fit->latent->hyper, NULL, pool, map, error);
}

static zic_status evaluate(const zic_fit *fit, const zi_term *term, const zic_design *design,
                           int64_t statement, zi_pool *pool, double *mean, double *sd,
                           zic_error **error)
{
    int64_t rank = fit->covariance.rank;
    int32_t part = zi_field_part(term);
    zi_map map;
    zi_row_effects *effects;
    ZI_CHECK(map_field(fit, term, design, statement, pool, &map, error));
    double *loadings = ZI_NEW(pool, double, ZI_DESIGN_PARTS *rank);
    fixed_share share = find_fixed_share(fit, term, &design->latent[statement], pool);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    ZI_CHECK(zi_row_effects_of_map(pool, fit, &map, design->rows, sd != NULL, &effects, error));
    if (sd)
        zi_fill(sd, 0, design->rows);
    if (sd && fit->posterior)
        add_draws(fit, effects, &share, part, design->rows, sd);
    for (int64_t i = 0; i < design->rows; i++) {
        zi_row_effect effect;
        bool missing = map.columns[0].index[i] < 0;
        zi_fill(loadings, 0, ZI_DESIGN_PARTS * rank);
        zi_row_effects_at(effects, i, &effect, sd ? loadings : NULL);
        for (int64_t s = 0; s < share.count; s++) {
            double x = zi_vector_at(share.values[s], i, 1);
            effect.mean[part] += x * fit->estimate[share.parameter[s]];
            if (fit->posterior == NULL)
                zi_covariance_add_row(&fit->covariance, share.parameter[s], x,
                                      loadings + part * rank);
        }
        mean[i] = missing ? NAN : effect.mean[part];
        if (sd)
            sd[i] = missing ? NAN
                            : sqrt(sd[i] + effect.error[part][part] + effect.unseen[part][part] +
                                   effect.drift[part] +
                                   zi_dot(rank, loadings + part * rank, loadings + part * rank));
    }
    return ZIC_OK;
}

zic_status zic_fit_field_values(const zic_fit *fit, int64_t field, const zic_design *design,
                                double *mean, double *sd, int64_t length, zic_error **error)
{
    ZI_REQUIRE_POINTER(fit);
    ZI_REQUIRE_POINTER(design);
    ZI_REQUIRE_POINTER(mean);
    ZI_REQUIRE_LENGTH(length, design->rows);
    ZI_CHECK(require_field(fit, field, false, error));
    const zi_terms *terms = &fit->latent->terms;
    const zi_term *term = find_field(fit, field);
    zi_pool pool = {0};
    zic_status status =
        evaluate(fit, term, design, terms->statement[term - terms->terms], &pool, mean, sd, error);
    zi_pool_free(&pool);
    return status;
}

zic_status zic_fit_field_at(const zic_fit *fit, int64_t field, const double *x, const double *y,
                            double time, double *mean, double *sd, int64_t length,
                            zic_error **error)
{
    ZI_REQUIRE_POINTER(fit);
    ZI_REQUIRE_POINTER(x);
    ZI_REQUIRE_POINTER(y);
    ZI_REQUIRE_POINTER(mean);
    ZI_REQUIRE(length >= 0, "%s: `length` is negative", __func__);
    ZI_CHECK(require_field(fit, field, true, error));
    zic_status status;
    zi_pool pool = {0};
    const zi_term *term = find_field(fit, field);
    uint8_t *outside = ZI_NEW(&pool, uint8_t, length);
    zi_latent_statement statement = zi_field_statement_at(term, length, x, y, time, &pool);
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    for (int64_t i = 0; i < length; i++)
        outside[i] = !zi_term_covers(term, (zi_point){x[i], y[i]});
    zic_design places = {
        .rows = length, .latent_count = 1, .latent = &statement, .incomplete = outside};
    ZI_TRY(evaluate(fit, term, &places, 0, &pool, mean, sd, error));
out:
    zi_pool_free(&pool);
    return status;
}

int64_t zic_fit_field_place_count(const zic_fit *fit, int64_t field)
{
    const zi_places *places = find_places(fit, field);
    return places ? places->count : zic_fit_field_label(fit, field) ? 0 : -1;
}

int32_t zic_fit_field_coordinates(const zic_fit *fit, int64_t field)
{
    const zi_places *places = find_places(fit, field);
    if (places == NULL)
        return -1;
    return places->projection.lonlat ? ZIC_COORDINATES_LONLAT : ZIC_COORDINATES_PLANAR;
}

int32_t zic_fit_field_representation(const zic_fit *fit, int64_t field)
{
    const zi_places *places = find_places(fit, field);
    return places ? places->representation : -1;
}

zic_status zic_fit_field_places(const zic_fit *fit, int64_t field, double *x, double *y,
                                int64_t length, zic_error **error)
{
    ZI_REQUIRE_POINTER(fit);
    ZI_REQUIRE_POINTER(x);
    ZI_REQUIRE_POINTER(y);
    ZI_CHECK(require_field(fit, field, true, error));
    const zi_places *places = find_places(fit, field);
    ZI_REQUIRE_LENGTH(length, places->count);
    for (int64_t i = 0; i < length; i++) {
        zi_point place = zi_unproject(&places->projection, places->at[i]);
        x[i] = place.x;
        y[i] = place.y;
    }
    return ZIC_OK;
}

zic_status zic_fit_field_mesh(const zic_fit *fit, int64_t field, zic_mesh **mesh, zic_error **error)
{
    ZI_REQUIRE_POINTER(mesh);
    *mesh = NULL;
    ZI_REQUIRE_POINTER(fit);
    ZI_CHECK(require_field(fit, field, false, error));
    const zi_mesh *fitted = zi_term_mesh(find_field(fit, field));
    if (fitted == NULL)
        return ZIC_OK;
    zic_mesh *copy = zi_pool_new_handle(sizeof *copy);
    if (copy)
        copy->mesh = zi_mesh_copy(&copy->pool, fitted);
    if (copy == NULL || copy->pool.failed) {
        zic_mesh_free(copy);
        return ZI_OUT_OF_MEMORY(error);
    }
    for (int64_t v = 0; v < fitted->vertex_count; v++)
        copy->mesh.vertices[v] =
            zi_unproject(&find_places(fit, field)->projection, fitted->vertices[v]);
    *mesh = copy;
    return ZIC_OK;
}
