#include "method/stream/chunk.h"

#include "linalg/dense.h"

/* Whether any row is complete and has a weight; if none is, counts the incomplete ones. */
static bool has_rows(const zic_design *design, int64_t *dropped)
{
    for (int64_t row = 0; row < design->rows; row++) {
        uint8_t incomplete;
        zi_design_find_incomplete(design, row, 1, &incomplete);
        if (incomplete || isnan(zi_vector_at(design->response, row, 0)))
            ++*dropped;
        else if (zi_vector_at(design->weights, row, 1) != 0)
            return true;
    }
    return false;
}

zic_status zi_chunk_init(zi_chunk *chunk, const zi_response_distribution *law,
                         const zic_design *design, zi_team *team, zic_error **error)
{
    *chunk = (zi_chunk){0};
    zi_blocked_rows *model = &chunk->model;
    if (!has_rows(design, &model->dropped))
        return ZIC_OK;
    ZI_CHECK(zi_blocked_rows_init(model, law, design, ZI_COLUMNS_STANDARDISED, team, error));
    int64_t n = model->basis.size;
    chunk->from_user = ZI_NEW_RAW(&model->pool, double, n *n);
    chunk->from_shared = ZI_NEW_RAW(&model->pool, double, n *n);
    double *unit = ZI_NEW(&model->pool, double, n);
    ZI_CHECK(ZI_POOL_STATUS(&model->pool, error));
    memset(model->basis.aliased, false, (size_t)n);
    for (int64_t j = 0; j < n; j++) {
        unit[j] = 1;
        zi_standardisation_to_working(&model->basis, unit, chunk->from_user + j * n);
        unit[j] = 0;
    }
    return ZIC_OK;
}

void zi_chunk_free(zi_chunk *chunk)
{
    zi_blocked_rows_free(&chunk->model);
}

int64_t zi_chunk_bytes(const zi_chunk *chunk)
{
    const zi_blocked_rows *model = &chunk->model;
    int64_t n = model->basis.size;
    return (int64_t)sizeof *chunk +
           (int64_t)sizeof(double) *
               (model->block_count * (model->stored_columns + 1) * ZI_STRIDE + 3 * n * n);
}

void zi_chunk_share(zi_chunk *chunk, const double *to_user)
{
    int64_t n = chunk->model.basis.size;
    if (n > 0)
        zi_gemm('N', 'N', n, n, n, 1, chunk->from_user, n, to_user, n, 0, chunk->from_shared, n);
}

zic_status zi_chunk_add(const zi_chunk *chunk, const double *x, int want, zi_team *team,
                        zi_derivatives *sums, zic_error **error)
{
    if (chunk->model.rows == 0)
        return ZIC_OK;
    zic_status status;
    zi_pass pass;
    int64_t n = chunk->model.basis.size;
    const double *map = chunk->from_shared;
    ZI_TRY(zi_pass_init(&pass, &chunk->model, team, error));
    double *own_x = ZI_NEW(&pass.pool, double, n), *half = ZI_NEW_RAW(&pass.pool, double, n *n);
    zi_derivatives own = {0, ZI_NEW_RAW(&pass.pool, double, n),
                          zi_information_new(&pass.pool, n, NULL)};
    ZI_TRY(ZI_POOL_STATUS(&pass.pool, error));
    for (int64_t j = 0; j < n; j++)
        zi_axpy(n, x[j], map + j * n, own_x);
    ZI_TRY(zi_pass_evaluate(&pass, own_x, want, &own, error));
    sums->value += own.value;
    for (int64_t j = 0; want >= ZI_WANT_GRADIENT && j < n; j++)
        sums->gradient[j] += zi_dot(n, map + j * n, own.gradient);
    if (want >= ZI_WANT_INFORMATION && n > 0) {
        zi_gemm('N', 'N', n, n, n, 1, own.information.values, n, map, n, 0, half, n);
        zi_gemm('T', 'N', n, n, n, 1, map, n, half, n, 1, sums->information.values, n);
    }
out:
    zi_pass_free(&pass);
    return status;
}
