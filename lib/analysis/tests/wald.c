/* With covariance R R', the contrasts L b have the root A = L R. The QR factors of A' give
 * (L b)' (A A')^-1 (L b) without squaring the condition number, and skip redundant rows. */
#include "analysis/tests/wald.h"

#include "analysis/tests/correction.h"
#include "linalg/dense.h"
#include "linalg/product.h"
#include "linalg/qr.h"
#include "method/ml/rebuilt.h"

enum {
    MANY_ROWS = 100
};

/* A row is redundant if less than this share of it lies outside the others, and it agrees with them
 * if its gap is theirs to within the second share. */
static const double redundant_share = 1e-10, agreeing_share = 1e-6;

/* Cholesky's method squares the condition, so it needs this share of each row outside the others.
 */
static const double independent_share = 1e-3;

/* The statistic is NaN if a redundant row contradicts the others, or if the pool fails. */
static void joint_test(int64_t rows, int64_t rank, const double *loadings, const double *gaps,
                       zi_pool *pool, double *statistic, double *df)
{
    zi_qr qr = zi_qr_new(pool, rank, rows, loadings, redundant_share);
    double *z = ZI_NEW(pool, double, qr.rank);
    *df = (double)qr.rank;
    *statistic = NAN;
    if (pool->failed || qr.rank == 0)
        return;
    for (int64_t k = 0; k < qr.rank; k++)
        z[k] = gaps[qr.order[k]];
    zi_triangular_solve('N', qr.rank, qr.l, qr.rank, z);
    for (int64_t k = qr.rank; k < rows; k++) {
        double gap = gaps[qr.order[k]], size = zi_norm(rank, loadings + qr.order[k] * rank);
        double implied = zi_dot(qr.rank, qr.rest + (k - qr.rank) * qr.rank, z);
        if (!(fabs(gap - implied) <= agreeing_share * (size + fabs(gap))))
            return;
    }
    *statistic = zi_dot(qr.rank, z, z);
}

/* The same by Cholesky's method on A A', which for many rows is far faster. False, with nothing
 * overwritten, if the rows are too near to dependent for that or the pool fails. */
static bool wide_test(int64_t rows, int64_t rank, const double *loadings, double *gaps,
                      zi_pool *pool, double *statistic)
{
    double *factor = zi_product(pool, 'T', rows, rows, rank, loadings, loadings);
    if (factor == NULL || !zi_cholesky(rows, factor))
        return false;
    for (int64_t i = 0; i < rows; i++)
        if (factor[i * rows + i] < independent_share * zi_norm(rank, loadings + i * rank))
            return false;
    zi_triangular_solve('N', rows, factor, rows, gaps);
    *statistic = zi_dot(rows, gaps, gaps);
    return true;
}

zic_status zi_wald_of_parameters(const zic_fit *fit, const int64_t *indices, int64_t count,
                                 double *statistic, double *df, zic_error **error)
{
    zi_pool pool = {0};
    double *loadings = ZI_NEW(&pool, double, (count * fit->covariance.rank));
    double *gaps = ZI_NEW(&pool, double, count);
    zic_status status = ZI_POOL_STATUS(&pool, error);
    int64_t rows = 0;
    bool regular = true;
    for (int64_t i = 0; status == ZIC_OK && i < count; i++) {
        int64_t j = indices[i];
        if (fit->flags[j] == ZIC_FLAG_ALIASED)
            continue;
        regular &= fit->flags[j] == ZIC_FLAG_NONE;
        zi_covariance_add_row(&fit->covariance, j, 1, loadings + rows * fit->covariance.rank);
        gaps[rows++] = fit->estimate[j];
    }
    if (!regular || rows < MANY_ROWS ||
        !wide_test(rows, fit->covariance.rank, loadings, gaps, &pool, statistic))
        joint_test(regular ? rows : 0, fit->covariance.rank, loadings, gaps, &pool, statistic, df);
    *df = (double)rows;
    status = status == ZIC_OK ? ZI_POOL_STATUS(&pool, error) : status;
    zi_pool_free(&pool);
    return status;
}

