/* The value of each variable, and the levels of those that are factors. */
#include "data/formula/bases.h"
#include "data/formula/tape.h"
#include "data/levels.h"

#include <math.h>

static bool is_factor_call(const zi_node *node)
{
    return zi_node_is_call(node, "factor") || zi_node_is_call(node, "as.factor") ||
           zi_node_is_call(node, "relevel") || zi_node_is_call(node, "ordered") ||
           zi_node_is_call(node, "C");
}

const zi_node *zi_factor_source(const zi_node *node)
{
    while (node && is_factor_call(node))
        node = node->first;
    return node && node->kind == ZI_NODE_NAME ? node : NULL;
}

/* Levels over all rows, with the order that the formula asks for. */
typedef struct {
    zi_levels levels;
    const char *reference;
    const zi_node *listed; /* c(...), or NULL */
    int32_t time_unit;     /* of the column whose levels they are */
} draft;

typedef struct {
    const double *x;
    int32_t *codes;
} truth_coding;

static zic_status code_truths(zi_frame *frame, const void *operands)
{
    truth_coding self = *(const truth_coding *)operands;
    for (int64_t i = 0; i < frame->rows; i++)
        self.codes[i] = isnan(self.x[i]) ? -1 : self.x[i] != 0;
    return ZIC_OK;
}

static zic_status levels_of_numbers(zi_frame *frame, const zi_numbers *numbers, zi_levels *levels)
{
    zi_column column = {.numbers = numbers->vector.data};
    if (!numbers->logical && frame->tape) {
        *levels = zi_taped_level(frame, column.numbers);
        return ZI_FRAME_STATUS(frame);
    }
    if (!numbers->logical)
        return zi_levels_of_column(frame->pool, &column, frame->rows, levels, frame->error);
    static const char *const labels[] = {"FALSE", "TRUE"};
    int32_t *codes = ZI_NEW_RAW(frame->pool, int32_t, frame->rows);
    *levels = (zi_levels){.count = 2, .labels = labels, .codes = codes};
    return ZI_FRAME_RUN(frame, code_truths, truth_coding, column.numbers, codes);
}

static bool is_literal(const zi_node *node)
{
    return node->kind == ZI_NODE_STRING || node->kind == ZI_NODE_NUMBER;
}

static zic_status read_order(const zi_frame *frame, const zi_node *call, const zi_node *order,
                             draft *found)
{
    bool sound = zi_node_is_call(call, "relevel") ? is_literal(order) : zi_node_is_call(order, "c");
    for (const zi_node *level = order->first; level; level = level->next)
        sound &= is_literal(level);
    if (!sound)
        return ZI_FRAME_FAIL(
            frame, order,
            "write ref = \"a\" in relevel(), or levels = c(\"a\", \"b\") in factor()");
    found->reference = is_literal(order) ? order->text : NULL;
    found->listed = is_literal(order) ? found->listed : order;
    return ZIC_OK;
}

static zic_status draft_levels(zi_frame *frame, const zi_node *node, zi_role role, draft *found)
{
    if (zi_node_is_call(node, "cut"))
        return zi_frame_cut(frame, node, role, &found->levels);
    if (zi_node_is_call(node, "C") && node->first)
        return draft_levels(frame, node->first, role, found);
    if (is_factor_call(node)) {
        bool relevel = zi_node_is_call(node, "relevel");
        const zi_node *arguments[2];
        ZI_CHECK(zi_frame_arguments(frame, node,
                                    (const char *[]){"x", relevel ? "ref" : "levels", NULL},
                                    1 + relevel, arguments));
        ZI_CHECK(draft_levels(frame, arguments[0], role, found));
        return arguments[1] ? read_order(frame, node, arguments[1], found) : ZIC_OK;
    }
    const zi_column *column = NULL;
    if (node->kind == ZI_NODE_NAME)
        ZI_CHECK(zi_frame_column(frame, node, role, &column));
    if (column) {
        found->time_unit = column->time_unit;
        if (frame->references && role == ZI_ROLE_FIXED)
            found->reference = zi_registry_get(frame->references, column->name);
        return zi_levels_of_column(frame->pool, column, frame->rows, &found->levels, frame->error);
    }
    zi_numbers numbers;
    ZI_CHECK(zi_frame_numbers(frame, node, role, &numbers));
    return levels_of_numbers(frame, &numbers, &found->levels);
}

