/* With R a row's log-likelihood less its quadratic, the exact integral is Laplace's times
 * E exp(sum R). To second order (Shun and McCullagh 1995), the log of that factor has a term for
 * each row alone, and for each pair of rows with the covariance V_ij and the correlation r_ij,
 *
 *     g_i V_ij g_j (1/2 + r_ij^2 / 3),
 *
 * where g is the determinant's gradient. The sum over j of V_ij g_j is row i's offset. Quadrature
 * about that offset gives the row's own term in full, and g_i offset_i, from which the share of the
 * pairs is corrected to the above. The gradient gains the mean of each row's R'. */
#include "method/inla/row_correction.h"

#include <math.h>

/* The correlations are not at hand. r^2 is taken as the other rows' share of the whole shift, which
 * is right in both limits: 0 for a row with an effect of its own, and 1 in a large group.
 *
 * The series is in powers of the offset over its standard deviation, and diverges beyond 1. So the
 * correction is tapered by Tukey's biweight of that ratio, which leaves plain Laplace there. */
static double finish_row(const zi_row_quadrature *self, int i, double (*slopes)[ZI_STRIDE])
{
    double gain = log(self->total[i]), distance = 0;
    for (int a = 0; a < self->count; a++) {
        double variance = self->root[a][a][i] * self->root[a][a][i], offset = self->offset[a][i];
        double gradient = self->determinant_gradient[a][i];
        if (variance == 0 || offset == 0)
            continue;
        double shared = fabs(offset) / (fabs(offset) + fabs(gradient) * variance);
        gain += gradient * offset * (shared / 3 - 0.5);
        distance += offset * offset / variance;
    }
    double taper = self->total[i] > 0 && distance < 1 ? (1 - distance) * (1 - distance) : 0;
    for (int a = 0; a < self->count; a++) {
        double *slope = &slopes[self->used[a]][i], plain = self->determinant_gradient[a][i];
        *slope =
            plain + (taper > 0 ? taper * (*slope * self->weight[i] / self->total[i] - plain) : 0);
    }
    return taper > 0 ? taper * gain : 0;
}

double zi_row_correction(zi_row_quadrature *quadrature, const zi_normal_approximation *normal,
                         int64_t block, double (*slopes)[ZI_STRIDE])
{
    zi_row_quadrature *self = quadrature;
    zi_row_quadrature_start(self, normal, block);
    double *rest = self->work->root, sum = 0;
    memset(slopes, 0, ZI_PREDICTORS * sizeof *slopes);
    for (int node = 0; self->nodes > 1 && node < self->nodes; node++) {
        const zi_jet *jet = zi_row_quadrature_visit(self, node, 1);
        for (int a = 0; a < self->count; a++) {
            zi_copy_derivative(jet, ZI_D1(self->used[a]), self->padded, rest);
            for (int c = 0; c < self->count; c++)
                for (int i = 0; i < self->rows.count; i++)
                    rest[i] -= zi_lower_entry(self->second, a, c)[i] * self->step[c][i];
            for (int i = 0; i < self->rows.count; i++)
                slopes[self->used[a]][i] +=
                    self->mass[i] > 0 ? self->mass[i] * (rest[i] - self->first[a][i]) : 0;
        }
    }

    for (int i = 0; i < self->rows.count; i++)
        sum += finish_row(self, i, slopes);
    return sum;
}
