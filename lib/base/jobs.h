/* Jobs that can fail and that want a team of their own, such as whole fits. */
#pragma once

#include "base/team.h"

typedef zic_status (*zi_job)(void *context, int64_t job, int worker, zi_team *team,
                             zic_error **error);

/* Some of `total` jobs, of which `done` came before. */
typedef struct {
    int64_t done, count, total;
} zi_batch;

/* The same for jobs 0 to batch.count - 1, with progress reported as a share of the total. */
zic_status zi_team_run_batch(zi_team *team, zi_batch batch, int64_t rows, zi_job run, void *context,
                             zic_error **error);

/* Runs jobs 0 to `count` - 1, each of about `rows` rows. Small ones run side by side on teams of
 * one. Large ones, whose memory would add up, take turns on the whole team as worker 0. The error
 * is that of the first job to fail. */
zic_status zi_team_run_jobs(zi_team *team, int64_t count, int64_t rows, zi_job run, void *context,
                            zic_error **error);

/* Turns a numerical failure into success and drops its error, so that one simulated sample that
 * cannot be fitted does not end the rest. Any other status is returned as it is. */
zic_status zi_job_forgive(zic_status status, zic_error **error);
