/* CHOLMOD orders and analyses, and factorises where there are no supernodes. METIS is never asked
 * for an order: it exits when out of memory, installs signal handlers and draws from the host's
 * rand(). */
#include "linalg/factor.h"

#include "linalg/dense.h"
#include "linalg/lanes.h"
#include "linalg/supernodal.h"

#include <suitesparse/cholmod.h>

enum {
    MOST_COLUMNS = 16,
    /* So many columns are solved faster in lanes, unless the factor's own columns are long enough
     * on average for BLAS. */
    LEAST_LANES = 3,
    LONG_COLUMN = 200
};

/* A factor has filled in when it costs more operations than the first in all, and than the second
 * for each entry of the matrix. Iterating measured at least as fast from there on. */
static const double filled_operations = 1e8, filled_operations_per_entry = 8000;

/* Minimum degree takes more than linear time on a matrix that fills in. With more effects than this
 * it is tried only if the iterative order shows that the matrix need not. */
enum {
    MOST_ORDERED_EFFECTS = 10000
};

/* A pivot below this share of its diagonal entry has lost half its digits, and conditioning by
 * kriging would lose the rest. The matrix is then factorised with its anchors. */
static const double least_pivot_share = 1e-8;

struct zi_factor {
    zi_pool pool;
    const zi_pattern *pattern;
    zi_iterative *iterative; /* in place of CHOLMOD's factor and the panels */
    cholmod_common common;
    cholmod_factor *l;
    cholmod_sparse permuted;
    const int32_t *order;
    int32_t *rank, *place; /* of an effect in the order, and of an entry in `permuted` */
    zi_panels panels;
    zi_supernodal supernodal;
    double log_det, cost, operations, *work;
    double *inverse, *inverse_work;
    int32_t *inverse_place, *inverse_rows;
    /* With G G' = C A^-1 C' and V = A^-1 C' G'^-1, the covariance is A^-1 - V V'. */
    zi_constraints constraints;
    double *g, *v, log_det_cc;
    /* Removing the first `lifted` anchors adds W W' to that. Anchor k had added `added[k]` to A,
     * and its removal multiplies a root by I + growth[k] w_k e_k'. */
    int32_t lifted;
    double *w, *added, *growth;
};

static void release(void *object)
{
    zi_factor *self = object;
    cholmod_free_factor(&self->l, &self->common);
    cholmod_finish(&self->common);
    zi_pool_free(&self->pool);
}

static zic_status fail(const zi_factor *self, zic_error **error)
{
    if (self->common.status == CHOLMOD_TOO_LARGE)
        return ZI_FAIL(error, ZIC_ERROR_MEMORY,
                       "the Cholesky factor of %d latent effects is too large",
                       self->pattern->size);
    return ZI_OUT_OF_MEMORY(error);
}

static cholmod_sparse view(int32_t size, const int32_t *start, const int32_t *row, double *values,
                           int side)
{
    return (cholmod_sparse){.nrow = (size_t)size,
                            .ncol = (size_t)size,
                            .nzmax = (size_t)zi_max(start[size], 1),
                            .p = (void *)start,
                            .i = (void *)row,
                            .x = values,
                            .stype = side,
                            .itype = CHOLMOD_INT,
                            .xtype = values ? CHOLMOD_REAL : CHOLMOD_PATTERN,
                            .dtype = CHOLMOD_DOUBLE,
                            .sorted = values == NULL,
                            .packed = 1};
}

static zic_status analyse(zi_factor *self, const int32_t *order, zic_error **error)
{
    const zi_pattern *pattern = self->pattern;
    cholmod_common *common = &self->common;
    common->nmethods = order ? 2 : 1;
    common->method[0].ordering = CHOLMOD_AMD;
    common->method[1].ordering = CHOLMOD_GIVEN;
    common->quick_return_if_not_posdef = 1;
    common->grow2 = 0;
    cholmod_sparse a = view(pattern->size, pattern->start, pattern->row, NULL, -1);
    self->l = cholmod_analyze_p(&a, (int *)order, NULL, 0, common);
    /* CHOLMOD passes over an ordering that ran out of memory, which would change the rounding. */
    bool all_tried = common->method[0].lnz >= 0 && common->method[common->nmethods - 1].lnz >= 0;
    if (self->l == NULL || common->status < CHOLMOD_OK || !all_tried)
        return fail(self, error);
    self->order = self->l->Perm;
    /* Supernodal flops run in BLAS, while a solve waits on memory. */
    self->operations = common->fl;
    self->cost = 3 + common->fl / fmax(common->lnz, 1) / (self->l->is_super ? 64 : 4);
    return ZIC_OK;
}

