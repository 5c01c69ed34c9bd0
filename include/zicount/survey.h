/* How the rows of a design were sampled.
 *
 * The design must have ZIC_WEIGHTS_SAMPLING weights. Every fit to it then has the errors, degrees
 * of freedom and information criteria of that survey design. Give all the sampled rows, even those
 * outside the domain or with missing values, as their clusters count. Codes run from 0 up, as
 * zic_table_codes gives them, and are negative where missing. Each array has a value for each row,
 * and is copied. */
#ifndef ZICOUNT_SURVEY_H
#define ZICOUNT_SURVEY_H

#include <zicount/design.h>
#include <zicount/formula.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Restricts the fit to the rows where a condition such as "age >= 18" holds, by giving the others a
 * weight of 0. So it does in new rows that have the condition's columns. NULL removes it. */
zic_status zic_formula_set_domain(zic_formula *formula, const char *condition, zic_error **error);

/* Sets the strata, before any stage. Until a stage is added, their rows are the sampled units. */
zic_status zic_design_set_strata(zic_design *design, const int32_t *strata, int64_t length,
                                 zic_error **error);

/* Adds a stage of sampling, the first time within strata and then within the last stage's clusters.
 * Equal codes in two of those are different clusters; with `clusters` NULL each row is one.
 * `populations` holds how many such units there were to draw from or, if none exceeds 1, the share
 * that was drawn. With NULL the draws count as with replacement, and later stages add nothing. */
zic_status zic_design_add_stage(zic_design *design, const int32_t *clusters,
                                const double *populations, int64_t length, zic_error **error);

/* In a mixed model, how the weights of a group's members are scaled. Those are the groups nested in
 * it, or else its rows. */
enum {
    ZIC_SCALING_EFFECTIVE = 0, /* to sum to their effective number, (sum w)^2 / sum w^2 */
    ZIC_SCALING_SIZE = 1,      /* to sum to their number */
    ZIC_SCALING_NONE = 2       /* not within groups; the rows' weights get a mean of 1 */
};

/* Sets the ZIC_SCALING of those weights. */
zic_status zic_design_set_weight_scaling(zic_design *design, int32_t scaling, zic_error **error);

/* Gives each row the sampling weight of its group in a mixed model: the first time of its outermost
 * group, and then of the next one nested within that. Where none is given, a group's weight is what
 * the scaling took out of its members'. */
zic_status zic_design_add_group_weights(zic_design *design, const double *weights, int64_t length,
                                        zic_error **error);

/* What the intervals and tests of a fit with clusters or strata rest on. Its standard errors are
 * the sandwich's in each case. */
enum {
    ZIC_SANDWICH_AUTO = 0,       /* the jackknife below 100 degrees of freedom, else linearised */
    ZIC_SANDWICH_JACKKNIFE = 1,  /* t, and the cluster jackknife's errors where they are larger */
    ZIC_SANDWICH_LINEARISED = 2, /* t, as in R's survey package */
    ZIC_SANDWICH_HC0 = 3         /* the normal distribution */
};

/* Chooses a ZIC_SANDWICH, for zic_fit_with_sandwich too, which needs no sampling weights. */
zic_status zic_design_set_sandwich(zic_design *design, int32_t sandwich, zic_error **error);

/* Further values for zic_fit_statistic. They are NaN where they do not apply. */
enum {
    ZIC_STATISTIC_STRATA = 56,    /* that hold fitted rows */
    ZIC_STATISTIC_DESIGN_DF = 57, /* the clusters that hold fitted rows, less those strata */
    /* Under sampling weights: the mean ratio of the estimates' variance to the model's own. */
    ZIC_STATISTIC_DESIGN_EFFECT = 58
};

#ifdef __cplusplus
}
#endif

#endif
