#include "predict/sum_allowance.h"

#include "linalg/dense.h"
#include "terms/unseen.h"

struct zi_sum_allowance {
    const zi_prediction_pass *pass;
    const zi_map *map;
    zi_unseen **moved; /* as the pass has them; NULL but for a small field's correlation or range */
    double *gradient;
};

zic_status zi_sum_allowance_new(zi_prediction_pass *pass, const zi_map *map,
                                zi_sum_allowance **allowance, zic_error **error)
{
    const zi_small_sample *small = pass->fit->small_sample;
    const zi_terms *terms = &pass->fit->latent->terms;
    zi_sum_allowance *self = *allowance = ZI_NEW(&pass->pool, zi_sum_allowance, 1);
    zi_unseen **moved = ZI_NEW(&pass->pool, zi_unseen *, 2 * terms->hyper_count);
    ZI_CHECK(ZI_POOL_STATUS(&pass->pool, error));
    int64_t largest = 0;
    for (int64_t t = 0; pass->moved && small && small->effect_variance && t < terms->count; t++)
        for (int64_t m = 2 * terms->first_hyper[t] + 2; m < 2 * terms->first_hyper[t + 1]; m++)
            if (small->field_covariance[t] && small->variance_error[m / 2] > 0) {
                const zi_map *own = zi_row_effects_map(pass->moved[m]);
                ZI_CHECK(zi_unseen_new(&pass->pool, own, &moved[m], error));
                largest = zi_max(largest, own->unseen_size);
            }
    *self = (zi_sum_allowance){pass, map, moved, ZI_NEW_RAW(&pass->pool, double, largest)};
    return ZI_POOL_STATUS(&pass->pool, error);
}

/* The squares of a gradient in one term's normals. */
static double variance_of_term(const zi_map *map, int64_t term, const double *gradient)
{
    int64_t first = map->unseen_size, end = map->unseen_size;
    for (const zi_z_column *z = map->unseen; z < map->unseen + map->unseen_count; z++) {
        first = z->term >= term ? zi_min(first, z->first_normal) : first;
        end = z->term > term ? zi_min(end, z->first_normal) : end;
    }
    return gradient ? zi_dot(end - first, gradient + first, gradient + first) : 0;
}

typedef struct {
    const int64_t *rows;
    int64_t count;
    double *const *slopes;
} summed_rows;

static double moved_variance(const zi_sum_allowance *self, summed_rows sum, int64_t term, int64_t m)
{
    const zi_map *map = zi_row_effects_map(self->pass->moved[m]);
    zi_fill(self->gradient, 0, map->unseen_size);
    zi_unseen_gradient(self->moved[m], sum.rows, sum.count, sum.slopes, self->gradient, NULL);
    return variance_of_term(map, term, self->gradient);
}

/* How far the estimate of the hyperparameter `follower` moves with that of `leader`. */
static double regression(const zic_fit *fit, int64_t follower, int64_t leader)
{
    double covariance = 0, variance = 0;
    for (int64_t r = 0; r < fit->covariance.rank; r++) {
        const double *root = fit->latent->hyper_root + r * fit->latent->terms.hyper_count;
        covariance += root[follower] * root[leader];
        variance += root[leader] * root[leader];
    }
    return variance > 0 ? covariance / variance : 0;
}

/* A sum over several unseen times or places depends on their correlation, which is estimated too
 * low. It is moved along the ridge of the likelihood, where the field's variance follows it. */
static zi_allowance allow_for_term(const zi_sum_allowance *self, summed_rows sum, int64_t term,
                                   double variance)
{
    const zic_fit *fit = self->pass->fit;
    const int64_t *hypers = fit->latent->terms.first_hyper + term;
    zi_allowance unit = zi_unseen_allowance(fit, term);
    zi_allowance found = {variance * unit.variance, variance * unit.error};
    for (int64_t h = hypers[0]; h < hypers[1]; h++) {
        if (self->moved[2 * h] == NULL)
            continue;
        double change =
            moved_variance(self, sum, term, 2 * h) - moved_variance(self, sum, term, 2 * h + 1);
        double slope = change / (2 * ZI_HYPER_STEP) + 2 * variance * regression(fit, hypers[0], h);
        found.variance += fmax(slope * fit->small_sample->variance_excess[h], 0);
        found.error = hypot(found.error, slope * fit->small_sample->variance_error[h]);
    }
    return found;
}

zi_allowance zi_sum_allowance_find(const zi_sum_allowance *self, const int64_t *rows, int64_t count,
                                   double *const slopes[ZI_DESIGN_PARTS], const double *unseen,
                                   const double *drift)
{
    zi_allowance all = {0};
    double whole = 0;
    for (int64_t t = 0; t < self->pass->fit->latent->terms.count; t++) {
        double variance =
            variance_of_term(self->map, t, unseen) + variance_of_term(self->map, t, drift);
        if (!(variance > 0))
            continue;
        zi_allowance own = allow_for_term(self, (summed_rows){rows, count, slopes}, t, variance);
        all.variance += own.variance;
        all.error += own.error;
        whole += variance;
    }
    return whole > 0 ? (zi_allowance){all.variance / whole, all.error / whole} : all;
}
