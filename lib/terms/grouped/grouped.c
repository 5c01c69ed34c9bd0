#include "terms/grouped/grouped.h"

#include "base/json.h"
#include "linalg/dense.h"

#include <zicount/spec.h>

enum {
    MOST_SQUARE = ZI_MOST_GROUP_EFFECTS * ZI_MOST_GROUP_EFFECTS
};

/* In a search for a maximum, each scaled variance gains the first, so that Q exists on the
 * boundary. Among correlated effects it also gains the second as a share of itself: at a
 * correlation of 1, rounding would otherwise take half the digits of the gradient. */
static const double least_variance = 1e-8, least_share = 1e-5;

/* Where a search starts: groups that differ by a typical amount, per unit of the covariate. */
static const double starting_sd = 0.5;

static double share_of(const zi_term *term)
{
    return term->coordinates == ZI_FOR_MAXIMUM && term->block > 1 ? least_share : 0;
}

/* The place in L of a hyperparameter. */
static void place_of(int width, int64_t hyper, int *row, int *column)
{
    *row = *column = (int)hyper;
    if (hyper < width)
        return;
    int left = (int)hyper - width;
    for (*column = 0; left >= width - 1 - *column; ++*column)
        left -= width - 1 - *column;
    *row = *column + 1 + left;
}

/* Row i of L is sd_i (p_i0, p_i1 c_i0, p_i2 c_i0 c_i1, ...), for partial correlations p = tanh(x)
 * and c = sqrt(1 - p^2) = 1 / cosh(x). */
static void posterior_root(int64_t d, int64_t count, const double *hyper, double *root,
                           double *slopes)
{
    for (int64_t i = 0; i < d; i++)
        root[i * d + i] = exp(hyper[i]);
    for (int64_t h = d; h < count; h++) {
        int i, j;
        place_of((int)d, h, &i, &j);
        double c = 1 / cosh(hyper[h]), *left = &root[i * d + i];
        root[j * d + i] = *left * tanh(hyper[h]);
        if (slopes)
            slopes[(h * d + j) * d + i] = *left * c * c;
        *left *= c;
    }
    for (int64_t h = 0; slopes && h < count; h++) {
        int i, j;
        place_of((int)d, h, &i, &j);
        for (int64_t k = h < d ? 0 : j + 1; k <= i; k++)
            slopes[(h * d + k) * d + i] = root[k * d + i] * (h < d ? 1 : -tanh(hyper[h]));
    }
}

/* L, width by width and column-major. `slopes`, if not NULL, gets its derivative in each
 * hyperparameter in turn. */
static void find_factor(const zi_term *term, const double *hyper, double *root, double *slopes)
{
    const zi_grouped *self = term->data;
    int64_t d = self->width;
    zi_fill(root, 0, d * d);
    zi_fill(slopes, 0, slopes ? term->hyper_count * d * d : 0);
    if (term->coordinates != ZI_FOR_MAXIMUM) {
        posterior_root(d, term->hyper_count, hyper, root, slopes);
        return;
    }
    for (int64_t h = 0; h < term->hyper_count; h++) {
        int i, j;
        place_of(self->width, h, &i, &j);
        root[j * d + i] = self->scale[i] * hyper[h];
        if (slopes)
            slopes[(h * d + j) * d + i] = self->scale[i];
    }
}

/* C = op(A) op(B), by loops: BLAS takes a lock, which parallel chains would contend for. */
static void multiply(int64_t d, char op_a, const double *a, char op_b, const double *b, double *c)
{
    for (int64_t j = 0; j < d; j++)
        for (int64_t i = 0; i < d; i++) {
            double sum = 0;
            for (int64_t k = 0; k < d; k++)
                sum +=
                    a[op_a == 'N' ? k * d + i : i * d + k] * b[op_b == 'N' ? j * d + k : k * d + j];
            c[j * d + i] = sum;
        }
}

/* Turns L into the root of L L' plus those gains. Rotations keep the digits of a
 * small pivot, which forming the sum would lose. */
