/* Average marginal effects. A variable is changed in the table, so that every column, interaction,
 * smooth and offset made from it follows. */
#include "data/derive.h"
#include "predict/average.h"
#include "predict/quantity.h"
#include "predict/strata.h"
#include "predict/treatment.h"

#include <math.h>

/* Slopes are central differences, at this fraction of a variable's spread or size. */
static const double relative_step = 1e-4;

/* Twice the step must give the slope again, to within a share of it. A smooth function meets the
 * first share. The kinks of a trend meet the second, and a jump, as in I(x > 3), does not. */
static const double smooth_agreement = 1e-5, slope_agreement = 1e-2;

/* The rounding of a slope near 0, as a share of the average per unit of spread. */
static const double level_agreement = 1e-8;

typedef struct {
    const char *variable, *contrast;
    double (*numbers)[ZIC_ESTIMATE_LENGTH]; /* by stratum */
} margin;

/* The first margin is the average itself. */
struct zic_margins {
    zi_pool pool;
    int64_t count;
    margin *margins;
};

typedef struct {
    zi_reporter reporter;
    zic_prediction prediction; /* for the rows that have what the quantity needs */
    zi_sum_request request;
    zi_strata strata;
    zic_margins *result;
    const zi_covariate *covariate;
    zi_average *overall; /* by stratum */
    uint8_t *incomplete;
    double *above, *below, *scale;
} margin_finder;

static zic_status add_margin(margin_finder *self, const char *variable, const char *contrast,
                             margin **added, zic_error **error)
{
    zi_pool *pool = &self->result->pool;
    *added = &self->result->margins[self->result->count++];
    **added = (margin){zi_pool_string(pool, variable), contrast,
                       zi_pool_alloc(pool, self->strata.count, sizeof *(*added)->numbers)};
    return ZI_POOL_STATUS(pool, error);
}

/* Each stratum's average over a design. Only what is returned stays in `pool`. */
static zic_status average_strata(const margin_finder *self, const zic_design *design,
                                 const double *scale, zi_pool *pool, zi_average *averages,
                                 zic_error **error)
{
    zic_status status;
    zi_pool scratch = {0};
    zi_sums *sums;
    zi_sum_request request = self->request;
    request.scale = scale;
    /* A walk is too rough beside its last time for what is unseen of it to have a slope. */
    request.along_trends = scale && self->covariate->in_trend;
    ZI_TRY(zi_sums_new(&self->prediction, design, request, &scratch, &sums, error));
    for (int64_t s = 0; s < self->strata.count; s++)
        ZI_TRY(zi_sums_get(sums, s, pool, &averages[s], error));
out:
    zi_pool_free(&scratch);
    return status;
}

/* The averages with the covariate at a level or, if that is NULL, at `values`. One is NaN if the
 * formula is not defined there, or the fit has no estimate, in some row. */
static zic_status averages_with(const margin_finder *self, const char *level, const double *values,
                                const double *scale, zi_pool *pool, zi_average **averages,
                                zic_error **error)
{
    const zic_design *design = self->prediction.design;
    const char *name = self->covariate->name;
    *averages = ZI_NEW(pool, zi_average, self->strata.count);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zic_design *changed = NULL;
    zic_error *cause = NULL;
    zic_status status = level ? zi_design_with_level(design, name, level, &changed, &cause)
                              : zi_design_with_values(design, name, values, &changed, &cause);
    if (status == ZIC_OK)
        status = average_strata(self, changed, scale, pool, *averages, &cause);
    for (int64_t s = 0; s < self->strata.count; s++) {
        zi_average *average = &(*averages)[s];
        if (status != ZIC_OK ||
            average->rows != self->overall[s].rows + self->overall[s].inestimable)
            *average = (zi_average){.value = NAN};
    }
    status = status == ZIC_ERROR_DATA ? ZIC_OK : status;
    if (status != ZIC_OK)
        zi_error_set(error, status, "%s", zic_error_message(cause));
    zic_error_free(cause);
    zic_design_free(changed);
    return status;
}

