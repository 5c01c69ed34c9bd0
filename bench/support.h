/* What the C benchmarks share. They are built with `ninja bench/bench_NAME`. */
#pragma once

#include "../examples/check.h"

#include <time.h>

/* CLOCK_MONOTONIC for the wall, or CLOCK_THREAD_CPUTIME_ID for work on one thread. */
static inline double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
