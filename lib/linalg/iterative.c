#include "linalg/iterative.h"

#include "base/random.h"
#include "linalg/dense.h"
#include "linalg/krylov.h"

/* Probes come in batches of ZI_LANES. Those of every estimate keep their solutions, from which the
 * next values start. A precise inverse goes on through further ones. */
enum {
    MOST_KEPT_BATCHES = 16,
    MOST_BATCHES = 128
};

/* The residual of a solve relative to its right-hand side, and that of a rough one. */
static const double solve_tolerance = 1e-7, rough_tolerance = 1e-3;

/* What the probes add to a rough inverse is found again once its size times the change in the
 * matrix exceeds this. The lag then moves no standard error by more than about 0.1%. */
static const double most_lag = 5e-5;

/* The norm of a probe's residual. Differences of the gradient need a bound on the whole, while each
 * variance of a precise inverse needs only the second relative to the probe. */
static const double probe_residual = 1e-3, further_tolerance = 1e-3;

/* The root mean square of the variances' relative errors, in a precise inverse and in any other.
 * What is not linear in the variances takes a bias from the square of the second. */
static const double precise_error = 0.01, rough_error = 0.03;

struct zi_iterative {
    zi_pool *pool;
    zi_incomplete matrix;
    zi_krylov krylov;
    int batches, started; /* the first `started` batches hold solutions for some values */
    double *solutions[MOST_KEPT_BATCHES], *z, *x;
    bool is_solved, has_log_det; /* for the present values */
    double log_det_m, log_det_error;
    double *g, *square, *excess; /* on the pattern: G, G G' and what the probes add to that */
    /* Where the excess was found: B, and the root mean square of its share in the variances. */
    double *excess_b, excess_share;
};

zic_status zi_iterative_new(zi_pool *pool, const zi_pattern *pattern, const int32_t *order,
                            zi_iterative **iterative, zic_error **error)
{
    zi_iterative *self = *iterative = ZI_NEW(pool, zi_iterative, 1);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    ZI_CHECK(zi_incomplete_init(&self->matrix, pool, pattern, order, error));
    zi_krylov_init(&self->krylov, pool, &self->matrix);
    self->pool = pool;
    self->batches = 1;
    self->excess_share = NAN;
    int64_t length = (int64_t)pattern->size * ZI_LANES;
    self->solutions[0] = ZI_NEW_RAW(pool, double, length);
    self->z = ZI_NEW_RAW(pool, double, length);
    self->x = ZI_NEW_RAW(pool, double, length);
    self->g = ZI_NEW_RAW(pool, double, zi_pattern_entries(pattern));
    self->square = ZI_NEW_RAW(pool, double, zi_pattern_entries(pattern));
    self->excess = ZI_NEW_RAW(pool, double, zi_pattern_entries(pattern));
    self->excess_b = ZI_NEW(pool, double, zi_pattern_entries(pattern));
    return ZI_POOL_STATUS(pool, error);
}

static void draw_probes(zi_iterative *self, int batch)
{
    int64_t n = self->matrix.pattern.size;
    for (int64_t i = 0; i < n; i++) {
        uint64_t bits = zi_mix_bits(zi_mix_bits((uint64_t)batch + 1) + (uint64_t)i);
        for (int k = 0; k < ZI_LANES; k++)
            self->z[i * ZI_LANES + k] = (int)(bits >> k & 1) * 2 - 1;
    }
}

static bool solve_probes(zi_iterative *self, int batch, bool warm)
{
    draw_probes(self, batch);
    bool solved =
        zi_krylov_solve(&self->krylov, ZI_LANES, self->z, warm,
                        probe_residual / sqrt(self->matrix.pattern.size), self->solutions[batch]);
    self->started = solved ? (int)zi_max(self->started, batch + 1) : 0;
    return solved;
}

