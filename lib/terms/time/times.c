#include "terms/time/times.h"

#include "base/json.h"
#include "data/date.h"
#include "data/levels.h"
#include "geometry/saved.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

enum {
    MOST_TIMES = 1 << 26
};

/* Times beyond this, and gaps below its inverse, would overflow the cubes in a precision. */
static const double largest_time = 1e30;

/* Times are one if their gap is below the first share of the mean gap, where the rows cannot tell
 * them apart, or below the second of the span, where the gap would take half the digits of Q. */
static const double least_share_of_gap = 1e-4, least_share_of_span = 1e-8;

/* The factor's options are the date unit, if the times are a column of dates. */
zic_status zi_times_read(zi_frame *frame, const zi_node *const *arguments, zi_latent_factor *factor)
{
    const zi_value *value;
    const zi_column *column = NULL;
    ZI_CHECK(zi_frame_value(frame, arguments[0], ZI_ROLE_LATENT, false, &value));
    ZI_CHECK(zi_frame_value(frame, arguments[0], ZI_ROLE_LATENT, true, &value));
    if (value->levels.numbers == NULL)
        return ZI_FRAME_FAIL(frame, arguments[0], "times must be numbers or dates");
    factor->levels = value->levels;
    if (arguments[0]->kind == ZI_NODE_NAME)
        ZI_CHECK(zi_frame_column(frame, arguments[0], ZI_ROLE_LATENT, &column));
    double unit = column ? column->time_unit : 0;
    factor->options = zi_pool_copy(frame->pool, &unit, 1, sizeof unit);
    return ZI_FRAME_STATUS(frame);
}

static bool are_usable(const zi_times *times)
{
    for (int32_t s = 0; s < times->series_count; s++)
        for (int32_t k = times->first[s]; k < times->first[s + 1]; k++)
            if (!(fabs(times->at[k]) < largest_time) ||
                (k > times->first[s] && !(times->at[k] - times->at[k - 1] > 1 / largest_time)))
                return false;
    return true;
}

/* The sites of a design's rows: its times, or with groups the pairs of a group and a time, in
 * order. `example` then has a row of each, and is otherwise NULL. */
static zic_status find_sites(const zi_latent_factor *factor, const zic_design *design,
                             int64_t width, zi_pool *pool, zi_sites *sites, int64_t **example,
                             zic_error **error)
{
    *example = NULL;
    ZI_CHECK(zi_sites_of_levels(sites, pool, design, &factor->levels, width, error));
    if (factor->groups.codes == NULL)
        return ZIC_OK;
    ZI_CHECK(zi_sites_of_pairs(sites, pool, design->rows, factor->groups.codes, sites->of_row,
                               example, error));
    return zi_sites_allocate(sites, pool, sites->count, width, error);
}

static double time_of_site(const zi_latent_factor *factor, const int64_t *example, int64_t site)
{
    return factor->levels.numbers[example ? factor->levels.codes[example[site]] : site];
}

/* Fills `at` and `first`, which have room, with each time that is not too near the last kept. */
static void list_times(zi_times *times, const zi_latent_factor *factor, int64_t sites,
                       const int64_t *example, double *at, int32_t *first)
{
    for (int64_t k = 0, series = -1; k < sites; k++) {
        double t = time_of_site(factor, example, k);
        int64_t own = example ? factor->groups.codes[example[k]] : 0;
        if (own == series && t - at[times->count - 1] <= times->tolerance)
            continue;
        at[times->count++] = t;
        first[own + 1] = times->count;
        series = own;
    }
    for (int32_t s = 0; s < times->series_count; s++)
        first[s + 1] = (int32_t)zi_max(first[s + 1], first[s]);
}

