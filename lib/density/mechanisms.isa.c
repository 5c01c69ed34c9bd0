/* The zero mechanisms, each written once on top of any family and link. */
#include "density/sides_vec.h"
#include "density/taylor_vec.h"

enum {
    ZERO_BIT = 1 << ZI_ZERO
};

static void evaluate_link(const zi_kernel *kernel, const zi_rows *rows, int order, zi_curve *log_pi,
                          zi_curve *log_rest)
{
    ZI_ISA(zi_links).evaluate[kernel->law.link](rows->count, rows->predictor[ZI_ZERO], order,
                                                log_pi, log_rest);
}

VEC_INLINE void add_side(int order, int count, const zi_curve *side, zi_jet *jet)
{
    bool has_value = jet->live >> ZI_D0 & 1;
    FOR_LANES(i, count)
    {
        vec_curve curve = vec_curve_load(side, i, order);
        if (has_value)
            curve.d[0] += vec_load(jet->at[ZI_D0] + i);
        for (int k = 0; k <= order; k++)
            vec_store(jet->at[zi_pure_slot(ZI_ZERO, k)] + i, curve.d[k]);
    }
}

void zi_add_log_side(const zi_kernel *kernel, const zi_rows *rows, bool above, int order,
                     zi_jet *jet, zi_kernel_work *work)
{
    zi_curve *side = &work->log_pi;
    evaluate_link(kernel, rows, order, above ? NULL : side, above ? side : NULL);
    VEC_WITH_ORDER(add_side, order, rows->count, side, jet);
    jet->live |= zi_jet_slots(ZERO_BIT, order);
}

/* Takes log(1 - f(0)) from the result, given that as a function of log f(0). */
VEC_INLINE void truncate_at_zero(int order, int variables, int count, zi_kernel_work *work)
{
    const vec_form form = {variables, order};
    FOR_LANES(i, count)
    {
        vec_taylor f, zero;
        vec_taylor_load(form, &f, &work->result, i);
        vec_taylor_load(form, &zero, &work->zero, i);
        vec_taylor_compose(form, &f, &f, -1, vec_curve_load(&work->outer, i, order), &zero);
        vec_taylor_store(form, &f, &work->result, i);
    }
}

/* log f(y), less the log of the family's mass on the rows' side of the threshold. */
static void log_renormalised(const zi_kernel *kernel, const zi_rows *rows, int order,
                             zi_kernel_work *work)
{
    zi_rows held = zi_hold_rows(rows, rows->above || kernel->law.threshold == 0, work);
    if (kernel->law.threshold == 0) {
        zi_log_family(kernel, &held, order, &work->result, &work->zero, work);
        zi_log_complement_curve(rows->count, order, work->zero.at[ZI_D0], &work->outer);
        VEC_WITH_FORM(truncate_at_zero, order, 1 + kernel->family->extra_predictors, rows->count,
                      work);
    } else {
        zi_log_family(kernel, &held, order, &work->result, NULL, work);
        zi_log_side_sum(kernel, &held, rows->above, 0, order, &work->zero, work);
        zi_jet_add(&work->result, -1, &work->zero, work->result.live, rows->count);
    }
}

/* The derivatives of a + g(b - a + u) that involve the zero predictor, on which a and b depend. */
VEC_INLINE void store_zero_slots(vec_form form, vec_curve g, vec rest, const vec_taylor *u, int i,
                                 zi_kernel_work *work)
{
#define STORE(slot, value) vec_store(work->result.at[slot] + i, value)
    vec_curve a = vec_curve_load(&work->log_pi, i, form.order),
              b = vec_curve_load(&work->log_rest, i, form.order);
    vec d1 = b.d[1] - a.d[1], d2 = b.d[2] - a.d[2], g2_d1 = g.d[2] * d1, g3_d1 = g.d[3] * d1;
    /* a's own derivatives are weighted by rest = 1 - g': a' + g' (b' - a') would cancel. */
    const vec composed[] = {{0}, {0}, g2_d1 * d1, 3 * g2_d1 * d2 + g3_d1 * d1 * d1};
    for (int k = 1; k <= form.order; k++)
        STORE(zi_pure_slot(ZI_ZERO, k), rest * a.d[k] + g.d[1] * b.d[k] + composed[k]);
    FOR_VARIABLE(j, 0, form, 2)
    {
        vec slope = u->d[ZI_D1(j)];
        STORE(zi_slot2(VEC_PREDICTOR(j), ZI_ZERO), g2_d1 * slope);
        if (form.order >= 3)
            STORE(zi_slot3(VEC_PREDICTOR(j), ZI_ZERO, ZI_ZERO), (g.d[2] * d2 + g3_d1 * d1) * slope);
        FOR_VARIABLE(k, j, form, 3)
        STORE(zi_slot3(VEC_PREDICTOR(j), VEC_PREDICTOR(k), ZI_ZERO),
              g2_d1 * u->d[ZI_D2(j, k)] + g3_d1 * slope * u->d[ZI_D1(k)]);
    }
#undef STORE
}

