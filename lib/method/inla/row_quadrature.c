#include "method/inla/row_quadrature.h"

#include "linalg/dense.h"

enum {
    P = ZI_PREDICTORS
};

/* A predictor with a smaller standard deviation is known, but for rounding. */
static const double least_sd = 1e-8;
/* Three Gauss-Hermite nodes are exact to the fifth power of z. That serves while the predictor
 * varies by less than the unit over which a log-likelihood departs from a polynomial, and the row
 * supplies little of its precision. */
static const double narrow_sd = 0.5, low_leverage = 0.1;
/* The trapezoid rule spans this many standard deviations, beyond which a normal has mass 6e-7. */
static const double reach = 5;
/* Masses within these logs can be squared and summed without leaving the range of a double. */
static const double least_log_mass = -600, most_log_mass = 50;

zi_row_quadrature *zi_row_quadrature_new(zi_pool *pool, const zi_laplace *laplace)
{
    const zi_blocked_rows *model = laplace->latent->model;
    int64_t workers = zi_min(laplace->team->size, zi_blocked_rows_tasks(model));
    zi_row_quadrature *all = ZI_NEW(pool, zi_row_quadrature, workers);
    zi_block_work *work = zi_block_work_new(pool, model, workers);
    for (int64_t w = 0; w < workers && !pool->failed; w++)
        all[w].work = &work[w];
    return pool->failed ? NULL : all;
}

zi_row_quadrature *zi_row_quadrature_of(zi_row_quadrature *all, const zi_laplace *laplace,
                                        int64_t task, int worker)
{
    return &all[laplace->team->size <= zi_blocked_rows_tasks(laplace->latent->model) ? worker
                                                                                     : task];
}

/* target = X x + Z u, for one predictor. `x` may be NULL. */
static void multiply(const zi_row_quadrature *self, const zi_latent *latent, int64_t block, int a,
                     const double *x, const double *u, double *target)
{
    zi_fill(target, 0, self->padded);
    if (x)
        zi_block_add_product(self->model, block, self->used[a], x, target);
    zi_latent_add_product(latent, block, self->used[a], u, target);
}

/* Sets `offset` to the mean less the mode, and leaves the covariances in `root`. Those are no wider
 * than the curvature gives: in a stretched normal, q could exceed the whole precision. */
static void find_normal(zi_row_quadrature *self, const zi_normal_approximation *normal, int64_t b)
{
    const zi_laplace *laplace = normal->laplace;
    const zi_latent *latent = laplace->latent;
    for (int a = 0; a < self->count; a++) {
        for (int c = 0; c <= a; c++)
            zi_laplace_row_covariance(laplace, b, self->used[c], self->used[a], self->root[a][c]);
        if (normal->rank == 0) {
            multiply(self, latent, b, a, NULL, laplace->skew_shift, self->offset[a]);
            continue;
        }
        multiply(self, latent, b, a, normal->mean, normal->effect_mean, self->offset[a]);
        multiply(self, latent, b, a, normal->x, laplace->mode, self->step[a]);
        zi_axpy(self->padded, -1, self->step[a], self->offset[a]);
    }
    for (int64_t k = 0; k < normal->rank; k++) {
        double unstretch = 1 / fmax(normal->axis_sd[k] * normal->axis_sd[k], 1);
        for (int a = 0; a < self->count; a++) {
            multiply(self, latent, b, a, normal->root + k * laplace->size,
                     normal->effect_root + k * laplace->pattern.size, self->step[a]);
            for (int c = 0; c <= a; c++)
                for (int i = 0; i < self->padded; i++)
                    self->root[a][c][i] += unstretch * self->step[a][i] * self->step[c][i];
        }
    }
}

static void find_quadratic(zi_row_quadrature *self, const zi_laplace *laplace, const zi_jet *jet)
{
    zi_copy_derivative(jet, ZI_D0, self->padded, self->value);
    for (int a = 0; a < self->count; a++) {
        zi_copy_derivative(jet, ZI_D1(self->used[a]), self->padded, self->first[a]);
        for (int c = 0; c <= a; c++)
            zi_copy_derivative(jet, ZI_D2(self->used[c], self->used[a]), self->padded,
                               self->second[a][c]);
        bool clipped = laplace->clip_negative_curvature && laplace->latent->enters[self->used[a]];
        for (int i = 0; i < self->padded; i++)
            self->clipped[a][i] = clipped && self->second[a][a][i] > 0 ? self->second[a][a][i] : 0;
    }
}

