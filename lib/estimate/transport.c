/* With y = L^-1 r and w = D^-1 y + D^-1/2 z, the effects are u = L'^-1 w.
 *
 * Constraints C u = 0 are met by conditioning, which moves y along the normals N. The part of z
 * that this discards, a = N' D^-1/2 z, is given a standard normal density of its own. */
#include "estimate/transport.h"

#include "base/dense.h"

static double dot(const zi_transport *self, const double *x, const double *y)
{
    double sum = 0;
    self->ops->project(self->ldl.padded, 1, x, y, &sum, 1);
    return sum;
}

static void add(const zi_transport *self, double alpha, const double *x, double *y)
{
    self->ops->combine(self->ldl.padded, 1, x, &alpha, y);
}

static void multiply(const zi_transport *self, const double *x, const double *y, double *product)
{
    self->ops->weigh(self->ldl.padded, 1, x, y, product);
}

/* target += alpha N N' v, over the first `count` normals. */
static void add_along_normals(const zi_transport *self, const zi_whitener *whitener, int64_t count,
                              double alpha, const double *v, double *target)
{
    for (int64_t k = 0; k < count; k++) {
        const double *normal = whitener->normals + k * self->ldl.padded;
        add(self, alpha * dot(self, normal, v), normal, target);
    }
}

static void find_normals(const zi_transport *self, zi_whitener *whitener, double *work)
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

static void add_precisions(const zi_transport *self, const zi_precisions *precisions, double sign,
                           double *matrix)
{
    for (int64_t t = 0; t < self->terms->count; t++) {
        const int32_t *entries = self->entries[t];
        const double *values = precisions->q[t].values;
        for (int64_t e = 0, end = zi_pattern_entries(&self->terms->terms[t].pattern); e < end; e++)
            matrix[entries[e]] += sign * values[e];
    }
}

static void assemble(const zi_transport *self, const zi_precisions *precisions, double *matrix)
{
    zi_copy(matrix, self->curvature, self->ldl.entries);
    add_precisions(self, precisions, 1, matrix);
}

/* Fills in what follows from the factor. */
static void complete(const zi_transport *self, zi_whitener *whitener, double *work)
{
    whitener->log_det = self->vector_ops->invert(self->ldl.padded, whitener);
    find_normals(self, whitener, work);
}

static zi_whitener new_whitener(const zi_transport *self, zi_pool *pool)
{
    int64_t n = self->ldl.padded;
    return (zi_whitener){ZI_NEW(pool, double, self->ldl.entries), ZI_NEW(pool, double, n),
                         ZI_NEW(pool, double, n),
                         ZI_NEW(pool, double, self->terms->constraints.count *n)};
}

static zic_status take_curvature(zi_transport *self, zi_pool *pool, const zi_laplace *laplace,
                                 zic_error **error)
{
    const zi_terms *terms = self->terms;
    int32_t count = zi_pattern_entries(&laplace->pattern), *entries = ZI_NEW(pool, int32_t, count);
    self->curvature = ZI_NEW(pool, double, self->ldl.entries);
    self->entries = ZI_NEW(pool, int32_t *, terms->count);
    for (int64_t t = 0; self->entries && t < terms->count; t++)
        self->entries[t] = ZI_NEW(pool, int32_t, zi_pattern_entries(&terms->terms[t].pattern));
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t t = 0; t < terms->count; t++)
        zi_ldl_locate(&self->ldl, &terms->terms[t].pattern, terms->first_effect[t],
                      self->entries[t]);
    zi_ldl_locate(&self->ldl, &laplace->pattern, 0, entries);
    zi_fill(self->curvature, 1, self->ldl.padded);
    for (int32_t e = 0; e < count; e++)
        self->curvature[entries[e]] = laplace->hessian[e];
    add_precisions(self, &laplace->precisions, -1, self->curvature);
    return ZIC_OK;
}

static double *coupling_at(const zi_transport *self, int64_t row, int64_t column)
{
    return self->coupling + (row / ZI_BLOCK * self->coupled + column) * ZI_STRIDE + row % ZI_BLOCK;
}