VEC_INLINE void inflate(int order, int variables, const zi_kernel *kernel, int count,
                        const zi_logistic *chance, zi_kernel_work *work)
{
    const vec_form form = {variables, order};
    double spread = kernel->complete_data ? 0 : 1;
    FOR_LANES(i, count)
    {
        vec_taylor u, f;
        vec_taylor_load(form, &u, &work->result, i);
        vec_logistic w = vec_logistic_get(chance, i);
        vec sampled = vec_load(work->log_rest.at[0] + i) + u.d[ZI_D0], v = spread * w.p * w.q;
        vec value = vec_select(w.p > w.q, sampled, vec_load(work->log_pi.at[0] + i)) -
                    vec_load(chance->log_large + i);
        vec_curve g = {{value, w.p, v, v * (w.q - w.p)}};
        vec_taylor_line(form, &f, (vec){0}, VEC_COUNT, 0);
        vec_taylor_compose(form, &f, &f, 1, g, &u);
        vec_taylor_store(form, &f, &work->result, i);
        store_zero_slots(form, g, w.q, &u, i, work);
    }
}

/* log(pi + (1 - pi) f(0)) = a + log(1 + exp(d)), with a = log pi, b = log(1 - pi) and
 * d = b - a + log f(0). The logistic function of d is the chance w that the zero is the family's.
 */
static void log_inflated_zero(const zi_kernel *kernel, const zi_rows *rows, int order,
                              zi_kernel_work *work)
{
    zi_jet *jet = &work->result;
    jet->live = zi_jet_slots(zi_family_predictors(kernel) | ZERO_BIT, order);
    kernel->family->evaluate(rows, order, NULL, jet);
    evaluate_link(kernel, rows, order, &work->log_pi, &work->log_rest);
    zi_logistic chance;
    FOR_LANES(i, rows->count)
    vec_logistic_put(&chance, i,
                     vec_load(work->log_rest.at[0] + i) + vec_load(jet->at[ZI_D0] + i) -
                         vec_load(work->log_pi.at[0] + i));
    zi_logistic_finish(&chance, rows->count);
    VEC_WITH_FORM(inflate, order, 1 + kernel->family->extra_predictors, kernel, rows->count,
                  &chance, work);
}

static void evaluate(const zi_kernel *kernel, const zi_rows *rows, int order, zi_kernel_work *work)
{
    if (kernel->law.zeros == ZIC_ZEROS_INFLATED && !rows->above) {
        log_inflated_zero(kernel, rows, order, work);
        return;
    }
    work->result.live = zi_jet_slots(zi_family_predictors(kernel), order);
    if (!zi_kernel_informs(kernel, rows->above, ZI_COUNT))
        work->result.live = 0;
    else if (zi_kernel_renormalises(kernel))
        log_renormalised(kernel, rows, order, work);
    else if (rows->above)
        zi_log_family(kernel, rows, order, &work->result, NULL, work);
    else
        kernel->family->evaluate(rows, order, NULL, &work->result);
    if (kernel->uses[ZI_ZERO])
        zi_add_log_side(kernel, rows, rows->above, order, &work->result, work);
}

const zi_mechanisms ZI_ISA(zi_mechanisms) = {evaluate};
