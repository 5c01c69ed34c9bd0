#include "method/quadrature/sums.h"
#include "linalg/dense.h"

enum {
    PIECE_ENTRIES = 1 << 14, /* rows times nodes that stay in the cache between the two sweeps */
    BATCH_ENTRIES = 1 << 11,
    TASK_ENTRIES = 1 << 15
};

/* The nodes are the eigenvalues of the Hermite recurrence (Golub and Welsch). The weights are
 * 1 / sum p_j(t)^2, since the eigenvectors would give the far ones no digits. Each is
 * stored as log w + t^2 / 2. */
static zic_status find_hermite(int n, double *t, double *log_weight, zic_error **error)
{
    zi_pool pool = {0};
    double *jacobi = ZI_NEW(&pool, double, ((int64_t)n * n));
    for (int j = 0; jacobi && j + 1 < n; j++)
        jacobi[j * n + j + 1] = sqrt(j + 1);
    zic_status status = jacobi ? zi_symmetric_eigen(n, jacobi, t, error) : ZI_OUT_OF_MEMORY(error);
    zi_pool_free(&pool);
    ZI_CHECK(status);
    for (int k = 0; k < n; k++) {
        double before = 0, p = exp(-t[k] * t[k] / 4), sum = 0;
        for (int j = 0; j < n; j++) {
            sum += p * p;
            double next = (t[k] * p - sqrt(j) * before) / sqrt(j + 1);
            before = p;
            p = next;
        }
        log_weight[k] = -log(sum);
    }
    return ZIC_OK;
}

static zic_status make_rule(zi_rule *rule, const int *nodes, zi_pool *pool, zic_error **error)
{
    rule->count = 1;
    for (int j = 0; j < rule->width; j++)
        rule->count *= nodes[j];
    rule->stride = zi_padded(rule->count);
    rule->log_weight = ZI_NEW(pool, double, rule->stride);
    for (int j = 0, period = 1; j < rule->width; period *= nodes[j++]) {
        double t[ZI_MOST_NODES] = {0}, log_weight[ZI_MOST_NODES] = {0};
        rule->t[j] = ZI_NEW(pool, double, rule->stride);
        ZI_CHECK(ZI_POOL_STATUS(pool, error));
        ZI_CHECK(find_hermite(nodes[j], t, log_weight, error));
        for (int k = 0; k < rule->count; k++) {
            rule->t[j][k] = t[k / period % nodes[j]];
            rule->log_weight[k] += log_weight[k / period % nodes[j]];
        }
    }
    zi_fill(rule->log_weight + rule->count, NAN, rule->stride - rule->count);
    return ZIC_OK;
}

static int32_t group_of(const zi_quadrature *self, int64_t slot)
{
    return self->task.group_of_slot[slot];
}

static int64_t count_tasks(const zi_quadrature *self)
{
    return (self->batch_count + self->task_batches - 1) / self->task_batches;
}

/* A counting sort, in which a batch's rows[class + 1] runs from the class's start to its end. */
static void sort_rows(zi_quadrature *self, const int64_t *batch_of_group)
{
    const zi_blocked_rows *model = self->laplace->latent->model;
    zi_quadrature_batch *batches = self->batches;
    for (int64_t b = 0; b < model->block_count; b++)
        for (int i = 0; i < model->blocks[b].count; i++)
            batches[batch_of_group[group_of(self, b * ZI_BLOCK + i)]]
                .rows[model->blocks[b].row_class + 1]++;
    for (int64_t k = 0, next = 0; k < self->batch_count; k++)
        for (int c = 0; c <= ZI_ROW_CLASSES; c++) {
            next += batches[k].rows[c];
            batches[k].rows[c] = next - batches[k].rows[c];
        }
    for (int64_t b = 0; b < model->block_count; b++)
        for (int i = 0; i < model->blocks[b].count; i++) {
            int64_t slot = b * ZI_BLOCK + i, group = group_of(self, slot);
            zi_quadrature_batch *batch = &batches[batch_of_group[group]];
            self->row_of_slot[slot] = batch->rows[model->blocks[b].row_class + 1]++;
            self->rows[self->row_of_slot[slot]] = (zi_quadrature_row){
                slot, group - batch->first, zi_blocked_rows_column(model, b, ZI_STORED_Y)[i],
                .weight = zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT)[i] /
                          zi_latent_copies(self->laplace->latent, slot)};
        }
}

/* Returns the most groups in a batch. */
static int32_t make_batches(zi_quadrature *self, zi_pool *scratch)
{
    const zi_blocked_rows *model = self->laplace->latent->model;
    int64_t *rows = ZI_NEW(scratch, int64_t, self->task.groups),
            *batch_of = ZI_NEW(scratch, int64_t, self->task.groups);
    if (scratch->failed)
        return 0;
    for (int64_t b = 0; b < model->block_count; b++)
        for (int i = 0; i < model->blocks[b].count; i++)
            rows[group_of(self, b * ZI_BLOCK + i)]++;
    int64_t count = 0, filled = 0, room = BATCH_ENTRIES / self->rule.count;
    for (int32_t g = 0; g < self->task.groups; g++) {
        filled += zi_max(rows[g], 1);
        if (g == 0 || filled > room) {
            count++;
            filled = zi_max(rows[g], 1);
        }
        batch_of[g] = count - 1;
    }
    self->batches = ZI_NEW(&self->rule_pool, zi_quadrature_batch, count);
    self->batch_count = count;
    self->task_batches = zi_max(TASK_ENTRIES * count / (model->rows * self->rule.count), 1);
    if (self->batches == NULL)
        return 0;
    int32_t most = 0;
    for (int32_t g = 0; g < self->task.groups; g++) {
        zi_quadrature_batch *batch = &self->batches[batch_of[g]];
        batch->first = batch->end == 0 ? g : batch->first;
        batch->end = g + 1;
        most = (int32_t)zi_max(most, batch->end - batch->first);
    }
    sort_rows(self, batch_of);
    return most;
}

