/* Relative risks of areas. With the means mu_i and exposures e_i of rows, that of a set A is
 *
 *     (sum_A mu_i / sum_A e_i) / rate,
 *
 * where the rate is the caller's, or else sum mu_i / sum e_i over all the sets. */
#include "linalg/dense.h"
#include "predict/average.h"
#include "predict/estimate_block.h"
#include "predict/quantity.h"
#include "predict/strata.h"
#include "predict/treatment.h"
#include "result/smooths.h"
#include "terms/areas/areas.h"

#include <math.h>

typedef struct {
    zi_reporter reporter;
    zi_strata areas;
    double rate, threshold;
    int32_t *area_of_row;        /* negative for a row that is left out */
    double *observed, *exposure; /* of each area */
    double *row_scale;           /* turns an area's total into its rate, over any stated one */
    int64_t left_out;
    const zi_average *overall; /* the rate of all the areas; NULL if a rate is stated */
} risk_study;

static zic_status find_areas(const zic_design *design, const char *by, zi_pool *pool,
                             zi_strata *areas, zic_error **error)
{
    if (by)
        return zi_design_strata(design, by, pool, areas, error);
    const zi_levels *levels = NULL;
    for (int64_t s = 0; levels == NULL && s < design->latent_count; s++)
        levels = zi_statement_areas(&design->latent[s]);
    ZI_REQUIRE(levels, "the model has no car, icar or bym2 term, so name the column of areas with "
                       "the option `by`");
    zi_column *column = ZI_NEW(pool, zi_column, 1);
    *areas = (zi_strata){.column_count = 1, .columns = ZI_NEW(pool, const zi_column *, 1)};
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    *column = (zi_column){.name = levels->name, .levels = *levels};
    areas->columns[0] = column;
    return zi_strata_find(areas, design->rows, pool, error);
}

static zic_status sum_exposures(risk_study *self, zic_error **error)
{
    const zic_prediction *prediction = self->reporter.prediction;
    const zic_design *design = prediction->design;
    zi_pool *pool = &self->reporter.pool;
    uint8_t *incomplete = ZI_NEW(pool, uint8_t, design->rows);
    self->area_of_row = ZI_NEW(pool, int32_t, design->rows);
    self->row_scale = ZI_NEW(pool, double, design->rows);
    self->observed = ZI_NEW(pool, double, self->areas.count);
    self->exposure = ZI_NEW(pool, double, self->areas.count);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_design_find_incomplete(design, 0, design->rows, incomplete);
    for (int64_t i = 0; i < design->rows; i++) {
        double weight = zi_vector_at(design->weights, i, 1);
        double exposure = prediction->kernel.family->needs_trials
                              ? zi_vector_at(design->trials, i, 1)
                              : exp(zi_vector_at(design->parts[ZI_COUNT].offset, i, 0));
        int32_t area = incomplete[i] || isnan(weight * exposure) ? -1 : self->areas.of_row[i];
        self->area_of_row[i] = area;
        self->left_out += area < 0;
        if (area >= 0 && weight != 0) {
            self->observed[area] += weight * zi_vector_at(design->response, i, NAN);
            self->exposure[area] += weight * exposure;
        }
    }
    for (int64_t i = 0; i < design->rows; i++) {
        double exposure = self->area_of_row[i] < 0 ? 0 : self->exposure[self->area_of_row[i]];
        self->row_scale[i] = exposure > 0 ? 1 / (exposure * (self->rate > 0 ? self->rate : 1)) : 0;
    }
    return ZIC_OK;
}

static zic_status find_overall_rate(risk_study *self, zic_error **error)
{
    const zic_prediction *prediction = self->reporter.prediction;
    int64_t rows = prediction->design->rows;
    zi_pool *pool = &self->reporter.pool;
    zi_sums *sums;
    zi_average *overall = ZI_NEW(pool, zi_average, 1);
    double *scale = ZI_NEW(pool, double, rows), exposure = 0;
    int32_t *cells = ZI_NEW(pool, int32_t, rows);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t area = 0; area < self->areas.count; area++)
        exposure += self->exposure[area];
    zi_fill(scale, 1 / exposure, rows);
    for (int64_t i = 0; i < rows; i++)
        cells[i] = self->area_of_row[i] < 0 ? -1 : 0;
    zi_sum_request request = {ZIC_USE_TOTALS, ZIC_QUANTITY_MEAN, 0, scale, cells, 1};
    ZI_CHECK(zi_sums_new(prediction, prediction->design, request, pool, &sums, error));
    ZI_CHECK(zi_sums_get(sums, 0, pool, overall, error));
    if (!(overall->value > 0))
        return ZI_FAIL(error, ZIC_ERROR_DATA,
                       "the rows have no overall rate, as none is complete or one cannot be "
                       "estimated; state a rate with the option `rate`");
    self->overall = overall;
    self->rate = overall->value;
    return ZIC_OK;
}

/* Without draws a risk is taken as lognormal. Its estimate is a mean over the effects given the
 * parameters, so the median lies lower by the factor exp(-v / 2), where v is the part of the
 * logarithm's variance that is the effects' own. */
