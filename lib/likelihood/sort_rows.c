/* Validates a design's rows and sorts them into a model's blocks. */
#include "likelihood/blocked_rows.h"
#include "simd/counts.h"

#include <math.h>

enum {
    TASK_ROWS = 8192,
    SKIPPED = ZI_ROW_CLASSES,
    MOST_TABLE_SIZE = 4096,
    LEAST_GROUPED_ROWS = 4096 /* fewer, with all their effects, stay in the cache in any order */
};

typedef struct {
    int64_t counts[ZI_ROW_CLASSES + 1]; /* then, the task's first slot in each class */
    int64_t dropped, faulty_row;
    double largest_small;
    uint64_t digest;
} tally;

typedef struct {
    zi_blocked_rows *model;
    const zic_design *design;
    double small_limit;
    uint8_t *classes;
    tally *tallies;
} sorter;

static zic_status explain_response(const zi_kernel *kernel, const char *name, long long number,
                                   double y, zic_error **error)
{
    bool amounts = zi_family_is_continuous(kernel->family);
    const char *fault = isinf(y)  ? "infinite"
                        : y < 0   ? amounts ? "negative; no family here gives negative amounts, so "
                                              "correct it or fit a linear model"
                                            : "negative"
                        : amounts ? "above 1e60; give it in larger units"
                        : y > ZI_LARGEST_COUNT ? "above 2^53"
                        : kernel->family->needs_trials
                            ? "not a whole number"
                            : "not a whole number; for amounts fit the tweedie family, a gamma "
                              "hurdle or the quasipoisson family";
    return ZI_FAIL(error, ZIC_ERROR_DATA, "row %lld: the %s `%s` is %.15g, which is %s", number,
                   amounts ? "amount" : "count", name, y, fault);
}

static zic_status explain_fault(const sorter *self, int64_t row, zic_error **error)
{
    const zic_design *design = self->design;
    const char *name = design->response_name;
    long long number = row + 1;
    double y = zi_vector_at(design->response, row, 0),
           weight = zi_vector_at(design->weights, row, 1);
    double trials = zi_vector_at(design->trials, row, 0);
    if (!(weight >= 0 && isfinite(weight)))
        return ZI_FAIL(error, ZIC_ERROR_DATA,
                       "row %lld: the weight is %g, but must be finite and not negative", number,
                       weight);
    const zi_kernel *kernel = &self->model->kernel;
    if (!zi_kernel_takes(kernel, y))
        return explain_response(kernel, name, number, y, error);
    if (y == 0 && kernel->family->support == ZI_SUPPORT_POSITIVE)
        return ZI_FAIL(error, ZIC_ERROR_DATA,
                       "row %lld: the amount `%s` is 0, which the %s family cannot give; fit a %s "
                       "hurdle, or the tweedie family",
                       number, name, kernel->family->name, kernel->family->name);
    if (y == 0 && self->model->kernel.law.zeros == ZIC_ZEROS_TRUNCATED)
        return ZI_FAIL(error, ZIC_ERROR_DATA,
                       "row %lld: the count `%s` is 0, which a zero-truncated model cannot give; "
                       "remove the zeros or fit a hurdle model",
                       number, name);
    if (design->trials.data == NULL)
        return ZI_FAIL(error, ZIC_ERROR_DATA,
                       "row %lld: the count `%s` is %.15g, so the %s family needs the number of "
                       "trials of each row",
                       number, name, y, kernel->family->name);
    return ZI_FAIL(
        error, ZIC_ERROR_DATA,
        "row %lld: the number of trials is %.15g, but must be a whole number, at least %lld and "
        "at least the count `%s` (%.15g)",
        number, trials, (long long)self->model->kernel.law.threshold + 1, name, y);
}

/* A whole response enters as an integer, as it does in the digests that saved models hold. */
static uint64_t row_digest(int64_t row, double y, double weight)
{
    return zi_row_digest(row, zi_is_count(y) ? (uint64_t)(int64_t)y : zi_mix_bits(zi_bits_of(y)),
                         weight);
}