static void allocate_work(zi_quadrature *self, int64_t most_groups)
{
    zi_pool *pool = &self->rule_pool;
    int64_t most_rows = 1, workers = zi_min(self->laplace->team->size, count_tasks(self));
    for (int64_t k = 0; k < self->batch_count; k++)
        most_rows =
            zi_max(most_rows, self->batches[k].rows[ZI_ROW_CLASSES] - self->batches[k].rows[0]);
    self->piece_rows = zi_min(most_rows, zi_max(PIECE_ENTRIES / self->rule.count, 1));
    self->work = ZI_NEW_RAW(pool, zi_quadrature_work, workers);
    /* With room to pad each class of rows. */
    int64_t entries =
        (self->piece_rows + (int64_t)ZI_ROW_CLASSES * ZI_MAX_LANES) * self->rule.count;
    for (zi_quadrature_work *work = self->work; work && work < self->work + workers; work++) {
        work->groups = ZI_NEW_RAW(pool, zi_quadrature_group, most_groups);
        work->chance = ZI_NEW_RAW(pool, double, (most_groups * self->rule.stride));
        work->y = ZI_NEW(pool, double, entries);
        work->trials = ZI_NEW(pool, double, entries);
        work->value = ZI_NEW(pool, double, entries);
        for (int c = 0; c < ZI_PREDICTORS; c++) {
            work->predictor[c] = ZI_NEW(pool, double, entries);
            work->slope[c] = ZI_NEW(pool, double, entries);
        }
    }
}

static void release(void *object)
{
    zi_pool_free(object);
}

void zi_quadrature_init(zi_quadrature *self, zi_laplace *laplace, zi_quadrature_task task)
{
    zi_pool *pool = &laplace->pool;
    const zi_blocked_rows *model = laplace->latent->model;
    *self = (zi_quadrature){.task = task,
                            .laplace = laplace,
                            .rule.width = task.width,
                            .row_of_slot = ZI_NEW_RAW(pool, int64_t, model->block_count * ZI_BLOCK),
                            .rows = ZI_NEW_RAW(pool, zi_quadrature_row, model->rows),
                            .log_sum = ZI_NEW(pool, double, task.groups)};
    zi_pool_defer(pool, release, &self->rule_pool);
}

zic_status zi_quadrature_set_rule(zi_quadrature *self, const int *nodes, zic_error **error)
{
    zi_pool_free(&self->rule_pool);
    ZI_CHECK(make_rule(&self->rule, nodes, &self->rule_pool, error));
    zi_pool scratch = {0};
    int32_t most_groups = make_batches(self, &scratch);
    self->rule_pool.failed |= scratch.failed;
    zi_pool_free(&scratch);
    ZI_CHECK(ZI_POOL_STATUS(&self->rule_pool, error));
    allocate_work(self, most_groups);
    return ZI_POOL_STATUS(&self->rule_pool, error);
}

static void integrate_task(void *context, int64_t task, int worker)
{
    const zi_quadrature *self = context;
    const zi_laplace *laplace = self->laplace;
    const zi_quadrature_ops *ops =
        ZI_ISA_SELECT(zi_quadrature_ops, laplace->latent->model->kernel.isa);
    zi_quadrature_work *work =
        &self->work[laplace->team->size <= count_tasks(self) ? worker : task];
    for (int64_t k = task * self->task_batches;
         k < zi_min((task + 1) * self->task_batches, self->batch_count); k++) {
        const zi_quadrature_batch *batch = &self->batches[k];
        for (int32_t g = batch->first; g < batch->end; g++)
            self->task.enter(self->task.owner, g, &work->groups[g - batch->first]);
        ops->integrate(self, batch, work);
        for (int32_t g = batch->first; g < batch->end; g++)
            self->task.leave(self->task.owner, g, &work->groups[g - batch->first]);
    }
}

static void centre_task(void *context, int64_t task, int worker)
{
    const zi_quadrature *self = context;
    const zi_laplace *laplace = self->laplace;
    ZI_FOR_TASK_BLOCKS(b, laplace->latent->model, task)
    {
        zi_rows rows = zi_latent_rows(laplace->latent, b, laplace->state->x, laplace->state->u,
                                      NULL, zi_laplace_work(laplace, task, worker));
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
            slope[i] = self->rows[self->row_of_slot[b * ZI_BLOCK + i]].slope[c] *
                       zi_latent_copies(self->laplace->latent, b * ZI_BLOCK + i);
    }
}

zic_status zi_quadrature_integrate(zi_quadrature *self, zic_error **error)
{
    zi_team *team = self->laplace->team;
    ZI_CHECK(zi_team_run(team, zi_blocked_rows_tasks(self->laplace->latent->model), centre_task,
                         self, error));
    return zi_team_run(team, count_tasks(self), integrate_task, self, error);
}

double zi_quadrature_total(const zi_quadrature *self)
{
    long double sum = 0;
    for (int32_t g = 0; g < self->task.groups; g++)
        sum += self->log_sum[g];
    return (double)sum;
}

zic_status zi_quadrature_give_slopes(zi_quadrature *self, zic_error **error)
{
    return zi_team_run(self->laplace->team, zi_blocked_rows_tasks(self->laplace->latent->model),
                       slope_task, self, error);
}
