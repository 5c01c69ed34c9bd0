#include "analysis/batch/moderated.h"

#include "analysis/batch/responses.h"
#include "density/test_tails.h"
#include "linalg/dense.h"
#include "predict/prediction.h"

#include <math.h>

enum {
    /* With more units than both of these, a response's own dispersion is precise and unbiased. */
    MOST_UNITS = 100,
    MOST_UNITS_PER_COEFFICIENT = 10,
    MOST_COLUMNS = 64, /* beside the blocks; the work grows with their square */
    /* Of each bin, for its dispersion, whose error sigma^2 then takes up. */
    SAMPLED_RESPONSES = 32,
    GRID_POINTS = 9,
    LEAST_RESPONSES = 100 /* that can show that their zero parts are constant */
};

/* Dispersions from a coefficient of variation of 1% to one of 250%. */
static const double least_dispersion = 1e-4, grid_factor = 4;

/* Beside counts of the first size, hardly any zero is the family's own. The second number of them
 * tells whether the share of zeros is below the third. */
static const double abundant_count = 10, least_abundant_counts = 200, negligible_zeros = 0.01;

/* The level of each of the two tests in has_varying_zeros. */
static const double varying_zeros_level = 0.025;

/* The squared Wald statistics of the slopes in one response's zero part. */
typedef struct {
    double count, sum, largest;
} zero_evidence;

typedef struct {
    double *counts, *weights, *exposures; /* by row */
    zi_unit_fit fit;
} workspace;

struct zi_moderated {
    const zic_design *design;
    const zic_responses *responses;
    const zi_units *units;
    workspace *workspaces;
    bool discounts_zeros;
    zi_tested_columns tested;
    double *shares; /* by response, as separate_share */
    /* What a response's own fit says of each unit: the offset of a pooled one, or the weight of a
     * row that may be a structural zero. NULL if it says nothing. */
    float *adjustments;
    float *structural; /* where rows have weights: their chances of being structural zeros */
    /* Where pooled zeros are discounted: the offsets without that, and the case for it. */
    float *whole_offsets;
    zero_evidence *evidence;
    zi_abundant *observed; /* by response until they are sorted; the abundance is NaN if not */
    zi_trend trend;
    double log_dispersion[ZI_MOST_BINS];
    zic_batch *batch;
};

static bool suits(const zi_kernel *kernel, const zic_design *design, const zi_units *units)
{
    int64_t coefficients = units->blocks + units->columns;
    return kernel->uses[ZI_DISPERSION] && !kernel->family->needs_trials &&
           !zi_family_is_continuous(kernel->family) && design->weights.data == NULL &&
           design->parts[ZIC_PART_DISPERSION].width == 1 &&
           (kernel->law.zeros == ZIC_ZEROS_NONE || kernel->law.zeros == ZIC_ZEROS_INFLATED) &&
           units->count > 0 && units->columns <= MOST_COLUMNS &&
           units->count <= zi_max(MOST_UNITS, MOST_UNITS_PER_COEFFICIENT * coefficients);
}

/* Whether the abundant responses are enough to tell, and have next to no zeros. A response is
 * abundant if it has several positive counts, none of them small. `counts` is work. */
static bool shows_no_inflation(const zic_responses *responses, double *counts)
{
    double zeros = 0, all = 0;
    for (int64_t j = 0; j < responses->count; j++) {
        zi_responses_copy(responses, j, counts);
        double own_zeros = 0, positive = 0, least = INFINITY;
        for (int64_t row = 0; row < responses->rows; row++) {
            own_zeros += counts[row] == 0;
            positive += counts[row] > 0;
            least = counts[row] > 0 ? fmin(least, counts[row]) : least;
        }
        if (positive >= 2 && least >= abundant_count) {
            zeros += own_zeros;
            all += own_zeros + positive;
        }
    }
    return all >= least_abundant_counts && zeros <= negligible_zeros * all;
}

/* A constant zero part scales every total alike, and so needs no allowance in them. A few rows fit
 * a zero part to zeros that are the family's own, and discounting those would hide their variance.
 */
