#include "method/stream/chunked_problem.h"

#include "base/random.h"
#include "data/recipe.h"
#include "data/survey.h"
#include "linalg/dense.h"

#include <stdio.h>

/* What the peers sum after the survey: doubles alone. The digest travels in exact halves. */
typedef struct {
    zi_totals totals;
    double rows, dropped, digest[2];
} census;

enum {
    CENSUS_LENGTH = sizeof(census) / sizeof(double)
};

static uint64_t mix(uint64_t digest, uint64_t value)
{
    return zi_mix_bits(digest + 0x9E3779B97F4A7C15U) ^ value;
}

static uint64_t mix_string(uint64_t digest, const char *string)
{
    for (; *string; string++)
        digest = mix(digest, (unsigned char)*string);
    return mix(digest, 0);
}

static uint64_t layout_of(const zic_design *design)
{
    uint64_t digest = design->recipe ? mix_string(0, zi_recipe_formula(design->recipe)) : 0;
    for (const zi_design_part *part = design->parts; part < design->parts + ZI_DESIGN_PARTS;
         part++) {
        digest = mix(digest, (uint64_t)(2 * part->width + (part->offset.data != NULL)));
        for (int64_t j = 0; j < part->width; j++)
            digest = mix_string(digest, part->names[j]);
    }
    return digest;
}

static uint64_t mix_spec(uint64_t digest, const zic_spec *spec)
{
    int64_t choices[] = {spec->law.family,
                         spec->law.zeros,
                         spec->law.link,
                         spec->law.threshold,
                         spec->restarts,
                         spec->estimator,
                         spec->method == ZIC_METHOD_EM,
                         0};
    memcpy(&choices[ZI_LENGTH(choices) - 1], &spec->penalty, sizeof spec->penalty);
    for (int64_t k = 0; k < ZI_LENGTH(choices); k++)
        digest = mix(digest, (uint64_t)choices[k]);
    return digest;
}

static zic_status check_design(zi_chunked_problem *self, const zic_design *design,
                               zic_error **error)
{
    if (design->latent_count > 0)
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "latent terms need all the rows in one design");
    if (zi_design_is_sampled(design))
        return ZI_FAIL(error, ZIC_ERROR_UNSUPPORTED,
                       "sampling weights need all the rows in one design");
    if (self->fit && layout_of(design) != self->layout)
        return ZI_FAIL(error, ZIC_ERROR_DATA,
                       "its columns, offsets or coding of factors differ from the first chunk's; "
                       "with a formula, build each chunk by zic_design_like");
    return ZIC_OK;
}

/* Sets `*design` to NULL after the last chunk. Free `chunk` even after a failure. */
static zic_status read_chunk(zi_chunked_problem *self, int64_t index, const zic_design **design,
                             zi_chunk *chunk, zic_error **error)
{
    *design = NULL;
    *chunk = (zi_chunk){0};
    zi_pool_free(&self->design_pool);
    ZI_CHECK(zi_team_poll(self->team, error));
    if (self->next(self->payload, index, design) != 0)
        return ZI_FAIL(error, ZIC_ERROR_CANCELLED, "the callback did not give chunk %lld",
                       (long long)index + 1);
    if (*design == NULL)
        return ZIC_OK;
    ZI_CHECK(zi_spec_adapt_design(self->spec, design, &self->design_pool, error));
    zic_error *cause = NULL;
    zic_status status = check_design(self, *design, &cause);
    if (status == ZIC_OK)
        status = zi_chunk_init(chunk, &self->spec->law, *design, self->team, &cause);
    if (status == ZIC_ERROR_DATA && self->budget < INT64_MAX)
        zi_error_set(error, status, "chunk %lld: %s", (long long)index + 1,
                     zic_error_message(cause));
    else if (status != ZIC_OK)
        zi_error_set(error, status, "%s", zic_error_message(cause));
    zic_error_free(cause);
    return status;
}

static zic_status meet_first_design(zi_chunked_problem *self, const zic_design *design,
                                    zic_error **error)
{
    zi_kernel kernel;
    ZI_CHECK(zi_kernel_init(&kernel, &self->spec->law, zi_isa_best(), error));
    ZI_CHECK(zi_fit_create(self->spec, design, &self->fit, error));
    self->layout = layout_of(design);
    zi_sketch_init(&self->sketch, &self->pool, &kernel, design);
    zi_reservoir_init(&self->reservoir, &self->pool, design);
    return ZI_POOL_STATUS(&self->pool, error);
}

static void release_chunk(void *chunk)
{
    zi_chunk_free(chunk);
}

