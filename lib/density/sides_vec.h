/* The steps that log-densities and means share, for *.isa.c files. */
#pragma once

#include "density/family_vec.h"
#include "density/jet_vec.h"
#include "density/kernel.h"

#define zi_log_family ZI_ISA(zi_log_family)
#define zi_log_family_mean ZI_ISA(zi_log_family_mean)
#define zi_log_complement_jet ZI_ISA(zi_log_complement_jet)
#define zi_log_add_jets ZI_ISA(zi_log_add_jets)
#define zi_log_side_sum ZI_ISA(zi_log_side_sum)
#define zi_add_log_side ZI_ISA(zi_add_log_side)

/* The set of predictors that the family depends on. */
static inline unsigned zi_family_predictors(const zi_kernel *kernel)
{
    return 1U << ZI_COUNT | (unsigned)kernel->uses[ZI_DISPERSION] << ZI_DISPERSION |
           (unsigned)kernel->uses[ZI_SHAPE] << ZI_SHAPE;
}

/* The rows with the count predictor held where the family can be renormalised. */
static inline zi_rows zi_hold_rows(const zi_rows *rows, zi_kernel_work *work)
{
    zi_rows held = *rows;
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

/* Replaces u, a function of the family's predictors, by log(1 - exp(u)). */
void zi_log_complement_jet(const zi_kernel *kernel, int count, int order, zi_jet *u,
                           zi_kernel_work *work);

/* Replaces `sum` by log(exp(sum) + exp(term)), and spoils `term`. */
void zi_log_add_jets(unsigned set, int count, int order, zi_jet *sum, zi_jet *term,
                     zi_kernel_work *work);

/* The log of the sum of y^power f(y) over one side of the threshold, for a power of 0 or 1. It
 * spoils work->term and work->series. */
void zi_log_side_sum(const zi_kernel *kernel, const zi_rows *rows, bool above, int power, int order,
                     zi_jet *sum, zi_kernel_work *work);

/* Adds log(1 - pi) above the hurdle and log pi below it, and makes their slots live. */
void zi_add_log_side(const zi_kernel *kernel, const zi_rows *rows, bool above, int order,
                     zi_jet *jet, zi_kernel_work *work);
