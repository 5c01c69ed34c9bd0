/* With y = L^-1 r and w = D^-1 y + D^-1/2 z, the effects are u = L'^-1 w.
 *
 * Constraints C u = 0 are met by conditioning, which moves y along the normals N. The part of z
 * that this discards, a = N' D^-1/2 z, is given a standard normal density of its own. */
#include "method/nuts/reparameterisation.h"

#include "linalg/dense.h"

static double dot(const zi_reparameterisation *self, const double *x, const double *y)
{
    double sum = 0;
    self->ops->project(self->ldl.padded, 1, x, y, &sum, 1);
    return sum;
}

static void add(const zi_reparameterisation *self, double alpha, const double *x, double *y)
{
    self->ops->combine(self->ldl.padded, 1, x, &alpha, y);
}

static void multiply(const zi_reparameterisation *self, const double *x, const double *y,
                     double *product)
{
    self->ops->weigh(self->ldl.padded, 1, x, y, product);
}

/* target += alpha N N' v, over the first `count` normals. */
static void add_along_normals(const zi_reparameterisation *self, const zi_whitener *whitener,
                              int64_t count, double alpha, const double *v, double *target)
{
    for (int64_t k = 0; k < count; k++) {
        const double *normal = whitener->normals + k * self->ldl.padded;
        add(self, alpha * dot(self, normal, v), normal, target);
    }
}

static void find_normals(const zi_reparameterisation *self, zi_whitener *whitener, double *work)
{
    const zi_constraints *c = &self->terms->constraints;
    for (int64_t k = 0; k < c->count; k++) {
        double *normal = whitener->normals + k * self->ldl.padded;
        zi_fill(normal, 0, self->ldl.padded);
        for (int32_t e = c->start[k]; e < c->start[k + 1]; e++)
            normal[self->ldl.place[c->index[e]]] += c->value[e];
        zi_ldl_forward(&self->ldl, whitener->factor, normal);
        /* Twice, as an intrinsic term without data makes them nearly parallel. */
        for (int round = 0; round < 2; round++) {
            multiply(self, normal, whitener->inverse_d, work);
            add_along_normals(self, whitener, k, -1, work, normal);
        }
        multiply(self, normal, whitener->inverse_d, work);
        double variance = dot(self, normal, work);
        self->ops->rescale(self->ldl.padded, normal, 0, 1 / sqrt(variance), normal);
        whitener->log_det += log(variance);
    }
}

void zi_reparameterisation_work_init(zi_reparameterisation_work *work, zi_pool *pool,
                                     const zi_reparameterisation *reparameterisation)
{
    int64_t n = reparameterisation->ldl.padded;
    *work = (zi_reparameterisation_work){
        .reparameterisation = reparameterisation,
        .whitener = {ZI_NEW(pool, double, reparameterisation->stride), ZI_NEW(pool, double, n),
                     ZI_NEW(pool, double, n),
                     ZI_NEW(pool, double, (reparameterisation->terms->constraints.count * n))},
        .gathered =
            ZI_NEW(pool, double, reparameterisation->expansion ? 0 : reparameterisation->stride),
        .square = ZI_NEW(pool, double, zi_ldl_square_size(&reparameterisation->ldl)),
        .mean = ZI_NEW(pool, double, n),
        .shift = ZI_NEW(pool, double, reparameterisation->coupled),
        .z = ZI_NEW(pool, double, n),
        .y = ZI_NEW(pool, double, n),
        .u = ZI_NEW(pool, double, n),
        .excess = ZI_NEW(pool, double, n),
        .bar_u = ZI_NEW(pool, double, n),
        .solved = ZI_NEW(pool, double, n),
        .bar_z = ZI_NEW(pool, double, n),
        .scale_root = ZI_NEW(pool, double, n),
        .scale_slope = ZI_NEW(pool, double, n),
        .scaled_linear = ZI_NEW(pool, double, n),
        .bar = ZI_NEW(pool, double, reparameterisation->stride)};
}

static int block_rows(const zi_reparameterisation *self, int64_t first)
{
    return (int)zi_min(ZI_BLOCK, self->ldl.padded - first);
}

/* Conditions w, which is in work->u. Leaves N a in work->excess, and returns a's log density. */
static double condition(zi_reparameterisation_work *work)
{
    const zi_reparameterisation *self = work->reparameterisation;
    const zi_whitener *whitener = &work->whitener;
    int64_t count = self->terms->constraints.count;
    add_along_normals(self, whitener, count, -1, work->u, work->y);
    self->vector_ops->mix(self->ldl.padded, whitener, work->y, work->z, work->u);
    multiply(self, work->z, whitener->inverse_root, work->solved);
    zi_fill(work->excess, 0, self->ldl.padded);
    add_along_normals(self, whitener, count, 1, work->solved, work->excess);
    return -dot(self, work->excess, work->solved) / 2;
}

