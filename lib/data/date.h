/* Dates and timestamps, as people write them. */
#pragma once

#include "data/table.h"

/* A date is a number of days since 1970 began, and a timestamp one of seconds, in UTC. */
enum {
    ZI_TIMESTAMP_UNIT = 1,
    ZI_DATE_UNIT = 24 * 60 * 60
};

enum {
    ZI_DATE_ORDERS = ZIC_DATES_YEAR_FIRST + 1
};

/* Whether a string has the form of a date. If so, seconds[order] is its time under each ZIC_DATES
 * order, or NaN where the calendar has none. That of ZIC_DATES_DETECT is NaN unless the form fixes
 * the order, as in 2020-02-18 or 18 Feb 2020. */
bool zi_date_parse(const char *string, double seconds[ZI_DATE_ORDERS]);

/* The time of a number such as 20200218, or NaN. */
double zi_date_of_digits(double digits);

/* The form of ISO 8601, with no time of day at midnight. NULL if the pool has failed. */
const char *zi_date_label(zi_pool *pool, double seconds);

/* date_column.c: turns a column of a table into dates or timestamps if that is what it spells, or
 * sets `stray` if it nearly does. `expected` says that it should, so that less evidence will do.
 * Failure shows in the pool. */
void zi_column_read_dates(zi_pool *pool, const zic_table *table, bool expected, zi_column *column);
