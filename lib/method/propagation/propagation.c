/* All sites are updated at once from one factorisation, and Anderson's mixing of the last few
 * sweeps speeds their convergence. */
#include "method/propagation/propagation.h"

#include "linalg/dense.h"
#include "method/propagation/cells.h"
#include "method/quadrature/sums.h"

enum {
    D = ZI_DESIGN_PARTS,
    MOST_SWEEPS = 100,
    MEMORY = 3 /* the earlier sweeps that are mixed */
};

/* The sweeps end once the cells' mismatches sum to less. The gradient is then exact to its root, in
 * standard errors, which differences of the gradient need. */
static const double last_mismatch = 1e-8;

/* A sweep has failed if it multiplies the mismatch by more than the first. The step is then halved,
 * down to the second share of the proposed one. */
static const double most_mismatch_growth = 4, least_damping = 1.0 / 64;

/* Added to each variance, so that its root can be inverted where an SD is 0. */
static const double least_variance = 1e-8;

/* One update shrinks a variance at most to this share, as nodes cannot resolve a narrower peak. */
static const double least_variance_ratio = 0.1;

/* Nodes must lie about a unit apart in a predictor to follow its link function, so they number the
 * first and, for each unit of its largest SD, the second. A rule has at most the third of points.
 */
static const double base_nodes = 3, nodes_per_sd = 6, most_points = 3000;

/* What inexact quadrature can add to a rise of the value, for each root of a row. */
static const double value_error_per_root_row = 2e-4;

/* The Laplace approximation serves while zi_laplace_is_biased's bound is below this many standard
 * errors. The real bias is about half of that bound. */
static const double most_bias_bound = 0.3;

/* A cell's site is linear' e - e' precision e / 2, where e is what the effects add to its
 * predictors. The arrays hold `length` numbers, laid out as in cells.h. */
typedef struct zi_propagation {
    zi_laplace *laplace;
    int dimension;
    zi_site_cells cells;
    zi_quadrature quadrature;
    zi_z_column predictors[D]; /* the quadrature's columns: one unit of each entering predictor */
    int64_t length;
    double *sites, *change;
    double *moments;  /* the mean and covariance of e */
    double *mismatch; /* by cell: twice the divergence between its two distributions */
    double *local;    /* slopes at the mean, and curvatures */
    /* Where the sites last converged: the effects, and the sites less the rows' own parabolas. */
    bool has_settled;
    double *settled_mean, *correction;
    /* The sites of the last sweep and their change, then the differences between earlier sweeps. */
    double *last_sites, *last_change, *site_steps[MEMORY], *change_steps[MEMORY];
} propagation;

/* Turns each site's linear term into its slope at the mean for `sign` -1, and back for 1. */
static void recentre(const propagation *self, const double *from, double sign, double *to)
{
    zi_copy(to, from, self->length);
    for (int64_t at = 0; at < self->length; at += self->cells.width)
        for (int j = 0; j < self->dimension; j++)
            for (int i = 0; i < self->dimension; i++)
                to[at + zi_site_slope(j)] +=
                    sign * from[at + zi_site_pair(i, j)] * self->moments[at + zi_site_slope(i)];
}

/* A cell's site holds that of all its copies, and the quadrature integrates one of them. */
static double copies_of(const propagation *self, int32_t cell)
{
    return zi_latent_copies(self->laplace->latent, self->cells.slot[cell]);
}

/* With e = mean + L t, the weight of the quadrature is the standard normal over the site. */
static void enter_cell(void *owner, int32_t cell, zi_quadrature_group *group)
{
    const propagation *self = owner;
    int d = self->dimension;
    const double *moments = self->moments + (int64_t)cell * self->cells.width;
    const double *site = self->local + (int64_t)cell * self->cells.width;
    double(*l)[ZI_EFFECTS] = group->root, share = 1 / copies_of(self, cell);
    for (int i = 0; i < d; i++)
        for (int j = 0; j <= i; j++) {
            double left = moments[zi_site_pair(i, j)];
            for (int k = 0; k < j; k++)
                left -= l[i][k] * l[j][k];
            l[i][j] = i == j ? sqrt((left > 0 ? left : 0) + least_variance) : left / l[j][j];
        }
    for (int i = 0; i < d; i++) {
        group->prior_slope[i] = 0;
        for (int a = i; a < d; a++)
            group->prior_slope[i] += share * l[a][i] * site[zi_site_slope(a)];
        for (int j = 0; j <= i; j++) {
            group->prior[i][j] = i == j;
            for (int a = i; a < d; a++)
                for (int b = j; b < d; b++)
                    group->prior[i][j] -= share * l[a][i] * site[zi_site_pair(a, b)] * l[b][j];
        }
    }
}

