/* The coordinates in which latent effects are sampled.
 *
 * With the likelihood replaced by its quadratic at one Laplace mode, the effects u given the
 * coefficients and hyperparameters x are normal, with precision P = Q(x) + H = L D L' and a linear
 * term r(x). The sampler moves z in
 *
 *     u = L'^-1 (D^-1 L^-1 r + D^-1/2 z),
 *
 * so z is near the standard normal whatever x is. That is the non-centred form where data are weak
 * and the centred one where they are strong, for any term. The change of variables is exact, so a
 * poor quadratic costs only speed.
 *
 * An uncertain dispersion changes what the rows say of the effects: an NB row's curvature and slope
 * are both in proportion to theta / (theta + mu). So H becomes S^1/2 H S^1/2 and r becomes S r, for
 * the diagonal S = 1 / (1 - k + k exp(-t)), where t is the change in log theta and each effect's k
 * is the slope of its log H at t = 0. A negative slope mirrors t.
 *
 * Where a factorisation at each step would cost too much, the mean of u, L and log D are instead
 * linear in x. Any such L and D serve, and a large model's hyperparameters do not move far. */
#pragma once

#include "linalg/ldl.h"
#include "method/laplace/laplace.h"

/* P's factor at one point, and what follows from it. */
typedef struct {
    double *factor, *inverse_d, *inverse_root;
    double *normals; /* a basis of L^-1 C' for the constraints C, orthonormal under D^-1 */
    double log_det;  /* of P, and of the covariance of C u */
} zi_whitener;

/* Immutable, so threads may share it. */
typedef struct {
    const zi_terms *terms;
    const zi_column_ops *ops;
    const struct zi_reparameterisation_ops *vector_ops;
    zi_ldl ldl;
    double *curvature; /* H, as a matrix of the ldl */
    int32_t **entries; /* of each term's Q in such a matrix */
    /* r = linear + coupling (x - origin), over the first `coupled` coordinates of x; or, if the
     * factor is linearised, the mean of u is. The coupling lies in blocks of ZI_BLOCK rows. */
    int64_t first_hyper, coupled;
    double *origin, *linear, *coupling;
    /* A linearised factor: log D and L at the origin, then their slope in each hyperparameter, each
     * `stride` long. Otherwise NULL. */
    double *expansion;
    int stride;
    /* The coordinate of x that scales H and r, with each effect's k; NULL for none. */
    int64_t dispersion;
    double *elasticity;
} zi_reparameterisation;

/* `laplace` was last evaluated at `x`. The factor is linearised if it takes more than
 * `most_updates` multiplications. */
zic_status zi_reparameterisation_init(zi_reparameterisation *reparameterisation, zi_pool *pool,
                                      zi_laplace *laplace, const double *x, int64_t most_updates,
                                      zic_error **error);

/* Then, unless the factor is linearised, lets H and r follow the coordinate `dispersion`. It moves
 * `laplace`. */
zic_status zi_reparameterisation_follow(zi_reparameterisation *reparameterisation, zi_pool *pool,
                                        zi_laplace *laplace, int64_t dispersion, zic_error **error);

/* matrix += sign Q. */
void zi_reparameterisation_add_precisions(const zi_reparameterisation *reparameterisation,
                                          const zi_precisions *precisions, double sign,
                                          double *matrix);

static inline double *
zi_reparameterisation_coupling(const zi_reparameterisation *reparameterisation, int64_t row,
                               int64_t column)
{
    return reparameterisation->coupling +
           (row / ZI_BLOCK * reparameterisation->coupled + column) * ZI_STRIDE + row % ZI_BLOCK;
}

/* One thread's. */
typedef struct {
    const zi_reparameterisation *reparameterisation;
    zi_whitener whitener;
    /* As in reverse-mode differentiation, a bar marks the log density's derivative in something. */
    double *shift, *mean, *z, *y, *u, *excess, *bar_u, *solved, *bar_z, *bar, *gathered, *square;
    double *scale_root, *scale_slope, *scaled_linear; /* S^1/2, d log S / dt and S r */
} zi_reparameterisation_work;

/* The caller checks the pool. */
void zi_reparameterisation_work_init(zi_reparameterisation_work *work, zi_pool *pool,
                                     const zi_reparameterisation *reparameterisation);

/* Fills u, where `precisions` are those at x. Returns what the log density of (x, z) has beyond
 * that of (x, u), which is NaN if P is not positive definite. */
double zi_reparameterisation_to_effects(zi_reparameterisation_work *work,
                                        const zi_precisions *precisions, const double *x,
                                        const double *z, double *u);

/* Follows that. From the derivatives in u of the log density of (x, u), it sets those in z, and
 * adds what is missing to those in x. The precisions need their slopes. */
void zi_reparameterisation_chain_rule(zi_reparameterisation_work *work,
                                      const zi_precisions *precisions, const double *u_gradient,
                                      double *x_gradient, double *z_gradient);

/* The part that is compiled for each instruction set. Each works on the padded vectors. */
typedef struct zi_reparameterisation_ops {
    /* x becomes exp(x). */
    void (*exponentiate)(int padded, double *x);
    /* Fills the inverses of D, and returns log det D. */
    double (*invert)(int padded, zi_whitener *whitener);
    /* w = D^-1 y + D^-1/2 z. */
    void (*mix)(int padded, const zi_whitener *whitener, const double *y, const double *z,
                double *w);
    /* From the derivative in w: adds those in z and D, and sets that in y. */
    void (*unmix)(int padded, const zi_whitener *whitener, const double *y, const double *z,
                  const double *bar_w, double *bar_z, double *bar_d, double *bar_y);
} zi_reparameterisation_ops;

ZI_ISA_DECLARE(zi_reparameterisation_ops, zi_reparameterisation_ops);