/* Scales H, which is in `matrix`, and r, which is in y. */
static void follow_dispersion(zi_reparameterisation_work *work, double *matrix)
{
    const zi_reparameterisation *self = work->reparameterisation;
    const zi_ldl *ldl = &self->ldl;
    double growth = exp(work->shift[self->dispersion]);
    for (int32_t j = 0; j < ldl->size; j++) {
        double k = self->elasticity[j], term = k > 0 ? k / growth : k * growth;
        double scale = 1 / (1 - fabs(k) + fabs(term));
        work->scale_root[j] = sqrt(scale);
        work->scale_slope[j] = term * scale;
        work->scaled_linear[j] = work->y[j] *= scale;
        matrix[j] *= scale;
    }
    for (int32_t j = 0; j < ldl->size; j++)
        for (int32_t e = ldl->start[j]; e < ldl->start[j + 1]; e++)
            matrix[e] *= work->scale_root[j] * work->scale_root[ldl->row[e]];
}

/* From the derivatives in P's entries and in S r, returns that in t and leaves that in r. */
static double chain_through_scale(zi_reparameterisation_work *work)
{
    const zi_reparameterisation *self = work->reparameterisation;
    const zi_ldl *ldl = &self->ldl;
    const double *root = work->scale_root, *slope = work->scale_slope;
    double sum = 0;
    for (int32_t j = 0; j < ldl->size; j++) {
        double scale = root[j] * root[j];
        sum += slope[j] * (work->bar[j] * self->curvature[j] * scale +
                           work->solved[j] * work->scaled_linear[j]);
        work->solved[j] *= scale;
        for (int32_t e = ldl->start[j]; e < ldl->start[j + 1]; e++)
            sum += work->bar[e] * self->curvature[e] * root[j] * root[ldl->row[e]] *
                   (slope[j] + slope[ldl->row[e]]) / 2;
    }
    return sum;
}

/* Sets the factor and y, and the part of the mean that y leaves out. */
static void factorise(zi_reparameterisation_work *work, const zi_precisions *precisions)
{
    const zi_reparameterisation *self = work->reparameterisation;
    const zi_ldl *ldl = &self->ldl;
    double *factor = work->whitener.factor, *linear = self->expansion ? work->mean : work->y;
    zi_copy(linear, self->linear, ldl->padded);
    for (int64_t first = 0; first < ldl->padded; first += ZI_BLOCK)
        self->ops->combine(block_rows(self, first), self->coupled,
                           zi_reparameterisation_coupling(self, first, 0), work->shift,
                           linear + first);
    if (self->expansion == NULL) {
        zi_copy(factor, self->curvature, ldl->entries);
        if (self->elasticity)
            follow_dispersion(work, factor);
        zi_reparameterisation_add_precisions(self, precisions, 1, factor);
        zi_ldl_factorise(ldl, factor, work->y, work->square);
        return;
    }
    zi_fill(work->y, 0, ldl->padded);
    zi_copy(factor, self->expansion, self->stride);
    for (int64_t k = 0; k < self->terms->hyper_count; k++)
        self->ops->combine(self->stride, 1, self->expansion + (k + 1) * self->stride,
                           work->shift + self->first_hyper + k, factor);
    self->vector_ops->exponentiate(ldl->padded, factor);
}

double zi_reparameterisation_to_effects(zi_reparameterisation_work *work,
                                        const zi_precisions *precisions, const double *x,
                                        const double *z, double *u)
{
    const zi_reparameterisation *self = work->reparameterisation;
    const zi_ldl *ldl = &self->ldl;
    for (int64_t k = 0; k < self->coupled; k++)
        work->shift[k] = x[k] - self->origin[k];
    zi_copy(work->z, z, ldl->size);
    factorise(work, precisions);
    work->whitener.log_det = self->vector_ops->invert(ldl->padded, &work->whitener);
    find_normals(self, &work->whitener, work->solved);
    self->vector_ops->mix(ldl->padded, &work->whitener, work->y, work->z, work->u);
    double log_density = self->terms->constraints.count > 0 ? condition(work) : 0;
    zi_ldl_backward(ldl, work->whitener.factor, work->u);
    for (int64_t i = 0; i < ldl->size; i++)
        u[i] = work->u[ldl->place[i]] + work->mean[ldl->place[i]];
    return log_density - work->whitener.log_det / 2;
}

/* Adds the derivatives in L and D of -v' (D^-1 v / 2 - D^-1/2 z) times `sign`, where v is L^-1 of
 * a constant. `z` may be NULL for 0. */
