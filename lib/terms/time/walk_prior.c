/* With S the sums that undo D from a start at 0, the walk without constraints has the covariance
 * K = S V S'. With them it is P K P', where P = I - N (C N)^-1 C and C N is diagonal. */
#include "terms/time/walk_prior.h"

#include <float.h>
#include <math.h>

static double gap(const zi_walk_prior *self, int32_t k)
{
    return self->x[k + 1] - self->x[k];
}

/* The variance of the difference that starts at knot k. */
static double difference_variance(const zi_walk_prior *self, int32_t k)
{
    return self->order == 1 ? gap(self, k) : (gap(self, k) + gap(self, k + 1)) / 2;
}

/* Column a of N at knot k. */
static double null_vector(const zi_walk_prior *self, int a, int32_t k)
{
    return a == 0 ? 1 : self->x[k];
}

/* u becomes K u. */
static void multiply_free(const zi_walk_prior *self, double *u)
{
    int32_t n = self->count, order = self->order;
    for (int32_t k = n - 2; k >= 0; k--)
        u[k] += u[k + 1];
    double moment = 0;
    for (int32_t k = n - 1; order == 2 && k > 0; k--)
        u[k] = moment += gap(self, k - 1) * u[k];
    double slope = 0;
    zi_fill(u, 0, order);
    for (int32_t k = order; k < n; k++) {
        double difference = difference_variance(self, k - order) * u[k];
        slope += difference;
        u[k] = u[k - 1] + (order == 1 ? difference : slope * gap(self, k - 1));
    }
}

/* u becomes P u for op 'N', or P' u for 'T'. */
static void project(const zi_walk_prior *self, char op, double *u)
{
    for (int a = 0; a < self->order; a++) {
        double sum = 0;
        for (int32_t k = 0; k < self->count; k++)
            sum += null_vector(self, a, k) * (op == 'N' ? self->weight[k] : 1) * u[k];
        for (int32_t k = 0; k < self->count; k++)
            u[k] -=
                sum / self->norms[a] * null_vector(self, a, k) * (op == 'N' ? 1 : self->weight[k]);
    }
}

void zi_walk_prior_solve(const zi_walk_prior *prior, double variance, double *u)
{
    project(prior, 'T', u);
    multiply_free(prior, u);
    project(prior, 'N', u);
    for (int32_t k = 0; k < prior->count; k++)
        u[k] *= variance / prior->scale;
}

/* The diagonal of K. For the second order it is the sum of v (x - x_i)^2 over the earlier knots i
 * at which the slope changes, which grows through its lower moments. */
static void find_free_variances(const zi_walk_prior *self, double *variance)
{
    double mass = 0, moment = 0;
    variance[0] = 0;
    for (int32_t k = 1; k < self->count; k++) {
        double h = gap(self, k - 1);
        mass += self->order == 2 && k > 1 ? difference_variance(self, k - 2) : 0;
        variance[k] = variance[k - 1] + (self->order == 1 ? h : h * (2 * moment + h * mass));
        moment += h * mass;
    }
}

/* With c = C' (C N)^-1, the diagonal of P K P' is that of K - N c' K - P K c N'. */
static double find_scale(const zi_walk_prior *self, double *variance, double *work)
{
    find_free_variances(self, variance);
    for (int a = 0; a < self->order; a++) {
        for (int32_t k = 0; k < self->count; k++)
            work[k] = self->weight[k] * null_vector(self, a, k) / self->norms[a];
        multiply_free(self, work);
        for (int pass = 0; pass < 2; pass++) {
            for (int32_t k = 0; k < self->count; k++)
                variance[k] -= null_vector(self, a, k) * work[k];
            project(self, 'N', work);
        }
    }
    double sum = 0;
    for (int32_t k = 0; k < self->count; k++)
        sum += self->weight[k] * log(fmax(variance[k], DBL_MIN));
    return exp(sum / self->norms[0]);
}

/* Adds the square of the difference that starts at knot k, over its variance. */
static void add_difference(zi_walk_prior *self, const zi_pattern *band, int32_t k)
{
    double c[3] = {-1, 1}, precision = self->scale / difference_variance(self, k);
    if (self->order == 2) {
        c[0] = 1 / gap(self, k);
        c[2] = 1 / gap(self, k + 1);
        c[1] = -c[0] - c[2];
    }
    for (int j = 0; j <= self->order; j++)
        for (int i = j; i <= self->order; i++)
            self->values[band->start[k + j] + i - j] += precision * c[i] * c[j];
    self->log_det += log(precision * c[self->order] * c[self->order]);
}

/* On an orthonormal basis of C u = 0, the determinant is that which add_difference has summed,
 * times det(C N)^2 / (det(C C') det(N_1)^2), where N_1 is the first rows of N. */
static double log_det_of_constraints(const zi_walk_prior *self)
{
    double cc[3] = {0};
    for (int32_t k = 0; k < self->count; k++)
        for (int power = 0; power < 3; power++)
            cc[power] += self->weight[k] * self->weight[k] * pow(self->x[k], power);
    if (self->order == 1)
        return 2 * log(self->norms[0]) - log(cc[0]);
    return 2 * log(self->norms[0] * self->norms[1] / gap(self, 0)) -
           log(cc[0] * cc[2] - cc[1] * cc[1]);
}

void zi_walk_prior_init(zi_walk_prior *prior, zi_pool *pool, const zi_pattern *band)
{
    int32_t n = prior->count, order = prior->order;
    int32_t *start = ZI_NEW(pool, int32_t, order + 1),
            *index = ZI_NEW(pool, int32_t, (int64_t)order * n);
    double *value = ZI_NEW(pool, double, (int64_t)order *n);
    zi_anchor *anchors = ZI_NEW(pool, zi_anchor, order);
    prior->values = ZI_NEW(pool, double, (int64_t)(order + 1) * n);
    if (pool->failed)
        return;
    for (int a = 0; a < order; a++) {
        start[a + 1] = start[a] + n;
        for (int32_t k = 0; k < n; k++) {
            index[start[a] + k] = k;
            value[start[a] + k] = prior->weight[k] * null_vector(prior, a, k);
            prior->norms[a] += value[start[a] + k] * null_vector(prior, a, k);
        }
    }
    prior->scale = find_scale(prior, prior->values, prior->values + n);
    zi_fill(prior->values, 0, 2 * (int64_t)n);
    for (int32_t k = 0; k + order < n; k++)
        add_difference(prior, band, k);
    prior->log_det += log_det_of_constraints(prior);
    for (int a = 0; a < order; a++) {
        int32_t end = a == 0 ? 0 : n - 1;
        anchors[a] = (zi_anchor){end, 1 / prior->values[band->start[end]]};
    }
    prior->constraints = (zi_constraints){order, start, index, value, anchors};
}
