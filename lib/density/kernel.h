/* The row kernel: log-densities of a block of rows, and their derivatives in the predictors. */
#pragma once

#include "base/error.h"
#include "density/family.h"
#include "density/link.h"

#define ZI_MOST_THRESHOLD 1000

/* Below this count predictor 1 - f(0) would underflow, so a renormalised family is held there. */
#define ZI_LEAST_RENORMALISED_PREDICTOR (-150.0)

/* A hurdle renormalises the family on each side of its threshold, and truncation is a hurdle with
 * pi = 0. */
static inline bool zi_is_renormalised(int32_t zeros)
{
    return zeros == ZIC_ZEROS_HURDLE || zeros == ZIC_ZEROS_TRUNCATED;
}

/* A distribution without its parameters. */
typedef struct {
    int32_t family, zeros, link;
    int64_t threshold;
} zi_response_distribution;

/* Scratch for one thread. It needs no zeroing, and is too large for a stack. */
typedef struct {
    zi_jet result, zero;
    zi_curve terms, log_pi, log_rest, outer;
    double held[ZI_STRIDE];
    /* Only for means and for a hurdle above 0. */
    double counts[ZI_STRIDE];
    zi_jet term, series, part;
} zi_kernel_work;

/* Immutable, so threads may share it. */
typedef struct zi_kernel {
    zi_response_distribution law;
    int isa;
    const zi_family *family;
    bool uses[ZI_PREDICTORS];
    /* Second derivatives of an inflated zero are EM's: those of the expected log-likelihood had
     * structural zeros been observed. */
    bool complete_data;
} zi_kernel;

zic_status zi_kernel_init(zi_kernel *kernel, const zi_response_distribution *law, int isa,
                          zic_error **error);

/* Whether the zero mechanism takes mass from the family. A positive one has none at 0 to take. */
static inline bool zi_kernel_renormalises(const zi_kernel *kernel)
{
    return zi_is_renormalised(kernel->law.zeros) && kernel->family->support != ZI_SUPPORT_POSITIVE;
}

/* The greatest responses: counts that a double holds exactly, and amounts whose mean the kernel
 * can exponentiate and cube. */
#define ZI_LARGEST_COUNT 0x1p53
#define ZI_LARGEST_AMOUNT 1e60

static inline bool zi_is_count(double y)
{
    return y >= 0 && y <= ZI_LARGEST_COUNT && (double)(int64_t)y == y;
}

/* Whether y is a count or an amount, as the family requires. */
static inline bool zi_kernel_takes(const zi_kernel *kernel, double y)
{
    return zi_family_is_continuous(kernel->family) ? y >= 0 && y <= ZI_LARGEST_AMOUNT
                                                   : zi_is_count(y);
}

static inline bool zi_kernel_gives_zeros(const zi_kernel *kernel)
{
    return kernel->uses[ZI_ZERO] || (kernel->law.zeros != ZIC_ZEROS_TRUNCATED &&
                                     kernel->family->support != ZI_SUPPORT_POSITIVE);
}

/* Log-densities with derivatives up to `order` (0 to 3). The result lies in `work`. */
const zi_jet *zi_kernel_evaluate(const zi_kernel *kernel, const zi_rows *rows, int order,
                                 zi_kernel_work *work);

/* Fills a table whose `size` and `terms` the caller has set, for a constant dispersion predictor.
 */
void zi_kernel_tabulate(const zi_kernel *kernel, double dispersion, int order,
                        zi_count_table *table, zi_kernel_work *work);

/* Whether rows on this side of the hurdle say anything of a predictor. */
bool zi_kernel_informs(const zi_kernel *kernel, bool above, int predictor);

/* The part that is compiled for each instruction set. */
typedef struct {
    void (*evaluate)(const zi_kernel *kernel, const zi_rows *rows, int order, zi_kernel_work *work);
} zi_mechanisms;

ZI_ISA_DECLARE(zi_mechanisms, zi_mechanisms);
