/* The mode's sensitivity to x, and the rough information that follows from it. */
#include "linalg/dense.h"
#include "method/laplace/state.h"

/* The basis's columns of `cross` gain Z' W X, for one link and one predictor of a block. */
static void add_link_cross(const zi_laplace *laplace, int64_t b, const zi_z_column *link, int c,
                           const double *w)
{
    const zi_blocked_rows *model = laplace->latent->model;
    const zi_standardised_part *part = &model->basis.parts[c];
    zi_block_work *work = laplace->state->work;
    int64_t n = laplace->pattern.size, slot = b * ZI_BLOCK;
    int rows = model->blocks[b].count;
    const int32_t *index = link->index + slot;
    if (link->value) {
        model->ops->weigh(zi_padded(rows), 1, w, link->value + slot, work->row);
        w = work->row;
    }
    double *cross = laplace->state->cross + part->first * n;
    for (int64_t j = 0; j < part->dense; j++) {
        const double *x = zi_blocked_rows_column(model, b, model->parts[c].columns + j);
        model->ops->weigh(zi_padded(rows), 1, w, x, work->root);
        zi_assembly_scatter(&laplace->state->assembly, b, link, work->root, cross + j * n);
    }
    for (int64_t g = 0; g < model->parts[c].indexed_count; g++) {
        const zi_indexed *factor = &model->parts[c].indexed[g];
        const double *x =
            factor->values < 0 ? NULL : zi_blocked_rows_column(model, b, factor->values);
        for (int i = 0; i < rows; i++)
            if (factor->codes[slot + i] >= 0)
                cross[(factor->first + factor->codes[slot + i]) * n + index[i]] +=
                    x ? w[i] * x[i] : w[i];
    }
}

/* Minus the joint log density's second derivatives between u and x. */
static void find_cross(const zi_laplace *laplace)
{
    const struct zi_laplace_state *state = laplace->state;
    const zi_latent *latent = laplace->latent;
    const zi_terms *terms = latent->terms;
    int64_t n = terms->size;
    zi_fill(state->cross, 0, n * laplace->size);
    for (int64_t b = 0; b < latent->model->block_count; b++)
        for (const zi_z_column *link = latent->columns;
             link < latent->columns + latent->column_count; link++)
            for (int c = 0; c < ZI_PREDICTORS; c++)
                if (zi_laplace_w(&state->blocks[b], link->predictor, c))
                    add_link_cross(laplace, b, link, c,
                                   zi_laplace_w(&state->blocks[b], link->predictor, c));
    double *column = state->cross + latent->model->basis.size * n;
    for (int64_t t = 0; t < terms->count; t++) {
        const zi_pattern *pattern = &terms->terms[t].pattern;
        for (int64_t h = 0; h < terms->terms[t].hyper_count; h++, column += n)
            zi_sparse_multiply(
                pattern, laplace->precisions.q[t].slopes + h * zi_pattern_entries(pattern), 1,
                laplace->mode + terms->first_effect[t], column + terms->first_effect[t]);
    }
}

zic_status zi_laplace_curvature_factor(zi_laplace *laplace, zi_factor **factor, zic_error **error)
{
    struct zi_laplace_state *state = laplace->state;
    *factor = laplace->factor;
    if (!laplace->clip_negative_curvature)
        return ZIC_OK;
    bool definite = false;
    if (state->curvature_factor == NULL)
        ZI_CHECK(zi_laplace_new_factor(laplace, &laplace->pool, &state->curvature_factor, error));
    ZI_CHECK(zi_factor_update(state->curvature_factor, state->curvature, &definite, error));
    *factor = definite ? state->curvature_factor : NULL;
    return ZIC_OK;
}

/* With clipped curvature, a factor of its own costs less than conjugate gradients for every column.
 */
static zic_status solve_many(zi_laplace *laplace, double *columns, zic_error **error)
{
    zi_factor *factor = NULL;
    ZI_CHECK(zi_laplace_curvature_factor(laplace, &factor, error));
    if (factor)
        zi_factor_solve(factor, laplace->size, columns);
    else
        zi_laplace_solve(laplace, laplace->size, columns);
    return ZIC_OK;
}

