#include "check/given_data.h"

#include "density/test_tails.h"
#include "linalg/dense.h"
#include "predict/treatment.h"
#include "result/posterior.h"

/* The tests allow for the noise of so few draws. Many rows make each draw costly. */
enum {
    USUAL_DRAWS = 64,
    FEWER_DRAWS = 24,
    MANY_ROWS = 50000
};

/* Where the fit takes away more of a statistic's variance than this leaves, what remains is mostly
 * the error of the approximations, so the reference keeps this share. */
static const double least_variance_share = 0.1;

/* A gross misfit varies much between draws, and should not pass for their noise. */
static const double least_variance_df = 8;

/* Keeps these draws apart from those of simulations with the same seed. */
static const uint64_t given_data_stream = 0x676976656E000000;

static zic_status prepare_effects(zi_given_data *self, zic_error **error)
{
    zi_prediction_pass *pass = &self->pass;
    const zi_fitted_latent *latent = pass->fit->latent;
    self->work = ZI_NEW(&pass->pool, double, 2 * latent->terms.size);
    ZI_CHECK(zi_gaussian_draws_new(&pass->pool, pass->fit, true, &self->gaussian, error));
    ZI_CHECK(zi_precisions_init(&self->precisions, &pass->pool, &latent->terms, error));
    return zi_precisions_update(&self->precisions, latent->hyper, true, error);
}

zic_status zi_given_data_init(zi_given_data *self, const zic_prediction *prediction,
                              zic_error **error)
{
    const zic_fit *fit = prediction->fit;
    zi_prediction_pass *pass = &self->pass;
    unsigned options = ZI_PREDICT_OBSERVED | ZI_PREDICT_LIKELIHOOD | ZI_PREDICT_POINT;
    *self =
        (zi_given_data){.count = prediction->design->rows > MANY_ROWS ? FEWER_DRAWS : USUAL_DRAWS};
    ZI_CHECK(zi_prediction_pass_init(pass, prediction, ZI_CHECK_NEEDS, options, error));
    bool kept = zi_any_term_is(prediction, ZIC_USE_CHECKS, ZIC_GROUPS_KNOWN);
    bool sampled = fit->posterior && pass->fitted_rows;
    self->applies = !pass->mixes && (pass->fitted_rows || !kept);
    if (!self->applies)
        return ZIC_OK;
    int64_t rank = fit->covariance.rank;
    self->vary = kept || sampled;
    self->move = !sampled && rank > 0;
    if (!sampled && rank <= self->count)
        self->count = zi_max(rank, 1) * (self->vary ? (self->count - 1) / zi_max(rank, 1) + 1 : 1);
    pass->rounds = self->count * (self->vary + self->move) + 1;
    pass->parameters = self->parameters =
        zi_pool_copy(&pass->pool, fit->estimate, fit->size, sizeof(double));
    self->z = ZI_NEW(&pass->pool, double, rank);
    if (kept)
        pass->drawn_effects = self->effects = ZI_NEW(&pass->pool, double, fit->latent->terms.size);
    if (kept && !sampled)
        ZI_CHECK(prepare_effects(self, error));
    return ZI_POOL_STATUS(&pass->pool, error);
}

static zi_random draw_random(const zi_given_data *self, int64_t draw, bool of_move)
{
    zi_random random;
    zi_random_init(&random, zi_mix_bits(self->pass.prediction->spec.seed ^ given_data_stream),
                   2 * (uint64_t)draw + of_move);
    return random;
}

void zi_given_data_select(zi_given_data *self, int64_t draw)
{
    const zic_fit *fit = self->pass.fit;
    zi_random random = draw_random(self, draw, false);
    zi_copy(self->parameters, fit->estimate, fit->size);
    if (self->gaussian)
        zi_gaussian_draws_effects(self->gaussian, &random, self->effects);
    else if (self->vary)
        zi_posterior_joint_draw(fit, draw * fit->posterior->joint_count / self->count,
                                self->parameters, NULL, self->effects);
}

/* Such a term was moved onto its limit after H was found. Its Q is then nearly singular, and too
 * far from the one in H for the two to cancel. */
static bool is_at_limit(const zic_fit *fit, int64_t t)
{
    const zi_terms *terms = &fit->latent->terms;
    bool flagged = false;
    for (int64_t h = terms->first_hyper[t]; h < terms->first_hyper[t + 1]; h++)
        flagged |= fit->flags[fit->first[ZI_PREDICTORS] + h] != ZIC_FLAG_NONE;
    return flagged && terms->terms[t].kind->free_covariance;
}

/* A change dQ in the prior changes the effects' covariance by -H^-1 dQ H^-1. A draw follows that if
 * its departure from the mean, v, changes by -H^-1 dQ v / 2. */
static void move_spread(zi_given_data *self)
{
    const zic_fit *fit = self->pass.fit;
    const zi_fitted_latent *latent = fit->latent;
    const zi_terms *terms = &latent->terms;
    double *departure = self->work, *change = self->work + terms->size;
    for (int64_t e = 0; e < terms->size; e++) {
        departure[e] = self->effects[e] - latent->mean[e] - (latent->skew ? latent->skew[e] : 0);
        change[e] = 0;
    }
    for (int64_t t = 0; t < terms->count; t++)
        for (int64_t h = 0; h < terms->terms[t].hyper_count && !is_at_limit(fit, t); h++) {
            const zi_pattern *pattern = &terms->terms[t].pattern;
            double step = 0;
            for (int64_t r = 0; r < fit->covariance.rank; r++)
                step += self->z[r] *
                        latent->hyper_root[r * terms->hyper_count + terms->first_hyper[t] + h];
            if (step != 0)
                zi_sparse_multiply(
                    pattern, self->precisions.q[t].slopes + h * zi_pattern_entries(pattern),
                    -step / 2, departure + terms->first_effect[t], change + terms->first_effect[t]);
        }
    if (zi_gaussian_draws_solve(self->gaussian, change) &&
        isfinite(zi_largest(terms->size, change)))
        zi_axpy(terms->size, 1, change, self->effects);
}

