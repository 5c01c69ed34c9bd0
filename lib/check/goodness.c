/* Pearson's chi-square test of fit.
 *
 * With covariates and estimated parameters the statistic is not chi-square on "cells less
 * parameters". The differences O - E have the covariance
 *
 *     V = sum_i w_i (diag p_i - p_i p_i') - D C D',
 *
 * where p_i holds row i's cell probabilities, D is the derivative of E and C the covariance of the
 * estimates; on other rows than the fitted ones the last term is added. The statistic is then a sum
 * of chi-squares weighted by the eigenvalues of V scaled by E, and Satterthwaite's scaled
 * chi-square has its mean and variance. With latent terms or a posterior, V is the covariance of
 * simulated responses, which leaves out what estimation takes away. */
#include "check/frequencies.h"
#include "density/test_tails.h"
#include "linalg/dense.h"
#include "predict/simulator.h"

#include <float.h>
#include <stdlib.h>

enum {
    MOST_CELLS = ZI_SERIAL_SYRK,
    SPREAD_CELLS = 40,
    AMOUNT_CELLS = 15, /* fewer, as each costs an evaluation of the distribution function */
    REPLICATES = 200
};

static const double slope_step = 1e-7;

struct zic_goodness {
    zi_pool pool;
    zi_cells cells;
    double statistics[ZIC_GOODNESS_P + 1];
};

typedef struct {
    double y, weight;
} observation;

static int by_count(const void *a, const void *b)
{
    double first = ((const observation *)a)->y, second = ((const observation *)b)->y;
    return (first > second) - (first < second);
}

static void observe_block(void *context, zi_predictors *block, int64_t task)
{
    double weight[ZI_STRIDE], y[ZI_STRIDE];
    zi_predictors_weights(block, weight, y);
    for (int i = 0; i < block->count; i++)
        ((observation *)context)[block->first + i] = (observation){y[i], weight[i]};
}

/* One cell for each count where they are few. Otherwise 0 has its own, and the positive responses
 * are cut at their quantiles; amounts halfway between two, which suits rounded ones. */
static zic_status choose_cells(zi_cells *cells, zi_prediction_pass *pass, zic_error **error)
{
    int64_t rows = pass->design->rows;
    observation *seen = ZI_NEW_RAW(&pass->pool, observation, rows);
    ZI_CHECK(zi_prediction_pass_run(pass, "Counting", observe_block, seen, error));
    double largest = 0, positive = 0, passed = 0;
    for (int64_t row = 0; row < rows; row++) {
        largest = fmax(largest, seen[row].y);
        positive += seen[row].y > 0 ? seen[row].weight : 0;
    }
    bool amounts = zi_family_is_continuous(pass->kernel->family);
    bool few = largest + 2 <= MOST_CELLS && !amounts;
    cells->count = few ? (int64_t)largest + 2 : 2;
    for (int64_t c = 0; c < cells->count; c++)
        cells->least[c] = (double)c;
    if (few)
        return ZIC_OK;
    cells->least[1] = amounts ? DBL_TRUE_MIN : 1;
    qsort(seen, (size_t)rows, sizeof *seen, by_count);
    for (int64_t row = 1; row < rows && cells->count < MOST_CELLS; row++) {
        passed += seen[row - 1].y > 0 ? seen[row - 1].weight : 0;
        if (seen[row].y > seen[row - 1].y &&
            passed >= positive / (amounts ? AMOUNT_CELLS : SPREAD_CELLS)) {
            cells->least[cells->count++] =
                amounts ? (seen[row - 1].y + seen[row].y) / 2 : seen[row - 1].y + 1;
            passed = 0;
        }
    }
    return ZIC_OK;
}

/* Closes each cell once it expects enough; a remainder that does not joins the last. */
static void pool_cells(zi_cells *cells, double least_expected)
{
    int64_t kept = 0;
    double rest = 0;
    for (int64_t c = 0; c < cells->count; c++)
        rest += cells->expected[c];
    for (int64_t c = 1; c < cells->count; c++) {
        double expected = cells->expected[c];
        bool closed = cells->expected[kept] >= least_expected &&
                      rest - cells->expected[kept] >= least_expected;
        if (closed) {
            rest -= cells->expected[kept++];
            cells->least[kept] = cells->least[c];
        }
        cells->observed[kept] = cells->observed[c] + (closed ? 0 : cells->observed[kept]);
        cells->expected[kept] = expected + (closed ? 0 : cells->expected[kept]);
    }
    cells->count = kept + 1;
}

