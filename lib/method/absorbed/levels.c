#include "method/absorbed/levels.h"

#include "base/memory.h"
#include "linalg/incidence.h"

/* Rows say something of both sides of a hurdle, but no row's likelihood joins them. */
static bool meet(const zi_absorbed_rows *self, const zi_coded_factor *a, const zi_coded_factor *b)
{
    return self->model->kernel.law.zeros != ZIC_ZEROS_HURDLE ||
           (a->stated.part == ZI_ZERO) == (b->stated.part == ZI_ZERO);
}

/* The widest first, and then the widest that does not meet it, if there is one. */
static void list_factors(zi_absorbed_rows *self, const zic_design *design)
{
    zi_coded_factor *factors = self->factors;
    for (int32_t part = 0, count = 0; part < ZI_DESIGN_PARTS; part++)
        for (int32_t place = 0;
             self->model->kernel.uses[part] && place < design->parts[part].absorbed_count;
             place++) {
            const zi_levels *levels = &design->parts[part].absorbed[place];
            int32_t at = count++;
            for (; at > 0 && factors[at - 1].stated.count < levels->count; at--)
                factors[at] = factors[at - 1];
            factors[at].stated =
                (zi_absorbed_factor){part, place, 0, (int32_t)levels->count, levels->name};
            self->absorbs[part] = true;
        }
    self->information.leading = factors->stated.count;
    for (int64_t f = 1; f < self->factor_count; f++) {
        zi_coded_factor apart = factors[f];
        if (meet(self, factors, &apart))
            continue;
        memmove(factors + 2, factors + 1, (size_t)(f - 1) * sizeof *factors);
        factors[1] = apart;
        self->information.leading += apart.stated.count;
        break;
    }
}

static zic_status number_levels(zi_absorbed_rows *self, const zic_design *design, zic_error **error)
{
    int64_t size = 0, slots = self->model->block_count * ZI_BLOCK;
    for (int64_t f = 0; f < self->factor_count; f++) {
        self->factors[f].stated.first = (int32_t)size;
        size += self->factors[f].stated.count;
    }
    int64_t most_entries = slots * self->factor_count * (self->factor_count - 1) / 2;
    if (zi_max(zi_max(size, slots), most_entries) >= INT32_MAX - ZI_SPARE_LEVELS)
        return ZI_FAIL(error, ZIC_ERROR_MEMORY,
                       "%lld rows are too many to absorb %lld factors; merge equal rows and give "
                       "them weights",
                       (long long)self->model->rows, (long long)self->factor_count);
    self->size = self->information.size = (int32_t)size;
    /* Each column is stored by row, and five times by level. A row's entry takes two integers and
     * a value, and the fit keeps a copy. */
    const double by_level = 5, by_entry = 3.5;
    double columns = ZI_PANEL;
    for (int part = 0; part < ZI_DESIGN_PARTS; part++)
        columns += self->model->kernel.uses[part] ? (double)design->parts[part].width : 0;
    return zi_require_memory(
        columns * ((double)slots + by_level * (double)size) + by_entry * (double)most_entries,
        "a fit with so many columns beside its absorbed factors",
        "absorb the other factors of many levels too, as each of their levels is a column", error);
}

static const int32_t *design_codes(const zic_design *design, const zi_coded_factor *factor)
{
    return design->parts[factor->stated.part].absorbed[factor->stated.place].codes;
}

/* A stable counting sort of each class. */
static void sort_by_widest(const zi_absorbed_rows *self, const zic_design *design, zi_pool *pool)
{
    const zi_blocked_rows *model = self->model;
    const int32_t *codes = design_codes(design, self->factors);
    int64_t levels = self->factors->stated.count;
    int32_t *next = ZI_NEW_RAW(pool, int32_t, levels + 1);
    int64_t *before = ZI_NEW_RAW(pool, int64_t, model->rows);
    for (int c = 0; c < ZI_ROW_CLASSES && !pool->failed; c++) {
        int64_t *source = model->source + model->class_start[c] * ZI_BLOCK, count = 0;
        for (int64_t b = model->class_start[c]; b < model->class_start[c + 1]; b++)
            count += model->blocks[b].count;
        memset(next, 0, (size_t)(levels + 1) * sizeof *next);
        for (int64_t i = 0; i < count; i++)
            next[codes[before[i] = source[i]] + 1]++;
        for (int64_t level = 0; level < levels; level++)
            next[level + 1] += next[level];
        for (int64_t i = 0; i < count; i++)
            source[next[codes[before[i]]]++] = before[i];
        for (; count % ZI_BLOCK != 0; count++)
            source[count] = source[count - 1];
    }
}

