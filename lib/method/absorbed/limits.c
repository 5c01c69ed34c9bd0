/* Finds the levels whose effects are infinite, such as one with only zeros. Their rows are then
 * certain and say nothing of that part, which may leave another factor's level with only such rows,
 * so the search goes in rounds. */
#include "method/absorbed/levels.h"

/* What a row's likelihood does as its predictor goes to either infinity, as bits. */
enum {
    FALLS_BELOW = 1,
    FALLS_ABOVE = 2,
    FALLS_BOTH_WAYS = FALLS_BELOW | FALLS_ABOVE,
    HAS_ROW = 4
};

static void mark_block(const zi_blocked_rows *model, int64_t b, int part, uint8_t *marks)
{
    const zi_kernel *kernel = &model->kernel;
    bool above = model->blocks[b].row_class != ZI_ROWS_BELOW;
    int count = model->blocks[b].count;
    if (part != ZI_COUNT) {
        int falls = part != ZI_ZERO ? FALLS_BOTH_WAYS : above ? FALLS_ABOVE : FALLS_BELOW;
        memset(marks, HAS_ROW | falls, (size_t)count);
        return;
    }
    const double *y = zi_blocked_rows_column(model, b, ZI_STORED_Y);
    const double *trials =
        model->trials < 0 ? NULL : zi_blocked_rows_column(model, b, model->trials);
    bool cut = zi_kernel_renormalises(kernel) && !zi_family_is_continuous(kernel->family);
    double threshold = (double)kernel->law.threshold;
    double least = cut && above ? threshold + 1 : 0, most = cut && !above ? threshold : -1;
    for (int i = 0; i < count; i++)
        marks[i] = (uint8_t)(HAS_ROW | (y[i] != least ? FALLS_BELOW : 0) |
                             (y[i] != most && !(trials && y[i] == trials[i]) ? FALLS_ABOVE : 0));
}

/* Sets the states of the part's levels that were finite. Returns whether any went to a limit. */
static bool judge_levels(zi_absorbed_rows *self, int part, int32_t round, uint8_t *by_level)
{
    const zi_blocked_rows *model = self->model;
    const zi_coded_factor *end = self->factors + self->factor_count;
    memset(by_level, 0, (size_t)self->size + ZI_SPARE_LEVELS);
    for (int64_t b = 0; b < model->block_count; b++) {
        uint8_t marks[ZI_BLOCK];
        mark_block(model, b, part, marks);
        for (const zi_coded_factor *f = self->factors; f < end; f++) {
            const int32_t *codes = f->codes + b * ZI_BLOCK;
            for (int i = 0, n = f->stated.part == part ? model->blocks[b].count : 0; i < n; i++)
                by_level[codes[i]] |= marks[i];
        }
    }
    bool any = false;
    for (const zi_coded_factor *f = self->factors; f < end; f++)
        for (int32_t k = 0; f->stated.part == part && k < f->stated.count; k++) {
            int32_t *state = &self->states[f->stated.first + k];
            int marks = by_level[f->stated.first + k];
            if (*state != ZI_LEVEL_FINITE || (marks & FALLS_BOTH_WAYS) == FALLS_BOTH_WAYS)
                continue;
            *state = !(marks & HAS_ROW) ? ZI_LEVEL_EMPTY : marks & FALLS_BELOW ? round : -round;
            any |= *state != ZI_LEVEL_EMPTY;
        }
    return any;
}

/* Leaves nothing in the row's predictor but the spare effect of its limit. */
static void retire_row(zi_absorbed_rows *self, int part, int64_t slot, int32_t state)
{
    const zi_blocked_rows *model = self->model;
    int64_t b = slot / ZI_BLOCK, i = slot % ZI_BLOCK;
    for (int64_t f = 0; f < self->factor_count; f++)
        if (self->factors[f].stated.part == part)
            self->factors[f].codes[slot] = self->size + ZI_NO_LEVEL;
    zi_leading_factor(self, part)->codes[slot] = zi_limit_code(self, part, state);
    if (model->parts[part].offset >= 0)
        zi_blocked_rows_column(model, b, model->parts[part].offset)[i] = 0;
    self->rows_at_limit[part] += zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT)[i];
}

static void retire_rows(zi_absorbed_rows *self, int part)
{
    for (const zi_coded_factor *f = self->factors; f < self->factors + self->factor_count; f++) {
        int64_t slots = f->stated.part == part ? self->model->block_count * ZI_BLOCK : 0;
        for (int64_t slot = 0; slot < slots; slot++)
            if (f->codes[slot] < self->size && self->states[f->codes[slot]] != ZI_LEVEL_FINITE)
                retire_row(self, part, slot, self->states[f->codes[slot]]);
    }
}

zic_status zi_find_level_limits(zi_absorbed_rows *self, zic_error **error)
{
    zi_pool pool = {0};
    uint8_t *by_level = ZI_NEW_RAW(&pool, uint8_t, self->size + ZI_SPARE_LEVELS);
    ZI_CHECK(ZI_POOL_STATUS(&pool, error));
    for (int part = 0; part < ZI_DESIGN_PARTS; part++)
        for (int32_t round = 1; self->absorbs[part] && round < ZI_LEVEL_EMPTY &&
                                judge_levels(self, part, round, by_level);
             round++)
            retire_rows(self, part);
    zi_pool_free(&pool);
    return ZIC_OK;
}