/* `range` is that of the two averages. */
static zic_status record(margin_finder *self, const char *contrast, const zi_average *first,
                         const zi_average *second, int32_t range, zic_error **error)
{
    margin *added;
    zi_comparison comparison = {ZIC_CONTRAST_DIFFERENCE, range, self->prediction.level};
    ZI_CHECK(add_margin(self, self->covariate->name, contrast, &added, error));
    for (int64_t s = 0; s < self->strata.count; s++)
        ZI_CHECK(zi_average_report_contrast(&self->reporter, &first[s], &second[s], comparison,
                                            added->numbers[s], error));
    return ZIC_OK;
}

static zic_status add_levels(margin_finder *self, zi_pool *pool, zic_error **error)
{
    const char *const *labels = self->covariate->labels;
    zic_status status = ZIC_OK;
    zi_pool scratch = {0};
    zi_average *reference, *other;
    ZI_CHECK(averages_with(self, labels[0], NULL, NULL, pool, &reference, error));
    for (int64_t level = 1; level < self->covariate->level_count; level++) {
        const char *contrast =
            zi_pool_format(&self->result->pool, "%s - %s", labels[level], labels[0]);
        zi_pool_free(&scratch);
        ZI_TRY(averages_with(self, labels[level], NULL, NULL, &scratch, &other, error));
        ZI_TRY(record(self, contrast, other, reference, zi_quantity_range(self->request.quantity),
                      error));
    }
out:
    zi_pool_free(&scratch);
    return status;
}

/* The scaled averages at self->above and at self->below. */
typedef struct {
    zi_average *above, *below;
} difference;

static zic_status find_difference(const margin_finder *self, const double *scale, zi_pool *pool,
                                  difference *found, zic_error **error)
{
    ZI_CHECK(averages_with(self, NULL, self->above, scale, pool, &found->above, error));
    return averages_with(self, NULL, self->below, scale, pool, &found->below, error);
}

static zic_status slope_at_step(margin_finder *self, double step, double spread, bool by_size,
                                zi_pool *pool, difference *slope, zic_error **error)
{
    const double *x = self->covariate->values;
    for (int64_t row = 0; row < self->prediction.design->rows; row++) {
        double h = step * (by_size && x[row] != 0 ? fmin(fabs(x[row]), spread) : spread);
        self->above[row] = x[row] + h;
        self->below[row] = x[row] - h;
        self->scale[row] = 1 / (self->above[row] - self->below[row]);
    }
    return find_difference(self, self->scale, pool, slope, error);
}

/* Makes the slope NaN in each stratum where the two steps disagree, and returns whether any does.
 */
static bool discard_jumps(const margin_finder *self, difference slope, difference wider,
                          double spread, double agreement)
{
    bool any = false;
    for (int64_t s = 0; s < self->strata.count; s++) {
        double value = slope.above[s].value - slope.below[s].value;
        double gap = fabs(value - (wider.above[s].value - wider.below[s].value));
        if (gap <=
            agreement * fabs(value) + level_agreement * fabs(self->overall[s].value) / spread)
            continue;
        slope.above[s].value = NAN;
        any |= !isnan(self->overall[s].value);
    }
    return any;
}

/* Steps by the spread suit a linear term, and steps by each value's size suit log(x) near 0. */
static zic_status add_slope(margin_finder *self, double spread, zi_pool *pool, zic_error **error)
{
    difference slope, wider;
    for (int by_size = 0; by_size < 2; by_size++) {
        ZI_CHECK(slope_at_step(self, relative_step, spread, by_size, pool, &slope, error));
        ZI_CHECK(slope_at_step(self, 2 * relative_step, spread, by_size, pool, &wider, error));
        if (!discard_jumps(self, slope, wider, spread,
                           by_size ? slope_agreement : smooth_agreement))
            break;
    }
    return record(self, "slope", slope.above, slope.below, ZI_RANGE_REAL, error);
}