static void code_rows(zi_absorbed_rows *self, const zic_design *design, zi_coded_factor *factor)
{
    const zi_blocked_rows *model = self->model;
    const int32_t *given = design_codes(design, factor);
    int32_t *codes = factor->codes =
        ZI_NEW_RAW(&self->pool, int32_t, model->block_count * ZI_BLOCK);
    for (int64_t b = 0; codes && b < model->block_count; b++, codes += ZI_BLOCK) {
        bool above = model->blocks[b].row_class != ZI_ROWS_BELOW;
        int count = zi_kernel_informs(&model->kernel, above, factor->stated.part)
                        ? model->blocks[b].count
                        : 0;
        const int64_t *source = model->source + b * ZI_BLOCK;
        for (int i = 0, first = factor->stated.first; i < count; i++)
            codes[i] = first + given[source[i]];
        for (int i = count; i < ZI_BLOCK; i++)
            codes[i] = self->size + ZI_NO_LEVEL;
    }
}

static zic_status find_ranks(zi_absorbed_rows *self, zi_pool *pool, zic_error **error)
{
    const int32_t **codes = ZI_NEW(pool, const int32_t *, self->factor_count);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    self->exact_rank = true;
    for (int part = 0; part < ZI_DESIGN_PARTS; part++) {
        zi_incidence incidence = {self->model->block_count * ZI_BLOCK, 0, self->size, codes};
        for (int64_t f = 0; f < self->factor_count; f++)
            if (self->factors[f].stated.part == part)
                codes[incidence.factors++] = self->factors[f].codes;
        zi_incidence_rank found = {.exact = true};
        if (incidence.factors > 0)
            ZI_CHECK(zi_incidence_find_rank(&incidence, self->keys, &found, error));
        self->levels[part] = found.levels;
        self->rank[part] = found.rank;
        self->exact_rank &= found.exact;
    }
    return ZIC_OK;
}

static void list_pairs(zi_absorbed_rows *self)
{
    const zi_coded_factor *end = self->factors + self->factor_count;
    self->pairs = ZI_NEW(&self->pool, zi_factor_pair, self->factor_count * self->factor_count / 2);
    for (const zi_coded_factor *a = self->factors; a < end; a++)
        for (const zi_coded_factor *b = a + 1; b < end && !self->pool.failed; b++)
            if (meet(self, a, b))
                self->pairs[self->pair_count++] = (zi_factor_pair){
                    a, b, ZI_NEW(&self->pool, int32_t, self->model->block_count * ZI_BLOCK)};
}

/* Lists the slots by their level of one factor. Level k has those up to ends[k]. */
static void group_slots(const zi_absorbed_rows *self, const zi_coded_factor *factor, int32_t *ends,
                        int32_t *slots)
{
    int32_t count = (int32_t)self->model->block_count * ZI_BLOCK, first = factor->stated.first;
    memset(ends, 0, (size_t)(factor->stated.count + 1) * sizeof *ends);
    for (int32_t slot = 0; slot < count; slot++)
        if (factor->codes[slot] < self->size)
            ends[factor->codes[slot] - first + 1]++;
    for (int32_t k = 0; k < factor->stated.count; k++)
        ends[k + 1] += ends[k];
    for (int32_t slot = 0; slot < count; slot++)
        if (factor->codes[slot] < self->size)
            slots[ends[factor->codes[slot] - first]++] = slot;
}

