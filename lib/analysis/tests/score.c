/* With u the score of the tested parameter and s that of the fitted ones,
 *
 *     z = sum u(y) / sqrt(E u^2 - E[u s]' E[s s']^-1 E[s u]).
 *
 * The observed information would not do: the difference is small beside its
 * noise. */
#include "analysis/tests/score.h"

#include "analysis/tests/score_moments.h"
#include "linalg/bordered.h"
#include "linalg/dense.h"

/* An information or a variance below these, absolute or as a share of the largest, is rounding. */
static const double flat_information = 1e-7, flat_share = 1e-14;
static const double least_variance = 1e-9, least_variance_share = 1e-7;

typedef struct {
    const zi_blocked_rows *model;
    bool standardise;
    zi_block_work *work;
    zi_row_scorer *rows;
    double score, variance, third, *cross;
    zi_information information;
} scorer;

static void add_block(scorer *self, int64_t b, const double *x)
{
    const zi_blocked_rows *model = self->model;
    zi_block_work *work = self->work;
    const double *weight = zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT);
    zi_rows rows = zi_block_rows(model, b, x, NULL, work);
    int padded = zi_padded(rows.count);
    /* A row's expectations need the predictors that its own count says nothing of, too. */
    for (int k = 0; k < ZI_PREDICTORS; k++) {
        if (!model->kernel.uses[k] || rows.predictor[k])
            continue;
        zi_fill(work->predictor[k], 0, padded);
        if (model->parts[k].offset >= 0)
            zi_copy(work->predictor[k], zi_blocked_rows_column(model, b, model->parts[k].offset),
                    padded);
        zi_block_add_product(model, b, k, x, work->predictor[k]);
        rows.predictor[k] = work->predictor[k];
    }
    self->score += zi_dot(rows.count, weight, zi_row_scorer_observe(self->rows, rows));
    if (!self->standardise)
        return;
    const zi_score_moments *moments = zi_row_scorer_expect(self->rows, rows);
    self->third += zi_dot(rows.count, weight, moments->cubes);
    self->variance += zi_dot(rows.count, weight, moments->products[ZI_TESTED][ZI_TESTED]);
    for (int a = 0; a < ZI_PREDICTORS; a++)
        for (int other = a; model->kernel.uses[a] && other < ZI_SCORES; other++) {
            model->ops->weigh(padded, 1, moments->products[a][other], weight, work->row);
            if (other == ZI_TESTED)
                zi_block_add_gradient(model, b, a, work->row, self->cross);
            else if (model->kernel.uses[other])
                zi_block_add_cross(model, b, a, other, work->row, work, &self->information);
        }
}

/* c' I^-1 c, over the directions in which the information is not lost at a limit. */
static zic_status explained(scorer *self, zi_pool *pool, double *share, zic_error **error)
{
    int64_t n = self->model->basis.size;
    zi_bordered factor;
    zi_bordered_init(&factor, pool, n, self->model->pattern);
    double *column = ZI_NEW(pool, double, n), tolerance = flat_information;
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_blocked_rows_finish_matrix(self->model, &self->information);
    zi_hold_coordinates(n, self->model->basis.aliased, NULL, self->cross);
    zi_information_hold(&self->information, self->model->basis.aliased);
    *share = n > 0 ? NAN : 0;
    if (n == 0)
        return ZIC_OK;
    if (!zi_bordered_load(&factor, &self->information, NULL))
        return ZIC_OK;
    for (int64_t k = 0; k < n; k++)
        tolerance = fmax(tolerance, flat_share * *zi_information_entry(&self->information, k, k));
    zi_bordered_factorise_pivoted(&factor, tolerance);
    *share = 0;
    for (int64_t k = 0; k < n; k++) {
        if (!(factor.pivots[k] > tolerance))
            continue;
        zi_bordered_inverse_column(&factor, k, column);
        double along = zi_dot(n, column, self->cross);
        *share += along * along;
    }
    return ZIC_OK;
}

zic_status zi_score_statistic(const zi_rebuilt *rebuilt, int kind, bool standardise,
                              zi_score *score, zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    const zi_blocked_rows *model = &rebuilt->model;
    int64_t n = model->basis.size;
    scorer self = {.model = model,
                   .standardise = standardise,
                   .work = zi_block_work_new(&pool, model, 1),
                   .cross = ZI_NEW(&pool, double, n),
                   .information = zi_information_new(&pool, n, model->pattern)};
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    zi_information_clear(&self.information);
    ZI_TRY(zi_row_scorer_new(&pool, &model->kernel, kind, model->block_count * ZI_BLOCK, &self.rows,
                             error));
    for (int64_t b = 0; b < model->block_count; b++) {
        ZI_TRY(zi_team_poll(rebuilt->pass.team, error));
        add_block(&self, b, rebuilt->x);
    }
    score->sum = self.score;
    if (!standardise)
        goto out;
    double share;
    ZI_TRY(explained(&self, &pool, &share, error));
    double variance = self.variance - share;
    score->skewness = self.third / pow(variance, 1.5);
    score->z = variance > least_variance_share * self.variance + least_variance
                   ? self.score / sqrt(variance)
                   : NAN;
out:
    zi_pool_free(&pool);
    return status;
}
