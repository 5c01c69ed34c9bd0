#include "likelihood/pass.h"

#include "linalg/dense.h"

/* Each task has its own sums, so their number depends on the model and never on the threads. */
enum {
    MOST_TASKS = 64,
    LEAST_LIMITED_TASKS = 4,
    MOST_SUM_DOUBLES = 1 << 21
};

zic_status zi_pass_init(zi_pass *pass, const zi_blocked_rows *model, zi_team *team,
                        zic_error **error)
{
    int64_t n = model->basis.size;
    *pass = (zi_pass){.model = model, .team = team, .kernel = model->kernel};
    int64_t length = zi_information_length(&(zi_information){n, model->pattern});
    pass->most_tasks = zi_max(
        zi_min(zi_min(zi_blocked_rows_tasks(model), MOST_TASKS), MOST_SUM_DOUBLES / (length + 1)),
        1);
    /* A task should have more rows to add than sums to clear. */
    if (model->pattern)
        pass->most_tasks =
            zi_min(pass->most_tasks, zi_max(model->rows / length, LEAST_LIMITED_TASKS));
    pass->work = zi_block_work_new(&pass->pool, model, zi_min(team->size, pass->most_tasks));
    pass->table = zi_blocked_rows_new_table(&pass->pool, model);
    pass->chosen = ZI_NEW_RAW(&pass->pool, int64_t, model->block_count);
    pass->sums = ZI_NEW(&pass->pool, zi_derivatives, pass->most_tasks);
    /* The first task adds straight into the result. */
    for (int64_t task = 1; task < pass->most_tasks && !pass->pool.failed; task++) {
        pass->sums[task].gradient = ZI_NEW_RAW(&pass->pool, double, n + ZI_MAX_LANES);
        pass->sums[task].information = zi_information_new(&pass->pool, n, model->pattern);
    }
    if (model->pattern)
        pass->blocked = zi_information_new(&pass->pool, n, model->pattern);
    ZI_CHECK(ZI_POOL_STATUS(&pass->pool, error));
    zi_pass_subsample(pass, 1);
    return ZIC_OK;
}

void zi_pass_free(zi_pass *pass)
{
    zi_pool_free(&pass->pool);
}

void zi_pass_subsample(zi_pass *pass, int64_t stride)
{
    enum {
        LEAST_CLASS_BLOCKS = 4,
        /* A rare class, such as the claims among policies, tells the most. It gets at least one
         * block in so many of the sample's. */
        RARE_CLASS_SHARE = 2,
        /* A rare level with only zeros in the sample would run off, so many levels take more. */
        LEVELS_MULTIPLE = 4
    };
    const zi_blocked_rows *model = pass->model;
    int64_t least = zi_max(LEAST_CLASS_BLOCKS, model->block_count / (RARE_CLASS_SHARE * stride));
    if (model->pattern)
        least *= LEVELS_MULTIPLE;
    pass->stride = stride;
    pass->chosen_count = 0;
    for (int c = 0; c < ZI_ROW_CLASSES; c++) {
        int64_t first = model->class_start[c], blocks = model->class_start[c + 1] - first;
        int64_t step = zi_max(zi_min(stride, blocks / least), 1);
        double all = 0, sampled = 0;
        for (int64_t b = 0; b < blocks; b++) {
            all += model->blocks[first + b].weight;
            if (b % step == step / 2) {
                sampled += model->blocks[first + b].weight;
                pass->chosen[pass->chosen_count++] = first + b;
            }
        }
        pass->class_weight[c] = step == 1 ? 1 : all / sampled;
    }
    pass->tasks = zi_max(zi_min(pass->most_tasks, pass->chosen_count / (ZI_TASK_BLOCKS / 2)), 1);
}

static const double *block_weights(const zi_pass *pass, int64_t b, int rows, zi_block_work *work)
{
    const zi_blocked_rows *model = pass->model;
    const double *weight = zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT);
    if (pass->stride > 1) {
        model->ops->rescale(rows, weight, 0, pass->class_weight[model->blocks[b].row_class],
                            work->weight);
        weight = work->weight;
    }
    if (pass->resampled) {
        model->ops->weigh(rows, 1, weight, pass->resampled + b * ZI_BLOCK, work->weight);
        weight = work->weight;
    }
    return weight;
}

