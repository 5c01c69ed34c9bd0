/* The predictors' covariance is the sum over h of s_h K_h, where s_h is an entry of a term's
 * covariance. The entries are determined just when the matrices K_h are linearly independent, and
 * then so are the vectors of v' K_h v over a few more random v than there are matrices. */
#include "latent/confounding.h"

#include "base/random.h"
#include "linalg/dense.h"

/* A column of which the earlier ones leave less than this share depends on them. */
static const double least_left = 1e-8;

/* Probes beyond the number of matrices, so that independent ones are not near dependent by chance.
 */
enum {
    SPARE_PROBES = 4
};

/* sums = Z' v, for a random v that is 0 where a row does not depend on a predictor. */
static void probe_rows(const zi_latent *latent, zi_random *random, double *sums)
{
    const zi_blocked_rows *model = latent->model;
    const zi_response_distribution *law = &model->kernel.law;
    bool skips_zeros = law->zeros == ZIC_ZEROS_HURDLE && law->threshold == 0;
    zi_fill(sums, 0, latent->terms->size);
    for (int64_t b = 0; b < model->block_count; b++)
        for (int predictor = 0; predictor < ZI_PREDICTORS; predictor++) {
            if (!latent->enters[predictor] ||
                (skips_zeros && predictor != ZI_ZERO && model->blocks[b].largest == 0))
                continue;
            _Alignas(64) double v[ZI_BLOCK] = {0};
            for (int i = 0; i < model->blocks[b].count; i++)
                v[i] = zi_random_uniform(random) - 0.5;
            zi_latent_add_gradient(latent, b, predictor, v, sums);
        }
}

/* Writes v' K_h v, up to a factor, to forms[h * stride]. */
static void take_forms(const zi_terms *terms, int64_t t, const double *sums, int64_t stride,
                       double *forms)
{
    const zi_term *term = &terms->terms[t];
    for (int64_t h = 0; h < term->hyper_count; h++) {
        int i = term->hypers[h].row, j = term->hypers[h].column;
        double form = 0;
        for (int64_t e = terms->first_effect[t]; e < terms->first_effect[t + 1]; e += term->block)
            form += sums[e + i] * sums[e + j];
        forms[(terms->first_hyper[t] + h) * stride] = form;
    }
}

/* The rank of the columns of `forms` that belong to grouped terms other than `omitted`, by Gram and
 * Schmidt's process in `basis`. */
static int64_t rank_without(const zi_terms *terms, int64_t omitted, const double *forms,
                            int64_t length, double *basis)
{
    int64_t rank = 0;
    for (int64_t t = 0; t < terms->count; t++)
        for (int64_t h = terms->first_hyper[t]; t != omitted && h < terms->first_hyper[t + 1];
             h++) {
            double *column = basis + rank * length, size = zi_norm(length, forms + h * length);
            zi_copy(column, forms + h * length, length);
            for (const double *unit = basis; unit < column; unit += length)
                zi_axpy(length, -zi_dot(length, unit, column), unit, column);
            double left = zi_norm(length, column);
            if (!(left > least_left * size))
                continue;
            for (int64_t r = 0; r < length; r++)
                column[r] /= left;
            rank++;
        }
    return rank;
}

zic_status zi_find_confounded(const zi_latent *latent, bool *confounded, zic_error **error)
{
    const zi_terms *terms = latent->terms;
    int64_t entries = 0;
    for (int64_t t = 0; t < terms->count; t++)
        entries += zi_term_has_factor_hypers(&terms->terms[t]) ? terms->terms[t].hyper_count : 0;
    if (entries < 2)
        return ZIC_OK;
    zic_status status;
    zi_pool pool = {0};
    int64_t probes = entries + SPARE_PROBES;
    double *sums = ZI_NEW(&pool, double, terms->size);
    double *forms = ZI_NEW(&pool, double, (probes * terms->hyper_count));
    double *basis = ZI_NEW(&pool, double, (probes * (entries + 1)));
    ZI_TRY(ZI_POOL_STATUS(&pool, error));
    zi_random random;
    zi_random_init(&random, 1, 0);
    for (int64_t r = 0; r < probes; r++) {
        probe_rows(latent, &random, sums);
        for (int64_t t = 0; t < terms->count; t++)
            if (zi_term_has_factor_hypers(&terms->terms[t]))
                take_forms(terms, t, sums, probes, forms + r);
    }
    int64_t rank = rank_without(terms, -1, forms, probes, basis);
    for (int64_t t = 0; rank < entries && t < terms->count; t++)
        confounded[t] =
            zi_term_has_factor_hypers(&terms->terms[t]) &&
            rank - rank_without(terms, t, forms, probes, basis) < terms->terms[t].hyper_count;
out:
    zi_pool_free(&pool);
    return status;
}
