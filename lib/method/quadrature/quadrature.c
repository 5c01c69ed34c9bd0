/* Each group's change of coordinates, before and after the sums over nodes. */
#include "method/quadrature/sums.h"

#include <math.h>

typedef double matrix[ZI_EFFECTS][ZI_EFFECTS];

typedef struct zi_adaptive_quadrature {
    const zi_laplace *laplace;
    zi_quadrature sums;
    matrix q;
    /* Effect e of group g is first[e] + g step[e], and has column e of Z. */
    int32_t first[ZI_EFFECTS], step[ZI_EFFECTS];
    zi_laplace_moments moments;
} adaptive;

static int32_t effect_of(const adaptive *self, int32_t g, int e)
{
    return self->first[e] + g * self->step[e];
}

/* The entry of H for a group's effects i >= j, or -1. */
static int32_t place_of(const adaptive *self, int32_t g, int i, int j)
{
    const zi_pattern *pattern = &self->laplace->pattern;
    int32_t column = effect_of(self, g, j), row = effect_of(self, g, i);
    for (int32_t e = pattern->start[column]; e < pattern->start[column + 1]; e++)
        if (pattern->row[e] == row)
            return e;
    return -1;
}

/* C is the inverse of the lower triangular R with R' R = H. */
static void find_root(const adaptive *self, int32_t g, matrix c)
{
    int d = self->sums.task.width;
    matrix r = {0};
    for (int i = d; i-- > 0;)
        for (int j = i; j >= 0; j--) {
            int32_t place = place_of(self, g, i, j);
            double left = place < 0 ? 0 : self->laplace->hessian[place];
            for (int k = i + 1; k < d; k++)
                left -= r[k][i] * r[k][j];
            r[i][j] = i == j ? sqrt(left) : left / r[i][i];
        }
    for (int i = 0; i < d; i++)
        for (int j = 0; j <= i; j++) {
            double left = i == j;
            for (int k = j; k < i; k++)
                left -= r[i][k] * c[k][j];
            c[j][i] = 0;
            c[i][j] = left / r[i][i];
        }
}

static void enter_group(void *owner, int32_t g, zi_quadrature_group *group)
{
    const adaptive *self = owner;
    int d = self->sums.task.width;
    double(*c)[ZI_EFFECTS] = group->root;
    find_root(self, g, c);
    for (int i = 0; i < d; i++) {
        double row[ZI_EFFECTS] = {0}; /* of C' Q */
        group->prior_slope[i] = 0;
        for (int j = 0; j < d; j++) {
            for (int k = i; k < d; k++)
                row[j] += c[k][i] * self->q[k][j];
            group->prior_slope[i] += row[j] * self->laplace->mode[effect_of(self, g, j)];
        }
        for (int j = 0; j < d; j++) {
            group->prior[i][j] = 0;
            for (int k = j; k < d; k++)
                group->prior[i][j] += row[k] * c[k][j];
        }
    }
}

/* Entry (i, j) of C A C'. */
static double to_effects(const zi_quadrature_group *group, const double (*a)[ZI_EFFECTS], int i,
                         int j)
{
    double sum = 0;
    for (int k = 0; k <= i; k++)
        for (int l = 0; l <= j; l++)
            sum += group->root[i][k] * a[k][l] * group->root[j][l];
    return sum;
}

/* As H moves C, the log-likelihood changes by -tr(C G C' dH) / 2, where G is symmetric with the
 * lower triangle of I + E (dh/dt) t'. G is I for one node, and vanishes as the rule becomes exact.
 */
static void leave_group(void *owner, int32_t g, const zi_quadrature_group *group)
{
    const adaptive *self = owner;
    int d = self->sums.task.width;
    matrix stein;
    double shift[ZI_EFFECTS] = {0}, mode[ZI_EFFECTS];
    for (int i = 0; i < d; i++) {
        for (int j = 0; j <= i; j++) {
            double sum = (i == j) + group->score[i][j] - group->prior_slope[i] * group->mean[j];
            for (int k = 0; k < d; k++)
                sum -= group->prior[i][k] * group->square[k][j];
            stein[i][j] = stein[j][i] = sum;
            shift[i] += group->root[i][j] * group->mean[j];
        }
        mode[i] = self->laplace->mode[effect_of(self, g, i)];
        self->moments.shift[effect_of(self, g, i)] = shift[i];
    }
    for (int i = 0; i < d; i++)
        for (int j = 0; j <= i; j++) {
            int32_t place = place_of(self, g, i, j);
            if (place < 0)
                continue;
            double rows = to_effects(group, (const double(*)[ZI_EFFECTS])stein, i, j);
            self->moments.rows[place] = rows;
            self->moments.prior[place] = rows + to_effects(group, group->square, i, j) +
                                         mode[i] * shift[j] + shift[i] * mode[j];
        }
}