void zi_given_data_move(zi_given_data *self, int64_t draw)
{
    const zic_fit *fit = self->pass.fit;
    int64_t rank = fit->covariance.rank;
    zi_random random = draw_random(self, draw, true);
    /* Each coordinate in turn if there are draws enough, and otherwise random signs. */
    for (int64_t r = 0; r < rank; r++)
        self->z[r] =
            ZI_MOVE_STEP * (rank <= self->count ? (r == draw % rank) * sqrt((double)rank)
                                                : (double)(2 * zi_random_index(&random, 2) - 1));
    zi_covariance_add_product(&fit->covariance, fit->first[ZI_PREDICTORS], self->z,
                              self->parameters);
    if (self->gaussian == NULL)
        return;
    move_spread(self);
    int64_t size = fit->latent->terms.size;
    for (int64_t r = 0; r < rank; r++)
        if (self->z[r] != 0)
            zi_axpy(size, self->z[r], fit->latent->root + r * size, self->effects);
}

zic_status zi_given_data_run(zi_given_data *self, zi_visit visit, void *context, zic_error **error)
{
    ZI_CHECK(zi_prediction_pass_run(&self->pass, "Checking", visit, context, error));
    self->pass.round++;
    return ZIC_OK;
}

zi_check_moments zi_check_moments_new(zi_pool *pool, int64_t size)
{
    return (zi_check_moments){size,
                              0,
                              ZI_NEW(pool, double, size),
                              ZI_NEW(pool, double, size *size),
                              ZI_NEW(pool, double, size *size),
                              ZI_NEW(pool, double, size *size)};
}

/* Welford's updates, which do not cancel. */
void zi_check_moments_add(zi_check_moments *moments, const double *value, const double *slope)
{
    int64_t n = moments->size;
    double draws = (double)++moments->draws;
    for (int64_t j = 0; j < n; j++)
        for (int64_t k = j; k < n; k++) {
            moments->scatter[j * n + k] +=
                (value[j] - moments->mean[j]) * (value[k] - moments->mean[k]) * (draws - 1) / draws;
            moments->moves[j * n + k] += slope[j] * slope[k];
        }
    for (int64_t j = 0; j < n; j++)
        moments->mean[j] += (value[j] - moments->mean[j]) / draws;
}

zic_status zi_scaled_eigen(int64_t size, double *covariance, const double *divisor,
                           double *eigenvalues, zic_error **error)
{
    for (int64_t j = 0; j < size; j++)
        for (int64_t k = j; k < size; k++)
            covariance[j * size + k] /= sqrt(divisor[j] * divisor[k]);
    zi_fill(eigenvalues, NAN, size);
    return isfinite(zi_largest(size * size, covariance))
               ? zi_symmetric_eigen(size, covariance, eigenvalues, error)
               : ZIC_OK;
}

zi_chi_square_test zi_weighted_chi_square(double statistic, int64_t size, const double *weights,
                                          double weight_df)
{
    /* Weights that sum to less than this are rounding: the model can match every element. */
    const double least_sum = 1e-3;
    double sum = 0, squares = 0;
    for (int64_t k = 0; k < size; k++) {
        sum += fmax(weights[k], 0);
        squares += pow(fmax(weights[k], 0), 2);
    }
    if (sum < least_sum)
        return (zi_chi_square_test){statistic, NAN, NAN, NAN};
    double df = sum * sum / squares;
    return (zi_chi_square_test){statistic, df, squares / sum,
                                zi_f_tail(statistic / sum, df, weight_df)};
}

zic_status zi_check_moments_test(zi_check_moments *moments, const double *divisor, bool fitted_rows,
                                 zi_chi_square_test *test, zic_error **error)
{
    int64_t n = moments->size;
    double draws = (double)moments->draws, *v = moments->null, eigenvalues[ZI_MOST_TESTED];
    double statistic = 0, whole = 0, left = 0, noise = 0;
    for (int64_t j = 0; j < n; j++) {
        statistic += pow(moments->mean[j], 2) / divisor[j];
        whole += v[j * n + j] / divisor[j];
        /* The scatter over the draws, not one fewer, leaves in the noise of their mean. */
        for (int64_t k = j; k < n; k++) {
            double given = moments->scatter[j * n + k] / draws;
            v[j * n + k] += (fitted_rows ? -1 : 1) * moments->moves[j * n + k] / draws - given;
            noise += (j == k ? 1 : 2) * given * given / (divisor[j] * divisor[k]);
        }
    }
    ZI_CHECK(zi_scaled_eigen(n, v, divisor, eigenvalues, error));
    for (int64_t k = 0; k < n; k++)
        left += fmax(eigenvalues[k], 0);
    double lacking = fmax(least_variance_share * whole - left, 0);
    for (int64_t k = 0; k < n && !isnan(eigenvalues[k]); k++)
        eigenvalues[k] = fmax(eigenvalues[k], 0) + lacking / (double)n;
    *test = zi_weighted_chi_square(
        statistic, n, eigenvalues,
        noise > 0 ? fmax(draws * pow(left + lacking, 2) / noise, least_variance_df) : INFINITY);
    return ZIC_OK;
}
