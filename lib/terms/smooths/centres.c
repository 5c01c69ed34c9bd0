/* Where a spline's centres go. They depend on the distinct values alone, so neither on the order
 * of the rows nor on their frequencies. */
#include "base/sort.h"
#include "data/smooth.h"
#include "terms/smooths/spline.h"

#include <math.h>

/* A thin plate basis of k functions is found on at most this many centres, at which its fitted
 * curves are within a tenth of a standard error of those on all the values. */
static int64_t line_centres(int64_t k)
{
    return 2 * k + 10;
}

static int64_t plane_centres(int64_t k)
{
    return 3 * k + 100;
}

/* Places on a plane count as one if they share a cell of this grid over their ranges. */
enum {
    FINEST_GRID = 256
};

/* Of a period. Values that are whole periods apart must meet in spite of rounding. */
static const double cycle_resolution = 0x1p-32;

static int64_t keep_distinct(double *values, int64_t count)
{
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++)
        if (kept == 0 || values[i] > values[kept - 1])
            values[kept++] = values[i];
    return kept;
}

/* Whole numbers that count the days of a week, the months of a year and the like come round one
 * step after the last. Any other cycle is taken to end where it starts. */
static double find_period(const double *sorted, int64_t count)
{
    static const double calendar[] = {7, 12, 24, 52, 53, 365, 366};
    double range = sorted[count - 1] - sorted[0];
    for (int64_t i = 0; i < count; i++)
        if (sorted[i] != rint(sorted[i]))
            return range;
    for (int64_t k = 0; k < ZI_LENGTH(calendar); k++)
        if (range + 1 == calendar[k])
            return calendar[k];
    return range;
}

static void place_at_quantiles(const double *u, int64_t count, int64_t knots, double *centres)
{
    for (int64_t j = 0; j < knots; j++) {
        double place = (double)(j * (count - 1)) / (double)(knots - 1);
        int64_t below = zi_min((int64_t)place, count - 2);
        centres[j] = u[below] + (place - (double)below) * (u[below + 1] - u[below]);
    }
}

/* Equal steps in the mean of a value and its rank, so that both the bulk and a long tail get
 * centres. Each value then shares its weight between its two neighbours. */
static void place_evenly(const double *u, int64_t count, int64_t knots, double *centres,
                         double *weights)
{
    double rank_step = 1 / (double)(count - 1);
    for (int64_t j = 1, i = 0; j < knots - 1; j++) {
        double target = 2 * (double)j / (double)(knots - 1);
        while (u[i + 1] + (double)(i + 1) * rank_step < target)
            i++;
        double gap = u[i + 1] - u[i];
        centres[j] = u[i] + gap * (target - u[i] - (double)i * rank_step) / (gap + rank_step);
    }
    centres[knots - 1] = 1;
    zi_fill(weights, 0, knots);
    for (int64_t j = 0, i = 0; j < knots - 1; j++) {
        double members = 0, sum = 0;
        for (; i < count && u[i] <= centres[j + 1]; i++, members++)
            sum += u[i] - centres[j];
        double upper = sum > 0 ? sum / (centres[j + 1] - centres[j]) : 0;
        weights[j] += fmax(members - upper, 0) / (double)count;
        weights[j + 1] += upper / (double)count;
    }
}

/* Turns ascending values into the distinct u from 0 to 1, and counts them. A cycle has both. */
static zic_status scale_values(const zi_spline *spline, double *u, int64_t *count,
                               zic_error **error)
{
    for (int64_t i = 0; i < *count; i++)
        u[i] = (u[i] - spline->origin[0]) / spline->span;
    if (spline->domain == ZI_DOMAIN_CYCLE) {
        for (int64_t i = 0; i < *count; i++)
            u[i] = fmod(rint(u[i] / cycle_resolution) * cycle_resolution, 1);
        u[(*count)++] = 1;
        ZI_CHECK(zi_sort_numbers(u, *count, error));
    }
    *count = keep_distinct(u, *count);
    return ZIC_OK;
}

static zic_status refuse_few(const zi_spline_sample *sample, int variable, int64_t count, int64_t k,
                             zic_error **error)
{
    enum {
        LEAST_K = 3
    };
    const char *name = sample->names[variable];
    if (count < LEAST_K)
        return ZI_FAIL(error, ZIC_ERROR_DATA,
                       "`%s` has too few distinct values (%lld) for the smooth `%s`; use it as a "
                       "plain term",
                       name, (long long)count, sample->label);
    return ZI_FAIL(error, ZIC_ERROR_DATA,
                   "`%s` has too few distinct values for the smooth `%s`, whose k is %lld; give "
                   "k = %lld or less, or use factor(%s)",
                   name, sample->label, (long long)k, (long long)count, name);
}

