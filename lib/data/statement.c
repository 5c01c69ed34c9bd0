/* Latent terms that a caller states on arrays. */
#include "data/design.h"
#include "data/number.h"

#include <math.h>

static bool is_missing(const zi_latent_statement *statement, int64_t row)
{
    bool missing = false;
    for (int k = 0; k < statement->factor_count; k++) {
        const zi_latent_factor *factor = &statement->factors[k];
        missing |= (factor->levels.codes && factor->levels.codes[row] < 0) ||
                   isnan(zi_vector_at(factor->x, row, 0)) || isnan(zi_vector_at(factor->y, row, 0));
    }
    for (int k = 0; k < statement->effect_count; k++)
        missing |= isnan(zi_vector_at(statement->effects[k].values, row, 0));
    return missing;
}

/* Replaces or appends a statement. Derived designs may share the old arrays, so they are copied. */
static zic_status put(zic_design *design, int64_t term, const zi_latent_statement *statement,
                      zic_error **error)
{
    zi_pool *pool = &design->pool;
    int64_t count = zi_max(design->latent_count, term + 1);
    zi_latent_statement *list = ZI_NEW(pool, zi_latent_statement, count);
    uint8_t *incomplete = NULL;
    for (int64_t row = 0; row < design->rows && !pool->failed; row++) {
        if (!is_missing(statement, row))
            continue;
        if (incomplete == NULL)
            incomplete = design->incomplete
                             ? zi_pool_copy(pool, design->incomplete, design->rows, 1)
                             : ZI_NEW(pool, uint8_t, design->rows);
        if (incomplete)
            incomplete[row] = 1;
    }
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t t = 0; t < count; t++)
        list[t] = t == term ? *statement : design->latent[t];
    design->latent = list;
    design->latent_count = count;
    design->incomplete = incomplete ? incomplete : design->incomplete;
    return ZIC_OK;
}

zic_status zi_design_add_latent(zic_design *design, const zi_latent_statement *statement,
                                zic_error **error)
{
    ZI_REQUIRE(design->recipe == NULL,
               "a design from a formula takes its latent terms from the formula");
    return put(design, design->latent_count, statement, error);
}

zic_status zi_design_index_levels(zic_design *design, const char *name, const int32_t *indices,
                                  int64_t stride, int64_t count, zi_levels *levels,
                                  zic_error **error)
{
    ZI_REQUIRE(name != NULL && indices != NULL, "the name or the indices of a term are NULL");
    ZI_REQUIRE(zi_is_utf8(name), "`name` is not UTF-8");
    ZI_REQUIRE(count >= 0 && count <= INT32_MAX, "`%s` cannot have %lld levels", name,
               (long long)count);
    ZI_REQUIRE(zi_is_addressable(design->rows, stride),
               "a `stride` of %lld overflows with %lld rows", (long long)stride,
               (long long)design->rows);
    zi_pool *pool = &design->pool;
    pool->failed = false;
    int32_t *codes = ZI_NEW_RAW(pool, int32_t, design->rows);
    const char **labels = ZI_NEW_RAW(pool, const char *, count);
    double *numbers = ZI_NEW_RAW(pool, double, count);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t i = 0; i < design->rows; i++) {
        codes[i] = indices[i * stride] < 0 ? -1 : indices[i * stride];
        ZI_REQUIRE(codes[i] < count, "row %lld: `%s` has index %d, but only %lld levels",
                   (long long)i + 1, name, codes[i], (long long)count);
    }
    for (int64_t k = 0; k < count && !pool->failed; k++) {
        numbers[k] = (double)k;
        labels[k] = zi_number_label(pool, numbers[k]);
    }
    *levels = (zi_levels){zi_pool_string(pool, name), count, labels, numbers, codes};
    return ZI_POOL_STATUS(pool, error);
}

zic_status zic_design_add_grouping(zic_design *design, const char *name, const int32_t *groups,
                                   int64_t stride, int64_t group_count, int64_t *term,
                                   zic_error **error)
{
    ZI_REQUIRE_POINTER(design);
    ZI_REQUIRE_POINTER(name);
    ZI_REQUIRE_POINTER(groups);
    ZI_REQUIRE_POINTER(term);
    zi_latent_statement statement = {.factor_count = 1, .factors = {{"grouped"}}};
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
                   strcmp(design->latent[term].factors[0].kind, "grouped") == 0,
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
    return put(design, term, &statement, error);
}

int64_t zic_design_latent_count(const zic_design *design)
{
    return design ? design->latent_count : -1;
}
