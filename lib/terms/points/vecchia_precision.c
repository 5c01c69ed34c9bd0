/* The kriging systems of Vecchia's approximation, and the precision that they make. */
#include "terms/points/vecchia.h"

/* The correlations of `count` neighbours and then of a place, as a lower triangle by rows. */
typedef struct {
    int count;
    double l[ZI_MOST_LOCAL * (ZI_MOST_LOCAL + 1) / 2], inverse[ZI_MOST_LOCAL];
} local_system;

typedef struct {
    double *correlations; /* by Q's pattern, and then their slopes */
    double *b, *d, variance;
    local_system system;
} workspace;

/* x becomes L'^-1 x, among the neighbours. */
static void solve_backward(const local_system *self, double *x)
{
    for (int i = self->count - 1; i >= 0; i--) {
        const double *row = self->l + i * (i + 1) / 2;
        double solved = x[i] *= self->inverse[i];
        for (int j = 0; j < i; j++)
            x[j] -= row[j] * solved;
    }
}

/* The first `count` of x become L^-1 x. */
static void solve_forward(const local_system *self, int count, double *x)
{
    const double *row = self->l;
    for (int i = 0; i < count; row += ++i) {
        double sum = x[i];
        for (int j = 0; j < i; j++)
            sum -= row[j] * x[j];
        x[i] = sum * self->inverse[i];
    }
}

/* Factorises the system, fills b and returns d, which is NaN if rounding has won. These loops beat
 * LAPACK's calls at so small a size, and take no lock. */
static double krige(local_system *self, double nugget, double *b)
{
    double *row = self->l, d = NAN;
    for (int i = 0; i <= self->count; row += ++i) {
        solve_forward(self, i, row);
        d = 1 + nugget;
        for (int j = 0; j < i; j++)
            d -= row[j] * row[j];
        self->inverse[i] = 1 / sqrt(d);
        if (i == self->count)
            zi_copy(b, row, i);
    }
    solve_backward(self, b);
    return d > 0 ? d : NAN;
}

/* With v = (-b, 1) and t = C' v over the neighbours and the place, the slope of d is v' t and that
 * of b is C^-1 t. The slope of v v' / d is then g v' + v g', for g = (v' - v d' / (2 d)) / d.
 * Returns the slope of log d. */
static double add_slope(const local_system *system, const int32_t *entries, const double *c_slope,
                        const double *v, double d, double *q_slope)
{
    int count = system->count;
    double t[ZI_MOST_LOCAL] = {0}, growth = 0;
    for (int i = 0, e = 0; i <= count; i++, e++) {
        double sum = 0;
        for (int j = 0; j < i; j++, e++) {
            sum += c_slope[entries[e]] * v[j];
            t[j] += c_slope[entries[e]] * v[i];
        }
        t[i] = sum;
        growth += 2 * sum * v[i] / d;
    }
    solve_forward(system, count, t);
    solve_backward(system, t);
    t[count] = 0;
    for (int i = 0, e = 0; i <= count; i++) {
        t[i] = -(t[i] + v[i] * growth / 2) / d;
        for (int j = 0; j <= i; j++)
            q_slope[entries[e++]] += t[i] * v[j] + v[i] * t[j];
    }
    return growth;
}

static void add_place(const zi_term *term, int64_t k, int slope_count, zi_precision *q)
{
    const zi_vecchia *self = term->data;
    workspace *work = q->work;
    const int32_t *entries = self->entries + k * zi_vecchia_local_entries(self);
    int64_t stride = zi_pattern_entries(&term->pattern);
    local_system *system = &work->system;
    int count = system->count = zi_vecchia_count_near(self, k);
    for (int e = 0; e < (count + 1) * (count + 2) / 2; e++)
        system->l[e] = work->correlations[entries[e]];
    double v[ZI_MOST_LOCAL] = {0}, *b = work->b + k * self->neighbours,
           d = work->d[k] = krige(system, self->places.nugget, b);
    q->log_det -= log(d);
    for (int i = 0, e = 0; i <= count; i++) {
        v[i] = i < count ? -b[i] : 1;
        double scaled = v[i] / d;
        for (int j = 0; j <= i; j++)
            q->values[entries[e++]] += scaled * v[j];
    }
    for (int h = 1; h <= slope_count; h++)
        q->log_det_slopes[h] -= add_slope(system, entries, work->correlations + h * stride, v, d,
                                          q->slopes + h * stride);
}

