/* DIC and WAIC from slices. A row's predictors have a normal marginal in which the row's own
 * likelihood is a parabola. Putting the true likelihood in the parabola's place gives the marginal
 * its skewness, and a product rule integrates over it. */
#include "base/dense.h"
#include "fit/criteria.h"
#include "fit/inla.h"

enum {
    P = ZI_PREDICTORS,
    MOST_NODES = 21
};

/* The moments of a row: of its log-likelihood less a reference value, and of its predictors. */
enum {
    MEAN,
    SQUARE,
    EXPONENTIAL,
    PREDICTOR,
    MOMENTS = PREDICTOR + P
};

/* One block's rows, at one slice. `used` lists the predictors that they depend on. */
typedef struct {
    int count, used[P];
    double mode[P][ZI_STRIDE], offset[P][ZI_STRIDE], step[P][ZI_STRIDE];
    double root[P][P][ZI_STRIDE];                                        /* [a][b] for b <= a */
    double value[ZI_STRIDE], slope[P][ZI_STRIDE], bend[P][P][ZI_STRIDE]; /* the parabola */
    double mass[ZI_STRIDE], moments[MOMENTS][ZI_STRIDE];
} marginals;

struct zi_row_sums {
    const zi_model *model;
    bool sampling_weights, started;
    double *reference, *moments[MOMENTS]; /* by slot */
    zi_block_work *work;
    marginals *scratch;
    zi_count_table table;
    /* Of the slice being added. */
    const zi_slice *slice;
    const zi_count_table *tabulated;
    double weight;
};

zi_row_sums *zi_row_sums_new(zi_pool *pool, const zi_slice *slice, bool sampling_weights)
{
    const zi_model *model = slice->laplace->latent->model;
    int64_t slots = model->block_count * ZI_BLOCK;
    int64_t workers = zi_min(slice->laplace->team->size, zi_model_tasks(model));
    zi_row_sums sums = {model,
                        sampling_weights,
                        .reference = ZI_NEW(pool, double, slots),
                        .work = zi_block_work_new(pool, model, workers),
                        .scratch = ZI_NEW(pool, marginals, workers),
                        .table = zi_model_new_table(pool, model)};
    for (int k = 0; k < MOMENTS; k++)
        sums.moments[k] = ZI_NEW(pool, double, slots);
    return zi_pool_copy(pool, &sums, 1, sizeof sums);
}

/* target = X x + Z u, for one predictor. */
static void multiply(const zi_latent *latent, int64_t b, int predictor, const double *x,
                     const double *u, double *target)
{
    zi_fill(target, 0, zi_padded(latent->model->blocks[b].count));
    zi_block_add_product(latent->model, b, predictor, x, target);
    zi_latent_add_product(latent, b, predictor, u, target);
}

/* Leaves the covariances in `root`. */
static void find_covariances(const zi_slice *slice, int64_t b, int rows, marginals *m)
{
    for (int a = 0; a < m->count; a++)
        for (int c = 0; c <= a; c++)
            zi_laplace_row_covariance(slice->laplace, b, m->used[c], m->used[a], m->root[a][c]);
    for (int64_t k = 0; k < slice->rank; k++)
        for (int a = 0; a < m->count; a++) {
            multiply(slice->laplace->latent, b, m->used[a], slice->root + k * slice->size,
                     slice->effect_root + k * slice->effects, m->step[a]);
            for (int c = 0; c <= a; c++)
                for (int i = 0; i < rows; i++)
                    m->root[a][c][i] += m->step[a][i] * m->step[c][i];
        }
}

static void factorise(marginals *m, int rows)
{
    for (int a = 0; a < m->count; a++)
        for (int c = 0; c <= a; c++)
            for (int i = 0; i < rows; i++) {
                double rest = m->root[a][c][i];
                for (int k = 0; k < c; k++)
                    rest -= m->root[a][k][i] * m->root[c][k][i];
                m->root[a][c][i] = a == c                    ? sqrt(fmax(rest, 0))
                                   : m->root[c][c][i] > 1e-8 ? rest / m->root[c][c][i]
                                                             : 0;
            }
}

static void copy_slot(const zi_jet *jet, int slot, int rows, double *target)
{
    if (zi_jet_get(jet, slot))
        zi_copy(target, jet->at[slot], rows);
    else
        zi_fill(target, 0, rows);
}

/* The slice's means hold every row's skewness. `offset` is their distance from the mode without the
 * row's own share, variance^2 l''' / 2, which its true likelihood puts back. */
