/* The columns of fixed terms, with R's contrasts, order and names. */
#include "data/formula/tape.h"
#include "data/number.h"

/* The columns that a part may have beside a factor of more than ZI_MAX_COLUMNS levels. */
enum {
    MOST_BESIDE_WIDEST = 200
};

/* A variable within one term. */
typedef struct {
    const zi_variable *variable;
    const zi_value *value;
    bool full; /* a factor with a column for its reference level too */
    int64_t width;
} member;

typedef struct {
    int order;
    member members[ZI_HIGHEST_ORDER];
    int64_t width; /* at most INT32_MAX */
} coding;

/* A factor has contrasts if the term without it lies within an earlier term. */
static bool has_margin(const zi_expansion *expansion, const zi_product *term, int32_t variable)
{
    for (const zi_product *earlier = expansion->terms; earlier < term; earlier++)
        if (zi_product_is_within(term, variable, earlier))
            return true;
    return term->order == 1;
}

/* `spanned` is false until an intercept, or a factor that stands in for it, has been seen. */
static zic_status code_term(zi_frame *frame, const zi_expansion *expansion, const zi_product *term,
                            bool *spanned, coding *coded)
{
    coded->order = term->order;
    coded->width = 1;
    for (int k = 0; k < term->order; k++) {
        member *next = &coded->members[k];
        *next = (member){&expansion->variables[term->variables[k]]};
        ZI_CHECK(zi_frame_value(frame, next->variable->node, ZI_ROLE_FIXED, false, &next->value));
        next->width = next->value->width;
        if (next->value->levels.codes) {
            next->full = !*spanned || !has_margin(expansion, term, term->variables[k]);
            next->width = next->value->levels.count - !next->full;
            *spanned = true;
        }
        if (next->value->contrasts && !next->full)
            next->value = next->value->contrasts;
        coded->width = zi_min(coded->width * next->width, INT32_MAX);
    }
    return ZIC_OK;
}

static const char *column_name(zi_pool *pool, const coding *coded, int64_t column)
{
    const char *name = NULL;
    for (const member *m = coded->members; m < coded->members + coded->order;
         column /= m++->width) {
        const char *own = m->variable->label;
        if (m->value->levels.codes)
            own =
                zi_pool_join(pool, own, m->value->levels.labels[column % m->width + !m->full], "");
        else if (m->value->suffixes)
            own = zi_pool_join(pool, own, m->value->suffixes[column % m->width], "");
        else if (m->value->numbered)
            own =
                zi_pool_join(pool, own, zi_number_label(pool, (double)(column % m->width + 1)), "");
        name = m == coded->members ? own : zi_pool_join(pool, name, ":", own);
    }
    return name;
}

typedef struct {
    const int32_t *old, *own; /* the first may be NULL */
    int32_t shift, step;
    int32_t *codes;
} crossing;

static zic_status cross_rows(zi_frame *frame, const void *operands)
{
    crossing self = *(const crossing *)operands;
    for (int64_t i = 0, rows = frame->rows; i < rows; i++) {
        int32_t before = self.old ? self.old[i] : 0, code = self.own[i] + self.shift;
        self.codes[i] = (before + self.step * code) | -((before | code) < 0);
    }
    return ZIC_OK;
}

/* The codes of the factors among the first `count` members, of which the first varies fastest. */
static zic_status cross_factors(zi_frame *frame, const member *members, int count,
                                zi_column_group *crossed)
{
    zi_column_group group = {.width = 1};
    int32_t *codes = NULL;
    for (const member *m = members; m < members + count; group.width *= m++->width) {
        const int32_t *own = m->value->levels.codes, *old = group.codes;
        if (own == NULL)
            continue;
        group.codes = own;
        if (old == NULL && !m->full)
            continue;
        codes = codes ? codes : ZI_NEW_RAW(frame->pool, int32_t, frame->rows);
        ZI_CHECK(ZI_FRAME_RUN(frame, cross_rows, crossing, old, own, m->full, (int32_t)group.width,
                              codes));
        group.codes = codes;
    }
    *crossed = group;
    return ZIC_OK;
}

