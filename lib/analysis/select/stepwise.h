/* The inside of a stepwise search. */
#pragma once

#include "base/pool.h"

#include <zicount/stepwise.h>

enum {
    ZI_TRACE_VALUES = ZIC_TRACE_CRITERION + 1
};

typedef struct {
    const char *label;
    int64_t term;
    double values[ZI_TRACE_VALUES];
} zi_trace;

struct zic_stepwise {
    zi_pool pool;
    int32_t criterion;
    bool stabilised; /* whether the criteria include the default estimator's penalty */
    zic_design *design;
    zic_fit *fit;
    int64_t count, capacity;
    zi_trace *trace;
};
