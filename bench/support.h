/* What the C benchmarks share. They are built with `ninja bench/bench_NAME`. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <zicount/zicount.h>

/* Takes a call whose last argument is `&error`, and ends the program if it fails. */
#define CHECK(call)                                                                                \
    do {                                                                                           \
        zic_error *error = NULL;                                                                   \
        if ((call) != ZIC_OK) {                                                                    \
            fprintf(stderr, "%s\n", zic_error_message(error));                                     \
            exit(EXIT_FAILURE);                                                                    \
        }                                                                                          \
    } while (0)

/* CLOCK_MONOTONIC for the wall, or CLOCK_THREAD_CPUTIME_ID for work on one thread. */
static inline double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
