#include "terms/smooths/smooth.h"

#include "base/json.h"
#include "linalg/dense.h"

#include <zicount/spec.h>

/* For a maximum, sd = bend_sd sinh(working): a log scale above bend_sd, on which a line (sd = 0) is
 * still an ordinary stationary point. The variance has a floor that keeps Q finite there. */
static const double bend_sd = 0.05, least_sd = 1e-6, start_sd = 0.5;

/* Below this an sd is reported as 0. */
static const double negligible_sd = 1e-5;

/* For a posterior's default prior. A curve with several turns has an sd of some times its own
 * height, since the sd is mostly that of the first, widest function. */
static const double typical_sd = 3;

zi_smoothing zi_smoothing_at(int coordinates, double working)
{
    if (coordinates != ZI_FOR_MAXIMUM)
        return (zi_smoothing){exp(-2 * working), -2, 0};
    double sd = bend_sd * sinh(working), variance = sd * sd + least_sd * least_sd;
    double slope = bend_sd * bend_sd * sinh(2 * working) / variance;
    return (zi_smoothing){1 / variance, -slope,
                          slope * slope - 2 * bend_sd * bend_sd * cosh(2 * working) / variance};
}

static void natural(const zi_term *term, const double *hyper, double *values)
{
    for (int64_t h = 0; h < term->hyper_count; h++)
        values[h] =
            term->coordinates == ZI_FOR_MAXIMUM ? bend_sd * sinh(fabs(hyper[h])) : exp(hyper[h]);
}

static void find_limits(const zi_term *term, zi_limits *limits, zi_pool *pool)
{
    for (int64_t h = 0; h < term->hyper_count; h++)
        if (limits->natural[h] < negligible_sd) {
            limits->natural[h] = 0;
            limits->flagged[h] = true;
        }
}

static zic_status precision(const zi_term *term, const double *hyper, bool slopes, zi_precision *q,
                            zic_error **error)
{
    const zi_smooth *self = term->data;
    int64_t size = self->basis.size, total = term->pattern.size;
    int margins = self->basis.margin_count;
    q->log_det = 0;
    zi_fill(q->log_det_slopes, 0, term->hyper_count);
    for (int64_t curve = 0; curve < self->curves; curve++) {
        zi_smoothing smoothing[2];
        for (int m = 0; m < margins; m++)
            smoothing[m] = zi_smoothing_at(term->coordinates, hyper[curve * margins + m]);
        for (int64_t j = 0, e = curve * size; j < size; j++, e++) {
            q->values[e] = 0;
            for (int m = 0; m < margins; m++)
                q->values[e] += zi_smooth_roughness(self, m, j) * smoothing[m].value;
            q->log_det += log(q->values[e]);
            for (int64_t m = 0, h = curve * margins; slopes && m < margins; m++, h++) {
                q->slopes[h * total + e] = zi_smooth_roughness(self, (int)m, j) *
                                           smoothing[m].value * smoothing[m].log_slope;
                q->log_det_slopes[h] += q->slopes[h * total + e] / q->values[e];
            }
        }
    }
    q->log_det = isfinite(q->log_det) ? q->log_det : NAN;
    return ZIC_OK;
}

static void solve(const zi_term *term, const zi_precision *q, double *x)
{
    for (int32_t e = 0; e < term->pattern.size; e++)
        x[e] /= q->values[e];
}

int64_t zi_terms_curve_count(const zi_terms *terms)
{
    int64_t count = 0;
    for (const zi_term *term = terms->terms; term < terms->terms + terms->count; term++)
        count += zi_smooth_of(term) ? zi_smooth_of(term)->curves : 0;
    return count;
}