/* Takes the chunk over while the budget lasts, and then lets all of them go. */
static zic_status keep(zi_chunked_problem *self, zi_chunk *chunk, int64_t *bytes, zic_error **error)
{
    *bytes += zi_chunk_bytes(chunk);
    if (*bytes > self->budget) {
        zi_pool_free(&self->kept_pool);
        self->kept = NULL;
        self->last_kept = NULL;
        return ZIC_OK;
    }
    zi_kept_chunk *kept = ZI_NEW(&self->kept_pool, zi_kept_chunk, 1);
    if (kept) {
        kept->chunk = *chunk;
        *chunk = (zi_chunk){0};
        *self->last_kept = kept;
        self->last_kept = &kept->next;
        zi_pool_defer(&self->kept_pool, release_chunk, &kept->chunk);
    }
    return ZI_POOL_STATUS(&self->kept_pool, error);
}

static zic_status survey_own_rows(zi_chunked_problem *self, census *own, zic_error **error)
{
    zic_status status;
    zi_chunk chunk;
    self->last_kept = &self->kept;
    for (int64_t bytes = 0;; self->chunks++) {
        const zic_design *design;
        ZI_TRY(read_chunk(self, self->chunks, &design, &chunk, error));
        if (design == NULL)
            break;
        if (self->chunks == 0)
            ZI_TRY(meet_first_design(self, design, error));
        ZI_TRY(zi_sketch_add(&self->sketch, &chunk, self->team, error));
        zi_reservoir_add(&self->reservoir, design);
        const zi_blocked_rows *model = &chunk.model;
        const census added = {model->totals, (double)model->rows, (double)model->dropped};
        zi_axpy(CENSUS_LENGTH, 1, (const double *)&added, (double *)own);
        self->digest = mix(self->digest, model->digest);
        ZI_TRY(keep(self, &chunk, &bytes, error));
        zi_chunk_free(&chunk);
    }
    if (self->chunks == 0)
        status =
            ZI_FAIL(error, ZIC_ERROR_DATA,
                    "the callback gave no chunk; one without rows will do to name the columns");
out:
    zi_chunk_free(&chunk);
    return status;
}

static zic_status share_basis(zi_chunked_problem *self, zic_error **error)
{
    int64_t n = self->model.basis.size;
    self->to_user = ZI_NEW_RAW(&self->pool, double, n *n);
    self->message = ZI_NEW(&self->pool, double, 1 + n + n * n);
    ZI_CHECK(ZI_POOL_STATUS(&self->pool, error));
    double *unit = self->message;
    for (int64_t j = 0; j < n; j++) {
        unit[j] = 1;
        zi_standardisation_to_user(&self->model.basis, unit, self->to_user + j * n);
        unit[j] = 0;
    }
    for (zi_kept_chunk *kept = self->kept; kept; kept = kept->next)
        zi_chunk_share(&kept->chunk, self->to_user);
    return ZIC_OK;
}

static void begin_pass(zi_chunked_problem *self)
{
    snprintf(self->stage, sizeof self->stage, "pass %lld", (long long)++self->passes);
    zi_team_set_stage(self->team, self->stage);
}

zic_status zi_chunked_problem_survey(zi_chunked_problem *rows, zic_error **error)
{
    census all = {0};
    begin_pass(rows);
    ZI_CHECK(survey_own_rows(rows, &all, error));
    uint64_t digest = zi_mix_bits(mix(rows->digest, (uint64_t)rows->exchange->peers.rank));
    all.digest[0] = (uint32_t)digest;
    all.digest[1] = (uint32_t)(digest >> 32);
    ZI_CHECK(zi_exchange_sum(rows->exchange, mix_spec(rows->layout, rows->spec), (double *)&all,
                             CENSUS_LENGTH, error));
    if (all.rows == 0)
        return ZI_FAIL(error, ZIC_ERROR_DATA,
                       "no row can be fitted: %.0f have a missing value, and any others a weight "
                       "of 0",
                       all.dropped);
    ZI_CHECK(zi_sketch_gather(&rows->sketch, rows->exchange, error));
    zi_blocked_rows *model = &rows->model;
    ZI_CHECK(zi_sketch_model(&rows->sketch, &rows->spec->law, rows->team, model, error));
    model->totals = all.totals;
    model->nobs = all.totals.weight;
    model->rows = (int64_t)all.rows;
    model->dropped = (int64_t)all.dropped;
    model->digest = mix((uint64_t)all.digest[0], (uint64_t)all.digest[1]);
    return share_basis(rows, error);
}

void zi_chunked_problem_free(zi_chunked_problem *rows)
{
    zic_fit_free(rows->fit);
    zi_chunk_free(&rows->sample);
    zi_blocked_rows_free(&rows->model);
    zi_pool_free(&rows->kept_pool);
    zi_pool_free(&rows->design_pool);
    zi_pool_free(&rows->pool);
}

