#include "latent/folding.h"

enum {
    UNUSED = -1,
    SHARED = -2
};

typedef struct {
    const zi_latent *latent;
    int64_t slots, size;
    int32_t *owner;  /* the column that uses each effect */
    int32_t *parent; /* the outer effect of each inner one */
    int64_t *levels; /* by column; 0 for one that takes no part, or no further part */
} finder;

/* A column can take part if it has no values, and no other column uses its effects. */
static void count_levels(finder *self)
{
    const zi_latent *latent = self->latent;
    for (int64_t i = 0; i < self->size; i++)
        self->owner[i] = UNUSED;
    for (int32_t k = 0; k < latent->column_count; k++)
        for (int64_t slot = 0; slot < self->slots; slot++) {
            int32_t *owner = &self->owner[latent->columns[k].index[slot]];
            if (latent->columns[k].value && latent->columns[k].value[slot] == 0)
                continue;
            self->levels[k] += *owner == UNUSED;
            *owner = *owner == UNUSED || *owner == k ? k : SHARED;
        }
    for (int32_t k = 0; k < latent->column_count; k++)
        for (int64_t slot = 0; slot < self->slots && self->levels[k] > 0; slot++)
            if (latent->columns[k].value || self->owner[latent->columns[k].index[slot]] == SHARED)
                self->levels[k] = 0;
}

static bool find_parents(finder *self, const zi_z_column *inner, const zi_z_column *outer)
{
    for (int64_t i = 0; i < self->size; i++)
        self->parent[i] = UNUSED;
    for (int64_t slot = 0; slot < self->slots; slot++) {
        int32_t *parent = &self->parent[inner->index[slot]];
        if (*parent != UNUSED && *parent != outer->index[slot])
            return false;
        *parent = outer->index[slot];
    }
    return true;
}

/* Sets the parents in the column of fewest levels that lies within column k, if there is one. */
static bool find_inner(finder *self, int64_t k)
{
    const zi_z_column *columns = self->latent->columns;
    int64_t best = -1;
    for (int64_t j = 0; j < self->latent->column_count; j++)
        if (j != k && columns[j].predictor == columns[k].predictor &&
            self->levels[j] >= self->levels[k] &&
            (best < 0 || self->levels[j] < self->levels[best]) &&
            find_parents(self, &columns[j], &columns[k]))
            best = j;
    return best >= 0 && find_parents(self, &columns[best], &columns[k]);
}

/* Room for one more fold of each effect. */
static int32_t *grown(zi_pool *pool, const int32_t *list, int64_t count, int64_t more)
{
    int32_t *longer = ZI_NEW_RAW(pool, int32_t, count + more);
    if (longer && count > 0)
        memcpy(longer, list, (size_t)count * sizeof *list);
    return longer;
}

static zic_status fold_links(zi_folding *folding, zi_pool *pool, finder *self, zic_error **error)
{
    for (int64_t k = 0; k < self->latent->column_count; k++) {
        if (self->levels[k] == 0 || !find_inner(self, k)) {
            folding->latent.columns[folding->latent.column_count++] = self->latent->columns[k];
            continue;
        }
        self->levels[k] = 0;
        folding->inner = grown(pool, folding->inner, folding->count, self->size);
        folding->outer = grown(pool, folding->outer, folding->count, self->size);
        ZI_CHECK(ZI_POOL_STATUS(pool, error));
        for (int32_t i = 0; i < self->size; i++)
            if (self->parent[i] != UNUSED) {
                folding->inner[folding->count] = i;
                folding->outer[folding->count++] = self->parent[i];
            }
    }
    return ZIC_OK;
}

zic_status zi_folding_init(zi_folding *folding, zi_pool *pool, const zi_latent *latent,
                           zic_error **error)
{
    zic_status status;
    zi_pool scratch = {0};
    int64_t size = latent->terms->size;
    finder self = {latent,
                   latent->model->block_count * ZI_BLOCK,
                   size,
                   ZI_NEW(&scratch, int32_t, size),
                   ZI_NEW(&scratch, int32_t, size),
                   ZI_NEW(&scratch, int64_t, latent->column_count)};
    *folding = (zi_folding){*latent};
    folding->latent.column_count = 0;
    folding->latent.columns = ZI_NEW(pool, zi_z_column, latent->column_count);
    ZI_TRY(ZI_POOL_STATUS(&scratch, error));
    ZI_TRY(ZI_POOL_STATUS(pool, error));
    count_levels(&self);
    ZI_TRY(fold_links(folding, pool, &self, error));
out:
    zi_pool_free(&scratch);
    return status;
}

/* A column that is folded takes no later fold, so each outer effect is complete when it is read. */
void zi_fold(const zi_folding *folding, const double *u, double *folded)
{
    zi_copy(folded, u, folding->latent.terms->size);
    for (int64_t k = 0; k < folding->count; k++)
        folded[folding->inner[k]] += folded[folding->outer[k]];
}

void zi_unfold_gradient(const zi_folding *folding, double *gradient)
{
    for (int64_t k = folding->count - 1; k >= 0; k--)
        gradient[folding->outer[k]] += gradient[folding->inner[k]];
}
