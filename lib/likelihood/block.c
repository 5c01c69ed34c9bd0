#include "likelihood/block.h"

#include "linalg/dense.h"

/* The side of the largest product over a block that OpenBLAS keeps on the calling thread. */
enum {
    TILE = 32
};
_Static_assert(TILE *TILE *ZI_BLOCK <= ZI_SERIAL_GEMM, "a tile must not start BLAS threads");

/* BLAS kernels work on four columns at once, and are several times slower on a ragged edge. */
enum {
    REGISTER_WIDTH = 4
};

/* Below this, BLAS spends more on packing and on its global lock than on the product. */
enum {
    LEAST_PACKED_WIDTH = 16
};

zi_block_work *zi_block_work_new(zi_pool *pool, const zi_blocked_rows *model, int64_t count)
{
    int64_t widest = 1;
    for (int predictor = 0; predictor < ZI_PREDICTORS; predictor++)
        widest = zi_max(widest, model->basis.parts[predictor].dense);
    zi_block_work *work = ZI_NEW_RAW(pool, zi_block_work, count);
    for (int64_t i = 0; work && i < count; i++)
        work[i].weighted = ZI_NEW_RAW(pool, double, widest *ZI_STRIDE);
    return pool->failed ? NULL : work;
}

/* A wide factor's codes and values in one block. */
typedef struct {
    const int32_t *codes;
    const double *values;
    int64_t first;
} levels;

static levels levels_of(const zi_blocked_rows *model, int64_t block, int predictor, int64_t index)
{
    const zi_indexed *indexed = &model->parts[predictor].indexed[index];
    return (levels){indexed->codes + block * ZI_BLOCK,
                    indexed->values < 0 ? NULL
                                        : zi_blocked_rows_column(model, block, indexed->values),
                    indexed->first};
}

static double times_value(levels factor, int row, double x)
{
    return factor.values ? x * factor.values[row] : x;
}

static const double *dense_of(const zi_blocked_rows *model, int64_t block, int predictor)
{
    return zi_blocked_rows_column(model, block, model->parts[predictor].columns);
}

void zi_block_add_product(const zi_blocked_rows *model, int64_t block, int predictor,
                          const double *working, double *target)
{
    const zi_standardised_part *part = &model->basis.parts[predictor];
    int rows = zi_padded(model->blocks[block].count);
    model->ops->combine(rows, part->dense, dense_of(model, block, predictor), working + part->first,
                        target);
    for (int64_t g = 0; g < model->parts[predictor].indexed_count; g++) {
        levels factor = levels_of(model, block, predictor, g);
        for (int i = 0; i < rows; i++)
            if (factor.codes[i] >= 0)
                target[i] +=
                    times_value(factor, i, working[part->first + factor.first + factor.codes[i]]);
    }
}

zi_rows zi_block_rows(const zi_blocked_rows *model, int64_t block, const double *working,
                      const zi_count_table *table, zi_block_work *work)
{
    const zi_block *described = &model->blocks[block];
    zi_rows rows = {
        .count = described->count,
        .above = described->row_class != ZI_ROWS_BELOW,
        .largest = described->largest,
        .y = zi_blocked_rows_column(model, block, ZI_STORED_Y),
        .trials = model->trials < 0 ? NULL : zi_blocked_rows_column(model, block, model->trials),
        .table = table};
    size_t bytes = (size_t)zi_padded(rows.count) * sizeof(double);
    for (int predictor = 0; predictor < ZI_PREDICTORS; predictor++) {
        if (!zi_kernel_informs(&model->kernel, rows.above, predictor))
            continue;
        double *target = work->predictor[predictor];
        if (model->parts[predictor].offset < 0)
            memset(target, 0, bytes);
        else
            memcpy(target, zi_blocked_rows_column(model, block, model->parts[predictor].offset),
                   bytes);
        zi_block_add_product(model, block, predictor, working, target);
        rows.predictor[predictor] = target;
    }
    return rows;
}

