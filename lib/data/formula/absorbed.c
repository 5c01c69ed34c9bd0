/* The factors that a formula absorbs, as in fe(id), fe(state:year) or fe(id, year). */
#include "data/formula/bases.h"
#include "data/formula/tape.h"

bool zi_expansion_absorbs(const zi_expansion *expansion)
{
    for (const zi_product *term = expansion->terms; term < expansion->terms + expansion->term_count;
         term++)
        if (expansion->variables[term->variables[0]].kind == ZI_VARIABLE_ABSORBED)
            return true;
    return false;
}

typedef struct {
    zi_levels levels;
    int64_t fitted;
} unseen_check;

static zic_status refuse_unseen(zi_frame *frame, const void *operands)
{
    const unseen_check *self = operands;
    const zi_levels *levels = &self->levels;
    for (int64_t i = 0; i < frame->rows; i++)
        if (levels->codes[i] >= self->fitted && zi_frame_uses_row(frame, i))
            return zi_frame_refuse_level(frame, i, levels->name, levels->labels[levels->codes[i]]);
    return ZIC_OK;
}

static zic_status add_factor(zi_frame *frame, const zi_expansion *groups, const zi_product *term,
                             zi_design_part *part)
{
    for (int64_t k = 0; k < part->absorbed_count; k++)
        if (strcmp(part->absorbed[k].name, term->label) == 0)
            return ZIC_OK;
    zi_levels levels;
    ZI_CHECK(zi_frame_grouping(frame, groups, term, &levels));
    const zi_levels *fitted = zi_registry_get(&frame->recipe->memory[ZI_ROLE_LATENT], term->label);
    if (fitted && levels.count > fitted->count) {
        ZI_CHECK(ZI_FRAME_RUN(frame, refuse_unseen, unseen_check, levels, fitted->count));
        levels.count = fitted->count;
    }
    zi_levels *list =
        zi_pool_extend(frame->pool, part->absorbed, part->absorbed_count, sizeof levels);
    ZI_CHECK(ZI_FRAME_STATUS(frame));
    list[part->absorbed_count++] = levels;
    part->absorbed = list;
    return ZIC_OK;
}

static zic_status add_call(zi_frame *frame, const zi_node *call, zi_design_part *part)
{
    if (call->first == NULL)
        return ZI_FRAME_FAIL(frame, call, "fe() lacks the column whose levels it absorbs");
    for (const zi_node *argument = call->first; argument; argument = argument->next) {
        zi_expansion groups;
        ZI_CHECK(zi_expand(frame->pool, frame->recipe->syntax.text, argument, NULL, &groups,
                           frame->error));
        bool plain = groups.term_count > 0 && argument->keyword == NULL;
        for (int64_t v = 0; v < groups.variable_count; v++)
            plain &= groups.variables[v].kind == ZI_VARIABLE_PLAIN &&
                     !zi_node_is_smooth(groups.variables[v].node);
        if (!plain)
            return ZI_FRAME_FAIL(frame, argument,
                                 "fe() takes columns of groups, as in fe(id) or fe(state:year)");
        for (int64_t t = 0; t < groups.term_count; t++)
            ZI_CHECK(add_factor(frame, &groups, &groups.terms[t], part));
    }
    return ZIC_OK;
}

zic_status zi_frame_absorbed(zi_frame *frame, const zi_expansion *expansion, zi_design_part *part)
{
    for (const zi_product *term = expansion->terms; term < expansion->terms + expansion->term_count;
         term++)
        for (int k = 0; k < term->order; k++) {
            const zi_variable *variable = &expansion->variables[term->variables[k]];
            if (variable->kind != ZI_VARIABLE_ABSORBED)
                continue;
            if (zi_recipe_is_joint(frame->recipe))
                return ZI_FRAME_FAIL(frame, variable->node,
                                     "fe() takes one response; with several, write factor()");
            if (term->order > 1)
                return ZI_FRAME_FAIL(
                    frame, variable->node,
                    "`%s` has no meaning: to absorb the cells of two factors write "
                    "fe(a:b), and for a slope in each level x:factor(a)",
                    term->label);
            ZI_CHECK(add_call(frame, variable->node, part));
        }
    return ZIC_OK;
}
