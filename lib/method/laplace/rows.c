/* The Laplace engine's passes over the rows. Kernels run in parallel into each block's own arrays;
 * sums over effects then run in order, so that they do not depend on the threads. */
#include "linalg/dense.h"
#include "method/laplace/copies.h"
#include "method/laplace/state.h"

static const zi_jet *evaluate_block(const zi_laplace *laplace, int64_t b, int order,
                                    zi_block_work *work)
{
    const struct zi_laplace_state *state = laplace->state;
    zi_rows rows = zi_latent_rows(laplace->latent, b, state->x, state->u, state->tabulated, work);
    return zi_kernel_evaluate(&laplace->latent->model->kernel, &rows, order, &work->kernel);
}

static void visit_task(void *context, int64_t task, int worker)
{
    const zi_laplace *laplace = context;
    const zi_blocked_rows *model = laplace->latent->model;
    zi_block_work *work = zi_laplace_work(laplace, task, worker);
    ZI_FOR_TASK_BLOCKS(b, model, task)
    {
        const zi_jet *jet = evaluate_block(laplace, b, 2, work);
        zi_laplace_block *block = &laplace->state->blocks[b];
        const double *weight = zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT);
        int rows = zi_padded(model->blocks[b].count);
        double *next = block->storage;
        *block = (zi_laplace_block){.storage = next};
        model->ops->project(rows, 1, jet->at[ZI_D0], weight, &block->value, 1);
        model->ops->rescale(rows, weight, 0, -1, work->weight);
        for (int c = 0; c < ZI_PREDICTORS; c++) {
            if (zi_jet_get(jet, ZI_D1(c))) {
                model->ops->weigh(rows, 1, jet->at[ZI_D1(c)], weight, block->slope[c] = next);
                next += rows;
            }
            for (int a = 0; a <= c; a++)
                if (zi_jet_get(jet, ZI_D2(a, c))) {
                    model->ops->weigh(rows, 1, jet->at[ZI_D2(a, c)], work->weight,
                                      block->w[a][c] = next);
                    next += rows;
                }
        }
    }
}

zic_status zi_laplace_visit(zi_laplace *laplace, zic_error **error)
{
    struct zi_laplace_state *state = laplace->state;
    const zi_blocked_rows *model = laplace->latent->model;
    ZI_CHECK(zi_team_poll(laplace->team, error));
    ZI_CHECK(zi_team_run(laplace->team, zi_blocked_rows_tasks(model), visit_task, laplace, error));
    laplace->conditional = 0;
    for (int64_t b = 0; b < model->block_count; b++)
        laplace->conditional += state->blocks[b].value;
    state->joint = laplace->conditional +
                   zi_precisions_log_density(&laplace->precisions, state->u, NULL, NULL);
    state->joint = isfinite(state->joint) ? state->joint : -INFINITY;
    return ZIC_OK;
}

void zi_laplace_add_rows(const zi_laplace *laplace, double *gradient, double *h)
{
    const struct zi_laplace_state *state = laplace->state;
    for (int64_t b = 0; b < laplace->latent->model->block_count; b++)
        for (int j = 0; j < state->entering_count; j++) {
            const zi_laplace_block *block = &state->blocks[b];
            int c = state->entering[j];
            if (block->slope[c])
                zi_assembly_add_gradient(&state->assembly, b, c, block->slope[c], gradient);
            for (int i = 0; i <= j; i++)
                if (block->w[state->entering[i]][c])
                    zi_assembly_add_rows(&state->assembly, b, state->entering[i], c,
                                         block->w[state->entering[i]][c], h);
        }
}

void zi_laplace_assemble(zi_laplace *laplace)
{
    struct zi_laplace_state *state = laplace->state;
    zi_fill(state->residual, 0, laplace->pattern.size);
    zi_precisions_add_gradient(&laplace->precisions, state->u, state->residual);
    zi_assembly_set_prior(&state->assembly, &laplace->precisions, state->curvature);
    zi_laplace_add_rows(laplace, state->residual, state->curvature);
}

/* With S a row's covariance, -log det H / 2 changes by sum(S_ab l_abc) / 2 in predictor c. */
static void add_determinant_slopes(const zi_laplace *laplace, int64_t b, zi_block_work *work)
{
    const struct zi_laplace_state *state = laplace->state;
    const zi_blocked_rows *model = laplace->latent->model;
    zi_laplace_block *block = &state->blocks[b];
    const zi_jet *jet = evaluate_block(laplace, b, 3, work);
    int n = state->entering_count, rows = zi_padded(model->blocks[b].count);
    double covariance[ZI_PART_PAIRS][ZI_STRIDE];
    for (int j = 0; j < n; j++)
        for (int i = 0; i <= j; i++)
            if (block->w[state->entering[i]][state->entering[j]])
                zi_assembly_row_covariance(&state->assembly, b, state->entering[i],
                                           state->entering[j], state->moments.rows,
                                           covariance[j * n + i]);
            else
                zi_fill(covariance[j * n + i], 0, rows);
    if (laplace->clip_negative_curvature)
        zi_laplace_pull_back_clipping(laplace, b, jet, covariance);

    for (int j = 0; j < n; j++)
        for (int i = 0; i <= j; i++) {
            int first = state->entering[i], second = state->entering[j];
            if (block->w[first][second] == NULL)
                continue;

            model->ops->weigh(rows, 1, covariance[j * n + i],
                              zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT), work->weight);
            for (int c = 0; c < ZI_PREDICTORS; c++) {
                const double *third = zi_jet_get(jet, zi_slot3(first, second, c));
                if (third == NULL)
                    continue;
                model->ops->weigh(rows, 1, third, work->weight, work->row);
                model->ops->combine(rows, 1, work->row, &(double){i == j ? 0.5 : 1},
                                    block->slope[c]);
            }
        }
}

