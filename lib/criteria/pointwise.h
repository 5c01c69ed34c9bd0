/* DIC, WAIC and leave-one-out cross-validation, built one row at a time so that no draws-by-rows
 * matrix is ever held. */
#pragma once

#include "latent/latent.h"

/* What the posterior says of one row's log-likelihood l. */
typedef struct {
    double mean, variance;
    double log_mean; /* log E[exp l] */
    double plug_in;  /* l at the posterior means of the row's predictors */
    double loo;      /* log p(y | the other rows); NaN if the method has none */
    double pareto_k; /* NaN if the method has none */
} zi_row_posterior;

/* The ZIC_POINTWISE values, then the effective parameters of each criterion. */
enum {
    ZI_DIC,
    ZI_WAIC,
    ZI_LOOIC,
    ZI_CRITERIA,
    ZI_PARETO_K = ZI_CRITERIA,
    ZI_EFFECTIVE,
    ZI_POINTWISE_VALUES = ZI_EFFECTIVE + ZI_CRITERIA
};

/* By row of the design, on the deviance scale. */
typedef struct zi_pointwise {
    int64_t rows;
    double *frequency; /* 0 in rows that were not used, whose values are NaN */
    double *values[ZI_POINTWISE_VALUES];
    bool *integrated; /* the leave-one-out term is sound whatever the row's Pareto k */
} zi_pointwise;

/* With no row used yet. NULL if the pool fails. */
zi_pointwise *zi_pointwise_new(zi_pool *pool, int64_t rows);

/* Records a row that stands for `frequency` observations. A sampling weight is no frequency: it
 * multiplies l before `posterior` is computed. Threads may set different rows at once. */
void zi_pointwise_set(zi_pointwise *pointwise, int64_t row, double frequency,
                      const zi_row_posterior *posterior);

/* Gives a recorded row another log p(y | the other rows). */
void zi_pointwise_replace_loo(zi_pointwise *pointwise, int64_t row, double loo, bool sound);

/* Multiplies each row's terms by any weight of its group that the posterior has set aside. */
void zi_pointwise_weigh_groups(zi_pointwise *pointwise, const zi_latent *latent);

/* The observations whose leave-one-out term rests on a Pareto k above `threshold`. `worst`, unless
 * NULL, receives the row of the largest such k. */
double zi_pointwise_unreliable(const zi_pointwise *pointwise, double threshold, int64_t *worst);

typedef struct {
    double sum, se;
} zi_total;

/* The total of one kind of value, less that of `other` unless it is NULL, with the standard error
 * sqrt(n var) over the n observations. */
zi_total zi_pointwise_total(const zi_pointwise *pointwise, const zi_pointwise *other, int kind);
