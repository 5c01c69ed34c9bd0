#include "method/smooth/columns.h"

#include "terms/smooths/smooth.h"

static const zi_local_columns ones = {.size = 1, .cells = 1, .used = 1, .dense = true};
static const int32_t first_cell[ZI_BLOCK];

static void add_fixed(zi_smooth_columns *self, int predictor, const zi_indexed *indexed)
{
    const zi_standardised_part *part = &self->model->basis.parts[predictor];
    int64_t used = indexed ? 1 : part->dense, cells = indexed ? indexed->width : 1;
    zi_local_columns columns = {
        part->first + (indexed ? indexed->first : 0),  cells * used,   cells, used,
        (used + ZI_CUBIC_TERMS - 1) & -ZI_CUBIC_TERMS, indexed == NULL};
    self->sets[self->set_count] =
        (zi_column_set){columns, predictor, .indexed = indexed, .twin = self->set_count};
    self->set_count += columns.size > 0;
}

static void add_smooth(zi_smooth_columns *self, int64_t t)
{
    const zi_term *terms = self->terms->terms;
    const zi_smooth *smooth = zi_smooth_of(&terms[t]);
    const zi_smooth_basis *basis = &smooth->basis;
    int64_t twin = 0;
    while (strcmp(terms[twin].label, terms[t].label) != 0)
        twin++;
    zi_local_columns columns = {self->model->basis.size + self->terms->first_effect[t],
                                terms[t].pattern.size,
                                smooth->curves * basis->cells,
                                basis->width,
                                basis->width,
                                .basis = basis};
    self->sets[self->set_count++] = (zi_column_set){columns, smooth->part, t, .twin = twin};
    self->enters[smooth->part] = true;
}

static zi_set_pair make_pair(zi_smooth_columns *self, int64_t wide, int64_t narrow, int64_t *length)
{
    bool single = narrow == self->set_count;
    zi_set_pair pair = {{&self->sets[wide].columns, single ? &ones : &self->sets[narrow].columns,
                         !single && self->sets[wide].twin == self->sets[narrow].twin},
                        wide,
                        narrow,
                        *length};
    *length += zi_local_pair_length(&pair.local);
    self->work_length = zi_max(self->work_length, pair.local.narrow->size * pair.local.wide->width);
    return pair;
}

void zi_smooth_columns_init(zi_smooth_columns *self, zi_pool *pool, const zi_blocked_rows *model,
                            const zi_terms *terms)
{
    int64_t most = terms->count + ZI_PREDICTORS + 1;
    for (int p = 0; p < ZI_PREDICTORS; p++)
        most += model->parts[p].indexed_count;
    *self = (zi_smooth_columns){model,
                                terms,
                                ZI_ISA_SELECT(zi_local_ops, model->kernel.isa),
                                model->basis.size + terms->size,
                                .sets = ZI_NEW(pool, zi_column_set, most),
                                .pairs = ZI_NEW(pool, zi_set_pair, most * (most + 1) / 2),
                                .singles = ZI_NEW(pool, zi_set_pair, terms->count)};
    if (pool->failed)
        return;
    for (int64_t t = 0; t < terms->count; t++)
        add_smooth(self, t);
    for (int p = 0; p < ZI_PREDICTORS; p++) {
        add_fixed(self, p, NULL);
        for (int64_t g = 0; g < model->parts[p].indexed_count; g++)
            add_fixed(self, p, &model->parts[p].indexed[g]);
    }
    for (int64_t t = 0; t < terms->count; t++)
        self->singles[t] = make_pair(self, t, self->set_count, &self->single_length);
    for (int64_t a = 0; a < self->set_count; a++)
        for (int64_t b = a; b < self->set_count; b++) {
            /* Smooths come first, and waste nothing on padding as the wide set. */
            bool swapped = self->sets[a].columns.dense && !self->sets[b].columns.dense;
            self->pairs[self->pair_count++] =
                make_pair(self, swapped ? b : a, swapped ? a : b, &self->pair_length);
        }
}

typedef struct {
    const zi_smooth_columns *columns;
    const zic_design *design;
} locator;

static void locate_task(void *context, int64_t task, int worker)
{
    const locator *self = context;
    const zi_blocked_rows *model = self->columns->model;
    const zi_terms *terms = self->columns->terms;
    for (int64_t t = 0; t < terms->count; t++) {
        const zi_column_set *set = &self->columns->sets[t];
        const zi_smooth *smooth = zi_smooth_of(&terms->terms[t]);
        const zi_latent_statement *statement = &self->design->latent[terms->statement[t]];
        if (set->twin != t)
            continue;
        ZI_FOR_TASK_BLOCKS(b, model, task)
        for (int64_t slot = b * ZI_BLOCK; slot < b * ZI_BLOCK + zi_padded(model->blocks[b].count);
             slot++) {
            zi_smooth_site site = zi_smooth_locate(smooth, statement, model->source[slot],
                                                   set->place + slot * smooth->basis.place_size);
            set->cell[slot] = site.cell;
            if (set->multiplier)
                set->multiplier[slot] = site.multiplier;
        }
    }
}