/* Does the work of `classify` in vectors, if the rows are complete counts without weights. */
static bool classify_counts(const sorter *self, int64_t first, int64_t end, tally *result)
{
    const zi_kernel *kernel = &self->model->kernel;
    const zi_count_ops *ops = ZI_ISA_SELECT(zi_count_ops, kernel->isa);
    const zi_vector y = self->design->response;
    if (self->design->weights.data || kernel->family->needs_trials || y.stride != 1 ||
        !ops->are_counts(y.data, self->classes, first, end, !zi_kernel_gives_zeros(kernel)))
        return false;
    zi_count_tally found = ops->classify(y.data, first, end, kernel->law.threshold,
                                         (int64_t)self->small_limit, self->classes);
    *result = (tally){{end - first - found.above, found.above - found.large, found.large},
                      0,
                      -1,
                      (double)found.largest_small,
                      found.digest};
    return true;
}

static void classify(void *context, int64_t task, int worker)
{
    const sorter *self = context;
    const zi_kernel *kernel = &self->model->kernel;
    const zi_vector response = self->design->response, weights = self->design->weights;
    const bool needs_trials = kernel->family->needs_trials;
    const bool gives_zeros = zi_kernel_gives_zeros(kernel);
    const double threshold = (double)kernel->law.threshold;
    const double small_limit = self->small_limit;
    int64_t first = task * TASK_ROWS, end = zi_min(first + TASK_ROWS, self->design->rows);
    int64_t used = 0, above = 0, large = 0, dropped = 0, faulty_row = -1;
    uint64_t digest = 0;
    double largest_small = 0;
    uint8_t *classes = self->classes;
    zi_design_find_incomplete(self->design, first, end - first, classes + first);
    if (classify_counts(self, first, end, &self->tallies[task]))
        return;
    for (int64_t row = first; row < end; row++) {
        double y = response.data[row * response.stride], weight = zi_vector_at(weights, row, 1);
        bool missing = classes[row] || isnan(y);
        double trials = needs_trials ? zi_vector_at(self->design->trials, row, 1) : 1;
        /* No successes in no trials is certain, so the row says nothing. */
        if (missing || weight == 0 || (trials == 0 && y == 0)) {
            dropped += missing;
            classes[row] = SKIPPED;
            continue;
        }
        bool valid =
            zi_kernel_takes(kernel, y) && (y > 0 || gives_zeros) && weight > 0 && weight < INFINITY;
        if (needs_trials)
            valid = valid && zi_is_count(trials) && trials >= fmax(y, threshold + 1);
        if (!valid) {
            faulty_row = row;
            break;
        }
        int is_above = y > threshold, is_large = is_above & (y >= small_limit);
        classes[row] = (uint8_t)(is_above + is_large);
        used++;
        above += is_above;
        large += is_large;
        if (y > largest_small && !is_large)
            largest_small = y;
        digest += row_digest(row, y, weight);
    }
    self->tallies[task] =
        (tally){{used - above, above - large, large}, dropped, faulty_row, largest_small, digest};
}

static void place(void *context, int64_t task, int worker)
{
    const sorter *self = context;
    int64_t first = task * TASK_ROWS, end = zi_min(first + TASK_ROWS, self->design->rows);
    const int64_t *start = self->tallies[task].counts;
    int64_t *source = self->model->source, below = start[0], small = start[1], large = start[2];
    /* Cursors in registers and no branch on zeros, which come in no predictable order. */
    for (int64_t row = first; row < end; row++) {
        int row_class = self->classes[row];
        if (row_class < ZI_ROWS_LARGE) {
            source[below + (-(int64_t)row_class & (small - below))] = row;
            small += row_class;
            below += 1 - row_class;
        } else if (row_class == ZI_ROWS_LARGE) {
            source[large++] = row;
        }
    }
}

/* Turns the tallies into first slots, and creates the blocks. */
static zic_status lay_out(sorter *self, int64_t tasks, zic_error **error)
{
    zi_blocked_rows *model = self->model;
    int64_t class_rows[ZI_ROW_CLASSES] = {0};
    for (int c = 0; c < ZI_ROW_CLASSES; c++) {
        for (tally *t = self->tallies; t < self->tallies + tasks; t++) {
            int64_t count = t->counts[c];
            t->counts[c] = model->class_start[c] * ZI_BLOCK + class_rows[c];
            class_rows[c] += count;
        }
        model->rows += class_rows[c];
        model->class_start[c + 1] =
            model->class_start[c] + (class_rows[c] + ZI_BLOCK - 1) / ZI_BLOCK;
    }
    if (model->rows == 0)
        return ZI_FAIL(error, ZIC_ERROR_DATA,
                       "no row can be fitted: of %lld, %lld have a missing value and the rest a "
                       "weight of 0 or no trials",
                       (long long)self->design->rows, (long long)model->dropped);
    model->block_count = model->class_start[ZI_ROW_CLASSES];
    model->blocks = ZI_NEW(&model->pool, zi_block, model->block_count);
    model->source = ZI_NEW_RAW(&model->pool, int64_t, model->block_count * ZI_BLOCK);
    ZI_CHECK(ZI_POOL_STATUS(&model->pool, error));
    for (int c = 0; c < ZI_ROW_CLASSES; c++)
        for (int64_t b = model->class_start[c], left = class_rows[c]; left > 0;
             b++, left -= ZI_BLOCK)
            model->blocks[b] = (zi_block){.count = (int)zi_min(left, ZI_BLOCK), .row_class = c};
    return ZIC_OK;
}

