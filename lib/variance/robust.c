#include "variance/robust.h"

#include "linalg/dense.h"
#include "linalg/product.h"
#include "result/fitted_latent.h"
#include "result/small_sample.h"

#include <stdlib.h>

/* A pivot below this share of the largest is rounding. */
static const double rounding_share = 1e-14;

static zi_paragraph *copy_paragraphs(zi_pool *pool, const zi_paragraph *source)
{
    zi_paragraph *first = NULL;
    for (zi_paragraph **end = &first; source; source = source->next, end = &(*end)->next) {
        *end = ZI_NEW(pool, zi_paragraph, 1);
        if (*end == NULL)
            break;
        **end = (zi_paragraph){.text = source->text, .code = source->code};
    }
    return first;
}

/* Copies all but the pool and the count of shares, which other threads may be changing. */
static void copy_fields(zic_fit *target, const zic_fit *source, zi_pool *pool)
{
    size_t start = offsetof(zic_fit, spec);
    _Static_assert(offsetof(zic_fit, shares) < offsetof(zic_fit, spec), "shares is not copied");
    memcpy((char *)target + start, (const char *)source + start, sizeof *target - start);
    target->notes = copy_paragraphs(pool, source->notes);
    target->sections = copy_paragraphs(pool, source->sections);
}

static void release_share(void *fit)
{
    zic_fit_free(fit);
}

static zic_status derive(const zic_fit *owner, const zic_fit *source, zic_fit **copy,
                         zic_error **error)
{
    zic_fit *self = zi_pool_new_handle(sizeof *self);
    if (self == NULL)
        return ZI_OUT_OF_MEMORY(error);
    ((zic_fit *)owner)->shares++;
    zi_pool_defer(&self->pool, release_share, (zic_fit *)owner);
    copy_fields(self, source, &self->pool);
    if (self->pool.failed) {
        zic_fit_free(self);
        return ZI_OUT_OF_MEMORY(error);
    }
    *copy = self;
    return ZIC_OK;
}

zic_status zi_fit_derive(const zic_fit *fit, zic_fit **copy, zic_error **error)
{
    return derive(fit, fit, copy, error);
}

zic_status zic_fit_with_coefficients(const zic_fit *fit, const double *coefficients, int64_t length,
                                     zic_fit **moved, zic_error **error)
{
    ZI_REQUIRE_POINTER(moved);
    *moved = NULL;
    ZI_REQUIRE_POINTER(fit);
    ZI_REQUIRE_POINTER(coefficients);
    ZI_REQUIRE_LENGTH(length, fit->first[ZI_PREDICTORS]);
    if (zi_fit_is_posterior(fit))
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "a posterior predicts from its draws, so its coefficients cannot be moved");
    zic_fit *copy = NULL;
    ZI_CHECK(zi_fit_derive(fit, &copy, error));
    copy->estimate = zi_pool_copy(&copy->pool, fit->estimate, fit->size, sizeof *fit->estimate);
    if (copy->estimate == NULL) {
        zic_fit_free(copy);
        return ZI_OUT_OF_MEMORY(error);
    }
    for (int64_t j = 0; j < length; j++)
        copy->estimate[j] = fit->flags[j] == ZIC_FLAG_NONE ? coefficients[j] : fit->estimate[j];
    *moved = copy;
    return ZIC_OK;
}

bool zi_fit_is_robust(const zic_fit *fit)
{
    return fit->statistics[ZIC_STATISTIC_ROBUST] == 1;
}

zic_status zi_fit_derive_model_based(const zic_fit *fit, zic_fit **copy, zic_error **error)
{
    if (zi_fit_is_robust(fit) && fit->model_based == NULL)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "the fit was saved with robust errors in place of the model's own, which "
                       "this needs; fit the model again");
    return derive(fit, fit->model_based ? fit->model_based : fit, copy, error);
}

/* Replaces a semidefinite matrix, read from its lower triangle, by an F with F F' equal to it. */
static void take_root(int64_t n, double *a, zi_pool *pool)
{
    zi_pool scratch = {0};
    int32_t *order = ZI_NEW_RAW(&scratch, int32_t, n);
    double *work = ZI_NEW_RAW(&scratch, double, (2 * n)), largest = 0;
    for (int64_t k = 0; k < n; k++)
        largest = fmax(largest, a[k * n + k]);
    int64_t rank =
        scratch.failed ? 0 : zi_cholesky_pivoted(n, a, rounding_share * largest, order, work);
    for (int64_t k = 0; k < rank; k++) {
        for (int64_t j = 0; j < n; j++)
            work[order[j]] = j < k ? 0 : a[k * n + j];
        zi_copy(a + k * n, work, n);
    }
    zi_fill(a + rank * n, 0, (n - rank) * n);
    pool->failed |= scratch.failed;
    zi_pool_free(&scratch);
}

