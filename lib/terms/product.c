/* space:ar1(t), space:rw1(t) and space:iid(g): the separable product Q = Q_space (x) Q_time of a
 * field with a second factor whose standard deviation is 1. Effect s T + t is the first factor's
 * effect s at the t-th of the second's T. The hyperparameters are the first factor's, then any that
 * the second has beyond its standard deviation. A walk with groups is such a product with iid. */
#include "base/json.h"
#include "base/team.h"
#include "linalg/dissection.h"
#include "linalg/factor.h"
#include "terms/field.h"
#include "terms/unseen.h"

#include <math.h>

/* Conditioning on constraints keeps a dense column for each. This many numbers take 1.6 GB. */
static const double most_constrained_entries = 2e8;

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

extern const zi_term_kind zi_iid_kind, zi_matern_kind, zi_product_kind;

const zi_term *zi_product_space(const zi_term *term)
{
    return term->kind == &zi_product_kind ? ((const product *)term->data)->factors : term;
}

const zi_term *zi_product_time(const zi_term *term)
{
    return term->kind == &zi_product_kind ? zi_product_space(term) + TIME : NULL;
}

/* The statement of one factor alone, whose effect multiplies no covariate. */
static zi_latent_statement factor_statement(const zi_latent_statement *statement, int which,
                                            zi_pool *pool)
{
    zi_latent_effect effect = {statement->effects->part};
    zi_latent_statement single = *statement;
    zi_latent_factor *factor = single.factors;
    single.factor_count = 1;
    single.effects = zi_pool_copy(pool, &effect, 1, sizeof effect);
    if (which == TIME)
        *factor = statement->factor_count > 1
                      ? statement->factors[1]
                      : (zi_latent_factor){zi_iid_kind.name, statement->factors[0].groups};
    factor->groups = (zi_levels){0};
    const zi_field_kind *field = zi_term_kind_find(factor->kind)->field;
    if (which == TIME && field && field->as_second_factor)
        factor->kind = field->as_second_factor->name;
    return single;
}

static zic_status multiply_patterns(product *self, zi_term *term, zi_pool *pool, zic_error **error)
{
    const zi_pattern *space = &self->factors[SPACE].pattern, *time = &self->factors[TIME].pattern;
    int32_t times = time->size;
    int64_t entries =
        (int64_t)zi_pattern_entries(space) * (2 * (int64_t)zi_pattern_entries(time) - times);
    double constrained =
        (double)self->factors[SPACE].constraints.count * space->size * times * times;
    if (entries > INT32_MAX / 2 || constrained > most_constrained_entries)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "%s is too large, with %d effects at each of %d times or groups",
                       term->label, space->size, times);
    int32_t *start = ZI_NEW(pool, int32_t, (int64_t)space->size * times + 1);
    int32_t *row = ZI_NEW_RAW(pool, int32_t, entries), count = 0;
    self->entry[SPACE] = ZI_NEW_RAW(pool, int32_t, entries);
    self->entry[TIME] = ZI_NEW_RAW(pool, int32_t, entries);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int32_t s = 0; s < space->size; s++)
        for (int32_t t = 0; t < times; t++) {
            /* A second factor joins no time to any but the next. */
            for (int32_t k = space->start[s]; k < space->start[s + 1]; k++)
                for (int32_t other = k == space->start[s] || t == 0 ? t : t - 1;
                     other <= t + 1 && other < times; other++) {
                    int32_t entry = zi_pattern_find(time, t, other);
                    if (entry < 0)
                        continue;
                    row[count] = space->row[k] * times + other;
                    self->entry[SPACE][count] = k;
                    self->entry[TIME][count++] = entry;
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
    zi_anchor *anchors = ZI_NEW(pool, zi_anchor, (int64_t)space->count * times);
    for (int32_t c = 0; c < space->count && !pool->failed; c++)
        for (int32_t t = 0; t < times; t++) {
            for (int32_t k = space->start[c]; k < space->start[c + 1]; k++, at++) {
                index[at] = space->index[k] * times + t;
                value[at] = space->value[k];
            }
            anchors[count] =
                (zi_anchor){space->anchors[c].effect * times + t, space->anchors[c].share};
            start[++count] = at;
        }
    return (zi_constraints){count, start, index, value, anchors};
}

static zic_status check_kinds(const zi_term *term, const zi_term_kind *space,
                              const zi_term_kind *time, zic_error **error)
{
    if (space->field && space->field->code >= 0 && !space->exchangeable && time->field &&
        time->field->as_second_factor == time)
        return ZIC_OK;
    return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                   "one factor of %s must be ar1(), rw1() or iid(), and the other a field",
                   term->label);
}