/* A task's sums are the lower triangle of V's first term, then each cell's row of D. */
typedef struct {
    const zi_cells *cells;
    int64_t width;
    double *sums;
    zi_value_and_gradient *function; /* for each worker, one for each cell */
} covariance_job;

/* Each row's probability of each cell, into one array of each zi_value_and_gradient, of which this
 * is the first. */
static void fill_cells(const zi_cells *cells, zi_predictors *block, const zi_rows *rows,
                       double *first)
{
    const int64_t stride = sizeof(zi_value_and_gradient) / sizeof(double), last = cells->count - 1;
    bool walked = zi_cells_start_walk(cells, block, rows);
    if (walked)
        zi_copy(first + last * stride, block->walk.usable, block->padded);
    for (int64_t c = 0; walked && c < last; c++) {
        block->pass->walk->sum_until(&block->walk, (int)cells->least[c + 1], first + c * stride);
        block->pass->ops->add_scaled(block->padded, -1, first + c * stride, first + last * stride);
    }
    for (int i = 0; i < block->count; i++) {
        if (walked && block->walk.usable[i] > 0)
            continue;
        double probabilities[MOST_CELLS];
        zi_distribution distribution = zi_rows_distribution(block->pass->kernel, rows, i, 0, 0);
        zi_cells_probabilities(cells, &distribution, probabilities);
        for (int64_t c = 0; c <= last; c++)
            first[c * stride + i] = probabilities[c];
    }
}

/* The cells' probabilities and their slopes. Forward differences are exact enough for V. */
static void grade_cells(const zi_cells *cells, zi_predictors *block,
                        zi_value_and_gradient *function)
{
    zi_rows rows = zi_predictors_rows(block);
    fill_cells(cells, block, &rows, function->value);
    for (int k = 0; k < ZI_PREDICTORS; k++) {
        if (!block->pass->kernel->uses[k])
            continue;
        double moved[ZI_STRIDE];
        for (int i = 0; i < block->padded; i++)
            moved[i] = block->predictor[k][i] + slope_step;
        rows.predictor[k] = moved;
        fill_cells(cells, block, &rows, function->slope[k]);
        rows.predictor[k] = block->predictor[k];
        for (zi_value_and_gradient *cell = function; cell < function + cells->count; cell++)
            for (int i = 0; i < ZI_BLOCK; i++)
                cell->slope[k][i] = (cell->slope[k][i] - cell->value[i]) * (1 / slope_step);
    }
}

static void covariance_block(void *context, zi_predictors *block, int64_t task)
{
    const covariance_job *job = context;
    const zi_prediction_pass *pass = block->pass;
    int64_t count = job->cells->count;
    double *v = job->sums + task * job->width, *d = v + count * count, weight[ZI_STRIDE];
    zi_value_and_gradient *function = job->function + block->worker * count;
    bool sampling = pass->design->weight_kind == ZIC_WEIGHTS_SAMPLING;
    zi_predictors_weights(block, weight, NULL);
    double root[ZI_STRIDE] = {0};
    for (int i = 0; i < block->count; i++) {
        weight[i] *= job->cells->weight_scale;
        root[i] = sampling ? weight[i] : sqrt(weight[i]);
    }
    grade_cells(job->cells, block, function);
    for (int64_t c = 0; c < count; c++) {
        zi_predictors_project(block, &function[c], weight, d + c * pass->fit->size);
        for (int i = 0; i < ZI_BLOCK; i++)
            function[c].value[i] *= root[i];
        v[c * count + c] += zi_dot(block->count, root, function[c].value);
    }
    zi_syrk('T', count, block->count, -1, function->value, sizeof *function / sizeof(double), v,
            count);
}

