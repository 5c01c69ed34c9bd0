#include "latent/crossed.h"
#include "linalg/dense.h"
#include "method/laplace/copies.h"
#include "method/laplace/state.h"

/* Differences of the gradient need the mode to about this many conditional standard deviations. */
static const double usual_tolerance = 1e-9;

/* The noise that probes may leave in a group's variance, in its standard errors. */
static const double probe_noise = 0.02;

/* The value's noise and the gradient's differ by a few times that for each standard error moved, so
 * the value resolves any gain above this. */
static const double probe_value_error = 0.02;

static void allocate_blocks(zi_laplace *laplace)
{
    const zi_blocked_rows *model = laplace->latent->model;
    struct zi_laplace_state *state = laplace->state;
    int64_t used = 0;
    for (int c = 0; c < ZI_PREDICTORS; c++) {
        used += model->kernel.uses[c];
        if (c < ZI_DESIGN_PARTS && laplace->latent->enters[c])
            state->entering[state->entering_count++] = c;
    }
    int64_t doubles = used * (used + 3) / 2 * ZI_BLOCK;
    double *storage = ZI_NEW_RAW(&laplace->pool, double, model->block_count *doubles);
    state->blocks = ZI_NEW(&laplace->pool, zi_laplace_block, model->block_count);
    for (int64_t b = 0; b < model->block_count && !laplace->pool.failed; b++)
        state->blocks[b].storage = storage + b * doubles;
    state->work = zi_block_work_new(&laplace->pool, model,
                                    zi_min(laplace->team->size, zi_blocked_rows_tasks(model)));
    state->table = zi_blocked_rows_new_table(&laplace->pool, model);
}

zic_status zi_laplace_new_factor(const zi_laplace *laplace, zi_pool *pool, zi_factor **factor,
                                 zic_error **error)
{
    const zi_terms *terms = laplace->latent->terms;
    if (laplace->state->may_iterate)
        return zi_terms_new_factor(terms, &laplace->pattern, pool, factor, error);
    return zi_factor_new(pool, &laplace->pattern, &terms->constraints,
                         laplace->state->assembly.order, factor, error);
}

static zic_status init(zi_laplace *laplace, const zi_latent *latent, zi_team *team,
                       bool may_iterate, zic_error **error)
{
    const zi_terms *terms = latent->terms;
    *laplace = (zi_laplace){.latent = latent,
                            .team = team,
                            .size = latent->model->basis.size + terms->hyper_count,
                            .tolerance = usual_tolerance,
                            .nodes = 1};
    zi_pool *pool = &laplace->pool;
    struct zi_laplace_state *state = laplace->state = ZI_NEW(pool, struct zi_laplace_state, 1);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    state->done = -1;
    ZI_CHECK(zi_assembly_init(&state->assembly, pool, latent, error));
    laplace->pattern = state->assembly.pattern;
    state->may_iterate = may_iterate;
    ZI_CHECK(zi_laplace_new_factor(laplace, pool, &laplace->factor, error));
    ZI_CHECK(zi_precisions_init(&laplace->precisions, pool, terms, error));
    double **by_effect[] = {&laplace->mode,   &laplace->skew_shift, &state->u,
                            &state->residual, &state->step,         &state->origin,
                            &state->cg[0],    &state->cg[1],        &state->cg[2]};
    for (int64_t k = 0; k < ZI_LENGTH(by_effect); k++)
        *by_effect[k] = ZI_NEW(pool, double, terms->size);
    int64_t entries = zi_pattern_entries(&laplace->pattern) + 1;
    laplace->hessian = ZI_NEW(pool, double, entries);
    laplace->covariance = ZI_NEW(pool, double, entries);
    state->curvature = ZI_NEW(pool, double, entries);
    state->x = ZI_NEW(pool, double, laplace->size);
    state->mode_x = ZI_NEW(pool, double, laplace->size);
    state->gradient = ZI_NEW(pool, double, laplace->size);
    state->prior_factors = ZI_NEW(pool, zi_factor *, terms->count);
    allocate_blocks(laplace);
    return ZI_POOL_STATUS(pool, error);
}

zic_status zi_laplace_init(zi_laplace *laplace, const zi_latent *latent, zi_team *team,
                           zic_error **error)
{
    return init(laplace, latent, team, false, error);
}

zic_status zi_laplace_init_for_maximum(zi_laplace *laplace, const zi_latent *latent, zi_team *team,
                                       zic_error **error)
{
    return init(laplace, latent, team, true, error);
}

void zi_laplace_free(zi_laplace *laplace)
{
    zi_pool_free(&laplace->pool);
}

static double weighted_value(zi_laplace *laplace)
{
    double *shares = laplace->state->cg[0];
    zi_laplace_shares(laplace, shares);
    double value = zi_dot(laplace->pattern.size, shares, laplace->latent->group_weight_by_effect);
    return isfinite(value) ? value : -INFINITY;
}