static bool is_filled(const zi_factor *self)
{
    return self->operations > filled_operations &&
           self->operations > filled_operations_per_entry * zi_pattern_entries(self->pattern);
}

/* Sets the operations of a factorisation in this order, in nearly linear time. */
static zic_status count_operations(zi_factor *self, const int32_t *order, zic_error **error)
{
    const zi_pattern *pattern = self->pattern;
    cholmod_common *common = &self->common;
    common->nmethods = 1;
    common->method[0].ordering = CHOLMOD_GIVEN;
    common->supernodal = CHOLMOD_SIMPLICIAL;
    cholmod_sparse a = view(pattern->size, pattern->start, pattern->row, NULL, -1);
    cholmod_factor *l = cholmod_analyze_p(&a, (int *)order, NULL, 0, common);
    bool counted = l != NULL && common->status >= CHOLMOD_OK;
    zic_status status = counted ? ZIC_OK : fail(self, error);
    self->operations = common->fl;
    common->supernodal = CHOLMOD_AUTO;
    cholmod_free_factor(&l, common);
    return status;
}

/* Analyses the factor, or makes what stands in for it. */
static zic_status choose_method(zi_factor *self, const int32_t *order,
                                const int32_t *iterative_order, zic_error **error)
{
    if (iterative_order && self->pattern->size > MOST_ORDERED_EFFECTS)
        ZI_CHECK(count_operations(self, iterative_order, error));
    if (!is_filled(self))
        ZI_CHECK(analyse(self, order, error));
    if (iterative_order == NULL || !is_filled(self))
        return ZIC_OK;
    cholmod_free_factor(&self->l, &self->common);
    self->order = iterative_order;
    self->cost = 1;
    self->constraints.anchors = NULL;
    return zi_iterative_new(&self->pool, self->pattern, iterative_order, &self->iterative, error);
}

/* The supernodal code reads a lower triangle and the simplicial an upper, both already permuted. */
static zic_status permute(zi_factor *self, zic_error **error)
{
    const zi_pattern *a = self->pattern;
    int32_t n = a->size, entries = zi_pattern_entries(a);
    int32_t *start = ZI_NEW(&self->pool, int32_t, n + 2),
            *row = ZI_NEW_RAW(&self->pool, int32_t, entries);
    double *values = ZI_NEW(&self->pool, double, entries);
    self->rank = ZI_NEW_RAW(&self->pool, int32_t, n);
    self->place = ZI_NEW_RAW(&self->pool, int32_t, entries);
    ZI_CHECK(ZI_POOL_STATUS(&self->pool, error));
    for (int32_t k = 0; k < n; k++)
        self->rank[self->order[k]] = k;
    bool lower = self->l->is_super;
    for (int32_t j = 0; j < n; j++)
        for (int32_t e = a->start[j]; e < a->start[j + 1]; e++) {
            int32_t p = self->rank[j], q = self->rank[a->row[e]];
            self->place[e] = (p < q) == lower ? p : q;
            start[self->place[e] + 2]++;
        }
    for (int32_t j = 0; j < n; j++)
        start[j + 2] += start[j + 1];
    for (int32_t j = 0; j < n; j++)
        for (int32_t e = a->start[j]; e < a->start[j + 1]; e++) {
            int32_t column = self->place[e];
            self->place[e] = start[column + 1]++;
            row[self->place[e]] = self->rank[j] - column + self->rank[a->row[e]];
        }
    self->permuted = view(n, start, row, values, lower ? -1 : 1);
    return ZIC_OK;
}

/* y = C x. */
static void constrain(const zi_constraints *c, const double *x, double *y)
{
    for (int32_t k = 0; k < c->count; k++) {
        y[k] = 0;
        for (int32_t e = c->start[k]; e < c->start[k + 1]; e++)
            y[k] += c->value[e] * x[c->index[e]];
    }
}

static void set_v_to_constraints(zi_factor *self)
{
    const zi_constraints *c = &self->constraints;
    int64_t n = self->pattern->size;
    zi_fill(self->v, 0, n * c->count);
    for (int32_t k = 0; k < c->count; k++)
        for (int32_t e = c->start[k]; e < c->start[k + 1]; e++)
            self->v[k * n + c->index[e]] += c->value[e];
}

