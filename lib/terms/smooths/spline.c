#include "terms/smooths/spline.h"

#include "linalg/dense.h"
#include "linalg/null_space.h"

/* An eigenvalue below this share of the largest is rounding error. Its function would be held at
 * 0 by any penalty that leaves the others smooth. */
static const double least_eigenvalue_share = 1e-14;

/* The centres lie along a line if less than this share of a coordinate's square is its own. */
static const double least_spread_share = 1e-12;

/* r^2 log r, up to a positive factor. */
static double plane_kernel(double du, double dv)
{
    double square = du * du + dv * dv;
    return square > 0 ? square * log(square) : 0;
}

/* The powers of t in E(centre + r + t), up to a positive factor: |r|^3 on a line, and minus the
 * Bernoulli polynomial B4 on a cycle, whose fourth power cancels as the deltas sum to 0. */
static void kernel_cubic(int32_t domain, double r, bool before_centre, double cubic[4])
{
    if (domain == ZI_DOMAIN_LINE) {
        double sign = before_centre ? -1 : 1;
        zi_copy(cubic, (double[]){sign * r * r * r, sign * 3 * r * r, sign * 3 * r, sign}, 4);
        return;
    }
    r += before_centre;
    zi_copy(cubic,
            (double[]){-r * r * (1 - r) * (1 - r), -2 * r * (1 - r) * (1 - 2 * r),
                       6 * r * (1 - r) - 1, 2 - 4 * r},
            4);
}

/* E, and T with its columns of 1, u and v. */
static void fill_kernel(const zi_spline *spline, double *e, double *t)
{
    int64_t n = spline->centre_count;
    const double *u = spline->centres, *v = u + n;
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = j; i < n; i++) {
            double cubic[4];
            if (spline->domain == ZI_DOMAIN_PLANE)
                cubic[0] = plane_kernel(u[i] - u[j], v[i] - v[j]);
            else
                kernel_cubic(spline->domain, u[i] - u[j], false, cubic);
            e[j * n + i] = e[i * n + j] = cubic[0];
        }
    zi_fill(t, 1, n);
    zi_copy(t + n, u, n * (zi_spline_polynomials(spline) - 1));
}

/* op(A) B, which is m by n. NULL if the pool has failed. */
static double *product(zi_pool *pool, char op, int64_t m, int64_t n, int64_t k, const double *a,
                       const double *b)
{
    double *c = ZI_NEW_RAW(pool, double, m *n);
    if (pool->failed)
        return NULL;
    zi_gemm(op, 'N', m, n, k, 1, a, op == 'T' ? k : m, b, k, 0, c, m);
    return c;
}

static double *weigh_rows(zi_pool *pool, int64_t n, int64_t columns, const double *weights,
                          const double *a)
{
    double *weighted = ZI_NEW_RAW(pool, double, n *columns);
    for (int64_t e = 0; e < n * columns && !pool->failed; e++)
        weighted[e] = weights[e % n] * a[e];
    return weighted;
}

/* The deltas that may occur: W^1/2 times the `size` eigenvectors of W^1/2 E W^1/2 whose values are
 * largest in magnitude. With fewer centres than values, the weights W make this Nystrom's
 * approximation to the eigenvectors over all the values. */
static zic_status find_leading(zi_pool *scratch, int64_t n, const double *e, const double *weights,
                               int64_t size, double *leading, zic_error **error)
{
    double *a = ZI_NEW_RAW(scratch, double, n *n), *values = ZI_NEW(scratch, double, n);
    ZI_CHECK(ZI_POOL_STATUS(scratch, error));
    for (int64_t k = 0; k < n * n; k++)
        a[k] = e[k] * sqrt(weights[k / n] * weights[k % n]);
    ZI_CHECK(zi_symmetric_eigen(n, a, values, error));
    for (int64_t j = 0, low = 0, high = n - 1; j < size; j++) {
        const double *vector = a + n * (-values[low] > values[high] ? low++ : high--);
        for (int64_t i = 0; i < n; i++)
            leading[j * n + i] = sqrt(weights[i]) * vector[i];
    }
    return ZIC_OK;
}