zic_status zi_laplace_sensitivity(zi_laplace *laplace, const double **sensitivity,
                                  zic_error **error)
{
    struct zi_laplace_state *state = laplace->state;
    int64_t doubles = laplace->pattern.size * laplace->size;
    if (state->sensitivity == NULL) {
        state->cross = ZI_NEW_RAW(&laplace->pool, double, doubles);
        state->sensitivity = ZI_NEW_RAW(&laplace->pool, double, doubles);
    }
    ZI_CHECK(ZI_POOL_STATUS(&laplace->pool, error));
    *sensitivity = state->sensitivity;
    if (state->has_sensitivity)
        return ZIC_OK;
    find_cross(laplace);
    for (int64_t k = 0; k < doubles; k++)
        state->sensitivity[k] = -state->cross[k];
    ZI_CHECK(solve_many(laplace, state->sensitivity, error));
    state->has_sensitivity = state->can_predict = true;
    return ZIC_OK;
}

void zi_laplace_sum_fixed(const zi_laplace *laplace, const zi_information *matrix)
{
    const zi_blocked_rows *model = laplace->latent->model;
    zi_information_clear(matrix);
    for (int64_t b = 0; b < model->block_count; b++)
        for (int c = 0; c < ZI_PREDICTORS; c++)
            for (int a = 0; a <= c; a++)
                if (laplace->state->blocks[b].w[a][c])
                    zi_block_add_cross(model, b, a, c, laplace->state->blocks[b].w[a][c],
                                       laplace->state->work, matrix);
    zi_blocked_rows_finish_matrix(model, matrix);
}

/* Adds q' Q^-1 q for one term's columns q = dQ u of `cross`. */
static zic_status add_prior(zi_laplace *laplace, int64_t t, double *information, zic_error **error)
{
    struct zi_laplace_state *state = laplace->state;
    const zi_terms *terms = laplace->latent->terms;
    const zi_term *term = &terms->terms[t];
    const zi_precision *q = &laplace->precisions.q[t];
    int64_t first = laplace->latent->model->basis.size + terms->first_hyper[t],
            end = first + term->hyper_count;
    bool definite = true;
    if (term->kind->solve == NULL && first < end) {
        if (state->prior_factors[t] == NULL)
            ZI_CHECK(zi_factor_new(&laplace->pool, &term->pattern, &term->constraints, term->order,
                                   &state->prior_factors[t], error));
        ZI_CHECK(zi_factor_update(state->prior_factors[t], q->values, &definite, error));
    }
    const double *cross = state->cross + terms->first_effect[t];
    for (int64_t j = first; definite && j < end; j++) {
        zi_copy(state->step, cross + j * terms->size, term->pattern.size);
        if (term->kind->solve)
            term->kind->solve(term, q, state->step);
        else
            zi_factor_solve(state->prior_factors[t], 1, state->step);
        for (int64_t i = first; i < end; i++)
            information[j * laplace->size + i] +=
                zi_dot(term->pattern.size, cross + i * terms->size, state->step);
    }
    return ZIC_OK;
}

/* Sets `slope` to -2 df/dS for a grouped term's covariance S. That is Q sum(S - M) Q over the
 * levels, where M are the moments that the gradient weighs dQ by. */
static void find_covariance_slope(const zi_laplace *laplace, int64_t t, double *slope)
{
    const zi_terms *terms = laplace->latent->terms;
    const zi_term *term = &terms->terms[t];
    int64_t d = term->block;
    double levels = 0;
    for (int32_t j = 0; j < term->pattern.size; j += term->block)
        levels += zi_latent_effect_copies(laplace->latent, t, j);
    double q[ZI_MOST_GROUP_EFFECTS * ZI_MOST_GROUP_EFFECTS], product[ZI_LENGTH(q)];
    zi_fill(slope, 0, d * d);
    for (int32_t j = 0; j < term->pattern.size; j++)
        for (int32_t e = term->pattern.start[j], own = j % term->block;
             e < term->pattern.start[j + 1]; e++)
            slope[own * d + own + term->pattern.row[e] - j] += zi_laplace_moment(laplace, t, j, e);
    const double *value = laplace->precisions.q[t].values;
    for (int64_t j = 0; j < d; j++)
        for (int64_t i = j; i < d; i++)
            q[j * d + i] = q[i * d + j] = *value++;
    zi_mirror_lower(d, slope);
    zi_gemm('N', 'N', d, d, d, 1, q, d, slope, d, 0, product, d);
    zi_copy(slope, q, d * d);
    zi_gemm('N', 'N', d, d, d, -1, product, d, q, d, levels, slope, d);
}

