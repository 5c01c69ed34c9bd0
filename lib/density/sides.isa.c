/* A family's mass and mean on one side of a threshold, as sums of jets on the log scale. */
#include "density/sides_vec.h"

/* The upper side is what remains of the positive counts after the lower side. It is summed afresh
 * if the log of the share that remains is below this, as the subtraction has lost digits. */
static const double least_log_share = -8;

/* The log of the rounding error of that share. */
static const double log_rounding = -34;

/* A tail that falls geometrically has died within so many counts, and so many more for each below
 * the threshold. */
enum {
    MOST_TERMS = 200,
    TERMS_PER_COUNT = 20
};

/* With q = exp(u) / (1 - exp(u)), the derivatives of log(1 - exp(u)) are -q, -q (1 + q) and
 * -q (1 + q) (1 + 2 q). */
void zi_log_complement_curve(int count, int order, const double *u, zi_curve *curve)
{
    FOR_LANES(i, count)
    {
        vec_chance c = vec_chance_from_log(vec_at_most(vec_load(u + i), -1e-100));
        vec_store(curve->at[0] + i, c.q);
        vec_store(curve->at[1] + i, c.p);
    }
    FOR_LANES(i, count)
    {
        vec rest = vec_load(curve->at[0] + i), d1 = -vec_load(curve->at[1] + i) / rest,
            d2 = d1 * (1 - d1);
        vec_curve_store(
            curve, i, order,
            (vec_curve){{vec_log_normal(rest, rest, false), d1, d2, d2 * (1 - 2 * d1)}});
    }
}

/* Replaces u, a function of the family's predictors, by log(1 - exp(u)). */
static void log_complement_jet(const zi_kernel *kernel, int count, int order, zi_jet *u,
                               zi_kernel_work *work)
{
    zi_log_complement_curve(count, order, u->at[ZI_D0], &work->outer);
    zi_jet_compose(u, zi_family_predictors(kernel), count, order, &work->outer);
}

void zi_log_add_jets(unsigned set, int count, int order, zi_jet *sum, zi_jet *term,
                     zi_kernel_work *work)
{
    uint64_t slots = zi_jet_slots(set, order);
    /* The larger of the two leads, so that the smaller one's size costs no digits. */
    FOR_LANES(i, count)
    {
        vec_mask swap = vec_load(term->at[ZI_D0] + i) > vec_load(sum->at[ZI_D0] + i);
        FOR_SLOTS(s, slots)
        {
            vec a = vec_load(sum->at[s] + i), b = vec_load(term->at[s] + i);
            vec_store(sum->at[s] + i, vec_select(swap, b, a));
            vec_store(term->at[s] + i, vec_select(swap, a - b, b - a));
        }
    }
    zi_logistic share;
    zi_logistic_of(&share, count, term->at[ZI_D0]);
    FOR_LANES(i, count)
    vec_curve_store(&work->outer, i, order, vec_softplus(vec_logistic_get(&share, i)));
    zi_jet_compose(term, set, count, order, &work->outer);
    zi_jet_add(sum, 1, term, slots, count);
}

void zi_log_term(const zi_kernel *kernel, const zi_rows *rows, int y, int power, int order,
                 zi_jet *term, zi_kernel_work *work)
{
    zi_rows same = *rows;
    same.y = work->counts;
    same.largest = y;
    FOR_LANES(i, rows->count)
    vec_store(work->counts + i, vec_splat(y));
    zi_log_family(kernel, &same, order, term, NULL, work);
    double log_factor = power ? log(y) : 0;
    FOR_LANES(i, power ? rows->count : 0)
    vec_store(term->at[ZI_D0] + i, vec_load(term->at[ZI_D0] + i) + log_factor);
}

static void sum_to_threshold(const zi_kernel *kernel, const zi_rows *rows, int first, int power,
                             int order, zi_jet *sum, zi_kernel_work *work)
{
    zi_log_term(kernel, rows, first, power, order, sum, work);
    for (int y = first + 1; y <= kernel->law.threshold; y++) {
        zi_log_term(kernel, rows, y, power, order, &work->term, work);
        zi_log_add_jets(zi_family_predictors(kernel), rows->count, order, sum, &work->term, work);
    }
}

/* Sums upwards from the threshold, for the rows whose `log_share` is too low. A power-law tail may
 * fall too slowly for that, so a row takes the series only if its error is the smaller. */
static void sum_series(const zi_kernel *kernel, const zi_rows *rows, int power, int order,
                       const double *log_share, zi_jet *sum, zi_kernel_work *work)
{
    unsigned set = zi_family_predictors(kernel);
    int first = (int)kernel->law.threshold + 1;
    double log_error[ZI_BLOCK];
    zi_log_term(kernel, rows, first, power, order, &work->series, work);
    bool unsettled = true;
    for (int y = first + 1; unsettled && y < MOST_TERMS + TERMS_PER_COUNT * first; y++) {
        zi_log_term(kernel, rows, y, power, order, &work->term, work);
        double log_terms_left = log(y);
        unsettled = false;
        FOR_LANES(i, rows->count)
        {
            vec error = vec_load(work->term.at[ZI_D0] + i) + log_terms_left -
                        vec_load(work->series.at[ZI_D0] + i);
            unsettled |=
                vec_any((error > log_rounding) & (vec_load(log_share + i) < least_log_share));
            vec_store(log_error + i, error);
        }
        zi_log_add_jets(set, rows->count, order, &work->series, &work->term, work);
    }
    FOR_LANES(i, rows->count)
    {
        vec share = vec_load(log_share + i);
        vec_mask better =
            (share < least_log_share) & (vec_load(log_error + i) < log_rounding - share);
        FOR_SLOTS(s, zi_jet_slots(set, order))
        vec_store(sum->at[s] + i,
                  vec_select(better, vec_load(work->series.at[s] + i), vec_load(sum->at[s] + i)));
    }
}

/* Takes the counts from 1 to the threshold out of `sum`, which holds all positive ones. */
static void keep_upper_side(const zi_kernel *kernel, const zi_rows *rows, int power, int order,
                            zi_jet *sum, zi_kernel_work *work)
{
    uint64_t slots = zi_jet_slots(zi_family_predictors(kernel), order);
    zi_jet *share = &work->series;
    sum_to_threshold(kernel, rows, 1, power, order, share, work);
    zi_jet_add(share, -1, sum, slots, rows->count);
    log_complement_jet(kernel, rows->count, order, share, work);
    zi_jet_add(sum, 1, share, slots, rows->count);
    double log_share[ZI_BLOCK];
    bool cancelled = false;
    FOR_LANES(i, rows->count)
    {
        vec_store(log_share + i, vec_load(share->at[ZI_D0] + i));
        cancelled |= vec_any(vec_load(log_share + i) < least_log_share);
    }
    if (cancelled)
        sum_series(kernel, rows, power, order, log_share, sum, work);
}

void zi_log_side_sum(const zi_kernel *kernel, const zi_rows *rows, bool above, int power, int order,
                     zi_jet *sum, zi_kernel_work *work)
{
    if (!above) {
        sum_to_threshold(kernel, rows, power, power, order, sum, work);
        return;
    }
    if (power == 1) {
        zi_log_family_mean(kernel, rows, order, sum);
    } else {
        kernel->family->evaluate(rows, order, NULL, sum);
        log_complement_jet(kernel, rows->count, order, sum, work);
    }
    if (kernel->law.threshold > 0)
        keep_upper_side(kernel, rows, power, order, sum, work);
}