static bool must_discount_zeros(const zic_spec *spec, const zic_design *design,
                                const zic_responses *responses, const zi_units *units,
                                zi_pool *pool)
{
    if (spec->law.zeros != ZIC_ZEROS_INFLATED)
        return false;
    const zi_design_part *zero = &design->parts[ZIC_PART_ZERO];
    if (units->pooled)
        return zero->width != 1 || zero->groups->codes || zero->offset.data;
    double *counts = ZI_NEW_RAW(pool, double, responses->rows);
    return counts && !shows_no_inflation(responses, counts);
}

zic_status zi_moderated_new(const zic_spec *spec, const zic_design *design,
                            const zic_responses *responses, zi_units *units,
                            zi_tested_columns tested, int workers, zi_pool *pool,
                            zi_moderated **test, zic_error **error)
{
    *test = NULL;
    zi_kernel kernel;
    ZI_CHECK(zi_kernel_init(&kernel, &spec->law, ZI_ISA_BASELINE, error));
    if (tested.part != ZIC_PART_COUNT || !suits(&kernel, design, units))
        return ZIC_OK;
    ZI_CHECK(zi_units_fill(units, design, tested, pool, error));
    zi_moderated *self = ZI_NEW(pool, zi_moderated, 1);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    *self = (zi_moderated){design,
                           responses,
                           units,
                           ZI_NEW(pool, workspace, workers),
                           must_discount_zeros(spec, design, responses, units, pool),
                           tested,
                           ZI_NEW_RAW(pool, double, responses->count)};
    if (self->discounts_zeros || units->pooled)
        self->adjustments = ZI_NEW_RAW(pool, float, (responses->count * units->count));
    if (self->discounts_zeros && !units->pooled)
        self->structural = ZI_NEW(pool, float, (responses->count * units->count));
    if (self->discounts_zeros && units->pooled && !design->parts[ZIC_PART_ZERO].offset.data) {
        self->whole_offsets = ZI_NEW_RAW(pool, float, (responses->count * units->count));
        self->evidence = ZI_NEW(pool, zero_evidence, responses->count);
    }
    self->observed = ZI_NEW_RAW(pool, zi_abundant, responses->count);
    for (int worker = 0; worker < workers && !pool->failed; worker++) {
        workspace *space = &self->workspaces[worker];
        space->counts = ZI_NEW_RAW(pool, double, design->rows);
        space->exposures = ZI_NEW_RAW(pool, double, design->rows);
        space->weights = ZI_NEW_RAW(pool, double, design->rows);
        zi_unit_fit_init(&space->fit, units, pool);
    }
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t j = 0; j < responses->count; j++)
        self->observed[j] = (zi_abundant){j, NAN, NAN, NAN};
    *test = self;
    return ZIC_OK;
}

/* The offset of a row, and the fitted effect of the columns that vary within units. */
static double row_exposure(const zi_moderated *self, const zic_fit *fit, int64_t row)
{
    const zi_design_part *part = &self->design->parts[ZIC_PART_COUNT];
    double sum = zi_vector_at(part->offset, row, 0);
    for (int64_t g = 0, first = 0; g < part->group_count; first += part->groups[g++].width) {
        int64_t level = part->groups[g].codes ? part->groups[g].codes[row] : 0;
        if (self->units->varies[g] && level >= 0)
            sum += fit->estimate[first + level] * zi_vector_at(part->groups[g].values, row, 1);
    }
    return sum;
}

/* A unit's offset is the log of its rows' weighted exposures, relative to the largest row's. */
static void pool_exposures(const zi_moderated *self, const zic_fit *fit, workspace *space,
                           float *offsets)
{
    const zi_units *units = self->units;
    double largest = -INFINITY, *sums = space->fit.offset;
    for (int64_t row = 0; row < self->design->rows; row++) {
        space->exposures[row] = space->weights[row] > 0 ? row_exposure(self, fit, row) : -INFINITY;
        largest = fmax(largest, space->exposures[row]);
    }
    zi_fill(sums, 0, units->count);
    for (int64_t row = 0; row < self->design->rows; row++)
        if (space->weights[row] > 0)
            sums[units->of_row[row]] += space->weights[row] * exp(space->exposures[row] - largest);
    for (int64_t u = 0; u < units->count; u++)
        offsets[u] = (float)log(sums[u]);
}

