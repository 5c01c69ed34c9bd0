/* Warm starts: a fit of the same distribution, with other terms or counts, guides a new one. */
#pragma once

#include "result/fit.h"

/* Fills the working coordinates `x` of a fit that is laid out. False if the guide is no help, or
 * if the pool fails. */
bool zi_warm_start(const zic_fit *guide, const zic_fit *fit, const zi_standardisation *basis,
                   zi_pool *pool, double *x);
