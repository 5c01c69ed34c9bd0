#include "latent/assembly.h"

/* Runs are summed before they are scattered if they have this many rows on average. */
enum {
    LONG_RUN = 16
};

static bool is_constant(const zi_z_column *column, int64_t slots)
{
    for (int64_t slot = 1; slot < slots; slot++)
        if (column->index[slot] != column->index[0])
            return false;
    return column->value != NULL;
}

/* A hurdle's likelihood is a product, so its zero part is joined to no other. */
static bool are_joined(const zi_kernel *kernel, int a, int b)
{
    return kernel->law.zeros != ZIC_ZEROS_HURDLE || (a == ZI_ZERO) == (b == ZI_ZERO);
}

static void list_pairs(zi_assembly *self, zi_pool *pool, zi_pool *scratch)
{
    const zi_latent *latent = self->latent;
    int64_t count = latent->column_count, slots = latent->model->block_count * ZI_BLOCK;
    bool *constant = ZI_NEW(scratch, bool, count);
    self->pairs = ZI_NEW(pool, zi_z_column_pair, count * (count + 1) / 2);
    for (int64_t k = 0; k < count && constant && self->pairs; k++) {
        const zi_z_column *first = &latent->columns[k];
        constant[k] = is_constant(first, slots);
        for (int64_t l = 0; l <= k; l++)
            if (are_joined(&latent->model->kernel, first->predictor, latent->columns[l].predictor))
                self->pairs[self->pair_count++] = (zi_z_column_pair){
                    first, &latent->columns[l], NULL, constant[k] && constant[l]};
    }
}

static int64_t length_of(const zi_z_column_pair *pair, const zi_blocked_rows *model)
{
    return pair->constant ? 1 : model->block_count * ZI_BLOCK;
}

static void write_pair(const zi_z_column_pair *pair, const zi_blocked_rows *model, int32_t *first,
                       int32_t *second)
{
    for (int64_t slot = 0; slot < length_of(pair, model); slot++) {
        bool above = model->blocks[slot / ZI_BLOCK].row_class != ZI_ROWS_BELOW;
        bool used =
            pair->constant || (zi_z_column_value(pair->first, slot) != 0 &&
                               zi_z_column_value(pair->second, slot) != 0 &&
                               zi_kernel_informs(&model->kernel, above, pair->first->predictor));
        first[slot] = used ? pair->first->index[slot] : -1;
        second[slot] = pair->second->index[slot];
    }
}

static const int16_t *find_runs(const zi_latent *latent, int64_t block, zi_pool *pool)
{
    int rows = latent->model->blocks[block].count, count = 0;
    int16_t ends[ZI_BLOCK];
    uint8_t changes[ZI_BLOCK] = {0};
    for (const zi_z_column *z = latent->columns; z < latent->columns + latent->column_count; z++) {
        const int32_t *index = z->index + block * ZI_BLOCK;
        for (int i = 1; i < rows; i++)
            changes[i - 1] |= index[i] != index[i - 1];
    }
    changes[rows - 1] = 1;
    for (int i = 0; i < rows; i++) {
        ends[count] = (int16_t)(i + 1);
        count += changes[i];
    }
    return count * LONG_RUN <= rows ? zi_pool_copy(pool, ends, count, sizeof *ends) : NULL;
}