/* Sets G G' = C V, and returns its log determinant or NaN. */
static double factorise_constraints(zi_factor *self)
{
    int64_t n = self->pattern->size, count = self->constraints.count;
    for (int64_t k = 0; k < count; k++)
        constrain(&self->constraints, self->v + k * n, self->g + k * count);
    double log_det = zi_cholesky(count, self->g) ? 0 : NAN;
    for (int64_t k = 0; k < count; k++)
        log_det += 2 * log(self->g[k * count + k]);
    return log_det;
}

zic_status zi_factor_new(zi_pool *pool, const zi_pattern *pattern,
                         const zi_constraints *constraints, const int32_t *order,
                         zi_factor **factor, zic_error **error)
{
    return zi_factor_new_unless_filled(pool, pattern, constraints, order, NULL, factor, error);
}

zic_status zi_factor_new_unless_filled(zi_pool *pool, const zi_pattern *pattern,
                                       const zi_constraints *constraints, const int32_t *order,
                                       const int32_t *iterative_order, zi_factor **factor,
                                       zic_error **error)
{
    zi_factor *self = *factor = zi_pool_new_handle(sizeof *self);
    if (self == NULL)
        return ZI_OUT_OF_MEMORY(error);
    cholmod_start(&self->common);
    self->common.print = 0;
    zi_pool_defer(pool, release, self);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    self->pattern = pattern = zi_pool_copy(&self->pool, pattern, 1, sizeof *pattern);
    ZI_CHECK(ZI_POOL_STATUS(&self->pool, error));
    if (constraints)
        self->constraints = *constraints;
    ZI_CHECK(choose_method(self, order, iterative_order, error));
    int64_t n = pattern->size, count = self->constraints.count;
    int64_t columns = self->l && self->l->is_super ? 2 * MOST_COLUMNS : ZI_LANES;
    self->work = ZI_NEW_RAW(&self->pool, double, (n * columns));
    self->g = ZI_NEW(&self->pool, double, count *count);
    self->v = ZI_NEW_RAW(&self->pool, double, count *n);
    if (self->constraints.anchors) {
        self->w = ZI_NEW_RAW(&self->pool, double, count *n);
        self->added = ZI_NEW(&self->pool, double, count);
        self->growth = ZI_NEW(&self->pool, double, count);
    }
    ZI_CHECK(self->iterative ? ZI_POOL_STATUS(&self->pool, error) : permute(self, error));
    set_v_to_constraints(self);
    self->log_det_cc = factorise_constraints(self);
    if (isnan(self->log_det_cc))
        return ZI_FAIL(error, ZIC_ERROR_NUMERIC, "a latent term's constraints are not independent");
    return ZIC_OK;
}

/* A simplicial factor's columns are panels of width 1. Without room to grow, they are packed. */
static zic_status find_panels(zi_factor *self, zic_error **error)
{
    const cholmod_factor *l = self->l;
    int32_t n = self->pattern->size, *owner = ZI_NEW_RAW(&self->pool, int32_t, n + 1);
    ZI_CHECK(ZI_POOL_STATUS(&self->pool, error));
    for (int32_t j = 0; j <= n; j++)
        owner[j] = j;
    self->panels = l->is_super
                       ? (zi_panels){(int32_t)l->nsuper, n, l->super, l->pi, l->px, l->s, owner}
                       : (zi_panels){n, n, owner, l->p, l->p, l->i, owner};
    for (int32_t s = 0; l->is_super && s < self->panels.count; s++)
        for (int32_t j = self->panels.first[s]; j < self->panels.first[s + 1]; j++)
            owner[j] = s;
    if (l->is_super)
        zi_supernodal_init(&self->supernodal, &self->pool, &self->panels);
    return ZI_POOL_STATUS(&self->pool, error);
}

/* For up to ZI_LANES columns. */
static void solve_in_lanes(zi_factor *self, int64_t count, double *x)
{
    const zi_lane_ops *ops = ZI_ISA_SELECT(zi_lane_ops, zi_isa_best());
    int64_t n = self->pattern->size;
    for (int64_t i = 0; i < n; i++)
        for (int64_t k = 0; k < ZI_LANES; k++)
            self->work[(int64_t)self->rank[i] * ZI_LANES + k] = k < count ? x[k * n + i] : 0;
    ops->solve_panels(&self->panels, self->work);
    for (int64_t i = 0; i < n; i++)
        for (int64_t k = 0; k < count; k++)
            x[k * n + i] = self->work[(int64_t)self->rank[i] * ZI_LANES + k];
}

