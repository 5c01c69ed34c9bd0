#include "method/smooth/pass.h"

#include "linalg/dense.h"

/* Each task has its own sums, so their number depends on the model and never on the threads. A
 * task ends by reducing its tables, which takes about as long as a few blocks do. */
enum {
    LEAST_TASK_BLOCKS = 96,
    MOST_TASKS = 16,
    MOST_TASK_DOUBLES = 1 << 24
};

/* An evaluation with information, in evaluations of the gradient, as measured on four smooths. */
static const double information_cost = 3;

typedef struct zi_smooth_worker {
    zi_block_work *block;
    zi_local_rows *rows;
    double *tables, *single_tables, *work;
    double *partial_sums;                      /* of a block's rows; 0 between uses */
    bool *begun;                               /* by pair: its table holds sums */
    double pair_rows[ZI_JET_SLOTS][ZI_STRIDE]; /* by ZI_D2 slot */
} worker;

zic_status zi_smooth_pass_init(zi_smooth_pass *pass, zi_pool *pool, const zi_blocked_rows *model,
                               const zi_terms *terms, const zic_design *design, zi_team *team,
                               zic_error **error)
{
    zi_smooth_columns *columns = &pass->columns;
    *pass = (zi_smooth_pass){.team = team,
                             .sampled = design->weight_kind == ZIC_WEIGHTS_SAMPLING,
                             .table = zi_blocked_rows_new_table(pool, model)};
    zi_smooth_columns_init(columns, pool, model, terms);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    ZI_CHECK(zi_smooth_columns_locate(columns, pool, design, team, error));
    int64_t n = columns->size, affordable = MOST_TASK_DOUBLES / (n * n + columns->pair_length);
    pass->tasks =
        zi_max(zi_min(zi_min(model->block_count / LEAST_TASK_BLOCKS, MOST_TASKS), affordable), 1);
    pass->aliased = ZI_NEW(pool, bool, n);
    pass->coefficients = ZI_NEW(pool, double, columns->single_length);
    pass->known_x = ZI_NEW(pool, double, n);
    pass->last_x = ZI_NEW(pool, double, n);
    pass->sums = ZI_NEW(pool, zi_derivatives, pass->tasks + 1);
    pass->workers = ZI_NEW_RAW(pool, worker, zi_min(team->size, pass->tasks));
    for (int64_t task = 0; task <= pass->tasks && !pool->failed; task++)
        pass->sums[task] =
            (zi_derivatives){NAN, ZI_NEW(pool, double, n), zi_information_new(pool, n, NULL)};
    for (int64_t k = 0; k < zi_min(team->size, pass->tasks) && !pool->failed; k++) {
        worker *own = &pass->workers[k];
        own->block = zi_block_work_new(pool, model, 1);
        own->rows = zi_smooth_columns_new_rows(columns, pool);
        own->tables = ZI_NEW_RAW(pool, double, columns->pair_length);
        own->single_tables = ZI_NEW_RAW(pool, double, columns->single_length);
        own->work = ZI_NEW_RAW(pool, double, columns->work_length);
        own->partial_sums = ZI_NEW(pool, double, (int64_t)ZI_BLOCK *ZI_CUBIC_TERMS);
        own->begun = ZI_NEW(pool, bool, columns->pair_count);
    }
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    memcpy(pass->aliased, model->basis.aliased, (size_t)model->basis.size);
    pass->known = pass->sums[pass->tasks];
    zi_smooth_pass_subsample(pass, 1);
    return ZIC_OK;
}

void zi_smooth_pass_subsample(zi_smooth_pass *pass, int64_t stride)
{
    pass->stride = stride;
    pass->busy_tasks = zi_max(pass->tasks / stride, 1);
    pass->known.value = NAN;
    pass->has_last = false;
}

void zi_smooth_pass_move(zi_smooth_pass *pass, const double *x, int order)
{
    const zi_smooth_columns *columns = &pass->columns;
    pass->x = x;
    pass->order = order;
    pass->tabulated = columns->enters[ZI_DISPERSION]
                          ? NULL
                          : zi_blocked_rows_tabulate(columns->model, x, order, &pass->table,
                                                     pass->workers->block);
    for (const zi_set_pair *single = columns->singles;
         single < columns->singles + columns->terms->count; single++)
        columns->ops->spread(&single->local, x, 0, 1, pass->workers->work,
                             pass->coefficients + single->start);
}

