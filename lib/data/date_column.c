/* Decides whether a column spells dates, and in which order of day, month and year. */
#include "data/date.h"
#include "data/number.h"

#include <math.h>

/* One number of eight digits in 27 is a date by chance, so this many in a row are not. */
enum {
    CONVINCING_DATES = 5
};

/* What one order makes of a column's labels. */
typedef struct {
    double *seconds; /* of each label */
    int64_t failures;
    double earliest, latest;
} reading;

static void set_times(zi_column *column, double *seconds, int64_t rows)
{
    bool whole_days = true;
    for (int64_t i = 0; i < rows; i++)
        whole_days &= !(fabs(fmod(seconds[i], ZI_DATE_UNIT)) > 0);
    for (int64_t i = 0; whole_days && i < rows; i++)
        seconds[i] /= ZI_DATE_UNIT;
    *column =
        (zi_column){column->name, seconds, .levels = {column->name}, .irregular = column->irregular,
                    .time_unit = whole_days ? ZI_DATE_UNIT : ZI_TIMESTAMP_UNIT};
}

static void read_digits(zi_pool *pool, int64_t rows, bool expected, zi_column *column)
{
    double distinct[CONVINCING_DATES];
    int count = 0;
    for (int64_t i = 0; i < rows; i++) {
        double x = column->numbers[i];
        bool seen = isnan(x);
        for (int k = 0; k < count; k++)
            seen |= distinct[k] == x;
        if (!seen && isnan(zi_date_of_digits(x)))
            return;
        if (!seen && count < CONVINCING_DATES)
            distinct[count++] = x;
    }
    double *seconds = expected || count == CONVINCING_DATES ? ZI_NEW_RAW(pool, double, rows) : NULL;
    for (int64_t i = 0; seconds && i < rows; i++)
        seconds[i] = zi_date_of_digits(column->numbers[i]);
    if (seconds)
        set_times(column, seconds, rows);
}

/* Fills the readings, and returns whether at least half the labels have the form of a date. */
static bool read_labels(const zi_levels *levels, reading readings[ZI_DATE_ORDERS])
{
    for (int64_t k = 0, others = 0; k < levels->count; k++) {
        double seconds[ZI_DATE_ORDERS];
        if (!zi_date_parse(levels->labels[k], seconds)) {
            zi_fill(seconds, NAN, ZI_DATE_ORDERS);
            if (2 * ++others > levels->count)
                return false;
        }
        for (int order = 0; order < ZI_DATE_ORDERS; order++) {
            reading *own = &readings[order];
            own->seconds[k] = seconds[order];
            own->failures += isnan(seconds[order]) != 0;
            own->earliest = fmin(own->earliest, seconds[order]);
            own->latest = fmax(own->latest, seconds[order]);
        }
    }
    return levels->count > 0;
}

/* The order that reads the most labels, and in `rival` another that is as credible, or else the
 * same. Dates with points have the day first. Few write a short year first, so that order is a
 * rival only where it brings the dates closer together. */
static const reading *choose_order(const reading readings[ZI_DATE_ORDERS], const char *example,
                                   const reading **rival)
{
    const reading *day = &readings[ZIC_DATES_DAY_FIRST], *month = &readings[ZIC_DATES_MONTH_FIRST];
    const reading *year = &readings[ZIC_DATES_YEAR_FIRST];
    const reading *best = *rival = month->failures < day->failures ? month : day;
    if (month->failures == day->failures && example[strspn(example, "0123456789")] != '.')
        *rival = month;
    else if (year->failures == best->failures &&
             year->latest - year->earliest < best->latest - best->earliest)
        *rival = year;
    return year->failures < best->failures ? *rival = year : best;
}

static const char *find_flaw(zi_pool *pool, const zi_column *column, int64_t rows,
                             const reading *chosen, const reading *rival)
{
    const zi_levels *levels = &column->levels;
    for (int64_t i = 0; i < rows; i++) {
        int32_t k = levels->codes[i];
        if (k >= 0 && isnan(chosen->seconds[k]))
            return zi_pool_format(pool,
                                  "row %lld: `%s` is \"%s\", which is not a date like the others; "
                                  "correct it, or give the option `missing` or the option `text`",
                                  (long long)i + 1, column->name, levels->labels[k]);
        if (k >= 0 && chosen->failures == 0 && chosen->seconds[k] != rival->seconds[k])
            return zi_pool_format(pool,
                                  "row %lld: `%s` is \"%s\", which may be %s or %s; write dates as "
                                  "YYYY-MM-DD, or give the option `date-order`",
                                  (long long)i + 1, column->name, levels->labels[k],
                                  zi_date_label(pool, chosen->seconds[k]),
                                  zi_date_label(pool, rival->seconds[k]));
    }
    return NULL;
}

static void read_text(zi_pool *pool, zi_pool *scratch, const zic_table *table, zi_column *column)
{
    const zi_levels *levels = &column->levels;
    reading readings[ZI_DATE_ORDERS];
    for (int order = 0; order < ZI_DATE_ORDERS; order++)
        readings[order] =
            (reading){ZI_NEW_RAW(scratch, double, levels->count), 0, INFINITY, -INFINITY};
    if (scratch->failed || !read_labels(levels, readings))
        return;
    const reading *chosen = &readings[table->date_order], *rival = chosen;
    if (table->date_order == ZIC_DATES_DETECT)
        chosen = choose_order(readings, levels->labels[0], &rival);
    if (2 * chosen->failures > levels->count && table->date_order == ZIC_DATES_DETECT)
        return;
    column->stray = find_flaw(pool, column, table->rows, chosen, rival);
    double *seconds = column->stray ? NULL : ZI_NEW_RAW(pool, double, table->rows);
    if (pool->failed || seconds == NULL)
        return;
    for (int64_t i = 0; i < table->rows; i++)
        seconds[i] = levels->codes[i] < 0 ? NAN : chosen->seconds[levels->codes[i]];
    set_times(column, seconds, table->rows);
}

void zi_column_read_dates(zi_pool *pool, const zic_table *table, bool expected, zi_column *column)
{
    if (column->fault || column->time_unit || (column->stated_factor && !expected))
        return;
    zi_pool scratch = {0};
    if (column->numbers)
        read_digits(pool, table->rows, expected, column);
    else
        read_text(pool, &scratch, table, column);
    pool->failed |= scratch.failed;
    zi_pool_free(&scratch);
}
