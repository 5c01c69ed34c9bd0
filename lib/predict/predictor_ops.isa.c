#include "predict/predictor_ops.h"

#include "simd/vec.h"

static void combine(int rows, const zi_dense_terms *dense, const double *const *x,
                    const double *coefficients, double (*predictor)[ZI_STRIDE])
{
    for (int i = 0; i < rows; i += VEC_LANES)
        for (int k = 0; k < ZI_PREDICTORS; k++) {
            vec sum = vec_load(predictor[k] + i);
            for (int64_t j = dense->first[k]; j < dense->first[k + 1]; j++)
                sum += coefficients[dense->terms[j].parameter] * vec_load(x[j] + i);
            vec_store(predictor[k] + i, sum);
        }
}

static void variance(int rows, const zi_dense_terms *dense, const double *const *x,
                     const double (*slope)[ZI_STRIDE], const double *start, double *variance)
{
    for (int i = 0; i < rows; i += VEC_LANES) {
        vec total = {0};
        for (int64_t first = 0; first < dense->width; first += ZI_ROOT_GROUP) {
            vec sums[ZI_ROOT_GROUP];
#pragma GCC unroll 8
            for (int r = 0; r < ZI_ROOT_GROUP; r++)
                sums[r] = start ? vec_load(start + (first + r) * ZI_STRIDE + i) : (vec){0};
            for (int64_t j = dense->first_used[first / ZI_ROOT_GROUP]; j < dense->count; j++) {
                const zi_dense_term *term = &dense->terms[j];
                const double *root = dense->root + term->parameter * dense->stride + first;
                vec gradient = vec_load(slope[term->predictor] + i) * vec_load(x[j] + i);
#pragma GCC unroll 8
                for (int r = 0; r < ZI_ROOT_GROUP; r++)
                    sums[r] += gradient * root[r];
            }
#pragma GCC unroll 8
            for (int r = 0; r < ZI_ROOT_GROUP; r++)
                total += sums[r] * sums[r];
        }
        vec_store(variance + i, total);
    }
}

static void project(int rows, const zi_dense_terms *dense, const double *const *x,
                    const double (*slope)[ZI_STRIDE], const double *weight, double *gradient)
{
    for (int64_t j = 0; j < dense->count; j++) {
        const zi_dense_term *term = &dense->terms[j];
        vec sum = {0};
        for (int i = 0; i < rows; i += VEC_LANES) {
            vec w = vec_load(weight + i);
            vec product = w * vec_load(slope[term->predictor] + i) * vec_load(x[j] + i);
            sum += vec_select(w != 0, product, (vec){0});
        }
        gradient[term->parameter] += vec_sum(sum);
    }
}

static void exponentiate(int rows, double *value, double (*slope)[ZI_STRIDE], int slopes)
{
    for (int i = 0; i < rows; i += VEC_LANES) {
        vec power = vec_exp(vec_load(value + i));
        vec_store(value + i, power);
        for (int k = 0; k < slopes; k++)
            vec_store(slope[k] + i, vec_select(power == 0, power, power * vec_load(slope[k] + i)));
    }
}

static void add_scaled(int rows, double alpha, const double *x, double *target)
{
    for (int i = 0; i < rows; i += VEC_LANES)
        vec_store(target + i, vec_load(target + i) + alpha * vec_load(x + i));
}

static void square_root(int rows, double *x)
{
    for (int i = 0; i < rows; i += VEC_LANES)
        vec_store(x + i, vec_sqrt(vec_load(x + i)));
}

static bool finite_predictors(int rows, const double (*predictor)[ZI_STRIDE])
{
    vec_mask faulty = {0};
    for (int k = 0; k < ZI_PREDICTORS; k++)
        for (int i = 0; i < rows; i += VEC_LANES)
            faulty |= ~(vec_abs(vec_load(predictor[k] + i)) < INFINITY);
    return !vec_any(faulty);
}

const zi_predictor_ops ZI_ISA(zi_predictor_ops) = {
    combine, variance, project, exponentiate, add_scaled, square_root, finite_predictors};
