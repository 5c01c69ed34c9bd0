/* What absorbed effects add to a block of predictors, and to their errors. */
#include "result/absorbed.h"
#include "linalg/dense.h"
#include "predict/predictors.h"

#include <math.h>

#define FOR_FACTORS(factor, pass)                                                                  \
    for (const zi_absorbed_factor *(factor) = (pass)->fit->absorbed->factors;                      \
         (factor) < (pass)->fit->absorbed->factors + (pass)->fit->absorbed->factor_count;          \
         (factor)++)                                                                               \
        if ((pass)->uses[(factor)->part])

static int32_t level_of(const zi_predictors *block, const zi_absorbed_factor *factor, int i)
{
    return zi_absorbed_level(factor, block->pass->design, block->first + i);
}

static void move_to_limit(zi_predictors *block, int part, int i, zi_absorbed_sum sum)
{
    const zi_prediction_pass *pass = block->pass;
    const double *shares = pass->fit->absorbed->shares;
    double trials = pass->kernel->family->needs_trials
                        ? zi_vector_at(pass->design->trials, block->first + i, 1)
                        : 0;
    double own = zi_limit_share(part, sum.state, block->predictor[part][i], trials);
    block->level_rows[part][i] = shares && shares[sum.level] > 0 ? shares[sum.level] / own : NAN;
    block->predictor[part][i] = zi_limiting_predictor(&pass->kernel->law, part, sum.state);
}

void zi_predictors_add_absorbed(zi_predictors *block)
{
    const zi_prediction_pass *pass = block->pass;
    memset(block->level_states, 0, sizeof block->level_states);
    for (int k = 0; k < ZI_DESIGN_PARTS; k++)
        for (int i = 0; pass->uses[k] && pass->design->parts[k].absorbed_count && i < block->count;
             i++) {
            if (block->incomplete[i])
                continue;
            zi_absorbed_sum sum =
                zi_absorbed_row(pass->fit->absorbed, pass->design, k, block->first + i);
            block->level_states[k][i] = (int8_t)sum.state;
            block->predictor[k][i] += sum.effect;
            if (zi_level_is_infinite(sum.state) && isfinite(block->predictor[k][i]))
                move_to_limit(block, k, i, sum);
        }
}

void zi_predictors_add_absorbed_identity(const zi_predictors *block, double (*product)[ZI_STRIDE])
{
    const double *direction = block->pass->fit->absorbed->null_direction;
    FOR_FACTORS(factor, block->pass)
    for (int i = 0; i < block->count; i++) {
        double *own = &product[factor->part][i];
        int8_t state = block->level_states[factor->part][i];
        if (state != ZI_LEVEL_FINITE)
            *own = state == ZI_LEVEL_EMPTY ? INFINITY : 0;
        else if (direction && !block->incomplete[i])
            *own += direction[level_of(block, factor, i)];
    }
}

static bool is_finite_level(const zi_predictors *block, const zi_absorbed_factor *factor, int i)
{
    return !block->incomplete[i] && block->level_states[factor->part][i] == ZI_LEVEL_FINITE;
}

void zi_predictors_add_absorbed_flat(zi_predictors *block)
{
    const zic_fit *fit = block->pass->fit;
    FOR_FACTORS(factor, block->pass)
    for (int i = 0; i < block->count; i++)
        if (is_finite_level(block, factor, i))
            block->flat[factor->part][i] +=
                zi_dot(fit->size, fit->absorbed->slopes + level_of(block, factor, i) * fit->size,
                       fit->flat_direction);
}

/* The variance of one row's function, given the parameters. */
static double own_variance(const zi_predictors *block, const zi_value_and_gradient *function, int i)
{
    const zi_absorbed *absorbed = block->pass->fit->absorbed;
    int32_t leading = absorbed->information.leading;
    double variance = 0;
    FOR_FACTORS(a, block->pass)
    FOR_FACTORS(b, block->pass)
    {
        if (b > a || !is_finite_level(block, a, i) || !is_finite_level(block, b, i) ||
            (a != b && a->first < leading && b->first < leading))
            continue;
        variance += (a == b ? 1 : 2) * function->slope[a->part][i] * function->slope[b->part][i] *
                    absorbed->error_scale[a->part] * absorbed->error_scale[b->part] *
                    zi_schur_inverse_entry(block->pass->level_inverse, level_of(block, a, i),
                                           level_of(block, b, i));
    }
    return variance < 0 ? 0 : variance;
}

void zi_predictors_add_absorbed_errors(zi_predictors *block, const zi_value_and_gradient *function,
                                       double *variance)
{
    const zic_fit *fit = block->pass->fit;
    const zi_dense_terms *dense = &block->pass->dense;
    for (int64_t j = 0; j < fit->size; j++) {
        double slope[ZI_BLOCK];
        zi_fill(slope, 0, block->count);
        FOR_FACTORS(factor, block->pass)
        for (int i = 0; i < block->count; i++)
            if (is_finite_level(block, factor, i))
                slope[i] += function->slope[factor->part][i] *
                            fit->absorbed->slopes[level_of(block, factor, i) * fit->size + j];
        for (int64_t r = 0; r < fit->covariance.rank; r++)
            zi_axpy(block->count, dense->root[j * dense->stride + r], slope,
                    block->start + r * ZI_STRIDE);
    }
    for (int i = 0; i < block->count; i++)
        variance[i] = own_variance(block, function, i);
}

void zi_predictors_project_absorbed(const zi_predictors *block,
                                    const zi_value_and_gradient *function, const double *weight,
                                    double *gradient)
{
    FOR_FACTORS(factor, block->pass)
    for (int i = 0; i < block->count; i++)
        if (weight[i] != 0 && is_finite_level(block, factor, i))
            gradient[level_of(block, factor, i)] += weight[i] * function->slope[factor->part][i];
}
