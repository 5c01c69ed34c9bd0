#include "predict/recurrence.h"

#include "simd/vec.h"

/* More than a walk's rounding error in a sum of probabilities. */
static const double doubt = 1e-10;

/* With less than this above a count, the slopes of a sum up to it keep too few digits. */
static const double least_upper_tail = 1e-6;

/* Probabilities stop here, before they become subnormal and slow. */
static const double negligible = 1e-280;

static bool is_constant(const zi_rows *rows, int predictor)
{
    vec_mask differs = {0};
    FOR_LANES(i, rows->count)
    differs |= vec_load(rows->predictor[predictor] + i) != rows->predictor[predictor][0];
    return !vec_any(differs);
}

/* The kernel gives P(0) to P(3), and the last three give alpha and beta. */
static bool start(zi_recurrence *walk, const zi_kernel *kernel, const zi_rows *rows, bool slopes,
                  zi_kernel_work *work)
{
    walk->count = rows->count;
    walk->next = 0;
    if (!kernel->family->scalar->panjer || kernel->law.threshold > 0)
        return false;
    double y[ZI_STRIDE], terms[4][4];
    double *const logs[] = {walk->zero, walk->one, walk->alpha, walk->beta};
    zi_count_table table = {.size = 4, .terms = terms};
    zi_rows counted = *rows;
    counted.y = y;
    if (is_constant(rows, ZI_DISPERSION)) {
        zi_kernel_tabulate(kernel, rows->predictor[ZI_DISPERSION][0], slopes, &table, work);
        counted.table = &table;
    }
    for (int k = 0; k < 4; k++) {
        counted.above = k > 0;
        counted.largest = k;
        FOR_LANES(i, rows->count)
        vec_store(y + i, vec_splat(k));
        bool possible = k > 0 || kernel->law.zeros != ZIC_ZEROS_TRUNCATED;
        const zi_jet *jet = possible ? zi_kernel_evaluate(kernel, &counted, slopes, work) : NULL;
        FOR_LANES(i, rows->count)
        vec_store(logs[k] + i, jet ? vec_load(jet->at[ZI_D0] + i) : vec_splat(-INFINITY));
        for (int a = 0; slopes && a <= ZI_DISPERSION; a++) {
            const double *slope = jet && kernel->uses[a] ? zi_jet_get(jet, ZI_D1(a)) : NULL;
            FOR_LANES(i, rows->count)
            vec_store(walk->log_slopes[a][k] + i, slope ? vec_load(slope + i) : (vec){0});
        }
    }
    FOR_LANES(i, rows->count)
    {
        vec one = vec_load(walk->one + i), two = vec_load(walk->alpha + i);
        vec first = 2 * vec_exp(two - one), second = 3 * vec_exp(vec_load(walk->beta + i) - two);
        vec beta = second - first, alpha = first - beta, none = {0};
        vec_mask usable = (one > -100) & (alpha < ZI_RECURRENCE_LARGEST_MEAN * (1 - beta));
        vec_store(walk->usable + i, vec_select(usable, vec_splat(1), none));
        vec_store(walk->zero + i, vec_select(usable, vec_exp(vec_load(walk->zero + i)), none));
        vec_store(walk->one + i, vec_select(usable, vec_exp(one), none));
        vec_store(walk->current + i, vec_load(walk->one + i));
        vec_store(walk->alpha + i, vec_select(usable, alpha, none));
        vec_store(walk->beta + i, vec_select(usable, beta, none));
    }
    return true;
}

/* P(y + 1) from P(y). */
VEC_INLINE vec step(vec probability, vec alpha, vec beta, int y)
{
    vec next = probability * ((alpha + beta * y) * (1.0 / (y + 1)));
    return vec_select(next > negligible, next, (vec){0});
}

static void cumulate(const zi_recurrence *walk, const double *at, double *cumulative)
{
    FOR_LANES(i, walk->count)
    {
        vec alpha = vec_load(walk->alpha + i), beta = vec_load(walk->beta + i), none = {0};
        vec last = vec_load(at + i), probability = vec_load(walk->one + i);
        vec_mask known = (vec_load(walk->usable + i) > 0) & (last <= ZI_RECURRENCE_FARTHEST);
        last = vec_select(known, last, vec_splat(-1));
        vec sum = vec_select(last >= 0, vec_load(walk->zero + i), none);
        for (int y = 1; vec_any(last >= y); y++) {
            sum += vec_select(last >= y, probability, none);
            probability = step(probability, alpha, beta, y);
        }
        vec_store(cumulative + i, vec_select(known, vec_at_most(sum, 1), vec_splat(NAN)));
    }
}