zi_smooth_site zi_smooth_locate(const zi_smooth *smooth, const zi_latent_statement *statement,
                                int64_t row, double *place)
{
    const zi_latent_factor *factor = statement->factors;
    int64_t curve = zi_smooth_curve(factor->options, row);
    int32_t cell = zi_smooth_basis_locate(&smooth->basis, zi_vector_at(factor->x, row, 0),
                                          zi_vector_at(factor->y, row, 0), place);
    return curve < 0 ? (zi_smooth_site){cell, 0}
                     : (zi_smooth_site){(int32_t)(curve * smooth->basis.cells) + cell,
                                        zi_vector_at(statement->effects->values, row, 1)};
}

/* Sets the pattern and the hyperparameters. */
static zic_status declare(zi_term *term, zi_pool *pool, const zi_smooth *self, zic_error **error)
{
    int count = self->basis.margin_count;
    bool maximum = term->coordinates == ZI_FOR_MAXIMUM;
    zi_hyper *hypers = ZI_NEW(pool, zi_hyper, self->curves * count);
    for (int64_t h = 0; h < self->curves * count && !pool->failed; h++)
        hypers[h] = (zi_hyper){
            .name = zi_pool_format(pool, "sd(%s: %s%s%s)", self->names[h / count],
                                   zic_choice_name(ZIC_CHOICE_PART, self->part),
                                   count == 2 ? " " : "", count == 2 ? self->variables[h % 2] : ""),
            .role = ZI_HYPER_SD,
            .part = self->part,
            .start = maximum ? asinh(start_sd / bend_sd) : log(start_sd),
            .scale = typical_sd,
            .mirrored = maximum};
    term->hyper_count = self->curves * count;
    term->hypers = hypers;
    term->data = self;
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    return zi_pattern_from_pairs(&term->pattern, pool, self->curves * self->basis.size, 0, NULL,
                                 NULL, NULL, error);
}

static zic_status create(zi_term *term, zi_pool *pool, const zi_latent_statement *statement,
                         const zic_design *design, zic_error **error)
{
    const zi_smooth_options *options = statement->factors[0].options;
    int64_t curves = zi_smooth_curves(options);
    zi_smooth *self = ZI_NEW(pool, zi_smooth, 1);
    const char **names = ZI_NEW(pool, const char *, curves + 2);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t c = 0; c < curves; c++)
        names[c] = options->by.codes ? zi_pool_format(pool, "%s[%s]", term->label,
                                                      options->by.labels[c + options->first_level])
                                     : term->label;
    for (int v = 0; v < 2; v++)
        names[curves + v] = zi_pool_string(pool, v < options->variables ? options->names[v] : "");
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    *self = (zi_smooth){.part = statement->effects->part,
                        .curves = curves,
                        .names = names,
                        .variables = names + curves,
                        .has_level = statement->effects->values.data != NULL,
                        .first_column = options->first_column,
                        .lacks_heights = options->lacks_heights};
    ZI_CHECK(zi_smooth_set_up(self, pool, statement, design, error));
    return declare(term, pool, self, error);
}

/* Each penalised function is a column of Z. A smooth is structural, so `all_new` changes nothing.
 */
static zic_status map_rows(const zi_term *term, const zi_latent_statement *statement,
                           const zic_design *design, const double *hyper, bool all_new,
                           zi_pool *pool, zi_map *map, zic_error **error)
{
    const zi_smooth *self = term->data;
    const zi_smooth_basis *basis = &self->basis;
    int64_t rows = design->rows, size = basis->size, width = basis->width;
    if (zi_smooth_curves(statement->factors[0].options) != self->curves ||
        statement->effects->part != self->part)
        return ZI_FAIL(error, ZIC_ERROR_ARGUMENT, "the design lacks the fit's smooth `%s`",
                       term->label);
    *map = (zi_map){.column_count = size, .columns = ZI_NEW(pool, zi_z_column, size)};
    int32_t *index = ZI_NEW_RAW(pool, int32_t, rows * size);
    double *value = ZI_NEW_RAW(pool, double, rows *size), *row = ZI_NEW(pool, double, size);
    double *place = ZI_NEW(pool, double, width), *local = ZI_NEW(pool, double, width);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t j = 0; j < size; j++)
        map->columns[j] = (zi_z_column){self->part, index + j * rows, value + j * rows};
    for (int64_t i = 0; i < rows; i++) {
        zi_smooth_site site = {0};
        zi_fill(row, 0, size);
        if (!(design->incomplete && design->incomplete[i])) {
            site = zi_smooth_locate(self, statement, i, place);
            zi_smooth_basis_local(basis, place, site.multiplier, local);
            const double *weights = zi_smooth_basis_weights(basis, site.cell % basis->cells, 0);
            for (int64_t l = 0; l < width; l++, weights += zi_smooth_basis_functions(basis))
                zi_axpy(size, local[l], weights + basis->free_count, row);
        }
        for (int64_t j = 0, first = site.cell / basis->cells * size; j < size; j++) {
            index[j * rows + i] = (int32_t)(first + j);
            value[j * rows + i] = row[j];
        }
    }
    return ZIC_OK;
}

