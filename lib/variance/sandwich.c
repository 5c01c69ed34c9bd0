/* With the model's covariance R R', the sandwich is R M R', where M is the variance of the total
 * score in the loadings. That holds at a boundary too, where R has fewer columns. */
#include "variance/sandwich.h"

#include "criteria/information.h"
#include "linalg/dense.h"
#include "method/ml/rebuilt.h"
#include "result/absorbed.h"
#include "result/small_sample.h"
#include "result/smooths.h"
#include "variance/jackknife.h"
#include "variance/robust.h"
#include "variance/smooth_scores.h"
#include "variance/unit_scores.h"

/* With fewer clusters than parameters M is singular, and the jackknife's variance is not. This
 * share of M's size, added to its diagonal, gives the fit loadings in which to state both. */
static const double ridge = 1e-10;

static double trace(int64_t n, const double *a)
{
    double sum = 0;
    for (int64_t j = 0; j < n; j++)
        sum += a[j * n + j];
    return sum;
}

/* With M = L L', the fit's loadings become R L, and the jackknife's variance C is L^-1 C L'^-1. */
static zic_status set_jackknife(zic_fit *fit, const zi_unit_scores *units, zi_pool *pool,
                                zi_small_sample *small, zic_error **error)
{
    int64_t k = fit->covariance.rank;
    double *root = units->variance, *c = zi_pool_copy(&fit->pool, root, k * k, sizeof *c);
    double *half = ZI_NEW(pool, double, (k * k)), size = fmax(trace(k, root), ridge);
    ZI_CHECK(ZI_POOL_STATUS(&fit->pool, error));
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    for (int64_t j = 0; j < k; j++) {
        root[j * k + j] += ridge * size;
        zi_fill(root + j * k, 0, j);
    }
    if (!zi_cholesky(k, root))
        return ZI_FAIL(error, ZIC_ERROR_NUMERIC, "the robust covariance overflows");
    ZI_CHECK(zi_jackknife(units->survey.stages, k, units->scores, units->information, c, error));
    for (int64_t j = 0; j < k; j++) {
        zi_triangular_solve('N', k, root, k, c + j * k);
        for (int64_t i = 0; i < k; i++)
            half[i * k + j] = c[j * k + i];
    }
    for (int64_t j = 0; j < k; j++)
        zi_triangular_solve('N', k, root, k, half + j * k);
    zi_copy(c, half, k * k);
    small->covariance = c;
    return zi_fit_set_middle_root(fit, root, error);
}

/* R's survey package charges a linearised variance one degree for each slope. */
static double residual_df(const zic_fit *fit, double design_df)
{
    double df = design_df + 1;
    for (int64_t j = 0; j < fit->first[ZI_DISPERSION]; j++)
        df -= fit->flags[j] != ZIC_FLAG_ALIASED;
    return fmax(fmin(df, design_df), 1);
}

static void explain(zic_fit *fit, const zi_unit_scores *units, double df)
{
    const zi_survey *survey = &units->survey;
    zi_text text = {0};
    zi_text_add(&text, "The standard errors are %s, over %lld %s",
                survey->strata.of_row || survey->stages->populations ? "design-based"
                                                                     : "cluster-robust",
                (long long)units->size.clusters, survey->stages->of_rows ? "rows" : "clusters");
    if (survey->strata.of_row)
        zi_text_add(&text, " in %lld strata", (long long)units->size.strata);
    if (survey->stages->populations)
        zi_text_add(&text, ", drawn without replacement");
    if (isfinite(df))
        zi_text_add(&text, ". Intervals and p-values use %st on %.0f degrees of freedom",
                    units->scores ? "the jackknife's errors where they are larger, and " : "", df);
    if (units->size.lonely > 0)
        zi_text_add(&text,
                    ". Strata with one cluster (%lld) are measured from the mean of all, which "
                    "errs on the large side",
                    (long long)units->size.lonely);
    zi_text_add(&text, ".");
    zi_fit_add_note_text(fit, ZIC_NOTE_ERRORS, &text);
}

static zic_status set_from_clusters(zic_fit *fit, const zi_unit_scores *units, zi_pool *pool,
                                    zic_error **error)
{
    double design_df = (double)(units->size.clusters - units->size.strata);
    bool is_normal = units->survey.sandwich == ZIC_SANDWICH_HC0;
    bool as_survey = zi_fit_is_sampled(fit) && units->scores == NULL;
    zi_small_sample small = {.df = as_survey ? residual_df(fit, design_df) : design_df};
    ZI_CHECK(units->scores ? set_jackknife(fit, units, pool, &small, error)
                           : zi_fit_set_middle(fit, units->variance, error));
    explain(fit, units, is_normal ? INFINITY : small.df);
    if (is_normal)
        zi_fit_set_clusters(fit, units->size.clusters);
    else
        zi_fit_set_small_sample(fit, &small);
    fit->statistics[ZIC_STATISTIC_CLUSTERS] = (double)units->size.clusters;
    fit->statistics[ZIC_STATISTIC_DESIGN_DF] = design_df;
    if (units->survey.strata.of_row)
        fit->statistics[ZIC_STATISTIC_STRATA] = (double)units->size.strata;
    return ZIC_OK;
}

/* Lumley and Scott (2015): each parameter counts as its design effect, of which the trace of M is
 * the sum, and the rows as their effective number. A parameter at a limit has none of its own. */
