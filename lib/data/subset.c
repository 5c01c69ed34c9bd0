/* The terms of a design, and designs with only some of them. */
#include "data/formula/frame.h"

static bool is_intercept(const zic_design *design, const zi_column_group *group)
{
    for (int64_t i = 0; group->values.data && i < design->rows; i++) {
        double x = zi_vector_at(group->values, i, 1);
        if (x < 1 || x > 1)
            return false;
    }
    return group->codes == NULL;
}

/* The number of a part's groups of columns that come before its terms. */
static int64_t intercept_groups(const zic_design *design, const zi_design_part *part)
{
    return part->group_count > 0 && is_intercept(design, part->groups);
}

zic_status zi_design_terms(const zic_design *design, int32_t part, zi_pool *pool,
                           const zi_fixed_term **terms, int64_t *count, zic_error **error)
{
    if (design->frame) {
        *terms = design->frame->parts[part].fixed;
        *count = design->frame->parts[part].fixed_count;
        return ZIC_OK;
    }
    const zi_design_part *columns = &design->parts[part];
    zi_fixed_term *list = ZI_NEW(pool, zi_fixed_term, columns->group_count);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    *terms = list;
    *count = 0;
    for (int64_t g = intercept_groups(design, columns), first = g; g < columns->group_count;
         first += columns->groups[g++].width)
        list[(*count)++] = (zi_fixed_term){columns->names[first], first, columns->groups[g].width};
    return ZIC_OK;
}

bool zi_term_is_marginal(const zi_fixed_term *inner, const zi_fixed_term *outer)
{
    return inner->order > 0 && inner->order < outer->order &&
           zi_product_is_within(&(zi_product){NULL, inner->order, inner->variables}, -1,
                                &(zi_product){NULL, outer->order, outer->variables});
}

static void keep_columns(const zic_design *design, const bool *keep, zi_pool *pool,
                         zi_design_part *part)
{
    const zi_design_part whole = *part;
    zi_column_group *groups = ZI_NEW(pool, zi_column_group, whole.group_count);
    const char **names = ZI_NEW(pool, const char *, whole.width);
    *part = (zi_design_part){whole.stated, 0, 0, groups, names, whole.offset};
    int64_t leading = intercept_groups(design, &whole);
    for (int64_t g = 0, first = 0; g < whole.group_count && !pool->failed;
         first += whole.groups[g++].width) {
        if (g >= leading && !keep[g - leading])
            continue;
        groups[part->group_count++] = whole.groups[g];
        for (int64_t j = 0; j < whole.groups[g].width; j++)
            names[part->width++] = whole.names[first + j];
    }
}

static zic_status subset_of_arrays(const zic_design *design, const bool *const *keep,
                                   zic_design **subset, zic_error **error)
{
    ZI_CHECK(zic_design_new(design->rows, NULL, 0, subset, error));
    zic_design *self = *subset;
    zi_design_inherit(self, design);
    uint8_t *incomplete = ZI_NEW_RAW(&self->pool, uint8_t, design->rows);
    if (incomplete)
        zi_design_find_incomplete(design, 0, design->rows, incomplete);
    self->incomplete = incomplete;
    self->latent = design->latent;
    self->latent_count = design->latent_count;
    for (int part = 0; part < ZI_DESIGN_PARTS; part++) {
        self->parts[part] = design->parts[part];
        if (keep[part])
            keep_columns(design, keep[part], &self->pool, &self->parts[part]);
    }
    if (!self->pool.failed)
        return ZIC_OK;
    zic_design_free(self);
    *subset = NULL;
    return ZI_OUT_OF_MEMORY(error);
}

/* Returns whether the part is more than an intercept. */
static bool write_part(const zi_frame_part *part, const bool *keep, zi_text *text)
{
    const zi_expansion *expansion = &part->expansion;
    bool written = keep && !expansion->intercept;
    zi_text_add(text, "%s", written ? "0" : "");
    for (int64_t t = 0; keep && t < expansion->term_count; t++)
        if (t >= part->fixed_count || keep[t]) {
            zi_text_add(text, "%s%s", written ? " + " : "", expansion->terms[t].label);
            written = true;
        }
    zi_text_add(text, "%s", written ? "" : "1");
    return written;
}

