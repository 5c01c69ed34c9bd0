/* Averages of recorded values, and whether they lie in their bands up to simulation error. */
#include "harness.h"

#include <gsl/gsl_cdf.h>
#include <string.h>

enum {
    MOST_MEASURES = 32,
    NAME_SIZE = 96,
    BINS = 10
};

/* The chance that a measure on the edge of its band is called a miss. The suite has some hundreds
 * of measures, nearly all well inside their bands. */
static const double FALSE_ALARM = 0.001;

/* With s and n the sum and count of one replicate's values, these are sums over replicates. */
typedef struct {
    char name[NAME_SIZE];
    target band;
    double open_s, open_n; /* of the replicate that is running */
    double replicates, s, n, ss, sn, nn;
    double bins[BINS];
} tally;

static tally tallies[MOST_MEASURES];
static int tally_count;

static tally *tally_of(const char *name, target band)
{
    for (int k = 0; k < tally_count; k++)
        if (!strcmp(tallies[k].name, name))
            return &tallies[k];
    REQUIRE(tally_count < MOST_MEASURES && strlen(name) < NAME_SIZE,
            "too many or too long measures");
    tally *added = &tallies[tally_count++];
    *added = (tally){.band = band};
    snprintf(added->name, NAME_SIZE, "%s", name);
    return added;
}

void record(trial *t, const char *measure, target band, double value)
{
    tally *self = tally_of(measure, band);
    self->open_s += value;
    self->open_n++;
    REQUIRE(band.kind != MEASURE_RATE || value == 0 || value == 1, "a rate records 0 or 1");
    if (band.kind == MEASURE_UNIFORM) {
        REQUIRE(value >= 0 && value < 1, "a uniform value lies in [0, 1)");
        self->bins[(int)(value * BINS)]++;
    }
}

void record_interval(trial *t, const char *measure, double lower, double upper, double truth)
{
    record(t, measure, COVERAGE, lower <= truth && truth <= upper);
}

void record_test(trial *t, const char *measure, target band, double p)
{
    record(t, measure, band, p <= 0.05);
}

void measures_end_replicate(void)
{
    for (tally *self = tallies; self < tallies + tally_count; self++) {
        double s = self->open_s, n = self->open_n;
        self->replicates += n > 0;
        self->s += s;
        self->n += n;
        self->ss += s * s;
        self->sn += s * n;
        self->nn += n * n;
        self->open_s = self->open_n = 0;
    }
}

/* Of the ratio m = sum s / sum n, with replicates as independent clusters. */
static double simulation_error(const tally *self)
{
    double m = self->s / self->n, squares = self->ss - 2 * m * self->sn + m * m * self->nn;
    return sqrt(fmax(squares, 0) * self->replicates / fmax(self->replicates - 1, 1)) / self->n;
}

/* Clopper and Pearson's interval, at the number of independent trials that has the same error. */
static bool rate_fits(const tally *self)
{
    double rate = self->s / self->n, se = simulation_error(self), trials = self->replicates;
    if (rate > 0 && rate < 1)
        trials = fmax(trials, fmin(self->n, rate * (1 - rate) / (se * se)));
    double hits = rate * trials, misses = trials - hits;
    if (rate < self->band.low)
        return gsl_cdf_beta_Q(self->band.low, hits + 1, misses) > FALSE_ALARM;
    return rate <= self->band.high ||
           gsl_cdf_beta_P(self->band.high, hits, misses + 1) > FALSE_ALARM;
}

static bool mean_fits(const tally *self)
{
    double mean = self->s / self->n;
    double slack =
        simulation_error(self) * gsl_cdf_tdist_Qinv(FALSE_ALARM, fmax(self->replicates - 1, 1));
    return mean + slack >= self->band.low && mean - slack <= self->band.high;
}

static double uniformity_p(const tally *self)
{
    double expected = self->n / BINS, statistic = 0;
    for (int b = 0; b < BINS; b++)
        statistic += (self->bins[b] - expected) * (self->bins[b] - expected) / expected;
    return gsl_cdf_chisq_Q(statistic, BINS - 1);
}

static void print_target(target band)
{
    bool rate = band.kind == MEASURE_RATE, bounded = band.kind != MEASURE_MEAN;
    bool has_low = band.low != 0 && isfinite(band.low);
    bool has_high = bounded ? band.high < 1 : isfinite(band.high);
    double scale = rate ? 100 : 1;
    const char *unit = rate ? "%" : "";
    if (has_low && has_high)
        printf("%g to %g%s", scale * band.low, scale * band.high, unit);
    else if (has_low)
        printf("at least %g%s", scale * band.low, unit);
    else if (has_high)
        printf("at most %g%s", scale * band.high, unit);
}

/* Prints the result, and returns whether it fits its band. */
static bool print_result(const tally *self)
{
    double mean = self->s / self->n, se = simulation_error(self);
    if (self->band.kind == MEASURE_RATE) {
        printf("%.1f%% (%.1f)", 100 * mean, 100 * se);
        return rate_fits(self);
    }
    if (self->band.kind == MEASURE_MEAN) {
        printf("%.3f (%.3f)", mean, se);
        return mean_fits(self);
    }
    printf("p = %.3f", uniformity_p(self));
    return uniformity_p(self) > self->band.low;
}

int measures_report(const char *design, int replicates)
{
    REQUIRE(tally_count > 0, "the design recorded nothing");
    int misses = 0;
    for (const tally *self = tallies; self < tallies + tally_count; self++) {
        if (self == tallies)
            printf("| %s | %d | ", design, replicates);
        else
            printf("| | | ");
        for (const char *c = self->name; *c; c++)
            printf(*c == '|' ? "\\%c" : "%c", *c);
        printf(" | ");
        print_target(self->band);
        printf(" | ");
        bool fits = print_result(self);
        printf("%s |\n", fits ? "" : " **missed**");
        misses += !fits;
    }
    tally_count = 0;
    return misses;
}
