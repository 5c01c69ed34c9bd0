#include "method/inla/row_correction.h"

#include "linalg/dense.h"

enum {
    P = ZI_PREDICTORS,
    MOST_NODES = 21
};

typedef struct {
    int count;
    double z[MOST_NODES], log_weight[MOST_NODES];
} rule;

/* One block of one slice. */
typedef struct {
    zi_inla_row_correction *m;
    const zi_inla_conditional *slice;
    const zi_blocked_rows *model;
    int64_t block;
    zi_rows rows;
    int padded, nodes;
    const double *weight;
    rule rules[P];
} tile;

zi_inla_row_correction *zi_inla_row_correction_new(zi_pool *pool, const zi_laplace *laplace)
{
    const zi_blocked_rows *model = laplace->latent->model;
    int64_t workers = zi_min(laplace->team->size, zi_blocked_rows_tasks(model));
    zi_inla_row_correction *all = ZI_NEW(pool, zi_inla_row_correction, workers);
    zi_block_work *work = zi_block_work_new(pool, model, workers);
    for (int64_t w = 0; w < workers && !pool->failed; w++)
        all[w].work = &work[w];
    return pool->failed ? NULL : all;
}

zi_inla_row_correction *zi_inla_row_correction_of(const zi_inla_conditional *slice, int64_t task,
                                                  int worker)
{
    const zi_laplace *laplace = slice->laplace;
    return &slice->tilted[laplace->team->size <= zi_blocked_rows_tasks(laplace->latent->model)
                              ? worker
                              : task];
}

/* target = X x + Z u, for one predictor. `x` may be NULL. */
static void multiply(const tile *self, int a, const double *x, const double *u, double *target)
{
    zi_fill(target, 0, self->padded);
    if (x)
        zi_block_add_product(self->model, self->block, self->m->used[a], x, target);
    zi_latent_add_product(self->slice->laplace->latent, self->block, self->m->used[a], u, target);
}

/* Sets `offset` to the mean less the mode, and leaves the covariances in `root`. */
static void find_normal(const tile *self, bool with_inner)
{
    zi_inla_row_correction *m = self->m;
    const zi_inla_conditional *slice = self->slice;
    for (int a = 0; a < m->count; a++) {
        for (int c = 0; c <= a; c++)
            zi_laplace_row_covariance(slice->laplace, self->block, m->used[c], m->used[a],
                                      m->root[a][c]);
        if (!with_inner) {
            multiply(self, a, NULL, slice->laplace->skew_shift, m->offset[a]);
            continue;
        }
        multiply(self, a, slice->mean, slice->effect_mean, m->offset[a]);
        multiply(self, a, slice->x, slice->laplace->mode, m->step[a]);
        zi_axpy(self->padded, -1, m->step[a], m->offset[a]);
    }
    for (int64_t k = 0; with_inner && k < slice->rank; k++)
        for (int a = 0; a < m->count; a++) {
            multiply(self, a, slice->root + k * slice->size,
                     slice->effect_root + k * slice->effects, m->step[a]);
            for (int c = 0; c <= a; c++)
                for (int i = 0; i < self->padded; i++)
                    m->root[a][c][i] += m->step[a][i] * m->step[c][i];
        }
}

static void copy_slot(const zi_jet *jet, int slot, int rows, double *target)
{
    if (zi_jet_get(jet, slot))
        zi_copy(target, jet->at[slot], rows);
    else
        zi_fill(target, 0, rows);
}

static void find_parabola(const tile *self, const zi_jet *jet)
{
    zi_inla_row_correction *m = self->m;
    const zi_laplace *laplace = self->slice->laplace;
    copy_slot(jet, ZI_D0, self->padded, m->value);
    for (int a = 0; a < m->count; a++) {
        copy_slot(jet, ZI_D1(m->used[a]), self->padded, m->slope[a]);
        for (int c = 0; c <= a; c++)
            copy_slot(jet, ZI_D2(m->used[c], m->used[a]), self->padded, m->bend[a][c]);
        bool clipped = laplace->clip_negative_curvature && laplace->latent->enters[m->used[a]];
        for (int i = 0; i < self->padded; i++)
            m->lift[a][i] = clipped && m->bend[a][a][i] > 0 ? m->bend[a][a][i] : 0;
    }
}

static double *entry(double (*matrix)[P][ZI_STRIDE], int a, int c)
{
    return a >= c ? matrix[a][c] : matrix[c][a];
}

/* A row with the covariance V pushes on predictor a by sum(V_cd l_acd) / 2. The offset holds every
 * row's push, and loses the row's own, which its true likelihood puts back. */
