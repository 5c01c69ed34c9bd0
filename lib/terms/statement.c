/* Fields in a design on arrays. */
#include "data/levels.h"
#include "terms/points/places.h"
#include "terms/time/times.h"

#include <math.h>
#include <zicount/field.h>

static void release_table(void *table)
{
    zic_table_free(table);
}

static zic_status levels_of(zic_design *design, const char *name, const double *values,
                            zi_levels *levels, zic_error **error)
{
    zic_table *table = NULL;
    ZI_CHECK(zic_table_new(design->rows, &table, error));
    zi_pool_defer(&design->pool, release_table, table);
    ZI_CHECK(ZI_POOL_STATUS(&design->pool, error));
    ZI_CHECK(zic_table_add_numeric(table, name, values, design->rows, error));
    return zi_levels_of_table(&design->pool, table, 0, levels, error);
}

/* `variables` are the names in the label, and `times` may be NULL. */
static zic_status add(zic_design *design, int32_t part, zi_latent_factor factor,
                      const char *variables, const double *times, zic_error **error)
{
    ZI_REQUIRE(part >= 0 && part < ZI_DESIGN_PARTS, "`part` %d is not a part of a design", part);
    zi_latent_effect effect = {part, "(Intercept)"};
    zi_latent_statement statement = {
        zi_pool_format(&design->pool, "%s(%s)%s", factor.kind, variables, times ? ":ar1(t)" : ""),
        times ? 2 : 1,
        1,
        {factor, {zi_field_kind_find(ZIC_FIELD_AR1)->name}},
        zi_pool_copy(&design->pool, &effect, 1, sizeof effect)};
    ZI_CHECK(ZI_POOL_STATUS(&design->pool, error));
    if (times)
        ZI_CHECK(levels_of(design, "t", times, &statement.factors[1].levels, error));
    if (zi_term_kind_find(factor.kind)->field->code == ZIC_FIELD_RW2)
        statement.null_space = zi_walk_line(&factor.levels, 0, design->rows, &design->pool);
    ZI_CHECK(ZI_POOL_STATUS(&design->pool, error));
    ZI_CHECK(zi_design_add_latent(design, &statement, error));
    zi_design_add_null_space(design, &statement);
    return ZI_POOL_STATUS(&design->pool, error);
}

static zic_status begin(zic_design *design, int32_t kind, int32_t first, int32_t last,
                        zi_latent_factor *factor, zic_error **error)
{
    ZI_REQUIRE(kind >= first && kind <= last, "`kind` is %d, but must be from %d (%s) to %d (%s)",
               kind, first, zi_field_kind_find(first)->name, last, zi_field_kind_find(last)->name);
    design->pool.failed = false;
    *factor = (zi_latent_factor){zi_field_kind_find(kind)->name};
    return ZIC_OK;
}

zic_status zic_design_add_time_field(zic_design *design, int32_t part, int32_t kind,
                                     const double *times, zic_error **error)
{
    ZI_REQUIRE_POINTER(design);
    ZI_REQUIRE_POINTER(times);
    zi_latent_factor factor;
    ZI_CHECK(begin(design, kind, ZIC_FIELD_AR1, ZIC_FIELD_RW2, &factor, error));
    ZI_CHECK(levels_of(design, "t", times, &factor.levels, error));
    return add(design, part, factor, "t", NULL, error);
}

zic_status zic_design_add_area_field(zic_design *design, int32_t part, int32_t kind,
                                     const int32_t *areas, const double *times, zic_error **error)
{
    ZI_REQUIRE_POINTER(design);
    ZI_REQUIRE_POINTER(areas);
    zi_latent_factor factor;
    ZI_CHECK(begin(design, kind, ZIC_FIELD_CAR, ZIC_FIELD_BYM2, &factor, error));
    double *numbers = ZI_NEW_RAW(&design->pool, double, design->rows);
    ZI_CHECK(ZI_POOL_STATUS(&design->pool, error));
    for (int64_t i = 0; i < design->rows; i++)
        numbers[i] = areas[i] < 0 ? NAN : (double)areas[i];
    ZI_CHECK(levels_of(design, "area", numbers, &factor.levels, error));
    return add(design, part, factor, "area", times, error);
}

zic_status zic_design_add_point_field(zic_design *design, int32_t part, int32_t kind,
                                      const double *x, const double *y, const double *times,
                                      zic_error **error)
{
    ZI_REQUIRE_POINTER(design);
    ZI_REQUIRE_POINTER(x);
    ZI_REQUIRE_POINTER(y);
    zi_latent_factor factor;
    ZI_CHECK(begin(design, kind, ZIC_FIELD_MATERN, ZIC_FIELD_EXPONENTIAL, &factor, error));
    factor.levels.name = "x, y";
    factor.x = (zi_vector){zi_pool_copy(&design->pool, x, design->rows, sizeof *x), 1};
    factor.y = (zi_vector){zi_pool_copy(&design->pool, y, design->rows, sizeof *y), 1};
    return add(design, part, factor, "x, y", times, error);
}

zi_latent_statement zi_field_statement_at(const zi_term *term, int64_t rows, const double *x,
                                          const double *y, double time, zi_pool *pool)
{
    zi_latent_effect effect = {zi_field_part(term)};
    const zi_term *clock = zi_product_time(term) ? zi_product_time(term) : term;
    const char *kind = zi_field_kind_find(zi_term_places(term)->code)->name;
    zi_latent_statement statement = {term->label,
                                     1,
                                     1,
                                     {{kind, .x = {x, 1}, .y = {y, 1}}},
                                     zi_pool_copy(pool, &effect, 1, sizeof effect)};
    if (zi_term_is_product(term))
        statement.factors[statement.factor_count++] = (zi_latent_factor){
            clock->stated->name, clock->kind->field->levels_at(clock, time, rows, pool)};
    return statement;
}
