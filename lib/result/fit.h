/* The inside of a fit, and how a method fills one. Everything in it comes from its pool. */
#pragma once

#include "base/text.h"
#include "likelihood/boundary_analysis.h"
#include "model/spec.h"

#include <zicount/fit.h>

/* Room for the ZIC_STATISTIC and ZIC_VALUES values of all the public headers. */
enum {
    ZI_STATISTICS = 64,
    ZI_VALUE_KINDS = 20
};

/* The range of a parameter, which sets the scale on which its Wald interval is symmetric. */
enum {
    ZI_RANGE_REAL,
    ZI_RANGE_POSITIVE,
    ZI_RANGE_UNIT,
    ZI_RANGE_CORRELATION
};

typedef struct zi_paragraph {
    struct zi_paragraph *next;
    const char *text;
    int32_t code; /* of a note: ZIC_NOTE */
} zi_paragraph;

struct zic_fit {
    zi_pool pool;
    atomic_int shares; /* holders beyond the first, such as fits derived from this one */
    zic_spec spec;     /* with the method resolved, and without the progress callback */
    zi_recipe *recipe; /* NULL for a design on arrays */
    const char *response_name;
    int32_t kind, outcome, stop, weight_kind;
    bool has_offset[ZI_DESIGN_PARTS];
    bool single_trials; /* the family has trials, and the design gave none */
    uint64_t digest;    /* of the rows, as in zi_blocked_rows */
    double statistics[ZI_STATISTICS];
    /* Whether the default estimator penalised the zero part, and by how much at the estimates. */
    bool stabilised;
    double stabilising_penalty;

    /* Predictor k has the parameters from first[k] to first[k + 1]; hyperparameters come last. */
    int64_t size, first[ZI_PREDICTORS + 1];
    const char **names;
    /* Each parameter's fixed term and its prior, in words. Either list, or any entry, may be NULL.
     */
    const char **terms, **priors;
    int32_t *flags, *ranges;
    double *estimate;       /* 0 if aliased, so that it can be multiplied by a design */
    double *null_direction; /* with aliased columns: see estimable.c; else NULL */
    double *flat_direction; /* the same for diverging coefficients */
    int64_t separated_cell_count;
    double *separated_cells;  /* ZI_CELL_LENGTH numbers for each: see estimable.h */
    zi_covariance covariance; /* at a limit, as in zi_boundary_analysis */
    /* Vectors that only some methods give, by ZIC_VALUES; the others are NULL. */
    double *values[ZI_VALUE_KINDS];
    /* For a posterior: each parameter's quantiles, at equal steps of probability from 0 to 1. */
    int64_t quantile_count;
    double *quantiles;

    const struct zi_small_sample *small_sample; /* NULL where normal intervals hold */

    zi_paragraph *notes;
    zi_paragraph *sections;          /* laid-out lines that a method adds to the summary */
    struct zi_fitted_latent *latent; /* NULL without latent terms */
    struct zi_absorbed *absorbed;    /* NULL without absorbed factors */
    const zic_fit *model_based; /* this fit before robust errors replaced the model's; else NULL */
    const struct zi_pointwise *pointwise; /* NULL without a posterior, and in a loaded fit */
    struct zi_posterior *posterior;       /* NULL without draws */
};

static inline const zi_family *zi_fit_family(const zic_fit *fit)
{
    return zi_family_find(fit->spec.law.family, ZI_ISA_BASELINE);
}

/* Refuses a quasi-likelihood. `what` needs the likelihood, as "a profile" does. */
zic_status zi_fit_require_likelihood(const zic_fit *fit, const char *what, zic_error **error);

/* Refuses two fits of which one gives probabilities and the other densities. */
zic_status zi_fits_require_same_measure(const zic_fit *first, const zic_fit *second,
                                        zic_error **error);

static inline bool zi_fit_is_posterior(const zic_fit *fit)
{
    return fit->kind == ZIC_FIT_SAMPLED_POSTERIOR || fit->kind == ZIC_FIT_APPROXIMATE_POSTERIOR;
}

/* Whether its rows have sampling weights, which make its likelihood a pseudo-likelihood. */
static inline bool zi_fit_is_sampled(const zic_fit *fit)
{
    return fit->weight_kind == ZIC_WEIGHTS_SAMPLING;
}

/* The fit's spec, with the choice that the default estimator made held for other fits. */
static inline zic_spec zi_fit_held_spec(const zic_fit *fit)
{
    zic_spec spec = fit->spec;
    if (spec.estimator != ZI_ESTIMATOR_STATED)
        spec.estimator = fit->stabilised ? ZI_ESTIMATOR_STABILISED : ZI_ESTIMATOR_UNPENALISED;
    return spec;
}

/* Both replace `*design` by the one that a model uses, as in zi_design_add_exposure. Each call
 * that is given a design by a user begins with one of them. */
zic_status zi_spec_adapt_design(const zic_spec *spec, const zic_design **design, zi_pool *pool,
                                zic_error **error);
zic_status zi_fit_adapt_design(const zic_fit *fit, const zic_design **design, zi_pool *pool,
                               zic_error **error);

/* A fit without parameters, whose statistics are NaN. `design` may be NULL. */
zic_status zi_fit_create(const zic_spec *spec, const zic_design *design, zic_fit **fit,
                         zic_error **error);

/* Allocates the parameters, and names those of the basis. The caller names the hyperparameters. */
zic_status zi_fit_lay_out(zic_fit *fit, const zic_design *design, const zi_standardisation *basis,
                          int64_t hyperparameters, zic_error **error);

/* Records which rows were fitted. */
void zi_fit_set_rows(zic_fit *fit, const zi_blocked_rows *model);

/* Records a ZIC_STOP code, and the outcome that any but ZIC_STOP_FINISHED implies. */
void zi_fit_set_stop(zic_fit *fit, int32_t stop);

/* Makes a converged fit's outcome ZIC_OUTCOME_BOUNDARY. */
void zi_fit_reach_boundary(zic_fit *fit);

/* Sets the log-likelihood, df and information criteria, once the flags and the rows are known. The
 * effective df are the others less `shrinkage`. */
void zi_fit_set_loglik(zic_fit *fit, double loglik, double shrinkage);

/* The same where the df are not the number of parameters. */
void zi_fit_set_degrees(zic_fit *fit, double loglik, double df, double effective_df);

/* These three leave a failure in the fit's pool, which is checked when the method returns. `code`
 * is a ZIC_NOTE value, and a text is freed. */
__attribute__((format(printf, 3, 4))) void zi_fit_add_note(zic_fit *fit, int32_t code,
                                                           const char *format, ...);
void zi_fit_add_note_text(zic_fit *fit, int32_t code, zi_text *text);
void zi_fit_add_section(zic_fit *fit, zi_text *text);

/* Adds the notes for the fit's outcome and flags, and for ZI_LIMIT bits. */
void zi_fit_explain(zic_fit *fit, unsigned limits, const zi_totals *totals);

/* NaN if the parameter is flagged. */
double zi_fit_standard_error(const zic_fit *fit, int64_t index);

/* x moved by `distance`, to first order, on the scale that maps its ZI_RANGE to the line. */
double zi_range_move(int32_t range, double x, double distance);

/* Fills `bounds` with the lower and upper ends of a parameter's interval. */
void zi_fit_interval(const zic_fit *fit, int64_t index, double se, double level, double bounds[2]);

/* The words for a model, such as "Zero-inflated negative binomial". */
void zi_response_distribution_describe(const zi_response_distribution *law, zi_text *text);
