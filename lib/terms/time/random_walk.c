/* rw1(t) and rw2(t): random walks of the first and second order, scaled so that the standard
 * deviation is a typical value's.
 *
 * Over the distinct times the effects sum to zero. Those of rw2 have no linear trend either: that
 * is a fixed effect, so that a standard deviation of 0 is the model with a straight line.
 *
 * The precision of rw2 grows as the cube of the knots' density, and its rounding would swamp a
 * smooth curve. So its knots are only as close as the curve needs, with chords between them. */
#include "base/json.h"
#include "data/formula/tape.h"
#include "terms/time/times.h"
#include "terms/time/walk_prior.h"

#include <math.h>

/* At first no two knots of rw2 are nearer than this share of the span, which leaves Q eight digits.
 * Each refinement divides that by the second. */
static const double first_resolution = 1.0 / 1024, refinement = 4;

/* Chords are close enough if they miss the curve by a variance below this, or 1% in a mean. */
static const double most_lost_variance = 1e-4;

/* The wiggliest curve that is scanned for turns once in this many knots. With k turns, its standard
 * deviation is about k^(3/2). */
static const double knots_per_turn = 10;

/* Far outliers in time could leave too few knots to show that the curve needs more. */
enum {
    FEWEST_KNOTS = 64,
    TIMES_PER_FEWEST_KNOT = 8
};

/* In format 1 the line of rw2 was one more effect, whose rise had this prior standard deviation. */
static const double format_1_trend_sd = 10;

typedef struct {
    zi_times times;      /* the knots */
    double centre, span; /* time is measured in spans, from the mean time */
    double resolution;
    bool has_trend_effect;
    zi_walk_prior prior;
} walk;

extern const zi_term_kind zi_product_kind, zi_stepped_walk_kind;

static int32_t order_of(const zi_term *term)
{
    return term->kind->field->code == ZIC_FIELD_RW2 ? 2 : 1;
}

static double position(const walk *self, double t)
{
    return (t - self->centre) / self->span;
}

/* `weight` says how many distinct times each knot stands for. */
static zic_status build(walk *self, zi_term *term, zi_pool *pool, int32_t part,
                        const double *weight, zic_error **error)
{
    const double *at = self->times.at;
    int32_t n = self->times.count;
    double *x = ZI_NEW(pool, double, n), total = 0, moment = 0;
    zi_pattern band = zi_times_band(pool, &self->times, order_of(term));
    zi_field_hyper sd = ZI_FIELD_SD;
    sd.scan = order_of(term) == 2 ? log(n / knots_per_turn) * 3 / 2 : 0;
    zi_field_declare(term, pool, part, 1, &sd);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int32_t k = 0; k < n; k++) {
        total += weight[k];
        moment += weight[k] * (at[k] - at[0]);
    }
    self->centre = at[0] + moment / total;
    self->span = at[n - 1] - at[0];
    for (int32_t k = 0; k < n; k++)
        x[k] = (at[k] - at[0] - moment / total) / self->span;
    self->prior = (zi_walk_prior){order_of(term), n, x, weight};
    term->drifts = order_of(term) == 2;
    zi_walk_prior_init(&self->prior, pool, &band);
    term->data = self;
    term->constraints = self->prior.constraints;
    term->pattern = zi_pattern_extended(pool, &band, self->has_trend_effect);
    return ZI_POOL_STATUS(pool, error);
}

/* Lists the first time, the last, and those between that keep `spacing` apart. */
static int32_t thin(const zi_times *times, double spacing, double *knots)
{
    double last = times->at[times->count - 1];
    int32_t count = 1;
    knots[0] = times->at[0];
    for (int32_t k = 1; k + 1 < times->count; k++)
        if (times->at[k] - knots[count - 1] >= spacing && last - times->at[k] >= spacing)
            knots[count++] = times->at[k];
    knots[count++] = last;
    return count;
}

/* Replaces the times by knots among them. Each time shares its weight between the two beside it. */
static void choose_knots(walk *self, double resolution, double *knots, double *weight)
{
    const zi_times all = self->times;
    double span = all.at[all.count - 1] - all.at[0];
    int64_t fewest = zi_max(zi_min(all.count / TIMES_PER_FEWEST_KNOT, FEWEST_KNOTS), 4);
    int32_t count;
    while ((count = thin(&all, resolution * span, knots)) < fewest)
        resolution /= refinement;
    self->resolution = count < all.count ? resolution : 0;
    self->times.count = count;
    self->times.at = knots;
    for (int32_t k = 0, j = 0; k < all.count; k++) {
        j += all.at[k] > knots[j + 1];
        double share = (all.at[k] - knots[j]) / (knots[j + 1] - knots[j]);
        weight[j] += 1 - share;
        weight[j + 1] += share;
    }
}

