/* Marginals of one parameter: mixtures of shifted lognormals, each given by three moments. */
#pragma once

#include <stdint.h>

typedef struct {
    double weight, mean, variance, third; /* the last two are central moments */
} zi_skewed;

/* The moments of a mixture, and its total weight. */
zi_skewed zi_skewed_pool(int64_t count, const zi_skewed *components);

/* Quantiles at `length` equal steps of probability from 0 to 1, where the ends stand for 1e-5 and
 * its complement. Components that are too narrow to overlap are replaced by their pooled moments.
 */
void zi_skewed_quantiles(int64_t count, const zi_skewed *components, int64_t length,
                         double *quantiles);