zic_status zi_fit_set_middle(zic_fit *fit, double *middle, zic_error **error)
{
    int64_t rank = fit->covariance.rank;
    if (!isfinite(zi_largest(rank * rank, middle)))
        return ZI_FAIL(error, ZIC_ERROR_NUMERIC, "the robust covariance overflows");
    take_root(rank, middle, &fit->pool);
    return zi_fit_set_middle_root(fit, middle, error);
}

zic_status zi_fit_set_middle_root(zic_fit *fit, const double *middle_root, zic_error **error)
{
    zi_pool *pool = &fit->pool;
    int64_t rank = fit->covariance.rank;
    zic_fit *before = ZI_NEW(pool, zic_fit, 1);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    copy_fields(before, fit, pool);
    fit->model_based = before;
    zi_fit_set_small_sample(fit, NULL);
    /* What was said of the errors that these replace no longer holds. */
    for (zi_paragraph **note = &fit->notes; *note;)
        if ((*note)->code == ZIC_NOTE_ERRORS)
            *note = (*note)->next;
        else
            note = &(*note)->next;
    zi_pool scratch = {0};
    const double *factor = zi_covariance_factor(&fit->covariance, &scratch);
    if (factor)
        fit->covariance = (zi_covariance){
            fit->size, rank, zi_product(pool, 'N', fit->size, rank, rank, factor, middle_root)};
    pool->failed |= scratch.failed;
    zi_pool_free(&scratch);
    fit->statistics[ZIC_STATISTIC_ROBUST] = 1;
    zi_fitted_latent *latent =
        fit->latent ? zi_pool_copy(pool, fit->latent, 1, sizeof *latent) : NULL;
    if (latent) {
        latent->root =
            zi_product(pool, 'N', latent->terms.size, rank, rank, latent->root, middle_root);
        latent->hyper_root = zi_product(pool, 'N', latent->terms.hyper_count, rank, rank,
                                        latent->hyper_root, middle_root);
        fit->latent = latent;
    }
    return ZI_POOL_STATUS(pool, error);
}

static int compare_keys(const void *a, const void *b)
{
    int32_t x = *(const int32_t *)a, y = *(const int32_t *)b;
    return (x > y) - (x < y);
}

/* Replaces the codes by their ranks, so that sparse ones such as postcodes need no large table. */
static void rank_codes(zi_clusters *clusters, int64_t rows, int32_t *sorted)
{
    int64_t used = 0;
    for (int64_t row = 0; row < rows; row++)
        if (clusters->of_row[row] >= 0 && (used == 0 || sorted[used - 1] != clusters->of_row[row]))
            sorted[used++] = clusters->of_row[row];
    qsort(sorted, (size_t)used, sizeof *sorted, compare_keys);
    for (int64_t k = 0; k < used; k++)
        if (k == 0 || sorted[k] != sorted[clusters->count - 1])
            sorted[clusters->count++] = sorted[k];
    for (int32_t *code = clusters->of_row; code < clusters->of_row + rows; code++) {
        const int32_t *found =
            bsearch(code, sorted, (size_t)clusters->count, sizeof *sorted, compare_keys);
        *code = found ? (int32_t)(found - sorted) : -1;
    }
}

zic_status zi_clusters_init(zi_clusters *clusters, const zi_blocked_rows *model,
                            const zic_design *design, const int32_t *codes, int64_t length,
                            zi_pool *pool, zic_error **error)
{
    *clusters = (zi_clusters){0};
    int64_t expected = codes ? design->rows : 0;
    ZI_REQUIRE(length == expected, "`length` is %lld, but must be %lld for these `clusters`",
               (long long)length, (long long)expected);
    if (codes == NULL)
        return ZIC_OK;
    clusters->of_row = ZI_NEW_RAW(pool, int32_t, length);
    int32_t *sorted = ZI_NEW_RAW(pool, int32_t, length);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    memset(clusters->of_row, -1, (size_t)length * sizeof *codes);
    int64_t missing = length;
    for (int64_t slot = 0; slot < model->block_count * ZI_BLOCK; slot++) {
        int64_t row = model->source[slot];
        clusters->of_row[row] = codes[row];
        missing = codes[row] < 0 ? zi_min(missing, row) : missing;
    }
    if (missing < length)
        return ZI_FAIL(error, ZIC_ERROR_DATA, "row %lld was fitted, but its cluster is missing",
                       (long long)missing + 1);
    rank_codes(clusters, length, sorted);
    if (clusters->count < 2)
        return ZI_FAIL(error, ZIC_ERROR_DATA,
                       "all rows are in one cluster, but errors need at least two");
    return ZIC_OK;
}

void zi_fit_set_clusters(zic_fit *fit, int64_t count)
{
    enum {
        ENOUGH_CLUSTERS = 40
    };
    fit->statistics[ZIC_STATISTIC_CLUSTERS] = (double)count;
    if (count < ENOUGH_CLUSTERS)
        zi_fit_add_note(fit, ZIC_NOTE_ERRORS,
                        "With fewer than about %d clusters such errors tend to be too small.",
                        ENOUGH_CLUSTERS);
}