/* The sum from 1 on is P(1) times a function of alpha and beta, whose derivatives follow the same
 * recurrence. */
static void cumulate_with_slopes(const zi_recurrence *walk, const double *at, double *cumulative,
                                 double (*slope)[ZI_STRIDE])
{
    FOR_LANES(i, walk->count)
    {
        vec alpha = vec_load(walk->alpha + i), beta = vec_load(walk->beta + i), none = {0};
        vec last = vec_load(at + i), probability = vec_load(walk->one + i);
        vec_mask known = (vec_load(walk->usable + i) > 0) & (last <= ZI_RECURRENCE_FARTHEST);
        last = vec_select(known, last, vec_splat(-1));
        vec sum = none, in_alpha = none, in_beta = none, sum_alpha = none, sum_beta = none;
        for (int y = 1; vec_any(last >= y); y++) {
            sum += vec_select(last >= y, probability, none);
            sum_alpha += vec_select(last >= y, in_alpha, none);
            sum_beta += vec_select(last >= y, in_beta, none);
            in_alpha = step(in_alpha, alpha, beta, y) + probability * (1.0 / (y + 1));
            in_beta = step(in_beta, alpha, beta, y) + probability * (y / (y + 1.0));
            probability = step(probability, alpha, beta, y);
        }
        vec zero = vec_select(last >= 0, vec_load(walk->zero + i), none), total = zero + sum;
        known &= total < 1 - least_upper_tail;
        vec_store(cumulative + i, vec_select(known, total, vec_splat(NAN)));
        for (int a = 0; a <= ZI_DISPERSION; a++) {
            const double(*logs)[ZI_STRIDE] = walk->log_slopes[a];
            vec one = vec_load(logs[1] + i), two = vec_load(logs[2] + i);
            vec first = (alpha + beta) * (two - one);
            vec second = (alpha + 2 * beta) * (vec_load(logs[3] + i) - two);
            vec whole = zero * vec_load(logs[0] + i) + sum * one +
                        sum_alpha * (2 * first - second) + sum_beta * (second - first);
            vec_store(slope[a] + i, vec_select(known, whole, none));
        }
    }
}

static void invert(const zi_recurrence *walk, const double *p, double *y)
{
    FOR_LANES(i, walk->count)
    {
        vec alpha = vec_load(walk->alpha + i), beta = vec_load(walk->beta + i), none = {0};
        vec probability = vec_load(walk->one + i), count = none;
        vec left = vec_load(p + i) - vec_load(walk->zero + i);
        vec_mask unknown = (vec_load(walk->usable + i) == 0) | (vec_abs(left) < doubt);
        left = vec_select(unknown, vec_splat(-1), left);
        for (int k = 1; k <= ZI_RECURRENCE_FARTHEST && vec_any(left > 0); k++) {
            count += vec_select(left > 0, vec_splat(1), none);
            left -= probability;
            unknown |= vec_abs(left) < doubt;
            probability = step(probability, alpha, beta, k);
        }
        vec_store(y + i, vec_select(unknown | (left > 0), vec_splat(NAN), count));
    }
}

static void sum_until(zi_recurrence *walk, int end, double *sum)
{
    FOR_LANES(i, walk->count)
    vec_store(sum + i, walk->next == 0 ? vec_load(walk->zero + i) : (vec){0});
    for (int y = walk->next > 0 ? walk->next : 1; y < end; y++)
        FOR_LANES(i, walk->count)
        {
            vec probability = vec_load(walk->current + i);
            vec_store(sum + i, vec_load(sum + i) + probability);
            vec_store(walk->current + i,
                      step(probability, vec_load(walk->alpha + i), vec_load(walk->beta + i), y));
        }
    walk->next = end;
}

const zi_recurrence_ops ZI_ISA(zi_recurrence_ops) = {start, cumulate, cumulate_with_slopes, invert,
                                                     sum_until};
