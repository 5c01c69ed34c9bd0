/* Functions of small symmetric matrices, through their eigenvalues. Matrices are full. */
#pragma once

enum {
    ZI_SPECTRAL_MOST = 6
};

/* Returns f(x) and sets f'(x). */
typedef double (*zi_scalar_function)(double x, double *slope);

typedef struct {
    int size;
    double vectors[ZI_SPECTRAL_MOST * ZI_SPECTRAL_MOST], values[ZI_SPECTRAL_MOST];
    double mapped[ZI_SPECTRAL_MOST], slopes[ZI_SPECTRAL_MOST];
} zi_spectral;

/* Replaces A by f(A). */
void zi_spectral_map(zi_spectral *spectral, int size, zi_scalar_function f, double *a);

/* Replaces a derivative in f(A) by the derivative in A (Daleckii and Krein). Returns the
 * derivative in s, at 1, through s f(A / s). */
double zi_spectral_pull_back(const zi_spectral *spectral, double *derivative);
