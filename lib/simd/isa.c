#include "simd/isa.h"

#include <zicount/core.h>

#include <stdlib.h>
#include <string.h>

static const char *const names[ZI_ISA_COUNT] = {"baseline", "avx2", "avx512"};

static int supported(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq"))
        return ZI_ISA_AVX512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return ZI_ISA_AVX2;
#endif
    return ZI_ISA_BASELINE;
}

int zi_isa_best(void)
{
    const char *wanted = getenv("ZICOUNT_ISA");
    int best = supported();
    for (int isa = 0; wanted && isa < ZI_ISA_COUNT; isa++)
        if (isa < best && strcmp(wanted, names[isa]) == 0)
            return isa;
    return best;
}

const char *zic_instruction_set(void)
{
    return names[zi_isa_best()];
}

const char *zic_version(void)
{
    return ZICOUNT_VERSION;
}