static zic_status find_value(zi_laplace *laplace, const double *x, zic_error **error)
{
    struct zi_laplace_state *state = laplace->state;
    const zi_blocked_rows *model = laplace->latent->model;
    bool same_hypers =
        state->done >= 0 && memcmp(x + model->basis.size, state->x + model->basis.size,
                                   (size_t)(laplace->size - model->basis.size) * sizeof *x) == 0;
    state->done = -1;
    state->value = -INFINITY;
    state->has_covariance = state->has_sensitivity = state->has_information = false;
    state->was_clipped = laplace->clip_negative_curvature;
    zi_copy(state->x, x, laplace->size);
    if (!same_hypers)
        ZI_CHECK(zi_precisions_update(&laplace->precisions, x + model->basis.size, true, error));
    state->tabulated = zi_blocked_rows_tabulate(model, x, 3, &state->table, state->work);
    bool found = false;
    if (!isnan(laplace->precisions.log_det))
        ZI_CHECK(laplace->propagates ? zi_propagation_run(laplace, &found, error)
                                     : zi_laplace_find_mode(laplace, &found, error));
    if (found) {
        state->moments = (zi_laplace_moments){laplace->covariance, laplace->covariance};
        state->value = state->joint - zi_factor_log_det(laplace->factor) / 2;
        state->value = isnan(state->value) ? -INFINITY : state->value;
        zi_copy(laplace->mode, state->u, laplace->pattern.size);
        zi_copy(state->mode_x, x, laplace->size);
        if (laplace->nodes > 1)
            ZI_CHECK(zi_quadrature_correct(laplace, error));
        ZI_CHECK(zi_copies_find_shares(laplace, error));
        if (laplace->latent->group_weight_by_effect && isfinite(state->value))
            state->value = weighted_value(laplace);
    }
    state->done = ZI_WANT_VALUE;
    return ZIC_OK;
}

zic_status zi_laplace_select(zi_laplace *laplace, zic_error **error)
{
    if (laplace->state->has_covariance)
        return ZIC_OK;
    ZI_CHECK(zi_team_poll(laplace->team, error));
    ZI_CHECK(zi_factor_select_for_search(laplace->factor, laplace->covariance, error));
    ZI_CHECK(zi_copies_add_covariance(laplace, error));
    laplace->selections++;
    laplace->state->has_covariance = true;
    return ZIC_OK;
}

/* The score of a term's log SD holds the sum of q v over its effects, where q is an effect's prior
 * precision and v its variance. That score's own variance is twice the sum of (1 - q v)^2. */
zic_status zi_laplace_refine_probes(zi_laplace *laplace, bool *refined, zic_error **error)
{
    const zi_terms *terms = laplace->latent->terms;
    zi_iterative *iterative = zi_factor_iterative(laplace->factor);
    double *weights = laplace->state->step;
    *refined = false;
    ZI_CHECK(zi_laplace_select(laplace, error));
    for (int64_t t = 0; iterative && t < terms->count; t++) {
        const zi_pattern *own = &terms->terms[t].pattern;
        double information = 0;
        zi_fill(weights, 0, terms->size);
        for (int64_t k = 0, e = terms->first_effect[t]; k < own->size; k++, e++) {
            weights[e] = laplace->precisions.q[t].values[own->start[k]];
            information +=
                2 * pow(1 - weights[e] * laplace->covariance[laplace->pattern.start[e]], 2);
        }
        bool raised = false;
        ZI_CHECK(zi_iterative_refine(iterative, weights, probe_noise * sqrt(information), &raised,
                                     error));
        *refined |= raised;
    }
    laplace->state->done = *refined ? -1 : laplace->state->done;
    return ZIC_OK;
}

double zi_laplace_value_error(const zi_laplace *laplace)
{
    return zi_factor_iterative(laplace->factor) ? probe_value_error : 0;
}

/* gradient += X' (slopes - W Z a). */
static void add_coefficient_gradient(const zi_laplace *laplace, const double *adjoint,
                                     double *gradient)
{
    const struct zi_laplace_state *state = laplace->state;
    const zi_blocked_rows *model = laplace->latent->model;
    zi_block_work *work = state->work;
    for (int64_t b = 0; b < model->block_count; b++) {
        const zi_laplace_block *block = &state->blocks[b];
        int rows = zi_padded(model->blocks[b].count);
        for (int j = 0; j < state->entering_count; j++) {
            zi_fill(work->predictor[j], 0, rows);
            zi_latent_add_product(laplace->latent, b, state->entering[j], adjoint,
                                  work->predictor[j]);
        }
        for (int c = 0; c < ZI_PREDICTORS; c++) {
            if (block->slope[c] == NULL)
                continue;
            zi_copy(work->row, block->slope[c], rows);
            for (int j = 0; j < state->entering_count; j++) {
                const double *w = zi_laplace_w(block, state->entering[j], c);
                if (w == NULL)
                    continue;
                model->ops->weigh(rows, 1, w, work->predictor[j], work->root);
                model->ops->combine(rows, 1, work->root, &(double){-1}, work->row);
            }
            if (laplace->latent->group_weight_by_slot)
                model->ops->weigh(rows, 1, work->row,
                                  laplace->latent->group_weight_by_slot + b * ZI_BLOCK, work->row);
            zi_block_add_gradient(model, b, c, work->row, gradient);
        }
    }
}

