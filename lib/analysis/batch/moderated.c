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

/* A constant zero part scales every total alike, and so needs no allowance in them. */
static bool must_discount_zeros(const zic_spec *spec, const zic_design *design,
                                const zi_units *units)
{
    const zi_design_part *zero = &design->parts[ZIC_PART_ZERO];
    bool constant = zero->width == 1 && !zero->groups->codes && !zero->offset.data;
    return spec->law.zeros == ZIC_ZEROS_INFLATED && !(units->pooled && constant);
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
                           must_discount_zeros(spec, design, units),
                           tested,
                           ZI_NEW_RAW(pool, double, responses->count)};
    if (self->discounts_zeros || units->pooled)
        self->adjustments = ZI_NEW_RAW(pool, float, (responses->count * units->count));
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

/* A zero counts as far as it is not structural (Van den Berge and others 2018). */
static zic_status weigh_rows(const zi_moderated *self, const zic_fit *fit, const zic_design *design,
                             bool discounts, zi_team *team, double *weights, zic_error **error)
{
    const double *counts = design->response.data;
    bool discounted = false;
    for (int64_t row = 0; discounts && row < design->rows; row++)
        discounted |= counts[row] == 0;
    zic_prediction prediction;
    if (discounted) {
        ZI_CHECK(zi_prediction_init(&prediction, fit, design, NULL, error));
        prediction.team = team;
        ZI_CHECK(zic_prediction_values(&prediction, ZIC_QUANTITY_P_STRUCTURAL_GIVEN_ZERO, 0,
                                       weights, NULL, NULL, NULL, design->rows, error));
    }
    for (int64_t row = 0; row < design->rows; row++) {
        double structural = discounted && counts[row] == 0 ? fmax(weights[row], 0) : 0;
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

static void test_response(void *context, int64_t place, int worker)
{
    const zi_moderated *self = context;
    zi_abundant *own = &self->observed[place];
    zi_unit_fit *fit = reload(self, own->response, worker);
    double phi = dispersion_of(self, own);
    zi_unit_fit_start(fit, false, phi);
    int64_t reduced_rank = fit->rank;
    if (!zi_unit_fit_climb(fit, phi))
        return;
    double reduced_deviance = fit->deviance;
    zi_unit_fit_start(fit, true, phi);
    int64_t added = fit->rank - reduced_rank;
    if (!zi_unit_fit_climb(fit, phi))
        return;
    if (added > 0) {
        self->batch->tests[ZI_BATCH_CHI_SQUARE][own->response] =
            fmax(reduced_deviance - fit->deviance, 0) * zi_unit_fit_observed_share(fit, phi) *
            self->shares[own->response];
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
        /* Counts vary at least as the Poisson does.
         */
        double poisson = 1 / (1 + dispersion_of(test, own) * exp(own->abundance));
        batch->tests[ZI_BATCH_CHI_SQUARE][own->response] /=
            own->variance < poisson ? poisson : own->variance;
        batch->tests[ZI_BATCH_RESIDUAL_DF][own->response] = own->df;
    }
    return ZIC_OK;
}