static const zi_jet *evaluate_block(const zi_smooth_pass *pass, int64_t b, bool load_fixed,
                                    worker *own)
{
    const zi_smooth_columns *columns = &pass->columns;
    zi_rows rows = zi_block_rows(columns->model, b, pass->x, pass->tabulated, own->block);
    zi_smooth_columns_load(columns, b, load_fixed, own->rows);
    for (int p = 0; p < ZI_PREDICTORS; p++) {
        if (rows.predictor[p] == NULL || !columns->enters[p])
            continue;
        for (int64_t t = 0; t < columns->terms->count; t++)
            if (columns->sets[t].predictor == p)
                zi_smooth_columns_gather(columns, &columns->singles[t], zi_padded(rows.count),
                                         own->rows, pass->coefficients, own->partial_sums);
        columns->ops->total(zi_padded(rows.count), own->partial_sums, own->block->predictor[p]);
    }
    return zi_kernel_evaluate(&columns->model->kernel, &rows, pass->order, &own->block->kernel);
}

const zi_jet *zi_smooth_pass_block(const zi_smooth_pass *pass, int64_t block)
{
    return evaluate_block(pass, block, false, pass->workers);
}

double zi_smooth_pass_scale(zi_smooth_pass *pass, const double *x)
{
    const zi_blocked_rows *model = pass->columns.model;
    double squares = 0, information = 0;
    zi_smooth_pass_move(pass, x, 2);
    for (int64_t b = 0; b < model->block_count; b++) {
        const zi_jet *jet = zi_smooth_pass_block(pass, b);
        const double *w = zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT);
        for (int p = 0; p < ZI_PREDICTORS; p++) {
            const double *slope = zi_jet_get(jet, ZI_D1(p)), *bend = zi_jet_get(jet, ZI_D2(p, p));
            for (int i = 0; pass->columns.enters[p] && slope && bend && i < model->blocks[b].count;
                 i++) {
                squares += w[i] * (pass->sampled ? w[i] : 1) * slope[i] * slope[i];
                information -= w[i] * bend[i];
            }
        }
    }
    return squares / information;
}

/* gradient += X' v for one predictor; the smooths' shares wait in their tables. */
static void add_gradient(const zi_smooth_columns *columns, int64_t b, int predictor,
                         const double *v, worker *own, double *gradient)
{
    zi_block_add_gradient(columns->model, b, predictor, v, gradient);
    for (int64_t t = 0; t < columns->terms->count; t++)
        if (columns->sets[t].predictor == predictor)
            zi_smooth_columns_scatter(columns, &columns->singles[t],
                                      columns->model->blocks[b].count, own->rows, v,
                                      own->single_tables);
}

static int slot_of(const zi_smooth_columns *columns, const zi_set_pair *pair)
{
    return zi_slot2(columns->sets[pair->wide].predictor, columns->sets[pair->narrow].predictor);
}

static const int first_second_slot = ZI_D2(0, 0),
                 last_second_slot = ZI_D2(ZI_PREDICTORS - 1, ZI_PREDICTORS - 1);

static void add_information(const zi_smooth_columns *columns, int count, const zi_jet *jet,
                            const double *weight, worker *own)
{
    const zi_column_ops *ops = columns->model->ops;
    ops->rescale(zi_padded(count), weight, 0, -1, own->block->negated);
    for (int slot = first_second_slot; slot <= last_second_slot; slot++)
        if (zi_jet_get(jet, slot))
            ops->weigh(zi_padded(count), 1, jet->at[slot], own->block->negated,
                       own->pair_rows[slot]);
    for (int64_t k = 0; k < columns->pair_count; k++) {
        const zi_set_pair *pair = &columns->pairs[k];
        int slot = slot_of(columns, pair);
        if (zi_jet_get(jet, slot) == NULL)
            continue;
        if (!own->begun[k])
            zi_fill(own->tables + pair->start, 0, zi_local_pair_length(&pair->local));
        own->begun[k] = true;
        zi_smooth_columns_scatter(columns, pair, count, own->rows, own->pair_rows[slot],
                                  own->tables);
    }
}

