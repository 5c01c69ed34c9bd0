/* The zero mechanisms, each written once on top of any family and link. */
#include "density/sides_vec.h"

enum {
    ZERO_BIT = 1 << ZI_ZERO
};

static void evaluate_link(const zi_kernel *kernel, const zi_rows *rows, int order, zi_curve *log_pi,
                          zi_curve *log_rest)
{
    ZI_ISA(zi_links).evaluate[kernel->law.link](rows->count, rows->predictor[ZI_ZERO], order,
                                                log_pi, log_rest);
}

void zi_add_log_side(const zi_kernel *kernel, const zi_rows *rows, bool above, int order,
                     zi_jet *jet, zi_kernel_work *work)
{
    zi_curve *side = &work->log_pi;
    evaluate_link(kernel, rows, order, above ? NULL : side, above ? side : NULL);
    for (int k = 0; k <= order; k++) {
        int slot = zi_pure_slot(ZI_ZERO, k);
        zi_jet_clear(jet, ~jet->live & (uint64_t)1 << slot, rows->count);
        zi_array_add(rows->count, side->at[k], jet->at[slot]);
        jet->live |= (uint64_t)1 << slot;
    }
}

/* log f(y), less the log of the family's mass on the rows' side of the threshold. */
static void log_renormalised(const zi_kernel *kernel, const zi_rows *rows, int order,
                             zi_kernel_work *work)
{
    zi_rows held = zi_hold_rows(rows, work);
    if (kernel->law.threshold == 0) {
        zi_log_family(kernel, &held, order, &work->result, &work->zero, work);
        zi_log_complement_jet(kernel, rows->count, order, &work->zero, work);
    } else {
        zi_log_family(kernel, &held, order, &work->result, NULL, work);
        zi_log_side_sum(kernel, &held, rows->above, 0, order, &work->zero, work);
    }
    zi_jet_add(&work->result, -1, &work->zero, work->result.live, rows->count);
}

/* log(pi + (1 - pi) f(0)) = a + log(1 + exp(d)), with a = log pi, b = log(1 - pi) and
 * d = b - a + log f(0). The logistic function of d is the chance w that the zero is the family's.
 */
static void log_inflated_zero(const zi_kernel *kernel, const zi_rows *rows, int order,
                              zi_kernel_work *work)
{
    zi_jet *jet = &work->result;
    unsigned own = zi_family_predictors(kernel), set = own | ZERO_BIT;
    jet->live = zi_jet_slots(set, order);
    kernel->family->evaluate(rows, order, NULL, jet);
    evaluate_link(kernel, rows, order, &work->log_pi, &work->log_rest);
    uint64_t cross = jet->live & ~zi_jet_slots(own, order) & ~zi_jet_slots(ZERO_BIT, order);
    zi_jet_clear(jet, cross, rows->count);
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
    work->result.live = zi_jet_slots(zi_family_predictors(kernel), order);
    if (!zi_kernel_informs(kernel, rows->above, ZI_COUNT))
        work->result.live = 0;
    else if (zi_is_renormalised(zeros))
        log_renormalised(kernel, rows, order, work);
    else if (rows->above)
        zi_log_family(kernel, rows, order, &work->result, NULL, work);
    else
        kernel->family->evaluate(rows, order, NULL, &work->result);
    if (kernel->uses[ZI_ZERO])
        zi_add_log_side(kernel, rows, rows->above, order, &work->result, work);
}

const zi_mechanisms ZI_ISA(zi_mechanisms) = {evaluate};
