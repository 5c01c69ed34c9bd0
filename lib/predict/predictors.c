/* One block's columns and fixed effects. */
#include "predict/predictors.h"
#include "linalg/dense.h"
#include "result/estimable.h"

/* The block's part of a vector: the caller's own memory where vector loads can read it. */
static const double *read_vector(const zi_predictors *block, zi_vector vector, double *storage)
{
    if (vector.data == NULL)
        return block->pass->ones;
    const double *source = vector.data + block->first * vector.stride;
    if (vector.stride == 1 && block->count == block->padded)
        return source;
    for (int i = 0; i < block->count; i++)
        storage[i] = source[i * vector.stride];
    zi_fill(storage + block->count, 0, block->padded - block->count);
    return storage;
}

/* The column of a coded group in which a row has its value, or -1. */
static int64_t level_of(const zi_predictors *block, const zi_column_group *group, int i)
{
    return block->incomplete[i] ? -1 : group->codes[block->first + i];
}

static void read_group(zi_predictors *block, const zi_placed_group *placed)
{
    const zi_column_group *group = placed->group;
    const double **columns = block->columns + placed->term;
    double *storage = block->storage + placed->term * ZI_STRIDE;
    if (placed->twin >= 0) {
        for (int64_t j = 0; j < group->width; j++)
            columns[j] = block->columns[placed->twin + j];
    } else if (group->codes) {
        for (int64_t j = 0; j < group->width; j++) {
            columns[j] = storage + j * ZI_STRIDE;
            memset(storage + j * ZI_STRIDE, 0, (size_t)block->padded * sizeof *storage);
        }
        /* A row of no level writes to the gap after the first column, which spares a branch. */
        for (int i = 0; group->width > 0 && i < block->count; i++) {
            int64_t level = level_of(block, group, i);
            storage[level < 0 ? ZI_BLOCK : level * ZI_STRIDE + i] =
                zi_vector_at(group->values, block->first + i, 1);
        }
    } else {
        columns[0] = read_vector(block, group->values, storage);
    }
}

/* Loops over the non-zero entries `x` of wide factors, in row `i` and the column of `parameter`. */
#define FOR_INDEXED(block, body)                                                                   \
    for (const zi_placed_group *placed = (block)->pass->placed;                                    \
         placed < (block)->pass->placed + (block)->pass->group_count; placed++)                    \
        for (int i = 0; placed->term < 0 && i < (block)->count; i++)                               \
            if (level_of(block, placed->group, i) >= 0) {                                          \
                int64_t parameter = placed->parameter + level_of(block, placed->group, i);         \
                double x = zi_vector_at(placed->group->values, (block)->first + i, 1);             \
                body                                                                               \
            }

static void clear_incomplete(zi_predictors *block)
{
    bool finite = block->pass->ops->finite(block->padded, block->predictor);
    for (int i = 0; !finite && i < block->count; i++)
        for (int k = 0; k < ZI_PREDICTORS; k++)
            if (!block->incomplete[i] && !isfinite(block->predictor[k][i]))
                block->incomplete[i] = 1;
    block->any_incomplete |= !finite;
    for (int i = 0; block->any_incomplete && i < block->padded; i++)
        for (int k = 0; block->incomplete[i] && k < ZI_PREDICTORS; k++)
            block->predictor[k][i] = 0;
}

static void add_product(const zi_predictors *block, const double *parameters,
                        double (*target)[ZI_STRIDE])
{
    const zi_prediction_pass *pass = block->pass;
    pass->ops->combine(block->padded, &pass->dense, block->columns, parameters, target);
    FOR_INDEXED(block, target[placed->predictor][i] += x * parameters[parameter];)
}

void zi_predictors_set_fixed(zi_predictors *block, const double *parameters)
{
    const zi_prediction_pass *pass = block->pass;
    for (int k = 0; k < ZI_PREDICTORS; k++) {
        zi_vector offset = zi_predictor_part(pass->design, k)->offset;
        double *predictor = block->predictor[k];
        if (offset.data == NULL || !pass->uses[k])
            memset(predictor, 0, (size_t)block->padded * sizeof *predictor);
        else if (read_vector(block, offset, predictor) != predictor)
            zi_copy(predictor, offset.data + block->first, block->count);
    }
    add_product(block, parameters, block->predictor);
    if (pass->fit->absorbed)
        zi_predictors_add_absorbed(block);
    clear_incomplete(block);
}