/* Predicts a chance for each row, or gives 0 if no count is a zero that needs one. */
static zic_status predict_chances(const zic_fit *fit, const zic_design *design, int32_t quantity,
                                  zi_team *team, double *chances, zic_error **error)
{
    bool has_zeros = false;
    for (int64_t row = 0; row < design->rows; row++)
        has_zeros |= design->response.data[row] == 0;
    zi_fill(chances, 0, design->rows);
    if (!has_zeros)
        return ZIC_OK;
    zic_prediction prediction;
    ZI_CHECK(zi_prediction_init(&prediction, fit, design, NULL, error));
    prediction.team = team;
    return zic_prediction_values(&prediction, quantity, 0, chances, NULL, NULL, NULL, design->rows,
                                 error);
}

/* A zero counts as far as it is not structural (Van den Berge and others 2018). */
static zic_status weigh_rows(const zi_moderated *self, const zic_fit *fit, const zic_design *design,
                             bool discounts, zi_team *team, double *weights, zic_error **error)
{
    const double *counts = design->response.data;
    if (discounts)
        ZI_CHECK(predict_chances(fit, design, ZIC_QUANTITY_P_STRUCTURAL_GIVEN_ZERO, team, weights,
                                 error));
    for (int64_t row = 0; row < design->rows; row++) {
        double structural = discounts && counts[row] == 0 ? fmax(weights[row], 0) : 0;
        weights[row] = self->units->of_row[row] < 0 || isnan(counts[row]) ? 0 : 1 - structural;
    }
    return ZIC_OK;
}

/* Gives the worker's fit the totals, offsets and weights of a response. */
static void load(const zi_moderated *self, int64_t response, const double *counts, zi_unit_fit *fit)
{
    const zi_units *units = self->units;
    const float *adjustments =
        self->adjustments ? self->adjustments + response * units->count : NULL;
    zi_fill(fit->y, 0, units->count);
    zi_fill(fit->weight, 0, units->count);
    for (int64_t row = 0; row < self->design->rows; row++)
        if (units->of_row[row] >= 0 && !isnan(counts[row])) {
            fit->y[units->of_row[row]] += counts[row];
            fit->weight[units->of_row[row]] = 1;
        }
    for (int64_t u = 0; u < units->count; u++) {
        fit->offset[u] =
            adjustments && units->pooled
                ? adjustments[u]
                : zi_vector_at(self->design->parts[ZIC_PART_COUNT].offset, units->leader[u], 0);
        if (adjustments && !units->pooled)
            fit->weight[u] *= adjustments[u];
        if (isinf(fit->offset[u]))
            fit->weight[u] = fit->offset[u] = 0;
    }
}

/* The weights take the zero part as known. Estimating it leaves the share 1 - r^2 of the term's
 * information, where r is the largest correlation between their coefficients. */
static double separate_share(const zi_moderated *self, const zic_fit *fit)
{
    const zi_covariance *v = &fit->covariance;
    double largest = 0;
    for (int64_t i = self->tested.first; i < self->tested.first + self->tested.width; i++)
        for (int64_t j = fit->first[ZI_ZERO]; j < fit->first[ZI_ZERO + 1]; j++)
            if (fit->flags[i] == ZIC_FLAG_NONE && fit->flags[j] == ZIC_FLAG_NONE)
                largest = fmax(largest,
                               pow(zi_covariance_entry(v, i, j), 2) /
                                   (zi_covariance_variance(v, i) * zi_covariance_variance(v, j)));
    return 1 - largest;
}

static zero_evidence weigh_zero_slopes(const zic_fit *fit)
{
    zero_evidence found = {0};
    for (int64_t j = fit->first[ZI_ZERO] + 1; j < fit->first[ZI_ZERO + 1]; j++) {
        double square = pow(fit->estimate[j], 2) / zi_covariance_variance(&fit->covariance, j);
        if (fit->flags[j] == ZIC_FLAG_NONE && isfinite(square))
            found =
                (zero_evidence){found.count + 1, found.sum + square, fmax(found.largest, square)};
    }
    return found;
}

/* Discounting zeros adds the error of the zero part's slopes to the totals, which costs much power
 * where counts are low. It is needless if no response has such slopes. A few strong ones show in
 * the largest statistic, and many weak ones in the sum. */
