/* space:ar1(t): the separable product Q = Q_space (x) Q_time of any term with an AR(1) of variance
 * 1. Effect s T + t is that of the first factor's effect s at the t-th of the T fitted times. The
 * hyperparameters are the first factor's, then the autocorrelation. */
#include "base/json.h"
#include "linalg/dissection.h"
#include "linalg/factor.h"
#include "terms/field.h"

#include <math.h>
#include <stdlib.h>

enum {
    SPACE,
    TIME,
    FACTORS
};

typedef struct {
    zi_term factors[FACTORS];
    int32_t *entry[FACTORS]; /* the factors' entries behind each of the product's */
} product;

typedef struct {
    zi_precision q[FACTORS];
    zi_factor *factor[FACTORS];
    double *transposed;
} workspace;

extern const zi_term_kind zi_ar1_kind, zi_product_kind;

const zi_term *zi_product_space(const zi_term *term)
{
    return term->kind == &zi_product_kind ? ((const product *)term->data)->factors : term;
}

const zi_term *zi_product_time(const zi_term *term)
{
    return term->kind == &zi_product_kind ? zi_product_space(term) + TIME : NULL;
}

/* The statement of one factor alone. */
static zi_latent_statement factor_statement(const zi_latent_statement *statement, int which)
{
    int time = strcmp(statement->factors[1].kind, zi_ar1_kind.name) == 0;
    zi_latent_statement single = *statement;
    single.factor_count = 1;
    single.factors[0] = statement->factors[which == TIME ? time : 1 - time];
    return single;
}

static zic_status multiply_patterns(product *self, zi_term *term, zi_pool *pool, zic_error **error)
{
    const zi_pattern *space = &self->factors[SPACE].pattern, *time = &self->factors[TIME].pattern;
    int32_t times = time->size;
    int64_t entries = (int64_t)zi_pattern_entries(space) * (3 * (int64_t)times - 2);
    if (entries > INT32_MAX / 2)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "%s is too large, with %d effects at each of %d times", term->label,
                       space->size, times);
    int32_t *start = ZI_NEW(pool, int32_t, (int64_t)space->size * times + 1);
    int32_t *row = ZI_NEW_RAW(pool, int32_t, entries), count = 0;
    self->entry[SPACE] = ZI_NEW_RAW(pool, int32_t, entries);
    self->entry[TIME] = ZI_NEW_RAW(pool, int32_t, entries);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int32_t s = 0; s < space->size; s++)
        for (int32_t t = 0; t < times; t++) {
            for (int32_t k = space->start[s]; k < space->start[s + 1]; k++) {
                int32_t earliest = k == space->start[s] || t == 0 ? t : t - 1;
                for (int32_t other = earliest; other <= t + 1 && other < times; other++, count++) {
                    row[count] = space->row[k] * times + other;
                    self->entry[SPACE][count] = k;
                    self->entry[TIME][count] = time->start[zi_min(t, other)] + (other != t);
                }
            }
            start[s * times + t + 1] = count;
        }
    term->pattern = (zi_pattern){space->size * times, start, row};
    return ZIC_OK;
}

/* The first factor's constraints hold at every time. The caller checks the pool. */
static zi_constraints repeat_constraints(zi_pool *pool, const zi_constraints *space, int32_t times)
{
    if (space->count == 0)
        return *space;
    int64_t length = (int64_t)space->start[space->count] * times;
    int32_t *start = ZI_NEW(pool, int32_t, (int64_t)space->count * times + 1);
    int32_t *index = ZI_NEW(pool, int32_t, length), count = 0, at = 0;
    double *value = ZI_NEW(pool, double, length);
    for (int32_t c = 0; c < space->count && !pool->failed; c++)
        for (int32_t t = 0; t < times; t++) {
            for (int32_t k = space->start[c]; k < space->start[c + 1]; k++, at++) {
                index[at] = space->index[k] * times + t;
                value[at] = space->value[k];
            }
            start[++count] = at;
        }
    return (zi_constraints){count, start, index, value};
}

