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

/* x times the factor's values, which may take `scratch`. */
static const double *times_values(const zi_blocked_rows *model, int rows, levels factor,
                                  const double *x, double *scratch)
{
    if (factor.values == NULL)
        return x;
    model->ops->weigh(rows, 1, x, factor.values, scratch);
    return scratch;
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
        model->ops->add_levels(rows, factor.codes, factor.values,
                               working + part->first + factor.first, target);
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
    int rows = zi_padded(model->blocks[block].count);
    model->ops->project(rows, part->dense, dense_of(model, block, predictor), v,
                        gradient + part->first, 1);
    for (int64_t g = 0; g < model->parts[predictor].indexed_count; g++) {
        levels factor = levels_of(model, block, predictor, g);
        double scratch[ZI_STRIDE];
        model->ops->add_to_cells(rows, factor.codes, 1, NULL,
                                 times_values(model, rows, factor, v, scratch),
                                 gradient + part->first + factor.first);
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
    if (zi_min(m, n) < LEAST_PACKED_WIDTH) {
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

/* A predictor, and where its coordinates start in a matrix. */
typedef struct {
    int predictor;
    int64_t first;
} placed_part;

/* A factor whose `first` and codes add up to its levels' places in a matrix. In the border, or in
 * blocks of their own, those are neighbours. Otherwise `places` stands in for the codes. */
static levels placed_levels(const zi_blocked_rows *model, int64_t block, placed_part part,
                            int64_t index, const zi_information *matrix, int32_t *places)
{
    levels factor = levels_of(model, block, part.predictor, index);
    int64_t first = part.first + factor.first;
    factor.first = zi_information_place(matrix, first);
    int64_t sparse = zi_information_sparse(matrix);
    if (factor.first >= sparse || model->parts[part.predictor].indexed[index].width == sparse)
        return factor;
    const int32_t *place = matrix->pattern->place + first;
    for (int i = 0, rows = zi_padded(model->blocks[block].count); i < rows; i++) {
        int32_t code = factor.codes[i];
        places[i] = code < 0 ? code : place[code];
    }
    return (levels){places, factor.values, 0};
}

static int64_t coordinate_at(const zi_information *matrix, int64_t place)
{
    return matrix->pattern ? matrix->pattern->order[place] : place;
}

/* Adds `w` at the entries between each row's levels of two placed factors. The second has no codes
 * if it is a dense column. */
static void add_entries(const zi_blocked_rows *model, int rows, levels a, levels b, const double *w,
                        const zi_information *matrix)
{
    int64_t sparse = zi_information_sparse(matrix);
    if ((a.codes != b.codes && a.first < sparse && b.first < sparse) ||
        zi_information_length(matrix) >= INT32_MAX) {
        for (int i = 0; i < rows; i++) {
            int32_t code = b.codes ? b.codes[i] : 0;
            if (a.codes[i] >= 0 && code >= 0)
                *zi_information_entry(matrix, coordinate_at(matrix, a.first + a.codes[i]),
                                      coordinate_at(matrix, b.first + code)) += w[i];
        }
        return;
    }
    double *corner = zi_information_entry(matrix, coordinate_at(matrix, a.first),
                                          coordinate_at(matrix, b.first));
    int32_t border = (int32_t)zi_information_border(matrix);
    if (a.codes == b.codes)
        model->ops->add_to_cells(rows, a.codes, a.first < sparse ? ZI_BAND : border + 1, NULL, w,
                                 corner);
    else if (a.first < b.first || b.codes == NULL)
        model->ops->add_to_cells(rows, a.codes, a.first < b.first ? border : 1, b.codes, w, corner);
    else
        model->ops->add_to_cells(rows, b.codes, border, a.codes, w, corner);
}

/* The entries between the wide factors of one part and the dense columns of another. */
static void add_indexed_by_dense(const zi_blocked_rows *model, int64_t block, placed_part wide,
                                 placed_part dense, const double *w, const zi_information *matrix)
{
    int rows = zi_padded(model->blocks[block].count);
    int64_t width = model->basis.parts[dense.predictor].dense;
    const double *x = dense_of(model, block, dense.predictor);
    for (int64_t g = 0; width > 0 && g < model->parts[wide.predictor].indexed_count; g++) {
        int32_t places[ZI_BLOCK];
        double own[ZI_STRIDE], both[ZI_STRIDE];
        levels factor = placed_levels(model, block, wide, g, matrix, places);
        const double *weighted = times_values(model, rows, factor, w, own);
        for (int64_t j = 0; j < width; j++) {
            model->ops->weigh(rows, 1, x + j * ZI_STRIDE, weighted, both);
            add_entries(model, rows, factor,
                        (levels){.first = zi_information_place(matrix, dense.first + j)}, both,
                        matrix);
        }
    }
}

static void add_indexed_pairs(const zi_blocked_rows *model, int64_t block, placed_part a,
                              placed_part b, const double *w, const zi_information *matrix)
{
    int rows = zi_padded(model->blocks[block].count);
    bool same = a.predictor == b.predictor;
    for (int64_t g = 0; g < model->parts[a.predictor].indexed_count; g++) {
        int32_t places[2][ZI_BLOCK];
        double own[ZI_STRIDE], both[ZI_STRIDE];
        levels column = placed_levels(model, block, a, g, matrix, places[0]);
        const double *weighted = times_values(model, rows, column, w, own);
        for (int64_t h = same ? g : 0; h < model->parts[b.predictor].indexed_count; h++) {
            levels row =
                same && h == g ? column : placed_levels(model, block, b, h, matrix, places[1]);
            add_entries(model, rows, column, row, times_values(model, rows, row, weighted, both),
                        matrix);
        }
    }
}

static void add_cross(const zi_blocked_rows *model, int64_t block, placed_part a, placed_part b,
                      const double *w, zi_block_work *work, const zi_information *matrix)
{
    int64_t m = model->basis.parts[b.predictor].dense, n = model->basis.parts[a.predictor].dense;
    if (m > 0 && n > 0)
        add_dense(model, zi_padded(model->blocks[block].count), m, n,
                  dense_of(model, block, b.predictor), dense_of(model, block, a.predictor), w, work,
                  zi_information_entry(matrix, b.first, a.first), zi_information_border(matrix));
    add_indexed_by_dense(model, block, b, a, w, matrix);
    if (a.predictor != b.predictor)
        add_indexed_by_dense(model, block, a, b, w, matrix);
    add_indexed_pairs(model, block, a, b, w, matrix);
}

void zi_block_add_cross(const zi_blocked_rows *model, int64_t block, int a, int b, const double *w,
                        zi_block_work *work, const zi_information *matrix)
{
    const zi_standardised_part *parts = model->basis.parts;
    add_cross(model, block, (placed_part){a, parts[a].first}, (placed_part){b, parts[b].first}, w,
              work, matrix);
}

void zi_block_add_gram(const zi_blocked_rows *model, int64_t block, int predictor, const double *w,
                       zi_block_work *work, const zi_information *gram)
{
    add_cross(model, block, (placed_part){predictor}, (placed_part){predictor}, w, work, gram);
}

void zi_block_add_jet(const zi_blocked_rows *model, int64_t block, const zi_jet *jet, int order,
                      const double *weight, zi_block_work *work, zi_derivatives *sums)
{
    int padded = zi_padded(model->blocks[block].count);
    model->ops->project(padded, 1, jet->at[ZI_D0], weight, &sums->value, 1);
    if (order >= 2)
        model->ops->rescale(padded, weight, 0, -1, work->negated);
    for (int first = 0; first < ZI_PREDICTORS; first++) {
        const double *slope = zi_jet_get(jet, ZI_D1(first));
        if (slope == NULL)
            continue;
        model->ops->weigh(padded, 1, slope, weight, work->row);
        zi_block_add_gradient(model, block, first, work->row, sums->gradient);
        for (int second = first; second < ZI_PREDICTORS; second++) {
            const double *curvature = zi_jet_get(jet, ZI_D2(first, second));
            if (curvature == NULL)
                continue;
            model->ops->weigh(padded, 1, curvature, work->negated, work->row);
            zi_block_add_cross(model, block, first, second, work->row, work, &sums->information);
        }
    }
}

void zi_blocked_rows_finish_matrix(const zi_blocked_rows *model, const zi_information *matrix)
{
    const zi_standardised_part *parts = model->basis.parts;
    int64_t stride = zi_information_border(matrix);
    /* Between parts that share their columns, only the lower triangle of the block was formed. */
    for (int a = 0; a < ZI_PREDICTORS; a++)
        for (int b = a + 1; b < ZI_PREDICTORS; b++) {
            int64_t dense = parts[a].dense;
            if (model->parts[a].columns != model->parts[b].columns || dense != parts[b].dense ||
                dense == 0)
                continue;
            double *c = zi_information_entry(matrix, parts[b].first, parts[a].first);
            for (int64_t j = 0; j < dense; j++)
                for (int64_t i = j + 1; i < dense; i++)
                    c[i * stride + j] = c[j * stride + i];
        }
    zi_information_mirror(matrix);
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