static double lognormal_exceedance(const risk_study *self, double *numbers)
{
    const zic_fit *fit = self->reporter.prediction->fit;
    zi_uncertainty uncertainty = self->reporter.uncertainty;
    double mean = numbers[ZIC_ESTIMATE_VALUE], s = numbers[ZIC_ESTIMATE_SE] / mean;
    double by_parameters = zi_norm(fit->covariance.rank, self->reporter.loadings) / mean;
    double v = zi_fit_has_only_smooths(fit) ? 0 : s * s - by_parameters * by_parameters;
    double median = mean * exp(-v / 2), distance = log(median / self->threshold);
    if (s == 0)
        return distance > 0;
    double reach = s * zi_uncertainty_multiplier(uncertainty, self->reporter.prediction->level);
    numbers[ZIC_ESTIMATE_LOWER] = median * exp(-reach);
    numbers[ZIC_ESTIMATE_UPPER] = median * exp(reach);
    double tail = zi_uncertainty_p(uncertainty, mean * distance) / 2;
    return distance > 0 ? 1 - tail : tail;
}

static zic_status add_risk(risk_study *self, const zi_sums *sums, int64_t area, zi_pool *pool,
                           zic_result *made, zic_error **error)
{
    const zic_prediction *prediction = self->reporter.prediction;
    zi_average own;
    ZI_CHECK(zi_sums_get(sums, area, pool, &own, error));
    own.value = self->exposure[area] > 0 ? own.value : NAN;
    zi_average risk = own;
    if (self->overall) {
        risk = zi_average_compare(prediction->fit, &own, self->overall, true, pool);
        risk.at_limit = own.at_limit;
        risk.lower = own.lower / self->rate;
        risk.upper = own.upper / self->rate;
    }
    double numbers[ZIC_ESTIMATE_LENGTH], exceedance = NAN;
    double *draws = ZI_NEW_RAW(pool, double, prediction->fit->posterior ? risk.count : 0);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    ZI_CHECK(zi_average_report(&self->reporter, &risk, ZI_RANGE_POSITIVE, numbers, error));
    if (prediction->fit->posterior && !isnan(risk.value)) {
        int64_t above = 0;
        zi_average_draws(prediction, &risk, ZI_RANGE_POSITIVE, draws);
        for (int64_t d = 0; d < risk.count; d++)
            above += draws[d] > self->threshold;
        exceedance = (double)above / (double)risk.count;
    } else if (numbers[ZIC_ESTIMATE_SE] >= 0) {
        exceedance = lognormal_exceedance(self, numbers);
    }
    zi_strata_add_row(&self->areas, area, made);
    if (prediction->design->response.data)
        zi_result_set_number(made, "observed", self->observed[area]);
    zi_result_set_number(made, "expected", self->exposure[area] * self->rate);
    zi_result_set_estimate(made, numbers);
    zi_result_set_number(made, "exceedance", exceedance);
    return ZIC_OK;
}

static void explain(const risk_study *self, zic_result *made)
{
    const zic_prediction *prediction = self->reporter.prediction;
    zi_result_present_estimates(made, prediction->level);
    zi_result_present(made, "estimate", "Relative risk", ZI_STYLE_USUAL);
    zi_result_add_note(made,
                       "Risks are relative to %s, %.4g for a unit of exposure. The exceedance is "
                       "the probability of a risk above %g.",
                       self->overall ? "the fitted rate of all these rows" : "the stated rate",
                       self->rate, self->threshold);
    zi_prediction_add_notes(prediction, ZIC_USE_TOTALS, made);
    if (self->left_out > 0)
        zi_result_add_note(made, "Rows that lack a value are left out: %lld.",
                           (long long)self->left_out);
}

static zic_status find_risks(risk_study *self, const char *by, zic_result *made, zic_error **error)
{
    const zic_prediction *prediction = self->reporter.prediction;
    zi_pool *pool = &self->reporter.pool;
    zi_sums *sums;
    ZI_CHECK(find_areas(prediction->design, by, pool, &self->areas, error));
    ZI_CHECK(sum_exposures(self, error));
    if (self->rate == 0)
        ZI_CHECK(find_overall_rate(self, error));
    zi_sum_request request = {ZIC_USE_TOTALS,  ZIC_QUANTITY_MEAN, 0,
                              self->row_scale, self->area_of_row, self->areas.count};
    ZI_CHECK(zi_sums_new(prediction, prediction->design, request, pool, &sums, error));
    for (int64_t area = 0; area < self->areas.count; area++) {
        zi_pool scratch = {0};
        zic_status status = add_risk(self, sums, area, &scratch, made, error);
        zi_pool_free(&scratch);
        ZI_CHECK(status);
    }
    explain(self, made);
    return ZIC_OK;
}

zic_status zic_prediction_risks(const zic_prediction *prediction, const char *by, double rate,
                                double threshold, zic_result **result, zic_error **error)
{
    ZI_REQUIRE_POINTER(result);
    *result = NULL;
    ZI_REQUIRE_POINTER(prediction);
    ZI_REQUIRE(rate >= 0 && isfinite(rate), "the rate is %g, but must be above 0", rate);
    ZI_REQUIRE(threshold >= 0 && isfinite(threshold),
               "the threshold is %g, but must be a relative risk above 0", threshold);
    risk_study self = {{prediction}, .rate = rate, .threshold = threshold > 0 ? threshold : 1};
    zic_result *made = zi_result_new("Relative risks", 0);
    zic_status status = find_risks(&self, by, made, error);
    zi_pool_free(&self.reporter.pool);
    return zi_result_deliver(made, status, result, error);
}