/* Which levels occur in rows that are used. NULL if memory ran out. */
static bool *find_used(zi_frame *frame, const zi_levels *levels)
{
    bool *used = ZI_NEW(frame->pool, bool, levels->count);
    for (int64_t i = 0, left = used ? levels->count : 0; i < frame->rows && left > 0; i++) {
        int32_t code = levels->codes[i];
        if (code >= 0 && !used[code] && zi_frame_uses_row(frame, i)) {
            used[code] = true;
            left--;
        }
    }
    return used;
}

/* Levels that are being listed, with the place in that list of each level of their source. */
typedef struct {
    const zi_levels *source;
    int32_t *place; /* negative until it is listed */
    const char **labels;
    double *numbers;
    int64_t count;
} listing;

static void list_level(listing *self, int64_t level)
{
    if (self->place[level] >= 0)
        return;
    self->labels[self->count] = self->source->labels[level];
    if (self->numbers)
        self->numbers[self->count] = self->source->numbers[level];
    self->place[level] = (int32_t)self->count++;
}

static zic_status list_label(zi_frame *frame, listing *self, const bool *used, const char *label,
                             bool required)
{
    const zi_levels *source = self->source;
    int32_t level = -1;
    ZI_CHECK(zi_levels_match(source, &(zi_levels){source->name, 1, &label}, &level, frame->error));
    if (level >= 0 && used[level])
        list_level(self, level);
    else if (required)
        return ZI_FAIL(frame->error, ZIC_ERROR_DATA,
                       "the reference level \"%s\" of `%s` is in no row that is fitted", label,
                       source->name);
    return ZIC_OK;
}

static zic_status learn_order(zi_frame *frame, const draft *found, const bool *used, listing *self)
{
    if (found->reference)
        ZI_CHECK(list_label(frame, self, used, found->reference, true));
    for (const zi_node *level = found->listed ? found->listed->first : NULL; level;
         level = level->next)
        ZI_CHECK(list_label(frame, self, used, level->text, false));
    for (int64_t k = 0; k < found->levels.count; k++) {
        if (used[k] && found->listed && self->place[k] < 0)
            return ZI_FRAME_FAIL(frame, found->listed, "these levels lack \"%s\"",
                                 found->levels.labels[k]);
        if (used[k])
            list_level(self, k);
    }
    return ZIC_OK;
}

/* Starts from the fitted levels. Unseen ones follow them if the role is latent. */
static zic_status recall_order(zi_frame *frame, const zi_levels *known, const bool *used,
                               zi_role role, listing *self)
{
    self->count = known->count;
    memcpy((void *)self->labels, (const void *)known->labels,
           (size_t)known->count * sizeof *self->labels);
    if (known->numbers && self->numbers)
        zi_copy(self->numbers, known->numbers, known->count);
    else
        self->numbers = NULL;
    ZI_CHECK(zi_levels_match(known, self->source, self->place, frame->error));
    for (int64_t k = 0; role == ZI_ROLE_LATENT && k < self->source->count; k++)
        if (used[k])
            list_level(self, k);
    return ZIC_OK;
}

zic_status zi_frame_refuse_level(const zi_frame *frame, int64_t row, const char *name,
                                 const char *label)
{
    return ZI_FAIL(frame->error, ZIC_ERROR_DATA,
                   "row %lld: `%s` is \"%s\", a level that the model was not fitted to",
                   (long long)row + 1, name, label);
}

/* A row whose level was not listed is an error if it is used, and otherwise incomplete. */
static zic_status drop_unlisted(zi_frame *frame, const listing *self)
{
    const zi_levels *source = self->source;
    for (int64_t i = 0; i < frame->rows; i++) {
        if (source->codes[i] < 0 || self->place[source->codes[i]] >= 0)
            continue;
        if (zi_frame_uses_row(frame, i))
            return zi_frame_refuse_level(frame, i, source->name, source->labels[source->codes[i]]);
        ZI_CHECK(zi_frame_drop_row(frame, i));
    }
    return ZIC_OK;
}

static zic_status recode(zi_frame *frame, listing *self, zi_role role, zi_levels *levels)
{
    const zi_levels *source = self->source;
    bool unlisted = false, same = role == ZI_ROLE_LATENT;
    for (int64_t k = 0; k < source->count; k++) {
        unlisted |= self->place[k] < 0;
        same &= self->place[k] == k;
    }
    if (unlisted)
        ZI_CHECK(drop_unlisted(frame, self));
    *levels = (zi_levels){source->name, self->count, self->labels, self->numbers, source->codes};
    if (same)
        return ZIC_OK;
    int32_t *codes = ZI_NEW_RAW(frame->pool, int32_t, frame->rows), shift = role == ZI_ROLE_FIXED;
    ZI_CHECK(ZI_FRAME_STATUS(frame));
    const int32_t *old = source->codes, *place = self->place;
    for (int64_t i = 0, rows = frame->rows; i < rows; i++)
        codes[i] = place[old[i]] - shift;
    levels->codes = codes;
    return ZIC_OK;
}

