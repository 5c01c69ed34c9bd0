#include "variance/absorbed_scores.h"

#include "likelihood/block.h"
#include "linalg/dense.h"
#include "linalg/product.h"
#include "result/absorbed.h"

typedef struct {
    const zic_fit *fit;
    const zic_design *design;
    const zi_survey *survey;
    zi_blocked_rows model;
    /* One row's derivatives of each predictor in the parameters, and its score in them. */
    double *columns, *score;
    /* By unit of the last stage, or else the sum of outer products; and by unit of the first. */
    double *totals, *information;
    /* By part: the rows that tell of it, and their weighted squared scores and information. */
    double rows[ZI_DESIGN_PARTS], squares[ZI_DESIGN_PARTS], curvature[ZI_DESIGN_PARTS];
} scorer;

static void fill_columns(const scorer *self, int64_t row)
{
    const zic_fit *fit = self->fit;
    const zi_absorbed *absorbed = fit->absorbed;
    int64_t n = fit->size;
    zi_fill(self->columns, 0, ZI_PREDICTORS * n);
    for (int k = 0; k < ZI_PREDICTORS; k++) {
        const zi_design_part *part = zi_predictor_part(self->design, k);
        double *column = self->columns + k * n + fit->first[k];
        for (int64_t g = 0; self->model.kernel.uses[k] && g < part->group_count; g++) {
            const zi_column_group *group = &part->groups[g];
            int64_t level = group->codes ? group->codes[row] : 0;
            if (level >= 0 && group->width > 0)
                column[level] = zi_vector_at(group->values, row, 1);
            column += group->width;
        }
    }
    for (int64_t f = 0; f < absorbed->factor_count; f++) {
        const zi_absorbed_factor *factor = &absorbed->factors[f];
        zi_axpy(n, 1, absorbed->slopes + zi_absorbed_level(factor, self->design, row) * n,
                self->columns + factor->part * n);
    }
}

static void add_outer(int64_t n, double multiple, const double *a, const double *b, double *sum)
{
    for (int64_t j = 0; j < n; j++)
        zi_axpy(n, multiple * b[j], a, sum + j * n);
}

static void add_row(scorer *self, const zi_jet *jet, int i, int64_t row, double weight)
{
    const zi_survey *survey = self->survey;
    int64_t n = self->fit->size;
    double multiplicity = zi_fit_is_sampled(self->fit) ? weight * weight : weight;
    fill_columns(self, row);
    zi_fill(self->score, 0, n);
    for (int a = 0; a < ZI_PREDICTORS; a++) {
        const double *slope = zi_jet_get(jet, ZI_D1(a));
        if (slope == NULL)
            continue;
        zi_axpy(n, slope[i], self->columns + a * n, self->score);
        for (int b = 0; self->information && b < ZI_PREDICTORS; b++)
            if (zi_jet_get(jet, zi_slot2(a, b)))
                add_outer(n, -weight * jet->at[zi_slot2(a, b)][i], self->columns + a * n,
                          self->columns + b * n,
                          self->information + survey->stages->of_row[row] * n * n);
        if (a >= ZI_DESIGN_PARTS ||
            zi_absorbed_row(self->fit->absorbed, self->design, a, row).state != ZI_LEVEL_FINITE)
            continue;
        self->rows[a] += zi_fit_is_sampled(self->fit) ? 1 : weight;
        self->squares[a] += multiplicity * slope[i] * slope[i];
        self->curvature[a] -= weight * jet->at[ZI_D2(a, a)][i];
    }
    if (survey->stage_count > 0)
        zi_axpy(n, weight, self->score,
                self->totals + survey->stages[survey->stage_count - 1].of_row[row] * n);
    else
        add_outer(n, multiplicity, self->score, self->score, self->totals);
}

static zic_status add_rows(scorer *self, zi_team *team, zi_pool *pool, zic_error **error)
{
    const zi_blocked_rows *model = &self->model;
    zi_block_work *work = zi_block_work_new(pool, model, 1);
    double *x = ZI_NEW(pool, double, self->fit->size);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_standardisation_to_working(&model->basis, self->fit->estimate, x);
    for (int64_t b = 0; b < model->block_count; b++) {
        ZI_CHECK(zi_team_poll(team, error));
        zi_rows rows = zi_block_rows(model, b, x, NULL, work);
        const zi_jet *jet = zi_kernel_evaluate(&model->kernel, &rows, 2, &work->kernel);
        const double *weight = zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT);
        for (int i = 0; i < rows.count; i++)
            add_row(self, jet, i, model->source[b * ZI_BLOCK + i], weight[i]);
    }
    return ZIC_OK;
}

