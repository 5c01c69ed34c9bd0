#include "method/mixed/scan.h"

#include <math.h>

/* In working coordinates, which are logarithmic. A maximum's basin is wider than this. */
static const double scan_step = 1.5;

zic_status zi_marginal_scan(zi_laplace *laplace, double *x, zic_error **error)
{
    const zi_terms *terms = laplace->latent->terms;
    for (int64_t h = 0; h < terms->hyper_count; h++) {
        double *own = &x[laplace->size - terms->hyper_count + h];
        double start = *own, best = start, highest = -INFINITY;
        int steps = (int)(terms->hypers[h].scan / scan_step);
        for (int k = 0; steps > 0 && k <= steps; k++) {
            zi_derivatives at;
            *own = start + k * scan_step;
            ZI_CHECK(zi_laplace_evaluate(laplace, x, ZI_WANT_VALUE, &at, error));
            best = at.value > highest ? *own : best;
            highest = fmax(highest, at.value);
        }
        *own = best;
    }
    return ZIC_OK;
}
