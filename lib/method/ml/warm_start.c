#include "method/ml/warm_start.h"

#include "linalg/dense.h"

/* Each dropped coefficient costs a pass over the covariance. With more than this many, a cold start
 * is cheaper. */
enum {
    MOST_DROPPED = 64
};

/* Sets place[j] to the fit's parameter that is named as the guide's j-th, or to -1. */
static void match_names(const zic_fit *guide, const zic_fit *fit, int64_t *place)
{
    for (int k = 0; k < ZI_PREDICTORS; k++) {
        int64_t next = fit->first[k], end = fit->first[k + 1];
        for (int64_t j = guide->first[k]; j < guide->first[k + 1]; j++) {
            int64_t found = next;
            while (found < end && strcmp(fit->names[found], guide->names[j]) != 0)
                found++;
            place[j] = found < end ? found : -1;
            next = found < end ? found + 1 : next;
        }
    }
}

/* The normal approximation's mean given that coefficient j is 0: with r the root's j-th row, the
 * estimate moves along root r, and the root loses that direction. */
static void condition_on_zero(int64_t n, int64_t rank, int64_t j, double *estimate, double *root,
                              double *covariance)
{
    zi_fill(covariance, 0, n);
    for (int64_t k = 0; k < rank; k++)
        zi_axpy(n, root[k * n + j], root + k * n, covariance);
    double variance = covariance[j];
    if (!(variance > 0))
        return;
    zi_axpy(n, -estimate[j] / variance, covariance, estimate);
    for (int64_t k = 0; k < rank; k++)
        zi_axpy(n, -root[k * n + j] / variance, covariance, root + k * n);
}

bool zi_warm_start(const zic_fit *guide, const zic_fit *fit, const zi_standardisation *basis,
                   zi_pool *pool, double *x)
{
    int64_t n = guide->size;
    int64_t *place = ZI_NEW(pool, int64_t, n);
    if (place == NULL)
        return false;
    match_names(guide, fit, place);
    int64_t dropped = 0;
    for (int64_t j = 0; j < n; j++)
        dropped += place[j] < 0;
    if (dropped > MOST_DROPPED)
        return false;
    double *estimate = zi_pool_copy(pool, guide->estimate, n, sizeof(double));
    double *root = ZI_NEW_RAW(pool, double, dropped ? n * guide->covariance.rank : 0);
    const double *factor = dropped ? zi_covariance_factor(&guide->covariance, pool) : NULL;
    double *work = ZI_NEW(pool, double, n), *user = ZI_NEW(pool, double, fit->size);
    if (pool->failed)
        return false;
    if (factor)
        zi_copy(root, factor, n * guide->covariance.rank);
    for (int64_t j = 0; j < n; j++)
        if (place[j] < 0)
            condition_on_zero(n, guide->covariance.rank, j, estimate, root, work);
    for (int64_t j = 0; j < n; j++)
        if (place[j] >= 0)
            user[place[j]] = estimate[j];
    zi_standardisation_to_working(basis, user, x);
    return isfinite(zi_largest(fit->size, x));
}