zic_status zi_spline_of_variable(zi_spline *spline, zi_pool *pool, const zi_spline_sample *sample,
                                 int variable, int32_t basis, int64_t k, double period,
                                 zic_error **error)
{
    bool cyclic = basis == ZI_BASIS_CYCLIC;
    double *u = sample->values[variable];
    ZI_CHECK(zi_sort_numbers(u, sample->count, error));
    int64_t count = keep_distinct(u, sample->count);
    if (count < 2)
        return refuse_few(sample, variable, count, k, error);
    *spline = (zi_spline){cyclic ? ZI_DOMAIN_CYCLE : ZI_DOMAIN_LINE,
                          {u[0]},
                          !cyclic      ? u[count - 1] - u[0]
                          : period > 0 ? period
                                       : find_period(u, count)};
    if (!isnormal(spline->span) ||
        !isfinite((u[count - 1] - u[0]) / spline->span / cycle_resolution))
        return ZI_FAIL(error, ZIC_ERROR_DATA, "the range of `%s` is too extreme for a smooth",
                       sample->names[variable]);
    ZI_CHECK(scale_values(spline, u, &count, error));
    if (count < k)
        return refuse_few(sample, variable, count, k, error);

    int64_t knots = basis == ZI_BASIS_THIN_PLATE ? zi_min(count, line_centres(k)) : k;
    double *weights = ZI_NEW(pool, double, knots);
    spline->centres = ZI_NEW(pool, double, knots);
    spline->centre_count = knots - cyclic;
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_fill(weights, 1 / (double)spline->centre_count, knots);
    if (basis == ZI_BASIS_THIN_PLATE && knots < count)
        place_evenly(u, count, knots, spline->centres, weights);
    else
        place_at_quantiles(u, count, knots, spline->centres);
    ZI_CHECK(zi_spline_find_functions(spline, pool, weights, k - cyclic, error));
    return spline->size > 0 ? ZIC_OK : refuse_few(sample, variable, 2, k, error);
}

typedef struct {
    double weight, at[2];
} cluster;

/* Merges places by the cells of a grid over the unit square, into the start of `cells`. Returns
 * their number. Each merged place is at the mean of its members, and has their number as weight. */
static int64_t merge_on_grid(const cluster *places, int64_t count, int64_t side, cluster *cells)
{
    memset(cells, 0, (size_t)(side * side) * sizeof *cells);
    for (const cluster *place = places; place < places + count; place++) {
        cluster *cell = cells + zi_min((int64_t)(place->at[0] * (double)side), side - 1) * side +
                        zi_min((int64_t)(place->at[1] * (double)side), side - 1);
        *cell =
            (cluster){cell->weight + 1, {cell->at[0] + place->at[0], cell->at[1] + place->at[1]}};
    }
    int64_t kept = 0;
    for (const cluster *cell = cells; cell < cells + side * side; cell++)
        if (cell->weight > 0)
            cells[kept++] =
                (cluster){cell->weight, {cell->at[0] / cell->weight, cell->at[1] / cell->weight}};
    return kept;
}

/* The merged places of the finest grid that leaves at most `most`. */
static int64_t coarsen(const cluster *places, int64_t count, int64_t most, cluster *cells)
{
    if (count <= most)
        return merge_on_grid(places, count, FINEST_GRID, cells);
    int64_t side = (int64_t)sqrt((double)most);
    while (side < FINEST_GRID && merge_on_grid(places, count, side + 1, cells) <= most)
        side++;
    return merge_on_grid(places, count, side, cells);
}

static zic_status place_on_plane(zi_spline *spline, zi_pool *pool, zi_pool *scratch,
                                 const zi_spline_sample *sample, int64_t k, zic_error **error)
{
    cluster *places = ZI_NEW_RAW(scratch, cluster, sample->count);
    cluster *cells = ZI_NEW_RAW(scratch, cluster, (int64_t)FINEST_GRID * FINEST_GRID);
    ZI_CHECK(ZI_POOL_STATUS(scratch, error));
    double range[2];
    for (int v = 0; v < 2; v++) {
        const double *x = sample->values[v];
        double least = INFINITY, most = -INFINITY;
        for (int64_t i = 0; i < sample->count; i++) {
            least = fmin(least, x[i]);
            most = fmax(most, x[i]);
        }
        if (!isnormal(range[v] = most - least))
            return refuse_few(sample, v, 1, k, error);
        spline->origin[v] = least;
        for (int64_t i = 0; i < sample->count; i++)
            places[i].at[v] = (x[i] - least) / range[v];
    }
    spline->span = fmax(range[0], range[1]);
    int64_t count = merge_on_grid(places, sample->count, FINEST_GRID, cells);
    memcpy(places, cells, (size_t)count * sizeof *places);
    int64_t n = spline->centre_count = coarsen(places, count, plane_centres(k), cells);
    if (n < k)
        return ZI_FAIL(error, ZIC_ERROR_DATA,
                       "`%s` and `%s` have too few distinct values (%lld pairs) for the smooth "
                       "`%s`, whose k is %lld",
                       sample->names[0], sample->names[1], (long long)n, sample->label,
                       (long long)k);
    double *weights = ZI_NEW(pool, double, n);
    spline->centres = ZI_NEW(pool, double, 2 * n);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t j = 0; j < n; j++) {
        weights[j] = cells[j].weight / (double)count;
        for (int v = 0; v < 2; v++)
            spline->centres[v * n + j] = cells[j].at[v] * range[v] / spline->span;
    }
    ZI_CHECK(zi_spline_find_functions(spline, pool, weights, k, error));
    return spline->size > 0
               ? ZIC_OK
               : ZI_FAIL(error, ZIC_ERROR_DATA,
                         "`%s` and `%s` lie along one line, so `%s` cannot be a surface",
                         sample->names[0], sample->names[1], sample->label);
}

zic_status zi_spline_of_plane(zi_spline *spline, zi_pool *pool, const zi_spline_sample *sample,
                              int64_t k, zic_error **error)
{
    zi_pool scratch = {0};
    *spline = (zi_spline){ZI_DOMAIN_PLANE};
    zic_status status = place_on_plane(spline, pool, &scratch, sample, k, error);
    zi_pool_free(&scratch);
    return status;
}
