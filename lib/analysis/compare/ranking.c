/* Names and ranks the models of a comparison, and reads its results. */
#include "analysis/compare/comparison.h"
#include "result/fit.h"

#include <math.h>

static const char *short_name(zi_pool *pool, const zi_response_distribution *law)
{
    static const char *const prefixes[] = {[ZIC_ZEROS_NONE] = "",
                                           [ZIC_ZEROS_INFLATED] = "ZI",
                                           [ZIC_ZEROS_HURDLE] = "ZA",
                                           [ZIC_ZEROS_TRUNCATED] = "ZT"};
    const char *prefix = prefixes[law->zeros];
    const zi_family *family = zi_family_find(law->family, ZI_ISA_BASELINE);
    /* An abbreviation of one letter does not stand alone. */
    if (family->abbreviation)
        return zi_pool_format(pool, "%s%s", prefix,
                              *prefix || family->abbreviation[1] ? family->abbreviation
                                                                 : family->title);
    return zi_pool_format(pool, "%s%s%s", prefix, *prefix ? "-" : "", family->name);
}

static void name_models(zic_comparison *self)
{
    for (int64_t m = 0; m < self->count; m++) {
        const zi_response_distribution *law = &self->models[m].fit->spec.law;
        int earlier = 0, all = 0;
        for (int64_t other = 0; other < self->count; other++) {
            const zi_response_distribution *rival = &self->models[other].fit->spec.law;
            bool alike = rival->family == law->family && rival->zeros == law->zeros;
            earlier += alike && other < m;
            all += alike;
        }
        const char *name = short_name(&self->pool, law);
        self->models[m].name =
            name && all > 1 ? zi_pool_format(&self->pool, "%s.%d", name, earlier + 1) : name;
    }
}

static int32_t choose_criterion(const zic_comparison *self)
{
    int32_t criterion = self->posterior ? ZIC_STATISTIC_LOOIC : ZIC_STATISTIC_AIC;
    for (int64_t m = 0; self->posterior && m < self->count; m++)
        if (isnan(self->models[m].fit->statistics[ZIC_STATISTIC_LOOIC]))
            criterion = ZIC_STATISTIC_WAIC;
    return criterion;
}

bool zi_comparison_trusts(const zic_comparison *comparison, int64_t model)
{
    const zic_fit *fit = comparison->models[model].fit;
    return fit->outcome != ZIC_OUTCOME_NOT_CONVERGED &&
           isfinite(fit->statistics[comparison->criterion]);
}

static double score(const zic_comparison *self, int64_t m)
{
    return fmin(self->models[m].fit->statistics[self->criterion], INFINITY);
}

/* Scores are compared to six decimals, so that equivalent models keep the order they came in. */
static bool precedes(const zic_comparison *self, int64_t a, int64_t b)
{
    if (zi_comparison_trusts(self, a) != zi_comparison_trusts(self, b))
        return zi_comparison_trusts(self, a);
    double x = rint(1e6 * score(self, a)), y = rint(1e6 * score(self, b));
    return x != y ? x < y : a < b;
}

void zi_comparison_rank(zic_comparison *comparison)
{
    name_models(comparison);
    comparison->criterion = choose_criterion(comparison);
    for (int64_t m = 0; m < comparison->count; m++) {
        zi_compared *model = &comparison->models[m];
        double odds = 0;
        model->rank = 1;
        for (int64_t other = 0; other < comparison->count; other++) {
            model->rank += precedes(comparison, other, m);
            if (zi_comparison_trusts(comparison, other))
                odds += exp((score(comparison, m) - score(comparison, other)) / 2);
        }
        model->weight = zi_comparison_trusts(comparison, m) ? 1 / odds : NAN;
    }
}

static bool has_model(const zic_comparison *comparison, int64_t model)
{
    return comparison && model >= 0 && model < comparison->count;
}

static const zi_pair *find_pair(const zic_comparison *comparison, int64_t first, int64_t second)
{
    return has_model(comparison, first) && has_model(comparison, second) && first != second
               ? &comparison->pairs[first * comparison->count + second]
               : NULL;
}

int64_t zic_comparison_count(const zic_comparison *comparison)
{
    return comparison ? comparison->count : -1;
}

int32_t zic_comparison_criterion(const zic_comparison *comparison)
{
    return comparison ? comparison->criterion : -1;
}

int64_t zic_comparison_rank(const zic_comparison *comparison, int64_t model)
{
    return has_model(comparison, model) ? comparison->models[model].rank : -1;
}

double zic_comparison_weight(const zic_comparison *comparison, int64_t model)
{
    return has_model(comparison, model) ? comparison->models[model].weight : NAN;
}

const char *zic_comparison_name(const zic_comparison *comparison, int64_t model)
{
    return has_model(comparison, model) ? comparison->models[model].name : NULL;
}

int32_t zic_comparison_nesting(const zic_comparison *comparison, int64_t first, int64_t second)
{
    const zi_pair *pair = find_pair(comparison, first, second);
    return pair ? pair->nesting : -1;
}

int32_t zic_comparison_reference(const zic_comparison *comparison, int64_t first, int64_t second)
{
    const zi_pair *pair = find_pair(comparison, first, second);
    return pair ? pair->reference : -1;
}

double zic_comparison_value(const zic_comparison *comparison, int64_t first, int64_t second,
                            int32_t value)
{
    const zi_pair *pair = find_pair(comparison, first, second);
    return pair && value >= 0 && value < ZI_PAIR_VALUES ? pair->values[value] : NAN;
}

int64_t zic_comparison_note_count(const zic_comparison *comparison)
{
    return comparison ? comparison->note_count : -1;
}

const char *zic_comparison_note(const zic_comparison *comparison, int64_t index)
{
    return comparison && index >= 0 && index < comparison->note_count ? comparison->notes[index]
                                                                      : NULL;
}