static bool has_varying_zeros(const zi_moderated *self)
{
    zero_evidence all = {0};
    for (const zero_evidence *own = self->evidence; own < self->evidence + self->responses->count;
         own++)
        all = (zero_evidence){all.count + own->count, all.sum + own->sum,
                              fmax(all.largest, own->largest)};
    return self->responses->count < LEAST_RESPONSES || all.count == 0 ||
           all.count * zi_chi_square_tail(all.largest, 1) < varying_zeros_level ||
           zi_chi_square_tail(all.sum, all.count) < varying_zeros_level;
}

zic_status zi_moderated_observe(zi_moderated *test, int64_t response, const zic_fit *fit,
                                const zic_design *design, int worker, zi_team *team,
                                zic_error **error)
{
    workspace *space = &test->workspaces[worker];
    int64_t n = test->units->count;
    float *adjustments = test->adjustments ? test->adjustments + response * n : NULL;
    if (test->structural) {
        ZI_CHECK(
            predict_chances(fit, design, ZIC_QUANTITY_P_STRUCTURAL, team, space->weights, error));
        for (int64_t u = 0; u < n; u++)
            test->structural[response * n + u] = (float)space->weights[test->units->leader[u]];
    }
    if (test->evidence) {
        ZI_CHECK(weigh_rows(test, fit, design, false, team, space->weights, error));
        pool_exposures(test, fit, space, test->whole_offsets + response * n);
        test->evidence[response] = weigh_zero_slopes(fit);
    }
    ZI_CHECK(weigh_rows(test, fit, design, test->discounts_zeros, team, space->weights, error));
    if (adjustments && test->units->pooled)
        pool_exposures(test, fit, space, adjustments);
    for (int64_t u = 0; adjustments && !test->units->pooled && u < n; u++)
        adjustments[u] = (float)space->weights[test->units->leader[u]];
    load(test, response, design->response.data, &space->fit);
    double total = 0, weight = 0;
    for (int64_t u = 0; u < n; u++) {
        total += space->fit.y[u];
        weight += space->fit.weight[u];
    }
    test->shares[response] = test->discounts_zeros ? separate_share(test, fit) : 1;
    test->observed[response].abundance = log(total / weight);
    return ZIC_OK;
}

static zi_unit_fit *reload(const zi_moderated *self, int64_t response, int worker)
{
    workspace *space = &self->workspaces[worker];
    zi_responses_copy(self->responses, response, space->counts);
    load(self, response, space->counts, &space->fit);
    return &space->fit;
}

static double grid_dispersion(double point)
{
    return least_dispersion * pow(grid_factor, point);
}

/* Adds a response's adjusted log-likelihood at each point of the grid, if it has them all. */
static void add_profile(zi_unit_fit *fit, double *sums)
{
    double values[GRID_POINTS], first = grid_dispersion(GRID_POINTS - 1);
    zi_unit_fit_start(fit, true, first);
    if (!zi_unit_fit_climb(fit, first) || zi_unit_fit_drop_exact_zeros(fit, first) < 1)
        return;
    for (int k = GRID_POINTS; k-- > 0;) {
        if (!zi_unit_fit_climb(fit, grid_dispersion(k)))
            return;
        values[k] = zi_unit_fit_adjusted_loglik(fit, grid_dispersion(k));
    }
    for (int k = 0; k < GRID_POINTS; k++)
        sums[k] += values[k];
}

/* The maximum is that of the parabola through the best point of the grid and its neighbours. */
static void find_dispersion(void *context, int64_t bin, int worker)
{
    zi_moderated *self = context;
    int64_t first = zi_trend_first(&self->trend, bin);
    int64_t size = zi_trend_first(&self->trend, bin + 1) - first;
    int64_t sampled = zi_min(size, SAMPLED_RESPONSES);
    double sums[GRID_POINTS] = {0};
    for (int64_t k = 0; k < sampled; k++)
        add_profile(reload(self, self->observed[first + k * size / sampled].response, worker),
                    sums);
    int best = 0;
    for (int k = 1; k < GRID_POINTS; k++)
        best = sums[k] > sums[best] ? k : best;
    double point = best;
    if (best > 0 && best < GRID_POINTS - 1)
        point += (sums[best + 1] - sums[best - 1]) /
                 (2 * (2 * sums[best] - sums[best - 1] - sums[best + 1]));
    self->log_dispersion[bin] = log(grid_dispersion(point));
}

