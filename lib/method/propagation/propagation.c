/* All sites are updated at once from one factorisation, and Anderson's mixing of the last few
 * sweeps speeds their convergence. */
#include "method/propagation/propagation.h"

#include "linalg/dense.h"
#include "method/propagation/sites.h"
#include "method/quadrature/quadrature.h"

enum {
    MOST_SWEEPS = 150,
    MEMORY = 3 /* the earlier sweeps that are mixed */
};

/* The sweeps end once the rows' mismatches sum to less. The gradient is then exact to its root, in
 * standard errors, which differences of the gradient need. */
static const double last_mismatch = 1e-8;

/* A step is this share of the proposed one, and half as much after each that fails. */
static const double first_damping = 1, least_damping = 1.0 / 64;

/* A sweep has failed if it multiplies the mismatch by more than this. */
static const double most_mismatch_growth = 4;

/* Nodes must lie about a unit apart in the predictor to follow a link function. So many, and so
 * many more for each unit of its largest SD, hold a row's log-likelihood to about 1e-5. */
static const double base_nodes = 2.5, nodes_per_sd = 5.5;

/* A product rule has at most this many points. */
static const double most_points = 4000;

/* What inexact quadrature can add to a rise of the value, for each root of a row. */
static const double value_error_per_root_row = 2e-4;

/* The Laplace approximation serves while zi_laplace_is_biased's bound is below this many standard
 * errors. In simulations the real bias is about half of that bound. */
static const double most_bias_bound = 0.3;

struct zi_propagation {
    zi_laplace *laplace;
    int64_t stride, length; /* of one block's sites, and of all */
    bool started;           /* `settled` holds sites that once converged */
    double *sites, *change, *settled, *settled_mean;
    /* The sites of the last sweep and their change, then the differences between earlier sweeps. */
    double *last_sites, *last_change, *site_steps[MEMORY], *change_steps[MEMORY];
    double *metric;                              /* what makes a change comparable between rows */
    double *value, *slopes, *mismatch;           /* by slot, by predictor and slot, and by block */
    double (*largest_variance)[ZI_DESIGN_PARTS]; /* by block */
    zi_site_rule rules[ZI_DESIGN_PARTS];
};

typedef struct zi_propagation propagation;

static zi_sites sites_of(const propagation *self, double *all, int64_t b)
{
    zi_sites sites = {0};
    double *next = all + b * self->stride;
    for (int j = 0; j < self->laplace->state->entering_count; j++) {
        sites.linear[j] = next;
        next += ZI_BLOCK;
        for (int i = 0; i <= j; i++, next += ZI_BLOCK)
            sites.precision[i][j] = sites.precision[j][i] = next;
    }
    return sites;
}

static double *slopes_of(const propagation *self, int64_t b, int predictor)
{
    return self->slopes + (b * ZI_PREDICTORS + predictor) * ZI_BLOCK;
}

static zi_rows rows_of(const zi_laplace *laplace, int64_t b, zi_block_work *work)
{
    const struct zi_laplace_state *state = laplace->state;
    return zi_latent_rows(laplace->latent, b, state->x, state->u, state->tabulated, work);
}

static zic_status set_rule(zi_site_rule *rule, int count, zic_error **error)
{
    rule->count = count;
    ZI_CHECK(zi_hermite_rule(count, rule->node, rule->log_weight, error));
    for (int k = 0; k < count; k++)
        rule->log_weight[k] -= rule->node[k] * rule->node[k] / 2;
    return ZIC_OK;
}

