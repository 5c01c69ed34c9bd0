/* Jacobi's method, as LAPACK's overhead is many times the work at these sizes. */
#include "linalg/spectral.h"

#include <math.h>
#include <stdbool.h>

static void rotate(int n, double *x, double *y, int step, double c, double s)
{
    for (int k = 0; k < n * step; k += step) {
        double old = x[k];
        x[k] = c * old - s * y[k];
        y[k] = s * old + c * y[k];
    }
}

static bool sweep(int n, double *a, double *v)
{
    const double negligible = 1e-17; /* below the rounding of the diagonal */
    bool rotated = false;
    for (int p = 0; p < n; p++)
        for (int q = p + 1; q < n; q++) {
            double off = a[p * n + q], first = a[p * n + p], second = a[q * n + q];
            if (!(fabs(off) > negligible * (fabs(first) + fabs(second))))
                continue;
            double tau = (second - first) / (2 * off),
                   t = copysign(1, tau) / (fabs(tau) + sqrt(1 + tau * tau));
            double c = 1 / sqrt(1 + t * t);
            rotate(n, &a[p], &a[q], n, c, t * c);
            rotate(n, &a[(long)p * n], &a[(long)q * n], 1, c, t * c);
            rotate(n, &v[(long)p * n], &v[(long)q * n], 1, c, t * c);
            a[p * n + q] = a[q * n + p] = 0;
            rotated = true;
        }
    return rotated;
}

/* A becomes V' A V, or V A V' when `back`. */
static void change_basis(int n, const double *v, bool back, double *a)
{
    for (int side = 0; side < 2; side++) {
        double product[ZI_SPECTRAL_MOST * ZI_SPECTRAL_MOST] = {0};
        for (int j = 0; j < n; j++)
            for (int i = 0; i < n; i++)
                for (int k = 0; k < n; k++)
                    product[i * n + j] += a[k * n + i] * v[back ? k * n + j : j * n + k];
        for (int k = 0; k < n * n; k++)
            a[k] = product[k];
    }
}

void zi_spectral_map(zi_spectral *spectral, int size, zi_scalar_function f, double *a)
{
    int n = spectral->size = size;
    for (int k = 0; k < n * n; k++)
        spectral->vectors[k] = k % (n + 1) == 0;
    for (int round = 0; round < 20 && sweep(n, a, spectral->vectors); round++)
        ;
    for (int k = 0; k < n; k++) {
        spectral->values[k] = a[k * n + k];
        a[k * n + k] = spectral->mapped[k] = f(spectral->values[k], &spectral->slopes[k]);
    }
    change_basis(n, spectral->vectors, true, a);
}

double zi_spectral_pull_back(const zi_spectral *spectral, double *derivative)
{
    const double least_gap = 1e-7; /* below it a divided difference loses half its digits */
    int n = spectral->size;
    change_basis(n, spectral->vectors, false, derivative);
    double in_scale = 0;
    for (int k = 0; k < n; k++)
        in_scale += derivative[k * n + k] *
                    (spectral->mapped[k] - spectral->values[k] * spectral->slopes[k]);
    for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++) {
            double gap = spectral->values[i] - spectral->values[j];
            derivative[j * n + i] *= fabs(gap) > least_gap * fabs(spectral->values[i])
                                         ? (spectral->mapped[i] - spectral->mapped[j]) / gap
                                         : (spectral->slopes[i] + spectral->slopes[j]) / 2;
        }
    change_basis(n, spectral->vectors, true, derivative);
    return in_scale;
}
