/* Latent terms that a caller states on arrays. */
#include "data/design.h"
#include "data/number.h"

#include <math.h>

void zi_design_part_append(zi_design_part *part, zi_pool *pool, const char *name, zi_vector values)
{
    zi_column_group *groups = ZI_NEW(pool, zi_column_group, part->group_count + 1);
    const char **names = ZI_NEW(pool, const char *, part->width + 1);
    if (pool->failed)
        return;
    for (int64_t g = 0; g < part->group_count; g++)
        groups[g] = part->groups[g];
    for (int64_t j = 0; j < part->width; j++)
        names[j] = part->names[j];
    groups[part->group_count++] = (zi_column_group){.values = values, .width = 1};
    names[part->width++] = name;
    part->groups = groups;
    part->names = names;
}

const char *zi_null_space_name(const zi_latent_statement *statement, int64_t column, zi_pool *pool)
{
    const char *name = statement->null_space.names[column];
    const zi_latent_effect *effect = statement->effects;
    return effect->values.data ? zi_pool_format(pool, "%s:%s", name, effect->name) : name;
}

static bool has_column(const zi_design_part *part, const char *name)
{
    for (int64_t j = 0; j < part->width; j++)
        if (strcmp(part->names[j], name) == 0)
            return true;
    return false;
}

void zi_design_add_null_space(zic_design *design, const zi_latent_statement *statement)
{
    zi_pool *pool = &design->pool;
    for (int64_t j = 0; j < statement->null_space.width; j++) {
        const zi_latent_effect *effect = statement->effects;
        const char *name = zi_null_space_name(statement, j, pool);
        zi_vector values = statement->null_space.groups[j].values;
        double *product = effect->values.data ? ZI_NEW_RAW(pool, double, design->rows) : NULL;
        for (int64_t i = 0; product && i < design->rows; i++)
            product[i] = zi_vector_at(values, i, 1) * zi_vector_at(effect->values, i, 1);
        if (!pool->failed && !has_column(&design->parts[effect->part], name))
            zi_design_part_append(&design->parts[effect->part], pool, name,
                                  product ? (zi_vector){product, 1} : values);
    }
}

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

/* Derived designs may share the old arrays, so they are copied. */
zic_status zi_design_put_latent(zic_design *design, int64_t term,
                                const zi_latent_statement *statement, zic_error **error)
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
    return zi_design_put_latent(design, design->latent_count, statement, error);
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

int64_t zic_design_latent_count(const zic_design *design)
{
    return design ? design->latent_count : -1;
}