/* Replaces the `rows` by `*count` functions by combinations that are orthonormal in the quadratic
 * `form`, largest eigenvalue first. `values` receives the eigenvalues. */
static zic_status orthonormalise(zi_pool *scratch, int64_t rows, int64_t *count, double *form,
                                 double **functions, double *values, zic_error **error)
{
    int64_t n = *count;
    double *ascending = ZI_NEW(scratch, double, n), *turn = ZI_NEW(scratch, double, n *n);
    ZI_CHECK(ZI_POOL_STATUS(scratch, error));
    ZI_CHECK(zi_symmetric_eigen(n, form, ascending, error));
    *count = 0;
    for (int64_t k = n - 1; k >= 0 && ascending[k] > least_eigenvalue_share * ascending[n - 1];
         k--) {
        values[*count] = ascending[k];
        zi_axpy(n, 1 / sqrt(ascending[k]), form + k * n, turn + n * (*count)++);
    }
    *functions = product(scratch, 'N', rows, *count, n, *functions, turn);
    return ZI_POOL_STATUS(scratch, error);
}

/* Sets the alphas of polynomials that are orthonormal over the centres: L^-T for T' W T = L L'. */
static bool find_polynomials(zi_spline *spline, const double *t, const double *weighted_t)
{
    int64_t n = spline->centre_count, d = zi_spline_polynomials(spline);
    double gram[9], l[9];
    zi_gemm('T', 'N', d, d, n, 1, t, n, weighted_t, n, 0, gram, d);
    zi_copy(l, gram, d * d);
    bool spans = zi_cholesky(d, l);
    for (int64_t j = 0; spans && j < d; j++) {
        double *alpha = spline->coefficients + j * (n + d) + n;
        alpha[j] = 1;
        spans = l[j * d + j] * l[j * d + j] > least_spread_share * gram[j * d + j];
        zi_triangular_solve('T', d, l, d, alpha);
    }
    return spans;
}

/* The values at the centres of the functions from `first` on; `terms` is E beside T. */
static double *values_at_centres(zi_pool *scratch, const zi_spline *spline, const double *terms,
                                 int64_t first, int64_t count)
{
    int64_t n = spline->centre_count, length = n + zi_spline_polynomials(spline);
    return product(scratch, 'N', n, count, length, terms, spline->coefficients + first * length);
}

/* Makes the m functions after the polynomials orthonormal, and orthogonal to those. Each has a
 * roughness of 1 beforehand. */
static zic_status diagonalise(zi_spline *spline, zi_pool *scratch, const double *terms,
                              const double *weights, int64_t m, zic_error **error)
{
    int64_t n = spline->centre_count, d = zi_spline_polynomials(spline), length = n + d;
    double *rough = spline->coefficients + d * length, *turned = rough;
    const double *polynomials = values_at_centres(scratch, spline, terms, 0, d);
    const double *f = values_at_centres(scratch, spline, terms, d, m);
    const double *shares =
        product(scratch, 'T', d, m, n, polynomials, weigh_rows(scratch, n, m, weights, f));
    ZI_CHECK(ZI_POOL_STATUS(scratch, error));
    zi_gemm('N', 'N', length, m, d, -1, spline->coefficients, length, shares, d, 1, rough, length);
    f = values_at_centres(scratch, spline, terms, d, m);
    double *gram = product(scratch, 'T', m, m, n, f, weigh_rows(scratch, n, m, weights, f));
    double *squares = spline->roughness + d;
    ZI_CHECK(orthonormalise(scratch, length, &m, gram, &turned, squares, error));
    zi_copy(rough, turned, length * m);
    for (int64_t j = m; j-- > 0;) {
        squares[j] = squares[0] / squares[j];
        /* An eigenvector's sign is arbitrary, so that of the first delta is fixed. */
        double *function = rough + j * length, sign = function[0] < 0 ? -1 : 1;
        for (int64_t i = 0; i < length; i++)
            function[i] *= sign;
    }
    spline->size = m > 0 ? d + m : 0;
    return ZIC_OK;
}