/* At the mode r = P u, and its derivatives are P du / dx. */
static zic_status take_linear_term(zi_transport *self, zi_pool *pool, zi_laplace *laplace,
                                   double *work, zic_error **error)
{
    int64_t n = self->ldl.size, blocks = (n + ZI_BLOCK - 1) / ZI_BLOCK;
    const double *sensitivity;
    self->linear = ZI_NEW(pool, double, self->ldl.padded);
    self->coupling = ZI_NEW(pool, double, blocks * self->coupled * ZI_STRIDE);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    ZI_CHECK(zi_laplace_sensitivity(laplace, &sensitivity, error));
    for (int64_t k = -1; k < self->coupled; k++) {
        zi_fill(work, 0, n);
        zi_sparse_multiply(&laplace->pattern, laplace->hessian, 1,
                           k < 0 ? laplace->mode : sensitivity + k * n, work);
        for (int64_t i = 0; i < n; i++)
            *(k < 0 ? &self->linear[self->ldl.place[i]]
                    : coupling_at(self, self->ldl.place[i], k)) = work[i];
    }
    return ZIC_OK;
}

zic_status zi_transport_init(zi_transport *transport, zi_pool *pool, zi_laplace *laplace,
                             const double *x, int64_t most_updates, zic_error **error)
{
    const zi_model *model = laplace->latent->model;
    zi_transport *self = transport;
    *self = (zi_transport){.terms = laplace->latent->terms,
                           .ops = model->ops,
                           .vector_ops = ZI_ISA_SELECT(zi_transport_ops, model->kernel.isa),
                           .first_hyper = model->basis.size,
                           .origin = zi_pool_copy(pool, x, laplace->size, sizeof *x)};
    ZI_CHECK(zi_ldl_init(&self->ldl, pool, &laplace->pattern, zi_factor_order(laplace->factor),
                         most_updates, error));
    self->coupled = self->ldl.targets ? self->first_hyper : laplace->size;
    double *work = ZI_NEW(pool, double, self->ldl.padded);
    ZI_CHECK(take_curvature(self, pool, laplace, error));
    ZI_CHECK(take_linear_term(self, pool, laplace, work, error));
    if (self->ldl.targets)
        return ZIC_OK;
    zi_whitener whitener = new_whitener(self, pool);
    self->frozen = zi_pool_copy(pool, &whitener, 1, sizeof whitener);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    assemble(self, &laplace->precisions, whitener.factor);
    ZI_CHECK(zi_ldl_factorise_once(&self->ldl, whitener.factor, laplace->team, error));
    complete(self, self->frozen, work);
    return ZIC_OK;
}

void zi_transport_work_init(zi_transport_work *work, zi_pool *pool, const zi_transport *transport)
{
    int64_t n = transport->ldl.padded;
    *work = (zi_transport_work){
        .transport = transport,
        .whitener = transport->frozen ? *transport->frozen : new_whitener(transport, pool),
        .shift = ZI_NEW(pool, double, transport->coupled),
        .z = ZI_NEW(pool, double, n),
        .y = ZI_NEW(pool, double, n),
        .u = ZI_NEW(pool, double, n),
        .excess = ZI_NEW(pool, double, n),
        .pulled = ZI_NEW(pool, double, n),
        .solved = ZI_NEW(pool, double, n),
        .bar_z = ZI_NEW(pool, double, n),
        .bar = ZI_NEW(pool, double, transport->frozen ? n : transport->ldl.entries)};
}

static int block_rows(const zi_transport *self, int64_t first)
{
    return (int)zi_min(ZI_BLOCK, self->ldl.padded - first);
}

/* Conditions w, which is in work->u. Leaves N a in work->excess, and returns a's log density. */
static double condition(zi_transport_work *work)
{
    const zi_transport *self = work->transport;
    const zi_whitener *whitener = &work->whitener;
    int64_t count = self->terms->constraints.count;
    add_along_normals(self, whitener, count, -1, work->u, work->y);
    self->vector_ops->mix(self->ldl.padded, whitener, work->y, work->z, work->u);
    multiply(self, work->z, whitener->inverse_root, work->solved);
    zi_fill(work->excess, 0, self->ldl.padded);
    add_along_normals(self, whitener, count, 1, work->solved, work->excess);
    return -dot(self, work->excess, work->solved) / 2;
}