/* Brings a draft's levels into the fitted order, which is learnt or recalled. */
static zic_status settle(zi_frame *frame, const draft *found, zi_role role, zi_levels *levels)
{
    const zi_levels *source = &found->levels;
    const zi_levels *known = zi_registry_get(&frame->recipe->memory[role], source->name);
    if (known == NULL && frame->references == NULL)
        return ZI_FAIL(frame->error, ZIC_ERROR_DATA, "the model lacks the levels of `%s`",
                       source->name);
    if (known && frame->tape)
        return zi_taped_recall(frame, known, source, found->time_unit, role, levels);
    int64_t most = source->count + (known ? known->count : 0);
    listing self = {
        source, ZI_NEW_RAW(frame->pool, int32_t, source->count + 1),
        ZI_NEW_RAW(frame->pool, const char *, most),
        source->numbers && role == ZI_ROLE_LATENT ? ZI_NEW_RAW(frame->pool, double, most) : NULL};
    const bool *used = find_used(frame, source);
    ZI_CHECK(ZI_FRAME_STATUS(frame));
    memset(self.place++, -1, (size_t)(source->count + 1) * sizeof *self.place);
    ZI_CHECK(known ? recall_order(frame, known, used, role, &self)
                   : learn_order(frame, found, used, &self));
    ZI_CHECK(recode(frame, &self, role, levels));
    if (known)
        return ZIC_OK;
    if (role == ZI_ROLE_FIXED && levels->count == 1)
        return ZI_FAIL(frame->error, ZIC_ERROR_DATA,
                       "`%s` is \"%s\" in every row that is fitted, but a factor needs two levels",
                       levels->name, levels->labels[0]);
    return zi_recipe_remember(frame->recipe, role, levels, frame->error);
}

/* Whether a fixed variable is a factor before anything is evaluated. */
static zic_status is_factor(zi_frame *frame, const zi_node *node, const char *label, bool *factor)
{
    *factor = is_factor_call(node) || zi_node_is_call(node, "cut");
    if (node->kind != ZI_NODE_NAME)
        return ZIC_OK;
    *factor = zi_registry_get(&frame->recipe->memory[ZI_ROLE_FIXED], label) != NULL;
    const zi_column *column = NULL;
    if (frame->references)
        ZI_CHECK(zi_frame_column(frame, node, ZI_ROLE_FIXED, &column));
    *factor |= column && column->numbers == NULL && column->stray == NULL;
    return ZIC_OK;
}

static zic_status compute(zi_frame *frame, const zi_node *node, const char *label, zi_role role,
                          bool as_levels, zi_value *value)
{
    draft found = {0};
    if (role == ZI_ROLE_FIXED && zi_node_is_call(node, "poly"))
        return zi_frame_poly(frame, node, value);
    if (role == ZI_ROLE_FIXED && (zi_node_is_call(node, "ns") || zi_node_is_call(node, "bs")))
        return zi_frame_spline(frame, node, value);
    if (role == ZI_ROLE_FIXED && zi_node_is_smooth(node))
        return zi_frame_smooth(frame, node, value);
    if (role == ZI_ROLE_FIXED)
        ZI_CHECK(is_factor(frame, node, label, &as_levels));
    if (as_levels) {
        ZI_CHECK(draft_levels(frame, node, role, &found));
    } else {
        zi_numbers numbers;
        ZI_CHECK(zi_frame_numbers(frame, node, role, &numbers));
        if (!numbers.logical || role == ZI_ROLE_LATENT) {
            value->width = 1;
            value->columns =
                zi_pool_copy(frame->pool, (const void *)&numbers.vector.data, 1, sizeof(double *));
            return ZIC_OK;
        }
        ZI_CHECK(levels_of_numbers(frame, &numbers, &found.levels));
    }
    found.levels.name = label;
    ZI_CHECK(settle(frame, &found, role, &value->levels));
    return role == ZI_ROLE_FIXED ? zi_frame_contrasts(frame, node, value) : ZIC_OK;
}