static void solve_freely(zi_factor *self, int64_t columns, double *x)
{
    if (self->iterative) {
        zi_iterative_solve(self->iterative, true, columns, x);
        return;
    }
    int64_t n = self->pattern->size, most = self->l->is_super ? MOST_COLUMNS : 1;
    bool in_lanes = self->operations < LONG_COLUMN * self->common.lnz;
    for (; in_lanes && columns >= LEAST_LANES; columns -= ZI_LANES, x += ZI_LANES * n)
        solve_in_lanes(self, zi_min(columns, ZI_LANES), x);
    for (int64_t first = 0; first < columns; first += most, x += most * n) {
        int64_t count = zi_min(most, columns - first);
        for (int64_t c = 0; c < count * n; c += n)
            for (int64_t k = 0; k < n; k++)
                self->work[c + k] = x[c + self->order[k]];
        if (count == 1 && in_lanes) {
            ZI_ISA_SELECT(zi_lane_ops, zi_isa_best())
                ->solve_one(&self->panels, self->work, self->work + n);
        } else {
            zi_panels_solve(&self->panels, 'N', count, self->work, self->work + most * n);
            zi_panels_solve(&self->panels, 'T', count, self->work, self->work + most * n);
        }
        for (int64_t c = 0; c < count * n; c += n)
            for (int64_t k = 0; k < n; k++)
                x[c + self->order[k]] = self->work[c + k];
    }
}

static void condition(zi_factor *self)
{
    int64_t n = self->pattern->size, count = self->constraints.count;
    set_v_to_constraints(self);
    solve_freely(self, count, self->v);
    self->log_det += factorise_constraints(self) - self->log_det_cc;
    for (int64_t k = 0; k < count; k++) {
        for (int64_t j = 0; j < k; j++)
            if (self->g[j * count + k] != 0)
                zi_axpy(n, -self->g[j * count + k], self->v + j * n, self->v + k * n);
        for (int64_t i = 0; i < n; i++)
            self->v[k * n + i] /= self->g[k * count + k];
    }
}

/* Takes the anchors out of A again, one by one. With the covariance S so far, the addition a at
 * effect j, and the share l = a S_jj, Sherman and Morrison's formula adds a / (1 - l) S_j S_j'. */
static void lift_anchors(zi_factor *self)
{
    int64_t n = self->pattern->size;
    for (int32_t k = 0; k < self->constraints.count; k++) {
        int32_t j = self->constraints.anchors[k].effect;
        double *w = self->w + k * n, added = self->added[k];
        zi_fill(w, 0, n);
        w[j] = 1;
        zi_factor_solve(self, 1, w);
        double rest = 1 - added * w[j], scale = sqrt(added / rest);
        for (int64_t i = 0; i < n; i++)
            w[i] *= scale;
        self->log_det += log(rest);
        self->growth[k] = sqrt(added) / (1 + sqrt(rest));
        self->lifted++;
    }
}

/* Factorises self->permuted, without the constraints. */
static zic_status factorise(zi_factor *self, bool *definite, zic_error **error)
{
    *definite = false;
    if (self->l->is_super) {
        if (self->panels.first == NULL)
            ZI_CHECK(find_panels(self, error));
        zi_pattern lower = {self->pattern->size, self->permuted.p, self->permuted.i};
        *definite =
            zi_supernodal_factorise(&self->supernodal, &self->panels, &lower, self->permuted.x);
        return ZIC_OK;
    }
    self->l->is_ll = 1;
    if (!cholmod_rowfac(&self->permuted, NULL, (double[2]){0}, 0, self->l->n, self->l,
                        &self->common) ||
        self->common.status < CHOLMOD_OK)
        return fail(self, error);
    if (self->l->minor < self->l->n)
        return ZIC_OK;
    if (self->panels.first == NULL)
        ZI_CHECK(find_panels(self, error));
    self->panels.values = self->l->x;
    *definite = true;
    return ZIC_OK;
}

static bool has_tiny_pivot(const zi_factor *self, const double *values)
{
    for (int32_t s = 0; s < self->panels.count; s++) {
        zi_panel p = zi_panel_at(&self->panels, s);
        for (int64_t j = 0; j < p.width; j++) {
            double root = self->panels.values[p.start + j * (p.height + 1)];
            if (root * root <
                least_pivot_share * values[self->pattern->start[self->order[p.first + j]]])
                return true;
        }
    }
    return false;
}

