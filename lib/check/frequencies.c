#include "check/frequencies.h"

#include "linalg/dense.h"

#include <float.h>
#include <stdlib.h>

enum {
    MOST_FREQUENCIES = 1 << 20,
    SPREAD_CELLS = 40, /* of about equal weight, where counts are too many for a cell each */
    AMOUNT_CELLS = 15  /* fewer, as each costs an evaluation of the distribution function */
};

/* A sum over rows is smoother than one row's pmf, so its average over effects needs no finer steps
 * than the pmf at this count does. */
static const double sharpest_count = 30;

void zi_cells_probabilities(const zi_cells *cells, const zi_distribution *distribution,
                            double *probabilities)
{
    int64_t last = cells->count - 1;
    const double *least = cells->least;
    bool amounts = zi_family_is_continuous(distribution->family);
    if (least[last] == (double)last && !amounts) {
        zi_distribution_pmf_run(distribution, last, probabilities);
    } else if (least[last] <= ZI_SHORT_RUN && !amounts) {
        double pmf[ZI_SHORT_RUN];
        zi_distribution_pmf_run(distribution, (int64_t)least[last], pmf);
        for (int64_t c = 0; c < last; c++) {
            probabilities[c] = 0;
            for (int64_t y = (int64_t)least[c]; y < (int64_t)least[c + 1]; y++)
                probabilities[c] += pmf[y];
        }
    } else {
        double below = 0;
        for (int64_t c = 0; c < last; below += probabilities[c++])
            probabilities[c] =
                zi_distribution_tails(distribution,
                                      amounts ? nextafter(least[c + 1], 0) : least[c + 1] - 1)
                    .lower -
                below;
    }
    double rest = 1;
    for (int64_t c = 0; c < last; c++)
        rest -= probabilities[c];
    probabilities[last] = rest < 0 ? 0 : rest;
}

void zi_cells_update(const zi_cells *cells, const zi_kernel *kernel, const zi_rows *rows, int row,
                     int *held, double *probabilities)
{
    bool same = *held >= 0 && (rows->trials == NULL || rows->trials[row] == rows->trials[*held]);
    for (int k = 0; same && k < ZI_PREDICTORS; k++)
        same = !kernel->uses[k] || rows->predictor[k][row] == rows->predictor[k][*held];
    if (same)
        return;
    zi_distribution distribution = zi_rows_distribution(kernel, rows, row, 0, 0);
    zi_cells_probabilities(cells, &distribution, probabilities);
    *held = row;
}

bool zi_cells_start_walk(const zi_cells *cells, zi_predictors *block, const zi_rows *rows)
{
    return cells->least[cells->count - 1] <= ZI_RECURRENCE_FARTHEST &&
           zi_predictors_walk(block, rows);
}

int64_t zi_cells_find(const zi_cells *cells, double y)
{
    int64_t low = 0, high = cells->count;
    while (high - low > 1) {
        int64_t middle = (low + high) / 2;
        *(cells->least[middle] <= y ? &low : &high) = middle;
    }
    return low;
}

/* A task's sums are its rows, then a run each of observed, expected and scratch. */
typedef struct {
    const zi_cells *cells;
    int64_t width;
    double *sums;
} counter;

/* `expected` is followed by as much scratch. */
static void add_expected(const zi_cells *cells, zi_predictors *block, const zi_rows *rows,
                         const double *weight, double share, double *expected)
{
    int64_t last = cells->count - 1;
    bool walked = zi_cells_start_walk(cells, block, rows);
    double run[ZI_STRIDE], rest = walked ? zi_dot(block->count, weight, block->walk.usable) : 0;
    for (int64_t c = 0; walked && c < last; c++) {
        block->pass->walk->sum_until(&block->walk, (int)cells->least[c + 1], run);
        double sum = zi_dot(block->count, weight, run);
        expected[c] += share * sum;
        rest -= sum;
    }
    expected[last] += share * fmax(rest, 0);
    for (int i = 0, held = -1; i < block->count; i++)
        if (weight[i] > 0 && !(walked && block->walk.usable[i] > 0)) {
            zi_cells_update(cells, block->pass->kernel, rows, i, &held, expected + cells->count);
            zi_axpy(cells->count, weight[i] * share, expected + cells->count, expected);
        }
}