static zic_status create(zi_term *term, zi_pool *pool, const zi_latent_statement *statement,
                         const zic_design *design, zic_error **error)
{
    walk *self = ZI_NEW(pool, walk, 1);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_times *times = &self->times;
    ZI_CHECK(zi_times_create(times, term, pool, statement, design, 2 * order_of(term), error));
    double *weight = ZI_NEW(pool, double, times->count),
           *knots = ZI_NEW(pool, double, times->count);
    int32_t *first = ZI_NEW(pool, int32_t, 2);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    if (order_of(term) == 2)
        choose_knots(self, statement->resolution > 0 ? statement->resolution : first_resolution,
                     knots, weight);
    else
        zi_fill(weight, 1, times->count);
    first[1] = times->count;
    times->first = first;
    term->refinable = self->resolution > 0;
    return build(self, term, pool, statement->effects[0].part, weight, error);
}

/* A thinned gap h is under twice the spacing, and its middle has the variance h^3 / 48. */
static double refine(const zi_term *term, const double *hyper, double size, double *information)
{
    const walk *self = term->data;
    double sd = size * exp(hyper[0]);
    double lost = sd * sd * pow(2 * self->resolution, 3) / (48 * self->prior.scale);
    return lost > most_lost_variance ? self->resolution / refinement : 0;
}

static json_t *save(const zi_term *term)
{
    const walk *self = term->data;
    json_t *saved = zi_times_save(term);
    if (!self->has_trend_effect)
        zi_json_set(&saved, "weights", zi_json_numbers(self->prior.weight, self->times.count));
    return saved;
}

static zic_status load(zi_term *term, zi_pool *pool, const json_t *saved, zic_error **error)
{
    int32_t part;
    walk *self = ZI_NEW(pool, walk, 1);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    ZI_CHECK(zi_times_load(&self->times, &part, pool, saved, 2 * order_of(term), error));
    zi_json_reader reader = {pool, error};
    int32_t n = self->times.count;
    bool format_1 = json_object_get(saved, "weights") == NULL;
    double *weight =
        format_1 ? ZI_NEW(pool, double, n) : zi_json_read_numbers(&reader, saved, "weights", n);
    ZI_CHECK(reader.status);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_fill(weight, 1, format_1 ? n : 0);
    self->has_trend_effect = format_1 && order_of(term) == 2;
    for (int32_t k = 0; k < n; k++)
        zi_json_expect(&reader, weight[k] > 0 && isfinite(weight[k]), "weights");
    if (!zi_json_expect(&reader, self->times.groups == NULL, "groups"))
        return reader.status;
    return build(self, term, pool, part, weight, error);
}

static zic_status precision(const zi_term *term, const double *hyper, bool slopes, zi_precision *q,
                            zic_error **error)
{
    if (zi_field_rejects(term, hyper, q))
        return ZIC_OK;
    const walk *self = term->data;
    int64_t entries = term->pattern.start[self->times.count];
    zi_copy(q->values, self->prior.values, entries);
    q->log_det = self->prior.log_det;
    if (self->has_trend_effect) {
        q->values[entries] = 1 / (format_1_trend_sd * format_1_trend_sd);
        q->log_det += log(q->values[entries]);
    }
    zi_field_scale(term, hyper, slopes, entries, self->times.count - self->prior.order, q);
    return ZIC_OK;
}

static void solve(const zi_term *term, const zi_precision *q, double *x)
{
    const walk *self = term->data;
    zi_walk_prior_solve(&self->prior, self->prior.values[0] / q->values[0], x);
    if (self->has_trend_effect)
        x[self->times.count] *= format_1_trend_sd * format_1_trend_sd;
}

/* Between knots both walks follow the chord. Beyond them rw1 stays level and rw2 goes on along the
 * last chord, with the variance of further steps like the last. */
static double bridge(const zi_term *term, const double *hyper, double t, int32_t *index,
                     double *weight)
{
    const walk *self = term->data;
    double a = (t - self->times.at[index[0]]) / self->span;
    double b = (self->times.at[index[1]] - t) / self->span;
    double gap = a + b, beyond = fmax(-fmin(a, b), 0), variance;
    weight[0] = b / gap;
    weight[1] = a / gap;
    if (self->has_trend_effect) {
        index[2] = self->times.count;
        weight[2] = position(self, t);
    }
    if (self->prior.order == 2) {
        variance = beyond > 0 ? beyond * (beyond + gap) * (2 * beyond + gap) / 6
                              : a * a * b * b / (3 * gap);
    } else if (beyond > 0) {
        weight[0] = a < 0;
        weight[1] = b < 0;
        variance = beyond;
    } else {
        variance = a * b / gap;
    }
    return variance / self->prior.scale;
}

