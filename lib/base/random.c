#include "base/random.h"

#include <gsl/gsl_randist.h>

void zi_random_init(zi_random *random, uint64_t seed, uint64_t stream)
{
    uint64_t counter = zi_mix_bits(zi_mix_bits(seed + 0x632BE59BD9B4E019U) + stream);
    for (int i = 0; i < 4; i++) {
        counter += 0x9E3779B97F4A7C15U;
        random->state[i] = zi_mix_bits(counter);
    }
}

static uint64_t rotate(uint64_t x, int bits)
{
    return (x << bits) | (x >> (64 - bits));
}

uint64_t zi_random_bits(zi_random *random)
{
    uint64_t *s = random->state, result = rotate(s[0] + s[3], 23) + s[0], shifted = s[1] << 17;
    s[2] ^= s[0];
    s[3] ^= s[1];
    s[1] ^= s[2];
    s[0] ^= s[3];
    s[2] ^= shifted;
    s[3] = rotate(s[3], 45);
    return result;
}

double zi_random_uniform(zi_random *random)
{
    return ((double)(int64_t)(zi_random_bits(random) >> 12) + 0.5) * 0x1p-52;
}

int64_t zi_random_index(zi_random *random, int64_t count)
{
    return (int64_t)(((__uint128_t)zi_random_bits(random) * (uint64_t)count) >> 64);
}

static unsigned long next_word(void *state)
{
    return zi_random_bits(state) >> 32;
}

static double next_uniform(void *state)
{
    return zi_random_uniform(state);
}

/* Lets GSL draw from our state without gsl_rng_alloc, which aborts when memory runs out. */
static const gsl_rng_type adapter = {"xoshiro256++", UINT32_MAX, 0,           sizeof(zi_random),
                                     NULL,           next_word,  next_uniform};

double zi_random_normal(zi_random *random)
{
    return gsl_ran_gaussian_ziggurat(&(gsl_rng){&adapter, random}, 1);
}

double zi_random_gamma(zi_random *random, double shape)
{
    return gsl_ran_gamma(&(gsl_rng){&adapter, random}, shape, 1);
}
