/* Adaptive Gauss-Hermite quadrature, for terms that share one grouping factor. With h a group's
 * joint log density, m its mode and C C' = H^-1 there, the group's log-likelihood is
 *
 *     log det C + log sum_k w_k exp(h(m + C t_k) + |t_k|^2 / 2),
 *
 * over a product rule (t, w) for the standard normal. One node is the Laplace approximation, so
 * this is a stage of that engine, and its exact gradient follows m and C through the same adjoint.
 */
#pragma once

#include "method/laplace/laplace.h"

enum {
    ZI_MOST_NODES = 200,
    ZI_MOST_QUADRATURE_EFFECTS = 6,
    ZI_MOST_QUADRATURE_POINTS = 1 << 17
};

/* Makes later evaluations use `nodes` for each effect; 1 restores the Laplace approximation. The
 * terms must share their groups, within the limits above. */
zic_status zi_laplace_set_nodes(zi_laplace *laplace, int nodes, zic_error **error);
