/* A posterior that multiplies each row's log-likelihood by its sampling weight has the right
 * centre, but the spread of a simple random sample. As in Williams and Savitsky (2021) it is
 * rescaled to the sandwich. In the fit's loadings, where the posterior's covariance is the
 * identity, the rows supply the part H of it and the prior the rest. The design variance J of the
 * score replaces H:
 *
 *     M = I + J - H.
 *
 * The weights of whole groups cannot enter a joint density of effects and rows. They move the
 * posterior afterwards, by as much as they move the mode of its Laplace approximation. */
#include "variance/posterior_design.h"

#include "density/test_tails.h"
#include "latent/group_weights.h"
#include "linalg/product.h"
#include "method/laplace/laplace.h"
#include "method/ml/rebuilt.h"
#include "optimise/secant.h"
#include "variance/rescaling.h"
#include "variance/unit_scores.h"

#include <zicount/uncertainty.h>

/* The gain in the log density at which a search for a mode ends: 0.01 standard deviations off. */
static const double mode_tolerance = 5e-5;
/* With few clusters the spread grows by t over z, at the tail of the usual interval. */
static const double usual_tail = 0.025;
/* In standard deviations. */
static const double difference_step = 0.05;
/* The weights are taken to leave at least this share of the information, which a likelihood that
 * is not concave at the posterior mean could otherwise take below 0. */
static const double least_information = 0.25;

typedef struct {
    zic_fit *fit;
    const zic_design *design;
    zi_team *team;
    zi_pool pool;
    zi_latent latent;
    zi_laplace laplace;
    zi_derivatives at;
    const double *root; /* of the covariance, in working coordinates */
    zi_survey_size size;
} adjuster;

static zic_status evaluate(adjuster *self, const double *x, int want, zic_error **error)
{
    ZI_CHECK(zi_laplace_evaluate(&self->laplace, x, want, &self->at, error));
    if (!isfinite(self->at.value))
        return ZI_FAIL(error, ZIC_ERROR_NUMERIC,
                       "the weighted likelihood cannot be evaluated at the posterior mean");
    return ZIC_OK;
}

/* Starts the engine afresh, as it keeps its last results. */
static zic_status start_engine(adjuster *self, zic_error **error)
{
    zi_laplace_free(&self->laplace);
    ZI_CHECK(zi_laplace_init(&self->laplace, &self->latent, self->team, error));
    self->laplace.clip_negative_curvature =
        self->fit->latent && self->fit->spec.law.zeros == ZIC_ZEROS_INFLATED;
    return ZIC_OK;
}

static zic_status apply_group_weights(adjuster *self, const zi_prior *prior, zic_error **error)
{
    int64_t n = self->fit->size, effects = self->latent.terms->size;
    const zi_standardisation *basis = &self->latent.model->basis;
    double *shift = ZI_NEW(&self->pool, double, n), *moved = ZI_NEW(&self->pool, double, effects);
    const double *mean = zi_fit_working_point(self->fit, basis, &self->pool);
    for (int sign = -1; sign <= 1; sign += 2) {
        zi_search search;
        zi_search_init(&search, &self->pool, n, NULL);
        ZI_CHECK(ZI_POOL_STATUS(&self->pool, error));
        if (sign > 0)
            zi_latent_restore_group_weights(&self->latent);
        ZI_CHECK(start_engine(self, error));
        zi_penalised posterior = zi_prior_penalise(prior, zi_laplace_objective(&self->laplace));
        zi_objective objective = zi_penalised_objective(&posterior);
        zi_copy(search.x, mean, n);
        ZI_CHECK(zi_secant_climb(&search, &objective, mode_tolerance, error));
        ZI_CHECK(evaluate(self, search.x, ZI_WANT_VALUE, error));
        zi_axpy(n, sign, search.x, shift);
        const double *copies = self->latent.copies_by_effect;
        for (int64_t e = 0; e < effects; e++)
            moved[e] += sign * self->laplace.mode[e] / (copies ? sqrt(copies[e]) : 1);
    }
    return zi_posterior_shift(self->fit, basis, shift, moved, &self->pool, error);
}

