#include "simd/columns.h"

#include "simd/vec.h"

/* Columns taken together, so that the shared vector is loaded once for several products. */
enum {
    GROUP = 6,
    AHEAD = 2 * GROUP
};

VEC_INLINE void combine_group(int rows, int64_t count, const double *x, const double *coefficients,
                              double *target)
{
    vec b[GROUP];
    for (int64_t j = 0; j < count; j++)
        b[j] = vec_splat(coefficients[j]);
    for (int i = 0; i < rows; i += VEC_LANES) {
        vec sum = vec_load(target + i);
        for (int64_t j = 0; j < count; j++) {
            sum += b[j] * vec_load(x + j * ZI_STRIDE + i);
            /* A column is too short for the processor to find the stream by itself. */
            __builtin_prefetch(x + (j + AHEAD) * ZI_STRIDE + i, 0, 2);
        }
        vec_store(target + i, sum);
    }
}

VEC_INLINE void project_group(int rows, int64_t count, const double *x, const double *v,
                              double *target, int64_t step)
{
    /* Two sums for each column hide the latency of the additions. */
    vec even[GROUP] = {0}, odd[GROUP] = {0};
    int i = 0;
    for (; i + 2 * VEC_LANES <= rows; i += 2 * VEC_LANES) {
        vec first = vec_load(v + i), second = vec_load(v + i + VEC_LANES);
        for (int64_t j = 0; j < count; j++) {
            even[j] += first * vec_load(x + j * ZI_STRIDE + i);
            odd[j] += second * vec_load(x + j * ZI_STRIDE + i + VEC_LANES);
        }
    }
    for (int64_t j = 0; j < count; j++) {
        if (i < rows)
            even[j] += vec_load(v + i) * vec_load(x + j * ZI_STRIDE + i);
        target[j * step] += vec_sum(even[j] + odd[j]);
    }
}

/* Runs `call` on each group of columns from `j`, with `count` a constant that unrolls it. */
#define GROUP_OF(size, call)                                                                       \
    case size: {                                                                                   \
        const int64_t count = size;                                                                \
        call;                                                                                      \
        break;                                                                                     \
    }
#define FOR_EACH_GROUP(call)                                                                       \
    for (int64_t j = 0; j < width; j += GROUP)                                                     \
        switch (width - j < GROUP ? width - j : GROUP) {                                           \
            GROUP_OF(1, call)                                                                      \
            GROUP_OF(2, call)                                                                      \
            GROUP_OF(3, call) GROUP_OF(4, call) GROUP_OF(5, call) GROUP_OF(6, call)                \
        }

static void combine(int rows, int64_t width, const double *x, const double *coefficients,
                    double *target)
{
    FOR_EACH_GROUP(combine_group(rows, count, x + j * ZI_STRIDE, coefficients + j, target))
}

static void project(int rows, int64_t width, const double *x, const double *v, double *target,
                    int64_t step){
    FOR_EACH_GROUP(project_group(rows, count, x + j * ZI_STRIDE, v, target + j * step, step))}

VEC_INLINE
    void weigh_group(int rows, int64_t count, const double *x, const double *weight, double *target)
{
    for (int i = 0; i < rows; i += VEC_LANES) {
        vec w = vec_load(weight + i);
        for (int64_t j = 0; j < count; j++)
            vec_store(target + j * ZI_STRIDE + i, w * vec_load(x + j * ZI_STRIDE + i));
    }
}

static void weigh(int rows, int64_t width, const double *x, const double *weight, double *target){
    FOR_EACH_GROUP(weigh_group(rows, count, x + j * ZI_STRIDE, weight, target + j * ZI_STRIDE))}

VEC_INLINE void cross_group(int rows, int64_t count, int64_t across, const double *a,
                            const double *b, const double *weight, double *c, int64_t ldc)
{
    vec sums[2][GROUP] = {0};
    for (int i = 0; i < rows; i += VEC_LANES) {
        vec weighted[2];
        for (int64_t k = 0; k < across; k++)
            weighted[k] = vec_load(weight + i) * vec_load(b + k * ZI_STRIDE + i);
        for (int64_t j = 0; j < count; j++)
            for (int64_t k = 0; k < across; k++)
                sums[k][j] += weighted[k] * vec_load(a + j * ZI_STRIDE + i);
    }
    for (int64_t k = 0; k < across; k++)
        for (int64_t j = 0; j < count; j++)
            c[k * ldc + j] += vec_sum(sums[k][j]);
}