static zic_status build(product *self, zi_term *term, zi_pool *pool, zic_error **error)
{
    const zi_term *space = &self->factors[SPACE], *time = &self->factors[TIME];
    if (time->kind != &zi_ar1_kind || space->kind == &zi_ar1_kind || space->kind->field == NULL)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "one factor of %s must be ar1(), and the other must not", term->label);
    ZI_CHECK(multiply_patterns(self, term, pool, error));
    term->constraints = repeat_constraints(pool, &space->constraints, time->pattern.size);
    zi_hyper *hypers = ZI_NEW(pool, zi_hyper, space->hyper_count + 1);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    memcpy(hypers, space->hypers, (size_t)space->hyper_count * sizeof *hypers);
    hypers[space->hyper_count] = time->hypers[1];
    term->hypers = hypers;
    term->hyper_count = space->hyper_count + 1;
    term->data = self;
    return zi_dissect_product(pool, &space->pattern, time->pattern.size, &term->order, error);
}

static zic_status create(zi_term *term, zi_pool *pool, const zi_latent_statement *statement,
                         const zic_design *design, zic_error **error)
{
    product *self = ZI_NEW(pool, product, 1);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int f = 0; f < FACTORS; f++) {
        zi_latent_statement single = factor_statement(statement, f);
        ZI_CHECK(zi_term_create(&self->factors[f], pool, &single, design, ZI_FOR_POSTERIOR, error));
    }
    return build(self, term, pool, error);
}

static const char *const factor_keys[FACTORS] = {"space", "time"};

static json_t *save(const zi_term *term)
{
    const product *self = term->data;
    json_t *saved = json_object();
    for (int f = 0; f < FACTORS; f++)
        zi_json_set(&saved, factor_keys[f], zi_term_save(&self->factors[f]));
    return saved;
}

static zic_status load(zi_term *term, zi_pool *pool, const json_t *saved, zic_error **error)
{
    product *self = ZI_NEW(pool, product, 1);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_json_reader reader = {pool, error};
    for (int f = 0; f < FACTORS; f++) {
        const json_t *factor = zi_json_read_member(&reader, saved, factor_keys[f], JSON_OBJECT);
        ZI_CHECK(reader.status);
        ZI_CHECK(zi_term_load(&self->factors[f], pool, factor, error));
        zi_json_expect(&reader, self->factors[f].kind != &zi_product_kind, factor_keys[f]);
    }
    ZI_CHECK(reader.status);
    return build(self, term, pool, error);
}

static zic_status new_work(const zi_term *term, zi_pool *pool, void **work, zic_error **error)
{
    const product *self = term->data;
    workspace *space = *work = ZI_NEW(pool, workspace, 1);
    double *transposed = ZI_NEW(pool, double, term->pattern.size);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    space->transposed = transposed;
    for (int f = 0; f < FACTORS; f++) {
        const zi_term *factor = &self->factors[f];
        ZI_CHECK(zi_precision_init(&space->q[f], pool, factor, error));
        ZI_CHECK(zi_factor_new(pool, &factor->pattern, &factor->constraints, factor->order,
                               &space->factor[f], error));
    }
    return ZIC_OK;
}

static void multiply_values(const product *self, int64_t entries, const double *space,
                            const double *time, double *values)
{
    for (int64_t e = 0; e < entries; e++)
        values[e] = space[self->entry[SPACE][e]] * time[self->entry[TIME][e]];
}

