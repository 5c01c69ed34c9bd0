#include "density/mean.h"

const zi_jet *zi_kernel_log_mean(const zi_kernel *kernel, const zi_rows *rows, int kind, int order,
                                 zi_kernel_work *work)
{
    ZI_ISA_SELECT(zi_means, kernel->isa)->evaluate(kernel, rows, kind, order, work);
    return &work->result;
}