static void cross(int rows, int64_t m, int64_t n, const double *a, const double *b,
                  const double *weight, bool lower, double *c, int64_t ldc)
{
    for (int64_t k = 0; k < n; k += 2) {
        int64_t first = lower ? k : 0, width = m - first;
        const double *left = a + first * ZI_STRIDE, *right = b + k * ZI_STRIDE;
        double *corner = c + k * ldc + first;
        if (k + 1 < n) {
            FOR_EACH_GROUP(
                cross_group(rows, count, 2, left + j * ZI_STRIDE, right, weight, corner + j, ldc))
        } else {
            FOR_EACH_GROUP(
                cross_group(rows, count, 1, left + j * ZI_STRIDE, right, weight, corner + j, ldc))
        }
    }
}

static void rescale(int rows, const double *x, double shift, double scale, double *target)
{
#pragma GCC unroll 2
    for (int i = 0; i < rows; i += VEC_LANES)
        vec_store(target + i, (vec_load(x + i) - shift) * scale);
}

static void moments(int rows, const double *x, const double *weight, double shift, double sums[2])
{
    /* Several sums hide the latency of the additions. */
    enum {
        WAYS = 4
    };
    vec first[WAYS] = {0}, second[WAYS] = {0};
    for (int i = 0; i < rows; i += WAYS * VEC_LANES)
        for (int k = 0, at = i; k < WAYS && at < rows; k++, at += VEC_LANES) {
            vec centred = vec_load(x + at) - shift, weighted = centred * vec_load(weight + at);
            first[k] += weighted;
            second[k] += weighted * centred;
        }
    sums[0] = vec_sum((first[0] + first[1]) + (first[2] + first[3]));
    sums[1] = vec_sum((second[0] + second[1]) + (second[2] + second[3]));
}

static int signed_root(int rows, const double *weight, double *root)
{
    vec_mask positive = {0}, negative = {0};
    for (int i = 0; i < rows; i += VEC_LANES) {
        vec w = vec_load(weight + i);
        positive |= w > 0;
        negative |= w < 0;
        vec_store(root + i, vec_sqrt(vec_abs(w)));
    }
    return !vec_any(negative) ? 1 : vec_any(positive) ? 0 : -1;
}

static void exponentiate(int rows, const double *x, double *target)
{
    for (int i = 0; i < rows; i += VEC_LANES)
        vec_store(target + i, vec_exp_bounded(vec_load(x + i)));
}

static void add_levels(int rows, const int32_t *codes, const double *values,
                       const double *coefficients, double *target)
{
    for (int i = 0; i < rows; i += VEC_LANES) {
        vec terms;
        vec_mask level;
        for (int lane = 0; lane < VEC_LANES; lane++) {
            int32_t code = codes[i + lane];
            level[lane] = code;
            terms[lane] = coefficients[code & ~(code >> 31)];
        }
        terms = values ? terms * vec_load(values + i) : terms;
        vec_store(target + i, vec_load(target + i) + (vec)((vec_mask)terms & (level >= 0)));
    }
}

/* Rows without a level come in no predictable order, so they are left out without a branch. */
static void add_to_cells(int rows, const int32_t *first, int32_t step, const int32_t *second,
                         const double *weight, double *target)
{
    static const int32_t zeros[ZI_BLOCK];
    int32_t cells[ZI_STRIDE];
    double kept[ZI_STRIDE];
    int count = 0;
    second = second ? second : zeros;
#ifdef ZI_TARGET_AVX512
    for (int i = 0; i < rows; i += VEC_LANES) {
        __m512i a = _mm512_cvtepi32_epi64(_mm256_loadu_si256((const void *)(first + i)));
        __m512i b = _mm512_cvtepi32_epi64(_mm256_loadu_si256((const void *)(second + i)));
        __mmask8 coded = (__mmask8)~_mm512_movepi64_mask(a | b);
        __m512i cell = _mm512_mul_epi32(a, _mm512_set1_epi64(step)) + b;
        _mm256_storeu_si256((void *)(cells + count),
                            _mm512_cvtepi64_epi32(_mm512_maskz_compress_epi64(coded, cell)));
        vec_store(kept + count, _mm512_maskz_compress_pd(coded, vec_load(weight + i)));
        count += __builtin_popcount(coded);
    }
#else
    for (int i = 0; i < rows; i++) {
        cells[count] = first[i] * step + second[i];
        kept[count] = weight[i];
        count += (first[i] | second[i]) >= 0;
    }
#endif
#pragma GCC unroll 4
    for (int i = 0; i < count; i++)
        target[cells[i]] += kept[i];
}

const zi_column_ops ZI_ISA(zi_column_ops) = {combine,    project,     cross,       weigh,
                                             rescale,    moments,     signed_root, exponentiate,
                                             add_levels, add_to_cells};
