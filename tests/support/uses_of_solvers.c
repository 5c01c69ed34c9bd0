#include "uses.h"

#include "linalg/iterative.h"
#include "result/fitted_latent.h"

/* No scene is large enough for its fit to go without a factor. */
USE(use_iterative)
{
    zic_status status;
    zi_pool pool = {0};
    const zi_fitted_latent *latent = given->fit->latent;
    zi_iterative *iterative = NULL;
    int32_t n = latent->pattern.size, *order = ZI_NEW(&pool, int32_t, n);
    bool refined = false;
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    for (int32_t k = 0; k < n; k++)
        order[k] = n - 1 - k;
    ZI_TRY(zi_iterative_new(&pool, &latent->pattern, order, &iterative, error));
    zi_iterative_update(iterative, latent->hessian);
    ZI_TRY(zi_iterative_refine(iterative, latent->sd, 0, &refined, error));
    zi_iterative_select_inverse(iterative, true, scene_numbers[0]);
    digest_numbers(run, scene_numbers[0], zi_pattern_entries(&latent->pattern));
out:
    zi_pool_free(&pool);
    return status;
}
