/* The matrix product of a sparse factor's panels, for *.isa.c files. Unlike BLAS's it adds straight
 * into scattered rows and columns, reads B where it lies, and takes no lock. On the thousands of
 * small products in a field's factor, those cost BLAS more than the arithmetic. */
#pragma once

#include "linalg/panel_ops.h"
#include "simd/vec.h"

/* How B is stored. A symmetric one has its lower triangle, and ZI_TILE_BAND diagonals above it. */
typedef enum {
    ZI_TILE_PLAIN,
    ZI_TILE_TRANSPOSED,
    ZI_TILE_SYMMETRIC
} zi_tile_form;

enum {
    ZI_TILE_BAND = 7
};

/* The m by n C gains sign A B, for an m by k A. Matrices are column-major. */
typedef struct {
    int64_t m, n, k;
    double sign;
    const double *a;
    int64_t lda;
    const double *b;
    int64_t ldb;
    zi_tile_form form;
    double *c;
    int64_t ldc;
    bool lower;           /* what lies above C's diagonal may or may not gain anything */
    const int32_t *place; /* ascending: where each row and column lies in C; NULL for its own */
} zi_tile_product;

/* `work` holds ZI_PANEL_PACKED doubles. */
#define zi_tile_multiply ZI_ISA(zi_tile_multiply)
void zi_tile_multiply(const zi_tile_product *product, double *work);
