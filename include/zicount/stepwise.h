/* Stepwise selection of fixed terms by an information criterion. */
#ifndef ZICOUNT_STEPWISE_H
#define ZICOUNT_STEPWISE_H

#include <zicount/fit.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Where a search starts, and how it moves. */
enum {
    ZIC_STEP_BOTH = 0,        /* from all terms, dropping and adding */
    ZIC_STEP_BACKWARD = 1,    /* from all terms, dropping */
    ZIC_STEP_FORWARD = 2,     /* from the kept terms, adding */
    ZIC_STEP_FORWARD_BOTH = 3 /* from the kept terms, adding and dropping */
};

/* What a model in the trace changes. */
enum {
    ZIC_MOVE_START = 0,
    ZIC_MOVE_DROP = 1,
    ZIC_MOVE_ADD = 2
};

/* The numbers of a model in the trace. */
enum {
    ZIC_TRACE_STEP = 0,  /* 0 for the start; the models tried in one step share a number */
    ZIC_TRACE_MOVE = 1,  /* a ZIC_MOVE */
    ZIC_TRACE_PART = 2,  /* the ZIC_PART of the term moved; NaN for the start */
    ZIC_TRACE_TAKEN = 3, /* 1 if the search went on from this model, else 0 */
    ZIC_TRACE_DF = 4,
    ZIC_TRACE_LOGLIK = 5,
    ZIC_TRACE_CRITERION = 6 /* NaN if the fit did not converge, which rules the model out */
};

/* A finished search. It is immutable. A design on arrays lends it those arrays. */
typedef struct zic_stepwise zic_stepwise;

/* Moves one term of `design` at a time, in whichever part lowers `criterion` most, until none
 * does. `criterion` is ZIC_STATISTIC_AIC, _AICC or _BIC, and `direction` a ZIC_STEP.
 *
 * Every model is fitted to the rows that are complete in the whole design. An interaction is only
 * ever in a model with its margins. Intercepts, offsets and latent terms always stay, as do the
 * `keep_count` terms in `keep`: "ment" keeps that term in every part, and "zero_ment" in one. With
 * none, `keep` may be NULL. */
zic_status zic_stepwise_new(const zic_spec *spec, const zic_design *design, int32_t direction,
                            int32_t criterion, const char *const *keep, int64_t keep_count,
                            zic_stepwise **stepwise, zic_error **error);

/* Releases a search, with its fit and design. */
void zic_stepwise_free(zic_stepwise *stepwise);

/* Copies the fit of the chosen model. Its errors and p-values take no account of the search. */
zic_status zic_stepwise_fit(const zic_stepwise *stepwise, zic_fit **fit, zic_error **error);

/* Lends the design of the chosen model. */
const zic_design *zic_stepwise_design(const zic_stepwise *stepwise);

/* The number of models in the trace: the start, then those of each step, best first. */
int64_t zic_stepwise_trace_count(const zic_stepwise *stepwise);

/* The term that a model in the trace moves; "" for the start. */
const char *zic_stepwise_trace_term(const zic_stepwise *stepwise, int64_t index);

/* One ZIC_TRACE number of a model in the trace. */
double zic_stepwise_trace_value(const zic_stepwise *stepwise, int64_t index, int32_t value);

/* Writes the steps taken, and if `verbose` is non-zero every model tried, by the rule of
 * zic_fit_summary. */
zic_status zic_stepwise_summary(const zic_stepwise *stepwise, int32_t verbose, char *buffer,
                                int64_t capacity, int64_t *needed, zic_error **error);

#ifdef __cplusplus
}
#endif

#endif
