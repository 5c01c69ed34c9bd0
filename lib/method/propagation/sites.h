/* The sites of one block of rows, and their update. */
#pragma once

#include "method/laplace/state.h"

enum {
    ZI_MOST_SITE_NODES = 45
};

/* A site is linear' eta - eta' precision eta / 2, in the predictors that effects enter, which are
 * numbered as in state->entering. A row of weight w has w of them. */
typedef struct {
    double *linear[ZI_DESIGN_PARTS];
    double *precision[ZI_DESIGN_PARTS][ZI_DESIGN_PARTS]; /* symmetric, by sharing arrays */
} zi_sites;

/* A Gauss-Hermite rule for the standard normal, with the log of each weight. */
typedef struct {
    int count;
    double node[ZI_MOST_SITE_NODES], log_weight[ZI_MOST_SITE_NODES];
} zi_site_rule;

/* One block's part in a sweep. */
typedef struct {
    const zi_kernel *kernel;
    zi_kernel_work *work;
    zi_rows rows; /* at the posterior mean */
    int entering_count;
    const int *entering;
    const zi_site_rule *rules;             /* by entering predictor */
    const double (*covariance)[ZI_STRIDE]; /* of predictors i <= j, at j * entering_count + i */
    zi_sites sites, change;                /* the change is an output, and starts at 0 */
    double *value, *slope[ZI_PREDICTORS];  /* log E exp(l - site + site(mean)), and E of l's */
    double *mismatch; /* twice the divergence between each row's two distributions */
} zi_site_update;

/* The part that is compiled for each instruction set. */
typedef struct {
    void (*update)(const zi_site_update *update);
} zi_site_ops;

ZI_ISA_DECLARE(zi_site_ops, zi_site_ops);