zic_status zi_smooth_columns_locate(zi_smooth_columns *self, zi_pool *pool,
                                    const zic_design *design, zi_team *team, zic_error **error)
{
    int64_t slots = self->model->block_count * ZI_BLOCK;
    for (int64_t t = 0; t < self->terms->count; t++) {
        zi_column_set *set = &self->sets[t];
        const zi_latent_statement *statement = &design->latent[self->terms->statement[t]];
        const zi_smooth_options *options = statement->factors[0].options;
        if (set->twin != t)
            continue;
        set->cell = ZI_NEW_RAW(pool, int32_t, slots);
        set->place = ZI_NEW_RAW(pool, double, slots * set->columns.basis->place_size);
        if (statement->effects->values.data || options->first_level > 0)
            set->multiplier = ZI_NEW_RAW(pool, double, slots);
    }
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    return zi_team_run(team, zi_blocked_rows_tasks(self->model), locate_task,
                       &(locator){self, design}, error);
}

zi_local_rows *zi_smooth_columns_new_rows(const zi_smooth_columns *self, zi_pool *pool)
{
    zi_local_rows *rows = ZI_NEW(pool, zi_local_rows, self->set_count + 1);
    for (int64_t s = 0; s < self->set_count && !pool->failed; s++) {
        const zi_column_set *set = &self->sets[s];
        rows[s].cell = first_cell;
        if (!set->columns.dense)
            rows[s].values = set->twin != s ? rows[set->twin].values
                                            : ZI_NEW(pool, double, ZI_BLOCK * set->columns.width);
        if (set->indexed)
            rows[s].own_cell = ZI_NEW(pool, int32_t, ZI_BLOCK);
    }
    double *one = ZI_NEW_RAW(pool, double, ZI_BLOCK);
    if (!pool->failed) {
        zi_fill(one, 1, ZI_BLOCK);
        rows[self->set_count] = (zi_local_rows){first_cell, one};
    }
    return pool->failed ? NULL : rows;
}

static void load_factor(const zi_blocked_rows *model, const zi_indexed *factor, int64_t block,
                        zi_local_rows *rows)
{
    const int32_t *codes = factor->codes + block * ZI_BLOCK;
    const double *values =
        factor->values < 0 ? NULL : zi_blocked_rows_column(model, block, factor->values);
    rows->cell = rows->own_cell;
    for (int64_t i = 0; i < zi_padded(model->blocks[block].count); i++) {
        rows->own_cell[i] = codes[i] < 0 ? 0 : codes[i];
        rows->values[i * ZI_CUBIC_TERMS] = codes[i] < 0 ? 0 : values ? values[i] : 1;
    }
}

void zi_smooth_columns_load(const zi_smooth_columns *self, int64_t block, bool fixed,
                            zi_local_rows *rows)
{
    const zi_blocked_rows *model = self->model;
    int count = zi_padded(model->blocks[block].count);
    for (int64_t s = 0; s < (fixed ? self->set_count : self->terms->count); s++) {
        const zi_column_set *set = &self->sets[s];
        const zi_smooth_basis *basis = set->columns.basis;
        if (basis) {
            rows[s].cell = self->sets[set->twin].cell + block * ZI_BLOCK;
            if (set->twin == s)
                self->ops->evaluate(basis, count, set->place + block * ZI_BLOCK * basis->place_size,
                                    set->multiplier ? set->multiplier + block * ZI_BLOCK : NULL,
                                    rows[s].values);
        } else if (set->indexed) {
            load_factor(model, set->indexed, block, &rows[s]);
        } else {
            rows[s].values =
                zi_blocked_rows_column(model, block, model->parts[set->predictor].columns);
        }
    }
}

void zi_smooth_columns_scatter(const zi_smooth_columns *self, const zi_set_pair *pair, int count,
                               const zi_local_rows *rows, const double *weight, double *tables)
{
    const zi_local_columns *wide = pair->local.wide;
    if (wide->dense)
        self->model->ops->cross(zi_padded(count), wide->used, pair->local.narrow->used,
                                rows[pair->wide].values, rows[pair->narrow].values, weight, false,
                                tables + pair->start, wide->width);
    else
        self->ops->scatter(&pair->local, count, rows[pair->wide], rows[pair->narrow], weight,
                           tables + pair->start);
}

void zi_smooth_columns_gather(const zi_smooth_columns *self, const zi_set_pair *pair, int count,
                              const zi_local_rows *rows, const double *tables, double *sums)
{
    const zi_local_columns *wide = pair->local.wide;
    if (!wide->dense) {
        self->ops->gather(&pair->local, count, rows[pair->wide], rows[pair->narrow],
                          tables + pair->start, sums);
        return;
    }
    for (int64_t j = 0; j < pair->local.narrow->used; j++) {
        double combined[ZI_BLOCK] = {0};
        self->model->ops->combine(zi_padded(count), wide->used, rows[pair->wide].values,
                                  tables + pair->start + j * wide->width, combined);
        for (int64_t i = 0; i < count; i++)
            sums[i * ZI_CUBIC_TERMS] += combined[i] * rows[pair->narrow].values[j * ZI_STRIDE + i];
    }
}