bool zi_iterative_update(zi_iterative *self, const double *values)
{
    self->is_solved = self->has_log_det = false;
    double shift = zi_incomplete_factorise(&self->matrix, values);
    return shift == 0 || (shift > 0 && solve_probes(self, 0, false));
}

/* z = L^-1 S P x, for the first `count` lanes, with zeros in any others. */
static void enter(zi_iterative *self, int width, int64_t count, const double *x)
{
    const zi_incomplete *a = &self->matrix;
    int64_t n = a->pattern.size;
    for (int64_t i = 0; i < n; i++)
        for (int64_t k = 0; k < width; k++)
            self->z[i * width + k] = k < count ? a->scale[i] * x[k * n + a->order[i]] : 0;
    self->krylov.ops->solve(a, width, 'N', self->z);
}

/* x = P' S L'^-1 self->x. */
static void leave(zi_iterative *self, int width, int64_t count, double *x)
{
    const zi_incomplete *a = &self->matrix;
    int64_t n = a->pattern.size;
    self->krylov.ops->solve(a, width, 'T', self->x);
    for (int64_t i = 0; i < n; i++)
        for (int64_t k = 0; k < count; k++)
            x[k * n + a->order[i]] = a->scale[i] * self->x[i * width + k];
}

void zi_iterative_solve(zi_iterative *self, bool precise, int64_t columns, double *x)
{
    double tolerance = precise ? solve_tolerance : rough_tolerance;
    int64_t n = self->matrix.pattern.size;
    for (int64_t first = 0; first < columns; first += ZI_LANES) {
        int64_t count = zi_min(ZI_LANES, columns - first);
        int width = count == 1 ? 1 : ZI_LANES;
        enter(self, width, count, x + first * n);
        if (!zi_krylov_solve(&self->krylov, width, self->z, false, tolerance, self->x))
            zi_fill(self->x, NAN, n * width);
        leave(self, width, count, x + first * n);
    }
}

void zi_iterative_apply_root(zi_iterative *self, char op, double *x)
{
    int64_t n = self->matrix.pattern.size;
    if (op == 'T')
        enter(self, 1, 1, x);
    if (!zi_krylov_inverse_root(&self->krylov, op == 'T' ? self->z : x, solve_tolerance, self->x))
        zi_fill(self->x, NAN, n);
    if (op == 'N')
        leave(self, 1, 1, x);
    else
        zi_copy(x, self->x, n);
}

/* By lane, z' (B - L L') z less its mean. It is the first term of z' log(M) z wherever the dropped
 * entries join effects that L leaves alone, as with two crossed intercepts. */
static void find_controls(zi_iterative *self, double *controls)
{
    const zi_incomplete *a = &self->matrix;
    double *upper = self->krylov.p, *root = self->krylov.q, mean = 0;
    self->krylov.ops->multiply_upper(&a->pattern, a->b, self->z, upper);
    self->krylov.ops->multiply_upper(&a->pattern, a->l, self->z, root);
    for (int32_t i = 0; i < a->pattern.size; i++)
        mean += 2 * a->b[a->pattern.start[i]];
    zi_fill(controls, zi_dot(zi_pattern_entries(&a->pattern), a->l, a->l) - mean, ZI_LANES);
    for (int64_t at = 0; at < (int64_t)a->pattern.size * ZI_LANES; at += ZI_LANES)
        for (int k = 0; k < ZI_LANES; k++)
            controls[k] += 2 * self->z[at + k] * upper[at + k] - root[at + k] * root[at + k];
}

/* Subtracts the values' mean from them, and returns it. */
static double centre(int count, double *values)
{
    double mean = 0;
    for (int k = 0; k < count; k++)
        mean += values[k] / count;
    for (int k = 0; k < count; k++)
        values[k] -= mean;
    return mean;
}

