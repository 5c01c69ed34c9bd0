#include "analysis/tests/expanded.h"

#include "data/survey.h"
#include "predict/pointwise.h"
#include "terms/smooths/smooth.h"

#include <math.h>

static const double most_expanded_rows = 5e6;

/* Copies already made, since parts share a column by sharing its pointer. */
typedef struct copy {
    const struct copy *next;
    const void *source;
    int64_t stride;
    void *data;
} copy;

typedef struct {
    zi_pool *pool;
    int64_t count, *rows;
    const copy *copies;
} gatherer;

static const void *gather(gatherer *self, const void *source, int64_t stride, size_t size)
{
    if (source == NULL)
        return NULL;
    for (const copy *known = self->copies; known; known = known->next)
        if (known->source == source && known->stride == stride)
            return known->data;
    copy *made = ZI_NEW(self->pool, copy, 1);
    char *data = zi_pool_alloc_raw(self->pool, self->count, size);
    if (self->pool->failed)
        return NULL;
    for (int64_t i = 0; i < self->count; i++)
        memcpy(data + (size_t)i * size,
               (const char *)source + self->rows[i] * stride * (int64_t)size, size);
    *made = (copy){self->copies, source, stride, data};
    self->copies = made;
    return data;
}

static void gather_vector(gatherer *self, zi_vector *vector)
{
    *vector = (zi_vector){gather(self, vector->data, vector->stride, sizeof(double)), 1};
}

static void gather_part(gatherer *self, zi_design_part *part)
{
    zi_column_group *groups =
        zi_pool_copy(self->pool, part->groups, part->group_count, sizeof *groups);
    for (int64_t g = 0; groups && g < part->group_count; g++) {
        gather_vector(self, &groups[g].values);
        groups[g].codes = gather(self, groups[g].codes, 1, sizeof(int32_t));
    }
    part->groups = groups;
    zi_levels *absorbed =
        zi_pool_copy(self->pool, part->absorbed, part->absorbed_count, sizeof *absorbed);
    for (int64_t k = 0; absorbed && k < part->absorbed_count; k++)
        absorbed[k].codes = gather(self, absorbed[k].codes, 1, sizeof(int32_t));
    part->absorbed = absorbed;
    gather_vector(self, &part->offset);
}

static void gather_statement(gatherer *self, zi_latent_statement *statement)
{
    for (zi_latent_factor *factor = statement->factors;
         factor < statement->factors + statement->factor_count; factor++) {
        factor->levels.codes = gather(self, factor->levels.codes, 1, sizeof(int32_t));
        factor->groups.codes = gather(self, factor->groups.codes, 1, sizeof(int32_t));
        gather_vector(self, &factor->x);
        gather_vector(self, &factor->y);
    }
    zi_smooth_options *smooth =
        zi_statement_has_curves(statement)
            ? zi_pool_copy(self->pool, statement->factors->options, 1, sizeof *smooth)
            : NULL;
    if (smooth) {
        smooth->by.codes = gather(self, smooth->by.codes, 1, sizeof(int32_t));
        statement->factors->options = smooth;
    }
    zi_latent_effect *effects =
        zi_pool_copy(self->pool, statement->effects, statement->effect_count, sizeof *effects);
    for (int k = 0; effects && k < statement->effect_count; k++)
        gather_vector(self, &effects[k].values);
    statement->effects = effects;
}

static double copies_of(const zic_design *design, int64_t row)
{
    uint8_t incomplete;
    zi_design_find_incomplete(design, row, 1, &incomplete);
    return incomplete || isnan(zi_vector_at(design->response, row, NAN))
               ? 0
               : zi_vector_at(design->weights, row, 1);
}

const char *zi_design_cannot_expand(const zic_design *design)
{
    if (zi_design_is_sampled(design))
        return "sampling weights do not say how to simulate a sample";
    double total = 0;
    for (int64_t row = 0; design->weights.data && row < design->rows; row++) {
        double copies = copies_of(design, row);
        if (copies != rint(copies))
            return "frequency weights that are not whole numbers cannot be simulated";
        total += copies;
    }
    return total > fmax(most_expanded_rows, (double)design->rows)
               ? "frequency weights that sum to over 5 million are too many to simulate"
               : NULL;
}

zic_status zi_design_expand(const zic_design *design, zi_pool *pool, const zic_design **expanded,
                            zic_error **error)
{
    gatherer self = {.pool = pool};
    for (int64_t row = 0; row < design->rows; row++)
        self.count += (int64_t)copies_of(design, row);
    self.rows = ZI_NEW_RAW(pool, int64_t, self.count);
    zi_latent_statement *latent = ZI_NEW(pool, zi_latent_statement, design->latent_count);
    zic_design *made = zi_design_view(design, pool);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t row = 0, next = 0; row < design->rows; row++)
        for (int64_t k = (int64_t)copies_of(design, row); k > 0; k--)
            self.rows[next++] = row;
    made->rows = self.count;
    made->weights = (zi_vector){0};
    made->incomplete = NULL;
    made->unscanned = false;
    made->table = NULL;
    made->latent = latent;
    *expanded = made;
    gather_vector(&self, &made->response);
    gather_vector(&self, &made->trials);
    for (int part = 0; part < ZI_DESIGN_PARTS; part++)
        gather_part(&self, &made->parts[part]);
    for (int64_t k = 0; k < design->latent_count; k++) {
        latent[k] = design->latent[k];
        gather_statement(&self, &latent[k]);
    }
    return ZI_POOL_STATUS(pool, error);
}

zic_status zi_design_simulate(const zic_fit *fit, const zic_design *expanded, uint64_t seed,
                              int64_t replicate, zi_team *team, zi_pool *pool,
                              const zic_design **sample, zic_error **error)
{
    double *counts = ZI_NEW_RAW(pool, double, expanded->rows);
    *sample = zi_design_with_counts(expanded, counts, pool);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    return zi_fit_simulate(fit, expanded, seed, replicate, team, counts, error);
}