static zic_status build(product *self, zi_term *term, zi_pool *pool, zic_error **error)
{
    const zi_term *space = &self->factors[SPACE], *time = &self->factors[TIME];
    ZI_CHECK(multiply_patterns(self, term, pool, error));
    term->constraints = repeat_constraints(pool, &space->constraints, time->pattern.size);
    term->hyper_count = space->hyper_count + time->hyper_count - 1;
    zi_hyper *hypers = ZI_NEW(pool, zi_hyper, term->hyper_count);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t h = 0; h < term->hyper_count; h++)
        hypers[h] =
            h < space->hyper_count ? space->hypers[h] : time->hypers[h - space->hyper_count + 1];
    term->hypers = hypers;
    term->data = self;
    term->remark = space->remark;
    term->combined = space->combined;
    term->drifts = space->drifts;
    term->refinable = space->refinable;
    if (zi_pattern_entries(&time->pattern) == time->pattern.size)
        return ZIC_OK;
    return zi_dissect_product(pool, &space->pattern, time->pattern.size, &term->order, error);
}

static zic_status create(zi_term *term, zi_pool *pool, const zi_latent_statement *statement,
                         const zic_design *design, zic_error **error)
{
    if (statement->factor_count > 1 &&
        (statement->factors[0].groups.codes || statement->factors[1].groups.codes))
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED, "a factor of %s cannot have groups too",
                       term->label);
    product *self = ZI_NEW(pool, product, 1);
    zi_latent_statement singles[FACTORS] = {factor_statement(statement, SPACE, pool),
                                            factor_statement(statement, TIME, pool)};
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    ZI_CHECK(check_kinds(term, zi_statement_kind(&singles[SPACE]),
                         zi_statement_kind(&singles[TIME]), error));
    const zi_field_kind *field = zi_statement_kind(&singles[SPACE])->field;
    bool independent = zi_statement_kind(&singles[TIME]) == &zi_iid_kind;
    if (independent && field->create_by_group)
        ZI_CHECK(field->create_by_group(term, pool, statement, design, error));
    if (term->kind != &zi_product_kind)
        return ZIC_OK;
    /* The first factor learns how many times are linked, which bears on its representation. */
    singles[SPACE].factors[0].groups.count =
        independent ? 0 : singles[TIME].factors[0].levels.count;
    for (int f = 0; f < FACTORS; f++)
        ZI_CHECK(
            zi_term_create(&self->factors[f], pool, &singles[f], design, ZI_FOR_POSTERIOR, error));
    ZI_CHECK(zi_team_poll(statement->team, error));
    return build(self, term, pool, error);
}