zic_status zi_vecchia_precision(const zi_term *term, const double *hyper, bool slopes,
                                zi_precision *q, zic_error **error)
{
    if (zi_field_rejects(term, hyper, q))
        return ZIC_OK;
    const zi_vecchia *self = term->data;
    const zi_pattern *pattern = &term->pattern;
    workspace *work = q->work;
    int64_t entries = zi_pattern_entries(pattern);
    zi_correlation correlation = zi_places_correlation(&self->places, hyper);
    for (int32_t j = 0; j < pattern->size; j++)
        for (int32_t e = pattern->start[j] + 1; e < pattern->start[j + 1]; e++)
            work->correlations[e] = zi_correlation_at(&correlation, &self->positions[j],
                                                      &self->positions[pattern->row[e]],
                                                      work->correlations + entries + e, entries);
    zi_fill(q->values, 0, entries);
    zi_fill(q->slopes + entries, 0, entries * correlation.slope_count);
    zi_fill(q->log_det_slopes, 0, term->hyper_count);
    q->log_det = 0;
    for (int64_t k = 0; k < self->size; k++)
        add_place(term, k, slopes ? correlation.slope_count : 0, q);
    work->variance = exp(2 * hyper[0]);
    zi_field_scale(term, hyper, slopes, entries, self->size, q);
    return ZIC_OK;
}

/* Q = (I - B)' D^-1 (I - B), where B is triangular in the order. */
void zi_vecchia_solve(const zi_term *term, const zi_precision *q, double *x)
{
    const zi_vecchia *self = term->data;
    const workspace *work = q->work;
    int64_t m = self->neighbours;
    for (int64_t k = self->size - 1; k >= 0; k--)
        for (int64_t j = k * m; j < (k + 1) * m && self->near[j] >= 0; j++)
            x[self->near[j]] += work->b[j] * x[self->order[k]];
    for (int64_t k = 0; k < self->size; k++) {
        double sum = work->variance * work->d[k] * x[self->order[k]];
        for (int64_t j = k * m; j < (k + 1) * m && self->near[j] >= 0; j++)
            sum += work->b[j] * x[self->near[j]];
        x[self->order[k]] = sum;
    }
}

zic_status zi_vecchia_new_work(const zi_term *term, zi_pool *pool, void **work, zic_error **error)
{
    const zi_vecchia *self = term->data;
    workspace own = {ZI_NEW(pool, double, term->hyper_count *zi_pattern_entries(&term->pattern)),
                     ZI_NEW(pool, double, (int64_t)self->size * self->neighbours),
                     ZI_NEW(pool, double, self->size)};
    *work = zi_pool_copy(pool, &own, 1, sizeof own);
    return ZI_POOL_STATUS(pool, error);
}

double zi_vecchia_krige_position(const zi_vecchia *self, const zi_correlation *correlation,
                                 int64_t group, const zi_position *p, int32_t *near, double *weight,
                                 double *reach)
{
    local_system system = {0};
    int count = system.count = zi_vecchia_find_near(self, group, p, INT32_MAX, near, reach);
    for (int i = 0, e = 0; i <= count; i++, e++)
        for (int j = 0; j < i; j++)
            system.l[e++] = zi_correlation_value(
                correlation, i < count ? &self->positions[near[i]] : p, &self->positions[near[j]]);
    return krige(&system, self->places.nugget, weight);
}