static zic_status add_numeric(margin_finder *self, zi_pool *pool, zic_error **error)
{
    const zic_design *design = self->prediction.design;
    const double *x = self->covariate->values;
    double count = 0, mean = 0, squares = 0;
    bool binary = true;
    for (int64_t row = 0; row < design->rows; row++)
        if (!self->incomplete[row]) {
            double gap = x[row] - mean;
            mean += gap / ++count;
            squares += gap * (x[row] - mean);
            binary &= x[row] == 0 || x[row] == 1;
        }
    if (squares == 0)
        return add_slope(self, mean != 0 ? fabs(mean) : 1, pool, error);
    if (!binary)
        return add_slope(self, sqrt(squares / count), pool, error);
    difference effect;
    zi_fill(self->above, 1, design->rows);
    zi_fill(self->below, 0, design->rows);
    ZI_CHECK(find_difference(self, NULL, pool, &effect, error));
    return record(self, "1 - 0", effect.above, effect.below,
                  zi_quantity_range(self->request.quantity), error);
}

static zic_status add_covariate(margin_finder *self, zic_error **error)
{
    zi_pool pool = {0};
    zic_status status =
        self->covariate->values ? add_numeric(self, &pool, error) : add_levels(self, &pool, error);
    zi_pool_free(&pool);
    return status;
}

static zic_status add_overall(margin_finder *self, zic_error **error)
{
    margin *added;
    double rows = 0;
    ZI_CHECK(average_strata(self, self->prediction.design, NULL, &self->reporter.pool,
                            self->overall, error));
    ZI_CHECK(add_margin(self, "(all rows)", "average", &added, error));
    for (int64_t s = 0; s < self->strata.count; s++) {
        rows += self->overall[s].rows + self->overall[s].inestimable;
        ZI_CHECK(zi_average_report(&self->reporter, &self->overall[s],
                                   zi_quantity_range(self->request.quantity), added->numbers[s],
                                   error));
    }
    return rows > 0 ? ZIC_OK
                    : ZI_FAIL(error, ZIC_ERROR_DATA, "there is no complete row to average over");
}

static bool is_wanted(const margin_finder *self, const zi_covariate *covariate,
                      const zi_column *asked)
{
    bool used = false;
    for (int part = 0; part < ZI_DESIGN_PARTS; part++)
        used |= covariate->in_part[part] && self->prediction.kernel.uses[part];
    return asked ? strcmp(asked->name, covariate->name) == 0 : used;
}

static zic_status prepare(margin_finder *self, const char *by, zic_error **error)
{
    const zic_prediction *given = self->reporter.prediction;
    zi_pool *pool = &self->reporter.pool;
    if (given->design->recipe == NULL)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "marginal effects need a design from a formula; for one on arrays, contrast "
                       "the averages of two designs");
    ZI_CHECK(zi_quantity_check(&given->kernel, self->request.quantity, self->request.at, error));
    const zic_design *design;
    zi_needs needs = {ZIC_USE_AVERAGES, zi_quantity_parts(&given->kernel, self->request.quantity)};
    ZI_CHECK(zi_design_for_needs(given, needs, pool, &design, error));
    ZI_CHECK(zi_prediction_move(given, design, &self->prediction, error));
    ZI_CHECK(zi_design_strata(given->design, by, pool, &self->strata, error));
    self->request.cells = self->strata.of_row;
    self->request.cell_count = self->strata.count;
    self->overall = ZI_NEW(pool, zi_average, self->strata.count);
    self->incomplete = ZI_NEW_RAW(pool, uint8_t, design->rows);
    self->above = ZI_NEW_RAW(pool, double, design->rows);
    self->below = ZI_NEW_RAW(pool, double, design->rows);
    self->scale = ZI_NEW_RAW(pool, double, design->rows);
    self->result = zi_pool_new_handle(sizeof *self->result);
    if (pool->failed || self->result == NULL)
        return ZI_OUT_OF_MEMORY(error);
    zi_design_find_incomplete(design, 0, design->rows, self->incomplete);
    return ZIC_OK;
}