/* Inverts a covariance in t, by Gauss and Jordan. */
static void invert(int d, double c[D][D])
{
    for (int a = 0; a < d; a++) {
        double pivot = c[a][a] > least_variance_ratio ? c[a][a] : least_variance_ratio;
        c[a][a] = 1;
        for (int k = 0; k < d; k++)
            c[a][k] /= pivot;
        for (int b = 0; b < d; b++) {
            double multiple = b == a ? 0 : c[b][a];
            c[b][a] -= multiple;
            for (int k = 0; k < d; k++)
                c[b][k] -= multiple * c[a][k];
        }
    }
}

/* x becomes L'^-1 x. */
static void solve_transposed(int d, const zi_quadrature_group *group, double *x)
{
    for (int a = d; a-- > 0;) {
        for (int b = a + 1; b < d; b++)
            x[a] -= group->root[b][a] * x[b];
        x[a] /= group->root[a][a];
    }
}

/* With the true likelihood in the site's place, t has the mean m and the covariance C. Matching
 * them changes the site's slope by L'^-1 C^-1 m, and its precision by L'^-1 (C^-1 - I) L^-1. */
static void leave_cell(void *owner, int32_t cell, const zi_quadrature_group *group)
{
    const propagation *self = owner;
    int d = self->dimension;
    int64_t at = (int64_t)cell * self->cells.width;
    const double *m = group->mean;
    double c[D][D], slope[D] = {0}, column[D], mismatch = 0;
    for (int i = 0; i < d; i++) {
        mismatch += m[i] * m[i];
        for (int j = 0; j < d; j++) {
            c[i][j] = group->square[i][j] - m[i] * m[j];
            mismatch += (c[i][j] - (i == j)) * (c[i][j] - (i == j)) / 2;
        }
    }
    self->mismatch[cell] = isfinite(self->quadrature.log_sum[cell]) ? mismatch : NAN;
    invert(d, c);
    for (int i = 0; i < d; i++) {
        for (int j = 0; j < d; j++)
            slope[i] += c[i][j] * m[j];
        c[i][i] -= 1;
        solve_transposed(d, group, c[i]);
    }
    solve_transposed(d, group, slope);
    for (int j = 0; j < d; j++) {
        for (int i = 0; i < d; i++)
            column[i] = c[i][j];
        solve_transposed(d, group, column);
        /* A derivative that no row has stays exactly 0. */
        for (int i = 0; i < d; i++) {
            int64_t pair = at + zi_site_pair(i, j);
            self->change[pair] = self->cells.weight[pair] > 0 ? column[i] : 0;
            slope[j] += self->change[pair] * self->moments[at + zi_site_slope(i)];
        }
        int64_t own = at + zi_site_slope(j);
        self->change[own] = self->cells.weight[own] > 0 ? slope[j] : 0;
    }
    for (int k = 0; k < self->cells.width; k++)
        self->change[at + k] *= copies_of(self, cell);
}

