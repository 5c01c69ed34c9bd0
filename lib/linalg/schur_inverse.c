/* With q_i = -B_i / D_i for a leading coordinate and the unit vector for any other,
 *
 *     (H^-1)_ij = [i = j is leading] / D_i + q_i' S^-1 q_j. */
#include "linalg/dense.h"
#include "linalg/schur.h"

/* This share of E's diagonal makes S definite. What H determines changes by as little, and keeps
 * six digits beside the huge variance of what it does not. */
static const double ridge = 1e-10;

static void form_complement(const zi_schur_inverse *self, double *s)
{
    const zi_schur_matrix *h = self->matrix;
    int64_t m = h->size - h->leading;
    for (int32_t j = 0; j < h->leading; j++)
        for (int32_t e = h->start[j]; e < h->start[j + 1]; e++) {
            double *column = s + (h->row[e] - h->leading) * m;
            double multiple = h->values[e] * self->diagonal[j];
            for (int32_t f = h->start[j]; f < h->start[j + 1]; f++)
                column[h->row[f] - h->leading] -= multiple * h->values[f];
        }
    for (int32_t j = h->leading; j < h->size; j++) {
        double *column = s + (j - h->leading) * m;
        column[j - h->leading] += h->diagonal[j] > 0 ? (1 + ridge) * h->diagonal[j] : 1;
        for (int32_t e = h->start[j]; e < h->start[j + 1]; e++)
            column[h->row[e] - h->leading] += h->values[e];
    }
}

static void invert_complement(zi_schur_inverse *self, zi_pool *pool)
{
    int64_t m = self->matrix->size - self->matrix->leading;
    double *s = self->dense = ZI_NEW(pool, double, (m * m));
    if (s == NULL)
        return;
    form_complement(self, s);
    if (!zi_cholesky(m, s)) {
        zi_fill(s, NAN, m * m);
        return;
    }
    zi_triangular_invert(m, s, m);
    zi_triangular_square(m, s);
    zi_mirror_lower(m, s);
}

/* q_i' S^-1 e_j, for a leading i and a later j. */
static double mixed_entry(const zi_schur_inverse *self, int32_t i, int32_t j)
{
    const zi_schur_matrix *h = self->matrix;
    int64_t m = h->size - h->leading;
    const double *column = self->dense ? self->dense + (j - h->leading) * m : NULL;
    double sum = 0;
    for (int32_t e = h->start[i]; e < h->start[i + 1]; e++)
        sum += h->values[e] *
               (column ? column[h->row[e] - h->leading] : (h->row[e] == j) * self->diagonal[j]);
    return -sum * self->diagonal[i];
}

static double later_entry(const zi_schur_inverse *self, int32_t i, int32_t j)
{
    const zi_schur_matrix *h = self->matrix;
    return self->dense
               ? self->dense[(int64_t)(j - h->leading) * (h->size - h->leading) + i - h->leading]
               : (i == j) * self->diagonal[j];
}

static double leading_variance(const zi_schur_inverse *self, int32_t i)
{
    const zi_schur_matrix *h = self->matrix;
    double sum = 1;
    for (int32_t e = h->start[i]; e < h->start[i + 1]; e++)
        sum -= h->values[e] * (self->dense
                                   ? mixed_entry(self, i, h->row[e])
                                   : -h->values[e] * self->diagonal[h->row[e]] * self->diagonal[i]);
    return sum * self->diagonal[i];
}

const zi_schur_inverse *zi_schur_inverse_new(zi_pool *pool, const zi_schur_matrix *matrix)
{
    zi_schur_inverse self = {matrix, ZI_NEW_RAW(pool, double, matrix->size),
                             .variance = ZI_NEW_RAW(pool, double, matrix->size)};
    if (pool->failed)
        return NULL;
    zi_schur_invert_diagonal(matrix, self.diagonal);
    if (matrix->size > matrix->leading && matrix->size - matrix->leading <= ZI_MOST_INVERTED)
        invert_complement(&self, pool);
    for (int32_t i = 0; i < matrix->size; i++)
        self.variance[i] =
            i < matrix->leading ? leading_variance(&self, i) : later_entry(&self, i, i);
    return pool->failed ? NULL : zi_pool_copy(pool, &self, 1, sizeof self);
}

double zi_schur_inverse_entry(const zi_schur_inverse *inverse, int32_t i, int32_t j)
{
    int32_t low = i < j ? i : j, high = i < j ? j : i;
    if (i == j)
        return inverse->variance[i];
    return low < inverse->matrix->leading ? mixed_entry(inverse, low, high)
                                          : later_entry(inverse, low, high);
}

/* y = D^-1 x in the leading coordinates, and the sum of x_i q_i in the rest. */
static void reduce(const zi_schur_inverse *self, const double *x, double *y)
{
    const zi_schur_matrix *h = self->matrix;
    zi_copy(y + h->leading, x + h->leading, h->size - h->leading);
    for (int32_t j = 0; j < h->leading; j++) {
        y[j] = x[j] * self->diagonal[j];
        for (int32_t e = h->start[j]; x[j] != 0 && e < h->start[j + 1]; e++)
            y[h->row[e]] -= h->values[e] * y[j];
    }
}

/* Entry j of S^-1 times the later coordinates of q. */
static double solve_entry(const zi_schur_inverse *self, const double *q, int32_t j)
{
    const zi_schur_matrix *h = self->matrix;
    int64_t m = h->size - h->leading;
    return self->dense ? zi_dot(m, self->dense + (j - h->leading) * m, q + h->leading)
                       : self->diagonal[j] * q[j];
}

void zi_schur_inverse_multiply(const zi_schur_inverse *inverse, const double *x, double *work,
                               double *y)
{
    const zi_schur_matrix *h = inverse->matrix;
    reduce(inverse, x, work);
    for (int32_t j = h->leading; j < h->size; j++)
        y[j] = solve_entry(inverse, work, j);
    for (int32_t j = 0; j < h->leading; j++) {
        y[j] = work[j];
        for (int32_t e = h->start[j]; e < h->start[j + 1]; e++)
            y[j] -= inverse->diagonal[j] * h->values[e] * y[h->row[e]];
    }
}

double zi_schur_inverse_form(const zi_schur_inverse *inverse, const double *x, double *work)
{
    const zi_schur_matrix *h = inverse->matrix;
    reduce(inverse, x, work);
    double sum = zi_dot(h->leading, x, work);
    for (int32_t j = h->leading; j < h->size; j++)
        sum += work[j] != 0 ? work[j] * solve_entry(inverse, work, j) : 0;
    return sum < 0 ? 0 : sum;
}
