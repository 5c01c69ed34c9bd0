/* The test of Wood (2013, Biometrika 100, 221): a Wald test of a curve's fitted values, in the
 * leading directions of their covariance alone. The other directions are shrunk nearly to 0, and
 * would add degrees of freedom without evidence. The rank need not be whole. */
#include "density/test_tails.h"
#include "linalg/dense.h"
#include "result/smooths.h"

/* A direction with less than this share of the largest variance is one that the rows lack. */
static const double least_variance_share = 1e-12;

/* P(X > x) for X the sum of chi-squares on 1 df, `whole` with a weight of 1 and two with the
 * weights a and b, from the chi-square that has its first three cumulants (Pearson 1959). */
static double mixture_tail(double x, double whole, double a, double b)
{
    double first = whole + a + b, second = whole + a * a + b * b;
    double scale = (whole + a * a * a + b * b * b) / second, df = second / (scale * scale);
    return zi_chi_square_tail(fmax(df + (x - first) / scale, 0), df);
}

/* With k + nu for the rank, the statistic is z_1^2 + ... + z_k^2 + nu z_k+1^2 plus or minus a cross
 * term, which gives it the mean and variance of a chi-square on that rank. The sign of a z is
 * arbitrary, so the two p-values are averaged. */
static void test_directions(const double *z, double rank, double *values)
{
    int64_t k = (int64_t)rank;
    double nu = rank - (double)k, next = nu > 0 ? z[k] : 0;
    double statistic = zi_dot(k, z, z) + nu * next * next;
    double cross = sqrt(2 * nu * (1 - nu)) * z[k - 1] * next;
    double a = (1 + nu + sqrt(1 - nu * nu)) / 2, b = 1 + nu - a;
    values[ZI_CURVE_TEST_DF] = rank;
    values[ZI_CURVE_STATISTIC] = statistic;
    values[ZI_CURVE_P] = (mixture_tail(statistic + cross, (double)(k - 1), a, b) +
                          mixture_tail(statistic - cross, (double)(k - 1), a, b)) /
                         2;
}

/* Hotelling's T-squared, for a covariance that has `error_df` degrees of freedom. */
static void refer_to_hotelling(double error_df, double *values)
{
    double rank = values[ZI_CURVE_TEST_DF], left = error_df - rank + 1;
    values[ZI_CURVE_P] =
        left >= 1 ? zi_f_tail(values[ZI_CURVE_STATISTIC] * left / (error_df * rank), rank, left)
                  : NAN;
}

/* For V = L L' and the Gram matrix G, the variances of the fitted values' directions are the
 * eigenvalues of L' G L, and its eigenvectors turn L^-1 b into their z-scores. */
zic_status zi_test_curve(int64_t n, double *coefficients, double *covariance, double *gram,
                         double rank, double error_df, double *values, zic_error **error)
{
    if (!isfinite(zi_largest(n * n, covariance) + rank) || !zi_cholesky(n, covariance))
        return ZIC_OK;
    zic_status status;
    zi_pool pool = {0};
    double *half = ZI_NEW_RAW(&pool, double, n *n), *variances = ZI_NEW(&pool, double, n);
    double *z = ZI_NEW(&pool, double, n);
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    for (int64_t j = 0; j < n; j++)
        zi_fill(covariance + j * n, 0, j);
    zi_gemm('N', 'N', n, n, n, 1, gram, n, covariance, n, 0, half, n);
    zi_gemm('T', 'N', n, n, n, 1, covariance, n, half, n, 0, gram, n);
    ZI_TRY(zi_symmetric_eigen(n, gram, variances, error));
    zi_triangular_solve('N', n, covariance, n, coefficients);
    int64_t found = 0;
    for (int64_t k = n - 1; k >= 0 && variances[k] > least_variance_share * variances[n - 1]; k--)
        z[found++] = zi_dot(n, gram + k * n, coefficients);
    if (found > 0)
        test_directions(z, fmin(fmax(rank, 1), (double)found), values);
    if (found > 0 && isfinite(error_df))
        refer_to_hotelling(error_df, values);
out:
    zi_pool_free(&pool);
    return status;
}
