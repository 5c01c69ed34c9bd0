/* Cross-validation: how well models predict rows that they were not fitted to. */
#ifndef ZICOUNT_VALIDATION_H
#define ZICOUNT_VALIDATION_H

#include <zicount/fit.h>
#include <zicount/result.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Deals the observations at random into `folds` parts, refits each of `count` models without each
 * part in turn, and scores that part by its predictive probability, which averages over what the
 * other rows leave unknown of the latent effects. The models may have any method, but must have
 * been fitted to the same responses and weights, in `designs`. The cost is `folds` fits of each.
 *
 * `folds` is 0 for 10. With at least as many as there are observations, each is left out alone.
 * `groups` is NULL, or has a code from 0 for each of the `length` rows; whole groups are then left
 * out, which judges the prediction of new groups. `spec` gives the threads, the seed and the
 * progress callback; if it is NULL, the first fit's threads and seed.
 *
 * `summary` has a row for each model, in order:
 *
 *     deviance, se               -2 times the sum of log probabilities, on the scale of LOOIC
 *     log_loss                   minus their mean
 *     difference, difference_se  from the best model, paired by observation or group
 *     rank, unconverged          the latter counts refits
 *
 * `pointwise`, which may be NULL, has a row for each of the designs', and a column of log
 * probabilities for each model. */
zic_status zic_cross_validate(const zic_fit *const *fits, const zic_design *const *designs,
                              int64_t count, const zic_spec *spec, int64_t folds,
                              const int32_t *groups, int64_t length, zic_result **summary,
                              zic_result **pointwise, zic_error **error);

#ifdef __cplusplus
}
#endif

#endif