zic_status zi_frame_value(zi_frame *frame, const zi_node *node, zi_role role, bool as_levels,
                          const zi_value **value)
{
    const char *label = zi_node_label(frame->pool, node);
    const char *key = as_levels ? zi_pool_join(frame->pool, "levels of ", label, "") : label;
    bool stale = (role == ZI_ROLE_FIXED || frame->in_trend) && frame->replaced &&
                 zi_node_mentions(node, frame->replaced->name);
    key = stale && frame->in_trend ? zi_pool_join(frame->pool, "replaced ", key, "") : key;
    ZI_CHECK(ZI_FRAME_STATUS(frame));
    if ((*value = zi_registry_get(&frame->values[role], key)) != NULL)
        return ZIC_OK;
    if (frame->parent && !stale)
        *value = zi_registry_get(&frame->parent->values[role], key);
    if (*value == NULL) {
        zi_value *fresh = ZI_NEW(frame->pool, zi_value, 1);
        ZI_CHECK(ZI_FRAME_STATUS(frame));
        ZI_CHECK(compute(frame, node, label, role, as_levels, fresh));
        *value = fresh;
    }
    return zi_registry_put(&frame->values[role], key, *value, frame->error);
}

/* A label that cannot be confused with two labels and a colon. */
static const char *set_apart(zi_pool *pool, const char *label)
{
    return strpbrk(label, ":\"") ? zi_node_label(pool, &(zi_node){ZI_NODE_STRING, .text = label})
                                 : label;
}

typedef struct {
    zi_levels outer, inner;
    bool paired;        /* the outer labels are those of pairs */
    const char **label; /* on a tape, where the row's goes */
} pairing;

static const char *label_pair(zi_pool *pool, const pairing *self, int64_t outer, int64_t inner)
{
    const char *first = self->outer.labels[outer];
    return zi_pool_join(pool, self->paired ? first : set_apart(pool, first), ":",
                        set_apart(pool, self->inner.labels[inner]));
}

static zic_status label_taped_pair(zi_frame *frame, const void *operands)
{
    const pairing *self = operands;
    *self->label = label_pair(frame->pool, self, self->outer.codes[0], self->inner.codes[0]);
    return ZI_FRAME_STATUS(frame);
}

/* The pairs of levels that occur. `outer` may itself be pairs, and is replaced. */
static zic_status pair_levels(zi_frame *frame, zi_levels *outer, bool paired,
                              const zi_levels *inner)
{
    zi_pool *pool = frame->pool;
    pairing both = {*outer, *inner, paired};
    if (frame->tape) {
        *outer = zi_taped_level(frame, NULL);
        outer->labels = both.label = ZI_NEW(pool, const char *, 1);
        return zi_frame_run(frame, label_taped_pair, &both, sizeof both);
    }
    double *keys = ZI_NEW_RAW(pool, double, frame->rows);
    ZI_CHECK(ZI_FRAME_STATUS(frame));
    for (int64_t i = 0; i < frame->rows; i++)
        keys[i] = outer->codes[i] < 0 || inner->codes[i] < 0
                      ? NAN
                      : (double)(outer->codes[i] * inner->count + inner->codes[i]);
    zi_levels pairs;
    ZI_CHECK(levels_of_numbers(frame, &(zi_numbers){{keys, 1}}, &pairs));
    const char **labels = ZI_NEW(pool, const char *, pairs.count);
    for (int64_t k = 0; k < pairs.count && !pool->failed; k++) {
        int64_t key = (int64_t)pairs.numbers[k];
        labels[k] = label_pair(pool, &both, key / inner->count, key % inner->count);
    }
    *outer = (zi_levels){.count = pairs.count, .labels = labels, .codes = pairs.codes};
    return ZI_FRAME_STATUS(frame);
}

zic_status zi_frame_grouping(zi_frame *frame, const zi_expansion *expansion, const zi_product *term,
                             zi_levels *levels)
{
    draft found = {0};
    for (int k = 0; k < term->order; k++) {
        const zi_value *value;
        ZI_CHECK(zi_frame_value(frame, expansion->variables[term->variables[k]].node,
                                ZI_ROLE_LATENT, true, &value));
        if (k == 0)
            found.levels = value->levels;
        else
            ZI_CHECK(pair_levels(frame, &found.levels, k > 1, &value->levels));
    }
    found.levels.name = term->label;
    *levels = found.levels;
    return term->order > 1 ? settle(frame, &found, ZI_ROLE_LATENT, levels) : ZIC_OK;
}
