#include "check/bins.h"

#include "check/given_data.h"

#include <math.h>

/* Few bins keep a test's power against smooth patterns, and each needs some rows. */
enum {
    LEAST_BINS = 3,
    MOST_BINS = 8,
    ROWS_IN_BIN = 50
};

zic_status zi_bins_of_column(const zi_column *column, const double *weight, int64_t rows,
                             zi_pool *pool, zi_bins *bins, zic_error **error)
{
    zi_levels levels;
    ZI_CHECK(zi_levels_of_column(pool, column, rows, &levels, error));
    bool numeric = column->numbers && levels.numbers;
    double *weights = ZI_NEW(pool, double, levels.count), total = 0, passed = 0;
    int32_t *bin_of = ZI_NEW(pool, int32_t, levels.count);
    const char **labels = ZI_NEW(pool, const char *, numeric ? 0 : levels.count);
    *bins = (zi_bins){0, ZI_NEW_RAW(pool, int32_t, rows), numeric ? NULL : labels};
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t row = 0; row < rows; row++)
        if (levels.codes[row] >= 0) {
            weights[levels.codes[row]] += weight[row];
            total += weight[row];
        }
    double wanted = (double)zi_min(zi_max(rows / ROWS_IN_BIN, LEAST_BINS), MOST_BINS),
           last_share = -1;
    for (int64_t k = 0; k < levels.count; passed += weights[k++]) {
        if (weights[k] == 0)
            continue;
        double share = floor(wanted * (passed + weights[k] / 2) / total);
        bins->count += !numeric || share != last_share;
        last_share = share;
        bin_of[k] = (int32_t)bins->count - 1;
        if (!numeric)
            labels[bin_of[k]] = levels.labels[k];
    }
    if (bins->count > ZI_MOST_TESTED)
        return ZI_FAIL(error, ZIC_ERROR_DATA,
                       "`%s` has %lld levels, and residuals are set against at most %d",
                       column->name, (long long)bins->count, ZI_MOST_TESTED);
    for (int64_t row = 0; row < rows; row++)
        bins->of_row[row] =
            levels.codes[row] >= 0 && weight[row] > 0 ? bin_of[levels.codes[row]] : -1;
    return ZIC_OK;
}