/* The second factor's hyperparameters, of which there are at most two. */
static void find_time_hyper(const zi_term *term, const double *hyper, double time_hyper[2])
{
    int64_t first = zi_product_space(term)->hyper_count;
    time_hyper[0] = 0;
    time_hyper[1] = hyper && first < term->hyper_count ? hyper[first] : 0;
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
    /* Only a field over points is created by group. */
    if (json_object_get(saved, "places"))
        return zi_matern_kind.load(term, pool, saved, error);
    product *self = ZI_NEW(pool, product, 1);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_json_reader reader = {pool, error};
    for (int f = 0; f < FACTORS; f++) {
        const json_t *factor = zi_json_read_member(&reader, saved, factor_keys[f], JSON_OBJECT);
        ZI_CHECK(reader.status);
        ZI_CHECK(zi_term_load(&self->factors[f], pool, factor, error));
    }
    bool sound =
        check_kinds(term, self->factors[SPACE].stated, self->factors[TIME].stated, NULL) == ZIC_OK;
    if (!zi_json_expect(&reader, sound, factor_keys[SPACE]))
        return reader.status;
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
        if (factor->kind->solve == NULL)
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
    int64_t last = self->factors[SPACE].hyper_count, entries = zi_pattern_entries(&term->pattern);
    double time_hyper[2];
    find_time_hyper(term, hyper, time_hyper);
    const double *hypers[FACTORS] = {hyper, time_hyper};
    q->log_det = NAN;
    for (int f = 0; f < FACTORS; f++) {
        const zi_term *factor = &self->factors[f];
        ZI_CHECK(factor->kind->precision(factor, hypers[f], slopes, &work->q[f], error));
        bool definite = !isnan(work->q[f].log_det);
        if (definite && work->factor[f])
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
    if (last == term->hyper_count)
        return ZIC_OK;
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

static void solve_factor(const product *self, const workspace *work, int f, int64_t columns,
                         double *x)
{
    const zi_term *factor = &self->factors[f];
    if (work->factor[f])
        zi_factor_solve(work->factor[f], columns, x);
    for (int64_t c = 0; work->factor[f] == NULL && c < columns; c++)
        factor->kind->solve(factor, &work->q[f], x + c * factor->pattern.size);
}

static void solve(const zi_term *term, const zi_precision *q, double *x)
{
    const product *self = term->data;
    workspace *work = q->work;
    int64_t places = self->factors[SPACE].pattern.size, times = self->factors[TIME].pattern.size;
    solve_factor(self, work, TIME, places, x);
    transpose(times, places, x, work->transposed);
    solve_factor(self, work, SPACE, times, work->transposed);
    transpose(places, times, work->transposed, x);
}

static double refine(const zi_term *term, const double *hyper, double size, double *information)
{
    const zi_term *space = zi_product_space(term);
    const zi_pattern *time = &zi_product_time(term)->pattern;
    /* Linked times all inform a place, and independent groups each their own copy of it. */
    double weight = zi_pattern_entries(time) > time->size ? 1 : 1.0 / time->size;
    for (int64_t s = 0; s < space->pattern.size; s++) {
        double sum = 0;
        for (int64_t t = 0; t < time->size; t++)
            sum += information[s * time->size + t];
        information[s] = weight * sum;
    }
    return space->kind->refine(space, hyper, size, information);
}

static void combine(const zi_term *term, int32_t effect, zi_combination *combination)
{
    const zi_term *space = zi_product_space(term);
    int32_t times = zi_product_time(term)->pattern.size;
    space->kind->combine(space, effect / times, combination);
    for (int k = 0; k < combination->count; k++)
        combination->index[k] = combination->index[k] * times + effect % times;
}

static void natural(const zi_term *term, const double *hyper, double *values)
{
    const zi_term *space = zi_product_space(term);
    zi_term_natural(space, hyper, values);
    for (int64_t h = space->hyper_count; h < term->hyper_count; h++)
        values[h] = zi_hyper_natural(term->hypers[h].role, hyper[h]);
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

/* A place with the prior variance V, of which R is unseen, at a time with W and r, has the unseen
 * variance V W - (V - R)(W - r). */
static zic_status add_unseen(zi_unseen_product joint, const zi_map priors[FACTORS], int64_t rows,
                             zi_pool *pool, zi_map *map, zic_error **error)
{
    if (priors[SPACE].unseen_count == 0 || priors[TIME].unseen_count == 0)
        return ZIC_OK;
    double *sd = ZI_NEW(pool, double, rows);
    joint.sd = sd;
    const zi_unseen_product *kept = zi_pool_copy(pool, &joint, 1, sizeof joint);
    map->unseen = ZI_NEW(pool, zi_z_column, 1);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t i = 0; i < rows; i++) {
        double unseen = unseen_variance(&joint.factors[SPACE].map, i);
        double seen = fmax(unseen_variance(&priors[SPACE], i) - unseen, 0);
        sd[i] = sqrt(unseen * unseen_variance(&priors[TIME], i) +
                     seen * unseen_variance(&joint.factors[TIME].map, i));
    }
    *map->unseen =
        (zi_z_column){priors[SPACE].unseen->predictor, priors[SPACE].unseen->index, sd, kept};
    map->unseen_count = 1;
    /* Its indices must not meet those of a later term. */
    map->unseen_size = zi_max(zi_unseen_product_size(kept), priors[SPACE].unseen_size);
    return ZIC_OK;
}

static zic_status map_rows(const zi_term *term, const zi_latent_statement *statement,
                           const zic_design *design, const double *hyper, bool all_new,
                           zi_pool *pool, zi_map *map, zic_error **error)
{
    const zi_term *factors = zi_product_space(term);
    double time_hyper[2];
    find_time_hyper(term, hyper, time_hyper);
    const double *hypers[FACTORS] = {hyper, hyper ? time_hyper : NULL};
    zi_latent_statement singles[FACTORS];
    zi_map parts[FACTORS] = {0}, priors[FACTORS] = {0};
    for (int f = 0; f < FACTORS; f++) {
        singles[f] = factor_statement(statement, f, pool);
        ZI_CHECK(ZI_POOL_STATUS(pool, error));
        ZI_REQUIRE(zi_term_is_stated_by(&factors[f], &singles[f]),
                   "the design lacks the fit's latent term `%s`", term->label);
        ZI_CHECK(factors[f].kind->map(&factors[f], &singles[f], design, hypers[f], all_new, pool,
                                      &parts[f], error));
    }
    int64_t steps = parts[TIME].column_count;
    *map = (zi_map){parts[SPACE].column_count * steps};
    map->columns = ZI_NEW(pool, zi_z_column, map->column_count);
    for (int64_t k = 0; k < map->column_count && !pool->failed; k++)
        map->columns[k] =
            multiply_columns(&parts[SPACE].columns[k / steps], &parts[TIME].columns[k % steps],
                             factors[TIME].pattern.size, design->rows, pool);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    if (parts[SPACE].unseen_count + parts[TIME].unseen_count == 0)
        return ZIC_OK;
    zi_unseen_product joint = {0};
    for (int f = 0; f < FACTORS; f++) {
        joint.factors[f] = (zi_unseen_factor){
            &factors[f], zi_pool_copy(pool, hypers[f], factors[f].hyper_count, sizeof *hyper),
            parts[f]};
        priors[f] = parts[f];
        /* V counts only where some time is unseen. */
        if (!all_new && (f == TIME || parts[TIME].unseen_count > 0))
            ZI_CHECK(factors[f].kind->map(&factors[f], &singles[f], design, hypers[f], true, pool,
                                          &priors[f], error));
    }
    return add_unseen(joint, priors, design->rows, pool, map, error);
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

static void summarise(const zi_term *term, const double *natural, zi_text *text)
{
    const zi_term *space = zi_product_space(term);
    if (space->kind->summarise)
        space->kind->summarise(space, natural, text);
}

static const char *find_distortion(const zi_term *term, const double *natural, zi_pool *pool)
{
    const zi_term *space = zi_product_space(term);
    return space->kind->find_distortion ? space->kind->find_distortion(space, natural, pool) : NULL;
}

const zi_term_kind zi_product_kind = {.name = "product",
                                      .field = &(const zi_field_kind){-1},
                                      .may_refine = true,
                                      .create = create,
                                      .new_work = new_work,
                                      .precision = precision,
                                      .solve = solve,
                                      .distance = distance,
                                      .natural = natural,
                                      .refine = refine,
                                      .combine = combine,
                                      .find_limits = zi_field_find_limits,
                                      .map = map_rows,
                                      .describe = describe,
                                      .summarise = summarise,
                                      .find_distortion = find_distortion,
                                      .save = save,
                                      .load = load};