/* The regression of the probes' forms on their controls, at a control of 0. */
static void estimate_log_det(zi_iterative *self)
{
    double forms[MOST_KEPT_BATCHES * ZI_LANES] = {0}, controls[ZI_LENGTH(forms)] = {0};
    self->log_det_m = self->log_det_error = NAN;
    self->has_log_det = true;
    self->is_solved = false;
    int count = 0;
    for (int batch = 0; batch < self->batches; batch++, count += ZI_LANES) {
        if (!solve_probes(self, batch, false))
            return;
        for (int k = 0; k < ZI_LANES; k++)
            forms[count + k] = zi_krylov_log_form(&self->krylov, k);
        find_controls(self, controls + count);
    }
    self->is_solved = true;
    double form = centre(count, forms), control = centre(count, controls);
    double spread = zi_dot(count, controls, controls);
    double slope = spread > 0 ? fmin(fmax(zi_dot(count, forms, controls) / spread, 0), 1) : 0;
    zi_axpy(count, -slope, controls, forms);
    self->log_det_m = form - slope * control;
    self->log_det_error = zi_norm(count, forms) / sqrt(count * (count - 2.0));
}

double zi_iterative_log_det(zi_iterative *self, double *standard_error)
{
    if (!self->has_log_det)
        estimate_log_det(self);
    double sum = 0;
    for (int32_t i = 0; i < self->matrix.pattern.size; i++)
        sum -= 2 * log(self->matrix.scale[i]);
    if (standard_error)
        *standard_error = self->log_det_error;
    return sum + self->log_det_m;
}

void zi_iterative_log_pivots(zi_iterative *self, double *pivots)
{
    const zi_incomplete *a = &self->matrix;
    if (!self->has_log_det)
        estimate_log_det(self);
    for (int32_t i = 0; i < a->pattern.size; i++)
        pivots[a->order[i]] = self->log_det_m / a->pattern.size - 2 * log(a->scale[i]);
}

/* B^-1 is the mean of x y', with x = L'^-1 M^-1 z and y = L'^-1 z. Both are near g = G z, and the
 * mean of g g' is known, so only x y' - g g' is averaged. */
typedef struct {
    const double *x, *y, *g;
} probe_images;

/* After the incomplete factor was inverted. They last until the next solve. NaN on failure. */
static probe_images find_images(zi_iterative *self, int batch)
{
    const zi_incomplete *a = &self->matrix;
    zi_krylov *krylov = &self->krylov;
    int64_t length = (int64_t)a->pattern.size * ZI_LANES;
    bool solved = true;
    if (batch < self->batches && !self->is_solved)
        solved = solve_probes(self, batch, batch < self->started);
    else
        draw_probes(self, batch);
    if (batch < self->batches)
        zi_copy(self->x, self->solutions[batch], length);
    else
        solved = zi_krylov_solve(krylov, ZI_LANES, self->z, false, further_tolerance, self->x);
    if (!solved)
        zi_fill(self->x, NAN, length);
    krylov->ops->multiply_upper(&a->pattern, self->g, self->z, krylov->p);
    krylov->ops->solve(a, ZI_LANES, 'T', self->x);
    krylov->ops->solve(a, ZI_LANES, 'T', self->z);
    return (probe_images){self->x, self->z, krylov->p};
}

/* What each of a batch's probes adds to the variance of element i. */
static void find_excesses(probe_images images, int64_t i, double *excesses)
{
    for (int64_t k = 0, at = i * ZI_LANES; k < ZI_LANES; k++, at++)
        excesses[k] = images.x[at] * images.y[at] - images.g[at] * images.g[at];
}

static int batches_for_precision(const zi_iterative *self, probe_images images, double goal)
{
    const zi_pattern *pattern = &self->matrix.pattern;
    double sum = 0, excesses[ZI_LANES];
    for (int32_t i = 0; i < pattern->size; i++) {
        find_excesses(images, i, excesses);
        double known = self->square[pattern->start[i]];
        centre(ZI_LANES, excesses);
        for (int k = 0; k < ZI_LANES; k++)
            sum += excesses[k] * excesses[k] / (known * known);
    }
    double mean_square = sum / pattern->size / (ZI_LANES - 1) / ZI_LANES;
    return (int)fmin(ceil(mean_square / (goal * goal)), MOST_BATCHES);
}