static void add_quadratic(zi_reparameterisation_work *work, double sign, const double *v,
                          const double *z)
{
    const zi_ldl *ldl = &work->reparameterisation->ldl;
    const zi_whitener *whitener = &work->whitener;
    for (int64_t j = 0; j < ldl->size; j++) {
        double scaled = v[j] * whitener->inverse_d[j];
        work->solved[j] = sign * ((z ? z[j] * whitener->inverse_root[j] : 0) - scaled);
        work->bar[j] -= scaled * work->solved[j] / 2;
    }
    zi_ldl_backward(ldl, whitener->factor, work->solved);
    zi_ldl_subtract_outer(ldl, work->solved, v, work->bar);
}

/* The multipliers of the constraints are implicit, so the derivative in w is projected as w was. */
static void uncondition(zi_reparameterisation_work *work)
{
    const zi_reparameterisation *self = work->reparameterisation;
    const zi_whitener *whitener = &work->whitener;
    int64_t count = self->terms->constraints.count;
    multiply(self, work->bar_u, whitener->inverse_d, work->solved);
    add_along_normals(self, whitener, count, -1, work->solved, work->bar_u);
    multiply(self, work->excess, whitener->inverse_root, work->solved);
    add(self, -1, work->solved, work->bar_z);
    add_quadratic(work, -1, work->excess, work->z);
    for (int64_t k = 0; k < count; k++)
        add_quadratic(work, 1, whitener->normals + k * self->ldl.padded, NULL);
}

static void chain_through_factor(zi_reparameterisation_work *work, const zi_precisions *precisions,
                                 double *hyper_gradient)
{
    const zi_reparameterisation *self = work->reparameterisation;
    zi_ldl_reverse(&self->ldl, work->whitener.factor, work->whitener.inverse_d,
                   (zi_ldl_solves){work->u, work->y, work->bar_u, work->solved}, work->bar,
                   work->square);
    for (int64_t t = 0; t < self->terms->count; t++) {
        const zi_term *term = &self->terms->terms[t];
        const int32_t *entries = self->entries[t];
        int64_t count = zi_pattern_entries(&term->pattern);
        for (int64_t e = 0; e < count; e++)
            work->gathered[e] = work->bar[entries[e]];
        for (int64_t k = 0; k < term->hyper_count; k++) {
            *hyper_gradient++ += zi_dot(count, precisions->q[t].slopes + k * count, work->gathered);
        }
    }
}

static void chain_through_expansion(zi_reparameterisation_work *work, double *hyper_gradient)
{
    const zi_reparameterisation *self = work->reparameterisation;
    zi_ldl_subtract_outer(&self->ldl, work->u, work->bar_u, work->bar);
    /* Otherwise y is 0. */
    if (self->terms->constraints.count > 0) {
        zi_ldl_backward(&self->ldl, work->whitener.factor, work->solved);
        zi_ldl_subtract_outer(&self->ldl, work->solved, work->y, work->bar);
    }
    multiply(self, work->bar, work->whitener.factor, work->bar);
    for (int64_t k = 0; k < self->terms->hyper_count; k++)
        self->ops->project(self->stride, 1, self->expansion + (k + 1) * self->stride, work->bar,
                           hyper_gradient + k, 1);
}

static void chain_through_coupling(const zi_reparameterisation *self, const double *bar_linear,
                                   double *x_gradient)
{
    for (int64_t first = 0; first < self->ldl.padded; first += ZI_BLOCK)
        self->ops->project(block_rows(self, first), self->coupled,
                           zi_reparameterisation_coupling(self, first, 0), bar_linear + first,
                           x_gradient, 1);
}

void zi_reparameterisation_chain_rule(zi_reparameterisation_work *work,
                                      const zi_precisions *precisions, const double *u_gradient,
                                      double *x_gradient, double *z_gradient)
{
    const zi_reparameterisation *self = work->reparameterisation;
    const zi_ldl *ldl = &self->ldl;
    for (int64_t i = 0; i < ldl->size; i++)
        work->bar_u[ldl->place[i]] = u_gradient[i];
    zi_fill(work->bar_u + ldl->size, 0, ldl->padded - ldl->size);
    if (self->expansion)
        chain_through_coupling(self, work->bar_u, x_gradient);
    zi_ldl_forward(ldl, work->whitener.factor, work->bar_u);
    zi_fill(work->bar_z, 0, ldl->padded);
    zi_fill(work->bar, 0, ldl->entries);
    if (self->terms->constraints.count > 0)
        uncondition(work);
    self->vector_ops->unmix(ldl->padded, &work->whitener, work->y, work->z, work->bar_u,
                            work->bar_z, work->bar, work->solved);
    zi_copy(z_gradient, work->bar_z, ldl->size);
    add(self, -0.5, work->whitener.inverse_d, work->bar);
    if (self->expansion) {
        chain_through_expansion(work, x_gradient + self->first_hyper);
    } else {
        chain_through_factor(work, precisions, x_gradient + self->first_hyper);
        if (self->elasticity)
            x_gradient[self->dispersion] += chain_through_scale(work);
        chain_through_coupling(self, work->solved, x_gradient);
    }
}