/* The largest trace of -S W in a block, which is near the one large eigenvalue when that matters.
 */
static double find_variance_inflation(const zi_laplace *laplace, int64_t b, zi_block_work *work)
{
    const struct zi_laplace_state *state = laplace->state;
    const zi_blocked_rows *model = laplace->latent->model;
    int rows = zi_padded(model->blocks[b].count);
    double *variance_inflation = work->root, most = 0;
    zi_fill(variance_inflation, 0, rows);
    for (int j = 0; j < state->entering_count; j++)
        for (int i = 0; i <= j; i++) {
            const double *w = state->blocks[b].w[state->entering[i]][state->entering[j]];
            if (w == NULL)
                continue;
            zi_laplace_row_covariance(laplace, b, state->entering[i], state->entering[j],
                                      work->row);
            model->ops->weigh(rows, 1, w, work->row, work->row);
            model->ops->combine(rows, 1, work->row, &(double){i == j ? -1 : -2},
                                variance_inflation);
        }
    const double *weight = zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT);
    for (int row = 0; row < model->blocks[b].count; row++) {
        /* A weight above 1 stands for several rows. */
        double own =
            weight[row] > 1 ? variance_inflation[row] / weight[row] : variance_inflation[row];
        most = own > most ? own : most;
    }
    return most;
}

static void determinant_task(void *context, int64_t task, int worker)
{
    const zi_laplace *laplace = context;
    const zi_blocked_rows *model = laplace->latent->model;
    zi_block_work *work = zi_laplace_work(laplace, task, worker);
    ZI_FOR_TASK_BLOCKS(b, model, task)
    {
        add_determinant_slopes(laplace, b, work);
        if (!laplace->clip_negative_curvature && zi_has_inflated_zeros(model, b))
            laplace->state->blocks[b].variance_inflation =
                find_variance_inflation(laplace, b, work);
    }
}

zic_status zi_laplace_visit_determinant(zi_laplace *laplace, zic_error **error)
{
    const zi_blocked_rows *model = laplace->latent->model;
    ZI_CHECK(
        zi_team_run(laplace->team, zi_blocked_rows_tasks(model), determinant_task, laplace, error));
    for (int64_t b = 0; b < model->block_count && !laplace->clip_negative_curvature; b++)
        laplace->variance_inflation =
            fmax(laplace->variance_inflation, laplace->state->blocks[b].variance_inflation);
    return ZIC_OK;
}

void zi_laplace_row_covariance(const zi_laplace *laplace, int64_t block, int a, int b,
                               double *covariance)
{
    zi_assembly_row_covariance(&laplace->state->assembly, block, a, b, laplace->covariance,
                               covariance);
}

void zi_laplace_shares(zi_laplace *laplace, double *shares)
{
    const zi_latent *latent = laplace->latent;
    const zi_terms *terms = latent->terms;
    double *prior_slope = laplace->state->step;
    zi_fill(prior_slope, 0, terms->size);
    zi_precisions_add_gradient(&laplace->precisions, laplace->mode, prior_slope);
    zi_factor_log_pivots(laplace->factor, shares);
    for (int64_t t = 0; t < terms->count; t++) {
        double log_det = laplace->precisions.q[t].log_det / terms->terms[t].pattern.size;
        for (int64_t e = terms->first_effect[t]; e < terms->first_effect[t + 1]; e++)
            shares[e] = (log_det + prior_slope[e] * laplace->mode[e] - shares[e]) / 2;
    }
    if (latent->copies_by_effect)
        zi_copies_add_shares(laplace, shares);
    if (laplace->propagates) {
        zi_propagation_add_shares(laplace, shares);
        return;
    }
    if (laplace->nodes > 1) {
        zi_quadrature_add_shares(laplace, shares);
        return;
    }
    for (int64_t b = 0; b < latent->model->block_count; b++) {
        const double *value = evaluate_block(laplace, b, 0, laplace->state->work)->at[ZI_D0];
        const double *weight = zi_blocked_rows_column(latent->model, b, ZI_STORED_WEIGHT);
        for (int i = 0; i < latent->model->blocks[b].count; i++)
            shares[latent->columns[0].index[b * ZI_BLOCK + i]] += weight[i] * value[i];
    }
}