static zic_status read_and_add(zi_chunked_problem *self, const double *x, int want,
                               zi_derivatives *sums, zic_error **error)
{
    zic_status status;
    zi_chunk chunk;
    uint64_t digest = 0;
    for (int64_t index = 0;; index++) {
        const zic_design *design;
        zi_team_set_fraction(self->team, (double)index / (double)self->chunks);
        ZI_TRY(read_chunk(self, index, &design, &chunk, error));
        if (design == NULL)
            break;
        digest = mix(digest, chunk.model.digest);
        if (index == self->chunks)
            break;
        zi_chunk_share(&chunk, self->to_user);
        ZI_TRY(zi_chunk_add(&chunk, x, want, self->team, sums, error));
        zi_chunk_free(&chunk);
    }
    if (digest != self->digest)
        status = ZI_FAIL(error, ZIC_ERROR_DATA,
                         "the callback gave other rows in pass %lld than in the first; it must "
                         "start again whenever `index` is 0",
                         (long long)self->passes);
out:
    zi_chunk_free(&chunk);
    return status;
}

static int64_t message_length(const zi_chunked_problem *self, int want)
{
    int64_t n = self->model.basis.size;
    return 1 + (want >= ZI_WANT_GRADIENT ? n : 0) + (want >= ZI_WANT_INFORMATION ? n * n : 0);
}

static zi_derivatives new_sums(const zi_chunked_problem *self, int want)
{
    zi_fill(self->message, 0, message_length(self, want));
    int64_t n = self->model.basis.size;
    return (zi_derivatives){0, self->message + 1, {n, NULL, self->message + 1 + n}};
}

/* The result is the total over the peers of `scale` times their sums. */
static zic_status total(zi_chunked_problem *self, const zi_derivatives *sums, double scale,
                        int want, zi_derivatives *result, zic_error **error)
{
    int64_t n = self->model.basis.size, length = message_length(self, want);
    self->message[0] = sums->value;
    for (int64_t i = 0; i < length; i++)
        self->message[i] *= scale;
    ZI_CHECK(zi_exchange_sum(self->exchange, (uint64_t)want, self->message, length, error));
    result->value = self->message[0];
    if (want >= ZI_WANT_GRADIENT)
        zi_copy(result->gradient, sums->gradient, n);
    if (want >= ZI_WANT_INFORMATION) {
        zi_information_copy(&result->information, &sums->information);
        zi_information_mirror(&result->information);
    }
    return ZIC_OK;
}

static zic_status evaluate(void *context, const double *x, int want, zi_derivatives *result,
                           zic_error **error)
{
    zi_chunked_problem *self = context;
    zi_derivatives sums = new_sums(self, want);
    begin_pass(self);
    if (self->last_kept == NULL)
        ZI_CHECK(read_and_add(self, x, want, &sums, error));
    for (const zi_kept_chunk *kept = self->kept; kept; kept = kept->next)
        ZI_CHECK(zi_chunk_add(&kept->chunk, x, want, self->team, &sums, error));
    return total(self, &sums, 1, want, result, error);
}

zi_problem zi_chunked_problem_pose(zi_chunked_problem *rows)
{
    const zi_blocked_rows *model = &rows->model;
    /* Reading and waiting cost the same whatever is wanted, so the information is all but free. */
    return (zi_problem){.kernel = &model->kernel,
                        .basis = &model->basis,
                        .totals = &model->totals,
                        .objective = {.size = model->basis.size,
                                      .frozen = model->basis.aliased,
                                      .information_cost = 1,
                                      .context = rows,
                                      .evaluate = evaluate},
                        .rows = model->rows};
}

static zic_status evaluate_sample(void *context, const double *x, int want, zi_derivatives *result,
                                  zic_error **error)
{
    zi_chunked_problem *self = context;
    zi_derivatives sums = new_sums(self, want);
    ZI_CHECK(zi_chunk_add(&self->sample, x, want, self->team, &sums, error));
    return total(self, &sums, ldexp(1, self->reservoir.halvings), want, result, error);
}

zic_status zi_chunked_problem_pose_sample(zi_chunked_problem *rows, zi_problem *problem,
                                          zic_error **error)
{
    *problem = zi_chunked_problem_pose(rows);
    problem->objective.evaluate = evaluate_sample;
    ZI_CHECK(
        zi_chunk_init(&rows->sample, &rows->spec->law, &rows->reservoir.design, rows->team, error));
    zi_chunk_share(&rows->sample, rows->to_user);
    return ZIC_OK;
}
