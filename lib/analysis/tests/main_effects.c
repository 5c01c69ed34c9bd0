#include "analysis/tests/main_effects.h"

#include "analysis/tests/likelihood_ratio.h"
#include "analysis/tests/wald.h"
#include "fitting/builder.h"
#include "linalg/dense.h"

static bool contains(const zi_selection *selection, int64_t outer, int64_t inner)
{
    return zi_selection_part(selection, outer) == zi_selection_part(selection, inner) &&
           zi_term_is_marginal(&selection->terms[inner], &selection->terms[outer]);
}

/* Appends the parameters of a term that are not aliased. */
static void list_parameters(const zic_fit *fit, const zi_selection *selection, int64_t term,
                            int64_t *indices, int64_t *count)
{
    int64_t first = fit->first[zi_selection_part(selection, term)] + selection->terms[term].first;
    for (int64_t j = first; j < first + selection->terms[term].width; j++)
        if (fit->flags[j] != ZIC_FLAG_ALIASED)
            indices[(*count)++] = j;
}

/* With b the term's coefficients, c those of the terms that contain it and V their covariance,
 * b - V_bc V_cc^-1 c estimates b in the model without c (Fox 2016). Leaves `*count` at 0 if V_cc
 * is not positive definite. */
static zic_status pose_type_two(const zic_fit *fit, const zi_selection *selection, int64_t term,
                                zi_pool *pool, double *rows, int64_t *count, zic_error **error)
{
    int64_t n = fit->size, own = 0, higher = 0;
    int64_t *b = ZI_NEW(pool, int64_t, n), *c = ZI_NEW(pool, int64_t, n);
    double *covariance = ZI_NEW_RAW(pool, double, (n * n));
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    list_parameters(fit, selection, term, b, &own);
    for (int64_t t = 0; t < selection->count; t++)
        if (contains(selection, t, term))
            list_parameters(fit, selection, t, c, &higher);
    double *factor = ZI_NEW(pool, double, (higher * higher)), *slope = ZI_NEW(pool, double, higher);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    ZI_CHECK(zic_fit_covariance(fit, covariance, n * n, error));
    for (int64_t k = 0; k < higher * higher; k++)
        factor[k] = covariance[c[k / higher] * n + c[k % higher]];
    if (higher > 0 &&
        !(isfinite(zi_largest(higher * higher, factor)) && zi_cholesky(higher, factor)))
        return ZIC_OK;
    for (; *count < own; (*count)++, rows += n) {
        for (int64_t k = 0; k < higher; k++)
            slope[k] = covariance[b[*count] * n + c[k]];
        if (higher > 0)
            zi_cholesky_solve(higher, factor, slope);
        rows[b[*count]] = 1;
        for (int64_t k = 0; k < higher; k++)
            rows[c[k]] = -slope[k];
    }
    return ZIC_OK;
}

/* A hypothesis that involves a flagged parameter, or more than the covariance can bear, has no
 * test. */
static zic_status test_jointly(const zic_fit *fit, const double *rows, int64_t count, zi_test *test,
                               zic_error **error)
{
    zic_tests *table = NULL;
    zic_error *cause = NULL;
    if (count > 0 && zi_wald_table(fit, rows, count, NULL, NULL, &table, &cause) == ZIC_OK) {
        zi_copy(test->values, table->rows[table->count - 1].values, ZI_TEST_VALUES);
        test->reference = table->rows[table->count - 1].reference;
    }
    bool no_memory = zic_error_status(cause) == ZIC_ERROR_MEMORY;
    zic_error_free(cause);
    zic_tests_free(table);
    return no_memory ? ZI_OUT_OF_MEMORY(error) : ZIC_OK;
}

zic_status zi_test_main_effect_by_wald(const zic_fit *fit, const zi_selection *selection,
                                       int64_t term, int32_t type, zi_test *test, zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    const zi_fixed_term *tested = &selection->terms[term];
    int32_t part = zi_selection_part(selection, term);
    int64_t count = type == ZIC_SUMS_III ? tested->width : 0;
    double *rows = ZI_NEW(&pool, double, (tested->width * fit->size));
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    ZI_TRY(type == ZIC_SUMS_III ? zi_design_main_effect(selection->design, part, tested,
                                                        rows + fit->first[part], fit->size, error)
                                : pose_type_two(fit, selection, term, &pool, rows, &count, error));
    status = test_jointly(fit, rows, count, test, error);
out:
    zi_pool_free(&pool);
    return status;
}

zic_status zi_test_main_effect_by_ratio(const zic_fit *fit, const zi_selection *selection,
                                        int64_t term, uint64_t seed, zi_team *team, zi_test *test,
                                        zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    zic_design *design = NULL;
    zic_fit *with = NULL, *without = NULL;
    zic_spec held = zi_fit_held_spec(fit);
    bool *subset = ZI_NEW(&pool, bool, selection->count);
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    for (int64_t t = 0; t < selection->count; t++)
        subset[t] = !contains(selection, t, term);
    ZI_TRY(zi_selection_design(selection, subset, &design, error));
    ZI_TRY(zi_fit_on_team(&held, design, team, &with, error));
    ZI_TRY(zi_selection_fit_moved(selection, subset, term, with, true, team, &without, error));
    status = zi_test_set_ratio(test, (zi_fitted){without, NULL}, (zi_fitted){with, design},
                               (zi_nesting){.nested = true}, seed, team, error);
out:
    zic_fit_free(without);
    zic_fit_free(with);
    zic_design_free(design);
    zi_pool_free(&pool);
    return status;
}