static zic_status check_row(const zic_fit *fit, const double *row, double value, int64_t number,
                            zic_error **error)
{
    double largest = zi_largest(fit->size, row);
    ZI_REQUIRE(isfinite(largest) && isfinite(value),
               "hypothesis %lld has a number that is not finite", (long long)number);
    ZI_REQUIRE(largest > 0, "hypothesis %lld involves no parameter", (long long)number);
    for (int64_t j = 0; j < fit->size; j++) {
        if (row[j] != 0 && fit->flags[j] != ZIC_FLAG_NONE)
            return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                           "`%s` of the %s part has no standard error (%s), so it has no Wald test",
                           fit->names[j],
                           zic_choice_name(ZIC_CHOICE_PART, zic_fit_parameter_part(fit, j)),
                           zic_choice_name(ZIC_CHOICE_FLAG, fit->flags[j]));
        if (row[j] != 0 && fit->ranges[j] != ZI_RANGE_REAL)
            return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                           "`%s` is bounded, so a Wald test of it is not valid; test its term by "
                           "likelihood ratio",
                           fit->names[j]);
    }
    return ZIC_OK;
}

static zic_status fill_table(const zic_fit *fit, const double *contrasts, int64_t rows,
                             const double *values, const char *const *names, zic_tests *table,
                             zic_error **error)
{
    int64_t n = fit->size, rank = fit->covariance.rank;
    double *loadings = ZI_NEW(&table->pool, double, (rows * rank));
    double *gaps = ZI_NEW(&table->pool, double, rows);
    zi_correction correction = ZI_NO_CORRECTION;
    for (int64_t i = 0; i < rows; i++) {
        const double *row = contrasts + i * n;
        const char *name =
            names ? names[i] : zi_pool_format(&table->pool, "contrast %lld", (long long)i + 1);
        ZI_CHECK(ZI_POOL_STATUS(&table->pool, error));
        ZI_CHECK(check_row(fit, row, values ? values[i] : 0, i + 1, error));
        zi_covariance_loadings(&fit->covariance, n, row, loadings + i * rank);
        zi_test *test = zi_tests_add(table, name, -1);
        test->values[ZIC_TEST_ESTIMATE] = zi_dot(n, row, fit->estimate);
        test->values[ZIC_TEST_SE] = zi_norm(rank, loadings + i * rank);
        gaps[i] = test->values[ZIC_TEST_ESTIMATE] - (values ? values[i] : 0);
        zi_test_set(test, gaps[i] / test->values[ZIC_TEST_SE], NAN, ZIC_REFERENCE_NORMAL);
        zi_uncertainty uncertainty = zi_fit_uncertainty(fit, loadings + i * rank, 0, 0);
        zi_correction_include(&correction, uncertainty);
        test->values[ZIC_TEST_P] = zi_uncertainty_p(uncertainty, gaps[i]);
        if (isfinite(uncertainty.df)) {
            test->values[ZIC_TEST_RESIDUAL_DF] = uncertainty.df;
            test->reference = ZIC_REFERENCE_T;
        }
    }
    double statistic, df;
    joint_test(rows, rank, loadings, gaps, &table->pool, &statistic, &df);
    ZI_CHECK(ZI_POOL_STATUS(&table->pool, error));
    if (isnan(statistic))
        return ZI_FAIL(error, ZIC_ERROR_NUMERIC,
                       "the hypotheses contradict each other, or are more than a covariance from "
                       "so few clusters or replicates can test");
    zi_test *joint = zi_tests_add(table, "joint", -1);
    zi_test_set(joint, statistic, df, ZIC_REFERENCE_CHI_SQUARE);
    zi_test_refer_to_f(joint, statistic / correction.variance_ratio, correction);
    return ZIC_OK;
}

zic_status zi_wald_table(const zic_fit *fit, const double *contrasts, int64_t rows,
                         const double *values, const char *const *names, zic_tests **tests,
                         zic_error **error)
{
    ZI_CHECK(zi_fit_require_maximum(fit, "a Wald test", error));
    zic_tests *table = NULL;
    zic_status status = zi_tests_new("Wald tests", rows + 1, &table, error);
    if (status == ZIC_OK)
        status = fill_table(fit, contrasts, rows, values, names, table, error);
    return zi_tests_deliver(table, status, tests, error);
}

zic_status zic_fit_test_contrasts(const zic_fit *fit, const double *contrasts, int64_t rows,
                                  int64_t columns, const double *values, zic_tests **tests,
                                  zic_error **error)
{
    ZI_REQUIRE_POINTER(tests);
    *tests = NULL;
    ZI_REQUIRE_POINTER(fit);
    ZI_REQUIRE_POINTER(contrasts);
    ZI_REQUIRE_LENGTH(columns, fit->size);
    ZI_REQUIRE(rows >= 1 && rows <= INT32_MAX, "`rows` is %lld, but must be from 1 to %d",
               (long long)rows, INT32_MAX);
    return zi_wald_table(fit, contrasts, rows, values, NULL, tests, error);
}