/* Sets the lower triangle of `v`. */
static zic_status derive_covariance(const zi_cells *cells, zi_prediction_pass *pass, double *v,
                                    zic_error **error)
{
    int64_t count = cells->count, size = pass->fit->size, rank = pass->fit->covariance.rank;
    covariance_job job = {cells, count * (count + size)};
    job.sums = zi_prediction_pass_new_sums(pass, job.width);
    job.function = ZI_NEW(&pass->pool, zi_value_and_gradient, pass->workers * count);
    double *loadings = ZI_NEW(&pass->pool, double, count *rank);
    ZI_CHECK(zi_prediction_pass_run(pass, "Testing", covariance_block, &job, error));
    zi_prediction_pass_add_sums(pass, job.width, job.sums);
    for (int64_t c = 0; c < count; c++) {
        zi_gradient_loadings(pass->fit, job.sums + count * count + c * size, loadings + c * rank);
        for (int64_t b = 0; b <= c; b++) {
            double estimation = zi_dot(rank, loadings + b * rank, loadings + c * rank);
            v[b * count + c] =
                job.sums[b * count + c] + (pass->fitted_rows ? -estimation : estimation);
        }
    }
    return ZIC_OK;
}

static void add_simulated(void *context, int64_t task, double y, double weight)
{
    const covariance_job *job = context;
    job->sums[task * job->width + zi_cells_find(job->cells, y)] +=
        job->cells->weight_scale * weight;
}

/* Adds to a zeroed lower triangle. */
static zic_status simulate_covariance(const zi_cells *cells, const zic_prediction *prediction,
                                      double *v, zic_error **error)
{
    zic_status status;
    zi_simulator simulator;
    zi_prediction_pass *pass = &simulator.pass;
    ZI_TRY(zi_simulator_init(&simulator, prediction, ZI_CHECK_NEEDS,
                             ZI_PREDICT_OBSERVED | ZI_PREDICT_LIKELIHOOD, ZI_DRAW_EFFECTS, error));
    pass->rounds = REPLICATES;
    int64_t count = cells->count;
    covariance_job job = {cells, count, zi_prediction_pass_new_sums(pass, count)};
    for (int64_t r = 0; r < REPLICATES; r++) {
        ZI_TRY(zi_simulator_run_weighted(&simulator, r, add_simulated, &job, error));
        zi_prediction_pass_add_sums(pass, count, job.sums);
        zi_axpy(count, -1, cells->expected, job.sums);
        zi_syrk('T', count, 1, 1.0 / REPLICATES, job.sums, 1, v, count);
        zi_fill(job.sums, 0, pass->tasks * count);
    }
out:
    zi_prediction_pass_free(pass);
    return status;
}

/* A draw of new groups moves many rows together, so a few directions of O - E vary far more than
 * the rest, and would hide any misfit in those. Each is scaled down, in the statistic and in its
 * reference, to the largest variance that independent rows show in so many replicates. */
static double level_directions(const zi_cells *cells, const double *vectors, double *variances)
{
    double most = pow(1 + sqrt((double)cells->count / REPLICATES), 2), statistic = 0;
    for (int64_t d = 0; d < cells->count; d++) {
        double component = 0, weight = variances[d] > most ? most / variances[d] : 1;
        for (int64_t c = 0; c < cells->count; c++)
            component += vectors[d * cells->count + c] * (cells->observed[c] - cells->expected[c]) /
                         sqrt(cells->expected[c]);
        statistic += weight * component * component;
        variances[d] *= weight;
    }
    return statistic;
}