static void gather_precision(adaptive *self)
{
    const zi_terms *terms = self->laplace->latent->terms;
    for (int64_t t = 0, first = 0; t < terms->count; first += terms->terms[t++].block) {
        const double *value = self->laplace->precisions.q[t].values;
        for (int64_t j = first, end = first + terms->terms[t].block; j < end; j++)
            for (int64_t i = j; i < end; i++)
                self->q[i][j] = self->q[j][i] = *value++;
    }
}

zic_status zi_quadrature_correct(zi_laplace *laplace, zic_error **error)
{
    struct zi_laplace_state *state = laplace->state;
    adaptive *self = state->quadrature;

    gather_precision(self);
    ZI_CHECK(zi_quadrature_integrate(&self->sums, error));
    ZI_CHECK(zi_quadrature_give_slopes(&self->sums, error));
    state->value += zi_quadrature_total(&self->sums) - laplace->conditional;
    state->value = isfinite(state->value) ? state->value : -INFINITY;
    state->moments = self->moments;
    return ZIC_OK;
}

void zi_quadrature_add_shares(const zi_laplace *laplace, double *shares)
{
    const adaptive *self = laplace->state->quadrature;
    for (int32_t g = 0; g < self->sums.task.groups; g++)
        shares[effect_of(self, g, 0)] += self->sums.log_sum[g];
}

static adaptive *create(zi_laplace *laplace)
{
    zi_pool *pool = &laplace->pool;
    const zi_latent *latent = laplace->latent;
    const zi_terms *terms = latent->terms;
    int64_t slots = latent->model->block_count * ZI_BLOCK,
            entries = zi_pattern_entries(&laplace->pattern) + 1;
    adaptive *self = ZI_NEW(pool, adaptive, 1);
    int32_t *group_of_slot = ZI_NEW_RAW(pool, int32_t, slots), block = terms->terms[0].block;
    if (pool->failed)
        return NULL;
    self->laplace = laplace;
    int width = 0;
    for (int64_t t = 0; t < terms->count; t++)
        for (int32_t k = 0; k < terms->terms[t].block; k++) {
            self->first[width] = (int32_t)terms->first_effect[t] + k;
            self->step[width++] = terms->terms[t].block;
        }
    for (int64_t b = 0; b < latent->model->block_count; b++)
        for (int64_t slot = b * ZI_BLOCK; slot < b * ZI_BLOCK + latent->model->blocks[b].count;
             slot++)
            group_of_slot[slot] = latent->columns[0].index[slot] / block;
    self->moments =
        (zi_laplace_moments){ZI_NEW(pool, double, entries), ZI_NEW(pool, double, entries),
                             ZI_NEW(pool, double, terms->size)};
    zi_quadrature_init(&self->sums, laplace,
                       (zi_quadrature_task){terms->terms[0].pattern.size / block, group_of_slot,
                                            width, latent->columns, self, enter_group,
                                            leave_group});
    return self;
}

zic_status zi_laplace_set_nodes(zi_laplace *laplace, int nodes, zic_error **error)
{
    struct zi_laplace_state *state = laplace->state;
    if (nodes == laplace->nodes)
        return ZIC_OK;
    state->done = -1;
    laplace->nodes = nodes;
    if (nodes == 1)
        return ZIC_OK;
    if (state->quadrature == NULL)
        state->quadrature = create(laplace);
    ZI_CHECK(ZI_POOL_STATUS(&laplace->pool, error));
    int each[ZI_EFFECTS];
    for (int j = 0; j < ZI_EFFECTS; j++)
        each[j] = nodes;
    return zi_quadrature_set_rule(&state->quadrature->sums, each, error);
}