static void set_design_criteria(zic_fit *fit, const zi_unit_scores *units)
{
    double sum = trace(fit->covariance.rank, units->variance) - units->prior_trace;
    double count = (double)fit->covariance.rank - units->prior_loadings;
    double *statistics = fit->statistics, loglik = statistics[ZIC_STATISTIC_LOGLIK];
    double effect = count > 0 && sum > 0 ? sum / count : 1;
    double df = statistics[ZIC_STATISTIC_DF], rows = statistics[ZIC_STATISTIC_NOBS];
    statistics[ZIC_STATISTIC_DESIGN_EFFECT] = effect;
    statistics[ZIC_STATISTIC_AIC] = effect * zi_aic(loglik / effect, df);
    statistics[ZIC_STATISTIC_AICC] = effect * zi_aicc(loglik / effect, df, rows / effect);
    statistics[ZIC_STATISTIC_BIC] = effect * zi_bic(loglik / effect, df, rows / effect);
}

/* The model's own errors stay with the fit that this one was derived from. */
static void scale_absorbed_errors(zic_fit *fit, const zi_unit_scores *units)
{
    zi_absorbed *scaled = zi_pool_copy(&fit->pool, fit->absorbed, 1, sizeof *scaled);
    if (scaled == NULL)
        return;
    zi_copy(scaled->error_scale, units->error_scale, ZI_DESIGN_PARTS);
    fit->absorbed = scaled;
}

static zic_status set_sandwich(zic_fit *fit, const zi_blocked_rows *model, const zic_design *design,
                               const zi_survey *survey, zi_team *team, zic_error **error)
{
    zic_status status;
    zi_pool pool = {0};
    zi_unit_scores units = {*survey};
    bool only_smooths = zi_fit_has_only_smooths(fit);
    if (only_smooths)
        ZI_TRY(zi_fit_load_effects(fit, error));
    ZI_TRY(only_smooths ? zi_smooth_scores_find(&units, fit, design, team, &pool, error)
                        : zi_unit_scores_find(&units, fit, model, design, team, &pool, error));
    if (zi_fit_is_sampled(fit))
        set_design_criteria(fit, &units);
    if (units.size.clusters > 0) {
        ZI_TRY(set_from_clusters(fit, &units, &pool, error));
    } else {
        ZI_TRY(zi_fit_set_middle(fit, units.variance, error));
        zi_fit_add_note(fit, ZIC_NOTE_ERRORS, "The standard errors are robust (sandwich) ones.");
    }
    if (fit->absorbed)
        scale_absorbed_errors(fit, &units);
    if (only_smooths)
        ZI_TRY(zi_fit_retest_smooths(fit, error));
    status = ZI_POOL_STATUS(&fit->pool, error);
out:
    zi_pool_free(&pool);
    return status;
}

zic_status zi_fit_default_errors(zic_fit *fit, const zi_blocked_rows *model,
                                 const zic_design *design, zi_team *team, zic_error **error)
{
    bool quasi = zi_fit_family(fit)->quasi;
    if ((!zi_fit_is_sampled(fit) && !quasi) || fit->outcome == ZIC_OUTCOME_NOT_CONVERGED)
        return ZIC_OK;
    const zi_survey *survey = zi_design_survey(design);
    ZI_REQUIRE(zi_fit_ties_rows(fit) || survey->group_weights == NULL,
               "the groups' weights need grouped effects in the formula, such as (1 | id)");
    if (quasi)
        zi_fit_add_note(fit, ZIC_NOTE_ESTIMATOR,
                        "This is a quasi-likelihood: it assumes only the mean, so the errors are "
                        "robust and there is no log-likelihood or AIC.");
    else
        zi_fit_add_note(fit, ZIC_NOTE_WEIGHTS,
                        "With sampling weights, scaled to mean 1, the log-likelihood is a "
                        "pseudo-likelihood, and the information criteria are design-based.%s",
                        zi_fit_ties_rows(fit) && survey->scaling != ZIC_SCALING_NONE
                            ? " Each group has a weight, and its rows' are scaled within it."
                            : "");
    return set_sandwich(fit, model, design, survey, team, error);
}

zic_status zi_fit_with_sandwich(const zic_fit *fit, const zic_design *design, const zic_spec *spec,
                                const int32_t *clusters, int64_t length, int32_t sandwich,
                                zic_fit **robust, zic_error **error)
{
    ZI_CHECK(zi_fit_require_maximum(fit, "a sandwich covariance", error));
    zic_status status;
    zic_spec call = zi_fit_call_spec(fit, spec);
    zi_team team;
    zi_rebuilt rebuilt;
    zi_clusters numbered;
    zi_survey survey = *zi_design_survey(design);
    zic_fit *copy = NULL;
    survey.sandwich = sandwich;
    zi_spec_start_team(&call, &team);
    ZI_TRY(zi_rebuilt_init_holding(&rebuilt, fit, design, &team, error));
    ZI_TRY(zi_clusters_init(&numbered, &rebuilt.model, design, clusters, length, &rebuilt.pool,
                            error));
    if (clusters)
        ZI_TRY(zi_survey_set_clusters(&survey, length, numbered.of_row, &rebuilt.pool, error));
    ZI_TRY(zi_fit_derive_model_based(fit, &copy, error));
    ZI_TRY(set_sandwich(copy, &rebuilt.model, rebuilt.design, &survey, &team, error));
    *robust = copy;
    copy = NULL;
out:
    zic_fit_free(copy);
    zi_rebuilt_free(&rebuilt);
    zi_team_destroy(&team);
    return status;
}

zic_status zic_fit_with_sandwich(const zic_fit *fit, const zic_design *design, const zic_spec *spec,
                                 const int32_t *clusters, int64_t length, zic_fit **robust,
                                 zic_error **error)
{
    ZI_REQUIRE_POINTER(robust);
    *robust = NULL;
    ZI_REQUIRE_POINTER(fit);
    ZI_REQUIRE_POINTER(design);
    return zi_fit_with_sandwich(fit, design, spec, clusters, length,
                                zi_design_survey(design)->sandwich, robust, error);
}
