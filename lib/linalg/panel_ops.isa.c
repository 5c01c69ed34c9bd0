#include "linalg/tiles.h"

enum {
    /* Up to this many columns are factorised by loops. */
    NARROW = 8,
    /* Below this many multiplications, loops beat the packing for a product. */
    FEWEST_FOR_TILES = 64
};

VEC_INLINE void subtract_multiple(int64_t n, double alpha, const double *restrict x,
                                  double *restrict y)
{
    for (int64_t i = 0; i < n; i++)
        y[i] -= alpha * x[i];
}

static void update(zi_panel from, int64_t first, int64_t end, zi_panel own, const int32_t *place,
                   double *values, double *work)
{
    const double *a = values + from.start + first;
    int64_t rows = from.height - first, columns = end - first;
    double *c = values + own.start;
    if (rows * columns * from.width >= FEWEST_FOR_TILES) {
        zi_tile_multiply(&(zi_tile_product){rows, columns, from.width, -1, a, from.height, a,
                                            from.height, ZI_TILE_TRANSPOSED, c, own.height, true,
                                            place},
                         work);
        return;
    }
    for (int64_t k = 0; k < from.width; k++, a += from.height)
        for (int64_t j = 0; j < columns; j++)
            for (int64_t i = j; i < rows; i++)
                c[(int64_t)place[j] * own.height + place[i]] -= a[i] * a[j];
}

/* The first `width` columns, of `rows` each, of what lies from `corner` on. */
static bool factorise_columns(double *corner, int64_t lead, int64_t rows, int64_t width,
                              double *work)
{
    if (width > NARROW) {
        int64_t left = (width / 2 + NARROW - 1) / NARROW * NARROW;
        double *below = corner + left, *next = below + left * lead;
        if (!factorise_columns(corner, lead, rows, left, work))
            return false;
        zi_tile_multiply(&(zi_tile_product){rows - left, width - left, left, -1, below, lead, below,
                                            lead, ZI_TILE_TRANSPOSED, next, lead, true},
                         work);
        return factorise_columns(next, lead, rows - left, width - left, work);
    }
    for (int64_t j = 0; j < width; j++) {
        double *column = corner + j * lead;
        for (const double *earlier = corner; earlier < column; earlier += lead)
            subtract_multiple(rows - j, earlier[j], earlier + j, column + j);
        if (!(column[j] > 0 && column[j] < INFINITY))
            return false;
        double scale = 1 / sqrt(column[j]);
        for (int64_t i = j; i < rows; i++)
            column[i] *= scale;
    }
    return true;
}

static bool factorise(zi_panel p, double *panel, double *work)
{
    return factorise_columns(panel, p.height, p.height, p.width, work);
}

/* The upper triangular n by n U, which is 0 at first, becomes L'^-1. */
static void invert_triangle(int64_t n, const double *l, int64_t lead, double *u)
{
    for (int64_t j = 0; j < n; j++) {
        double *column = u + j * n, scale = 1 / l[j * lead + j];
        for (int64_t k = 0; k < j; k++)
            subtract_multiple(zi_min(zi_padded((int)k + 1), n), scale * l[k * lead + j], u + k * n,
                              column);
        column[j] = scale;
    }
}

static void mirror_band(double *square, int64_t side, int64_t first, int64_t end)
{
    for (int64_t j = first; j < end; j++)
        for (int64_t i = j + 1; i < zi_min(j + 1 + ZI_TILE_BAND, side); i++)
            square[i * side + j] = square[j * side + i];
}

/* For n columns J from `corner` on and the r rows R below them, with U = L_JJ'^-1 and Y = U L_RJ':
 * S_JR = -Y S_RR, and S_JJ = U U' - Y S_RJ. */
static void invert_columns(int64_t n, int64_t r, const double *l, double *corner, int64_t lead,
                           double *work)
{
    double *u = work + ZI_PANEL_PACKED, *y = u + n * n, *s = y + n * r;
    zi_fill(u, 0, n * (n + 2 * r));
    invert_triangle(n, l, lead, u);
    zi_tile_multiply(&(zi_tile_product){n, r, n, 1, u, n, l + n, lead, ZI_TILE_TRANSPOSED, y, n},
                     work);
    zi_tile_multiply(
        &(zi_tile_product){n, r, r, -1, y, n, corner + n * lead + n, lead, ZI_TILE_SYMMETRIC, s, n},
        work);
    for (int64_t j = 0; j < n; j++) {
        zi_fill(corner + j * lead, 0, n);
        for (int64_t i = 0; i < r; i++)
            corner[j * lead + n + i] = s[i * n + j];
    }
    zi_tile_multiply(
        &(zi_tile_product){n, n, n, 1, u, n, u, n, ZI_TILE_TRANSPOSED, corner, lead, true}, work);
    zi_tile_multiply(
        &(zi_tile_product){n, n, r, -1, y, n, s, n, ZI_TILE_TRANSPOSED, corner, lead, true}, work);
}

static void invert(zi_panel p, const double *panel, double *square, double *work)
{
    int64_t h = p.height, known = h;
    for (int64_t end = p.width; end > 0;) {
        int64_t first = (end - 1) / ZI_PANEL_BLOCK * ZI_PANEL_BLOCK, corner = first * (h + 1);
        mirror_band(square, h, end, known);
        invert_columns(end - first, h - end, panel + corner, square + corner, h, work);
        known = end;
        end = first;
    }
}

const zi_panel_ops ZI_ISA(zi_panel_ops) = {update, factorise, invert};
