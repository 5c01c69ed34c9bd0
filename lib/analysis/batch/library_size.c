/* Library sizes: each row's total over the responses, or that total made robust to the few abundant
 * responses that differ between rows, by the trimmed mean of M-values (Robinson and Oshlack 2010).
 */
#include "analysis/batch/responses.h"

#include <math.h>
#include <stdlib.h>

/* The shares trimmed from each end of the log ratios M, and of the log abundances A. */
static const double ratio_trim = 0.3, abundance_trim = 0.05;

typedef struct {
    double key, ratio, abundance, precision;
    bool trimmed;
} comparison;

static int by_key(const void *first, const void *second)
{
    double a = ((const comparison *)first)->key, b = ((const comparison *)second)->key;
    return (a > b) - (a < b);
}

/* Tied keys share their average rank, and so their fate. */
static void trim(comparison *all, int64_t count, double share)
{
    qsort(all, (size_t)count, sizeof *all, by_key);
    double cut = floor((double)count * share);
    for (int64_t first = 0, end = 0; first < count; first = end) {
        while (end < count && all[end].key == all[first].key)
            end++;
        double rank = (double)(first + end - 1) / 2;
        for (int64_t k = first; k < end; k++)
            all[k].trimmed |= rank < cut || rank > (double)count - 1 - cut;
    }
}

/* The log of the factor by which a row's total understates its size, beside the reference's. */
static double log_factor(const double *y, double total, const double *reference,
                         double reference_total, int64_t responses, comparison *all)
{
    int64_t count = 0;
    for (int64_t j = 0; j < responses; j++) {
        if (!(y[j] > 0 && reference[j] > 0))
            continue;
        double ratio = log(y[j] / reference[j] * (reference_total / total));
        double variance = 1 / y[j] - 1 / total + 1 / reference[j] - 1 / reference_total;
        if (variance > 0)
            all[count++] = (comparison){ratio, ratio, y[j] * reference[j], 1 / variance};
    }
    trim(all, count, ratio_trim);
    for (int64_t k = 0; k < count; k++)
        all[k].key = all[k].abundance;
    trim(all, count, abundance_trim);
    double sum = 0, precision = 0;
    for (int64_t k = 0; k < count; k++)
        if (!all[k].trimmed) {
            sum += all[k].precision * all[k].ratio;
            precision += all[k].precision;
        }
    return precision > 0 ? sum / precision : 0;
}

/* The reference is the row with the largest sum of roots, so that it has many responses well
 * measured. The factors are scaled to a geometric mean of 1. */
static zic_status normalise(const zic_responses *responses, int64_t reference_row, double *sizes,
                            zi_pool *pool, zic_error **error)
{
    int64_t count = responses->count, used = 0;
    double *y = ZI_NEW_RAW(pool, double, count), *reference = ZI_NEW_RAW(pool, double, count);
    comparison *all = ZI_NEW_RAW(pool, comparison, count);
    zic_responses *rows = zi_responses_transposed(responses, pool);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    double reference_total = sizes[reference_row], sum = 0;
    zi_responses_copy(rows, reference_row, reference);
    for (int64_t i = 0; i < responses->rows; i++) {
        if (sizes[i] == 0)
            continue;
        zi_responses_copy(rows, i, y);
        double factor = log_factor(y, sizes[i], reference, reference_total, count, all);
        sizes[i] *= exp(factor);
        sum += factor;
        used++;
    }
    for (int64_t i = 0; used > 0 && i < responses->rows; i++)
        sizes[i] /= exp(sum / (double)used);
    return ZIC_OK;
}

zic_status zic_responses_library_sizes(const zic_responses *responses, int32_t method,
                                       double *sizes, int64_t length, zic_error **error)
{
    ZI_REQUIRE_POINTER(responses);
    ZI_REQUIRE_POINTER(sizes);
    ZI_REQUIRE(method == ZIC_LIBRARY_TOTAL || method == ZIC_LIBRARY_TMM,
               "`method` %d is not a ZIC_LIBRARY value", method);
    ZI_REQUIRE_LENGTH(length, responses->rows);
    zic_status status;
    zi_pool pool = {0};
    double *y = ZI_NEW_RAW(&pool, double, length), *roots = ZI_NEW(&pool, double, length);
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    zi_fill(sizes, 0, length);
    for (int64_t j = 0; j < responses->count; j++) {
        zi_responses_copy(responses, j, y);
        for (int64_t i = 0; i < length; i++)
            if (y[i] > 0 && y[i] < INFINITY) {
                sizes[i] += y[i];
                roots[i] += sqrt(y[i]);
            }
    }
    int64_t reference = 0;
    for (int64_t i = 0; i < length; i++)
        reference = roots[i] > roots[reference] ? i : reference;
    if (method == ZIC_LIBRARY_TMM)
        status = normalise(responses, reference, sizes, &pool, error);
out:
    zi_pool_free(&pool);
    return status;
}
