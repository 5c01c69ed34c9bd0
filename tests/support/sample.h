/* Simulated rows on arrays, and what a fit to them gives. */
#pragma once

#include "support.h"

enum {
    SAMPLE_COLUMNS = 4,
    MOST_PARAMETERS = 16
};

/* Column-major, with an intercept and three standard normal columns. */
typedef struct {
    int64_t rows;
    double *x, *y;
} sample;

/* NB counts with log mean 1 + 0.4 x1 - 0.3 x2, and structural zeros with log odds
 * logit(inflation) + 0.6 x3. An infinite theta gives Poisson counts. */
sample sample_new(int64_t rows, double theta, double inflation, uint64_t seed);
void sample_free(sample *data);

/* A design with the first columns of the sample in each part. */
zic_design *sample_design(const sample *data, int64_t count, int64_t zero, int64_t dispersion);

typedef struct {
    int32_t outcome, flags[MOST_PARAMETERS];
    int64_t size;
    double loglik, estimate[MOST_PARAMETERS], se[MOST_PARAMETERS];
    char notes[2048];
} estimates;

/* Both free the design; the first frees the spec too. */
estimates estimate_with(zic_spec *spec, zic_design *design);
estimates estimate(int32_t family, int32_t zeros, zic_design *design);

zic_spec *spec_of(int32_t family, int32_t zeros);

/* The same for plain maximum likelihood, at its highest maximum. */
zic_spec *textbook_spec(int32_t family, int32_t zeros);
