/* Each group's change of coordinates, before and after the sums over nodes. */
#include "method/quadrature/state.h"

#include <math.h>

typedef double matrix[ZI_EFFECTS][ZI_EFFECTS];

static int32_t effect_of(const zi_quadrature *self, int32_t g, int e)
{
    return self->first[e] + g * self->step[e];
}

/* The entry of H for a group's effects i >= j, or -1. */
static int32_t place_of(const zi_quadrature *self, int32_t g, int i, int j)
{
    const zi_pattern *pattern = &self->laplace->pattern;
    int32_t column = effect_of(self, g, j), row = effect_of(self, g, i);
    for (int32_t e = pattern->start[column]; e < pattern->start[column + 1]; e++)
        if (pattern->row[e] == row)
            return e;
    return -1;
}

/* C is the inverse of the lower triangular R with R' R = H. */
static void find_root(const zi_quadrature *self, int32_t g, matrix c)
{
    int d = self->rule.width;
    matrix r = {0};
    for (int i = d; i-- > 0;)
        for (int j = i; j >= 0; j--) {
            int32_t place = place_of(self, g, i, j);
            double left = place < 0 ? 0 : self->laplace->hessian[place];
            for (int k = i + 1; k < d; k++)
                left -= r[k][i] * r[k][j];
            r[i][j] = i == j ? sqrt(left) : left / r[i][i];
        }
    for (int i = 0; i < d; i++)
        for (int j = 0; j <= i; j++) {
            double left = i == j;
            for (int k = j; k < i; k++)
                left -= r[i][k] * c[k][j];
            c[j][i] = 0;
            c[i][j] = left / r[i][i];
        }
}

static void enter_group(const zi_quadrature *self, int32_t g, zi_quadrature_group *group)
{
    int d = self->rule.width;
    double(*c)[ZI_EFFECTS] = group->root;
    find_root(self, g, c);
    for (int i = 0; i < d; i++) {
        double row[ZI_EFFECTS] = {0}; /* of C' Q */
        group->prior_slope[i] = 0;
        for (int j = 0; j < d; j++) {
            for (int k = i; k < d; k++)
                row[j] += c[k][i] * self->q[k][j];
            group->prior_slope[i] += row[j] * self->laplace->mode[effect_of(self, g, j)];
        }
        for (int j = 0; j < d; j++) {
            group->prior[i][j] = 0;
            for (int k = j; k < d; k++)
                group->prior[i][j] += row[k] * c[k][j];
        }
    }
}

/* Entry (i, j) of C A C'. */
static double to_effects(const zi_quadrature_group *group, const double (*a)[ZI_EFFECTS], int i,
                         int j)
{
    double sum = 0;
    for (int k = 0; k <= i; k++)
        for (int l = 0; l <= j; l++)
            sum += group->root[i][k] * a[k][l] * group->root[j][l];
    return sum;
}

/* As H moves C, the log-likelihood changes by -tr(C G C' dH) / 2, where G is symmetric with the
 * lower triangle of I + E (dh/dt) t'. G is I for one node, and vanishes as the rule becomes exact.
 */
static void leave_group(const zi_quadrature *self, int32_t g, const zi_quadrature_group *group)
{
    int d = self->rule.width;
    matrix stein;
    double shift[ZI_EFFECTS] = {0}, mode[ZI_EFFECTS];
    for (int i = 0; i < d; i++) {
        for (int j = 0; j <= i; j++) {
            double sum = (i == j) + group->score[i][j] - group->prior_slope[i] * group->mean[j];
            for (int k = 0; k < d; k++)
                sum -= group->prior[i][k] * group->square[k][j];
            stein[i][j] = stein[j][i] = sum;
            shift[i] += group->root[i][j] * group->mean[j];
        }
        mode[i] = self->laplace->mode[effect_of(self, g, i)];
        self->moments.shift[effect_of(self, g, i)] = shift[i];
    }
    for (int i = 0; i < d; i++)
        for (int j = 0; j <= i; j++) {
            int32_t place = place_of(self, g, i, j);
            if (place < 0)
                continue;
            double rows = to_effects(group, (const double(*)[ZI_EFFECTS])stein, i, j);
            self->moments.rows[place] = rows;
            self->moments.prior[place] = rows + to_effects(group, group->square, i, j) +
                                         mode[i] * shift[j] + shift[i] * mode[j];
        }
}