/* The second operand is `x` or, without that, whether a row has the code. */
typedef struct {
    const double *first, *x;
    const int32_t *codes;
    int64_t code;
    double *product;
} multiplication;

static zic_status multiply_rows(zi_frame *frame, const void *operands)
{
    multiplication self = *(const multiplication *)operands;
    for (int64_t i = 0, rows = frame->rows; i < rows; i++)
        self.product[i] = self.first[i] * (self.x ? self.x[i] : self.codes[i] == self.code);
    return ZIC_OK;
}

/* The product of the numeric members, and of the indicators of the factors from `crossed` on, in
 * the combination numbered `index`. */
static zic_status multiply(zi_frame *frame, const coding *coded, int crossed, int64_t index,
                           zi_vector *values)
{
    const double *product = NULL;
    double *owned = NULL;
    for (int k = 0; k < coded->order; k++) {
        const member *m = &coded->members[k];
        const int32_t *codes = m->value->levels.codes;
        int64_t column = k < crossed ? 0 : index % m->width;
        index /= k < crossed ? 1 : m->width;
        if (codes && k < crossed)
            continue;
        const double *x = codes ? NULL : m->value->columns[column];
        if (product == NULL) {
            product = x;
            continue;
        }
        owned = owned ? owned : ZI_NEW_RAW(frame->pool, double, frame->rows);
        ZI_CHECK(ZI_FRAME_RUN(frame, multiply_rows, multiplication, product, x, codes,
                              column - m->full, owned));
        product = owned;
    }
    *values = (zi_vector){product, 1};
    return ZIC_OK;
}

/* A term is one group of columns, unless a variable of several numeric columns splits it. */
static zic_status make_block(zi_frame *frame, const coding *coded, zi_design_part *block)
{
    int crossed = 0;
    while (crossed < coded->order && coded->members[crossed].value->width <= 1)
        crossed++;
    zi_column_group group;
    ZI_CHECK(cross_factors(frame, coded->members, crossed, &group));
    int64_t count = group.width ? coded->width / group.width : 0;
    zi_column_group *groups = ZI_NEW_RAW(frame->pool, zi_column_group, count);
    const char **names = ZI_NEW_RAW(frame->pool, const char *, coded->width);
    for (int64_t g = 0; g < count && !frame->pool->failed; g++) {
        ZI_CHECK(multiply(frame, coded, crossed, g, &group.values));
        groups[g] = group;
    }
    for (int64_t j = 0; j < coded->width && !frame->pool->failed; j++)
        names[j] = column_name(frame->pool, coded, j);
    *block = (zi_design_part){
        .width = coded->width, .group_count = count, .groups = groups, .names = names};
    return ZI_FRAME_STATUS(frame);
}

/* A term that is coded alike in two parts, or in the parent, has the same storage. */
static zic_status find_block(zi_frame *frame, const char *label, const coding *coded,
                             const zi_design_part **block)
{
    char marks[ZI_HIGHEST_ORDER + 1] = {0};
    bool stale = false;
    for (int k = 0; k < coded->order; k++) {
        const member *m = &coded->members[k];
        marks[k] = m->full ? '+' : '-';
        stale |= frame->replaced && zi_node_mentions(m->variable->node, frame->replaced->name);
    }
    const char *key = zi_pool_join(frame->pool, marks, " ", label);
    ZI_CHECK(ZI_FRAME_STATUS(frame));
    if ((*block = zi_registry_get(&frame->blocks, key)) != NULL)
        return ZIC_OK;
    if (frame->parent && !stale)
        *block = zi_registry_get(&frame->parent->blocks, key);
    if (*block == NULL) {
        zi_design_part *fresh = ZI_NEW(frame->pool, zi_design_part, 1);
        ZI_CHECK(ZI_FRAME_STATUS(frame));
        ZI_CHECK(make_block(frame, coded, fresh));
        *block = fresh;
    }
    return zi_registry_put(&frame->blocks, key, *block, frame->error);
}

/* The levels of a term with one factor and no wider variable, which are at most as many as the
 * rows. 0 for any other term. */
