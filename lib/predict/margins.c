/* Average marginal effects. A variable is changed in the table, so that every column, interaction
 * and offset made from it follows. */
#include "data/derive.h"
#include "linalg/dense.h"
#include "predict/average.h"

#include <math.h>

/* Slopes are central differences, at this fraction of a variable's spread or size. */
static const double relative_step = 1e-4;

typedef struct {
    const char *variable, *contrast;
    double values[ZIC_ESTIMATE_LENGTH];
} margin;

struct zic_margins {
    zi_pool pool;
    int64_t count;
    margin *margins;
};

typedef struct {
    zi_pool pool;
    zic_margins *result;
    const zic_prediction *prediction;
    int32_t quantity;
    double at;
    const zi_covariate *covariate;
    uint8_t *incomplete;
    double rows;
    double *above, *below, *scale;
} margin_finder;

static void record(margin_finder *self, const char *contrast, zi_average *effect)
{
    margin *next = &self->result->margins[self->result->count++];
    next->variable = zi_pool_string(&self->result->pool, self->covariate->name);
    next->contrast = contrast;
    if (effect && effect->terms)
        zi_average_report(self->prediction, effect, ZI_RANGE_REAL, true, next->values);
    else
        zi_fill(next->values, NAN, ZIC_ESTIMATE_LENGTH);
}

/* The average with the covariate at a level or, if that is NULL, at `values`. It has no terms if
 * the formula is not defined there, or the fit has no estimate, in some row. */
static zic_status average_with(margin_finder *self, const char *level, const double *values,
                               const double *scale, zi_average *average, zic_error **error)
{
    const zic_design *design = self->prediction->design;
    const char *name = self->covariate->name;
    zic_design *changed = NULL;
    zic_error *cause = NULL;
    zic_status status = level ? zi_design_with_level(design, name, level, &changed, &cause)
                              : zi_design_with_values(design, name, values, &changed, &cause);
    if (status == ZIC_OK)
        status = zi_average_over(self->prediction, changed, self->quantity, self->at, scale,
                                 &self->pool, average, &cause);
    if (status != ZIC_OK || average->rows != self->rows)
        *average = (zi_average){.value = NAN};
    status = status == ZIC_ERROR_DATA ? ZIC_OK : status;
    if (status != ZIC_OK)
        zi_error_set(error, status, "%s", zic_error_message(cause));
    zic_error_free(cause);
    zic_design_free(changed);
    return status;
}

static void subtract(zi_average *effect, const zi_average *baseline)
{
    if (effect->terms && baseline->terms)
        zi_average_subtract(effect, baseline);
    else
        *effect = (zi_average){.value = NAN};
}

static zic_status add_levels(margin_finder *self, zic_error **error)
{
    const char *const *labels = self->covariate->labels;
    zi_average reference, effect;
    ZI_CHECK(average_with(self, labels[0], NULL, NULL, &reference, error));
    for (int64_t level = 1; level < self->covariate->level_count; level++) {
        ZI_CHECK(average_with(self, labels[level], NULL, NULL, &effect, error));
        subtract(&effect, &reference);
        record(self, zi_pool_format(&self->result->pool, "%s - %s", labels[level], labels[0]),
               &effect);
    }
    return ZIC_OK;
}

/* The scaled average at self->above, less that at self->below. */
static zic_status difference(margin_finder *self, const double *scale, zi_average *effect,
                             zic_error **error)
{
    zi_average below;
    ZI_CHECK(average_with(self, NULL, self->above, scale, effect, error));
    ZI_CHECK(average_with(self, NULL, self->below, scale, &below, error));
    subtract(effect, &below);
    return ZIC_OK;
}

static zic_status slope_at_step(margin_finder *self, double step, double spread, bool by_size,
                                zi_average *slope, zic_error **error)
{
    const double *x = self->covariate->values;
    for (int64_t row = 0; row < self->prediction->design->rows; row++) {
        double h = step * (by_size && x[row] != 0 ? fmin(fabs(x[row]), spread) : spread);
        self->above[row] = x[row] + h;
        self->below[row] = x[row] - h;
        self->scale[row] = 1 / (self->above[row] - self->below[row]);
    }
    return difference(self, self->scale, slope, error);
}

/* Steps by the spread suit a linear term, and steps by each value's size suit log(x) near 0. A
 * slope counts only if twice the step agrees with it, which rules out a jump such as I(x > 3). */
static zic_status add_slope(margin_finder *self, double spread, double level, zic_error **error)
{
    for (int by_size = 0; by_size < 2; by_size++) {
        zi_average slope, wider;
        ZI_CHECK(slope_at_step(self, relative_step, spread, by_size, &slope, error));
        ZI_CHECK(slope_at_step(self, 2 * relative_step, spread, by_size, &wider, error));
        if (fabs(slope.value - wider.value) <= 1e-5 * fabs(slope.value) + 1e-8 * level / spread) {
            record(self, "slope", &slope);
            return ZIC_OK;
        }
    }
    record(self, "slope", NULL);
    return ZIC_OK;
}

