#include "method/absorbed/level_sums.h"

#include "linalg/dense.h"

zi_level_sums zi_level_sums_new(zi_pool *pool, const zi_absorbed_rows *rows)
{
    zi_level_sums self = {rows, 1 + rows->model->basis.size,
                          .stride = rows->size + ZI_SPARE_LEVELS};
    self.panel_count = (self.columns + ZI_PANEL - 1) / ZI_PANEL;
    self.sums = ZI_NEW_RAW(pool, zi_lanes, self.panel_count * self.stride);
    self.solution = ZI_NEW(pool, zi_lanes, self.panel_count * self.stride);
    self.solver = zi_schur_solver_new(pool, &rows->information);
    self.block = ZI_NEW_RAW(pool, zi_lanes, ZI_BLOCK);
    return self;
}

void zi_level_sums_clear(const zi_level_sums *self)
{
    const zi_schur_matrix *h = &self->rows->information;
    memset(self->sums, 0, (size_t)(self->panel_count * self->stride) * sizeof *self->sums);
    zi_fill(h->diagonal, 0, self->stride);
    zi_fill(h->values - 1, 0, h->start[h->size] + 1);
}

/* Turns the block's columns of one panel into a record for each row. False if they are all 0. */
static bool fill_records(const zi_level_sums *self, int64_t b, int64_t panel,
                         const zi_level_terms *terms)
{
    const zi_blocked_rows *model = self->rows->model;
    int count = model->blocks[b].count;
    zi_lanes *records = self->block;
    bool any = panel == 0 && terms->score;
    memset(records, 0, (size_t)count * sizeof *records);
    for (int i = 0; any && i < count; i++)
        records[i].lane[0] = terms->score[i];
    for (int k = 0; k < ZI_PREDICTORS; k++) {
        const zi_standardised_part *part = &model->basis.parts[k];
        const double *w = terms->information[k];
        int64_t offset = 1 + part->first - panel * ZI_PANEL;
        for (int64_t j = zi_max(-offset, 0); w && j < zi_min(part->width, ZI_PANEL - offset); j++) {
            const double *x = zi_blocked_rows_column(model, b, model->parts[k].columns + j);
            for (int i = 0; i < count; i++)
                records[i].lane[offset + j] = w[i] * x[i];
            any = true;
        }
    }
    return any;
}

void zi_level_sums_add(const zi_level_sums *self, int64_t block, int part,
                       const zi_level_terms *terms)
{
    const zi_absorbed_rows *rows = self->rows;
    const zi_coded_factor *end = rows->factors + rows->factor_count;
    int count = rows->model->blocks[block].count;
    int64_t slot = block * ZI_BLOCK;
    for (int64_t panel = 0; panel < self->panel_count; panel++) {
        if (!fill_records(self, block, panel, terms))
            continue;
        for (const zi_coded_factor *f = rows->factors; f < end; f++)
            if (f->stated.part == part)
                self->solver.ops->scatter(count, f->codes + slot, self->block,
                                          self->sums + panel * self->stride);
    }
    for (const zi_coded_factor *f = rows->factors; f < end; f++)
        if (f->stated.part == part && terms->information[part])
            zi_add_by_code(count, f->codes + slot, terms->information[part],
                           rows->information.diagonal);
    for (const zi_factor_pair *pair = rows->pairs; pair < rows->pairs + rows->pair_count; pair++) {
        const double *w = terms->information[pair->second->stated.part];
        if (pair->first->stated.part == part && w)
            zi_add_by_code(count, pair->entries + slot, w, rows->information.values - 1);
    }
}

zic_status zi_level_sums_solve(const zi_level_sums *self, zi_schur_accuracy accuracy, zi_team *team,
                               zic_error **error)
{
    zi_schur_invert_diagonal(self->solver.matrix, self->solver.inverse);
    for (int64_t at = 0; at < self->panel_count * self->stride; at += self->stride)
        ZI_CHECK(zi_schur_solve(&self->solver, accuracy, self->sums + at, self->solution + at, team,
                                error));
    return ZIC_OK;
}

void zi_level_sums_reduce(const zi_level_sums *self, double *product)
{
    int64_t order = self->panel_count * ZI_PANEL;
    for (int64_t a = 0; a < self->panel_count; a++)
        for (int64_t b = 0; b < self->panel_count; b++)
            zi_gemm('N', 'T', ZI_PANEL, ZI_PANEL, self->rows->size, 1,
                    self->sums[a * self->stride].lane, ZI_PANEL,
                    self->solution[b * self->stride].lane, ZI_PANEL, 0,
                    product + (b * order + a) * ZI_PANEL, order);
    for (int64_t j = 0; j < order; j++)
        for (int64_t i = 0; i < j; i++)
            product[j * order + i] = product[i * order + j] =
                (product[j * order + i] + product[i * order + j]) / 2;
}

void zi_level_sums_combine(const zi_level_sums *self, const zi_lanes *weights, double *target)
{
    for (int64_t panel = 0; panel < self->panel_count; panel++) {
        const zi_lanes *solution = self->solution + panel * self->stride, own = weights[panel];
        int64_t lanes = zi_min(self->columns - panel * ZI_PANEL, ZI_PANEL);
        for (int32_t level = 0; level < self->rows->size; level++) {
            double sum = 0;
            for (int64_t k = 0; k < lanes; k++)
                sum += own.lane[k] * solution[level].lane[k];
            target[level] += sum;
        }
    }
}
