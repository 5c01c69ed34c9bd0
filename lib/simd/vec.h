/* Vector arithmetic for *.isa.c files. The functions of the kernel's inner loops are inlined here,
 * since a call spills every vector register. The others come from glibc's libmvec, which measured
 * 1.4 to 3 times faster than SLEEF; the baseline calls libm for each lane. */
#pragma once

#include "simd/isa.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#if defined(ZI_TARGET_AVX512)
#include <immintrin.h>
#define ZI_ISA(name) name##_avx512
#define VEC_LANES 8
#define VEC_LIBMVEC "_ZGVeN8v_"
#define VEC_INTRINSIC(name) _mm512_##name##_pd
#elif defined(ZI_TARGET_AVX2)
#include <immintrin.h>
#define ZI_ISA(name) name##_avx2
#define VEC_LANES 4
#define VEC_LIBMVEC "_ZGVdN4v_"
#define VEC_INTRINSIC(name) _mm256_##name##_pd
#else
#define ZI_ISA(name) name##_baseline
#define VEC_LANES 2
#endif

typedef double vec __attribute__((vector_size(8 * VEC_LANES)));
typedef int64_t vec_mask __attribute__((vector_size(8 * VEC_LANES)));
typedef uint64_t vec_bits __attribute__((vector_size(8 * VEC_LANES)));
typedef double vec_unaligned __attribute__((vector_size(8 * VEC_LANES), aligned(8)));

#define VEC_INLINE static inline __attribute__((always_inline))

#define FOR_LANES(i, count)                                                                        \
    for (int(i) = 0, end_##i = zi_padded(count); (i) < end_##i; (i) += VEC_LANES)

/* An array for one block's intermediate results. */
#define VEC_BLOCK(name) double name[ZI_BLOCK] __attribute__((aligned(64)))

#define VEC_FROM_LIBMVEC(name)                                                                     \
    __attribute__((const)) vec vec_##name(vec x) __asm__(VEC_LIBMVEC #name)
#define VEC_BY_LANES(name)                                                                         \
    static inline vec vec_##name(vec x)                                                            \
    {                                                                                              \
        for (int lane = 0; lane < VEC_LANES; lane++)                                               \
            x[lane] = name(x[lane]);                                                               \
        return x;                                                                                  \
    }                                                                                              \
    struct vec_semicolon

/* Only glibc has libmvec, which gained expm1 and atan in release 2.35. */
#if defined(VEC_LIBMVEC) && defined(__GLIBC__)
VEC_FROM_LIBMVEC(exp);
#else
VEC_BY_LANES(exp);
#endif
#if defined(VEC_LIBMVEC) && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 235
VEC_FROM_LIBMVEC(expm1);
VEC_FROM_LIBMVEC(atan);
#else
VEC_BY_LANES(expm1);
VEC_BY_LANES(atan);
#endif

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
#ifdef VEC_INTRINSIC
    return VEC_INTRINSIC(sqrt)(x);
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
#ifdef VEC_INTRINSIC
    return VEC_INTRINSIC(min)(vec_splat(limit), x);
#else
    return vec_select(x > limit, vec_splat(limit), x);
#endif
}