static zic_status add_numeric(margin_finder *self, double level, zic_error **error)
{
    const zic_design *design = self->prediction->design;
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
    if (!binary || squares == 0)
        return add_slope(self,
                         squares > 0 ? sqrt(squares / count)
                         : mean != 0 ? fabs(mean)
                                     : 1,
                         level, error);
    zi_average effect;
    zi_fill(self->above, 1, design->rows);
    zi_fill(self->below, 0, design->rows);
    ZI_CHECK(difference(self, NULL, &effect, error));
    record(self, "1 - 0", &effect);
    return ZIC_OK;
}

static bool is_wanted(const margin_finder *self, const zi_covariate *covariate,
                      const char *variable)
{
    bool used = false;
    for (int part = 0; part < ZI_DESIGN_PARTS; part++)
        used |= covariate->in_part[part] && self->prediction->kernel.uses[part];
    return variable ? strcmp(variable, covariate->name) == 0 : used;
}

static zic_status find_margins(margin_finder *self, const char *variable, zic_error **error)
{
    const zic_design *design = self->prediction->design;
    const zi_covariate *covariates;
    int64_t count, most = 0;
    ZI_CHECK(zi_design_covariates(design, &self->pool, &covariates, &count, error));
    for (int64_t c = 0; c < count; c++)
        most += is_wanted(self, &covariates[c], variable) * zi_max(covariates[c].level_count, 1);
    if (variable && most == 0)
        return ZI_FAIL(error, ZIC_ERROR_FORMULA, "no fixed term of the formula uses `%s`",
                       variable);
    self->result->margins = ZI_NEW(&self->result->pool, margin, most);
    self->incomplete = ZI_NEW_RAW(&self->pool, uint8_t, design->rows);
    self->above = ZI_NEW_RAW(&self->pool, double, design->rows);
    self->below = ZI_NEW_RAW(&self->pool, double, design->rows);
    self->scale = ZI_NEW_RAW(&self->pool, double, design->rows);
    ZI_CHECK(ZI_POOL_STATUS(&self->result->pool, error));
    ZI_CHECK(ZI_POOL_STATUS(&self->pool, error));
    zi_design_find_incomplete(design, 0, design->rows, self->incomplete);
    zi_average overall;
    ZI_CHECK(zi_average_over(self->prediction, design, self->quantity, self->at, NULL, &self->pool,
                             &overall, error));
    self->rows = overall.rows;
    for (self->covariate = covariates; self->covariate < covariates + count; self->covariate++)
        if (is_wanted(self, self->covariate, variable))
            ZI_CHECK(self->covariate->values ? add_numeric(self, fabs(overall.value), error)
                                             : add_levels(self, error));
    return ZI_POOL_STATUS(&self->result->pool, error);
}

zic_status zic_margins_new(const zic_prediction *prediction, const char *variable, int32_t quantity,
                           double at, zic_margins **margins, zic_error **error)
{
    ZI_REQUIRE_POINTER(margins);
    *margins = NULL;
    ZI_REQUIRE_POINTER(prediction);
    if (prediction->design->recipe == NULL)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "marginal effects need a design from a formula; for one on arrays, compare "
                       "two designs with zic_prediction_contrast");
    margin_finder self = {.prediction = prediction, .quantity = quantity, .at = at};
    self.result = zi_pool_new_handle(sizeof *self.result);
    zic_status status =
        self.result ? find_margins(&self, variable, error) : ZI_OUT_OF_MEMORY(error);
    zi_pool_free(&self.pool);
    if (status == ZIC_OK)
        *margins = self.result;
    else
        zic_margins_free(self.result);
    return status;
}

void zic_margins_free(zic_margins *margins)
{
    if (margins)
        zi_pool_free(&margins->pool);
}

int64_t zic_margins_count(const zic_margins *margins)
{
    return margins ? margins->count : -1;
}

static bool has_margin(const zic_margins *margins, int64_t index)
{
    return margins && index >= 0 && index < margins->count;
}

const char *zic_margins_variable(const zic_margins *margins, int64_t index)
{
    return has_margin(margins, index) ? margins->margins[index].variable : NULL;
}

const char *zic_margins_contrast(const zic_margins *margins, int64_t index)
{
    return has_margin(margins, index) ? margins->margins[index].contrast : NULL;
}

double zic_margins_value(const zic_margins *margins, int64_t index, int32_t number)
{
    return has_margin(margins, index) && number >= 0 && number < ZIC_ESTIMATE_LENGTH
               ? margins->margins[index].values[number]
               : NAN;
}