zic_status zi_times_create(zi_times *times, const zi_term *term, zi_pool *pool,
                           const zi_latent_statement *statement, const zic_design *design,
                           int32_t least, zic_error **error)
{
    zic_status status;
    zi_pool scratch = {0};
    const zi_latent_factor *factor = statement->factors;
    const zi_levels *levels = &factor->levels;
    zi_sites sites;
    int64_t *example, series = factor->groups.codes ? factor->groups.count : 1;
    ZI_TRY(find_sites(factor, design, 0, &scratch, &sites, &example, error));
    double *at = ZI_NEW(pool, double, sites.count);
    int32_t *first = ZI_NEW(pool, int32_t, series + 1);
    const char **groups = example ? ZI_NEW(pool, const char *, series) : NULL;
    for (int64_t s = 0; groups && s < series; s++)
        groups[s] = zi_pool_string(pool, factor->groups.labels[s]);
    ZI_TRY(ZI_POOL_STATUS(pool, error));
    double span = levels->count > 1 ? levels->numbers[levels->count - 1] - levels->numbers[0] : 0;
    double share = fmax(least_share_of_gap / (double)levels->count, least_share_of_span);
    *times = (zi_times){.at = at,
                        .tolerance = isfinite(span) ? share * span : 0,
                        .date_unit = factor->options ? *(const double *)factor->options : 0,
                        .series_count = (int32_t)series,
                        .first = first,
                        .groups = groups};
    list_times(times, factor, sites.count, example, at, first);
    if (!are_usable(times))
        ZI_TRY(ZI_FAIL(error, ZIC_ERROR_DATA, "%s has a time that is infinite or out of scale",
                       term->label));
    if (times->count < least || times->count > MOST_TIMES)
        ZI_TRY(ZI_FAIL(error, ZIC_ERROR_DATA, "%s needs from %d to %d distinct times, but has %d",
                       term->label, least, MOST_TIMES, times->count));
out:
    zi_pool_free(&scratch);
    return status;
}

json_t *zi_times_save(const zi_term *term)
{
    const zi_times *times = term->data;
    json_t *saved = json_pack("{s:i, s:o, s:f, s:f}", "count", times->count, "times",
                              zi_json_numbers(times->at, times->count), "tolerance",
                              times->tolerance, "date_unit", times->date_unit);
    if (times->groups) {
        zi_json_set(&saved, "group_count", json_integer(times->series_count));
        zi_json_set(&saved, "groups", zi_json_strings(times->groups, times->series_count));
        zi_json_set(&saved, "first", zi_json_indices(times->first, times->series_count + 1));
    }
    return zi_field_save(term, saved);
}

static void load_series(zi_times *times, zi_json_reader *reader, const json_t *saved)
{
    if (json_object_get(saved, "groups") == NULL) {
        times->series_count = 1;
        times->first = zi_pool_copy(reader->pool, (int32_t[]){0, times->count}, 2, sizeof(int32_t));
        return;
    }
    int64_t count, series = zi_json_read_integer(reader, saved, "group_count", 1, MOST_TIMES);
    times->series_count = (int32_t)series;
    times->groups = zi_json_read_strings(reader, saved, "groups", series);
    const int32_t *first = times->first =
        zi_json_read_indices(reader, saved, "first", times->count + 1, &count);
    bool sound = first && count == series + 1 && first[0] == 0 && first[series] == times->count;
    for (int64_t s = 0; sound && s < series; s++)
        sound = first[s] <= first[s + 1];
    zi_json_expect(reader, sound, "first");
}

zic_status zi_times_load(zi_times *times, int32_t *part, zi_pool *pool, const json_t *saved,
                         int32_t least, zic_error **error)
{
    ZI_CHECK(zi_field_load_part(saved, part, error));
    zi_json_reader reader = {pool, error};
    /* Format 1 has neither a tolerance nor a unit, which are then 0. */
    *times = (zi_times){(int32_t)zi_json_read_integer(&reader, saved, "count", least, MOST_TIMES),
                        .tolerance = json_number_value(json_object_get(saved, "tolerance")),
                        .date_unit = json_number_value(json_object_get(saved, "date_unit"))};
    times->at = zi_json_read_numbers(&reader, saved, "times", times->count);
    load_series(times, &reader, saved);
    ZI_CHECK(reader.status);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    zi_json_expect(&reader, are_usable(times), "times");
    return reader.status;
}

void zi_times_describe(const zi_term *term, int32_t effect, zi_pool *pool, const char **level,
                       const char **name, int32_t *part)
{
    const zi_times *times = term->data;
    *name = effect < times->count ? "field" : "trend";
    *part = zi_field_part(term);
    *level = effect >= times->count ? ""
             : times->date_unit > 0 ? zi_date_label(pool, times->at[effect] * times->date_unit)
                                    : zi_pool_format(pool, "%.15g", times->at[effect]);
    if (times->groups && !pool->failed) {
        int32_t next = zi_first_at_least(times->first, 0, times->series_count, effect + 1);
        *level = zi_pool_format(pool, "%s:%s", *level, times->groups[next - 1]);
    }
}