static void count_block(void *context, zi_predictors *block, int64_t task)
{
    const counter *self = context;
    const zi_cells *cells = self->cells;
    double *sums = self->sums + task * self->width, *observed = sums + 1;
    double *expected = observed + cells->count;
    double weight[ZI_STRIDE], y[ZI_STRIDE];
    zi_predictors_weights(block, weight, y);
    for (int i = 0; i < block->count; i++) {
        sums[0] += weight[i] > 0;
        observed[zi_cells_find(cells, y[i])] += weight[i];
    }
    int64_t components = zi_component_count(block->pass);
    for (int64_t c = 0; c < components; c++) {
        zi_nodes nodes;
        double largest = fmin(cells->least[cells->count - 1], sharpest_count);
        for (zi_nodes_start(&nodes, block, zi_component_select(block, c), largest, ZI_NODES_LINEAR);
             zi_nodes_next(&nodes);)
            add_expected(cells, block, &nodes.rows, weight, nodes.weight / (double)components,
                         expected);
    }
}

zic_status zi_cells_tally(zi_cells *cells, zi_prediction_pass *pass, zic_error **error)
{
    counter self = {cells, 1 + 3 * cells->count};
    self.sums = zi_prediction_pass_new_sums(pass, self.width);
    ZI_CHECK(zi_prediction_pass_run(pass, "Counting", count_block, &self, error));
    zi_prediction_pass_add_sums(pass, self.width, self.sums);
    const double *observed = self.sums + 1, *expected = observed + cells->count;
    double total = 0;
    for (int64_t c = 0; c < cells->count; c++)
        total += observed[c];
    bool sampling = pass->design->weight_kind == ZIC_WEIGHTS_SAMPLING;
    cells->weight_scale = sampling ? self.sums[0] / total : 1;
    for (int64_t c = 0; c < cells->count; c++) {
        cells->observed[c] = cells->weight_scale * observed[c];
        cells->expected[c] = cells->weight_scale * expected[c];
    }
    return ZIC_OK;
}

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
    bool few = largest + 2 <= ZI_MOST_CELLS && !amounts;
    cells->count = few ? (int64_t)largest + 2 : 2;
    for (int64_t c = 0; c < cells->count; c++)
        cells->least[c] = (double)c;
    if (few)
        return ZIC_OK;
    cells->least[1] = amounts ? DBL_TRUE_MIN : 1;
    qsort(seen, (size_t)rows, sizeof *seen, by_count);
    for (int64_t row = 1; row < rows && cells->count < ZI_MOST_CELLS; row++) {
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

zic_status zi_cells_choose(zi_cells *cells, zi_prediction_pass *pass, double least_expected,
                           zi_pool *pool, zic_error **error)
{
    *cells = (zi_cells){0, ZI_NEW(pool, double, ZI_MOST_CELLS), ZI_NEW(pool, double, ZI_MOST_CELLS),
                        ZI_NEW(pool, double, ZI_MOST_CELLS)};
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    ZI_CHECK(choose_cells(cells, pass, error));
    ZI_CHECK(zi_cells_tally(cells, pass, error));
    pool_cells(cells, least_expected);
    return ZIC_OK;
}

zic_status zic_prediction_frequencies(const zic_prediction *prediction, double *observed,
                                      double *expected, int64_t length, zic_error **error)
{
    ZI_REQUIRE_POINTER(prediction);
    ZI_REQUIRE_POINTER(observed);
    ZI_REQUIRE_POINTER(expected);
    ZI_REQUIRE(length >= 1 && length <= MOST_FREQUENCIES,
               "`length` is %lld, but must be from 1 to %d", (long long)length, MOST_FREQUENCIES);
    if (zi_family_is_continuous(prediction->kernel.family))
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "the %s family is continuous, so single responses have no frequencies; the "
                       "goodness of fit pools them",
                       prediction->kernel.family->name);
    zic_status status;
    zi_prediction_pass pass;
    ZI_TRY(zi_prediction_pass_init(&pass, prediction, ZI_CHECK_NEEDS, ZI_PREDICT_CHECK, error));
    zi_cells cells = {length, ZI_NEW_RAW(&pass.pool, double, length), observed, expected};
    ZI_TRY(ZI_POOL_STATUS(&pass.pool, error));
    for (int64_t c = 0; c < length; c++)
        cells.least[c] = (double)c;
    ZI_TRY(zi_cells_tally(&cells, &pass, error));
out:
    zi_prediction_pass_free(&pass);
    return status;
}