static void find_marginals(const zi_row_sums *self, int64_t b, const zi_rows *rows,
                           zi_block_work *work, marginals *m)
{
    const zi_slice *slice = self->slice;
    const zi_laplace *laplace = slice->laplace;
    const double *weight = zi_model_column(self->model, b, ZI_STORED_WEIGHT);
    int padded = zi_padded(rows->count);
    m->count = 0;
    for (int c = 0; c < P; c++)
        if (rows->predictor[c]) {
            zi_copy(m->mode[m->count], rows->predictor[c], padded);
            m->used[m->count++] = c;
        }
    find_covariances(slice, b, padded, m);
    const zi_jet *jet = zi_kernel_evaluate(&self->model->kernel, rows, 3, &work->kernel);
    copy_slot(jet, ZI_D0, padded, m->value);
    for (int a = 0; a < m->count; a++) {
        int c = m->used[a];
        copy_slot(jet, ZI_D1(c), padded, m->slope[a]);
        for (int k = 0; k <= a; k++)
            copy_slot(jet, ZI_D2(m->used[k], c), padded, m->bend[a][k]);
        copy_slot(jet, ZI_D3(c, c, c), padded, work->row);
        multiply(laplace->latent, b, c, slice->mean, slice->effect_mean, m->offset[a]);
        multiply(laplace->latent, b, c, slice->x, laplace->mode, m->step[a]);
        for (int i = 0; i < padded; i++) {
            bool left_out = laplace->guarded && laplace->latent->enters[c] && m->bend[a][a][i] > 0;
            double variance = m->root[a][a][i];
            m->offset[a][i] -=
                m->step[a][i] + (left_out ? 0 : weight[i] * variance * variance * work->row[i] / 2);
            m->bend[a][a][i] = left_out ? 0 : m->bend[a][a][i] / 2;
        }
    }
    factorise(m, padded);
}

typedef struct {
    int count;
    double z[MOST_NODES], log_weight[MOST_NODES];
} rule;

/* Gauss and Hermite's three nodes where the likelihood is nearly a parabola, and otherwise the
 * trapezoid rule, with steps no longer than the unit on which a likelihood bends. */
static rule rule_for(int predictor, double sd)
{
    static const double narrow[P] = {0.2, 0.5, INFINITY, INFINITY};
    if (!(sd > 1e-8))
        return (rule){1};
    if (sd < narrow[predictor])
        return (rule){3, {-sqrt(3), 0, sqrt(3)}, {0, log(4), 0}};
    int half = (int)fmin(fmax(ceil(5 * sd), 4), (MOST_NODES - 1) / 2.0);
    rule wide = {2 * half + 1};
    for (int k = 0; k < wide.count; k++) {
        wide.z[k] = 5.0 * (k - half) / half;
        wide.log_weight[k] = -wide.z[k] * wide.z[k] / 2;
    }
    return wide;
}

static void add_node(const zi_row_sums *self, int64_t b, const zi_rows *rows, const double *z,
                     double log_weight, zi_block_work *work, marginals *m)
{
    const double *weight = zi_model_column(self->model, b, ZI_STORED_WEIGHT);
    const double *reference = self->reference + b * ZI_BLOCK;
    int padded = zi_padded(rows->count);
    double *parabola = work->row;
    zi_copy(parabola, m->value, padded);
    for (int a = 0; a < m->count; a++) {
        zi_copy(m->step[a], m->offset[a], padded);
        for (int c = 0; c <= a; c++)
            self->model->ops->combine(padded, 1, m->root[a][c], &z[c], m->step[a]);
        for (int i = 0; i < padded; i++) {
            double slope = m->slope[a][i];
            for (int c = 0; c <= a; c++)
                slope += m->bend[a][c][i] * m->step[c][i];
            parabola[i] += slope * m->step[a][i];
            work->predictor[m->used[a]][i] = m->mode[a][i] + m->step[a][i];
        }
    }
    const double *l = zi_kernel_evaluate(&self->model->kernel, rows, 0, &work->kernel)->at[ZI_D0];
    for (int i = 0; i < rows->count; i++) {
        double log_mass = log_weight + weight[i] * (l[i] - parabola[i]);
        if (!(log_mass > -600))
            continue;
        double mass = exp(fmin(log_mass, 50));
        double gap = (self->sampling_weights ? weight[i] : 1) * (l[i] - reference[i]);
        m->mass[i] += mass;
        m->moments[MEAN][i] += mass * gap;
        m->moments[SQUARE][i] += mass * gap * gap;
        m->moments[EXPONENTIAL][i] += mass * exp(fmin(gap, 500));
        for (int a = 0; a < m->count; a++)
            m->moments[PREDICTOR + m->used[a]][i] += mass * work->predictor[m->used[a]][i];
    }
}

