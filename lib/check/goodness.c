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
 * chi-square has its mean and variance.
 *
 * With latent terms or a posterior, E and V are those of given_data.h. Effects absorb much of any
 * overdispersion, and cells that pool rows of every mean see little of the rest, so there the
 * residuals' dispersion is tested too. Where that theory does not apply, V is the covariance of
 * simulated responses, which leaves out what estimation takes away. */
#include "check/diagnostics.h"
#include "check/frequencies.h"
#include "check/refits.h"
#include "linalg/dense.h"
#include "predict/simulator.h"

enum {
    REPLICATES = 200,
    /* The first term of V varies little between draws of the effects, so a few measure it. */
    NULL_DRAWS = 4,
    MOST_TASK_SUMS = 1 << 22 /* each task has its own, so many levels leave fewer tasks */
};

/* Of forward differences in a predictor: about the root of the rounding error. */
static const double slope_step = 1e-7;

struct zic_goodness {
    zi_pool pool;
    zi_cells cells;
    double statistics[ZIC_GOODNESS_DISPERSION_P + 1];
};

/* A task's sums are the lower triangle of V's first term, then each cell's row of D. */
typedef struct {
    const zi_cells *cells;
    int64_t width;
    double *sums;
    zi_value_and_gradient *function; /* for each worker, one for each cell */
    bool slopes;                     /* whether D is wanted */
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
    double probabilities[ZI_MOST_CELLS] = {0};
    for (int i = 0, held = -1; i < block->count; i++) {
        if (walked && block->walk.usable[i] > 0)
            continue;
        zi_cells_update(cells, block->pass->kernel, rows, i, &held, probabilities);
        for (int64_t c = 0; c <= last; c++)
            first[c * stride + i] = probabilities[c];
    }
}