/* For latent terms that tie all rows together. A row's score is then taken with the effects
 * following the parameters, and H as the scores' variance had the weights been frequencies. */
static zic_status score_rows(adjuster *self, const double *x, double *j, double *h,
                             zic_error **error)
{
    const zi_blocked_rows *model = self->latent.model;
    int64_t n = self->fit->size, k = self->fit->covariance.rank, rows = self->design->rows;
    int64_t effects = self->latent.terms->size;
    const double *sensitivity;
    ZI_CHECK(zi_laplace_sensitivity(&self->laplace, &sensitivity, error));
    const double *effect_root =
        zi_product(&self->pool, 'N', effects, k, n, sensitivity, self->root);
    double *scores = ZI_NEW(&self->pool, double, (rows * k));
    zi_block_work *work = zi_block_work_new(&self->pool, model, 1);
    ZI_CHECK(ZI_POOL_STATUS(&self->pool, error));
    for (int64_t b = 0; b < model->block_count; b++) {
        zi_rows block = zi_latent_rows(&self->latent, b, x, self->laplace.mode, NULL, work);
        const zi_jet *jet = zi_kernel_evaluate(&model->kernel, &block, 1, &work->kernel);
        const double *weight = zi_blocked_rows_column(model, b, ZI_STORED_WEIGHT);
        const int64_t *source = model->source + b * ZI_BLOCK;
        for (int c = 0; c < ZI_PREDICTORS; c++)
            for (int64_t r = 0; zi_jet_get(jet, ZI_D1(c)) && r < k; r++) {
                zi_fill(work->row, 0, zi_padded(block.count));
                zi_block_add_product(model, b, c, self->root + r * n, work->row);
                zi_latent_add_product(&self->latent, b, c, effect_root + r * effects, work->row);
                for (int i = 0; i < block.count; i++)
                    scores[source[i] * k + r] += weight[i] * jet->at[ZI_D1(c)][i] * work->row[i];
            }
        for (int i = 0; i < block.count; i++)
            zi_syrk('N', k, 1, 1 / weight[i], scores + source[i] * k, k, h, k);
    }
    zi_mirror_lower(k, h);
    const zi_survey *survey = zi_design_survey(self->design);
    if (survey->stage_count > 0)
        ZI_CHECK(zi_survey_measure(survey, model, &self->size, error));
    return zi_survey_variance_of_rows(self->design, k, scores, j, error);
}

static zic_status score_units(adjuster *self, double *j, double *h, zic_error **error)
{
    int64_t n = self->fit->size, k = self->fit->covariance.rank;
    zi_unit_scores units = {*zi_design_survey(self->design)};
    bool uses_t = units.survey.sandwich != ZIC_SANDWICH_HC0;
    units.survey.sandwich = ZIC_SANDWICH_LINEARISED;
    ZI_CHECK(zi_unit_scores_find(&units, self->fit, self->latent.model, self->design, self->team,
                                 &self->pool, error));
    const double *half =
        zi_product(&self->pool, 'N', n, k, n, self->at.information.values, self->root);
    ZI_CHECK(ZI_POOL_STATUS(&self->pool, error));
    zi_gemm('T', 'N', k, k, n, 1, self->root, n, half, n, 0, h, k);
    self->size = units.size;
    /* A mixed posterior already allows for how few its groups are. */
    double df = (double)(units.size.clusters - units.size.strata), widening = 1;
    if (uses_t && df > 0 && self->fit->latent == NULL)
        widening = zi_student_quantile(usual_tail, df) / zi_student_quantile(usual_tail, INFINITY);
    zi_axpy(k * k, widening * widening, units.variance, j);
    return ZIC_OK;
}