/* To first order, each row's skewness shifts the mean by V times its determinant gradient. The
 * offset loses the row's own shift, which its true likelihood puts back. */
static void remove_own_shift(zi_row_quadrature *self, const zi_jet *jet)
{
    for (int a = 0; a < self->count; a++) {
        double *gradient = self->determinant_gradient[a];
        zi_fill(gradient, 0, self->padded);
        for (int k = 0; k < self->count * self->count; k++) {
            int c = k / self->count, d = k % self->count;
            const double *third =
                zi_jet_get(jet, zi_slot3(self->used[a], self->used[c], self->used[d]));
            const double *covariance = zi_lower_entry(self->root, c, d);
            for (int i = 0; third && i < self->padded; i++)
                if (self->clipped[c][i] + self->clipped[d][i] == 0)
                    gradient[i] += self->weight[i] * covariance[i] * third[i] / 2;
        }
        for (int c = 0; c < self->count; c++)
            for (int i = 0; i < self->padded; i++)
                self->offset[c][i] -= zi_lower_entry(self->root, a, c)[i] * gradient[i];
    }
}

static void factorise(zi_row_quadrature *self)
{
    double(*root)[P][ZI_STRIDE] = self->root;
    for (int a = 0; a < self->count; a++)
        for (int c = 0; c <= a; c++)
            for (int i = 0; i < self->padded; i++) {
                double rest = root[a][c][i];
                for (int k = 0; k < c; k++)
                    rest -= root[a][k][i] * root[c][k][i];
                root[a][c][i] = a == c                     ? sqrt(fmax(rest, 0))
                                : root[c][c][i] > least_sd ? rest / root[c][c][i]
                                                           : 0;
            }
}

/* The trapezoid rule's steps are at most a standard deviation, and as far as its nodes allow at
 * most one unit of the predictor. */
static zi_row_rule rule_for(const zi_row_quadrature *self, const zi_latent *latent, int a)
{
    const double *root = self->root[a][a];
    double sd = zi_largest(self->rows.count, root), leverage = 0;
    for (int i = 0; latent->enters[self->used[a]] && i < self->rows.count; i++) {
        double own = self->weight[i] * fabs(self->second[a][a][i]) * root[i] * root[i];
        leverage = own > leverage ? own : leverage;
    }
    if (!(sd > least_sd))
        return (zi_row_rule){1};
    if (self->used[a] >= ZI_DISPERSION || (sd < narrow_sd && leverage < low_leverage))
        return (zi_row_rule){3, {-sqrt(3), 0, sqrt(3)}, {-log(6), log(4.0 / 6), -log(6)}};
    int half = (int)fmin(ceil(reach * fmax(sd, 1)), (ZI_MOST_ROW_NODES - 1) / 2.0);
    zi_row_rule wide = {2 * half + 1};
    for (int k = 0; k < wide.count; k++) {
        wide.z[k] = reach * (k - half) / half;
        wide.log_weight[k] = log(reach / (half * sqrt(2 * M_PI))) - wide.z[k] * wide.z[k] / 2;
    }
    return wide;
}

void zi_row_quadrature_start(zi_row_quadrature *quadrature, const zi_normal_approximation *normal,
                             int64_t block)
{
    zi_row_quadrature *self = quadrature;
    const zi_laplace *laplace = normal->laplace;
    self->model = laplace->latent->model;
    self->rows =
        zi_latent_rows(laplace->latent, block, normal->x, laplace->mode, normal->table, self->work);
    self->weight = zi_blocked_rows_column(self->model, block, ZI_STORED_WEIGHT);
    self->padded = zi_padded(self->rows.count);
    self->count = 0;
    for (int c = 0; c < P; c++)
        if (self->rows.predictor[c]) {
            zi_copy(self->mode[self->count], self->rows.predictor[c], self->padded);
            self->used[self->count++] = c;
        }
    find_normal(self, normal, block);
    const zi_jet *jet =
        zi_kernel_evaluate(&self->model->kernel, &self->rows, 3, &self->work->kernel);
    find_quadratic(self, laplace, jet);
    remove_own_shift(self, jet);
    factorise(self);
    self->nodes = 1;
    for (int a = 0; a < self->count; a++) {
        self->rules[a] = rule_for(self, laplace->latent, a);
        self->nodes *= self->rules[a].count;
    }
    zi_fill(self->total, 0, self->padded);
}

