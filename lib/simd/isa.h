/* Instruction sets. Files named *.isa.c are compiled once for each, and chosen at run time. */
#pragma once

enum {
    ZI_ISA_BASELINE,
    ZI_ISA_AVX2,
    ZI_ISA_AVX512,
    ZI_ISA_COUNT
};

/* Rows in a block, and the distance between a block's columns. The gap keeps columns off each
 * other's cache sets. Vector code may read and write up to the next multiple of ZI_MAX_LANES. */
enum {
    ZI_MAX_LANES = 8,
    ZI_BLOCK = 256,
    ZI_STRIDE = ZI_BLOCK + ZI_MAX_LANES
};

/* The best set that the processor has; the variable ZICOUNT_ISA can name a lower one. */
int zi_isa_best(void);

/* ZI_ISA_DECLARE(type, name) declares the constant that a *.isa.c file defines as ZI_ISA(name),
 * and ZI_ISA_SELECT(name, isa) is the address of one of its versions. */
#ifdef __x86_64__
#define ZI_ISA_DECLARE(type, name) extern const type name##_baseline, name##_avx2, name##_avx512
#define ZI_ISA_SELECT(name, isa)                                                                   \
    ((isa) == ZI_ISA_AVX512 ? &name##_avx512                                                       \
     : (isa) == ZI_ISA_AVX2 ? &name##_avx2                                                         \
                            : &name##_baseline)
#else
#define ZI_ISA_DECLARE(type, name) extern const type name##_baseline
#define ZI_ISA_SELECT(name, isa) ((void)(isa), &name##_baseline)
#endif

static inline int zi_padded(int rows)
{
    return (rows + ZI_MAX_LANES - 1) & -ZI_MAX_LANES;
}