/* Behind a hurdle that a row is sure not to cross, its count part does not matter to its value. */
static bool is_sure_zero(const zi_predictors *block, int i)
{
    const zi_prediction_pass *pass = block->pass;
    if (pass->fit->absorbed && block->level_states[ZI_ZERO][i] > 0)
        return block->level_states[ZI_ZERO][i] != ZI_LEVEL_EMPTY;
    return pass->kernel->law.zeros == ZIC_ZEROS_HURDLE && pass->fit->flat_direction &&
           fabs(block->flat[ZI_ZERO][i]) > ZI_DIVERGENCE_TOLERANCE &&
           block->predictor[ZI_ZERO][i] > ZI_DIVERGED_PREDICTOR;
}

static void mark_inestimable(zi_predictors *block)
{
    const zic_fit *fit = block->pass->fit;
    double product[ZI_PREDICTORS][ZI_STRIDE];
    for (int k = 0; k < ZI_PREDICTORS; k++)
        zi_fill(product[k], 0, block->padded);
    if (fit->null_direction)
        add_product(block, fit->null_direction, product);
    if (fit->absorbed)
        zi_predictors_add_absorbed_identity(block, product);
    for (int k = 0; k < ZI_PREDICTORS; k++)
        for (int i = 0; i < block->count; i++) {
            if (block->incomplete[i] || !(fabs(product[k][i]) > ZI_ESTIMABLE_TOLERANCE))
                continue;
            block->unbounded[i] = true;
            if (k == ZI_ZERO || !is_sure_zero(block, i)) {
                block->incomplete[i] = ZI_ROW_INESTIMABLE;
                block->any_incomplete = true;
            }
        }
    clear_incomplete(block);
}

/* An infinite absorbed effect counts as a diverging coefficient. */
static void find_flat_products(zi_predictors *block)
{
    const zic_fit *fit = block->pass->fit;
    memset(block->unbounded, 0, (size_t)block->padded);
    for (int k = 0; k < ZI_PREDICTORS; k++)
        zi_fill(block->flat[k], 0, block->padded);
    if (fit->flat_direction)
        add_product(block, fit->flat_direction, block->flat);
    if (fit->flat_direction && fit->absorbed)
        zi_predictors_add_absorbed_flat(block);
    for (int k = 0; fit->absorbed && k < ZI_DESIGN_PARTS; k++)
        for (int i = 0; i < block->count; i++)
            if (zi_level_is_infinite(block->level_states[k][i]))
                block->flat[k][i] = 1;
}

/* A missing offset, or a missing value in a caller's matrix, shows later in the predictor. */
static void find_incomplete(zi_predictors *block)
{
    static const uint8_t none[ZI_BLOCK];
    const zic_design *design = block->pass->design;
    size_t count = (size_t)block->count;
    memcpy(block->incomplete, design->incomplete ? design->incomplete + block->first : none, count);
    for (int i = 0; block->pass->kernel->family->needs_trials && i < block->count; i++)
        /* A row of no trials has no response to describe. */
        if (!(zi_vector_at(design->trials, block->first + i, 1) > 0))
            block->incomplete[i] = 1;
    block->any_incomplete = memcmp(block->incomplete, none, count) != 0;
    memset(block->incomplete + count, 1, (size_t)block->padded - count);
}

void zi_predictors_load(zi_predictors *block, int64_t first)
{
    const zi_prediction_pass *pass = block->pass;
    block->first = first;
    block->count = (int)zi_min(ZI_BLOCK, pass->design->rows - first);
    block->padded = zi_padded(block->count);
    find_incomplete(block);
    for (int64_t g = 0; g < pass->group_count; g++)
        if (pass->placed[g].term >= 0)
            read_group(block, &pass->placed[g]);
    zi_predictors_set_fixed(block, pass->parameters);
    if (zi_fit_has_limits(pass->fit))
        find_flat_products(block);
    if ((pass->fit->null_direction || pass->fit->absorbed) &&
        !(pass->options & ZI_PREDICT_LIKELIHOOD && pass->fitted_rows))
        mark_inestimable(block);
    for (int i = 0; pass->kernel->family->needs_trials && i < block->padded; i++)
        block->trials[i] =
            block->incomplete[i] ? 1 : zi_vector_at(pass->design->trials, first + i, 1);
    block->has_unseen = false;
    if (pass->effects) {
        zi_predictors_add_effects(block);
        clear_incomplete(block);
    }
}