static zic_status precision(const zi_term *term, const double *hyper, bool slopes, zi_precision *q,
                            zic_error **error)
{
    const product *self = term->data;
    workspace *work = q->work;
    int64_t last = term->hyper_count - 1, entries = zi_pattern_entries(&term->pattern);
    const double *hypers[FACTORS] = {hyper, (const double[]){0, hyper[last]}};
    q->log_det = NAN;
    for (int f = 0; f < FACTORS; f++) {
        const zi_term *factor = &self->factors[f];
        bool definite = false;
        ZI_CHECK(factor->kind->precision(factor, hypers[f], slopes, &work->q[f], error));
        if (!isnan(work->q[f].log_det))
            ZI_CHECK(zi_factor_update(work->factor[f], work->q[f].values, &definite, error));
        if (!definite)
            return ZIC_OK;
    }
    const zi_precision *space = &work->q[SPACE], *time = &work->q[TIME];
    double times = self->factors[TIME].pattern.size;
    double rank = self->factors[SPACE].pattern.size - self->factors[SPACE].constraints.count;
    q->log_det = times * space->log_det + rank * time->log_det;
    multiply_values(self, entries, space->values, time->values, q->values);
    if (!slopes)
        return ZIC_OK;
    for (int64_t k = 0; k < last; k++) {
        multiply_values(self, entries,
                        space->slopes + k * zi_pattern_entries(&self->factors[SPACE].pattern),
                        time->values, q->slopes + k * entries);
        q->log_det_slopes[k] = times * space->log_det_slopes[k];
    }
    multiply_values(self, entries, space->values,
                    time->slopes + zi_pattern_entries(&self->factors[TIME].pattern),
                    q->slopes + last * entries);
    q->log_det_slopes[last] = rank * time->log_det_slopes[1];
    return ZIC_OK;
}

static void transpose(int64_t rows, int64_t columns, const double *source, double *target)
{
    for (int64_t j = 0; j < columns; j++)
        for (int64_t i = 0; i < rows; i++)
            target[i * columns + j] = source[j * rows + i];
}

static void solve(const zi_term *term, const zi_precision *q, double *x)
{
    const product *self = term->data;
    workspace *work = q->work;
    int64_t places = self->factors[SPACE].pattern.size, times = self->factors[TIME].pattern.size;
    zi_factor_solve(work->factor[TIME], places, x);
    transpose(times, places, x, work->transposed);
    zi_factor_solve(work->factor[SPACE], times, work->transposed);
    transpose(places, times, work->transposed, x);
}

static void natural(const zi_term *term, const double *hyper, double *values)
{
    int64_t last = term->hyper_count - 1;
    zi_term_natural(zi_product_space(term), hyper, values);
    values[last] = zi_hyper_natural(term->hypers[last].role, hyper[last]);
}

/* A product with time multiplies the distance by a constant, which a prior's rate undoes. */
static zic_status distance(const zi_term *term, zi_distance_table *table, zic_error **error)
{
    const zi_term *space = zi_product_space(term);
    return space->kind->distance(space, table, error);
}

static zi_z_column multiply_columns(const zi_z_column *space, const zi_z_column *time,
                                    int32_t times, int64_t rows, zi_pool *pool)
{
    int32_t *index = ZI_NEW_RAW(pool, int32_t, rows);
    double *value = space->value || time->value ? ZI_NEW_RAW(pool, double, rows) : NULL;
    for (int64_t i = 0; i < rows && !pool->failed; i++) {
        bool linked = space->index[i] >= 0 && time->index[i] >= 0;
        index[i] = linked ? space->index[i] * times + time->index[i] : -1;
        if (value)
            value[i] = (space->value ? space->value[i] : 1) * (time->value ? time->value[i] : 1);
    }
    return (zi_z_column){space->predictor, index, value};
}

static double unseen_variance(const zi_map *map, int64_t row)
{
    double variance = 0;
    for (const zi_z_column *column = map->unseen; column < map->unseen + map->unseen_count;
         column++)
        if (column->index[row] >= 0)
            variance += column->value ? column->value[row] * column->value[row] : 1;
    return variance;
}

typedef struct {
    int64_t site, row;
} keyed_row;

static int compare_sites(const void *left, const void *right)
{
    const keyed_row *a = left, *b = right;
    return (a->site > b->site) - (a->site < b->site);
}

/* A place with the prior variance V, of which R is unseen, at a time of which the share r is
 * unseen, has the unseen variance V - (V - R)(1 - r). Rows at one place and time share it. */