static zic_status map_rows(const zi_term *term, const zi_latent_statement *statement,
                           const zic_design *design, const double *hyper, bool all_new,
                           zi_pool *pool, zi_map *map, zic_error **error)
{
    const walk *self = term->data;
    return zi_times_map(term, statement, design, hyper, all_new, 2 + self->has_trend_effect, bridge,
                        pool, map, error);
}

static const char *line_name(const zi_levels *times, zi_pool *pool)
{
    return zi_pool_format(pool, "linear(%s)", times->name);
}

typedef struct {
    zi_levels times;
    double centre, *values;
} time_line;

static void fill_line(const time_line *self, int64_t rows)
{
    const int32_t *codes = self->times.codes;
    for (int64_t i = 0; self->values && i < rows; i++)
        self->values[i] = codes[i] < 0 ? 0 : self->times.numbers[codes[i]] - self->centre;
}

static zic_status fill_framed_line(zi_frame *frame, const void *operands)
{
    fill_line(operands, frame->rows);
    return ZIC_OK;
}

static zi_design_part line_part(const time_line *self, zi_pool *pool)
{
    zi_design_part line = {0};
    zi_design_part_append(&line, pool, line_name(&self->times, pool), (zi_vector){self->values, 1});
    return line;
}

zi_design_part zi_walk_line(const zi_levels *times, double centre, int64_t rows, zi_pool *pool)
{
    time_line line = {*times, centre, ZI_NEW_RAW(pool, double, rows)};
    fill_line(&line, rows);
    return line_part(&line, pool);
}

/* Whether a part's fixed terms have the line already: t, or t:z for a slope of z. */
static bool states_line(const zi_expansion *part, const char *time, const zi_latent_effect *effect)
{
    int order = effect->values.data ? 2 : 1;
    for (const zi_product *term = part->terms; term < part->terms + part->term_count; term++) {
        int found = 0;
        for (int k = 0; term->fixed && term->order == order && k < order; k++) {
            const char *label = part->variables[term->variables[k]].label;
            found += strcmp(label, time) == 0 || strcmp(label, effect->name) == 0;
        }
        if (found == order)
            return true;
    }
    return false;
}

/* The line passes through 0 at the mean of the distinct fitted times. A recipe in format 1 has no
 * such centre, and no such column. */
static zic_status find_line(zi_frame *frame, const zi_expansion *part,
                            zi_latent_statement *statement)
{
    const zi_levels *times = &statement->factors[0].levels;
    const char *name = line_name(times, frame->pool);
    ZI_CHECK(ZI_FRAME_STATUS(frame));
    if (frame->references) {
        double mean = 0;
        for (int64_t k = 0; k < times->count; k++)
            mean += times->numbers[k] / (double)times->count;
        ZI_CHECK(zi_recipe_remember(frame->recipe, ZI_CONSTANTS,
                                    &(zi_levels){name, 1, .numbers = &mean}, frame->error));
    }
    const zi_levels *centre = zi_registry_get(&frame->recipe->memory[ZI_CONSTANTS], name);
    if (!(centre && centre->numbers && centre->count == 1) ||
        states_line(part, times->name, statement->effects))
        return ZIC_OK;
    time_line line = {*times, *centre->numbers, ZI_NEW_RAW(frame->pool, double, frame->rows)};
    statement->null_space = line_part(&line, frame->pool);
    return zi_frame_run(frame, fill_framed_line, &line, sizeof line);
}

#define WALK_METHODS                                                                               \
    ZI_TIME_METHODS, .with_groups = &zi_product_kind, .create = create, .precision = precision,    \
                     .solve = solve, .refine = refine, .map = map_rows, .save = save, .load = load

const zi_term_kind zi_rw1_kind = {
    .name = "rw1",
    .syntax = &(const zi_term_syntax){ZI_TIME_SYNTAX},
    .field = &(const zi_field_kind){ZIC_FIELD_RW1, .as_second_factor = &zi_stepped_walk_kind},
    WALK_METHODS,
};

const zi_term_kind zi_rw2_kind = {
    .name = "rw2",
    .may_refine = true,
    .syntax = &(const zi_term_syntax){ZI_TIME_SYNTAX, .find_null_space = find_line},
    .field = &(const zi_field_kind){ZIC_FIELD_RW2},
    WALK_METHODS,
};