static void add_derivatives(const zi_smooth_pass *pass, int64_t b, worker *own,
                            zi_derivatives *sums)
{
    const zi_blocked_rows *model = pass->columns.model;
    const zi_jet *jet = evaluate_block(pass, b, pass->order == 2, own);
    const double *weight = zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT);
    int count = model->blocks[b].count;
    if (pass->stride > 1) {
        model->ops->rescale(zi_padded(count), weight, 0, (double)pass->stride, own->block->weight);
        weight = own->block->weight;
    }
    model->ops->project(zi_padded(count), 1, jet->at[ZI_D0], weight, &sums->value, 1);
    for (int p = 0; p < ZI_PREDICTORS; p++)
        if (zi_jet_get(jet, ZI_D1(p))) {
            model->ops->weigh(zi_padded(count), 1, jet->at[ZI_D1(p)], weight, own->block->row);
            add_gradient(&pass->columns, b, p, own->block->row, own, sums->gradient);
        }
    if (pass->order == 2)
        add_information(&pass->columns, count, jet, weight, own);
}

/* A row adds -weight sum_ab l_abc h_ab along predictor c, where l_abc is a third derivative of its
 * log-density and h_ab = x_a' V x_b. The first worker's tables hold V. */
static void add_trace_gradient(const zi_smooth_pass *pass, int64_t b, worker *own, double *gradient)
{
    const zi_smooth_columns *columns = &pass->columns;
    const zi_jet *jet = evaluate_block(pass, b, true, own);
    const double *weight = zi_blocked_rows_column(columns->model, b, ZI_STORED_WEIGHT);
    int count = columns->model->blocks[b].count, padded = zi_padded(count);
    for (int slot = first_second_slot; slot <= last_second_slot; slot++) {
        if (zi_jet_get(jet, slot) == NULL)
            continue;
        for (int64_t k = 0; k < columns->pair_count; k++)
            if (pass->workers->begun[k] && slot_of(columns, &columns->pairs[k]) == slot)
                zi_smooth_columns_gather(columns, &columns->pairs[k], count, own->rows,
                                         pass->workers->tables, own->partial_sums);
        zi_fill(own->pair_rows[slot], 0, count);
        columns->ops->total(count, own->partial_sums, own->pair_rows[slot]);
    }
    for (int c = 0; c < ZI_PREDICTORS; c++) {
        double *row = own->block->row;
        if (zi_jet_get(jet, ZI_D1(c)) == NULL)
            continue;
        zi_fill(row, 0, padded);
        for (int first = 0; first < ZI_PREDICTORS; first++)
            for (int second = first; second < ZI_PREDICTORS; second++) {
                const double *third = zi_jet_get(jet, zi_slot3(first, second, c));
                const double *h = own->pair_rows[ZI_D2(first, second)];
                for (int i = 0; third && zi_jet_get(jet, ZI_D2(first, second)) && i < count; i++)
                    row[i] -= weight[i] * third[i] * h[i];
            }
        add_gradient(columns, b, c, row, own, gradient);
    }
}

static void run_task(void *context, int64_t task, int thread)
{
    const zi_smooth_pass *pass = context;
    const zi_smooth_columns *columns = &pass->columns;
    worker *own = &pass->workers[pass->team->size <= pass->tasks ? thread : task];
    zi_derivatives sums = pass->sums[task];
    int64_t n = columns->size, blocks = columns->model->block_count / pass->stride;
    sums.value = 0;
    zi_fill(sums.gradient, 0, n);
    zi_fill(own->single_tables, 0, columns->single_length);
    if (pass->order == 2) {
        zi_information_clear(&sums.information);
        memset(own->begun, 0, (size_t)columns->pair_count);
    }
    for (int64_t k = task * blocks / pass->busy_tasks; k < (task + 1) * blocks / pass->busy_tasks;
         k++) {
        int64_t b = k * pass->stride + pass->stride / 2;
        if (k % ZI_TASK_BLOCKS == ZI_TASK_BLOCKS - 1 && zi_team_poll(pass->team, NULL) != ZIC_OK)
            break;
        if (pass->order == 3)
            add_trace_gradient(pass, b, own, sums.gradient);
        else
            add_derivatives(pass, b, own, &sums);
    }
    for (const zi_set_pair *single = columns->singles;
         single < columns->singles + columns->terms->count; single++)
        columns->ops->reduce(&single->local, own->single_tables + single->start, own->work,
                             sums.gradient, 0);
    for (int64_t k = 0; pass->order == 2 && k < columns->pair_count; k++)
        if (own->begun[k])
            columns->ops->reduce(&columns->pairs[k].local, own->tables + columns->pairs[k].start,
                                 own->work, sums.information.values, n);
    pass->sums[task].value = sums.value;
}