/* Whether each level of a factor lies within one cluster. `cluster` is scratch, by level. */
static bool is_nested(const scorer *self, const zi_absorbed_factor *factor, int32_t *cluster)
{
    const zi_blocked_rows *model = &self->model;
    bool nested = self->survey->stage_count > 0;
    memset(cluster + factor->first, -1, (size_t)factor->count * sizeof *cluster);
    for (int64_t slot = 0; nested && slot < model->block_count * ZI_BLOCK; slot++) {
        int64_t row = model->source[slot];
        int32_t *seen = &cluster[zi_absorbed_level(factor, self->design, row)];
        nested = *seen < 0 || *seen == self->survey->stages->of_row[row];
        *seen = self->survey->stages->of_row[row];
    }
    return nested;
}

/* Each effect that is fitted takes one row's worth of variance from the scores. A cluster's total
 * loses nothing to the levels that lie within it. Returns the factor that restores the variance of
 * the totals, and sets the effects' own. */
static double allow_for_levels(const scorer *self, int32_t *scratch, double *error_scale)
{
    const zi_absorbed *absorbed = self->fit->absorbed;
    double levels[ZI_DESIGN_PARTS] = {0}, across[ZI_DESIGN_PARTS] = {0}, factor = 1;
    for (const zi_absorbed_factor *f = absorbed->factors;
         f < absorbed->factors + absorbed->factor_count; f++) {
        double finite = 0;
        for (int32_t level = f->first; level < f->first + f->count; level++)
            finite += absorbed->states[level] == ZI_LEVEL_FINITE;
        levels[f->part] += finite;
        across[f->part] += is_nested(self, f, scratch) ? 0 : finite;
    }
    for (int part = 0; part < ZI_DESIGN_PARTS; part++) {
        double rows = self->rows[part];
        error_scale[part] = 1;
        if (levels[part] == 0 || !(self->curvature[part] > 0))
            continue;
        error_scale[part] =
            sqrt(self->squares[part] / self->curvature[part] * rows / fmax(rows - levels[part], 1));
        factor = fmax(factor, rows / fmax(rows - across[part], 1));
    }
    return self->survey->sandwich == ZIC_SANDWICH_HC0 ? 1 : factor;
}

/* From sums in the parameters to the units' scores and information in the loadings. */
static void deliver(const scorer *self, double factor, zi_unit_scores *units, zi_pool *pool)
{
    const zi_survey *survey = self->survey;
    int64_t n = self->fit->size, rank = self->fit->covariance.rank;
    const double *root = self->fit->covariance.dense, *first = NULL;
    double *meat = self->totals;
    if (survey->stage_count > 0) {
        for (int64_t k = 0; k < survey->stages[survey->stage_count - 1].count * n; k++)
            self->totals[k] *= sqrt(factor);
        meat = ZI_NEW(pool, double, (n * n));
        first = meat ? zi_survey_variance(survey, n, self->totals, pool, meat) : NULL;
    }
    for (int64_t k = 0; survey->stage_count == 0 && k < n * n; k++)
        meat[k] *= factor;
    units->variance = meat ? zi_to_loadings(pool, n, rank, meat, root) : NULL;
    if (first == NULL || self->information == NULL)
        return;
    units->scores = zi_product(pool, 'T', rank, survey->stages->count, n, root, first);
    units->information = ZI_NEW(pool, double, (survey->stages->count * rank * rank));
    for (int64_t unit = 0; unit < survey->stages->count && !pool->failed; unit++) {
        const double *own = zi_to_loadings(pool, n, rank, self->information + unit * n * n, root);
        if (own)
            zi_copy(units->information + unit * rank * rank, own, rank * rank);
    }
}

zic_status zi_absorbed_scores_find(zi_unit_scores *units, const zic_fit *fit,
                                   const zic_design *design, zi_team *team, zi_pool *pool,
                                   zic_error **error)
{
    zic_status status;
    const zi_survey *survey = &units->survey;
    int64_t n = fit->size;
    scorer self = {fit, design, survey};
    const zic_design *held = zi_absorbed_as_offsets(fit, design, pool);
    ZI_TRY(ZI_POOL_STATUS(pool, error));
    ZI_TRY(
        zi_blocked_rows_init(&self.model, &fit->spec.law, held, ZI_COLUMNS_AS_GIVEN, team, error));
    bool staged = survey->stage_count > 0;
    if (staged)
        ZI_TRY(zi_survey_measure(survey, &self.model, &units->size, error));
    self.columns = ZI_NEW(pool, double, ZI_PREDICTORS *n);
    self.score = ZI_NEW(pool, double, n);
    self.totals =
        ZI_NEW(pool, double, (staged ? survey->stages[survey->stage_count - 1].count : n) * n);
    if (staged && zi_wants_jackknife(units, fit))
        self.information = ZI_NEW(pool, double, survey->stages->count *n *n);
    int32_t *scratch = ZI_NEW(pool, int32_t, fit->absorbed->size);
    ZI_TRY(add_rows(&self, team, pool, error));
    deliver(&self, allow_for_levels(&self, scratch, units->error_scale), units, pool);
    status = ZI_POOL_STATUS(pool, error);
out:
    zi_blocked_rows_free(&self.model);
    return status;
}
