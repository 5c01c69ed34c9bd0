/* The quadrature's nodes, and the batches that its groups are cut into. */
#include "linalg/dense.h"
#include "method/quadrature/state.h"

enum {
    PIECE_ENTRIES = 1 << 14, /* rows times nodes that stay in the cache between the two sweeps */
    BATCH_ENTRIES = 1 << 11,
    TASK_ENTRIES = 1 << 15
};

/* The nodes are the eigenvalues of the Hermite recurrence (Golub and Welsch). The weights are
 * 1 / sum p_j(t)^2, since the eigenvectors would give the far ones no digits. */
zic_status zi_hermite_rule(int n, double *t, double *log_weight, zic_error **error)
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

static zic_status make_rule(zi_rule *rule, int nodes, zi_pool *pool, zic_error **error)
{
    rule->count = (int)lround(pow(nodes, rule->width));
    rule->stride = zi_padded(rule->count);
    for (int j = 0; j < rule->width; j++)
        rule->t[j] = ZI_NEW(pool, double, rule->stride);
    rule->log_weight = ZI_NEW(pool, double, rule->stride);
    double *t = ZI_NEW(pool, double, nodes), *log_weight = ZI_NEW(pool, double, nodes);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    ZI_CHECK(zi_hermite_rule(nodes, t, log_weight, error));
    for (int k = 0; k < rule->count; k++)
        for (int j = 0, rest = k; j < rule->width; j++, rest /= nodes) {
            rule->t[j][k] = t[rest % nodes];
            rule->log_weight[k] += log_weight[rest % nodes];
        }
    zi_fill(rule->log_weight + rule->count, NAN, rule->stride - rule->count);
    return ZIC_OK;
}

static int32_t group_of(const zi_quadrature *self, int64_t slot)
{
    return self->laplace->latent->columns[0].index[slot] / self->step[0];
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
                .weight = zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT)[i]};
        }
}

/* Returns the most groups in a batch. */
static int32_t make_batches(zi_quadrature *self, zi_pool *scratch)
{
    const zi_blocked_rows *model = self->laplace->latent->model;
    int64_t *rows = ZI_NEW(scratch, int64_t, self->groups),
            *batch_of = ZI_NEW(scratch, int64_t, self->groups);
    if (scratch->failed)
        return 0;
    for (int64_t b = 0; b < model->block_count; b++)
        for (int i = 0; i < model->blocks[b].count; i++)
            rows[group_of(self, b * ZI_BLOCK + i)]++;
    int64_t count = 0, filled = 0, room = BATCH_ENTRIES / self->rule.count;
    for (int32_t g = 0; g < self->groups; g++) {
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
    for (int32_t g = 0; g < self->groups; g++) {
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
    int64_t most_rows = 1, workers = zi_min(self->laplace->team->size, zi_quadrature_tasks(self));
    for (int64_t k = 0; k < self->batch_count; k++)
        most_rows =
            zi_max(most_rows, self->batches[k].rows[ZI_ROW_CLASSES] - self->batches[k].rows[0]);
    self->piece_rows = zi_min(most_rows, zi_max(PIECE_ENTRIES / self->rule.count, 1));
    self->work = ZI_NEW_RAW(pool, zi_quadrature_work, workers);
    int64_t entries = self->piece_rows * self->rule.count + ZI_MAX_LANES;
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

static zi_quadrature *new_quadrature(zi_laplace *laplace)
{
    zi_pool *pool = &laplace->pool;
    const zi_latent *latent = laplace->latent;
    const zi_terms *terms = latent->terms;
    int64_t slots = latent->model->block_count * ZI_BLOCK,
            entries = zi_pattern_entries(&laplace->pattern) + 1;
    zi_quadrature *self = ZI_NEW(pool, zi_quadrature, 1);
    if (self == NULL)
        return NULL;
    zi_pool_defer(pool, release, &self->rule_pool);
    self->laplace = laplace;
    self->groups = terms->terms[0].pattern.size / terms->terms[0].block;
    for (int64_t t = 0; t < terms->count; t++)
        for (int32_t k = 0; k < terms->terms[t].block; k++) {
            self->first[self->rule.width] = (int32_t)terms->first_effect[t] + k;
            self->step[self->rule.width++] = terms->terms[t].block;
        }
    self->row_of_slot = ZI_NEW_RAW(pool, int64_t, slots);
    self->rows = ZI_NEW_RAW(pool, zi_quadrature_row, latent->model->rows);
    self->log_sum = ZI_NEW(pool, double, self->groups);
    self->moments =
        (zi_laplace_moments){ZI_NEW(pool, double, entries), ZI_NEW(pool, double, entries),
                             ZI_NEW(pool, double, terms->size)};
    return self;
}

zic_status zi_laplace_set_nodes(zi_laplace *laplace, int nodes, zic_error **error)
{
    struct zi_laplace_state *state = laplace->state;
    if (nodes == laplace->nodes)
        return ZIC_OK;
    state->done = -1;
    laplace->nodes = nodes;
    if (nodes == 1)
        return ZIC_OK;
    if (state->quadrature == NULL)
        state->quadrature = new_quadrature(laplace);
    ZI_CHECK(ZI_POOL_STATUS(&laplace->pool, error));
    zi_quadrature *self = state->quadrature;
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
