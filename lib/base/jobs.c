#include "base/jobs.h"

/* From here a single fit keeps every thread busy. */
enum {
    LARGE_JOB_ROWS = 200000
};

typedef struct {
    zi_team *team;
    zi_job run;
    void *context;
    int64_t total;
    _Atomic int64_t done, first_failed;
    pthread_mutex_t lock;
    zic_status status;
    zic_error *error;
} runner;

static void run_on(runner *self, int64_t job, int worker, zi_team *team)
{
    if (job > self->first_failed)
        return;
    zic_error *error = NULL;
    zic_status status = self->run(self->context, job, worker, team, &error);
    zi_team_set_fraction(self->team, (double)++self->done / (double)self->total);
    pthread_mutex_lock(&self->lock);
    if (status != ZIC_OK && job < self->first_failed) {
        zic_error *later = self->error;
        self->first_failed = job;
        self->status = status;
        self->error = error;
        error = later;
    }
    pthread_mutex_unlock(&self->lock);
    zic_error_free(error);
}

static void run_nested(void *context, int64_t job, int worker)
{
    runner *self = context;
    zi_team nested;
    zi_team_init_nested(&nested, self->team);
    run_on(self, job, worker, &nested);
    zi_team_destroy(&nested);
}

zic_status zi_team_run_batch(zi_team *team, zi_batch batch, int64_t rows, zi_job run, void *context,
                             zic_error **error)
{
    int64_t count = batch.count;
    runner self = {.team = team,
                   .run = run,
                   .context = context,
                   .total = batch.total,
                   .done = batch.done,
                   .first_failed = count,
                   .lock = PTHREAD_MUTEX_INITIALIZER};
    zic_status status = ZIC_OK;
    if (rows < LARGE_JOB_ROWS && count > 1)
        status = zi_team_run(team, count, run_nested, &self, error);
    else
        for (int64_t job = 0; job < count; job++)
            run_on(&self, job, 0, team);
    if (status == ZIC_OK && self.status != ZIC_OK)
        status = ZI_FAIL(error, self.status, "%s",
                         self.error ? zic_error_message(self.error) : "out of memory");
    zic_error_free(self.error);
    pthread_mutex_destroy(&self.lock);
    return status;
}

zic_status zi_team_run_jobs(zi_team *team, int64_t count, int64_t rows, zi_job run, void *context,
                            zic_error **error)
{
    return zi_team_run_batch(team, (zi_batch){0, count, count}, rows, run, context, error);
}

zic_status zi_job_forgive(zic_status status, zic_error **error)
{
    if (status != ZIC_ERROR_NUMERIC)
        return status;
    zi_error_clear(error);
    return ZIC_OK;
}
