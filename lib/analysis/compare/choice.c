/* Which model a comparison recommends.
 *
 * The least criterion is a poor guide to whether there is a zero part: without one its coefficients
 * have no meaning, so they gain more likelihood by chance than the criterion charges for them. A
 * zero part must therefore pass a test. The criterion settles everything else. */
#include "analysis/compare/comparison.h"
#include "analysis/tests/tests.h"
#include "result/fit.h"

#include <math.h>
#include <zicount/posterior.h>
#include <zicount/survey.h>

/* The level of the test of the best plain model against its own inflation. */
static const double inflation_level = 0.05;

/* The level for each other model with a zero part. These catch what that test cannot, such as too
 * few zeros, and are strict because there are several. */
static const double further_level = 0.01;

/* The same for posteriors, in standard errors of the difference of two criteria. */
static const double posterior_errors = 2;

/* Inflation and a hurdle mostly fit alike, and then trade places by chance. A model this far behind
 * in AIC has under a seventh of the other's Akaike weight. */
static const double clear_lead = 4;

#define ZEROS(mechanism) (1U << (mechanism))
static const unsigned plain = ZEROS(ZIC_ZEROS_NONE) | ZEROS(ZIC_ZEROS_TRUNCATED);
static const unsigned two_part = ZEROS(ZIC_ZEROS_INFLATED) | ZEROS(ZIC_ZEROS_HURDLE);

static bool is_among(const zic_comparison *self, int64_t m, unsigned mechanisms)
{
    return zi_comparison_trusts(self, m) &&
           (ZEROS(self->models[m].fit->spec.law.zeros) & mechanisms);
}

/* The first in rank of those with one of the zero mechanisms, or -1. */
static int64_t best_of(const zic_comparison *self, unsigned mechanisms)
{
    int64_t best = -1;
    for (int64_t m = 0; m < self->count; m++)
        if (is_among(self, m, mechanisms) &&
            (best < 0 || self->models[m].rank < self->models[best].rank))
            best = m;
    return best;
}

static double statistic(const zic_comparison *self, int64_t m, int32_t which)
{
    return self->models[m].fit->statistics[which];
}

static double lead(const zic_comparison *self, int64_t m, int64_t over)
{
    return statistic(self, over, self->criterion) - statistic(self, m, self->criterion);
}

static const zi_pair *pair_of(const zic_comparison *self, int64_t first, int64_t second)
{
    return &self->pairs[first * self->count + second];
}

/* The smallest inflated model that contains `base` and has been tested against it, or -1. */
static int64_t find_inflation(const zic_comparison *self, int64_t base)
{
    int64_t found = -1;
    for (int64_t m = 0; m < self->count; m++) {
        const zi_pair *pair = pair_of(self, base, m);
        if (is_among(self, m, ZEROS(ZIC_ZEROS_INFLATED)) &&
            pair->nesting == ZIC_NESTING_FIRST_IN_SECOND && !isnan(pair->values[ZIC_PAIR_P]) &&
            (found < 0 ||
             pair->values[ZIC_PAIR_DF] < pair_of(self, base, found)->values[ZIC_PAIR_DF]))
            found = m;
    }
    return found;
}

static double inflation_p(const zic_comparison *self, int64_t base)
{
    int64_t inflated = find_inflation(self, base);
    return inflated < 0 ? NAN : pair_of(self, base, inflated)->values[ZIC_PAIR_P];
}

/* A dispersion that the criterion narrowly left out can pass for inflation. So a model that adds
 * only a dispersion to `base` is tested in its place, if its p-value is the larger. */
static int64_t find_tested(const zic_comparison *self, int64_t base)
{
    int64_t tested = base;
    for (int64_t m = 0; m < self->count; m++) {
        const zi_pair *pair = pair_of(self, base, m);
        if (m != base && is_among(self, m, plain) && pair->nesting == ZIC_NESTING_FIRST_IN_SECOND &&
            pair->values[ZIC_PAIR_DF] == 1 &&
            self->models[m].fit->spec.law.family != self->models[base].fit->spec.law.family &&
            inflation_p(self, m) > inflation_p(self, tested))
            tested = m;
    }
    return tested;
}

