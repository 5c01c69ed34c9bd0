/* The quasi-likelihood F-test of Lund and others (2012), for responses with few units.
 *
 * A unit's total has the variance sigma^2 (mu + phi mu^2). The dispersion phi follows a trend in
 * abundance, by Cox-Reid adjusted likelihood. Each response has its own sigma^2, shrunk towards
 * those of like abundance. F is the term's fall in deviance, per df, over that sigma^2. */
#pragma once

#include "analysis/batch/batch.h"
#include "analysis/batch/trend.h"
#include "analysis/batch/unit_fit.h"

typedef struct zi_moderated zi_moderated;

/* Sets `*test` to NULL if the test does not suit this model. It lies in the pool, and borrows the
 * other arguments. */
zic_status zi_moderated_new(const zic_spec *spec, const zic_design *design,
                            const zic_responses *responses, zi_units *units,
                            zi_tested_columns tested, int workers, zi_pool *pool,
                            zi_moderated **test, zic_error **error);

/* Keeps what the test needs of one response's own fit, to the counts of `design`. Workers may call
 * it at once. Only the responses that were observed are tested. */
zic_status zi_moderated_observe(zi_moderated *test, int64_t response, const zic_fit *fit,
                                const zic_design *design, int worker, zi_team *team,
                                zic_error **error);

/* Fills in the batch's statistics and degrees of freedom. */
zic_status zi_moderated_finish(zi_moderated *test, zic_batch *batch, zi_team *team,
                               zic_error **error);
