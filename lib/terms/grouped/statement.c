/* Grouped effects in a design on arrays. */
#include "data/number.h"
#include "terms/grouped/grouped.h"

zic_status zic_design_add_grouping(zic_design *design, const char *name, const int32_t *groups,
                                   int64_t stride, int64_t group_count, int64_t *term,
                                   zic_error **error)
{
    ZI_REQUIRE_POINTER(design);
    ZI_REQUIRE_POINTER(name);
    ZI_REQUIRE_POINTER(groups);
    ZI_REQUIRE_POINTER(term);
    zi_latent_statement statement = {.factor_count = 1, .factors = {{zi_grouped_kind.name}}};
    zi_levels *levels = &statement.factors[0].levels;
    ZI_CHECK(zi_design_index_levels(design, name, groups, stride, group_count, levels, error));
    statement.label = levels->name;
    ZI_CHECK(zi_design_add_latent(design, &statement, error));
    *term = design->latent_count - 1;
    return ZIC_OK;
}

zic_status zic_design_add_group_effect(zic_design *design, int64_t term, int32_t part,
                                       const char *name, const double *values, int64_t stride,
                                       zic_error **error)
{
    ZI_REQUIRE_POINTER(design);
    ZI_REQUIRE(design->recipe == NULL && term >= 0 && term < design->latent_count &&
                   zi_statement_kind(&design->latent[term]) == &zi_grouped_kind,
               "`term` %lld does not come from zic_design_add_grouping", (long long)term);
    ZI_REQUIRE(part >= 0 && part < ZI_DESIGN_PARTS, "`part` %d is not count, zero or dispersion",
               part);
    ZI_REQUIRE(name ? zi_is_utf8(name) : values == NULL, "a slope needs a `name`, in UTF-8");
    ZI_REQUIRE(zi_is_addressable(design->rows, stride),
               "a `stride` of %lld overflows with %lld rows", (long long)stride,
               (long long)design->rows);
    zi_pool *pool = &design->pool;
    pool->failed = false;
    zi_latent_statement statement = design->latent[term];
    zi_latent_effect *effects = ZI_NEW(pool, zi_latent_effect, statement.effect_count + 1);
    const char *copy = zi_pool_string(pool, name ? name : "(Intercept)");
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int k = 0; k < statement.effect_count; k++)
        effects[k] = statement.effects[k];
    effects[statement.effect_count++] = (zi_latent_effect){part, copy, {values, stride}};
    statement.effects = effects;
    return zi_design_put_latent(design, term, &statement, error);
}