/* Each pair of sets has filled one of its two places. */
static void complete_by_symmetry(const zi_smooth_columns *columns, double *matrix)
{
    int64_t n = columns->size;
    for (const zi_set_pair *pair = columns->pairs; pair < columns->pairs + columns->pair_count;
         pair++) {
        const zi_local_columns *wide = pair->local.wide, *narrow = pair->local.narrow;
        for (int64_t j = narrow->first; j < narrow->first + narrow->size; j++)
            for (int64_t i = wide->first; i < wide->first + wide->size; i++)
                matrix[i * n + j] = matrix[j * n + i];
    }
}

/* Leaves the totals in the first task's sums. */
static zic_status sweep(zi_smooth_pass *pass, const double *x, int order, zic_error **error)
{
    pass->sweeps++;
    pass->has_last = order == 1;
    zi_copy(pass->last_x, x, pass->columns.size);
    zi_smooth_pass_move(pass, x, order);
    ZI_CHECK(zi_team_run(pass->team, pass->busy_tasks, run_task, pass, error));
    zi_derivatives *total = pass->sums;
    for (const zi_derivatives *sums = total + 1; sums < total + pass->busy_tasks; sums++) {
        total->value += sums->value;
        zi_axpy(pass->columns.size, 1, sums->gradient, total->gradient);
        if (order == 2)
            zi_information_add(&total->information, &sums->information);
    }
    return ZIC_OK;
}

static zic_status evaluate(void *context, const double *x, int want, zi_derivatives *result,
                           zic_error **error)
{
    zi_smooth_pass *pass = context;
    int64_t n = pass->columns.size;
    const zi_derivatives *found = &pass->known;
    double moved = isnan(found->value) ? INFINITY : 0;
    for (int64_t j = 0; j < n; j++)
        moved = fabs(x[j] - pass->known_x[j]) <= moved ? moved : fabs(x[j] - pass->known_x[j]);
    if (want >= ZI_WANT_INFORMATION && !(moved <= pass->information_reach)) {
        ZI_CHECK(sweep(pass, x, 2, error));
        zi_derivatives spare = pass->known;
        pass->known = pass->sums[0];
        pass->sums[0] = spare;
        zi_copy(pass->known_x, x, n);
        complete_by_symmetry(&pass->columns, pass->known.information.values);
    } else if (moved != 0) {
        if (!pass->has_last || memcmp(x, pass->last_x, (size_t)n * sizeof *x) != 0)
            ZI_CHECK(sweep(pass, x, 1, error));
        found = pass->sums;
    }
    result->value = found->value;
    if (want >= ZI_WANT_GRADIENT)
        zi_copy(result->gradient, found->gradient, n);
    if (want >= ZI_WANT_INFORMATION)
        zi_information_copy(&result->information, &pass->known.information);
    return ZIC_OK;
}

zi_objective zi_smooth_pass_objective(zi_smooth_pass *pass)
{
    return (zi_objective){pass->columns.size, pass->aliased, information_cost, pass, evaluate};
}

zic_status zi_smooth_pass_trace_gradient(zi_smooth_pass *pass, const double *x, const double *v,
                                         double *gradient, zic_error **error)
{
    const zi_smooth_columns *columns = &pass->columns;
    worker *first = pass->workers;
    int64_t n = columns->size;
    for (int64_t k = 0; k < columns->pair_count; k++) {
        const zi_set_pair *pair = &columns->pairs[k];
        const zi_local_columns *wide = pair->local.wide, *narrow = pair->local.narrow;
        first->begun[k] = false;
        for (int64_t j = narrow->first; j < narrow->first + narrow->size; j++)
            first->begun[k] |= zi_largest(wide->size, v + j * n + wide->first) != 0;
        if (first->begun[k])
            columns->ops->spread(&pair->local, v, n, pair->wide == pair->narrow ? 1 : 2,
                                 first->work, first->tables + pair->start);
    }
    ZI_CHECK(sweep(pass, x, 3, error));
    zi_copy(gradient, pass->sums->gradient, n);
    return ZIC_OK;
}