static void describe(const zi_term *term, int32_t effect, zi_pool *pool, const char **level,
                     const char **name, int32_t *part)
{
    const zi_smooth *self = term->data;
    *level = zi_pool_format(pool, "%lld", (long long)(effect % self->basis.size) + 1);
    *name = self->names[effect / self->basis.size];
    *part = self->part;
}

static json_t *save(const zi_term *term)
{
    const zi_smooth *self = term->data;
    json_t *saved = json_pack("{s:i, s:I}", "part", self->part, "curves", (json_int_t)self->curves);
    zi_json_set(&saved, "names", zi_json_strings(self->names, self->curves));
    zi_json_set(&saved, "variables", zi_json_strings(self->variables, 2));
    int64_t n = zi_smooth_basis_functions(&self->basis);
    zi_json_set(&saved, "has_level", json_boolean(self->has_level));
    zi_json_set(&saved, "first_column", json_integer(self->first_column));
    zi_json_set(&saved, "grams", zi_json_numbers(self->grams, self->curves * n * n));
    zi_json_set(&saved, "unit", zi_json_number(self->unit));
    zi_json_set(&saved, "basis", zi_smooth_basis_save(&self->basis));
    return saved;
}

static zic_status load(zi_term *term, zi_pool *pool, const json_t *saved, zic_error **error)
{
    zi_json_reader reader = {pool, error};
    zi_smooth *self = ZI_NEW(pool, zi_smooth, 1);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    self->part = (int32_t)zi_json_read_integer(&reader, saved, "part", 0, ZI_DESIGN_PARTS - 1);
    self->curves = zi_json_read_integer(&reader, saved, "curves", 1, ZI_MAX_COLUMNS);
    self->names = zi_json_read_strings(&reader, saved, "names", self->curves);
    self->variables = zi_json_read_strings(&reader, saved, "variables", 2);
    self->unit = zi_json_read_number(&reader, saved, "unit");
    zi_json_expect(&reader, self->unit > 0, "unit");
    const json_t *basis = zi_json_read_member(&reader, saved, "basis", JSON_OBJECT);
    ZI_CHECK(reader.status);
    ZI_CHECK(zi_smooth_basis_load(&self->basis, pool, basis, error));
    int64_t n = zi_smooth_basis_functions(&self->basis);
    self->has_level = zi_json_read_boolean(&reader, saved, "has_level");
    self->first_column = zi_json_read_integer(&reader, saved, "first_column", 0, ZI_MAX_COLUMNS);
    self->grams = zi_json_read_numbers(&reader, saved, "grams", self->curves * n * n);
    ZI_CHECK(reader.status);
    return declare(term, pool, self, error);
}

const zi_term_kind zi_smooth_kind = {.name = ZI_SMOOTH_KIND_NAME,
                                     .limits_are_ordinary = true,
                                     .has_curves = true,
                                     .prefers_reml = true,
                                     .create = create,
                                     .precision = precision,
                                     .solve = solve,
                                     .natural = natural,
                                     .find_limits = find_limits,
                                     .map = map_rows,
                                     .describe = describe,
                                     .save = save,
                                     .load = load};
