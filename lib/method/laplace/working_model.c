#include "method/laplace/working_model.h"

#include "linalg/dense.h"
#include "method/laplace/state.h"

/* That of a standard error of 100 on a standardised column. */
static const double least_information = 1e-4;

void zi_working_model_init(zi_working_model *working, zi_pool *pool, const zi_laplace *laplace)
{
    int64_t p = laplace->latent->model->basis.size, n = laplace->pattern.size;
    *working =
        (zi_working_model){p,
                           n,
                           ZI_NEW_RAW(pool, double, (p * p)),
                           ZI_NEW_RAW(pool, double, (n * p)),
                           ZI_NEW_RAW(pool, double, zi_pattern_entries(&laplace->pattern) + 1),
                           ZI_NEW_RAW(pool, double, n)};
}

zic_status zi_working_model_update(zi_working_model *working, zi_laplace *laplace,
                                   zic_error **error)
{
    const double *sensitivity;
    ZI_CHECK(zi_laplace_sensitivity(laplace, &sensitivity, error));
    zi_copy(working->cross, laplace->state->cross, working->effects * working->coefficients);
    zi_laplace_sum_fixed(laplace, &(zi_information){working->coefficients, NULL, working->fixed});
    zi_fill(working->latent, 0, zi_pattern_entries(&laplace->pattern) + 1);
    zi_fill(working->score, 0, working->effects);
    zi_laplace_add_rows(laplace, working->score, working->latent);
    return ZIC_OK;
}

bool zi_working_model_absorb(const zi_working_model *working, zi_factor *h, const bool *aliased,
                             double *solved, double *factor)
{
    int64_t p = working->coefficients, n = working->effects;
    zi_copy(solved, working->cross, n * p);
    zi_factor_solve(h, p, solved);
    zi_copy(factor, working->fixed, p * p);
    zi_gemm('T', 'N', p, p, n, -1, working->cross, n, solved, n, 1, factor, p);
    for (int64_t j = 0; j < p; j++) {
        factor[j * p + j] += least_information;
        if (aliased[j])
            zi_fill(solved + j * n, 0, n);
    }
    zi_hold_coordinates(p, aliased, factor, NULL);
    return zi_cholesky(p, factor);
}
