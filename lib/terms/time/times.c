#include "terms/time/times.h"

#include "base/json.h"

#include <math.h>

enum {
    MOST_TIMES = 1 << 26
};

static zic_status read_times(zi_frame *frame, const zi_node *const *arguments,
                             zi_latent_factor *factor)
{
    const zi_value *value;
    ZI_CHECK(zi_frame_value(frame, arguments[0], ZI_ROLE_LATENT, false, &value));
    ZI_CHECK(zi_frame_value(frame, arguments[0], ZI_ROLE_LATENT, true, &value));
    if (value->levels.numbers == NULL)
        return ZI_FRAME_FAIL(frame, arguments[0], "times must be numbers");
    factor->levels = value->levels;
    return ZIC_OK;
}

const zi_term_syntax zi_time_syntax = {{"time"}, 1, .goes_second = true, .read = read_times};

static bool are_usable(zi_times times)
{
    for (int32_t k = 0; k < times.count; k++)
        if (!(fabs(times.at[k]) < 1e30) || (k > 0 && !(times.at[k] - times.at[k - 1] > 1e-30)))
            return false;
    return true;
}

zic_status zi_times_create(zi_term *term, zi_pool *pool, const zi_latent_statement *statement,
                           int32_t least, zi_time_builder build, zic_error **error)
{
    const zi_levels *levels = &statement->factors[0].levels;
    if (levels->count < least || levels->count > MOST_TIMES)
        return ZI_FAIL(error, ZIC_ERROR_DATA, "%s needs from %d to %d distinct times, but has %lld",
                       term->label, least, MOST_TIMES, (long long)levels->count);
    zi_times times = {(int32_t)levels->count,
                      zi_pool_copy(pool, levels->numbers, levels->count, sizeof(double))};
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    if (!are_usable(times))
        return ZI_FAIL(error, ZIC_ERROR_DATA, "%s has a time that is infinite or out of scale",
                       term->label);
    return build(term, pool, statement->effects[0].part, times, error);
}

zic_status zi_times_load(zi_term *term, zi_pool *pool, const json_t *saved, int32_t least,
                         zi_time_builder build, zic_error **error)
{
    int32_t part;
    ZI_CHECK(zi_field_load_part(saved, &part, error));
    zi_json_reader reader = {pool, error};
    zi_times times = {(int32_t)zi_json_read_integer(&reader, saved, "count", least, MOST_TIMES)};
    times.at = zi_json_read_numbers(&reader, saved, "times", times.count);
    if (!zi_json_expect(&reader, times.at && are_usable(times), "times"))
        return reader.status;
    return build(term, pool, part, times, error);
}

json_t *zi_times_save(const zi_term *term)
{
    const zi_times *times = term->data;
    return zi_field_save(term, json_pack("{s:i, s:o}", "count", times->count, "times",
                                         zi_json_numbers(times->at, times->count)));
}

void zi_times_describe(const zi_term *term, int32_t effect, zi_pool *pool, const char **level,
                       const char **name, int32_t *part)
{
    const zi_times *times = term->data;
    *level = effect < times->count ? zi_pool_format(pool, "%.15g", times->at[effect]) : "";
    *name = effect < times->count ? "field" : "trend";
    *part = zi_field_part(term);
}

zi_pattern zi_times_band(zi_pool *pool, int32_t count, int32_t reach)
{
    int32_t *start = ZI_NEW(pool, int32_t, count + 1);
    int32_t *row = ZI_NEW(pool, int32_t, (int64_t)count * (reach + 1));
    for (int32_t j = 0; j < count && !pool->failed; j++) {
        start[j + 1] = start[j];
        for (int32_t i = j; i <= j + reach && i < count; i++)
            row[start[j + 1]++] = i;
    }
    return (zi_pattern){count, start, row};
}

int32_t zi_times_interval(const zi_times *times, double t)
{
    int32_t low = 0, high = times->count - 1;
    while (high - low > 1) {
        int32_t middle = low + (high - low) / 2;
        *(times->at[middle] <= t ? &low : &high) = middle;
    }
    return low;
}

/* At fitted times one end of each interval has no weight, and a link to it would widen H. */
static void drop_idle_ends(zi_sites *sites)
{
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

zic_status zi_times_map(const zi_term *term, const zi_latent_statement *statement,
                        const zic_design *design, const double *hyper, bool all_new, int64_t width,
                        zi_time_bridge bridge, zi_pool *pool, zi_map *map, zic_error **error)
{
    const zi_levels *levels = &statement->factors[0].levels;
    zi_sites sites;
    ZI_CHECK(zi_sites_of_levels(&sites, pool, design, levels, width, error));
    bool all_fitted = true;
    for (int64_t k = 0; k < levels->count; k++) {
        if (!(fabs(levels->numbers[k]) < 1e30))
            return ZI_FAIL(error, ZIC_ERROR_DATA, "%s has an infinite or huge time", term->label);
        int32_t *index = sites.index + k * width;
        double *weight = sites.weight + k * width;
        index[0] = zi_times_interval(term->data, levels->numbers[k]);
        index[1] = index[0] + 1;
        double variance = bridge(term, hyper, levels->numbers[k], index, weight);
        sites.variance[k] = hyper ? exp(2 * hyper[0]) * variance : 0;
        all_fitted = all_fitted && (weight[0] == 0 || weight[1] == 0);
    }
    if (all_fitted)
        drop_idle_ends(&sites);
    return zi_sites_map(&sites, term, design->rows, hyper, all_new, pool, map, error);
}