static void remove_own_push(const tile *self, const zi_jet *jet)
{
    zi_inla_row_correction *m = self->m;
    for (int a = 0; a < m->count; a++) {
        zi_fill(m->push[a], 0, self->padded);
        for (int k = 0; k < m->count * m->count; k++) {
            int c = k / m->count, d = k % m->count;
            const double *third = zi_jet_get(jet, zi_slot3(m->used[a], m->used[c], m->used[d]));
            const double *covariance = entry(m->root, c, d);
            for (int i = 0; third && i < self->padded; i++)
                if (m->lift[c][i] + m->lift[d][i] == 0)
                    m->push[a][i] += self->weight[i] * covariance[i] * third[i] / 2;
        }
        for (int c = 0; c < m->count; c++)
            for (int i = 0; i < self->padded; i++)
                m->offset[c][i] -= entry(m->root, a, c)[i] * m->push[a][i];
    }
}

static void factorise(zi_inla_row_correction *m, int rows)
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

/* Gauss and Hermite's three nodes where a row says little of its own predictor, and otherwise the
 * trapezoid rule, with steps no longer than the unit on which a likelihood bends. */
static rule rule_for(const tile *self, int a)
{
    const zi_inla_row_correction *m = self->m;
    double sd = zi_largest(self->rows.count, m->root[a][a]), leverage = 0;
    for (int i = 0; self->slice->laplace->latent->enters[m->used[a]] && i < self->rows.count; i++) {
        double own = self->weight[i] * fabs(m->bend[a][a][i]) * m->root[a][a][i] * m->root[a][a][i];
        leverage = own > leverage ? own : leverage;
    }
    if (!(sd > 1e-8))
        return (rule){1};
    if (m->used[a] >= ZI_DISPERSION || (sd < 0.5 && leverage < 0.1))
        return (rule){3, {-sqrt(3), 0, sqrt(3)}, {-log(6), log(4.0 / 6), -log(6)}};
    int half = (int)fmin(fmax(ceil(5 * sd), 5), (MOST_NODES - 1) / 2.0);
    rule wide = {2 * half + 1};
    for (int k = 0; k < wide.count; k++) {
        wide.z[k] = 5.0 * (k - half) / half;
        wide.log_weight[k] = log(5 / (half * sqrt(2 * M_PI))) - wide.z[k] * wide.z[k] / 2;
    }
    return wide;
}

static void begin(tile *self, zi_inla_row_correction *m, const zi_inla_conditional *slice,
                  int64_t block, bool with_inner)
{
    const zi_latent *latent = slice->laplace->latent;
    *self = (tile){
        m,
        slice,
        latent->model,
        block,
        zi_latent_rows(latent, block, slice->x, slice->laplace->mode, slice->tabulated, m->work),
        zi_padded(latent->model->blocks[block].count),
        1,
        zi_blocked_rows_column(latent->model, block, ZI_STORED_WEIGHT)};
    m->count = 0;
    for (int c = 0; c < P; c++)
        if (self->rows.predictor[c]) {
            zi_copy(m->mode[m->count], self->rows.predictor[c], self->padded);
            m->used[m->count++] = c;
        }
    find_normal(self, with_inner);
    const zi_jet *jet = zi_kernel_evaluate(&self->model->kernel, &self->rows, 3, &m->work->kernel);
    find_parabola(self, jet);
    remove_own_push(self, jet);
    factorise(m, self->padded);
    for (int a = 0; a < m->count; a++) {
        self->rules[a] = rule_for(self, a);
        self->nodes *= self->rules[a].count;
    }
    zi_fill(m->mass, 0, self->padded);
}

/* Evaluates the rows at one node, sets `step` to its distance from the mode, and puts each row's
 * mass there in `mass`. */
static const zi_jet *visit(const tile *self, int node, int order, double *mass)
{
    zi_inla_row_correction *m = self->m;
    double z[P], log_weight = 0, *parabola = mass;
    zi_copy(parabola, m->value, self->padded);
    for (int a = 0; a < m->count; node /= self->rules[a++].count) {
        z[a] = self->rules[a].z[node % self->rules[a].count];
        log_weight += self->rules[a].log_weight[node % self->rules[a].count];
        zi_copy(m->step[a], m->offset[a], self->padded);
        for (int c = 0; c <= a; c++)
            self->model->ops->combine(self->padded, 1, m->root[a][c], &z[c], m->step[a]);
        for (int i = 0; i < self->padded; i++) {
            double slope = m->slope[a][i] + (m->bend[a][a][i] - m->lift[a][i]) * m->step[a][i] / 2;
            for (int c = 0; c < a; c++)
                slope += m->bend[a][c][i] * m->step[c][i];
            parabola[i] += slope * m->step[a][i];
            m->work->predictor[m->used[a]][i] = m->mode[a][i] + m->step[a][i];
        }
    }
    const zi_jet *jet =
        zi_kernel_evaluate(&self->model->kernel, &self->rows, order, &m->work->kernel);
    for (int i = 0; i < self->rows.count; i++) {
        double log_mass = log_weight + self->weight[i] * (jet->at[ZI_D0][i] - parabola[i]);
        mass[i] = log_mass > -600 ? exp(log_mass < 50 ? log_mass : 50) : 0;
        m->mass[i] += mass[i];
    }
    return jet;
}

