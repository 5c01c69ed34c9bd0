#include "linalg/covariance.h"

#include "linalg/dense.h"

/* A column with fewer than one entry in this many rows is cheaper as a list. */
enum {
    SPARSITY = 8
};

static int64_t dense_rank(const zi_covariance *v)
{
    return v->rank - v->sparse;
}

#define FOR_ENTRIES(e, v, j)                                                                       \
    for (int64_t e = (v)->sparse ? (v)->start[j] : 0; (v)->sparse && (e) < (v)->start[(j) + 1];    \
         (e)++)

double zi_covariance_entry(const zi_covariance *v, int64_t i, int64_t j)
{
    double sum = 0;
    FOR_ENTRIES(a, v, i)
    {
        FOR_ENTRIES(b, v, j)
        {
            sum += v->column[a] == v->column[b] ? v->value[a] * v->value[b] : 0;
        }
    }
    for (int64_t k = 0; k < dense_rank(v); k++)
        sum += v->dense[k * v->size + i] * v->dense[k * v->size + j];
    return sum;
}

void zi_covariance_add_row(const zi_covariance *v, int64_t j, double multiple, double *loadings)
{
    FOR_ENTRIES(e, v, j)
    {
        loadings[v->column[e]] += multiple * v->value[e];
    }
    for (int64_t k = 0; k < dense_rank(v); k++)
        loadings[v->sparse + k] += multiple * v->dense[k * v->size + j];
}

void zi_covariance_loadings(const zi_covariance *v, int64_t count, const double *gradient,
                            double *loadings)
{
    zi_fill(loadings, 0, v->rank);
    for (int64_t j = 0; j < count; j++)
        if (gradient[j] != 0)
            zi_covariance_add_row(v, j, gradient[j], loadings);
}

void zi_covariance_add_product(const zi_covariance *v, int64_t count, const double *z, double *x)
{
    for (int64_t j = 0; j < count; j++)
        FOR_ENTRIES(e, v, j)
        {
            x[j] += v->value[e] * z[v->column[e]];
        }
    for (int64_t k = 0; k < dense_rank(v); k++)
        zi_axpy(count, z[v->sparse + k], v->dense + k * v->size, x);
}

const double *zi_covariance_factor(const zi_covariance *v, zi_pool *pool)
{
    if (v->sparse == 0 && v->dense)
        return v->dense;
    double *factor = ZI_NEW(pool, double, (v->size * v->rank));
    if (factor == NULL || v->rank == 0)
        return factor;
    for (int64_t j = 0; j < v->size; j++)
        FOR_ENTRIES(e, v, j)
        {
            factor[v->column[e] * v->size + j] = v->value[e];
        }
    if (v->dense)
        zi_copy(factor + v->sparse * v->size, v->dense, dense_rank(v) * v->size);
    return factor;
}

/* The entries of the sparse columns, by ascending column-major place. Returns their number. */
static int64_t list_sparse(const zi_covariance *v, int64_t *next, int64_t *places, double *values)
{
    if (v->sparse == 0)
        return 0;
    for (int64_t e = 0; e < v->start[v->size]; e++)
        next[v->column[e] + 1]++;
    for (int64_t k = 0; k < v->sparse; k++)
        next[k + 1] += next[k];
    for (int64_t j = 0; j < v->size; j++)
        FOR_ENTRIES(e, v, j)
        {
            int64_t at = next[v->column[e]]++;
            places[at] = v->column[e] * v->size + j;
            values[at] = v->value[e];
        }
    return v->start[v->size];
}

int64_t zi_covariance_entries(const zi_covariance *v, zi_pool *pool, int64_t **places,
                              double **values)
{
    int64_t length = dense_rank(v) * v->size, most = length + (v->sparse ? v->start[v->size] : 0);
    int64_t *next = ZI_NEW(pool, int64_t, v->sparse + 1);
    *places = ZI_NEW_RAW(pool, int64_t, most);
    *values = ZI_NEW_RAW(pool, double, most);
    if (pool->failed)
        return 0;
    int64_t count = list_sparse(v, next, *places, *values);
    for (int64_t k = 0; k < length; k++)
        if (v->dense[k] != 0) {
            (*places)[count] = v->sparse * v->size + k;
            (*values)[count++] = v->dense[k];
        }
    return count;
}

void zi_covariance_matrix(const zi_covariance *v, zi_pool *pool, double *matrix)
{
    int64_t n = v->size, *places = NULL;
    double *values = NULL;
    int64_t count = v->sparse ? zi_covariance_entries(v, pool, &places, &values) : 0;
    zi_fill(matrix, 0, n * n);
    for (int64_t a = 0; a < count && places[a] < v->sparse * n; a++)
        for (int64_t b = a; b < count && places[b] / n == places[a] / n; b++)
            matrix[places[a] % n * n + places[b] % n] += values[a] * values[b];
    zi_syrk('N', n, dense_rank(v), 1, v->dense, n, matrix, n);
    zi_mirror_lower(n, matrix);
}

zi_covariance zi_covariance_from_entries(zi_pool *pool, int64_t size, int64_t rank, int64_t count,
                                         const int64_t *places, const double *values)
{
    zi_covariance v = {size, rank};
    int64_t listed = 0;
    for (int64_t end = 0; v.sparse < rank; v.sparse++, listed = end) {
        while (end < count && places[end] < (v.sparse + 1) * size)
            end++;
        if ((end - listed) * SPARSITY > size)
            break;
    }
    v.dense = ZI_NEW(pool, double, (dense_rank(&v) * size));
    v.start = ZI_NEW(pool, int64_t, size + 2);
    v.column = ZI_NEW_RAW(pool, int32_t, listed);
    v.value = ZI_NEW_RAW(pool, double, listed);
    if (pool->failed)
        return (zi_covariance){size};
    for (int64_t k = listed; k < count; k++)
        v.dense[places[k] - v.sparse * size] = values[k];
    for (int64_t k = 0; k < listed; k++)
        v.start[places[k] % size + 2]++;
    for (int64_t j = 0; j < size; j++)
        v.start[j + 2] += v.start[j + 1];
    for (int64_t k = 0; k < listed; k++) {
        int64_t at = v.start[places[k] % size + 1]++;
        v.column[at] = (int32_t)(places[k] / size);
        v.value[at] = values[k];
    }
    return v;
}