/* The grouping factor with the most levels; NULL if there is none. */
static const zi_levels *finest_groups(const zic_design *design)
{
    const zi_levels *finest = NULL;
    for (int64_t s = 0; s < design->latent_count; s++) {
        const zi_latent_factor *factor = &design->latent[s].factors[0];
        if (strcmp(factor->kind, ZI_GROUPED_KIND_NAME) == 0 &&
            (finest == NULL || factor->levels.count > finest->count))
            finest = &factor->levels;
    }
    return finest;
}

/* Brings each group's rows together within their class, so that a pass meets the effects in order.
 * A failure stays in the pool. */
static void gather_groups(zi_blocked_rows *model, const zi_levels *groups, zi_pool *pool)
{
    int64_t *rows = ZI_NEW_RAW(pool, int64_t, model->rows);
    int64_t *next = ZI_NEW_RAW(pool, int64_t, groups->count + 1);
    for (int c = 0; c < ZI_ROW_CLASSES && !pool->failed; c++) {
        int64_t *source = model->source + model->class_start[c] * ZI_BLOCK, count = 0;
        for (int64_t b = model->class_start[c]; b < model->class_start[c + 1]; b++)
            count += model->blocks[b].count;
        memcpy(rows, source, (size_t)count * sizeof *rows);
        memset(next, 0, (size_t)(groups->count + 1) * sizeof *next);
        for (int64_t k = 0; k < count; k++)
            next[groups->codes[rows[k]] + 1]++;
        for (int64_t g = 0; g < groups->count; g++)
            next[g + 1] += next[g];
        for (int64_t k = 0; k < count; k++)
            source[next[groups->codes[rows[k]]]++] = rows[k];
    }
}

zic_status zi_blocked_rows_sort_rows(zi_blocked_rows *model, const zic_design *design,
                                     zi_team *team, zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    int64_t tasks = (design->rows + TASK_ROWS - 1) / TASK_ROWS;
    /* A table of count terms pays while it is much shorter than the data. */
    sorter self = {model, design, (double)zi_min(32 + design->rows / 8, MOST_TABLE_SIZE),
                   ZI_NEW_RAW(&pool, uint8_t, design->rows), ZI_NEW_RAW(&pool, tally, tasks)};
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    ZI_TRY(zi_team_run(team, tasks, classify, &self, error));
    for (const tally *t = self.tallies; t < self.tallies + tasks; t++) {
        if (t->faulty_row >= 0)
            ZI_TRY(explain_fault(&self, t->faulty_row, error));
        model->dropped += t->dropped;
        model->digest += t->digest;
        model->table_size = zi_max(model->table_size, (int64_t)ceil(t->largest_small) + 1);
    }
    ZI_TRY(lay_out(&self, tasks, error));
    ZI_TRY(zi_team_run(team, tasks, place, &self, error));
    const zi_levels *groups = model->rows >= LEAST_GROUPED_ROWS ? finest_groups(design) : NULL;
    if (groups && groups->codes)
        gather_groups(model, groups, &pool);
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    for (int64_t b = 0; b < model->block_count; b++)
        for (int i = model->blocks[b].count; i < ZI_BLOCK; i++)
            model->source[b * ZI_BLOCK + i] = model->source[b * ZI_BLOCK + i - 1];
out:
    zi_pool_free(&pool);
    return status;
}

zic_status zi_design_digest(const zic_design *design, const zi_kernel *kernel, zi_team *team,
                            uint64_t *digest, zic_error **error)
{
    zi_blocked_rows sorted = {.kernel = *kernel};
    zic_status status = zi_blocked_rows_sort_rows(&sorted, design, team, error);
    *digest = sorted.digest;
    zi_blocked_rows_free(&sorted);
    return status;
}
