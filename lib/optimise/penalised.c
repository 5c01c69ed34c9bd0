#include "optimise/penalised.h"

static zic_status evaluate(void *context, const double *x, int want, zi_derivatives *result,
                           zic_error **error)
{
    const zi_penalised *self = context;
    ZI_CHECK(self->likelihood.evaluate(self->likelihood.context, x, want, result, error));
    result->value +=
        self->log_density(self->prior, x, want >= ZI_WANT_GRADIENT ? result->gradient : NULL,
                          want >= ZI_WANT_INFORMATION ? &result->information : NULL);
    return ZIC_OK;
}

zi_objective zi_penalised_objective(zi_penalised *penalised)
{
    zi_objective objective = penalised->likelihood;
    objective.context = penalised;
    objective.evaluate = evaluate;
    return objective;
}
