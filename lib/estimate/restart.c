#include "estimate/restart.h"

#include "base/random.h"
#include "estimate/newton.h"

#include <math.h>

bool zi_keep_better(zi_search *search, const zi_search *rival)
{
    double margin = 1e-7 + 1e-12 * fabs(rival->at.value);
    bool better = rival->at.value >
                  search->at.value + (rival->converged && !search->converged ? -margin : margin);
    if (better)
        zi_search_copy(search, rival);
    return better;
}

static bool looks_weak(const zi_maximum *maximum, const zi_problem *problem)
{
    return problem->kernel->law.zeros == ZIC_ZEROS_INFLATED &&
           maximum->inference.outcome != ZIC_OUTCOME_CONVERGED;
}

zic_status zi_restart(zi_maximum *maximum, const zi_problem *problem, int most, zic_error **error)
{
    if (!looks_weak(maximum, problem))
        return ZIC_OK;
    const zi_basis_part *zero = &problem->basis->parts[ZI_ZERO];
    zi_search *rival = &maximum->rival;
    zi_random random;
    zi_random_init(&random, 1, 0);
    bool moved = false;
    for (int k = 0; k < most; k++) {
        zi_problem_start(problem, rival->x);
        for (int64_t j = zero->first; j < zero->first + zero->dense; j++)
            rival->x[j] += problem->basis->aliased[j] ? 0 : 2 * zi_random_normal(&random);
        ZI_CHECK(zi_newton(rival, &problem->objective, (zi_newton_options){0}, error));
        moved |= zi_keep_better(&maximum->search, rival);
    }
    return moved ? zi_infer(&maximum->inference, problem, &maximum->search, error) : ZIC_OK;
}
