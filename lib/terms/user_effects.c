/* Effects as users see them, where a term works with other combinations of them. */
#include "terms/terms.h"

#include <math.h>

static double user_effect(const zi_term *term, int32_t effect, const double *effects)
{
    if (!term->combined)
        return effects[effect];
    zi_combination combination;
    term->kind->combine(term, effect, &combination);
    double sum = 0;
    for (int k = 0; k < combination.count; k++)
        sum += combination.weight[k] * effects[combination.index[k]];
    return sum;
}

void zi_term_to_user(const zi_term *term, double *effects)
{
    for (int32_t e = 0; term->combined && e < term->pattern.size; e++)
        effects[e] = user_effect(term, e, effects);
}

void zi_terms_to_user(const zi_terms *terms, double *effects)
{
    for (int64_t t = 0; t < terms->count; t++)
        zi_term_to_user(&terms->terms[t], effects + terms->first_effect[t]);
}

void zi_terms_add_squares(const zi_terms *terms, double weight, const double *effects, double *sums)
{
    for (int64_t t = 0; t < terms->count; t++) {
        int64_t first = terms->first_effect[t];
        for (int32_t e = 0; e < terms->terms[t].pattern.size; e++) {
            double user = user_effect(&terms->terms[t], e, effects + first);
            sums[first + e] += weight * user * user;
        }
    }
}

/* The term's effects start at `first` in the pattern. Effects of one combination that are not
 * neighbours there are independent. */
static double user_variance(const zi_term *term, int32_t effect, int32_t first,
                            const zi_pattern *pattern, const double *covariance)
{
    if (!term->combined)
        return covariance[pattern->start[first + effect]];
    zi_combination c;
    term->kind->combine(term, effect, &c);
    double variance = 0;
    for (int j = 0; j < c.count; j++)
        for (int k = 0; k < c.count; k++) {
            int32_t entry = zi_pattern_find(pattern, first + c.index[j], first + c.index[k]);
            variance += entry < 0 ? 0 : c.weight[j] * c.weight[k] * covariance[entry];
        }
    return variance;
}

void zi_terms_add_variances(const zi_terms *terms, double weight, const zi_pattern *pattern,
                            const double *covariance, double *sums)
{
    for (int64_t t = 0; t < terms->count; t++) {
        const zi_term *term = &terms->terms[t];
        int32_t first = (int32_t)terms->first_effect[t];
        for (int32_t e = 0; e < term->pattern.size; e++)
            sums[first + e] += weight * fmax(user_variance(term, e, first, pattern, covariance), 0);
    }
}