static void add_block(zi_row_sums *self, int64_t b, zi_block_work *work, marginals *m)
{
    const zi_laplace *laplace = self->slice->laplace;
    zi_rows rows =
        zi_latent_rows(laplace->latent, b, self->slice->x, laplace->mode, self->tabulated, work);
    find_marginals(self, b, &rows, work, m);
    if (!self->started)
        zi_copy(self->reference + b * ZI_BLOCK, m->value, rows.count);
    rule rules[P];
    int nodes = 1;
    for (int a = 0; a < m->count; a++) {
        rules[a] = rule_for(m->used[a], zi_largest(rows.count, m->root[a][a]));
        nodes *= rules[a].count;
    }
    memset(m->mass, 0, sizeof m->mass);
    memset(m->moments, 0, sizeof m->moments);
    for (int node = 0; node < nodes; node++) {
        double z[P] = {0}, log_weight = 0;
        for (int a = 0, rest = node; a < m->count; rest /= rules[a++].count) {
            z[a] = rules[a].z[rest % rules[a].count];
            log_weight += rules[a].log_weight[rest % rules[a].count];
        }
        add_node(self, b, &rows, z, log_weight, work, m);
    }
    for (int k = 0; k < MOMENTS; k++)
        for (int i = 0; i < rows.count; i++)
            self->moments[k][b * ZI_BLOCK + i] +=
                m->mass[i] > 0 ? self->weight * m->moments[k][i] / m->mass[i] : 0;
}

static void add_task(void *context, int64_t task, int worker)
{
    zi_row_sums *self = context;
    int64_t own = self->slice->laplace->team->size <= zi_model_tasks(self->model) ? worker : task;
    ZI_FOR_TASK_BLOCKS(b, self->model, task)
    add_block(self, b, &self->work[own], &self->scratch[own]);
}

zic_status zi_row_sums_add(zi_row_sums *sums, const zi_slice *slice, double weight,
                           zic_error **error)
{
    sums->slice = slice;
    sums->weight = weight;
    sums->tabulated = zi_model_tabulate(sums->model, slice->x, 3, &sums->table, sums->work);
    ZI_CHECK(zi_team_run(slice->laplace->team, zi_model_tasks(sums->model), add_task, sums, error));
    sums->started = true;
    return ZIC_OK;
}

static void finish_block(const zi_row_sums *self, int64_t b, double total, zi_pointwise *pointwise)
{
    const zi_model *model = self->model;
    const double *weight = zi_model_column(model, b, ZI_STORED_WEIGHT);
    zi_rows rows = zi_block_rows(model, b, self->slice->x, NULL, self->work);
    int64_t first = b * ZI_BLOCK;
    for (int c = 0; c < P; c++)
        for (int i = 0; i < rows.count; i++)
            self->work->predictor[c][i] = self->moments[PREDICTOR + c][first + i] / total;
    const double *l = zi_kernel_evaluate(&model->kernel, &rows, 0, &self->work->kernel)->at[ZI_D0];
    for (int i = 0; i < rows.count; i++) {
        double scale = self->sampling_weights ? weight[i] : 1;
        double reference = scale * self->reference[first + i],
               gap = self->moments[MEAN][first + i] / total;
        zi_row_posterior row = {
            .mean = reference + gap,
            .variance = fmax(self->moments[SQUARE][first + i] / total - gap * gap, 0),
            .log_mean = reference + log(self->moments[EXPONENTIAL][first + i] / total),
            .plug_in = scale * l[i],
            .loo = NAN,
            .pareto_k = NAN};
        zi_pointwise_set(pointwise, model->source[first + i],
                         self->sampling_weights ? 1 : weight[i], &row);
    }
}

zic_status zi_fit_take_row_sums(zic_fit *fit, const zi_row_sums *sums, double total,
                                int64_t design_rows, zic_error **error)
{
    zi_pointwise *pointwise = zi_pointwise_new(&fit->pool, design_rows);
    ZI_CHECK(ZI_POOL_STATUS(&fit->pool, error));
    for (int64_t b = 0; b < sums->model->block_count; b++)
        finish_block(sums, b, total, pointwise);
    zi_fit_set_criteria(fit, pointwise, INFINITY);
    return ZIC_OK;
}
