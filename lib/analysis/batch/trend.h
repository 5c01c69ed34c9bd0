/* What responses of like abundance say of each other's variance. */
#pragma once

#include "base/error.h"

/* A bin's average of 100 log variances is within about a tenth, and 25 follow any smooth trend. */
enum {
    ZI_LEAST_BIN_SIZE = 100,
    ZI_MOST_BINS = 25
};

typedef struct {
    int64_t response;
    double abundance;     /* the log of its mean count */
    double variance, df;  /* its deviance over its residual df; NaN if it has none */
    double pearson;       /* Pearson's statistic over the same df */
    double spread_weight; /* how far responses like it differ in variance, on any scale */
} zi_abundant;

/* Responses in order of abundance, cut into bins of equal size. */
typedef struct {
    zi_abundant *responses;
    int64_t count, bins;
    double centre[ZI_MOST_BINS]; /* each bin's mean abundance */
} zi_trend;

/* Sorts the responses, which it borrows. There must be one. */
void zi_trend_init(zi_trend *trend, zi_abundant *responses, int64_t count);

/* The place of a bin's first response; that of bin `bins` is the count. */
static inline int64_t zi_trend_first(const zi_trend *trend, int64_t bin)
{
    return trend->count * bin / trend->bins;
}

/* Interpolates values of the bins. */
double zi_trend_at(const zi_trend *trend, const double *values, double abundance);

/* Replaces each variance and its df by those of its posterior, under a scaled inverse chi-square
 * prior that is fitted to the responses of like abundance (Smyth 2004). The deviance of sparse
 * counts understates their variance, so it is first raised to the level of the bin's Pearson
 * statistics. */
void zi_trend_shrink(zi_trend *trend);