/* Whether model m is further ahead of `base` than its added parameters could put it by chance. */
static bool is_clearly_ahead(const zic_comparison *self, int64_t m, int64_t base)
{
    if (self->posterior)
        return lead(self, m, base) >
               posterior_errors * pair_of(self, base, m)->values[zi_pair_difference(self) + 1];
    double added = statistic(self, m, ZIC_STATISTIC_DF) - statistic(self, base, ZIC_STATISTIC_DF);
    double ratio = lead(self, m, base) + 2 * added;
    if (zi_fit_is_sampled(self->models[m].fit))
        ratio = 2 *
                (statistic(self, m, ZIC_STATISTIC_LOGLIK) -
                 statistic(self, base, ZIC_STATISTIC_LOGLIK)) /
                statistic(self, m, ZIC_STATISTIC_DESIGN_EFFECT);
    return lead(self, m, base) > 0 && ratio > 0 &&
           zi_reference_p(ZIC_REFERENCE_CHI_SQUARE, ratio, fmax(added, 1)) <= further_level;
}

static const char *name(const zic_comparison *self, int64_t m)
{
    return self->models[m].name;
}

static void add_test(const zic_comparison *self, int64_t base, int64_t inflated, zi_text *why)
{
    const zi_pair *pair = pair_of(self, base, inflated);
    double p = pair->values[ZIC_PAIR_P];
    bool bound = pair->reference == ZIC_REFERENCE_BEYOND_BOOTSTRAP;
    zi_text_add(why, " (%s against %s: p %s %.2g)", name(self, base), name(self, inflated),
                bound ? "<" : "=", p);
}

static int64_t choose_for_excess(const zic_comparison *self, const char *criterion, zi_text *why)
{
    int64_t best = best_of(self, two_part), inflated = best_of(self, ZEROS(ZIC_ZEROS_INFLATED));
    if (best == inflated || lead(self, best, inflated) >= clear_lead) {
        zi_text_add(why, ", and of the models with a zero part it has the least %s.", criterion);
        return best;
    }
    zi_text_add(why,
                ", and of the inflated models it has the least %s. The hurdle %s fits about as "
                "well, so let the subject decide between them.",
                criterion, name(self, best));
    return inflated;
}

static int64_t choose(const zic_comparison *self, zi_text *why)
{
    const char *criterion = zi_comparison_criterion_name(self);
    int64_t base = best_of(self, plain), rival = best_of(self, two_part);
    if (base < 0 && rival < 0) {
        zi_text_add(why, "No fit converged.");
        return -1;
    }
    if (base < 0 || rival < 0) {
        zi_text_add(why, "It has the least %s.", criterion);
        return zi_max(base, rival);
    }
    int64_t tested = find_tested(self, base), inflated = find_inflation(self, tested);
    if (inflation_p(self, tested) <= inflation_level) {
        zi_text_add(why, "There are excess zeros");
        add_test(self, tested, inflated, why);
        return choose_for_excess(self, criterion, why);
    }
    for (int64_t m = 0; m < self->count; m++)
        if (m != inflated && is_among(self, m, two_part) && is_clearly_ahead(self, m, base)) {
            zi_text_add(why,
                        "It has the least %s, and a zero part improves on %s by more than chance.",
                        criterion, name(self, base));
            return rival;
        }
    zi_text_add(why, "The counts show no need for a zero part");
    if (inflated >= 0)
        add_test(self, tested, inflated, why);
    zi_text_add(why, ", and of the models without one it has the least %s.", criterion);
    if (lead(self, rival, base) > 0)
        zi_text_add(why, " The lead of %s is within chance.", name(self, rival));
    return base;
}

void zi_comparison_choose(zic_comparison *comparison)
{
    zi_text why = {0};
    comparison->chosen = choose(comparison, &why);
    comparison->pool.failed |= why.failed;
    comparison->reason = why.failed ? NULL : zi_pool_string(&comparison->pool, why.data);
    zi_text_free(&why);
}

int64_t zic_comparison_chosen(const zic_comparison *comparison)
{
    return comparison ? comparison->chosen : -1;
}

const char *zic_comparison_reason(const zic_comparison *comparison)
{
    return comparison ? comparison->reason : NULL;
}