static void add_anchors(zi_factor *self)
{
    double *permuted = self->permuted.x;
    for (int32_t k = 0; k < self->constraints.count; k++) {
        const zi_anchor *anchor = &self->constraints.anchors[k];
        double *diagonal = &permuted[self->place[self->pattern->start[anchor->effect]]];
        double before = *diagonal;
        *diagonal += anchor->share * fabs(before);
        self->added[k] = *diagonal - before;
    }
}

zic_status zi_factor_update(zi_factor *factor, const double *values, bool *definite,
                            zic_error **error)
{
    if (factor->iterative) {
        factor->log_det = zi_iterative_update(factor->iterative, values) ? 0 : NAN;
        if (factor->log_det == 0)
            condition(factor);
        *definite = isfinite(factor->log_det);
        return ZIC_OK;
    }
    double *permuted = factor->permuted.x;
    int32_t entries = zi_pattern_entries(factor->pattern);
    for (int32_t e = 0; e < entries; e++)
        permuted[factor->place[e]] = values[e];
    factor->lifted = 0;
    ZI_CHECK(factorise(factor, definite, error));
    bool anchored = factor->constraints.anchors && (!*definite || has_tiny_pivot(factor, values));
    if (anchored) {
        add_anchors(factor);
        ZI_CHECK(factorise(factor, definite, error));
    }
    if (!*definite)
        return ZIC_OK;
    factor->log_det = zi_panels_log_det(&factor->panels);
    condition(factor);
    if (anchored)
        lift_anchors(factor);
    *definite = isfinite(factor->log_det);
    return ZIC_OK;
}

double zi_factor_log_det(const zi_factor *factor)
{
    return factor->log_det +
           (factor->iterative ? zi_iterative_log_det(factor->iterative, NULL) : 0);
}

zi_iterative *zi_factor_iterative(const zi_factor *factor)
{
    return factor->iterative;
}

const int32_t *zi_factor_order(const zi_factor *factor)
{
    return factor->order;
}

void zi_factor_log_pivots(const zi_factor *factor, double *pivots)
{
    if (factor->iterative) {
        zi_iterative_log_pivots(factor->iterative, pivots);
        return;
    }
    for (int32_t k = 0; k < factor->pattern->size; k++)
        pivots[factor->order[k]] =
            2 * log(factor->panels.values[zi_panels_find(&factor->panels, k, k)]);
}

double zi_factor_operations(const zi_factor *factor)
{
    return factor->operations;
}

double zi_factor_cost(const zi_factor *factor)
{
    return factor->cost;
}

/* x -= V G^-1 C x, which is conditioning by kriging. */
static void project(const zi_factor *self, double *x, double *work)
{
    int64_t n = self->pattern->size, count = self->constraints.count;
    constrain(&self->constraints, x, work);
    zi_triangular_solve('N', count, self->g, count, work);
    for (int64_t k = 0; k < count; k++)
        zi_axpy(n, -work[k], self->v + k * n, x);
}

static void project_transposed(const zi_factor *self, double *x, double *work)
{
    const zi_constraints *c = &self->constraints;
    int64_t n = self->pattern->size;
    for (int64_t k = 0; k < c->count; k++)
        work[k] = zi_dot(n, self->v + k * n, x);
    zi_triangular_solve('T', c->count, self->g, c->count, work);
    for (int32_t k = 0; k < c->count; k++)
        for (int32_t e = c->start[k]; e < c->start[k + 1]; e++)
            x[c->index[e]] -= c->value[e] * work[k];
}

static void solve_conditioned(zi_factor *factor, int64_t columns, double *x)
{
    /* Projecting on both sides keeps a nearly singular direction from swamping the rest. */
    int64_t n = factor->pattern->size;
    for (int64_t c = 0; c < columns; c++)
        project_transposed(factor, x + c * n, factor->work);
    solve_freely(factor, columns, x);
    for (int64_t c = 0; c < columns; c++)
        project(factor, x + c * n, factor->work);
}

/* x becomes (I + growth w e') x for each lifted anchor, or for op 'T' the transpose of that. */
static void apply_lifts(const zi_factor *self, char op, double *x)
{
    int64_t n = self->pattern->size;
    for (int32_t step = 0; step < self->lifted; step++) {
        int32_t k = op == 'N' ? step : self->lifted - 1 - step;
        double *anchored = &x[self->constraints.anchors[k].effect];
        if (op == 'N')
            zi_axpy(n, self->growth[k] * *anchored, self->w + k * n, x);
        else
            *anchored += self->growth[k] * zi_dot(n, self->w + k * n, x);
    }
}