/* (d log det Q - u' dQ u - tr(H^-1 dQ)) / 2 - a' dQ u, as one sum over the entries of dQ. */
static void add_hyper_gradient(const zi_laplace *laplace, int64_t t, double *gradient)
{
    const zi_term *term = &laplace->latent->terms->terms[t];
    const zi_precision *q = &laplace->precisions.q[t];
    int64_t entries = zi_pattern_entries(&term->pattern);
    const double *weights = laplace->latent->group_weight_by_effect;
    weights = weights ? weights + laplace->latent->terms->first_effect[t] : NULL;
    double mean_weight = weights == NULL;
    for (int32_t j = 0; weights && j < term->pattern.size; j++)
        mean_weight +=
            weights[j] * zi_latent_effect_copies(laplace->latent, t, j) / term->pattern.size;
    for (int64_t h = 0; h < term->hyper_count; h++)
        gradient[h] = mean_weight * q->log_det_slopes[h] / 2;
    for (int32_t j = 0; j < term->pattern.size; j++)
        for (int32_t e = term->pattern.start[j]; e < term->pattern.start[j + 1]; e++) {
            double moment = zi_laplace_moment(laplace, t, j, e) *
                            (term->pattern.row[e] == j ? 0.5 : 1) * (weights ? weights[j] : 1);
            for (int64_t h = 0; h < term->hyper_count; h++)
                gradient[h] -= moment * q->slopes[h * entries + e];
        }
}

/* The mode moves with x. With r the gradient of f in u, the adjoint a = curvature^-1 r carries that
 * into every coordinate by one solve. */
static zic_status find_gradient(zi_laplace *laplace, zic_error **error)
{
    struct zi_laplace_state *state = laplace->state;
    const zi_latent *latent = laplace->latent;
    ZI_CHECK(zi_laplace_select(laplace, error));
    state->done = -1;
    laplace->variance_inflation = 0;
    if (!laplace->propagates)
        ZI_CHECK(zi_laplace_visit_determinant(laplace, error));
    double *adjoint = laplace->skew_shift;
    zi_fill(adjoint, 0, laplace->pattern.size);
    zi_precisions_add_gradient(&laplace->precisions, laplace->mode, adjoint);
    if (state->moments.shift)
        zi_precisions_add_gradient(&laplace->precisions, state->moments.shift, adjoint);
    for (int64_t b = 0; b < latent->model->block_count; b++)
        for (int c = 0; c < ZI_PREDICTORS; c++)
            if (state->blocks[b].slope[c])
                zi_assembly_add_gradient(&state->assembly, b, c, state->blocks[b].slope[c],
                                         adjoint);
    zi_laplace_solve(laplace, 1, adjoint);
    zi_fill(state->gradient, 0, laplace->size);
    add_coefficient_gradient(laplace, adjoint, state->gradient);
    for (int64_t t = 0; t < latent->terms->count; t++)
        add_hyper_gradient(laplace, t,
                           state->gradient + latent->model->basis.size +
                               latent->terms->first_hyper[t]);
    state->done = ZI_WANT_GRADIENT;
    return ZIC_OK;
}

zic_status zi_laplace_mean_shift(zi_laplace *laplace, double *shift, zic_error **error)
{
    const struct zi_laplace_state *state = laplace->state;
    if (state->done < ZI_WANT_GRADIENT)
        ZI_CHECK(find_gradient(laplace, error));
    zi_copy(shift, state->moments.shift ? state->moments.shift : laplace->skew_shift,
            laplace->pattern.size);
    return ZIC_OK;
}

zic_status zi_laplace_evaluate(zi_laplace *laplace, const double *x, int want,
                               zi_derivatives *result, zic_error **error)
{
    struct zi_laplace_state *state = laplace->state;
    if (state->done < 0 || state->was_clipped != laplace->clip_negative_curvature ||
        memcmp(x, state->x, (size_t)laplace->size * sizeof *x) != 0)
        ZI_CHECK(find_value(laplace, x, error));
    result->value = state->value;
    if (want == ZI_WANT_VALUE || !isfinite(state->value))
        return ZIC_OK;
    if (state->done < ZI_WANT_GRADIENT)
        ZI_CHECK(find_gradient(laplace, error));
    zi_copy(result->gradient, state->gradient, laplace->size);
    return want >= ZI_WANT_INFORMATION
               ? zi_laplace_information(laplace, result->information.values, error)
               : ZIC_OK;
}

static zic_status evaluate(void *context, const double *x, int want, zi_derivatives *result,
                           zic_error **error)
{
    return zi_laplace_evaluate(context, x, want, result, error);
}

zi_objective zi_laplace_objective(zi_laplace *laplace)
{
    return (zi_objective){laplace->size,
                          laplace->latent->frozen,
                          ZI_LAPLACE_INFORMATION_COST,
                          laplace,
                          evaluate,
                          .value_error = zi_laplace_value_error(laplace)};
}