/* sum += scale times the information in the loadings, by differences of the exact gradient. */
static zic_status add_information(adjuster *self, const double *x, double scale, double *sum,
                                  zic_error **error)
{
    int64_t n = self->fit->size, k = self->fit->covariance.rank;
    double *moved = ZI_NEW(&self->pool, double, n);
    ZI_CHECK(ZI_POOL_STATUS(&self->pool, error));
    for (int64_t r = 0; r < k; r++)
        for (int sign = -1; sign <= 1; sign += 2) {
            zi_copy(moved, x, n);
            zi_axpy(n, sign * difference_step, self->root + r * n, moved);
            ZI_CHECK(evaluate(self, moved, ZI_WANT_GRADIENT, error));
            zi_gemm('T', 'N', k, 1, n, -sign * scale / (2 * difference_step), self->root, n,
                    self->at.gradient, n, 1, sum + r * k, k);
        }
    return ZIC_OK;
}

static double bounded_inverse(double value)
{
    return 1 / fmax(value, least_information);
}

/* The groups' weights also change the information, from H to W. With those weights scaled to leave
 * the rows' total as it is, the score moves the estimates by G = (I + W - H)^-1, and J becomes
 * G J G. This leaves the engine without the weights, at `x`. */
static zic_status allow_for_information(adjuster *self, const double *x, double *j,
                                        zic_error **error)
{
    int64_t k = self->fit->covariance.rank;
    double *g = ZI_NEW(&self->pool, double, (k * k));
    double scale = self->latent.group_weights->mean_row_weight;
    ZI_CHECK(ZI_POOL_STATUS(&self->pool, error));
    ZI_CHECK(add_information(self, x, scale, g, error));
    zi_latent_defer_group_weights(&self->latent);
    ZI_CHECK(start_engine(self, error));
    ZI_CHECK(add_information(self, x, -1, g, error));
    for (int64_t r = 0; r < k; r++)
        g[r * k + r] += 1;
    ZI_CHECK(zi_symmetric_function(k, bounded_inverse, g, &self->pool, error));
    const double *half = zi_product(&self->pool, 'N', k, k, k, j, g);
    ZI_CHECK(ZI_POOL_STATUS(&self->pool, error));
    zi_gemm('N', 'N', k, k, k, scale * scale, g, k, half, k, 0, j, k);
    return evaluate(self, x, ZI_WANT_VALUE, error);
}

static double shrink_to_one(double value)
{
    return 1 / sqrt(fmax(value, 1));
}

static double root_from_zero(double value)
{
    return sqrt(fmax(value, 0));
}

static double root_from_one(double value)
{
    return sqrt(fmax(value, 1));
}

/* Turns J into the root of M. Where the posterior is wider than its curvature at the mean implies,
 * H exceeds I, and J - H is scaled down to match. A few groups give J only roughly, so with latent
 * terms the posterior is never narrowed. */
static zic_status find_middle_root(adjuster *self, double *j, double *h, zic_error **error)
{
    int64_t k = self->fit->covariance.rank;
    zi_axpy(k * k, -1, h, j);
    if (!isfinite(zi_largest(k * k, j)))
        return ZI_FAIL(error, ZIC_ERROR_NUMERIC, "the design's variance overflows");
    ZI_CHECK(zi_symmetric_function(k, shrink_to_one, h, &self->pool, error));
    const double *half = zi_product(&self->pool, 'N', k, k, k, j, h);
    ZI_CHECK(ZI_POOL_STATUS(&self->pool, error));
    zi_gemm('N', 'N', k, k, k, 1, h, k, half, k, 0, j, k);
    for (int64_t r = 0; r < k; r++)
        j[r * k + r] += 1;
    return zi_symmetric_function(k, self->fit->latent ? root_from_one : root_from_zero, j,
                                 &self->pool, error);
}

