#include "method/laplace/copies.h"

#include "latent/group_weights.h"
#include "linalg/dense.h"
#include "method/laplace/state.h"

typedef struct zi_copies {
    zi_factor *factor; /* of one H_m, with the identity for the other effects */
    double *values, *pivots, *shares;
} copies;

static zic_status create(zi_laplace *laplace, zic_error **error)
{
    zi_pool *pool = &laplace->pool;
    copies made = {.values = ZI_NEW(pool, double, zi_pattern_entries(&laplace->pattern) + 1),
                   .pivots = ZI_NEW(pool, double, laplace->pattern.size),
                   .shares = ZI_NEW(pool, double, laplace->pattern.size)};
    ZI_CHECK(zi_factor_new(pool, &laplace->pattern, NULL, NULL, &made.factor, error));
    laplace->state->copies = zi_pool_copy(pool, &made, 1, sizeof made);
    return ZI_POOL_STATUS(pool, error);
}

/* The d of the group at `level` that holds an effect; 0 if the effect lies further out. */
static double further_copies(const zi_group_weights *weights, int32_t level, int32_t effect)
{
    if (weights->inner.of_effect[effect] > level)
        return 0;
    int64_t slot = weights->inner.slot_of_effect[effect];
    return weights->copies[level][slot] -
           (level + 1 < weights->inner.count ? weights->copies[level + 1][slot] : 1);
}

static zic_status factorise(zi_laplace *laplace, int32_t level, zic_error **error)
{
    if (laplace->state->copies == NULL)
        ZI_CHECK(create(laplace, error));
    const copies *self = laplace->state->copies;
    const zi_pattern *pattern = &laplace->pattern;
    const int32_t *level_of = laplace->latent->group_weights->inner.of_effect;
    for (int32_t j = 0; j < pattern->size; j++)
        for (int32_t e = pattern->start[j]; e < pattern->start[j + 1]; e++)
            self->values[e] = level_of[j] <= level && level_of[pattern->row[e]] <= level
                                  ? laplace->hessian[e]
                                  : pattern->row[e] == j;
    bool definite = false;
    ZI_CHECK(zi_factor_update(self->factor, self->values, &definite, error));
    /* A part of a positive definite matrix is one too, but for rounding. */
    return definite ? ZIC_OK
                    : ZI_FAIL(error, ZIC_ERROR_NUMERIC,
                              "the effects of the weighted groups have a singular precision");
}

static int32_t count_levels(const zi_laplace *laplace)
{
    return laplace->latent->copies_by_effect ? laplace->latent->group_weights->inner.count : 0;
}

zic_status zi_copies_find_shares(zi_laplace *laplace, zic_error **error)
{
    for (int32_t level = 0; level < count_levels(laplace); level++) {
        ZI_CHECK(factorise(laplace, level, error));
        const copies *self = laplace->state->copies;
        zi_factor_log_pivots(self->factor, self->pivots);
        for (int32_t e = 0; e < laplace->pattern.size; e++)
            self->shares[e] =
                (level > 0 ? self->shares[e] : 0) -
                further_copies(laplace->latent->group_weights, level, e) * self->pivots[e] / 2;
    }
    return ZIC_OK;
}

zic_status zi_copies_add_covariance(zi_laplace *laplace, zic_error **error)
{
    const zi_pattern *pattern = &laplace->pattern;
    for (int32_t level = 0; level < count_levels(laplace); level++) {
        ZI_CHECK(factorise(laplace, level, error));
        const copies *self = laplace->state->copies;
        ZI_CHECK(zi_factor_select_inverse(self->factor, self->values, error));
        for (int32_t j = 0; j < pattern->size; j++)
            zi_axpy(pattern->start[j + 1] - pattern->start[j],
                    further_copies(laplace->latent->group_weights, level, j),
                    self->values + pattern->start[j], laplace->covariance + pattern->start[j]);
    }
    return ZIC_OK;
}

void zi_copies_add_shares(const zi_laplace *laplace, double *shares)
{
    const zi_terms *terms = laplace->latent->terms;
    for (int64_t t = 0; t < terms->count; t++) {
        double log_det = laplace->precisions.q[t].log_det / terms->terms[t].pattern.size;
        for (int64_t e = terms->first_effect[t]; e < terms->first_effect[t + 1]; e++)
            shares[e] += laplace->state->copies->shares[e] +
                         (laplace->latent->copies_by_effect[e] - 1) * log_det / 2;
    }
}