zic_status zi_assembly_init(zi_assembly *assembly, zi_pool *pool, const zi_latent *latent,
                            zic_error **error)
{
    zic_status status;
    zi_pool scratch = {0};
    const zi_terms *terms = latent->terms;
    *assembly =
        (zi_assembly){.latent = latent,
                      .order = zi_terms_order(terms, pool),
                      .term_places = ZI_NEW(pool, const int32_t *, terms->count),
                      .run_ends = ZI_NEW(pool, const int16_t *, latent->model->block_count)};
    for (int64_t b = 0; b < latent->model->block_count && !pool->failed; b++)
        assembly->run_ends[b] = find_runs(latent, b, pool);
    list_pairs(assembly, pool, &scratch);
    int64_t count = 0, next = 0;
    for (int64_t t = 0; t < terms->count; t++)
        count += zi_pattern_entries(&terms->terms[t].pattern);
    for (int64_t p = 0; p < assembly->pair_count; p++)
        count += length_of(&assembly->pairs[p], latent->model);
    int32_t *first = ZI_NEW_RAW(&scratch, int32_t, count),
            *second = ZI_NEW_RAW(&scratch, int32_t, count);
    int32_t *places = ZI_NEW_RAW(pool, int32_t, count);
    pool->failed |= scratch.failed;
    ZI_TRY(ZI_POOL_STATUS(pool, error));
    for (int64_t t = 0; t < terms->count; t++) {
        const zi_pattern *own = &terms->terms[t].pattern;
        assembly->term_places[t] = places + next;
        for (int32_t j = 0; j < own->size; j++)
            for (int32_t e = own->start[j]; e < own->start[j + 1]; e++, next++) {
                first[next] = (int32_t)terms->first_effect[t] + j;
                second[next] = (int32_t)terms->first_effect[t] + own->row[e];
            }
    }
    for (zi_z_column_pair *pair = assembly->pairs; pair < assembly->pairs + assembly->pair_count;
         pair++) {
        pair->places = places + next;
        write_pair(pair, latent->model, first + next, second + next);
        next += length_of(pair, latent->model);
    }
    ZI_TRY(zi_pattern_from_pairs(&assembly->pattern, pool, terms->size, count, first, second,
                                 places, error));
    for (int64_t k = 0; k < count; k++)
        places[k] = places[k] < 0 ? zi_pattern_entries(&assembly->pattern) : places[k];
out:
    zi_pool_free(&scratch);
    return status;
}

void zi_assembly_set_prior(const zi_assembly *assembly, const zi_precisions *precisions, double *h)
{
    const zi_terms *terms = precisions->terms;
    zi_fill(h, 0, zi_pattern_entries(&assembly->pattern) + 1);
    for (int64_t t = 0; t < terms->count; t++) {
        int32_t entries = zi_pattern_entries(&terms->terms[t].pattern);
        for (int32_t e = 0; e < entries; e++)
            h[assembly->term_places[t][e]] = precisions->q[t].values[e];
    }
}

static bool joins(const zi_z_column_pair *pair, int a, int b)
{
    int first = pair->first->predictor, second = pair->second->predictor;
    return (first == a && second == b) || (first == b && second == a);
}

/* x times a column's values, in `work` unless they are ones. */
static const double *weighed(const zi_blocked_rows *model, int64_t block, const zi_z_column *column,
                             const double *x, double *work)
{
    if (column->value == NULL)
        return x;
    model->ops->weigh(zi_padded(model->blocks[block].count), 1, x, column->value + block * ZI_BLOCK,
                      work);
    return work;
}

static double sum_run(const double *v, int first, int end)
{
    typedef double pair __attribute__((vector_size(16), aligned(8)));
    pair sums[4] = {0};
    int i = first;
    for (; i + 8 <= end; i += 8)
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++)
            sums[k] += ((const pair *)(v + i))[k];
    pair sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    for (; i < end; i++)
        sum[0] += v[i];
    return sum[0] + sum[1];
}

/* target[place] += v, for places that are the same throughout each of the block's runs. */
static void scatter(const zi_assembly *assembly, int64_t block, const int32_t *place,
                    const double *v, double *target)
{
    int rows = assembly->latent->model->blocks[block].count;
    const int16_t *end = assembly->run_ends[block];
    for (int i = 0; end == NULL && i < rows; i++)
        target[place[i]] += v[i];
    for (int i = 0; end && i < rows; i = *end++)
        target[place[i]] += sum_run(v, i, *end);
}

