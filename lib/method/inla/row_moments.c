#include "method/inla/row_moments.h"

#include <math.h>

/* exp() of this, times any node's mass, is finite. */
static const double most_exponent = 500;

/* The inverses are importance ratios, and one point where the other rows' curvatures nearly cancel
 * would rule their sum. As in truncated importance sampling (Ionides 2008) none may exceed their
 * mean by more than the square root of a sample's size, here of 1000. */
static const double most_ratio = 32;

double zi_log_inverse(double left_out, double log_sum, double total)
{
    return total > 0 ? fmin(-left_out, log_sum + log(most_ratio / total)) : -left_out;
}

static double bounded_exp(double x)
{
    return exp(x < most_exponent ? x : most_exponent);
}

/* One observation of several is left out by the harmonic mean, 1 / E exp(-l), whose integrand the
 * others keep narrow. A row that is left out whole needs the exact normaliser. */
static double left_out(const zi_row_quadrature *quadrature, int i, bool sampling_weights,
                       double harmonic)
{
    if (!sampling_weights && quadrature->weight[i] > 1)
        return harmonic;
    double whole = zi_row_quadrature_left_out(quadrature, i);
    return !isfinite(whole) ? harmonic : sampling_weights ? whole : whole / quadrature->weight[i];
}

void zi_row_moments_find(zi_row_quadrature *quadrature, const zi_normal_approximation *normal,
                         int64_t block, bool sampling_weights, zi_row_moments *result)
{
    zi_row_quadrature_start(quadrature, normal, block);
    const double *mass = quadrature->mass, *total = quadrature->total, *weight = quadrature->weight;
    double(*moments)[ZI_STRIDE] = result->moments, inverse[ZI_STRIDE] = {0};
    memset(result->moments, 0, sizeof result->moments);
    for (int node = 0; node < quadrature->nodes; node++) {
        const double *l = zi_row_quadrature_visit(quadrature, node, 0)->at[ZI_D0];
        for (int i = 0; i < quadrature->rows.count; i++) {
            if (!(mass[i] > 0))
                continue;
            double gap = (sampling_weights ? weight[i] : 1) * (l[i] - quadrature->value[i]);
            double ratio = bounded_exp(gap);
            moments[ZI_ROW_MOMENT_MEAN][i] += mass[i] * gap;
            moments[ZI_ROW_MOMENT_SQUARE][i] += mass[i] * gap * gap;
            moments[ZI_ROW_MOMENT_EXPONENTIAL][i] += mass[i] * ratio;
            inverse[i] += ratio > 0 ? mass[i] / ratio : 0;
            for (int a = 0; a < quadrature->count; a++)
                moments[ZI_ROW_MOMENT_PREDICTOR + quadrature->used[a]][i] +=
                    mass[i] * quadrature->step[a][i];
        }
    }
    for (int i = 0; i < quadrature->rows.count; i++) {
        result->at_mode[i] = (sampling_weights ? weight[i] : 1) * quadrature->value[i];
        double harmonic = result->at_mode[i] - (inverse[i] > 0 ? log(inverse[i] / total[i]) : 0);
        result->left_out[i] = left_out(quadrature, i, sampling_weights, harmonic);
        for (int k = 0; k < ZI_ROW_MOMENTS; k++)
            moments[k][i] =
                total[i] > 0 ? moments[k][i] / total[i] : k == ZI_ROW_MOMENT_EXPONENTIAL;
        for (int a = 0; a < quadrature->count; a++)
            moments[ZI_ROW_MOMENT_PREDICTOR + quadrature->used[a]][i] += quadrature->mode[a][i];
    }
}