/* The variance from the root's columns beyond dense->width, which only wide factors' levels have.
 */
static void add_level_variance(const zi_predictors *block, const zi_value_and_gradient *function,
                               double *variance)
{
    const zi_prediction_pass *pass = block->pass;
    FOR_INDEXED(block, {
        double slope = function->slope[placed->predictor][i] * x;
        variance[i] += slope * slope * pass->rest_squares[parameter];
        for (const zi_placed_group *other = pass->placed; other < placed; other++)
            if (other->term < 0 && level_of(block, other->group, i) >= 0)
                variance[i] +=
                    2 * slope * function->slope[other->predictor][i] *
                    zi_vector_at(other->group->values, block->first + i, 1) *
                    zi_rest_covariance(pass, parameter,
                                       other->parameter + level_of(block, other->group, i));
    })
    for (int i = 0; i < block->count; i++)
        variance[i] = variance[i] < 0 ? 0 : variance[i];
}

void zi_predictors_variance(zi_predictors *block, const zi_value_and_gradient *function,
                            double *variance)
{
    const zi_prediction_pass *pass = block->pass;
    const zi_dense_terms *dense = &pass->dense;
    double own[ZI_STRIDE] = {0};
    if (block->start) {
        zi_fill(block->start, 0, dense->width * ZI_STRIDE);
        FOR_INDEXED(block, {
            double slope = function->slope[placed->predictor][i] * x;
            for (int64_t r = 0; r < dense->width; r++)
                block->start[r * ZI_STRIDE + i] +=
                    slope * dense->root[parameter * dense->stride + r];
        })
    }
    if (pass->effects)
        zi_predictors_add_effect_errors(block, function, own);
    if (pass->fit->absorbed)
        zi_predictors_add_absorbed_errors(block, function, own);
    pass->ops->variance(block->padded, dense, block->columns, function->slope, block->start,
                        variance);
    if (pass->effects || pass->fit->absorbed)
        zi_axpy(block->count, 1, own, variance);
    if (pass->rest_squares)
        add_level_variance(block, function, variance);
}

void zi_predictors_project(const zi_predictors *block, const zi_value_and_gradient *function,
                           const double *weight, double *gradient)
{
    const zi_prediction_pass *pass = block->pass;
    pass->ops->project(block->padded, &pass->dense, block->columns, function->slope, weight,
                       gradient);
    FOR_INDEXED(block,
                gradient[parameter] += weight[i] * function->slope[placed->predictor][i] * x;)
    if (pass->fit->absorbed)
        zi_predictors_project_absorbed(block, function, weight, gradient + pass->fit->size);
    for (int64_t h = 0; function->averaged && h < pass->hyper_count; h++)
        for (int i = 0; i < block->count; i++)
            gradient[pass->fit->size + h] +=
                weight[i] * zi_predictors_hyper_slope(block, function, h, i);
}

void zi_predictors_weights(const zi_predictors *block, double *weight, double *y)
{
    const zic_design *design = block->pass->design;
    bool observed = block->pass->options & ZI_PREDICT_OBSERVED;
    for (int i = 0; i < block->padded; i++) {
        int64_t row = block->first + i;
        weight[i] = block->incomplete[i] ? 0
                    : observed           ? zi_observed_weight(design, row)
                                         : zi_vector_at(design->weights, row, 1);
        weight[i] = isnan(weight[i]) ? 0 : weight[i];
        if (y)
            y[i] = weight[i] > 0 ? zi_vector_at(design->response, row, 0) : 0;
    }
}

void zi_predictors_deliver(const zi_predictors *block, const double *results, double *target)
{
    if (target == NULL)
        return;
    zi_copy(target + block->first, results, block->count);
    for (int i = 0; block->any_incomplete && i < block->count; i++)
        if (block->incomplete[i])
            target[block->first + i] = NAN;
}