static zic_status find_functions(zi_spline *spline, zi_pool *scratch, const double *weights,
                                 int64_t size, zic_error **error)
{
    int64_t n = spline->centre_count, d = zi_spline_polynomials(spline), m = size - d;
    double *e = ZI_NEW_RAW(scratch, double, n *(n + d));
    double *leading = ZI_NEW(scratch, double, n *size), *values = ZI_NEW(scratch, double, m);
    double *allowed = ZI_NEW(scratch, double, size *m);
    ZI_CHECK(ZI_POOL_STATUS(scratch, error));
    double *t = e + n * n;
    fill_kernel(spline, e, t);
    const double *weighted_t = weigh_rows(scratch, n, d, weights, t);
    ZI_CHECK(ZI_POOL_STATUS(scratch, error));
    if (!find_polynomials(spline, t, weighted_t))
        return ZIC_OK;
    if (size < n)
        ZI_CHECK(find_leading(scratch, n, e, weights, size, leading, error));
    for (int64_t j = 0; size == n && j < n; j++)
        leading[j * n + j] = 1;
    const double *constraints = product(scratch, 'T', size, d, n, leading, t);
    ZI_CHECK(ZI_POOL_STATUS(scratch, error));
    ZI_CHECK(zi_null_space(size, d, constraints, allowed, error));
    double *deltas = product(scratch, 'N', n, m, size, leading, allowed);
    double *roughness =
        product(scratch, 'T', m, m, n, deltas, product(scratch, 'N', n, m, n, e, deltas));
    ZI_CHECK(orthonormalise(scratch, n, &m, roughness, &deltas, values, error));
    for (int64_t j = 0; j < m; j++)
        zi_copy(spline->coefficients + (d + j) * (n + d), deltas + j * n, n);
    return m > 0 ? diagonalise(spline, scratch, e, weights, m, error) : ZIC_OK;
}

zic_status zi_spline_find_functions(zi_spline *spline, zi_pool *pool, const double *weights,
                                    int64_t size, zic_error **error)
{
    int64_t length = spline->centre_count + zi_spline_polynomials(spline);
    spline->coefficients = ZI_NEW(pool, double, length *size);
    spline->roughness = ZI_NEW(pool, double, size);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_pool scratch = {0};
    zic_status status = find_functions(spline, &scratch, weights, size, error);
    zi_pool_free(&scratch);
    return status;
}

void zi_spline_cubic(const zi_spline *spline, int64_t function, int64_t cell, double cubic[4])
{
    int64_t n = spline->centre_count;
    const double *delta = spline->coefficients + function * (n + zi_spline_polynomials(spline));
    double anchor = zi_spline_anchor(spline, cell);
    zi_copy(cubic, (double[]){delta[n], 0, 0, 0}, 4);
    for (int64_t j = 0; j < n; j++) {
        double own[4];
        kernel_cubic(spline->domain, anchor - spline->centres[j], j >= cell, own);
        zi_axpy(4, delta[j], own, cubic);
    }
    if (spline->domain == ZI_DOMAIN_CYCLE)
        return;
    cubic[0] += delta[n + 1] * anchor;
    cubic[1] += delta[n + 1];
    if (cell == 0 || cell == n)
        cubic[2] = cubic[3] = 0;
}

void zi_spline_plane_values(const zi_spline *spline, double u, double v, double *values)
{
    enum {
        POLYNOMIALS = 3,
        STRIP = 64
    };
    int64_t n = spline->centre_count, length = n + POLYNOMIALS;
    zi_copy(values, (double[]){1, u, v}, POLYNOMIALS);
    for (int64_t f = POLYNOMIALS; f < spline->size; f++)
        values[f] = zi_dot(POLYNOMIALS, spline->coefficients + f * length + n, values);
    for (int64_t first = 0; first < n; first += STRIP) {
        double e[STRIP];
        int64_t count = zi_min(STRIP, n - first);
        const double *centres = spline->centres + first;
        for (int64_t j = 0; j < count; j++)
            e[j] = plane_kernel(u - centres[j], v - centres[n + j]);
        for (int64_t f = POLYNOMIALS; f < spline->size; f++)
            values[f] += zi_dot(count, spline->coefficients + f * length + first, e);
    }
}