static void add_block(const zi_pass *pass, int64_t b, zi_block_work *work, zi_derivatives *sums)
{
    const zi_blocked_rows *model = pass->model;
    zi_rows rows = zi_block_rows(model, b, pass->x, pass->tabulated, work);
    const zi_jet *jet = zi_kernel_evaluate(&pass->kernel, &rows, pass->order, &work->kernel);
    int padded = zi_padded(rows.count);
    for (int k = 0; pass->scores && k < ZI_PREDICTORS; k++)
        if (zi_jet_get(jet, ZI_D1(k)))
            zi_copy(zi_scores_at(pass->scores, b, k), jet->at[ZI_D1(k)], padded);
    zi_block_add_jet(model, b, jet, pass->order, block_weights(pass, b, padded, work), work, sums);
}

static void run_task(void *context, int64_t task, int worker)
{
    const zi_pass *pass = context;
    int64_t n = pass->model->basis.size;
    zi_derivatives sums = pass->sums[task];
    sums.value = 0;
    zi_fill(sums.gradient, 0, pass->order >= 1 ? n : 0);
    if (pass->order >= 2)
        zi_information_clear(&sums.information);
    int64_t end = (task + 1) * pass->chosen_count / pass->tasks;
    for (int64_t k = task * pass->chosen_count / pass->tasks; k < end; k++) {
        if (k % ZI_TASK_BLOCKS == ZI_TASK_BLOCKS - 1 && zi_team_poll(pass->team, NULL) != ZIC_OK)
            break;
        add_block(pass, pass->chosen[k],
                  &pass->work[pass->team->size <= pass->most_tasks ? worker : task], &sums);
    }
    pass->sums[task].value = sums.value;
}

zic_status zi_pass_evaluate(zi_pass *pass, const double *working, int want, zi_derivatives *result,
                            zic_error **error)
{
    int64_t n = pass->model->basis.size;
    pass->x = working;
    pass->order = want < ZI_WANT_INFORMATION ? want : 2;
    pass->kernel.complete_data = want == ZI_WANT_COMPLETE_INFORMATION;
    pass->tabulated =
        zi_blocked_rows_tabulate(pass->model, working, pass->order, &pass->table, pass->work);
    pass->sums[0] = *result;
    zi_information *information = &pass->sums[0].information;
    if (information->pattern != pass->model->pattern)
        *information = pass->blocked;
    ZI_CHECK(zi_team_run(pass->team, pass->tasks, run_task, pass, error));
    result->value = pass->sums[0].value;
    for (int64_t task = 1; task < pass->tasks; task++) {
        result->value += pass->sums[task].value;
        zi_axpy(pass->order >= 1 ? n : 0, 1, pass->sums[task].gradient, result->gradient);
        if (pass->order >= 2)
            zi_information_add(information, &pass->sums[task].information);
    }
    if (pass->order < 2)
        return ZIC_OK;
    zi_blocked_rows_finish_matrix(pass->model, information);
    if (information->values != result->information.values)
        zi_information_copy(&result->information, information);
    return ZIC_OK;
}

static zic_status evaluate(void *context, const double *x, int want, zi_derivatives *result,
                           zic_error **error)
{
    return zi_pass_evaluate(context, x, want, result, error);
}

/* Rough nanoseconds for each row: of the kernel in one predictor, of a column in the gradient and
 * in the information, of a pair of columns there, of one entry in a factorisation, and of one read
 * or sum by level. Only their ratios matter, and only to how often an information is formed. */
static const double kernel_cost = 3, gradient_column_cost = 0.3, column_cost = 0.4,
                    pair_cost = 0.04, factor_cost = 0.02, cell_cost = 0.8;

zi_objective zi_pass_objective(zi_pass *pass)
{
    const zi_standardisation *basis = &pass->model->basis;
    double gradient = 0, information = 0, n = (double)basis->size;
    for (int predictor = 0; predictor < ZI_PREDICTORS; predictor++) {
        double dense = (double)basis->parts[predictor].dense;
        gradient += dense > 0 ? kernel_cost + gradient_column_cost * dense : 0;
        information += column_cost * dense + pair_cost * dense * dense;
        double indexed = (double)pass->model->parts[predictor].indexed_count;
        gradient += 2 * cell_cost * indexed;
        information += cell_cost * indexed * (dense + (indexed + 1) / 2);
    }
    /* Wide factors cost their part in the factorisation: those in the border as dense columns. */
    double rows = (double)pass->model->rows;
    double blocked = pass->model->pattern ? (double)pass->model->pattern->sparse : 0;
    double border = n - blocked;
    information += factor_cost * border * border * (border + 3 * blocked) / rows;
    return (zi_objective){basis->size, basis->aliased,
                          1 + information / fmax(gradient, kernel_cost), pass, evaluate};
}