static double dispersion_of(const zi_moderated *self, const zi_abundant *response)
{
    return exp(zi_trend_at(&self->trend, self->log_dispersion, response->abundance));
}

static double poisson_share(const zi_moderated *self, const zi_abundant *response)
{
    return 1 / (1 + dispersion_of(self, response) * exp(response->abundance));
}

/* Responses differ only in the share of their variance that is not Poisson, so low counts would
 * hide the differences among high ones. They hide more where zeros are discounted. In
 * tests/calibration/batch.c these weights keep the false discoveries near their bound. */
static double spread_weight(const zi_moderated *self, const zi_abundant *response)
{
    double share = 1 - poisson_share(self, response);
    return self->structural ? share : sqrt(share);
}

/* The weights come from a fit with the term, in which a group's zeros may all pass for low counts.
 * Without the term they would be structural, so the statistic is at most the ratio of the inflated
 * likelihoods, in which each fit has its own weights. */
static void test_response(void *context, int64_t place, int worker)
{
    const zi_moderated *self = context;
    zi_abundant *own = &self->observed[place];
    zi_unit_fit *fit = reload(self, own->response, worker);
    double phi = dispersion_of(self, own);
    own->spread_weight = spread_weight(self, own);
    zi_unit_fit_start(fit, false, phi);
    int64_t reduced_rank = fit->rank;
    if (!zi_unit_fit_climb(fit, phi))
        return;
    double reduced_deviance = fit->deviance;
    const float *pi =
        self->structural ? self->structural + own->response * self->units->count : NULL;
    double inflated_ratio = INFINITY;
    if (pi) {
        inflated_ratio = zi_unit_fit_climb_inflated(fit, pi, phi);
        reload(self, own->response, worker);
    }
    zi_unit_fit_start(fit, true, phi);
    int64_t added = fit->rank - reduced_rank;
    if (!zi_unit_fit_climb(fit, phi))
        return;
    inflated_ratio -= pi ? zi_unit_fit_inflated_deviance(fit, pi, phi) : 0;
    if (added > 0) {
        double weighted_ratio = (reduced_deviance - fit->deviance) *
                                zi_unit_fit_observed_share(fit, phi) * self->shares[own->response];
        self->batch->tests[ZI_BATCH_CHI_SQUARE][own->response] =
            fmax(fmin(weighted_ratio, inflated_ratio), 0);
        self->batch->tests[ZI_BATCH_DF][own->response] = (double)added;
    }
    own->df = zi_unit_fit_drop_exact_zeros(fit, phi);
    own->variance = own->df >= 1 ? fmax(fit->deviance, 0) / own->df : NAN;
    own->pearson = zi_unit_fit_pearson(fit, phi) / own->df;
}

zic_status zi_moderated_finish(zi_moderated *test, zic_batch *batch, zi_team *team,
                               zic_error **error)
{
    int64_t count = 0;
    for (int64_t j = 0; j < batch->count; j++)
        if (isfinite(test->observed[j].abundance))
            test->observed[count++] = test->observed[j];
    if (count == 0)
        return ZIC_OK;
    test->batch = batch;
    if (test->evidence && !has_varying_zeros(test)) {
        test->adjustments = test->whole_offsets;
        zi_fill(test->shares, 1, batch->count);
    }
    zi_trend_init(&test->trend, test->observed, count);
    zi_team_set_stage(team, "testing responses");
    ZI_CHECK(zi_team_run(team, test->trend.bins, find_dispersion, test, error));
    ZI_CHECK(zi_team_run(team, count, test_response, test, error));
    zi_trend_shrink(&test->trend);
    for (const zi_abundant *own = test->observed; own < test->observed + count; own++) {
        /* Counts vary at least as the Poisson does. */
        double poisson = poisson_share(test, own);
        batch->tests[ZI_BATCH_CHI_SQUARE][own->response] /=
            own->variance < poisson ? poisson : own->variance;
        batch->tests[ZI_BATCH_RESIDUAL_DF][own->response] = own->df;
    }
    return ZIC_OK;
}