static void integrate_task(void *context, int64_t task, int worker)
{
    const zi_quadrature *self = context;
    const zi_laplace *laplace = self->laplace;
    const zi_quadrature_ops *ops =
        ZI_ISA_SELECT(zi_quadrature_ops, laplace->latent->model->kernel.isa);
    zi_quadrature_work *work =
        &self->work[laplace->team->size <= zi_quadrature_tasks(self) ? worker : task];
    for (int64_t k = task * self->task_batches;
         k < zi_min((task + 1) * self->task_batches, self->batch_count); k++) {
        const zi_quadrature_batch *batch = &self->batches[k];
        for (int32_t g = batch->first; g < batch->end; g++)
            enter_group(self, g, &work->groups[g - batch->first]);
        ops->integrate(self, batch, work);
        for (int32_t g = batch->first; g < batch->end; g++)
            leave_group(self, g, &work->groups[g - batch->first]);
    }
}

static void centre_task(void *context, int64_t task, int worker)
{
    const zi_quadrature *self = context;
    const zi_laplace *laplace = self->laplace;
    ZI_FOR_TASK_BLOCKS(b, laplace->latent->model, task)
    {
        zi_rows rows = zi_latent_rows(laplace->latent, b, laplace->state->x, laplace->mode, NULL,
                                      zi_laplace_work(laplace, task, worker));
        for (int c = 0; c < ZI_PREDICTORS; c++)
            for (int i = 0; i < rows.count && rows.predictor[c]; i++)
                self->rows[self->row_of_slot[b * ZI_BLOCK + i]].centre[c] = rows.predictor[c][i];
    }
}

static void slope_task(void *context, int64_t task, int worker)
{
    const zi_quadrature *self = context;
    const zi_blocked_rows *model = self->laplace->latent->model;
    ZI_FOR_TASK_BLOCKS(b, model, task)
    for (int c = 0; c < ZI_PREDICTORS; c++) {
        double *slope = self->laplace->state->blocks[b].slope[c];
        for (int i = 0; i < model->blocks[b].count && slope; i++)
            slope[i] = self->rows[self->row_of_slot[b * ZI_BLOCK + i]].slope[c];
    }
}

static void gather_precision(zi_quadrature *self)
{
    const zi_terms *terms = self->laplace->latent->terms;
    for (int64_t t = 0, first = 0; t < terms->count; first += terms->terms[t++].block) {
        const double *value = self->laplace->precisions.q[t].values;
        for (int64_t j = first, end = first + terms->terms[t].block; j < end; j++)
            for (int64_t i = j; i < end; i++)
                self->q[i][j] = self->q[j][i] = *value++;
    }
}

zic_status zi_quadrature_correct(zi_laplace *laplace, zic_error **error)
{
    struct zi_laplace_state *state = laplace->state;
    zi_quadrature *self = state->quadrature;

    gather_precision(self);
    ZI_CHECK(zi_team_run(laplace->team, zi_blocked_rows_tasks(laplace->latent->model), centre_task,
                         self, error));
    ZI_CHECK(zi_team_run(laplace->team, zi_quadrature_tasks(self), integrate_task, self, error));
    ZI_CHECK(zi_team_run(laplace->team, zi_blocked_rows_tasks(laplace->latent->model), slope_task,
                         self, error));
    long double rows = 0;
    for (int32_t g = 0; g < self->groups; g++)
        rows += self->log_sum[g];
    state->value += (double)rows - laplace->conditional;
    state->value = isfinite(state->value) ? state->value : -INFINITY;
    state->moments = self->moments;
    return ZIC_OK;
}

void zi_quadrature_add_shares(const zi_laplace *laplace, double *shares)
{
    const zi_quadrature *self = laplace->state->quadrature;
    for (int32_t g = 0; g < self->groups; g++)
        shares[effect_of(self, g, 0)] += self->log_sum[g];
}
