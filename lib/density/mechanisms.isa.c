/* The zero mechanisms, each written once on top of any family and link. */
#include "density/family_vec.h"
#include "density/jet_vec.h"
#include "density/kernel.h"

#include <string.h>

enum {
    ZERO_BIT = 1 << ZI_ZERO
};

/* Above this count the terms of the vector form cancel to worse than 1e-10. */
static const double huge_count = 65536;

/* Below this count predictor 1 - f(0) would underflow; a truncated count is then 1 for certain. */
static const double least_truncated_predictor = -150;

static unsigned family_predictors(const zi_kernel *kernel)
{
    return 1U << ZI_COUNT | (unsigned)kernel->uses[ZI_DISPERSION] << ZI_DISPERSION |
           (unsigned)kernel->uses[ZI_SHAPE] << ZI_SHAPE;
}

static void add_count_terms(const zi_kernel *kernel, const zi_rows *rows, int order,
                            zi_kernel_work *work)
{
    if (!kernel->uses[ZI_DISPERSION])
        order = 0;
    if (rows->table && rows->largest < (double)rows->table->size) {
        int32_t y[ZI_BLOCK];
        FOR_LANES(i, rows->count)
        for (int lane = 0; lane < VEC_LANES; lane++)
            y[i + lane] = (int32_t)rows->y[i + lane];
        for (int k = 0; k <= order; k++) {
            double *target = work->result.at[zi_pure_slot(ZI_DISPERSION, k)];
            FOR_LANES(i, rows->count)
            {
                vec terms;
                for (int lane = 0; lane < VEC_LANES; lane++)
                    terms[lane] = rows->table->terms[y[i + lane]][k];
                vec_store(target + i, vec_load(target + i) + terms);
            }
        }
        return;
    }
    kernel->family->count_terms(rows, order, &work->terms);
    for (int k = 0; k <= order; k++)
        zi_array_add(rows->count, work->terms.at[k],
                     work->result.at[zi_pure_slot(ZI_DISPERSION, k)]);
}

static void mend_huge_counts(const zi_kernel *kernel, const zi_rows *rows, double *value)
{
    for (int i = 0; i < rows->count; i++) {
        if (rows->y[i] <= huge_count)
            continue;
        double predictor[ZI_PREDICTORS] = {0};
        FOR_PREDICTORS(a, 0, family_predictors(kernel))
        predictor[a] = rows->predictor[a][i];
        zi_parameters parameters =
            zi_family_parameters(kernel->family, predictor, rows->trials ? rows->trials[i] : 0);
        value[i] = kernel->family->log_pmf(rows->y[i], &parameters);
    }
}

/* log f(y) into the result, and log f(0) into `at_zero` unless it is NULL. */
static void log_family(const zi_kernel *kernel, const zi_rows *rows, int order,
                       zi_kernel_work *work, zi_jet *at_zero)
{
    kernel->family->evaluate(rows, order, &work->result, at_zero);
    if (kernel->family->count_terms)
        add_count_terms(kernel, rows, order, work);
    if (rows->largest > huge_count)
        mend_huge_counts(kernel, rows, work->result.at[ZI_D0]);
}

/* log f(y) - log(1 - f(0)). With u = log f(0) and q = f(0) / (1 - f(0)), the second term has
 * derivatives q, q (1 + q) and q (1 + q) (1 + 2 q) in u. */
static void log_truncated(const zi_kernel *kernel, const zi_rows *rows, int order,
                          zi_kernel_work *work)
{
    zi_rows held = *rows;
    held.predictor[ZI_COUNT] = work->held;
    FOR_LANES(i, rows->count)
    vec_store(work->held + i,
              vec_at_least(vec_load(rows->predictor[ZI_COUNT] + i), least_truncated_predictor));
    log_family(kernel, &held, order, work, &work->zero);
    FOR_LANES(i, rows->count)
    {
        vec rest = -vec_expm1(vec_at_least(vec_load(work->zero.at[ZI_D0] + i), -50));
        vec q = (1 - rest) / rest, d2 = q * (1 + q);
        vec_curve_store(&work->outer, i, order,
                        (vec_curve){{-vec_log(rest), q, d2, d2 * (1 + 2 * q)}});
    }
    unsigned set = family_predictors(kernel);
    zi_jet_compose(&work->zero, set, rows->count, order, &work->outer);
    zi_jet_add(&work->result, &work->zero, zi_jet_slots(set, order), rows->count);
}

static void evaluate_link(const zi_kernel *kernel, const zi_rows *rows, int order, zi_curve *log_pi,
                          zi_curve *log_rest)
{
    ZI_ISA(zi_links).evaluate[kernel->law.link](rows->count, rows->predictor[ZI_ZERO], order,
                                                log_pi, log_rest);
}

