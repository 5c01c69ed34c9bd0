/* A fitted model and its estimates. */
#ifndef ZICOUNT_FIT_H
#define ZICOUNT_FIT_H

#include <zicount/design.h>
#include <zicount/distribution.h>
#include <zicount/spec.h>

#ifdef __cplusplus
extern "C" {
#endif

/* How a fit ended. None of these is an error. */
enum {
    ZIC_OUTCOME_CONVERGED = 0,
    ZIC_OUTCOME_BOUNDARY = 1,     /* the maximum is a limit; the flags say of which parameters */
    ZIC_OUTCOME_NOT_CONVERGED = 2 /* the estimates are not to be trusted; the notes say why */
};

/* What a fit's numbers are. */
enum {
    ZIC_FIT_MAXIMUM = 0,               /* of the likelihood, with any penalty */
    ZIC_FIT_SAMPLED_POSTERIOR = 1,     /* with draws */
    ZIC_FIT_APPROXIMATE_POSTERIOR = 2, /* with marginals, and no draws */
    ZIC_FIT_GIVEN = 3                  /* parameters that the caller chose */
};

/* Why the method stopped. Any but the first goes with ZIC_OUTCOME_NOT_CONVERGED. */
enum {
    ZIC_STOP_FINISHED = 0,
    ZIC_STOP_ITERATION_LIMIT = 1,
    ZIC_STOP_STALLED = 2,       /* no step raises the likelihood, yet this is no maximum */
    ZIC_STOP_SADDLE = 3,        /* the gradient is 0, but the likelihood curves upwards */
    ZIC_STOP_APPROXIMATION = 4, /* quadrature or INLA could not follow the integrand */
    ZIC_STOP_DIAGNOSTICS = 5,   /* the chains fail their checks */
    ZIC_STOP_UNRECORDED = 6     /* the fit was loaded from a file that does not say */
};

/* What a note is about, for programs that act on notes. */
enum {
    ZIC_NOTE_OTHER = 0,
    ZIC_NOTE_NOT_CONVERGED = 1,
    ZIC_NOTE_BOUNDARY = 2,
    ZIC_NOTE_SEPARATION = 3,
    ZIC_NOTE_ALIASED = 4,
    ZIC_NOTE_NOT_IDENTIFIED = 5, /* the rows cannot tell some parameters apart */
    ZIC_NOTE_UNUSED_TERMS = 6,
    ZIC_NOTE_OTHER_MAXIMUM = 7,
    ZIC_NOTE_APPROXIMATION = 8, /* how the likelihood or posterior was approximated */
    ZIC_NOTE_SAMPLER = 9,       /* a check that the chains fail */
    ZIC_NOTE_ESTIMATOR = 10,    /* the estimates are not those of plain maximum likelihood */
    ZIC_NOTE_ERRORS = 11,       /* how the errors and intervals were found */
    ZIC_NOTE_WEIGHTS = 12,
    ZIC_NOTE_CRITERIA = 13,
    ZIC_NOTE_SELECTION = 14,
    ZIC_NOTE_SMALL_BASIS = 15 /* a smooth's k is too small */
};

/* Why a parameter has no standard error. */
enum {
    ZIC_FLAG_NONE = 0,
    ZIC_FLAG_BOUNDARY = 1,  /* the model reduces to a simpler one */
    ZIC_FLAG_SEPARATED = 2, /* the coefficient diverges, as some rows are predicted exactly */
    ZIC_FLAG_ALIASED = 3    /* the column is a combination of earlier ones, and was dropped */
};

/* Single numbers that describe a fit. One that the method does not give is NaN. */
enum {
    ZIC_STATISTIC_LOGLIK = 0,
    ZIC_STATISTIC_DF = 1,   /* parameters that are not aliased */
    ZIC_STATISTIC_NOBS = 2, /* rows used; with frequency weights, their sum */
    ZIC_STATISTIC_AIC = 3,
    ZIC_STATISTIC_AICC = 4,
    ZIC_STATISTIC_BIC = 5,
    ZIC_STATISTIC_DIC = 6,
    ZIC_STATISTIC_WAIC = 7,
    ZIC_STATISTIC_LOOIC = 8,
    ZIC_STATISTIC_DROPPED_ROWS = 9, /* rows left out for a missing value */
    ZIC_STATISTIC_ITERATIONS = 10,
    ZIC_STATISTIC_EVALUATIONS = 23, /* of the likelihood, in the search for a maximum */
    ZIC_STATISTIC_EFFECTIVE_DF = 22 /* less what a penalty shrinks; for a posterior, DIC's */
};

/* Vectors with one value for each parameter. */
enum {
    ZIC_VALUES_ESTIMATE = 0, /* NaN if aliased; where the search stopped if otherwise flagged */
    ZIC_VALUES_SE = 1,       /* NaN if flagged */
    ZIC_VALUES_Z = 2,
    ZIC_VALUES_P = 3, /* two-sided test of 0, which agrees with the interval */
    ZIC_VALUES_RHAT = 4,
    ZIC_VALUES_ESS_BULK = 5,
    /* Where the errors rest on few groups or clusters, an interval is the wider of the normal one
     * and a t interval with this corrected error and these degrees of freedom. Otherwise they are
     * the standard error and infinity. */
    ZIC_VALUES_CORRECTED_SE = 9,
    ZIC_VALUES_DF = 10
};

/* Scales of an interval. */
enum {
    ZIC_SCALE_LINK = 0, /* that of the estimates */
    ZIC_SCALE_RATIO = 1 /* exponentiated: rate ratios, and odds ratios under the logit */
};

/* The result of estimation. It is immutable, and outlives its design and spec. */
typedef struct zic_fit zic_fit;

/* Fits a model, with standard errors. */
zic_status zic_fit_new(const zic_spec *spec, const zic_design *design, zic_fit **fit,
                       zic_error **error);

/* The same for a maximum, with the search begun at `start`: the count, zero and dispersion
 * coefficients in the order of a fit's parameters, without any hyperparameters. */
zic_status zic_fit_new_from(const zic_spec *spec, const zic_design *design, const double *start,
                            int64_t length, zic_fit **fit, zic_error **error);

/* Releases a fit. */
void zic_fit_free(zic_fit *fit);

/* One of the ZIC_OUTCOME values. */
int32_t zic_fit_outcome(const zic_fit *fit);

/* The family, zero mechanism, link, method, kind or stop code of the fit, for a ZIC_CHOICE value.
 */
int32_t zic_fit_choice(const zic_fit *fit, int32_t choice);

/* The value of a ZIC_STATISTIC. */
double zic_fit_statistic(const zic_fit *fit, int32_t statistic);

/* The number of parameters: count, zero and dispersion coefficients, then hyperparameters. */
int64_t zic_fit_parameter_count(const zic_fit *fit);

/* A parameter's name, which is unique within its part. */
const char *zic_fit_parameter_name(const zic_fit *fit, int64_t index);

/* A parameter's ZIC_PART. */
int32_t zic_fit_parameter_part(const zic_fit *fit, int64_t index);

/* A parameter's ZIC_FLAG. */
int32_t zic_fit_parameter_flag(const zic_fit *fit, int64_t index);

/* Copies a ZIC_VALUES vector. `length` is the number of parameters. */
zic_status zic_fit_values(const zic_fit *fit, int32_t kind, double *values, int64_t length,
                          zic_error **error);

/* Copies the covariance of the estimates, with NaN in the rows and columns of flagged parameters.
 * `length` is the number of parameters squared. */
zic_status zic_fit_covariance(const zic_fit *fit, double *covariance, int64_t length,
                              zic_error **error);

/* Estimates and their intervals at `level` (such as 0.95) on a ZIC_SCALE: Wald intervals, or
 * equal-tailed ones for a posterior. Any of the three arrays may be NULL. */
zic_status zic_fit_intervals(const zic_fit *fit, double level, int32_t scale, double *estimate,
                             double *lower, double *upper, int64_t length, zic_error **error);

/* A ZIC_PARAMETER on its natural scale, such as NB-Shanker's r or the probability pi, where the
 * model gives every row the same value of it. The error is by the delta method, and the interval at
 * `level` is symmetric on the predictor's scale or, for r, the log scale. At a boundary the
 * estimate is the limit, which may be infinite, and the rest is NaN. All four are NaN if the model
 * lacks the parameter, if it varies by row, or for a posterior. Any of the outputs may be NULL. */
zic_status zic_fit_natural(const zic_fit *fit, int32_t parameter, double level, double *estimate,
                           double *se, double *lower, double *upper, zic_error **error);

/* The number of notes: plain sentences on boundaries, dropped columns and failures. */
int64_t zic_fit_note_count(const zic_fit *fit);

/* One note. */
const char *zic_fit_note(const zic_fit *fit, int64_t index);

/* That note's ZIC_NOTE code. */
int32_t zic_fit_note_code(const zic_fit *fit, int64_t index);

/* Writes a report for people to read. `*needed` receives its size with the final NUL; call with a
 * NULL buffer to learn it. A buffer that is too small is an error. */
zic_status zic_fit_summary(const zic_fit *fit, char *buffer, int64_t capacity, int64_t *needed,
                           zic_error **error);

#ifdef __cplusplus
}
#endif

#endif