static void find_excess(zi_iterative *self, bool precise)
{
    const zi_pattern *pattern = &self->matrix.pattern;
    int32_t entries = zi_pattern_entries(pattern);
    zi_fill(self->excess, 0, entries);
    int batches = self->batches;
    for (int batch = 0; batch < batches; batch++) {
        probe_images images = find_images(self, batch);
        self->krylov.ops->add_outer(pattern, images.x, images.y, images.g, self->excess);
        if (precise && batch == 0)
            batches = (int)zi_max(batches, batches_for_precision(self, images, precise_error));
    }
    double share = 1.0 / (batches * ZI_LANES), sum = 0;
    for (int32_t e = 0; e < entries; e++)
        self->excess[e] *= share;
    for (int32_t i = 0; i < pattern->size; i++)
        sum += pow(self->excess[pattern->start[i]] / self->square[pattern->start[i]], 2);
    self->excess_share = precise ? NAN : sqrt(sum / pattern->size);
    zi_copy(self->excess_b, self->matrix.b, entries);
}

static bool is_excess_fresh(const zi_iterative *self)
{
    double sum = 0;
    for (int32_t e = 0; e < zi_pattern_entries(&self->matrix.pattern); e++)
        sum += pow(self->matrix.b[e] - self->excess_b[e], 2);
    return self->excess_share * sqrt(sum) < most_lag;
}

void zi_iterative_select_inverse(zi_iterative *self, bool precise, double *covariance)
{
    const zi_incomplete *a = &self->matrix;
    const zi_pattern *pattern = &a->pattern;
    zi_incomplete_invert(a, self->g, self->square);
    if (precise || !is_excess_fresh(self))
        find_excess(self, precise);
    for (int32_t i = 0; i < pattern->size; i++)
        for (int32_t e = pattern->start[i]; e < pattern->start[i + 1]; e++)
            self->square[e] =
                (self->square[e] + self->excess[e]) * a->scale[i] * a->scale[pattern->row[e]];
    for (int32_t e = 0; e < zi_pattern_entries(pattern); e++)
        covariance[e] = self->square[a->place[e]];
}

zic_status zi_iterative_refine(zi_iterative *self, const double *weights, double goal,
                               bool *refined, zic_error **error)
{
    const zi_incomplete *a = &self->matrix;
    double traces[MOST_KEPT_BATCHES * ZI_LANES] = {0}, excesses[ZI_LANES];
    zi_incomplete_invert(a, self->g, self->square);
    int count = 0;
    double needed = batches_for_precision(self, find_images(self, 0), rough_error);
    for (int batch = 0; batch < self->batches; batch++, count += ZI_LANES) {
        probe_images images = find_images(self, batch);
        for (int32_t i = 0; i < a->pattern.size; i++) {
            find_excesses(images, i, excesses);
            zi_axpy(ZI_LANES, weights[a->order[i]] * a->scale[i] * a->scale[i], excesses,
                    traces + count);
        }
    }
    centre(count, traces);
    needed = fmax(needed, zi_dot(count, traces, traces) / (count - 1) / (goal * goal) / ZI_LANES);
    *refined = needed > self->batches && self->batches < MOST_KEPT_BATCHES;
    while (self->batches < needed && self->batches < MOST_KEPT_BATCHES) {
        self->solutions[self->batches] =
            ZI_NEW_RAW(self->pool, double, ((int64_t)a->pattern.size * ZI_LANES));
        ZI_CHECK(ZI_POOL_STATUS(self->pool, error));
        self->batches++;
        self->excess_share = NAN;
        self->is_solved = self->has_log_det = false;
    }
    return ZIC_OK;
}
