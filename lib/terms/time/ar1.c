/* ar1(t): a stationary process whose correlation across a gap of g steps is phi^g.
 *
 * If the times lie on a lattice, its spacing is the step and phi may be negative. Otherwise the
 * step is the median gap and phi is positive. */
#include "terms/time/times.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

typedef struct {
    zi_times times;
    double step;
    bool on_lattice;
} ar1;

/* Euclid's algorithm, which gives up at a divisor below `least`. */
static double common_divisor(double a, double b, double least)
{
    while (b >= least) {
        double rest = fabs(remainder(a, b));
        if (rest < 1e-4 * b)
            return b;
        a = b;
        b = rest;
    }
    return 0;
}

static zic_status build(zi_term *term, zi_pool *pool, int32_t part, zi_times times,
                        zic_error **error)
{
    ar1 *self = ZI_NEW(pool, ar1, 1);
    double *gaps = ZI_NEW(pool, double, times.count);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int32_t k = 1; k < times.count; k++)
        gaps[k - 1] = times.at[k] - times.at[k - 1];
    double median = gsl_stats_median(gaps, 1, (size_t)times.count - 1), spacing = gaps[0];
    for (int32_t k = 0; k + 1 < times.count; k++)
        spacing = common_divisor(gaps[k], spacing, median / 10);
    *self = (ar1){times, spacing > 0 ? spacing : median, spacing > 0};
    term->data = self;
    term->pattern = zi_times_band(pool, times.count, 1);
    const char *word = self->step == 1 ? "phi" : zi_pool_format(pool, "phi_%.6g", self->step);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    int role = self->on_lattice ? ZI_HYPER_AUTOCORRELATION : ZI_HYPER_PROPORTION;
    zi_field_declare(term, pool, part, 2, (zi_field_hyper[]){ZI_FIELD_SD, {word, role, 0.7, 1}});
    return ZI_POOL_STATUS(pool, error);
}

typedef struct {
    double r, slope; /* the correlation, and its derivative in the working coordinate */
    double rest;     /* 1 - r^2, which keeps its digits as r nears 1 */
} correlation;

/* Off the lattice, a negative phi continues as a damped cosine. */
static correlation across(const ar1 *self, double working, double steps)
{
    if (steps == 0)
        return (correlation){1, 0, 0};
    double log_size, slope, sign = 1;
    if (self->on_lattice) {
        double decay = exp(-2 * fabs(working)), size = fabs(tanh(working));
        log_size = log1p(-2 * decay / (1 + decay));
        sign = working < 0 ? cos(M_PI * steps) : 1;
        slope = steps * pow(size, steps - 1) * 4 * decay / ((1 + decay) * (1 + decay));
        slope *= working < 0 ? -sign : 1;
    } else {
        log_size = -log1p(exp(-working));
        slope = steps * exp(steps * log_size) / (1 + exp(working));
    }
    return (correlation){sign * exp(steps * log_size), slope,
                         1 - sign * sign - sign * sign * expm1(2 * steps * log_size)};
}

static double steps_between(const ar1 *self, double a, double b)
{
    double steps = fabs(b - a) / self->step;
    return self->on_lattice && fabs(steps - round(steps)) < 1e-3 * steps ? round(steps) : steps;
}

/* u' Q u = u_0^2 + sum (u_{k+1} - r_k u_k)^2 / (1 - r_k^2) */
static zic_status precision(const zi_term *term, const double *hyper, bool slopes, zi_precision *q,
                            zic_error **error)
{
    if (zi_field_rejects(term, hyper, q))
        return ZIC_OK;
    const ar1 *self = term->data;
    int64_t count = self->times.count, entries = 2 * count - 1;
    double *slope = q->slopes + entries, log_det_slope = 0;
    q->values[0] = 1;
    q->log_det = slope[0] = 0;
    for (int64_t k = 0; k + 1 < count; k++) {
        correlation c =
            across(self, hyper[1], steps_between(self, self->times.at[k], self->times.at[k + 1]));
        double change = c.slope / (c.rest * c.rest);
        q->values[2 * k] += c.r * c.r / c.rest;
        q->values[2 * k + 1] = -c.r / c.rest;
        q->values[2 * k + 2] = 1 / c.rest;
        q->log_det -= log(c.rest);
        slope[2 * k] += 2 * c.r * change;
        slope[2 * k + 1] = -(1 + c.r * c.r) * change;
        slope[2 * k + 2] = 2 * c.r * change;
        log_det_slope += 2 * c.r * c.slope / c.rest;
    }
    q->log_det_slopes[1] = log_det_slope;
    zi_field_scale(term, hyper, slopes, entries, count, q);
    return ZIC_OK;
}

static double bridge(const zi_term *term, const double *hyper, double t, int32_t *index,
                     double *weight)
{
    const ar1 *self = term->data;
    double early = self->times.at[index[0]], late = self->times.at[index[1]];
    double working = hyper ? hyper[1] : 0;
    correlation a = across(self, working, steps_between(self, early, t));
    correlation b = across(self, working, steps_between(self, t, late));
    if (t <= early || t >= late) {
        correlation nearest = t <= early ? a : b;
        weight[t >= late] = nearest.r;
        return nearest.rest;
    }
    correlation whole = across(self, working, steps_between(self, early, late));
    weight[0] = (a.r - whole.r * b.r) / whole.rest;
    weight[1] = (b.r - whole.r * a.r) / whole.rest;
    return 1 - weight[0] * a.r - weight[1] * b.r;
}

static zic_status create(zi_term *term, zi_pool *pool, const zi_latent_statement *statement,
                         const zic_design *design, zic_error **error)
{
    return zi_times_create(term, pool, statement, 2, build, error);
}

static zic_status load(zi_term *term, zi_pool *pool, const json_t *saved, zic_error **error)
{
    return zi_times_load(term, pool, saved, 2, build, error);
}

static zic_status map_rows(const zi_term *term, const zi_latent_statement *statement,
                           const zic_design *design, const double *hyper, bool all_new,
                           zi_pool *pool, zi_map *map, zic_error **error)
{
    return zi_times_map(term, statement, design, hyper, all_new, 2, bridge, pool, map, error);
}

const zi_term_kind zi_ar1_kind = {
    ZI_TIME_KIND("ar1", ZIC_FIELD_AR1),
    .syntax = &zi_time_syntax,
    .create = create,
    .precision = precision,
    .map = map_rows,
    .load = load,
};
