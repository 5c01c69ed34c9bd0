#include "linalg/lanes.h"
#include "simd/vec.h"

/* Steps k over the lanes. The width is a constant once inlined, so the loop becomes vectors. */
#define FOR_WIDTH _Pragma("GCC unroll 1") for (int64_t k = 0; k < width; k++)

#define FOR_BELOW(e, pattern, i)                                                                   \
    for (int32_t(e) = (pattern)->start[i] + 1, end = (pattern)->start[(i) + 1]; (e) < end; (e)++)

#define BY_WIDTH(function, first, ...)                                                             \
    (width == 1 ? function(first, 1, __VA_ARGS__) : function(first, ZI_LANES, __VA_ARGS__))

/* One column of a triangular solve, given its `count` entries from the diagonal down. */
VEC_INLINE void solve_column(int64_t width, char op, int32_t count, const int32_t *row,
                             const double *restrict l, double *restrict x)
{
    double own[ZI_LANES], inverse = 1 / l[0];
    FOR_WIDTH own[k] = x[row[0] * width + k];
    if (op == 'N') {
        FOR_WIDTH x[row[0] * width + k] = own[k] *= inverse;
        for (int32_t e = 1; e < count; e++) {
            double *other = x + row[e] * width;
            FOR_WIDTH other[k] -= l[e] * own[k];
        }
        return;
    }
    /* Two sums, so that neither waits for its last addition. */
    double second[ZI_LANES] = {0};
    int32_t e = 1;
    for (; e + 1 < count; e += 2) {
        FOR_WIDTH own[k] -= l[e] * x[row[e] * width + k];
        FOR_WIDTH second[k] -= l[e + 1] * x[row[e + 1] * width + k];
    }
    if (e < count)
        FOR_WIDTH own[k] -= l[e] * x[row[e] * width + k];
    FOR_WIDTH x[row[0] * width + k] = (own[k] + second[k]) * inverse;
}

VEC_INLINE void solve_lanes(const zi_incomplete *a, int64_t width, char op, double *x)
{
    const int32_t *start = a->pattern.start;
    for (int32_t step = 0; step < a->pattern.size; step++) {
        int32_t i = op == 'N' ? step : a->pattern.size - 1 - step;
        solve_column(width, op, start[i + 1] - start[i], a->pattern.row + start[i], a->l + start[i],
                     x);
    }
}

static void solve(const zi_incomplete *a, int width, char op, double *x)
{
    BY_WIDTH(solve_lanes, a, op, x);
}

static void solve_panels(const zi_panels *l, double *x)
{
    for (int32_t s = 0; s < l->count; s++) {
        zi_panel p = zi_panel_at(l, s);
        for (int32_t j = 0; j < p.width; j++)
            solve_column(ZI_LANES, 'N', p.height - j, p.row + j,
                         l->values + p.start + (int64_t)j * (p.height + 1), x);
    }
    for (int32_t s = l->count; s-- > 0;) {
        zi_panel p = zi_panel_at(l, s);
        for (int32_t j = p.width; j-- > 0;)
            solve_column(ZI_LANES, 'T', p.height - j, p.row + j,
                         l->values + p.start + (int64_t)j * (p.height + 1), x);
    }
}

/* A panel's elements of x are gathered into t, so that its columns meet them as vectors. */
static void solve_panel(zi_panel p, const double *restrict l, char op, double *restrict x,
                        double *restrict t)
{
    for (int i = 0; i < p.height; i++)
        t[i] = x[p.row[i]];
    for (int step = 0; step < p.width; step++) {
        int j = op == 'N' ? step : p.width - 1 - step, i = j + 1, end = p.height;
        const double *column = l + (int64_t)j * p.height;
        double own = t[j], inverse = 1 / column[j];
        /* Vectors count from the far end, so that each column loads what the last one stored. */
        if (op == 'N') {
            t[j] = own *= inverse;
            for (; end - VEC_LANES >= i; end -= VEC_LANES)
                vec_store(t + end - VEC_LANES,
                          vec_load(t + end - VEC_LANES) - own * vec_load(column + end - VEC_LANES));
            for (; i < end; i++)
                t[i] -= column[i] * own;
            continue;
        }
        vec sum = {0};
        for (; end - VEC_LANES > i; end -= VEC_LANES)
            sum += vec_load(column + end - VEC_LANES) * vec_load(t + end - VEC_LANES);
        for (own -= vec_sum(sum); end-- > i;)
            own -= column[end] * t[end];
        t[j] = own * inverse;
    }
    for (int i = 0; i < (op == 'N' ? p.height : p.width); i++)
        x[p.row[i]] = t[i];
}