static zic_status set_reference(zic_goodness *self, zi_prediction_pass *pass, zic_error **error)
{
    const zi_cells *cells = &self->cells;
    int64_t count = cells->count;
    double *v = ZI_NEW(&pass->pool, double, count *count);
    ZI_CHECK(ZI_POOL_STATUS(&pass->pool, error));
    bool simulated = pass->fit->latent || pass->mixes;
    ZI_CHECK(simulated ? simulate_covariance(cells, pass->prediction, v, error)
                       : derive_covariance(cells, pass, v, error));
    for (int64_t c = 0; c < count; c++)
        for (int64_t b = 0; b <= c; b++)
            v[b * count + c] /= sqrt(cells->expected[b] * cells->expected[c]);
    if (!isfinite(zi_largest(count * count, v)))
        return ZIC_OK;
    double eigenvalues[MOST_CELLS], sum = 0, squares = 0;
    ZI_CHECK(zi_symmetric_eigen(count, v, eigenvalues, error));
    if (simulated && pass->fit->latent)
        self->statistics[ZIC_GOODNESS_STATISTIC] = level_directions(cells, v, eigenvalues);
    for (int64_t c = 0; c < count; c++) {
        double eigenvalue = fmax(eigenvalues[c], 0);
        sum += eigenvalue;
        squares += eigenvalue * eigenvalue;
    }
    /* A model that can match every cell leaves nothing to test. */
    if (sum < 1e-3)
        return ZIC_OK;
    double *statistics = self->statistics;
    statistics[ZIC_GOODNESS_SCALE] = squares / sum;
    statistics[ZIC_GOODNESS_DF] = sum * sum / squares;
    statistics[ZIC_GOODNESS_P] = zi_chi_square_tail(
        statistics[ZIC_GOODNESS_STATISTIC] * sum / squares, statistics[ZIC_GOODNESS_DF]);
    return ZIC_OK;
}

static zic_status run_test(zic_goodness *self, zi_prediction_pass *pass, double least_expected,
                           zic_error **error)
{
    zi_cells *cells = &self->cells;
    cells->least = ZI_NEW(&self->pool, double, MOST_CELLS);
    cells->observed = ZI_NEW(&self->pool, double, MOST_CELLS);
    cells->expected = ZI_NEW(&self->pool, double, MOST_CELLS);
    ZI_CHECK(ZI_POOL_STATUS(&self->pool, error));
    ZI_CHECK(choose_cells(cells, pass, error));
    ZI_CHECK(zi_cells_tally(cells, pass, error));
    pool_cells(cells, least_expected);
    double statistic = 0;
    for (int64_t c = 0; c < cells->count; c++)
        statistic += pow(cells->observed[c] - cells->expected[c], 2) / cells->expected[c];
    zi_fill(self->statistics, NAN, ZI_LENGTH(self->statistics));
    self->statistics[ZIC_GOODNESS_STATISTIC] = statistic;
    return set_reference(self, pass, error);
}

zic_status zic_goodness_new(const zic_prediction *prediction, double least_expected,
                            zic_goodness **goodness, zic_error **error)
{
    ZI_REQUIRE_POINTER(goodness);
    *goodness = NULL;
    ZI_REQUIRE_POINTER(prediction);
    ZI_REQUIRE(least_expected > 0 && isfinite(least_expected),
               "the least expected frequency is %g, but must be positive and finite",
               least_expected);
    zic_goodness *self = zi_pool_new_handle(sizeof *self);
    if (self == NULL)
        return ZI_OUT_OF_MEMORY(error);
    zic_status status;
    zi_prediction_pass pass;
    ZI_TRY(zi_prediction_pass_init(&pass, prediction, ZI_CHECK_NEEDS, ZI_PREDICT_CHECK, error));
    ZI_TRY(run_test(self, &pass, least_expected, error));
    *goodness = self;
    self = NULL;
out:
    zi_prediction_pass_free(&pass);
    zic_goodness_free(self);
    return status;
}

void zic_goodness_free(zic_goodness *goodness)
{
    if (goodness)
        zi_pool_free(&goodness->pool);
}

double zic_goodness_statistic(const zic_goodness *goodness, int32_t statistic)
{
    return goodness && statistic >= 0 && statistic < ZI_LENGTH(goodness->statistics)
               ? goodness->statistics[statistic]
               : NAN;
}

int64_t zic_goodness_cell_count(const zic_goodness *goodness)
{
    return goodness ? goodness->cells.count : -1;
}

zic_status zic_goodness_cells(const zic_goodness *goodness, double *least, double *observed,
                              double *expected, int64_t length, zic_error **error)
{
    ZI_REQUIRE_POINTER(goodness);
    ZI_REQUIRE(least && observed && expected, "`least`, `observed` or `expected` is NULL");
    ZI_REQUIRE_LENGTH(length, goodness->cells.count);
    zi_copy(least, goodness->cells.least, length);
    zi_copy(observed, goodness->cells.observed, length);
    zi_copy(expected, goodness->cells.expected, length);
    return ZIC_OK;
}
