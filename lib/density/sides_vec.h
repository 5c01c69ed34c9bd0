/* The steps that log-densities and means share, for *.isa.c files. */
#pragma once

#include "density/family_vec.h"
#include "density/jet_vec.h"
#include "density/kernel.h"

#define zi_log_family ZI_ISA(zi_log_family)
#define zi_log_family_mean ZI_ISA(zi_log_family_mean)
#define zi_log_complement_curve ZI_ISA(zi_log_complement_curve)
#define zi_log_add_jets ZI_ISA(zi_log_add_jets)
#define zi_log_term ZI_ISA(zi_log_term)
#define zi_log_side_sum ZI_ISA(zi_log_side_sum)
#define zi_add_log_side ZI_ISA(zi_add_log_side)

/* The set of predictors that the family depends on. */
static inline unsigned zi_family_predictors(const zi_kernel *kernel)
{
    return 1U << ZI_COUNT | ((1U << kernel->family->extra_predictors) - 1) << ZI_DISPERSION;
}

/* Adds a function of one predictor to a jet. */
VEC_INLINE void vec_add_curve(zi_jet *jet, int predictor, int i, int order, vec_curve curve)
{
    for (int k = 0; k < 4; k++) {
        double *target = jet->at[zi_pure_slot(predictor, k)] + i;
        if (k <= order)
            vec_store(target, vec_load(target) + curve.d[k]);
    }
}

/* The rows as they are renormalised on one side, with the count predictor held where that works. */
static inline zi_rows zi_hold_rows(const zi_rows *rows, bool above, zi_kernel_work *work)
{
    zi_rows held = *rows;
    held.unnormalised = !above;
    held.predictor[ZI_COUNT] = work->held;
    FOR_LANES(i, rows->count)
    vec_store(work->held + i, vec_at_least(vec_load(rows->predictor[ZI_COUNT] + i),
                                           ZI_LEAST_RENORMALISED_PREDICTOR));
    return held;
}

/* log f(y), and log f(0) unless `at_zero` is NULL. */
void zi_log_family(const zi_kernel *kernel, const zi_rows *rows, int order, zi_jet *at_y,
                   zi_jet *at_zero, zi_kernel_work *work);

/* The log of the family's mean, for an order of 0 or 1. */
void zi_log_family_mean(const zi_kernel *kernel, const zi_rows *rows, int order, zi_jet *jet);

/* log(1 - exp(u)) and its derivatives in u. */
void zi_log_complement_curve(int count, int order, const double *u, zi_curve *curve);

/* Replaces `sum` by log(exp(sum) + exp(term)), and spoils `term`. */
void zi_log_add_jets(unsigned set, int count, int order, zi_jet *sum, zi_jet *term,
                     zi_kernel_work *work);

/* log(y^power f(y)), at one y for every row. */
void zi_log_term(const zi_kernel *kernel, const zi_rows *rows, int y, int power, int order,
                 zi_jet *term, zi_kernel_work *work);

/* The log of the sum of y^power f(y) over one side of the threshold, for a power of 0 or 1. It
 * spoils work->term and work->series. */
void zi_log_side_sum(const zi_kernel *kernel, const zi_rows *rows, bool above, int power, int order,
                     zi_jet *sum, zi_kernel_work *work);

/* Adds log(1 - pi) above the hurdle and log pi below it, and makes their slots live. The jet
 * must not yet depend on the zero predictor. */
void zi_add_log_side(const zi_kernel *kernel, const zi_rows *rows, bool above, int order,
                     zi_jet *jet, zi_kernel_work *work);
