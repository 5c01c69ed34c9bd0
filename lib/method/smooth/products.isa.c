#include "method/smooth/products.h"
#include "simd/vec.h"

/* The local values of one cubic. */
typedef double quad __attribute__((vector_size(8 * ZI_CUBIC_TERMS), aligned(8)));
#define QUAD(address) (*(quad *)(address))
#define CONST_QUAD(address) (*(const quad *)(address))

static void evaluate(const zi_smooth_basis *basis, int rows, const double *place,
                     const double *multiplier, double *values)
{
    for (int64_t i = 0; i < rows; i++) {
        double m = multiplier ? multiplier[i] : 1, t = place[i];
        if (basis->place_size == 1)
            QUAD(values + i * ZI_CUBIC_TERMS) = (quad){m, m * t, m * t * t, m * t * t * t};
        else
            zi_smooth_basis_local(basis, place + i * basis->place_size, m,
                                  values + i * basis->width);
    }
}

/* Runs a loop over the rows with constant sizes in the usual cases, so that it unrolls. */
#define WITH_SIZES(loop, pair, ...)                                                                \
    do {                                                                                           \
        int64_t used = (pair)->narrow->used, width = (pair)->wide->width;                          \
        if (width != ZI_CUBIC_TERMS)                                                               \
            loop(used, width, pair, __VA_ARGS__);                                                  \
        else if (used == ZI_CUBIC_TERMS)                                                           \
            loop(ZI_CUBIC_TERMS, ZI_CUBIC_TERMS, pair, __VA_ARGS__);                               \
        else if (used == 1)                                                                        \
            loop(1, ZI_CUBIC_TERMS, pair, __VA_ARGS__);                                            \
        else                                                                                       \
            loop(used, ZI_CUBIC_TERMS, pair, __VA_ARGS__);                                         \
    } while (0)

VEC_INLINE void scatter_rows(int64_t used, int64_t width, const zi_local_pair *pair, int rows,
                             zi_local_rows wide, zi_local_rows narrow, const double *weight,
                             double *restrict table)
{
    int64_t step = pair->same_cells ? 0 : pair->narrow->cells - 1, other = !pair->same_cells;
    int64_t stride = pair->narrow->width;
    for (int64_t i = 0; i < rows; i++) {
        double *entry = table + (wide.cell[i] * (step + 1) + narrow.cell[i] * other) * used * width;
        for (int64_t l = 0; l < width; l += ZI_CUBIC_TERMS) {
            quad weighted = weight[i] * CONST_QUAD(wide.values + i * width + l);
            for (int64_t j = 0; j < used; j++)
                QUAD(entry + j * width + l) += narrow.values[i * stride + j] * weighted;
        }
    }
}

static void scatter(const zi_local_pair *pair, int rows, zi_local_rows wide, zi_local_rows narrow,
                    const double *weight, double *table)
{
    WITH_SIZES(scatter_rows, pair, rows, wide, narrow, weight, table);
}

VEC_INLINE void gather_rows(int64_t used, int64_t width, const zi_local_pair *pair, int rows,
                            zi_local_rows wide, zi_local_rows narrow, const double *table,
                            double *restrict sums)
{
    int64_t step = pair->same_cells ? 0 : pair->narrow->cells - 1, other = !pair->same_cells;
    int64_t stride = pair->narrow->width;
    for (int64_t i = 0; i < rows; i++) {
        const double *entry =
            table + (wide.cell[i] * (step + 1) + narrow.cell[i] * other) * used * width;
        quad total = {0};
        for (int64_t l = 0; l < width; l += ZI_CUBIC_TERMS) {
            quad column = narrow.values[i * stride] * CONST_QUAD(entry + l);
            for (int64_t j = 1; j < used; j++)
                column += narrow.values[i * stride + j] * CONST_QUAD(entry + j * width + l);
            total += column * CONST_QUAD(wide.values + i * width + l);
        }
        sums[i] += (total[0] + total[2]) + (total[1] + total[3]);
    }
}