static void write_formula(const zi_frame *frame, const bool *const *keep, zi_pool *pool,
                          zi_text *text)
{
    const zi_node *response = frame->recipe->syntax.response;
    const char *label = response ? zi_node_label(pool, response) : NULL;
    zi_text_add(text, "%s%s", label ? label : "", response ? " ~ " : "~ ");
    int64_t needed = 0;
    for (int part = 0; part < ZI_DESIGN_PARTS; part++) {
        zi_text_add(text, "%s", part > 0 ? " | " : "");
        if (write_part(&frame->parts[part], keep[part], text) || part == ZIC_PART_COUNT ||
            (part == ZIC_PART_ZERO && keep[part]))
            needed = text->length;
    }
    pool->failed |= text->failed;
    if (!text->failed)
        text->data[needed] = 0;
}

/* The design of another formula, whose variables `design` has all learnt. It frees the text. */
static zic_status rebuild(const zic_design *design, zi_text *text, zi_pool *owned,
                          zic_design **rebuilt, zic_error **error)
{
    zic_status status;
    zi_frame frame = {.table = design->table, .error = error};
    ZI_TRY(ZI_POOL_STATUS(owned, error));
    ZI_TRY(zi_recipe_new(owned, text->data, &frame.recipe, error));
    zi_recipe *recipe = frame.recipe, *whole = zi_recipe_share(design->recipe, &recipe->pool);
    ZI_TRY(ZI_POOL_STATUS(&recipe->pool, error));
    recipe->weights = whole->weights;
    recipe->trials = whole->trials;
    recipe->weight_kind = whole->weight_kind;
    memcpy(recipe->memory, whole->memory, sizeof recipe->memory);
    status = zi_frame_build(&frame, design, owned, rebuilt);
out:
    zi_text_free(text);
    zi_pool_free(owned);
    return status;
}

zic_status zi_design_subset(const zic_design *design, const bool *const keep[ZI_DESIGN_PARTS],
                            zic_design **subset, zic_error **error)
{
    *subset = NULL;
    if (design->frame == NULL)
        return subset_of_arrays(design, keep, subset, error);
    zi_pool owned = {0};
    zi_text text = {0};
    write_formula(design->frame, keep, &owned, &text);
    return rebuild(design, &text, &owned, subset, error);
}

/* The formula as it stands, then a bar, the terms of its zero part and those inside offset(). */
static void write_exposed_formula(const zi_frame *frame, zi_pool *pool, zi_text *text)
{
    const zi_node *response = frame->recipe->syntax.response;
    const zi_frame_part *count = &frame->parts[ZIC_PART_COUNT];
    const char *label = response ? zi_node_label(pool, response) : NULL;
    bool *all = ZI_NEW_RAW(pool, bool, count->fixed_count);
    if (pool->failed)
        return;
    memset(all, true, (size_t)count->fixed_count);
    zi_text_add(text, "%s%s", label ? label : "", response ? " ~ " : "~ ");
    write_part(count, all, text);
    zi_text_add(text, " | ");
    write_part(&frame->parts[ZIC_PART_ZERO], all, text);
    const zi_expansion *expansion = &count->expansion;
    for (int64_t t = count->fixed_count; t < expansion->term_count; t++) {
        const zi_variable *variable = &expansion->variables[expansion->terms[t].variables[0]];
        if (variable->kind != ZI_VARIABLE_OFFSET)
            continue;
        zi_node inside = *variable->node->first;
        inside.keyword = NULL;
        bool is_term = inside.kind == ZI_NODE_NAME || inside.kind == ZI_NODE_CALL;
        label = inside.kind == ZI_NODE_NUMBER ? NULL : zi_node_label(pool, &inside);
        if (label)
            zi_text_add(text, is_term ? " + %s" : " + I(%s)", label);
    }
    pool->failed |= text->failed;
}

zic_status zi_design_add_exposure(const zic_design **design, zi_pool *pool, zic_error **error)
{
    const zic_design *given = *design;
    if (given->frame == NULL || given->recipe->syntax.parts[ZIC_PART_ZERO] ||
        given->parts[ZIC_PART_COUNT].offset.data == NULL)
        return ZIC_OK;
    zi_pool owned = {0};
    zi_text text = {0};
    zic_design *exposed = NULL;
    write_exposed_formula(given->frame, &owned, &text);
    ZI_CHECK(rebuild(given, &text, &owned, &exposed, error));
    zi_design_share(exposed, pool);
    zic_design_free(exposed);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    *design = exposed;
    return ZIC_OK;
}