static void add_least_variance(const zi_term *term, const double *given, double *root)
{
    const zi_grouped *self = term->data;
    int64_t d = self->width;
    for (int64_t k = 0; k < d; k++) {
        double extra[ZI_MOST_GROUP_EFFECTS] = {0};
        for (int64_t j = 0; j <= k; j++)
            extra[k] += share_of(term) * given[j * d + k] * given[j * d + k];
        extra[k] = sqrt(extra[k] + least_variance * self->scale[k] * self->scale[k]);
        for (int64_t j = k; j < d; j++) {
            double r = hypot(root[j * d + j], extra[j]);
            if (r == 0)
                continue;
            double c = root[j * d + j] / r, s = extra[j] / r;
            for (int64_t i = j; i < d; i++) {
                double old = root[j * d + i];
                root[j * d + i] = c * old + s * extra[i];
                extra[i] = c * extra[i] - s * old;
            }
        }
    }
}

/* Writes the lower triangle of sign (A + A') for each level. */
static void repeat_block(const zi_grouped *self, const double *a, double sign, double *values)
{
    int64_t d = self->width, entries = 0;
    for (int64_t j = 0; j < d; j++)
        for (int64_t i = j; i < d; i++)
            values[entries++] = sign * (a[j * d + i] + a[i * d + j]);
    for (int64_t done = 1; done < self->levels; done *= 2)
        zi_copy(values + done * entries, values, zi_min(done, self->levels - done) * entries);
}

typedef struct {
    double *root, *slopes, *inverse, *q, *q_root, *q_slope, *product;
} scratch;

static zic_status new_work(const zi_term *term, zi_pool *pool, void **work, zic_error **error)
{
    int64_t square = (int64_t)term->block * term->block;
    scratch *self = *work = ZI_NEW(pool, scratch, 1);
    double *all = ZI_NEW(pool, double, (6 + term->hyper_count) * square);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    *self = (scratch){all,
                      all + 6 * square,
                      all + square,
                      all + 2 * square,
                      all + 3 * square,
                      all + 4 * square,
                      all + 5 * square};
    return ZIC_OK;
}

/* dQ = -(Q dL)(Q L)' - (Q L)(Q dL)', and d log det Q = -2 tr(dL' Q L). The share that a variance
 * gains adds its own term to both. */
static zic_status precision(const zi_term *term, const double *hyper, bool slopes, zi_precision *q,
                            zic_error **error)
{
    const zi_grouped *self = term->data;
    const scratch *w = q->work;
    int64_t d = self->width, entries = zi_pattern_entries(&term->pattern);
    find_factor(term, hyper, w->root, slopes ? w->slopes : NULL);
    double *factor = w->product;
    zi_copy(factor, w->root, d * d);
    if (term->coordinates == ZI_FOR_MAXIMUM)
        add_least_variance(term, w->root, factor);
    q->log_det = 0;
    zi_fill(w->inverse, 0, d * d);
    for (int64_t j = 0; j < d; j++) {
        q->log_det -= 2 * self->levels * log(fabs(factor[j * d + j]));
        w->inverse[j * d + j] = 1;
        zi_triangular_solve('N', d, factor, d, w->inverse + j * d);
    }
    multiply(d, 'T', w->inverse, 'N', w->inverse, w->q);
    if (!isfinite(q->log_det + zi_largest(d * d, w->q)))
        q->log_det = NAN;
    repeat_block(self, w->q, 0.5, q->values);
    if (!slopes)
        return ZIC_OK;
    multiply(d, 'N', w->inverse, 'N', w->root, w->product);
    multiply(d, 'T', w->inverse, 'N', w->product, w->q_root);
    for (int64_t h = 0; h < term->hyper_count; h++) {
        const double *slope = w->slopes + h * d * d;
        multiply(d, 'N', w->q, 'N', slope, w->q_slope);
        multiply(d, 'N', w->q_slope, 'T', w->q_root, w->product);
        int i, j;
        place_of(self->width, h, &i, &j);
        double gain = share_of(term) * slope[j * d + i] * w->root[j * d + i];
        for (int64_t k = 0; k < d; k++)
            zi_axpy(d, gain * w->q[i * d + k], w->q + i * d, w->product + k * d);
        repeat_block(self, w->product, -1, q->slopes + h * entries);
        q->log_det_slopes[h] =
            -2 * self->levels * (zi_dot(d * d, slope, w->q_root) + gain * w->q[i * d + i]);
    }
    return ZIC_OK;
}

