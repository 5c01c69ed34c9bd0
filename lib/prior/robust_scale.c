#include "prior/robust_scale.h"

#include "base/random.h"

#include <math.h>

/* The upper quartile of the standard normal, which is its median absolute deviation. */
static const double normal_quartile = 0.6744897501960817;

/* Shares of the total weight that differ by less than this are equal but for rounding. */
static const double same_share = 1e-9;

static void swap(zi_weighted_value *a, zi_weighted_value *b)
{
    zi_weighted_value held = *a;
    *a = *b;
    *b = held;
}

/* The least value at which the cumulative weight reaches `goal`, by Hoare's selection. */
static double select_by_weight(int64_t count, zi_weighted_value *values, double goal)
{
    while (count > 1) {
        double pivot = values[zi_mix_bits((uint64_t)count) % (uint64_t)count].value;
        double below = 0, equal = 0;
        int64_t low = 0, high = count;
        for (int64_t i = 0; i < high;) {
            if (values[i].value < pivot) {
                below += values[i].weight;
                swap(&values[i++], &values[low++]);
            } else if (values[i].value > pivot) {
                swap(&values[i], &values[--high]);
            } else {
                equal += values[i++].weight;
            }
        }
        if (goal <= below && low > 0) {
            count = low;
        } else if (goal > below + equal && high < count) {
            goal -= below + equal;
            values += high;
            count -= high;
        } else {
            return pivot;
        }
    }
    return values->value;
}

/* Where the weight splits evenly between two values, the median lies midway. */
static double weighted_median(int64_t count, zi_weighted_value *values)
{
    double total = 0;
    for (int64_t i = 0; i < count; i++)
        total += values[i].weight;
    double lower = select_by_weight(count, values, (0.5 - same_share) * total);
    return (lower + select_by_weight(count, values, (0.5 + same_share) * total)) / 2;
}

zi_robust_scale zi_robust_scale_of(int64_t count, zi_weighted_value *values)
{
    double median = weighted_median(count, values);
    int64_t differing = 0;
    for (int64_t i = 0; i < count; i++)
        if (values[i].value != median)
            values[differing++] =
                (zi_weighted_value){fabs(values[i].value - median), values[i].weight};
    return (zi_robust_scale){median, weighted_median(differing, values) / normal_quartile};
}