void zi_block_add_gradient(const zi_blocked_rows *model, int64_t block, int predictor,
                           const double *v, double *gradient)
{
    const zi_standardised_part *part = &model->basis.parts[predictor];
    int count = model->blocks[block].count;
    model->ops->project(zi_padded(count), part->dense, dense_of(model, block, predictor), v,
                        gradient + part->first, 1);
    for (int64_t g = 0; g < model->parts[predictor].indexed_count; g++) {
        levels factor = levels_of(model, block, predictor, g);
        for (int i = 0; i < count; i++)
            if (factor.codes[i] >= 0)
                gradient[part->first + factor.first + factor.codes[i]] +=
                    times_value(factor, i, v[i]);
    }
}

/* C += A' B in tiles, for an m by n C; if `lower`, only tiles that reach its lower triangle. */
static void add_tiles(int rows, int64_t m, int64_t n, double sign, const double *a, const double *b,
                      bool lower, double *c, int64_t ldc)
{
    for (int64_t j = 0; j < n; j += TILE)
        for (int64_t i = lower ? j : 0; i < m; i += TILE)
            zi_gemm('T', 'N', zi_min(TILE, m - i), zi_min(TILE, n - j), rows, sign,
                    a + i * ZI_STRIDE, ZI_STRIDE, b + j * ZI_STRIDE, ZI_STRIDE, 1, c + j * ldc + i,
                    ldc);
}

/* The lower triangle of C gains sign A' A. */
static void add_square(int rows, int64_t n, double sign, const double *a, double *c, int64_t ldc)
{
    for (int64_t j = 0; j < n; j += ZI_SERIAL_SYRK) {
        int64_t width = zi_min(ZI_SERIAL_SYRK, n - j), below = j + width;
        zi_syrk('T', width, rows, sign, a + j * ZI_STRIDE, ZI_STRIDE, c + j * ldc + j, ldc);
        add_tiles(rows, n - below, width, sign, a + below * ZI_STRIDE, a + j * ZI_STRIDE, false,
                  c + j * ldc + below, ldc);
    }
}

/* C += A' diag(w) B, for an m by n C; only its lower triangle if A is B. */
static void add_dense(const zi_blocked_rows *model, int rows, int64_t m, int64_t n, const double *a,
                      const double *b, const double *w, zi_block_work *work, double *c, int64_t ldc)
{
    const zi_column_ops *ops = model->ops;
    bool symmetric = a == b && m == n;
    if (model->one_of_many && zi_min(m, n) < LEAST_PACKED_WIDTH) {
        ops->cross(rows, m, n, a, b, w, symmetric, c, ldc);
        return;
    }
    int64_t core_m = m - m % REGISTER_WIDTH, core_n = n - n % REGISTER_WIDTH;
    int sign = symmetric && core_n > TILE / 2 ? ops->signed_root(rows, w, work->root) : 0;
    if (core_m > 0 && core_n > 0) {
        ops->weigh(rows, core_n, b, sign ? work->root : w, work->weighted);
        if (sign)
            add_square(rows, core_n, sign, work->weighted, c, ldc);
        else
            add_tiles(rows, core_m, core_n, 1, a, work->weighted, symmetric, c, ldc);
    }
    for (int64_t i = core_m; i < m; i++) {
        ops->weigh(rows, 1, a + i * ZI_STRIDE, w, work->weighted);
        ops->project(rows, symmetric ? i + 1 : n, b, work->weighted, c + i, ldc);
    }
    for (int64_t j = core_n; !symmetric && core_m > 0 && j < n; j++) {
        ops->weigh(rows, 1, b + j * ZI_STRIDE, w, work->weighted);
        ops->project(rows, core_m, a, work->weighted, c + j * ldc, 1);
    }
}

/* The entries between the wide factors of predictor `a` and the dense columns of `b`, which are
 * `level_step` and `dense_step` apart in C. */
static void add_indexed_by_dense(const zi_blocked_rows *model, int64_t block, int a, int b,
                                 const double *w, double *c, int64_t level_step, int64_t dense_step)
{
    const double *x = dense_of(model, block, b);
    for (int64_t g = 0; g < model->parts[a].indexed_count; g++) {
        levels factor = levels_of(model, block, a, g);
        for (int i = 0; i < model->blocks[block].count; i++) {
            if (factor.codes[i] < 0)
                continue;
            double weight = times_value(factor, i, w[i]),
                   *target = c + (factor.first + factor.codes[i]) * level_step;
            for (int64_t j = 0; j < model->basis.parts[b].dense; j++)
                target[j * dense_step] += weight * x[j * ZI_STRIDE + i];
        }
    }
}