/* After the engine has visited its rows. */
static zic_status create(zi_laplace *laplace, zic_error **error)
{
    struct zi_laplace_state *state = laplace->state;
    zi_pool *pool = &laplace->pool;
    propagation *self = ZI_NEW(pool, propagation, 1);
    if (self)
        zi_site_cells_init(&self->cells, laplace);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    self->laplace = laplace;
    self->dimension = state->entering_count;
    self->length = (int64_t)self->cells.count * self->cells.width;
    double **arrays[] = {&self->sites,      &self->change,     &self->moments,    &self->local,
                         &self->correction, &self->last_sites, &self->last_change};
    for (int64_t k = 0; k < ZI_LENGTH(arrays); k++)
        *arrays[k] = ZI_NEW(pool, double, self->length);
    for (int k = 0; k < MEMORY; k++) {
        self->site_steps[k] = ZI_NEW_RAW(pool, double, self->length);
        self->change_steps[k] = ZI_NEW_RAW(pool, double, self->length);
    }
    self->mismatch = ZI_NEW(pool, double, self->cells.count);
    self->settled_mean = ZI_NEW(pool, double, laplace->pattern.size);
    for (int j = 0; j < self->dimension; j++)
        self->predictors[j].predictor = state->entering[j];
    zi_quadrature_init(&self->quadrature, laplace,
                       (zi_quadrature_task){self->cells.count, self->cells.of_slot, self->dimension,
                                            self->predictors, self, enter_cell, leave_cell});
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    state->propagation = self;
    return ZIC_OK;
}

void zi_laplace_set_propagation(zi_laplace *laplace, bool propagate)
{
    laplace->state->done = -1;
    laplace->propagates = propagate;
    laplace->clip_negative_curvature = false;
    if (laplace->state->propagation)
        laplace->state->propagation->has_settled = false;
}

/* Raises laplace->site_nodes to what the cells' variances need, and says whether any rose. */
static bool raise_nodes(const propagation *self)
{
    double most = fmin(pow(most_points, 1.0 / self->dimension), ZI_MOST_SITE_NODES);
    bool raised = false;
    for (int j = 0; j < self->dimension; j++) {
        double largest = 0;
        for (int64_t at = zi_site_pair(j, j); at < self->length; at += self->cells.width)
            largest = fmax(largest, self->moments[at]);
        int count = (int)fmin(ceil(base_nodes + nodes_per_sd * sqrt(largest)), most);
        raised |= count > self->laplace->site_nodes[j];
        self->laplace->site_nodes[j] = (int)zi_max(count, self->laplace->site_nodes[j]);
    }
    return raised;
}

zic_status zi_propagation_refine(zi_laplace *laplace, bool *refined, zic_error **error)
{
    propagation *self = laplace->state->propagation;
    *refined = raise_nodes(self);
    if (!*refined)
        return ZIC_OK;
    laplace->state->done = -1;
    return zi_quadrature_set_rule(&self->quadrature, laplace->site_nodes, error);
}

/* The posterior under the sites: its mean in state->u, and the cells' moments. */
static zic_status find_posterior(propagation *self, bool *definite, zic_error **error)
{
    zi_laplace *laplace = self->laplace;
    struct zi_laplace_state *state = laplace->state;
    recentre(self, self->sites, -1, self->local);
    zi_site_cells_share(&self->cells, self->local, false);
    zi_laplace_assemble(laplace);
    zi_copy(laplace->hessian, state->curvature, zi_pattern_entries(&laplace->pattern));
    laplace->factorisations++;
    ZI_CHECK(zi_factor_update(laplace->factor, laplace->hessian, &state->has_factor, error));
    zi_copy(state->step, state->residual, laplace->pattern.size);
    if (state->has_factor)
        zi_factor_solve_for_step(laplace->factor, state->step);
    *definite = state->has_factor && isfinite(zi_largest(laplace->pattern.size, state->step));
    if (!*definite)
        return ZIC_OK;
    zi_axpy(laplace->pattern.size, 1, state->step, state->u);
    state->has_covariance = false;
    ZI_CHECK(zi_laplace_select(laplace, error));
    zi_site_cells_find_means(&self->cells, self->moments);
    zi_site_cells_find_covariances(&self->cells, self->moments);
    recentre(self, self->sites, -1, self->local);
    return ZIC_OK;
}