const zi_jet *zi_row_quadrature_visit(zi_row_quadrature *quadrature, int node, int order)
{
    zi_row_quadrature *self = quadrature;
    double z[P], log_weight = 0, *quadratic = self->mass;
    zi_copy(quadratic, self->value, self->padded);
    for (int a = 0; a < self->count; node /= self->rules[a++].count) {
        double *step = self->step[a];
        z[a] = self->rules[a].z[node % self->rules[a].count];
        log_weight += self->rules[a].log_weight[node % self->rules[a].count];
        zi_copy(step, self->offset[a], self->padded);
        for (int c = 0; c <= a; c++)
            self->model->ops->combine(self->padded, 1, self->root[a][c], &z[c], step);
        for (int i = 0; i < self->padded; i++) {
            double slope =
                self->first[a][i] + (self->second[a][a][i] - self->clipped[a][i]) * step[i] / 2;
            for (int c = 0; c < a; c++)
                slope += self->second[a][c][i] * self->step[c][i];
            quadratic[i] += slope * step[i];
            self->work->predictor[self->used[a]][i] = self->mode[a][i] + step[i];
        }
    }
    const zi_jet *jet =
        zi_kernel_evaluate(&self->model->kernel, &self->rows, order, &self->work->kernel);
    for (int i = 0; i < self->rows.count; i++) {
        double log_mass = log_weight + self->weight[i] * (jet->at[ZI_D0][i] - quadratic[i]);
        self->mass[i] = log_mass > least_log_mass
                            ? exp(log_mass < most_log_mass ? log_mass : most_log_mass)
                            : 0;
        self->total[i] += self->mass[i];
    }
    return jet;
}

/* The other rows give the predictors the density normal * exp(-q) / E exp(-q), so the integral is
 * total / E exp(-q). With q = q0 + b'z + z'Mz / 2 in the normal's own z,
 *
 *     log E exp(-q) = -q0 + (b' (I + M)^-1 b - log det(I + M)) / 2.
 *
 * One elimination of the predictors in turn gives both terms. */
double zi_row_quadrature_left_out(const zi_row_quadrature *quadrature, int row)
{
    const zi_row_quadrature *self = quadrature;
    int n = self->count;
    double w = self->weight[row], log_integral = log(self->total[row]) + w * self->value[row];
    double b[P] = {0}, m[P][P] = {0};
    for (int a = 0; a < n; a++) {
        double first = w * self->first[a][row], moved = 0;
        for (int c = 0; c < n; c++) {
            double second = w * (a == c  ? self->second[a][a][row] - self->clipped[a][row]
                                 : a > c ? self->second[a][c][row]
                                         : self->second[c][a][row]);
            moved += second * self->offset[c][row];
            for (int j = 0; j <= a; j++)
                for (int k = 0; k <= c; k++)
                    m[j][k] += self->root[a][j][row] * second * self->root[c][k][row];
        }
        log_integral += (first + moved / 2) * self->offset[a][row];
        for (int j = 0; j <= a; j++)
            b[j] += self->root[a][j][row] * (first + moved);
    }
    for (int j = 0; j < n; j++) {
        double pivot = 1 + m[j][j];
        if (!(pivot > 0))
            return NAN;
        log_integral -= (b[j] * b[j] / pivot - log(pivot)) / 2;
        for (int k = j + 1; k < n; k++) {
            b[k] -= m[k][j] / pivot * b[j];
            for (int c = j + 1; c < n; c++)
                m[k][c] -= m[k][j] / pivot * m[j][c];
        }
    }
    return log_integral;
}