/* Adds log(1 - pi) above the hurdle and log pi below it, which has no cross derivatives. */
static void add_side(const zi_kernel *kernel, const zi_rows *rows, int order, zi_kernel_work *work)
{
    zi_curve *side = &work->log_pi;
    evaluate_link(kernel, rows, order, rows->above ? NULL : side, rows->above ? side : NULL);
    size_t bytes = (size_t)zi_padded(rows->count) * sizeof(double);
    for (int k = 0; k <= order; k++) {
        int slot = zi_pure_slot(ZI_ZERO, k);
        if (work->result.live >> slot & 1)
            zi_array_add(rows->count, side->at[k], work->result.at[slot]);
        else
            memcpy(work->result.at[slot], side->at[k], bytes);
        work->result.live |= (uint64_t)1 << slot;
    }
}

/* log(pi + (1 - pi) f(0)) = a + log(1 + exp(d)), with a = log pi, b = log(1 - pi) and
 * d = b - a + log f(0). The logistic function of d is the chance w that the zero is the family's.
 */
static void log_inflated_zero(const zi_kernel *kernel, const zi_rows *rows, int order,
                              zi_kernel_work *work)
{
    zi_jet *jet = &work->result;
    unsigned own = family_predictors(kernel), set = own | ZERO_BIT;
    jet->live = zi_jet_slots(set, order);
    kernel->family->evaluate(rows, order, NULL, jet);
    evaluate_link(kernel, rows, order, &work->log_pi, &work->log_rest);
    uint64_t cross = jet->live & ~zi_jet_slots(own, order) & ~zi_jet_slots(ZERO_BIT, order);
    for (; cross; cross &= cross - 1)
        memset(jet->at[__builtin_ctzll(cross)], 0, (size_t)zi_padded(rows->count) * sizeof(double));
    double spread = kernel->complete_data ? 0 : 1;
#define A(k) vec_load(work->log_pi.at[k] + i)
#define B(k) vec_load(work->log_rest.at[k] + i)
    FOR_LANES(i, rows->count)
    {
        vec sampled = B(0) + vec_load(jet->at[ZI_D0] + i);
        vec_logistic w = vec_logistic_at(sampled - A(0));
        vec v = spread * w.p * w.q;
        vec value = vec_select(w.p > w.q, sampled - w.log_p, A(0) - w.log_q);
        vec_curve_store(&work->outer, i, order, (vec_curve){{value, w.p, v, v * (w.q - w.p)}});
        vec_store(work->held + i, w.q);
    }
    /* a's own derivatives are weighted by 1 - w afterwards: a' + w (b' - a') would cancel. */
    for (int k = 1; k <= order; k++)
        FOR_LANES(i, rows->count)
    vec_store(jet->at[zi_pure_slot(ZI_ZERO, k)] + i, B(k) - A(k));
    zi_jet_compose(jet, set, rows->count, order, &work->outer);
    for (int k = 1; k <= order; k++)
        FOR_LANES(i, rows->count)
        {
            vec d1 = B(1) - A(1),
                sum = vec_load(work->held + i) * A(k) + vec_load(work->outer.at[1] + i) * B(k);
            if (k == 2)
                sum += vec_load(work->outer.at[2] + i) * d1 * d1;
            if (k == 3)
                sum += (3 * vec_load(work->outer.at[2] + i) * (B(2) - A(2)) +
                        vec_load(work->outer.at[3] + i) * d1 * d1) *
                       d1;
            vec_store(jet->at[zi_pure_slot(ZI_ZERO, k)] + i, sum);
        }
#undef A
#undef B
}

static void evaluate(const zi_kernel *kernel, const zi_rows *rows, int order, zi_kernel_work *work)
{
    int32_t zeros = kernel->law.zeros;
    if (zeros == ZIC_ZEROS_INFLATED && !rows->above) {
        log_inflated_zero(kernel, rows, order, work);
        return;
    }
    work->result.live = zi_jet_slots(family_predictors(kernel), order);
    if (zeros == ZIC_ZEROS_HURDLE && !rows->above)
        work->result.live = 0;
    else if (zeros == ZIC_ZEROS_HURDLE || zeros == ZIC_ZEROS_TRUNCATED)
        log_truncated(kernel, rows, order, work);
    else if (rows->above)
        log_family(kernel, rows, order, work, NULL);
    else
        kernel->family->evaluate(rows, order, NULL, &work->result);
    if (kernel->uses[ZI_ZERO])
        add_side(kernel, rows, order, work);
}

const zi_mechanisms ZI_ISA(zi_mechanisms) = {evaluate};
