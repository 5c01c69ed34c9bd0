/* What makes a maximum's intervals and tests hold where its errors rest on few groups, clusters or
 * rows. The standard errors themselves stay the model's.
 *
 * An estimate with the loadings a has the variance v = a'a + rest, where `rest` is that of any
 * latent effects given the parameters. Its interval is the wider of
 *
 *     z sqrt(v)    and    t_df sqrt(a' C a + rest + extra),    df = 2 (v / a' S a)^2,
 *
 * which is Satterthwaite's approximation, with a' S a the standard error of v. */
#pragma once

#include "base/json.h"
#include "result/fit.h"

/* In the fit's pool. The matrices are full, and of the order of the covariance's rank. */
typedef struct zi_small_sample {
    const double *covariance;      /* C; NULL for the identity */
    const double *spread;          /* S; NULL for 0 */
    double df;                     /* the most that any estimate has; may be infinite */
    const double *effect_variance; /* what each latent effect adds to `extra`; may be NULL */
    /* With that, for each hyperparameter that is a variance, and for a group's per unit of its
     * covariate: how much larger the variance may plausibly be, and the standard error of that sum.
     * For a field's other hyperparameters: the step to their unbiased estimate, and its error. */
    const double *variance_excess, *variance_error;
    /* With those, by term: for a field, whose effects' errors are correlated, a full matrix in
     * place of `effect_variance`; else NULL. */
    const double *const *field_covariance;
} zi_small_sample;

/* Whether estimates differ in how they are corrected. `small` may be NULL. */
static inline bool zi_small_sample_varies(const zi_small_sample *small)
{
    return small && (small->covariance || small->spread || small->effect_variance);
}

/* Gives the fit a copy of the struct, and each parameter its df and its error for intervals. A
 * failure stays in the fit's pool. NULL takes them away, as after any change of the covariance. */
void zi_fit_set_small_sample(zic_fit *fit, const zi_small_sample *small);

/* One estimate's. */
typedef struct {
    double se, corrected_se, df;
} zi_uncertainty;

/* For a fit with or without a small sample. */
zi_uncertainty zi_fit_uncertainty(const zic_fit *fit, const double *loadings, double rest,
                                  double extra);
zi_uncertainty zi_parameter_uncertainty(const zic_fit *fit, int64_t index);

/* What the errors of the latent terms' variances add to an estimate's variance, and the standard
 * error that they give it. */
typedef struct {
    double variance, error;
} zi_allowance;

/* What the fitted effects add to `extra`, for an estimate with this gradient in them. */
double zi_effect_allowance(const zic_fit *fit, const double *gradient);

/* The allowance for each unit of variance in what no data have seen of one term. */
zi_allowance zi_unseen_allowance(const zic_fit *fit, int64_t term);

/* Lowers the df of an estimate whose `variance` has a further standard error. */
void zi_uncertainty_add_error(zi_uncertainty *uncertainty, double variance, double error);

/* Half the width of the interval at `level`, in standard errors. */
double zi_uncertainty_multiplier(zi_uncertainty uncertainty, double level);

/* The two-sided p-value of an estimate at `distance` from its hypothesis. */
double zi_uncertainty_p(zi_uncertainty uncertainty, double distance);

/* NULL if memory ran out. Loading needs the rest of the fit in place. */
json_t *zi_small_sample_save(const zic_fit *fit);
zic_status zi_small_sample_load(zic_fit *fit, const json_t *saved, zic_error **error);