/* Entries are counted from 1 here, so that 0 is the spare one, before the matrix's values. */
static void find_pattern(zi_absorbed_rows *self, zi_pool *pool)
{
    int64_t slot_count = self->pair_count > 0 ? self->model->block_count * ZI_BLOCK : 0;
    int32_t *start = ZI_NEW(&self->pool, int32_t, self->size + 1), entries = 0;
    int32_t *rows = ZI_NEW_RAW(pool, int32_t, self->pair_count * slot_count);
    int32_t *slots = ZI_NEW_RAW(pool, int32_t, slot_count);
    int32_t *ends = ZI_NEW_RAW(pool, int32_t, self->size + 1);
    int32_t *latest = ZI_NEW(pool, int32_t, self->size); /* each level's last entry */
    if (pool->failed || self->pool.failed)
        return;
    const zi_factor_pair *pairs = self->pairs, *last = pairs + self->pair_count;
    for (const zi_coded_factor *f = self->factors; f < self->factors + self->factor_count; f++) {
        const zi_factor_pair *own = pairs;
        while (pairs < last && pairs->first == f)
            pairs++;
        if (own < pairs)
            group_slots(self, f, ends, slots);
        for (int32_t k = 0; k < f->stated.count; k++) {
            int32_t opened = entries;
            for (const zi_factor_pair *pair = own; pair < pairs; pair++)
                for (int32_t at = k > 0 ? ends[k - 1] : 0; at < ends[k]; at++) {
                    int32_t row = pair->second->codes[slots[at]];
                    if (row >= self->size)
                        continue;
                    if (latest[row] <= opened) {
                        rows[entries++] = row;
                        latest[row] = entries;
                    }
                    pair->entries[slots[at]] = latest[row];
                }
            start[f->stated.first + k + 1] = entries;
        }
    }
    zi_schur_matrix *h = &self->information;
    h->start = start;
    h->row = zi_pool_copy(&self->pool, rows, entries, sizeof *rows);
    h->diagonal = ZI_NEW(&self->pool, double, self->size + ZI_SPARE_LEVELS);
    h->values = ZI_NEW_RAW(&self->pool, double, entries + 1);
    h->values = h->values ? h->values + 1 : NULL;
}

static zic_status join_levels(zi_absorbed_rows *self, const zic_design *design, zi_pool *scratch,
                              zic_error **error)
{
    self->factor_count = zi_absorbed_count(design, &self->model->kernel);
    self->factors = ZI_NEW(&self->pool, zi_coded_factor, self->factor_count);
    ZI_CHECK(ZI_POOL_STATUS(&self->pool, error));
    list_factors(self, design);
    ZI_CHECK(number_levels(self, design, error));
    sort_by_widest(self, design, scratch);
    for (int64_t f = 0; f < self->factor_count; f++)
        code_rows(self, design, &self->factors[f]);
    self->states = ZI_NEW(&self->pool, int32_t, self->size);
    self->keys = ZI_NEW(&self->pool, int32_t, self->size);
    ZI_CHECK(ZI_POOL_STATUS(&self->pool, error));
    return find_ranks(self, scratch, error);
}

zic_status zi_absorbed_rows_init(zi_absorbed_rows *self, zi_blocked_rows *model,
                                 const zi_response_distribution *law, const zic_design *design,
                                 zi_team *team, zic_error **error)
{
    zic_status status;
    zi_pool scratch = {0};
    *self = (zi_absorbed_rows){.model = model};
    ZI_TRY(zi_blocked_rows_start(model, law, design, team, error));
    ZI_TRY(join_levels(self, design, &scratch, error));
    zi_pool_free(&scratch);
    ZI_TRY(zi_blocked_rows_store_columns(model, design, ZI_STORE_STANDARDISED | ZI_STORE_DENSE,
                                         team, error));
    ZI_TRY(zi_find_level_limits(self, error));
    list_pairs(self);
    find_pattern(self, &scratch);
    ZI_TRY(ZI_POOL_STATUS(&scratch, error));
    ZI_TRY(ZI_POOL_STATUS(&self->pool, error));
    zi_pool_free(&scratch);
    ZI_TRY(zi_take_within_levels(self, team, error));
    unsigned obstacles = 0;
    status = zi_blocked_rows_condition(model, &obstacles, team, error);
out:
    zi_pool_free(&scratch);
    return status;
}

const zi_coded_factor *zi_leading_factor(const zi_absorbed_rows *self, int part)
{
    const zi_coded_factor *factor = self->factors;
    while (factor->stated.part != part)
        factor++;
    return factor;
}

zi_rows zi_absorbed_block(const zi_absorbed_rows *self, int64_t block, const double *x,
                          const double *effects, const zi_count_table *table, zi_block_work *work)
{
    zi_rows rows = zi_block_rows(self->model, block, x, table, work);
    for (const zi_coded_factor *f = self->factors; f < self->factors + self->factor_count; f++) {
        const int32_t *codes = f->codes + block * ZI_BLOCK;
        double *predictor = work->predictor[f->stated.part];
        if (rows.predictor[f->stated.part] == NULL)
            continue;
        for (int i = 0; i < rows.count; i++)
            predictor[i] += effects[codes[i]];
        zi_fill(predictor + rows.count, predictor[rows.count - 1],
                zi_padded(rows.count) - rows.count);
    }
    return rows;
}
