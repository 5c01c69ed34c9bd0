/* ar1(t): a stationary process whose correlation across a gap of g steps is phi^g. In ar1(t | g)
 * each group has an independent one, at its own times.
 *
 * If the times lie on a lattice, its spacing is the step and phi may be negative. Otherwise the
 * step is the median gap and phi is positive. */
#include "base/json.h"
#include "terms/time/lattice.h"

#include <math.h>

/* phi is at its limit of 1 once the correlation across the longest series is within this of 1. */
static const double least_decay = 1e-3;

/* The working coordinate at which a search starts, where phi is 0.6 or, off a lattice, 0.67. */
static const double starting_phi = 0.7;

/* In a series of more steps than this, memory may also last for any share of its span. */
static const double longest_unscanned_span = 200;

typedef struct {
    zi_times times;
    zi_lattice lattice;
    double step;
} ar1;

static double longest_span(const zi_times *times)
{
    double longest = 0;
    for (int32_t s = 0; s < times->series_count; s++)
        if (times->first[s] < times->first[s + 1])
            longest =
                fmax(longest, times->at[times->first[s + 1] - 1] - times->at[times->first[s]]);
    return longest;
}

/* A `lattice` without a step is replaced by the exact one, if there is that. */
static zic_status build(zi_term *term, zi_pool *pool, int32_t part, zi_times times,
                        zi_lattice lattice, zic_error **error)
{
    ar1 *self = ZI_NEW(pool, ar1, 1);
    double median = zi_times_median_gap(&times, pool);
    term->pattern = zi_times_band(pool, &times, 1);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    if (median == 0)
        return ZI_FAIL(error, ZIC_ERROR_DATA, "no group of %s has two distinct times", term->label);
    if (lattice.step == 0)
        lattice = zi_exact_lattice(&times, median);
    *self = (ar1){times, lattice, lattice.step > 0 ? lattice.step : median};
    term->data = self;
    const char *word = zi_pool_format(pool, "phi_%.*g", lattice.slack > 0 ? 3 : 6, self->step);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    /* Near 1, 1 - phi is 2 exp(-2 x) on a lattice, and exp(-x) off it. */
    double decay = least_decay * self->step / longest_span(&times);
    zi_field_hyper phi = {strcmp(word, "phi_1") == 0 ? "phi" : word,
                          lattice.step > 0 ? ZI_HYPER_AUTOCORRELATION : ZI_HYPER_PROPORTION,
                          .start = starting_phi, .scale = 1,
                          .limit = lattice.step > 0 ? log(2 / decay) / 2 : -log(decay)};
    if (longest_span(&times) > longest_unscanned_span * self->step)
        phi.scan = phi.limit + log(least_decay) / (lattice.step > 0 ? 2 : 1) - phi.start;
    zi_field_declare(term, pool, part, 2, (zi_field_hyper[]){ZI_FIELD_SD, phi});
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
    if (self->lattice.step > 0) {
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
    return self->lattice.step > 0 ? zi_lattice_steps(&self->lattice, a, b)
                                  : fabs(b - a) / self->step;
}

/* In each series, u' Q u = u_0^2 + sum (u_{k+1} - r_k u_k)^2 / (1 - r_k^2). */
static zic_status precision(const zi_term *term, const double *hyper, bool slopes, zi_precision *q,
                            zic_error **error)
{
    if (zi_field_rejects(term, hyper, q))
        return ZIC_OK;
    const ar1 *self = term->data;
    const int32_t *start = term->pattern.start;
    int64_t count = self->times.count, entries = start[count];
    double *slope = q->slopes + entries, log_det_slope = 0, last_steps = NAN, log_rest = 0;
    correlation c = {0};
    q->values[0] = 1;
    q->log_det = slope[0] = 0;
    for (int64_t k = 0; k + 1 < count; k++) {
        int32_t own = start[k], next = start[k + 1];
        q->values[next] = 1;
        slope[next] = 0;
        if (next == own + 1)
            continue;
        double steps = steps_between(self, self->times.at[k], self->times.at[k + 1]);
        if (steps != last_steps) {
            c = across(self, hyper[1], last_steps = steps);
            log_rest = log(c.rest);
        }
        double change = c.slope / (c.rest * c.rest);
        q->values[own] += c.r * c.r / c.rest;
        q->values[own + 1] = -c.r / c.rest;
        q->values[next] = 1 / c.rest;
        q->log_det -= log_rest;
        slope[own] += 2 * c.r * change;
        slope[own + 1] = -(1 + c.r * c.r) * change;
        slope[next] = 2 * c.r * change;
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
    const zi_levels *levels = &statement->factors[0].levels;
    zi_times times;
    ZI_CHECK(zi_times_create(&times, term, pool, statement, design, 2, error));
    zi_lattice lattice = times.groups ? zi_rounded_lattice(levels->count, levels->numbers)
                                      : zi_rounded_lattice(times.count, times.at);
    return build(term, pool, statement->effects[0].part, times, lattice, error);
}

static json_t *save(const zi_term *term)
{
    const zi_lattice *lattice = &((const ar1 *)term->data)->lattice;
    json_t *saved = zi_times_save(term);
    if (lattice->slack > 0)
        zi_json_set(&saved, "lattice",
                    zi_json_numbers((double[]){lattice->step, lattice->origin, lattice->slack}, 3));
    return saved;
}

static zic_status load(zi_term *term, zi_pool *pool, const json_t *saved, zic_error **error)
{
    zi_times times;
    int32_t part;
    ZI_CHECK(zi_times_load(&times, &part, pool, saved, 2, error));
    zi_json_reader reader = {pool, error};
    zi_lattice lattice = {0};
    if (json_object_get(saved, "lattice")) {
        const double *values = zi_json_read_numbers(&reader, saved, "lattice", 3);
        ZI_CHECK(reader.status);
        lattice = (zi_lattice){values[0], values[1], values[2]};
        zi_json_expect(&reader, lattice.step > 0 && isfinite(lattice.step + lattice.origin),
                       "lattice");
    }
    ZI_CHECK(reader.status);
    return build(term, pool, part, times, lattice, error);
}

static zic_status map_rows(const zi_term *term, const zi_latent_statement *statement,
                           const zic_design *design, const double *hyper, bool all_new,
                           zi_pool *pool, zi_map *map, zic_error **error)
{
    return zi_times_map(term, statement, design, hyper, all_new, 2, bridge, pool, map, error);
}

#define AR1_METHODS                                                                                \
    ZI_TIME_METHODS, .create = create, .precision = precision, .map = map_rows, .save = save,      \
                     .load = load

const zi_term_kind zi_grouped_ar1_kind = {
    .name = "grouped ar1",
    .exchangeable = true,
    .field = &(const zi_field_kind){ZIC_FIELD_AR1},
    AR1_METHODS,
};

const zi_term_kind zi_ar1_kind = {
    .name = "ar1",
    .syntax = &(const zi_term_syntax){ZI_TIME_SYNTAX},
    .with_groups = &zi_grouped_ar1_kind,
    .field = &(const zi_field_kind){ZIC_FIELD_AR1, .as_second_factor = &zi_ar1_kind,
                                    .levels_at = zi_times_levels_at},
    AR1_METHODS,
};