static int64_t lone_factor_width(const coding *coded)
{
    int64_t widest = 0;
    for (const member *m = coded->members; m < coded->members + coded->order; m++)
        widest = m->value->levels.codes ? zi_max(widest, m->width) : widest;
    return widest == coded->width ? widest : 0;
}

/* The widest factor is eliminated level by level, so it may pass the limit on columns if the others
 * are few. */
static zic_status check_width(zi_frame *frame, const zi_variable *variable, const char *label,
                              int64_t width, int64_t widest)
{
    const double bytes_per_entry = 80; /* in all the matrices of a search */
    if (width <= ZI_MAX_COLUMNS || width - widest <= MOST_BESIDE_WIDEST)
        return ZIC_OK;
    return ZI_FRAME_FAIL(frame, variable->node,
                         "`%s` takes its part past the limit of %d columns, and a fit would need "
                         "about %.1f GB of memory; absorb a factor of so many levels with fe(id), "
                         "or give it grouped effects with (1 | id)",
                         label, ZI_MAX_COLUMNS,
                         bytes_per_entry * (double)width * (double)(width - widest) / 1e9);
}

/* Finds each term's place, so that too many columns are refused before any is made. */
static zic_status place_terms(zi_frame *frame, zi_frame_part *part, int64_t *width)
{
    const zi_expansion *expansion = &part->expansion;
    zi_fixed_term *terms = ZI_NEW(frame->pool, zi_fixed_term, expansion->term_count);
    ZI_CHECK(ZI_FRAME_STATUS(frame));
    part->fixed = terms;
    part->fixed_count = 0;
    bool absorbs = zi_expansion_absorbs(expansion), spanned = expansion->intercept || absorbs;
    int64_t widest = 0;
    *width = expansion->intercept && !absorbs;
    for (const zi_product *term = expansion->terms;
         term < expansion->terms + expansion->term_count && term->fixed; term++) {
        coding coded;
        ZI_CHECK(code_term(frame, expansion, term, &spanned, &coded));
        uint32_t full = 0;
        for (int k = 0; k < coded.order; k++)
            full |= (uint32_t)coded.members[k].full << k;
        terms[part->fixed_count++] =
            (zi_fixed_term){term->label, *width, coded.width, term->order, term->variables, full};
        *width += coded.width;
        widest = zi_max(widest, lone_factor_width(&coded));
        ZI_CHECK(check_width(frame, &expansion->variables[term->variables[0]], term->label, *width,
                             widest));
    }
    return ZIC_OK;
}

static void append_block(zi_design_part *columns, zi_column_group *groups, const char **names,
                         const zi_design_part *block)
{
    for (int64_t g = 0; g < block->group_count; g++)
        groups[columns->group_count++] = block->groups[g];
    for (int64_t j = 0; j < block->width; j++)
        names[columns->width++] = block->names[j];
}

zic_status zi_frame_columns(zi_frame *frame, zi_frame_part *part, zi_design_part *columns)
{
    const zi_expansion *expansion = &part->expansion;
    int64_t width = 0;
    ZI_CHECK(place_terms(frame, part, &width));
    zi_column_group *groups = ZI_NEW_RAW(frame->pool, zi_column_group, width);
    const char **names = ZI_NEW_RAW(frame->pool, const char *, width);
    ZI_CHECK(ZI_FRAME_STATUS(frame));
    *columns = (zi_design_part){.stated = true, .groups = groups, .names = names};
    bool absorbs = zi_expansion_absorbs(expansion), spanned = expansion->intercept || absorbs;
    if (expansion->intercept && !absorbs)
        append_block(columns, groups, names, &zi_intercept_part);
    for (const zi_product *term = expansion->terms; term < expansion->terms + part->fixed_count;
         term++) {
        coding coded;
        const zi_design_part *block;
        ZI_CHECK(code_term(frame, expansion, term, &spanned, &coded));
        ZI_CHECK(find_block(frame, term->label, &coded, &block));
        append_block(columns, groups, names, block);
    }
    return ZIC_OK;
}
