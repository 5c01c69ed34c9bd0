/* Seeded random numbers: xoshiro256++, with GSL's samplers for continuous variates. */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t state[4];
} zi_random;

/* Different streams of one seed are independent: give each task or chain its own. */
void zi_random_init(zi_random *random, uint64_t seed, uint64_t stream);

uint64_t zi_random_bits(zi_random *random);

/* Uniform on the open interval (0, 1). */
double zi_random_uniform(zi_random *random);

/* Uniform on 0, ..., `count` - 1. */
int64_t zi_random_index(zi_random *random, int64_t count);

double zi_random_normal(zi_random *random);

/* Gamma with scale 1. */
double zi_random_gamma(zi_random *random, double shape);

/* SplitMix64's finaliser: a bijection in which every bit affects every other. */
static inline uint64_t zi_mix_bits(uint64_t x)
{
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9U;
    x = (x ^ (x >> 27)) * 0x94D049BB133111EBU;
    return x ^ (x >> 31);
}
