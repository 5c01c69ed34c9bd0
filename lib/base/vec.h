/* Vector arithmetic for *.isa.c files. Elementary functions come from glibc's libmvec, which
 * measured 1.4 to 3 times faster than SLEEF; the baseline calls libm for each lane. */
#pragma once

#include "base/isa.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#if defined(ZI_TARGET_AVX512)
#include <immintrin.h>
#define ZI_ISA(name) name##_avx512
#define VEC_LANES 8
#define VEC_LIBMVEC "_ZGVeN8v_"
#elif defined(ZI_TARGET_AVX2)
#include <immintrin.h>
#define ZI_ISA(name) name##_avx2
#define VEC_LANES 4
#define VEC_LIBMVEC "_ZGVdN4v_"
#else
#define ZI_ISA(name) name##_baseline
#define VEC_LANES 2
#endif

typedef double vec __attribute__((vector_size(8 * VEC_LANES)));
typedef int64_t vec_mask __attribute__((vector_size(8 * VEC_LANES)));
typedef double vec_unaligned __attribute__((vector_size(8 * VEC_LANES), aligned(8)));

#define VEC_INLINE static inline __attribute__((always_inline))

#ifdef VEC_LIBMVEC
#define VEC_FUNCTION(name) __attribute__((const)) vec vec_##name(vec x) __asm__(VEC_LIBMVEC #name)
#else
#define VEC_FUNCTION(name)                                                                         \
    static inline vec vec_##name(vec x)                                                            \
    {                                                                                              \
        return (vec){name(x[0]), name(x[1])};                                                      \
    }                                                                                              \
    struct vec_semicolon
#endif

VEC_FUNCTION(exp);
VEC_FUNCTION(expm1);
VEC_FUNCTION(log);
VEC_FUNCTION(log1p);
VEC_FUNCTION(erfc);
VEC_FUNCTION(atan);

VEC_INLINE vec vec_load(const double *source)
{
    return *(const vec_unaligned *)source;
}

VEC_INLINE void vec_store(double *target, vec x)
{
    *(vec_unaligned *)target = x;
}

VEC_INLINE vec vec_splat(double x)
{
    return x - (vec){0};
}

VEC_INLINE vec vec_select(vec_mask condition, vec yes, vec no)
{
#ifdef ZI_TARGET_AVX2
    return _mm256_blendv_pd(no, yes, (vec)condition);
#else
    return (vec)((condition & (vec_mask)yes) | (~condition & (vec_mask)no));
#endif
}

VEC_INLINE bool vec_any(vec_mask condition)
{
#if defined(ZI_TARGET_AVX512)
    return _mm512_movepi64_mask((__m512i)condition) != 0;
#elif defined(ZI_TARGET_AVX2)
    return _mm256_movemask_pd((vec)condition) != 0;
#else
    return (condition[0] | condition[1]) != 0;
#endif
}

VEC_INLINE vec vec_sqrt(vec x)
{
#if defined(ZI_TARGET_AVX512)
    return _mm512_sqrt_pd(x);
#elif defined(ZI_TARGET_AVX2)
    return _mm256_sqrt_pd(x);
#else
    return (vec){sqrt(x[0]), sqrt(x[1])};
#endif
}

VEC_INLINE vec vec_abs(vec x)
{
    return (vec)((vec_mask)x & INT64_MAX);
}

/* Both keep a NaN in x. */
VEC_INLINE vec vec_at_most(vec x, double limit)
{
    return vec_select(x > limit, vec_splat(limit), x);
}

VEC_INLINE vec vec_at_least(vec x, double limit)
{
    return vec_select(x < limit, vec_splat(limit), x);
}

VEC_INLINE double vec_sum(vec x)
{
#if VEC_LANES == 8
    return ((x[0] + x[4]) + (x[2] + x[6])) + ((x[1] + x[5]) + (x[3] + x[7]));
#elif VEC_LANES == 4
    return (x[0] + x[2]) + (x[1] + x[3]);
#else
    return x[0] + x[1];
#endif
}

/* exp that is 0 below -300 and constant above 200, so that its cube neither overflows nor, as a
 * subnormal, stalls the processor. */
VEC_INLINE vec vec_exp_bounded(vec x)
{
    vec_mask tiny = x < -300;
    return vec_select(tiny, (vec){0}, vec_exp(vec_select(tiny, (vec){0}, vec_at_most(x, 200))));
}

/* p = 1 / (1 + exp(-x)) and q = 1 - p with their logarithms, each to full relative accuracy. */
typedef struct {
    vec p, q, log_p, log_q;
} vec_logistic;

VEC_INLINE vec_logistic vec_logistic_at(vec x)
{
    vec_mask positive = x > 0;
    vec size = vec_abs(x), small = vec_exp_bounded(-size), sum = 1 + small, large = 1 / sum;
    /* log1p(small), from the cheaper log and the rounding error of the sum. */
    vec log_large = (sum - 1 - small) * large - vec_log(sum), log_small = log_large - size;
    return (vec_logistic){.p = vec_select(positive, large, small * large),
                          .q = vec_select(positive, small * large, large),
                          .log_p = vec_select(positive, log_large, log_small),
                          .log_q = vec_select(positive, log_small, log_large)};
}
