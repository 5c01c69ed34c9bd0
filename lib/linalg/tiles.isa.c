/* A block of A is packed into tiles and stays in the second-level cache, while a few columns of B
 * stay in the first (Goto and van de Geijn 2008). A tile of C stays in registers. */
#include "linalg/tiles.h"

enum {
    VECTORS = 3,
    ROWS = VECTORS * VEC_LANES,
    COLUMNS = VEC_LANES == 8 ? 8 : 4 /* AVX-512 has twice the registers */
};

/* The part of the product that one call of the kernel adds. */
typedef struct {
    int64_t i, j, rows;
    int64_t first, turn, end; /* B is read as transposed before `turn`, and as plain from there */
    const double *packed;
} tile;

VEC_INLINE vec load_first(const double *source, int64_t count)
{
#ifdef ZI_TARGET_AVX512
    return _mm512_maskz_loadu_pd((__mmask8)((1U << count) - 1), source);
#else
    vec x = {0};
    for (int lane = 0; lane < VEC_LANES; lane++)
        x[lane] = lane < count ? source[lane] : 0;
    return x;
#endif
}

VEC_INLINE void add_first(double *target, int64_t count, vec x)
{
#ifdef ZI_TARGET_AVX512
    _mm512_mask_storeu_pd(target, (__mmask8)((1U << count) - 1), load_first(target, count) + x);
#else
    for (int lane = 0; lane < VEC_LANES; lane++)
        if (lane < count)
            target[lane] += x[lane];
#endif
}

/* Each tile of ROWS gets its columns one after another, with zeros up to a whole vector. */
static void pack(const double *a, int64_t lda, int64_t rows, int64_t depth, double *packed)
{
    int64_t whole = rows / ROWS * ROWS;
    for (int64_t k = 0; k < depth; k++, a += lda) {
        for (int64_t i = 0; i < whole; i += ROWS)
            for (int64_t v = 0; v < ROWS; v += VEC_LANES)
                vec_store(packed + i * depth + k * ROWS + v, vec_load(a + i + v));
        for (int64_t i = whole; i < rows; i += VEC_LANES)
            vec_store(packed + whole * depth + k * ROWS + i - whole,
                      load_first(a + i, zi_min(rows - i, VEC_LANES)));
    }
}

VEC_INLINE void accumulate(int64_t vectors, int64_t columns, vec sums[COLUMNS][VECTORS],
                           const double *a, const double *b, int64_t step)
{
    vec own[VECTORS];
    for (int64_t v = 0; v < vectors; v++)
        own[v] = vec_load(a + v * VEC_LANES);
    for (int64_t j = 0; j < columns; j++)
        for (int64_t v = 0; v < vectors; v++)
            sums[j][v] += own[v] * b[j * step];
}

/* Adds one vector of rows, from row i, in each of the tile's columns. */
VEC_INLINE void add_rows(int64_t columns, const zi_tile_product *p, const tile *t, int64_t v,
                         vec sums[COLUMNS][VECTORS])
{
    int64_t i = t->i + v * VEC_LANES, count = zi_min(t->rows - v * VEC_LANES, VEC_LANES);
    const int32_t *place = p->place;
    int64_t top = place ? place[i] : i;
    bool adjacent = place == NULL || place[i + count - 1] == top + count - 1;
    for (int64_t j = 0; j < columns; j++) {
        double *column = p->c + (place ? place[t->j + j] : t->j + j) * p->ldc;
        vec gain = p->sign * sums[j][v];
        if (adjacent && count == VEC_LANES) {
            vec_store(column + top, vec_load(column + top) + gain);
        } else if (adjacent) {
            add_first(column + top, count, gain);
        } else {
            double lanes[VEC_LANES];
            vec_store(lanes, gain);
            for (int64_t lane = 0; lane < count; lane++)
                column[place[i + lane]] += lanes[lane];
        }
    }
}

VEC_INLINE void multiply_tile(int64_t vectors, int64_t columns, const zi_tile_product *p,
                              const tile *t)
{
    vec sums[COLUMNS][VECTORS] = {0};
    const double *a = t->packed;
    int64_t ldb = p->ldb;
    for (int64_t k = t->first; k < t->turn; k++, a += ROWS) {
        const double *b = p->b + k * ldb + t->j;
        /* The next columns' numbers lie too far apart for the processor to foresee. */
        __builtin_prefetch(b + 2 * (int64_t)COLUMNS - 1, 0, 2);
        accumulate(vectors, columns, sums, a, b, 1);
    }
    for (int64_t k = t->turn; k < t->end; k++, a += ROWS)
        accumulate(vectors, columns, sums, a, p->b + t->j * ldb + k, ldb);
    for (int64_t v = 0; v < vectors; v++)
        add_rows(columns, p, t, v, sums);
}

/* Constant sizes let the loops unroll. */
VEC_INLINE void multiply_columns(int64_t columns, const zi_tile_product *p, const tile *t)
{
    if (t->rows > 2 * (int64_t)VEC_LANES)
        multiply_tile(3, columns, p, t);
    else if (t->rows > VEC_LANES)
        multiply_tile(2, columns, p, t);
    else
        multiply_tile(1, columns, p, t);
}

static void multiply_any(int64_t columns, const zi_tile_product *p, const tile *t)
{
    if (columns == COLUMNS)
        multiply_columns(COLUMNS, p, t);
    else if (columns == 4)
        multiply_columns(4, p, t);
    else if (columns == 2)
        multiply_columns(2, p, t);
    else
        multiply_columns(1, p, t);
}

static void multiply_block(const zi_tile_product *p, int64_t top, int64_t first, double *packed)
{
    int64_t bottom = zi_min(top + ZI_PANEL_BLOCK, p->m);
    int64_t depth = zi_min(ZI_PANEL_DEPTH, p->k - first);
    int64_t n = p->lower ? zi_min(p->n, bottom) : p->n;
    pack(p->a + first * p->lda + top, p->lda, bottom - top, depth, packed);
    tile t = {.first = first, .end = first + depth};
    for (int64_t columns = COLUMNS; t.j < n; t.j += columns) {
        while (columns > n - t.j)
            columns /= 2;
        t.turn = p->form == ZI_TILE_PLAIN        ? first
                 : p->form == ZI_TILE_TRANSPOSED ? t.end
                                                 : zi_min(zi_max(t.j, first), t.end);
        for (t.i = top; t.i < bottom; t.i += ROWS) {
            t.rows = zi_min(bottom - t.i, ROWS);
            t.packed = packed + (t.i - top) * depth;
            if (!p->lower || t.i + t.rows > t.j)
                multiply_any(columns, p, &t);
        }
    }
}

void zi_tile_multiply(const zi_tile_product *product, double *work)
{
    for (int64_t first = 0; first < product->k; first += ZI_PANEL_DEPTH)
        for (int64_t top = 0; top < product->m; top += ZI_PANEL_BLOCK)
            multiply_block(product, top, first, work);
}