void zi_factor_solve(zi_factor *factor, int64_t columns, double *x)
{
    int64_t n = factor->pattern->size;
    for (int64_t c = 0; c < columns; c++)
        apply_lifts(factor, 'T', x + c * n);
    solve_conditioned(factor, columns, x);
    for (int64_t c = 0; c < columns; c++)
        apply_lifts(factor, 'N', x + c * n);
}

void zi_factor_solve_for_step(zi_factor *factor, double *x)
{
    if (factor->iterative && factor->constraints.count == 0)
        zi_iterative_solve(factor->iterative, false, 1, x);
    else
        zi_factor_solve(factor, 1, x);
}

static void apply_free_root(const zi_factor *self, char op, double *x, double *work)
{
    int64_t n = self->pattern->size;
    if (self->iterative) {
        zi_iterative_apply_root(self->iterative, op, x);
    } else if (op == 'N') {
        zi_copy(work, x, n);
        zi_panels_solve(&self->panels, 'T', 1, work, work + n);
        for (int64_t k = 0; k < n; k++)
            x[self->order[k]] = work[k];
    } else {
        for (int64_t k = 0; k < n; k++)
            work[k] = x[self->order[k]];
        zi_panels_solve(&self->panels, 'N', 1, work, work + n);
        zi_copy(x, work, n);
    }
}

void zi_factor_apply_root(const zi_factor *factor, char op, double *x, double *work)
{
    if (op == 'N') {
        apply_free_root(factor, op, x, work);
        project(factor, x, work);
        apply_lifts(factor, op, x);
        return;
    }
    apply_lifts(factor, op, x);
    project_transposed(factor, x, work);
    apply_free_root(factor, op, x, work);
}

static zic_status prepare_inverse(zi_factor *self, zic_error **error)
{
    const zi_pattern *a = self->pattern;
    const zi_panels *panels = &self->panels;
    self->inverse_work = ZI_NEW_RAW(&self->pool, double, zi_panels_invert_work(panels));
    self->inverse_rows = ZI_NEW_RAW(&self->pool, int32_t, a->size);
    self->inverse_place = ZI_NEW_RAW(&self->pool, int32_t, zi_pattern_entries(a));
    double *inverse = ZI_NEW_RAW(&self->pool, double, panels->value_start[panels->count]);
    ZI_CHECK(ZI_POOL_STATUS(&self->pool, error));
    self->inverse = inverse;
    for (int32_t j = 0; j < a->size; j++)
        for (int32_t e = a->start[j]; e < a->start[j + 1]; e++) {
            int32_t p = self->rank[j], q = self->rank[a->row[e]];
            self->inverse_place[e] = zi_panels_find(panels, p > q ? p : q, p > q ? q : p);
        }
    return ZIC_OK;
}

/* values += sign v v', on the pattern. */
static void add_outer(const zi_pattern *a, double sign, const double *v, double *values)
{
    for (int32_t j = 0; j < a->size; j++)
        for (int32_t e = a->start[j]; v[j] != 0 && e < a->start[j + 1]; e++)
            values[e] += sign * v[j] * v[a->row[e]];
}

static zic_status invert_panels(zi_factor *self, double *covariance, zic_error **error)
{
    if (self->inverse == NULL)
        ZI_CHECK(prepare_inverse(self, error));
    zi_panels_invert(&self->panels, self->inverse, self->inverse_work, self->inverse_rows);
    int32_t entries = zi_pattern_entries(self->pattern);
    for (int32_t e = 0; e < entries; e++)
        covariance[e] = self->inverse[self->inverse_place[e]];
    return ZIC_OK;
}

static zic_status select_inverse(zi_factor *factor, bool precise, double *covariance,
                                 zic_error **error)
{
    const zi_pattern *a = factor->pattern;
    if (factor->iterative)
        zi_iterative_select_inverse(factor->iterative, precise, covariance);
    else
        ZI_CHECK(invert_panels(factor, covariance, error));
    for (int64_t k = 0; k < factor->constraints.count; k++)
        add_outer(a, -1, factor->v + k * a->size, covariance);
    for (int64_t k = 0; k < factor->lifted; k++)
        add_outer(a, 1, factor->w + k * a->size, covariance);
    return ZIC_OK;
}

zic_status zi_factor_select_inverse(zi_factor *factor, double *covariance, zic_error **error)
{
    return select_inverse(factor, true, covariance, error);
}

zic_status zi_factor_select_for_search(zi_factor *factor, double *covariance, zic_error **error)
{
    return select_inverse(factor, false, covariance, error);
}