static void solve_one(const zi_panels *l, double *x, double *work)
{
    for (int64_t step = 0; step < 2 * (int64_t)l->count; step++) {
        char op = step < l->count ? 'N' : 'T';
        zi_panel p = zi_panel_at(l, (int32_t)(op == 'N' ? step : 2 * (int64_t)l->count - 1 - step));
        if (p.width == 1)
            solve_column(1, op, p.height, p.row, l->values + p.start, x);
        else
            solve_panel(p, l->values + p.start, op, x, work);
    }
}

/* With t = L'^-1 p, each triangle of B t rides on the solve that visits the same elements. */
VEC_INLINE void multiply_lanes(const zi_incomplete *a, int64_t width, const double *restrict p,
                               double *restrict t, double *restrict q, double *restrict form)
{
    const int32_t *row = a->pattern.row;
    const double *restrict b = a->b, *restrict l = a->l;
    double solved[ZI_LANES], product[ZI_LANES], sum[ZI_LANES] = {0};
    for (int32_t i = a->pattern.size; i-- > 0;) {
        FOR_WIDTH solved[k] = p[i * width + k];
        FOR_WIDTH product[k] = 0;
        FOR_BELOW(e, &a->pattern, i)
        {
            const double *other = t + row[e] * width;
            FOR_WIDTH solved[k] -= l[e] * other[k];
            FOR_WIDTH product[k] += b[e] * other[k];
        }
        FOR_WIDTH t[i * width + k] = solved[k];
        FOR_WIDTH q[i * width + k] = product[k] + b[a->pattern.start[i]] * solved[k];
    }
    for (int32_t i = 0; i < a->pattern.size; i++) {
        FOR_WIDTH solved[k] = t[i * width + k];
        FOR_WIDTH product[k] = q[i * width + k];
        FOR_WIDTH sum[k] += p[i * width + k] * product[k];
        FOR_BELOW(e, &a->pattern, i)
        {
            double *other = q + row[e] * width;
            FOR_WIDTH other[k] += b[e] * solved[k] - l[e] * product[k];
        }
    }
    FOR_WIDTH form[k] = sum[k];
}

static void multiply(const zi_incomplete *a, int width, const double *p, double *work, double *q,
                     double *form)
{
    BY_WIDTH(multiply_lanes, a, p, work, q, form);
}

VEC_INLINE void step_lanes(int32_t n, int64_t width, const double *restrict alpha,
                           const double *restrict p, const double *restrict q, double *restrict x,
                           double *restrict r, double *restrict squares)
{
    double sum[ZI_LANES] = {0};
    for (int64_t at = 0; at < n * width; at += width) {
        FOR_WIDTH x[at + k] += alpha[k] * p[at + k];
        FOR_WIDTH r[at + k] -= alpha[k] * q[at + k];
        FOR_WIDTH sum[k] += r[at + k] * r[at + k];
    }
    FOR_WIDTH squares[k] = sum[k];
}

static void step(int32_t n, int width, const double *alpha, const double *p, const double *q,
                 double *x, double *r, double *squares)
{
    BY_WIDTH(step_lanes, n, alpha, p, q, x, r, squares);
}

VEC_INLINE void turn_lanes(int32_t n, int64_t width, const double *restrict beta,
                           const double *restrict r, double *restrict p)
{
    for (int64_t at = 0; at < n * width; at += width)
        FOR_WIDTH p[at + k] = r[at + k] + beta[k] * p[at + k];
}

static void turn(int32_t n, int width, const double *beta, const double *r, double *p)
{
    BY_WIDTH(turn_lanes, n, beta, r, p);
}

static void multiply_upper(const zi_pattern *pattern, const double *u, const double *z, double *y)
{
    const int64_t width = ZI_LANES;
    for (int32_t i = 0; i < pattern->size; i++) {
        double sum[ZI_LANES] = {0};
        for (int32_t e = pattern->start[i]; e < pattern->start[i + 1]; e++)
            FOR_WIDTH sum[k] += u[e] * z[pattern->row[e] * width + k];
        FOR_WIDTH y[i * width + k] = sum[k];
    }
}

static void add_outer(const zi_pattern *pattern, const double *x, const double *y, const double *g,
                      double *sums)
{
    for (int64_t i = 0; i < pattern->size; i++)
        for (int32_t e = pattern->start[i]; e < pattern->start[i + 1]; e++) {
            vec sum = {0};
            for (int64_t k = 0; k < ZI_LANES; k += VEC_LANES) {
                int64_t own = i * ZI_LANES + k, other = (int64_t)pattern->row[e] * ZI_LANES + k;
                sum += (vec_load(x + own) * vec_load(y + other) +
                        vec_load(y + own) * vec_load(x + other)) /
                           2 -
                       vec_load(g + own) * vec_load(g + other);
            }
            sums[e] += vec_sum(sum);
        }
}

const zi_lane_ops ZI_ISA(zi_lane_ops) = {solve,     multiply,     step,           turn,
                                         solve_one, solve_panels, multiply_upper, add_outer};