double zi_transport_push(zi_transport_work *work, const zi_precisions *precisions, const double *x,
                         const double *z, double *u)
{
    const zi_transport *self = work->transport;
    const zi_ldl *ldl = &self->ldl;
    for (int64_t k = 0; k < self->coupled; k++)
        work->shift[k] = x[k] - self->origin[k];
    zi_copy(work->z, z, ldl->size);
    zi_copy(work->y, self->linear, ldl->padded);
    for (int64_t first = 0; first < ldl->padded; first += ZI_BLOCK)
        self->ops->combine(block_rows(self, first), self->coupled, coupling_at(self, first, 0),
                           work->shift, work->y + first);
    if (self->frozen) {
        zi_ldl_forward(ldl, work->whitener.factor, work->y);
    } else {
        assemble(self, precisions, work->whitener.factor);
        zi_ldl_factorise(ldl, work->whitener.factor, work->y);
        complete(self, &work->whitener, work->solved);
    }
    self->vector_ops->mix(ldl->padded, &work->whitener, work->y, work->z, work->u);
    double log_density = self->terms->constraints.count > 0 ? condition(work) : 0;
    zi_ldl_backward(ldl, work->whitener.factor, work->u);
    for (int64_t i = 0; i < ldl->size; i++)
        u[i] = work->u[ldl->place[i]];
    return log_density - work->whitener.log_det / 2;
}

/* Adds the derivatives in L and D of -v' (D^-1 v / 2 - D^-1/2 z) times `sign`, where v is L^-1 of
 * a constant. `z` may be NULL for 0. */
static void add_quadratic(zi_transport_work *work, double sign, const double *v, const double *z)
{
    const zi_ldl *ldl = &work->transport->ldl;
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
static void uncondition(zi_transport_work *work)
{
    const zi_transport *self = work->transport;
    const zi_whitener *whitener = &work->whitener;
    int64_t count = self->terms->constraints.count;
    multiply(self, work->pulled, whitener->inverse_d, work->solved);
    add_along_normals(self, whitener, count, -1, work->solved, work->pulled);
    multiply(self, work->excess, whitener->inverse_root, work->solved);
    add(self, -1, work->solved, work->bar_z);
    if (self->frozen)
        return;
    add_quadratic(work, -1, work->excess, work->z);
    for (int64_t k = 0; k < count; k++)
        add_quadratic(work, 1, whitener->normals + k * self->ldl.padded, NULL);
}

static void pull_factor(zi_transport_work *work, const zi_precisions *precisions,
                        double *hyper_gradient)
{
    const zi_transport *self = work->transport;
    add(self, -0.5, work->whitener.inverse_d, work->bar);
    zi_ldl_reverse(&self->ldl, work->whitener.factor, work->whitener.inverse_d,
                   (zi_ldl_solves){work->u, work->y, work->pulled, work->solved}, work->bar);
    for (int64_t t = 0; t < self->terms->count; t++) {
        const zi_term *term = &self->terms->terms[t];
        const int32_t *entries = self->entries[t];
        int64_t count = zi_pattern_entries(&term->pattern);
        for (int64_t k = 0; k < term->hyper_count; k++) {
            const double *slopes = precisions->q[t].slopes + k * count;
            double sum = 0;
            for (int64_t e = 0; e < count; e++)
                sum += slopes[e] * work->bar[entries[e]];
            *hyper_gradient++ += sum;
        }
    }
}

void zi_transport_pull(zi_transport_work *work, const zi_precisions *precisions,
                       const double *u_gradient, double *x_gradient, double *z_gradient)
{
    const zi_transport *self = work->transport;
    const zi_ldl *ldl = &self->ldl;
    for (int64_t i = 0; i < ldl->size; i++)
        work->pulled[ldl->place[i]] = u_gradient[i];
    zi_fill(work->pulled + ldl->size, 0, ldl->padded - ldl->size);
    zi_ldl_forward(ldl, work->whitener.factor, work->pulled);
    zi_fill(work->bar_z, 0, ldl->padded);
    zi_fill(work->bar, 0, self->frozen ? ldl->padded : ldl->entries);
    if (self->terms->constraints.count > 0)
        uncondition(work);
    self->vector_ops->unmix(ldl->padded, &work->whitener, work->y, work->z, work->pulled,
                            work->bar_z, work->bar, work->solved);
    zi_copy(z_gradient, work->bar_z, ldl->size);
    if (self->frozen)
        zi_ldl_backward(ldl, work->whitener.factor, work->solved);
    else
        pull_factor(work, precisions, x_gradient + self->first_hyper);
    for (int64_t first = 0; first < ldl->padded; first += ZI_BLOCK)
        self->ops->project(block_rows(self, first), self->coupled, coupling_at(self, first, 0),
                           work->solved + first, x_gradient, 1);
}
