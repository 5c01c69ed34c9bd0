/* The trust-region step: the maximum of g's - s'Hs / 2 over |s| <= radius. */
#pragma once

#include "linalg/bordered.h"

typedef struct {
    int64_t size;
    double *s;
    zi_bordered factor; /* of H + shift I */
    double shift;       /* 0 for a plain Newton step */
    double length, gain;
    double rounding; /* the part of s'Hs that is lost in the rounding of H */
} zi_trust_step;

void zi_trust_step_init(zi_trust_step *step, zi_pool *pool, int64_t size,
                        const zi_block_pattern *pattern);

/* False if g or H is not finite. */
bool zi_trust_step_solve(zi_trust_step *step, const double *g, const zi_information *h,
                         double radius);
