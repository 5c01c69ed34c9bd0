/* The log-likelihood and its analytic derivatives at any parameter vector. */
#ifndef ZICOUNT_LIKELIHOOD_H
#define ZICOUNT_LIKELIHOOD_H

#include <zicount/design.h>
#include <zicount/spec.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A model's rows, laid out for repeated evaluation. One thread may use it at a time. */
typedef struct zic_likelihood zic_likelihood;

/* Prepares the fixed-effect likelihood of `spec` on the complete rows of `design`. It outlives
 * both. */
zic_status zic_likelihood_new(const zic_spec *spec, const zic_design *design,
                              zic_likelihood **likelihood, zic_error **error);

/* Releases a likelihood. */
void zic_likelihood_free(zic_likelihood *likelihood);

/* The number of parameters: the count, zero and dispersion coefficients, in a fit's order. */
int64_t zic_likelihood_parameter_count(const zic_likelihood *likelihood);

/* Evaluates at `length` parameters. `gradient` takes `length` values and `hessian`, the symmetric
 * matrix of second derivatives, `length` squared; either may be NULL, which saves its cost. */
zic_status zic_likelihood_evaluate(zic_likelihood *likelihood, const double *parameters,
                                   int64_t length, double *value, double *gradient, double *hessian,
                                   zic_error **error);

#ifdef __cplusplus
}
#endif

#endif
