/* The options and results that belong to ZIC_METHOD_INLA. Priors are in prior.h, and the criteria
 * in posterior.h. Where the approximation doubts itself it is checked by NUTS, and the fit's method
 * is ZIC_METHOD_NUTS if they differ. */
#ifndef ZICOUNT_INLA_H
#define ZICOUNT_INLA_H

#include <zicount/spec.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Where the hyperparameters are evaluated. A constant dispersion counts as one of them. */
enum {
    ZIC_INTEGRATION_AUTO = 0, /* the grid where it is cheap, and otherwise the composite design */
    ZIC_INTEGRATION_GRID = 1, /* a lattice that follows the posterior; up to 6 hyperparameters */
    ZIC_INTEGRATION_CCD = 2   /* a central composite design: a centre, and points on a sphere */
};

/* Chooses a ZIC_INTEGRATION value. Any but ZIC_INTEGRATION_AUTO also prevents the check by NUTS. */
zic_status zic_spec_set_integration(zic_spec *spec, int32_t integration, zic_error **error);

/* Further values for zic_fit_statistic. */
enum {
    ZIC_STATISTIC_LOG_MARGINAL = 24,      /* log p(y), with every parameter integrated out */
    ZIC_STATISTIC_INTEGRATION_POINTS = 25 /* the points at which hyperparameters were evaluated */
};

#ifdef __cplusplus
}
#endif

#endif