void zi_inla_row_correction_moments(zi_inla_row_correction *tilted,
                                    const zi_inla_conditional *slice, int64_t block,
                                    bool sampling_weights)
{
    tile self;
    begin(&self, tilted, slice, block, true);
    double(*moments)[ZI_STRIDE] = tilted->moments, *mass = tilted->work->row;
    memset(tilted->moments, 0, sizeof tilted->moments);
    for (int node = 0; node < self.nodes; node++) {
        const double *l = visit(&self, node, 0, mass)->at[ZI_D0];
        for (int i = 0; i < self.rows.count; i++) {
            double gap = mass[i] > 0
                             ? (sampling_weights ? self.weight[i] : 1) * (l[i] - tilted->value[i])
                             : 0;
            moments[ZI_ROW_MOMENT_MEAN][i] += mass[i] * gap;
            moments[ZI_ROW_MOMENT_SQUARE][i] += mass[i] * gap * gap;
            moments[ZI_ROW_MOMENT_EXPONENTIAL][i] += mass[i] * exp(gap < 500 ? gap : 500);
            for (int a = 0; a < tilted->count; a++)
                moments[ZI_ROW_MOMENT_PREDICTOR + tilted->used[a]][i] +=
                    mass[i] * tilted->step[a][i];
        }
    }
    for (int i = 0; i < self.rows.count; i++) {
        tilted->at_mode[i] = (sampling_weights ? self.weight[i] : 1) * tilted->value[i];
        for (int k = 0; k < ZI_ROW_MOMENTS; k++)
            moments[k][i] = tilted->mass[i] > 0 ? moments[k][i] / tilted->mass[i]
                                                : k == ZI_ROW_MOMENT_EXPONENTIAL;
        for (int a = 0; a < tilted->count; a++)
            moments[ZI_ROW_MOMENT_PREDICTOR + tilted->used[a]][i] += tilted->mode[a][i];
    }
}

/* Completes one row's gain and slopes. Rows that push on the same effects also add their
 * skewnesses, by push . offset / 3 times their squared correlation, for which the others' share of
 * the push stands. Where the others push a row far the series diverges, and fades back to
 * Laplace's. */
static double finish_row(const tile *self, int i, double (*slopes)[ZI_STRIDE])
{
    const zi_inla_row_correction *m = self->m;
    double gain = log(m->mass[i]), distance = 0;
    for (int a = 0; a < m->count; a++) {
        double variance = m->root[a][a][i] * m->root[a][a][i], offset = m->offset[a][i],
               push = m->push[a][i];
        if (variance == 0 || offset == 0)
            continue;
        double shared = fabs(offset) / (fabs(offset) + fabs(push) * variance);
        gain += push * offset * (shared / 3 - 0.5);
        distance += offset * offset / variance;
    }
    double trust = m->mass[i] > 0 ? exp(-10 * distance * distance) : 0;
    for (int a = 0; a < m->count; a++) {
        double *slope = &slopes[m->used[a]][i], plain = m->push[a][i];
        *slope = plain + (trust > 0 ? trust * (*slope * self->weight[i] / m->mass[i] - plain) : 0);
    }
    return trust > 0 ? trust * gain : 0;
}

/* With R the likelihood less its parabola, the exact integral is Laplace's times E exp(sum R). Once
 * the pushes have moved the normal, the rows are taken as independent, which gives
 *
 *     sum log E exp(R) - push . offset / 2,
 *
 * and the gradient gains the tilted mean of each row's R'. */
double zi_inla_row_correction_correction(zi_inla_row_correction *tilted,
                                         const zi_inla_conditional *slice, int64_t block,
                                         double (*slopes)[ZI_STRIDE])
{
    tile self;
    begin(&self, tilted, slice, block, false);
    double *mass = tilted->work->row, *rest = tilted->work->root, sum = 0;
    memset(slopes, 0, P * sizeof *slopes);
    for (int node = 0; self.nodes > 1 && node < self.nodes; node++) {
        const zi_jet *jet = visit(&self, node, 1, mass);
        for (int a = 0; a < tilted->count; a++) {
            copy_slot(jet, ZI_D1(tilted->used[a]), self.padded, rest);
            for (int c = 0; c < tilted->count; c++)
                for (int i = 0; i < self.rows.count; i++)
                    rest[i] -= entry(tilted->bend, a, c)[i] * tilted->step[c][i];
            for (int i = 0; i < self.rows.count; i++)
                slopes[tilted->used[a]][i] +=
                    mass[i] > 0 ? mass[i] * (rest[i] - tilted->slope[a][i]) : 0;
        }
    }
    for (int i = 0; i < self.rows.count; i++)
        sum += finish_row(&self, i, slopes);
    return sum;
}