zi_levels zi_times_levels_at(const zi_term *term, double time, int64_t rows, zi_pool *pool)
{
    const zi_times *fitted = term->data;
    if (isnan(time))
        time = fitted->at[fitted->count - 1];
    return (zi_levels){"time", 1, NULL, zi_pool_copy(pool, &time, 1, sizeof time),
                       ZI_NEW(pool, int32_t, rows)};
}

zi_pattern zi_times_band(zi_pool *pool, const zi_times *times, int32_t reach)
{
    int32_t *start = ZI_NEW(pool, int32_t, times->count + 1);
    int32_t *row = ZI_NEW(pool, int32_t, (int64_t)times->count * (reach + 1));
    for (int32_t s = 0; s < times->series_count && !pool->failed; s++)
        for (int32_t j = times->first[s]; j < times->first[s + 1]; j++) {
            start[j + 1] = start[j];
            for (int32_t i = j; i <= j + reach && i < times->first[s + 1]; i++)
                row[start[j + 1]++] = i;
        }
    return (zi_pattern){times->count, start, row};
}

double zi_times_median_gap(const zi_times *times, zi_pool *pool)
{
    double *gaps = ZI_NEW(pool, double, times->count);
    size_t count = 0;
    for (int32_t s = 0; gaps && s < times->series_count; s++)
        for (int32_t k = times->first[s] + 1; k < times->first[s + 1]; k++)
            gaps[count++] = times->at[k] - times->at[k - 1];
    return count > 0 ? gsl_stats_median(gaps, 1, count) : 0;
}

int32_t zi_times_interval(const zi_times *times, int32_t series, double t)
{
    int32_t low = times->first[series], high = times->first[series + 1] - 1;
    while (high - low > 1) {
        int32_t middle = low + (high - low) / 2;
        *(times->at[middle] <= t ? &low : &high) = middle;
    }
    return low;
}

/* At fitted times one end of each interval has no weight, and a column for it would widen H. */
static void drop_idle_ends(zi_sites *sites)
{
    for (int64_t k = 0; k < sites->count; k++)
        if (sites->weight[k * sites->width] != 0 && sites->weight[k * sites->width + 1] != 0)
            return;
    int64_t kept = 0;
    for (int64_t k = 0; k < sites->count; k++) {
        int64_t first = k * sites->width, idle = sites->weight[first] == 0 ? first : first + 1;
        for (int64_t j = first; j < first + sites->width; j++)
            if (j != idle) {
                sites->index[kept] = sites->index[j];
                sites->weight[kept++] = sites->weight[j];
            }
    }
    sites->width--;
}

/* Fills a site, and returns its variance at a standard deviation of 1. */
static double place_site(const zi_term *term, const double *hyper, int32_t series, double t,
                         zi_time_bridge bridge, int32_t *index, double *weight)
{
    const zi_times *times = term->data;
    if (series < 0 || times->first[series] == times->first[series + 1])
        return 1;
    index[0] = zi_times_interval(times, series, t);
    index[1] = (int32_t)zi_min(index[0] + 1, times->first[series + 1] - 1);
    double early = times->at[index[0]], late = times->at[index[1]];
    double nearest = t - early <= late - t ? early : late;
    return bridge(term, hyper, fabs(t - nearest) <= times->tolerance ? nearest : t, index, weight);
}

/* A site that the fitted times do not determine. */
typedef struct {
    int64_t stretch; /* the same for sites between the same fitted times, or beyond the same end */
    double distance; /* from the fitted time where that stretch begins */
    double weight;   /* of that time's effect; NaN in a series that was not fitted */
    int32_t site;
} unseen_time;

static unseen_time locate(const zi_times *times, const zi_sites *sites, int32_t site, double t,
                          int64_t new_series)
{
    if (new_series >= 0)
        return (unseen_time){-1 - new_series, t, NAN, site};
    const int32_t *ends = sites->index + site * sites->width;
    int side = t < times->at[ends[0]] ? 0 : t > times->at[ends[1]] ? 2 : 1;
    return (unseen_time){3 * (int64_t)ends[0] + side, fabs(t - times->at[ends[side / 2]]),
                         sites->weight[site * sites->width + side / 2], site};
}

