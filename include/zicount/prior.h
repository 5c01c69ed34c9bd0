/* Priors, for the methods that give a posterior: ZIC_METHOD_NUTS and ZIC_METHOD_INLA.
 *
 * Every parameter has a proper default that does not depend on a covariate's units or origin, and
 * a fit's summary prints the priors that it used. */
#ifndef ZICOUNT_PRIOR_H
#define ZICOUNT_PRIOR_H

#include <zicount/spec.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The classes of parameters that a prior can be set on. */
enum {
    ZIC_CLASS_INTERCEPT = 0, /* a part's predictor, less its offset, at the means of its columns */
    ZIC_CLASS_COEF = 1,      /* coefficients in the user's units; an intercept only if named */
    ZIC_CLASS_THETA = 2,     /* the exponential of the dispersion part's intercept */
    ZIC_CLASS_SD = 3,        /* standard deviations of latent terms */
    ZIC_CLASS_COR = 4,       /* correlation matrices of grouped effects */
    ZIC_CLASS_RANGE = 5,     /* ranges of spatial fields */
    ZIC_CLASS_RHO = 6        /* autocorrelations and mixing proportions */
};

/* Distributions, with their parameters in order. Each is truncated to its parameter's range, so a
 * normal or Student t prior at 0 on a standard deviation is the half form. */
enum {
    ZIC_PRIOR_NORMAL = 0,      /* mean, standard deviation */
    ZIC_PRIOR_STUDENT_T = 1,   /* degrees of freedom, location, scale */
    ZIC_PRIOR_EXPONENTIAL = 2, /* rate */
    ZIC_PRIOR_GAMMA = 3,       /* shape, rate */
    ZIC_PRIOR_BETA = 4,        /* two shapes, stretched over the parameter's range */
    ZIC_PRIOR_LKJ = 5,         /* eta */
    /* Penalised complexity: u and alpha, where alpha is P(sd > u), P(range < u),
     * P(1 / sqrt(theta) > u), for an autocorrelation P(rho > u), or for CAR's rho and BYM2's mix
     * P(proportion < u). */
    ZIC_PRIOR_PC = 6
};

/* Sets the prior of a ZIC_CLASS of parameters, within one ZIC_PART or ZIC_PART_ANY. A `name` that
 * is not NULL, as zic_fit_parameter_name gives it, narrows that to one parameter. The narrowest
 * prior that covers a parameter applies, and of equals the last. A name that the model lacks fails
 * the fit. A spec holds up to 64 priors. For intercepts, ZIC_PART_ANY is the count and zero
 * parts. */
zic_status zic_spec_set_prior(zic_spec *spec, int32_t parameter_class, int32_t part,
                              const char *name, int32_t distribution, const double *parameters,
                              int64_t length, zic_error **error);

/* The same from text of the form `[part:]class[[name]] ~ distribution(numbers)`, such as
 * "coef ~ normal(0, 1)", "zero:coef[age] ~ student_t(3, 0, 0.1)" or "sd ~ half_normal(1)". Classes
 * and distributions are spelt as their constants are, in lower case; half_normal(scale),
 * half_student_t(df, scale), cauchy(location, scale) and half_cauchy(scale) are shorthands. */
zic_status zic_spec_parse_prior(zic_spec *spec, const char *statement, zic_error **error);

#ifdef __cplusplus
}
#endif

#endif