static void solve(const zi_term *term, const zi_precision *q, double *x)
{
    const scratch *w = q->work;
    int64_t d = term->block;
    for (double *own = x; own < x + term->pattern.size; own += d) {
        zi_triangular_solve('T', d, w->inverse, d, own);
        zi_triangular_solve('N', d, w->inverse, d, own);
    }
}

/* Multiplies one level's effects by M. */
static void to_user(const zi_grouped *self, double *effects)
{
    for (int64_t i = 0, d = self->width; self->mix && i < d; i++)
        for (int64_t j = i + 1; j < d; j++)
            effects[i] += self->mix[j * d + i] * effects[j];
}

static void combine(const zi_term *term, int32_t effect, zi_combination *combination)
{
    const zi_grouped *self = term->data;
    int32_t d = self->width, i = effect % d;
    combination->count = d - i;
    for (int32_t j = i; j < d; j++) {
        combination->index[j - i] = effect - i + j;
        combination->weight[j - i] = self->mix[j * d + i];
    }
}

static void natural(const zi_term *term, const double *hyper, double *values)
{
    int d = term->block;
    double root[MOST_SQUARE], covariance[MOST_SQUARE];
    find_factor(term, hyper, root, NULL);
    for (int64_t j = 0; j < d; j++)
        to_user(term->data, root + j * d);
    multiply(d, 'N', root, 'T', root, covariance);
    for (int64_t h = 0; h < term->hyper_count; h++) {
        int i, j;
        place_of(d, h, &i, &j);
        if (i == j)
            values[h] = sqrt(covariance[j * d + j]);
        else
            values[h] = values[i] * values[j] > 0
                            ? fmax(fmin(covariance[j * d + i] / (values[i] * values[j]), 1), -1)
                            : 0;
    }
}

/* The columns of Z for effect k: of its fitted levels, and through row k of L of the unseen. */
static void map_effect(const zi_grouped *self, const zi_latent_statement *statement, int k,
                       int64_t rows, const double *root, bool all_new, zi_pool *pool, zi_map *map)
{
    const zi_latent_effect *effect = &statement->effects[k];
    const int32_t *codes = statement->factors[0].levels.codes;
    int32_t d = self->width, known = all_new ? 0 : self->levels;
    bool varies = effect->values.data != NULL;
    for (int j = 0; j < k && self->mix; j++)
        varies |= self->mix[k * d + j] != 0;
    for (int j = all_new ? 0 : -1; j <= (map->unseen_size > 0 ? k : -1); j++) {
        bool unseen = j >= 0;
        int32_t *index = ZI_NEW_RAW(pool, int32_t, rows);
        double *value = unseen || varies ? ZI_NEW_RAW(pool, double, rows) : NULL;
        if (pool->failed)
            return;
        for (int64_t i = 0; i < rows; i++) {
            if (unseen)
                index[i] = codes[i] >= known ? (codes[i] - known) * d + j : -1;
            else
                index[i] = codes[i] >= 0 && codes[i] < known ? codes[i] * d + k : -1;
            if (value)
                value[i] = zi_grouped_covariate(self, statement->effects, k, i) *
                           (unseen ? root[j * d + k] : 1);
        }
        *(unseen ? &map->unseen[map->unseen_count++] : &map->columns[map->column_count++]) =
            (zi_z_column){effect->part, index, value};
    }
}