static int compare_unseen(const void *first, const void *second)
{
    const unseen_time *a = first, *b = second;
    if (a->stretch != b->stretch)
        return a->stretch < b->stretch ? -1 : 1;
    return (a->distance > b->distance) - (a->distance < b->distance);
}

/* In a Markov series a fitted effect reaches each site of a stretch through the one before, so the
 * ratio of their weights is what an error carries forward. For rw2 that leaves a long forecast's
 * total 6% short in its standard error. */
static void chain_sites(const zi_term *term, const double *hyper, zi_time_bridge bridge,
                        unseen_time *unseen, int64_t count, zi_sites *sites)
{
    const zi_times *times = term->data;
    for (int32_t k = 0; k < sites->count; k++) {
        sites->previous[k] = -1;
        sites->origin[k] = k;
    }
    qsort(unseen, (size_t)count, sizeof *unseen, compare_unseen);
    for (const unseen_time *now = unseen + 1; now < unseen + count; now++) {
        const unseen_time *before = now - 1;
        if (now->stretch != before->stretch)
            continue;
        double carry = before->weight != 0 ? now->weight / before->weight : 0;
        if (isnan(carry)) {
            int32_t last = times->count - 1, ends[3] = {last, last};
            double weights[3] = {0};
            ends[0] -= last > 0;
            bridge(term, hyper, times->at[last] + now->distance - before->distance, ends, weights);
            carry = weights[1];
        }
        double most = sqrt(sites->variance[now->site] / sites->variance[before->site]);
        sites->carry[now->site] = fmax(fmin(carry, most), -most);
        sites->previous[now->site] = before->site;
        sites->origin[now->site] = sites->origin[before->site];
    }
}

zic_status zi_times_map(const zi_term *term, const zi_latent_statement *statement,
                        const zic_design *design, const double *hyper, bool all_new, int64_t width,
                        zi_time_bridge bridge, zi_pool *pool, zi_map *map, zic_error **error)
{
    const zi_times *times = term->data;
    const zi_latent_factor *factor = statement->factors;
    zi_sites sites;
    int64_t *example;
    ZI_REQUIRE(!times->groups == !factor->groups.codes,
               "the design lacks the fit's latent term `%s`", term->label);
    int32_t *series = ZI_NEW(pool, int32_t, factor->groups.count);
    ZI_CHECK(find_sites(factor, design, width, pool, &sites, &example, error));
    int64_t unseen_count = 0;
    unseen_time *unseen = ZI_NEW_RAW(pool, unseen_time, hyper ? sites.count : 0);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    if (example)
        ZI_CHECK(
            zi_levels_match(&(zi_levels){factor->groups.name, times->series_count, times->groups},
                            &factor->groups, series, error));
    for (int64_t k = 0; k < sites.count; k++) {
        double t = time_of_site(factor, example, k);
        if (!(fabs(t) < largest_time))
            return ZI_FAIL(error, ZIC_ERROR_DATA, "%s has an infinite or huge time", term->label);
        int32_t group = example ? factor->groups.codes[example[k]] : -1;
        int32_t own = example ? series[group] : 0;
        double variance = place_site(term, hyper, own, t, bridge, sites.index + k * width,
                                     sites.weight + k * width);
        sites.variance[k] = hyper ? exp(2 * hyper[0]) * variance : 0;
        bool is_new = own < 0 || times->first[own] == times->first[own + 1];
        if (sites.variance[k] > 0 && !all_new)
            unseen[unseen_count++] = locate(times, &sites, (int32_t)k, t, is_new ? group : -1);
    }
    if (unseen_count > 1) {
        sites.previous = ZI_NEW_RAW(pool, int32_t, sites.count);
        sites.origin = ZI_NEW_RAW(pool, int32_t, sites.count);
        sites.carry = ZI_NEW(pool, double, sites.count);
        ZI_CHECK(ZI_POOL_STATUS(pool, error));
        chain_sites(term, hyper, bridge, unseen, unseen_count, &sites);
    }
    drop_idle_ends(&sites);
    return zi_sites_map(&sites, term, design->rows, hyper, all_new, pool, map, error);
}