static zic_status add_unseen(const zi_map parts[FACTORS], const zi_map *prior,
                             const zi_levels *times, int64_t rows, zi_pool *pool, zi_map *map,
                             zic_error **error)
{
    keyed_row *keyed = ZI_NEW(pool, keyed_row, rows);
    int32_t *index = ZI_NEW(pool, int32_t, rows);
    double *sd = ZI_NEW(pool, double, rows);
    map->unseen = ZI_NEW(pool, zi_z_column, 1);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t i = 0; i < rows; i++) {
        double unseen = unseen_variance(&parts[SPACE], i);
        double seen = fmax(unseen_variance(prior, i) - unseen, 0);
        sd[i] = sqrt(unseen + seen * unseen_variance(&parts[TIME], i));
        keyed[i] = (keyed_row){prior->unseen->index[i] * (times->count + 1) + times->codes[i], i};
    }
    qsort(keyed, (size_t)rows, sizeof *keyed, compare_sites);
    for (int64_t i = 0; i < rows; i++) {
        map->unseen_size += i == 0 || keyed[i].site != keyed[i - 1].site;
        index[keyed[i].row] = (int32_t)map->unseen_size - 1;
    }
    *map->unseen = (zi_z_column){prior->unseen->predictor, index, sd};
    map->unseen_count = 1;
    return ZIC_OK;
}

static zic_status map_rows(const zi_term *term, const zi_latent_statement *statement,
                           const zic_design *design, const double *hyper, bool all_new,
                           zi_pool *pool, zi_map *map, zic_error **error)
{
    const zi_term *space = ((const product *)term->data)->factors, *time = space + TIME;
    zi_latent_statement where = factor_statement(statement, SPACE);
    zi_latent_statement when = factor_statement(statement, TIME);
    const double time_hyper[] = {0, hyper ? hyper[space->hyper_count] : 0};
    zi_map parts[FACTORS] = {0};
    ZI_CHECK(space->kind->map(space, &where, design, hyper, all_new, pool, &parts[SPACE], error));
    if (!all_new)
        ZI_CHECK(time->kind->map(time, &when, design, hyper ? time_hyper : NULL, false, pool,
                                 &parts[TIME], error));
    int64_t steps = parts[TIME].column_count;
    *map = (zi_map){parts[SPACE].column_count * steps};
    map->columns = ZI_NEW(pool, zi_z_column, map->column_count);
    for (int64_t k = 0; k < map->column_count && !pool->failed; k++)
        map->columns[k] =
            multiply_columns(&parts[SPACE].columns[k / steps], &parts[TIME].columns[k % steps],
                             time->pattern.size, design->rows, pool);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_map prior = parts[SPACE];
    if (parts[TIME].unseen_count > 0)
        ZI_CHECK(space->kind->map(space, &where, design, hyper, true, pool, &prior, error));
    if (prior.unseen_count == 0)
        return ZIC_OK;
    return add_unseen(parts, &prior, &when.factors[0].levels, design->rows, pool, map, error);
}

static void describe(const zi_term *term, int32_t effect, zi_pool *pool, const char **level,
                     const char **name, int32_t *part)
{
    const zi_term *space = ((const product *)term->data)->factors, *time = space + TIME;
    const char *where, *when;
    time->kind->describe(time, effect % time->pattern.size, pool, &when, name, part);
    space->kind->describe(space, effect / time->pattern.size, pool, &where, name, part);
    *level = pool->failed ? NULL : zi_pool_format(pool, "%s:%s", where, when);
}

const zi_term_kind zi_product_kind = {.name = "product",
                                      .field = &(const zi_field_kind){-1},
                                      .create = create,
                                      .new_work = new_work,
                                      .precision = precision,
                                      .solve = solve,
                                      .distance = distance,
                                      .natural = natural,
                                      .find_limits = zi_field_find_limits,
                                      .map = map_rows,
                                      .describe = describe,
                                      .save = save,
                                      .load = load};
