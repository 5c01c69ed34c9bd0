/* One date. strptime is no help, as it takes 30 February, and reads 18-02-20 as the year 18. */
#include "data/date.h"

#include "data/number.h"

#include <math.h>
#include <time.h>

enum {
    FIRST_SHORT_YEAR = 1969, /* of the century that two digits stand for, as in POSIX */
    /* Eight digits outside these years are more likely an amount or an identifier. */
    FIRST_YEAR_OF_DIGITS = 1900,
    LAST_YEAR_OF_DIGITS = 2099
};

typedef struct {
    int value;
    int digits; /* 0 for the name of a month */
} field;

static bool is_letter(char c)
{
    return (unsigned char)((c | 0x20) - 'a') < 26;
}

/* Moves past one of `count` words, or a start of it with `least` letters or more, in either case.
 * Returns its number from 1, or 0. */
static int read_word(const char **at, const char *const *words, int count, size_t least)
{
    size_t length = 0;
    while (is_letter((*at)[length]))
        length++;
    for (int k = 0; length >= least && k < count; k++) {
        size_t same = 0;
        while (same < length && ((*at)[same] | 0x20) == words[k][same])
            same++;
        if (same == length) {
            *at += length;
            return k + 1;
        }
    }
    return 0;
}

static field read_digits(const char **at, int most)
{
    field found = {0};
    for (; found.digits < most && zi_is_digit(**at); found.digits++)
        found.value = 10 * found.value + *(*at)++ - '0';
    return found;
}

static bool read_field(const char **at, field *found)
{
    static const char *const months[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    *found = read_digits(at, 4);
    if (found->digits == 0)
        return (found->value = read_word(at, months, ZI_LENGTH(months), 3)) > 0;
    read_word(at, (const char *[]){"st", "nd", "rd", "th"}, 4, 2);
    return found->digits != 3 && !zi_is_digit(**at);
}

/* Seconds east of UTC, from Z, UTC, +01, +0100 or +01:00; NaN for any other ending. */
static double read_zone(const char *at)
{
    read_word(&at, (const char *[]){"z"}, 1, 1);
    read_word(&at, (const char *[]){"utc", "gmt"}, 2, 3);
    if (*at != '+' && *at != '-')
        return *at ? NAN : 0;
    double sign = *at++ == '-' ? -1 : 1;
    field hours = read_digits(&at, 2);
    at += *at == ':';
    field minutes = read_digits(&at, 2);
    return hours.digits && !*at ? sign * 60 * (60 * hours.value + minutes.value) : NAN;
}

/* Seconds from midnight in UTC, from what follows a date; NaN if that is no time of day. */
static double read_time(const char *at)
{
    if (*at == 0)
        return 0;
    at += strspn(at, "T:, ");
    field hours = read_digits(&at, 2), seconds = {0};
    if (hours.digits == 0 || *at++ != ':')
        return NAN;
    field minutes = read_digits(&at, 2);
    if (*at == ':' && (at++, seconds = read_digits(&at, 2)).digits != 2)
        return NAN;
    double fraction = 0, place = 1;
    for (at += *at == '.'; zi_is_digit(*at); at++)
        fraction += (*at - '0') * (place /= 10);
    at += strspn(at, " ");
    int half = read_word(&at, (const char *[]){"am", "pm"}, 2, 2);
    if (minutes.digits != 2 || hours.value > (half ? 12 : 24) || minutes.value > 59 ||
        seconds.value > 60)
        return NAN;
    int hour = half ? hours.value % 12 + 12 * (half - 1) : hours.value;
    return 60 * (60 * hour + minutes.value) + seconds.value + fraction -
           read_zone(at + strspn(at, " "));
}

/* The start of a day of the Gregorian calendar, or NaN if there is no such day. */
static double midnight(field year, field month, field day)
{
    if ((year.digits != 2 && year.digits != 4) || month.digits > 2 || day.digits == 0 ||
        day.digits > 2)
        return NAN;
    if (year.digits == 2)
        year.value = FIRST_SHORT_YEAR + (year.value + 100 - FIRST_SHORT_YEAR % 100) % 100;
    struct tm date = {
        .tm_year = year.value - 1900, .tm_mon = month.value - 1, .tm_mday = day.value};
    double seconds = (double)timegm(&date);
    return date.tm_mon == month.value - 1 && date.tm_mday == day.value ? seconds : NAN;
}

/* Whether three numbers are set apart as a date's are, and not as a version's or a plot's. */
static bool is_numeric_date(const field f[3], const char marks[2])
{
    bool padded = f[0].digits == 2 && f[1].digits == 2;
    return marks[0] == marks[1] && marks[0] && strchr("-/.", marks[0]) &&
           (f[0].digits == 4 || f[2].digits == 4 ||
            (f[2].digits == 2 && (padded || marks[0] == '/')));
}

bool zi_date_parse(const char *string, double seconds[ZI_DATE_ORDERS])
{
    static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                           "friday", "saturday", "sunday"};
    const char *at = string;
    if (read_word(&at, weekdays, ZI_LENGTH(weekdays), 3))
        at += strspn(at, "., ");
    field f[3];
    char marks[2];
    for (int k = 0; k < 3; k++) {
        if (!read_field(&at, &f[k]))
            return false;
        if (k < 2) {
            marks[k] = *at;
            at += strspn(at, "-/., ");
        }
    }
    double time = read_time(at);
    int named = !f[0].digits + !f[1].digits;
    if (isnan(time) || f[2].digits == 0 || (named ? named > 1 : !is_numeric_date(f, marks)))
        return false;
    double day_first = midnight(f[2], f[1], f[0]), month_first = midnight(f[2], f[0], f[1]);
    double year_first = midnight(f[0], f[1], f[2]);
    if (named || f[0].digits == 4) {
        double only = f[0].digits == 4 ? year_first : f[0].digits ? day_first : month_first;
        zi_fill(seconds, only + time, ZI_DATE_ORDERS);
        return true;
    }
    seconds[ZIC_DATES_DETECT] = NAN;
    seconds[ZIC_DATES_DAY_FIRST] = day_first + time;
    seconds[ZIC_DATES_MONTH_FIRST] = month_first + time;
    seconds[ZIC_DATES_YEAR_FIRST] = year_first + time;
    return true;
}

double zi_date_of_digits(double digits)
{
    if (!(digits > FIRST_YEAR_OF_DIGITS * 1e4 && digits < (LAST_YEAR_OF_DIGITS + 1) * 1e4) ||
        digits != rint(digits))
        return NAN;
    int whole = (int)digits;
    return midnight((field){whole / 10000, 4}, (field){whole / 100 % 100, 2},
                    (field){whole % 100, 2});
}

const char *zi_date_label(zi_pool *pool, double seconds)
{
    /* A double holds a time of this century to a quarter of a microsecond. */
    double microseconds = rint(1e6 * (seconds - floor(seconds)));
    double whole = floor(seconds) + (microseconds == 1e6);
    struct tm t;
    if (!(fabs(whole) < 0x1p53) || gmtime_r(&(time_t){(time_t)whole}, &t) == NULL)
        return zi_number_label(pool, seconds);
    char *label = zi_pool_format(pool, "%04lld-%02d-%02d %02d:%02d:%02d.%06d", t.tm_year + 1900LL,
                                 t.tm_mon + 1, t.tm_mday, t.tm_hour, t.tm_min, t.tm_sec,
                                 (int)microseconds % 1000000);
    if (label && (int)microseconds % 1000000 == 0)
        *strchr(label, t.tm_hour || t.tm_min || t.tm_sec ? '.' : ' ') = 0;
    return label;
}