/* Proposes every site's change. The mismatch is NaN if the sites give no posterior. */
static zic_status sweep(propagation *self, double *mismatch, zic_error **error)
{
    bool definite = false;
    *mismatch = NAN;
    ZI_CHECK(find_posterior(self, &definite, error));
    if (!definite)
        return ZIC_OK;
    if (self->quadrature.rule.count == 0) {
        for (int j = 0; j < self->dimension; j++)
            if (self->laplace->site_nodes[j] == 0)
                raise_nodes(self);
        ZI_CHECK(zi_quadrature_set_rule(&self->quadrature, self->laplace->site_nodes, error));
    }
    ZI_CHECK(zi_quadrature_integrate(&self->quadrature, error));
    *mismatch = 0;
    for (int32_t cell = 0; cell < self->cells.count; cell++)
        *mismatch += self->mismatch[cell];
    return ZIC_OK;
}

/* A change of a site matters in proportion to the variances that it multiplies. */
static double weighted_dot(const propagation *self, const double *a, const double *b)
{
    double sum = 0;
    for (int64_t at = 0; at < self->length; at += self->cells.width)
        for (int j = 0; j < self->dimension; j++) {
            double own = a[at + zi_site_slope(j)] * b[at + zi_site_slope(j)];
            for (int i = 0; i <= j; i++)
                own += self->moments[at + zi_site_pair(i, i)] * a[at + zi_site_pair(i, j)] *
                       b[at + zi_site_pair(i, j)];
            sum += own * self->moments[at + zi_site_pair(j, j)];
        }
    return sum;
}

/* Anderson's step: from the mixture of the `known` earlier sweeps whose change is least. */
static void move_sites(propagation *self, int known, double damping)
{
    int64_t length = self->length;
    int count = (int)zi_min(known, MEMORY), newest = (known + MEMORY - 1) % MEMORY;
    for (int64_t k = 0; count > 0 && k < length; k++) {
        self->site_steps[newest][k] = self->sites[k] - self->last_sites[k];
        self->change_steps[newest][k] = self->change[k] - self->last_change[k];
    }
    zi_copy(self->last_sites, self->sites, length);
    zi_copy(self->last_change, self->change, length);
    zi_axpy(length, damping, self->change, self->sites);
    double gram[MEMORY * MEMORY], shares[MEMORY];
    for (int j = 0; j < count; j++) {
        shares[j] = weighted_dot(self, self->change_steps[j], self->change);
        for (int i = j; i < count; i++)
            gram[j * count + i] = weighted_dot(self, self->change_steps[i], self->change_steps[j]);
    }
    if (!zi_cholesky(count, gram))
        return;
    zi_cholesky_solve(count, gram, shares);
    for (int j = 0; j < count; j++) {
        zi_axpy(length, -shares[j], self->site_steps[j], self->sites);
        zi_axpy(length, -shares[j] * damping, self->change_steps[j], self->sites);
    }
}

static zic_status converge(propagation *self, bool *converged, zic_error **error)
{
    double damping = 1, last = INFINITY, mismatch;
    *converged = false;
    for (int round = 0, known = 0; round < MOST_SWEEPS && damping >= least_damping; round++) {
        ZI_CHECK(sweep(self, &mismatch, error));
        *converged = mismatch < last_mismatch;
        if (*converged || (round == 0 && !isfinite(mismatch)))
            break;
        if (mismatch < most_mismatch_growth * last) {
            last = mismatch;
            move_sites(self, known++, damping);
            continue;
        }
        /* Go back, and take a plain step: a shorter one, unless it was the mixing that failed. */
        damping /= known > 1 ? 1 : 2;
        zi_copy(self->sites, self->last_sites, self->length);
        zi_axpy(self->length, damping, self->last_change, self->sites);
        known = 1;
    }
    return ZIC_OK;
}

/* Starts from the rows' parabolas where the sites last converged, with the correction found there.
 */
static zic_status resume(propagation *self, bool *converged, zic_error **error)
{
    zi_copy(self->laplace->state->u, self->settled_mean, self->laplace->pattern.size);
    ZI_CHECK(zi_laplace_visit(self->laplace, error));
    zi_site_cells_sum(&self->cells, self->local);
    zi_axpy(self->length, 1, self->correction, self->local);
    zi_site_cells_find_means(&self->cells, self->moments);
    recentre(self, self->local, 1, self->sites);
    return converge(self, converged, error);
}