static void explain(const adjuster *self, double design_effect)
{
    zic_fit *fit = self->fit;
    const zi_survey *survey = zi_design_survey(self->design);
    zi_text text = {0};
    zi_text_add(&text,
                "This is a weighted posterior: each row's log-likelihood counts by its "
                "sampling weight%s. Its spread is rescaled to allow for the weights",
                self->latent.group_weights ? ", scaled within its group, and the groups' own "
                                             "weights move the result"
                                           : "");
    fit->statistics[ZIC_STATISTIC_DESIGN_EFFECT] = design_effect;
    if (survey->stage_count > 0) {
        zi_text_add(&text, " and for %lld %s", (long long)self->size.clusters,
                    survey->stages->of_rows && !self->latent.group_weights ? "rows" : "clusters");
        fit->statistics[ZIC_STATISTIC_CLUSTERS] = (double)self->size.clusters;
        fit->statistics[ZIC_STATISTIC_DESIGN_DF] =
            (double)(self->size.clusters - self->size.strata);
    }
    if (survey->strata.of_row) {
        zi_text_add(&text, " in %lld strata", (long long)self->size.strata);
        fit->statistics[ZIC_STATISTIC_STRATA] = (double)self->size.strata;
    }
    zi_text_add(&text, ", with a mean design effect of %.2f.", design_effect);
    zi_fit_add_note_text(fit, ZIC_NOTE_WEIGHTS, &text);
}

static zic_status adjust(adjuster *self, const zi_prior *prior, zic_error **error)
{
    zic_fit *fit = self->fit;
    zi_pool *pool = &self->pool;
    const zi_standardisation *basis = &self->latent.model->basis;
    int64_t n = fit->size, k = fit->covariance.rank;
    bool grouped = self->latent.group_weights != NULL;
    double *j = ZI_NEW(pool, double, (k * k)), *h = ZI_NEW(pool, double, (k * k));
    self->at = (zi_derivatives){0, ZI_NEW(pool, double, n), zi_information_new(pool, n, NULL)};
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    ZI_REQUIRE(grouped || zi_design_survey(self->design)->group_weights == NULL,
               "the groups' weights need independent groups in the formula, such as (1 | id)");
    ZI_CHECK(grouped ? apply_group_weights(self, prior, error) : start_engine(self, error));
    if (fit->latent && fit->posterior)
        fit->latent->clip_negative_curvature = self->laplace.clip_negative_curvature;
    const double *x = zi_fit_working_point(fit, basis, pool), *sensitivity;
    self->root = zi_fit_working_covariance(fit, basis, pool).dense;
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    ZI_CHECK(evaluate(self, x, ZI_WANT_INFORMATION, error));
    ZI_CHECK(fit->latent && !grouped ? score_rows(self, x, j, h, error)
                                     : score_units(self, j, h, error));
    if (grouped)
        ZI_CHECK(allow_for_information(self, x, j, error));
    ZI_CHECK(find_middle_root(self, j, h, error));
    ZI_CHECK(zi_laplace_sensitivity(&self->laplace, &sensitivity, error));
    ZI_CHECK(zi_posterior_rescale(fit, basis, j, sensitivity, pool, error));
    explain(self, zi_dot(k * k, j, j) / (double)k);
    return ZI_POOL_STATUS(&fit->pool, error);
}

zic_status zi_fit_allow_for_design(zic_fit *fit, const zi_latent *latent, const zi_prior *prior,
                                   const zic_design *design, zi_team *team, zic_error **error)
{
    if (!zi_fit_is_sampled(fit) || fit->covariance.rank == 0)
        return ZIC_OK;
    if (zi_design_survey(design)->sandwich == ZIC_SANDWICH_JACKKNIFE)
        return ZI_FAIL(
            error, ZIC_ERROR_UNSUPPORTED,
            "a posterior is rescaled to the linearised variance, not to the jackknife's");
    adjuster self = {fit, design, team, .latent = *latent};
    zic_status status = adjust(&self, prior, error);
    zi_laplace_free(&self.laplace);
    zi_pool_free(&self.pool);
    return status;
}