zic_status zi_laplace_set_propagation(zi_laplace *laplace, bool propagate, zic_error **error)
{
    struct zi_laplace_state *state = laplace->state;
    state->done = -1;
    laplace->propagates = propagate;
    laplace->clip_negative_curvature = false;
    if (state->propagation)
        state->propagation->started = false;
    if (!propagate || state->propagation)
        return ZIC_OK;
    zi_pool *pool = &laplace->pool;
    propagation *self = ZI_NEW(pool, propagation, 1);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    int64_t n = state->entering_count, blocks = laplace->latent->model->block_count;
    *self = (propagation){.laplace = laplace, .stride = n * (n + 3) / 2 * ZI_BLOCK};
    self->length = blocks * self->stride;
    double **arrays[] = {&self->sites,      &self->change,      &self->settled,
                         &self->last_sites, &self->last_change, &self->metric};
    for (int64_t k = 0; k < ZI_LENGTH(arrays); k++)
        *arrays[k] = ZI_NEW(pool, double, self->length);
    for (int k = 0; k < MEMORY; k++) {
        self->site_steps[k] = ZI_NEW_RAW(pool, double, self->length);
        self->change_steps[k] = ZI_NEW_RAW(pool, double, self->length);
    }
    self->settled_mean = ZI_NEW(pool, double, laplace->pattern.size);
    self->value = ZI_NEW(pool, double, blocks *ZI_BLOCK);
    self->slopes = ZI_NEW(pool, double, blocks *ZI_PREDICTORS *ZI_BLOCK);
    self->mismatch = ZI_NEW(pool, double, blocks);
    self->largest_variance = zi_pool_alloc(pool, blocks, sizeof *self->largest_variance);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    state->propagation = self;
    return ZIC_OK;
}

/* The first sites are the Laplace approximation's, without any curvature that is not concave. */
static zic_status start_sites(propagation *self, bool *found, zic_error **error)
{
    zi_laplace *laplace = self->laplace;
    const struct zi_laplace_state *state = laplace->state;
    const zi_blocked_rows *model = laplace->latent->model;
    laplace->clip_negative_curvature = true;
    zic_status status = zi_laplace_find_mode(laplace, found, error);
    laplace->clip_negative_curvature = false;
    ZI_CHECK(status);
    zi_fill(self->sites, 0, self->length);
    for (int64_t b = 0; *found && b < model->block_count; b++) {
        const double *weight = zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT);
        const zi_laplace_block *block = &state->blocks[b];
        zi_rows rows = rows_of(laplace, b, state->work);
        zi_sites sites = sites_of(self, self->sites, b);
        for (int j = 0; j < state->entering_count; j++) {
            int c = state->entering[j];
            for (int i = 0; block->slope[c] && i < rows.count; i++) {
                double precision = sites.precision[j][j][i] =
                    fmax(block->w[c][c][i] / weight[i], 0);
                sites.linear[j][i] =
                    block->slope[c][i] / weight[i] + precision * rows.predictor[c][i];
            }
        }
    }
    return ZIC_OK;
}

/* Gives the engine's blocks the sites' curvatures, and their slopes at state->u. */
static void load_sites(const propagation *self, int64_t b, zi_block_work *work)
{
    const struct zi_laplace_state *state = self->laplace->state;
    const zi_blocked_rows *model = self->laplace->latent->model;
    const double *weight = zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT);
    const zi_laplace_block *block = &state->blocks[b];
    zi_rows rows = rows_of(self->laplace, b, work);
    zi_sites sites = sites_of(self, self->sites, b);
    int padded = zi_padded(rows.count);
    for (int j = 0; j < state->entering_count; j++) {
        double *slope = block->slope[state->entering[j]];
        if (slope)
            model->ops->weigh(padded, 1, sites.linear[j], weight, slope);
        for (int i = 0; slope && i < state->entering_count; i++) {
            double *w = zi_laplace_w(block, state->entering[i], state->entering[j]);
            if (w == NULL)
                continue;
            model->ops->weigh(padded, 1, sites.precision[i][j], weight, w);
            model->ops->weigh(padded, 1, w, rows.predictor[state->entering[i]], work->row);
            model->ops->combine(padded, 1, work->row, &(double){-1}, slope);
        }
    }
}

/* The posterior under the sites: its mean in state->u, and its covariance. */
static zic_status find_posterior(propagation *self, bool *definite, zic_error **error)
{
    zi_laplace *laplace = self->laplace;
    struct zi_laplace_state *state = laplace->state;
    for (int64_t b = 0; b < laplace->latent->model->block_count; b++)
        load_sites(self, b, state->work);
    zi_laplace_assemble(laplace);
    zi_copy(laplace->hessian, state->curvature, zi_pattern_entries(&laplace->pattern));
    laplace->factorisations++;
    ZI_CHECK(zi_factor_update(laplace->factor, laplace->hessian, &state->has_factor, error));
    zi_copy(state->step, state->residual, laplace->pattern.size);
    if (state->has_factor)
        zi_factor_solve(laplace->factor, 1, state->step);
    *definite = state->has_factor && isfinite(zi_largest(laplace->pattern.size, state->step));
    if (!*definite)
        return ZIC_OK;
    zi_axpy(laplace->pattern.size, 1, state->step, state->u);
    state->has_covariance = false;
    return zi_laplace_select(laplace, error);
}