static void gather(const zi_local_pair *pair, int rows, zi_local_rows wide, zi_local_rows narrow,
                   const double *table, double *sums)
{
    WITH_SIZES(gather_rows, pair, rows, wide, narrow, table, sums);
}

/* The columns that one local value enters, counted within its set. */
typedef struct {
    int64_t first, count;
    const double *weights;
} span;

static span span_of(const zi_local_columns *columns, int64_t cell, int64_t local)
{
    static const double one = 1;
    const zi_smooth_basis *basis = columns->basis;
    if (basis == NULL)
        return (span){cell * columns->used + local, 1, &one};
    int64_t curve = cell < basis->cells ? 0 : cell / basis->cells;
    return (span){curve * basis->size, basis->size,
                  zi_smooth_basis_weights(basis, cell - curve * basis->cells, local) +
                      basis->free_count};
}

/* The cells of `narrow` that meet one of `wide`, and their columns. */
typedef struct {
    int64_t first_cell, end_cell, first, end;
} partners;

static partners partners_of(const zi_local_pair *pair, int64_t cell)
{
    const zi_local_columns *narrow = pair->narrow;
    if (!pair->same_cells)
        return (partners){0, narrow->cells, 0, narrow->size};
    span last = span_of(narrow, cell, narrow->used - 1);
    return (partners){cell, cell + 1, span_of(narrow, cell, 0).first, last.first + last.count};
}

static void reduce(const zi_local_pair *pair, const double *table, double *restrict work,
                   double *restrict matrix, int64_t ld)
{
    const zi_local_columns *wide = pair->wide, *narrow = pair->narrow;
    int64_t width = wide->width;
    matrix += narrow->first * ld + wide->first;
    for (int64_t cell = 0; cell < wide->cells; cell++) {
        partners met = partners_of(pair, cell);
        zi_fill(work + met.first * width, 0, (met.end - met.first) * width);
        for (int64_t other = met.first_cell; other < met.end_cell; other++)
            for (int64_t j = 0; j < narrow->used; j++, table += width) {
                span to = span_of(narrow, other, j);
                for (int64_t l = 0; l < width; l += ZI_CUBIC_TERMS)
                    for (int64_t f = 0; f < to.count; f++)
                        QUAD(work + (to.first + f) * width + l) +=
                            to.weights[f] * CONST_QUAD(table + l);
            }
        for (int64_t l = 0; l < wide->used; l++) {
            span to = span_of(wide, cell, l);
            for (int64_t f = met.first; f < met.end; f++)
                for (int64_t g = 0; g < to.count; g++)
                    matrix[f * ld + to.first + g] += to.weights[g] * work[f * width + l];
        }
    }
}

static void spread(const zi_local_pair *pair, const double *matrix, int64_t ld, double scale,
                   double *restrict work, double *restrict table)
{
    const zi_local_columns *wide = pair->wide, *narrow = pair->narrow;
    int64_t width = wide->width;
    matrix += narrow->first * ld + wide->first;
    for (int64_t cell = 0; cell < wide->cells; cell++) {
        partners met = partners_of(pair, cell);
        zi_fill(work + met.first * width, 0, (met.end - met.first) * width);
        for (int64_t l = 0; l < wide->used; l++) {
            span from = span_of(wide, cell, l);
            for (int64_t f = met.first; f < met.end; f++)
                for (int64_t g = 0; g < from.count; g++)
                    work[f * width + l] += from.weights[g] * matrix[f * ld + from.first + g];
        }
        for (int64_t other = met.first_cell; other < met.end_cell; other++)
            for (int64_t j = 0; j < narrow->used; j++, table += width) {
                span from = span_of(narrow, other, j);
                for (int64_t l = 0; l < width; l += ZI_CUBIC_TERMS) {
                    quad sum = {0};
                    for (int64_t f = 0; f < from.count; f++)
                        sum += from.weights[f] * CONST_QUAD(work + (from.first + f) * width + l);
                    QUAD(table + l) = scale * sum;
                }
            }
    }
}

const zi_local_ops ZI_ISA(zi_local_ops) = {evaluate, scatter, gather, reduce, spread};
