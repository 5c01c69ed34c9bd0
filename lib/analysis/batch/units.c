#include "analysis/batch/units.h"

#include "terms/term.h"

typedef struct {
    zi_units *units;
    const zic_design *design;
    const zi_design_part *part;
    int64_t first, end; /* the tested groups of columns */
    uint8_t *incomplete;
    zi_pool *pool;
} finder;

static const zi_levels *levels_of(const finder *self, int64_t statement)
{
    return &self->design->latent[statement].factors[0].levels;
}

static bool same_in(const zi_column_group *group, int64_t a, int64_t b)
{
    return (group->codes == NULL || group->codes[a] == group->codes[b]) &&
           zi_vector_at(group->values, a, 1) == zi_vector_at(group->values, b, 1);
}

static bool same_treatment(const finder *self, int64_t a, int64_t b)
{
    bool same = true;
    for (int64_t g = self->first; g < self->end; g++)
        same &= same_in(&self->part->groups[g], a, b);
    return same;
}

/* Makes a unit of the rows of each level that agree in the tested term. False if a level needs more
 * than `most` units, or if the pool fails. */
static bool split(const finder *self, const zi_levels *levels, int64_t most)
{
    zi_units *units = self->units;
    int32_t *slots = ZI_NEW_RAW(self->pool, int32_t, (levels->count * most));
    if (slots == NULL)
        return false;
    memset(slots, -1, (size_t)(levels->count * most) * sizeof *slots);
    units->count = 0;
    for (int64_t row = 0; row < self->design->rows; row++) {
        units->of_row[row] = -1;
        if (self->incomplete[row])
            continue;
        int32_t *slot = slots + levels->codes[row] * most, *end = slot + most;
        while (slot < end && *slot >= 0 && !same_treatment(self, units->leader[*slot], row))
            slot++;
        if (slot == end)
            return false;
        if (*slot < 0) {
            units->leader[units->count] = row;
            *slot = (int32_t)units->count++;
        }
        units->of_row[row] = *slot;
    }
    return true;
}

static void take_rows(const finder *self)
{
    zi_units *units = self->units;
    units->count = 0;
    for (int64_t row = 0; row < self->design->rows; row++) {
        units->of_row[row] = self->incomplete[row] ? -1 : (int32_t)units->count;
        if (!self->incomplete[row])
            units->leader[units->count++] = row;
    }
}

static bool varies_in_units(const finder *self, const zi_column_group *group)
{
    const zi_units *units = self->units;
    for (int64_t row = 0; row < self->design->rows; row++)
        if (units->of_row[row] >= 0 && !same_in(group, units->leader[units->of_row[row]], row))
            return true;
    return false;
}

static bool has_slope(const zi_latent_statement *statement)
{
    bool slope = false;
    for (int k = 0; k < statement->effect_count; k++)
        slope |= statement->effects[k].values.data != NULL;
    return slope;
}

/* Whether the slope of some group is on the tested term, so that its effect differs by group. */
static bool has_tested_slope(const finder *self, const zi_latent_statement *statement)
{
    if (!has_slope(statement))
        return false;
    if (!split(self, &statement->factors[0].levels, self->units->tested + 1))
        return true;
    for (int k = 0; k < statement->effect_count; k++) {
        zi_column_group slope = {.values = statement->effects[k].values};
        if (slope.values.data && !varies_in_units(self, &slope))
            return true;
    }
    return false;
}

/* The grouping with the fewest levels among those to which the term is assigned, or else among
 * those that differ in its effect; -1 if there is none. */
static int64_t find_grouping(const finder *self, bool assigned)
{
    int64_t found = -1;
    for (int64_t s = 0; s < self->design->latent_count; s++)
        if ((found < 0 || levels_of(self, s)->count < levels_of(self, found)->count) &&
            (assigned ? split(self, levels_of(self, s), 1)
                      : has_tested_slope(self, &self->design->latent[s])))
            found = s;
    return found;
}

static void take_blocks(const finder *self, const int32_t *codes, int64_t levels, int32_t shift)
{
    zi_units *units = self->units;
    units->blocks = levels + shift;
    for (int64_t u = 0; u < units->count; u++)
        units->block[u] = codes[units->leader[u]] + shift;
}

/* A grouping that holds several whole units becomes fixed blocks. False if there are two, as only
 * one can. */
static bool block_by_grouping(const finder *self)
{
    const zi_levels *chosen = NULL;
    for (int64_t s = 0; s < self->design->latent_count; s++) {
        const zi_levels *levels = levels_of(self, s);
        if (levels->count >= self->units->count ||
            varies_in_units(self, &(zi_column_group){.codes = levels->codes}))
            continue;
        if (chosen && memcmp(chosen->codes, levels->codes,
                             (size_t)self->design->rows * sizeof *levels->codes) != 0)
            return false;
        chosen = levels;
    }
    if (chosen)
        take_blocks(self, chosen->codes, chosen->count, 0);
    return true;
}