/* Where S = L L' is singular the average information vanishes, and the positive part of that slope
 * supplies the curvature in each column of L. */
static zic_status add_root_curvature(const zi_laplace *laplace, int64_t t, double *information,
                                     zic_error **error)
{
    const zi_term *term = &laplace->latent->terms->terms[t];
    const zi_hyper *hypers = term->hypers;
    int64_t d = term->block,
            first = laplace->latent->model->basis.size + laplace->latent->terms->first_hyper[t];
    double slope[ZI_MOST_GROUP_EFFECTS * ZI_MOST_GROUP_EFFECTS], values[ZI_MOST_GROUP_EFFECTS];
    find_covariance_slope(laplace, t, slope);
    for (int64_t j = 0; j < d; j++)
        for (int64_t i = 0; i < d; i++)
            slope[j * d + i] *= hypers[i].scale * hypers[j].scale;
    if (!isfinite(zi_largest(d * d, slope)))
        return ZIC_OK;
    ZI_CHECK(zi_symmetric_eigen(d, slope, values, error));
    for (int64_t a = 0; a < term->hyper_count; a++)
        for (int64_t b = 0; b < term->hyper_count; b++)
            for (int64_t k = 0; k < d && hypers[a].column == hypers[b].column; k++)
                information[(first + a) * laplace->size + first + b] +=
                    fmax(values[k], 0) * slope[k * d + hypers[a].row] *
                    slope[k * d + hypers[b].row];
    return ZIC_OK;
}

/* The lower triangle gains cross' sensitivity, in bands of columns and strips that stay in cache.
 */
static void add_mode_shift(const zi_laplace *laplace, double *information)
{
    enum {
        BAND = 256
    };
    int64_t n = laplace->pattern.size, size = laplace->size;
    int64_t strip = zi_max(ZI_SERIAL_GEMM / (size * size), BAND);
    for (int64_t j = 0; j < size; j += BAND)
        for (int64_t k = 0; k < n; k += strip)
            zi_gemm('T', 'N', size - j, zi_min(BAND, size - j), zi_min(strip, n - k), 1,
                    laplace->state->cross + j * n + k, n, laplace->state->sensitivity + j * n + k,
                    n, 1, information + j * size + j, size);
}

static zic_status find_information(zi_laplace *laplace, double *information, zic_error **error)
{
    const zi_terms *terms = laplace->latent->terms;
    int64_t size = laplace->size, p = size - terms->hyper_count;
    const double *sensitivity;
    ZI_CHECK(zi_laplace_sensitivity(laplace, &sensitivity, error));
    zi_laplace_sum_fixed(laplace, &(zi_information){size, NULL, information});
    for (int64_t t = 0; t < terms->count && !laplace->holds_hypers; t++)
        ZI_CHECK(add_prior(laplace, t, information, error));
    add_mode_shift(laplace, information);
    for (int64_t j = 0; j < size; j++)
        for (int64_t i = zi_max(j, p); i < size; i++)
            information[j * size + i] /= 2;
    zi_mirror_lower(size, information);
    for (int64_t t = 0; t < terms->count; t++)
        if (zi_term_has_factor_hypers(&terms->terms[t]))
            ZI_CHECK(add_root_curvature(laplace, t, information, error));
    return ZIC_OK;
}

/* Each search begins where the last one ended, and so asks again. */
zic_status zi_laplace_information(zi_laplace *laplace, double *information, zic_error **error)
{
    struct zi_laplace_state *state = laplace->state;
    int64_t entries = laplace->size * laplace->size;
    if (state->information == NULL)
        state->information = ZI_NEW_RAW(&laplace->pool, double, entries);
    ZI_CHECK(ZI_POOL_STATUS(&laplace->pool, error));
    if (!state->has_information)
        ZI_CHECK(find_information(laplace, state->information, error));
    state->has_information = !laplace->holds_hypers;
    zi_copy(information, state->information, entries);
    return ZIC_OK;
}