static zic_status map_rows(const zi_term *term, const zi_latent_statement *statement,
                           const zic_design *design, const double *hyper, bool all_new,
                           zi_pool *pool, zi_map *map, zic_error **error)
{
    const zi_grouped *self = term->data;
    int64_t d = self->width, levels = statement->factors[0].levels.count;
    bool same = statement->effect_count == d && levels * d < INT32_MAX;
    for (int k = 0; same && k < d; k++)
        same = statement->effects[k].part == self->parts[k];
    ZI_REQUIRE(same, "the design's latent term `%s` does not have the effects of the fit's `%s`",
               statement->label, term->label);
    double root[MOST_SQUARE] = {0};
    if (hyper)
        find_factor(term, hyper, root, NULL);
    *map =
        (zi_map){.columns = ZI_NEW(pool, zi_z_column, d),
                 .unseen = ZI_NEW(pool, zi_z_column, term->hyper_count),
                 .unseen_size = hyper ? zi_max(levels - (all_new ? 0 : self->levels), 0) * d : 0};
    for (int k = 0; k < d; k++)
        map_effect(self, statement, k, design->rows, root, all_new, pool, map);
    return ZI_POOL_STATUS(pool, error);
}

static void describe(const zi_term *term, int32_t effect, zi_pool *pool, const char **level,
                     const char **name, int32_t *part)
{
    const zi_grouped *self = term->data;
    *level = self->labels[effect / self->width];
    *name = self->names[effect % self->width];
    *part = (int32_t)self->parts[effect % self->width];
}

static bool is_centred(const zi_grouped *self, int effect)
{
    for (int k = effect + 1; self->mix && k < self->width; k++)
        if (self->mix[k * self->width + effect] != 0)
            return true;
    return false;
}

static zi_hyper new_hyper(const zi_term *term, int64_t h, zi_pool *pool)
{
    const zi_grouped *self = term->data;
    int i, j;
    place_of(self->width, h, &i, &j);
    bool of_factor = zi_term_has_factor_hypers(term);
    const char *part = zic_choice_name(ZIC_CHOICE_PART, (int32_t)self->parts[i]);
    zi_hyper hyper = {.part = (int32_t)self->parts[i],
                      .centred = is_centred(self, i) || is_centred(self, j),
                      .row = i,
                      .column = j};
    hyper.coupled = hyper.centred || (of_factor ? h > 0 : j > 0 && i != j);
    if (i == j) {
        hyper.name = zi_pool_format(pool, "sd(%s: %s %s)", self->factor, part, self->names[i]);
        hyper.role = ZI_HYPER_SD;
        hyper.start = of_factor ? starting_sd : log(starting_sd * self->scale[i]);
        hyper.scale = self->scale[i];
        hyper.mirrored = of_factor;
    } else {
        hyper.name = zi_pool_format(pool, "cor(%s: %s %s, %s %s)", self->factor,
                                    zic_choice_name(ZIC_CHOICE_PART, (int32_t)self->parts[j]),
                                    self->names[j], part, self->names[i]);
        hyper.role = ZI_HYPER_CORRELATION;
        hyper.scale = (self->width - 2 - j) / 2.0;
    }
    return hyper;
}

static zic_status finish(zi_term *term, zi_pool *pool, const zi_grouped *self, zic_error **error)
{
    int32_t d = self->width;
    term->data = self;
    term->block = d;
    term->combined = self->mix != NULL;
    term->hyper_count = d * (d + 1) / 2;
    if (term->hyper_count * self->levels >= INT32_MAX / 2)
        return ZI_FAIL(error, ZIC_ERROR_MEMORY, "`%s` has too many effects", term->label);
    int32_t size = self->levels * d, *start = ZI_NEW(pool, int32_t, size + 1);
    int32_t *row = ZI_NEW_RAW(pool, int32_t, term->hyper_count * self->levels);
    zi_hyper *hypers = ZI_NEW(pool, zi_hyper, term->hyper_count);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int32_t j = 0, e = 0; j < size; start[++j] = e)
        for (int32_t i = j; i < j - j % d + d; i++)
            row[e++] = i;
    term->pattern = (zi_pattern){size, start, row};
    for (int64_t h = 0; h < term->hyper_count; h++)
        hypers[h] = new_hyper(term, h, pool);
    term->hypers = hypers;
    return ZI_POOL_STATUS(pool, error);
}