static bool is_tested(const finder *self, int64_t group)
{
    return group >= self->first && group < self->end;
}

/* The widest untested factor, if the part has an intercept for its reference level; or -1. */
static int64_t widest_factor(const finder *self)
{
    const zi_column_group *groups = self->part->groups;
    int64_t widest = -1;
    for (int64_t g = 1; g < self->part->group_count && !groups->codes && !groups->values.data; g++)
        if (groups[g].codes && groups[g].values.data == NULL && !is_tested(self, g) &&
            !self->units->varies[g] && (widest < 0 || groups[g].width > groups[widest].width))
            widest = g;
    return widest;
}

static void choose_columns(const finder *self)
{
    zi_units *units = self->units;
    const zi_column_group *groups = self->part->groups;
    for (int64_t g = 0; g < self->part->group_count; g++) {
        units->varies[g] = units->pooled && varies_in_units(self, &groups[g]);
        units->columns += units->varies[g] ? 0 : groups[g].width;
    }
    units->absorbed = units->blocks > 0 ? -1 : widest_factor(self);
    if (units->absorbed >= 0) {
        take_blocks(self, groups[units->absorbed].codes, groups[units->absorbed].width, 1);
        units->columns -= groups[units->absorbed].width;
    }
}

static void find_units(const finder *self)
{
    zi_units *units = self->units;
    int64_t assigned = find_grouping(self, true);
    int64_t differing = assigned < 0 ? find_grouping(self, false) : -1;
    bool modelled = true;
    units->pooled = assigned >= 0 || differing >= 0;
    if (units->pooled)
        modelled = split(self, levels_of(self, zi_max(assigned, differing)),
                         assigned >= 0 ? 1 : units->tested + 1);
    else
        take_rows(self);
    if (modelled) {
        modelled = block_by_grouping(self);
        choose_columns(self);
    }
    if (assigned >= 0) {
        units->groups = units->count;
        units->group_coefficients = units->columns + zi_max(units->blocks - 1, 0);
    } else if (differing >= 0) {
        units->groups = levels_of(self, differing)->count;
        units->group_coefficients = units->tested;
    }
    units->count = modelled ? units->count : 0;
}

static finder start(zi_units *units, const zic_design *design, zi_tested_columns tested)
{
    finder self = {units, design, &design->parts[tested.part]};
    for (int64_t g = 0, column = 0; g < self.part->group_count;
         column += self.part->groups[g++].width) {
        self.first += column < tested.first;
        self.end += column < tested.first + tested.width;
    }
    return self;
}

zic_status zi_units_find(zi_units *units, const zic_design *design, zi_tested_columns tested,
                         zi_pool *pool, zic_error **error)
{
    *units = (zi_units){.tested = tested.width};
    for (int64_t s = 0; s < design->latent_count; s++)
        if (!zi_statement_kind(&design->latent[s])->exchangeable)
            return ZIC_OK;
    finder self = start(units, design, tested);
    self.pool = pool;
    self.incomplete = ZI_NEW_RAW(pool, uint8_t, design->rows);
    units->of_row = ZI_NEW_RAW(pool, int32_t, design->rows);
    units->leader = ZI_NEW_RAW(pool, int64_t, design->rows);
    units->block = ZI_NEW_RAW(pool, int32_t, design->rows);
    units->varies = ZI_NEW(pool, bool, self.part->group_count);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_design_find_incomplete(design, 0, design->rows, self.incomplete);
    find_units(&self);
    return ZI_POOL_STATUS(pool, error);
}

/* Beside an intercept a column is centred, so that a calendar year is not mistaken for one. */
static void fill_column(const finder *self, int64_t g, int64_t level, int64_t column)
{
    zi_units *units = self->units;
    const zi_column_group *groups = self->part->groups;
    bool centred = units->blocks > 0 || (g > 0 && !groups->codes && !groups->values.data);
    double origin = centred ? zi_group_value(&groups[g], level, units->leader[0]) : 0;
    for (int64_t u = 0; u < units->count; u++)
        units->x[u * units->columns + column] =
            zi_group_value(&groups[g], level, units->leader[u]) - origin;
}

zic_status zi_units_fill(zi_units *units, const zic_design *design, zi_tested_columns tested,
                         zi_pool *pool, zic_error **error)
{
    finder self = start(units, design, tested);
    units->x = ZI_NEW_RAW(pool, double, (units->count * units->columns));
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    int64_t untested = 0, next_tested = units->columns - units->tested;
    for (int64_t g = 0; g < self.part->group_count; g++)
        for (int64_t level = 0;
             !units->varies[g] && g != units->absorbed && level < self.part->groups[g].width;
             level++)
            fill_column(&self, g, level, is_tested(&self, g) ? next_tested++ : untested++);
    return ZIC_OK;
}