/* Fills the covariances of a block's predictors, and the largest variance of each. */
static void find_covariances(const propagation *self, int64_t b, double (*covariance)[ZI_STRIDE])
{
    const struct zi_laplace_state *state = self->laplace->state;
    int n = state->entering_count, count = self->laplace->latent->model->blocks[b].count;
    for (int j = 0; j < n; j++) {
        for (int i = 0; i <= j; i++)
            if (state->blocks[b].w[state->entering[i]][state->entering[j]])
                zi_laplace_row_covariance(self->laplace, b, state->entering[i], state->entering[j],
                                          covariance[j * n + i]);
            else
                zi_fill(covariance[j * n + i], 0, zi_padded(count));
        self->largest_variance[b][j] = zi_largest(count, covariance[j * n + j]);
    }
}

/* A change of a site matters in proportion to the variances that it multiplies. */
static void set_metric(const propagation *self, int64_t b, double (*covariance)[ZI_STRIDE])
{
    const zi_blocked_rows *model = self->laplace->latent->model;
    const double *weight = zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT);
    zi_sites metric = sites_of(self, self->metric, b);
    int n = self->laplace->state->entering_count, padded = zi_padded(model->blocks[b].count);
    for (int j = 0; j < n; j++) {
        model->ops->weigh(padded, 1, covariance[j * n + j], weight, metric.linear[j]);
        for (int i = 0; i <= j; i++)
            model->ops->weigh(padded, 1, covariance[i * n + i], metric.linear[j],
                              metric.precision[i][j]);
    }
}

static void update_task(void *context, int64_t task, int worker)
{
    const propagation *self = context;
    const zi_laplace *laplace = self->laplace;
    const struct zi_laplace_state *state = laplace->state;
    const zi_blocked_rows *model = laplace->latent->model;
    zi_block_work *work = zi_laplace_work(laplace, task, worker);
    ZI_FOR_TASK_BLOCKS(b, model, task)
    {
        double covariance[ZI_PART_PAIRS][ZI_STRIDE];
        find_covariances(self, b, covariance);
        set_metric(self, b, covariance);
        zi_site_update update = {.kernel = &model->kernel,
                                 .work = &work->kernel,
                                 .rows = rows_of(laplace, b, work),
                                 .entering_count = state->entering_count,
                                 .entering = state->entering,
                                 .rules = self->rules,
                                 .covariance = (const double(*)[ZI_STRIDE])covariance,
                                 .sites = sites_of(self, self->sites, b),
                                 .change = sites_of(self, self->change, b),
                                 .value = self->value + b * ZI_BLOCK,
                                 .mismatch = work->row};
        for (int c = 0; c < ZI_PREDICTORS; c++)
            update.slope[c] = state->blocks[b].slope[c] ? slopes_of(self, b, c) : NULL;
        ZI_ISA_SELECT(zi_site_ops, model->kernel.isa)->update(&update);
        /* The padding has no weight, and must not drift. */
        for (int64_t k = b * self->stride; k < (b + 1) * self->stride; k += ZI_BLOCK)
            zi_fill(self->change + k + update.rows.count, 0, ZI_BLOCK - update.rows.count);
        self->mismatch[b] = zi_dot(update.rows.count, work->row,
                                   zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT));
    }
}

static zic_status choose_nodes(propagation *self, bool *raised, zic_error **error)
{
    const zi_laplace *laplace = self->laplace;
    int n = laplace->state->entering_count;
    double most = fmin(pow(most_points, 1.0 / n), ZI_MOST_SITE_NODES),
           largest[ZI_DESIGN_PARTS] = {0};
    for (int64_t b = 0; b < laplace->latent->model->block_count; b++) {
        double covariance[ZI_PART_PAIRS][ZI_STRIDE];
        find_covariances(self, b, covariance);
        for (int j = 0; j < n; j++)
            largest[j] = fmax(largest[j], self->largest_variance[b][j]);
    }
    *raised = false;
    for (int j = 0; j < n; j++) {
        int count = (int)fmin(ceil(base_nodes + nodes_per_sd * sqrt(largest[j])), most);
        if (count <= self->rules[j].count)
            continue;
        *raised = true;
        ZI_CHECK(set_rule(&self->rules[j], count, error));
    }
    return ZIC_OK;
}