/* The cells' probabilities and their slopes. Forward differences are exact enough for V. */
static void evaluate_cells(const zi_cells *cells, zi_predictors *block, bool slopes,
                           zi_value_and_gradient *function)
{
    zi_rows rows = zi_predictors_rows(block);
    fill_cells(cells, block, &rows, function->value);
    for (int k = 0; slopes && k < ZI_PREDICTORS; k++) {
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
    evaluate_cells(job->cells, block, job->slopes, function);
    for (int64_t c = 0; c < count; c++) {
        if (job->slopes)
            zi_predictors_project(block, &function[c], weight,
                                  d + c * zi_gradient_length(pass->fit));
        for (int i = 0; i < ZI_BLOCK; i++)
            function[c].value[i] *= root[i];
        v[c * count + c] += zi_dot(block->count, root, function[c].value);
    }
    zi_syrk('T', count, block->count, -1, function->value, sizeof *function / sizeof(double), v,
            count);
}

/* The part of D C D' that absorbed effects have beyond what follows the parameters. */
static void add_level_errors(zi_prediction_pass *pass, int64_t count, const double *d, double *v)
{
    const zi_absorbed *absorbed = pass->fit->absorbed;
    int64_t length = zi_gradient_length(pass->fit), levels = absorbed->size;
    double *solved = ZI_NEW_RAW(&pass->pool, double, 2 * levels);
    const zi_schur_inverse *inverse = zi_schur_inverse_new(&pass->pool, &absorbed->information);
    d += pass->fit->size;
    for (int64_t c = 0; inverse && c < count; c++) {
        zi_schur_inverse_multiply(inverse, d + c * length, solved + levels, solved);
        for (int64_t b = 0; b <= c; b++)
            v[b * count + c] +=
                (pass->fitted_rows ? -1 : 1) * zi_dot(levels, solved, d + b * length);
    }
}

/* Adds `share` of V to the lower triangle of `v`; without `slopes`, of its first term alone. */
static zic_status derive_covariance(const zi_cells *cells, zi_prediction_pass *pass, bool slopes,
                                    double share, double *v, zic_error **error)
{
    int64_t count = cells->count, size = zi_gradient_length(pass->fit),
            rank = pass->fit->covariance.rank;
    covariance_job job = {cells, count * (count + size), .slopes = slopes};
    pass->tasks = zi_min(pass->tasks, 1 + MOST_TASK_SUMS / job.width);
    job.sums = zi_prediction_pass_new_sums(pass, job.width);
    job.function = ZI_NEW(&pass->pool, zi_value_and_gradient, pass->workers * count);
    double *loadings = ZI_NEW(&pass->pool, double, count *rank);
    ZI_CHECK(zi_prediction_pass_run(pass, "Testing", covariance_block, &job, error));
    zi_prediction_pass_add_sums(pass, job.width, job.sums);
    for (int64_t c = 0; c < count; c++) {
        if (slopes)
            zi_gradient_loadings(pass->fit, job.sums + count * count + c * size,
                                 loadings + c * rank);
        for (int64_t b = 0; b <= c; b++) {
            double estimation = zi_dot(rank, loadings + b * rank, loadings + c * rank);
            v[b * count + c] +=
                share * (job.sums[b * count + c] + (pass->fitted_rows ? -estimation : estimation));
        }
    }
    if (slopes && pass->fit->absorbed)
        add_level_errors(pass, count, job.sums + count * count, v);
    return ZI_POOL_STATUS(&pass->pool, error);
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

static double pearson_statistic(const zi_cells *cells)
{
    double statistic = 0;
    for (int64_t c = 0; c < cells->count; c++)
        statistic += pow(cells->observed[c] - cells->expected[c], 2) / cells->expected[c];
    return statistic;
}

typedef struct {
    const zi_cells *cells;
    double share, mean[ZI_MOST_CELLS]; /* of O - E over the refits */
} centring;

static zic_status add_refit(void *context, const zic_prediction *refit, zic_error **error)
{
    centring *self = context;
    double observed[ZI_MOST_CELLS], expected[ZI_MOST_CELLS];
    zi_cells cells = {self->cells->count, self->cells->least, observed, expected};
    zic_status status;
    zi_prediction_pass pass;
    ZI_TRY(zi_prediction_pass_init(&pass, refit, ZI_CHECK_NEEDS, ZI_PREDICT_CHECK, error));
    ZI_TRY(zi_cells_tally(&cells, &pass, error));
    for (int64_t c = 0; c < cells.count; c++)
        self->mean[c] += self->share * (observed[c] - expected[c]);
out:
    zi_prediction_pass_free(&pass);
    return status;
}

/* Moves the expected frequencies to where a right model would put the observed ones. */
static zic_status centre_by_refits(zi_cells *cells, const zi_prediction_pass *pass, double *v,
                                   zic_error **error)
{
    /* The tail's few rows make its shift noisy, and it must keep some. */
    const double least_share = 0.25;
    int64_t refits = zi_refits_needed(pass);
    if (refits < 0)
        zi_fill(v, NAN, cells->count * cells->count);
    if (refits <= 0)
        return ZIC_OK;
    centring self = {cells, 1 / (double)refits};
    ZI_CHECK(zi_visit_refits(pass, add_refit, &self, error));
    zi_allow_for_refits(pass, cells->count, self.mean, v);
    for (int64_t c = 0; c < cells->count; c++)
        cells->expected[c] =
            fmax(cells->expected[c] + self.mean[c], least_share * cells->expected[c]);
    return ZIC_OK;
}

static zic_status test_unconditionally(zi_cells *cells, zi_prediction_pass *pass,
                                       zi_chi_square_test *test, zic_error **error)
{
    double *v = ZI_NEW(&pass->pool, double, cells->count * cells->count),
           eigenvalues[ZI_MOST_CELLS];
    ZI_CHECK(ZI_POOL_STATUS(&pass->pool, error));
    bool simulated = pass->fit->latent || pass->mixes;
    ZI_CHECK(simulated ? simulate_covariance(cells, pass->prediction, v, error)
                       : derive_covariance(cells, pass, true, 1, v, error));
    ZI_CHECK(centre_by_refits(cells, pass, v, error));
    ZI_CHECK(zi_scaled_eigen(cells->count, v, cells->expected, eigenvalues, error));
    double statistic = pass->fit->latent && !isnan(eigenvalues[0])
                           ? level_directions(cells, v, eigenvalues)
                           : pearson_statistic(cells);
    *test = zi_weighted_chi_square(statistic, cells->count, eigenvalues, INFINITY);
    return ZIC_OK;
}

/* Replaces the cells' expected frequencies by their means over the draws. */
static zic_status test_given_data(zi_cells *cells, zi_given_data *given, zi_chi_square_test *test,
                                  zic_error **error)
{
    zi_prediction_pass *pass = &given->pass;
    int64_t n = cells->count;
    double misfit[ZI_MOST_CELLS], slope[ZI_MOST_CELLS] = {0};
    zi_check_moments moments = zi_check_moments_new(&pass->pool, n);
    ZI_CHECK(ZI_POOL_STATUS(&pass->pool, error));
    int64_t null_draws = zi_min(NULL_DRAWS, given->count);
    for (int64_t draw = 0; draw < given->count; draw++, pass->round += given->vary + given->move) {
        zi_given_data_select(given, draw);
        if (draw < null_draws)
            ZI_CHECK(
                derive_covariance(cells, pass, false, 1 / (double)null_draws, moments.null, error));
        ZI_CHECK(zi_cells_tally(cells, pass, error));
        for (int64_t c = 0; c < n; c++)
            misfit[c] = cells->observed[c] - cells->expected[c];
        if (given->move) {
            zi_given_data_move(given, draw);
            ZI_CHECK(zi_cells_tally(cells, pass, error));
            for (int64_t c = 0; c < n; c++)
                slope[c] = (cells->observed[c] - cells->expected[c] - misfit[c]) / ZI_MOVE_STEP;
        }
        zi_check_moments_add(&moments, misfit, slope);
    }
    for (int64_t c = 0; c < n; c++)
        cells->expected[c] = cells->observed[c] - moments.mean[c];
    return zi_check_moments_test(&moments, cells->expected, true, test, error);
}

static zic_status test_cells(zi_cells *cells, zi_prediction_pass *pass, zi_chi_square_test *test,
                             zi_chi_square_test *dispersion, zic_error **error)
{
    if (zi_refits_needed(pass) > 0 && !pass->uses[ZI_DISPERSION])
        ZI_CHECK(zi_test_dispersion(pass->prediction, dispersion, error));
    if (!pass->fitted_rows || !(pass->fit->latent || pass->mixes))
        return test_unconditionally(cells, pass, test, error);
    zic_status status;
    zi_given_data given;
    ZI_TRY(zi_given_data_init(&given, pass->prediction, error));
    ZI_TRY(given.applies ? test_given_data(cells, &given, test, error)
                         : test_unconditionally(cells, pass, test, error));
    if (given.applies && pass->fit->latent && !pass->uses[ZI_DISPERSION])
        ZI_TRY(zi_test_dispersion(pass->prediction, dispersion, error));
out:
    zi_prediction_pass_free(&given.pass);
    return status;
}

static zic_status run_test(zic_goodness *self, zi_prediction_pass *pass, double least_expected,
                           zic_error **error)
{
    zi_chi_square_test cells, dispersion = {.p = NAN};
    ZI_CHECK(zi_cells_choose(&self->cells, pass, least_expected, &self->pool, error));
    ZI_CHECK(test_cells(&self->cells, pass, &cells, &dispersion, error));
    double *statistics = self->statistics;
    statistics[ZIC_GOODNESS_STATISTIC] = cells.statistic;
    statistics[ZIC_GOODNESS_DF] = cells.df;
    statistics[ZIC_GOODNESS_SCALE] = cells.scale;
    statistics[ZIC_GOODNESS_CELLS_P] = cells.p;
    statistics[ZIC_GOODNESS_DISPERSION_P] = dispersion.p;
    /* Simes's combination, which is the one p-value where the other is NaN. */
    statistics[ZIC_GOODNESS_P] = fmin(2 * fmin(cells.p, dispersion.p), fmax(cells.p, dispersion.p));
    return ZIC_OK;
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