static void add_indexed_pairs(const zi_blocked_rows *model, int64_t block, int a, int b,
                              const double *w, double *c, int64_t ldc)
{
    for (int64_t g = 0; g < model->parts[a].indexed_count; g++)
        for (int64_t h = a == b ? g : 0; h < model->parts[b].indexed_count; h++) {
            levels column = levels_of(model, block, a, g), row = levels_of(model, block, b, h);
            for (int i = 0; i < model->blocks[block].count; i++)
                if (column.codes[i] >= 0 && row.codes[i] >= 0)
                    c[(column.first + column.codes[i]) * ldc + row.first + row.codes[i]] +=
                        times_value(column, i, times_value(row, i, w[i]));
        }
}

static void add_cross(const zi_blocked_rows *model, int64_t block, int a, int b, const double *w,
                      zi_block_work *work, double *c, int64_t ldc)
{
    add_dense(model, zi_padded(model->blocks[block].count), model->basis.parts[b].dense,
              model->basis.parts[a].dense, dense_of(model, block, b), dense_of(model, block, a), w,
              work, c, ldc);
    add_indexed_by_dense(model, block, b, a, w, c, 1, ldc);
    if (a != b)
        add_indexed_by_dense(model, block, a, b, w, c, ldc, 1);
    add_indexed_pairs(model, block, a, b, w, c, ldc);
}

void zi_block_add_cross(const zi_blocked_rows *model, int64_t block, int a, int b, const double *w,
                        zi_block_work *work, double *matrix)
{
    const zi_standardisation *basis = &model->basis;
    add_cross(model, block, a, b, w, work,
              matrix + basis->parts[a].first * basis->size + basis->parts[b].first, basis->size);
}

void zi_block_add_gram(const zi_blocked_rows *model, int64_t block, int predictor, const double *w,
                       zi_block_work *work, double *gram)
{
    add_cross(model, block, predictor, predictor, w, work, gram,
              model->basis.parts[predictor].width);
}

void zi_blocked_rows_finish_matrix(const zi_blocked_rows *model, double *matrix)
{
    const zi_standardisation *basis = &model->basis;
    for (int a = 0; a < ZI_PREDICTORS; a++)
        for (int b = a + 1; b < ZI_PREDICTORS; b++) {
            int64_t dense = basis->parts[a].dense;
            if (model->parts[a].columns != model->parts[b].columns ||
                dense != basis->parts[b].dense)
                continue;
            double *c = matrix + basis->parts[a].first * basis->size + basis->parts[b].first;
            for (int64_t j = 0; j < dense; j++)
                for (int64_t i = j + 1; i < dense; i++)
                    c[i * basis->size + j] = c[j * basis->size + i];
        }
    /* A level's column is nearly empty, and nothing has been written above its diagonal. */
    int64_t n = basis->size;
    for (const zi_standardised_part *part = basis->parts; part < basis->parts + ZI_PREDICTORS;
         part++)
        for (int64_t j = part->first; j < part->first + part->width; j++) {
            const double *column = matrix + j * n;
            bool is_level = j >= part->first + part->dense;
            for (int64_t i = j + 1; (i = is_level ? zi_next_entry(column, i, n) : i) < n; i++)
                matrix[i * n + j] = column[i];
        }
}

zi_count_table zi_blocked_rows_new_table(zi_pool *pool, const zi_blocked_rows *model)
{
    return (zi_count_table){.log_theta = NAN,
                            .size = model->table_size,
                            .terms = zi_pool_alloc_raw(pool, model->table_size, sizeof(double[4]))};
}

const zi_count_table *zi_blocked_rows_tabulate(const zi_blocked_rows *model, const double *working,
                                               int order, zi_count_table *table,
                                               zi_block_work *work)
{
    if (!model->constant_dispersion)
        return NULL;
    /* Without a dispersion the terms never change. */
    if (model->kernel.uses[ZI_DISPERSION])
        zi_kernel_tabulate(&model->kernel, working[model->basis.parts[ZI_DISPERSION].first], order,
                           table, &work->kernel);
    else if (isnan(table->log_theta))
        zi_kernel_tabulate(&model->kernel, 0, 0, table, &work->kernel);
    return table;
}