zic_status zi_propagation_refine(zi_laplace *laplace, bool *refined, zic_error **error)
{
    ZI_CHECK(choose_nodes(laplace->state->propagation, refined, error));
    if (*refined)
        laplace->state->done = -1;
    return ZIC_OK;
}

/* Proposes every site's change. The mismatch is NaN if the sites give no posterior. */
static zic_status sweep(propagation *self, double *mismatch, zic_error **error)
{
    zi_laplace *laplace = self->laplace;
    const zi_blocked_rows *model = laplace->latent->model;
    bool definite = false, raised;
    *mismatch = NAN;
    ZI_CHECK(find_posterior(self, &definite, error));
    if (!definite)
        return ZIC_OK;
    if (self->rules[0].count == 0)
        ZI_CHECK(choose_nodes(self, &raised, error));
    ZI_CHECK(zi_team_run(laplace->team, zi_blocked_rows_tasks(model), update_task, self, error));
    *mismatch = 0;
    for (int64_t b = 0; b < model->block_count; b++)
        *mismatch += self->mismatch[b];
    return ZIC_OK;
}

static double metric_dot(const propagation *self, const double *a, const double *b)
{
    double sums[ZI_MAX_LANES] = {0}, sum = 0;
    for (int64_t k = 0; k < self->length; k += ZI_MAX_LANES)
        for (int i = 0; i < ZI_MAX_LANES; i++)
            sums[i] += self->metric[k + i] * a[k + i] * b[k + i];
    for (int i = 0; i < ZI_MAX_LANES; i++)
        sum += sums[i];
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
        shares[j] = metric_dot(self, self->change_steps[j], self->change);
        for (int i = j; i < count; i++)
            gram[j * count + i] = metric_dot(self, self->change_steps[i], self->change_steps[j]);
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
    double damping = first_damping, last = INFINITY, mismatch;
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

/* Leaves the engine as a Laplace evaluation would, with expected scores and the sites' curvature.
 */
static zic_status finish(propagation *self, zic_error **error)
{
    zi_laplace *laplace = self->laplace;
    struct zi_laplace_state *state = laplace->state;
    const zi_blocked_rows *model = laplace->latent->model;
    ZI_CHECK(zi_laplace_visit(laplace, error));
    double rows = 0;
    for (int64_t b = 0; b < model->block_count; b++) {
        const double *weight = zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT);
        rows += zi_dot(model->blocks[b].count, weight, self->value + b * ZI_BLOCK);
        load_sites(self, b, state->work);
        for (int c = 0; c < ZI_PREDICTORS; c++)
            if (state->blocks[b].slope[c])
                model->ops->weigh(zi_padded(model->blocks[b].count), 1, slopes_of(self, b, c),
                                  weight, state->blocks[b].slope[c]);
    }
    state->joint += rows - laplace->conditional;
    zi_copy(self->settled, self->sites, self->length);
    zi_copy(self->settled_mean, state->u, laplace->pattern.size);
    self->started = true;
    return ZIC_OK;
}

zic_status zi_propagation_run(zi_laplace *laplace, bool *found, zic_error **error)
{
    struct zi_laplace_state *state = laplace->state;
    propagation *self = state->propagation;
    *found = false;
    if (self->started) {
        zi_copy(self->sites, self->settled, self->length);
        zi_copy(state->u, self->settled_mean, laplace->pattern.size);
        ZI_CHECK(converge(self, found, error));
    }
    if (!*found) {
        ZI_CHECK(start_sites(self, found, error));
        if (*found)
            ZI_CHECK(converge(self, found, error));
    }
    return *found ? finish(self, error) : ZIC_OK;
}

const double *zi_propagation_row_values(const zi_laplace *laplace, int64_t block)
{
    return laplace->state->propagation->value + block * ZI_BLOCK;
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