VEC_INLINE vec vec_at_least(vec x, double limit)
{
#ifdef VEC_INTRINSIC
    return VEC_INTRINSIC(max)(vec_splat(limit), x);
#else
    return vec_select(x < limit, vec_splat(limit), x);
#endif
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

/* log 2 in two parts, the first of which has an exact product with any exponent. */
#define VEC_LN2_HIGH 0x1.62e42feep-1
#define VEC_LN2_LOW 0x1.a39ef35793c76p-33

/* Adding this rounds a double to a whole number, which then lies in the sum's lowest bits. */
#define VEC_ROUNDER 0x1.8p52

/* exp(x) = scale (1 + excess), where the scale is 1 near x = 0. */
typedef struct {
    vec scale, excess;
} vec_exponential;

#ifdef ZI_TARGET_AVX512
/* For |x| < 700. Two registers hold the powers 2^(j / 16), which leaves a short Taylor series. */
VEC_INLINE vec_exponential vec_exp_parts(vec x)
{
    const vec low = {1.0,
                     1.0442737824274138,
                     1.0905077326652577,
                     1.1387886347566916,
                     1.189207115002721,
                     1.241857812073484,
                     1.2968395546510096,
                     1.3542555469368927};
    const vec high = {1.4142135623730951, 1.4768261459394993, 1.5422108254079407,
                      1.6104903319492543, 1.681792830507429,  1.7562521603732995,
                      1.8340080864093424, 1.9152065613971474};
    vec rounded = x * M_LOG2E + VEC_ROUNDER / 16, k = rounded - VEC_ROUNDER / 16;
    vec r = x - k * VEC_LN2_HIGH - k * VEC_LN2_LOW, r2 = r * r;
    vec sum =
        ((1. / 720 + 1. / 5040 * r) * r2 + (1. / 24 + 1. / 120 * r)) * r2 + (0.5 + 1. / 6 * r);
    vec scale = _mm512_scalef_pd(_mm512_permutex2var_pd(low, (__m512i)rounded, high), k);
    return (vec_exponential){scale, r + r2 * sum};
}
#else
/* For |x| < 700. The polynomial interpolates (exp(r) - 1 - r) / r^2 at the Chebyshev points of
 * |r| <= log(2) / 2. */
VEC_INLINE vec_exponential vec_exp_parts(vec x)
{
    vec rounded = x * M_LOG2E + (VEC_ROUNDER + 1023), k = rounded - (VEC_ROUNDER + 1023);
    vec r = x - k * VEC_LN2_HIGH - k * VEC_LN2_LOW, r2 = r * r;
    vec sum = 2.7620201591031547e-07 + 2.5100472505694996e-08 * r;
    sum = sum * r2 + (2.4801521057868204e-05 + 2.7557268276905696e-06 * r);
    sum = sum * r2 + (0.0013888888917367081 + 0.00019841269863171557 * r);
    sum = sum * r2 + (0.041666666666623824 + 0.008333333333330039 * r);
    sum = sum * r2 + (0.5000000000000001 + 0.16666666666666669 * r);
    return (vec_exponential){(vec)((vec_bits)rounded << 52), r + r2 * sum};
}
#endif

/* exp that is 0 below -300 and constant above 200, so that its cube neither overflows nor, as a
 * subnormal, stalls the processor. */
VEC_INLINE vec vec_exp_bounded(vec x)
{
    vec_exponential e = vec_exp_parts(vec_at_most(vec_at_least(x, -300), 200));
    return vec_select(x < -300, (vec){0}, e.scale + e.scale * e.excess);
}

/* exp(x) and 1 - exp(x), each to full relative accuracy, for x <= 0. */
typedef struct {
    vec p, q;
} vec_chance;

VEC_INLINE vec_chance vec_chance_from_log(vec x)
{
    vec_exponential e = vec_exp_parts(vec_at_least(x, -300));
    return (vec_chance){vec_select(x < -300, (vec){0}, e.scale + e.scale * e.excess),
                        (1 - e.scale) - e.scale * e.excess};
}

/* 2 atanh(z) = log((1 + z) / (1 - z)), for |z| <= 3 - 2 sqrt(2), by a Chebyshev interpolant. */
VEC_INLINE vec vec_twice_atanh(vec z)
{
    vec s = z * z, sum = 0.15331611722055008 + 0.14617807153417325 * s;
    sum = sum * s + 0.1818289243253687;
    sum = sum * s + 0.22222211089379496;
    sum = sum * s + 0.28571428626253836;
    sum = sum * s + 0.3999999999989889;
    sum = sum * s + 0.666666666666667;
    return z * (2 + s * sum);
}

/* log(x + small), for a positive normal x and a correction below its last place. */
VEC_INLINE vec vec_log_normal(vec x, vec small, bool corrected)
{
    /* x = 2^k m with m between sqrt(1/2) and sqrt(2); `biased` is k + 1023. */
    vec_bits one = (vec_bits)vec_splat(1);
    vec_bits biased = ((vec_bits)x + (one - (vec_bits)vec_splat(M_SQRT1_2))) >> 52;
    vec k = (vec)(biased + (vec_bits)vec_splat(VEC_ROUNDER)) - (VEC_ROUNDER + 1023);
    vec_bits shift = one - (biased << 52);
    vec m = (vec)((vec_bits)x + shift), above = m - 1;
    if (corrected)
        above += small * (vec)(one + shift);
    return k * M_LN2 + vec_twice_atanh(above / (m + 1));
}

/* Takes the lanes that the inlined logarithm cannot from libm. */
__attribute__((noinline, cold, unused)) static vec vec_mend_log(vec result, vec_mask usual, vec x)
{
    for (int lane = 0; lane < VEC_LANES; lane++)
        if (!usual[lane])
            result[lane] = log(x[lane]);
    return result;
}

VEC_INLINE vec vec_log(vec x)
{
    vec result = vec_log_normal(x, x, false);
    vec_mask usual = (x >= DBL_MIN) & (x <= DBL_MAX);
    return vec_any(~usual) ? vec_mend_log(result, usual, x) : result;
}

VEC_INLINE vec vec_log1p(vec x)
{
    vec sum = 1 + x, result = vec_log_normal(sum, x - (sum - 1), true);
    vec_mask usual = (sum > 0) & (sum <= 1e300);
    return vec_any(~usual) ? vec_mend_log(result, usual, sum) : result;
}

/* Element k of the rows of a table, one row for each lane, in column[k]. The processors' own
 * gathers are slower than loading whole rows and transposing them. */
VEC_INLINE void vec_gather_rows(const double (*table)[4], const int32_t *row, vec column[4])
{
#if VEC_LANES == 2
    for (int k = 0; k < 4; k++)
        column[k] = (vec){table[row[0]][k], table[row[1]][k]};
#else
    for (int k = 0; k < 4; k += 2) {
        vec pairs[2];
        for (int odd = 0; odd < 2; odd++) {
#define PAIR(lane) _mm_loadu_pd(table[row[lane]] + k)
#define PAIRS(lane) _mm256_insertf128_pd(_mm256_castpd128_pd256(PAIR(lane)), PAIR((lane) + 2), 1)
#if VEC_LANES == 8
            pairs[odd] = _mm512_insertf64x4(_mm512_castpd256_pd512(PAIRS(odd)), PAIRS(odd + 4), 1);
#else
            pairs[odd] = PAIRS(odd);
#endif
#undef PAIRS
#undef PAIR
        }
        column[k] = VEC_INTRINSIC(unpacklo)(pairs[0], pairs[1]);
        column[k + 1] = VEC_INTRINSIC(unpackhi)(pairs[0], pairs[1]);
    }
#endif
}