static zic_status create(zi_term *term, zi_pool *pool, const zi_latent_statement *statement,
                         const zic_design *design, zic_error **error)
{
    const zi_levels *levels = &statement->factors[0].levels;
    int d = statement->effect_count;
    if (d > ZI_MOST_GROUP_EFFECTS)
        return ZI_FAIL(
            error, ZIC_ERROR_UNSUPPORTED,
            "`%s` has %d correlated effects, and the most is %d; `||` makes them independent",
            statement->label, d, ZI_MOST_GROUP_EFFECTS);
    if (levels->count < 2)
        return ZI_FAIL(error, ZIC_ERROR_DATA, "`%s` needs at least two groups, but `%s` has %lld",
                       statement->label, levels->name, (long long)levels->count);
    zi_grouped *self = ZI_NEW(pool, zi_grouped, 1);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    *self = (zi_grouped){d,
                         (int32_t)levels->count,
                         zi_pool_string(pool, levels->name),
                         ZI_NEW(pool, const char *, levels->count),
                         ZI_NEW(pool, const char *, d),
                         ZI_NEW(pool, int64_t, d),
                         ZI_NEW(pool, double, d)};
    for (int64_t level = 0; level < levels->count && !pool->failed; level++)
        self->labels[level] = zi_pool_string(pool, levels->labels[level]);
    for (int k = 0; k < d && !pool->failed; k++) {
        self->names[k] = zi_pool_string(pool, statement->effects[k].name);
        self->parts[k] = statement->effects[k].part;
    }
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    ZI_CHECK(zi_grouped_standardise(self, term->coordinates, pool, statement, design, error));
    return finish(term, pool, self, error);
}

static json_t *save(const zi_term *term)
{
    const zi_grouped *self = term->data;
    json_t *saved = json_object();
    zi_json_set(&saved, "factor", json_string(self->factor));
    zi_json_set(&saved, "levels", json_integer(self->levels));
    zi_json_set(&saved, "labels", zi_json_strings(self->labels, self->levels));
    zi_json_set(&saved, "width", json_integer(self->width));
    zi_json_set(&saved, "names", zi_json_strings(self->names, self->width));
    zi_json_set(&saved, "parts", zi_json_integers(self->parts, self->width));
    zi_json_set(&saved, "scale", zi_json_numbers(self->scale, self->width));
    if (self->mix)
        zi_json_set(&saved, "mix", zi_json_numbers(self->mix, (int64_t)self->width * self->width));
    return saved;
}

static zic_status load(zi_term *term, zi_pool *pool, const json_t *saved, zic_error **error)
{
    zi_grouped *self = ZI_NEW(pool, zi_grouped, 1);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_json_reader reader = {pool, error};
    self->factor = zi_json_read_string(&reader, saved, "factor");
    self->levels = (int32_t)zi_json_read_integer(&reader, saved, "levels", 1, INT32_MAX);
    self->labels = zi_json_read_strings(&reader, saved, "labels", self->levels);
    self->width = (int32_t)zi_json_read_integer(&reader, saved, "width", 1, ZI_MOST_GROUP_EFFECTS);
    self->names = zi_json_read_strings(&reader, saved, "names", self->width);
    self->parts =
        zi_json_read_integers(&reader, saved, "parts", self->width, 0, ZI_DESIGN_PARTS - 1);
    self->scale = zi_json_read_numbers(&reader, saved, "scale", self->width);
    if (json_object_get(saved, "mix"))
        self->mix = zi_json_read_numbers(&reader, saved, "mix", (int64_t)self->width * self->width);
    ZI_CHECK(reader.status);
    return finish(term, pool, self, error);
}

const zi_term_kind zi_grouped_kind = {
    .name = ZI_GROUPED_KIND_NAME,
    .exchangeable = true,
    .free_covariance = true,
    .create = create,
    .new_work = new_work,
    .precision = precision,
    .solve = solve,
    .natural = natural,
    .find_limits = zi_grouped_find_limits,
    .combine = combine,
    .map = map_rows,
    .describe = describe,
    .save = save,
    .load = load,
};
