#include "density/mean.h"

#include "density/sides_vec.h"

/* A family whose counts end marks those beyond with a log-density below this. */
static const double log_impossible = -1e5;

/* Where the counts end by the first above the threshold, that one is the side's mean. */
static void keep_first_above(const zi_kernel *kernel, const zi_rows *rows, zi_jet *jet,
                             zi_kernel_work *work)
{
    int first = (int)kernel->law.threshold + 1;
    zi_log_term(kernel, rows, first + 1, 0, 0, &work->term, work);
    for (int i = 0; i < rows->count; i++)
        if (work->term.at[ZI_D0][i] < log_impossible) {
            FOR_SLOTS(s, jet->live)
            jet->at[s][i] = s == ZI_D0 ? log(first) : 0;
        }
}

/* log E[Y; Y is on one side of the threshold]. */
static void log_side_mean(const zi_kernel *kernel, const zi_rows *rows, bool above, int order,
                          zi_jet *jet, zi_kernel_work *work)
{
    zi_rows held = zi_hold_rows(rows, above, work);
    jet->live = zi_jet_slots(zi_family_predictors(kernel), order);
    zi_log_side_sum(kernel, &held, above, 1, order, jet, work);
    zi_log_side_sum(kernel, &held, above, 0, order, &work->zero, work);
    zi_jet_add(jet, -1, &work->zero, jet->live, rows->count);
    if (above && kernel->law.threshold > 0 && kernel->family->scalar->log_total)
        keep_first_above(kernel, &held, jet, work);
    if (kernel->uses[ZI_ZERO])
        zi_add_log_side(kernel, rows, above, order, jet, work);
}

static void evaluate(const zi_kernel *kernel, const zi_rows *rows, int kind, int order,
                     zi_kernel_work *work)
{
    zi_jet *jet = &work->result;
    if (kind == ZI_MEAN_PI) {
        jet->live = 0;
        zi_add_log_side(kernel, rows, false, order, jet, work);
    } else if (kind == ZI_MEAN_RESPONSE && zi_kernel_renormalises(kernel)) {
        log_side_mean(kernel, rows, true, order, jet, work);
        if (kernel->law.threshold > 0) {
            log_side_mean(kernel, rows, false, order, &work->part, work);
            zi_log_add_jets(zi_family_predictors(kernel) | 1U << ZI_ZERO, rows->count, order, jet,
                            &work->part, work);
        }
    } else {
        jet->live = zi_jet_slots(1U << ZI_COUNT, order);
        zi_log_family_mean(kernel, rows, 0, jet);
        if (kind == ZI_MEAN_RESPONSE && kernel->uses[ZI_ZERO])
            zi_add_log_side(kernel, rows, true, order, jet, work);
    }
}

const zi_means ZI_ISA(zi_means) = {evaluate};