/* Whether a pair's columns have one effect in any of the block's runs. */
static bool meet(const zi_assembly *assembly, int64_t block, const zi_z_column_pair *pair)
{
    const int16_t *end = assembly->run_ends[block];
    for (int i = 0; i < assembly->latent->model->blocks[block].count; i = *end++)
        if (pair->first->index[block * ZI_BLOCK + i] == pair->second->index[block * ZI_BLOCK + i])
            return true;
    return false;
}

void zi_assembly_scatter(const zi_assembly *assembly, int64_t block, const zi_z_column *column,
                         const double *v, double *target)
{
    scatter(assembly, block, column->index + block * ZI_BLOCK, v, target);
}

void zi_assembly_add_gradient(const zi_assembly *assembly, int64_t block, int predictor,
                              const double *v, double *gradient)
{
    const zi_latent *latent = assembly->latent;
    double work[ZI_STRIDE];
    if (assembly->run_ends[block] == NULL) {
        zi_latent_add_gradient(latent, block, predictor, v, gradient);
        return;
    }
    for (const zi_z_column *z = latent->columns; z < latent->columns + latent->column_count; z++)
        if (z->predictor == predictor)
            zi_assembly_scatter(assembly, block, z, weighed(latent->model, block, z, v, work),
                                gradient);
}

void zi_assembly_add_rows(const zi_assembly *assembly, int64_t block, int a, int b, const double *w,
                          double *h)
{
    const zi_blocked_rows *model = assembly->latent->model;
    int rows = model->blocks[block].count;
    int64_t slot = block * ZI_BLOCK;
    double work[2][ZI_STRIDE];
    const zi_z_column *last = NULL;
    const double *half = w;
    for (const zi_z_column_pair *pair = assembly->pairs;
         pair < assembly->pairs + assembly->pair_count; pair++) {
        if (!joins(pair, a, b))
            continue;
        if (pair->first != last)
            half = weighed(model, block, last = pair->first, w, work[0]);
        /* Two columns of Z with one effect meet on the diagonal, where the transpose counts too. */
        const int32_t *first = pair->first->index + slot, *second = pair->second->index + slot;
        bool distinct = pair->first != pair->second;
        if (pair->constant) {
            for (int copy = 0; copy <= (distinct && *first == *second); copy++)
                model->ops->project(zi_padded(rows), 1, pair->second->value + slot, half,
                                    h + *pair->places, 1);
            continue;
        }
        const double *whole = weighed(model, block, pair->second, half, work[1]);
        /* A value of 0 has no place, which would break a run. */
        if (!pair->first->value && !pair->second->value &&
            (!distinct || (assembly->run_ends[block] && !meet(assembly, block, pair)))) {
            scatter(assembly, block, pair->places + slot, whole, h);
            continue;
        }
        for (int i = 0; i < rows; i++)
            h[pair->places[slot + i]] +=
                distinct && first[i] == second[i] ? 2 * whole[i] : whole[i];
    }
}

void zi_assembly_row_covariance(const zi_assembly *assembly, int64_t block, int a, int b,
                                const double *s, double *covariance)
{
    const zi_blocked_rows *model = assembly->latent->model;
    int rows = zi_padded(model->blocks[block].count);
    int64_t slot = block * ZI_BLOCK;
    zi_fill(covariance, 0, rows);
    for (const zi_z_column_pair *pair = assembly->pairs;
         pair < assembly->pairs + assembly->pair_count; pair++) {
        if (!joins(pair, a, b))
            continue;
        double copies = a == b && pair->first != pair->second ? 2 : 1, work[ZI_STRIDE];
        if (pair->constant) {
            model->ops->weigh(rows, 1, pair->first->value + slot, pair->second->value + slot, work);
            model->ops->combine(rows, 1, work, &(double){copies * s[*pair->places]}, covariance);
            continue;
        }
        for (int i = 0; i < rows; i++)
            work[i] = s[pair->places[slot + i]];
        weighed(model, block, pair->first, work, work);
        weighed(model, block, pair->second, work, work);
        model->ops->combine(rows, 1, work, &copies, covariance);
    }
}
