/* A uniform sample, of bounded size, of the rows of any number of designs with the same columns. */
#pragma once

#include "data/design.h"

typedef struct {
    zic_design design; /* the rows kept, under the first design's names */
    int halvings;      /* a row is kept with probability 2^-halvings */
    /* The rest is private. */
    int64_t capacity, width;
    uint64_t seen, *draws;
    double *rows;
} zi_reservoir;

/* The caller checks the pool. */
void zi_reservoir_init(zi_reservoir *reservoir, zi_pool *pool, const zic_design *first);

void zi_reservoir_add(zi_reservoir *reservoir, const zic_design *design);