/* Starts from the Laplace approximation, without any curvature that is not concave. */
static zic_status start(zi_laplace *laplace, bool *converged, zic_error **error)
{
    laplace->clip_negative_curvature = true;
    zic_status status = zi_laplace_find_mode(laplace, converged, error);
    laplace->clip_negative_curvature = false;
    if (status != ZIC_OK || !*converged)
        return status;
    if (laplace->state->propagation == NULL)
        ZI_CHECK(create(laplace, error));
    propagation *self = laplace->state->propagation;
    zi_site_cells_sum(&self->cells, self->local);
    for (double *site = self->local; site < self->local + self->length; site += self->cells.width)
        for (int j = 0; j < self->dimension; j++)
            for (int i = 0; i <= j; i++)
                site[zi_site_pair(i, j)] = i == j ? fmax(site[zi_site_pair(i, j)], 0) : 0;
    zi_site_cells_find_means(&self->cells, self->moments);
    recentre(self, self->local, 1, self->sites);
    return converge(self, converged, error);
}

/* Leaves the engine as a Laplace evaluation would, with expected scores and the sites' curvature.
 */
static zic_status settle(propagation *self, zic_error **error)
{
    zi_laplace *laplace = self->laplace;
    ZI_CHECK(zi_laplace_visit(laplace, error));
    zi_site_cells_sum(&self->cells, self->correction);
    for (int64_t k = 0; k < self->length; k++)
        self->correction[k] = self->local[k] - self->correction[k];
    zi_site_cells_share(&self->cells, self->correction, true);
    zi_copy(self->settled_mean, laplace->state->u, laplace->pattern.size);
    self->has_settled = true;
    laplace->state->joint += zi_quadrature_total(&self->quadrature) - laplace->conditional;
    return zi_quadrature_give_slopes(&self->quadrature, error);
}

zic_status zi_propagation_run(zi_laplace *laplace, bool *found, zic_error **error)
{
    propagation *self = laplace->state->propagation;
    *found = false;
    if (self && self->has_settled)
        ZI_CHECK(resume(self, found, error));
    if (!*found)
        ZI_CHECK(start(laplace, found, error));
    return *found ? settle(laplace->state->propagation, error) : ZIC_OK;
}

void zi_propagation_add_shares(const zi_laplace *laplace, double *shares)
{
    const propagation *self = laplace->state->propagation;
    for (int32_t cell = 0; cell < self->cells.count; cell++)
        shares[laplace->latent->columns[0].index[self->cells.slot[cell]]] +=
            copies_of(self, cell) * self->quadrature.log_sum[cell];
}

double zi_propagation_value_error(const zi_laplace *laplace)
{
    return value_error_per_root_row * sqrt(laplace->latent->model->totals.weight);
}

/* For an effect with the conditional variance v, of which the rows' share of the precision is B,
 * the next term of Laplace's expansion is about B v / 8. Its slope in the log of the SD is at most
 * twice that, and the information on that log is 2 B^2 (Breslow and Lin 1995). */
bool zi_laplace_is_biased(const zi_laplace *laplace)
{
    const zi_terms *terms = laplace->latent->terms;
    for (int64_t t = 0; t < terms->count; t++) {
        const zi_term *term = &terms->terms[t];
        double slope = 0, information = 0;
        for (int32_t e = 0; term->kind->free_covariance && e < term->pattern.size; e++) {
            double h = laplace->hessian[laplace->pattern.start[terms->first_effect[t] + e]];
            double share = fabs(1 - laplace->precisions.q[t].values[term->pattern.start[e]] / h);
            double scale = term->hypers[e % term->block].scale;
            slope += share / (h * scale * scale) / 4;
            information += 2 * share * share;
        }
        if (term->kind->free_covariance && laplace->clip_negative_curvature)
            return true;
        if (slope > most_bias_bound * sqrt(information))
            return true;
    }
    return false;
}
