#include "method/smooth/products.h"
#include "simd/vec.h"

/* The local values of one cubic. */
typedef double quad __attribute__((vector_size(8 * ZI_CUBIC_TERMS), aligned(8)));
#define QUAD(address) (*(quad *)(address))
#define CONST_QUAD(address) (*(const quad *)(address))

static void evaluate(const zi_smooth_basis *basis, int rows, const double *place,
                     const double *multiplier, double *values)
{
    for (int64_t i = 0; basis->place_size > 1 && i < rows; i++)
        zi_smooth_basis_local(basis, place + i * basis->place_size, multiplier ? multiplier[i] : 1,
                              values + i * basis->width);
    /* The powers of t, without moving numbers between a vector's lanes. */
    for (int64_t i = 0, end = basis->place_size == 1 ? rows : 0; i < end; i++) {
        double t = place[i];
        QUAD(values + i * ZI_CUBIC_TERMS) = (t * (quad){0, 1, 1, 1} + (quad){1, 0, 0, 0}) *
                                            (t * (quad){0, 0, 1, 1} + (quad){1, 1, 0, 0}) *
                                            (t * (quad){0, 0, 0, 1} + (quad){1, 1, 1, 0}) *
                                            (multiplier ? multiplier[i] : 1);
    }
}

/* The local values of the narrow set that one loop over the rows takes: `count` from `first` on. */
typedef struct {
    int64_t first, count, width;
    int64_t row_step, step; /* between the narrow set's rows and its values */
} strip;

/* Runs a loop over the rows for each strip, with constant sizes so that it unrolls. */
#define FOR_STRIPS(loop, pair, ...)                                                                \
    for (int64_t first = 0, used = (pair)->narrow->used; first < used; first += ZI_CUBIC_TERMS) {  \
        int64_t count = zi_min(used - first, ZI_CUBIC_TERMS), width = (pair)->wide->width;         \
        int64_t row_step = (pair)->narrow->dense ? 1 : (pair)->narrow->width;                      \
        int64_t step = (pair)->narrow->dense ? ZI_STRIDE : 1;                                      \
        if (width > ZI_CUBIC_TERMS && count == 4)                                                  \
            loop((strip){first, 4, width, row_step, step}, pair, __VA_ARGS__);                     \
        else if (width > ZI_CUBIC_TERMS)                                                           \
            loop((strip){first, count, width, row_step, step}, pair, __VA_ARGS__);                 \
        else if (count == 4)                                                                       \
            loop((strip){first, 4, ZI_CUBIC_TERMS, row_step, step}, pair, __VA_ARGS__);            \
        else if (count == 1)                                                                       \
            loop((strip){first, 1, ZI_CUBIC_TERMS, row_step, step}, pair, __VA_ARGS__);            \
        else                                                                                       \
            loop((strip){first, count, ZI_CUBIC_TERMS, row_step, step}, pair, __VA_ARGS__);        \
    }

/* The distances in the table between the cells of the wide set and of the narrow one. */
VEC_INLINE void find_cell_steps(const zi_local_pair *pair, int64_t *wide, int64_t *narrow)
{
    int64_t entry = pair->narrow->used * pair->wide->width;
    *narrow = pair->same_cells ? 0 : entry;
    *wide = pair->same_cells ? entry : entry * pair->narrow->cells;
}

VEC_INLINE void scatter_strip(strip s, const zi_local_pair *pair, int rows, zi_local_rows wide,
                              zi_local_rows narrow, const double *weight, double *restrict table)
{
    int64_t wide_step, narrow_step;
    find_cell_steps(pair, &wide_step, &narrow_step);
    const double *values = narrow.values + s.first * s.step;
    table += s.first * s.width;
    for (int64_t i = 0; i < rows; i++, values += s.row_step) {
        double *entry = table + wide.cell[i] * wide_step + narrow.cell[i] * narrow_step;
        for (int64_t l = 0; l < s.width; l += ZI_CUBIC_TERMS) {
            quad weighted = weight[i] * CONST_QUAD(wide.values + i * s.width + l);
            for (int64_t j = 0; j < s.count; j++)
                QUAD(entry + j * s.width + l) += values[j * s.step] * weighted;
        }
    }
}

static void scatter(const zi_local_pair *pair, int rows, zi_local_rows wide, zi_local_rows narrow,
                    const double *weight, double *table){
    FOR_STRIPS(scatter_strip, pair, rows, wide, narrow, weight, table)}

VEC_INLINE void gather_strip(strip s, const zi_local_pair *pair, int rows, zi_local_rows wide,
                             zi_local_rows narrow, const double *table, double *restrict sums)
{
    int64_t wide_step, narrow_step;
    find_cell_steps(pair, &wide_step, &narrow_step);
    const double *values = narrow.values + s.first * s.step;
    table += s.first * s.width;
    for (int64_t i = 0; i < rows; i++, values += s.row_step) {
        const double *entry = table + wide.cell[i] * wide_step + narrow.cell[i] * narrow_step;
        quad total = QUAD(sums + i * ZI_CUBIC_TERMS);
        for (int64_t l = 0; l < s.width; l += ZI_CUBIC_TERMS) {
            quad column = values[0] * CONST_QUAD(entry + l);
            for (int64_t j = 1; j < s.count; j++)
                column += values[j * s.step] * CONST_QUAD(entry + j * s.width + l);
            total += column * CONST_QUAD(wide.values + i * s.width + l);
        }
        QUAD(sums + i * ZI_CUBIC_TERMS) = total;
    }
}

static void gather(const zi_local_pair *pair, int rows, zi_local_rows wide, zi_local_rows narrow,
                   const double *table, double *sums)
{
    FOR_STRIPS(gather_strip, pair, rows, wide, narrow, table, sums)
}

static void total(int rows, double *restrict sums, double *restrict totals)
{
    for (int64_t i = 0; i < rows; i++) {
        const double *own = sums + i * ZI_CUBIC_TERMS;
        totals[i] += (own[0] + own[1]) + (own[2] + own[3]);
    }
    zi_fill(sums, 0, (int64_t)rows * ZI_CUBIC_TERMS);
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

const zi_local_ops ZI_ISA(zi_local_ops) = {evaluate, scatter, gather, total, reduce, spread};
