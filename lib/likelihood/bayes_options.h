/* The options of a spec that only posteriors use. A member that is 0 takes its default. */
#pragma once

#include <stdint.h>

typedef struct {
    int32_t chains;
} zi_bayes_options;