/* The caller frees the finder's result and its reporter's pool. */
static zic_status find_margins(margin_finder *self, const char *variable, const char *by,
                               zic_error **error)
{
    ZI_CHECK(prepare(self, by, error));
    const zic_design *design = self->prediction.design;
    const zi_column *asked = variable ? zi_table_match(design->table, variable) : NULL;
    const zi_covariate *covariates;
    int64_t count, most = 0;
    ZI_CHECK(zi_design_covariates(design, &self->reporter.pool, &covariates, &count, error));
    for (int64_t c = 0; c < count; c++)
        most += is_wanted(self, &covariates[c], asked) * zi_max(covariates[c].level_count, 1);
    if (variable && (asked == NULL || most == 0))
        return ZI_FAIL(error, ZIC_ERROR_FORMULA,
                       "no fixed term, smooth or trend of the formula uses `%s`", variable);
    self->result->margins = ZI_NEW(&self->result->pool, margin, 1 + most);
    ZI_CHECK(ZI_POOL_STATUS(&self->result->pool, error));
    ZI_CHECK(add_overall(self, error));
    for (self->covariate = covariates; self->covariate < covariates + count; self->covariate++)
        if (is_wanted(self, self->covariate, asked))
            ZI_CHECK(add_covariate(self, error));
    return ZIC_OK;
}

zic_status zic_margins_new(const zic_prediction *prediction, const char *variable, int32_t quantity,
                           double at, zic_margins **margins, zic_error **error)
{
    ZI_REQUIRE_POINTER(margins);
    *margins = NULL;
    ZI_REQUIRE_POINTER(prediction);
    margin_finder self = {{prediction}, .request = {ZIC_USE_AVERAGES, quantity, at}};
    zic_status status = find_margins(&self, variable, NULL, error);
    zi_pool_free(&self.reporter.pool);
    if (status == ZIC_OK)
        *margins = self.result;
    else
        zic_margins_free(self.result);
    return status;
}

zic_status zic_prediction_margins(const zic_prediction *prediction, const char *variable,
                                  int32_t quantity, double at, const char *by, zic_result **result,
                                  zic_error **error)
{
    ZI_REQUIRE_POINTER(result);
    *result = NULL;
    ZI_REQUIRE_POINTER(prediction);
    margin_finder self = {{prediction}, .request = {ZIC_USE_AVERAGES, quantity, at}};
    zic_status status = find_margins(&self, variable, by, error);
    zic_result *made = zi_result_new("Average marginal effects", 0);
    for (int64_t m = 0; status == ZIC_OK && m < self.result->count; m++)
        for (int64_t s = 0; s < self.strata.count; s++) {
            const margin *found = &self.result->margins[m];
            zi_strata_add_row(&self.strata, s, made);
            zi_result_set_text(made, "variable", found->variable);
            zi_result_set_text(made, "contrast", found->contrast);
            zi_result_set_estimate(made, found->numbers[s]);
            zi_result_set_number(made, "p", found->numbers[s][ZIC_ESTIMATE_P]);
        }
    zi_prediction_add_notes(prediction, ZIC_USE_AVERAGES, made);
    zic_margins_free(self.result);
    zi_pool_free(&self.reporter.pool);
    return zi_result_deliver(made, status, result, error);
}

void zic_margins_free(zic_margins *margins)
{
    if (margins)
        zi_pool_free(&margins->pool);
}

int64_t zic_margins_count(const zic_margins *margins)
{
    return margins ? margins->count - 1 : -1;
}

static const margin *margin_at(const zic_margins *margins, int64_t index)
{
    return index >= 0 && index < zic_margins_count(margins) ? &margins->margins[index + 1] : NULL;
}

const char *zic_margins_variable(const zic_margins *margins, int64_t index)
{
    return margin_at(margins, index) ? margin_at(margins, index)->variable : NULL;
}

const char *zic_margins_contrast(const zic_margins *margins, int64_t index)
{
    return margin_at(margins, index) ? margin_at(margins, index)->contrast : NULL;
}

double zic_margins_value(const zic_margins *margins, int64_t index, int32_t number)
{
    return margin_at(margins, index) && number >= 0 && number < ZIC_ESTIMATE_LENGTH
               ? margin_at(margins, index)->numbers[0][number]
               : NAN;
}
